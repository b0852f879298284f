//! Counts working days forward over a drawn weekend.

use serde_json::json;

use super::{Algorithm, Mutation, ValueError, Variant};
use crate::task::Stream;

const ZERO_REFUSED: Mutation = Mutation::new("zero refused", "count < 0", "count <= 0");
const FIRST_WEEK_ONLY: Mutation = Mutation::new("first week only", "day % 7 not", "day not");
const PREVIOUS_DAY_CHECKED: Mutation =
    Mutation::new("previous day checked", "if day % 7", "if (day - 1) % 7");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "add_workdays",
    template: include_str!("add_workdays.py"),
    mutations: [ZERO_REFUSED, FIRST_WEEK_ONLY, PREVIOUS_DAY_CHECKED],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let first_rest: i64 = stream.range(0..=5);
    let second_rest = stream.range(first_rest + 1..=6);
    let constants = json!({"FIRST_REST": first_rest, "SECOND_REST": second_rest});
    let arguments = |stream: &mut Stream| (stream.range(0_i64..=40), stream.range(-1_i64..=9));
    let edges = vec![(first_rest, 0), (second_rest, 0), (0, -1), (0, 23)];
    Variant::new(constants, arguments, edges, move |(mut day, mut count), bug| {
        if count < i64::from(bug == Some(ZERO_REFUSED)) {
            return Err(ValueError);
        }
        while count > 0 {
            day += 1;
            let weekday = match bug {
                Some(FIRST_WEEK_ONLY) => day,
                Some(PREVIOUS_DAY_CHECKED) => (day - 1) % 7,
                _ => day % 7,
            };
            count -= i64::from(weekday != first_rest && weekday != second_rest);
        }
        Ok(day)
    })
}
