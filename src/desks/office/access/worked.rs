//! Works the queue through the tools.

use super::actions::{ACCOUNTS, HOLD_LIFTED, HOLD_PLACED, PROFILES, REQUESTS, RIGHTS, grants_of};
use super::case::{Account, Approver, Case, HoldState, Profile, Request, RequestKind};
use super::rights::{Catalogue, Rights};
use super::rules::{Approval, Ceiling, Leaver, Limits, Mover, Policy, Training};
use crate::desks::office::company::{Clerk, Fields, MAIL, Record, STAFF};

pub fn work(clerk: &mut Clerk, policy: &Policy, limits: Limits) {
    let requests = clerk.search(&REQUESTS, "open");
    let accounts = clerk.search(&ACCOUNTS, "");
    let profiles = clerk.search(&PROFILES, "");
    let rights = if needs_catalogue(policy) { clerk.search(&RIGHTS, "") } else { Vec::new() };
    let needs_staff = matches!(policy.approval, Some(Approval::AnyManager | Approval::SameSite));
    let staff = if needs_staff { clerk.search(&STAFF, "") } else { Vec::new() };
    let mail = if policy.hold.is_some() { clerk.search(&MAIL, "legal hold") } else { Vec::new() };

    let catalogue = catalogue_in(&rights);
    let profile = |name: &str| {
        named(&profiles, name).map_or_else(Profile::default, |profile| Profile {
            core: Rights::named(profile.get("core")),
            optional: Rights::named(profile.get("optional")),
        })
    };
    for record in &requests {
        let account = named(&accounts, record.get("person")).expect("each request has its account");
        let kind = RequestKind::ALL.into_iter().find(|kind| kind.name() == record.get("kind"));
        let request = Request {
            kind: kind.expect("each request is of a known kind"),
            profile: profile(record.get("profile")),
            old_profile: profile(record.get("old_profile")),
            asked: Rights::named(record.get("asks_for")),
            effective: limits.day(record.date("effective")),
            approver: standing_of(record.get("approver"), account, &staff),
        };
        let case = Case { request, account: facts_of(account, &mail, limits) };
        for call in case.settle(policy, limits, &catalogue).calls(record.id(), account.id(), limits) {
            clerk.act(call);
        }
    }
}

fn needs_catalogue(policy: &Policy) -> bool {
    policy.leaver == Some(Leaver::LosesPrivileged)
        || policy.mover == Some(Mover::LosesPrivileged)
        || policy.bar.is_some()
        || policy.training == Some(Training::RecentForPrivileged)
        || policy.conflict.is_some()
        || policy.ceiling == Some(Ceiling::OnePrivileged)
        || policy.privileged_cap.is_some()
}

fn named<'a>(records: &'a [Record], name: &str) -> Option<&'a Record> {
    records.iter().find(|record| record.get("name") == name)
}

fn catalogue_in(rights: &[Record]) -> Catalogue {
    let right = |record: &Record| Rights::named(record.get("name"));
    let paired = rights.iter().filter(|record| !record.get("conflicts_with").is_empty());
    Catalogue {
        privileged: rights.iter().filter(|record| record.get("class") == "privileged").map(right).collect(),
        conflicts: paired.map(|record| right(record) | Rights::named(record.get("conflicts_with"))).collect(),
    }
}

fn standing_of(approver: &str, account: &Record, staff: &[Record]) -> Approver {
    let site = |name| named(staff, name).map(|employee| employee.get("site"));
    Approver {
        is_the_person: approver == account.get("name"),
        is_their_manager: approver == account.get("manager"),
        is_a_manager: named(staff, approver).is_some_and(|employee| employee.get("role") == "manager"),
        is_at_their_site: site(approver) == site(account.get("name")),
    }
}

fn facts_of(account: &Record, mail: &[Record], limits: Limits) -> Account {
    let day = |date: &str| date.parse().ok().map(|date| limits.day(date));
    let lapsing =
        grants_of(account).filter(|(_, expiry)| day(expiry).is_some_and(|day| day < limits.lapse_day));
    let last_sent = |subject: &str| {
        let about =
            mail.iter().filter(|mail| mail.get("subject").strip_prefix(subject) == Some(account.get("name")));
        about.map(|mail| mail.date("sent")).max()
    };
    let is_lifted = |placed| last_sent(HOLD_LIFTED).is_some_and(|lifted| lifted > placed);
    Account {
        held: grants_of(account).map(|(right, _)| Rights::named(right)).collect(),
        lapsing: lapsing.map(|(right, _)| Rights::named(right)).collect(),
        contract_end: day(account.get("contract_end")),
        review: limits.day(account.date("review")),
        trained: day(account.get("trained")),
        hold: last_sent(HOLD_PLACED)
            .map(|placed| if is_lifted(placed) { HoldState::Lifted } else { HoldState::InPlace }),
    }
}
