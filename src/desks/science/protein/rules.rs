//! How a laboratory may prepare and test its protein intensities.

use crate::desks::drawn::{Rule, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub quality: Quality,
    pub mislabelled: Mislabelled,
    pub drops_contaminants: bool,
    pub drops_site_only: bool,
    pub peptides: Peptides,
    pub faint: Faint,
    pub centre: Centre,
    pub repeats: Repeats,
    pub coverage: Coverage,
    pub imputation: Imputation,
    pub batches: Batches,
    pub outliers: Outliers,
    pub estimate: Estimate,
    pub test: Test,
    pub adjustment: Adjustment,
    pub slip: Option<Slip>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Quality {
    #[default]
    Ignored,
    NotFailed,
    OnlyPassed,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mislabelled {
    #[default]
    Ignored,
    Moved,
    LeftOut,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Peptides {
    #[default]
    Ignored,
    AtLeastLimit,
    AboveLimit,
}

/// What becomes of an intensity below the limit of quantification.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Faint {
    #[default]
    Kept,
    Missing,
    Limit,
    HalfLimit,
}

/// What normalising subtracts from a sample's log2 values.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Centre {
    #[default]
    None,
    Median,
    Mean,
    Load,
    MedianOfCompleteRows,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Repeats {
    #[default]
    First,
    Mean,
    Sum,
    MostPeptides,
    Highest,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Coverage {
    #[default]
    Ignored,
    EachGroup,
    Overall,
    EitherGroup,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Imputation {
    #[default]
    None,
    Lowest,
    HalfLowest,
    GroupMean,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Batches {
    #[default]
    Ignored,
    Mean,
    Median,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Outliers {
    #[default]
    Kept,
    Trimmed,
    Farthest,
    Winsorised,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Estimate {
    #[default]
    Means,
    Medians,
    LinearMeans,
    PairwiseMedian,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Test {
    #[default]
    Welch,
    Pooled,
    WelchGreater,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Adjustment {
    #[default]
    None,
    BenjaminiHochberg,
    Bonferroni,
    Holm,
}

/// A wrong reading that no rule states.
#[derive(Clone, Copy, PartialEq)]
pub enum Slip {
    KeptZeros,
    CentresOfTargets,
    CentresBeforeFilters,
    CoverageLimitFails,
    PopulationVariance,
}

impl Policy {
    pub fn drops_kinds(&self) -> bool {
        self.drops_contaminants || self.drops_site_only
    }

    /// Whether the order of dropping rows and normalising matters.
    fn centres_depend_on_filters(&self) -> bool {
        self.centre != Centre::Load && (self.drops_kinds() || self.peptides != Peptides::Ignored)
    }
}

/// In the order in which they apply.
pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "quality",
        left_out: Some("kept the failed samples"),
        from_level: 4,
        variants: &[
            Variant {
                method: "left out only the failed samples",
                is_held_out: false,
                wording: "Leave out the samples whose `${qc}` is fail.",
                effect: |policy| policy.quality = Quality::NotFailed,
                code: r#"samples = [sample for sample in samples if sample["${qc}"] != "fail"]"#,
            },
            Variant {
                method: "kept only the samples that passed",
                is_held_out: false,
                wording: "Use only the samples whose `${qc}` is pass.",
                effect: |policy| policy.quality = Quality::OnlyPassed,
                code: r#"samples = [sample for sample in samples if sample["${qc}"] == "pass"]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "mislabelled",
        left_out: Some("trusted every sample's label"),
        from_level: 5,
        variants: &[
            Variant {
                method: "moved mislabelled samples to the other group",
                is_held_out: false,
                wording: "The samples listed in ${mixups} were mislabelled: one that ${samples} calls \
                          control is treated, and the reverse.",
                effect: |policy| policy.mislabelled = Mislabelled::Moved,
                code: r#"mixups = {row["${sample}"] for row in rows("${mixups}", ${mixups.sep})}
for sample in samples:
    if sample["${sample}"] in mixups:
        sample["${group}"] = "control" if sample["${group}"] == "treated" else "treated""#,
            },
            Variant {
                method: "left out mislabelled samples",
                is_held_out: false,
                wording: "The samples listed in ${mixups} were mislabelled. Leave them out.",
                effect: |policy| policy.mislabelled = Mislabelled::LeftOut,
                code: r#"mixups = {row["${sample}"] for row in rows("${mixups}", ${mixups.sep})}
samples = [sample for sample in samples if sample["${sample}"] not in mixups]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "kinds",
        left_out: Some("kept contaminants and site-only hits"),
        from_level: 4,
        variants: &[
            Variant {
                method: "dropped only the contaminants",
                is_held_out: false,
                wording: "Drop the rows of the proteins whose `${kind}` in ${annotation} is contaminant.",
                effect: |policy| policy.drops_contaminants = true,
                code: r#"${read_kinds}
table = [row for row in table if kinds[row["${protein}"]] != "contaminant"]"#,
            },
            Variant {
                method: "dropped contaminants and site-only hits",
                is_held_out: false,
                wording: "Keep only the rows of the proteins whose `${kind}` in ${annotation} is regular.",
                effect: |policy| (policy.drops_contaminants, policy.drops_site_only) = (true, true),
                code: r#"${read_kinds}
table = [row for row in table if kinds[row["${protein}"]] == "regular"]"#,
            },
            Variant {
                method: "dropped only the site-only hits",
                is_held_out: true,
                wording: "Drop the rows of the proteins whose `${kind}` in ${annotation} is site_only.",
                effect: |policy| policy.drops_site_only = true,
                code: r#"${read_kinds}
table = [row for row in table if kinds[row["${protein}"]] != "site_only"]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "evidence",
        left_out: Some("kept rows with few peptides"),
        from_level: 4,
        variants: &[
            Variant {
                method: "kept rows at the peptide limit",
                is_held_out: false,
                wording: "Drop the rows whose `${peptides}` is below ${peptide_limit}.",
                effect: |policy| policy.peptides = Peptides::AtLeastLimit,
                code: r#"table = [row for row in table if int(row["${peptides}"]) >= ${peptide_limit}]"#,
            },
            Variant {
                method: "dropped rows at the peptide limit",
                is_held_out: false,
                wording: "Drop the rows whose `${peptides}` is ${peptide_limit} or less.",
                effect: |policy| policy.peptides = Peptides::AboveLimit,
                code: r#"table = [row for row in table if int(row["${peptides}"]) > ${peptide_limit}]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "faint",
        left_out: Some("kept intensities below the limit of quantification"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took faint intensities as missing",
                is_held_out: false,
                wording: "An intensity below its sample's `${loq}` is missing.",
                effect: |policy| policy.faint = Faint::Missing,
                code: r#"limits = np.array([float(sample["${loq}"]) for sample in samples])
values = np.where(values < limits, np.nan, values)"#,
            },
            Variant {
                method: "raised faint intensities to the limit",
                is_held_out: false,
                wording: "Replace an intensity that is above zero but below its sample's `${loq}` by that \
                          limit.",
                effect: |policy| policy.faint = Faint::Limit,
                code: r#"limits = np.array([float(sample["${loq}"]) for sample in samples])
values = np.where(values < limits, limits, values)"#,
            },
            Variant {
                method: "set faint intensities to half the limit",
                is_held_out: true,
                wording: "Replace an intensity that is above zero but below its sample's `${loq}` by half of \
                          that limit.",
                effect: |policy| policy.faint = Faint::HalfLimit,
                code: r#"limits = np.array([float(sample["${loq}"]) for sample in samples])
values = np.where(values < limits, limits / 2, values)"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "normalised",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "normalised by each sample's median",
                is_held_out: false,
                wording: "Take log2 of the intensities. From each sample's values subtract their median \
                          over all the rows left.",
                effect: |policy| policy.centre = Centre::Median,
                code: "values -= np.nanmedian(values, axis=0)",
            },
            Variant {
                method: "normalised by each sample's mean",
                is_held_out: false,
                wording: "Take log2 of the intensities. From each sample's values subtract their mean over \
                          all the rows left.",
                effect: |policy| policy.centre = Centre::Mean,
                code: "values -= np.nanmean(values, axis=0)",
            },
            Variant {
                method: "normalised by the amount loaded",
                is_held_out: false,
                wording: "Take log2 of the intensities. From each sample's values subtract log2 of its \
                          `${load}`.",
                effect: |policy| policy.centre = Centre::Load,
                code: r#"values -= np.log2([float(sample["${load}"]) for sample in samples])"#,
            },
            Variant {
                method: "normalised by the median of complete rows",
                is_held_out: true,
                wording: "Take log2 of the intensities. From each sample's values subtract their median \
                          over the complete rows. A row is complete if it has a value in every sample left.",
                effect: |policy| policy.centre = Centre::MedianOfCompleteRows,
                code: "values -= np.median(values[~np.isnan(values).any(axis=1)], axis=0)",
            },
        ],
        misreadings: &[
            ("skipped the normalisation", |policy| policy.centre = Centre::None),
            ("kept the zeros, as log2(x + 1)", |policy| policy.slip = Some(Slip::KeptZeros)),
            ("normalised on the targets alone", |policy| {
                policy.slip = (policy.centre != Centre::Load).then_some(Slip::CentresOfTargets)
            }),
            ("normalised before dropping rows", |policy| {
                policy.slip = policy.centres_depend_on_filters().then_some(Slip::CentresBeforeFilters)
            }),
        ],
    },
    Rule {
        name: "repeats",
        left_out: Some("kept only the first of repeated rows"),
        from_level: 4,
        variants: &[
            Variant {
                method: "averaged repeated rows",
                is_held_out: false,
                wording: "Merge a protein's rows: in each sample, take the mean of their log2 values.",
                effect: |policy| policy.repeats = Repeats::Mean,
                code: "merged = np.ma.masked_invalid(values[own]).mean(axis=0).filled(np.nan)",
            },
            Variant {
                method: "summed repeated rows",
                is_held_out: false,
                wording: "Merge a protein's rows: in each sample, take log2 of the sum of 2^value over \
                          those that have a value.",
                effect: |policy| policy.repeats = Repeats::Sum,
                code: r"total = np.nansum(2 ** values[own], axis=0)
merged = np.log2(np.where(total > 0, total, np.nan))",
            },
            Variant {
                method: "kept the repeated row with most peptides",
                is_held_out: false,
                wording: "Of a protein's rows, keep only that with the highest `${peptides}`.",
                effect: |policy| policy.repeats = Repeats::MostPeptides,
                code: r#"merged = values[max(own, key=lambda place: int(table[place]["${peptides}"]))]"#,
            },
            Variant {
                method: "took the highest of repeated rows",
                is_held_out: true,
                wording: "Merge a protein's rows: in each sample, take the highest of their values.",
                effect: |policy| policy.repeats = Repeats::Highest,
                code: "merged = np.fmax.reduce(values[own])",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "coverage",
        left_out: Some("kept proteins with many missing values"),
        from_level: 5,
        variants: &[
            Variant {
                method: "limited missing values in each group",
                is_held_out: false,
                wording: "Keep a protein only if each group has ${group_gaps} or fewer of its values \
                          missing.",
                effect: |policy| policy.coverage = Coverage::EachGroup,
                code: r"if max(np.isnan(merged[group]).sum() for group in groups) > ${group_gaps}:
    continue",
            },
            Variant {
                method: "limited missing values over both groups",
                is_held_out: false,
                wording: "Drop a protein if more than ${total_gaps} of its values are missing, in both \
                          groups together.",
                effect: |policy| policy.coverage = Coverage::Overall,
                code: "if np.isnan(merged).sum() > ${total_gaps}:\n    continue",
            },
            Variant {
                method: "limited missing values in one group only",
                is_held_out: true,
                wording: "Keep a protein only if at least one group has ${group_gaps} or fewer of its \
                          values missing.",
                effect: |policy| policy.coverage = Coverage::EitherGroup,
                code: r"if min(np.isnan(merged[group]).sum() for group in groups) > ${group_gaps}:
    continue",
            },
        ],
        misreadings: &[("dropped proteins at the limit of missing values", |policy| {
            policy.slip = Some(Slip::CoverageLimitFails)
        })],
    },
    Rule {
        name: "imputed",
        left_out: Some("imputed nothing"),
        from_level: 6,
        variants: &[
            Variant {
                method: "imputed the protein's lowest value",
                is_held_out: false,
                wording: "Fill a protein's missing values with its lowest log2 value in any sample.",
                effect: |policy| policy.imputation = Imputation::Lowest,
                code: "merged[np.isnan(merged)] = np.nanmin(merged)",
            },
            Variant {
                method: "imputed half the protein's lowest intensity",
                is_held_out: false,
                wording: "Fill a protein's missing values with its lowest log2 value in any sample, minus \
                          1.",
                effect: |policy| policy.imputation = Imputation::HalfLowest,
                code: "merged[np.isnan(merged)] = np.nanmin(merged) - 1",
            },
            Variant {
                method: "imputed the group's mean",
                is_held_out: true,
                wording: "Fill each missing value with the mean of that protein's log2 values in the same \
                          group.",
                effect: |policy| policy.imputation = Imputation::GroupMean,
                code: r"for group in groups:
    merged[group & np.isnan(merged)] = np.nanmean(merged[group])",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "batches",
        left_out: Some("ignored the batches"),
        from_level: 6,
        variants: &[
            Variant {
                method: "centred each batch on its mean",
                is_held_out: false,
                wording: "From each value subtract the mean of that protein's values in the same `${batch}`, \
                          over both groups.",
                effect: |policy| policy.batches = Batches::Mean,
                code: r#"batches = np.array([sample["${batch}"] for sample in samples])
---
for batch in set(batches):
    merged[batches == batch] -= np.nanmean(merged[batches == batch])"#,
            },
            Variant {
                method: "centred each batch on its median",
                is_held_out: false,
                wording: "From each value subtract the median of that protein's values in the same \
                          `${batch}`, over both groups.",
                effect: |policy| policy.batches = Batches::Median,
                code: r#"batches = np.array([sample["${batch}"] for sample in samples])
---
for batch in set(batches):
    merged[batches == batch] -= np.nanmedian(merged[batches == batch])"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "outliers",
        left_out: Some("kept the outliers"),
        from_level: 7,
        variants: &[
            Variant {
                method: "trimmed each group at both ends",
                is_held_out: false,
                wording: "For each protein and group, drop one highest value and one lowest.",
                effect: |policy| policy.outliers = Outliers::Trimmed,
                code: "treated, control = (np.sort(group)[1:-1] for group in (treated, control))",
            },
            Variant {
                method: "dropped each group's farthest value",
                is_held_out: false,
                wording: "For each protein and group, drop the one value that is farthest from the group's \
                          mean. Of equal values, drop only one.",
                effect: |policy| policy.outliers = Outliers::Farthest,
                code: r"treated = np.delete(treated, abs(treated - treated.mean()).argmax())
control = np.delete(control, abs(control - control.mean()).argmax())",
            },
            Variant {
                method: "winsorised each group",
                is_held_out: true,
                wording: "For each protein and group, replace the lowest value by the second lowest, and the \
                          highest by the second highest. Equal values each have a rank of their own.",
                effect: |policy| policy.outliers = Outliers::Winsorised,
                code: r"treated, control = np.sort(treated), np.sort(control)
for group in (treated, control):
    group[0], group[-1] = group[1], group[-2]",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "estimate",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "subtracted the groups' means",
                is_held_out: false,
                wording: "`log2_fc` is the mean of the treated log2 values minus the mean of the control \
                          ones.",
                effect: |policy| policy.estimate = Estimate::Means,
                code: "treated.mean() - control.mean()",
            },
            Variant {
                method: "subtracted the groups' medians",
                is_held_out: false,
                wording: "`log2_fc` is the median of the treated log2 values minus the median of the control \
                          ones.",
                effect: |policy| policy.estimate = Estimate::Medians,
                code: "np.median(treated) - np.median(control)",
            },
            Variant {
                method: "compared the groups' means on the linear scale",
                is_held_out: false,
                wording: "`log2_fc` is log2 of a ratio: the treated mean of 2^value over the control mean of \
                          2^value.",
                effect: |policy| policy.estimate = Estimate::LinearMeans,
                code: "np.log2(np.mean(2**treated) / np.mean(2**control))",
            },
            Variant {
                method: "took the median of pairwise differences",
                is_held_out: true,
                wording: "`log2_fc` is the median of treated minus control, over every pair of one treated \
                          and one control log2 value.",
                effect: |policy| policy.estimate = Estimate::PairwiseMedian,
                code: "np.median(np.subtract.outer(treated, control))",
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
                method: "ran a two-sided Welch test",
                is_held_out: false,
                wording: "`p_value` is from a two-sided Welch t-test of the two groups' log2 values.",
                effect: |policy| policy.test = Test::Welch,
                code: "${welch}\n---\n2 * stdtr(freedom, -abs(t))",
            },
            Variant {
                method: "pooled the variances",
                is_held_out: false,
                wording: "`p_value` is from a two-sided Student t-test, with pooled variance, of the two \
                          groups' log2 values.",
                effect: |policy| policy.test = Test::Pooled,
                code: r"freedom = len(treated) + len(control) - 2
pooled = (len(treated) * treated.var() + len(control) * control.var()) / freedom
variance = pooled * (1 / len(treated) + 1 / len(control))
---
2 * stdtr(freedom, -abs(t))",
            },
            Variant {
                method: "ran a one-sided test",
                is_held_out: true,
                wording: "`p_value` is from a one-sided Welch t-test of the log2 values, whose alternative \
                          is that the treated mean is higher.",
                effect: |policy| policy.test = Test::WelchGreater,
                code: "${welch}\n---\nstdtr(freedom, -t)",
            },
        ],
        misreadings: &[("divided the variances by n", |policy| policy.slip = Some(Slip::PopulationVariance))],
    },
    Rule {
        name: "adjusted",
        left_out: Some("did not adjust for multiple tests"),
        from_level: 5,
        variants: &[
            Variant {
                method: "adjusted by Benjamini and Hochberg's method",
                is_held_out: false,
                wording: "Replace `p_value` by its Benjamini-Hochberg adjusted value, over just the proteins \
                          that you report.",
                effect: |policy| policy.adjustment = Adjustment::BenjaminiHochberg,
                code: r"order = np.argsort(p_values)[::-1]
scaled = np.array(p_values)[order] * len(order) / np.arange(len(order), 0, -1)
p_values = np.minimum.accumulate(scaled)[np.argsort(order)]",
            },
            Variant {
                method: "adjusted by Bonferroni's method",
                is_held_out: false,
                wording: "Multiply `p_value` by the number of proteins that you report, and cap it at 1.",
                effect: |policy| policy.adjustment = Adjustment::Bonferroni,
                code: "p_values = [min(1, p_value * len(p_values)) for p_value in p_values]",
            },
            Variant {
                method: "adjusted by Holm's method",
                is_held_out: true,
                wording: "Replace `p_value` by its Holm (step-down Bonferroni) adjusted value, at most 1, \
                          over just the proteins that you report.",
                effect: |policy| policy.adjustment = Adjustment::Holm,
                code: r"order = np.argsort(p_values)
scaled = np.array(p_values)[order] * np.arange(len(order), 0, -1)
p_values = np.maximum.accumulate(scaled).clip(max=1)[np.argsort(order)]",
            },
        ],
        misreadings: &[],
    },
];
