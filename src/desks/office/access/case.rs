//! One request's facts, and how a policy settles it. A day is counted from today.

use super::actions::{CLOSE, DELETE, GRANT, REVOKE, SET_STATE};
use super::rights::{Catalogue, Rights};
use super::rules::*;
use crate::desks::office::company::{Call, cells};

#[derive(Clone, Copy)]
pub struct Case {
    pub request: Request,
    pub account: Account,
}

#[derive(Clone, Copy)]
pub struct Request {
    pub kind: RequestKind,
    pub profile: Profile,
    pub old_profile: Profile,
    pub asked: Rights,
    pub effective: i32,
    pub approver: Approver,
}

#[derive(Clone, Copy, PartialEq)]
pub enum RequestKind {
    Joiner,
    Mover,
    Leaver,
    Extra,
}

impl RequestKind {
    pub const ALL: [Self; 4] = [Self::Joiner, Self::Mover, Self::Leaver, Self::Extra];

    pub fn name(self) -> &'static str {
        match self {
            Self::Joiner => "joiner",
            Self::Mover => "mover",
            Self::Leaver => "leaver",
            Self::Extra => "extra",
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Profile {
    pub core: Rights,
    pub optional: Rights,
}

impl Profile {
    pub fn rights(self) -> Rights {
        self.core | self.optional
    }
}

/// What the approver is to the person whom the request is about.
#[derive(Clone, Copy)]
pub struct Approver {
    pub is_the_person: bool,
    pub is_their_manager: bool,
    pub is_a_manager: bool,
    pub is_at_their_site: bool,
}

#[derive(Clone, Copy)]
pub struct Account {
    pub held: Rights,
    /// Those of `held` that expire before `Limits::lapse_day`.
    pub lapsing: Rights,
    /// Only a contractor has one.
    pub contract_end: Option<i32>,
    pub review: i32,
    pub trained: Option<i32>,
    pub hold: Option<HoldState>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum HoldState {
    InPlace,
    Lifted,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Decision {
    outcome: &'static str,
    revoked: Rights,
    /// The new standard rights, and the new privileged ones.
    grants: [Option<Grant>; 2],
    fate: Fate,
}

#[derive(Clone, Copy, PartialEq)]
struct Grant {
    rights: Rights,
    expiry: i32,
}

/// What becomes of the account itself.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Unchanged,
    Disabled,
    Deleted,
}

impl Case {
    pub fn settle(&self, policy: &Policy, limits: Limits, catalogue: &Catalogue) -> Decision {
        if self.is_too_early(policy, limits) {
            Decision::only("too_early")
        } else if !self.is_approved(policy) {
            Decision::only("unapproved")
        } else if self.request.kind == RequestKind::Leaver {
            self.settle_hold(policy).unwrap_or_else(|| self.settle_leaver(policy, catalogue))
        } else {
            self.settle_rights(policy, limits, catalogue).unwrap_or_else(Decision::only)
        }
    }

    fn is_too_early(&self, policy: &Policy, limits: Limits) -> bool {
        policy.timing.is_some_and(|timing| match timing {
            Timing::AfterToday => self.request.effective > 0,
            Timing::PastLead => self.request.effective > limits.lead_days,
            Timing::TodayOrLater => self.request.effective >= 0,
        })
    }

    fn is_approved(&self, policy: &Policy) -> bool {
        let approver = self.request.approver;
        policy.approval.is_none_or(|approval| match approval {
            Approval::OwnManager => approver.is_their_manager,
            Approval::AnyManager => approver.is_a_manager && !approver.is_the_person,
            Approval::AnyoneElse => !approver.is_the_person,
            Approval::SameSite => approver.is_at_their_site && !approver.is_the_person,
        })
    }

    fn settle_hold(&self, policy: &Policy) -> Option<Decision> {
        if self.account.hold? == HoldState::Lifted && !policy.misses_lifting {
            return None;
        }
        let on_hold = Decision::only("on_hold");
        Some(match policy.hold? {
            Hold::Untouched => on_hold,
            Hold::Disabled => Decision { fate: Fate::Disabled, ..on_hold },
            Hold::Stripped => Decision { revoked: self.account.held, ..on_hold },
        })
    }

    fn settle_leaver(&self, policy: &Policy, catalogue: &Catalogue) -> Decision {
        let Account { held, contract_end, .. } = self.account;
        let (revoked, fate) = match policy.leaver {
            None => (Rights::NONE, Fate::Unchanged),
            Some(Leaver::LosesAll) => (held, Fate::Disabled),
            Some(Leaver::LosesPrivileged) => (held & catalogue.privileged, Fate::Disabled),
            Some(Leaver::DeletedIfContractor) if contract_end.is_none() => (Rights::NONE, Fate::Disabled),
            Some(Leaver::Deleted | Leaver::DeletedIfContractor) => (Rights::NONE, Fate::Deleted),
        };
        Decision { revoked, fate, ..Decision::only("processed") }
    }

    /// An error is the outcome with which a rule closes the request.
    fn settle_rights(
        &self,
        policy: &Policy,
        limits: Limits,
        catalogue: &Catalogue,
    ) -> Result<Decision, &'static str> {
        let (held, privileged, due) = (self.account.held, catalogue.privileged, self.due(policy));
        let mut kept = held - (self.lost_by_moving(policy, catalogue) - due);
        if policy.renews_held {
            kept = kept - due;
        }
        let mut new = due - kept;

        match policy.bar.filter(|_| self.account.contract_end.is_some() && new.meets(privileged)) {
            Some(Bar::Withheld) => new = new - privileged,
            Some(Bar::Referred) => return Err("referred"),
            Some(Bar::Refused) => return Err("refused"),
            None => {}
        }

        let is_out_of_date = self.account.trained.is_none_or(|day| day < limits.training_day);
        let is_untrained = policy.training.is_some_and(|training| match training {
            Training::Ever => new != Rights::NONE && self.account.trained.is_none(),
            Training::Recent => new != Rights::NONE && is_out_of_date,
            Training::RecentForPrivileged => new.meets(privileged) && is_out_of_date,
        });
        if is_untrained {
            return Err("untrained");
        }

        let clashing = catalogue.rivals_of(new) & if policy.counts_lost_rights { held } else { kept };
        match policy.conflict.filter(|_| clashing != Rights::NONE) {
            Some(Conflict::NewWithheld) => new = new - catalogue.rivals_of(clashing),
            Some(Conflict::Referred) => return Err("referred"),
            Some(Conflict::OldRevoked) => kept = kept - clashing,
            Some(Conflict::Neither) => (new, kept) = (new - catalogue.rivals_of(clashing), kept - clashing),
            None => {}
        }

        let is_over_ceiling = policy.ceiling.is_some_and(|ceiling| match ceiling {
            Ceiling::MoreThan => (kept | new).count() > limits.ceiling,
            Ceiling::OnePrivileged => ((kept | new) & privileged).count() > 1,
            Ceiling::AtLeast => (kept | new).count() >= limits.ceiling,
        });
        if is_over_ceiling {
            return Err("referred");
        }

        let grant = |rights: Rights, is_privileged| {
            (rights != Rights::NONE)
                .then(|| Grant { rights, expiry: self.expiry(is_privileged, policy, limits) })
        };
        let grants = [grant(new - privileged, false), grant(new & privileged, true)];
        Ok(Decision { revoked: held - kept, grants, ..Decision::only("processed") })
    }

    fn due(&self, policy: &Policy) -> Rights {
        let Request { kind, profile, asked, .. } = self.request;
        match policy.due {
            _ if kind == RequestKind::Extra => asked,
            Due::Core => profile.core,
            Due::CoreAndOptional => profile.rights(),
            Due::CoreAndAsked => profile.core | asked,
            Due::Everything => profile.rights() | asked,
        }
    }

    /// What a mover loses unless it is due.
    fn lost_by_moving(&self, policy: &Policy, catalogue: &Catalogue) -> Rights {
        match policy.mover.filter(|_| self.request.kind == RequestKind::Mover) {
            None => Rights::NONE,
            Some(Mover::LosesAll) => Rights::ALL,
            Some(Mover::LosesPrivileged) => catalogue.privileged,
            Some(Mover::LosesOldProfile) => self.request.old_profile.rights(),
            Some(Mover::KeepsLapsing) => Rights::ALL - self.account.lapsing,
        }
    }

    fn expiry(&self, is_privileged: bool, policy: &Policy, limits: Limits) -> i32 {
        let effective = self.request.effective;
        let term = policy.term.map_or(self.account.review, |term| match term {
            Term::FromToday => limits.term_days,
            Term::FromEffective => effective + limits.term_days,
            Term::PastReview => self.account.review + limits.grace_days,
            Term::EndOfNextMonth => limits.end_of_next_month,
        });
        let privileged_cap = policy.privileged_cap.filter(|_| is_privileged).map(|cap| match cap {
            PrivilegedCap::FromToday => limits.privileged_days,
            PrivilegedCap::FromEffective => effective + limits.privileged_days,
            PrivilegedCap::Friday => limits.next_friday,
        });
        let contractor_cap =
            policy.contractor_cap.zip(self.account.contract_end).map(|(cap, end)| match cap {
                ContractorCap::ContractEnd => end,
                ContractorCap::BeforeContractEnd => end - limits.margin_days,
                ContractorCap::FromToday => limits.contractor_days,
                ContractorCap::FromEffective => effective + limits.contractor_days,
            });
        privileged_cap.into_iter().chain(contractor_cap).fold(term, i32::min)
    }
}

impl Decision {
    /// Closes the request, and changes nothing else.
    fn only(outcome: &'static str) -> Self {
        Self { outcome, revoked: Rights::NONE, grants: [None; 2], fate: Fate::Unchanged }
    }

    /// How many calls change the account.
    pub fn changes(self) -> u32 {
        let granted: u32 = self.grants.iter().flatten().map(|grant| grant.rights.count()).sum();
        self.revoked.count() + granted + u32::from(self.fate != Fate::Unchanged)
    }

    pub fn calls(self, request: &str, account: &str, limits: Limits) -> Vec<Call> {
        let mut calls =
            Vec::from_iter(self.revoked.each().map(|right| REVOKE.call(cells![account, right.name()])));
        for Grant { rights, expiry } in self.grants.into_iter().flatten() {
            calls.extend(
                rights.each().map(|right| GRANT.call(cells![account, right.name(), limits.date(expiry)])),
            );
        }
        match self.fate {
            Fate::Unchanged => {}
            Fate::Disabled => calls.push(SET_STATE.call(cells![account, "disabled"])),
            Fate::Deleted => calls.push(DELETE.call(cells![account])),
        }
        calls.push(CLOSE.call(cells![request, self.outcome]));
        calls
    }
}
