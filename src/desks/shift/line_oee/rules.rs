//! How a plant may define its OEE.

use crate::desks::drawn::{Rule, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub clock_sign: i32,
    pub repeats: Repeats,
    pub plans_breaks: bool,
    pub plans_maintenance: bool,
    pub overruns: Excused,
    pub setups: Option<Excused>,
    pub micro_stops: Option<Excused>,
    pub excuses_starved: bool,
    pub excuses_blocked: bool,
    pub rework: Rework,
    pub trials: Trials,
    pub shots: Shots,
    pub cap: Cap,
    pub pooling: Pooling,
    pub ignores_shift_start: bool,
    pub plans_no_idle_time: bool,
}

/// Which minutes of a row a rule with a limit excuses.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Excused {
    #[default]
    All,
    UpToLimit,
    AllIfBelow,
    AllIfAtMost,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Repeats {
    #[default]
    Last,
    First,
    Operator,
    Controller,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Rework {
    #[default]
    Good,
    Bad,
    HalfGood,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Trials {
    #[default]
    Counted,
    Dropped,
    AllBad,
    AllGood,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Shots {
    #[default]
    OnePart,
    Fractional,
    RoundedUp,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Cap {
    #[default]
    None,
    RunTime,
    Zeroed,
    ShareOfRunTime,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Pooling {
    #[default]
    Totals,
    Mean,
    ByParts,
}

impl Policy {
    /// A rule on long breaks would be idle where every break is planned time.
    pub fn is_coherent(&self) -> bool {
        !self.plans_breaks || self.overruns == Excused::All
    }
}

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "clocks",
        left_out: Some("trusted each machine's clock"),
        from_level: 5,
        variants: &[
            Variant {
                method: "subtracted the clock's offset",
                is_held_out: false,
                wording: "A machine's clock is `${offset}` minutes ahead of the true time, and its rows are \
                          stamped by that clock.",
                effect: |policy| policy.clock_sign = -1,
                code: r#"time -= int(machine["${offset}"])"#,
            },
            Variant {
                method: "added the clock's offset",
                is_held_out: false,
                wording: "A machine's clock is `${offset}` minutes behind the true time, and its rows are \
                          stamped by that clock.",
                effect: |policy| policy.clock_sign = 1,
                code: r#"time += int(machine["${offset}"])"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "repeats",
        left_out: Some("kept the last of two rows with one time"),
        from_level: 4,
        variants: &[
            Variant {
                method: "preferred the operator's row",
                is_held_out: false,
                wording: "Where a machine has two rows with one time, only that whose `${source}` is \
                          operator counts.",
                effect: |policy| policy.repeats = Repeats::Operator,
                code: "if time in changes and row[\"${source}\"] != \"operator\":\n    continue",
            },
            Variant {
                method: "preferred the controller's row",
                is_held_out: false,
                wording: "Where a machine has two rows with one time, only that whose `${source}` is plc \
                          counts.",
                effect: |policy| policy.repeats = Repeats::Controller,
                code: "if time in changes and row[\"${source}\"] != \"plc\":\n    continue",
            },
            Variant {
                method: "kept the first of two rows with one time",
                is_held_out: true,
                wording: "Where a machine has two rows with one time, only the earlier in the file counts.",
                effect: |policy| policy.repeats = Repeats::First,
                code: "if time in changes:\n    continue",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "planned",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "excused breaks and not maintenance",
                is_held_out: false,
                wording: "Time in BREAK is excused.",
                effect: |policy| policy.plans_maintenance = true,
                code: r#"excused = minutes if state == "BREAK" else 0"#,
            },
            Variant {
                method: "excused both breaks and maintenance",
                is_held_out: false,
                wording: "Time in BREAK or MAINT is excused.",
                effect: |_| (),
                code: r#"excused = minutes if state in ("BREAK", "MAINT") else 0"#,
            },
            Variant {
                method: "excused maintenance and not breaks",
                is_held_out: true,
                wording: "Time in MAINT is excused.",
                effect: |policy| policy.plans_breaks = true,
                code: r#"excused = minutes if state == "MAINT" else 0"#,
            },
        ],
        misreadings: &[
            ("divided by the whole shift", |policy| {
                (policy.plans_breaks, policy.plans_maintenance) = (true, true);
            }),
            ("left idle time out of planned time", |policy| policy.plans_no_idle_time = true),
            ("counted time before the shift", |policy| policy.ignores_shift_start = true),
        ],
    },
    Rule {
        name: "overruns",
        left_out: Some("excused long breaks whole"),
        from_level: 6,
        variants: &[
            Variant {
                method: "excused the start of a long break",
                is_held_out: false,
                wording: "As an exception, of a BREAK row that is longer than ${break_limit} minutes, only \
                          ${break_limit} are excused.",
                effect: |policy| policy.overruns = Excused::UpToLimit,
                code: "if state == \"BREAK\":\n    excused = min(minutes, ${break_limit})",
            },
            Variant {
                method: "excused none of a long break",
                is_held_out: false,
                wording: "As an exception, of a BREAK row that is longer than ${break_limit} minutes, \
                          nothing is excused.",
                effect: |policy| policy.overruns = Excused::AllIfAtMost,
                code: "if state == \"BREAK\" and minutes > ${break_limit}:\n    excused = 0",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "setups",
        left_out: Some("excused no changeover"),
        from_level: 4,
        variants: &[
            Variant {
                method: "excused every changeover whole",
                is_held_out: false,
                wording: "Time in SETUP is excused, however long it takes.",
                effect: |policy| policy.setups = Some(Excused::All),
                code: "if state == \"SETUP\":\n    excused = minutes",
            },
            Variant {
                method: "excused the start of each changeover",
                is_held_out: false,
                wording: "Up to ${setup_limit} minutes of each SETUP row are excused.",
                effect: |policy| policy.setups = Some(Excused::UpToLimit),
                code: "if state == \"SETUP\":\n    excused = min(minutes, ${setup_limit})",
            },
            Variant {
                method: "excused only short changeovers",
                is_held_out: true,
                wording: "A SETUP row is excused if it is at most ${setup_limit} minutes long.",
                effect: |policy| policy.setups = Some(Excused::AllIfAtMost),
                code: "if state == \"SETUP\" and minutes <= ${setup_limit}:\n    excused = minutes",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "waiting",
        left_out: Some("excused no waiting"),
        from_level: 4,
        variants: &[
            Variant {
                method: "excused only a starved machine",
                is_held_out: false,
                wording: "An IDLE row is excused if, in ${reasons}, the `${group}` of its `${reason}` is \
                          upstream.",
                effect: |policy| policy.excuses_starved = true,
                code: "${read_groups}\n---\n\
                       if state == \"IDLE\" and groups[row[\"${reason}\"]] == \"upstream\":\n    \
                       excused = minutes",
            },
            Variant {
                method: "excused a starved or blocked machine",
                is_held_out: false,
                wording: "An IDLE row is excused unless, in ${reasons}, the `${group}` of its `${reason}` is \
                          \"own\".",
                effect: |policy| (policy.excuses_starved, policy.excuses_blocked) = (true, true),
                code: "${read_groups}\n---\n\
                       if state == \"IDLE\" and groups[row[\"${reason}\"]] != \"own\":\n    \
                       excused = minutes",
            },
            Variant {
                method: "excused only a blocked machine",
                is_held_out: true,
                wording: "An IDLE row is excused if, in ${reasons}, the `${group}` of its `${reason}` is \
                          downstream.",
                effect: |policy| policy.excuses_blocked = true,
                code: "${read_groups}\n---\n\
                       if state == \"IDLE\" and groups[row[\"${reason}\"]] == \"downstream\":\n    \
                       excused = minutes",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "micro_stops",
        left_out: Some("counted micro-stops as downtime"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took stops below the limit for run time",
                is_held_out: false,
                wording: "A DOWN row that is shorter than ${stop_limit} minutes counts as run time.",
                effect: |policy| policy.micro_stops = Some(Excused::AllIfBelow),
                code: "if state == \"DOWN\" and minutes < ${stop_limit}:\n    run += minutes",
            },
            Variant {
                method: "took stops up to the limit for run time",
                is_held_out: false,
                wording: "A DOWN row of at most ${stop_limit} minutes counts as run time.",
                effect: |policy| policy.micro_stops = Some(Excused::AllIfAtMost),
                code: "if state == \"DOWN\" and minutes <= ${stop_limit}:\n    run += minutes",
            },
            Variant {
                method: "took the start of every stop for run time",
                is_held_out: true,
                wording: "Up to ${stop_limit} minutes of every DOWN row, however long, count as run time.",
                effect: |policy| policy.micro_stops = Some(Excused::UpToLimit),
                code: "if state == \"DOWN\":\n    run += min(minutes, ${stop_limit})",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "rework",
        left_out: Some("counted reworked parts as good"),
        from_level: 4,
        variants: &[
            Variant {
                method: "counted no reworked part as good",
                is_held_out: false,
                wording: "A lot's `${reworked}` parts, none of which is scrap, are not good either.",
                effect: |policy| policy.rework = Rework::Bad,
                code: r#"sound -= int(lot["${reworked}"])"#,
            },
            Variant {
                method: "counted reworked parts as half good",
                is_held_out: false,
                wording: "Each of a lot's `${reworked}` parts, none of which is scrap, counts as half a \
                          good part.",
                effect: |policy| policy.rework = Rework::HalfGood,
                code: r#"sound -= int(lot["${reworked}"]) / 2"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "trials",
        left_out: Some("counted trial lots like the rest"),
        from_level: 4,
        variants: &[
            Variant {
                method: "left out the trial lots",
                is_held_out: false,
                wording: "Leave out each lot whose `${kind}` is trial. It adds nothing to its machine's \
                          parts, good parts or ideal time, wherever these are used.",
                effect: |policy| policy.trials = Trials::Dropped,
                code: "if lot[\"${kind}\"] == \"trial\":\n    continue",
            },
            Variant {
                method: "counted no part of a trial as good",
                is_held_out: false,
                wording: "No part of a lot whose `${kind}` is trial is good, whatever else holds of it.",
                effect: |policy| policy.trials = Trials::AllBad,
                code: "if lot[\"${kind}\"] == \"trial\":\n    sound = 0",
            },
            Variant {
                method: "counted every part of a trial as good",
                is_held_out: true,
                wording: "Every part of a lot whose `${kind}` is trial is good, whatever else holds of it.",
                effect: |policy| policy.trials = Trials::AllGood,
                code: "if lot[\"${kind}\"] == \"trial\":\n    sound = count",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "shots",
        left_out: Some("took a cycle to make one part"),
        from_level: 5,
        variants: &[
            Variant {
                method: "counted fractions of a cycle",
                is_held_out: false,
                wording: "One cycle makes `${cavities}` parts, so a lot's cycles are its parts divided by \
                          that, without rounding.",
                effect: |policy| policy.shots = Shots::Fractional,
                code: r#"cycles = count / int(product["${cavities}"])"#,
            },
            Variant {
                method: "rounded each lot's cycles up",
                is_held_out: false,
                wording: "One cycle makes `${cavities}` parts, so a lot's cycles are its parts divided by \
                          that, rounded up.",
                effect: |policy| policy.shots = Shots::RoundedUp,
                code: r#"cycles = -(-count // int(product["${cavities}"]))"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "cap",
        left_out: Some("let a machine beat its ideal speed"),
        from_level: 6,
        variants: &[
            Variant {
                method: "capped ideal time at run time",
                is_held_out: false,
                wording: "If a machine's ideal time exceeds its run time, lower the ideal time to the run \
                          time.",
                effect: |policy| policy.cap = Cap::RunTime,
                code: "ideal = min(ideal, run)",
            },
            Variant {
                method: "capped ideal time at a share of run time",
                is_held_out: false,
                wording: "A machine's ideal time counts only up to ${cap_percent}% of its run time.",
                effect: |policy| policy.cap = Cap::ShareOfRunTime,
                code: "ideal = min(ideal, run * ${cap_percent} / 100)",
            },
            Variant {
                method: "gave a machine that beat its ideal speed no ideal time",
                is_held_out: true,
                wording: "A machine whose ideal time exceeds its run time has a wrong counter: its ideal \
                          time is 0.",
                effect: |policy| policy.cap = Cap::Zeroed,
                code: "if ideal > run:\n    ideal = 0",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "pooling",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "divided the machines' totals",
                is_held_out: false,
                wording: "For several machines, add up their times and their parts, and then divide.",
                effect: |policy| policy.pooling = Pooling::Totals,
                code: "return sum(row[top] for row in group) / sum(row[bottom] for row in group)",
            },
            Variant {
                method: "averaged the machines' factors",
                is_held_out: false,
                wording: "For several machines, each factor is the plain mean of theirs.",
                effect: |policy| policy.pooling = Pooling::Mean,
                code: "return sum(row[top] / row[bottom] for row in group) / len(group)",
            },
            Variant {
                method: "weighted the machines' factors by their parts",
                is_held_out: true,
                wording: "For several machines, each factor is the mean of theirs, weighted by each one's \
                          parts, as they are counted for its quality.",
                effect: |policy| policy.pooling = Pooling::ByParts,
                code: "weighted = sum(row[top] / row[bottom] * row[\"parts\"] for row in group)\n\
                       return weighted / sum(row[\"parts\"] for row in group)",
            },
        ],
        misreadings: &[],
    },
];
