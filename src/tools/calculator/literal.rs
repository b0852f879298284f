//! Decimal text as exact fractions.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::Zero;

use super::limits::MAX_DECIMAL_PLACES;
use super::{CalcError, exact};

/// The unsigned number that `text` starts with, if any, and the text after it.
pub fn leading(text: &str) -> Result<Option<(BigRational, &str)>, CalcError> {
    let (whole, rest) = split_digits(text);
    let (decimals, rest) = rest.strip_prefix('.').map_or(("", rest), split_digits);
    let digits = [whole, decimals].concat();
    let Ok(mantissa) = digits.parse::<BigInt>() else { return Ok(None) };
    let (exponent, rest) = split_exponent(rest).unwrap_or((0, rest));

    let places = if mantissa.is_zero() { 0 } else { exponent.saturating_sub(decimals.len() as i64) };
    // The mantissa cancels at most its own length of the power of ten.
    if places.unsigned_abs() > MAX_DECIMAL_PLACES + digits.len() as u64 {
        return Err(CalcError::TooBig);
    }
    let (numerator, denominator) = exact::shifted(&mantissa.into(), places);
    Ok(Some((exact::reduced(numerator, denominator)?, rest)))
}

/// All of `text` as a signed number, or as one over another.
pub fn fraction(text: &str) -> Result<BigRational, CalcError> {
    match text.split_once('/') {
        Some((above, below)) => exact::multiply(&signed(above)?, &exact::reciprocal(&signed(below)?)?),
        None => signed(text),
    }
}

fn signed(text: &str) -> Result<BigRational, CalcError> {
    let (is_negative, unsigned) = split_sign(text.trim());
    match leading(unsigned)? {
        Some((number, "")) => Ok(if is_negative { -number } else { number }),
        _ => Err(CalcError::NotANumber),
    }
}

/// An `e` without digits is not an exponent, and is left for the parser.
fn split_exponent(text: &str) -> Option<(i64, &str)> {
    let (is_negative, unsigned) = split_sign(text.strip_prefix(['e', 'E'])?);
    let (digits, rest) = split_digits(unsigned);
    let size = digits.parse().unwrap_or(i64::MAX);
    (!digits.is_empty()).then_some((if is_negative { -size } else { size }, rest))
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}
