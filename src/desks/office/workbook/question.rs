//! What the new workbook has a row for.

use std::collections::BTreeMap;

use super::book::Book;
use super::report::{Column, Kind, Report, SEPARATOR};
use super::rules::Policy;
use super::tally::{Sale, sales};
use crate::desks::drawn::Terms;
use crate::desks::office::documents::archive::LIMITS;
use crate::desks::table::hundredths;
use crate::task::Stream;

const INSTRUCTION: &str = "\
Consolidate the branch sheets of ${book} by the rules in ${handbook}. Write ${report} with one sheet, named \
${sheet}: a header row with exactly the columns ${columns}, then a row for each ${subject}, in any order, and \
no title or totals row. ${meanings} Write numbers as numbers, and dates as dates or as YYYY-MM-DD. Formulas \
are not allowed. openpyxl and pandas are installed.";

const INVOICE: Column = Column { name: "invoice", kind: Kind::Text };
const BRANCH: Column = Column { name: "branch", kind: Kind::Text };
const CUSTOMER: Column = Column { name: "customer", kind: Kind::Text };
const DATE: Column = Column { name: "date", kind: Kind::Date };
const AMOUNT: Column = Column { name: "amount", kind: Kind::Money };
const MONTH: Column = Column { name: "month", kind: Kind::Whole };
const ENTRIES: Column = Column { name: "entries", kind: Kind::Whole };
const LAST_DATE: Column = Column { name: "last_date", kind: Kind::Date };
const TOTAL: Column = Column { name: "total", kind: Kind::Money };

pub const QUESTIONS: [Question; 4] =
    [Question::Entries, Question::Customers, Question::CustomersByBranch, Question::CustomersByMonth];

#[derive(Clone, Copy, PartialEq)]
pub enum Question {
    Entries,
    Customers,
    CustomersByBranch,
    CustomersByMonth,
}

impl Question {
    pub fn report(self, stream: &mut Stream) -> Report {
        let keys: &[Column] = match self {
            Self::Entries => &[INVOICE],
            Self::Customers => &[CUSTOMER],
            Self::CustomersByBranch => &[BRANCH, CUSTOMER],
            Self::CustomersByMonth => &[CUSTOMER, MONTH],
        };
        let values: &[Column] = if self == Self::Entries {
            &[BRANCH, CUSTOMER, DATE, AMOUNT]
        } else {
            &[ENTRIES, LAST_DATE, TOTAL]
        };
        Report {
            path: stream.pick(&["consolidated.xlsx", "report.xlsx", "head_office.xlsx"]),
            sheet: stream.pick(&["Consolidated", "Summary", "Combined"]),
            columns: [keys, values].concat(),
            key_count: keys.len(),
        }
    }

    /// Also sets what the worked solution writes, and its `${group}` and `${row}`.
    pub fn instruction(self, report: &Report, terms: &mut Terms) -> String {
        let (subject, group) = match self {
            Self::Entries => ("entry that the rules leave", "e.invoice, e.branch, e.customer"),
            Self::Customers => ("customer for which the rules leave an entry", "e.customer,"),
            Self::CustomersByBranch => {
                ("pair of branch and customer for which the rules leave an entry", "e.branch, e.customer")
            }
            Self::CustomersByMonth => (
                "pair of customer and month (its number, 1 to 12) for which the rules leave an entry",
                "e.customer, e.date.month",
            ),
        };
        let (meanings, row) = if self == Self::Entries {
            ("`invoice` keeps its prefix, and `amount` is in dollars.", "*key, last, total")
        } else {
            (
                "`entries` counts those entries, `last_date` is their latest date, and `total` is the sum of \
                 their amounts in dollars.",
                "*key, len(group), last, total",
            )
        };
        terms.set("report", report.path);
        terms.set("sheet", report.sheet);
        terms.set("columns", Vec::from_iter(report.columns.iter().map(|column| column.name)).join(", "));
        for (name, passage) in [("subject", subject), ("meanings", meanings), ("group", group), ("row", row)]
        {
            terms.set_passage(name, passage);
        }
        format!("{} {LIMITS}", terms.fill(INSTRUCTION))
    }

    pub fn rows(self, book: &Book, policy: &Policy) -> Vec<String> {
        let sales = sales(book, policy);
        if self == Self::Entries {
            let row = |&Sale { entry, branch, customer, date, cents }: &Sale| {
                [&book.invoice(entry.number), branch, customer, &book.iso(date), &hundredths(cents)]
                    .join(SEPARATOR)
            };
            return sales.iter().map(row).collect();
        }
        let mut groups = BTreeMap::<String, Vec<&Sale>>::new();
        for sale in &sales {
            groups.entry(self.key(sale)).or_default().push(sale);
        }
        let row = |(key, group): (String, Vec<&Sale>)| {
            let last_date = group.iter().map(|sale| sale.date).fold(group[0].date, Ord::max);
            let total = hundredths(group.iter().map(|sale| sale.cents).sum());
            [key, group.len().to_string(), book.iso(last_date), total].join(SEPARATOR)
        };
        groups.into_iter().map(row).collect()
    }

    fn key(self, sale: &Sale) -> String {
        match self {
            Self::Entries | Self::Customers => sale.customer.into(),
            Self::CustomersByBranch => [sale.branch, sale.customer].join(SEPARATOR),
            Self::CustomersByMonth => [sale.customer, &sale.date.month.to_string()].join(SEPARATOR),
        }
    }
}
