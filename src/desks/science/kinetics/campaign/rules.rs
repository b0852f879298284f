//! How a laboratory may take a campaign from absorbances to rate constants.

use crate::desks::drawn::{Rule, Terms, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub bubbles: Option<Bubbles>,
    pub range: Option<Range>,
    pub blank: Option<Blank>,
    pub path: Option<Path>,
    pub calibration: Calibration,
    pub mixing: Option<Mixing>,
    pub slope: Slope,
    pub ignores_time_unit: bool,
    pub thermostat: Option<Thermostat>,
    pub temperature: Temperature,
    pub probe_sign: i32,
    pub loading: Option<Loading>,
    pub salt: Option<Salt>,
    pub replicates: Option<Replicates>,
    pub span: Option<Span>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Bubbles {
    Marked,
    AndNext,
    AndBothSides,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Range {
    BelowCeiling,
    BelowOwnCeiling,
    AboveFloor,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Blank {
    Before,
    Mean,
    Interpolated,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Path {
    ToTenMm,
    ToStandardCell,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Calibration {
    #[default]
    OwnLine,
    OwnThroughOrigin,
    Pooled,
    OwnRatios,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mixing {
    UntilSettled,
    FirstFew,
    UntilTwiceSettled,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Slope {
    #[default]
    Whole,
    FirstHalf,
    Weighted,
    ThroughFirst,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Thermostat {
    Wandered,
    Warmed,
    OffSetpoint,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Temperature {
    #[default]
    Mean,
    Start,
    End,
    Setpoint,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Loading {
    FirstOrder,
    HalfOrder,
    OfActiveSites,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Salt {
    LimitingLaw,
    Guntelberg,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Replicates {
    Arithmetic,
    Geometric,
    Latest,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Span {
    NotHottest,
    NotColdest,
    NeitherEnd,
}

impl Policy {
    /// How many of its rules work on readings or drop runs. The table has those first.
    fn rules_before_fit(&self) -> usize {
        let optional = [
            self.bubbles.is_some(),
            self.range.is_some(),
            self.blank.is_some(),
            self.path.is_some(),
            self.mixing.is_some(),
            self.thermostat.is_some(),
        ];
        // A calibration is always drawn.
        1 + optional.into_iter().filter(|&is_drawn| is_drawn).count()
    }
}

/// The wording and the code that several variants of a rule have in common, and the words that depend on
/// which rules were drawn.
pub fn add_shared_passages(policy: &Policy, terms: &mut Terms) {
    terms.set("last_before_fit", policy.rules_before_fit());
    terms.set("first_after_fit", policy.rules_before_fit() + 1);
    let beside_blank = " The offset b is not the run's blank, so both are subtracted.";
    terms.set_passage("beside_blank", if policy.blank.is_some() { beside_blank } else { "" });
    terms.set_passage("like_points", "Points whose runs share their catalyst and `${setpoint}`");
    terms.set_passage(
        "each_setpoint",
        "groups = defaultdict(list)\nfor point in points:\n    groups[point.setpoint].append(point)",
    );
    terms.set_passage(
        "own_standards",
        r#"own = [row for row in standards if row["${instrument}"] == run["${instrument}"]]
known, seen = column(own, "${standard}") / ${per_mol}, column(own, "${absorbance}")"#,
    );
    terms.set_passage("marked", r#"marked = np.array([row["${note}"] == "bubble" for row in own_readings])"#);
}

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "bubbles",
        left_out: Some("kept the readings with a bubble"),
        from_level: 4,
        variants: &[
            Variant {
                method: "dropped only the readings with a bubble",
                is_held_out: false,
                wording: "Drop each reading whose `${note}` is bubble.",
                effect: |policy| policy.bubbles = Some(Bubbles::Marked),
                code: "${marked}\nkeep &= ~marked",
            },
            Variant {
                method: "dropped the reading after a bubble too",
                is_held_out: false,
                wording: "Drop each reading whose `${note}` is bubble, and its run's next listed reading. \
                          Two bubbles in a row thus take one more reading with them, not two.",
                effect: |policy| policy.bubbles = Some(Bubbles::AndNext),
                code: "${marked}\nkeep &= ~marked\nkeep[1:] &= ~marked[:-1]",
            },
            Variant {
                method: "dropped the readings on both sides of a bubble",
                is_held_out: true,
                wording: "Drop each reading whose `${note}` is bubble, and its run's listed readings just \
                          before and just after it. Two bubbles in a row thus take one more reading on each \
                          side, not two.",
                effect: |policy| policy.bubbles = Some(Bubbles::AndBothSides),
                code: r#"${marked}
keep &= ~marked
keep[1:] &= ~marked[:-1]
keep[:-1] &= ~marked[1:]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "range",
        left_out: Some("kept the readings outside the linear range"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took one ceiling for every photometer",
                is_held_out: false,
                wording: "Drop each reading whose `${absorbance}`, as listed, is above ${ceiling}.",
                effect: |policy| policy.range = Some(Range::BelowCeiling),
                code: "keep &= a <= ${ceiling}",
            },
            Variant {
                method: "took each photometer's own ceiling",
                is_held_out: false,
                wording: "Drop each reading whose `${absorbance}`, as listed, is above the `${own_ceiling}` \
                          of its run's `${instrument}` in ${instruments}.",
                effect: |policy| policy.range = Some(Range::BelowOwnCeiling),
                code: r#"keep &= a <= float(instrument["${own_ceiling}"])"#,
            },
            Variant {
                method: "dropped the faint readings",
                is_held_out: true,
                wording: "Drop each reading whose `${absorbance}`, as listed, is below ${floor}.",
                effect: |policy| policy.range = Some(Range::AboveFloor),
                code: "keep &= a >= ${floor}",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "blank",
        left_out: Some("subtracted no blank"),
        from_level: 4,
        variants: &[
            Variant {
                method: "subtracted the blank from before the run",
                is_held_out: false,
                wording: "Subtract its run's `${blank_before}` from each reading's A.",
                effect: |policy| policy.blank = Some(Blank::Before),
                code: r#"a -= float(run["${blank_before}"])"#,
            },
            Variant {
                method: "subtracted the mean of the two blanks",
                is_held_out: false,
                wording: "Subtract the mean of its run's `${blank_before}` and `${blank_after}` from each \
                          reading's A.",
                effect: |policy| policy.blank = Some(Blank::Mean),
                code: r#"a -= (float(run["${blank_before}"]) + float(run["${blank_after}"])) / 2"#,
            },
            Variant {
                method: "interpolated the blank",
                is_held_out: true,
                wording: "Subtract from each reading's A a blank that is linear in time, from its run's \
                          `${blank_before}` at time 0 to its `${blank_after}` at the run's last listed \
                          reading, dropped or not.",
                effect: |policy| policy.blank = Some(Blank::Interpolated),
                code: r#"before, after = float(run["${blank_before}"]), float(run["${blank_after}"])
a -= before + (after - before) * t / t[-1]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "path",
        left_out: Some("ignored the cells' path lengths"),
        from_level: 6,
        variants: &[
            Variant {
                method: "scaled to a path of 10 mm",
                is_held_out: false,
                wording: "Multiply each reading's A by 10 / its run's `${cell}`.",
                effect: |policy| policy.path = Some(Path::ToTenMm),
                code: r#"a *= 10 / float(run["${cell}"])"#,
            },
            Variant {
                method: "scaled to the path of the standards' cell",
                is_held_out: false,
                wording: "Multiply each reading's A by the `${standard_cell}` of its run's `${instrument}` \
                          in ${instruments}, and divide it by its run's `${cell}`.",
                effect: |policy| policy.path = Some(Path::ToStandardCell),
                code: r#"a *= float(instrument["${standard_cell}"]) / float(run["${cell}"])"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "calibration",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "calibrated each photometer with an intercept",
                is_held_out: false,
                wording: "Fit `${absorbance}` = g * concentration + b to the standards of the run's \
                          `${instrument}`. Then C = (A - b) / g.${beside_blank}",
                effect: |policy| policy.calibration = Calibration::OwnLine,
                code: "${own_standards}\ng, b = np.polyfit(known, seen, 1)\nc = (a - b) / g",
            },
            Variant {
                method: "calibrated each photometer through the origin",
                is_held_out: false,
                wording: "Fit `${absorbance}` = g * concentration, without an intercept, to the standards of \
                          the run's `${instrument}`. Then C = A / g.",
                effect: |policy| policy.calibration = Calibration::OwnThroughOrigin,
                code: "${own_standards}\nc = a / (known @ seen / (known @ known))",
            },
            Variant {
                method: "calibrated all photometers as one",
                is_held_out: false,
                wording: "Fit `${absorbance}` = g * concentration + b to all the standards together, \
                          whatever their `${instrument}`. Then C = (A - b) / g.${beside_blank}",
                effect: |policy| policy.calibration = Calibration::Pooled,
                code: r#"known = column(standards, "${standard}") / ${per_mol}
g, b = np.polyfit(known, column(standards, "${absorbance}"), 1)
c = (a - b) / g"#,
            },
            Variant {
                method: "calibrated by the mean response factor",
                is_held_out: true,
                wording: "Let g be the mean of `${absorbance}` / concentration over the standards of the \
                          run's `${instrument}`. Then C = A / g.",
                effect: |policy| policy.calibration = Calibration::OwnRatios,
                code: "${own_standards}\nc = a / np.mean(seen / known)",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "mixing",
        left_out: Some("kept the readings taken while mixing"),
        from_level: 5,
        variants: &[
            Variant {
                method: "dropped the readings before the run had settled",
                is_held_out: false,
                wording: "Drop each reading taken earlier than its run's `${settled}`, which is in seconds.",
                effect: |policy| policy.mixing = Some(Mixing::UntilSettled),
                code: r#"keep &= t >= float(run["${settled}"])"#,
            },
            Variant {
                method: "dropped a fixed number of first readings",
                is_held_out: false,
                wording: "Drop the earliest ${skipped} of the readings that each run has left.",
                effect: |policy| policy.mixing = Some(Mixing::FirstFew),
                code: "keep[np.flatnonzero(keep)[:${skipped}]] = False",
            },
            Variant {
                method: "waited twice the settling time",
                is_held_out: true,
                wording: "Drop each reading taken earlier than twice its run's `${settled}`, which is in \
                          seconds.",
                effect: |policy| policy.mixing = Some(Mixing::UntilTwiceSettled),
                code: r#"keep &= t >= 2 * float(run["${settled}"])"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "thermostat",
        left_out: Some("kept the runs whose thermostat failed"),
        from_level: 6,
        variants: &[
            Variant {
                method: "dropped the runs that warmed or cooled",
                is_held_out: false,
                wording: "Drop each run whose `${temp_start}` and `${temp_end}` differ by more than \
                          ${max_drift}.",
                effect: |policy| policy.thermostat = Some(Thermostat::Wandered),
                code: "if abs(end - start) > ${max_drift}:\n    continue",
            },
            Variant {
                method: "dropped only the runs that warmed",
                is_held_out: false,
                wording: "Drop each run whose `${temp_end}` is more than ${max_drift} above its \
                          `${temp_start}`.",
                effect: |policy| policy.thermostat = Some(Thermostat::Warmed),
                code: "if end - start > ${max_drift}:\n    continue",
            },
            Variant {
                method: "dropped the runs that began off their setpoint",
                is_held_out: true,
                wording: "Drop each run whose `${temp_start}`, as listed, and `${setpoint}` differ by more \
                          than ${max_drift}.",
                effect: |policy| policy.thermostat = Some(Thermostat::OffSetpoint),
                code: "if abs(start - setpoint) > ${max_drift}:\n    continue",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "slope",
        left_out: Some("took k from the ordinary line through all readings"),
        from_level: 5,
        variants: &[
            Variant {
                method: "took k from the first half of a run",
                is_held_out: false,
                wording: "For k, though not for the order, fit only the earliest half of the readings that \
                          the run has left; of an odd number, include the middle one.",
                effect: |policy| policy.slope = Slope::FirstHalf,
                code: "half = (len(t) + 1) // 2\nk = abs(np.polyfit(t[:half], y[:half], 1)[0])",
            },
            Variant {
                method: "weighted the readings by C squared",
                is_held_out: false,
                wording: "For k, though not for the order, multiply each reading's squared residual by its \
                          own C^2.",
                effect: |policy| policy.slope = Slope::Weighted,
                code: "k = abs(np.polyfit(t, y, 1, w=c)[0])  # polyfit squares w",
            },
            Variant {
                method: "forced the line through the first reading",
                is_held_out: true,
                wording: "For k, though not for the order, force the line through the earliest reading that \
                          the run has left.",
                effect: |policy| policy.slope = Slope::ThroughFirst,
                code: "k = abs((t - t[0]) @ (y - y[0]) / ((t - t[0]) @ (t - t[0])))",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "temperature",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "took the mean of the two temperatures",
                is_held_out: false,
                wording: "A run's T is the mean of its `${temp_start}` and `${temp_end}`.",
                effect: |policy| policy.temperature = Temperature::Mean,
                code: "(start + end) / 2",
            },
            Variant {
                method: "took the temperature at the start",
                is_held_out: false,
                wording: "A run's T is its `${temp_start}`.",
                effect: |policy| policy.temperature = Temperature::Start,
                code: "start",
            },
            Variant {
                method: "took the temperature at the end",
                is_held_out: true,
                wording: "A run's T is its `${temp_end}`.",
                effect: |policy| policy.temperature = Temperature::End,
                code: "end",
            },
        ],
        misreadings: &[
            ("took the setpoint for the temperature", |policy| policy.temperature = Temperature::Setpoint),
            ("did not convert the times to seconds", |policy| policy.ignores_time_unit = true),
        ],
    },
    Rule {
        name: "probe",
        left_out: Some("trusted the probes"),
        from_level: 4,
        variants: &[
            Variant {
                method: "subtracted the probe's error",
                is_held_out: false,
                wording: "A run's T reads too high by the `${probe_error}` of its `${instrument}` in \
                          ${instruments}. Correct it.",
                effect: |policy| policy.probe_sign = -1,
                code: r#"kelvin -= float(instrument["${probe_error}"])"#,
            },
            Variant {
                method: "added the probe's error",
                is_held_out: false,
                wording: "A run's T reads too low by the `${probe_error}` of its `${instrument}` in \
                          ${instruments}. Correct it.",
                effect: |policy| policy.probe_sign = 1,
                code: r#"kelvin += float(instrument["${probe_error}"])"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "loading",
        left_out: Some("ignored the catalyst's loading"),
        from_level: 4,
        variants: &[
            Variant {
                method: "divided k by the loading",
                is_held_out: false,
                wording: "Divide k by the run's `${load}`.",
                effect: |policy| policy.loading = Some(Loading::FirstOrder),
                code: r#"k /= float(run["${load}"])"#,
            },
            Variant {
                method: "divided k by the root of the loading",
                is_held_out: false,
                wording: "Divide k by the square root of the run's `${load}`.",
                effect: |policy| policy.loading = Some(Loading::HalfOrder),
                code: r#"k /= float(run["${load}"]) ** 0.5"#,
            },
            Variant {
                method: "took the poisoned sites off the loading",
                is_held_out: true,
                wording: "Impurities poison ${poisoned} of each run's `${load}`. Divide k by (`${load}` - \
                          ${poisoned}).",
                effect: |policy| policy.loading = Some(Loading::OfActiveSites),
                code: r#"k /= float(run["${load}"]) - ${poisoned}"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "salt",
        left_out: Some("ignored the ionic strength"),
        from_level: 7,
        variants: &[
            Variant {
                method: "corrected for salt by the limiting law",
                is_held_out: true,
                wording: "Divide k by 10^(1.02 * sqrt(I)), where I is the run's `${ionic}`.",
                effect: |policy| policy.salt = Some(Salt::LimitingLaw),
                code: r#"k /= 10 ** (1.02 * float(run["${ionic}"]) ** 0.5)"#,
            },
            Variant {
                method: "corrected for salt by Guntelberg's law",
                is_held_out: true,
                wording: "Divide k by 10^(1.02 * sqrt(I) / (1 + sqrt(I))), where I is the run's `${ionic}`.",
                effect: |policy| policy.salt = Some(Salt::Guntelberg),
                code: r#"root = float(run["${ionic}"]) ** 0.5
k /= 10 ** (1.02 * root / (1 + root))"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "replicates",
        left_out: Some("fitted each replicate as a point"),
        from_level: 5,
        variants: &[
            Variant {
                method: "averaged the replicates' k",
                is_held_out: false,
                wording: "${like_points} become one point, with the mean of their T and the arithmetic mean \
                          of their k.",
                effect: |policy| policy.replicates = Some(Replicates::Arithmetic),
                code: r#"${each_setpoint}
points = [
    Point(setpoint, np.mean([p.kelvin for p in group]), np.mean([p.k for p in group]))
    for setpoint, group in groups.items()
]"#,
            },
            Variant {
                method: "averaged the replicates' ln k",
                is_held_out: false,
                wording: "${like_points} become one point, with the mean of their T and the geometric mean \
                          of their k.",
                effect: |policy| policy.replicates = Some(Replicates::Geometric),
                code: r#"${each_setpoint}
points = [
    Point(setpoint, np.mean([p.kelvin for p in group]), np.exp(np.mean(np.log([p.k for p in group]))))
    for setpoint, group in groups.items()
]"#,
            },
            Variant {
                method: "took only the last replicate",
                is_held_out: true,
                wording: "${like_points} give way to one of them, that of the run which ${runs} lists last.",
                effect: |policy| policy.replicates = Some(Replicates::Latest),
                code: "points = list({point.setpoint: point for point in points}.values())",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "span",
        left_out: Some("fitted every setpoint"),
        from_level: 7,
        variants: &[
            Variant {
                method: "dropped the hottest setpoint",
                is_held_out: false,
                wording: "For each catalyst, keep no point at its highest `${setpoint}`.",
                effect: |policy| policy.span = Some(Span::NotHottest),
                code: r#"hottest = max(point.setpoint for point in points)
points = [point for point in points if point.setpoint < hottest]"#,
            },
            Variant {
                method: "dropped the coldest setpoint",
                is_held_out: false,
                wording: "For each catalyst, keep no point at its lowest `${setpoint}`.",
                effect: |policy| policy.span = Some(Span::NotColdest),
                code: r#"coldest = min(point.setpoint for point in points)
points = [point for point in points if point.setpoint > coldest]"#,
            },
            Variant {
                method: "dropped the setpoints at both ends",
                is_held_out: true,
                wording: "For each catalyst, keep no point at its lowest or at its highest `${setpoint}`.",
                effect: |policy| policy.span = Some(Span::NeitherEnd),
                code: r#"setpoints = [point.setpoint for point in points]
points = [point for point in points if min(setpoints) < point.setpoint < max(setpoints)]"#,
            },
        ],
        misreadings: &[],
    },
];
