//! A bill with graduated prices.

use serde_json::json;

use super::{Algorithm, Mutation, ValueError, Variant, integers};
use crate::task::Stream;

const IDLE_DAY_REFUSED: Mutation = Mutation::new("idle day refused", "units < 0", "units <= 0");
const ALLOWANCE_REFUNDED: Mutation = Mutation::new(
    "allowance refunded",
    "max(sum(daily_units) - FREE_UNITS, 0)",
    "sum(daily_units) - FREE_UNITS",
);
const TIER_ENDS_EARLY: Mutation =
    Mutation::new("tier ends early", "min(billable, CHEAP_UNITS)", "min(billable, CHEAP_UNITS - FREE_UNITS)");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "usage_cost",
    template: include_str!("usage_cost.py"),
    mutations: [IDLE_DAY_REFUSED, ALLOWANCE_REFUNDED, TIER_ENDS_EARLY],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let (free_units, cheap_units): (i64, i64) = (stream.range(5..=15), stream.range(16..=30));
    let (low_price, high_price): (i64, i64) = (stream.range(2..=6), stream.range(7..=15));
    let constants = json!({"FREE_UNITS": free_units, "CHEAP_UNITS": cheap_units, "LOW_PRICE": low_price, "HIGH_PRICE": high_price});
    let arguments = |stream: &mut Stream| (integers(stream, 0..=7, -1..=20),);
    let edges =
        vec![(vec![],), (vec![60, -1],), (vec![free_units + 1],), (vec![free_units + cheap_units + 1],)];
    Variant::new(constants, arguments, edges, move |(days,), bug| {
        if days.iter().any(|&units| units < i64::from(bug == Some(IDLE_DAY_REFUSED))) {
            return Err(ValueError);
        }
        let excess = days.iter().sum::<i64>() - free_units;
        let billable = if bug == Some(ALLOWANCE_REFUNDED) { excess } else { excess.max(0) };
        let cheap = billable.min(cheap_units - if bug == Some(TIER_ENDS_EARLY) { free_units } else { 0 });
        Ok(cheap * low_price + (billable - cheap) * high_price)
    })
}
