//! Plants the cases that the rules on whole invoices decide.

use std::ops::RangeInclusive;

use super::inbox::{Office, account, draw_offer};
use super::payables::{BankChange, CreditNote, Line, Order};
use crate::desks::office::names;

impl Office<'_> {
    /// The cases that change an amount, among the first `paid` invoices.
    pub fn plant_amounts(&mut self, paid: usize) {
        let places = Vec::from_iter(0..paid);
        if self.policy.extras.is_some() {
            let petty = self.payables.limits.petty;
            for (place, share) in self.stream.sample(&places, 2).into_iter().zip([40..=100, 110..=300]) {
                self.add_extra(place, petty, share);
            }
        }
        if self.policy.tax.is_some() {
            for (place, sign) in self.stream.sample(&places, 2).into_iter().zip([-1, 1]) {
                self.payables.invoices[place].tax_percent += sign * self.stream.range(1..=2);
            }
        }
        if self.policy.discount.is_some() {
            // Each offer ends on the run's day or just misses it: by both dates, or by the invoice's alone.
            for (place, (missed_by, lag)) in
                self.stream.sample(&places, 3).into_iter().zip([(0, 0), (1, 0), (2, 3)])
            {
                let offer = draw_offer(self.stream);
                let invoice = &mut self.payables.invoices[place];
                (invoice.offer, invoice.day) = (Some(offer), -offer.days - missed_by);
                move_delivery(&mut self.payables.orders[invoice.order], invoice.day + lag);
            }
        }
        if self.policy.credit.is_some() {
            let place = self.stream.pick(&places);
            let invoice = self.payables.invoices[place].clone();
            let note = CreditNote {
                number: self.document_number(self.payables.orders[invoice.order].supplier),
                invoice: place,
                day: self.stream.range(invoice.day + 4..=0),
                line: Line { units: self.stream.range(2..=3), ..self.stream.pick(&invoice.lines) },
                handling_fee: 100 * self.stream.range(2..=5),
            };
            self.payables.credit_notes.push(note);
        }
    }

    /// A line that nobody ordered, whose amount is a `share` of `petty`, in percent.
    fn add_extra(&mut self, place: usize, petty: i64, share: RangeInclusive<i64>) {
        let description = names::goods(self.stream, 1)[0];
        let (code, units) = (self.item_code(description), self.stream.range(10..=16));
        let price = petty * self.stream.range(share) / 100 / units / 50 * 50;
        let lines = &mut self.payables.invoices[place].lines;
        lines.insert(self.stream.range(0..=lines.len()), Line { code, description, units, price });
    }

    /// The cases that may stop a payment, in the invoices from `first` on. Each rule's variants disagree on its
    /// two documents.
    pub fn plant_stops(&mut self, first: usize) {
        let mut next = first;
        if self.policy.copies.is_some() {
            self.plant_copy(next, true);
            self.plant_copy(next + 1, false);
            next += 2;
        }
        if self.policy.bank.is_some() {
            self.plant_bank_change(next, true);
            self.plant_bank_change(next + 1, false);
            next += 2;
        }
        if self.policy.holds.is_some() {
            for (invoice, lag) in self.payables.invoices[next..].iter().zip([-3..=0, 1..=4]) {
                self.payables.orders[invoice.order].held_since = Some(invoice.day + self.stream.range(lag));
            }
            let open_order = self.payables.orders.len() - 1;
            self.payables.orders[open_order].held_since = Some(self.stream.range(-20..=-1));
            next += 2;
        }
        if self.policy.duplicates.is_some() {
            let mut twin = self.payables.invoices[next].clone();
            twin.day += self.stream.pick(&[-3, -2, 2, 3]);
            for line in &mut twin.lines {
                line.units -= self.stream.range(1..=3);
            }
            self.payables.invoices.push(twin);
        }
    }

    fn plant_copy(&mut self, place: usize, is_requested: bool) {
        let supplier = self.payables.orders[self.payables.invoices[place].order].supplier;
        let other_number = self.document_number(supplier);
        let invoice = &mut self.payables.invoices[place];
        let age =
            self.payables.limits.copy_age + self.stream.range(if is_requested { -4..=-1 } else { 0..=3 });
        (invoice.is_copy, invoice.day) = (true, -age);
        move_delivery(&mut self.payables.orders[invoice.order], invoice.day + self.stream.range(-4..=4));
        self.payables.requested_copies.push(if is_requested { invoice.number.clone() } else { other_number });
    }

    fn plant_bank_change(&mut self, place: usize, is_confirmed: bool) {
        let invoice = &mut self.payables.invoices[place];
        invoice.account = account(self.stream);
        let supplier = self.payables.orders[invoice.order].supplier;
        let age =
            self.payables.limits.notice_days + self.stream.range(if is_confirmed { -4..=-1 } else { 0..=5 });
        // The same supplier has another change, which a match by name alone would take.
        self.payables.bank_changes.extend([
            BankChange { supplier, account: invoice.account.clone(), day: -age, is_confirmed },
            BankChange {
                supplier,
                account: account(self.stream),
                day: -self.stream.range(5..=40),
                is_confirmed: !is_confirmed,
            },
        ]);
    }
}

/// Shifts all of an order's dates, so that its last arrival is on `day`.
fn move_delivery(order: &mut Order, day: i64) {
    let arrivals = Vec::from_iter(order.items.iter_mut().flat_map(|item| &mut item.arrivals));
    let shift = day - arrivals.iter().map(|arrival| arrival.day).max().unwrap_or(day);
    order.promised += shift;
    for arrival in arrivals {
        arrival.day += shift;
    }
}
