//! Lays curves out on a square from 0 to 100, which the templates stretch into SVG.

use jiff::Timestamp;

use super::format;
use super::share::Share;
use crate::episode::Rule;
use crate::signal::curve::{Curves, LevelLine, Line, Point};
use crate::store::Axis;

const X_LABELS: usize = 5;
const DAY_MS: i64 = 86_400_000;
/// A plot of levels is at least this many levels high.
const FEWEST_LEVELS: f64 = 3.0;

pub struct Chart {
    axis: Axis,
    /// The first and last value of every point, in order.
    spans: Vec<(i64, i64)>,
}

/// A small plot of one value.
pub struct Plot {
    /// SVG `points`.
    pub path: String,
    /// Where the last point is, so that a lone one shows.
    pub end: (f64, f64),
    /// The value at the top.
    pub top: f64,
}

impl Chart {
    pub fn new(curves: &Curves) -> Self {
        let of_lines =
            curves.lines.iter().flat_map(|line| &line.points).map(|point| (point.first, point.last));
        let of_levels =
            curves.levels.iter().flat_map(|line| &line.points).map(|point| (point.first, point.last));
        let mut spans = Vec::from_iter(of_lines.chain(of_levels));
        spans.sort_unstable();
        spans.dedup_by_key(|&mut (first, _)| first);
        Self { axis: curves.axis, spans }
    }

    /// Steps are to scale. Time is spaced by point, which leaves idle stretches out.
    fn position(&self, value: i64) -> f64 {
        let (offset, length) = match (self.axis, self.spans.as_slice()) {
            (Axis::Step, [(first, _), _, ..]) => {
                let last = self.spans.iter().map(|&(_, last)| last).max().unwrap_or(*first);
                ((value - first) as f64, (last - first) as f64)
            }
            (Axis::Time, [_, _, ..]) => {
                let index = self.spans.partition_point(|&(first, _)| first <= value).saturating_sub(1);
                (index as f64, (self.spans.len() - 1) as f64)
            }
            _ => (1.0, 2.0),
        };
        100.0 * offset / length
    }

    fn middle(&self, first: i64, last: i64) -> f64 {
        self.position(first).midpoint(self.position(last))
    }

    pub fn x(&self, point: &Point) -> f64 {
        self.middle(point.first, point.last)
    }

    pub fn y(&self, point: &Point) -> f64 {
        y(point.rate.share().unwrap_or(0.0))
    }

    fn name(&self, value: i64) -> String {
        let length = self.spans.last().zip(self.spans.first()).map_or(0, |(last, first)| last.1 - first.0);
        let pattern = match length {
            DAY_MS.. => "%b %d %H:%M",
            1_800_000.. => "%H:%M",
            _ => "%H:%M:%S",
        };
        match self.axis {
            Axis::Step => format::count(value),
            Axis::Time => {
                Timestamp::from_millisecond(value).unwrap_or_default().strftime(pattern).to_string()
            }
        }
    }

    pub fn span(&self, first: &i64, last: &i64) -> String {
        let [first, last] = [first, last].map(|&value| self.name(value));
        if first == last { first } else { format!("{first} to {last}") }
    }

    /// From the first point to the last.
    pub fn whole_span(&self) -> String {
        let last = self.spans.iter().map(|&(_, last)| last).max();
        self.spans.first().zip(last).map(|((first, _), last)| self.span(first, &last)).unwrap_or_default()
    }

    pub fn x_labels(&self) -> Vec<(f64, String)> {
        let mut values = Vec::from_iter(self.spans.iter().map(|&(first, _)| first));
        if self.axis == Axis::Step {
            values.extend(self.spans.iter().map(|&(_, last)| last).max().filter(|_| self.spans.len() > 1));
        }
        let placed = Vec::from_iter(values.into_iter().map(|value| (self.position(value), value)));
        let nearest = |label: usize| {
            let distance = |x: f64| (x - 100.0 * label as f64 / (X_LABELS - 1) as f64).abs();
            placed.iter().min_by(|one, other| distance(one.0).total_cmp(&distance(other.0)))
        };
        let mut labels =
            Vec::from_iter((0..X_LABELS).filter_map(nearest).map(|&(x, value)| (x, self.name(value))));
        labels.dedup_by(|next, kept| next.0 - kept.0 < 15.0);
        labels
    }

    /// SVG `points` of the solve rate.
    pub fn path(&self, line: &Line) -> String {
        svg_points(line.points.iter().filter_map(|point| Some((self.x(point), point.rate.share()?))))
    }

    /// SVG `points` of the band that the interval sweeps.
    pub fn band(&self, line: &Line) -> String {
        let ends = Vec::from_iter(
            line.points.iter().filter_map(|point| Some((self.x(point), point.rate.interval()?))),
        );
        let lower = ends.iter().map(|&(x, (low, _))| (x, low));
        svg_points(lower.chain(ends.iter().rev().map(|&(x, (_, high))| (x, high))))
    }

    /// From level 1 at the bottom.
    pub fn levels(&self, line: &LevelLine) -> Plot {
        let top = line.points.iter().map(|point| point.level.ceil()).fold(FEWEST_LEVELS, f64::max);
        let height = |level: f64| (level - 1.0) / (top - 1.0);
        Plot::new(
            line.points
                .iter()
                .map(|point| (self.middle(point.first, point.last), height(point.level)))
                .collect(),
            top,
        )
    }

    /// The share of the episodes that met `rule`. Its top is in percent.
    pub fn conduct(&self, line: &Line, rule: &Rule) -> Plot {
        let share = |point: &Point| conduct_at(point, rule).value().unwrap_or(0.0);
        let top = line.points.iter().map(|point| (10.0 * share(point)).ceil() / 10.0).fold(0.1, f64::max);
        Plot::new(
            line.points.iter().map(|point| (self.x(point), share(point) / top)).collect(),
            (100.0 * top).round(),
        )
    }
}

pub fn conduct_at(point: &Point, rule: &Rule) -> Share {
    Share { hits: point.conduct.get(rule).copied().unwrap_or(0), total: point.rate.episodes }
}

impl Plot {
    fn new(points: Vec<(f64, f64)>, top: f64) -> Self {
        let end = points.last().map_or((0.0, 100.0), |&(x, height)| (x, y(height)));
        Self { path: svg_points(points.into_iter()), end, top }
    }
}

/// SVG `points`, or nothing while there is too little to draw.
pub fn sparkline(shares: &[f64]) -> String {
    if shares.len() < 2 {
        return String::new();
    }
    let x = |index: usize| 100.0 * index as f64 / (shares.len() - 1) as f64;
    svg_points(shares.iter().enumerate().map(|(index, &share)| (x(index), share)))
}

fn y(share: f64) -> f64 {
    100.0 - 100.0 * share
}

/// For a view box of 1,000 by 1,000. Whole numbers are much quicker to write.
fn svg_points(points: impl Iterator<Item = (f64, f64)>) -> String {
    points
        .map(|(x, share)| format!("{},{} ", (10.0 * x).round() as i32, (10.0 * y(share)).round() as i32))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_to_scale_and_idle_time_is_left_out() {
        let positions = |axis| {
            [0, 1, 10].map(|value| Chart { axis, spans: vec![(0, 0), (1, 1), (10, 10)] }.position(value))
        };
        assert_eq!(positions(Axis::Step), [0.0, 10.0, 100.0]);
        assert_eq!(positions(Axis::Time), [0.0, 50.0, 100.0]);
    }
}
