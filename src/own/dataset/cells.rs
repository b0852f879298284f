//! Reads a row's answer. A cell is text whatever it holds, so one that spells another type is read as that.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Number, Value};

use crate::graders::{ValueGrader, ValueReader, names_only};
use crate::text::pattern;

/// A number as a spreadsheet shows it, such as `-$1,234.50` or `25%`, or as a dataset does: `$5$`, `9 (apples)`.
/// Without a point or a sign, `1e5` is more often a hexadecimal code.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)\A (?<sign>[-+]?) [$€£]?
          (?<whole>[0-9]*|[1-9][0-9]{0,2}(?:,[0-9]{3})+)
          (?<rest>\.[0-9]+(?:[eE][-+]?[0-9]+)?|[eE][-+][0-9]+)?
          (?:\s?[%$€£]|\s\([a-z\x20]+\))? \z",
    )
});
/// In a question, these make a leading zero part of the answer. Elsewhere it only pads, as in AIME's `055`.
static SPEAKS_OF_A_CODE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b((post|zip|bar)?codes?|zip|pin|id|phone|strings?|bits?|binary|zeroe?s?|padded)\b")
});

pub fn grader_of(question: &str, answer: Value) -> ValueGrader {
    // The cell's unit is as good as one that the question names.
    let reader = ValueReader::new(&format!("{question}\n{}", answer.as_str().unwrap_or_default()), None);
    let expected = answer.as_str().and_then(|cell| typed(cell, question)).unwrap_or(answer);
    ValueGrader { reader, expected, decoys: Vec::new() }
}

fn typed(cell: &str, question: &str) -> Option<Value> {
    if let Some(number) = number_in(cell, question) {
        return Some(number.into());
    }
    if let Ok(truth) = cell.to_ascii_lowercase().parse::<bool>() {
        return Some(truth.into());
    }
    match serde_json::from_str(cell).ok()? {
        // `[1, 2]` may be an interval, which `(1, 2)` does not answer.
        Value::Array(items) if items.len() != 2 || !items.iter().all(Value::is_number) => Some(items.into()),
        Value::Object(fields) => Some(fields.into()),
        _ => None,
    }
}

fn number_in(cell: &str, question: &str) -> Option<Number> {
    // The number alone answers a question that asks for this unit. Where it names two, the unit is part of the answer.
    let measure =
        cell.split_once(' ').filter(|(number, unit)| NUMBER.is_match(number) && names_only(question, unit));
    let found = NUMBER.captures(measure.map_or(cell, |(number, _)| number))?;
    let (whole, rest) = (&found["whole"], found.name("rest").map_or("", |rest| rest.as_str()));
    let is_code = whole.len() > 1 && whole.starts_with('0') && SPEAKS_OF_A_CODE.is_match(question);
    if is_code || (whole.is_empty() && !rest.starts_with('.')) {
        return None;
    }
    let whole = whole.trim_start_matches('0').replace(',', "");
    format!("{}{whole:0>1}{rest}", found["sign"].replace('+', "")).parse().ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn scores(question: &str, cell: &str, answer: Value) -> bool {
        grader_of(question, cell.into()).judge(&answer).is_solved()
    }

    #[test]
    fn a_cell_is_read_as_what_it_spells() {
        for (cell, right, wrong) in [
            ("1,080", json!("1080"), json!("1.08")),
            ("3.50", json!(3.5), json!("3.49")),
            ("-$1,234.50", json!(-1234.5), json!(1234.5)),
            ("3.5 €", json!("3.50"), json!("$3.50")),
            ("25%", json!(25), json!(2500)),
            ("$5$", json!("5.0"), json!(6)),
            ("9 (hours)", json!(9), json!("9 minutes")),
            ("055", json!(55), json!(550)),
            (".5", json!(0.5), json!(5)),
            ("+5", json!(5), json!(-5)),
            ("1e-05", json!("0.00001"), json!(0)),
            ("1e5", json!("1E5"), json!("100000")),
            ("$", json!("$"), json!(0)),
            ("TRUE", json!("yes"), json!("no")),
            ("[1, 2]", json!([1, 2]), json!("(1, 2)")),
            ("[1, 2, 3]", json!("1, 2, 3"), json!("1, 3, 2")),
            (r#"{"a": 1}"#, json!({"A": "1"}), json!({"a": 2})),
        ] {
            assert!(scores("", cell, cell.into()) && scores("", cell, right), "{cell}");
            assert!(!scores("", cell, wrong), "{cell}");
        }
    }

    #[test]
    fn a_unit_may_be_left_out_where_the_question_asks_for_it_alone() {
        for (question, cell, answer, is_right) in [
            ("How long is a marathon in km?", "42.195 km", "42.195", true),
            ("How long is a marathon in km?", "42.195 km", "42.195 kilometres", true),
            ("How long is a marathon in km?", "42.195 km", "42.195 miles", false),
            ("How many hours does it take?", "3 Hours", "3", true),
            ("What does it cost in dollars?", "1,200 USD", "$1200", true),
            ("How long is a marathon?", "42.195 km", "42.195", false),
            ("Which is longer, 5 km or 5 miles?", "5 miles", "5", false),
            ("Which is longer, 5 km or 5 miles?", "5 miles", "5 km", false),
        ] {
            assert!(scores(question, cell, cell.into()), "{cell}");
            assert_eq!(scores(question, cell, answer.into()), is_right, "{question} {answer}");
        }
    }

    #[test]
    fn a_code_keeps_its_leading_zeros() {
        for question in ["What is Bond's code?", "Write 3 in 4 bits."] {
            assert!(scores(question, "0011", json!("0011")) && !scores(question, "0011", json!(11)));
        }
    }
}
