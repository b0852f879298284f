//! How a hydrometric office may get from raw readings to flood days.

use crate::desks::drawn::{Rule, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub repeats: Option<Repeats>,
    pub flags: Option<Flags>,
    pub shifts: Option<Shifts>,
    pub spikes: Option<Spikes>,
    pub offset_sign: i32,
    pub day_start: Option<DayStart>,
    pub day_stage: DayStage,
    pub short_days: Option<ShortDays>,
    pub unrated: Option<Unrated>,
    pub revisions: Option<Revisions>,
    pub comparison: Comparison,
    pub added_days: Option<AddedDays>,
    pub runs: Option<Runs>,
    pub screens_before_repeats: bool,
    pub ignores_units: bool,
    pub ignores_period: bool,
    pub cuts_before_runs: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Repeats {
    Last,
    HighestVersion,
    First,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Flags {
    DropFaulty,
    KeepGood,
    LowerIce,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shifts {
    AddLatest,
    AddAll,
    SubtractLatest,
}

/// Which neighbours a spike stands above.
#[derive(Clone, Copy, PartialEq)]
pub enum Spikes {
    Both,
    Previous,
    Either,
}

#[derive(Clone, Copy, PartialEq)]
pub enum DayStart {
    NamedByStart,
    NamedByEnd,
    AfterMidnight,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum DayStage {
    #[default]
    Highest,
    Sustained,
    Median,
    Mean,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ShortDays {
    Void,
    LikePrevious,
    LikeNext,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unrated {
    LeftOut,
    Partner,
    BasinLowest,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Revisions {
    FromDate,
    AfterDate,
    Throughout,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Comparison {
    #[default]
    AtOrAbove,
    Above,
    ByMargin,
}

#[derive(Clone, Copy, PartialEq)]
pub enum AddedDays {
    Between,
    Falling,
    Rising,
}

/// Which days of a run of flood days do not count.
#[derive(Clone, Copy, PartialEq)]
pub enum Runs {
    Lone,
    First,
    Last,
}

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "repeats",
        left_out: Some("kept the superseded rows"),
        from_level: 4,
        variants: &[
            Variant {
                method: "kept the last of repeated rows",
                is_held_out: false,
                wording: "Of a station's rows with the same `${time}`, keep only the last in the file.",
                effect: |policy| policy.repeats = Some(Repeats::Last),
                code: r#"record = {row["${time}"]: row for row in record}.values()"#,
            },
            Variant {
                method: "kept the highest version of repeated rows",
                is_held_out: false,
                wording: "Of a station's rows with the same `${time}`, keep only that with the highest \
                          `${version}`.",
                effect: |policy| policy.repeats = Some(Repeats::HighestVersion),
                code: r#"record.sort(key=lambda row: int(row["${version}"]))
record = {row["${time}"]: row for row in record}.values()"#,
            },
            Variant {
                method: "kept the first of repeated rows",
                is_held_out: true,
                wording: "Of a station's rows with the same `${time}`, keep only the first in the file.",
                effect: |policy| policy.repeats = Some(Repeats::First),
                code: r#"record = {row["${time}"]: row for row in reversed(record)}.values()"#,
            },
        ],
        misreadings: &[("dropped flagged rows before choosing among repeats", |policy| {
            policy.screens_before_repeats = policy.flags.is_some();
        })],
    },
    Rule {
        name: "flags",
        left_out: Some("kept the flagged readings"),
        from_level: 4,
        variants: &[
            Variant {
                method: "dropped only the faulty readings",
                is_held_out: false,
                wording: "Drop a reading if ${codes} gives its `${code}` the `${class}` faulty.",
                effect: |policy| policy.flags = Some(Flags::DropFaulty),
                code: r#"${read_classes}
---
if classes[row["${code}"]] == "faulty":
    continue"#,
            },
            Variant {
                method: "kept only the good readings",
                is_held_out: false,
                wording: "Drop a reading unless ${codes} gives its `${code}` the `${class}` good.",
                effect: |policy| policy.flags = Some(Flags::KeepGood),
                code: r#"${read_classes}
---
if classes[row["${code}"]] != "good":
    continue"#,
            },
            Variant {
                method: "lowered the readings under ice",
                is_held_out: true,
                wording: "Drop a reading if ${codes} gives its `${code}` the `${class}` faulty, and lower it \
                          by ${backwater} ft if the `${class}` is ice.",
                effect: |policy| policy.flags = Some(Flags::LowerIce),
                code: r#"${read_classes}
---
if classes[row["${code}"]] == "faulty":
    continue
if classes[row["${code}"]] == "ice":
    stage -= hundredths(${backwater})"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "datum",
        left_out: Some("ignored the datum shifts"),
        from_level: 5,
        variants: &[
            Variant {
                method: "added the latest datum shift",
                is_held_out: false,
                wording: "${surveys} lists datum surveys, by the readings' clock. Add to a reading the \
                          `${shift}` of its station's latest survey before it, if there is one.",
                effect: |policy| policy.shifts = Some(Shifts::AddLatest),
                code: "${read_surveys}\n---\n${earlier_shifts}\nstage += shifts[-1] if shifts else 0",
            },
            Variant {
                method: "added up the datum shifts",
                is_held_out: false,
                wording: "${surveys} lists datum surveys, by the readings' clock. Add to a reading the \
                          `${shift}` of every survey of its station before it.",
                effect: |policy| policy.shifts = Some(Shifts::AddAll),
                code: "${read_surveys}\n---\n${earlier_shifts}\nstage += sum(shifts)",
            },
            Variant {
                method: "subtracted the latest datum shift",
                is_held_out: true,
                wording: "${surveys} lists datum surveys, by the readings' clock. Subtract from a reading \
                          the `${shift}` of its station's latest survey before it, if there is one.",
                effect: |policy| policy.shifts = Some(Shifts::SubtractLatest),
                code: "${read_surveys}\n---\n${earlier_shifts}\nstage -= shifts[-1] if shifts else 0",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "spikes",
        left_out: Some("kept the spikes"),
        from_level: 6,
        variants: &[
            Variant {
                method: "dropped readings far above both neighbours",
                is_held_out: false,
                wording: "Drop a reading that is more than ${jump} ft above both the previous and the next \
                          reading in time, however far off those are.",
                effect: |policy| policy.spikes = Some(Spikes::Both),
                code: "series = [now for before, now, after in zip(series, series[1:], series[2:])
          if now[1] - max(before[1], after[1]) <= hundredths(${jump})]",
            },
            Variant {
                method: "dropped readings far above the previous one",
                is_held_out: false,
                wording: "Drop a reading that is more than ${jump} ft above the previous reading in time, \
                          however far off that is.",
                effect: |policy| policy.spikes = Some(Spikes::Previous),
                code: "series = [now for before, now in zip(series, series[1:]) \
                       if now[1] - before[1] <= hundredths(${jump})]",
            },
            Variant {
                method: "dropped readings far above either neighbour",
                is_held_out: true,
                wording: "Drop a reading that is more than ${jump} ft above the previous reading in time, \
                          the next, or both, however far off those are.",
                effect: |policy| policy.spikes = Some(Spikes::Either),
                code: "series = [now for before, now, after in zip(series, series[1:], series[2:])
          if now[1] - min(before[1], after[1]) <= hundredths(${jump})]",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "clock",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "added the clock's offset",
                is_held_out: false,
                wording: "Local time is a reading's `${time}` plus its station's `${offset}` hours.",
                effect: |policy| policy.offset_sign = 1,
                code: r#"time += timedelta(hours=int(station["${offset}"]))"#,
            },
            Variant {
                method: "subtracted the clock's offset",
                is_held_out: false,
                wording: "A reading's `${time}` is local time plus its station's `${offset}` hours.",
                effect: |policy| policy.offset_sign = -1,
                code: r#"time -= timedelta(hours=int(station["${offset}"]))"#,
            },
        ],
        misreadings: &[("took the stamps for local time", |policy| policy.offset_sign = 0)],
    },
    Rule {
        name: "day_start",
        left_out: Some("counted calendar days"),
        from_level: 4,
        variants: &[
            Variant {
                method: "named a water day by the date of its start",
                is_held_out: false,
                wording: "A day starts with the reading of ${start_hour}:00 local time, lasts 24 hours, and \
                          bears the date on which it starts.",
                effect: |policy| policy.day_start = Some(DayStart::NamedByStart),
                code: "time -= timedelta(hours=${start_hour})",
            },
            Variant {
                method: "named a water day by the date of its end",
                is_held_out: false,
                wording: "A day starts with the reading of ${start_hour}:00 local time, lasts 24 hours, and \
                          bears the date on which it ends.",
                effect: |policy| policy.day_start = Some(DayStart::NamedByEnd),
                code: "time += DAY - timedelta(hours=${start_hour})",
            },
            Variant {
                method: "gave midnight to the day that it ends",
                is_held_out: true,
                wording: "The reading of local midnight belongs to the calendar day that ends then.",
                effect: |policy| policy.day_start = Some(DayStart::AfterMidnight),
                code: "time -= timedelta(hours=1)",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "day_stage",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "took each day's highest reading",
                is_held_out: false,
                wording: "A day's stage is its highest reading.",
                effect: |policy| policy.day_stage = DayStage::Highest,
                code: "stages = {day: max(values) for day, values in days.items()}",
            },
            Variant {
                method: "took the stage that several readings reach",
                is_held_out: false,
                wording: "A day's stage is the lowest of its ${sustained} highest readings, or of all if it \
                          has fewer.",
                effect: |policy| policy.day_stage = DayStage::Sustained,
                code: "stages = {day: min(sorted(values)[-${sustained}:]) for day, values in days.items()}",
            },
            Variant {
                method: "took each day's median reading",
                is_held_out: true,
                wording: "A day's stage is its median reading: of two in the middle, the higher.",
                effect: |policy| policy.day_stage = DayStage::Median,
                code: "stages = {day: sorted(values)[len(values) // 2] for day, values in days.items()}",
            },
        ],
        misreadings: &[
            ("compared daily means", |policy| policy.day_stage = DayStage::Mean),
            ("took every stage for feet", |policy| policy.ignores_units = true),
        ],
    },
    Rule {
        name: "short_days",
        left_out: Some("trusted days with few readings"),
        from_level: 5,
        variants: &[
            Variant {
                method: "gave a day with few readings no stage",
                is_held_out: false,
                wording: "A day that is left with fewer than ${full_day} readings has no stage.",
                effect: |policy| policy.short_days = Some(ShortDays::Void),
                code: "stages = {day: stages[day] for day in days if len(days[day]) >= ${full_day}}",
            },
            Variant {
                method: "gave a day with few readings the previous day's stage",
                is_held_out: false,
                wording: "A day that is left with fewer than ${full_day} readings takes instead the stage \
                          that the previous day had before this rule, even from few readings. If the \
                          previous day had no stage, it gets none.",
                effect: |policy| policy.short_days = Some(ShortDays::LikePrevious),
                code: "sources = {day: day if len(days[day]) >= ${full_day} else day - DAY for day in days}\n\
                       stages = {day: stages[source] for day, source in sources.items() if source in stages}",
            },
            Variant {
                method: "gave a day with few readings the next day's stage",
                is_held_out: true,
                wording: "A day that is left with fewer than ${full_day} readings takes instead the stage \
                          that the next day had before this rule, even from few readings. If the next day \
                          had no stage, it gets none.",
                effect: |policy| policy.short_days = Some(ShortDays::LikeNext),
                code: "sources = {day: day if len(days[day]) >= ${full_day} else day + DAY for day in days}\n\
                       stages = {day: stages[source] for day, source in sources.items() if source in stages}",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "unrated",
        left_out: Some("took -9999 for a threshold"),
        from_level: 4,
        variants: &[
            Variant {
                method: "left out the unrated stations",
                is_held_out: false,
                wording: "A station whose `${threshold}` is -9999 has no flood days.",
                effect: |policy| policy.unrated = Some(Unrated::LeftOut),
                code: "if listed == -9999:\n    continue",
            },
            Variant {
                method: "gave an unrated station its partner's threshold",
                is_held_out: false,
                wording: "Where a station's `${threshold}` is -9999, read in its place the one that \
                          ${stations} lists for the station's `${partner}`.",
                effect: |policy| policy.unrated = Some(Unrated::Partner),
                code: r#"if listed == -9999:
    listed = float(stations[station["${partner}"]]["${threshold}"])"#,
            },
            Variant {
                method: "gave an unrated station its basin's lowest threshold",
                is_held_out: true,
                wording: "Where a station's `${threshold}` is -9999, read in its place the lowest one other \
                          than -9999 that ${stations} lists for a station with the same `${basin}`.",
                effect: |policy| policy.unrated = Some(Unrated::BasinLowest),
                code: r#"if listed == -9999:
    basin = [row for row in stations.values() if row["${basin}"] == station["${basin}"]]
    listed = min({float(row["${threshold}"]) for row in basin} - {-9999})"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "revised",
        left_out: Some("ignored the revised flood stages"),
        from_level: 6,
        variants: &[
            Variant {
                method: "applied a revised flood stage from its date",
                is_held_out: false,
                wording: "A row of ${revisions} replaces the flood stage of its own station, and of no \
                          other, from the day that bears its `${dated}`, until one with a later date takes \
                          over.",
                effect: |policy| policy.revisions = Some(Revisions::FromDate),
                code: r#"${read_revisions}
---
for row in revisions:
    if row["${station}"] == name and row["${dated}"] <= str(day):
        threshold = row["${threshold}"]"#,
            },
            Variant {
                method: "applied a revised flood stage from the day after its date",
                is_held_out: false,
                wording: "A row of ${revisions} replaces the flood stage of its own station, and of no \
                          other, from the day after its `${dated}`, until one with a later date takes over.",
                effect: |policy| policy.revisions = Some(Revisions::AfterDate),
                code: r#"${read_revisions}
---
for row in revisions:
    if row["${station}"] == name and row["${dated}"] < str(day):
        threshold = row["${threshold}"]"#,
            },
            Variant {
                method: "applied the latest flood stage to every day",
                is_held_out: true,
                wording: "Of a station's rows in ${revisions}, that with the latest `${dated}` replaces its \
                          flood stage on every day, earlier ones too. It changes no other station's.",
                effect: |policy| policy.revisions = Some(Revisions::Throughout),
                code: r#"${read_revisions}
---
for row in revisions:
    if row["${station}"] == name:
        threshold = row["${threshold}"]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "comparison",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "let a stage at the threshold flood",
                is_held_out: false,
                wording: "A flood day is one whose stage is at or above its flood stage.",
                effect: |policy| policy.comparison = Comparison::AtOrAbove,
                code: "floods = {day for day in above if above[day] >= 0}",
            },
            Variant {
                method: "required the stage to exceed the threshold",
                is_held_out: false,
                wording: "A flood day is one whose stage exceeds its flood stage.",
                effect: |policy| policy.comparison = Comparison::Above,
                code: "floods = {day for day in above if above[day] > 0}",
            },
            Variant {
                method: "required a margin above the threshold",
                is_held_out: true,
                wording: "A flood day is one whose stage is at least ${margin} ft above its flood stage.",
                effect: |policy| policy.comparison = Comparison::ByMargin,
                code: "floods = {day for day in above if above[day] >= hundredths(${margin})}",
            },
        ],
        misreadings: &[("counted days outside the period", |policy| policy.ignores_period = true)],
    },
    Rule {
        name: "added_days",
        left_out: Some("added no day next to a flood"),
        from_level: 7,
        variants: &[
            Variant {
                method: "bridged one day between floods",
                is_held_out: false,
                wording: "A single day between two flood days becomes one too, whatever its stage, and even \
                          if it has none.",
                effect: |policy| policy.added_days = Some(AddedDays::Between),
                code: "floods |= {day + DAY for day in floods if day + 2 * DAY in floods}",
            },
            Variant {
                method: "added the day after a flood",
                is_held_out: false,
                wording: "The day after a flood day becomes one too, if it has a stage that is no more than \
                          ${slack} ft below its flood stage.",
                effect: |policy| policy.added_days = Some(AddedDays::Falling),
                code: "floods |= {day for day in above \
                       if day - DAY in floods and above[day] >= -hundredths(${slack})}",
            },
            Variant {
                method: "added the day before a flood",
                is_held_out: true,
                wording: "The day before a flood day becomes one too, if it has a stage that is no more than \
                          ${slack} ft below its flood stage.",
                effect: |policy| policy.added_days = Some(AddedDays::Rising),
                code: "floods |= {day for day in above \
                       if day + DAY in floods and above[day] >= -hundredths(${slack})}",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "runs",
        left_out: Some("counted every day of a run"),
        from_level: 4,
        variants: &[
            Variant {
                method: "dropped the lone flood days",
                is_held_out: false,
                wording: "A flood day ceases to be one if neither the day before nor the day after is one.",
                effect: |policy| policy.runs = Some(Runs::Lone),
                code: "floods = {day for day in floods if day - DAY in floods or day + DAY in floods}",
            },
            Variant {
                method: "dropped the first day of each run",
                is_held_out: false,
                wording: "The first day of each run of one or more consecutive flood days ceases to be one.",
                effect: |policy| policy.runs = Some(Runs::First),
                code: "floods = {day for day in floods if day - DAY in floods}",
            },
            Variant {
                method: "dropped the last day of each run",
                is_held_out: true,
                wording: "The last day of each run of one or more consecutive flood days ceases to be one.",
                effect: |policy| policy.runs = Some(Runs::Last),
                code: "floods = {day for day in floods if day + DAY in floods}",
            },
        ],
        misreadings: &[("cut the runs at the ends of the period", |policy| policy.cuts_before_runs = true)],
    },
];
