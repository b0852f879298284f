//! Arithmetic behind definitions: a chain of them at level 1, and then a worksheet under house conventions.

mod answer;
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

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Files, Instance, Stream};
use crate::tools::sets;
use answer::instance;
use question::Question;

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
