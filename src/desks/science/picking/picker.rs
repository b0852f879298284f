//! A change-point picker, which is sound only on a trace without swell or spikes.

use std::ops::Range;

use super::super::signal::index_of_max;

/// Vertical, north and east.
pub type Trace = [Vec<f64>; 3];

#[derive(Clone, Copy, Debug)]
pub struct Picks {
    pub p: usize,
    pub s: usize,
}

/// Half a second.
const ENERGY_WINDOW: usize = 50;
/// How far before an arrival's strongest window its onset is sought.
const LOOK_BACK: usize = 150;
/// The fewest samples whose variance means anything.
const MIN_SEGMENT: usize = 5;

/// S begins before the strongest horizontal motion, and P before the strongest vertical motion ahead of S.
pub fn pick([vertical, north, east]: &Trace) -> Picks {
    let s = onset(&Vec::from_iter(north.iter().zip(east).map(|(north, east)| north * north + east * east)));
    let p = onset(&Vec::from_iter(vertical[..s].iter().map(|value| value * value)));
    Picks { p, s }
}

/// Where Akaike's criterion best splits the run-up to the strongest window into two variances.
fn onset(energy: &[f64]) -> usize {
    let mut totals = Vec::with_capacity(energy.len() + 1);
    totals.push(0.0);
    for (index, value) in energy.iter().enumerate() {
        totals.push(totals[index] + value);
    }
    let strongest = index_of_max(totals.iter().skip(ENERGY_WINDOW).zip(&totals).map(|(to, from)| to - from));
    let (start, end) = (strongest.saturating_sub(LOOK_BACK), energy.len().min(strongest + ENERGY_WINDOW));
    let cost = |segment: Range<usize>| {
        let count = segment.len() as f64;
        count * libm::log((totals[segment.end] - totals[segment.start]) / count)
    };
    let splits = start + MIN_SEGMENT..end.saturating_sub(MIN_SEGMENT);
    splits.start + index_of_max(splits.map(|split| -cost(start..split) - cost(split..end)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_onset_is_the_first_strong_sample() {
        let energy = [vec![1.0; 400], vec![25.0; 60], vec![4.0; 100]].concat();
        assert_eq!(onset(&energy), 400);
    }
}
