//! What an action takes.

use serde_json::{Value, json};

use super::books::Table;
use super::values;
use crate::desks::table::hundredths;

const MAX_TEXT_CHARS: usize = 1000;

pub struct Parameter {
    /// The plain name, and then the others that an instance may draw.
    pub names: &'static [&'static str],
    pub kind: Kind,
    /// A sentence for the agent.
    pub meaning: &'static str,
}

#[derive(Clone, Copy)]
pub enum Kind {
    /// A record of this table, which must exist.
    Id(&'static Table),
    Money,
    /// A whole number from 0.
    Count,
    Date,
    /// A date and a time of day, in UTC.
    Time,
    Choice(&'static [&'static str]),
    /// Prose, which is never graded. It alone may be left out, so it comes last.
    Text,
}

impl Parameter {
    pub(super) fn schema(&self) -> Value {
        let mut schema = json!({"type": self.kind.json_type(), "description": self.meaning});
        if let Kind::Choice(choices) = self.kind {
            schema["enum"] = json!(choices);
        }
        schema
    }

    pub(super) fn is_required(&self) -> bool {
        !matches!(self.kind, Kind::Text)
    }
}

impl Kind {
    fn json_type(self) -> &'static str {
        match self {
            Self::Money => "number",
            Self::Count => "integer",
            _ => "string",
        }
    }

    /// The value as the books spell it.
    pub(super) fn read(self, text: &str) -> Option<String> {
        match self {
            Self::Id(table) => {
                let id =
                    values::id(text).or_else(|| values::id(&format!("{}{}", table.prefix, text.trim())))?;
                (id.split('-').next() == Some(table.prefix)).then_some(id)
            }
            Self::Money => values::cents(text).map(hundredths),
            Self::Count => values::count(text).map(|count| count.to_string()),
            Self::Date => values::date(text).map(|date| date.to_string()),
            Self::Time => values::time(text).map(values::time_text),
            Self::Choice(choices) => {
                let plain = |text: &str| text.trim().to_lowercase().replace(['_', '-'], " ");
                choices.iter().find(|choice| plain(choice) == plain(text)).map(|&choice| choice.to_owned())
            }
            Self::Text if text.chars().nth(MAX_TEXT_CHARS).is_some() => None,
            Self::Text => Some(Vec::from_iter(text.split_whitespace()).join(" ")),
        }
    }

    /// Completes "... must be".
    pub(super) fn wanted(self) -> String {
        match self {
            Self::Id(table) => format!("one id from {}, which starts with {}-", table.name, table.prefix),
            Self::Money => "an amount in whole cents that is not negative, such as 12.50".into(),
            Self::Count => "a whole number that is not negative".into(),
            Self::Date => "a real date, as YYYY-MM-DD".into(),
            Self::Time => "a real time in UTC, as YYYY-MM-DD HH:MM".into(),
            Self::Choice(choices) => format!("one of {}", choices.join(", ")),
            Self::Text => format!("text of at most {MAX_TEXT_CHARS} characters"),
        }
    }

    /// A value that `read` gave, as an agent would send it.
    pub(super) fn as_argument(self, value: &str) -> Value {
        match self {
            Self::Money | Self::Count => value.parse().unwrap_or_default(),
            _ => value.into(),
        }
    }
}
