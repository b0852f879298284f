//! How likely one who makes a mistake is to be right all the same, since any of several slots will do.

use super::office::{Request, Slot};
use super::schedule::in_turn;

/// Chances are in thousandths.
const CERTAIN: usize = 1000;
const MAX_CHANCE: usize = 170;
/// What a habit that still wins weighs in the search, as a chance.
const HABIT_WEIGHT: usize = 150;

/// Over one request, or over several.
#[derive(Clone, Copy)]
pub struct Luck {
    /// That of one who picks at random.
    chance: usize,
    /// Whether one is right who always takes the slot that a plan tries first, the earliest, or the latest.
    habits: [bool; 3],
}

impl Luck {
    pub const FULL: Self = Self { chance: CERTAIN, habits: [true; 3] };
    pub const NONE: Self = Self { chance: 0, habits: [false; 3] };

    /// Of one who picks among `believed`, which is not empty. Of slots that start together, a habit takes the one in
    /// the first room.
    pub fn among(believed: &[Slot], right: &[Slot], request: &Request) -> Self {
        let is_right =
            |slot: &Slot| right.iter().any(|each| (each.start, each.room) == (slot.start, slot.room));
        let picks = [
            in_turn(believed, request, 0).next(),
            believed.iter().min_by_key(|slot| slot.start),
            believed.iter().min_by_key(|slot| -slot.start),
        ];
        Self {
            chance: CERTAIN * believed.iter().filter(|slot| is_right(slot)).count() / believed.len(),
            habits: picks.map(|pick| pick.is_some_and(is_right)),
        }
    }

    /// Of being right both times.
    pub fn and(self, other: Self) -> Self {
        Self {
            chance: self.chance * other.chance / CERTAIN,
            habits: std::array::from_fn(|habit| self.habits[habit] && other.habits[habit]),
        }
    }

    /// How much more it is than an instance may leave to a mistake.
    pub fn excess(self) -> usize {
        let winning = self.habits.into_iter().filter(|&wins| wins).count();
        self.chance.saturating_sub(MAX_CHANCE) + HABIT_WEIGHT * winning
    }
}
