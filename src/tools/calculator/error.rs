//! What the agent is told about a refused call.

use super::limits::{MAX_BITS, MAX_CHARS, MAX_DECIMAL_PLACES, MAX_DEPTH, MAX_ITEMS};

/// Positions count from 1.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CalcError {
    #[error("The text is over {MAX_CHARS} characters; split it into several calls.")]
    TooLong,
    #[error("Brackets, signs and powers nest at most {MAX_DEPTH} deep; split the expression.")]
    TooDeep,
    #[error("A list holds at most {MAX_ITEMS} numbers; add it up in parts.")]
    TooManyItems,
    #[error(
        "A numerator or denominator would be over {MAX_BITS} bits (about {MAX_DECIMAL_PLACES} digits); \
         use smaller numbers, or logarithms."
    )]
    TooBig,
    #[error("A value is outside the range of floats (about 1e-308 to 1e308); rescale it, or use logarithms.")]
    FloatRange,
    #[error("Unexpected {found:?} at character {position}: {advice}.")]
    Unexpected { found: char, position: usize, advice: &'static str },
    #[error("The expression ends too soon: {advice}.")]
    Unfinished { advice: &'static str },
    #[error("Unknown name {name:?}. Constants: pi, e. Functions: {functions}.")]
    UnknownName { name: String, functions: String },
    #[error("{function} takes {expected}.")]
    Arguments { function: &'static str, expected: &'static str },
    #[error("Division by zero.")]
    DivisionByZero,
    #[error("A negative number has no real fractional power; take the sign out first.")]
    NegativeBase,
    #[error("Give a number, or a string such as \"-2.5\" or \"1001/30000\".")]
    NotANumber,
    #[error("Item {position}: {reason}")]
    Item { position: usize, reason: Box<CalcError> },
}
