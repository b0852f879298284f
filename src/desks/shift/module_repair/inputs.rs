//! Building blocks for drawing arguments.

use std::ops::RangeInclusive;

use crate::task::Stream;

pub fn list<T>(
    stream: &mut Stream,
    length: RangeInclusive<usize>,
    mut item: impl FnMut(&mut Stream) -> T,
) -> Vec<T> {
    (0..stream.range(length)).map(|_| item(stream)).collect()
}

pub fn integers(stream: &mut Stream, length: RangeInclusive<usize>, values: RangeInclusive<i64>) -> Vec<i64> {
    list(stream, length, |stream| stream.range(values.clone()))
}

/// `alphabet` is ASCII. A character that it repeats is drawn more often.
pub fn text(stream: &mut Stream, length: RangeInclusive<usize>, alphabet: &str) -> String {
    list(stream, length, |stream| char::from(stream.pick(alphabet.as_bytes()))).into_iter().collect()
}
