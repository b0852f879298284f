//! Each level's goal, and its running score.

use super::items::{Item, Priority, Progress};
use crate::task::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Easy,
    Medium,
    Hard,
}

pub const LISTED_FIRST: &str = "did not list after the last add";
pub const ONE_PRIORITY: &str = "used a single priority";
pub const TOO_FEW: &str = "added too few tasks";
pub const NO_DEADLINE: &str = "left out a deadline";
pub const MISSED: &str = "missed a deadline";
pub const NO_HIGH: &str = "added no High task";
pub const LEFT_OPEN: &str = "left a required task open";
pub const NO_DEPENDENCY: &str = "added no dependency";
pub const OUT_OF_ORDER: &str = "completed a task before its dependency";

impl Level {
    pub fn at(level: u8) -> Self {
        [Self::Easy, Self::Medium, Self::Hard][usize::from(level) - 1]
    }

    pub fn name(self) -> &'static str {
        ["easy", "medium", "hard"][self as usize]
    }

    /// Explains what the level's goal speaks of, and no more.
    pub fn terms(self) -> &'static str {
        match self {
            Self::Easy => "",
            Self::Medium => {
                "It may have a deadline (YYYY-MM-DD), and completing it after that day is a missed deadline. "
            }
            Self::Hard => {
                "It may have a deadline (YYYY-MM-DD), and may depend on tasks already added. Completing one \
                 after its deadline is a missed deadline, and before a task that it depends on is a \
                 violation. "
            }
        }
    }

    pub fn goal(self) -> &'static str {
        match self {
            Self::Easy => "add at least 3 tasks, with at least 2 different priorities, and then list them.",
            Self::Medium => {
                "add at least 4 tasks, every one with a deadline and at least one High, and complete \
                 every High task, with no missed deadline."
            }
            Self::Hard => {
                "add at least 5 tasks, every one with a deadline and at least one with a dependency, and \
                 complete them all, with no violation and no missed deadline."
            }
        }
    }

    pub fn verdict(self, board: Progress) -> Verdict {
        match self.shortfall(board) {
            None => Verdict::solved("reached the goal"),
            Some(method) => Verdict::wrong(method).by_method(Some(method)),
        }
    }

    /// The first part of the goal that is not met.
    fn shortfall(self, board: Progress) -> Option<&'static str> {
        let items = board.items;
        let any = |holds: fn(&Item) -> bool| items.iter().any(holds);
        let shortfalls: &[_] = match self {
            Self::Easy => &[
                (items.len() < 3, TOO_FEW),
                (items.iter().all(|item| item.priority == items[0].priority), ONE_PRIORITY),
                (board.listed != Some(items.len()), LISTED_FIRST),
            ],
            Self::Medium => &[
                (any(|item| item.deadline_missed), MISSED),
                (any(|item| item.deadline.is_none()), NO_DEADLINE),
                (items.len() < 4, TOO_FEW),
                (!any(|item| item.priority == Priority::High), NO_HIGH),
                (any(|item| item.priority == Priority::High && !item.completed), LEFT_OPEN),
            ],
            Self::Hard => &[
                (any(|item| item.deadline_missed), MISSED),
                (any(|item| item.dep_violation), OUT_OF_ORDER),
                (any(|item| item.deadline.is_none()), NO_DEADLINE),
                (items.len() < 5, TOO_FEW),
                (!any(|item| !item.depends_on.is_empty()), NO_DEPENDENCY),
                (any(|item| !item.completed), LEFT_OPEN),
            ],
        };
        shortfalls.iter().find(|(holds, _)| *holds).map(|&(_, method)| method)
    }

    /// Below 1000 unless the goal is reached.
    pub fn thousandths(self, board: Progress) -> i32 {
        if self.shortfall(board).is_none() {
            return 1000;
        }
        let count =
            |holds: &dyn Fn(&Item) -> bool| board.items.iter().filter(|item| holds(item)).count() as i32;
        let is_clean = |item: &Item| item.completed && !item.deadline_missed && !item.dep_violation;
        let planning = [
            count(&|_| true),
            count(&|item| item.priority != Priority::Normal),
            count(&|item| item.deadline.is_some()),
        ];
        let [tasks, prioritised, dated] = planning;
        let (misses, violations) = (count(&|item| item.deadline_missed), count(&|item| item.dep_violation));
        match self {
            Self::Easy => {
                let is_reviewed = tasks >= 3 && board.listed == Some(board.items.len());
                110 * tasks.min(3) + 120 * i32::from(board.listed.is_some()) + 400 * i32::from(is_reviewed)
            }
            Self::Medium => {
                let urgent = count(&|item| is_clean(item) && item.priority == Priority::High);
                let planned: i32 = planning.iter().map(|count| (70 * count).min(280)).sum();
                (planned + (90 * urgent).min(220) - 150 * misses).clamp(0, 940)
            }
            Self::Hard => {
                let edges = board.items.iter().map(|item| item.depends_on.len()).sum::<usize>() as i32;
                let (clean, chained) =
                    (count(&is_clean), count(&|item| is_clean(item) && !item.depends_on.is_empty()));
                let planned = (62 * tasks).min(340)
                    + (62 * prioritised).min(260)
                    + (62 * dated).min(260)
                    + (12 * edges).min(80);
                let streak: i32 = (0..clean).map(|done| (65 + 12 * done).min(125)).sum();
                let done =
                    streak.min(420) + (25 * chained).min(140) + 55 * i32::from(clean == 5 && violations == 0);
                (planned + done - 180 * violations - 150 * misses).clamp(0, 990)
            }
        }
    }
}
