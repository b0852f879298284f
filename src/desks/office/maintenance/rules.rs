//! How a plant may turn readings and intervals into work orders.

use super::policy::*;
use crate::desks::drawn::Rule;
use crate::desks::office::company::{held_out, variant};

pub const FIRST_LEVEL_WITH_REPAIRS: u8 = 3;

pub const OPENING: &str = "\
Maintenance. A machine follows the plan for its kind. Its hours are those run since it was serviced, and \
its readings are those under its exact name. The rules alone say what it needs. Its one job is a repair if \
it needs that, or else a service if it needs that; otherwise it has none. Raise one work order for each \
job, with normal priority and due today, unless a rule says otherwise. A job that a rule drops gets no \
order, no vendor and no other job in its place. Give each order to any technician whom all the rules \
allow; one may get several. Do nothing that the handbook does not ask for.";

/// The rule on intervals is always drawn and stands first, so the margins can call it rule 1. Of two variants on
/// technicians, each allows someone whom the other forbids.
pub static RULES: [Rule<Policy>; 14] = [
    Rule {
        name: "interval",
        left_out: None,
        from_level: 1,
        variants: &[
            variant(
                "serviced by hours",
                |policy| policy.interval = Interval::Hours,
                "A machine needs a service if its hours are at least its plan's every_hours. Days do not \
                 count.",
            ),
            variant(
                "serviced by days",
                |policy| policy.interval = Interval::Days,
                "A machine needs a service if it was serviced at least its plan's every_days days ago. \
                 Hours do not count.",
            ),
            variant(
                "serviced by hours or days",
                |policy| policy.interval = Interval::Either,
                "A machine needs a service if its hours are at least its plan's every_hours, or it was \
                 serviced at least every_days days ago.",
            ),
            held_out(
                "serviced only when both hours and days were reached",
                |policy| policy.interval = Interval::Both,
                "A machine needs a service if both hold: its hours are at least its plan's every_hours, and \
                 it was serviced at least every_days days ago.",
            ),
        ],
        misreadings: &[
            ("serviced every machine", |policy| policy.interval = Interval::Ignored),
            ("waited until an interval was passed", |policy| policy.waits_past_interval = true),
        ],
    },
    Rule {
        name: "margin",
        left_out: Some("applied no margin"),
        from_level: 2,
        variants: &[
            variant(
                "took a fixed margin off the intervals",
                |policy| policy.margin = Some(Margin::Fixed),
                "Before you apply rule 1, take ${margin_hours} off each plan's every_hours and \
                 ${margin_days} off its every_days.",
            ),
            variant(
                "took a percentage off the intervals",
                |policy| policy.margin = Some(Margin::Percent),
                "Before you apply rule 1, take ${percent}% off each plan's every_hours and every_days.",
            ),
            held_out(
                "lengthened the intervals",
                |policy| policy.margin = Some(Margin::Grace),
                "Before you apply rule 1, add ${margin_hours} to each plan's every_hours and ${margin_days} \
                 to its every_days.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "temperature",
        left_out: Some("ignored the readings"),
        from_level: FIRST_LEVEL_WITH_REPAIRS,
        variants: &[
            variant(
                "took the latest reading",
                |policy| policy.temperature = Some(Temperature::Latest),
                "A machine's temperature is its latest reading, from any source. It needs a repair if that \
                 is above its plan's max_temp.",
            ),
            variant(
                "took the latest reading by a sensor",
                |policy| policy.temperature = Some(Temperature::LatestBySensor),
                "A machine's temperature is the latest of its readings whose source is sensor. It needs a \
                 repair if that is above its plan's max_temp.",
            ),
            variant(
                "took the highest reading",
                |policy| policy.temperature = Some(Temperature::Highest),
                "A machine's temperature is the highest of all its readings. It needs a repair if that is \
                 above its plan's max_temp.",
            ),
            held_out(
                "took the median reading",
                |policy| policy.temperature = Some(Temperature::Median),
                "A machine's temperature is the median of its three readings. It needs a repair if that is \
                 above its plan's max_temp.",
            ),
        ],
        misreadings: &[("repaired a machine that was just at its limit", |policy| {
            policy.repairs_at_limit = true
        })],
    },
    Rule {
        name: "lockout",
        left_out: Some("locked out no machine"),
        from_level: 4,
        variants: &[
            variant(
                "locked out machines far above their limit",
                |policy| policy.lockout = Some(Lockout::FarAbove),
                "Lock out a machine whose temperature is ${danger} or more above its plan's max_temp, \
                 whatever becomes of its job.",
            ),
            variant(
                "locked out class A machines that needed a repair",
                |policy| policy.lockout = Some(Lockout::ClassA),
                "Lock out a class A machine that needs a repair, whatever becomes of its job.",
            ),
            held_out(
                "locked out machines whose every reading was too high",
                |policy| policy.lockout = Some(Lockout::EveryReading),
                "Lock out a machine whose readings, from any source, are all above its plan's max_temp, \
                 whatever becomes of its job.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "open_order",
        left_out: Some("ignored the open orders"),
        from_level: 3,
        variants: &[
            variant(
                "dropped a job for any open order",
                |policy| policy.open_order = Some(OpenOrder::Any),
                "Drop the job of a machine that already has an open work order, for whatever job and \
                 however overdue.",
            ),
            variant(
                "dropped a job for an open order of the same kind",
                |policy| policy.open_order = Some(OpenOrder::SameJob),
                "Drop the job of a machine that already has an open work order for that same job, however \
                 overdue.",
            ),
            held_out(
                "dropped a job for an open order that was not overdue",
                |policy| policy.open_order = Some(OpenOrder::NotOverdue),
                "Drop the job of a machine that already has an open work order, for whatever job, that is \
                 due today or later. An overdue order drops no job, and stays as it is.",
            ),
        ],
        misreadings: &[("took a closed order for an open one", |policy| {
            policy.counts_closed_orders = policy.open_order != Some(OpenOrder::NotOverdue)
        })],
    },
    Rule {
        name: "warranty",
        left_out: Some("ignored the warranties"),
        from_level: 4,
        variants: &[
            variant(
                "gave the vendor every job under warranty",
                |policy| policy.warranty = Some(Warranty::AnyJob),
                "If a machine's warranty_until is today or later, call the vendor for its job instead of \
                 raising an order.",
            ),
            variant(
                "gave the vendor only repairs",
                |policy| policy.warranty = Some(Warranty::Repairs),
                "If a machine's job is a repair and its warranty_until is today or later, call the vendor \
                 for it instead of raising an order.",
            ),
            held_out(
                "gave the vendor only services",
                |policy| policy.warranty = Some(Warranty::Services),
                "If a machine's job is a service and its warranty_until is today or later, call the vendor \
                 for it instead of raising an order.",
            ),
        ],
        misreadings: &[("left out a warranty's last day", |policy| policy.ends_warranty_early = true)],
    },
    Rule {
        name: "priority",
        left_out: Some("left every priority normal"),
        from_level: FIRST_LEVEL_WITH_REPAIRS,
        variants: &[
            variant(
                "set the priority by class",
                |policy| policy.priority = Some(Priority::Class),
                "An order's priority is high for a machine of class A, normal for B and low for C.",
            ),
            variant(
                "set the priority by job",
                |policy| policy.priority = Some(Priority::Job),
                "An order's priority is high for a repair and low for a service.",
            ),
            held_out(
                "set the priority by shift",
                |policy| policy.priority = Some(Priority::Shift),
                "An order's priority is high if the machine's shift is night, and otherwise normal.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "deadline",
        left_out: Some("made every order due today"),
        from_level: 1,
        variants: &[
            variant(
                "set the due date by class",
                |policy| policy.deadline = Some(Deadline::ByClass),
                "An order is due ${soon} calendar days after today for a class A machine, and ${later} for \
                 any other.",
            ),
            variant(
                "set the due date in working days",
                |policy| policy.deadline = Some(Deadline::WorkingDays),
                "An order is due ${later} working days after today. Every Monday to Friday is a working \
                 day.",
            ),
            held_out(
                "made orders due on Monday",
                |policy| policy.deadline = Some(Deadline::Monday),
                "An order is due on the first Monday after today.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "parts",
        left_out: Some("reserved no parts"),
        from_level: 3,
        variants: &[
            variant(
                "requested all the units of a part that was short",
                |policy| policy.parts = Some(Parts::RequestAll),
                "For each order that you raise, service or repair, reserve the plan's units of its part. If \
                 fewer are free, reserve none and request the plan's units in full.",
            ),
            variant(
                "reserved what was free and requested the rest",
                |policy| policy.parts = Some(Parts::Split),
                "For each order that you raise, service or repair, reserve the plan's units of its part. If \
                 fewer are free, reserve any that are and request the rest.",
            ),
            held_out(
                "requested the shortfall and reserved nothing",
                |policy| policy.parts = Some(Parts::RequestShortfall),
                "For each order that you raise, service or repair, reserve the plan's units of its part. If \
                 fewer are free, reserve none and request only the difference.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "skill",
        left_out: None,
        from_level: 1,
        variants: &[
            variant(
                "chose technicians by the machine's drive",
                |policy| policy.staffing.skill = Some(Skill::Drive),
                "The technician's skill must be the machine's drive.",
            ),
            variant(
                "chose technicians by the machine's make",
                |policy| policy.staffing.skill = Some(Skill::Make),
                "The technician must be trained_on the machine's make. Their skill does not matter.",
            ),
            variant(
                "chose technicians by make for the night shift's machines and otherwise by drive",
                |policy| policy.staffing.skill = Some(Skill::MakeForNight),
                "If the machine's shift is night, the technician must be trained_on its make, whatever their \
                 skill. Otherwise their skill must be its drive.",
            ),
            held_out(
                "chose technicians by make for class A and otherwise by drive",
                |policy| policy.staffing.skill = Some(Skill::MakeForClassA),
                "For a class A machine, the technician must be trained_on its make, whatever their skill. \
                 For any other, their skill must be its drive.",
            ),
        ],
        misreadings: &[("ignored the technicians' skills", |policy| policy.staffing.skill = None)],
    },
    Rule {
        name: "shift",
        left_out: Some("ignored the shifts"),
        from_level: 2,
        variants: &[
            variant(
                "chose technicians of the machine's shift",
                |policy| policy.staffing.shift = Some(Shift::Same),
                "The technician's shift must be the machine's.",
            ),
            variant(
                "chose technicians of the other shift",
                |policy| policy.staffing.shift = Some(Shift::Other),
                "The technician's shift must differ from the machine's, so that it stands idle for the \
                 work.",
            ),
            held_out(
                "gave class A machines to the night shift",
                |policy| policy.staffing.shift = Some(Shift::NightForClassA),
                "The technician's shift must be night for a class A machine, and day for any other.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "grade",
        left_out: Some("ignored the grades"),
        from_level: FIRST_LEVEL_WITH_REPAIRS,
        variants: &[
            variant(
                "gave seniors the class A machines",
                |policy| policy.staffing.grade = Some(Grade::ClassA),
                "The technician must be senior for a class A machine, and junior for any other.",
            ),
            variant(
                "gave seniors the repairs",
                |policy| policy.staffing.grade = Some(Grade::Repairs),
                "The technician must be senior for a repair, and junior for a service.",
            ),
            held_out(
                "gave seniors the hydraulic machines",
                |policy| policy.staffing.grade = Some(Grade::Hydraulic),
                "The technician must be senior if the machine's drive is hydraulic, and otherwise junior.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "certificate",
        left_out: Some("ignored the certificates"),
        from_level: 5,
        variants: &[
            variant(
                "checked the safety certificate",
                |policy| policy.staffing.certificate = Some(Certificate::Safety),
                "The technician's safety_until must be the order's due date or later.",
            ),
            variant(
                "checked the permit",
                |policy| policy.staffing.certificate = Some(Certificate::Permit),
                "The technician's permit_until must be the order's due date or later.",
            ),
            held_out(
                "checked the permit for repairs and the safety certificate for services",
                |policy| policy.staffing.certificate = Some(Certificate::PermitForRepairs),
                "For a repair the technician's permit_until, and for a service their safety_until, must be \
                 the order's due date or later.",
            ),
        ],
        misreadings: &[("checked a certificate against today", |policy| {
            policy.staffing.checks_certificate_today = policy.deadline.is_some()
        })],
    },
    Rule {
        name: "workload",
        left_out: Some("ignored the workloads"),
        from_level: 6,
        variants: &[
            variant(
                "limited a technician's tasks",
                |policy| policy.staffing.workload = Some(Workload::Tasks),
                "A technician who gets any orders from you may not end up above ${max_tasks} tasks: the \
                 tasks in their row, plus 1 for each of your orders. Count nothing else.",
            ),
            variant(
                "limited a technician's hours",
                |policy| policy.staffing.workload = Some(Workload::Hours),
                "A technician who gets any orders from you may not end up above ${max_hours} hours: the \
                 booked_hours in their row, plus ${order_hours} for each of your orders. Count nothing \
                 else.",
            ),
        ],
        misreadings: &[],
    },
];
