//! How a study may turn laboratory results into one value for each patient and analyte.

use crate::desks::drawn::{Rule, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub repeats: Repeats,
    pub statuses: Statuses,
    pub consent: Consent,
    pub window: Window,
    pub hemolysis: Hemolysis,
    pub fasting: Fasting,
    pub dilution: Dilution,
    pub factor_gives_standard: bool,
    pub unexplained: Unexplained,
    pub censored: Censored,
    pub calibration: Calibration,
    pub calcium: Calcium,
    pub visits: Visits,
    pub slip: Option<Slip>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Repeats {
    #[default]
    All,
    Last,
    First,
    HighestRevision,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Statuses {
    #[default]
    All,
    NotCancelled,
    OnlyFinal,
    NoCancelledSpecimen,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Consent {
    #[default]
    Ignored,
    EndsOnTheDay,
    EndsAfterTheDay,
    Retroactive,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Window {
    #[default]
    Any,
    FromAdmission,
    AfterAdmission,
    OpenAtStart,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Hemolysis {
    #[default]
    Ignored,
    AboveLimit,
    FromLimit,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fasting {
    #[default]
    Ignored,
    Glucose,
    GlucoseAndTriglyceride,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Dilution {
    #[default]
    None,
    Factor,
    PartsAdded,
    Percent,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Unexplained {
    #[default]
    DropsRow,
    DropsSpecimen,
    Clamped,
    Kept,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Censored {
    #[default]
    Dropped,
    Limit,
    Half,
    OverRootTwo,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Calibration {
    #[default]
    None,
    Forward,
    Inverse,
    InterceptFirst,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Calcium {
    #[default]
    Total,
    AdjustedOrKept,
    AdjustedOrDropped,
    AdjustedIfLow,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Visits {
    #[default]
    Latest,
    Earliest,
    Mean,
    Highest,
}

/// A wrong reading that no rule states.
#[derive(Clone, Copy, PartialEq)]
pub enum Slip {
    RepeatsAfterGaps,
    WindowEndsEarly,
    FastingLimitFails,
    CommasMissing,
    ExponentsMissing,
    MissingAsZero,
    NoConversion,
    FirstAlternativeOnly,
    CalciumSignReversed,
}

/// In the order in which they apply.
pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "repeats",
        left_out: Some("kept every report of a repeated test"),
        from_level: 4,
        variants: &[
            Variant {
                method: "kept the last report of a repeated test",
                is_held_out: false,
                wording: "Of the rows that share `${specimen}` and `${analyte}`, keep only the last in the \
                          file.",
                effect: |policy| policy.repeats = Repeats::Last,
                code: r#"left = list({row["${analyte}"]: row for row in left}.values())"#,
            },
            Variant {
                method: "kept the first report of a repeated test",
                is_held_out: false,
                wording: "Of the rows that share `${specimen}` and `${analyte}`, keep only the first in the \
                          file.",
                effect: |policy| policy.repeats = Repeats::First,
                code: r#"left = list({row["${analyte}"]: row for row in reversed(left)}.values())"#,
            },
            Variant {
                method: "kept the highest revision of a repeated test",
                is_held_out: true,
                wording: "Of the rows that share `${specimen}` and `${analyte}`, keep only that with the \
                          highest `${revision}`.",
                effect: |policy| policy.repeats = Repeats::HighestRevision,
                code: r#"left.sort(key=lambda row: int(row["${revision}"]))
left = list({row["${analyte}"]: row for row in left}.values())"#,
            },
        ],
        misreadings: &[("chose among repeats after dropping gaps", |policy| {
            policy.slip = Some(Slip::RepeatsAfterGaps)
        })],
    },
    Rule {
        name: "statuses",
        left_out: Some("kept results of every status"),
        from_level: 4,
        variants: &[
            Variant {
                method: "dropped only cancelled results",
                is_held_out: false,
                wording: "Drop the rows whose `${status}` is cancelled.",
                effect: |policy| policy.statuses = Statuses::NotCancelled,
                code: r#"left = [row for row in left if row["${status}"] != "cancelled"]"#,
            },
            Variant {
                method: "kept only final results",
                is_held_out: false,
                wording: "Keep only the rows whose `${status}` is final.",
                effect: |policy| policy.statuses = Statuses::OnlyFinal,
                code: r#"left = [row for row in left if row["${status}"] == "final"]"#,
            },
            Variant {
                method: "dropped each specimen with a cancelled result",
                is_held_out: true,
                wording: "If a row's `${status}` is cancelled, drop every row of its specimen.",
                effect: |policy| policy.statuses = Statuses::NoCancelledSpecimen,
                code: r#"if any(row["${status}"] == "cancelled" for row in left):
    continue"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "consent",
        left_out: Some("ignored withdrawals of consent"),
        from_level: 6,
        variants: &[
            Variant {
                method: "ended consent on the day of withdrawal",
                is_held_out: false,
                wording: "Drop a specimen taken on or after its patient's `${withdrawn}` date, if there is \
                          one.",
                effect: |policy| policy.consent = Consent::EndsOnTheDay,
                code: r#"if patient["${withdrawn}"] and specimen["${taken}"] >= patient["${withdrawn}"]:
    continue"#,
            },
            Variant {
                method: "dropped all specimens of patients who withdrew",
                is_held_out: false,
                wording: "Drop every specimen of a patient who has a `${withdrawn}` date.",
                effect: |policy| policy.consent = Consent::Retroactive,
                code: r#"if patient["${withdrawn}"]:
    continue"#,
            },
            Variant {
                method: "ended consent after the day of withdrawal",
                is_held_out: true,
                wording: "Drop a specimen taken later than its patient's `${withdrawn}` date, if there is \
                          one.",
                effect: |policy| policy.consent = Consent::EndsAfterTheDay,
                code: r#"if patient["${withdrawn}"] and specimen["${taken}"] > patient["${withdrawn}"]:
    continue"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "window",
        left_out: Some("kept specimens of any day"),
        from_level: 5,
        variants: &[
            Variant {
                method: "began the window on the day of admission",
                is_held_out: false,
                wording: "Keep only the specimens taken 0 to ${window_days} days, inclusive, after their \
                          patient's `${admitted}` date.",
                effect: |policy| policy.window = Window::FromAdmission,
                code: "${days_in}\nif not 0 <= days <= ${window_days}:\n    continue",
            },
            Variant {
                method: "began the window on the day after admission",
                is_held_out: false,
                wording: "Keep only the specimens taken 1 to ${window_days} days, inclusive, after their \
                          patient's `${admitted}` date.",
                effect: |policy| policy.window = Window::AfterAdmission,
                code: "${days_in}\nif not 1 <= days <= ${window_days}:\n    continue",
            },
            Variant {
                method: "kept specimens from before admission",
                is_held_out: true,
                wording: "Drop the specimens taken more than ${window_days} days after their patient's \
                          `${admitted}` date. Those from before that date stay.",
                effect: |policy| policy.window = Window::OpenAtStart,
                code: "${days_in}\nif days > ${window_days}:\n    continue",
            },
        ],
        misreadings: &[("ended the window a day early", |policy| policy.slip = Some(Slip::WindowEndsEarly))],
    },
    Rule {
        name: "hemolysed",
        left_out: Some("ignored hemolysis"),
        from_level: 4,
        variants: &[
            Variant {
                method: "kept results at the hemolysis limit",
                is_held_out: false,
                wording: "Drop a row if its specimen's `${hemolysis}` is above its analyte's \
                          `${hemolysis_limit}`.",
                effect: |policy| policy.hemolysis = Hemolysis::AboveLimit,
                code: r#"grade = int(specimen["${hemolysis}"])
left = [row for row in left if grade <= int(analytes[row["${analyte}"]]["${hemolysis_limit}"])]"#,
            },
            Variant {
                method: "dropped results at the hemolysis limit",
                is_held_out: false,
                wording: "Drop a row if its specimen's `${hemolysis}` is at or above its analyte's \
                          `${hemolysis_limit}`.",
                effect: |policy| policy.hemolysis = Hemolysis::FromLimit,
                code: r#"grade = int(specimen["${hemolysis}"])
left = [row for row in left if grade < int(analytes[row["${analyte}"]]["${hemolysis_limit}"])]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "fasting",
        left_out: Some("ignored how long patients had fasted"),
        from_level: 5,
        variants: &[
            Variant {
                method: "required fasting for glucose alone",
                is_held_out: true,
                wording: "Drop the glucose rows of a specimen whose `${fasted}` is below ${fasting_hours}.",
                effect: |policy| policy.fasting = Fasting::Glucose,
                code: r#"if int(specimen["${fasted}"]) < ${fasting_hours}:
    left = [row for row in left if row["${analyte}"] != "glucose"]"#,
            },
            Variant {
                method: "required fasting for glucose and triglyceride",
                is_held_out: true,
                wording: "Drop the glucose and triglyceride rows of a specimen whose `${fasted}` is below \
                          ${fasting_hours}.",
                effect: |policy| policy.fasting = Fasting::GlucoseAndTriglyceride,
                code: r#"if int(specimen["${fasted}"]) < ${fasting_hours}:
    left = [row for row in left if row["${analyte}"] not in ("glucose", "triglyceride")]"#,
            },
        ],
        misreadings: &[("dropped results at the fasting limit", |policy| {
            policy.slip = Some(Slip::FastingLimitFails)
        })],
    },
    Rule {
        name: "diluted",
        left_out: Some("ignored dilutions"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took the dilution as a factor",
                is_held_out: false,
                wording: "A row's number was measured on specimen diluted by the factor in its `${dilution}` \
                          column. Scale it back to the undiluted specimen.",
                effect: |policy| policy.dilution = Dilution::Factor,
                code: r#"number *= float(row["${dilution}"])"#,
            },
            Variant {
                method: "took the dilution as parts of diluent",
                is_held_out: false,
                wording: "A row's number was measured on one part of specimen mixed with as many parts of \
                          diluent as its `${dilution}` column says. Scale it back to the undiluted specimen.",
                effect: |policy| policy.dilution = Dilution::PartsAdded,
                code: r#"number *= 1 + float(row["${dilution}"])"#,
            },
            Variant {
                method: "took the dilution as a percentage",
                is_held_out: true,
                wording: "A row's number was measured on a mixture, and its `${dilution}` column is the \
                          percentage of specimen in the mixture. Scale it back to the undiluted specimen.",
                effect: |policy| policy.dilution = Dilution::Percent,
                code: r#"number *= 100 / float(row["${dilution}"])"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "conversion",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "divided by the factor",
                is_held_out: false,
                wording: "Drop the rows whose `${value}` is blank or NA. A number within its analyte's range \
                          is in the standard unit. Convert any other from the unit in ${conversions} that \
                          brings it within the range, where other = standard * `${factor}`.",
                effect: |policy| policy.factor_gives_standard = false,
                code: "number / factor",
            },
            Variant {
                method: "multiplied by the factor",
                is_held_out: false,
                wording: "Drop the rows whose `${value}` is blank or NA. A number within its analyte's range \
                          is in the standard unit. Convert any other from the unit in ${conversions} that \
                          brings it within the range, where standard = other * `${factor}`.",
                effect: |policy| policy.factor_gives_standard = true,
                code: "number * factor",
            },
        ],
        misreadings: &[
            ("treated decimal commas as missing", |policy| policy.slip = Some(Slip::CommasMissing)),
            ("treated scientific notation as missing", |policy| policy.slip = Some(Slip::ExponentsMissing)),
            ("filled missing values with zero", |policy| policy.slip = Some(Slip::MissingAsZero)),
            ("converted nothing", |policy| policy.slip = Some(Slip::NoConversion)),
            ("tried only one alternative unit", |policy| policy.slip = Some(Slip::FirstAlternativeOnly)),
        ],
    },
    Rule {
        name: "unexplained",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "dropped only the row that no unit explains",
                is_held_out: false,
                wording: "If no unit brings a row's number within the range, drop the row.",
                effect: |policy| policy.unexplained = Unexplained::DropsRow,
                code: "continue",
            },
            Variant {
                method: "dropped each specimen with a value that no unit explains",
                is_held_out: false,
                wording: "If no unit brings a row's number within the range, drop every row of its \
                          specimen.",
                effect: |policy| policy.unexplained = Unexplained::DropsSpecimen,
                code: "values.clear()\nbreak",
            },
            Variant {
                method: "clipped values that no unit explains",
                is_held_out: true,
                wording: "If no unit brings a row's number within the range, take it as standard and \
                          replace it by the nearer end of the range.",
                effect: |policy| policy.unexplained = Unexplained::Clamped,
                code: "value = min(max(number, low), high)",
            },
        ],
        misreadings: &[("kept values that no unit explains", |policy| {
            policy.unexplained = Unexplained::Kept
        })],
    },
    Rule {
        name: "censored",
        left_out: Some("treated results below detection as missing"),
        from_level: 4,
        variants: &[
            Variant {
                method: "halved results below detection",
                is_held_out: false,
                wording: "The rules above read a `${value}` such as <7 as the number 7. At this step, divide \
                          such a row's value by 2.",
                effect: |policy| policy.censored = Censored::Half,
                code: r#"text = text.removeprefix("<")
---
if row["${value}"].startswith("<"):
    value /= 2"#,
            },
            Variant {
                method: "took the detection limit as the result",
                is_held_out: false,
                wording: "Every rule reads a `${value}` such as <7 as the number 7.",
                effect: |policy| policy.censored = Censored::Limit,
                code: r#"text = text.removeprefix("<")"#,
            },
            Variant {
                method: "divided results below detection by the root of 2",
                is_held_out: true,
                wording: "The rules above read a `${value}` such as <7 as the number 7. At this step, divide \
                          such a row's value by the square root of 2.",
                effect: |policy| policy.censored = Censored::OverRootTwo,
                code: r#"text = text.removeprefix("<")
---
if row["${value}"].startswith("<"):
    value /= 2**0.5"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "calibrated",
        left_out: Some("ignored the laboratories' calibrations"),
        from_level: 6,
        variants: &[
            Variant {
                method: "applied the calibration line forwards",
                is_held_out: false,
                wording: "Replace each value by `${slope}` * value + `${intercept}`, from the row of \
                          ${calibrations} for its analyte and its specimen's `${lab}`.",
                effect: |policy| policy.calibration = Calibration::Forward,
                code: r#"${read_lines}
---
slope, intercept = lines[specimen["${lab}"], analyte]
value = slope * value + intercept"#,
            },
            Variant {
                method: "inverted the calibration line",
                is_held_out: false,
                wording: "Each value is `${slope}` * true value + `${intercept}`, by the row of \
                          ${calibrations} for its analyte and its specimen's `${lab}`. Replace it by the \
                          true value.",
                effect: |policy| policy.calibration = Calibration::Inverse,
                code: r#"${read_lines}
---
slope, intercept = lines[specimen["${lab}"], analyte]
value = (value - intercept) / slope"#,
            },
            Variant {
                method: "added the intercept before applying the slope",
                is_held_out: true,
                wording: "Replace each value by `${slope}` * (value + `${intercept}`), from the row of \
                          ${calibrations} for its analyte and its specimen's `${lab}`.",
                effect: |policy| policy.calibration = Calibration::InterceptFirst,
                code: r#"${read_lines}
---
slope, intercept = lines[specimen["${lab}"], analyte]
value = slope * (value + intercept)"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "adjusted",
        left_out: Some("did not adjust calcium for albumin"),
        from_level: 7,
        variants: &[
            Variant {
                method: "kept calcium that has no albumin",
                is_held_out: false,
                wording: "Add ${calcium_slope} * (${normal_albumin} - albumin) to calcium, with the albumin \
                          of the same specimen. If the specimen has no albumin value left, its calcium stays \
                          as it is.",
                effect: |policy| policy.calcium = Calcium::AdjustedOrKept,
                code: r#"if "calcium" in values and "albumin" in values:
    values["calcium"] += ${calcium_slope} * (${normal_albumin} - values["albumin"])"#,
            },
            Variant {
                method: "dropped calcium that has no albumin",
                is_held_out: false,
                wording: "Add ${calcium_slope} * (${normal_albumin} - albumin) to calcium, with the albumin \
                          of the same specimen. If the specimen has no albumin value left, drop its calcium.",
                effect: |policy| policy.calcium = Calcium::AdjustedOrDropped,
                code: r#"if "albumin" not in values:
    values.pop("calcium", None)
elif "calcium" in values:
    values["calcium"] += ${calcium_slope} * (${normal_albumin} - values["albumin"])"#,
            },
            Variant {
                method: "adjusted calcium only for low albumin",
                is_held_out: true,
                wording: "If a specimen has an albumin value left that is below ${normal_albumin}, add \
                          ${calcium_slope} * (${normal_albumin} - albumin) to its calcium. Any other calcium \
                          stays as it is.",
                effect: |policy| policy.calcium = Calcium::AdjustedIfLow,
                code: r#"if "calcium" in values and "albumin" in values:
    values["calcium"] += ${calcium_slope} * max(0, ${normal_albumin} - values["albumin"])"#,
            },
        ],
        misreadings: &[("adjusted calcium the wrong way", |policy| {
            policy.slip = Some(Slip::CalciumSignReversed)
        })],
    },
    Rule {
        name: "visits",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "took each patient's latest value",
                is_held_out: false,
                wording: "A patient's value of an analyte is the latest, by `${taken}`, of those left.",
                effect: |policy| policy.visits = Visits::Latest,
                code: "history[-1]",
            },
            Variant {
                method: "took each patient's earliest value",
                is_held_out: false,
                wording: "A patient's value of an analyte is the earliest, by `${taken}`, of those left.",
                effect: |policy| policy.visits = Visits::Earliest,
                code: "history[0]",
            },
            Variant {
                method: "averaged each patient's values",
                is_held_out: false,
                wording: "A patient's value of an analyte is the mean of those left.",
                effect: |policy| policy.visits = Visits::Mean,
                code: "fmean(history)",
            },
            Variant {
                method: "took each patient's highest value",
                is_held_out: true,
                wording: "A patient's value of an analyte is the highest of those left.",
                effect: |policy| policy.visits = Visits::Highest,
                code: "max(history)",
            },
        ],
        misreadings: &[],
    },
];
