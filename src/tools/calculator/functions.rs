//! The named functions. Floats go through `libm`, so that every platform prints the same digits.

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::gcd::gcd;
use super::limits::MAX_DECIMAL_PLACES;
use super::number::{Number, Outcome};
use super::{CalcError, exact};

/// From here on, the printed digits of a float no longer reach its units.
const MAX_WHOLE_FLOAT: f64 = 1e15;

pub struct Function {
    name: &'static str,
    takes: &'static str,
    /// Gives `None` for arguments other than it `takes`.
    apply: fn(&[Number]) -> Option<Outcome>,
}

const ONE_NUMBER: &str = "one number";
const NUMBERS: &str = "one or more numbers";
const INTEGERS: &str = "one or more exact integers";

static FUNCTIONS: [Function; 18] = [
    Function { name: "abs", takes: ONE_NUMBER, apply: |given| only(given).map(abs) },
    Function {
        name: "min",
        takes: NUMBERS,
        apply: |given| given.iter().min_by(|x, y| x.compare(y)).cloned().map(Ok),
    },
    Function {
        name: "max",
        takes: NUMBERS,
        apply: |given| given.iter().max_by(|x, y| x.compare(y)).cloned().map(Ok),
    },
    Function { name: "floor", takes: ONE_NUMBER, apply: |given| whole(given, Integer::div_floor) },
    Function { name: "ceil", takes: ONE_NUMBER, apply: |given| whole(given, Integer::div_ceil) },
    Function {
        name: "round",
        takes: "a number and, optionally, a whole number of digits from -1233 to 1233",
        apply: |given| match given {
            [x, places] => Some(round(x, decimal_places(places)?)),
            _ => whole(given, exact::nearest),
        },
    },
    Function { name: "mod", takes: "two numbers", apply: |given| pair(given).map(|(x, y)| x.modulo(y)) },
    Function {
        name: "gcd",
        takes: INTEGERS,
        apply: |given| fold(given, BigInt::zero(), |a, b| Ok(gcd(a, b))),
    },
    Function { name: "lcm", takes: INTEGERS, apply: |given| fold(given, BigInt::one(), exact::lcm) },
    Function {
        name: "comb",
        takes: "two exact integers, 0 or more",
        apply: |given| {
            let (n, k) = pair(given)?;
            Some(exact::comb(natural(n)?, natural(k)?).map(Number::integer))
        },
    },
    Function {
        name: "factorial",
        takes: "one exact integer, 0 or more",
        apply: |given| Some(exact::factorial(natural(only(given)?)?).map(Number::integer)),
    },
    Function {
        name: "sqrt",
        takes: "one number, 0 or more",
        apply: |given| float(given, libm::sqrt).filter(|_| !given.iter().any(Number::is_negative)),
    },
    Function { name: "exp", takes: ONE_NUMBER, apply: |given| float(given, libm::exp) },
    Function {
        name: "log",
        takes: "one number above 0; for base b, write log(x)/log(b)",
        apply: |given| logarithm(given, libm::log),
    },
    Function { name: "log10", takes: "one number above 0", apply: |given| logarithm(given, libm::log10) },
    Function { name: "sin", takes: ONE_NUMBER, apply: |given| float(given, libm::sin) },
    Function { name: "cos", takes: ONE_NUMBER, apply: |given| float(given, libm::cos) },
    Function { name: "tan", takes: ONE_NUMBER, apply: |given| float(given, libm::tan) },
];

pub fn named(name: &str) -> Option<&'static Function> {
    FUNCTIONS.iter().find(|function| function.name == name)
}

pub fn names() -> String {
    FUNCTIONS.each_ref().map(|function| function.name).join(", ")
}

impl Function {
    pub fn call(&self, arguments: &[Number]) -> Outcome {
        (self.apply)(arguments).ok_or(CalcError::Arguments { function: self.name, expected: self.takes })?
    }
}

fn only(given: &[Number]) -> Option<&Number> {
    if let [x] = given { Some(x) } else { None }
}

fn pair(given: &[Number]) -> Option<(&Number, &Number)> {
    if let [x, y] = given { Some((x, y)) } else { None }
}

fn natural(x: &Number) -> Option<&BigInt> {
    x.as_integer().filter(|integer| !integer.is_negative())
}

fn decimal_places(x: &Number) -> Option<i64> {
    x.as_integer()?.to_i64().filter(|places| places.unsigned_abs() <= MAX_DECIMAL_PLACES)
}

fn abs(x: &Number) -> Outcome {
    Ok(if x.is_negative() { x.negated() } else { x.clone() })
}

fn whole(given: &[Number], divide: fn(&BigInt, &BigInt) -> BigInt) -> Option<Outcome> {
    let x = only(given)?;
    let fraction = x.to_fraction();
    let integer = Number::integer(divide(fraction.numer(), fraction.denom()));
    Some(match x {
        Number::Float(float) if float.abs() >= MAX_WHOLE_FLOAT => integer.to_float().and_then(Number::float),
        _ => Ok(integer),
    })
}

fn round(x: &Number, places: i64) -> Outcome {
    let rounded = exact::round(&x.to_fraction(), places)?;
    match x {
        Number::Exact(_) => Ok(Number::Exact(rounded)),
        Number::Float(_) => Number::float(rounded.to_f64().ok_or(CalcError::FloatRange)?),
    }
}

fn fold(
    given: &[Number],
    start: BigInt,
    step: fn(&BigInt, &BigInt) -> Result<BigInt, CalcError>,
) -> Option<Outcome> {
    let integers: Vec<_> = given.iter().map(Number::as_integer).collect::<Option<_>>()?;
    Some(integers.into_iter().try_fold(start, |so_far, next| step(&so_far, next)).map(Number::integer))
}

fn float(given: &[Number], function: fn(f64) -> f64) -> Option<Outcome> {
    Some(only(given)?.to_float().map(function).and_then(Number::float))
}

fn logarithm(given: &[Number], log: fn(f64) -> f64) -> Option<Outcome> {
    let x = only(given).filter(|x| !x.is_negative() && !x.is_zero())?;
    if let Ok(float) = x.to_float() {
        return Some(Number::float(log(float)));
    }
    // Beyond the range of floats, a power of two is taken out first.
    let (numerator, denominator) = x.to_fraction().into_raw();
    let (above, below) = (numerator.bits(), denominator.bits());
    let near_one = BigRational::new_raw(numerator << below, denominator << above).to_f64()?;
    Some(Number::float(log(near_one) + (above as f64 - below as f64) * log(2.0)))
}
