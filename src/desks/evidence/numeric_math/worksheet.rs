//! Letters that are defined from earlier ones, drawn so that every convention changes a value.

use super::chain::{NAMES, operand, signed, sum};
use super::operation::{House, OPERATIONS, Operands, Operation, Revision};
use super::rules::{Policy, Redefinitions};
use crate::desks::drawn::Terms;
use crate::task::Stream;

/// The most that a letter is worth under the right conventions.
const MAX_VALUE: i64 = 30_000;
/// Wrong conventions can multiply a value again and again, so it is held to this.
const MAX_WRONG_VALUE: i64 = 1_000_000_000;
const MAX_TRIES: usize = 600;
/// An operand rests on one of the latest letters, unless so many tries found none that suits.
const TRIES_WITH_LATEST: usize = 30;
const SYMBOLS: usize = 7;
const REVISIONS: usize = 4;

/// A multiple of one operation, whose `x` is `factor * letter + offset`.
struct Use {
    weight: i64,
    operation: Operation,
    letter: usize,
    factor: i64,
    offset: i64,
    numbers: [i64; 3],
}

/// The sum of its uses, `carry` times the letter before, and `offset`.
struct Formula {
    uses: Vec<Use>,
    carry: i64,
    offset: i64,
}

pub struct Worksheet {
    pub house: House,
    /// In the order in which they can be worked out.
    pub names: Vec<&'static str>,
    /// For each letter one, or two in the file's order.
    formulas: Vec<Vec<Formula>>,
}

/// What a letter is there for.
#[derive(Clone, Copy)]
enum Role {
    /// Each wrong meaning of the operation changes its value.
    Telling(Operation),
    Redefined {
        is_first_greater: bool,
    },
    Further,
}

impl Use {
    fn draw(stream: &mut Stream, operation: Operation, letter: usize, value: i64) -> Self {
        let (factor, mut offset) = (signed(stream, 1..=7), signed(stream, 1..=60));
        let x = factor * value + offset;
        let numbers = match operation {
            Operation::Round => {
                let half = stream.range(2..=12);
                if stream.chance(0.8) {
                    offset += half - x.rem_euclid(2 * half);
                }
                [2 * half, 0, 0]
            }
            // An odd divisor leaves no two remainders equally near to zero.
            Operation::Remainder => [2 * signed(stream, 6..=48) + 1, 0, 0],
            Operation::Quotient | Operation::Total => [stream.range(5..=19), 0, 0],
            Operation::Ways => [stream.range(2..=3), 0, 0],
            Operation::Star | Operation::Tilde | Operation::Price => {
                [stream.range(11..=45), stream.range(11..=45), 0]
            }
            Operation::Brackets => [stream.range(11..=45), stream.range(2..=6), stream.range(2..=6)],
            Operation::Middle => {
                let mut numbers = [(); 3].map(|()| signed(stream, 1..=2 * x.abs() + 50));
                numbers.sort_unstable();
                numbers
            }
            Operation::Numeral => [(); 3].map(|()| stream.range(1..=6)),
            Operation::Constant => [stream.range(1..=SYMBOLS as i64), 0, 0],
        };
        Self { weight: signed(stream, 1..=3), operation, letter, factor, offset, numbers }
    }

    fn operands(&self, values: &[i64]) -> Operands {
        let [y, z, w] = self.numbers;
        Operands { x: self.factor * values[self.letter] + self.offset, y, z, w }
    }

    /// The text of `x` and of a total's end, with `letter` for the letter.
    fn bounds(&self, letter: &str) -> [String; 2] {
        [0, self.numbers[0]].map(|further| sum(&[(self.factor, letter), (self.offset + further, "")]))
    }
}

impl Formula {
    /// `values` are those of all the earlier letters.
    fn value(&self, values: &[i64], policy: &Policy, house: &House) -> i64 {
        let mut total = self.carry * values.last().unwrap_or(&0) + self.offset;
        for used in &self.uses {
            let value = policy.meaning(used.operation).value(used.operands(values), house);
            total += used.weight * value.clamp(-MAX_WRONG_VALUE, MAX_WRONG_VALUE);
        }
        total.clamp(-MAX_WRONG_VALUE, MAX_WRONG_VALUE)
    }

    fn text(&self, uses: &[String], letter_before: &str) -> String {
        let weighted = self.uses.iter().zip(uses).map(|(used, text)| (used.weight, text.as_str()));
        sum(&Vec::from_iter(weighted.chain([(self.carry, letter_before), (self.offset, "")])))
    }
}

impl Worksheet {
    pub fn draw(stream: &mut Stream, letters: usize, policy: &Policy, wrong: &[Policy]) -> Option<Self> {
        let operations = Vec::from_iter(OPERATIONS.into_iter().filter(|&operation| policy.states(operation)));
        let mut roles = Vec::from_iter(operations.iter().copied().map(Role::Telling));
        if policy.redefinitions != Redefinitions::Last {
            roles.extend([true, false].map(|is_first_greater| Role::Redefined { is_first_greater }));
        }
        roles.resize(letters - 1, Role::Further);
        stream.shuffle(&mut roles);

        let first = Formula { uses: Vec::new(), carry: 0, offset: signed(stream, 2..=19) };
        let (house, names) = (draw_house(stream), stream.sample(&NAMES, letters));
        let mut sheet = Self { house, names, formulas: vec![vec![first]] };
        for role in roles {
            let values = sheet.values(policy);
            let further = |stream: &mut Stream| {
                let operation = stream.pick(&operations);
                sheet.draw_formula(stream, operation, &values, policy, &[])
            };
            let formulas = match role {
                Role::Telling(operation) => {
                    vec![sheet.draw_formula(stream, operation, &values, policy, wrong)?]
                }
                Role::Further => vec![further(stream)?],
                Role::Redefined { is_first_greater } => {
                    let mut both = vec![further(stream)?, further(stream)?];
                    both.sort_by_key(|formula| formula.value(&values, policy, &sheet.house));
                    if is_first_greater {
                        both.reverse();
                    }
                    both
                }
            };
            sheet.formulas.push(formulas);
        }
        Some(sheet)
    }

    /// One whose value changes under each of `wrong` that gives `operation` another meaning.
    fn draw_formula(
        &self,
        stream: &mut Stream,
        operation: Operation,
        values: &[i64],
        policy: &Policy,
        wrong: &[Policy],
    ) -> Option<Formula> {
        let rivals = Vec::from_iter(
            wrong.iter().filter(|rival| rival.meaning(operation) != policy.meaning(operation)),
        );
        // One division has only two outcomes, which cannot tell all the meanings apart.
        let divides = matches!(operation, Operation::Round | Operation::Remainder | Operation::Quotient);
        for tried in 0..MAX_TRIES {
            let earliest = if tried < TRIES_WITH_LATEST { values.len().saturating_sub(3) } else { 0 };
            let mut uses = Vec::new();
            for _ in 0..if divides { 2 } else { 1 } {
                let letter = stream.range(earliest..=values.len() - 1);
                uses.push(Use::draw(stream, operation, letter, values[letter]));
            }
            let formula = Formula { uses, carry: signed(stream, 1..=1), offset: signed(stream, 1..=90) };
            let value = |policy: &Policy| formula.value(values, policy, &self.house);
            // A sign, and a draw of three tiles, need an `x` that is not too small.
            if formula.uses.iter().all(|used| used.operands(values).x.abs() > 4)
                && value(policy).abs() <= MAX_VALUE
                && rivals.iter().all(|rival| value(rival) != value(policy))
            {
                return Some(formula);
            }
        }
        None
    }

    /// In the order of `names`.
    pub fn values(&self, policy: &Policy) -> Vec<i64> {
        let mut values = Vec::with_capacity(self.names.len());
        for formulas in &self.formulas {
            let value = |place: usize| formulas[place].value(&values, policy, &self.house);
            values.push(match policy.redefinitions {
                _ if formulas.len() == 1 => value(0),
                Redefinitions::Last => value(1),
                Redefinitions::First => value(0),
                Redefinitions::Greater => value(0).max(value(1)),
                Redefinitions::Smaller => value(0).min(value(1)),
                Redefinitions::Sum => value(0) + value(1),
            });
        }
        values
    }

    /// The definitions, a line each, in no order.
    pub fn text(&self, stream: &mut Stream, policy: &Policy) -> String {
        let values = self.values(policy);
        let mut order = Vec::new();
        for (letter, formulas) in self.formulas.iter().enumerate() {
            order.extend(vec![letter; formulas.len()]);
        }
        stream.shuffle(&mut order);
        let mut unwritten = Vec::from_iter(self.formulas.iter().map(|formulas| formulas.iter()));
        let mut text = String::new();
        for letter in order {
            let formula = unwritten[letter].next().expect("the order has a place for each formula");
            let notation = |used: &Use| {
                let [x, end] = used.bounds(self.names[used.letter]);
                used.operation.notation(&x, &end, used.operands(&values))
            };
            let uses = Vec::from_iter(formula.uses.iter().map(notation));
            text += &format!(
                "{} = {}\n",
                self.names[letter],
                formula.text(&uses, self.names[letter.saturating_sub(1)])
            );
        }
        text
    }

    /// What gives each letter but the first on the calculator. `terms` has the drawn rules' code.
    pub fn calculations(&self, policy: &Policy, terms: &mut Terms) -> Vec<String> {
        let values = self.values(policy);
        let mut calculations = Vec::new();
        for (formulas, &value_before) in self.formulas[1..].iter().zip(&values) {
            for (formula, term) in formulas.iter().zip(["first", "second"]) {
                let uses = Vec::from_iter(
                    formula.uses.iter().map(|used| self.calculation(used, &values, policy, terms)),
                );
                terms.set(term, formula.text(&uses, &operand(value_before)));
            }
            calculations.push(terms.fill(if formulas.len() == 1 { "${first}" } else { "${redefinitions}" }));
        }
        calculations
    }

    fn calculation(&self, used: &Use, values: &[i64], policy: &Policy, terms: &mut Terms) -> String {
        let [x, end] = used.bounds(&operand(values[used.letter]));
        terms.set("x", x);
        terms.set("end", end);
        terms.set("divisor", used.numbers[0]);
        for (term, number) in ["y", "z", "w"].into_iter().zip(used.numbers) {
            terms.set(term, operand(number));
        }
        if used.operation == Operation::Constant {
            terms.set("looked_up", policy.meaning(used.operation).value(used.operands(values), &self.house));
        }
        terms.fill(terms.get(&used.operation.name()))
    }
}

fn draw_house(stream: &mut Stream) -> House {
    let mut revisions = Vec::new();
    for symbol in 1..=SYMBOLS {
        for number in stream.sample(&[1, 2, 3, 4, 5, 6, 7, 8, 9], REVISIONS) {
            revisions.push(Revision { symbol, number, value: stream.range(100..=999) });
        }
    }
    stream.shuffle(&mut revisions);
    House {
        star_factor: stream.range(2..=9),
        tilde_factor: stream.range(2..=4),
        base: stream.pick(&[7, 8, 9, 11, 12]),
        revisions,
    }
}
