//! How an answer is rounded and written, and the instance that asks for it.

use num_integer::Integer;
use serde_json::{Number, Value, json};

use super::question::Fraction;
use crate::graders::Numbers;
use crate::task::{Decoy, Files, Instance, Solution, ToolCall};

/// Every answer is whole or was rounded to six places, so the example is never right.
const FORMAT: &str = "Answer with a JSON object whose only key is \"value\", holding a number (not a string \
    or a fraction), like {\"value\": 12.5}.";

const MILLION: i128 = 1_000_000;

/// Its worked solution opens `files`, and makes `calculations`, the last of which gives `answer`.
pub fn instance(
    question: &str,
    files: Files,
    answer: Fraction,
    mistakes: &[(&str, Fraction)],
    calculations: &[String],
) -> Option<Instance> {
    let decoy = |&(method, result): &(&str, Fraction)| Some(Decoy::new(method, submission(result)?));
    let decoys = mistakes.iter().map(decoy).collect::<Option<_>>()?;
    let answer = submission(answer)?;
    let mut worked = Solution::answer(&answer);
    for name in files.keys() {
        worked.calls.push(ToolCall::new("read_file", json!({"path": name})));
    }
    for expression in calculations {
        worked.calls.push(ToolCall::new("calc", json!({"expression": expression})));
    }
    let instruction = format!("{question}\n\n{FORMAT}");
    Some(
        Instance::json(instruction, files, Numbers::Decimals, &answer, decoys).with_brief().worked_by(worked),
    )
}

/// Whether rounding `value` to six places differs from cutting it off there, and meets no tie.
pub fn needs_rounding(value: Fraction) -> bool {
    let denominator = i128::from(*value.denom());
    2 * (i128::from(value.numer().abs()) * MILLION % denominator) > denominator
}

pub fn rounding_mistakes(value: Fraction) -> [(&'static str, Fraction); 2] {
    [
        ("rounded to four decimal places", (value * 10_000).round() / 10_000),
        ("cut the decimals off after six places", (value * 1_000_000).trunc() / 1_000_000),
    ]
}

fn submission(value: Fraction) -> Option<Value> {
    let number: Number = six_places(value).parse().ok()?;
    Some(json!({ "value": number }))
}

/// Rounded with ties to even, and written without trailing zeros.
pub fn six_places(value: Fraction) -> String {
    let denominator = i128::from(*value.denom());
    let (floor, rest) = (i128::from(*value.numer()) * MILLION).div_mod_floor(&denominator);
    let rounds_up = 2 * rest > denominator || (2 * rest == denominator && floor.is_odd());
    let millionths = floor + i128::from(rounds_up);
    let sign = if millionths < 0 { "-" } else { "" };
    let text = format!("{sign}{}.{:06}", millionths.abs() / MILLION, millionths.abs() % MILLION);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}
