//! Remainders and greatest common divisors of numbers with five to nine digits.

use num_integer::Integer;

use super::chain::Chain;
use super::question::{Fraction, Question};
use crate::task::Stream;

pub fn remainder(stream: &mut Stream) -> Option<Question> {
    let remainder = stream.range(1..=899);
    let divisor = remainder + stream.range(20..=999);
    let dividend = large_number(stream, divisor, remainder);
    let chain = Chain::ending_in(stream, divisor);
    let text = format!("What is the remainder when {dividend} is divided by {}?", chain.last.name);
    let mistakes = vec![
        ("gave the quotient", (dividend / divisor).into()),
        ("measured up to the next multiple", (divisor - remainder).into()),
        ("gave the quotient's fractional part", Fraction::new(remainder, divisor)),
    ];
    let calculation = format!("mod({dividend}, {divisor})");
    Some(Question { chain, text, calculation, answer: remainder.into(), mistakes })
}

pub fn gcd(stream: &mut Stream) -> Option<Question> {
    // Composite, so that finding one common prime is not enough.
    let gcd = stream.range(2..=30) * stream.range(7..=97);
    let (hidden, shown) = (large_number(stream, gcd, 0), large_number(stream, gcd, 0));
    let [.., one_step_early, last] = euclid(hidden, shown)[..] else { return None };
    if last != gcd {
        return None;
    }
    let chain = Chain::ending_in(stream, hidden);
    let text = format!("What is the greatest common divisor of {} and {shown}?", chain.last.name);
    let mistakes = vec![
        ("gave the least common multiple", hidden.lcm(&shown).into()),
        ("stopped Euclid's algorithm a step early", one_step_early.into()),
        ("gave the largest common prime factor", largest_prime_factor(gcd).into()),
    ];
    let calculation = format!("gcd({hidden}, {shown})");
    Some(Question { chain, text, calculation, answer: gcd.into(), mistakes })
}

/// A number of five to nine digits that leaves `remainder` when divided by `divisor`.
fn large_number(stream: &mut Stream, divisor: i64, remainder: i64) -> i64 {
    let least = 10_i64.pow(stream.range(4..=8));
    let quotients =
        Integer::div_ceil(&(least - remainder), &divisor)..=(10 * least - 1 - remainder) / divisor;
    stream.range(quotients) * divisor + remainder
}

/// The divisors that Euclid's algorithm tries. The last is the greatest common one.
pub fn euclid(one: i64, other: i64) -> Vec<i64> {
    let (mut dividend, mut divisor) = (one.max(other), one.min(other));
    let mut divisors = Vec::new();
    while divisor != 0 {
        divisors.push(divisor);
        (dividend, divisor) = (divisor, dividend % divisor);
    }
    divisors
}

pub fn largest_prime_factor(mut number: i64) -> i64 {
    let mut factor = 2;
    while factor * factor <= number {
        if number % factor == 0 {
            number /= factor;
        } else {
            factor += 1;
        }
    }
    number
}
