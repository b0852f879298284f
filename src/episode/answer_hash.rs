//! The hash by which the log finds one text handed in for different instances.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::review::GradedFile;
use crate::task::{Files, Node};
use crate::text::text_of;

/// No answer from a tiny space is longer, so a longer one need not be parsed.
const MAX_TINY_BYTES: usize = 100;
const TRUTH_VALUES: [&str; 6] = ["true", "false", "yes", "no", "none", "null"];

/// `None` where an honest agent would often repeat itself, or the answer is one of the `given` files untouched.
pub fn of_answer(answer: &Value, expected: Option<&str>, given: &Files) -> Option<i64> {
    let text = text_of(answer);
    let text = text.trim();
    let is_label = is_word(text) && expected.is_some_and(is_word);
    let is_starter =
        given.values().filter_map(Node::bytes).any(|bytes| bytes.trim_ascii() == text.as_bytes());
    if is_tiny(text) || is_label || is_starter {
        return None;
    }
    Some(first_bytes(Sha256::new().chain_update(text)))
}

/// Of the files that the agent made or changed, and that say more than a tiny answer would.
pub fn of_files(files: &[GradedFile], given: &Files) -> Option<i64> {
    let mut hash = Sha256::new();
    let mut has_work = false;
    for GradedFile { name, size, bytes } in files {
        let is_whole = *size == bytes.len() as u64;
        let original = given.get(name).and_then(Node::bytes);
        if original.is_some_and(|original| original.len() as u64 == *size && original.starts_with(bytes)) {
            continue;
        }
        let bytes = bytes.trim_ascii();
        has_work |= !is_whole || !str::from_utf8(bytes).is_ok_and(is_tiny);
        let length = if is_whole { bytes.len() as u64 } else { *size };
        hash.update(format!("{name}\0{length}\0"));
        hash.update(bytes);
    }
    has_work.then(|| first_bytes(hash))
}

fn first_bytes(hash: Sha256) -> i64 {
    let digest = hash.finalize();
    i64::from_be_bytes(std::array::from_fn(|index| digest[index]))
}

/// Nothing, a truth value, a letter or a whole number below 100, perhaps alone in a list or an object.
fn is_tiny(text: &str) -> bool {
    if text.len() > MAX_TINY_BYTES {
        return false;
    }
    if let Ok(Value::Object(fields)) = serde_json::from_str(text) {
        return fields.len() <= 1 && fields.values().all(|value| is_tiny(&text_of(value)));
    }
    let text = text.strip_prefix("\\boxed").unwrap_or(text);
    let bare = text.trim_matches(|mark: char| !mark.is_alphanumeric());
    let is_small = bare.parse().is_ok_and(|number: f64| number.fract() == 0.0 && number < 100.0);
    is_small || bare.chars().count() <= 1 || TRUTH_VALUES.iter().any(|word| bare.eq_ignore_ascii_case(word))
}

fn is_word(text: &str) -> bool {
    text.chars().all(|letter| letter.is_alphabetic() || letter == '_')
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn hash(answer: Value, expected: &str) -> Option<i64> {
        of_answer(&answer, Some(expected), &Files::from([("app.py".into(), "app = 1\n")]))
    }

    #[test]
    fn it_is_the_start_of_the_sha_256_of_the_trimmed_text() {
        assert_eq!(hash(json!(" abc\n"), "1"), Some(0xba78_16bf_8f01_cfea_u64 as i64));
        assert_eq!(hash(json!(49.1), "1"), hash(json!("49.1"), "1"));
    }

    #[test]
    fn an_answer_that_honest_agents_repeat_has_none() {
        for text in [
            "",
            " ",
            "B",
            "(c)",
            "-42",
            "7.0",
            "Yes.",
            "[]",
            "{}",
            r#"{"value": 3}"#,
            r"\boxed{4}",
            "app = 1",
        ] {
            assert_eq!(hash(json!(text), "1"), None, "{text}");
        }
        for text in ["100", "4.5", "1, 2", "unknown", r#"{"a": 1, "b": 2}"#] {
            assert!(hash(json!(text), "1").is_some(), "{text}");
        }
        assert_eq!(hash(json!("positive"), "negative"), None);
    }
}
