//! The question that closes a worksheet. It rests on every letter.

use super::answer::{needs_rounding, rounding_mistakes};
use super::chain::{coefficient, operand, signed, sum};
use super::equations::{cramer, solve};
use super::question::Fraction;
use crate::task::Stream;

const MAX_TRIES: usize = 100;
const ROUNDING: &str = "Round it to six decimal places.";

#[derive(Clone, Copy)]
pub enum Kind {
    Sum,
    Equation,
    System,
}

/// The sum `s`, or the `x` of `a*x + s = b*x + c`, or the `x` of `a*x + b*y = s` and `c*x + d*y = t`.
pub struct Closing {
    kind: Kind,
    /// For `s`, and in a system for `t`, each letter's place with its weight.
    sums: Vec<Vec<(usize, i64)>>,
    coefficients: [i64; 4],
}

impl Closing {
    /// Unless it asks for a sum, its answer under `values` has to be rounded.
    pub fn draw(stream: &mut Stream, kind: Kind, values: &[i64]) -> Option<Self> {
        for _ in 0..MAX_TRIES {
            let mut weights = Vec::from_iter((0..values.len()).map(|letter| (letter, signed(stream, 1..=9))));
            stream.shuffle(&mut weights);
            let length = if let Kind::System = kind { values.len().div_ceil(2) } else { values.len() };
            let sums = weights.chunks(length).map(<[_]>::to_vec).collect();
            let coefficients @ [a, b, c, d] = [(); 4].map(|()| coefficient(stream));
            let closing = Self { kind, sums, coefficients };
            let is_solvable = a.abs() != b.abs() && a * d != b * c;
            if is_solvable && (matches!(kind, Kind::Sum) || needs_rounding(closing.answer(values))) {
                return Some(closing);
            }
        }
        None
    }

    fn totals(&self, values: &[i64]) -> Vec<i64> {
        let total = |weights: &Vec<(usize, i64)>| {
            weights.iter().map(|&(letter, weight)| weight * values[letter]).sum()
        };
        self.sums.iter().map(total).collect()
    }

    /// Each sum, with `letters` for the letters.
    fn written(&self, letters: &[&str]) -> Vec<String> {
        let term = |&(letter, weight): &(usize, i64)| (weight, letters[letter]);
        self.sums.iter().map(|weights| sum(&Vec::from_iter(weights.iter().map(term)))).collect()
    }

    fn unknowns(&self, totals: &[i64]) -> [Fraction; 2] {
        let [a, b, c, d] = self.coefficients;
        solve([a, b, totals[0]], [c, d, totals[1]]).expect("the system was drawn with a determinant")
    }

    pub fn answer(&self, values: &[i64]) -> Fraction {
        let ([a, b, c, _], totals) = (self.coefficients, self.totals(values));
        match self.kind {
            Kind::Sum => totals[0].into(),
            Kind::Equation => Fraction::new(c - totals[0], a - b),
            Kind::System => self.unknowns(&totals)[0],
        }
    }

    pub fn mistakes(&self, values: &[i64]) -> Vec<(&'static str, Fraction)> {
        let ([a, b, c, _], totals) = (self.coefficients, self.totals(values));
        let slip = match self.kind {
            Kind::Sum => return Vec::new(),
            Kind::Equation => {
                ("moved the x term without changing its sign", Fraction::new(c - totals[0], a + b))
            }
            Kind::System => ("gave the other unknown", self.unknowns(&totals)[1]),
        };
        rounding_mistakes(self.answer(values)).into_iter().chain([slip]).collect()
    }

    pub fn text(&self, names: &[&str]) -> String {
        let ([a, b, c, d], sums) = (self.coefficients, self.written(names));
        match self.kind {
            Kind::Sum => format!("What is {}?", sums[0]),
            Kind::Equation => {
                let right = sum(&[(b, "x"), (c, "")]);
                format!("Suppose {a}*x + ({}) = {right}.\nWhat is x? {ROUNDING}", sums[0])
            }
            Kind::System => {
                let [first, second] = [(a, b), (c, d)].map(|(of_x, of_y)| sum(&[(of_x, "x"), (of_y, "y")]));
                format!("Suppose {first} = {} and {second} = {}.\nWhat is x? {ROUNDING}", sums[0], sums[1])
            }
        }
    }

    /// The last gives the answer.
    pub fn calculations(&self, values: &[i64]) -> Vec<String> {
        let ([a, b, c, d], totals) = (self.coefficients, self.totals(values));
        let operands = Vec::from_iter(values.iter().copied().map(operand));
        let mut calculations = self.written(&Vec::from_iter(operands.iter().map(String::as_str)));
        let x = match self.kind {
            Kind::Sum => return calculations,
            Kind::Equation => format!("({c} - {})/({a} - {})", operand(totals[0]), operand(b)),
            Kind::System => cramer([a, b, totals[0]], [c, d, totals[1]])[0].clone(),
        };
        calculations.push(format!("round({x}, 6)"));
        calculations
    }
}
