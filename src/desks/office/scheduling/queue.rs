//! The requests, with the office that they are made in.

use jiff::civil::Date;

use super::actions::{MEETINGS, MOVE, REQUESTS};
use super::choice::{Choice, Mistake};
use super::luck::Luck;
use super::office::{Office, Request, Slot};
use super::planner::Planner;
use super::rules::Policy;
use super::schedule::{Case, is_complete};
use super::setting::{Size, draw_office, draw_request};
use super::urgent::{OBSTACLES, Squeeze};
use crate::desks::drawn::Rulebook;
use crate::desks::office::company::{Call, Firm, Plan, cells};
use crate::task::Stream;

/// Not every office has telling requests, and one is drawn much sooner than a whole instance.
const OFFICES_PER_DRAW: usize = 10;
const OTHER_PLAN_TRIES: usize = 5;

#[derive(Clone)]
pub struct Queue {
    pub office: Office,
    /// In the order of their ids.
    pub open: Vec<Request>,
    pub closed: Request,
}

impl Queue {
    pub fn draw(stream: &mut Stream, rulebook: &Rulebook<Policy>, size: Size, firm: &Firm) -> Option<Self> {
        let (policy, days) = (rulebook.policy(), size.days_after(firm.today));
        let wrong_policies =
            rulebook.wrong_policies().into_iter().map(|(_, policy)| Mistake::Follows(policy));
        let mistakes =
            Vec::from_iter(wrong_policies.chain((size.namesakes > 0).then_some(Mistake::TakesNamesake)));
        (0..OFFICES_PER_DRAW).find_map(|_| Self::draw_once(stream, &policy, &mistakes, size, firm, &days))
    }

    fn draw_once(
        stream: &mut Stream,
        policy: &Policy,
        mistakes: &[Mistake],
        size: Size,
        firm: &Firm,
        days: &[Date],
    ) -> Option<Self> {
        let mut ids = REQUESTS.draw_ids(stream, size.requests + 1);
        let mut meeting_ids = MEETINGS.draw_ids(stream, size.meetings + size.moves * OBSTACLES);
        let obstacle_ids = meeting_ids.split_off(size.meetings);
        let mut office = draw_office(stream, size, firm, days, meeting_ids);

        // Each urgent request has a day of its own, so that what is planted for one leaves the other as it is.
        let mut unshown =
            Vec::from_iter(mistakes.iter().copied().filter(|each| each.is_about_moving(policy)));
        let mut urgent = Vec::new();
        for (meeting_ids, day) in obstacle_ids.chunks(OBSTACLES).zip(stream.sample(days, size.moves)) {
            let squeeze = Squeeze { policy, mistakes: &unshown, day, request_id: &ids.pop()?, meeting_ids };
            urgent.push(squeeze.plant(stream, &mut office)?);
            unshown.clear();
        }

        let closed = draw_request(stream, &office, days, &ids.pop()?);
        let planner = Planner { office: &office, policy };
        let hidden = Vec::from_iter(mistakes.iter().map(|&mistake| (mistake, Luck::FULL)));
        let mut choice = Choice { planner, size, days, cases: Vec::new(), hidden };
        for case in planner.cases(urgent) {
            choice.add(case);
        }
        for id in &ids {
            let case = choice.search(stream, id)?;
            choice.add(case);
        }
        if !choice.hidden.is_empty() {
            return None;
        }
        let mut open = Vec::from_iter(choice.cases.into_iter().map(|case| case.request));
        open.sort_by(|one, other| one.id.cmp(&other.id));
        Some(Self { office, open, closed })
    }

    fn cases<'a>(&'a self, policy: &'a Policy) -> (Planner<'a>, Vec<Case>) {
        let planner = Planner { office: &self.office, policy };
        (planner, planner.cases(self.open.iter().cloned()))
    }

    pub fn plan(&self, policy: &Policy) -> Plan {
        let (planner, cases) = self.cases(policy);
        planner.plan(&cases, 0)
    }

    /// A right plan that is not `plan`'s.
    pub fn other_plan(&self, policy: &Policy) -> Option<Plan> {
        let (planner, cases) = self.cases(policy);
        let first = planner.arrange(&cases, 0);
        let skipped = (1..=OTHER_PLAN_TRIES).find(|&skipped| {
            let placings = planner.arrange(&cases, skipped);
            placings != first && is_complete(&cases, &placings)
        })?;
        Some(planner.plan(&cases, skipped))
    }

    pub fn mix_up(&self, policy: &Policy) -> Plan {
        let planner = Planner { office: &self.office, policy };
        planner.plan(&planner.cases(self.open.iter().map(|request| self.office.mixed_up(request))), 0)
    }

    /// The places of the meetings that make way.
    pub fn moved(&self, policy: &Policy) -> Vec<usize> {
        self.cases(policy).1.iter().filter_map(|case| case.decision.moved()).collect()
    }

    /// Moves a meeting that has to stay.
    pub fn stray(&self, policy: &Policy) -> Option<Call> {
        let moved = self.moved(policy);
        let (_, meeting) =
            self.office.meetings.iter().enumerate().find(|(place, _)| !moved.contains(place))?;
        Some(
            MOVE.call(cells![
                meeting.id,
                Slot { start: meeting.slot.start + 1, ..meeting.slot }.start_text()
            ]),
        )
    }
}
