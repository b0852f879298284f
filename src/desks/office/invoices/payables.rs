//! What the payables office holds on the day of a run. Money is in cents, and a day is counted from the run's,
//! so that those before it are negative.

use jiff::ToSpan;
use jiff::civil::Date;

use super::layouts::Layout;

pub struct Payables {
    pub run: Date,
    pub buyer: String,
    pub limits: Limits,
    pub suppliers: Vec<Supplier>,
    pub orders: Vec<Order>,
    pub invoices: Vec<Invoice>,
    pub credit_notes: Vec<CreditNote>,
    pub bank_changes: Vec<BankChange>,
    /// The numbers of the invoices of which the office asked for a copy.
    pub requested_copies: Vec<String>,
}

/// The constants that the rules may name.
pub struct Limits {
    pub copy_age: i64,
    pub notice_days: i64,
    /// For a line that nobody ordered.
    pub petty: i64,
    pub tolerance_percent: i64,
    pub markup: i64,
    pub shortfall: i64,
    pub freight_cap: i64,
    pub free_from: i64,
    pub freight_percent: i64,
    pub late_percent: i64,
    pub late_fee: i64,
    pub grace_days: i64,
}

pub struct Supplier {
    pub name: String,
    pub address: String,
    pub layout: &'static Layout,
    pub account: String,
    pub terms_days: i64,
    pub tax_percent: i64,
}

pub struct Order {
    pub number: String,
    /// Its place in `Payables::suppliers`.
    pub supplier: usize,
    pub items: Vec<Item>,
    pub promised: i64,
    pub held_since: Option<i64>,
}

pub struct Item {
    pub code: String,
    pub units: i64,
    pub price: i64,
    /// In order of time. There is at least one.
    pub arrivals: Vec<Arrival>,
}

pub struct Arrival {
    pub day: i64,
    pub units: i64,
    /// Of those units.
    pub damaged: i64,
}

#[derive(Clone)]
pub struct Invoice {
    pub number: String,
    /// Its place in `Payables::orders`.
    pub order: usize,
    pub day: i64,
    pub lines: Vec<Line>,
    pub freight: i64,
    /// 0 where the invoice shows no tax.
    pub tax_percent: i64,
    pub offer: Option<Offer>,
    pub account: String,
    pub is_copy: bool,
}

#[derive(Clone)]
pub struct Line {
    pub code: String,
    pub description: &'static str,
    pub units: i64,
    pub price: i64,
}

/// A discount for early payment.
#[derive(Clone, Copy)]
pub struct Offer {
    pub percent: i64,
    pub days: i64,
}

pub struct CreditNote {
    pub number: String,
    /// Its place in `Payables::invoices`.
    pub invoice: usize,
    pub day: i64,
    pub line: Line,
    pub handling_fee: i64,
}

pub struct BankChange {
    pub supplier: usize,
    pub account: String,
    pub day: i64,
    pub is_confirmed: bool,
}

impl Payables {
    pub fn date(&self, day: i64) -> Date {
        self.run + day.days()
    }

    pub fn supplier_of(&self, invoice: &Invoice) -> &Supplier {
        &self.suppliers[self.orders[invoice.order].supplier]
    }
}

impl Order {
    pub fn item(&self, code: &str) -> Option<&Item> {
        self.items.iter().find(|item| item.code == code)
    }
}

impl Invoice {
    pub fn subtotal(&self) -> i64 {
        self.lines.iter().map(Line::amount).sum()
    }

    pub fn tax(&self) -> i64 {
        percent_of(self.tax_percent, self.subtotal())
    }
}

impl Line {
    pub fn amount(&self) -> i64 {
        self.units * self.price
    }
}

/// To the nearest cent, a half cent up.
pub fn percent_of(percent: i64, cents: i64) -> i64 {
    (percent * cents + 50) / 100
}
