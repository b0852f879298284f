//! How an invoice's line may depart from its order and from what arrived.

use super::payables::{Arrival, Limits};
use crate::task::Stream;

/// How a line's price departs from the order's.
#[derive(Clone, Copy)]
pub enum Pricing {
    Agreed,
    Lower,
    AtTolerance,
    OverTolerance,
    FarOver,
}

/// How a line's goods came.
#[derive(Clone, Copy, PartialEq)]
pub enum Shipment {
    Whole,
    Split,
    NearlyWhole,
    Short,
    Damaged,
    Surplus,
}

pub const PRICINGS: [Pricing; 4] =
    [Pricing::Lower, Pricing::AtTolerance, Pricing::OverTolerance, Pricing::FarOver];
pub const SHIPMENTS: [Shipment; 5] =
    [Shipment::Split, Shipment::NearlyWhole, Shipment::Short, Shipment::Damaged, Shipment::Surplus];

/// `count` cases in random order, among them each of `departures` as far as there is room.
pub fn deal<T: Copy>(stream: &mut Stream, departures: Option<&[T]>, usual: T, count: usize) -> Vec<T> {
    let departures = departures.unwrap_or_default();
    let mut cases = stream.sample(departures, count);
    while cases.len() < count {
        cases.push(if !departures.is_empty() && stream.chance(0.25) {
            stream.pick(departures)
        } else {
            usual
        });
    }
    stream.shuffle(&mut cases);
    cases
}

pub fn billed_price(stream: &mut Stream, pricing: Pricing, agreed: i64, limits: &Limits) -> i64 {
    let tolerance = agreed * limits.tolerance_percent / 100;
    match pricing {
        Pricing::Agreed => agreed,
        Pricing::Lower => agreed - stream.range(10..=150),
        Pricing::AtTolerance => agreed + tolerance,
        Pricing::OverTolerance => agreed + tolerance + stream.range(1..=9),
        Pricing::FarOver => agreed + tolerance + stream.range(80..=400),
    }
}

pub fn draw_arrivals(
    stream: &mut Stream,
    shipment: Shipment,
    billed: i64,
    day: i64,
    limits: &Limits,
) -> Vec<Arrival> {
    let units = match shipment {
        Shipment::NearlyWhole => billed - limits.shortfall,
        Shipment::Short => billed - limits.shortfall - stream.range(1..=3),
        Shipment::Surplus => billed + stream.range(1..=4),
        Shipment::Whole | Shipment::Split | Shipment::Damaged => billed,
    };
    let damaged = if shipment == Shipment::Damaged { stream.range(1..=4) } else { 0 };
    if shipment != Shipment::Split {
        return vec![Arrival { day, units, damaged }];
    }
    let early = Arrival { day: day - stream.range(1..=4), units: stream.range(3..=units - 4), damaged };
    let rest = Arrival { day, units: units - early.units, damaged };
    vec![early, rest]
}
