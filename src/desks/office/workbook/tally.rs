//! Applies a policy to a book's entries.

use std::collections::BTreeMap;

use super::book::{
    AmountForm, Book, Branch, Comment, DateForm, Day, Entry, Fill, RATE_UNIT, Spelling, Status,
};
use super::rules::{
    Blanks, Comments, Discount, Hidden, Limit, Marked, Period, Policy, RateDay, Repeats, Shading, Statuses,
    Takeovers,
};

/// An entry as the rules have left it so far.
pub struct Sale<'a> {
    pub entry: &'a Entry,
    pub branch: &'static str,
    pub customer: &'a str,
    pub date: Day,
    pub cents: i64,
}

pub fn sales<'a>(book: &'a Book, policy: &Policy) -> Vec<Sale<'a>> {
    let mut sales = Vec::new();
    let sheets_read = if policy.reads_one_sheet { 1 } else { book.branches.len() };
    for branch in &book.branches[..sheets_read] {
        let mut above = "";
        for entry in &branch.entries {
            above = entry.customer.as_deref().unwrap_or(above);
            sales.extend(read(book, branch, entry, above, policy));
        }
    }
    if policy.screens_before_repeats {
        sales.retain(|sale| by_status(sale, policy).is_some());
    }
    if let Some(repeats) = policy.repeats {
        sales = without_repeats(sales, repeats);
    }
    sales.into_iter().filter_map(|sale| settle(book, sale, policy)).collect()
}

/// The rules that go by an entry's cells and their looks.
fn read<'a>(
    book: &Book,
    branch: &Branch,
    entry: &'a Entry,
    above: &'a str,
    policy: &Policy,
) -> Option<Sale<'a>> {
    let customer = match (&entry.customer, policy.blanks) {
        (Some(_), _) | (None, Some(Blanks::Above)) => above,
        (None, Some(Blanks::WalkIn)) => book.constants.walk_in,
        (None, Some(Blanks::Dropped)) => return None,
        (None, None) => "",
    };
    let date = match entry.date_form {
        DateForm::Text if policy.skips_text_dates => return None,
        DateForm::Date | DateForm::Text => entry.date,
        form @ (DateForm::DaySlashMonth | DateForm::MonthSlashDay) => {
            let is_month_first = policy.slashes?.is_month_first(branch.name == book.constants.odd_branch);
            let swapped = Day { month: entry.date.day, day: entry.date.month };
            if is_month_first == (form == DateForm::MonthSlashDay) { entry.date } else { swapped }
        }
    };
    let is_out_of_sight = policy.hidden.is_some_and(|hidden| match hidden {
        Hidden::Rows => entry.is_hidden,
        Hidden::Sheets => branch.is_hidden,
        Hidden::Both => entry.is_hidden || branch.is_hidden,
    });
    let is_shaded_out = policy.shading.is_some_and(|shading| match shading {
        Shading::Yellow => entry.fill == Some(Fill::Yellow),
        Shading::Green => entry.fill == Some(Fill::Green),
        Shading::Either => entry.fill.is_some(),
    });
    if is_out_of_sight
        || is_shaded_out
        || (policy.skips_text_amounts && entry.amount_form == AmountForm::Text)
    {
        return None;
    }
    let mut cents = match (entry.comment, policy.comments) {
        (Some(Comment::Figure(figure)), Some(Comments::Replace)) => figure,
        (Some(Comment::Figure(figure)), Some(Comments::Add)) => entry.amount + figure,
        (Some(Comment::Figure(figure)), Some(Comments::Subtract)) => entry.amount - figure,
        _ => entry.amount,
    };
    if entry.amount_form == AmountForm::Brackets {
        cents = marked(cents, policy.brackets)?;
    }
    if entry.is_struck {
        cents = marked(cents, policy.struck)?;
    }
    if branch.is_in_thousands && policy.ignores_thousands {
        cents /= 1000;
    }
    Some(Sale { entry, branch: branch.name, customer, date, cents })
}

fn marked(cents: i64, treatment: Option<Marked>) -> Option<i64> {
    match treatment {
        None => Some(cents),
        Some(Marked::Dropped) => None,
        Some(Marked::Zero) => Some(0),
        Some(Marked::Reversed) => Some(-cents),
    }
}

fn without_repeats(sales: Vec<Sale<'_>>, repeats: Repeats) -> Vec<Sale<'_>> {
    let mut kept = BTreeMap::<u32, Sale>::new();
    for sale in sales {
        let wins = kept.get(&sale.entry.number).is_none_or(|rival| match repeats {
            Repeats::Latest => sale.date > rival.date,
            Repeats::Earliest => sale.date < rival.date,
            Repeats::LastInBook => true,
        });
        if wins {
            kept.insert(sale.entry.number, sale);
        }
    }
    kept.into_values().collect()
}

/// The sale's amount, unless its status drops it.
fn by_status(sale: &Sale, policy: &Policy) -> Option<i64> {
    let is_recognised = !policy.needs_tidy_statuses || sale.entry.status_spelling == Spelling::Tidy;
    match (policy.statuses, is_recognised.then_some(sale.entry.status)) {
        (Some(_), Some(Status::Void)) | (Some(Statuses::PaidOrOpen), Some(Status::Draft) | None) => None,
        (Some(Statuses::DraftsAtZero), Some(Status::Draft)) => Some(0),
        _ => Some(sale.cents),
    }
}

/// The rules that follow the choice among repeats.
fn settle<'a>(book: &'a Book, mut sale: Sale<'a>, policy: &Policy) -> Option<Sale<'a>> {
    let (constants, discount) = (&book.constants, sale.entry.discount);
    sale.cents = by_status(&sale, policy)?;
    let is_in_period = match policy.period {
        Period::Any => true,
        Period::BothEnds => constants.first <= sale.date && sale.date <= constants.last,
        Period::WithoutLast => constants.first <= sale.date && sale.date < constants.last,
        Period::WithoutFirst => constants.first < sale.date && sale.date <= constants.last,
    };
    if !is_in_period {
        return None;
    }
    if let Some(dollars) = policy.rate.and_then(|day| rate(book, &sale, day)) {
        sale.cents = rounded(sale.cents * dollars, RATE_UNIT);
    }
    sale.cents = match policy.discount {
        None => sale.cents,
        Some(Discount::Percent) => rounded(sale.cents * (100 - discount), 100),
        Some(Discount::CappedPercent) => {
            rounded(sale.cents * (100 - discount.min(constants.discount_cap)), 100)
        }
        Some(Discount::Dollars) => sale.cents - 100 * discount,
    };
    if let Some(takeover) = book.takeovers.iter().find(|takeover| takeover.customer == sale.customer) {
        let has_begun = sale.date > takeover.date || (sale.date == takeover.date && !policy.takes_over_late);
        match (policy.takeovers, has_begun) {
            (Some(Takeovers::Always), _) | (Some(Takeovers::FromDate), true) => {
                sale.customer = &takeover.buyer
            }
            (Some(Takeovers::Dropped), true) => return None,
            _ => {}
        }
    }
    match policy.limit {
        Some(Limit::DropAbove) if sale.cents > constants.limit_cents => return None,
        Some(Limit::DropFrom) if sale.cents >= constants.limit_cents => return None,
        Some(Limit::Cap) => sale.cents = sale.cents.min(constants.limit_cents),
        _ => {}
    }
    Some(sale)
}

fn rate(book: &Book, sale: &Sale, day: RateDay) -> Option<i64> {
    let mut rates = book.rates.iter().filter(|rate| rate.currency == sale.entry.currency);
    let rate = match day {
        RateDay::OnOrBefore => rates.rfind(|rate| rate.date <= sale.date),
        RateDay::Before => rates.rfind(|rate| rate.date < sale.date),
        RateDay::OnOrAfter => rates.find(|rate| rate.date >= sale.date),
        RateDay::Latest => rates.next_back(),
    };
    rate.map(|rate| rate.dollars)
}

/// The quotient, with halves away from zero.
fn rounded(dividend: i64, divisor: i64) -> i64 {
    (dividend + dividend.signum() * divisor / 2) / divisor
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_round_away_from_zero() {
        assert_eq!(
            [149, 150, 250, -149, -150, 0].map(|dividend| rounded(dividend, 100)),
            [1, 2, 3, -1, -2, 0]
        );
    }
}
