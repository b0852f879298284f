//! Reviews the parts through the tools.

use jiff::civil::Date;

use super::actions::*;
use super::part::{Offer, Order, Part, Standing, Supplier};
use super::review::Buyer;
use super::rules::{Approval, Demand, Discontinued, Held, Limits, Packs, Policy, Safety, Sourcing, Target};
use crate::desks::office::company::{Clerk, Fields, Record, cells, cents};
use crate::desks::table::hundredths;

/// The tables that are listed once, for all parts.
struct Lists {
    parts: Vec<Record>,
    usage: Vec<Record>,
    suppliers: Vec<Record>,
    open_orders: Vec<Record>,
}

pub fn work(clerk: &mut Clerk, names: &[String], policy: &Policy, limits: Limits, today: Date) {
    let buyer = Buyer { policy, limits };
    let needs_suppliers =
        policy.barred.is_some() || policy.tie.is_some() || policy.sourcing == Sourcing::BestRated;
    let lists = Lists {
        parts: clerk.search(&PARTS, ""),
        usage: clerk.search(&USAGE, ""),
        suppliers: if needs_suppliers { clerk.search(&SUPPLIERS, "") } else { Vec::new() },
        open_orders: if policy.inbound.is_some() { clerk.search(&ORDERS, "open") } else { Vec::new() },
    };
    for name in names {
        let listed = with(&lists.parts, "name", name).next().expect("each listed part is stocked");
        let successor = with(&lists.parts, "id", listed.get("successor")).next();
        let (record, carried) = match policy.discontinued.zip(successor) {
            None => (listed, 0),
            Some((Discontinued::Dropped, _)) => continue,
            Some((Discontinued::Succeeded, successor)) => (successor, 0),
            Some((Discontinued::UsedUp, successor)) => (successor, listed.number("on_hand")),
        };
        let part = lists.part(record, &clerk.search(&OFFERS, record.get("name")), today);
        for order in part.orders.iter().filter(|order| buyer.chases(order)) {
            clerk.act(CHASE.call(cells![order.id]));
        }
        restock(clerk, buyer, &part, carried);
    }
}

fn restock(clerk: &mut Clerk, buyer: Buyer, part: &Part, carried: i64) {
    let offer = &part.offers[buyer.choose(&part.offers).expect("an offer is always left")];
    if !buyer.is_due(part, offer, buyer.position(part) + carried) {
        return;
    }
    let needed = clerk.calc(&units_needed(buyer, part, offer, carried));
    let Some(units) = buyer.with_minimum(needed.parse().expect("the units are whole"), offer) else { return };
    let value = match buyer.policy.approval {
        None | Some(Approval::Units) => 0,
        Some(Approval::Value | Approval::ValueOrSlow) => {
            cents(&clerk.calc(&format!("{units}*{}", hundredths(offer.price))))
                .expect("the value is whole cents")
        }
    };
    let action = if buyer.needs_approval(offer, units, value) { &ASK_APPROVAL } else { &PLACE_ORDER };
    clerk.act(action.call(cells![offer.id, units]));
}

fn with<'a>(records: &'a [Record], column: &str, value: &str) -> impl Iterator<Item = &'a Record> {
    records.iter().filter(move |record| record.get(column) == value)
}

impl Lists {
    fn part(&self, record: &Record, offers: &[Record], today: Date) -> Part {
        let name = record.get("name");
        let usage = with(&self.usage, "part", name).next().expect("each part has its usage");
        let order = |order: &Record| Order {
            id: order.id().into(),
            units: order.number("units"),
            due_in: (order.date("due") - today).get_days().into(),
            status: "open",
        };
        Part {
            name: name.into(),
            on_hand: record.number("on_hand"),
            reserved: record.number("reserved"),
            quarantined: record.number("quarantined"),
            reorder_point: record.number("reorder_point"),
            usage: ["last_week", "2_weeks_ago", "3_weeks_ago"].map(|column| usage.number(column)),
            offers: with(offers, "part", name).map(|offer| self.offer(offer)).collect(),
            orders: with(&self.open_orders, "part", name).map(order).collect(),
            successor: None,
        }
    }

    fn offer(&self, record: &Record) -> Offer {
        Offer {
            id: record.id().into(),
            supplier: with(&self.suppliers, "name", record.get("supplier"))
                .next()
                .map(supplier)
                .unwrap_or_default(),
            price: record.cents("price"),
            lead_weeks: record.number("lead_weeks"),
            pack: record.number("pack"),
            minimum: record.number("minimum"),
        }
    }
}

fn supplier(record: &Record) -> Supplier {
    let standing = Standing::ALL.into_iter().find(|standing| standing.word() == record.get("status"));
    Supplier {
        name: record.get("name").into(),
        standing: standing.expect("each status is a standing"),
        rating: record.number("rating"),
        days_to_pay: record.number("days_to_pay"),
        km: record.number("km"),
        since: record.number("since"),
    }
}

/// The target less the position, in whole packs, as an expression for the calculator.
fn units_needed(buyer: Buyer, part: &Part, offer: &Offer, carried: i64) -> String {
    let (units, pack) =
        (format!("{}-({})", target(buyer, part, offer), position(buyer, part, carried)), offer.pack);
    match buyer.policy.packs {
        None => units,
        Some(Packs::Up) => format!("{pack}*ceil(({units})/{pack})"),
        Some(Packs::Down) => format!("{pack}*floor(({units})/{pack})"),
        Some(Packs::Nearest) => format!("{pack}*floor(({units})/{pack}+1/2)"),
    }
}

fn target(Buyer { policy, limits }: Buyer, part: &Part, offer: &Offer) -> String {
    let [last, second, third] = part.usage;
    let (weeks, total) = (format!("{last},{second},{third}"), format!("{last}+{second}+{third}"));
    let demand = match policy.demand {
        Demand::LastWeek => last.to_string(),
        Demand::Mean => format!("ceil(({total})/3)"),
        Demand::MeanRoundedDown => format!("floor(({total})/3)"),
        Demand::Highest => format!("max({weeks})"),
        Demand::Median => format!("({total}-max({weeks})-min({weeks}))"),
    };
    let target = match policy.target {
        Target::Cover => format!("{demand}*{}", limits.cover_weeks),
        Target::LeadAndReview => format!("{demand}*({}+{})", offer.lead_weeks, limits.review_weeks),
        Target::TwiceLead => format!("{demand}*2*{}", offer.lead_weeks),
    };
    match policy.safety {
        None => target,
        Some(Safety::Units) => format!("{target}+{}", limits.safety_units),
        Some(Safety::OneWeek) => format!("{target}+{demand}"),
        Some(Safety::Spread) => format!("{target}+max({weeks})-min({weeks})"),
    }
}

fn position(buyer: Buyer, part: &Part, carried: i64) -> String {
    let Part { on_hand, reserved, quarantined, .. } = part;
    let mut sum = match buyer.policy.held {
        None => on_hand.to_string(),
        Some(Held::Reserved) => format!("{on_hand}-{reserved}"),
        Some(Held::Quarantined) => format!("{on_hand}-{quarantined}"),
        Some(Held::Both) => format!("{on_hand}-{reserved}-{quarantined}"),
        Some(Held::ReservedAndHalf) => format!("{on_hand}-{reserved}-{quarantined}/2"),
    };
    for order in part.orders.iter().filter(|order| buyer.counts(order)) {
        sum += &format!("+{}", order.units);
    }
    if carried > 0 {
        sum += &format!("+{carried}");
    }
    sum
}
