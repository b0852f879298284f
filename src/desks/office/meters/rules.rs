//! How a site may get from its meters' registers to the energy that it reports.

use crate::desks::drawn::{Rule, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub repeats: Option<Repeats>,
    pub status: Option<Status>,
    pub clock: Option<Clock>,
    pub falls: Option<Falls>,
    pub swaps: Option<Swaps>,
    pub surges: Option<Surges>,
    pub creep: Option<Creep>,
    pub ratio: Option<Ratio>,
    pub gaps: Option<Gaps>,
    pub load_tests: Option<LoadTests>,
    pub submeters: Option<Submeters>,
    pub losses: Option<Losses>,
    pub tariff: Tariff,
    pub rounding: Rounding,
    pub reverses_clock: bool,
    pub excludes_longest: bool,
    pub dates_by_end: bool,
    pub includes_peak_end: bool,
    pub ignores_period: bool,
    pub ignores_scale: bool,
    pub assumed_firmware: Option<i64>,
    pub overlooks_fault_note: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Repeats {
    Last,
    Highest,
    Neither,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    DropFaults,
    KeepValid,
    EstimatesOffPeak,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Clock {
    ByModel,
    Gateway,
    WinterTime,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Falls {
    Rollover,
    Reset,
    Void,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Swaps {
    Both,
    NewOnly,
    OldOnly,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Surges {
    Capped,
    Void,
    HalfCeiling,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Creep {
    Void,
    Raised,
    Halved,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ratio {
    Always,
    Secondary,
    Measured,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Gaps {
    Spread,
    OffPeak,
    Void,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LoadTests {
    Void,
    OffPeak,
    Halved,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tariff {
    #[default]
    Daily,
    Weekdays,
    TwoWindows,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Submeters {
    Subtracted,
    Hidden,
    SubtractedAndHidden,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Losses {
    Both,
    PeakOnly,
    AllOffPeak,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Rounding {
    #[default]
    Nearest,
    Down,
    Up,
}

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "repeats",
        left_out: Some("kept both of repeated rows"),
        from_level: 2,
        variants: &[
            Variant {
                method: "kept the last of repeated rows",
                is_held_out: false,
                wording: "Of a meter's rows with the same `${stamp}`, keep only the last in the file.",
                effect: |policy| policy.repeats = Some(Repeats::Last),
                code: "record = {row['${stamp}']: row for row in record}.values()",
            },
            Variant {
                method: "kept the highest of repeated rows",
                is_held_out: false,
                wording: "Of a meter's rows with the same `${stamp}`, keep only one with the highest \
                          `${register}`.",
                effect: |policy| policy.repeats = Some(Repeats::Highest),
                code: r"record.sort(key=lambda row: int(row['${register}']))
record = {row['${stamp}']: row for row in record}.values()",
            },
            Variant {
                method: "dropped all repeated rows",
                is_held_out: true,
                wording: "Where several of a meter's rows have the same `${stamp}`, drop them all.",
                effect: |policy| policy.repeats = Some(Repeats::Neither),
                code: r"stamps = [row['${stamp}'] for row in record]
record = [row for row in record if stamps.count(row['${stamp}']) == 1]",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "status",
        left_out: Some("ignored the status codes"),
        from_level: 1,
        variants: &[
            Variant {
                method: "dropped only the faulty readings",
                is_held_out: false,
                wording: "Drop a reading if the data sheet gives its `${code}` the class fault.",
                effect: |policy| policy.status = Some(Status::DropFaults),
                code: r"classes = dict(re.findall(r'^(\d+) .* (\w+)$', sheet, re.M))
${fault_note}
record = [row for row in record if classes[row['${code}']] != 'fault']",
            },
            Variant {
                method: "kept only the valid readings",
                is_held_out: false,
                wording: "Drop a reading unless the data sheet gives its `${code}` the class valid.",
                effect: |policy| policy.status = Some(Status::KeepValid),
                code: r"classes = dict(re.findall(r'^(\d+) .* (\w+)$', sheet, re.M))
${fault_note}
record = [row for row in record if classes[row['${code}']] == 'valid']",
            },
            Variant {
                method: "made estimated intervals off-peak",
                is_held_out: true,
                wording: "Drop a reading if the data sheet gives its `${code}` the class fault. An \
                          interval that ends at a reading of the class estimated is off-peak whatever its \
                          time, and so is each part of it if a rule splits it.",
                effect: |policy| policy.status = Some(Status::EstimatesOffPeak),
                code: r"classes = dict(re.findall(r'^(\d+) .* (\w+)$', sheet, re.M))
${fault_note}
record = [row for row in record if classes[row['${code}']] != 'fault']
---
cheap = classes[later['${code}']] == 'estimated'",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "clock",
        left_out: Some("took the stamps for site time"),
        from_level: 3,
        variants: &[
            Variant {
                method: "shifted the models that keep UTC",
                is_held_out: false,
                wording: "A model whose clock is UTC in the data sheet stamps in UTC: add ${offset} hours \
                          to get site time. The others stamp in site time.",
                effect: |policy| policy.clock = Some(Clock::ByModel),
                code: r"if model['${zone}'] == 'UTC':
    start += ${offset} * HOUR",
            },
            Variant {
                method: "shifted every meter's stamps alike",
                is_held_out: false,
                wording: "The gateway stamps every row in UTC, whatever the data sheet says of the clock: \
                          add ${offset} hours to get site time.",
                effect: |policy| policy.clock = Some(Clock::Gateway),
                code: "start += ${offset} * HOUR",
            },
            Variant {
                method: "took local clocks to be on winter time",
                is_held_out: true,
                wording: "To get site time, add ${offset} hours to the stamps of a model whose clock is \
                          UTC in the data sheet, and 1 hour to those of the others, which were left on \
                          winter time.",
                effect: |policy| policy.clock = Some(Clock::WinterTime),
                code: "start += (${offset} if model['${zone}'] == 'UTC' else 1) * HOUR",
            },
        ],
        misreadings: &[("shifted the stamps the wrong way", |policy| policy.reverses_clock = true)],
    },
    Rule {
        name: "falls",
        left_out: Some("let a falling register count backwards"),
        from_level: 1,
        variants: &[
            Variant {
                method: "took a fall for a rollover",
                is_held_out: false,
                wording: "Where an interval's later register is below its earlier one, the register has \
                          rolled over: add 10 to the power of the register's digits to the counts.",
                effect: |policy| policy.falls = Some(Falls::Rollover),
                code: r"if counts < 0:
    counts += 10 ** int(model['${digits}'])",
            },
            Variant {
                method: "took a fall for a reset",
                is_held_out: false,
                wording: "Where an interval's later register is below its earlier one, the meter was \
                          reset: the counts are the later register alone.",
                effect: |policy| policy.falls = Some(Falls::Reset),
                code: r"if counts < 0:
    counts = after",
            },
            Variant {
                method: "counted nothing across a fall",
                is_held_out: true,
                wording: "Where an interval's later register is below its earlier one, its counts are 0, \
                          whatever the cause.",
                effect: |policy| policy.falls = Some(Falls::Void),
                code: "counts = max(counts, 0)",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "swaps",
        left_out: Some("overlooked the exchanged meters"),
        from_level: 5,
        variants: &[
            Variant {
                method: "counted both meters of an exchange",
                is_held_out: false,
                wording: "${exchanges} lists meters that were exchanged for a like one, timed by the same \
                          clock as their stamps. Whatever any other rule says of counts, those of the \
                          interval in which that happened are `${old}` less the earlier register, plus the \
                          later register less `${new}`.",
                effect: |policy| policy.swaps = Some(Swaps::Both),
                code: r"exchanges = rows('${exchanges}', ${exchanges.sep})
---
for swap in exchanges:
    if swap['${meter}'] == name and earlier['${stamp}'] < swap['${swapped}'] < later['${stamp}']:
        counts = int(swap['${old}']) - before + after - int(swap['${new}'])",
            },
            Variant {
                method: "counted only the new meter of an exchange",
                is_held_out: false,
                wording: "${exchanges} lists meters that were exchanged for a like one, timed by the same \
                          clock as their stamps. Whatever any other rule says of counts, those of the \
                          interval in which that happened are only the later register less `${new}`.",
                effect: |policy| policy.swaps = Some(Swaps::NewOnly),
                code: r"exchanges = rows('${exchanges}', ${exchanges.sep})
---
for swap in exchanges:
    if swap['${meter}'] == name and earlier['${stamp}'] < swap['${swapped}'] < later['${stamp}']:
        counts = after - int(swap['${new}'])",
            },
            Variant {
                method: "counted only the old meter of an exchange",
                is_held_out: true,
                wording: "${exchanges} lists meters that were exchanged for a like one, timed by the same \
                          clock as their stamps. Whatever any other rule says of counts, those of the \
                          interval in which that happened are only `${old}` less the earlier register.",
                effect: |policy| policy.swaps = Some(Swaps::OldOnly),
                code: r"exchanges = rows('${exchanges}', ${exchanges.sep})
---
for swap in exchanges:
    if swap['${meter}'] == name and earlier['${stamp}'] < swap['${swapped}'] < later['${stamp}']:
        counts = int(swap['${old}']) - before",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "surges",
        left_out: Some("believed the surges"),
        from_level: 3,
        variants: &[
            Variant {
                method: "capped the surges",
                is_held_out: false,
                wording: "An interval's ceiling is the energy of its model's maximum load over the \
                          interval's length. Energy above the ceiling is a glitch: such an interval gets \
                          the ceiling instead.",
                effect: |policy| policy.surges = Some(Surges::Capped),
                code: r"ceiling = int(model['${max_load}']) * 1000 * hours
if wh > ceiling:
    wh = ceiling",
            },
            Variant {
                method: "counted nothing for a surge",
                is_held_out: false,
                wording: "An interval's ceiling is the energy of its model's maximum load over the \
                          interval's length. Energy above the ceiling is a glitch: such an interval gets 0 \
                          instead.",
                effect: |policy| policy.surges = Some(Surges::Void),
                code: r"ceiling = int(model['${max_load}']) * 1000 * hours
if wh > ceiling:
    wh = 0",
            },
            Variant {
                method: "counted half the ceiling for a surge",
                is_held_out: true,
                wording: "An interval's ceiling is the energy of its model's maximum load over the \
                          interval's length. Energy above the ceiling is a glitch: such an interval gets \
                          half the ceiling instead.",
                effect: |policy| policy.surges = Some(Surges::HalfCeiling),
                code: r"ceiling = int(model['${max_load}']) * 1000 * hours
if wh > ceiling:
    wh = ceiling // 2",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "creep",
        left_out: Some("believed the loads below the starting load"),
        from_level: 7,
        variants: &[
            Variant {
                method: "counted nothing below the starting load",
                is_held_out: false,
                wording: "An interval's floor is the energy of its model's starting load over the \
                          interval's length. Where its energy is below the floor, it gets 0 instead.",
                effect: |policy| policy.creep = Some(Creep::Void),
                code: r"floor = int(model['${start_load}']) * hours
if wh < floor:
    wh = 0",
            },
            Variant {
                method: "raised small loads to the starting load",
                is_held_out: false,
                wording: "An interval's floor is the energy of its model's starting load over the \
                          interval's length. Where its energy is below the floor, even if it is 0, it gets \
                          the floor instead.",
                effect: |policy| policy.creep = Some(Creep::Raised),
                code: r"floor = int(model['${start_load}']) * hours
if wh < floor:
    wh = floor",
            },
            Variant {
                method: "halved the loads below the starting load",
                is_held_out: true,
                wording: "An interval's floor is the energy of its model's starting load over the \
                          interval's length. Where its energy is below the floor, halve the energy, \
                          rounding down.",
                effect: |policy| policy.creep = Some(Creep::Halved),
                code: r"floor = int(model['${start_load}']) * hours
if wh < floor:
    wh = wh // 2",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "ratio",
        left_out: Some("ignored the transformer ratios"),
        from_level: 2,
        variants: &[
            Variant {
                method: "applied every meter's ratio",
                is_held_out: false,
                wording: "Multiply each interval's energy by its meter's `${ct}`, whatever the data sheet \
                          says of the side. Ignore `${measured}`.",
                effect: |policy| policy.ratio = Some(Ratio::Always),
                code: "wh *= int(meter['${ct}'])",
            },
            Variant {
                method: "applied the ratios of secondary meters",
                is_held_out: false,
                wording: "Multiply each interval's energy by its meter's `${ct}` only if the data sheet \
                          gives the model's side as secondary. Ignore `${measured}`.",
                effect: |policy| policy.ratio = Some(Ratio::Secondary),
                code: r"if model['${side}'] == 'secondary':
    wh *= int(meter['${ct}'])",
            },
            Variant {
                method: "applied the measured ratios",
                is_held_out: true,
                wording: "Multiply each interval's energy by its meter's `${measured}`, or by its `${ct}` \
                          if that is empty, whatever the data sheet says of the side.",
                effect: |policy| policy.ratio = Some(Ratio::Measured),
                code: "wh *= int(meter['${measured}'] or meter['${ct}'])",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "gaps",
        left_out: Some("treated a gap as any interval"),
        from_level: 4,
        variants: &[
            Variant {
                method: "spread the energy of a gap",
                is_held_out: false,
                wording: "Split an interval of more than ${longest} hours into intervals of one hour. Each \
                          gets an equal share of the energy, rounded down, and the last also gets the \
                          remainder.",
                effect: |policy| policy.gaps = Some(Gaps::Spread),
                code: r"if hours > ${longest}:
    intervals += [(start + n * HOUR, wh // hours, cheap) for n in range(hours - 1)]
    start, wh = start + (hours - 1) * HOUR, wh // hours + wh % hours",
            },
            Variant {
                method: "made the gaps off-peak",
                is_held_out: false,
                wording: "An interval of more than ${longest} hours is off-peak whatever its time.",
                effect: |policy| policy.gaps = Some(Gaps::OffPeak),
                code: "cheap |= hours > ${longest}",
            },
            Variant {
                method: "counted nothing across a gap",
                is_held_out: true,
                wording: "An interval of more than ${longest} hours is left out of the totals.",
                effect: |policy| policy.gaps = Some(Gaps::Void),
                code: r"if hours > ${longest}:
    continue",
            },
        ],
        misreadings: &[("took the longest allowed interval for a gap", |policy| {
            policy.excludes_longest = true
        })],
    },
    Rule {
        name: "load_tests",
        left_out: Some("overlooked the load tests"),
        from_level: 6,
        variants: &[
            Variant {
                method: "left out the days of load tests",
                is_held_out: false,
                wording: "${tests} lists load tests. An interval that starts on the date of its meter's \
                          test, in site time, is left out of the totals.",
                effect: |policy| policy.load_tests = Some(LoadTests::Void),
                code: r"tests = [(row['${meter}'], row['${tested}']) for row in rows('${tests}', ${tests.sep})]
---
if (name, str(start.date())) in tests:
    continue",
            },
            Variant {
                method: "made the days of load tests off-peak",
                is_held_out: false,
                wording: "${tests} lists load tests. An interval that starts on the date of its meter's \
                          test, in site time, is off-peak whatever its hour.",
                effect: |policy| policy.load_tests = Some(LoadTests::OffPeak),
                code: r"tests = [(row['${meter}'], row['${tested}']) for row in rows('${tests}', ${tests.sep})]
---
if (name, str(start.date())) in tests:
    cheap = True",
            },
            Variant {
                method: "halved the days of load tests",
                is_held_out: true,
                wording: "${tests} lists load tests. An interval that starts on the date of its meter's \
                          test, in site time, has its energy halved, rounding down.",
                effect: |policy| policy.load_tests = Some(LoadTests::Halved),
                code: r"tests = [(row['${meter}'], row['${tested}']) for row in rows('${tests}', ${tests.sep})]
---
if (name, str(start.date())) in tests:
    wh //= 2",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "tariff",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "had a peak window every day",
                is_held_out: false,
                wording: "An interval is peak if it starts at or after ${peak_from}:00 and before \
                          ${peak_to}:00 on any day, unless another rule makes it off-peak. All others are \
                          off-peak.",
                effect: |policy| policy.tariff = Tariff::Daily,
                code: "is_peak = ${peak_from} <= start.hour < ${peak_to}",
            },
            Variant {
                method: "had a peak window on weekdays",
                is_held_out: false,
                wording: "An interval is peak if it starts at or after ${peak_from}:00 and before \
                          ${peak_to}:00 on a Monday to Friday, unless another rule makes it off-peak. All \
                          others are off-peak.",
                effect: |policy| policy.tariff = Tariff::Weekdays,
                code: "is_peak = ${peak_from} <= start.hour < ${peak_to} and start.weekday() < 5",
            },
            Variant {
                method: "had two peak windows a day",
                is_held_out: true,
                wording: "An interval is peak if on any day it starts at or after ${peak_from}:00 and \
                          before ${lull_from}:00, or at or after ${lull_to}:00 and before ${peak_to}:00, \
                          unless another rule makes it off-peak. All others are off-peak.",
                effect: |policy| policy.tariff = Tariff::TwoWindows,
                code: "is_peak = ${peak_from} <= start.hour < ${lull_from} or ${lull_to} <= start.hour < ${peak_to}",
            },
        ],
        misreadings: &[
            ("priced an interval by its end", |policy| policy.dates_by_end = true),
            ("ended the peak window an hour late", |policy| policy.includes_peak_end = true),
            ("counted the whole export", |policy| policy.ignores_period = true),
        ],
    },
    Rule {
        name: "submeters",
        left_out: Some("overlooked the sub-meters"),
        from_level: 4,
        variants: &[
            Variant {
                method: "subtracted the sub-meters",
                is_held_out: false,
                wording: "A meter with a `${parent}` is a sub-meter of that one. Subtract its peak and its \
                          off-peak total from that meter's. It keeps its own row.",
                effect: |policy| policy.submeters = Some(Submeters::Subtracted),
                code: r"for name, meter in meters.items():
    if parent := meter['${parent}']:
        totals[parent] = [whole - part for whole, part in zip(totals[parent], totals[name])]",
            },
            Variant {
                method: "left out the sub-meters",
                is_held_out: false,
                wording: "A meter with a `${parent}` is a sub-meter of that one. It gets no row, and its \
                          parent's totals stay as they are.",
                effect: |policy| policy.submeters = Some(Submeters::Hidden),
                code: r"for name, meter in meters.items():
    if parent := meter['${parent}']:
        del totals[name]",
            },
            Variant {
                method: "subtracted the sub-meters and left them out",
                is_held_out: true,
                wording: "A meter with a `${parent}` is a sub-meter of that one. Subtract its peak and its \
                          off-peak total from that meter's. It gets no row itself.",
                effect: |policy| policy.submeters = Some(Submeters::SubtractedAndHidden),
                code: r"for name, meter in meters.items():
    if parent := meter['${parent}']:
        totals[parent] = [whole - part for whole, part in zip(totals[parent], totals[name])]
        del totals[name]",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "losses",
        left_out: Some("added no losses"),
        from_level: 8,
        variants: &[
            Variant {
                method: "added losses to both totals",
                is_held_out: false,
                wording: "For cable losses, add to each of a meter's two totals ${loss}% of itself, \
                          rounded down to a whole Wh.",
                effect: |policy| policy.losses = Some(Losses::Both),
                code: r"peak += peak * ${loss} // 100
off_peak += off_peak * ${loss} // 100",
            },
            Variant {
                method: "added losses to the peak total",
                is_held_out: false,
                wording: "For cable losses, add to a meter's peak total ${loss}% of itself, rounded down \
                          to a whole Wh. Add nothing to the off-peak total.",
                effect: |policy| policy.losses = Some(Losses::PeakOnly),
                code: "peak += peak * ${loss} // 100",
            },
            Variant {
                method: "added all losses to the off-peak total",
                is_held_out: true,
                wording: "For cable losses, add to a meter's off-peak total ${loss}% of the sum of its two \
                          totals, rounded down to a whole Wh. Add nothing to the peak total.",
                effect: |policy| policy.losses = Some(Losses::AllOffPeak),
                code: "off_peak += (peak + off_peak) * ${loss} // 100",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "rounding",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "rounded to the nearest kWh",
                is_held_out: false,
                wording: "Report each total in kWh, rounded to the nearest whole one, a half up.",
                effect: |policy| policy.rounding = Rounding::Nearest,
                code: "peak, off_peak = (peak + 500) // 1000, (off_peak + 500) // 1000",
            },
            Variant {
                method: "rounded down to a kWh",
                is_held_out: false,
                wording: "Report each total in kWh, rounded down to a whole one.",
                effect: |policy| policy.rounding = Rounding::Down,
                code: "peak, off_peak = peak // 1000, off_peak // 1000",
            },
            Variant {
                method: "rounded up to a kWh",
                is_held_out: true,
                wording: "Report each total in kWh, rounded up to a whole one.",
                effect: |policy| policy.rounding = Rounding::Up,
                code: "peak, off_peak = (peak + 999) // 1000, (off_peak + 999) // 1000",
            },
        ],
        misreadings: &[("took a count for a Wh", |policy| policy.ignores_scale = true)],
    },
];
