//! Definitions that each rest on the one before, built backwards from the values that they must give.

use std::ops::RangeInclusive;

use crate::task::Stream;

/// Not the unknowns x and y, the constants e and i, the word "a", or l and o, which look like digits.
pub const NAMES: [&str; 18] =
    ["b", "c", "d", "f", "g", "h", "j", "k", "m", "n", "p", "q", "r", "s", "t", "u", "v", "w"];
const DEFINITIONS: RangeInclusive<usize> = 2..=4;

#[derive(Clone, Copy)]
pub struct Letter {
    pub name: &'static str,
    pub value: i64,
}

pub struct Definition {
    pub sentence: String,
    /// Gives the letter's value on the calculator.
    pub calculation: String,
}

pub struct Chain {
    pub definitions: Vec<Definition>,
    pub last: Letter,
    pub next_to_last: Letter,
}

impl Chain {
    pub fn ending_in(stream: &mut Stream, last_value: i64) -> Self {
        let count = stream.range(DEFINITIONS);
        let mut letters = Vec::new();
        for name in stream.sample(&NAMES, count) {
            letters.push(Letter { name, value: signed(stream, 2..=19) });
        }
        letters[count - 1].value = last_value;
        let mut definitions = vec![define_first(stream, letters[0])];
        definitions.extend(letters.windows(2).map(|pair| define_from(stream, pair[0], pair[1])));
        Self { definitions, last: letters[count - 1], next_to_last: letters[count - 2] }
    }
}

fn define_first(stream: &mut Stream, Letter { name, value }: Letter) -> Definition {
    let (factor, constant) = (coefficient(stream), signed(stream, 1..=60));
    let left = sum(&[(factor, name), (constant, "")]);
    let right = factor * value + constant;
    Definition {
        sentence: format!("Let {name} satisfy {left} = {right}."),
        calculation: format!("({})/{}", sum(&[(right, ""), (-constant, "")]), operand(factor)),
    }
}

fn define_from(stream: &mut Stream, known: Letter, Letter { name, value }: Letter) -> Definition {
    let weight = coefficient(stream);
    let (known_term, known_value) = ((weight, known.name), operand(known.value));
    // What the known letter's term lacks to equal `factor` times the new letter.
    let shortfall = |factor: i64| factor * value - weight * known.value;
    let multiple = |factor: i64| sum(&[(weight, &known_value), (shortfall(factor), "")]);
    let (sentence, calculation) = match stream.range(0..=3) {
        0 => (format!("Let {name} = {}.", sum(&[known_term, (shortfall(1), "")])), multiple(1)),
        1 => {
            let divisor = stream.range(2..=9);
            let dividend = sum(&[known_term, (shortfall(divisor), "")]);
            (format!("Let {name} = ({dividend})/{divisor}."), format!("({})/{divisor}", multiple(divisor)))
        }
        2 => {
            let factor = coefficient(stream);
            let (left, right) = (sum(&[(factor, name), known_term]), factor * value + weight * known.value);
            let dividend = sum(&[(right, ""), (-weight, &known_value)]);
            (format!("Let {name} satisfy {left} = {right}."), format!("({dividend})/{}", operand(factor)))
        }
        _ => {
            let (net_factor, right_factor) = (coefficient(stream), coefficient(stream));
            let left = sum(&[(net_factor + right_factor, name), (-shortfall(net_factor), "")]);
            let divisor = sum(&[(net_factor + right_factor, ""), (-right_factor, "")]);
            (
                format!("Let {name} satisfy {left} = {}.", sum(&[(right_factor, name), known_term])),
                format!("({})/({divisor})", multiple(net_factor)),
            )
        }
    };
    Definition { sentence, calculation }
}

/// A number as it may stand after an operator.
pub fn operand(number: i64) -> String {
    if number < 0 { format!("({number})") } else { number.to_string() }
}

pub fn coefficient(stream: &mut Stream) -> i64 {
    signed(stream, 2..=12)
}

/// A number of either sign whose size lies in `sizes`.
pub fn signed(stream: &mut Stream, sizes: RangeInclusive<i64>) -> i64 {
    stream.range(sizes) * stream.pick(&[-1, 1])
}

/// Writes multiples of names as a person would. An empty name makes a constant.
pub fn sum(terms: &[(i64, &str)]) -> String {
    let mut text = String::new();
    for &(factor, name) in terms.iter().filter(|(factor, _)| *factor != 0) {
        text += match (text.is_empty(), factor < 0) {
            (true, false) => "",
            (true, true) => "-",
            (false, false) => " + ",
            (false, true) => " - ",
        };
        text += &match (factor.abs(), name) {
            (size, "") => size.to_string(),
            (1, name) => name.to_owned(),
            (size, name) => format!("{size}*{name}"),
        };
    }
    if text.is_empty() { "0".into() } else { text }
}
