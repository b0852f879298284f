//! The parts to review, among the others that the store keeps.

use jiff::ToSpan;

use super::actions::*;
use super::part::{Offer, Part, Supplier};
use super::review::Buyer;
use super::rules::{Limits, Policy};
use crate::desks::Draw;
use crate::desks::drawn::Rulebook;
use crate::desks::office::company::{Call, Firm, Plan, cells, telling_cases};
use crate::desks::table::hundredths;
use crate::task::Stream;

const KINDS: [&str; 20] = [
    "air filter",
    "ball valve",
    "bearing",
    "bushing",
    "cable gland",
    "caster",
    "coupling",
    "drive belt",
    "fuse",
    "gasket",
    "hinge",
    "hose clamp",
    "nozzle",
    "oil seal",
    "pulley",
    "relay",
    "roller",
    "shim",
    "sprocket",
    "wiper",
];
const MARKS: [&str; 6] = ["XL", "HD", "mini", "pro", "plus", "EU"];

pub struct Store {
    /// The parts to review, then a like-named one for each of the first few, and last an unrelated one.
    parts: Vec<Part>,
    listed: usize,
    limits: Limits,
}

impl Store {
    /// Adds the tables to the firm's books.
    pub fn draw(
        draw: &mut Draw,
        rulebook: &Rulebook<Policy>,
        limits: Limits,
        firm: &mut Firm,
    ) -> Option<Self> {
        let (stream, listed, like_named) = (&mut draw.stream, draw.knobs.rows, draw.knobs.distractors);
        let buyer = Buyer { policy: &rulebook.policy(), limits };
        let suppliers = Supplier::draw_all(stream, buyer.policy, like_named > 0);
        let mut parts = telling_cases(
            rulebook,
            listed,
            stream,
            |stream| Part::draw(stream, buyer, &suppliers),
            |part, policy| Buyer { policy, limits }.review(part),
        )?;
        // A mix-up shows best on a part for which something is done.
        parts.sort_by_key(|part| buyer.review(part).is_none());
        parts.extend((0..=like_named).map(|_| Part::draw_active(stream, buyer, &suppliers)));

        let mut store = Self { parts, listed, limits };
        store.name_parts(stream);
        store.number_records(stream);
        store.write(firm, &suppliers, stream);
        Some(store)
    }

    /// A part, its successor and its like-named part share a kind. Any of them may have the bare name.
    fn name_parts(&mut self, stream: &mut Stream) {
        let (listed, others) = self.parts.split_at_mut(self.listed);
        let Some((unrelated, like_named)) = others.split_last_mut() else { return };
        let kinds = stream.sample(&KINDS, listed.len() + 1);
        for (place, (part, kind)) in listed.iter_mut().chain([unrelated]).zip(kinds).enumerate() {
            let marks = stream.sample(&MARKS, 2);
            let mut names = [kind.into(), format!("{kind} {}", marks[0]), format!("{kind} {}", marks[1])];
            stream.shuffle(&mut names);
            let [own_name, successor_name, like_name] = names;
            part.name = own_name;
            if let Some(successor) = &mut part.successor {
                successor.name = successor_name;
            }
            if let Some(other) = like_named.get_mut(place) {
                other.name = like_name;
            }
        }
    }

    fn number_records(&mut self, stream: &mut Stream) {
        let mut offer_ids = OFFERS.draw_ids(stream, self.every_part().map(|part| part.offers.len()).sum());
        let mut order_ids = ORDERS.draw_ids(stream, self.every_part().map(|part| part.orders.len()).sum());
        let mut number = |part: &mut Part| {
            let mut ids = offer_ids.split_off(offer_ids.len() - part.offers.len());
            // A tie goes to the part's first offer, which must therefore have its lowest id.
            ids.sort_unstable();
            for (offer, id) in part.offers.iter_mut().zip(ids) {
                offer.id = id;
            }
            for order in &mut part.orders {
                order.id = order_ids.pop().expect("each order has an id");
            }
        };
        for part in &mut self.parts {
            number(part);
            if let Some(successor) = &mut part.successor {
                number(successor);
            }
        }
    }

    /// A successor comes right after its part.
    fn every_part(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().flat_map(Part::with_successor)
    }

    fn write(&self, firm: &mut Firm, suppliers: &[Supplier], stream: &mut Stream) {
        let count = self.every_part().count();
        let (part_ids, usage_ids) = (PARTS.draw_ids(stream, count), USAGE.draw_ids(stream, count));
        let (mut parts, mut usage, mut offers, mut orders) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (place, part) in self.every_part().enumerate() {
            let Part { name, on_hand, reserved, quarantined, reorder_point, .. } = part;
            let (status, successor) = match part.successor {
                Some(_) => ("discontinued", part_ids[place + 1].as_str()),
                None => ("active", ""),
            };
            let id = &part_ids[place];
            parts.push(cells![id, name, on_hand, reserved, quarantined, reorder_point, status, successor]);
            usage.push(cells![usage_ids[place], name, part.usage[0], part.usage[1], part.usage[2]]);
            for Offer { id, supplier, price, lead_weeks, pack, minimum } in &part.offers {
                offers.push(cells![id, name, supplier.name, hundredths(*price), lead_weeks, pack, minimum]);
            }
            for order in &part.orders {
                let supplier = &part.offers[stream.range(0..=part.offers.len() - 1)].supplier;
                let due = firm.today + order.due_in.days();
                orders.push(cells![order.id, name, supplier.name, order.units, due, order.status]);
            }
        }
        let supplier_row = |(id, supplier): (String, &Supplier)| {
            let Supplier { name, standing, rating, days_to_pay, km, since } = supplier;
            cells![id, name, standing.word(), rating, days_to_pay, km, since]
        };
        let supplier_ids = SUPPLIERS.draw_ids(stream, suppliers.len());
        let books = &mut firm.books;
        books.add(&PARTS, parts);
        books.add(&USAGE, usage);
        books.add(&OFFERS, offers);
        books.add(&SUPPLIERS, supplier_ids.into_iter().zip(suppliers).map(supplier_row));
        books.add(&ORDERS, orders);
        books.add(&APPROVALS, []);
        books.add(&REMINDERS, []);
    }

    /// In the order of the alphabet, which says nothing about them.
    pub fn names_to_review(&self) -> Vec<String> {
        let mut names = Vec::from_iter(self.parts[..self.listed].iter().map(|part| part.name.clone()));
        names.sort_unstable();
        names
    }

    pub fn plan(&self, policy: &Policy) -> Plan {
        let buyer = Buyer { policy, limits: self.limits };
        self.parts[..self.listed].iter().map(|part| buyer.calls(part)).collect()
    }

    /// Reviews the first part's like-named one in its place.
    pub fn mix_up(&self, policy: &Policy) -> Option<Plan> {
        let like_named = self.parts[self.listed..self.parts.len() - 1].first()?;
        let mut plan = self.plan(policy);
        plan[0] = Buyer { policy, limits: self.limits }.calls(like_named);
        Some(plan)
    }

    /// Orders a part that was not to be reviewed.
    pub fn stray(&self) -> Call {
        let offer = &self.parts[self.parts.len() - 1].offers[0];
        PLACE_ORDER.call(cells![offer.id, offer.minimum])
    }
}
