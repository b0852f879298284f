//! One named value of an output file, and how it is compared.

use serde_json::Value;

use crate::graders::answer::{AnswerType, Reading, Tolerance, Unit};

/// A column of a table, or a key of an object.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: &'static str,
    answer_type: AnswerType,
    /// Rows with this key have their tolerance this many times as wide.
    wider_for: Option<(&'static str, f64)>,
}

impl Field {
    fn new(name: &'static str, answer_type: AnswerType) -> Self {
        Self { name, answer_type, wider_for: None }
    }

    /// Exact text, but for letter case. Leading zeros count.
    pub fn text(name: &'static str) -> Self {
        Self::new(name, AnswerType::Text)
    }

    /// Exact, though it may be spelt `3.0`.
    pub fn integer(name: &'static str) -> Self {
        Self::new(name, AnswerType::Integer)
    }

    pub fn number(name: &'static str, tolerance: Tolerance) -> Self {
        Self::new(name, AnswerType::Number { tolerance, unit: Unit::None })
    }

    /// A number that may carry a percent sign.
    pub fn percent(name: &'static str, tolerance: Tolerance) -> Self {
        Self::new(name, AnswerType::Number { tolerance, unit: Unit::Percent })
    }

    pub fn wider_for(self, key: &'static str, factor: f64) -> Self {
        Self { wider_for: Some((key, factor)), ..self }
    }

    pub(super) fn agrees(&self, keys: &[String], value: &Reading, right: &Reading, margin: f64) -> bool {
        self.type_in_row(keys, margin).agree(value, right)
    }

    pub(super) fn contrast(&self, keys: &[String], value: &Reading, right: &Reading) -> String {
        format!("{}: {}", self.name, self.type_in_row(keys, 1.0).contrast(value, right))
    }

    fn type_in_row(&self, keys: &[String], margin: f64) -> AnswerType {
        let wider =
            self.wider_for.filter(|(wanted, _)| keys.iter().any(|key| key.eq_ignore_ascii_case(wanted)));
        self.answer_type.with_tolerance_times(margin * wider.map_or(1.0, |(_, factor)| factor))
    }

    pub(super) fn as_key(&self, text: &str) -> String {
        match (self.answer_type == AnswerType::Integer).then(|| self.read(&text.into())) {
            Some(Ok(Reading::Integer(number))) => number.to_string(),
            _ => text.to_lowercase(),
        }
    }

    /// numpy writes `# ` before a header.
    pub(super) fn is_called(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name.trim().trim_start_matches(['#', ' ']))
    }

    pub(super) fn read(&self, value: &Value) -> Result<Reading, String> {
        self.answer_type.read(value).map_err(|unreadable| format!("{} {}", self.name, unreadable.0))
    }
}
