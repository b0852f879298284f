//! The notations of a worksheet, and what each may mean.

use num_integer::Integer;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Round,
    Remainder,
    Quotient,
    Total,
    Ways,
    Star,
    Tilde,
    Brackets,
    Middle,
    Price,
    Numeral,
    Constant,
}

pub const OPERATIONS: [Operation; 12] = [
    Operation::Round,
    Operation::Remainder,
    Operation::Quotient,
    Operation::Total,
    Operation::Ways,
    Operation::Star,
    Operation::Tilde,
    Operation::Brackets,
    Operation::Middle,
    Operation::Price,
    Operation::Numeral,
    Operation::Constant,
];

/// Grouped by operation. The first of a group is what the notation usually means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    TiesToEven,
    TiesAway,
    TiesInward,
    TiesUp,
    TiesDown,

    SignOfDivisor,
    SignOfDividend,
    NeverNegative,
    NearestZero,

    Floor,
    Truncation,
    Ceiling,
    Outward,

    BothEnds,
    LowerEnd,
    UpperEnd,
    NeitherEnd,

    Combinations,
    Arrangements,
    Sequences,
    Multisets,

    Product,
    LeftWeighted,
    RightWeighted,
    WeightedGap,

    Subtraction,
    FromLeft,
    FromRight,
    Pairwise,

    UsualOrder,
    LeftToRight,
    SumsFirst,
    RightToLeft,

    Median,
    LowMedian,
    HighMedian,
    MiddleSum,

    Share,
    Markup,
    Margin,
    BeforeMarkup,

    Decimal,
    HighDigitFirst,
    LowDigitFirst,
    NegativeBase,

    LastRow,
    HighestRevision,
    LowestRevision,
    SecondRevision,
}

/// `x` is the operand that depends on a letter, and `y`, `z` and `w` are numbers that the worksheet shows.
#[derive(Clone, Copy)]
pub struct Operands {
    pub x: i64,
    pub y: i64,
    pub z: i64,
    pub w: i64,
}

#[derive(Clone, Copy)]
pub struct Revision {
    pub symbol: usize,
    pub number: i64,
    pub value: i64,
}

/// The numbers that the conventions and the table of constants state.
pub struct House {
    pub star_factor: i64,
    pub tilde_factor: i64,
    pub base: i64,
    /// In the table's order. Each symbol has several.
    pub revisions: Vec<Revision>,
}

impl Operation {
    /// Its rule's name.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn usual_meaning(self) -> Meaning {
        match self {
            Self::Round => Meaning::TiesToEven,
            Self::Remainder => Meaning::SignOfDivisor,
            Self::Quotient => Meaning::Floor,
            Self::Total => Meaning::BothEnds,
            Self::Ways => Meaning::Combinations,
            Self::Star => Meaning::Product,
            Self::Tilde => Meaning::Subtraction,
            Self::Brackets => Meaning::UsualOrder,
            Self::Middle => Meaning::Median,
            Self::Price => Meaning::Share,
            Self::Numeral => Meaning::Decimal,
            Self::Constant => Meaning::LastRow,
        }
    }

    /// As the worksheet writes it. A total runs from `x` to `end`.
    pub fn notation(self, x: &str, end: &str, Operands { y, z, w, .. }: Operands) -> String {
        match self {
            Self::Round => format!("round(({x})/{y})"),
            Self::Remainder => format!("rem({x}, {y})"),
            Self::Quotient => format!("quot({x}, {y})"),
            Self::Total => format!("total({x}, {end})"),
            Self::Ways => format!("ways({x}, {y})"),
            Self::Star => format!("(({x}) @ {y})"),
            Self::Tilde => format!("(({x}) ~ {y} ~ {z})"),
            Self::Brackets => format!("[({x}) - {y}*{z} + {w}]"),
            Self::Middle => format!("mid({x}, {y}, {z}, {w})"),
            Self::Price => format!("price({x}, {y})"),
            Self::Numeral => format!("{{{y}{z}{w}}}"),
            Self::Constant => format!("K{y}"),
        }
    }
}

impl Meaning {
    /// Where a wrong method has made `x` huge, the value saturates.
    pub fn value(self, Operands { x, y, z, w }: Operands, house: &House) -> i64 {
        let floor = |dividend: i64, divisor: i64| Integer::div_floor(&dividend, &divisor);
        let ceiling = |dividend: i64, divisor: i64| -floor(-dividend, divisor);
        let half_up = |dividend: i64| floor(2 * dividend + y, 2 * y);
        let half_down = |dividend: i64| ceiling(2 * dividend - y, 2 * y);
        let tilde = |left: i64, right: i64| house.tilde_factor * left - right;
        // The product of `y` numbers that start at the size of `x`.
        let series =
            |step: i64| (0..y).fold(1_i64, |product, place| product.saturating_mul(x.abs() + step * place));
        let in_base = |base: i64, [high, middle, low]: [i64; 3]| (high * base + middle) * base + low;
        let ranked = |rank: usize| {
            let mut numbers = [x, y, z, w];
            numbers.sort_unstable();
            numbers[rank]
        };
        match self {
            Self::TiesToEven if half_up(x).is_even() => half_up(x),
            Self::TiesToEven | Self::TiesDown => half_down(x),
            Self::TiesAway => x.signum() * half_up(x.abs()),
            Self::TiesInward => x.signum() * half_down(x.abs()),
            Self::TiesUp => half_up(x),
            Self::SignOfDivisor => x.mod_floor(&y),
            Self::SignOfDividend => x % y,
            Self::NeverNegative => x.rem_euclid(y),
            Self::NearestZero => (x + y.abs() / 2).rem_euclid(y) - y.abs() / 2,
            Self::Floor => floor(x, y),
            Self::Truncation => x / y,
            Self::Ceiling => ceiling(x, y),
            Self::Outward => x.signum() * ceiling(x.abs(), y),
            Self::BothEnds => (x..=x + y).sum(),
            Self::LowerEnd => (x..x + y).sum(),
            Self::UpperEnd => (x + 1..=x + y).sum(),
            Self::NeitherEnd => (x + 1..x + y).sum(),
            Self::Combinations => series(-1) / (1..=y).product::<i64>(),
            Self::Arrangements => series(-1),
            Self::Sequences => series(0),
            Self::Multisets => series(1) / (1..=y).product::<i64>(),
            Self::Product => x * y,
            Self::LeftWeighted => house.star_factor * x + y,
            Self::RightWeighted => x + house.star_factor * y,
            Self::WeightedGap => house.star_factor * (x - y).abs(),
            Self::Subtraction => x - y - z,
            Self::FromLeft => tilde(tilde(x, y), z),
            Self::FromRight => tilde(x, tilde(y, z)),
            Self::Pairwise => tilde(x, y) + tilde(y, z),
            Self::UsualOrder => x - y * z + w,
            Self::LeftToRight => (x - y) * z + w,
            Self::SumsFirst => (x - y) * (z + w),
            Self::RightToLeft => x - y * (z + w),
            Self::Median => (ranked(1) + ranked(2)) / 2,
            Self::LowMedian => ranked(1),
            Self::HighMedian => ranked(2),
            Self::MiddleSum => ranked(1) + ranked(2),
            Self::Share => x.abs() * y / 100,
            Self::Markup => x.abs() * (100 + y) / 100,
            Self::Margin => x.abs() * 100 / (100 - y),
            Self::BeforeMarkup => x.abs() * 100 / (100 + y),
            Self::Decimal => in_base(10, [y, z, w]),
            Self::HighDigitFirst => in_base(house.base, [y, z, w]),
            Self::LowDigitFirst => in_base(house.base, [w, z, y]),
            Self::NegativeBase => in_base(-house.base, [y, z, w]),
            Self::LastRow | Self::HighestRevision | Self::LowestRevision | Self::SecondRevision => {
                self.constant(y as usize, house)
            }
        }
    }

    fn constant(self, symbol: usize, house: &House) -> i64 {
        let mut rows = Vec::from_iter(house.revisions.iter().filter(|row| row.symbol == symbol));
        if self != Self::LastRow {
            rows.sort_by_key(|row| row.number);
        }
        match self {
            Self::LowestRevision => rows[0].value,
            Self::SecondRevision => rows[rows.len() - 2].value,
            _ => rows[rows.len() - 1].value,
        }
    }
}
