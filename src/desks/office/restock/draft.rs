//! Draws suppliers and parts.
//!
//! What would give a buyer pause, such as a suspended supplier, is drawn only where a rule deals with it.

use super::part::{Offer, Order, Part, Standing, Supplier};
use super::review::Buyer;
use super::rules::{Policy, Trigger};
use crate::desks::office::names;
use crate::task::Stream;

const SUPPLIER_COUNT: usize = 6;
/// At most two suppliers are ever barred, so one offer is always left.
const OFFERS_PER_PART: usize = 3;

impl Supplier {
    pub fn draw_all(stream: &mut Stream, policy: &Policy, has_sister_firm: bool) -> Vec<Self> {
        let mut firms = names::firms(stream, SUPPLIER_COUNT);
        if has_sister_firm {
            firms[1] = names::sister_firm(stream, &firms[0]);
        }
        let mut standings = [Standing::Approved; SUPPLIER_COUNT];
        if policy.barred.is_some() {
            standings[..Standing::ALL.len()].copy_from_slice(&Standing::ALL);
            stream.shuffle(&mut standings);
        }
        let terms = stream.sample(&[14, 21, 30, 45, 60, 90], SUPPLIER_COUNT);
        // A rule on ties needs suppliers that share a rating.
        let ratings: &[i64] = if policy.tie.is_some() { &[4, 5, 5, 5] } else { &[3, 4, 5] };
        let supplier = |(place, name): (usize, String)| Self {
            name: name.into(),
            standing: standings[place],
            rating: stream.pick(ratings),
            days_to_pay: terms[place],
            km: 10 * stream.range(2..=90),
            since: stream.range(2001..=2024),
        };
        firms.into_iter().enumerate().map(supplier).collect()
    }
}

impl Part {
    /// One that may be discontinued.
    pub fn draw(stream: &mut Stream, buyer: Buyer, suppliers: &[Supplier]) -> Self {
        let part = Self::draw_active(stream, buyer, suppliers);
        if buyer.policy.discontinued.is_none() || stream.chance(0.8) {
            return part;
        }
        let successor = Some(Box::new(Self::draw_active(stream, buyer, suppliers)));
        // No rule says what becomes of a discontinued part's held units and orders, so it has none.
        Self { reserved: 0, quarantined: 0, orders: Vec::new(), successor, ..part }
    }

    pub fn draw_active(stream: &mut Stream, buyer: Buyer, suppliers: &[Supplier]) -> Self {
        let (policy, weekly) = (buyer.policy, stream.range(12..=32));
        // Stock lies on both sides of what the rule calls low.
        let most_weeks = if policy.trigger == Some(Trigger::LeadDemand) { 6 } else { 3 };
        let mut part = Self {
            on_hand: stream.range(weekly / 2..=most_weeks * weekly),
            usage: [(); 3].map(|()| weekly + stream.range(-9..=9)),
            offers: draw_offers(stream, policy, suppliers),
            ..Self::default()
        };
        if policy.held.is_some() {
            part.reserved = stream.range(0..=part.on_hand / 2);
            // It is even, as one rule halves it.
            part.quarantined = 2 * stream.range(0..=part.on_hand / 4);
        }
        if policy.inbound.is_some() {
            part.orders = (0..stream.range(0..=2)).map(|_| Order::draw(stream)).collect();
        }
        let margin = match policy.trigger {
            Some(_) if stream.chance(0.2) => 0,
            Some(_) => stream.range(-12..=30),
            None => stream.range(5..=30),
        };
        part.reorder_point = (buyer.position(&part) + margin).max(1);
        part
    }
}

/// Speed tends to cost more. Prices lie close together, so that offers sometimes tie.
fn draw_offers(stream: &mut Stream, policy: &Policy, suppliers: &[Supplier]) -> Vec<Offer> {
    let list_price = 10 * stream.range(35..=90);
    let mut offers = Vec::new();
    for supplier in stream.sample(suppliers, OFFERS_PER_PART) {
        let (lot, lead_weeks) = (stream.pick(&[5, 10, 12, 20, 25]), stream.range(2..=6));
        let pack = if policy.packs.is_some() { lot } else { 1 };
        offers.push(Offer {
            id: String::new(),
            supplier,
            price: list_price + 20 * (stream.range(0..=3) - lead_weeks),
            lead_weeks,
            pack,
            minimum: if policy.minimum.is_some() { lot * stream.pick(&[1, 2, 3, 4, 6, 10]) } else { pack },
        });
    }
    offers
}

impl Order {
    fn draw(stream: &mut Stream) -> Self {
        let status = if stream.chance(0.7) { "open" } else { stream.pick(&["received", "cancelled"]) };
        let due_in = if status == "received" { stream.range(-20..=-1) } else { stream.range(-12..=16) };
        Self { id: String::new(), units: 5 * stream.range(2..=9), due_in, status }
    }
}
