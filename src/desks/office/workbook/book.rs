//! What a firm's sales workbook holds, apart from how it is laid out.

use crate::desks::drawn::Terms;

/// Every month is given this many days, and a book lies within one year.
pub const DAYS_A_MONTH: u8 = 28;
/// Rates have four decimals.
pub const RATE_UNIT: i64 = 10_000;
pub const HOME_CURRENCY: &str = "USD";

pub struct Book {
    pub year: u16,
    /// Of each invoice number.
    pub prefix: &'static str,
    /// In the order of their sheets.
    pub branches: Vec<Branch>,
    /// By date.
    pub rates: Vec<Rate>,
    pub takeovers: Vec<Takeover>,
    pub constants: Constants,
}

/// What the rules' wordings name.
pub struct Constants {
    pub first: Day,
    pub last: Day,
    /// The status of an entry that was called off.
    pub void: &'static str,
    pub walk_in: &'static str,
    /// The branch that may write its dates the other way round.
    pub odd_branch: &'static str,
    pub limit_cents: i64,
    pub discount_cap: i64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Day {
    pub month: u8,
    pub day: u8,
}

pub struct Branch {
    pub name: &'static str,
    pub is_hidden: bool,
    pub is_in_thousands: bool,
    /// From the top down.
    pub entries: Vec<Entry>,
}

#[derive(Clone)]
pub struct Entry {
    pub number: u32,
    pub date: Day,
    pub date_form: DateForm,
    pub customer: Option<String>,
    pub customer_spelling: Spelling,
    /// In cents of its currency, whatever unit the sheet shows.
    pub amount: i64,
    pub amount_form: AmountForm,
    pub status: Status,
    pub status_spelling: Spelling,
    pub currency: &'static str,
    /// 0 is an empty cell.
    pub discount: i64,
    pub comment: Option<Comment>,
    pub fill: Option<Fill>,
    pub is_struck: bool,
    pub is_hidden: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum DateForm {
    Date,
    Text,
    DaySlashMonth,
    MonthSlashDay,
}

#[derive(Clone, Copy, PartialEq)]
pub enum AmountForm {
    Number,
    Text,
    Brackets,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    Tidy,
    Upper,
    Lower,
    Padded,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Paid,
    Open,
    Draft,
    Void,
}

/// On the amount's cell.
#[derive(Clone, Copy)]
pub enum Comment {
    /// In the unit of `Entry::amount`.
    Figure(i64),
    Words,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fill {
    Yellow,
    Green,
}

pub struct Rate {
    pub currency: &'static str,
    pub date: Day,
    /// Dollars for `RATE_UNIT` of the currency.
    pub dollars: i64,
}

/// One customer's purchase of another.
pub struct Takeover {
    pub customer: String,
    pub buyer: String,
    pub date: Day,
}

impl Book {
    pub fn iso(&self, Day { month, day }: Day) -> String {
        format!("{}-{month:02}-{day:02}", self.year)
    }

    pub fn invoice(&self, number: u32) -> String {
        format!("{}-{number}", self.prefix)
    }

    pub fn terms(&self) -> Terms {
        let (mut terms, constants) = (Terms::default(), &self.constants);
        terms.set("prefix", self.prefix);
        terms.set("first", self.iso(constants.first));
        terms.set("last", self.iso(constants.last));
        terms.set("void", constants.void);
        terms.set("walk_in", constants.walk_in);
        terms.set("odd_branch", constants.odd_branch);
        terms.set("ceiling", constants.limit_cents / 100);
        terms.set("cap", constants.discount_cap);
        terms
    }
}

impl Spelling {
    pub fn of(self, text: &str) -> String {
        match self {
            Self::Tidy => text.into(),
            Self::Upper => text.to_uppercase(),
            Self::Lower => text.to_lowercase(),
            Self::Padded => format!("{text} "),
        }
    }
}
