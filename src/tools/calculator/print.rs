//! Results as text: `12`, `1/3 ≈ 0.333333333333333`, or `≈ 1.4142135623731` for a float.

use num_rational::BigRational;
use num_traits::{Signed, Zero};

use super::exact;
use super::number::Number;

const SIGNIFICANT_DIGITS: i64 = 15;
/// Smaller numbers are written with an exponent.
const MIN_PLAIN_EXPONENT: i64 = -7;

pub fn number(number: &Number) -> String {
    match number {
        Number::Exact(x) if x.is_integer() => x.numer().to_string(),
        Number::Exact(x) => format!("{}/{} ≈ {}", x.numer(), x.denom(), decimal(x)),
        Number::Float(_) => format!("≈ {}", decimal(&number.to_fraction())),
    }
}

fn decimal(x: &BigRational) -> String {
    if x.is_zero() {
        return "0".into();
    }
    let (digits, exponent) = significant_digits(x);
    let zeros = |count: i64| "0".repeat(count as usize);
    let unsigned = match exponent {
        0..SIGNIFICANT_DIGITS => with_point(&digits, exponent as usize + 1),
        MIN_PLAIN_EXPONENT..0 => with_point(&(zeros(-exponent) + &digits), 1),
        _ => format!("{}e{exponent}", with_point(&digits, 1)),
    };
    if x.is_negative() { format!("-{unsigned}") } else { unsigned }
}

/// The rounded digits, and the power of ten of the first. In integers, since `x` may not fit a float.
fn significant_digits(x: &BigRational) -> (String, i64) {
    let size = BigRational::new_raw(x.numer().abs(), x.denom().clone());
    let estimate = size.numer().to_string().len() as i64 - size.denom().to_string().len() as i64;
    let (numerator, denominator) = exact::shifted(&size, -estimate);
    let exponent = estimate - i64::from(numerator < denominator);

    let (numerator, denominator) = exact::shifted(&size, SIGNIFICANT_DIGITS - 1 - exponent);
    let digits = exact::nearest(&numerator, &denominator).to_string();
    // Rounding 9.99… up gives one digit more.
    let carry = digits.len() as i64 - SIGNIFICANT_DIGITS;
    (digits, exponent + carry)
}

fn with_point(digits: &str, whole_digits: usize) -> String {
    let (whole, decimals) = digits.split_at(whole_digits);
    match decimals.trim_end_matches('0') {
        "" => whole.into(),
        decimals => format!("{whole}.{decimals}"),
    }
}
