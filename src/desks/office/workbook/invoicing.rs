//! Draws a book: four months of invoices, among them those that tell each drawn rule from its variants.

use std::collections::BTreeSet;

use super::book::{
    AmountForm, Book, Branch, Comment, Constants, DAYS_A_MONTH, DateForm, Day, Entry, Fill, HOME_CURRENCY,
    Rate, Spelling, Status, Takeover,
};
use super::rules::{Policy, Repeats};
use crate::desks::Draw;
use crate::desks::office::names;
use crate::task::Stream;

const TOWNS: [&str; 12] = [
    "Albany", "Austin", "Boise", "Boston", "Dayton", "Denver", "Fresno", "Omaha", "Reno", "Salem", "Tampa",
    "Tulsa",
];
const VISIBLE_BRANCHES: [usize; 10] = [2, 2, 3, 3, 3, 4, 4, 5, 5, 5];
const THOUSANDS_FROM_LEVEL: u8 = 6;
/// Each with its usual rate.
const FOREIGN: [(&str, i64); 2] = [("EUR", 10_900), ("GBP", 12_700)];
const UNTIDY: [Spelling; 3] = [Spelling::Upper, Spelling::Lower, Spelling::Padded];
const NUMBERS_A_DAY: u32 = 20;
/// Ten dollars, the least that a sheet in thousands shows.
const THOUSANDS_STEP: i64 = 1000;
/// That an entry drawn at large has any one of the oddities that the rules deal with.
const ODDITY_CHANCE: f64 = 0.07;

/// The book while it is being filled.
struct Invoicing<'a> {
    stream: &'a mut Stream,
    policy: &'a Policy,
    book: Book,
    /// The first two are taken over.
    customers: Vec<String>,
    /// The places of the branches whose sheets show.
    visible: Vec<usize>,
    first_number: u32,
    numbers: BTreeSet<u32>,
}

pub fn draw_book(draw: &mut Draw, policy: &Policy) -> Book {
    let stream = &mut draw.stream;
    let customers = names::firms(stream, 6 + usize::from(draw.level) / 2);
    let book = empty_book(stream, draw.level, policy, &customers);
    let visible = Vec::from_iter((0..book.branches.len()).filter(|&place| !book.branches[place].is_hidden));
    let first_number = stream.range(1000..=5000);
    let mut invoicing =
        Invoicing { stream, policy, book, customers, visible, first_number, numbers: BTreeSet::new() };
    for count in 0..draw.knobs.rows {
        invoicing.add_at_large(count % invoicing.book.branches.len());
    }
    invoicing.plant_dates();
    invoicing.plant_marks();
    invoicing.plant_amounts();
    invoicing.plant_parties();
    invoicing.plant_repeats();
    invoicing.finish()
}

fn day_in(stream: &mut Stream, month: u8) -> Day {
    Day { month, day: stream.range(1..=DAYS_A_MONTH) }
}

fn empty_book(stream: &mut Stream, level: u8, policy: &Policy, customers: &[String]) -> Book {
    let count = VISIBLE_BRANCHES[usize::from(level) - 1] + usize::from(policy.hidden.is_some());
    let branch = |name| Branch { name, is_hidden: false, is_in_thousands: false, entries: Vec::new() };
    let mut branches = Vec::from_iter(stream.sample(&TOWNS, count).into_iter().map(branch));
    // The first sheet is the one that opens, so it shows.
    let hidden = stream.range(1..=count - 1);
    branches[hidden].is_hidden = policy.hidden.is_some();
    let shown = Vec::from_iter((0..count).filter(|&place| !branches[place].is_hidden));
    branches[stream.pick(&shown)].is_in_thousands = level >= THOUSANDS_FROM_LEVEL;

    let month = stream.range(2..=8);
    let constants = Constants {
        first: Day { month, day: stream.range(6..=14) },
        last: Day { month: month + 3, day: stream.range(15..=23) },
        void: stream.pick(&["Void", "Cancelled", "Annulled"]),
        walk_in: stream.pick(&["Cash Sale", "Counter", "Sundry"]),
        odd_branch: branches[stream.pick(&shown)].name,
        limit_cents: stream.range(30..=39) * 10_000,
        discount_cap: stream.range(8..=12),
    };
    // A month to spare at each end gives every entry a rate before it and one after.
    let mut rates = Vec::new();
    for month in month - 1..=month + 4 {
        let date = day_in(stream, month);
        let rate = |(currency, usual)| Rate { currency, date, dollars: usual + stream.range(-400..=400) };
        rates.extend(FOREIGN.map(rate));
    }
    let takeovers = [0, 1].map(|place| Takeover {
        customer: customers[place].clone(),
        buyer: customers[place + 2].clone(),
        date: day_in(stream, month + 2),
    });
    let (year, prefix) = (stream.range(2019..=2025), stream.pick(&["INV", "SI", "AR"]));
    Book { year, prefix, branches, rates, takeovers: takeovers.into(), constants }
}

impl Invoicing<'_> {
    /// An entry that no rule touches but for its date.
    fn add(&mut self, branch: usize, date: Day) -> &mut Entry {
        let stream = &mut *self.stream;
        let months = u32::from(date.month - self.book.constants.first.month);
        let days = months * u32::from(DAYS_A_MONTH) + u32::from(date.day);
        let mut number = self.first_number + days * NUMBERS_A_DAY + stream.range(0..=NUMBERS_A_DAY - 1);
        while !self.numbers.insert(number) {
            number += 1;
        }
        let mut spelling = || if stream.chance(0.15) { stream.pick(&UNTIDY) } else { Spelling::Tidy };
        let (customer_spelling, status_spelling) = (spelling(), spelling());
        let entries = &mut self.book.branches[branch].entries;
        entries.push(Entry {
            number,
            date,
            date_form: if stream.chance(0.25) { DateForm::Text } else { DateForm::Date },
            customer: Some(stream.pick(&self.customers[2..])),
            customer_spelling,
            amount: stream.range(9_000..=220_000),
            amount_form: if stream.chance(0.25) { AmountForm::Text } else { AmountForm::Number },
            status: stream.pick(&[Status::Paid, Status::Open]),
            status_spelling,
            currency: HOME_CURRENCY,
            discount: 0,
            comment: None,
            fill: None,
            is_struck: false,
            is_hidden: false,
        });
        entries.last_mut().expect("one was just added")
    }

    fn add_at_large(&mut self, branch: usize) {
        let (policy, mut stream) = (self.policy, self.stream.fork());
        let month = self.book.constants.first.month + stream.range(0..=3);
        let (customer, limit) = (stream.pick(&self.customers), self.book.constants.limit_cents);
        let slashes = self.slashed_form(branch);
        let entry = self.add(branch, day_in(&mut stream, month));
        let mut odds = stream.fork();
        let mut is_odd = |is_drawn: bool| is_drawn && odds.chance(ODDITY_CHANCE);
        entry.customer = Some(customer).filter(|_| !is_odd(policy.blanks.is_some()));
        entry.is_struck = is_odd(policy.struck.is_some());
        entry.is_hidden = is_odd(policy.hidden.is_some());
        entry.fill = is_odd(policy.shading.is_some()).then(|| stream.pick(&[Fill::Yellow, Fill::Green]));
        if policy.slashes.is_some() && entry.date.day <= 12 && stream.chance(0.3) {
            entry.date_form = slashes;
        }
        if is_odd(policy.brackets.is_some()) {
            entry.amount_form = AmountForm::Brackets;
        } else if is_odd(policy.comments.is_some()) {
            entry.comment = Some(if stream.chance(0.5) { Comment::Words } else { figure(&mut stream) });
        }
        if stream.chance(0.15) {
            entry.status = stream.pick(&[Status::Draft, Status::Void]);
        }
        if stream.chance(0.15) {
            entry.amount += stream.range(0..=limit);
        }
        if policy.rate.is_some() && stream.chance(0.25) {
            entry.currency = stream.pick(&FOREIGN).0;
        }
        if policy.discount.is_some() && stream.chance(0.25) {
            entry.discount = stream.range(2..=20);
        }
    }

    fn slashed_form(&self, branch: usize) -> DateForm {
        let is_odd_branch = self.book.branches[branch].name == self.book.constants.odd_branch;
        let is_month_first = self.policy.slashes.is_some_and(|slashes| slashes.is_month_first(is_odd_branch));
        if is_month_first { DateForm::MonthSlashDay } else { DateForm::DaySlashMonth }
    }

    /// A day of the period's second month, which is before any takeover.
    fn early_day(&mut self) -> Day {
        day_in(self.stream, self.book.constants.first.month + 1)
    }

    fn plant_on(&mut self, date: Day) -> &mut Entry {
        let branch = self.stream.pick(&self.visible);
        self.add(branch, date)
    }

    fn plant(&mut self) -> &mut Entry {
        let month = self.book.constants.first.month + self.stream.range(1..=2);
        let date = day_in(self.stream, month);
        self.plant_on(date)
    }

    fn plant_dates(&mut self) {
        let Constants { first, last, .. } = self.book.constants;
        for date in [Day { day: first.day - 1, ..first }, first, last, Day { day: last.day + 1, ..last }] {
            self.plant_on(date);
        }
        if self.policy.slashes.is_some() {
            for branch in self.visible.clone() {
                let month = first.month + self.stream.range(1..=2);
                let days = Vec::from_iter((1..=12).filter(|&day| day != month));
                let (day, form) = (self.stream.pick(&days), self.slashed_form(branch));
                self.add(branch, Day { month, day }).date_form = form;
            }
        }
    }

    fn plant_marks(&mut self) {
        if self.policy.struck.is_some() {
            self.plant().is_struck = true;
        }
        if self.policy.shading.is_some() {
            self.plant().fill = Some(Fill::Yellow);
            self.plant().fill = Some(Fill::Green);
        }
        if let Some(branch) = self.book.branches.iter().position(|branch| branch.is_hidden) {
            let date = self.early_day();
            self.add(branch, date);
            self.plant().is_hidden = true;
        }
        if self.policy.statuses.is_some() {
            self.plant().status = Status::Draft;
            for status in [Status::Void, Status::Paid] {
                let spelling = self.stream.pick(&UNTIDY);
                let entry = self.plant();
                (entry.status, entry.status_spelling) = (status, spelling);
            }
        }
    }

    fn plant_amounts(&mut self) {
        let Constants { limit_cents, discount_cap, .. } = self.book.constants;
        if self.policy.brackets.is_some() {
            self.plant().amount_form = AmountForm::Brackets;
        }
        if self.policy.comments.is_some() {
            self.plant().comment = Some(figure(self.stream));
        }
        if self.policy.discount.is_some() {
            self.plant().discount = self.stream.range(discount_cap + 1..=20);
        }
        if self.policy.limit.is_some() {
            self.plant().amount = limit_cents;
            self.plant().amount += limit_cents;
        }
        if self.policy.rate.is_some() {
            let Rate { currency, date, .. } = self.book.rates[2 * FOREIGN.len() + self.stream.range(0..=1)];
            self.plant_on(date).currency = currency;
            self.plant().currency = self.stream.pick(&FOREIGN).0;
        }
    }

    fn plant_parties(&mut self) {
        if self.policy.blanks.is_some() {
            self.plant().customer = None;
        }
        if self.policy.takeovers.is_some() {
            let place = self.stream.range(0..=1);
            for date in [self.early_day(), self.book.takeovers[place].date] {
                self.plant_on(date).customer = Some(self.customers[place].clone());
            }
        }
    }

    /// Invoices that were entered twice, on different days. The later one is first in the book, or last.
    fn plant_repeats(&mut self) {
        let Some(repeats) = self.policy.repeats else { return };
        for pair in 0..3 + self.book.branches.len() / 2 {
            let mut branches = self.stream.sample(&self.visible, 2);
            branches.sort_unstable();
            branches.rotate_left(pair % 2);
            let date = self.early_day();
            let later_date = day_in(self.stream, date.month + 1);
            // Whoever drops by status first keeps the other entry of this pair.
            let is_winner_void = pair == 2 && self.policy.statuses.is_some();
            let earlier = self.add(branches[0], date);
            if is_winner_void && repeats == Repeats::Earliest {
                earlier.status = Status::Void;
            }
            let (number, customer) = (earlier.number, earlier.customer.clone());
            let later = self.add(branches[1], later_date);
            (later.number, later.customer) = (number, customer);
            if is_winner_void && repeats != Repeats::Earliest {
                later.status = Status::Void;
            }
        }
    }

    fn finish(mut self) -> Book {
        for branch in &mut self.book.branches {
            branch.entries.sort_by_key(|entry| (entry.date, entry.number));
            // Nothing stands above the first entry to take a customer from.
            branch.entries[0].customer.get_or_insert_with(|| self.stream.pick(&self.customers));
            for entry in branch.entries.iter_mut().filter(|_| branch.is_in_thousands) {
                entry.amount -= entry.amount % THOUSANDS_STEP;
                if let Some(Comment::Figure(figure)) = &mut entry.comment {
                    *figure -= *figure % THOUSANDS_STEP;
                }
            }
        }
        self.book
    }
}

fn figure(stream: &mut Stream) -> Comment {
    Comment::Figure(stream.range(2_000..=70_000))
}
