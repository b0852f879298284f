//! Draws cases for a queue to choose from. Days lie about their limits.

use super::case::{Account, Approver, Case, HoldState, Profile, Request, RequestKind};
use super::rights::{Catalogue, Rights};
use super::rules::{Limits, Policy};
use crate::desks::office::company::Employee;
use crate::task::Stream;

/// The role of each of those who approve requests. The managers come first.
pub const APPROVER_ROLES: [&str; 5] = ["manager", "manager", "manager", "analyst", "clerk"];
const MANAGERS: usize = 3;
const PROFILE_NAMES: [&str; 8] =
    ["buyer", "bookkeeper", "developer", "planner", "inspector", "dispatcher", "recruiter", "seller"];
const PROFILES: usize = 4;
/// The most calls that a request may take on its account. Each draw picks its own limit, so that rules which call for
/// many changes still find a queue that fits the budget.
const MAX_CHANGES: std::ops::RangeInclusive<u32> = 3..=4;
const FIRST_LEVEL_WITH_TWO_CORE_RIGHTS: u8 = 3;

/// A case, and what the tables show of it besides.
#[derive(Clone, Copy)]
pub struct Draft {
    pub case: Case,
    pub profile: &'static str,
    pub old_profile: &'static str,
    pub role: &'static str,
    pub site: &'static str,
    /// A place among the approvers.
    pub manager: usize,
    /// A place among the approvers, or none if the person approved it.
    pub approver: Option<usize>,
}

/// What the cases of one instance share. Nothing is amiss in a case unless a drawn rule says what to do about it.
pub struct Setting {
    pub policy: Policy,
    pub limits: Limits,
    pub catalogue: Catalogue,
    pub profiles: Vec<(&'static str, Profile)>,
    pub approvers: Vec<Employee>,
    max_changes: u32,
}

impl Setting {
    pub fn draw(
        stream: &mut Stream,
        level: u8,
        policy: Policy,
        limits: Limits,
        approvers: Vec<Employee>,
    ) -> Self {
        let catalogue = Catalogue::draw(stream);
        let mut profiles = Vec::new();
        for name in stream.sample(&PROFILE_NAMES, PROFILES) {
            let mut core = Rights::ALL.pick(stream);
            if level >= FIRST_LEVEL_WITH_TWO_CORE_RIGHTS && stream.chance(0.5) {
                core = core | catalogue.fitting(core).pick(stream);
            }
            profiles.push((name, Profile { core, optional: catalogue.fitting(core).pick(stream) }));
        }
        Self { policy, limits, catalogue, profiles, approvers, max_changes: stream.range(MAX_CHANGES) }
    }

    pub fn changes_for(&self, draft: &Draft) -> u32 {
        draft.case.settle(&self.policy, self.limits, &self.catalogue).changes()
    }

    pub fn draw_any(&self, stream: &mut Stream) -> Draft {
        loop {
            let kind = stream.pick(&RequestKind::ALL);
            let has_rule = match kind {
                RequestKind::Mover => self.policy.mover.is_some(),
                RequestKind::Leaver => self.policy.leaver.is_some(),
                RequestKind::Joiner | RequestKind::Extra => true,
            };
            if has_rule {
                let draft = self.draw_of(kind, stream);
                if self.changes_for(&draft) <= self.max_changes {
                    return draft;
                }
            }
        }
    }

    pub fn draw_of(&self, kind: RequestKind, stream: &mut Stream) -> Draft {
        let (two, none) = (stream.sample(&self.profiles, 2), ("", Profile::default()));
        let ((profile_name, profile), (old_name, old_profile)) = match kind {
            RequestKind::Joiner => (two[0], none),
            RequestKind::Mover => (two[0], two[1]),
            RequestKind::Leaver | RequestKind::Extra => (none, none),
        };
        // No two rights that may be due conflict, as the handbook would not say which of them to grant.
        let asked = match kind {
            RequestKind::Leaver => Rights::NONE,
            _ => self.catalogue.fitting(profile.rights()).pick(stream),
        };
        let effective = match self.policy.timing {
            Some(_) if stream.chance(0.4) => stream.range(0..=self.limits.lead_days + 2),
            _ => stream.range(-4..=0),
        };

        let (manager, last) = (stream.range(0..=MANAGERS - 1), self.approvers.len() - 1);
        let (role, site) =
            (stream.pick(&APPROVER_ROLES[MANAGERS - 1..]), self.approvers[stream.range(0..=last)].site);
        let approver = match self.policy.approval {
            Some(_) if stream.chance(0.5) => stream.chance(0.75).then(|| stream.range(0..=last)),
            _ => Some(manager),
        };
        let standing = Approver {
            is_the_person: approver.is_none(),
            is_their_manager: approver == Some(manager),
            is_a_manager: approver.map_or(role, |place| self.approvers[place].role) == "manager",
            is_at_their_site: approver.is_none_or(|place| self.approvers[place].site == site),
        };

        let request = Request { kind, profile, old_profile, asked, effective, approver: standing };
        let case = Case { request, account: self.draw_account(&request, stream) };
        Draft { case, profile: profile_name, old_profile: old_name, role, site, manager, approver }
    }

    fn draw_account(&self, request: &Request, stream: &mut Stream) -> Account {
        let (held, cutoff) = (self.draw_held(request, stream), self.limits.training_day);
        let trained = match self.policy.training {
            Some(_) if stream.chance(0.4) => stream.chance(0.6).then(|| cutoff + stream.range(-20..=1)),
            _ => Some(stream.range(cutoff..=-5)),
        };
        let has_hold =
            self.policy.hold.is_some() && request.kind == RequestKind::Leaver && stream.chance(0.6);
        Account {
            held,
            lapsing: held.each().filter(|_| stream.chance(0.35)).collect(),
            contract_end: stream.chance(0.4).then(|| stream.range(18..=110)),
            review: stream.range(80..=300),
            trained,
            hold: has_hold.then(|| stream.pick(&[HoldState::InPlace, HoldState::Lifted])),
        }
    }

    /// No two of them conflict.
    fn draw_held(&self, request: &Request, stream: &mut Stream) -> Rights {
        let count = match request.kind {
            RequestKind::Joiner => 0,
            RequestKind::Extra => stream.range(1..=3),
            RequestKind::Mover | RequestKind::Leaver => stream.range(2..=3),
        };
        let rivals = self.catalogue.rivals_of(request.profile.rights() | request.asked);
        let allowed = if self.policy.conflict.is_some() { Rights::ALL } else { Rights::ALL - rivals };
        let mut held = Rights::NONE;
        while held.count() < count {
            let source =
                stream.pick(&[rivals, request.old_profile.rights(), request.profile.core, Rights::ALL]);
            held = held | (source & allowed & self.catalogue.fitting(held)).pick(stream);
        }
        held
    }
}
