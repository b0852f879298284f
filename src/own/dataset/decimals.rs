//! Numbers in a file with semicolons, which spreadsheets write where the comma is the decimal mark.

use std::sync::LazyLock;

use regex::Regex;

use super::error::{DatasetError, Problem, quoted};
use crate::text;

/// `3,5`, `1.234,5`, `1 234,5` or `1,5E-03`.
static WITH_COMMA: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"([0-9]+|[1-9][0-9]{0,2}([. \u{a0}\u{202f}][0-9]{3})+),[0-9]+([eE][-+]?[0-9]+)?")
});
static WITH_POINT: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9]+\.[0-9]+"));
/// `1,234` or `1.234`, whose mark may also set off thousands.
static DOUBTFUL: LazyLock<Regex> = LazyLock::new(|| pattern(r"[1-9][0-9]{0,2}[.,][0-9]{3}"));

fn pattern(unsigned: &str) -> Regex {
    text::pattern(&format!(r"^[-+−]?[$€£]?{unsigned}(\s?[%$€£])?$"))
}

/// What the answers so far show of the file's decimal mark.
#[derive(Default)]
pub struct Decimals {
    comma: Uses,
    point: Uses,
}

/// How the answers use one mark.
#[derive(Default)]
struct Uses {
    /// Whether there is an answer in which it can only be the decimal mark.
    is_decimal: bool,
    /// The first answer in which it may also set off thousands, with its line.
    doubtful: Option<(usize, String)>,
}

impl Uses {
    fn note(&mut self, answer: &str, line: usize) {
        if DOUBTFUL.is_match(answer) {
            self.doubtful.get_or_insert_with(|| (line, quoted(answer)));
        } else {
            self.is_decimal = true;
        }
    }
}

impl Decimals {
    /// The cell with a decimal point if it is a number. Other text stays as it is.
    pub fn with_point(&mut self, cell: String, line: usize) -> String {
        if WITH_COMMA.is_match(&cell) {
            self.comma.note(&cell, line);
            return cell.replace(['.', ' ', '\u{a0}', '\u{202f}'], "").replace(',', ".");
        }
        if WITH_POINT.is_match(&cell) {
            self.point.note(&cell, line);
        }
        cell
    }

    /// Refuses `1,234` or `1.234`, unless the other answers show that its mark is the only decimal mark.
    pub fn check(self) -> Result<(), DatasetError> {
        for (uses, other) in [(&self.point, &self.comma), (&self.comma, &self.point)] {
            if let Some((line, answer)) = &uses.doubtful
                && (!uses.is_decimal || other.is_decimal)
            {
                return Err(Problem::AmbiguousNumber(answer.clone()).at(*line));
            }
        }
        Ok(())
    }
}
