//! Reads a flat JSON object whose keys are known.

use std::fmt;

use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::Value;

use super::field::Field;
use crate::graders::answer::Reading;

pub(super) fn read(text: &str, fields: &[Field]) -> Result<Vec<Reading>, String> {
    // pandas writes a frame of one row as a list of one record.
    let text = text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    let mut parser = serde_json::Deserializer::from_str(text);
    let entries = (&mut parser).deserialize_map(Entries).and_then(|entries| parser.end().map(|()| entries));
    let entries = entries.map_err(|_| "the file is not one JSON object")?;
    let read = |field: &Field| {
        let mut values = entries.iter().filter(|(key, _)| field.is_called(key));
        match (values.next(), values.next()) {
            (Some((_, value)), None) => field.read(value),
            (None, _) => Err(format!("the key {} is missing", field.name)),
            (Some(_), Some(_)) => Err(format!("the key {} is repeated", field.name)),
        }
    };
    let values = fields.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    if entries.len() > values.len() { Err("there is an extra key".into()) } else { Ok(values) }
}

/// Keeps a repeated key, of which a map would silently take the last.
struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = Vec<(String, Value)>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
