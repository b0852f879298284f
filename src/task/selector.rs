//! Which tasks a name, a set of levels, or neither means.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Task, TaskRef};
use crate::text::text_of;

/// Levels as users write them: `7`, `4-6`, `4,7,10` or `all`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(with = "String")]
pub struct Levels(Vec<RangeInclusive<u8>>);

/// Longer text is no list of levels, and is not echoed.
const MAX_LEVELS_BYTES: usize = 200;

impl Levels {
    pub fn all() -> Self {
        Self(vec![1..=u8::MAX])
    }

    pub fn contains(&self, level: u8) -> bool {
        self.0.iter().any(|range| range.contains(&level))
    }
}

impl FromStr for Levels {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected levels such as 7, 4-6, 4,7,10 or all";
        if text.len() > MAX_LEVELS_BYTES {
            return Err(EXPECTED);
        }
        if text.trim().eq_ignore_ascii_case("all") {
            return Ok(Self::all());
        }
        let level = |text: &str| {
            let level = text.trim().trim_start_matches(['L', 'l']).parse().ok();
            level.filter(|&level: &u8| level > 0).ok_or(EXPECTED)
        };
        let mut ranges = Vec::new();
        for part in text.split(',') {
            let (first, last) = part.split_once(['-', '–']).unwrap_or((part, part));
            let range = level(first)?..=level(last)?;
            if range.is_empty() {
                return Err("a range of levels starts with its lowest, as in 4-6");
            }
            ranges.push(range);
        }
        Ok(Self(ranges))
    }
}

/// JSON may give one level as a number.
impl TryFrom<Value> for Levels {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        text_of(&value).parse()
    }
}

impl fmt::Display for Levels {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |range: &RangeInclusive<u8>| match (range.start(), range.end()) {
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        };
        formatter.write_str(&Vec::from_iter(self.0.iter().map(spell)).join(","))
    }
}

/// A task as a selector sees it, whether it is in the catalog or in a server's list.
pub trait Selectable {
    fn id(&self) -> &str;
    fn desk(&self) -> &str;
    fn family(&self) -> &str;
    fn level(&self) -> u8;
    fn is_default(&self) -> bool;

    /// Whether it is at one of `levels` or, where none are given, a default task.
    fn is_at(&self, levels: Option<&Levels>) -> bool {
        levels.map_or(self.is_default(), |levels| levels.contains(self.level()))
    }

    fn is_in(&self, desk_or_family: &str) -> bool {
        [self.desk(), self.family()].iter().any(|name| name.eq_ignore_ascii_case(desk_or_family))
    }
}

impl Selectable for std::sync::Arc<Task> {
    fn id(&self) -> &str {
        &self.id
    }

    fn desk(&self) -> &str {
        &self.desk
    }

    fn family(&self) -> &str {
        &self.family_name
    }

    fn level(&self) -> u8 {
        self.level
    }

    fn is_default(&self) -> bool {
        self.is_default
    }
}

#[derive(Debug, thiserror::Error)]
pub enum NoTask {
    /// The name without its `-i<n>`.
    #[error("unknown task {0:?}")]
    Named(String),
    #[error("{name} has no task at the levels {levels}")]
    AtLevels { name: String, levels: Levels },
}

/// The tasks that `names` mean, each with the seed in its name's `-i<n>` suffix. An id means its task. A desk's
/// name, a family's name, or no name at all means those of its tasks that are at `levels`.
pub fn select<'a, T: Selectable>(
    tasks: &'a [T],
    names: &[String],
    levels: Option<&Levels>,
) -> Result<Vec<(&'a T, Option<u64>)>, NoTask> {
    let at_levels = |name: &str, group: Vec<&'a T>| {
        let chosen = Vec::from_iter(group.into_iter().filter(|task| task.is_at(levels)));
        match levels {
            Some(levels) if chosen.is_empty() => {
                Err(NoTask::AtLevels { name: name.into(), levels: levels.clone() })
            }
            _ => Ok(chosen),
        }
    };
    if names.is_empty() {
        let chosen = at_levels("the catalog", tasks.iter().collect())?;
        return Ok(chosen.into_iter().map(|task| (task, None)).collect());
    }
    let mut found = Vec::new();
    for TaskRef { task_id: name, instance } in names.iter().map(|name| TaskRef::parse(name)) {
        let group = Vec::from_iter(tasks.iter().filter(|task| task.is_in(name)));
        // `numeric-math` is both an id and a family. With levels, it is the family.
        let chosen = match tasks.iter().find(|task| task.id().eq_ignore_ascii_case(name)) {
            Some(task) if levels.is_none() || group.is_empty() => vec![task],
            _ if group.is_empty() => return Err(NoTask::Named(name.into())),
            _ => at_levels(name, group)?,
        };
        found.extend(chosen.into_iter().map(|task| (task, instance)));
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_are_read_as_users_write_them() {
        for (text, levels) in
            [("7", "7"), ("4-6", "4-6"), (" L4 – l6 ", "4-6"), ("4, 7,9-10", "4,7,9-10"), ("ALL", "1-255")]
        {
            assert_eq!(text.parse::<Levels>().unwrap().to_string(), levels);
        }
        for text in ["", "0", "6-4", "4-", "-4", "4.5", "300", "4,,5", "hard", "4-6-8"] {
            assert!(text.parse::<Levels>().is_err(), "{text}");
        }
    }
}
