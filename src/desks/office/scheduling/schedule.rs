//! Fits the meetings of a whole queue together.

use super::actions::{BOOK, BOOKED, MOVE, NO_SLOT, REPLY};
use super::office::{Office, Request, Slot};
use super::planner::{Decision, Planner};
use crate::desks::office::company::{Call, Plan, cells};

/// A request and what is decided about it.
#[derive(Clone)]
pub struct Case {
    pub request: Request,
    pub decision: Decision,
}

/// Where a case's meetings went. `None` if it has no such meeting, or the others left it no slot.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Placing {
    pub booked: Option<Slot>,
    pub moved: Option<Slot>,
}

/// The slots in the order in which they are tried. It starts at a place that the id gives, and `skipped` further
/// on: were the earliest always tried first, the data would always punish the earliest and spare the latest.
pub fn in_turn<'a>(slots: &'a [Slot], request: &Request, skipped: usize) -> impl Iterator<Item = &'a Slot> {
    let turn = request.id.bytes().map(usize::from).sum::<usize>() + skipped;
    let (passed, next) = slots.split_at(turn % slots.len().max(1));
    next.iter().chain(passed)
}

impl Planner<'_> {
    pub fn cases(self, requests: impl IntoIterator<Item = Request>) -> Vec<Case> {
        requests.into_iter().map(|request| Case { decision: self.decide(&request), request }).collect()
    }

    /// A placing for each case. The request with the fewest slots chooses first, and no choice is taken back, so a
    /// queue that this fits can be fitted by hand.
    pub fn arrange(self, cases: &[Case], skipped: usize) -> Vec<Placing> {
        let mut waiting = Vec::new();
        for (place, case) in cases.iter().enumerate() {
            if let Decision::Booked { slots, moved } = &case.decision {
                waiting.push((place, &case.request, slots, moved));
            }
        }
        waiting.sort_by_key(|&(_, request, slots, _)| (slots.len(), &request.id));
        let (mut placings, mut taken) = (vec![Placing::default(); cases.len()], Vec::new());
        for (place, request, slots, moved) in waiting {
            let mut take = |slots: &[Slot]| {
                let is_free = |slot: &&Slot| taken.iter().all(|other| self.go_together(slot, other));
                let slot = in_turn(slots, request, skipped).find(is_free).copied();
                taken.extend(slot);
                slot
            };
            let booked = take(slots);
            placings[place] = Placing { booked, moved: moved.and_then(|old| take(&self.other_slots(old))) };
        }
        placings
    }

    fn go_together(self, one: &Slot, other: &Slot) -> bool {
        self.barred_by(other, one) & one.times() == 0 && self.barred_by(one, other) & other.times() == 0
    }

    pub fn plan(self, cases: &[Case], skipped: usize) -> Plan {
        let placings = self.arrange(cases, skipped);
        cases.iter().zip(placings).map(|(case, placing)| case.calls(placing, self.office)).collect()
    }
}

/// Whether every meeting that has to go somewhere did.
pub fn is_complete(cases: &[Case], placings: &[Placing]) -> bool {
    cases.iter().zip(placings).all(|(case, placing)| match case.decision {
        Decision::Declined(_) => true,
        Decision::Booked { moved, .. } => {
            placing.booked.is_some() && placing.moved.is_some() == moved.is_some()
        }
    })
}

impl Case {
    fn calls(&self, placing: Placing, office: &Office) -> Vec<Call> {
        let id = &self.request.id;
        let reply = |outcome: &str| REPLY.call(cells![id, outcome]);
        if let Decision::Declined(reason) = self.decision {
            return vec![reply(reason)];
        }
        let Some(slot) = placing.booked else { return vec![reply(NO_SLOT)] };
        let mut calls = Vec::new();
        if let Some((old, slot)) = self.decision.moved().zip(placing.moved) {
            calls.push(MOVE.call(cells![office.meetings[old].id, slot.start_text()]));
        }
        calls.push(BOOK.call(cells![id, slot.start_text(), office.rooms[slot.room].id]));
        calls.push(reply(BOOKED));
        calls
    }
}
