//! How a firm may keep its books. Every instance draws a variant of each rule.

use crate::desks::drawn::{Rule, Variant};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Policy {
    pub discount: Discount,
    pub margin: Margin,
    pub tax: Tax,
    pub cancelled: Cancelled,
    pub has_margin_per_unit: bool,
    pub has_population_deviation: bool,
    pub pivoted: Pivoted,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Discount {
    #[default]
    None,
    FromBulk,
    AboveBulk,
    OnFurtherUnits,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Margin {
    #[default]
    Flat,
    ByCategory,
    Capped,
    OfListValue,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tax {
    #[default]
    Flat,
    Included,
    ByRegion,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Cancelled {
    #[default]
    Counted,
    OnlyListed,
    LeftOut,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Pivoted {
    #[default]
    Revenue,
    Margin,
    Quantity,
}

pub static RULES: &[Rule<Policy>] = &[
    Rule {
        name: "discount",
        left_out: Some("gave no discount"),
        from_level: 1,
        variants: &[
            Variant {
                method: "discounted orders from the bulk quantity on",
                is_held_out: false,
                wording: "${discount percent}% of the whole if quantity is at least ${bulk}",
                effect: |policy| policy.discount = Discount::FromBulk,
                code: "revenue -= revenue * (quantity >= ${bulk}) * ${discount percent} / 100",
            },
            Variant {
                method: "discounted only orders above the bulk quantity",
                is_held_out: false,
                wording: "${discount percent}% of the whole if quantity is more than ${bulk}",
                effect: |policy| policy.discount = Discount::AboveBulk,
                code: "revenue -= revenue * (quantity > ${bulk}) * ${discount percent} / 100",
            },
            Variant {
                method: "discounted only the units beyond the bulk quantity",
                is_held_out: false,
                wording: "${discount percent}% of the price of each unit after the first ${bulk}",
                effect: |policy| policy.discount = Discount::OnFurtherUnits,
                code: "revenue -= (quantity - ${bulk}).clip(lower=0) * price * ${discount percent} / 100",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "margin",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "took one share of all revenue for the margin",
                is_held_out: false,
                wording: "${margin percent}% of its revenue",
                effect: |policy| policy.margin = Margin::Flat,
                code: "margin = revenue * ${margin percent} / 100",
            },
            Variant {
                method: "gave one category a thinner margin",
                is_held_out: false,
                wording: "${margin percent}% of its revenue, but ${thin percent}% in ${thin category}",
                effect: |policy| policy.margin = Margin::ByCategory,
                code: "is_thin = chunk[\"category\"] == \"${thin category}\"\n\
                    margin = revenue * is_thin.map({True: ${thin percent}, False: ${margin percent}}) / 100",
            },
            Variant {
                method: "capped each order's margin",
                is_held_out: true,
                wording: "${margin percent}% of its revenue, but at most ${cap}",
                effect: |policy| policy.margin = Margin::Capped,
                code: "margin = (revenue * ${margin percent} / 100).clip(upper=${cap})",
            },
            Variant {
                method: "took the margin before the discount",
                is_held_out: true,
                wording: "${margin percent}% of quantity * price, whatever the discount",
                effect: |policy| policy.margin = Margin::OfListValue,
                code: "margin = quantity * price * ${margin percent} / 100",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "tax",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "took one share of all revenue for the tax",
                is_held_out: false,
                wording: "${tax percent}% of its revenue",
                effect: |policy| policy.tax = Tax::Flat,
                code: "tax = revenue * ${tax percent} / 100",
            },
            Variant {
                method: "took the tax to be included in the revenue",
                is_held_out: false,
                wording: "its revenue * ${tax percent} / (100 + ${tax percent}), as prices include it",
                effect: |policy| policy.tax = Tax::Included,
                code: "tax = revenue * ${tax percent} / (100 + ${tax percent})",
            },
            Variant {
                method: "left one region untaxed",
                is_held_out: false,
                wording: "${tax percent}% of its revenue, but 0 in the region ${untaxed region}",
                effect: |policy| policy.tax = Tax::ByRegion,
                code: r#"tax = revenue * (chunk["region"] != "${untaxed region}") * ${tax percent} / 100"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "cancelled",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "counted the cancelled orders",
                is_held_out: false,
                wording: "An order whose status is cancelled counts like any other, in every file",
                effect: |policy| policy.cancelled = Cancelled::Counted,
                code: "listed = counted = chunk",
            },
            Variant {
                method: "kept the cancelled orders in the year files alone",
                is_held_out: false,
                wording: "An order whose status is cancelled keeps its row and amounts in data_YYYY.csv, \
                    but is left out of all other files",
                effect: |policy| policy.cancelled = Cancelled::OnlyListed,
                code: r#"listed, counted = chunk, chunk[chunk["status"] != "cancelled"]"#,
            },
            Variant {
                method: "left the cancelled orders out of every file",
                is_held_out: false,
                wording: "An order whose status is cancelled is left out of every file",
                effect: |policy| policy.cancelled = Cancelled::LeftOut,
                code: r#"listed = counted = chunk[chunk["status"] != "cancelled"]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "mean margin",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "averaged the margin over orders",
                is_held_out: false,
                wording: "the mean profit_margin of an order",
                effect: |policy| policy.has_margin_per_unit = false,
                code: "orders",
            },
            Variant {
                method: "averaged the margin over units",
                is_held_out: false,
                wording: "profit_margin per unit (its sum / summed quantity)",
                effect: |policy| policy.has_margin_per_unit = true,
                code: "quantity",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "deviation",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "took the sample's deviation",
                is_held_out: false,
                wording: "the sample deviation (n - 1)",
                effect: |policy| policy.has_population_deviation = false,
                code: r#"(sums["orders"] - 1)"#,
            },
            Variant {
                method: "took the population's deviation",
                is_held_out: false,
                wording: "the population deviation (n)",
                effect: |policy| policy.has_population_deviation = true,
                code: r#"sums["orders"]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "pivot",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "pivoted the revenue",
                is_held_out: false,
                wording: "revenue",
                effect: |policy| policy.pivoted = Pivoted::Revenue,
                code: "revenue",
            },
            Variant {
                method: "pivoted the margin",
                is_held_out: false,
                wording: "profit_margin",
                effect: |policy| policy.pivoted = Pivoted::Margin,
                code: "profit_margin",
            },
            Variant {
                method: "pivoted the quantity",
                is_held_out: false,
                wording: "quantity",
                effect: |policy| policy.pivoted = Pivoted::Quantity,
                code: "quantity",
            },
        ],
        misreadings: &[],
    },
];
