//! Plants an urgent request, and the meetings that are in its way.

use jiff::civil::Date;

use super::choice::{Mistake, are_few};
use super::office::{Meeting, Office, Request};
use super::planner::{Decision, Planner};
use super::rules::Policy;
use super::schedule::{Case, is_complete};
use super::setting::{draw_request, draw_slot};
use crate::task::Stream;

/// How many meetings may be planted for one request.
pub const OBSTACLES: usize = 3;
const REQUEST_TRIES: usize = 150;
const OBSTACLE_TRIES: usize = 30;

/// What the planted meetings are to bring about.
pub struct Squeeze<'a> {
    pub policy: &'a Policy,
    /// The request shows all of them.
    pub mistakes: &'a [Mistake],
    pub day: Date,
    pub request_id: &'a str,
    pub meeting_ids: &'a [String],
}

impl Squeeze<'_> {
    pub fn plant(&self, stream: &mut Stream, office: &mut Office) -> Option<Request> {
        for _ in 0..REQUEST_TRIES {
            let request =
                Request { is_urgent: true, ..draw_request(stream, office, &[self.day], self.request_id) };
            let before = office.meetings.len();
            if self.obstruct(stream, office, &request).is_some() && self.is_telling(office, &request) {
                return Some(request);
            }
            office.meetings.truncate(before);
        }
        None
    }

    /// Adds meetings until the request has no slot.
    fn obstruct(&self, stream: &mut Stream, office: &mut Office, request: &Request) -> Option<()> {
        let before = office.meetings.len();
        for id in self.meeting_ids {
            let Decision::Booked { slots, moved: None } =
                Planner { office, policy: self.policy }.decide(request)
            else {
                break;
            };
            let taken = stream.pick(&slots);
            let obstacle = |_| {
                let person = stream.pick(&Vec::from_iter(request.attendees().iter()));
                draw_slot(stream, office, self.day, person, Some(&taken))
            };
            let slot = (0..OBSTACLE_TRIES).find_map(obstacle)?;
            office.meetings.push(Meeting { id: id.clone(), is_low_priority: true, slot });
        }
        // The meeting that would move if priority did not matter is the one that may not.
        let policy = Policy { moves_any_priority: true, ..*self.policy };
        let first = Planner { office, policy: &policy }.decide(request).moved()?;
        if first >= before {
            office.meetings[first].is_low_priority = false;
        }
        Some(())
    }

    fn is_telling(&self, office: &Office, request: &Request) -> bool {
        let planner = Planner { office, policy: self.policy };
        let cases = [Case { request: request.clone(), decision: planner.decide(request) }];
        matches!(&cases[0].decision, Decision::Booked { slots, moved: Some(_) } if are_few(slots))
            && self.mistakes.iter().all(|mistake| mistake.luck_in(&cases[0], planner).excess() == 0)
            && is_complete(&cases, &planner.arrange(&cases, 0))
    }
}
