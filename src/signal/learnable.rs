//! Decides whether a task still teaches a run anything. The dashboard, `select` and the weights all ask here.

use serde::{Deserialize, Serialize};

use super::chance::{self, LARGEST_GROUP};
use crate::store::Group;

/// How many of a task's latest finished groups count.
const RECENT_GROUPS: usize = 16;
/// How many of the latest groups to read, as a whole batch of them may be unfinished.
pub const GROUPS_READ: u32 = 320;
/// The lowest chance of a mixed group at which a task is learnable.
pub const MIN_CHANCE: f64 = 0.3;
const FEWEST_EPISODES: i64 = 4;
/// One mixed group shows that a task can teach. It takes this many to say that it does not.
const FEWEST_GROUPS_AGAINST: usize = 3;
/// The weight of a task with no signal at all, so that it is still tried.
const FLOOR: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    TooFewGroups,
    TooHard,
    /// Its instances are each always or never solved.
    NoMixedGroups,
    FewMixedGroups,
    Learnable,
    TooEasy,
}

impl Verdict {
    pub fn words(self) -> &'static str {
        match self {
            Self::TooFewGroups => "too few groups",
            Self::TooHard => "too hard",
            Self::NoMixedGroups => "no mixed groups",
            Self::FewMixedGroups => "few mixed groups",
            Self::Learnable => "learnable",
            Self::TooEasy => "too easy",
        }
    }
}

/// How many of a task's recent groups were mixed.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Mixing {
    pub recent_groups: usize,
    pub recent_mixed_groups: usize,
}

impl Mixing {
    /// How often a run should draw the task, from 0 to 1. Only ratios matter, so any subset can be drawn by it.
    pub fn weight(self) -> f64 {
        // The mean under Jeffreys' prior. It is a half before any group, so a task that is new is tried.
        FLOOR + (1.0 - FLOOR) * (self.recent_mixed_groups as f64 + 0.5) / (self.recent_groups as f64 + 1.0)
    }
}

/// What a task's recent groups say of its next one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Signal {
    pub mixing: Mixing,
    /// The commonest number of rewards in them.
    pub group_size: u32,
    /// That a new group of that size is mixed.
    pub mixed_chance: Option<f64>,
    episodes: i64,
    solved: i64,
}

impl Signal {
    /// `groups` are newest first.
    pub fn of(groups: &[Group]) -> Self {
        let recent = Vec::from_iter(finished(groups).filter(|group| group.episodes > 1).take(RECENT_GROUPS));
        let Some(group_size) = usual_size(&recent) else { return Self::default() };
        let mut results = chance::Results::new();
        for group in &recent {
            *results.entry(successes_and_failures(group)).or_default() += 1;
        }
        Self {
            mixing: Mixing {
                recent_groups: recent.len(),
                recent_mixed_groups: recent.iter().filter(|group| group.is_mixed).count(),
            },
            group_size,
            mixed_chance: Some(chance::mixed_chance(&results, group_size.min(LARGEST_GROUP))),
            episodes: recent.iter().map(|group| group.episodes).sum(),
            solved: recent.iter().map(|group| group.solved).sum(),
        }
    }

    pub fn verdict(&self) -> Verdict {
        self.verdict_at(MIN_CHANCE)
    }

    pub fn verdict_at(&self, min_chance: f64) -> Verdict {
        let Mixing { recent_groups, recent_mixed_groups } = self.mixing;
        if self.episodes < FEWEST_EPISODES {
            Verdict::TooFewGroups
        } else if recent_mixed_groups > 0 && self.mixed_chance >= Some(min_chance) {
            Verdict::Learnable
        } else if recent_groups < FEWEST_GROUPS_AGAINST {
            Verdict::TooFewGroups
        } else if self.solved * 4 < self.episodes {
            Verdict::TooHard
        } else if self.solved * 4 > self.episodes * 3 {
            Verdict::TooEasy
        } else if recent_mixed_groups == 0 {
            Verdict::NoMixedGroups
        } else {
            Verdict::FewMixedGroups
        }
    }
}

/// Leaves out the groups that are still being played, as their quickest attempts tend to agree. A hub sees no open
/// episode, so a group of the newest step must also be as large as those of the steps before.
pub(super) fn finished(groups: &[Group]) -> impl Iterator<Item = &Group> {
    let newest_step = groups.first().and_then(|group| group.step);
    let is_newest = move |group: &Group| group.step.is_some() && group.step == newest_step;
    let earlier =
        Vec::from_iter(groups.iter().filter(|group| !group.is_open && !is_newest(group)).take(RECENT_GROUPS));
    let size = i64::from(usual_size(&earlier).unwrap_or(0));
    groups.iter().filter(move |group| !group.is_open && (!is_newest(group) || group.episodes >= size))
}

/// A group that has lost an episode is smaller than the run's, so a tie goes to the larger.
pub(super) fn usual_size(groups: &[&Group]) -> Option<u32> {
    let count = |size: i64| groups.iter().filter(|group| group.episodes == size).count();
    let size = groups.iter().map(|group| group.episodes).max_by_key(|&size| (count(size), size))?;
    Some(u32::try_from(size).unwrap_or(u32::MAX))
}

/// Partial rewards that differ teach too, so such a group counts as half solved. A mixed group stays mixed when it
/// is scaled down.
pub(super) fn successes_and_failures(group: &Group) -> (u32, u32) {
    let size = group.episodes.min(LARGEST_GROUP.into());
    let successes = match group.solved {
        0 if group.is_mixed => size / 2,
        solved if group.is_mixed => (solved * size / group.episodes).max(1),
        0 => 0,
        _ => size,
    };
    (successes as u32, (size - successes) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `solved` is newest first.
    fn signal(size: i64, solved: &[i64]) -> Signal {
        let group = |&solved: &i64| Group {
            episodes: size,
            solved,
            is_mixed: 0 < solved && solved < size,
            ..Group::default()
        };
        Signal::of(&Vec::from_iter(solved.iter().map(group)))
    }

    #[test]
    fn a_verdict_rests_on_the_recent_groups_and_not_on_the_solve_rate() {
        assert_eq!(signal(4, &[0, 4].repeat(30)).verdict(), Verdict::NoMixedGroups);
        assert_eq!(signal(4, &[0, 4, 0, 4, 0, 4, 0, 2].repeat(2)).verdict(), Verdict::FewMixedGroups);
        assert_eq!(signal(4, &[[4; 60], [2; 60]].concat()).verdict(), Verdict::TooEasy);
        assert_eq!(signal(4, &[[2; 16], [0; 16]].concat()).verdict(), Verdict::Learnable);
        assert_eq!(signal(4, &[0; 3]).verdict(), Verdict::TooHard);
        for few in [signal(4, &[0; 2]), signal(2, &[1]), signal(1, &[0, 1].repeat(50))] {
            assert_eq!(few.verdict(), Verdict::TooFewGroups);
        }
    }

    #[test]
    fn one_solve_rate_teaches_in_large_groups_and_not_in_small() {
        let one_in_16 = [signal(16, &[1, 0, 2, 1].repeat(4)), signal(2, &[1, 0, 0, 0, 0, 0, 0, 0].repeat(2))];
        assert_eq!(one_in_16.map(|signal| signal.verdict()), [Verdict::Learnable, Verdict::TooHard]);
        assert!(one_in_16[0].mixing.weight() > 3.0 * one_in_16[1].mixing.weight());
        assert_eq!(signal(5000, &[1, 2500, 4999].repeat(6)).verdict(), Verdict::Learnable);
    }

    #[test]
    fn a_batch_that_is_still_being_played_changes_nothing() {
        let finished = Group { episodes: 8, solved: 4, is_mixed: true, step: Some(1), ..Group::default() };
        let seen_by_a_hub = Group { episodes: 2, step: Some(2), ..Group::default() };
        for begun in [Group { is_open: true, step: None, ..seen_by_a_hub.clone() }, seen_by_a_hub] {
            let signal = Signal::of(&[vec![begun; 64], vec![finished.clone(); 16]].concat());
            assert_eq!((signal.group_size, signal.mixing.recent_mixed_groups), (8, 16));
        }
    }

    #[test]
    fn the_documented_chances_hold() {
        let groups: [&[i64]; 6] =
            [&[2, 2, 2, 2], &[2], &[0, 1, 0, 2], &[1, 0, 0, 0], &[4, 0, 4, 0], &[0, 0, 0, 0]];
        let percents = groups.map(|solved| (100.0 * signal(4, solved).mixed_chance.unwrap()).round());
        assert_eq!(percents, [72.0, 48.0, 41.0, 23.0, 14.0, 7.0]);
    }
}
