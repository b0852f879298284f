//! The module's functions, and calls of them whose arguments often lie on a rule's boundary.

use serde_json::{Value, json};

use super::super::inputs::list;
use super::super::outcome::Outcome;
use super::rules::Policy;
use super::shop::Shop;
use super::twin::{Line, Twin};
use crate::task::Stream;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    Percent,
    Clean,
    LineTotal,
    Discount,
    Shipping,
    Tax,
    Total,
    DueDay,
    LateFee,
}

/// A function comes after those that it calls.
pub const FUNCTIONS: [Function; 9] = [
    Function::Percent,
    Function::Clean,
    Function::LineTotal,
    Function::Discount,
    Function::Shipping,
    Function::Tax,
    Function::Total,
    Function::DueDay,
    Function::LateFee,
];

pub struct Call {
    pub function: Function,
    /// The first argument, if the function takes lines.
    pub lines: Vec<Line>,
    /// The other arguments.
    numbers: Vec<i64>,
}

#[derive(PartialEq)]
pub enum Returned {
    Number(i64),
    Lines(Vec<Line>),
    ValueError,
}

impl Function {
    /// What the templates call it.
    pub fn term(self) -> &'static str {
        self.term_and_names().0
    }

    /// What a module may call it.
    pub fn names(self) -> &'static [&'static str] {
        self.term_and_names().1
    }

    fn term_and_names(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Percent => ("percent", &["percent_of", "take_percent", "apply_rate"]),
            Self::Clean => ("clean", &["clean_lines", "tidy_lines", "cleaned_order"]),
            Self::LineTotal => ("line_total", &["line_total", "line_amount", "price_line"]),
            Self::Discount => ("discount", &["coupon_discount", "discount_for", "discount_cents"]),
            Self::Shipping => ("shipping", &["shipping_fee", "shipping_cost", "shipping_for"]),
            Self::Tax => ("tax", &["tax_on", "sales_tax", "tax_cents"]),
            Self::Total => ("total", &["order_total", "invoice_total", "amount_due"]),
            Self::DueDay => ("due_day", &["due_day", "pay_by", "deadline"]),
            Self::LateFee => ("late_fee", &["late_fee", "late_charge", "penalty"]),
        }
    }

    fn takes_lines(self) -> bool {
        matches!(self, Self::Clean | Self::Tax | Self::Total)
    }
}

impl Call {
    /// `count` calls of each function, in turn.
    pub fn draw_each(stream: &mut Stream, shop: &Shop, count: usize) -> Vec<Self> {
        (0..count).flat_map(|_| FUNCTIONS).map(|function| Self::draw(stream, shop, function)).collect()
    }

    fn draw(stream: &mut Stream, shop: &Shop, function: Function) -> Self {
        let numbers = match function {
            // Multiples of 10 and of 5 make many half cents.
            Function::Percent if stream.chance(0.5) => {
                vec![10 * stream.range(0..=900), 5 * stream.range(0..=12)]
            }
            Function::Percent => vec![stream.range(0..=9000), stream.range(0..=60)],
            Function::Clean | Function::Tax => Vec::new(),
            Function::LineTotal => vec![stream.range(0..=shop.bulk_units + 7), stream.range(20..=900)],
            Function::Discount => vec![near(stream, shop.least_goods, 12_000), stream.range(0..=40)],
            Function::Shipping => {
                let half_steps = shop.step_grams / 2 * stream.range(0..=8);
                vec![near(stream, shop.free_goods, shop.free_goods * 3 / 2), near(stream, half_steps, 5000)]
            }
            Function::Total => vec![stream.range(0..=40)],
            Function::DueDay => vec![stream.range(0..=400)],
            Function::LateFee => {
                let day = stream.range(0..=400);
                let delay = if stream.chance(0.5) { stream.range(-2..=9) } else { stream.range(5..=36) };
                vec![stream.range(500..=30_000), day, day + shop.credit_days + delay]
            }
        };
        let line = |stream: &mut Stream| Line {
            item: stream.range(0..=shop.items.len() - 1),
            quantity: if stream.chance(0.08) { 0 } else { stream.range(1..=shop.bulk_units + 2) },
            price: stream.range(40..=650),
        };
        let lines = if function.takes_lines() { list(stream, 0..=5, line) } else { Vec::new() };
        Self { function, lines, numbers }
    }

    pub fn arguments(&self, shop: &Shop) -> Value {
        let lines = self.function.takes_lines().then(|| lines_as_json(&self.lines, shop));
        lines.into_iter().chain(self.numbers.iter().map(|&number| number.into())).collect()
    }

    pub fn result(&self, shop: &Shop, policy: &Policy) -> Returned {
        let (twin, numbers) = (Twin { shop, policy }, &self.numbers);
        let returned = match self.function {
            Function::Percent => Ok(Returned::Number(twin.percent(numbers[0], numbers[1]))),
            Function::Clean => twin.clean(&self.lines).map(Returned::Lines),
            Function::LineTotal => Ok(Returned::Number(twin.line_total(numbers[0], numbers[1]))),
            Function::Discount => Ok(Returned::Number(twin.discount(numbers[0], numbers[1]))),
            Function::Shipping => Ok(Returned::Number(twin.shipping(numbers[0], numbers[1]))),
            Function::Tax => Ok(Returned::Number(twin.tax(&self.lines))),
            Function::Total => twin.total(&self.lines, numbers[0]).map(Returned::Number),
            Function::DueDay => Ok(Returned::Number(twin.due_day(numbers[0]))),
            Function::LateFee => Ok(Returned::Number(twin.late_fee(numbers[0], numbers[1], numbers[2]))),
        };
        returned.unwrap_or(Returned::ValueError)
    }

    pub fn outcome(&self, shop: &Shop, policy: &Policy) -> Outcome {
        match self.result(shop, policy) {
            Returned::Number(number) => Outcome::Returned(number.into()),
            Returned::Lines(lines) => Outcome::Returned(lines_as_json(&lines, shop)),
            Returned::ValueError => Outcome::RaisedValueError,
        }
    }
}

/// Often `boundary` or a number next to it, and otherwise any up to `most`.
fn near(stream: &mut Stream, boundary: i64, most: i64) -> i64 {
    if stream.chance(0.4) { (boundary + stream.pick(&[-1, 0, 0, 1])).max(0) } else { stream.range(0..=most) }
}

fn lines_as_json(lines: &[Line], shop: &Shop) -> Value {
    lines.iter().map(|line| json!([shop.items[line.item].name, line.quantity, line.price])).collect()
}
