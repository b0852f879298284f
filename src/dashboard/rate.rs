//! A solve rate, and what can be concluded from it.

use std::iter::Sum;

use crate::signal::pass::wilson_interval;
use crate::store::TaskStats;

const SIGNIFICANCE: f64 = 0.05;
const FEWEST_FOR_A_VERDICT: i64 = 10;
/// Outside this, two groups of four in three have equal rewards, and so no gradient.
const LEARNABLE: std::ops::RangeInclusive<f64> = 0.1..=0.9;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rate {
    pub hits: i64,
    pub total: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    TooFew,
    TooHard,
    Learnable,
    TooEasy,
}

impl Verdict {
    pub fn words(self) -> &'static str {
        match self {
            Self::TooFew => "too few episodes",
            Self::TooHard => "too hard",
            Self::Learnable => "learnable",
            Self::TooEasy => "too easy",
        }
    }

    pub fn class(self) -> String {
        self.words().replace(' ', "-")
    }
}

impl Sum for Rate {
    fn sum<I: Iterator<Item = Self>>(rates: I) -> Self {
        rates.fold(Self::default(), |sum, rate| Self {
            hits: sum.hits + rate.hits,
            total: sum.total + rate.total,
        })
    }
}

impl Rate {
    pub fn solved(stats: &TaskStats) -> Self {
        Self { hits: stats.solved, total: stats.episodes }
    }

    pub fn mixed(stats: &TaskStats) -> Self {
        Self { hits: stats.mixed_groups, total: stats.groups }
    }

    pub fn share(self) -> Option<f64> {
        (self.total > 0).then(|| self.hits as f64 / self.total as f64)
    }

    /// Never 0% or 100% by rounding, since those two mean no learning signal at all.
    pub fn percent(self) -> String {
        match self.share().map(|share| (share * 100.0).round()) {
            None => "–".into(),
            Some(0.0) if self.hits > 0 => "<1%".into(),
            Some(100.0) if self.hits < self.total => ">99%".into(),
            Some(percent) => format!("{percent}%"),
        }
    }

    /// Wilson's 95% interval.
    pub fn interval(self) -> (f64, f64) {
        self.share().map_or((0.0, 1.0), |share| wilson_interval(share, self.total as f64))
    }

    pub fn interval_text(self) -> String {
        let (low, high) = self.interval();
        self.share().map(|_| format!("{:.0}–{:.0}%", low * 100.0, high * 100.0)).unwrap_or_default()
    }

    pub fn verdict(self) -> Verdict {
        match self.share().filter(|_| self.total >= FEWEST_FOR_A_VERDICT) {
            None => Verdict::TooFew,
            Some(share) if LEARNABLE.contains(&share) => Verdict::Learnable,
            Some(share) if share < *LEARNABLE.start() => Verdict::TooHard,
            Some(_) => Verdict::TooEasy,
        }
    }

    /// A class for one of six colours.
    pub fn shade(self) -> String {
        self.share().map_or("shade-none".into(), |share| format!("shade-{}", (share * 5.0).round()))
    }

    /// The chance of a difference this large between equal rates: a z-test with continuity correction.
    fn p_value(self, other: Self) -> Option<f64> {
        let (difference, pooled) =
            (self.share()? - other.share()?, [self, other].into_iter().sum::<Self>().share()?);
        let scale = 1.0 / self.total as f64 + 1.0 / other.total as f64;
        let excess = difference.abs() - scale / 2.0;
        Some(if excess > 0.0 {
            libm::erfc(excess / (2.0 * pooled * (1.0 - pooled) * scale).sqrt())
        } else {
            1.0
        })
    }
}

/// Which pairs differ by more than noise. Holm's correction keeps the chance of marking any pair
/// wrongly at 5%, however many tasks are compared.
pub fn differ_beyond_noise(pairs: &[(Rate, Rate)]) -> Vec<bool> {
    let mut tested: Vec<_> =
        (0..).zip(pairs).filter_map(|(index, (one, other))| Some((one.p_value(*other)?, index))).collect();
    tested.sort_by(|one: &(f64, usize), other| one.0.total_cmp(&other.0));
    let mut marked = vec![false; pairs.len()];
    for (&(p_value, index), remaining) in tested.iter().zip((1..=tested.len()).rev()) {
        if p_value > SIGNIFICANCE / remaining as f64 {
            break;
        }
        marked[index] = true;
    }
    marked
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rate(hits: i64, total: i64) -> Rate {
        Rate { hits, total }
    }

    #[test]
    fn the_interval_is_wilsons() {
        let texts = [rate(5, 10), rate(0, 10), rate(81, 263), rate(0, 0)].map(Rate::interval_text);
        assert_eq!(texts, ["24–76%", "0–28%", "26–37%", ""]);
    }

    #[test]
    fn rounding_never_hides_a_lone_success_or_failure() {
        let texts =
            [rate(1, 999), rate(998, 999), rate(0, 9), rate(9, 9), rate(1, 3), rate(0, 0)].map(Rate::percent);
        assert_eq!(texts, ["<1%", ">99%", "0%", "100%", "33%", "–"]);
    }

    #[test]
    fn verdicts_need_ten_episodes_and_include_their_bounds() {
        use Verdict::*;
        let verdicts = [rate(4, 9), rate(0, 10), rate(1, 10), rate(9, 10), rate(10, 11)].map(Rate::verdict);
        assert_eq!(verdicts, [TooFew, TooHard, Learnable, Learnable, TooEasy]);
    }

    #[test]
    fn a_borderline_difference_counts_alone_but_not_among_many() {
        let (borderline, clear, even) =
            ((rate(40, 100), rate(56, 100)), (rate(2, 40), rate(30, 40)), (rate(9, 9), rate(9, 9)));
        assert!((borderline.0.p_value(borderline.1).unwrap() - 0.0337).abs() < 0.0005);
        assert_eq!(differ_beyond_noise(&[borderline, (rate(0, 0), rate(9, 9))]), [true, false]);
        assert_eq!(differ_beyond_noise(&[borderline, clear, even, even]), [false, true, false, false]);
    }
}
