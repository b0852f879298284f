//! What a reader sees of a letter, in one spelling however the file splits it into runs.

use serde::{Deserialize, Serialize};

/// Opens and closes a bold passage.
const BOLD: char = '*';

#[derive(Serialize, Deserialize)]
pub struct Page<T> {
    pub header: T,
    pub body: T,
    pub footer: T,
}

/// Each part has a line for each paragraph or table row that is not empty, with a tab after every cell.
pub type Letter = Page<String>;

#[derive(Clone, Copy, PartialEq)]
pub enum Look {
    Text,
    Letterhead,
    Address,
    SmallPrint,
    Row,
}

/// A paragraph, which has one cell, or a table's row.
pub struct Line<T> {
    pub look: Look,
    pub cells: Vec<Vec<Run<T>>>,
}

pub struct Run<T> {
    pub content: T,
    pub is_bold: bool,
}

/// Writes a part of a `Letter`. White space is collapsed, and is never bold.
#[derive(Default)]
pub struct Transcript {
    text: String,
    line_start: usize,
    is_in_cell: bool,
    is_bold: bool,
    owes_space: bool,
}

impl<T> Page<T> {
    pub fn map<U>(&self, mut change: impl FnMut(&T) -> U) -> Page<U> {
        Page { header: change(&self.header), body: change(&self.body), footer: change(&self.footer) }
    }
}

impl Transcript {
    pub fn push(&mut self, text: &str, is_bold: bool) {
        for (place, word) in text.split(char::is_whitespace).enumerate() {
            self.owes_space |= place > 0;
            if word.is_empty() {
                continue;
            }
            if self.is_bold && !is_bold {
                self.text.push(BOLD);
            }
            if self.owes_space && self.is_in_cell {
                self.text.push(' ');
            }
            if is_bold && !self.is_bold {
                self.text.push(BOLD);
            }
            // Typed asterisks must not pass for bold.
            self.text.extend(word.chars().map(|letter| if letter == BOLD { '∗' } else { letter }));
            (self.is_in_cell, self.is_bold, self.owes_space) = (true, is_bold, false);
        }
    }

    pub fn end_cell(&mut self) {
        self.end_bold();
        self.text.push('\t');
        self.is_in_cell = false;
    }

    pub fn end_line(&mut self) {
        self.end_bold();
        if self.text[self.line_start..].trim_start().is_empty() {
            self.text.truncate(self.line_start);
        } else {
            self.text.push('\n');
        }
        (self.line_start, self.is_in_cell) = (self.text.len(), false);
    }

    fn end_bold(&mut self) {
        if std::mem::take(&mut self.is_bold) {
            self.text.push(BOLD);
        }
    }

    pub fn into_text(self) -> String {
        self.text
    }
}

/// The runs of a paragraph or a cell in which asterisks mark what is bold.
pub fn runs_of(marked: &str) -> impl Iterator<Item = Run<&str>> {
    let runs =
        marked.split(BOLD).enumerate().map(|(place, content)| Run { content, is_bold: place % 2 == 1 });
    runs.filter(|run| !run.content.is_empty())
}

/// Lines that `Transcript` writes as `part`.
pub fn lines_of(part: &str) -> Vec<Line<String>> {
    let owned = |run: Run<&str>| Run { content: run.content.to_owned(), is_bold: run.is_bold };
    let line = |text: &str| Line {
        look: if text.ends_with('\t') { Look::Row } else { Look::Text },
        cells: text.split_terminator('\t').map(|cell| runs_of(cell).map(owned).collect()).collect(),
    };
    part.lines().map(line).collect()
}

pub fn without_bold(text: &str) -> String {
    text.replace(BOLD, "")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paragraph(runs: &[(&str, bool)]) -> String {
        let mut transcript = Transcript::default();
        for &(text, is_bold) in runs {
            transcript.push(text, is_bold);
        }
        transcript.end_line();
        transcript.into_text()
    }

    #[test]
    fn neither_the_runs_nor_the_kind_of_white_space_shows() {
        let split =
            [(" Pa", false), ("y\u{a0}", false), (" 5", true), ("\t", false), ("EUR ", true), ("now", false)];
        assert_eq!(paragraph(&split), "Pay *5 EUR* now\n");
        assert_eq!(paragraph(&[("Pay ", false), ("5 EUR", true), (" now ", false)]), "Pay *5 EUR* now\n");
        assert_eq!(paragraph(&[(" \n", true)]), "");
    }

    #[test]
    fn a_lost_space_and_typed_asterisks_show() {
        assert_eq!(paragraph(&[("Dear", false), ("Ann", false)]), "DearAnn\n");
        assert_ne!(paragraph(&[("*Ann*", false)]), paragraph(&[("Ann", true)]));
    }
}
