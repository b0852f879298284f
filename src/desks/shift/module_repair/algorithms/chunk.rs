//! Cuts a list into pieces without leaving a stub.

use serde_json::json;

use super::{Algorithm, Mutation, ValueError, Variant, integers};
use crate::task::Stream;

const SIZE_ONE_REFUSED: Mutation = Mutation::new("size one refused", "size < 1", "size <= 1");
const FULL_PIECE_JOINED: Mutation = Mutation::new("full piece joined", "min(size, MIN_TAIL)", "MIN_TAIL");
const TWO_PIECES_NOT_JOINED: Mutation =
    Mutation::new("two pieces not joined", "len(pieces) > 1", "len(pieces) > 2");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "chunk",
    template: include_str!("chunk.py"),
    mutations: [SIZE_ONE_REFUSED, FULL_PIECE_JOINED, TWO_PIECES_NOT_JOINED],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let min_tail: usize = stream.range(2..=5);
    let arguments = |stream: &mut Stream| (integers(stream, 0..=13, 0..=9), stream.range(-1_i64..=7));
    let edges = vec![
        (vec![], 0),
        (vec![], 3),
        (vec![4], 3),
        (vec![4; min_tail + 2], min_tail as i64 + 1),
        (vec![4; 2 * min_tail + 1], min_tail as i64 + 1),
    ];
    Variant::new(json!({"MIN_TAIL": min_tail}), arguments, edges, move |(items, size), bug| {
        if size < 1 + i64::from(bug == Some(SIZE_ONE_REFUSED)) {
            return Err(ValueError);
        }
        let size = size as usize;
        let shortest = if bug == Some(FULL_PIECE_JOINED) { min_tail } else { min_tail.min(size) };
        let mut pieces: Vec<_> = items.chunks(size).map(<[i64]>::to_vec).collect();
        let count = pieces.len();
        if count > 1 + usize::from(bug == Some(TWO_PIECES_NOT_JOINED))
            && let Some(tail) = pieces.pop_if(|tail| tail.len() < shortest)
        {
            pieces[count - 2].extend(tail);
        }
        Ok(pieces)
    })
}
