//! How a laboratory may account for its batches' yields.

use crate::desks::drawn::{Rule, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub reweighs: Reweighs,
    pub balances: Balances,
    pub residue: Residue,
    pub moisture: Moisture,
    pub assay: Assay,
    pub expiry: Expiry,
    pub recovered: Recovered,
    pub step_yield: StepYield,
    pub retained: Retained,
    pub crops: Crops,
    pub off_spec: OffSpec,
    pub aborted: Aborted,
    pub ceiling: Ceiling,
    pub pooling: Pooling,
    pub slip: Option<Slip>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Reweighs {
    #[default]
    Added,
    Last,
    First,
    Heaviest,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Balances {
    #[default]
    Trusted,
    ReadHigh,
    ReadLow,
    PerMille,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Residue {
    #[default]
    None,
    Milligrams,
    Percent,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Moisture {
    #[default]
    None,
    WetBasis,
    DryBasis,
}

/// What a lot's certificate gives the share of.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Assay {
    #[default]
    SuppliedForm,
    Anhydrous,
    Impurity,
    Ignored,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Expiry {
    #[default]
    Ignored,
    Excludes,
    Derates,
    ExcludesAfterGrace,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Recovered {
    #[default]
    None,
    Millimoles,
    Percent,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum StepYield {
    #[default]
    Given,
    Lost,
    GivenTwice,
    Ignored,
}

/// How the reference sample of the intermediate is measured.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Retained {
    #[default]
    None,
    Millimoles,
    Percent,
    Milligrams,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Crops {
    #[default]
    All,
    First,
    FirstTwo,
    LaterByHalf,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum OffSpec {
    #[default]
    Counted,
    DropsCrop,
    DropsBatch,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Aborted {
    #[default]
    Counted,
    LeftOut,
    NoProduct,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Ceiling {
    #[default]
    None,
    Capped,
    LeftOut,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Pooling {
    #[default]
    Totals,
    Mean,
    Median,
}

/// A wrong reading that no rule states.
#[derive(Clone, Copy, PartialEq)]
pub enum Slip {
    MilligramsAsGrams,
    MillimolesAsMilligrams,
    NoWater,
    OneLot,
    ExpiresEarly,
    FewestMoles,
    FirstStepOneToOne,
    SecondStepOneToOne,
    PureProduct,
    SpecLimitFails,
}

/// In the order in which they apply.
pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "reweighs",
        left_out: Some("added repeated weighings"),
        from_level: 4,
        variants: &[
            Variant {
                method: "kept the last of repeated weighings",
                is_held_out: false,
                wording: "Weighings that share `${batch}` and `${lot}` are of one portion. Keep only the \
                          last in the file.",
                effect: |policy| policy.reweighs = Reweighs::Last,
                code: r#"weighed = by("${lot}", weighed).values()"#,
            },
            Variant {
                method: "kept the first of repeated weighings",
                is_held_out: false,
                wording: "Weighings that share `${batch}` and `${lot}` are of one portion. Keep only the \
                          first in the file.",
                effect: |policy| policy.reweighs = Reweighs::First,
                code: r#"weighed = by("${lot}", reversed(weighed)).values()"#,
            },
            Variant {
                method: "kept the heaviest of repeated weighings",
                is_held_out: true,
                wording: "Weighings that share `${batch}` and `${lot}` are of one portion. Keep only that \
                          with the greatest mass.",
                effect: |policy| policy.reweighs = Reweighs::Heaviest,
                code: r#"weighed = by("${lot}", sorted(weighed, key=mass_of)).values()"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "calibrated",
        left_out: Some("trusted the balances"),
        from_level: 5,
        variants: &[
            Variant {
                method: "divided by the balances' errors",
                is_held_out: false,
                wording: "Divide a weighing's mass by 1 + e/100, where e is the `${error}` of its \
                          `${balance}` in ${balances}.",
                effect: |policy| policy.balances = Balances::ReadHigh,
                code: r#"balances = by("${balance}", rows("${balances}", ${balances.sep}))
---
error = float(balances[row["${balance}"]]["${error}"])
grams /= 1 + error / 100"#,
            },
            Variant {
                method: "multiplied by the balances' errors",
                is_held_out: false,
                wording: "Multiply a weighing's mass by 1 + e/100, where e is the `${error}` of its \
                          `${balance}` in ${balances}.",
                effect: |policy| policy.balances = Balances::ReadLow,
                code: r#"balances = by("${balance}", rows("${balances}", ${balances.sep}))
---
error = float(balances[row["${balance}"]]["${error}"])
grams *= 1 + error / 100"#,
            },
            Variant {
                method: "took the balances' errors as mg per gram",
                is_held_out: true,
                wording: "Add e mg for each gram of a weighing's mass, where e is the `${error}` of its \
                          `${balance}` in ${balances}.",
                effect: |policy| policy.balances = Balances::PerMille,
                code: r#"balances = by("${balance}", rows("${balances}", ${balances.sep}))
---
error = float(balances[row["${balance}"]]["${error}"])
grams *= 1 + error / 1000"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "transferred",
        left_out: Some("ignored what stayed in the vessel"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took the residue in mg",
                is_held_out: false,
                wording: "A weighing's `${residue}` is the mg that stayed in the vessel. Take that off its \
                          mass.",
                effect: |policy| policy.residue = Residue::Milligrams,
                code: r#"grams -= float(row["${residue}"]) / 1000"#,
            },
            Variant {
                method: "took the residue as a percentage",
                is_held_out: false,
                wording: "A weighing's `${residue}` is the percentage of its mass that stayed in the vessel. \
                          Take that off.",
                effect: |policy| policy.residue = Residue::Percent,
                code: r#"grams *= 1 - float(row["${residue}"]) / 100"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "dried",
        left_out: Some("ignored the lots' moisture"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took moisture on the wet basis",
                is_held_out: false,
                wording: "A lot's `${moisture}` is its loose water, as a percentage of the moist mass. Take \
                          that water off a weighing's mass. Water of hydration stays.",
                effect: |policy| policy.moisture = Moisture::WetBasis,
                code: r#"grams *= 1 - float(lot["${moisture}"]) / 100"#,
            },
            Variant {
                method: "took moisture on the dry basis",
                is_held_out: false,
                wording: "A lot's `${moisture}` is its loose water, as a percentage of the dried mass. Take \
                          that water off a weighing's mass. Water of hydration stays.",
                effect: |policy| policy.moisture = Moisture::DryBasis,
                code: r#"grams /= 1 + float(lot["${moisture}"]) / 100"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "assayed",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "took the assay as the share of the supplied form",
                is_held_out: false,
                wording: "A lot's `${assay}` is the percentage of a weighing's mass, at this point, that is \
                          the lot's `${form}`, with any water of hydration. That gives the weighing's moles.",
                effect: |policy| policy.assay = Assay::SuppliedForm,
                code: r#"grams * float(lot["${assay}"]) / 100 / molar_mass(lot["${form}"])"#,
            },
            Variant {
                method: "took the assay as the share of the anhydrous species",
                is_held_out: false,
                wording: "A lot's `${assay}` is the percentage of a weighing's mass, at this point, that is \
                          the lot's `${species}`, a formula that has no water of hydration. That gives the \
                          weighing's moles.",
                effect: |policy| policy.assay = Assay::Anhydrous,
                code: r#"grams * float(lot["${assay}"]) / 100 / molar_mass(lot["${species}"])"#,
            },
            Variant {
                method: "took the assay as the share of impurities",
                is_held_out: true,
                wording: "A lot's `${assay}` is the percentage of a weighing's mass, at this point, that is \
                          impurities. The rest is the lot's `${form}`, with any water of hydration. That \
                          gives the weighing's moles.",
                effect: |policy| policy.assay = Assay::Impurity,
                code: r#"grams * (1 - float(lot["${assay}"]) / 100) / molar_mass(lot["${form}"])"#,
            },
        ],
        misreadings: &[
            ("ignored the assays", |policy| policy.assay = Assay::Ignored),
            ("read mg as g", |policy| policy.slip = Some(Slip::MilligramsAsGrams)),
            ("read mmol as mg", |policy| policy.slip = Some(Slip::MillimolesAsMilligrams)),
            ("ignored the water of hydration", |policy| policy.slip = Some(Slip::NoWater)),
            ("took only one lot of each reactant", |policy| policy.slip = Some(Slip::OneLot)),
        ],
    },
    Rule {
        name: "expired",
        left_out: Some("ignored the lots' expiry"),
        from_level: 6,
        variants: &[
            Variant {
                method: "left out batches that used an expired lot",
                is_held_out: false,
                wording: "Leave out a batch whose `${run_date}` is later than the `${expiry}` of any lot \
                          that it uses.",
                effect: |policy| policy.expiry = Expiry::Excludes,
                code: r#"expiry = min(lots[row["${lot}"]]["${expiry}"] for row in weighed)
if batch["${run_date}"] > expiry:
    continue"#,
            },
            Variant {
                method: "derated expired lots",
                is_held_out: false,
                wording: "If a batch's `${run_date}` is later than a lot's `${expiry}`, a weighing of that \
                          lot gives only ${derated}% of its moles.",
                effect: |policy| policy.expiry = Expiry::Derates,
                code: r#"
---
if batch["${run_date}"] > lot["${expiry}"]:
    moles *= ${derated} / 100"#,
            },
            Variant {
                method: "allowed expired lots some days of grace",
                is_held_out: true,
                wording: "Leave out a batch whose `${run_date}` is more than ${grace} days after the \
                          `${expiry}` of any lot that it uses.",
                effect: |policy| policy.expiry = Expiry::ExcludesAfterGrace,
                code: r#"expiry = min(lots[row["${lot}"]]["${expiry}"] for row in weighed)
if np.datetime64(batch["${run_date}"]) > np.datetime64(expiry) + ${grace}:
    continue"#,
            },
        ],
        misreadings: &[("let lots expire a day early", |policy| policy.slip = Some(Slip::ExpiresEarly))],
    },
    Rule {
        name: "unreacted",
        left_out: Some("ignored the recovered reactant"),
        from_level: 6,
        variants: &[
            Variant {
                method: "took the recovered reactant in mmol",
                is_held_out: false,
                wording: "A batch's `${recovered}` is the mmol of its limiting reactant that came back \
                          unreacted. Only the rest counts in step 1.",
                effect: |policy| policy.recovered = Recovered::Millimoles,
                code: r#"reacted -= float(batch["${recovered}"]) / 1000"#,
            },
            Variant {
                method: "took the recovered reactant as a percentage",
                is_held_out: false,
                wording: "A batch's `${recovered}` is the percentage of its limiting reactant that came back \
                          unreacted. Only the rest counts in step 1.",
                effect: |policy| policy.recovered = Recovered::Percent,
                code: r#"reacted *= 1 - float(batch["${recovered}"]) / 100"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "step_yield",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "took the figure as the first step's yield",
                is_held_out: false,
                wording: "A synthesis's `${step_pct}` is the percentage that step 1 gives of the \
                          intermediate that its equation allows.",
                effect: |policy| policy.step_yield = StepYield::Given,
                code: r#"float(synthesis["${step_pct}"]) / 100"#,
            },
            Variant {
                method: "took the figure as the first step's loss",
                is_held_out: false,
                wording: "A synthesis's `${step_pct}` is the percentage that step 1 loses of the \
                          intermediate that its equation allows.",
                effect: |policy| policy.step_yield = StepYield::Lost,
                code: r#"(1 - float(synthesis["${step_pct}"]) / 100)"#,
            },
            Variant {
                method: "took the figure as the yield of each step",
                is_held_out: true,
                wording: "A synthesis's `${step_pct}` is the percentage that each of its two steps gives of \
                          what its equation allows. `theoretical_g` is what is left after both losses.",
                effect: |policy| policy.step_yield = StepYield::GivenTwice,
                code: r#"float(synthesis["${step_pct}"]) / 100
---
theoretical *= float(synthesis["${step_pct}"]) / 100"#,
            },
        ],
        misreadings: &[
            ("ignored the first step's yield", |policy| policy.step_yield = StepYield::Ignored),
            ("took the reactant with the fewest moles as limiting", |policy| {
                policy.slip = Some(Slip::FewestMoles)
            }),
            ("did not balance the first step", |policy| policy.slip = Some(Slip::FirstStepOneToOne)),
            ("did not balance the second step", |policy| policy.slip = Some(Slip::SecondStepOneToOne)),
        ],
    },
    Rule {
        name: "retained",
        left_out: Some("ignored the retained sample"),
        from_level: 5,
        variants: &[
            Variant {
                method: "took the retained sample in mmol",
                is_held_out: false,
                wording: "Each batch keeps back ${sample} mmol of the intermediate that step 1 gives, \
                          before step 2.",
                effect: |policy| policy.retained = Retained::Millimoles,
                code: "carried -= ${sample} / 1000",
            },
            Variant {
                method: "took the retained sample as a percentage",
                is_held_out: false,
                wording: "Each batch keeps back ${sample}% of the intermediate that step 1 gives, before \
                          step 2.",
                effect: |policy| policy.retained = Retained::Percent,
                code: "carried *= 1 - ${sample} / 100",
            },
            Variant {
                method: "took the retained sample in mg",
                is_held_out: true,
                wording: "Each batch keeps back ${sample_mg} mg of the intermediate that step 1 gives, \
                          before step 2.",
                effect: |policy| policy.retained = Retained::Milligrams,
                code: "carried -= ${sample_mg} / 1000 / molar_mass(intermediate)",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "counted",
        left_out: Some("counted every crop"),
        from_level: 4,
        variants: &[
            Variant {
                method: "counted only first crops",
                is_held_out: false,
                wording: "Keep only the crops whose `${crop}` is 1.",
                effect: |policy| policy.crops = Crops::First,
                code: r#"collected = [row for row in collected if row["${crop}"] == "1"]"#,
            },
            Variant {
                method: "counted the first two crops",
                is_held_out: false,
                wording: "Keep only the crops whose `${crop}` is 1 or 2.",
                effect: |policy| policy.crops = Crops::FirstTwo,
                code: r#"collected = [row for row in collected if row["${crop}"] in ("1", "2")]"#,
            },
            Variant {
                method: "counted half of later crops",
                is_held_out: true,
                wording: "A crop whose `${crop}` is not 1 counts with half of its mass.",
                effect: |policy| policy.crops = Crops::LaterByHalf,
                code: r#"
---
if row["${crop}"] != "1":
    grams /= 2"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "off_spec",
        left_out: Some("counted crops below the specification"),
        from_level: 5,
        variants: &[
            Variant {
                method: "dropped only the crops below the specification",
                is_held_out: false,
                wording: "Drop each crop whose `${purity}` is below ${spec}. That does not leave its batch \
                          out.",
                effect: |policy| policy.off_spec = OffSpec::DropsCrop,
                code: r#"collected = [row for row in collected if float(row["${purity}"]) >= ${spec}]"#,
            },
            Variant {
                method: "left out batches with a crop below the specification",
                is_held_out: false,
                wording: "Leave out a batch if, at this point, it has a crop whose `${purity}` is below \
                          ${spec}.",
                effect: |policy| policy.off_spec = OffSpec::DropsBatch,
                code: r#"if any(float(row["${purity}"]) < ${spec} for row in collected):
    continue"#,
            },
        ],
        misreadings: &[("failed crops at the specification's limit", |policy| {
            policy.slip = Some(Slip::SpecLimitFails)
        })],
    },
    Rule {
        name: "aborted",
        left_out: Some("counted aborted batches like any other"),
        from_level: 4,
        variants: &[
            Variant {
                method: "left out aborted batches",
                is_held_out: false,
                wording: "Leave out a batch whose `${status}` is aborted.",
                effect: |policy| policy.aborted = Aborted::LeftOut,
                code: r#"if batch["${status}"] == "aborted":
    continue"#,
            },
            Variant {
                method: "counted aborted batches without their product",
                is_held_out: false,
                wording: "If a batch's `${status}` is aborted, its `isolated_g` is 0. That does not leave \
                          the batch out.",
                effect: |policy| policy.aborted = Aborted::NoProduct,
                code: r#"if batch["${status}"] == "aborted":
    isolated = 0"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "suspect",
        left_out: Some("believed every yield"),
        from_level: 4,
        variants: &[
            Variant {
                method: "capped yields that seem too high",
                is_held_out: true,
                wording: "A batch's `isolated_g` counts only up to ${ceiling}% of its `theoretical_g`.",
                effect: |policy| policy.ceiling = Ceiling::Capped,
                code: "isolated = min(isolated, theoretical * ${ceiling} / 100)",
            },
            Variant {
                method: "left out batches whose yield seems too high",
                is_held_out: true,
                wording: "Leave out a batch whose `isolated_g` is above ${ceiling}% of its `theoretical_g`.",
                effect: |policy| policy.ceiling = Ceiling::LeftOut,
                code: "if isolated > theoretical * ${ceiling} / 100:\n    continue",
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
                method: "took the yield of the totals",
                is_held_out: false,
                wording: "The `yield_pct` of a group of batches is 100 * their total `isolated_g` / their \
                          total `theoretical_g`.",
                effect: |policy| policy.pooling = Pooling::Totals,
                code: "100 * isolated.sum() / theoretical.sum()",
            },
            Variant {
                method: "averaged the batches' yields",
                is_held_out: false,
                wording: "The `yield_pct` of a group of batches is the mean of each one's 100 * `isolated_g` \
                          / `theoretical_g`.",
                effect: |policy| policy.pooling = Pooling::Mean,
                code: "np.mean(100 * isolated / theoretical)",
            },
            Variant {
                method: "took the median of the batches' yields",
                is_held_out: true,
                wording: "The `yield_pct` of a group of batches is the median of each one's 100 * \
                          `isolated_g` / `theoretical_g`.",
                effect: |policy| policy.pooling = Pooling::Median,
                code: "np.median(100 * isolated / theoretical)",
            },
        ],
        misreadings: &[("ignored the product's purity", |policy| policy.slip = Some(Slip::PureProduct))],
    },
];
