//! Linear equations in one unknown or two, with defined letters among their coefficients.

use std::ops::RangeInclusive;

use super::chain::{Chain, coefficient, operand, signed, sum};
use super::question::{Fraction, Question};
use crate::task::Stream;

const SOLUTION_SIZES: RangeInclusive<i64> = 2..=150;

/// `outer*(x + inner) = slope*x + constant`, where `outer` is hidden.
pub fn linear(stream: &mut Stream) -> Option<Question> {
    let x = signed(stream, SOLUTION_SIZES);
    let (outer, inner, slope) = (coefficient(stream), signed(stream, 1..=40), coefficient(stream));
    let constant = outer * (x + inner) - slope * x;
    let chain = Chain::ending_in(stream, outer);
    let text = format!(
        "Suppose {}*({}) = {}.\nWhat is x?",
        chain.last.name,
        sum(&[(1, "x"), (inner, "")]),
        sum(&[(slope, "x"), (constant, "")]),
    );
    let answer = quotient(constant - outer * inner, outer - slope)?;
    let mistakes = vec![
        ("multiplied only the first term in the brackets", quotient(constant - inner, outer - slope)?),
        ("moved the constant without changing its sign", quotient(constant + outer * inner, outer - slope)?),
        ("moved the x term without changing its sign", quotient(constant - outer * inner, outer + slope)?),
    ];
    let dividend = sum(&[(constant, ""), (-outer, &operand(inner))]);
    let calculation = format!("({dividend})/({})", sum(&[(outer, ""), (-slope, "")]));
    Some(Question { chain, text, calculation, answer, mistakes })
}

/// `a*x + b*y = e` and `c*x + d*y = f`, where `a` and `c` are hidden.
pub fn system(stream: &mut Stream) -> Option<Question> {
    let (x, y) = (signed(stream, SOLUTION_SIZES), signed(stream, SOLUTION_SIZES));
    let [a, b, d] = [(); 3].map(|()| coefficient(stream));
    let chain = Chain::ending_in(stream, a);
    let c = chain.next_to_last.value;
    let (e, f) = (a * x + b * y, c * x + d * y);
    let (unknown, asked) = stream.pick(&[("x", 0), ("y", 1)]);
    let left = |letter: &str, y_factor| sum(&[(1, &format!("{letter}*x")), (y_factor, "y")]);
    let text = format!(
        "Suppose {} = {e} and {} = {f}.\nWhat is {unknown}?",
        left(chain.last.name, b),
        left(chain.next_to_last.name, d),
    );
    let solution = solve([a, b, e], [c, d, f])?;
    let mistakes = vec![
        ("gave the other unknown", solution[1 - asked]),
        ("swapped the two defined letters", solve([c, b, e], [a, d, f])?[asked]),
        ("added the right sides while subtracting the left", solve([a, b, e], [c, d, -f])?[asked]),
    ];
    let [for_x, for_y] = cramer([a, b, e], [c, d, f]);
    let calculation = if asked == 0 { for_x } else { for_y };
    Some(Question { chain, text, calculation, answer: solution[asked], mistakes })
}

/// x and y by Cramer's rule, unless the determinant is 0.
pub fn solve([a, b, e]: [i64; 3], [c, d, f]: [i64; 3]) -> Option<[Fraction; 2]> {
    let determinant = a * d - b * c;
    Some([quotient(e * d - b * f, determinant)?, quotient(a * f - e * c, determinant)?])
}

/// What `solve` does, as calculations.
pub fn cramer(first: [i64; 3], second: [i64; 3]) -> [String; 2] {
    let ([a, b, e], [c, d, f]) = (first.map(operand), second.map(operand));
    let determinant = format!("({a}*{d} - {b}*{c})");
    [format!("({e}*{d} - {b}*{f})/{determinant}"), format!("({a}*{f} - {e}*{c})/{determinant}")]
}

fn quotient(dividend: i64, divisor: i64) -> Option<Fraction> {
    (divisor != 0).then(|| Fraction::new(dividend, divisor))
}
