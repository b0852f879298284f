//! A firm, its customers and their open invoices. Amounts are in cents.

use jiff::ToSpan;
use jiff::civil::Date;

#[derive(Clone, Copy)]
pub struct Invoice {
    pub number: u32,
    /// The days from its due date to the letters' date.
    pub age: i32,
    pub amount: i64,
    pub paid: i64,
    pub is_disputed: bool,
}

pub struct Customer {
    pub id: String,
    pub firm: String,
    pub town: &'static str,
    pub title: &'static str,
    pub given_name: String,
    pub surname: String,
    pub terms: i32,
    pub reminders: u8,
    pub since: i16,
    /// A place among the staff.
    pub manager: usize,
    /// In the order of their file.
    pub invoices: Vec<Invoice>,
}

pub struct Employee {
    pub name: String,
    pub code: String,
    pub is_away: bool,
    /// A place among the staff. The deputies form one ring.
    pub deputy: usize,
}

/// The sender, and the constants that its rules may name.
pub struct Office {
    pub firm: String,
    pub town: &'static str,
    pub today: Date,
    pub staff: Vec<Employee>,
    pub min_debt: i64,
    pub large_debt: i64,
    pub small_balance: i64,
    pub grace_days: i32,
    pub late_days: i32,
    pub warning_days: i32,
    pub max_reminders: u8,
    pub max_rows: usize,
    pub loyal_year: i16,
    pub fee_percent: i64,
    pub flat_fee: i64,
}

impl Office {
    pub fn due_date(&self, age: i32) -> Date {
        self.today - age.days()
    }
}
