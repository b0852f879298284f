//! The requests, with the accounts, profiles, rights and mail behind them.

use super::actions::*;
use super::case::{Account, Case, HoldState, RequestKind};
use super::draft::{APPROVER_ROLES, Draft, Setting};
use super::rights::Rights;
use super::rules::{Limits, Policy};
use crate::desks::Draw;
use crate::desks::drawn::Rulebook;
use crate::desks::office::company::{Books, Call, Employee, Firm, Mail, Plan, cells, telling_cases};
use crate::desks::office::names;
use crate::task::Stream;

const CLOSED_REQUESTS: usize = 2;

pub struct Queue {
    /// Those with an open request, those with a closed one, and then the namesakes of the first.
    users: Vec<User>,
    open: usize,
    setting: Setting,
}

struct User {
    draft: Draft,
    person: Employee,
    account: String,
    request: Option<String>,
}

impl Queue {
    /// One for each request, the approvers, and a lawyer.
    pub fn staff_for(open: usize) -> usize {
        open + CLOSED_REQUESTS + APPROVER_ROLES.len() + 1
    }

    /// Adds the tables to the firm's books, and the holds to its mail.
    pub fn draw(
        draw: &mut Draw,
        rulebook: &Rulebook<Policy>,
        limits: Limits,
        firm: &mut Firm,
    ) -> Option<Self> {
        let (stream, open, namesakes) = (&mut draw.stream, draw.knobs.rows, draw.knobs.distractors);
        let lawyer = Employee { department: "legal", ..firm.staff.pop()? };
        let approvers = appoint(firm.staff.split_off(open + CLOSED_REQUESTS), namesakes, stream);
        let setting = Setting::draw(stream, draw.level, rulebook.policy(), limits, approvers);

        let settle = |draft: &Draft, policy: &Policy| draft.case.settle(policy, limits, &setting.catalogue);
        let mut drafts = telling_cases(rulebook, open, stream, |stream| setting.draw_any(stream), settle)?;
        // The first request's namesake is the mix-up, which shows only where an account is changed.
        let changed = drafts.iter().position(|draft| setting.changes_for(draft) > 0)?;
        drafts.swap(0, changed);
        drafts.extend((0..CLOSED_REQUESTS).map(|_| past_request(&setting, stream)));

        let mut people = std::mem::take(&mut firm.staff);
        for place in 0..namesakes {
            let name = namesake_of(&mut people[place], stream);
            people.push(Employee { id: firm.spare_staff_ids.pop()?, name, ..people[place] });
            drafts.push(setting.draw_of(drafts[place].case.request.kind, stream));
        }
        let mut requests = REQUESTS.draw_ids(stream, open + CLOSED_REQUESTS);
        let accounts = ACCOUNTS.draw_ids(stream, drafts.len());
        let mut users = Vec::new();
        for ((draft, person), account) in drafts.into_iter().zip(people).zip(accounts) {
            let person = Employee { role: draft.role, site: draft.site, ..person };
            users.push(User { draft, person, account, request: requests.pop() });
        }

        let queue = Self { users, open, setting };
        queue.write_tables(&mut firm.books, stream);
        firm.mail.extend(queue.hold_mail(&lawyer.name, stream));
        firm.staff
            .extend(queue.users.iter().map(|user| &user.person).chain(&queue.setting.approvers).cloned());
        firm.staff.push(lawyer);
        Some(queue)
    }

    fn write_tables(&self, books: &mut Books, stream: &mut Stream) {
        let Setting { catalogue, profiles, .. } = &self.setting;
        books.add(&REQUESTS, (0..self.users.len()).filter_map(|place| self.request_row(place)));
        books.add(&ACCOUNTS, self.users.iter().map(|user| self.account_row(user, stream)));
        let profiles = PROFILES.draw_ids(stream, profiles.len()).into_iter().zip(profiles);
        books.add(
            &PROFILES,
            profiles.map(|(id, (name, profile))| {
                cells![id, name, profile.core.listed(), profile.optional.listed()]
            }),
        );
        let right_row = |(id, right): (String, Rights)| {
            let class = if catalogue.privileged.meets(right) { "privileged" } else { "standard" };
            cells![id, right.name(), class, catalogue.rivals_of(right).listed()]
        };
        let ids = RIGHTS.draw_ids(stream, Rights::ALL.count() as usize);
        books.add(&RIGHTS, ids.into_iter().zip(Rights::ALL.each()).map(right_row));
        books.add(&CLOSURES, []);
    }

    fn request_row(&self, place: usize) -> Option<Vec<String>> {
        let User { draft, person, request: id, .. } = &self.users[place];
        let request = draft.case.request;
        let approver = draft.approver.map_or(person, |place| &self.setting.approvers[place]);
        Some(cells![
            id.as_ref()?,
            request.kind.name(),
            person.name,
            draft.profile,
            draft.old_profile,
            request.asked.listed(),
            self.setting.limits.date(request.effective),
            approver.name,
            if place < self.open { "open" } else { "closed" }
        ])
    }

    fn account_row(&self, user: &User, stream: &mut Stream) -> Vec<String> {
        let Account { held, lapsing, contract_end, review, trained, .. } = user.draft.case.account;
        let limits = self.setting.limits;
        let date_if_any = |day: Option<i32>| day.map(|day| limits.date(day).to_string()).unwrap_or_default();
        let grant = |right: Rights| {
            let days = if lapsing.meets(right) { 3..=limits.lapse_day - 1 } else { limits.lapse_day..=120 };
            format!("{}:{}", right.name(), limits.date(stream.range(days)))
        };
        cells![
            user.account,
            user.person.name,
            if contract_end.is_some() { "contractor" } else { "employee" },
            self.setting.approvers[user.draft.manager].name,
            date_if_any(contract_end),
            limits.date(review),
            date_if_any(trained),
            "active",
            Vec::from_iter(held.each().map(grant)).join(" ")
        ]
    }

    fn hold_mail(&self, lawyer: &str, stream: &mut Stream) -> Vec<Mail> {
        let mut mail = Vec::new();
        for User { draft, person, .. } in &self.users {
            let Some(hold) = draft.case.account.hold else { continue };
            let mut send = |day: i32, subject: &str, text: &str| {
                let (sent, subject) = (self.setting.limits.date(day), format!("{subject}{}", person.name));
                mail.push(Mail { sent, from: lawyer.into(), subject, text: text.into() });
            };
            let placed = stream.range(-90..=-10);
            send(placed, HOLD_PLACED, "The hold applies from now on.");
            if hold == HoldState::Lifted {
                send(stream.range(placed + 1..=-1), HOLD_LIFTED, "The hold no longer applies.");
            }
        }
        mail
    }

    pub fn plan(&self, policy: &Policy) -> Plan {
        self.users[..self.open].iter().map(|user| self.settle(user, user, policy)).collect()
    }

    /// Settles the request of `meant` on the account of `taken`.
    fn settle(&self, meant: &User, taken: &User, policy: &Policy) -> Vec<Call> {
        let case = Case { request: meant.draft.case.request, account: taken.draft.case.account };
        let decision = case.settle(policy, self.setting.limits, &self.setting.catalogue);
        decision.calls(meant.request.as_deref().unwrap_or_default(), &taken.account, self.setting.limits)
    }

    pub fn mix_up(&self, policy: &Policy) -> Option<Plan> {
        let namesake = self.users.get(self.open + CLOSED_REQUESTS)?;
        let mut plan = self.plan(policy);
        plan[0] = self.settle(&self.users[0], namesake, policy);
        Some(plan)
    }

    /// Disables an account that no open request is about.
    pub fn stray(&self) -> Call {
        SET_STATE.call(cells![self.users[self.open].account, "disabled"])
    }
}

/// Gives the approvers their roles, and at most two sites, so that many share one with a person. With distractors, a
/// manager has a namesake among them.
fn appoint(mut approvers: Vec<Employee>, distractors: usize, stream: &mut Stream) -> Vec<Employee> {
    let first = approvers[0].site;
    let second = approvers.iter().map(|approver| approver.site).find(|&site| site != first);
    let sites = [first, second.unwrap_or(first)];
    for (place, (approver, role)) in approvers.iter_mut().zip(APPROVER_ROLES).enumerate() {
        (approver.role, approver.site) = (role, sites[place % sites.len()]);
    }
    if distractors > 0 {
        let other = stream.range(1..=approvers.len() - 1);
        approvers[other].name = namesake_of(&mut approvers[0], stream);
    }
    approvers
}

/// The name of a new namesake. Either of the two may be the one with the initial.
fn namesake_of(person: &mut Employee, stream: &mut Stream) -> String {
    let name = names::namesake(stream, &person.name);
    if stream.chance(0.5) { std::mem::replace(&mut person.name, name) } else { name }
}

/// A request for an extra right that was granted some days ago.
fn past_request(setting: &Setting, stream: &mut Stream) -> Draft {
    let mut draft = setting.draw_of(RequestKind::Extra, stream);
    draft.case.request.asked = draft.case.account.held.pick(stream);
    draft.case.request.effective = stream.range(-30..=-5);
    Draft { approver: Some(draft.manager), ..draft }
}
