//! How a monitoring programme may get from water samples to a trend and its drivers.

use crate::desks::drawn::{Rule, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub depths: Option<Depths>,
    pub probes: Option<Probes>,
    pub thin_months: Option<ThinMonths>,
    pub month_value: MonthValue,
    pub season: Season,
    pub gaps: Gaps,
    pub relocation: Option<Relocation>,
    pub works: Option<Works>,
    pub outliers: Option<Outliers>,
    pub slope: Slope,
    pub has_dead_band: bool,
    pub serial: Option<Serial>,
    pub test: Test,
    pub lags: Option<Lags>,
    pub scaling: Scaling,
    pub detrending: Option<Detrending>,
    pub weights: Weights,
    pub keeps_missing: bool,
    pub ignores_units: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Depths {
    UpToLimit,
    Shallowest,
    MixedLayer,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Probes {
    Subtract,
    Add,
    SubtractUntilFixed,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ThinMonths {
    OneSample,
    ShortSpan,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum MonthValue {
    #[default]
    Mean,
    Median,
    Highest,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Season {
    #[default]
    JuneToAugust,
    JulyToSeptember,
    LakesOwn,
    MayToAugust,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Gaps {
    #[default]
    DropYear,
    LongTermMean,
    PreviousYear,
    Overlooked,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Relocation {
    SubtractStep,
    DropEarlier,
    DropYearAndSubtract,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Works {
    Drawdown,
    DrawdownAndNext,
    Any,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outliers {
    FromMedian,
    FromMean,
    Extremes,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Slope {
    #[default]
    AllPairs,
    DistantPairs,
    LeastSquares,
    NearPairs,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Serial {
    OfResiduals,
    OfTemperatures,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Test {
    #[default]
    TwoSided,
    Uncorrected,
    OneSided,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Lags {
    Shifted,
    Averaged,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Scaling {
    #[default]
    KeptYears,
    AllRows,
    Range,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Detrending {
    Both,
    Temperatures,
    Differences,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Weights {
    #[default]
    Loss,
    Alone,
    Sequential,
}

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "depths",
        left_out: Some("used samples from every depth"),
        from_level: 4,
        variants: &[
            Variant {
                method: "used the samples above a fixed depth",
                is_held_out: false,
                wording: "Keep only samples whose `${depth}` is at most ${depth_limit}.",
                effect: |policy| policy.depths = Some(Depths::UpToLimit),
                code: r#"record = [row for row in record if float(row["${depth}"]) <= ${depth_limit}]"#,
            },
            Variant {
                method: "used each visit's shallowest sample",
                is_held_out: false,
                wording: "Of the samples of one date, keep only that with the least `${depth}`.",
                effect: |policy| policy.depths = Some(Depths::Shallowest),
                code: r#"record.sort(key=lambda row: -float(row["${depth}"]))
record = {row["${date}"]: row for row in record}.values()"#,
            },
            Variant {
                method: "used the samples in the lake's mixed layer",
                is_held_out: true,
                wording: "Keep only samples whose `${depth}` is at most the lake's `${mixed}`.",
                effect: |policy| policy.depths = Some(Depths::MixedLayer),
                code: r#"deepest = float(lake["${mixed}"])
record = [row for row in record if float(row["${depth}"]) <= deepest]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "calibration",
        left_out: Some("trusted every probe"),
        from_level: 4,
        variants: &[
            Variant {
                method: "subtracted each probe's error",
                is_held_out: false,
                wording: "A `${probe}` reads too high by its `${error}` in ${probes}. Correct its samples.",
                effect: |policy| policy.probes = Some(Probes::Subtract),
                code: "${read_errors}\n---\ntemp -= errors[row[\"${probe}\"]]",
            },
            Variant {
                method: "added each probe's error",
                is_held_out: false,
                wording: "A `${probe}` reads too low by its `${error}` in ${probes}. Correct its samples.",
                effect: |policy| policy.probes = Some(Probes::Add),
                code: "${read_errors}\n---\ntemp += errors[row[\"${probe}\"]]",
            },
            Variant {
                method: "corrected the probes only until they were mended",
                is_held_out: true,
                wording: "In the years before ${fixed_year}, a `${probe}` read too high by its `${error}` in \
                          ${probes}. Correct those samples only.",
                effect: |policy| policy.probes = Some(Probes::SubtractUntilFixed),
                code: "${read_errors}\n---\nif year < ${fixed_year}:\n    temp -= errors[row[\"${probe}\"]]",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "thin_months",
        left_out: Some("trusted thinly sampled months"),
        from_level: 5,
        variants: &[
            Variant {
                method: "dropped the months with one sample",
                is_held_out: false,
                wording: "Where a month is left with only one sample, drop the sample.",
                effect: |policy| policy.thin_months = Some(ThinMonths::OneSample),
                code: "if len(values) == 1:\n    continue",
            },
            Variant {
                method: "dropped the months whose samples lie close together",
                is_held_out: false,
                wording: "Drop all of a month's samples unless two of them are at least ${span} days apart.",
                effect: |policy| policy.thin_months = Some(ThinMonths::ShortSpan),
                code: "if max(samples)[0] - min(samples)[0] < ${span}:\n    continue",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "month_value",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "took each month's mean",
                is_held_out: false,
                wording: "A month's value is the mean of its samples.",
                effect: |policy| policy.month_value = MonthValue::Mean,
                code: "monthly[key] = statistics.fmean(values)",
            },
            Variant {
                method: "took each month's median",
                is_held_out: false,
                wording: "A month's value is the median of its samples.",
                effect: |policy| policy.month_value = MonthValue::Median,
                code: "monthly[key] = statistics.median(values)",
            },
            Variant {
                method: "took each month's highest sample",
                is_held_out: true,
                wording: "A month's value is its warmest sample.",
                effect: |policy| policy.month_value = MonthValue::Highest,
                code: "monthly[key] = max(values)",
            },
        ],
        misreadings: &[
            ("took the mark of a failed sample for a temperature", |policy| policy.keeps_missing = true),
            ("took Fahrenheit for Celsius", |policy| policy.ignores_units = true),
        ],
    },
    Rule {
        name: "season",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "took June to August for the season",
                is_held_out: false,
                wording: "The season is June to August.",
                effect: |policy| policy.season = Season::JuneToAugust,
                code: "season = [6, 7, 8]",
            },
            Variant {
                method: "took July to September for the season",
                is_held_out: false,
                wording: "The season is July to September.",
                effect: |policy| policy.season = Season::JulyToSeptember,
                code: "season = [7, 8, 9]",
            },
            Variant {
                method: "took each lake's own season",
                is_held_out: false,
                wording: "The season is the lake's `${onset}` and the two months after it.",
                effect: |policy| policy.season = Season::LakesOwn,
                code: r#"season = [int(lake["${onset}"]) + later for later in range(3)]"#,
            },
            Variant {
                method: "took May to August for the season",
                is_held_out: true,
                wording: "The season is May to August.",
                effect: |policy| policy.season = Season::MayToAugust,
                code: "season = [5, 6, 7, 8]",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "gaps",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "dropped each year with a gap",
                is_held_out: false,
                wording: "Drop a year in which any month of the season has no value.",
                effect: |policy| policy.gaps = Gaps::DropYear,
                code: "values = [monthly.get((year, month)) for month in season]",
            },
            Variant {
                method: "filled a gap with the month's long-term mean",
                is_held_out: false,
                wording: "If just one month of a year's season has no value, give it the mean of all the \
                          values that the lake had for that calendar month before this rule, even in years \
                          that this rule drops. If two or more months have no value, drop the year.",
                effect: |policy| policy.gaps = Gaps::LongTermMean,
                code: "values = [monthly[year, month] for month in season if (year, month) in monthly]
lacking = [month for month in season if (year, month) not in monthly]
if len(lacking) > 1:
    continue
for month in lacking:
    values.append(np.mean([value for key, value in monthly.items() if key[1] == month]))",
            },
            Variant {
                method: "filled a gap from the year before",
                is_held_out: true,
                wording: "If just one month of a year's season has no value, give it the value that the same \
                          month of the previous calendar year had before this rule, even if this rule drops \
                          that year. Drop a year whose gap cannot be filled so, or in which two or more \
                          months have no value.",
                effect: |policy| policy.gaps = Gaps::PreviousYear,
                code: "if sum((year, month) not in monthly for month in season) > 1:
    continue
values = [monthly.get((year, month), monthly.get((year - 1, month))) for month in season]",
            },
        ],
        misreadings: &[("kept incomplete seasons", |policy| policy.gaps = Gaps::Overlooked)],
    },
    Rule {
        name: "relocation",
        left_out: Some("ignored that the station moved"),
        from_level: 5,
        variants: &[
            Variant {
                method: "subtracted the step after the station moved",
                is_held_out: false,
                wording: "The lake's station was moved. Subtract its `${step}` from the temperatures of its \
                          `${moved}` and of all later years.",
                effect: |policy| policy.relocation = Some(Relocation::SubtractStep),
                code: r#"if year >= int(lake["${moved}"]):
    temp -= float(lake["${step}"])"#,
            },
            Variant {
                method: "dropped the years before the station moved",
                is_held_out: false,
                wording: "The lake's station was moved. Drop the years before its `${moved}`, and leave the \
                          rest as they are.",
                effect: |policy| policy.relocation = Some(Relocation::DropEarlier),
                code: "if year < int(lake[\"${moved}\"]):\n    continue",
            },
            Variant {
                method: "dropped the year in which the station moved",
                is_held_out: true,
                wording: "The lake's station was moved. Drop its `${moved}`, and subtract its `${step}` from \
                          the temperatures of all later years.",
                effect: |policy| policy.relocation = Some(Relocation::DropYearAndSubtract),
                code: r#"if year == int(lake["${moved}"]):
    continue
if year > int(lake["${moved}"]):
    temp -= float(lake["${step}"])"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "disturbed",
        left_out: Some("kept the years of works"),
        from_level: 4,
        variants: &[
            Variant {
                method: "dropped the years of a drawdown",
                is_held_out: false,
                wording: "Drop each year for which ${works} lists a drawdown of the lake.",
                effect: |policy| policy.works = Some(Works::Drawdown),
                code: "${read_works}\n---\nif works.get((name, year)) == \"drawdown\":\n    continue",
            },
            Variant {
                method: "dropped the years of a drawdown and those after",
                is_held_out: false,
                wording: "Drop each year for which ${works} lists a drawdown of the lake, and the calendar \
                          year that follows it.",
                effect: |policy| policy.works = Some(Works::DrawdownAndNext),
                code: r#"${read_works}
---
if "drawdown" in (works.get((name, year)), works.get((name, year - 1))):
    continue"#,
            },
            Variant {
                method: "dropped the years of any works",
                is_held_out: true,
                wording: "Drop each year for which ${works} lists works of any kind on the lake.",
                effect: |policy| policy.works = Some(Works::Any),
                code: "${read_works}\n---\nif (name, year) in works:\n    continue",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "outliers",
        left_out: Some("kept the outliers"),
        from_level: 6,
        variants: &[
            Variant {
                method: "dropped the years far from the median",
                is_held_out: false,
                wording: "In one pass, drop each year whose distance from the median temperature is more \
                          than ${median_factor} times the median of those distances.",
                effect: |policy| policy.outliers = Some(Outliers::FromMedian),
                code: "distances = abs(temps - np.median(temps))\n\
                       kept = distances <= ${median_factor} * np.median(distances)\n${keep}",
            },
            Variant {
                method: "dropped the years far from the mean",
                is_held_out: false,
                wording: "In one pass, drop each year that lies more than ${mean_factor} standard deviations \
                          (with n - 1) from the mean temperature.",
                effect: |policy| policy.outliers = Some(Outliers::FromMean),
                code: "kept = abs(temps - temps.mean()) <= ${mean_factor} * temps.std(ddof=1)\n${keep}",
            },
            Variant {
                method: "dropped the warmest and the coldest year",
                is_held_out: true,
                wording: "Drop the warmest and the coldest of the years that are left.",
                effect: |policy| policy.outliers = Some(Outliers::Extremes),
                code: "kept = (temps > temps.min()) & (temps < temps.max())\n${keep}",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "slope",
        left_out: Some("took the median slope of all pairs"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took the slope from distant years only",
                is_held_out: false,
                wording: "For the slope, use only the pairs that are at least ${apart} calendar years apart.",
                effect: |policy| policy.slope = Slope::DistantPairs,
                code: "slopes = slopes[spans >= ${apart}]",
            },
            Variant {
                method: "took the least-squares slope",
                is_held_out: false,
                wording: "The slope is instead that of the least-squares line of temperature on year.",
                effect: |policy| policy.slope = Slope::LeastSquares,
                code: "\n---\nslope = np.polyfit(years, temps, 1)[0]",
            },
            Variant {
                method: "took the slope from near years only",
                is_held_out: true,
                wording: "For the slope, use only the pairs that are at most ${apart} calendar years apart.",
                effect: |policy| policy.slope = Slope::NearPairs,
                code: "slopes = slopes[spans <= ${apart}]",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "dead_band",
        left_out: Some("let the smallest difference count in S"),
        from_level: 5,
        variants: &[Variant {
            method: "left small differences out of S",
            is_held_out: true,
            wording: "A pair whose temperatures differ by less than ${dead_band_c} adds 0 to S. This changes \
                      neither the slope nor V.",
            effect: |policy| policy.has_dead_band = true,
            code: "rises = rises[abs(rises) >= ${dead_band_c}]",
        }],
        misreadings: &[],
    },
    Rule {
        name: "serial",
        left_out: Some("ignored serial correlation"),
        from_level: 7,
        variants: &[
            Variant {
                method: "took the serial correlation of the residuals",
                is_held_out: false,
                wording: "${inflation}, where x is temperature - slope * year.",
                effect: |policy| policy.serial = Some(Serial::OfResiduals),
                code: "series = temps - slope * years\n${inflate}",
            },
            Variant {
                method: "took the serial correlation of the temperatures",
                is_held_out: false,
                wording: "${inflation}, where x is the temperature.",
                effect: |policy| policy.serial = Some(Serial::OfTemperatures),
                code: "series = temps\n${inflate}",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "test",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "gave the corrected two-sided p-value",
                is_held_out: false,
                wording: "The p-value is two-sided, from the normal distribution of z = (S - sign(S)) / \
                          sqrt(V).",
                effect: |policy| policy.test = Test::TwoSided,
                code: "p = math.erfc(abs(s - np.sign(s)) / math.sqrt(2 * variance))",
            },
            Variant {
                method: "left out the continuity correction",
                is_held_out: false,
                wording: "The p-value is two-sided, from the normal distribution of z = S / sqrt(V).",
                effect: |policy| policy.test = Test::Uncorrected,
                code: "p = math.erfc(abs(s) / math.sqrt(2 * variance))",
            },
            Variant {
                method: "gave a one-sided p-value",
                is_held_out: true,
                wording: "The p-value is the chance that a standard normal value exceeds (S - sign(S)) / \
                          sqrt(V).",
                effect: |policy| policy.test = Test::OneSided,
                code: "p = math.erfc((s - np.sign(s)) / math.sqrt(2 * variance)) / 2",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "lags",
        left_out: Some("ignored the drivers' lags"),
        from_level: 5,
        variants: &[
            Variant {
                method: "shifted each driver by its lag",
                is_held_out: false,
                wording: "A variable's value for year Y is that in ${drivers} for Y - L, where L is its \
                          `${lag}` in ${categories}.",
                effect: |policy| policy.lags = Some(Lags::Shifted),
                code: r#"values = np.array([column[year - int(entry["${lag}"])] for year in years])"#,
            },
            Variant {
                method: "averaged each driver over its lag",
                is_held_out: false,
                wording: "A variable's value for year Y is the mean of those in ${drivers} for Y - L to Y \
                          inclusive, where L is its `${lag}` in ${categories}.",
                effect: |policy| policy.lags = Some(Lags::Averaged),
                code: r#"lags = range(int(entry["${lag}"]) + 1)
values = np.array([np.mean([column[year - lag] for lag in lags]) for year in years])"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "scaling",
        left_out: Some("z-scored the drivers over the years kept"),
        from_level: 4,
        variants: &[
            Variant {
                method: "z-scored the drivers before joining",
                is_held_out: false,
                wording: "To score a variable, use instead the mean and standard deviation of all the lake's \
                          rows, as ${drivers} has them.",
                effect: |policy| policy.scaling = Scaling::AllRows,
                code: "centre, spread = np.mean(list(column.values())), np.std(list(column.values()))",
            },
            Variant {
                method: "scaled the drivers by their range",
                is_held_out: false,
                wording: "A variable's scores are instead its values for the years kept, scaled to run from \
                          0 at the lowest to 1 at the highest.",
                effect: |policy| policy.scaling = Scaling::Range,
                code: "centre, spread = values.min(), np.ptp(values)",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "detrending",
        left_out: Some("regressed without detrending"),
        from_level: 6,
        variants: &[
            Variant {
                method: "detrended the temperatures and the indices",
                is_held_out: false,
                wording: "For the regressions only, replace the temperatures and each index by their \
                          residuals from their own least-squares line on year.",
                effect: |policy| policy.detrending = Some(Detrending::Both),
                code: "temps = residuals(temps, [years])\n\
                       indices = {key: residuals(index, [years]) for key, index in indices.items()}",
            },
            Variant {
                method: "detrended only the temperatures",
                is_held_out: false,
                wording: "For the regressions only, replace the temperatures, but not the indices, by their \
                          residuals from their least-squares line on year.",
                effect: |policy| policy.detrending = Some(Detrending::Temperatures),
                code: "temps = residuals(temps, [years])",
            },
            Variant {
                method: "regressed the changes from year to year",
                is_held_out: true,
                wording: "For the regressions only, replace the temperatures and each index by their n - 1 \
                          changes from one kept year to the next, whatever the gap and without dividing by \
                          it.",
                effect: |policy| policy.detrending = Some(Detrending::Differences),
                code: "temps = np.diff(temps)\n\
                       indices = {key: np.diff(index) for key, index in indices.items()}",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "weights",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "weighed a category by the R^2 lost without it",
                is_held_out: false,
                wording: "A category's weight is the R^2 of the regression on all four indices, less that of \
                          a refit without its own.",
                effect: |policy| policy.weights = Weights::Loss,
                code: "weights = {}
for key in indices:
    others = [index for other, index in indices.items() if other != key]
    weights[key] = r_squared(temps, indices.values()) - r_squared(temps, others)",
            },
            Variant {
                method: "compared each index's own R^2",
                is_held_out: false,
                wording: "A category's weight is the R^2 of the regression on its index alone.",
                effect: |policy| policy.weights = Weights::Alone,
                code: "weights = {key: r_squared(temps, [index]) for key, index in indices.items()}",
            },
            Variant {
                method: "weighed a category by the R^2 that it adds in turn",
                is_held_out: true,
                wording: "The indices enter the regression one by one, in the order Heat, Flow, Wind, Human. \
                          A category's weight is the R^2 that its index adds.",
                effect: |policy| policy.weights = Weights::Sequential,
                code: r#"weights, entered = {}, []
for key in ["Heat", "Flow", "Wind", "Human"]:
    entered.append(indices[key])
    weights[key] = r_squared(temps, entered) - sum(weights.values())"#,
            },
        ],
        misreadings: &[],
    },
];
