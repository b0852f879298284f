//! The tickets, with the orders, customers and stock behind them.

use jiff::ToSpan;

use super::actions::*;
use super::claim::Claim;
use super::rules::{Limits, Policy};
use crate::desks::Draw;
use crate::desks::drawn::Rulebook;
use crate::desks::office::company::{Call, Firm, Plan, cells, telling_cases};
use crate::desks::office::names;
use crate::desks::table::hundredths;
use crate::task::Stream;

const CLOSED_TICKETS: usize = 2;

pub struct Queue {
    /// The open tickets, the closed ones, and then the purchases that no ticket is about.
    purchases: Vec<Purchase>,
    open: usize,
    limits: Limits,
}

struct Purchase {
    claim: Claim<'static>,
    customer: String,
    item: &'static str,
    order: String,
    ticket: Option<String>,
}

impl Queue {
    /// Adds the tables to the firm's books.
    pub fn draw(
        draw: &mut Draw,
        rulebook: &Rulebook<Policy>,
        limits: Limits,
        firm: &mut Firm,
    ) -> Option<Self> {
        let (stream, open, policy) = (&mut draw.stream, draw.knobs.rows, rulebook.policy());
        let draw_claim = |stream: &mut Stream| Claim::draw(stream, &policy, limits);
        let mut claims =
            telling_cases(rulebook, open, stream, draw_claim, |claim, policy| claim.settle(policy, limits))?;
        claims.extend((0..CLOSED_TICKETS).map(|_| draw_claim(stream)));

        let tickets = TICKETS.draw_ids(stream, claims.len());
        let mut orders = ORDERS.draw_ids(stream, claims.len() + 2 * draw.knobs.distractors);
        let people = names::people(stream, claims.len()).into_iter().zip(names::goods(stream, claims.len()));
        let mut purchases = Vec::new();
        for ((claim, ticket), (customer, item)) in claims.into_iter().zip(tickets).zip(people) {
            purchases.push(Purchase { claim, customer, item, order: orders.pop()?, ticket: Some(ticket) });
        }
        for place in 0..draw.knobs.distractors {
            let Purchase { claim: meant, item, .. } = purchases[place];
            let mut customer = names::namesake(stream, &purchases[place].customer);
            if stream.chance(0.5) {
                std::mem::swap(&mut customer, &mut purchases[place].customer);
            }
            let claim = Claim { on_hand: meant.on_hand, ..draw_claim(stream) };
            purchases.push(Purchase { claim, customer, item, order: orders.pop()?, ticket: None });
        }
        // Some customers bought another item too.
        for _ in 0..draw.knobs.distractors {
            let (buyer, other) = (&purchases[stream.range(0..=open - 1)], &purchases[open]);
            let claim = Claim { tier: buyer.claim.tier, returns: buyer.claim.returns, ..draw_claim(stream) };
            let (customer, item) = (buyer.customer.clone(), other.item);
            purchases.push(Purchase { claim, customer, item, order: orders.pop()?, ticket: None });
        }
        let queue = Self { purchases, open, limits };
        queue.write(firm, draw.knobs.distractors, stream);
        Some(queue)
    }

    fn write(&self, firm: &mut Firm, namesakes: usize, stream: &mut Stream) {
        let day = |age: i64| firm.today - age.days();
        let (mut tickets, mut orders, mut refunds) = (Vec::new(), Vec::new(), Vec::new());
        let refund_ids = REFUNDS.draw_ids(stream, self.purchases.len());
        for (place, Purchase { claim, customer, item, order, ticket }) in self.purchases.iter().enumerate() {
            if let Some(ticket) = ticket {
                let wants = if claim.wants_replacement { "replacement" } else { "refund" };
                let status = if place < self.open { "open" } else { "closed" };
                tickets.push(cells![
                    ticket,
                    day(claim.ticket_age),
                    customer,
                    item,
                    claim.units,
                    claim.problem,
                    wants,
                    status
                ]);
            }
            let [price, coupon, shipping] = [claim.price, claim.coupon, claim.shipping].map(hundredths);
            let (placed, delivered) = (day(claim.order_age), day(claim.delivery_age));
            orders.push(cells![
                order,
                customer,
                item,
                claim.ordered_units,
                price,
                coupon,
                shipping,
                claim.kind,
                placed,
                delivered
            ]);
            if let Some(method) = claim.earlier_method {
                refunds.push(cells![refund_ids[place], order, price, method]);
            }
        }
        let with_tickets = self.open + CLOSED_TICKETS;
        let customers = CUSTOMERS.draw_ids(stream, with_tickets + namesakes).into_iter().zip(&self.purchases);
        let stock = STOCK.draw_ids(stream, with_tickets).into_iter().zip(&self.purchases);
        let books = &mut firm.books;
        books.add(&TICKETS, tickets);
        books.add(&ORDERS, orders);
        books.add(
            &CUSTOMERS,
            customers.map(|(id, each)| cells![id, each.customer, each.claim.tier, each.claim.returns]),
        );
        books.add(&STOCK, stock.map(|(id, each)| cells![id, each.item, each.claim.on_hand]));
        books.add(&REFUNDS, refunds);
        for table in [&SHIPMENTS, &ESCALATIONS, &REPLIES] {
            books.add(table, []);
        }
    }

    pub fn plan(&self, policy: &Policy) -> Plan {
        self.purchases[..self.open].iter().map(|each| self.settle(each, each, policy)).collect()
    }

    /// Settles the ticket of `meant` on the order and the customer of `taken`.
    fn settle(&self, meant: &Purchase, taken: &Purchase, policy: &Policy) -> Vec<Call> {
        let Claim { units, problem, wants_replacement, ticket_age, .. } = meant.claim;
        let claim = Claim { units, problem, wants_replacement, ticket_age, ..taken.claim };
        claim.settle(policy, self.limits).calls(meant.ticket.as_deref().unwrap_or_default(), &taken.order)
    }

    pub fn mix_up(&self, policy: &Policy) -> Option<Plan> {
        let namesake = self.purchases.get(self.open + CLOSED_TICKETS)?;
        let mut plan = self.plan(policy);
        plan[0] = self.settle(&self.purchases[0], namesake, policy);
        Some(plan)
    }

    /// Escalates a closed ticket.
    pub fn stray(&self) -> Call {
        ESCALATE.call(cells![self.purchases[self.open].ticket.as_deref().unwrap_or_default()])
    }
}
