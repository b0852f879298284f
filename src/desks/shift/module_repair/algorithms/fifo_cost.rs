//! Prices an order from stock, oldest lot first.

use serde_json::json;

use super::{Algorithm, Mutation, ValueError, Variant, list};
use crate::task::Stream;

const UNTOUCHED_LOTS_CHARGED: Mutation = Mutation::new("untouched lots charged", "taken > 0", "taken >= 0");
const WHOLE_LOT_CHARGED: Mutation = Mutation::new("whole lot charged", "taken * price", "units * price");
const CHEAPEST_FIRST: Mutation =
    Mutation::new("cheapest first", "price in lots:", "price in sorted(lots, key=lambda lot: lot[1]):");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "fifo_cost",
    template: include_str!("fifo_cost.py"),
    mutations: [UNTOUCHED_LOTS_CHARGED, WHOLE_LOT_CHARGED, CHEAPEST_FIRST],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let lot_fee: i64 = stream.range(2..=30);
    let arguments = |stream: &mut Stream| {
        let lots: Vec<(i64, i64)> = list(stream, 0..=5, |stream| (stream.range(1..=6), stream.range(1..=20)));
        let stock: i64 = lots.iter().map(|(units, _)| units).sum();
        (lots, stream.range(0..=stock + 1))
    };
    let edges = vec![(vec![], 0), (vec![], 1), (vec![(2, 0), (2, 3)], 4)];
    Variant::new(json!({"LOT_FEE": lot_fee}), arguments, edges, move |(mut lots, mut wanted), bug| {
        if bug == Some(CHEAPEST_FIRST) {
            lots.sort_by_key(|&(_, price)| price);
        }
        let mut cost = 0;
        for (units, price) in lots {
            let taken = units.min(wanted);
            if taken > 0 || bug == Some(UNTOUCHED_LOTS_CHARGED) {
                cost += lot_fee + price * if bug == Some(WHOLE_LOT_CHARGED) { units } else { taken };
            }
            wanted -= taken;
        }
        if wanted > 0 { Err(ValueError) } else { Ok(cost) }
    })
}
