//! What a shop may want its charts to show. Every instance draws a variant of each rule.

use crate::desks::drawn::{Rule, Terms, Variant};
use crate::task::Stream;

/// The columns that the heatmap correlates.
pub const DRIVERS: [&str; 4] = ["Age", "Previous Purchases", "Review Rating", "Annual_Value"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Policy {
    pub is_bi_weekly_twice_a_week: bool,
    pub is_threshold_loyal: bool,
    pub coloured_by: Grouping,
    pub is_revenue_annual: bool,
    pub sizes_by_promo_codes: bool,
    pub line: Line,
    pub correlates_ranks: bool,
    pub correlates_only_loyal: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Grouping {
    #[default]
    Subscription,
    Gender,
    Shipping,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Line {
    #[default]
    Mean,
    Median,
    Midrange,
}

/// The constants of the rules.
pub struct Settings {
    /// Of previous purchases.
    pub threshold: u32,
    /// The heatmap's order, as places in `DRIVERS`.
    pub order: Vec<usize>,
}

impl Settings {
    pub fn draw(stream: &mut Stream) -> Self {
        Self { threshold: stream.range(10..=18), order: stream.sample(&[0, 1, 2, 3], DRIVERS.len()) }
    }

    pub fn terms(&self) -> Terms {
        let drivers = Vec::from_iter(self.order.iter().map(|&place| DRIVERS[place]));
        let mut terms = Terms::default();
        terms.set("threshold", self.threshold);
        terms.set("drivers", drivers.join(", "));
        terms.set("list of drivers", format!("{drivers:?}"));
        terms
    }
}

pub static RULES: &[Rule<Policy>] = &[
    Rule {
        name: "bi-weekly",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "took Bi-Weekly for every other week",
                is_held_out: false,
                wording: "26 for Bi-Weekly and Fortnightly",
                effect: |policy| policy.is_bi_weekly_twice_a_week = false,
                code: "26",
            },
            Variant {
                method: "took Bi-Weekly for twice a week",
                is_held_out: false,
                wording: "104 for Bi-Weekly, 26 for Fortnightly",
                effect: |policy| policy.is_bi_weekly_twice_a_week = true,
                code: "104",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "loyal",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "left out the customers at the threshold",
                is_held_out: false,
                wording: "more than ${threshold}",
                effect: |policy| policy.is_threshold_loyal = false,
                code: "> ${threshold}",
            },
            Variant {
                method: "kept the customers at the threshold",
                is_held_out: false,
                wording: "at least ${threshold}",
                effect: |policy| policy.is_threshold_loyal = true,
                code: ">= ${threshold}",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "grouping",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "coloured the points by subscription",
                is_held_out: false,
                wording: "Subscription Status",
                effect: |policy| policy.coloured_by = Grouping::Subscription,
                code: "Subscription Status",
            },
            Variant {
                method: "coloured the points by gender",
                is_held_out: false,
                wording: "Gender",
                effect: |policy| policy.coloured_by = Grouping::Gender,
                code: "Gender",
            },
            Variant {
                method: "coloured the points by shipping",
                is_held_out: true,
                wording: "Shipping Type",
                effect: |policy| policy.coloured_by = Grouping::Shipping,
                code: "Shipping Type",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "revenue",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "summed the purchase amounts for revenue",
                is_held_out: false,
                wording: "Purchase Amount (USD)",
                effect: |policy| policy.is_revenue_annual = false,
                code: "Purchase Amount (USD)",
            },
            Variant {
                method: "summed the annual values for revenue",
                is_held_out: false,
                wording: "Annual_Value",
                effect: |policy| policy.is_revenue_annual = true,
                code: "Annual_Value",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "share",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "sized the bubbles by discounts",
                is_held_out: false,
                wording: "Discount Applied",
                effect: |policy| policy.sizes_by_promo_codes = false,
                code: "Discount Applied",
            },
            Variant {
                method: "sized the bubbles by promo codes",
                is_held_out: false,
                wording: "Promo Code Used",
                effect: |policy| policy.sizes_by_promo_codes = true,
                code: "Promo Code Used",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "line",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "drew the line at the mean revenue",
                is_held_out: false,
                wording: "at the mean of the categories' revenues",
                effect: |policy| policy.line = Line::Mean,
                code: "revenues.mean()",
            },
            Variant {
                method: "drew the line at the median revenue",
                is_held_out: false,
                wording: "at the median of the categories' revenues",
                effect: |policy| policy.line = Line::Median,
                code: "revenues.median()",
            },
            Variant {
                method: "drew the line halfway between the extreme revenues",
                is_held_out: false,
                wording: "halfway between the lowest and the highest of the categories' revenues",
                effect: |policy| policy.line = Line::Midrange,
                code: "(revenues.min() + revenues.max()) / 2",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "coefficient",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "correlated the values",
                is_held_out: false,
                wording: "Pearson correlations",
                effect: |policy| policy.correlates_ranks = false,
                code: "pearson",
            },
            Variant {
                method: "correlated the ranks",
                is_held_out: false,
                wording: "Spearman correlations (ties share their mean rank)",
                effect: |policy| policy.correlates_ranks = true,
                code: "spearman",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "correlated",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "correlated all customers",
                is_held_out: false,
                wording: "all customers",
                effect: |policy| policy.correlates_only_loyal = false,
                code: "customers",
            },
            Variant {
                method: "correlated only the loyal customers",
                is_held_out: false,
                wording: "the customers of chart 1",
                effect: |policy| policy.correlates_only_loyal = true,
                code: "loyal",
            },
        ],
        misreadings: &[],
    },
];
