//! An office's conventions. A variant's code is its expression on the calculator.

use super::operation::{Meaning, OPERATIONS, Operation};
use crate::desks::drawn::{Rule, Variant};

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    /// By operation. One that no rule states has its usual meaning.
    meanings: [Option<Meaning>; OPERATIONS.len()],
    pub redefinitions: Redefinitions,
}

/// What a letter with two definitions is worth.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Redefinitions {
    #[default]
    Last,
    First,
    Greater,
    Smaller,
    Sum,
}

impl Policy {
    pub fn states(&self, operation: Operation) -> bool {
        self.meanings[operation as usize].is_some()
    }

    pub fn meaning(&self, operation: Operation) -> Meaning {
        self.meanings[operation as usize].unwrap_or(operation.usual_meaning())
    }

    fn state(&mut self, operation: Operation, meaning: Meaning) {
        self.meanings[operation as usize] = Some(meaning);
    }
}

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "round",
        left_out: Some("rounded ties to even"),
        from_level: 2,
        variants: &[
            Variant {
                method: "rounded ties away from zero",
                is_held_out: false,
                wording: "round(x) is the integer nearest to x. A half goes away from zero.",
                effect: |policy| policy.state(Operation::Round, Meaning::TiesAway),
                code: "((${x})/abs(${x})*floor(abs(${x})/${y} + 1/2))",
            },
            Variant {
                method: "rounded ties toward zero",
                is_held_out: false,
                wording: "round(x) is the integer nearest to x. A half goes toward zero.",
                effect: |policy| policy.state(Operation::Round, Meaning::TiesInward),
                code: "((${x})/abs(${x})*ceil(abs(${x})/${y} - 1/2))",
            },
            Variant {
                method: "rounded ties up",
                is_held_out: false,
                wording: "round(x) is the integer nearest to x. A half goes toward plus infinity.",
                effect: |policy| policy.state(Operation::Round, Meaning::TiesUp),
                code: "floor((${x})/${y} + 1/2)",
            },
            Variant {
                method: "rounded ties down",
                is_held_out: true,
                wording: "round(x) is the integer nearest to x. A half goes toward minus infinity.",
                effect: |policy| policy.state(Operation::Round, Meaning::TiesDown),
                code: "ceil((${x})/${y} - 1/2)",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "remainder",
        left_out: Some("gave a remainder the divisor's sign"),
        from_level: 2,
        variants: &[
            Variant {
                method: "gave a remainder the dividend's sign",
                is_held_out: false,
                wording: "rem(x, y) differs from x by a multiple of y, is nearer to zero than y is, and is \
                          0 or has the sign of x.",
                effect: |policy| policy.state(Operation::Remainder, Meaning::SignOfDividend),
                code: "((${x})/abs(${x})*mod(abs(${x}), abs(${divisor})))",
            },
            Variant {
                method: "made no remainder negative",
                is_held_out: false,
                wording: "rem(x, y) differs from x by a multiple of y, is nearer to zero than y is, and is \
                          never negative.",
                effect: |policy| policy.state(Operation::Remainder, Meaning::NeverNegative),
                code: "mod(${x}, abs(${divisor}))",
            },
            Variant {
                method: "took the remainder nearest to zero",
                is_held_out: true,
                wording: "rem(x, y) differs from x by a multiple of y, and is the nearest to zero of all \
                          such numbers.",
                effect: |policy| policy.state(Operation::Remainder, Meaning::NearestZero),
                code: "(${x} - ${y}*round((${x})/${y}))",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "quotient",
        left_out: Some("rounded quotients down"),
        from_level: 2,
        variants: &[
            Variant {
                method: "rounded quotients toward zero",
                is_held_out: false,
                wording: "quot(x, y) is x/y if that is whole, and otherwise the next integer toward zero.",
                effect: |policy| policy.state(Operation::Quotient, Meaning::Truncation),
                code: "((${x})/abs(${x})*floor(abs(${x})/${y}))",
            },
            Variant {
                method: "rounded quotients up",
                is_held_out: false,
                wording: "quot(x, y) is x/y if that is whole, and otherwise the next integer toward plus \
                          infinity.",
                effect: |policy| policy.state(Operation::Quotient, Meaning::Ceiling),
                code: "ceil((${x})/${y})",
            },
            Variant {
                method: "rounded quotients away from zero",
                is_held_out: true,
                wording: "quot(x, y) is x/y if that is whole, and otherwise the next integer away from zero.",
                effect: |policy| policy.state(Operation::Quotient, Meaning::Outward),
                code: "((${x})/abs(${x})*ceil(abs(${x})/${y}))",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "total",
        left_out: Some("included both ends of a range"),
        from_level: 2,
        variants: &[
            Variant {
                method: "left out a range's upper end",
                is_held_out: false,
                wording: "total(x, y) is the sum of the integers from x to y, with x and without y.",
                effect: |policy| policy.state(Operation::Total, Meaning::LowerEnd),
                code: "(((${end}) - (${x}))*((${x}) + (${end}) - 1)/2)",
            },
            Variant {
                method: "left out a range's lower end",
                is_held_out: false,
                wording: "total(x, y) is the sum of the integers from x to y, without x and with y.",
                effect: |policy| policy.state(Operation::Total, Meaning::UpperEnd),
                code: "(((${end}) - (${x}))*((${x}) + 1 + (${end}))/2)",
            },
            Variant {
                method: "left out both ends of a range",
                is_held_out: true,
                wording: "total(x, y) is the sum of the integers from x to y, without x and without y.",
                effect: |policy| policy.state(Operation::Total, Meaning::NeitherEnd),
                code: "(((${end}) - (${x}) - 1)*((${x}) + (${end}))/2)",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "ways",
        left_out: Some("drew without order or replacement"),
        from_level: 2,
        variants: &[
            Variant {
                method: "drew in order without replacement",
                is_held_out: false,
                wording: "ways(x, y) counts the ways to draw y tiles from |x| different tiles, without \
                          replacement. The order of the draws matters.",
                effect: |policy| policy.state(Operation::Ways, Meaning::Arrangements),
                code: "(comb(abs(${x}), ${y})*factorial(${y}))",
            },
            Variant {
                method: "drew in order with replacement",
                is_held_out: false,
                wording: "ways(x, y) counts the ways to draw y tiles from |x| different tiles, with \
                          replacement. The order of the draws matters.",
                effect: |policy| policy.state(Operation::Ways, Meaning::Sequences),
                code: "(abs(${x})**${y})",
            },
            Variant {
                method: "drew without order but with replacement",
                is_held_out: true,
                wording: "ways(x, y) counts the ways to draw y tiles from |x| different tiles, with \
                          replacement. The order of the draws does not matter.",
                effect: |policy| policy.state(Operation::Ways, Meaning::Multisets),
                code: "comb(abs(${x}) + ${y} - 1, ${y})",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "star",
        left_out: Some("took @ for multiplication"),
        from_level: 2,
        variants: &[
            Variant {
                method: "weighted the left side of @",
                is_held_out: false,
                wording: "x @ y is ${star_factor} times x, plus y.",
                effect: |policy| policy.state(Operation::Star, Meaning::LeftWeighted),
                code: "(${star_factor}*(${x}) + ${y})",
            },
            Variant {
                method: "weighted the right side of @",
                is_held_out: false,
                wording: "x @ y is ${star_factor} times y, plus x.",
                effect: |policy| policy.state(Operation::Star, Meaning::RightWeighted),
                code: "(${star_factor}*${y} + (${x}))",
            },
            Variant {
                method: "weighted the gap between the sides of @",
                is_held_out: true,
                wording: "x @ y is ${star_factor} times the distance between x and y.",
                effect: |policy| policy.state(Operation::Star, Meaning::WeightedGap),
                code: "(${star_factor}*abs(${x} - ${y}))",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "tilde",
        left_out: Some("took ~ for subtraction"),
        from_level: 3,
        variants: &[
            Variant {
                method: "grouped ~ from the left",
                is_held_out: false,
                wording: "x ~ y is ${tilde_factor}*x - y. In x ~ y ~ z, the left ~ is worked out first.",
                effect: |policy| policy.state(Operation::Tilde, Meaning::FromLeft),
                code: "(${tilde_factor}*(${tilde_factor}*(${x}) - ${y}) - ${z})",
            },
            Variant {
                method: "grouped ~ from the right",
                is_held_out: false,
                wording: "x ~ y is ${tilde_factor}*x - y. In x ~ y ~ z, the right ~ is worked out first.",
                effect: |policy| policy.state(Operation::Tilde, Meaning::FromRight),
                code: "(${tilde_factor}*(${x}) - (${tilde_factor}*${y} - ${z}))",
            },
            Variant {
                method: "added the pairs of a chain of ~",
                is_held_out: true,
                wording: "x ~ y is ${tilde_factor}*x - y. The chain x ~ y ~ z is short for (x ~ y) + (y ~ \
                          z).",
                effect: |policy| policy.state(Operation::Tilde, Meaning::Pairwise),
                code: "((${tilde_factor}*(${x}) - ${y}) + (${tilde_factor}*${y} - ${z}))",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "brackets",
        left_out: Some("multiplied first in square brackets"),
        from_level: 3,
        variants: &[
            Variant {
                method: "worked square brackets from left to right",
                is_held_out: false,
                wording: "Inside square brackets, a part in round brackets is first worked out as usual. \
                          Then the operations are done one by one from left to right, with no precedence.",
                effect: |policy| policy.state(Operation::Brackets, Meaning::LeftToRight),
                code: "((${x} - ${y})*${z} + ${w})",
            },
            Variant {
                method: "added first in square brackets",
                is_held_out: false,
                wording: "Inside square brackets, a part in round brackets is first worked out as usual. \
                          Then + and - are done before *.",
                effect: |policy| policy.state(Operation::Brackets, Meaning::SumsFirst),
                code: "((${x} - ${y})*(${z} + ${w}))",
            },
            Variant {
                method: "worked square brackets from right to left",
                is_held_out: true,
                wording: "Inside square brackets, a part in round brackets is first worked out as usual. \
                          Then the rightmost operation is done, then the one before it, and so on, with no \
                          precedence. No operands change sides.",
                effect: |policy| policy.state(Operation::Brackets, Meaning::RightToLeft),
                code: "(${x} - ${y}*(${z} + ${w}))",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "middle",
        left_out: Some("took the usual median"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took the lower middle number",
                is_held_out: false,
                wording: "mid of four numbers is the second smallest.",
                effect: |policy| policy.state(Operation::Middle, Meaning::LowMedian),
                code: "max(${y}, min(${x}, ${z}))",
            },
            Variant {
                method: "took the upper middle number",
                is_held_out: false,
                wording: "mid of four numbers is the second largest.",
                effect: |policy| policy.state(Operation::Middle, Meaning::HighMedian),
                code: "max(${z}, min(${x}, ${w}))",
            },
            Variant {
                method: "added the two middle numbers",
                is_held_out: true,
                wording: "mid of four numbers is their sum without the smallest and the largest.",
                effect: |policy| policy.state(Operation::Middle, Meaning::MiddleSum),
                code: "(${x} + ${y} + ${z} + ${w} - min(${x}, ${y}) - max(${x}, ${w}))",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "price",
        left_out: Some("took a price for the percentage alone"),
        from_level: 4,
        variants: &[
            Variant {
                method: "added a markup",
                is_held_out: false,
                wording: "price(x, y) is |x| raised by y per cent, and then rounded down to an integer.",
                effect: |policy| policy.state(Operation::Price, Meaning::Markup),
                code: "floor(abs(${x})*(100 + ${y})/100)",
            },
            Variant {
                method: "added a margin",
                is_held_out: false,
                wording: "price(x, y) is found in two steps: take the exact amount that, lowered by \
                          y per cent of itself, equals |x|; then round that amount down to an integer.",
                effect: |policy| policy.state(Operation::Price, Meaning::Margin),
                code: "floor(abs(${x})*100/(100 - ${y}))",
            },
            Variant {
                method: "removed a markup",
                is_held_out: true,
                wording: "price(x, y) is found in two steps: take the exact amount that, raised by \
                          y per cent of itself, equals |x|; then round that amount down to an integer.",
                effect: |policy| policy.state(Operation::Price, Meaning::BeforeMarkup),
                code: "floor(abs(${x})*100/(100 + ${y}))",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "numeral",
        left_out: Some("read a numeral in base ten"),
        from_level: 5,
        variants: &[
            Variant {
                method: "read a numeral with its units last",
                is_held_out: false,
                wording: "Digits in curly brackets are a numeral in base ${base}, with the units last.",
                effect: |policy| policy.state(Operation::Numeral, Meaning::HighDigitFirst),
                code: "(${y}*${base}**2 + ${z}*${base} + ${w})",
            },
            Variant {
                method: "read a numeral with its units first",
                is_held_out: false,
                wording: "Digits in curly brackets are a numeral in base ${base}, written backwards, with \
                          the units first.",
                effect: |policy| policy.state(Operation::Numeral, Meaning::LowDigitFirst),
                code: "(${y} + ${z}*${base} + ${w}*${base}**2)",
            },
            Variant {
                method: "read a numeral in a negative base",
                is_held_out: true,
                wording: "Digits in curly brackets are a numeral in base -${base}: from the right, the \
                          places are worth the powers of -${base}, beginning with 1.",
                effect: |policy| policy.state(Operation::Numeral, Meaning::NegativeBase),
                code: "(${y}*${base}**2 - ${z}*${base} + ${w})",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "constant",
        left_out: Some("took a constant's last row"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took a constant's highest revision",
                is_held_out: false,
                wording: "K1, K2 and so on are listed in ${constants}. Each has the ${amount} of its row \
                          with the highest ${revision}.",
                effect: |policy| policy.state(Operation::Constant, Meaning::HighestRevision),
                code: "${looked_up}",
            },
            Variant {
                method: "took a constant's lowest revision",
                is_held_out: false,
                wording: "K1, K2 and so on are listed in ${constants}. Each has the ${amount} of its row \
                          with the lowest ${revision}.",
                effect: |policy| policy.state(Operation::Constant, Meaning::LowestRevision),
                code: "${looked_up}",
            },
            Variant {
                method: "took a constant's second highest revision",
                is_held_out: true,
                wording: "K1, K2 and so on are listed in ${constants}. Each has the ${amount} of its row \
                          with the second highest ${revision}, as the highest is still on trial.",
                effect: |policy| policy.state(Operation::Constant, Meaning::SecondRevision),
                code: "${looked_up}",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "redefinitions",
        left_out: Some("took the later of two definitions"),
        from_level: 3,
        variants: &[
            Variant {
                method: "took the earlier of two definitions",
                is_held_out: false,
                wording: "A letter that is defined twice has the value of the definition that stands \
                          earlier in the file.",
                effect: |policy| policy.redefinitions = Redefinitions::First,
                code: "${first}",
            },
            Variant {
                method: "took the greater of two definitions",
                is_held_out: false,
                wording: "A letter that is defined twice has the greater of the two values (-1 is greater \
                          than -2).",
                effect: |policy| policy.redefinitions = Redefinitions::Greater,
                code: "max(${first}, ${second})",
            },
            Variant {
                method: "took the smaller of two definitions",
                is_held_out: false,
                wording: "A letter that is defined twice has the lesser of the two values (-2 is less than \
                          -1).",
                effect: |policy| policy.redefinitions = Redefinitions::Smaller,
                code: "min(${first}, ${second})",
            },
            Variant {
                method: "added two definitions",
                is_held_out: true,
                wording: "A letter that is defined twice has the sum of the two values.",
                effect: |policy| policy.redefinitions = Redefinitions::Sum,
                code: "(${first}) + (${second})",
            },
        ],
        misreadings: &[],
    },
];
