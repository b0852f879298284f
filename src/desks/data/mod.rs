//! The data desk: an analyst's longer jobs, each graded on the files or the notebook that it leaves.

mod company;
mod sales;
mod solution;
mod spending;

use crate::desks::table::csv_text;
use crate::desks::{BuiltIn, Desk};
use crate::graders::{Field, OutputFile};
use crate::sandbox::Rejection;
use crate::task::SeedRule;

pub static DESK: Desk = Desk {
    name: "data",
    unseeded: SeedRule::Fresh,
    draws_tool_names: false,
    task_id: BuiltIn::unnumbered,
    families: &[company::FAMILY, spending::FAMILY, sales::FAMILY],
};

const MAX_TEXT_BYTES: u64 = 2 << 20;

/// The runs of letters and digits.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// What one of several outputs must say.
#[derive(Debug)]
struct Expected {
    file: OutputFile,
    text: String,
}

impl Expected {
    /// Each row is its keys' cells, already joined, and its values.
    fn table<const N: usize>(
        path: &'static str,
        keys: Vec<Field>,
        values: [Field; N],
        rows: impl IntoIterator<Item = (impl ToString, [f64; N])>,
    ) -> Self {
        let header = Vec::from_iter(keys.iter().chain(&values).map(|field| field.name)).join(",");
        let lines = rows.into_iter().map(|(key, values)| {
            values.iter().fold(key.to_string(), |line, value| format!("{line},{value}"))
        });
        Self { file: OutputFile::table(path, keys, values.into()), text: csv_text(&header, lines) }
    }

    fn check(&self, text: &str) -> Result<(), Rejection> {
        let right =
            self.file.read(&self.text).map_err(|fault| Rejection::Io(std::io::Error::other(fault)))?;
        let fault = self.file.read(text).map_or_else(Some, |given| self.file.difference(&given, &right, 1.0));
        let Some(fault) = fault else { return Ok(()) };
        Err(Rejection::explained(format!("{}: {fault}", self.file.path), self.file.explanation(text, &right)))
    }
}

#[cfg(test)]
mod testing {
    use std::collections::BTreeMap;
    use std::io::{Cursor, Read};

    use crate::sandbox::{Outputs, Rejection};

    pub struct Folder(pub BTreeMap<String, Vec<u8>>);

    impl Outputs for Folder {
        fn open_output(&self, path: &str, _: u64) -> Result<Box<dyn Read>, Rejection> {
            Ok(Box::new(Cursor::new(self.0.get(path).ok_or(format!("{path} is missing"))?.clone())))
        }

        fn size_of(&self, path: &str) -> Option<u64> {
            Some(self.0.get(path)?.len() as u64)
        }

        fn paths(&self) -> Vec<String> {
            self.0.keys().cloned().collect()
        }
    }

    /// Empty for work that passes.
    pub fn reason<T>(judged: Result<T, Rejection>) -> String {
        match judged {
            Ok(_) => String::new(),
            Err(Rejection::Wrong { reason, .. }) => reason,
            Err(Rejection::Io(error)) => panic!("an agent's file caused an error: {error}"),
        }
    }
}
