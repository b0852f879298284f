//! Draws the orders and the documents of a run, with a case for each drawn rule to decide.

use jiff::civil::date;

use super::departures::{PRICINGS, Pricing, SHIPMENTS, Shipment, billed_price, deal, draw_arrivals};
use super::layouts::Layout;
use super::payables::{Invoice, Item, Limits, Line, Offer, Order, Payables, Supplier};
use super::rules::Policy;
use crate::desks::office::names;
use crate::task::Stream;

/// No rule stops this many invoices, so that the rules on amounts have some to show in.
const MIN_PAID: usize = 4;
/// Orders that nobody has billed yet.
const OPEN_ORDERS: usize = 2;
/// From this level one invoice runs on to a second page.
const LONG_FROM_LEVEL: u8 = 7;
const STREETS: [&str; 6] =
    ["Mill Road", "Dock Street", "Canal Way", "Depot Lane", "Park Avenue", "Union Street"];
const TOWNS: [&str; 6] = ["Akron", "Camden", "Erie", "Salem", "Toledo", "Reno"];

pub fn has_room(policy: &Policy, documents: usize) -> bool {
    MIN_PAID + stoppable_documents(policy) <= documents
}

/// Each rule that stops invoices takes two, and a credit note is a document itself.
fn stoppable_documents(policy: &Policy) -> usize {
    let stops =
        [policy.duplicates.is_some(), policy.copies.is_some(), policy.bank.is_some(), policy.holds.is_some()];
    2 * stops.into_iter().filter(|&is_drawn| is_drawn).count() + usize::from(policy.credit.is_some())
}

pub fn draw(
    stream: &mut Stream,
    policy: &Policy,
    layouts: &[&'static Layout],
    level: u8,
    documents: usize,
) -> Payables {
    let paid = documents - stoppable_documents(policy);
    let billed = documents - usize::from(policy.duplicates.is_some()) - usize::from(policy.credit.is_some());
    let mut office = Office::new(stream, policy, layouts, documents);
    let mut line_counts = Vec::from_iter((0..billed).map(|_| office.stream.range(2..=3)));
    if level >= LONG_FROM_LEVEL {
        line_counts[office.stream.range(0..=paid - 1)] = office.stream.range(18..=21);
    }
    for counts in [&line_counts[..paid], &line_counts[paid..]] {
        office.add_invoices(counts);
    }
    for _ in 0..OPEN_ORDERS {
        let day = office.stream.range(-9..=-1);
        office.add_order(day, &[(Pricing::Agreed, Shipment::Whole); 2]);
    }
    office.plant_amounts(paid);
    office.plant_stops(paid);
    office.payables
}

pub struct Office<'a> {
    pub stream: &'a mut Stream,
    pub policy: &'a Policy,
    pub payables: Payables,
    /// Unused numbers for orders, documents and items.
    serials: Vec<u32>,
}

impl<'a> Office<'a> {
    fn new(
        stream: &'a mut Stream,
        policy: &'a Policy,
        layouts: &[&'static Layout],
        documents: usize,
    ) -> Self {
        let mut firms = names::firms(stream, documents / 2 + 2);
        let buyer = firms.remove(0);
        let supplier = |(name, &layout)| Supplier {
            name,
            address: format!("{} {}, {}", stream.range(2..=98), stream.pick(&STREETS), stream.pick(&TOWNS)),
            layout,
            account: account(stream),
            terms_days: stream.pick(&[30, 35, 40, 45, 60]),
            tax_percent: stream.range(5..=9),
        };
        let suppliers = firms.into_iter().zip(layouts.iter().cycle()).map(supplier).collect();
        let payables = Payables {
            run: date(stream.range(2021..=2026), stream.range(1..=12), stream.range(1..=28)),
            buyer,
            limits: draw_limits(stream),
            suppliers,
            orders: Vec::new(),
            invoices: Vec::new(),
            credit_notes: Vec::new(),
            bank_changes: Vec::new(),
            requested_copies: Vec::new(),
        };
        let serials = stream.sample(&Vec::from_iter(100..1000), 200);
        Self { stream, policy, payables, serials }
    }

    fn serial(&mut self) -> u32 {
        self.serials.pop().expect("a run takes fewer numbers than were drawn")
    }

    pub fn document_number(&mut self, supplier: usize) -> String {
        let words = self.payables.suppliers[supplier].name.split(' ');
        let initials = String::from_iter(words.map(|word| &word[..1]));
        format!("{initials}-{}{}", self.serial(), self.stream.range(0..=9))
    }

    /// Deals every departure that the rules decide among these invoices' lines.
    fn add_invoices(&mut self, line_counts: &[usize]) {
        let total: usize = line_counts.iter().sum();
        let pricings = deal(self.stream, self.policy.price.map(|_| &PRICINGS[..]), Pricing::Agreed, total);
        let shipments =
            deal(self.stream, self.policy.quantity.map(|_| &SHIPMENTS[..]), Shipment::Whole, total);
        let mut cases = pricings.into_iter().zip(shipments);
        for &count in line_counts {
            let day = self.stream.range(-22..=-5);
            let delivery_day = day + self.stream.range(-4..=4);
            let lines = self.add_order(delivery_day, &Vec::from_iter(cases.by_ref().take(count)));
            let order = self.payables.orders.len() - 1;
            let place = self.payables.orders[order].supplier;
            let number = self.document_number(place);
            let (supplier, stream) = (&self.payables.suppliers[place], &mut *self.stream);
            self.payables.invoices.push(Invoice {
                number,
                order,
                day,
                lines,
                freight: if stream.chance(0.9) { 25 * stream.range(80..=560) } else { 0 },
                tax_percent: if self.policy.tax.is_some() { supplier.tax_percent } else { 0 },
                offer: (self.policy.discount.is_some() && stream.chance(0.7)).then(|| draw_offer(stream)),
                account: supplier.account.clone(),
                is_copy: false,
            });
        }
    }

    /// Returns the lines that bill it.
    fn add_order(&mut self, delivery_day: i64, cases: &[(Pricing, Shipment)]) -> Vec<Line> {
        let (mut items, mut lines) = (Vec::new(), Vec::new());
        let last_to_arrive = self.stream.range(0..=cases.len() - 1);
        for (place, description) in names::goods(self.stream, cases.len()).into_iter().enumerate() {
            let code = self.item_code(description);
            let ((pricing, shipment), stream, limits) =
                (cases[place], &mut *self.stream, &self.payables.limits);
            // An even percentage of half dollars is whole cents, so a price can lie exactly at the tolerance.
            let (units, agreed) = (stream.range(10..=40), 50 * stream.range(24..=150));
            let day = delivery_day - if place == last_to_arrive { 0 } else { stream.range(0..=3) };
            let ordered = units + if stream.chance(0.25) { stream.range(4..=10) } else { 0 };
            let arrivals = draw_arrivals(stream, shipment, units, day, limits);
            items.push(Item { code: code.clone(), units: ordered, price: agreed, arrivals });
            lines.push(Line {
                code,
                description,
                units,
                price: billed_price(stream, pricing, agreed, limits),
            });
        }
        let order = Order {
            number: format!("PO-{}", self.serial()),
            supplier: self.payables.orders.len() % self.payables.suppliers.len(),
            items,
            promised: delivery_day + self.stream.range(-5..=3),
            held_since: None,
        };
        self.payables.orders.push(order);
        lines
    }

    pub fn item_code(&mut self, description: &str) -> String {
        format!("{}{}", description[..1].to_uppercase(), self.serial())
    }
}

fn draw_limits(stream: &mut Stream) -> Limits {
    Limits {
        copy_age: stream.range(10..=18),
        notice_days: stream.range(10..=21),
        petty: 2500 * stream.range(12..=20),
        tolerance_percent: 2 * stream.range(1..=4),
        markup: 5 * stream.range(4..=16),
        shortfall: stream.range(2..=3),
        freight_cap: 500 * stream.range(8..=15),
        free_from: 10_000 * stream.range(22..=30),
        freight_percent: stream.range(2..=3),
        late_percent: stream.range(2..=6),
        late_fee: 100 * stream.range(4..=15),
        grace_days: stream.range(2..=3),
    }
}

pub fn account(stream: &mut Stream) -> String {
    format!("{}-{}", stream.range(10..=99), stream.range(10_000..=99_999))
}

pub fn draw_offer(stream: &mut Stream) -> Offer {
    Offer { percent: stream.range(1..=3), days: stream.pick(&[7, 10, 12, 14, 15, 20]) }
}
