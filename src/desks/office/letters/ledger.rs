//! Draws a firm's customers and their open invoices, so that every rule bites.

use std::collections::BTreeSet;

use jiff::ToSpan;
use jiff::civil::{Weekday, date};

use super::filling::{debt, filling};
use super::records::{Customer, Employee, Invoice, Office};
use super::rules::Policy;
use crate::desks::office::names;
use crate::task::Stream;

const TITLES: [&str; 4] = ["", "Dr", "Mx", "Prof"];
const TOWNS: [&str; 12] = [
    "Bath", "Derby", "Dover", "Exeter", "Hull", "Kendal", "Leeds", "Luton", "Oxford", "Perth", "Selby",
    "York",
];
/// They end on every day of the week.
const TERMS: [i32; 9] = [7, 10, 12, 14, 15, 18, 20, 25, 30];
const STAFF: usize = 5;
const MIN_AMOUNT: i64 = 2_000;
/// Of the customers drawn in search of one on whom a wrong policy fails.
const MAX_CANDIDATES: usize = 400;

pub struct Ledger {
    pub office: Office,
    pub customers: Vec<Customer>,
}

impl Ledger {
    /// Every customer is drawn alike, but some are kept because one of `wrong` fails on them. `None` if that
    /// takes more than `count`.
    pub fn draw(stream: &mut Stream, count: usize, right: &Policy, wrong: &[Policy]) -> Option<Self> {
        let (mut firms, mut people) = (names::firms(stream, count + 1), names::people(stream, count + STAFF));
        let office = Office::draw(stream, firms.pop()?, people.split_off(count));
        let mut open = Vec::from_iter(wrong);
        let (mut customers, mut numbers) = (Vec::new(), BTreeSet::new());
        let ids = stream.sample(&Vec::from_iter(100..=999), count);
        for ((firm, person), id) in firms.into_iter().zip(people).zip(ids) {
            let firm = if stream.chance(0.2) { format!("{firm} & Co") } else { firm };
            let mut candidates = (0..MAX_CANDIDATES).map(|_| {
                let mut customer = Customer::draw(stream, format!("C{id}"), &firm, &person, &office);
                customer.draw_invoices(stream, &office, right, &mut numbers);
                let letter = filling(&customer, &office, right);
                (customer, letter)
            });
            let (customer, letter) = candidates.find(|(customer, letter)| {
                open.first().is_none_or(|policy| filling(customer, &office, policy) != *letter)
            })?;
            open.retain(|policy| filling(&customer, &office, policy) == letter);
            customers.push(customer);
        }
        customers.sort_by(|one, other| one.id.cmp(&other.id));
        let letters = customers.iter().filter_map(|customer| filling(customer, &office, right)).count();
        (open.is_empty() && letters >= 3).then_some(Self { office, customers })
    }

    /// All customers' invoices, mixed so that each customer's keep their order.
    pub fn invoices(&self, stream: &mut Stream) -> Vec<(&Customer, &Invoice)> {
        let mut turns = Vec::new();
        for (place, customer) in self.customers.iter().enumerate() {
            turns.extend(customer.invoices.iter().map(|_| place));
        }
        stream.shuffle(&mut turns);
        let mut left = Vec::from_iter(self.customers.iter().map(|customer| customer.invoices.iter()));
        turns.into_iter().filter_map(|place| Some((&self.customers[place], left[place].next()?))).collect()
    }
}

impl Office {
    fn draw(stream: &mut Stream, firm: String, people: Vec<String>) -> Self {
        let mut today = date(stream.range(2022..=2026), stream.range(1..=12), stream.range(1..=26));
        while matches!(today.weekday(), Weekday::Saturday | Weekday::Sunday) {
            today += 1.day();
        }
        // Two who follow each other are away, so that a deputy may be away too.
        let ring = stream.sample(&Vec::from_iter(0..STAFF), STAFF);
        let employee = |(place, name): (usize, String)| {
            let turn = ring.iter().position(|&other| other == place).unwrap_or_default();
            let code = format!("{}{}", name.replace(|letter: char| !letter.is_uppercase(), ""), place + 1);
            Employee { name, code, is_away: turn < 2, deputy: ring[(turn + 1) % STAFF] }
        };
        Self {
            firm,
            town: stream.pick(&TOWNS),
            today,
            staff: people.into_iter().enumerate().map(employee).collect(),
            min_debt: 5_000 * stream.range(16..=30),
            large_debt: 10_000 * stream.range(22..=32),
            small_balance: 2_500 * stream.range(6..=12),
            grace_days: stream.range(3..=10),
            late_days: stream.range(25..=40),
            warning_days: stream.range(50..=70),
            max_reminders: stream.range(1..=2),
            max_rows: stream.range(2..=3),
            loyal_year: stream.range(2010..=2016),
            fee_percent: stream.range(2..=8),
            flat_fee: 50 * stream.range(9..=39),
        }
    }
}

impl Customer {
    fn draw(stream: &mut Stream, id: String, firm: &str, person: &str, office: &Office) -> Self {
        let (given_name, surname) = person.split_once(' ').unwrap_or_default();
        Self {
            id,
            firm: firm.into(),
            town: stream.pick(&TOWNS),
            title: stream.pick(&TITLES),
            given_name: given_name.into(),
            surname: surname.into(),
            terms: stream.pick(&TERMS),
            reminders: stream.range(0..=3),
            since: office.loyal_year + stream.range(-4..=4),
            manager: stream.range(0..=STAFF - 1),
            invoices: Vec::new(),
        }
    }

    /// Ages, balances and debts often lie on a rule's boundary, or equal each other.
    fn draw_invoices(
        &mut self,
        stream: &mut Stream,
        office: &Office,
        policy: &Policy,
        numbers: &mut BTreeSet<u32>,
    ) {
        let boundaries = [0, office.grace_days, office.late_days, office.warning_days];
        let (usual_age, usual_amount) = (stream.range(1..=45), stream.range(MIN_AMOUNT..=90_000));
        for _ in 0..stream.range(1..=6) {
            let number = stream.range(10_000..=99_999);
            let age = match stream.range(0..=9) {
                0..=2 => stream.pick(&boundaries),
                3..=4 => usual_age,
                5..=7 => stream.range(-12..=20),
                _ => stream.range(1..=95),
            };
            let amount = match stream.range(0..=9) {
                0..=2 => usual_amount,
                3 => office.small_balance,
                4..=7 => stream.range(MIN_AMOUNT..=60_000),
                _ => stream.range(MIN_AMOUNT..=240_000),
            };
            let paid = match stream.range(0..=9) {
                0 => amount,
                1..=3 => amount * stream.range(1..=9) / 1_000 * 100,
                _ => 0,
            };
            if numbers.insert(number) {
                self.invoices.push(Invoice { number, age, amount, paid, is_disputed: stream.chance(0.12) });
            }
        }
        let gap = stream.pick(&[office.min_debt, office.large_debt]) - debt(self, office, policy);
        let can_close = |invoice: &&mut Invoice| invoice.amount + gap >= invoice.paid + MIN_AMOUNT;
        if let Some(invoice) = self.invoices.iter_mut().find(can_close).filter(|_| stream.chance(0.15)) {
            invoice.amount += gap;
        }
    }
}
