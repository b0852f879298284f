//! Arithmetic behind definitions: a chain of them at level 1, and then a worksheet under house conventions.

mod chain;
mod closing;
mod conventions;
mod division;
mod equations;
mod operation;
mod probability;
mod question;
mod rules;
#[cfg(test)]
mod tests;
mod worksheet;

use num_integer::Integer;
use serde_json::{Number, Value, json};

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::Numbers;
use crate::task::{Decoy, Domain, Files, Instance, Solution, Stream, ToolCall};
use crate::tools::sets;
use question::{Fraction, Question};

pub const FAMILY: BuiltIn = BuiltIn {
    name: "numeric-math",
    domain: Domain::Math,
    summary: "Follow chained definitions to an equation, a remainder, a GCD or a probability",
    // `rows` counts the letters that the worksheet defines.
    levels: &[
        LevelSpec::plain(2, 14),
        LevelSpec { version: 1, budget_calls: 16, rules: 3, hops: 0, distractors: 0, rows: 5 },
        LevelSpec { version: 1, budget_calls: 18, rules: 4, hops: 0, distractors: 0, rows: 6 },
        LevelSpec { version: 1, budget_calls: 20, rules: 5, hops: 1, distractors: 0, rows: 7 },
        LevelSpec { version: 1, budget_calls: 22, rules: 6, hops: 1, distractors: 1, rows: 8 },
        LevelSpec { version: 1, budget_calls: 24, rules: 7, hops: 2, distractors: 1, rows: 10 },
        LevelSpec { version: 1, budget_calls: 28, rules: 8, hops: 2, distractors: 2, rows: 11 },
        LevelSpec { version: 1, budget_calls: 30, rules: 9, hops: 3, distractors: 3, rows: 13 },
        LevelSpec { version: 1, budget_calls: 34, rules: 10, hops: 3, distractors: 4, rows: 15 },
        LevelSpec { version: 1, budget_calls: 38, rules: 12, hops: 4, distractors: 5, rows: 18 },
    ],
    default_levels: 1,
    tools: |_| sets::calculator(),
    draw,
};

/// Each gives `None` to ask for another draw.
const KINDS: [fn(&mut Stream) -> Option<Question>; 5] =
    [equations::linear, equations::system, division::remainder, division::gcd, probability::letters];

/// Every answer is whole or was rounded to six places, so the example is never right.
const FORMAT: &str = "Answer with a JSON object whose only key is \"value\", holding a number (not a string \
    or a fraction), like {\"value\": 12.5}.";

const MILLION: i128 = 1_000_000;

fn draw(draw: &mut Draw) -> Option<Instance> {
    if draw.knobs.rules == 0 { draw_chain(draw) } else { conventions::draw(draw) }
}

fn draw_chain(draw: &mut Draw) -> Option<Instance> {
    // A clone gives every redraw the same kind. Else the least rejected would be the commonest.
    let kind = draw.hidden.clone().pick(&KINDS);
    let Question { chain, text, calculation, answer, mut mistakes } = kind(&mut draw.stream)?;
    mistakes.push(("stopped at the last definition", chain.last.value.into()));
    let (mut instruction, mut calculations) = (String::new(), Vec::new());
    for definition in chain.definitions {
        instruction += &format!("{}\n", definition.sentence);
        calculations.push(definition.calculation);
    }
    calculations.push(calculation);
    instance(&format!("{instruction}{text}"), Files::new(), answer, &mistakes, &calculations)
}

/// Its worked solution opens `files`, and makes `calculations`, the last of which gives `answer`.
fn instance(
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
fn needs_rounding(value: Fraction) -> bool {
    let denominator = i128::from(*value.denom());
    2 * (i128::from(value.numer().abs()) * MILLION % denominator) > denominator
}

fn rounding_mistakes(value: Fraction) -> [(&'static str, Fraction); 2] {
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
fn six_places(value: Fraction) -> String {
    let denominator = i128::from(*value.denom());
    let (floor, rest) = (i128::from(*value.numer()) * MILLION).div_mod_floor(&denominator);
    let rounds_up = 2 * rest > denominator || (2 * rest == denominator && floor.is_odd());
    let millionths = floor + i128::from(rounds_up);
    let sign = if millionths < 0 { "-" } else { "" };
    let text = format!("{sign}{}.{:06}", millionths.abs() / MILLION, millionths.abs() % MILLION);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}
