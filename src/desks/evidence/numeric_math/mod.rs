//! Five kinds of arithmetic question, each with a number hidden behind a chain of definitions.

mod chain;
mod division;
mod equations;
mod probability;
mod question;
#[cfg(test)]
mod tests;

use num_integer::Integer;
use serde_json::{Number, Value, json};

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::Numbers;
use crate::task::{Decoy, Domain, Files, Instance, Stream};
use crate::tools::sets;
use question::{Fraction, Question};

pub const FAMILY: BuiltIn = BuiltIn {
    name: "numeric-math",
    domain: Domain::Math,
    summary: "Follow chained definitions to an equation, a remainder, a GCD or a probability",
    levels: &[LevelSpec::plain(1, 14)],
    default_levels: 1,
    tools: |_| sets::calculator(),
    draw,
};

/// Each gives `None` to ask for another draw.
const KINDS: [fn(&mut Stream) -> Option<Question>; 5] =
    [equations::linear, equations::system, division::remainder, division::gcd, probability::letters];

/// Every answer is whole or below 1, so the example is never right.
const FORMAT: &str = "Answer with a JSON object whose only key is \"value\", holding a number (not a string \
    or a fraction), like {\"value\": 12.5}.";

const MILLION: i128 = 1_000_000;

fn draw(draw: &mut Draw) -> Option<Instance> {
    // A clone gives every redraw the same kind. Else the least rejected would be the commonest.
    let kind = draw.hidden.clone().pick(&KINDS);
    let Question { chain, text, answer, mut mistakes } = kind(&mut draw.stream)?;
    mistakes.push(("stopped at the last definition", chain.last.value.into()));
    let decoy = |(method, result)| Some(Decoy::new(method, submission(result)?));
    let decoys = mistakes.into_iter().map(decoy).collect::<Option<_>>()?;
    let instruction = format!("{}\n{text}\n\n{FORMAT}", chain.definitions.join("\n"));
    Some(
        Instance::json(instruction, Files::new(), Numbers::Decimals, &submission(answer)?, decoys)
            .with_brief(),
    )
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
