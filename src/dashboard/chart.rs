//! Lays curves out on a square from 0 to 100, which the templates stretch into SVG.

use jiff::Timestamp;

use super::format;
use super::rate::{Rate, differ_beyond_noise};
use crate::store::{Axis, Bucket};
use crate::task::Split;

/// Neighbouring buckets are pooled up to this, or the line would be mostly noise.
const EPISODES_A_POINT: i64 = 24;
const SPARKLINE_POINTS: i64 = 10;
const X_LABELS: usize = 5;
const DAY_MS: i64 = 86_400_000;

pub struct Chart {
    pub axis: Axis,
    pub has_steps: bool,
    pub lines: Vec<Line>,
    pub x_labels: Vec<(f64, String)>,
}

pub struct Line {
    pub split: Split,
    /// SVG `points` of the rate, and of the band that its interval sweeps.
    pub path: String,
    pub band: String,
    pub dots: Vec<Dot>,
    pub trend: Option<Trend>,
}

pub struct Dot {
    pub x: f64,
    pub y: f64,
    pub title: String,
}

/// The first third of a line against its last.
pub struct Trend {
    pub early: Rate,
    pub late: Rate,
    pub is_beyond_noise: bool,
}

impl Trend {
    pub fn words(&self) -> &'static str {
        match (self.is_beyond_noise, self.late.share() > self.early.share()) {
            (false, _) => "→ No clear change",
            (true, true) => "↗ Rising",
            (true, false) => "↘ Falling",
        }
    }
}

#[derive(Clone, Copy)]
struct Point {
    first: i64,
    last: i64,
    rate: Rate,
}

impl Chart {
    pub fn new(axis: Axis, has_steps: bool, splits: &[(Split, Vec<Bucket>)]) -> Self {
        let mut starts: Vec<_> =
            splits.iter().flat_map(|(_, buckets)| buckets).map(|bucket| bucket.first).collect();
        starts.sort_unstable();
        starts.dedup();
        let scale = Scale { axis, starts };
        let lines = splits
            .iter()
            .filter(|(_, buckets)| !buckets.is_empty())
            .map(|(split, buckets)| scale.line(*split, buckets));
        Self { axis, has_steps, lines: lines.collect(), x_labels: scale.labels() }
    }

    pub fn trend(&self, split: &Split) -> Option<&Trend> {
        self.lines.iter().find(|line| line.split == *split)?.trend.as_ref()
    }
}

struct Scale {
    axis: Axis,
    /// Of the buckets that have episodes, in order.
    starts: Vec<i64>,
}

impl Scale {
    /// Steps are to scale. Time is spaced by bucket, which leaves idle stretches out.
    fn x(&self, value: i64) -> f64 {
        let index = self.starts.partition_point(|&start| start <= value).saturating_sub(1);
        let (offset, length) = match (self.axis, self.starts.as_slice()) {
            (Axis::Step, [first, .., last]) => ((self.starts[index] - first) as f64, (last - first) as f64),
            (Axis::Time, [_, _, ..]) => (index as f64, (self.starts.len() - 1) as f64),
            _ => (1.0, 2.0),
        };
        100.0 * offset / length
    }

    fn name(&self, value: i64) -> String {
        let span = self.starts.last().zip(self.starts.first()).map_or(0, |(last, first)| last - first);
        let pattern = match span {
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

    fn labels(&self) -> Vec<(f64, String)> {
        let nearest = |label: usize| {
            let distance =
                |start: &i64| (self.x(*start) - 100.0 * label as f64 / (X_LABELS - 1) as f64).abs();
            self.starts.iter().copied().min_by(|one, other| distance(one).total_cmp(&distance(other)))
        };
        let mut labels: Vec<_> =
            (0..X_LABELS).filter_map(nearest).map(|start| (self.x(start), self.name(start))).collect();
        labels.dedup_by(|next, kept| next.0 - kept.0 < 15.0);
        labels
    }

    fn line(&self, split: Split, buckets: &[Bucket]) -> Line {
        let episodes: i64 = buckets.iter().map(|bucket| bucket.episodes).sum();
        let points = pool(buckets, EPISODES_A_POINT.min(episodes / 6));
        let x = |point: &Point| self.x(point.first).midpoint(self.x(point.last));
        let lower = points.iter().map(|point| (x(point), point.rate.interval().0));
        let upper = points.iter().map(|point| (x(point), point.rate.interval().1));
        let dot = |point: &Point| {
            let Point { first, last, rate } = *point;
            let span = if first == last {
                self.name(first)
            } else {
                format!("{} to {}", self.name(first), self.name(last))
            };
            let title = format!(
                "{}, {} {span}: {} of {}",
                split.name(),
                self.axis.name(),
                rate.percent(),
                format::count(rate.total)
            );
            Dot { x: x(point), y: y(rate.share().unwrap_or(0.0)), title }
        };
        Line {
            split,
            path: svg_points(points.iter().filter_map(|point| Some((x(point), point.rate.share()?)))),
            band: svg_points(lower.chain(upper.rev())),
            dots: points.iter().map(dot).collect(),
            trend: trend(&points),
        }
    }
}

/// SVG `points`, or nothing while there is too little to draw.
pub fn sparkline(buckets: &[Bucket]) -> String {
    let episodes: i64 = buckets.iter().map(|bucket| bucket.episodes).sum();
    let points = pool(buckets, (episodes / SPARKLINE_POINTS).max(8));
    if points.len() < 2 {
        return String::new();
    }
    let x = |index: usize| 100.0 * index as f64 / (points.len() - 1) as f64;
    svg_points(points.iter().enumerate().filter_map(|(index, point)| Some((x(index), point.rate.share()?))))
}

/// Joins buckets, in order, into points of at least `fewest` episodes. A short remainder joins the last.
fn pool(buckets: &[Bucket], fewest: i64) -> Vec<Point> {
    let join = |one: Point, other: Point| Point {
        first: one.first,
        last: other.last,
        rate: [one.rate, other.rate].into_iter().sum(),
    };
    let mut points: Vec<Point> = Vec::new();
    for &Bucket { first, last, episodes, solved } in buckets {
        let point = Point { first, last, rate: Rate { hits: solved, total: episodes } };
        match points.last_mut() {
            Some(open) if open.rate.total < fewest || open.last == last => *open = join(*open, point),
            _ => points.push(point),
        }
    }
    if let [.., before, remainder] = points.as_mut_slice()
        && remainder.rate.total < fewest
    {
        *before = join(*before, *remainder);
        points.pop();
    }
    points
}

fn trend(points: &[Point]) -> Option<Trend> {
    let third = Some(points.len() / 3).filter(|&third| third > 0)?;
    let [early, late] = [&points[..third], &points[points.len() - third..]]
        .map(|part| part.iter().map(|point| point.rate).sum());
    Some(Trend { early, late, is_beyond_noise: differ_beyond_noise(&[(early, late)]) == [true] })
}

fn y(share: f64) -> f64 {
    100.0 - 100.0 * share
}

fn svg_points(points: impl Iterator<Item = (f64, f64)>) -> String {
    points.map(|(x, share)| format!("{x:.1},{:.1} ", y(share))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bucket(step: i64, solved: i64, episodes: i64) -> Bucket {
        Bucket { first: step, last: step, episodes, solved }
    }

    #[test]
    fn pooling_loses_no_episode_and_never_splits_a_bucket() {
        let buckets = [bucket(0, 1, 4), bucket(0, 0, 1), bucket(1, 1, 2), bucket(2, 2, 2), bucket(3, 1, 1)];
        let points: Vec<_> = pool(&buckets, 4)
            .iter()
            .map(|point| (point.first, point.last, point.rate.hits, point.rate.total))
            .collect();
        assert_eq!(points, [(0, 0, 1, 5), (1, 3, 4, 5)]);
    }

    #[test]
    fn steps_are_to_scale_and_idle_time_is_left_out() {
        let splits = [(Split::Train, vec![bucket(0, 0, 30), bucket(1, 15, 30), bucket(10, 30, 30)])];
        let [by_step, by_time] = [Axis::Step, Axis::Time].map(|axis| Chart::new(axis, true, &splits));
        assert_eq!(by_step.lines[0].path, "0.0,100.0 10.0,50.0 100.0,0.0 ");
        assert_eq!(by_time.lines[0].path, "0.0,100.0 50.0,50.0 100.0,0.0 ");
        assert_eq!(by_step.trend(&Split::Train).unwrap().words(), "↗ Rising");
    }
}
