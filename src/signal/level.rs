//! Chooses the level of a run's next group of `-Lauto`: the one at which it is most likely to be mixed.
//!
//! The run's skill is the level that it solves half of the time. A belief about it is carried through the recent
//! groups, allowing it to drift and now and then to jump. Real levels are not evenly spaced, so what the groups at a
//! level have shown counts beside that belief. Nothing but the log is needed, so a restart changes nothing.

use std::sync::Arc;

use super::chance::LARGEST_GROUP;
use super::learnable::{finished, successes_and_failures, usual_size};
use crate::store::Group;
use crate::task::Task;

/// How many of the latest groups count.
const RECENT_GROUPS: usize = 48;
/// The odds of solving an instance are taken to fall by this much a level.
const ODDS_A_LEVEL: f64 = 4.0;
/// How much harder an instance is than its level, with the share of such instances.
const INSTANCES: [(f64, f64); 3] = [(-0.87, 1.0 / 6.0), (0.0, 2.0 / 3.0), (0.87, 1.0 / 6.0)];
/// The skills that are considered are this far apart, and reach this far past the lowest and the highest level.
const SKILL_STEP: f64 = 0.25;
const SKILL_MARGIN: f64 = 3.0;
/// The chances that the skill moves one step up, or one down, between two groups, and that it jumps anywhere.
const DRIFT: f64 = 0.1;
const JUMP: f64 = 0.02;
/// The belief counts as this many groups at each level.
const BELIEF_GROUPS: f64 = 1.0;
/// A real group counts this much less for each that came after it.
const FADING: f64 = 0.95;
const MOST_LEVELS_A_MOVE: u8 = 2;

/// Chooses among a family's `tasks`, from its lowest level. `groups` are the run's, newest first.
pub fn next_task<'a>(groups: &[Group], tasks: &'a [Arc<Task>]) -> Option<&'a Arc<Task>> {
    let level_of = |group: &Group| tasks.iter().find(|task| task.id == group.task_id).map(|task| task.level);
    let recent =
        finished(groups).filter_map(|group| Some((level_of(group)?, group.clone()))).take(RECENT_GROUPS);
    let level = next_level(&Vec::from_iter(recent), &Vec::from_iter(tasks.iter().map(|task| task.level)))?;
    tasks.iter().find(|task| task.level == level)
}

/// `recent` has the groups with their levels, newest first. The result is one of `levels`, which rise.
fn next_level(recent: &[(u8, Group)], levels: &[u8]) -> Option<u8> {
    let (&lowest, &highest) = (levels.first()?, levels.last()?);
    let Some((last_level, last)) = recent.first() else { return Some(lowest) };
    let belief = Belief::after(recent, lowest, highest);
    // A run that plays each instance once is kept where a pair of attempts would differ.
    let groups = Vec::from_iter(recent.iter().map(|(_, group)| group));
    let size = usual_size(&groups)?.clamp(2, LARGEST_GROUP);
    let score = |level: u8| {
        let (mut mixed, mut count) = (BELIEF_GROUPS * belief.mixed_chance(level, size), BELIEF_GROUPS);
        for ((played, group), relevance) in recent.iter().rev().zip(&belief.relevance) {
            if *played == level && group.episodes > 1 {
                count += relevance;
                if group.is_mixed {
                    mixed += relevance;
                }
            }
        }
        mixed / count
    };
    // Only a success can lead up, and only a failure down.
    let (successes, failures) = successes_and_failures(last);
    let floor = if failures > 0 { lowest } else { *last_level };
    let ceiling = if successes > 0 { highest } else { *last_level };
    let scored =
        levels.iter().filter(|level| (floor..=ceiling).contains(level)).map(|&level| (score(level), level));
    let (_, best) = scored.max_by(|one, other| one.0.total_cmp(&other.0))?;
    let in_reach = levels.iter().copied().filter(|level| level.abs_diff(*last_level) <= MOST_LEVELS_A_MOVE);
    in_reach.min_by_key(|level| level.abs_diff(best))
}

struct Belief {
    skills: Vec<f64>,
    /// Of each skill.
    chances: Vec<f64>,
    /// How much each group, oldest first, still says of its level. That falls with age, and as the belief moves.
    relevance: Vec<f64>,
}

impl Belief {
    fn after(recent: &[(u8, Group)], lowest: u8, highest: u8) -> Self {
        let steps = ((f64::from(highest - lowest) + 2.0 * SKILL_MARGIN) / SKILL_STEP) as u32;
        let skills = Vec::from_iter(
            (0..=steps).map(|step| f64::from(lowest) - SKILL_MARGIN + f64::from(step) * SKILL_STEP),
        );
        let mut belief =
            Self { chances: vec![1.0 / skills.len() as f64; skills.len()], skills, relevance: Vec::new() };
        for (level, group) in recent.iter().rev() {
            let before = belief.chances.clone();
            belief.let_time_pass();
            belief.observe(*level, successes_and_failures(group));
            let overlap: f64 = before.iter().zip(&belief.chances).map(|(one, other)| one.min(*other)).sum();
            for relevance in &mut belief.relevance {
                *relevance *= FADING * overlap;
            }
            belief.relevance.push(1.0);
        }
        belief
    }

    fn let_time_pass(&mut self) {
        let before = self.chances.clone();
        let last = before.len() - 1;
        for (index, chance) in self.chances.iter_mut().enumerate() {
            let neighbours = before[index.saturating_sub(1)] + before[last.min(index + 1)];
            let drifted = DRIFT * neighbours + (1.0 - 2.0 * DRIFT) * before[index];
            *chance = (1.0 - JUMP) * drifted + JUMP / before.len() as f64;
        }
    }

    fn observe(&mut self, level: u8, counts: (u32, u32)) {
        for (chance, &skill) in self.chances.iter_mut().zip(&self.skills) {
            *chance *= chance_of(counts, level, skill);
        }
        let total: f64 = self.chances.iter().sum();
        for chance in &mut self.chances {
            *chance /= total;
        }
    }

    fn mixed_chance(&self, level: u8, size: u32) -> f64 {
        let mixed = |skill| 1.0 - chance_of((size, 0), level, skill) - chance_of((0, size), level, skill);
        self.skills.iter().zip(&self.chances).map(|(&skill, chance)| chance * mixed(skill)).sum()
    }
}

/// Of one sequence of attempts at an instance of `level`.
fn chance_of((successes, failures): (u32, u32), level: u8, skill: f64) -> f64 {
    let at_instance = |&(harder, share): &(f64, f64)| {
        let solving = 1.0 / (1.0 + ODDS_A_LEVEL.powf(f64::from(level) + harder - skill));
        share * solving.powi(successes.cast_signed()) * (1.0 - solving).powi(failures.cast_signed())
    };
    INSTANCES.iter().map(at_instance).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::task::Stream;

    const LEVELS: [u8; 10] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];
    const GROUPS: usize = 400;
    const WARM_UP: usize = 20;

    fn group(chance: f64, draws: [f64; 4]) -> Group {
        let solved = draws.iter().filter(|&&draw| draw < chance).count() as i64;
        Group { episodes: 4, solved, is_mixed: solved % 4 != 0, ..Group::default() }
    }

    /// Plays `at_once` groups between two choices. Returns the mixed groups as a share of those of a controller
    /// that always plays `best` on the same draws.
    fn share_of_best(
        seed: u64,
        at_once: usize,
        chance: impl Fn(usize, u8, f64) -> f64,
        best: impl Fn(usize) -> u8,
    ) -> f64 {
        let mut stream = Stream::new("agent", seed, "levels");
        let (mut recent, mut level, mut ours, mut theirs) = (Vec::new(), 0, 0, 0);
        for number in 0..GROUPS {
            if number % at_once == 0 {
                level = next_level(&recent, &LEVELS).unwrap();
            }
            let (noise, draws) = (0.5 * stream.normal(), [(); 4].map(|()| stream.range(0.0..=1.0)));
            let played = group(chance(number, level, noise), draws);
            if number >= WARM_UP {
                ours += u32::from(played.is_mixed);
                theirs += u32::from(group(chance(number, best(number), noise), draws).is_mixed);
            }
            recent.insert(0, (level, played));
            recent.truncate(RECENT_GROUPS);
        }
        f64::from(ours) / f64::from(theirs)
    }

    #[test]
    fn it_gets_85_percent_of_the_mixed_groups_of_a_controller_that_knows_the_skill() {
        let climbs: fn(usize) -> f64 = |number| 1.0 + 8.0 * number as f64 / GROUPS as f64;
        let agents = [
            ("climbs", climbs),
            ("falls by 4", |number| if number < GROUPS / 2 { 7.0 } else { 3.0 }),
            ("stands at 5", |_| 5.0),
            ("stands at 8.5", |_| 8.5),
        ];
        for (name, skill) in agents {
            for (seed, at_once) in [(0, 1), (1, 1), (2, 1), (3, 4)] {
                let chance =
                    |number, level, noise| 1.0 / (1.0 + 4_f64.powf(f64::from(level) - skill(number) + noise));
                let share = share_of_best(seed, at_once, chance, |number| skill(number).round() as u8);
                println!("{name}, {at_once} at once: {share:.2}");
                assert!(share >= 0.85, "an agent that {name}, {at_once} groups at once: {share}");
            }
        }
    }

    #[test]
    fn it_finds_the_one_level_that_is_mixed_where_levels_are_uneven() {
        let chance = |_, level: u8, _| [1.0, 1.0, 1.0, 0.3, 0.0][usize::from(level.min(5)) - 1];
        assert!(share_of_best(0, 1, chance, |_| 4) >= 0.85);
    }

    #[test]
    fn it_leaves_a_level_soon_after_that_has_stopped_being_mixed() {
        for (before, after) in [(6, 2), (2, 6)] {
            let mut recent = Vec::new();
            for number in 0..40 {
                let (level, skill) =
                    (next_level(&recent, &LEVELS).unwrap(), if number < 24 { before } else { after });
                assert!(
                    !(10..24).contains(&number) && number < 34 || level == skill,
                    "level {level} at group {number}"
                );
                let chance = 0.5 + f64::from(skill) - f64::from(level);
                recent.insert(0, (level, group(chance, [0.2, 0.4, 0.6, 0.8])));
            }
        }
    }

    #[test]
    fn it_goes_to_the_end_that_the_results_point_to_and_stays_there() {
        let mut recent = Vec::new();
        for (chance, end) in [(0.0, 1), (1.0, 10), (0.0, 1)] {
            for number in 0..60 {
                let level = next_level(&recent, &LEVELS).unwrap();
                assert!(number < 10 || level == end, "level {level} at group {number}");
                recent.insert(0, (level, group(chance, [0.5; 4])));
                recent.truncate(RECENT_GROUPS);
            }
        }
    }
}
