//! One machine's facts, and what a policy does about it.

use super::actions::{CALL_VENDOR, LOCK_OUT, RAISE, REPAIR, REQUEST, RESERVE, SERVICE};
use super::policy::*;
use crate::desks::office::company::{Call, cells};
use crate::task::Stream;

pub const DRIVES: [&str; 3] = ["electric", "hydraulic", "pneumatic"];
pub const MAKES: [&str; 3] = ["Arko", "Brandt", "Corvus"];
pub const SHIFTS: [&str; 2] = ["day", "night"];
const CLASSES: [&str; 3] = ["A", "B", "C"];

/// A date is a number of days after today, and an age a number before it.
#[derive(Clone, Copy)]
pub struct Machine<'a> {
    pub class: &'a str,
    pub drive: &'a str,
    pub make: &'a str,
    pub shift: &'a str,
    pub hours: i64,
    pub service_age: i64,
    pub warranty_until: i64,
    pub plan: ServicePlan,
    /// The latest first.
    pub readings: [Reading; 3],
    pub earlier_order: Option<EarlierOrder<'a>>,
}

/// What holds for every machine of a kind.
#[derive(Clone, Copy)]
pub struct ServicePlan {
    pub every_hours: i64,
    pub every_days: i64,
    pub max_temp: i64,
    pub units: i64,
    pub free_units: i64,
}

#[derive(Clone, Copy, Default)]
pub struct Reading {
    pub temp: i64,
    pub is_by_sensor: bool,
}

#[derive(Clone, Copy)]
pub struct EarlierOrder<'a> {
    pub job: &'a str,
    pub due: i64,
    pub is_open: bool,
}

/// All that is done about a machine, but for who does it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Outcome {
    pub is_locked_out: bool,
    pub vendor_job: Option<&'static str>,
    pub order: Option<Order>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Order {
    pub job: &'static str,
    pub priority: &'static str,
    pub due: i64,
    pub reserved: i64,
    pub requested: i64,
}

impl ServicePlan {
    /// Each percentage of an interval is a whole number.
    pub fn draw(stream: &mut Stream) -> Self {
        let units = stream.range(2..=6);
        Self {
            every_hours: 50 * stream.range(4..=9),
            every_days: 10 * stream.range(4..=9),
            max_temp: 5 * stream.range(12..=17),
            units,
            free_units: stream.range(0..=units + 3),
        }
    }

    /// The hours and the days at which a service falls due.
    fn intervals(self, margin: Option<Margin>, limits: Limits) -> (i64, i64) {
        let (hours, days, percent) = (self.every_hours, self.every_days, 100 - limits.margin_percent);
        match margin {
            None => (hours, days),
            Some(Margin::Fixed) => (hours - limits.margin_hours, days - limits.margin_days),
            Some(Margin::Percent) => (hours * percent / 100, days * percent / 100),
            Some(Margin::Grace) => (hours + limits.margin_hours, days + limits.margin_days),
        }
    }
}

impl Machine<'static> {
    /// Hours, days and readings lie about their limits. No machine runs hot, or has an open order, where the
    /// handbook is silent on it.
    pub fn draw(stream: &mut Stream, plan: ServicePlan, policy: &Policy, limits: Limits) -> Self {
        let (hours, days) = plan.intervals(policy.margin, limits);
        let runs_hot = policy.temperature.is_some() && stream.chance(0.55);
        let above = if runs_hot { -8..=limits.danger + 5 } else { -12..=0 };
        let sure_sensor = stream.range(0..=2);
        let readings = [0, 1, 2].map(|place| Reading {
            temp: plan.max_temp + stream.range(above.clone()),
            is_by_sensor: place == sure_sensor || stream.chance(0.3),
        });
        let earlier_order = if policy.open_order.is_some() && stream.chance(0.2) {
            Some(EarlierOrder {
                job: stream.pick(&[SERVICE, REPAIR]),
                due: stream.range(-4..=4),
                is_open: true,
            })
        } else {
            stream.chance(0.25).then(|| EarlierOrder {
                job: REPAIR,
                due: stream.range(-25..=-10),
                is_open: false,
            })
        };
        let is_warranty_recent = stream.chance(0.35);
        Self {
            class: stream.pick(&CLASSES),
            drive: stream.pick(&DRIVES),
            make: stream.pick(&MAKES),
            shift: stream.pick(&SHIFTS),
            hours: hours + offset(stream, 40),
            service_age: days + offset(stream, 8),
            warranty_until: if is_warranty_recent { offset(stream, 60) } else { stream.range(-900..=-60) },
            plan,
            readings,
            earlier_order,
        }
    }
}

/// A distance from a limit, which is often none.
fn offset(stream: &mut Stream, most: i64) -> i64 {
    if stream.chance(0.2) { 0 } else { stream.range(-most..=most) }
}

impl Machine<'_> {
    pub fn is_class_a(&self) -> bool {
        self.class == "A"
    }

    pub fn decide(&self, policy: &Policy, limits: Limits) -> Outcome {
        let excess = policy.temperature.map(|rule| self.temperature(rule) - self.plan.max_temp);
        let excess = excess.filter(|&excess| excess > 0 || (excess == 0 && policy.repairs_at_limit));
        let is_locked_out = policy.lockout.zip(excess).is_some_and(|(lockout, excess)| match lockout {
            Lockout::FarAbove => excess >= limits.danger,
            Lockout::ClassA => self.is_class_a(),
            Lockout::EveryReading => self.readings.iter().all(|reading| reading.temp > self.plan.max_temp),
        });
        let job = if excess.is_some() {
            Some(REPAIR)
        } else {
            self.needs_service(policy, limits).then_some(SERVICE)
        };
        let mut outcome = Outcome { is_locked_out, ..Outcome::default() };
        match job.filter(|job| !self.is_dropped(job, policy)) {
            Some(job) if self.is_for_vendor(job, policy) => outcome.vendor_job = Some(job),
            Some(job) => outcome.order = Some(self.order(job, policy, limits)),
            None => {}
        }
        outcome
    }

    fn temperature(&self, rule: Temperature) -> i64 {
        let [latest, second, third] = self.readings.map(|reading| reading.temp);
        match rule {
            Temperature::Latest => latest,
            Temperature::LatestBySensor => self
                .readings
                .iter()
                .find(|reading| reading.is_by_sensor)
                .map_or(latest, |reading| reading.temp),
            Temperature::Highest => latest.max(second).max(third),
            Temperature::Median => latest.clamp(second.min(third), second.max(third)),
        }
    }

    fn needs_service(&self, policy: &Policy, limits: Limits) -> bool {
        let (hours, days) = self.plan.intervals(policy.margin, limits);
        let wait = i64::from(policy.waits_past_interval);
        let (by_hours, by_days) = (self.hours >= hours + wait, self.service_age >= days + wait);
        match policy.interval {
            Interval::Ignored => true,
            Interval::Hours => by_hours,
            Interval::Days => by_days,
            Interval::Either => by_hours || by_days,
            Interval::Both => by_hours && by_days,
        }
    }

    fn is_dropped(&self, job: &str, policy: &Policy) -> bool {
        let earlier = self.earlier_order.filter(|order| order.is_open || policy.counts_closed_orders);
        policy.open_order.zip(earlier).is_some_and(|(rule, earlier)| match rule {
            OpenOrder::Any => true,
            OpenOrder::SameJob => earlier.job == job,
            OpenOrder::NotOverdue => earlier.due >= 0,
        })
    }

    fn is_for_vendor(&self, job: &str, policy: &Policy) -> bool {
        let is_covered = self.warranty_until >= i64::from(policy.ends_warranty_early);
        policy.warranty.filter(|_| is_covered).is_some_and(|warranty| match warranty {
            Warranty::AnyJob => true,
            Warranty::Repairs => job == REPAIR,
            Warranty::Services => job == SERVICE,
        })
    }

    fn order(&self, job: &'static str, policy: &Policy, limits: Limits) -> Order {
        let priority = match policy.priority {
            Some(Priority::Class) if self.is_class_a() => "high",
            Some(Priority::Class) if self.class == "C" => "low",
            Some(Priority::Job) if job == REPAIR => "high",
            Some(Priority::Job) => "low",
            Some(Priority::Shift) if self.shift == "night" => "high",
            _ => "normal",
        };
        let since_monday = i64::from(limits.today.weekday().to_monday_zero_offset());
        let due = match policy.deadline {
            None => 0,
            Some(Deadline::ByClass) if self.is_class_a() => limits.soon_days,
            Some(Deadline::ByClass) => limits.later_days,
            Some(Deadline::WorkingDays) => limits.later_days + 2 * ((since_monday + limits.later_days) / 5),
            Some(Deadline::Monday) => 7 - since_monday,
        };
        let ServicePlan { units, free_units, .. } = self.plan;
        let (reserved, requested) = match policy.parts {
            None => (0, 0),
            Some(_) if free_units >= units => (units, 0),
            Some(Parts::RequestAll) => (0, units),
            Some(Parts::Split) => (free_units, units - free_units),
            Some(Parts::RequestShortfall) => (0, units - free_units),
        };
        Order { job, priority, due, reserved, requested }
    }
}

impl Outcome {
    pub fn calls(self, machine: &str, part: &str, technician: &str, limits: Limits) -> Vec<Call> {
        let mut calls = Vec::new();
        if self.is_locked_out {
            calls.push(LOCK_OUT.call(cells![machine]));
        }
        calls.extend(self.vendor_job.map(|job| CALL_VENDOR.call(cells![machine, job])));
        if let Some(order) = self.order {
            calls.push(RAISE.call(cells![
                machine,
                order.job,
                order.priority,
                limits.date_in(order.due),
                technician
            ]));
            for (action, units) in [(&RESERVE, order.reserved), (&REQUEST, order.requested)] {
                if units > 0 {
                    calls.push(action.call(cells![machine, part, units]));
                }
            }
        }
        calls
    }
}
