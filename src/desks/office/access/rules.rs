//! How a company may deal with a request for access.

use jiff::ToSpan;
use jiff::civil::{Date, Weekday};

use crate::desks::drawn::{Rule, Terms};
use crate::desks::office::company::{held_out, variant};
use crate::task::Stream;

pub const OPENING: &str = "\
Access. A request is about the account in its person's name; names that differ at all are different people. \
An account lists its rights as right:expiry. For a request of kind extra, only the right asked for is due. \
A due right is new if the account does not hold it; a held right keeps its expiry. Unless a rule says \
otherwise, grant each new right, to expire on the account's review date, and revoke nothing. Days are \
calendar days.
Before you act on a request, take it through the rules in order, judging each on what the earlier ones have \
come to. The first rule that closes it settles it: make no change but those that this rule names. If none \
closes it, make the changes that the rules come to, if any, and close it as processed. Close each request once.";

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub timing: Option<Timing>,
    pub approval: Option<Approval>,
    pub hold: Option<Hold>,
    pub leaver: Option<Leaver>,
    pub due: Due,
    pub mover: Option<Mover>,
    pub bar: Option<Bar>,
    pub training: Option<Training>,
    pub conflict: Option<Conflict>,
    pub ceiling: Option<Ceiling>,
    pub term: Option<Term>,
    pub privileged_cap: Option<PrivilegedCap>,
    pub contractor_cap: Option<ContractorCap>,
    pub misses_lifting: bool,
    pub renews_held: bool,
    pub counts_lost_rights: bool,
}

impl Policy {
    /// A hold is an exception to the rule for leavers.
    pub fn is_coherent(&self) -> bool {
        self.hold.is_none() || self.leaver.is_some()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    AfterToday,
    PastLead,
    TodayOrLater,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Approval {
    OwnManager,
    AnyManager,
    AnyoneElse,
    SameSite,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Hold {
    Untouched,
    Disabled,
    Stripped,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Leaver {
    LosesAll,
    LosesPrivileged,
    Deleted,
    DeletedIfContractor,
}

/// What a joiner or a mover is due.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Due {
    #[default]
    Core,
    CoreAndOptional,
    CoreAndAsked,
    Everything,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mover {
    LosesAll,
    LosesPrivileged,
    LosesOldProfile,
    KeepsLapsing,
}

/// What happens where a contractor is due a privileged right.
#[derive(Clone, Copy, PartialEq)]
pub enum Bar {
    Withheld,
    Referred,
    Refused,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Training {
    Ever,
    Recent,
    RecentForPrivileged,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Conflict {
    NewWithheld,
    OldRevoked,
    Referred,
    Neither,
}

/// How many rights one account may gather.
#[derive(Clone, Copy, PartialEq)]
pub enum Ceiling {
    MoreThan,
    OnePrivileged,
    AtLeast,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Term {
    FromToday,
    FromEffective,
    PastReview,
    EndOfNextMonth,
}

#[derive(Clone, Copy, PartialEq)]
pub enum PrivilegedCap {
    FromToday,
    FromEffective,
    Friday,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ContractorCap {
    ContractEnd,
    BeforeContractEnd,
    FromToday,
    FromEffective,
}

/// The constants of every rule, drawn or not. A day is counted from today.
#[derive(Clone, Copy)]
pub struct Limits {
    today: Date,
    pub lead_days: i32,
    pub lapse_day: i32,
    pub training_day: i32,
    pub ceiling: u32,
    pub term_days: i32,
    pub grace_days: i32,
    pub end_of_next_month: i32,
    pub privileged_days: i32,
    pub next_friday: i32,
    pub margin_days: i32,
    pub contractor_days: i32,
}

impl Limits {
    pub fn draw(stream: &mut Stream, today: Date) -> Self {
        let days_since_friday = today.weekday().since(Weekday::Friday);
        Self {
            today,
            lead_days: stream.range(2..=5),
            lapse_day: stream.range(20..=50),
            training_day: stream.range(-300..=-120),
            ceiling: stream.range(3..=4),
            term_days: stream.pick(&[30, 40, 45, 60]),
            grace_days: stream.range(3..=10),
            end_of_next_month: ((today + 1.month()).last_of_month() - today).get_days(),
            privileged_days: stream.range(8..=14),
            next_friday: 7 - i32::from(days_since_friday),
            margin_days: stream.range(2..=7),
            contractor_days: stream.pick(&[15, 20, 21, 25]),
        }
    }

    pub fn date(self, day: i32) -> Date {
        self.today + day.days()
    }

    pub fn day(self, date: Date) -> i32 {
        (date - self.today).get_days()
    }

    pub fn terms(self) -> Terms {
        let mut terms = Terms::default();
        terms.set("lead", self.lead_days);
        terms.set("lapse", self.date(self.lapse_day));
        terms.set("training", self.date(self.training_day));
        terms.set("ceiling", self.ceiling);
        terms.set("term", self.term_days);
        terms.set("grace", self.grace_days);
        terms.set("privileged", self.privileged_days);
        terms.set("margin", self.margin_days);
        terms.set("contractor", self.contractor_days);
        terms
    }
}

pub static RULES: [Rule<Policy>; 13] = [
    Rule {
        name: "timing",
        left_out: Some("acted before a request was effective"),
        from_level: 3,
        variants: &[
            variant(
                "turned back whatever is effective after today",
                |policy| policy.timing = Some(Timing::AfterToday),
                "Close as too_early any request whose effective date is after today.",
            ),
            variant(
                "acted some days ahead",
                |policy| policy.timing = Some(Timing::PastLead),
                "Close as too_early any request whose effective date is more than ${lead} days after today.",
            ),
            held_out(
                "turned back what is effective today too",
                |policy| policy.timing = Some(Timing::TodayOrLater),
                "Close as too_early any request whose effective date is today or later.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "approval",
        left_out: Some("checked no approval"),
        from_level: 3,
        variants: &[
            variant(
                "took only the approval of the person's own manager",
                |policy| policy.approval = Some(Approval::OwnManager),
                "Close any request as unapproved unless its approver is the account's manager.",
            ),
            variant(
                "took any manager's approval",
                |policy| policy.approval = Some(Approval::AnyManager),
                "Close any request as unapproved if its person is also its approver, or if the approver's \
                 role in staff is not manager.",
            ),
            variant(
                "turned back only self-approval",
                |policy| policy.approval = Some(Approval::AnyoneElse),
                "Close any request as unapproved if its person is also its approver. Anyone else may \
                 approve.",
            ),
            held_out(
                "took any approval from the person's site",
                |policy| policy.approval = Some(Approval::SameSite),
                "Close any request as unapproved if its person is also its approver, or if the two have \
                 different sites in staff.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "hold",
        left_out: Some("missed a legal hold"),
        from_level: 6,
        variants: &[
            variant(
                "left an account on hold untouched",
                |policy| policy.hold = Some(Hold::Untouched),
                "If a mail placed a legal hold on a leaver and no later mail lifted it, leave the account \
                 as it is and close as on_hold.",
            ),
            variant(
                "only disabled an account on hold",
                |policy| policy.hold = Some(Hold::Disabled),
                "If a mail placed a legal hold on a leaver and no later mail lifted it, disable the \
                 account, leave its rights, and close as on_hold.",
            ),
            held_out(
                "only revoked the rights of an account on hold",
                |policy| policy.hold = Some(Hold::Stripped),
                "If a mail placed a legal hold on a leaver and no later mail lifted it, revoke all the \
                 account's rights, leave it active, and close as on_hold.",
            ),
        ],
        misreadings: &[("missed that a hold was lifted", |policy| policy.misses_lifting = true)],
    },
    Rule {
        name: "leaver",
        left_out: Some("left a leaver's account as it was"),
        from_level: 2,
        variants: &[
            variant(
                "revoked all of a leaver's rights",
                |policy| policy.leaver = Some(Leaver::LosesAll),
                "For a leaver, revoke all the account's rights, disable it, and close as processed.",
            ),
            variant(
                "revoked only a leaver's privileged rights",
                |policy| policy.leaver = Some(Leaver::LosesPrivileged),
                "For a leaver, revoke only the account's privileged rights, disable it, and close as \
                 processed.",
            ),
            variant(
                "deleted every leaver's account",
                |policy| policy.leaver = Some(Leaver::Deleted),
                "For a leaver, delete the account and close as processed.",
            ),
            held_out(
                "deleted only contractors' accounts",
                |policy| policy.leaver = Some(Leaver::DeletedIfContractor),
                "For a leaver, delete a contractor's account, but disable an employee's and leave its \
                 rights. Close as processed.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "due",
        left_out: None,
        from_level: 1,
        variants: &[
            variant(
                "gave only a profile's core rights",
                |policy| policy.due = Due::Core,
                "A joiner or mover is due the core rights of the request's profile, but not the optional \
                 right, nor any right that the request itself asks for.",
            ),
            variant(
                "gave a profile's optional right too",
                |policy| policy.due = Due::CoreAndOptional,
                "A joiner or mover is due the core and optional rights of the request's profile, but not \
                 any right that the request itself asks for.",
            ),
            variant(
                "gave the core rights and the one asked for",
                |policy| policy.due = Due::CoreAndAsked,
                "A joiner or mover is due the core rights of the request's profile and the right asked for, \
                 but not the optional one.",
            ),
            held_out(
                "gave a whole profile and the right asked for",
                |policy| policy.due = Due::Everything,
                "A joiner or mover is due the core and optional rights of the request's profile, and the \
                 right asked for.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "mover",
        left_out: Some("let a mover keep every right"),
        from_level: 3,
        variants: &[
            variant(
                "revoked all of a mover's other rights",
                |policy| policy.mover = Some(Mover::LosesAll),
                "Revoke each right that a mover holds and is not due.",
            ),
            variant(
                "revoked only a mover's privileged rights",
                |policy| policy.mover = Some(Mover::LosesPrivileged),
                "Revoke each privileged right that a mover holds and is not due.",
            ),
            variant(
                "revoked only the rights of a mover's old profile",
                |policy| policy.mover = Some(Mover::LosesOldProfile),
                "Revoke each right that a mover holds and is not due, but only if the old profile has it, \
                 as core or optional.",
            ),
            held_out(
                "let a mover keep the rights that expire soon",
                |policy| policy.mover = Some(Mover::KeepsLapsing),
                "Revoke each right that a mover holds and is not due, unless it expires before ${lapse}.",
            ),
        ],
        misreadings: &[("renewed a right that was already held", |policy| policy.renews_held = true)],
    },
    Rule {
        name: "bar",
        left_out: Some("gave a contractor a privileged right"),
        from_level: 5,
        variants: &[
            variant(
                "withheld privileged rights from a contractor",
                |policy| policy.bar = Some(Bar::Withheld),
                "Do not grant a contractor a new right that is privileged. Go on without it.",
            ),
            variant(
                "referred a contractor's privileged right",
                |policy| policy.bar = Some(Bar::Referred),
                "Close as referred if a contractor would be granted a new right that is privileged.",
            ),
            held_out(
                "refused a contractor's privileged right",
                |policy| policy.bar = Some(Bar::Refused),
                "Close as refused if a contractor would be granted a new right that is privileged.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "training",
        left_out: Some("checked no training"),
        from_level: 4,
        variants: &[
            variant(
                "took training of any age",
                |policy| policy.training = Some(Training::Ever),
                "Close as untrained if a new right would be granted and the account has no trained date.",
            ),
            variant(
                "wanted recent training for every right",
                |policy| policy.training = Some(Training::Recent),
                "Close as untrained if a new right would be granted and the account's trained date is \
                 missing or before ${training}.",
            ),
            held_out(
                "wanted training only for privileged rights",
                |policy| policy.training = Some(Training::RecentForPrivileged),
                "Close as untrained if a new privileged right would be granted and the account's trained \
                 date is missing or before ${training}.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "conflict",
        left_out: Some("let one person hold rights that conflict"),
        from_level: 3,
        variants: &[
            variant(
                "withheld the new right of a conflict",
                |policy| policy.conflict = Some(Conflict::NewWithheld),
                "Do not grant a new right that conflicts with one that the account would keep. Go on \
                 without it.",
            ),
            variant(
                "revoked the old right of a conflict",
                |policy| policy.conflict = Some(Conflict::OldRevoked),
                "If a new right to be granted conflicts with one that the account would keep, revoke the \
                 old one.",
            ),
            variant(
                "referred every conflict",
                |policy| policy.conflict = Some(Conflict::Referred),
                "Close as referred if a new right to be granted conflicts with one that the account would \
                 keep.",
            ),
            held_out(
                "left an account neither right of a conflict",
                |policy| policy.conflict = Some(Conflict::Neither),
                "If a new right to be granted conflicts with one that the account would keep, revoke the \
                 old one and do not grant the new one. Go on without both.",
            ),
        ],
        misreadings: &[("saw a conflict with a right that a mover loses", |policy| {
            // Where the old right is revoked either way, the two readings agree.
            policy.counts_lost_rights =
                policy.mover.is_some() && policy.conflict != Some(Conflict::OldRevoked);
        })],
    },
    Rule {
        name: "ceiling",
        left_out: Some("let an account gather any number of rights"),
        from_level: 7,
        variants: &[
            variant(
                "referred only past the ceiling on rights",
                |policy| policy.ceiling = Some(Ceiling::MoreThan),
                "Close as referred if the account would end up holding more than ${ceiling} rights.",
            ),
            variant(
                "referred a second privileged right",
                |policy| policy.ceiling = Some(Ceiling::OnePrivileged),
                "Close as referred if the account would end up holding more than one privileged right.",
            ),
            held_out(
                "referred at the ceiling on rights",
                |policy| policy.ceiling = Some(Ceiling::AtLeast),
                "Close as referred if the account would end up holding ${ceiling} or more rights.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "term",
        left_out: Some("let grants expire on the review date"),
        from_level: 1,
        variants: &[
            variant(
                "counted a grant's term from today",
                |policy| policy.term = Some(Term::FromToday),
                "A new right expires ${term} days after today, not on the review date.",
            ),
            variant(
                "counted a grant's term from the effective date",
                |policy| policy.term = Some(Term::FromEffective),
                "A new right expires ${term} days after the request's effective date, not on the review \
                 date.",
            ),
            variant(
                "let grants run some days past the review",
                |policy| policy.term = Some(Term::PastReview),
                "A new right expires ${grace} days after the account's review date.",
            ),
            held_out(
                "let grants run to the end of next month",
                |policy| policy.term = Some(Term::EndOfNextMonth),
                "A new right expires on the last day of the month that follows today's month, not on the \
                 review date.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "privileged_cap",
        left_out: Some("gave privileged rights the full term"),
        from_level: 2,
        variants: &[
            variant(
                "counted a privileged right's days from today",
                |policy| policy.privileged_cap = Some(PrivilegedCap::FromToday),
                "A new privileged right expires ${privileged} days after today, unless it would expire \
                 sooner anyway.",
            ),
            variant(
                "counted a privileged right's days from the effective date",
                |policy| policy.privileged_cap = Some(PrivilegedCap::FromEffective),
                "A new privileged right expires ${privileged} days after the request's effective date, \
                 unless it would expire sooner anyway.",
            ),
            held_out(
                "ended privileged rights on Friday",
                |policy| policy.privileged_cap = Some(PrivilegedCap::Friday),
                "A new privileged right expires on the first Friday after today, unless it would expire \
                 sooner anyway.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "contractor_cap",
        left_out: Some("gave contractors the full term"),
        from_level: 1,
        variants: &[
            variant(
                "ended a contractor's rights with the contract",
                |policy| policy.contractor_cap = Some(ContractorCap::ContractEnd),
                "A contractor's new right expires on the contract's end date, unless it would expire sooner \
                 anyway.",
            ),
            variant(
                "ended a contractor's rights ahead of the contract",
                |policy| policy.contractor_cap = Some(ContractorCap::BeforeContractEnd),
                "A contractor's new right expires ${margin} days before the contract's end date, unless it \
                 would expire sooner anyway.",
            ),
            variant(
                "counted a contractor's days from today",
                |policy| policy.contractor_cap = Some(ContractorCap::FromToday),
                "A contractor's new right expires ${contractor} days after today, unless it would expire \
                 sooner anyway.",
            ),
            held_out(
                "counted a contractor's days from the effective date",
                |policy| policy.contractor_cap = Some(ContractorCap::FromEffective),
                "A contractor's new right expires ${contractor} days after the request's effective date, \
                 unless it would expire sooner anyway.",
            ),
        ],
        misreadings: &[],
    },
];
