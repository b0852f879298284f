//! Fractions in lowest terms, within `MAX_BITS`.
//!
//! What surely exceeds the limit is refused from the operands' sizes, and the rest is measured afterwards.
//! `BigRational`'s own operators are avoided: they reduce slowly, and its comparison recurses once for each
//! term of a continued fraction, which can be thousands deep.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Pow, Signed, ToPrimitive, Zero};

use super::CalcError;
use super::gcd::gcd;
use super::limits::MAX_BITS;

/// The largest factorial within `MAX_BITS`.
const MAX_FACTORIAL: u32 = 536;
/// Factors of a binomial coefficient that share one long division.
const FACTORS_PER_DIVISION: u32 = 16;

fn allow_bits(bits: u64) -> Result<(), CalcError> {
    if bits <= MAX_BITS { Ok(()) } else { Err(CalcError::TooBig) }
}

fn limited(integer: BigInt) -> Result<BigInt, CalcError> {
    allow_bits(integer.bits()).map(|()| integer)
}

/// `denominator` is positive.
pub fn reduced(numerator: BigInt, denominator: BigInt) -> Result<BigRational, CalcError> {
    let common = gcd(&numerator, &denominator);
    Ok(BigRational::new_raw(limited(numerator / &common)?, limited(denominator / &common)?))
}

pub fn power_of_ten(exponent: u64) -> BigInt {
    Pow::pow(BigInt::from(10), exponent)
}

/// The numerator and denominator of `x * 10**places`, not reduced. The caller bounds `places`.
pub fn shifted(x: &BigRational, places: i64) -> (BigInt, BigInt) {
    let scale = power_of_ten(places.unsigned_abs());
    if places < 0 { (x.numer().clone(), x.denom() * scale) } else { (x.numer() * scale, x.denom().clone()) }
}

pub fn compare(x: &BigRational, y: &BigRational) -> Ordering {
    (x.numer() * y.denom()).cmp(&(y.numer() * x.denom()))
}

pub fn add(x: &BigRational, y: &BigRational) -> Result<BigRational, CalcError> {
    let shared = gcd(x.denom(), y.denom());
    let (only_x, only_y) = (x.denom() / &shared, y.denom() / &shared);
    let numerator = x.numer() * only_y + y.numer() * &only_x;
    // Only a factor that the denominators share can cancel.
    let common = gcd(&numerator, &shared);
    let denominator = product(&only_x, &(y.denom() / &common))?;
    Ok(BigRational::new_raw(limited(numerator / common)?, denominator))
}

pub fn multiply(x: &BigRational, y: &BigRational) -> Result<BigRational, CalcError> {
    let (first, second) = (gcd(x.numer(), y.denom()), gcd(y.numer(), x.denom()));
    Ok(BigRational::new_raw(
        product(&(x.numer() / &first), &(y.numer() / &second))?,
        product(&(x.denom() / &second), &(y.denom() / &first))?,
    ))
}

fn product(a: &BigInt, b: &BigInt) -> Result<BigInt, CalcError> {
    allow_bits((a.bits() + b.bits()).saturating_sub(1))?;
    limited(a * b)
}

pub fn reciprocal(x: &BigRational) -> Result<BigRational, CalcError> {
    if x.is_zero() { Err(CalcError::DivisionByZero) } else { Ok(x.recip()) }
}

pub fn power(base: &BigRational, exponent: &BigInt) -> Result<BigRational, CalcError> {
    let base = if exponent.is_negative() { &reciprocal(base)? } else { base };
    let exponent = exponent.abs();
    Ok(BigRational::new_raw(integer_power(base.numer(), &exponent)?, integer_power(base.denom(), &exponent)?))
}

fn integer_power(base: &BigInt, exponent: &BigInt) -> Result<BigInt, CalcError> {
    if exponent.is_zero() {
        return Ok(BigInt::one());
    }
    // -1, 0 and 1 stay small under any exponent.
    if base.bits() <= 1 {
        return Ok(if exponent.is_even() { base.abs() } else { base.clone() });
    }
    let exponent = exponent.to_u32().ok_or(CalcError::TooBig)?;
    allow_bits((base.bits() - 1) * u64::from(exponent) + 1)?;
    limited(Pow::pow(base, exponent))
}

/// Has the sign of `y`, which is not zero.
pub fn modulo(x: &BigRational, y: &BigRational) -> Result<BigRational, CalcError> {
    reduced((x.numer() * y.denom()).mod_floor(&(y.numer() * x.denom())), x.denom() * y.denom())
}

/// Ties go to the even neighbour. `denominator` is positive.
pub fn nearest(numerator: &BigInt, denominator: &BigInt) -> BigInt {
    let (floor, remainder) = numerator.div_mod_floor(denominator);
    match (remainder * 2_u8).cmp(denominator) {
        Ordering::Less => floor,
        Ordering::Equal if floor.is_even() => floor,
        _ => floor + 1,
    }
}

/// The caller bounds `places`.
pub fn round(x: &BigRational, places: i64) -> Result<BigRational, CalcError> {
    let (numerator, denominator) = shifted(x, places);
    let (numerator, denominator) = shifted(&nearest(&numerator, &denominator).into(), -places);
    reduced(numerator, denominator)
}

pub fn lcm(a: &BigInt, b: &BigInt) -> Result<BigInt, CalcError> {
    if a.is_zero() || b.is_zero() {
        return Ok(BigInt::zero());
    }
    Ok(product(a, &(b / gcd(a, b)))?.abs())
}

/// `n` is not negative.
pub fn factorial(n: &BigInt) -> Result<BigInt, CalcError> {
    let n = n.to_u32().filter(|&n| n <= MAX_FACTORIAL).ok_or(CalcError::TooBig)?;
    Ok((1..=n).product())
}

/// Neither `n` nor `k` is negative.
pub fn comb(n: &BigInt, k: &BigInt) -> Result<BigInt, CalcError> {
    if k > n {
        return Ok(BigInt::zero());
    }
    let k = k.min(&(n - k)).to_u32().ok_or(CalcError::TooBig)?;
    if k > 0 {
        // The result is at least (n / k) ** k, where n / k is at least 2.
        allow_bits(((n / k).bits() - 1) * u64::from(k) + 1)?;
    }
    // Each partial result is comb(n, i) for a smaller i: a whole number, and less than the last.
    (0..k).step_by(FACTORS_PER_DIVISION as usize).try_fold(BigInt::one(), |partial, first| {
        let steps = first..k.min(first + FACTORS_PER_DIVISION);
        let above: BigInt = steps.clone().map(|step| n - step).product();
        let below: BigInt = steps.map(|step| step + 1).product();
        limited(partial * above / below)
    })
}
