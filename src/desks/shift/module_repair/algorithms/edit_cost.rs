//! Edit distance with a price for each kind of edit.

use serde_json::json;

use super::{Algorithm, Mutation, Variant, text};
use crate::task::Stream;

const FIRST_ROW_MISPRICED: Mutation =
    Mutation::new("first row mispriced", "column * INSERT for", "column * DELETE for");
const FIRST_COLUMN_FLAT: Mutation = Mutation::new("first column flat", "[above[0] + DELETE]", "[DELETE]");
const PRICES_SWAPPED: Mutation =
    Mutation::new("prices swapped", "+ DELETE, row[column] + INSERT", "+ INSERT, row[column] + DELETE");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "edit_cost",
    template: include_str!("edit_cost.py"),
    mutations: [FIRST_ROW_MISPRICED, FIRST_COLUMN_FLAT, PRICES_SWAPPED],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    // Unequal, or mixing the two up would be no bug.
    let prices = stream.sample(&[2_usize, 3, 4, 5, 6], 2);
    let (insert, delete) = (prices[0], prices[1]);
    let replace = stream.range(2..=insert + delete - 1);
    let constants = json!({"INSERT": insert, "DELETE": delete, "REPLACE": replace});
    let arguments = |stream: &mut Stream| (text(stream, 0..=6, "abcd"), text(stream, 0..=6, "abcd"));
    let edges = [("", ""), ("", "ab"), ("ab", ""), ("ab", "ba")]
        .map(|(source, target)| (source.to_owned(), target.to_owned()))
        .into();
    Variant::new(constants, arguments, edges, move |(source, target), bug| {
        let first_row = if bug == Some(FIRST_ROW_MISPRICED) { delete } else { insert };
        let (down, across) = if bug == Some(PRICES_SWAPPED) { (insert, delete) } else { (delete, insert) };
        let mut above: Vec<_> = (0..=target.len()).map(|column| column * first_row).collect();
        for old in source.chars() {
            let mut row = vec![delete + if bug == Some(FIRST_COLUMN_FLAT) { 0 } else { above[0] }];
            for (column, new) in target.chars().enumerate() {
                let diagonal = above[column] + if old == new { 0 } else { replace };
                row.push(diagonal.min(above[column + 1] + down).min(row[column] + across));
            }
            above = row;
        }
        Ok(above[target.len()])
    })
}
