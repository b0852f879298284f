//! Values and operators. A value stays exact until it meets a float.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};

use super::{CalcError, exact};

pub type Outcome = Result<Number, CalcError>;

#[derive(Clone)]
pub enum Number {
    Exact(BigRational),
    /// Always finite.
    Float(f64),
}

impl Number {
    pub fn integer(integer: impl Into<BigInt>) -> Self {
        Self::Exact(BigRational::from_integer(integer.into()))
    }

    pub fn float(float: f64) -> Outcome {
        if float.is_finite() { Ok(Self::Float(float)) } else { Err(CalcError::FloatRange) }
    }

    pub fn as_integer(&self) -> Option<&BigInt> {
        match self {
            Self::Exact(x) if x.is_integer() => Some(x.numer()),
            _ => None,
        }
    }

    /// Refuses a fraction that would overflow or fade to zero.
    pub fn to_float(&self) -> Result<f64, CalcError> {
        match self {
            Self::Exact(x) => {
                x.to_f64().filter(|float| float.is_normal() || x.is_zero()).ok_or(CalcError::FloatRange)
            }
            Self::Float(x) => Ok(*x),
        }
    }

    pub fn to_fraction(&self) -> BigRational {
        match self {
            Self::Exact(x) => x.clone(),
            Self::Float(x) => BigRational::from_float(*x).unwrap_or_default(),
        }
    }

    pub fn is_zero(&self) -> bool {
        match self {
            Self::Exact(x) => x.is_zero(),
            Self::Float(x) => *x == 0.0,
        }
    }

    pub fn is_negative(&self) -> bool {
        match self {
            Self::Exact(x) => x.is_negative(),
            Self::Float(x) => *x < 0.0,
        }
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        exact::compare(&self.to_fraction(), &other.to_fraction())
    }

    pub fn negated(&self) -> Self {
        match self {
            Self::Exact(x) => Self::Exact(-x),
            Self::Float(x) => Self::Float(-x),
        }
    }

    pub fn add(&self, other: &Self) -> Outcome {
        self.combine(other, exact::add, |x, y| x + y)
    }

    pub fn subtract(&self, other: &Self) -> Outcome {
        self.add(&other.negated())
    }

    pub fn multiply(&self, other: &Self) -> Outcome {
        self.combine(other, exact::multiply, |x, y| x * y)
    }

    pub fn divide(&self, divisor: &Self) -> Outcome {
        self.combine(divisor.nonzero()?, |x, y| exact::multiply(x, &exact::reciprocal(y)?), |x, y| x / y)
    }

    /// Has the divisor's sign.
    pub fn modulo(&self, divisor: &Self) -> Outcome {
        self.combine(divisor.nonzero()?, exact::modulo, |x, y| {
            let remainder = libm::fmod(x, y);
            if remainder != 0.0 && (remainder < 0.0) != (y < 0.0) { remainder + y } else { remainder }
        })
    }

    pub fn power(&self, exponent: &Self) -> Outcome {
        if let (Self::Exact(base), Some(exponent)) = (self, exponent.as_integer()) {
            return exact::power(base, exponent).map(Self::Exact);
        }
        if self.is_zero() && exponent.is_negative() {
            return Err(CalcError::DivisionByZero);
        }
        // The sign is settled first, because every large exponent is even once it is a float.
        let fraction = exponent.to_fraction();
        if self.is_negative() && !fraction.is_integer() {
            return Err(CalcError::NegativeBase);
        }
        let size = libm::pow(self.to_float()?.abs(), exponent.to_float()?);
        Self::float(if self.is_negative() && fraction.numer().is_odd() { -size } else { size })
    }

    fn nonzero(&self) -> Result<&Self, CalcError> {
        if self.is_zero() { Err(CalcError::DivisionByZero) } else { Ok(self) }
    }

    fn combine(
        &self,
        other: &Self,
        exactly: fn(&BigRational, &BigRational) -> Result<BigRational, CalcError>,
        approximately: fn(f64, f64) -> f64,
    ) -> Outcome {
        match (self, other) {
            (Self::Exact(x), Self::Exact(y)) => exactly(x, y).map(Self::Exact),
            _ => Self::float(approximately(self.to_float()?, other.to_float()?)),
        }
    }
}
