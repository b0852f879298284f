//! What a plant's rules come to, as plain data.

use jiff::ToSpan;
use jiff::civil::Date;

use crate::desks::drawn::Terms;
use crate::task::Stream;

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub interval: Interval,
    pub margin: Option<Margin>,
    pub temperature: Option<Temperature>,
    pub lockout: Option<Lockout>,
    pub open_order: Option<OpenOrder>,
    pub warranty: Option<Warranty>,
    pub priority: Option<Priority>,
    pub deadline: Option<Deadline>,
    pub parts: Option<Parts>,
    pub staffing: Staffing,
    pub waits_past_interval: bool,
    pub repairs_at_limit: bool,
    pub counts_closed_orders: bool,
    pub ends_warranty_early: bool,
}

/// The rules on who may be given an order.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Staffing {
    pub skill: Option<Skill>,
    pub shift: Option<Shift>,
    pub grade: Option<Grade>,
    pub certificate: Option<Certificate>,
    pub workload: Option<Workload>,
    pub checks_certificate_today: bool,
}

impl Staffing {
    pub fn rule_count(self) -> usize {
        let Self { skill, shift, grade, certificate, workload, .. } = self;
        let rules =
            [skill.is_some(), shift.is_some(), grade.is_some(), certificate.is_some(), workload.is_some()];
        rules.into_iter().filter(|&is_drawn| is_drawn).count()
    }

    /// Whether these rules, which depart from `right` in one, allow all whom it allows.
    pub fn is_laxer_than(self, right: Self) -> bool {
        self.rule_count() < right.rule_count() || self.checks_certificate_today
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Interval {
    #[default]
    Ignored,
    Hours,
    Days,
    Either,
    Both,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Margin {
    Fixed,
    Percent,
    Grace,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Temperature {
    Latest,
    LatestBySensor,
    Highest,
    Median,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Lockout {
    FarAbove,
    ClassA,
    EveryReading,
}

#[derive(Clone, Copy, PartialEq)]
pub enum OpenOrder {
    Any,
    SameJob,
    NotOverdue,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Warranty {
    AnyJob,
    Repairs,
    Services,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    Class,
    Job,
    Shift,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Deadline {
    ByClass,
    WorkingDays,
    Monday,
}

/// What is done where too few units are free.
#[derive(Clone, Copy, PartialEq)]
pub enum Parts {
    RequestAll,
    Split,
    RequestShortfall,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Skill {
    Drive,
    Make,
    MakeForNight,
    MakeForClassA,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shift {
    Same,
    Other,
    NightForClassA,
}

/// Which orders go to a senior.
#[derive(Clone, Copy, PartialEq)]
pub enum Grade {
    ClassA,
    Repairs,
    Hydraulic,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Certificate {
    Safety,
    Permit,
    PermitForRepairs,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Workload {
    Tasks,
    Hours,
}

/// The constants of every rule, drawn or not, and the day on which they are applied.
#[derive(Clone, Copy)]
pub struct Limits {
    pub today: Date,
    pub margin_hours: i64,
    pub margin_days: i64,
    pub margin_percent: i64,
    pub danger: i64,
    pub soon_days: i64,
    pub later_days: i64,
    pub max_tasks: i64,
    pub max_hours: i64,
    pub order_hours: i64,
}

impl Limits {
    pub fn draw(stream: &mut Stream, today: Date) -> Self {
        Self {
            today,
            margin_hours: 5 * stream.range(2..=6),
            margin_days: stream.range(2..=5),
            margin_percent: stream.pick(&[10, 20]),
            danger: stream.range(6..=12),
            soon_days: stream.range(2..=4),
            later_days: stream.range(5..=9),
            max_tasks: stream.range(5..=8),
            max_hours: stream.range(30..=40),
            order_hours: stream.range(3..=5),
        }
    }

    pub fn terms(self) -> Terms {
        let mut terms = Terms::default();
        terms.set("margin_hours", self.margin_hours);
        terms.set("margin_days", self.margin_days);
        terms.set("percent", self.margin_percent);
        terms.set("danger", self.danger);
        terms.set("soon", self.soon_days);
        terms.set("later", self.later_days);
        terms.set("max_tasks", self.max_tasks);
        terms.set("max_hours", self.max_hours);
        terms.set("order_hours", self.order_hours);
        terms
    }

    pub fn date_in(self, days: i64) -> Date {
        self.today + days.days()
    }
}
