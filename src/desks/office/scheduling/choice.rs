//! Chooses requests that fit together, and on which every wrong method goes wrong.

use jiff::civil::Date;

use super::actions::NO_SLOT;
use super::luck::Luck;
use super::office::{Request, Slot};
use super::planner::{Decision, Planner};
use super::rules::Policy;
use super::schedule::{Case, is_complete};
use super::setting::{Size, draw_request};
use crate::task::Stream;

/// With more starts than this, a request would be booked well by luck.
const MAX_STARTS: u32 = 4;
/// How many decisions are made in the search for one request.
const EFFORT: usize = 400;

#[derive(Clone, Copy)]
pub enum Mistake {
    Follows(Policy),
    TakesNamesake,
}

impl Mistake {
    pub fn is_about_moving(&self, right: &Policy) -> bool {
        matches!(self, Self::Follows(policy) if policy.moves_any_priority || policy.giving_way != right.giving_way)
    }

    /// It has none if it leads to another decision.
    pub fn luck_in(&self, case: &Case, planner: Planner) -> Luck {
        let mistaken = match self {
            Self::Follows(policy) => Planner { policy, ..planner }.decide(&case.request),
            Self::TakesNamesake => planner.decide(&planner.office.mixed_up(&case.request)),
        };
        match (&case.decision, &mistaken) {
            (Decision::Declined(right), Decision::Declined(given)) if right == given => Luck::FULL,
            (Decision::Booked { slots: right, moved }, Decision::Booked { slots, .. })
                if *moved == mistaken.moved() =>
            {
                Luck::among(slots, right, &case.request)
            }
            _ => Luck::NONE,
        }
    }
}

/// The requests chosen so far, and the mistakes that they still leave too much luck.
pub struct Choice<'a> {
    pub planner: Planner<'a>,
    pub size: Size,
    pub days: &'a [Date],
    pub cases: Vec<Case>,
    pub hidden: Vec<(Mistake, Luck)>,
}

impl Choice<'_> {
    pub fn add(&mut self, case: Case) {
        let planner = self.planner;
        self.hidden.retain_mut(|(mistake, luck)| {
            *luck = luck.and(mistake.luck_in(&case, planner));
            luck.excess() > 0
        });
        self.cases.push(case);
    }

    /// A request that fits in with the others, and leaves the hidden mistakes as little luck as could be found.
    pub fn search(&mut self, stream: &mut Stream, id: &str) -> Option<Case> {
        let (planner, may_lack_slot) = (self.planner, stream.chance(0.5));
        let (mut best, mut least_excess, mut effort): (Option<Case>, _, _) = (None, usize::MAX, 0);
        while effort < EFFORT && least_excess > 0 {
            let fresh = draw_request(stream, planner.office, self.days, id);
            let request = match &best {
                Some(best) if stream.chance(0.6) => varied(&best.request, fresh, stream),
                _ => fresh,
            };
            let case = Case { decision: planner.decide(&request), request };
            effort += 1;
            if !self.has_room_for(&case.decision, may_lack_slot) {
                continue;
            }
            let excess = self.hidden.iter().try_fold(0, |sum, (mistake, luck)| {
                effort += 1;
                Some(sum + luck.and(mistake.luck_in(&case, planner)).excess())
                    .filter(|&sum| sum <= least_excess)
            });
            if let Some(excess) = excess.filter(|_| self.fits(&case)) {
                (best, least_excess) = (Some(case), excess);
            }
        }
        best
    }

    /// At most half of the requests are declined, and each rule that declines keeps a place among them.
    fn has_room_for(&self, decision: &Decision, may_lack_slot: bool) -> bool {
        let reasons = || {
            self.cases.iter().filter_map(|case| match case.decision {
                Decision::Declined(reason) => Some(reason),
                Decision::Booked { .. } => None,
            })
        };
        match *decision {
            Decision::Booked { ref slots, moved } => are_few(slots) && moved.is_none(),
            Decision::Declined(NO_SLOT) if !may_lack_slot => false,
            Decision::Declined(reason) => {
                let is_awaited = |&other: &&str| other != reason && reasons().all(|given| given != other);
                let awaited = self.planner.reasons().filter(is_awaited).count();
                reasons().count() + awaited < self.size.requests / 2
            }
        }
    }

    fn fits(&mut self, case: &Case) -> bool {
        self.cases.push(case.clone());
        let fits = is_complete(&self.cases, &self.planner.arrange(&self.cases, 0));
        self.cases.pop();
        fits
    }
}

pub fn are_few(slots: &[Slot]) -> bool {
    slots.iter().fold(0_u64, |starts, slot| starts | 1 << slot.start).count_ones() <= MAX_STARTS
}

/// `request` with a part of `other`.
fn varied(request: &Request, other: Request, stream: &mut Stream) -> Request {
    let Request { sent, host, invited, guests, day, length, wants, is_urgent, .. } = other;
    let request = request.clone();
    match stream.range(0..=5) {
        0 if !request.invited.has(host) => Request { host, ..request },
        1 if !invited.has(request.host) => Request { invited, ..request },
        2 => Request { guests, ..request },
        3 => Request { length, ..request },
        4 => Request { wants, ..request },
        _ => Request { sent, day, is_urgent, ..request },
    }
}
