//! The figures that the report must state.

use std::ops::RangeInclusive;

use super::usage::{DAYS, Regression, Session, Usage, User};

/// Counted from 1.
type Days = RangeInclusive<usize>;

pub struct Measures<'a> {
    pub usage: &'a Usage,
    pub regression: Regression,
}

impl Measures<'_> {
    /// The baseline, then the regression.
    pub fn periods(&self) -> [Days; 2] {
        [1..=self.regression.first_day - 1, self.regression.first_day..=DAYS]
    }

    fn sessions(&self, days: Days, is_in_group: impl Fn(&User) -> bool) -> impl Iterator<Item = &Session> {
        let sessions = self.usage.sessions[days.start() - 1..*days.end()].iter().flatten();
        sessions.filter(move |session| is_in_group(&self.usage.users[session.user]))
    }

    pub fn engagement(&self, days: Days, is_in_group: impl Fn(&User) -> bool) -> f64 {
        let (mut events, mut is_active) = (0, vec![false; self.usage.users.len()]);
        for Session { user, events: [opens, views, carts, purchases] } in
            self.sessions(days.clone(), is_in_group)
        {
            events += opens + views + carts + purchases;
            is_active[*user] = true;
        }
        f64::from(events)
            / (is_active.into_iter().filter(|&is_active| is_active).count() * days.count()) as f64
    }

    pub fn engagement_change(&self, is_in_group: impl Fn(&User) -> bool) -> f64 {
        let [baseline, recent] = self.periods().map(|days| self.engagement(days, &is_in_group));
        100.0 * (recent / baseline - 1.0)
    }

    /// In the segment.
    pub fn events(&self, day: usize, step: usize) -> u32 {
        let sessions = self.sessions(day..=day, |user| user.platform == self.regression.platform);
        sessions.map(|session| session.events[step]).sum()
    }

    pub fn rate(&self, days: Days, platform: usize, stage: usize) -> f64 {
        let (mut entered, mut converted) = (0, 0);
        for session in self.sessions(days, |user| user.platform == platform) {
            entered += u32::from(session.events[stage - 1] > 0);
            converted += u32::from(session.events[stage] > 0);
        }
        100.0 * f64::from(converted) / f64::from(entered)
    }

    /// Whether any sound way of looking finds the planted platform, stage and day.
    pub fn is_unambiguous(&self) -> bool {
        let Regression { platform, stage, first_day } = self.regression;
        let (drop, clearance) =
            (self.drop_in(platform, stage), self.clearances(platform, stage)[first_day - 2]);
        let has_no_rival = |(other_platform, other_stage)| {
            let is_planted = (other_platform, other_stage) == (platform, stage);
            let mut splits = (2..).zip(self.clearances(other_platform, other_stage));
            splits.all(|(day, other)| is_planted && day == first_day || other < clearance / 2.0)
                && (is_planted || self.drop_in(other_platform, other_stage).abs() < drop / 3.0)
        };
        let change_on = |wanted| self.engagement_change(|user| user.platform == wanted);
        clearance >= 0.4 * drop
            && (0..2).flat_map(|platform| (1..=3).map(move |stage| (platform, stage))).all(has_no_rival)
            && change_on(platform) < change_on(1 - platform).min(0.0) - 2.0
    }

    fn drop_in(&self, platform: usize, stage: usize) -> f64 {
        let [baseline, recent] = self.periods().map(|days| self.rate(days, platform, stage));
        baseline - recent
    }

    /// For each day from day 2, how far the lowest daily rate before it lies above the highest from it on.
    fn clearances(&self, platform: usize, stage: usize) -> Vec<f64> {
        let rates = Vec::from_iter((1..=DAYS).map(|day| self.rate(day..=day, platform, stage)));
        let clearance = |(before, after): (&[f64], &[f64])| {
            before.iter().copied().fold(f64::MAX, f64::min) - after.iter().copied().fold(f64::MIN, f64::max)
        };
        (1..DAYS).map(|days_before| clearance(rates.split_at(days_before))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::task::Stream;

    #[test]
    fn only_the_planted_drop_is_taken_for_clear() {
        let planted = Regression { platform: 0, stage: 2, first_day: 15 };
        let usage = Usage::draw(&mut Stream::new("company", 1, "test"), planted);
        let is_clear = |regression| Measures { usage: &usage, regression }.is_unambiguous();
        assert!(is_clear(planted));
        assert!(!is_clear(Regression { first_day: 14, ..planted }));
        assert!(!is_clear(Regression { first_day: 16, ..planted }));
        assert!(!is_clear(Regression { platform: 1, ..planted }));
        assert!(!is_clear(Regression { stage: 3, ..planted }));
    }

    /// The fewest sessions reach a desktop purchase, so its rate is the noisiest.
    #[test]
    fn the_faintest_drop_needs_few_draws() {
        let mut stream = Stream::new("company", 2, "test");
        for first_day in [9, 23] {
            let regression = Regression { platform: 1, stage: 3, first_day };
            let is_clear = |_: &u8| {
                Measures { usage: &Usage::draw(&mut stream, regression), regression }.is_unambiguous()
            };
            let clear = (0..12).filter(is_clear).count();
            assert!(clear >= 3, "{clear} of 12 from day {first_day}");
        }
    }
}
