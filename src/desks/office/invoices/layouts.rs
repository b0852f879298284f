//! The suppliers' stationery, and how the worked solution reads each kind.

use crate::desks::office::documents::pdf::Tab::{self, Left, Right};
use crate::desks::office::documents::pdf::{LEFT, RIGHT, Typeface};
use crate::task::Stream;

pub const LINES_A_PAGE: usize = 16;

pub struct Layout {
    pub typeface: Typeface,
    /// Whether the number, the date and the order stand side by side under their labels, or each after its own.
    pub has_fact_band: bool,
    pub number_label: &'static str,
    /// It spells out the order of a date that is all digits.
    pub date_label: &'static str,
    pub order_label: &'static str,
    /// As both `strftime` and Python's `strptime` take it.
    pub date_format: &'static str,
    pub money: Money,
    pub columns: &'static [(Column, &'static str, Tab)],
    pub freight_label: &'static str,
    pub tax_label: &'static str,
    pub total_label: &'static str,
    /// A sentence with `{percent}` and `{days}`.
    pub offer: &'static str,
    pub account_label: &'static str,
    /// Python's patterns for the three facts, and for a line.
    facts_pattern: &'static str,
    line_pattern: &'static str,
}

/// Money always has two decimals, which tells the two marks apart.
pub struct Money {
    prefix: &'static str,
    thousands_mark: &'static str,
    decimal_mark: char,
}

#[derive(Clone, Copy)]
pub enum Column {
    Position,
    Code,
    Description,
    Ordered,
    Units,
    Price,
    Amount,
}

/// From the plainest to the hardest.
static LAYOUTS: [Layout; 4] = [
    Layout {
        typeface: Typeface::Helvetica,
        has_fact_band: false,
        number_label: "Invoice no.",
        date_label: "Date",
        order_label: "Your order",
        date_format: "%Y-%m-%d",
        money: Money { prefix: "", thousands_mark: ",", decimal_mark: '.' },
        columns: &[
            (Column::Code, "Item", Left(LEFT)),
            (Column::Description, "Description", Left(130.0)),
            (Column::Units, "Qty", Right(370.0)),
            (Column::Price, "Unit price", Right(460.0)),
            (Column::Amount, "Amount", Right(RIGHT)),
        ],
        freight_label: "Freight",
        tax_label: "Tax",
        total_label: "Total",
        offer: "{percent}% discount if paid within {days} days.",
        account_label: "Pay to bank account",
        facts_pattern: r"no\. (\S+)\nDate (.+)\nYour order (\S+)",
        line_pattern: r"(?P<item>[A-Z]\d+) \w+ (?P<units>\d+) (?P<price>\S+) \S+",
    },
    Layout {
        typeface: Typeface::Times,
        has_fact_band: true,
        number_label: "Invoice #",
        date_label: "Issued",
        order_label: "Customer PO",
        date_format: "%d %B %Y",
        money: Money { prefix: "$", thousands_mark: ",", decimal_mark: '.' },
        columns: &[
            (Column::Units, "Quantity", Right(102.0)),
            (Column::Description, "Goods", Left(130.0)),
            (Column::Code, "Part", Left(300.0)),
            (Column::Price, "Each", Right(450.0)),
            (Column::Amount, "Extended", Right(RIGHT)),
        ],
        freight_label: "Shipping",
        tax_label: "Sales tax",
        total_label: "Total amount",
        offer: "Pay within {days} days and take {percent}% off.",
        account_label: "Remit to bank account",
        facts_pattern: r"Customer PO\n(\S+) (.+) (\S+)",
        line_pattern: r"(?P<units>\d+) \w+ (?P<item>[A-Z]\d+) (?P<price>\S+) \S+",
    },
    Layout {
        typeface: Typeface::Courier,
        has_fact_band: false,
        number_label: "Document no.",
        date_label: "Date (DD.MM.YYYY)",
        order_label: "Order ref.",
        date_format: "%d.%m.%Y",
        money: Money { prefix: "", thousands_mark: ".", decimal_mark: ',' },
        columns: &[
            (Column::Position, "Pos", Right(78.0)),
            (Column::Code, "Code", Left(100.0)),
            (Column::Description, "Article", Left(160.0)),
            (Column::Price, "Price/unit", Right(390.0)),
            (Column::Units, "Units", Right(460.0)),
            (Column::Amount, "Net USD", Right(RIGHT)),
        ],
        freight_label: "Carriage",
        tax_label: "Tax at",
        total_label: "Total USD",
        offer: "Early payment: {percent}% discount, {days} days.",
        account_label: "Our bank account:",
        facts_pattern: r"no\. (\S+)\nDate \(DD.MM.YYYY\) (.+)\nOrder ref\. (\S+)",
        line_pattern: r"\d+ (?P<item>[A-Z]\d+) \w+ (?P<price>\S+) (?P<units>\d+) \S+",
    },
    Layout {
        typeface: Typeface::Helvetica,
        has_fact_band: true,
        number_label: "Invoice number",
        date_label: "Date (MM/DD/YY)",
        order_label: "Purchase order",
        date_format: "%m/%d/%y",
        money: Money { prefix: "", thousands_mark: "", decimal_mark: '.' },
        columns: &[
            (Column::Description, "Product", Left(LEFT)),
            (Column::Code, "SKU", Left(200.0)),
            (Column::Ordered, "Ordered", Right(330.0)),
            (Column::Units, "Billed", Right(390.0)),
            (Column::Price, "Price", Right(465.0)),
            (Column::Amount, "Value", Right(RIGHT)),
        ],
        freight_label: "Freight charge",
        tax_label: "State tax",
        total_label: "Grand total",
        offer: "Settle within {days} days for a {percent}% discount.",
        account_label: "Wire to bank account",
        facts_pattern: r"Purchase order\n(\S+) (\S+) (\S+)",
        line_pattern: r"\w+ (?P<item>[A-Z]\d+) \d+ (?P<units>\d+) (?P<price>\S+) \S+",
    },
];

pub fn draw(stream: &mut Stream, level: u8) -> Vec<&'static Layout> {
    let count = match level {
        1 => 1,
        2..=4 => 2,
        5..=7 => 3,
        _ => 4,
    };
    stream.sample(&Vec::from_iter(LAYOUTS.iter().take(count + 1)), count)
}

impl Layout {
    /// Its row of the worked solution's table.
    pub fn in_python(&self) -> String {
        let Self { facts_pattern, date_format, line_pattern, freight_label, .. } = self;
        format!("(r'{facts_pattern}', '{date_format}', r'{line_pattern}', '{freight_label}'),")
    }
}

impl Money {
    /// For less than a million dollars, and not less than none.
    pub fn spell(&self, cents: i64) -> String {
        let Self { prefix, thousands_mark, decimal_mark } = self;
        let (thousands, dollars, cents) = (cents / 100_000, cents / 100 % 1000, cents % 100);
        match thousands {
            0 => format!("{prefix}{dollars}{decimal_mark}{cents:02}"),
            _ => format!("{prefix}{thousands}{thousands_mark}{dollars:03}{decimal_mark}{cents:02}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_layout_spells_money_its_own_way_and_keeps_the_zeros() {
        let spellings = |cents| LAYOUTS.each_ref().map(|layout| layout.money.spell(cents));
        assert_eq!(spellings(1_200_405), ["12,004.05", "$12,004.05", "12.004,05", "12004.05"]);
        assert_eq!(spellings(50), ["0.50", "$0.50", "0,50", "0.50"]);
    }
}
