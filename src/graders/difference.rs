//! Tells the owner where a JSON value first departs from the expected one.

use serde_json::Value;

use crate::text::clip;

const MAX_VALUE_CHARS: usize = 500;

/// `agree` says whether two parts count as the same.
pub(super) fn first_difference(
    given: &Value,
    expected: &Value,
    agree: &dyn Fn(&Value, &Value) -> bool,
) -> Option<String> {
    difference_at("answer", Some(given), Some(expected), agree)
}

/// A side is `None` where it lacks the key or the item.
fn difference_at(
    place: &str,
    given: Option<&Value>,
    expected: Option<&Value>,
    agree: &dyn Fn(&Value, &Value) -> bool,
) -> Option<String> {
    match (given, expected) {
        (Some(Value::Object(given)), Some(Value::Object(expected))) => {
            let mut keys = expected.keys().chain(given.keys());
            keys.find_map(|key| {
                difference_at(&format!("{place}.{key}"), given.get(key), expected.get(key), agree)
            })
        }
        (Some(Value::Array(given)), Some(Value::Array(expected))) => (0..given.len().max(expected.len()))
            .find_map(|index| {
                difference_at(&format!("{place}[{index}]"), given.get(index), expected.get(index), agree)
            }),
        (Some(given), Some(expected)) if agree(given, expected) => None,
        _ => Some(format!("{place}: got {}, expected {}", shown(given), shown(expected))),
    }
}

fn shown(value: Option<&Value>) -> String {
    value.map_or("nothing".into(), |value| clip(&value.to_string(), MAX_VALUE_CHARS))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_first_part_that_differs_is_named_by_its_path() {
        let expected = json!({"ids": ["a", "b"], "total": 3});
        for (given, difference) in [
            (json!({"total": 3, "ids": ["a", "b"]}), None),
            (json!({"ids": ["a", "c"], "total": 4}), Some(r#"answer.ids[1]: got "c", expected "b""#)),
            (json!({"ids": ["a"], "total": 3}), Some(r#"answer.ids[1]: got nothing, expected "b""#)),
            (json!({"ids": ["a", "b"], "total": 3, "or": 4}), Some("answer.or: got 4, expected nothing")),
            (json!({"ids": 7}), Some(r#"answer.ids: got 7, expected ["a","b"]"#)),
        ] {
            assert_eq!(first_difference(&given, &expected, &Value::eq).as_deref(), difference);
        }
    }
}
