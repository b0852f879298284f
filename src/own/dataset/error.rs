//! Why a dataset is refused. The caller names the file.

use std::io;

const MAX_ECHOED_CHARS: usize = 60;

#[derive(Debug, thiserror::Error)]
pub enum DatasetError {
    #[error("a dataset's name must end in .jsonl, .csv or .tsv. Save it in one of those formats")]
    UnknownExtension,
    #[error("cannot read the file: {0}")]
    Unreadable(io::Error),
    #[error("the file has no rows")]
    NoRows,
    #[error("line {line}: {problem}")]
    BadLine { line: usize, problem: Problem },
}

/// What is wrong with one line.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("the text is not UTF-8. Save the file as UTF-8, which Excel calls \"CSV UTF-8\"")]
    NotUtf8,
    #[error("each line must be one JSON object: {0}")]
    NotAnObject(String),
    #[error("there is no column {wanted}. The columns found are {found}. Rename the one that holds it")]
    MissingColumn { wanted: String, found: String },
    #[error("two columns are named `{0}`. Rename one")]
    RepeatedColumn(&'static str),
    #[error("the row has {here}, but the first row has {first}. Give every row the same keys")]
    OtherColumns { here: String, first: String },
    #[error(
        "the row has {cells} cells, but the header has {columns}. Put quotes around a cell with {separator:?}"
    )]
    TooManyCells { cells: usize, columns: usize, separator: char },
    #[error(
        "a quote opens a cell, but none ends it. Put the whole cell in quotes, and double those inside it"
    )]
    UnclosedQuote,
    #[error("the question is empty")]
    EmptyQuestion,
    #[error("the question must be text, or a list of messages that each have a text as `content`")]
    QuestionNotText,
    #[error("the answer is empty")]
    EmptyAnswer,
    #[error("the split {0} is unknown. Write train or test")]
    UnknownSplit(String),
    #[error(
        "the question is in train here and in test on line {test_line}. Keep each question in one split \
         (questions in both: {count}), or remove the column `split`"
    )]
    InBothSplits { test_line: u32, count: usize },
    #[error(
        "the mark in the answer {0} may set off decimals or thousands. Remove it if it is for thousands, \
         or else add a 0 at the end"
    )]
    AmbiguousNumber(String),
    #[error("the rows up to here take more than 4 GiB. Divide the file")]
    TooLarge,
}

impl Problem {
    pub(super) fn at(self, line: usize) -> DatasetError {
        DatasetError::BadLine { line, problem: self }
    }
}

/// The user's text in quotes, cut to a length that suits a message.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(MAX_ECHOED_CHARS) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
