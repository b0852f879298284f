//! Writes invoices and their history as rows of the books.

use jiff::ToSpan;
use jiff::civil::Date;

use super::account::{DisputeStatus, Invoice};
use super::actions::*;
use super::cases::OLDEST_PAYMENT;
use crate::desks::office::company::{Firm, Table, cells};
use crate::desks::table::hundredths;
use crate::task::Stream;

/// No table has more rows for one customer.
const ROWS_PER_CUSTOMER: usize = 5;

/// A table that is being filled, with the ids that are still free.
pub struct Rows {
    table: &'static Table,
    ids: Vec<String>,
    rows: Vec<Vec<String>>,
}

pub struct Tables {
    today: Date,
    pub customers: Rows,
    invoices: Rows,
    pub payments: Rows,
    allocations: Rows,
    fees: Rows,
    reminders: Rows,
    disputes: Rows,
}

impl Rows {
    /// `cells` are all but the id, which is returned.
    pub fn add(&mut self, mut cells: Vec<String>) -> String {
        let id = self.ids.pop().expect("enough ids were drawn");
        cells.insert(0, id.clone());
        self.rows.push(cells);
        id
    }
}

impl Tables {
    pub fn new(today: Date, customers: usize, stream: &mut Stream) -> Self {
        let mut rows = |table: &'static Table| Rows {
            table,
            ids: table.draw_ids(stream, ROWS_PER_CUSTOMER * customers),
            rows: Vec::new(),
        };
        Self {
            today,
            customers: rows(&CUSTOMERS),
            invoices: rows(&INVOICES),
            payments: rows(&PAYMENTS),
            allocations: rows(&ALLOCATIONS),
            fees: rows(&FEES),
            reminders: rows(&REMINDERS),
            disputes: rows(&DISPUTES),
        }
    }

    pub fn day(&self, age: i64) -> Date {
        self.today - age.days()
    }

    /// Adds the invoice's history too, so that the books add up to its balance.
    pub fn add_invoice(&mut self, customer: &str, invoice: &Invoice, stream: &mut Stream) -> String {
        let (issued, due) = (self.day(invoice.age), self.day(invoice.days_late));
        let [amount, balance] = [invoice.amount, invoice.balance].map(hundredths);
        let status = if invoice.balance > 0 { "open" } else { "closed" };
        let id = self.invoices.add(cells![customer, issued, due, amount, balance, status]);
        let paid = invoice.amount + invoice.earlier_fee.unwrap_or(0) - invoice.balance;
        if paid > 0 {
            let (received, paid) = (issued + stream.range(1..=OLDEST_PAYMENT).days(), hundredths(paid));
            let payment = self.payments.add(cells![received, customer, id, paid, hundredths(0), "closed"]);
            self.allocations.add(cells![payment, id, paid]);
        }
        if let Some(fee) = invoice.earlier_fee {
            self.fees.add(cells![id, due + 2.days(), hundredths(fee)]);
        }
        for (&age, stage) in invoice.reminder_ages.iter().zip(STAGES) {
            self.reminders.add(cells![id, self.day(age), stage, balance, ""]);
        }
        if let Some(status) = invoice.dispute {
            self.disputes.add(cells![id, if status == DisputeStatus::Open { "open" } else { "resolved" }]);
        }
        id
    }

    pub fn add_closed_invoice(&mut self, customer: &str, stream: &mut Stream) -> String {
        let age = stream.range(40..=110);
        let invoice = Invoice {
            age,
            days_late: age - 30,
            amount: 5000 * stream.range(8..=44),
            balance: 0,
            earlier_fee: None,
            reminder_ages: Vec::new(),
            dispute: None,
        };
        self.add_invoice(customer, &invoice, stream)
    }

    pub fn add_to(self, firm: &mut Firm) {
        let Self { customers, invoices, payments, allocations, fees, reminders, disputes, .. } = self;
        for Rows { table, rows, .. } in
            [payments, invoices, customers, fees, reminders, disputes, allocations]
        {
            firm.books.add(table, rows);
        }
        for table in [&TRANSFERS, &WRITE_OFFS] {
            firm.books.add(table, []);
        }
    }
}
