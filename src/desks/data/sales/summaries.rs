//! The five tables that sum the orders up.

use super::books::Books;
use super::orders::{CALENDAR, CATEGORIES, Order};
use super::rules::{Pivoted, Policy};
use crate::desks::data::{Expected, MAX_TEXT_BYTES};
use crate::desks::table::csv_text;
use crate::graders::{Field, Tolerance};
use crate::sandbox::{Outputs, Rejection};

/// A fraction of the value.
pub const TOLERANCE: f64 = 1e-6;

const BY_CATEGORY: &str = "output/category_summary.csv";
const MONTHLY: &str = "output/monthly_summary.csv";
const MONTHLY_PIVOT: &str = "output/pivot_monthly.csv";
const DAILY: &str = "output/daily_summary.csv";
const DAILY_PIVOT: &str = "output/pivot_daily.csv";
pub const PATHS: [&str; 5] = [BY_CATEGORY, MONTHLY, MONTHLY_PIVOT, DAILY, DAILY_PIVOT];
const STATISTICS: [&str; 8] = [
    "revenue sum",
    "revenue mean",
    "revenue std",
    "quantity sum",
    "quantity mean",
    "quantity std",
    "profit_margin mean",
    "profit_margin std",
];

#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    sum: f64,
    squares: f64,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    revenue: Moments,
    quantity: Moments,
    margin: Moments,
}

/// The key's cells, and each category's totals.
type Period = (String, [Totals; CATEGORIES.len()]);

impl Moments {
    fn of(value: f64) -> Self {
        Self { count: 1.0, sum: value, squares: value * value }
    }

    fn add(&mut self, other: Self) {
        *self = Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            squares: self.squares + other.squares,
        };
    }

    /// The sum, the mean and the deviation.
    fn statistics(self, policy: &Policy) -> [f64; 3] {
        let mean = self.sum / self.count;
        let divisor = if policy.has_population_deviation { self.count } else { self.count - 1.0 };
        [self.sum, mean, libm::sqrt((self.squares - self.sum * mean) / divisor)]
    }
}

impl Totals {
    fn add(&mut self, other: Self) {
        self.revenue.add(other.revenue);
        self.quantity.add(other.quantity);
        self.margin.add(other.margin);
    }
}

pub fn check(orders: &[Order], books: &Books, outputs: &dyn Outputs) -> Result<(), Rejection> {
    for table in expected(orders, books) {
        let text = outputs.text(table.file.path, MAX_TEXT_BYTES)?;
        table.check(&if table.file.path == BY_CATEGORY { with_one_header(&text) } else { text })?;
    }
    Ok(())
}

pub fn expected(orders: &[Order], books: &Books) -> [Expected; 5] {
    let policy = &books.policy;
    let mut days: Vec<Period> = CALENDAR.iter().map(|day| (day.text.clone(), Default::default())).collect();
    for &order in orders.iter().filter(|&&order| books.counts(order)) {
        let [revenue, margin, _] = books.amounts(order).map(Moments::of);
        let totals = Totals { revenue, quantity: Moments::of(order.quantity.into()), margin };
        days[usize::from(order.day)].1[usize::from(order.category)].add(totals);
    }
    let month_of = |day: usize| format!("{},{}", CALENDAR[day].year, CALENDAR[day].month);
    let (months, whole) = (merged(&days, month_of), merged(&days, |_| String::new()));
    [
        by_category(&whole, policy),
        summary(MONTHLY, &["year", "month"], &months, policy),
        pivot(MONTHLY_PIVOT, &["year", "month"], &months, policy),
        summary(DAILY, &["date"], &days, policy),
        pivot(DAILY_PIVOT, &["date"], &days, policy),
    ]
}

/// Joins neighbouring days that have one key.
fn merged(days: &[Period], key_of: impl Fn(usize) -> String) -> Vec<Period> {
    let mut periods: Vec<Period> = Vec::new();
    for (index, (_, day)) in days.iter().enumerate() {
        match (periods.last_mut(), key_of(index)) {
            (Some((last, totals)), key) if *last == key => {
                totals.iter_mut().zip(day).for_each(|(totals, more)| totals.add(*more));
            }
            (_, key) => periods.push((key, *day)),
        }
    }
    periods
}

fn groups(periods: &[Period]) -> impl Iterator<Item = (&str, &str, Totals)> {
    let all = periods.iter().flat_map(|(key, totals)| {
        CATEGORIES.into_iter().zip(totals).map(|(category, totals)| (key.as_str(), category, *totals))
    });
    all.filter(|(.., totals)| totals.revenue.count > 0.0)
}

fn summary(path: &'static str, keys: &[&'static str], periods: &[Period], policy: &Policy) -> Expected {
    let rows = groups(periods).map(|(key, category, Totals { revenue, quantity, margin })| {
        let divisor = if policy.has_margin_per_unit { quantity.sum } else { margin.count };
        (format!("{key},{category}"), [revenue.sum, quantity.sum, margin.sum / divisor])
    });
    table(path, &[keys, &["category"]].concat(), ["revenue", "quantity", "profit_margin"], rows)
}

fn pivot(path: &'static str, keys: &[&'static str], periods: &[Period], policy: &Policy) -> Expected {
    let cell = |totals: Totals| match policy.pivoted {
        Pivoted::Revenue => totals.revenue.sum,
        Pivoted::Margin => totals.margin.sum,
        Pivoted::Quantity => totals.quantity.sum,
    };
    let with_orders = periods.iter().filter(|(_, totals)| totals.iter().any(|one| one.revenue.count > 0.0));
    table(path, keys, CATEGORIES, with_orders.map(|(key, totals)| (key.clone(), totals.map(cell))))
}

fn by_category(whole: &[Period], policy: &Policy) -> Expected {
    let rows = groups(whole).map(|(_, category, totals)| {
        let [sum, mean, std] = totals.revenue.statistics(policy);
        let [units, mean_units, std_units] = totals.quantity.statistics(policy);
        let [_, mean_margin, std_margin] = totals.margin.statistics(policy);
        (category.into(), [sum, mean, std, units, mean_units, std_units, mean_margin, std_margin])
    });
    table(BY_CATEGORY, &["category"], STATISTICS, rows)
}

fn table<const N: usize>(
    path: &'static str,
    keys: &[&'static str],
    values: [&'static str; N],
    rows: impl Iterator<Item = (String, [f64; N])>,
) -> Expected {
    let key =
        |&name| if ["year", "month"].contains(&name) { Field::integer(name) } else { Field::text(name) };
    let value = |name| Field::number(name, Tolerance::Relative(TOLERANCE));
    Expected::table(path, keys.iter().map(key).collect(), values.map(value), rows)
}

/// Joins the two header rows. pandas puts the index's name in the first, or on a third row of its own.
fn with_one_header(text: &str) -> String {
    let cells = |line| str::split(line, ',').map(|cell| cell.trim().trim_matches('"'));
    let is_index_name =
        |line| cells(line).enumerate().all(|(at, cell)| cell == if at == 0 { "category" } else { "" });
    let mut lines = text.lines().filter(|line| !line.trim().is_empty());
    let (upper, lower) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
    let names = cells(upper).zip(cells(lower)).skip(1);
    let header =
        names.fold(String::from("category"), |header, (upper, lower)| header + "," + upper + " " + lower);
    csv_text(&header, lines.filter(|line| !is_index_name(line)).map(String::from))
}
