//! How a stability laboratory may work out a shelf life.

use crate::desks::drawn::{Rule, Terms, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub flags: Option<Flags>,
    pub suitability: Option<Suitability>,
    pub retests: Option<Retests>,
    pub recovery: Option<Recovery>,
    pub water: Option<Water>,
    pub replicates: Replicates,
    pub origin: Origin,
    pub excursions: Option<Excursions>,
    pub counts_excursions_before_storage: bool,
    pub window: Option<Window>,
    pub model: Model,
    pub fit: Fit,
    pub outliers: Option<Outliers>,
    pub limit: Limit,
    pub pooling: Pooling,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Flags {
    DropAll,
    DropBubbles,
    BubblesVoidPull,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Suitability {
    RsdAbove,
    RsdFrom,
    EitherAbove,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Retests {
    Replace,
    OnlyIfNeeded,
    Dropped,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Recovery {
    Divide,
    Subtract,
    DivideIfFarOff,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Water {
    OfPull,
    OfBatch,
    SinceRelease,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Replicates {
    #[default]
    Mean,
    Median,
    Lowest,
    WithoutHighest,
}

/// The day on which a batch's age is 0.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Origin {
    #[default]
    Made,
    Stored,
    Packed,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Excursions {
    Accelerate,
    Pause,
    Double,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Window {
    NotYoung,
    NotOld,
    AfterFirst,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Model {
    #[default]
    ZeroOrder,
    FirstOrder,
    SecondOrder,
    SquareRoot,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fit {
    #[default]
    Ordinary,
    ByInjections,
    ThroughFirst,
    ByAge,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outliers {
    Worst,
    WorstTwice,
    BeyondRms,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Limit {
    #[default]
    OfClaim,
    OfProduct,
    ShareOfRelease,
    BelowRelease,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Pooling {
    #[default]
    Mean,
    Shortest,
    ByUnits,
    Median,
}

impl Policy {
    pub fn reads_sequences(&self) -> bool {
        self.suitability.is_some() || self.recovery.is_some()
    }
}

/// The wording and the code that several variants of a rule have in common, and the words that depend on
/// which rules were drawn.
pub fn add_shared_passages(policy: &Policy, terms: &mut Terms) {
    terms.set_passage("final_line", if policy.outliers.is_some() { "last fitted line" } else { "line" });
    terms.set_passage("corrected_age", "From here on, its age always means this corrected age.");
    terms.set_passage(
        "excursion_days",
        "An excursion in ${excursions_file} covers as many whole days as its `${days}`, of which the first \
         is its `${began}`. Take the days from a batch's `${stored}`, included, to a pull's `${pulled}`, not \
         included. The pull's exposure is those of them that an excursion of the batch's `${chamber}` \
         covers.",
    );
    terms.set_passage(
        "each_excursion",
        r#"for excursion in excursions:
    if excursion["${chamber}"] != batch["${chamber}"]:
        continue
    began = day(excursion["${began}"])
    ended = began + int(excursion["${days}"])
    exposure = max(0, min(ended, pulled) - max(began, day(batch["${stored}"])))"#,
    );
    terms
        .set_passage("read_excursions", r#"excursions = rows("${excursions_file}", ${excursions_file.sep})"#);
    terms.set_passage(
        "read_sequences",
        r#"sequences = {row["${sequence}"]: row for row in rows("${sequences}", ${sequences.sep})}"#,
    );
    terms.set_passage(
        "centre",
        "x0 = sum(w * p.x for w, p in zip(weights, pulls)) / sum(weights)\n\
         y0 = sum(w * p.y for w, p in zip(weights, pulls)) / sum(weights)",
    );
    terms.set_passage("residual", "A residual is a pull's y less the line's y at its x, unweighted.");
}

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "flags",
        left_out: Some("kept flagged injections"),
        from_level: 4,
        variants: &[
            Variant {
                method: "dropped every flagged injection",
                is_held_out: false,
                wording: "Drop each injection whose `${flag}` is not none.",
                effect: |policy| policy.flags = Some(Flags::DropAll),
                code: r#"injections = [row for row in injections if row["${flag}"] == "none"]"#,
            },
            Variant {
                method: "dropped only the injections with a bubble",
                is_held_out: false,
                wording: "Drop each injection whose `${flag}` is bubble.",
                effect: |policy| policy.flags = Some(Flags::DropBubbles),
                code: r#"injections = [row for row in injections if row["${flag}"] != "bubble"]"#,
            },
            Variant {
                method: "dropped a whole pull for a bubble",
                is_held_out: true,
                wording: "If the `${flag}` of any injection of a pull is bubble, drop all its injections.",
                effect: |policy| policy.flags = Some(Flags::BubblesVoidPull),
                code: r#"if any(row["${flag}"] == "bubble" for row in injections):
    continue"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "suitability",
        left_out: Some("kept the sequences that were not suitable"),
        from_level: 5,
        variants: &[
            Variant {
                method: "dropped sequences above the RSD limit",
                is_held_out: false,
                wording: "Drop the injections of each `${sequence}` whose `${rsd}` in ${sequences} is above \
                          ${rsd_limit}.",
                effect: |policy| policy.suitability = Some(Suitability::RsdAbove),
                code: r#"injections = [
    row for row in injections if float(sequences[row["${sequence}"]]["${rsd}"]) <= ${rsd_limit}
]"#,
            },
            Variant {
                method: "dropped sequences at the RSD limit too",
                is_held_out: false,
                wording: "Drop the injections of each `${sequence}` whose `${rsd}` in ${sequences} is \
                          ${rsd_limit} or more.",
                effect: |policy| policy.suitability = Some(Suitability::RsdFrom),
                code: r#"injections = [
    row for row in injections if float(sequences[row["${sequence}"]]["${rsd}"]) < ${rsd_limit}
]"#,
            },
            Variant {
                method: "dropped sequences for their tailing too",
                is_held_out: true,
                wording: "Drop the injections of each `${sequence}` of ${sequences} whose `${rsd}` is above \
                          ${rsd_limit} or whose `${tailing}` is above ${tailing_limit}.",
                effect: |policy| policy.suitability = Some(Suitability::EitherAbove),
                code: r#"injections = [
    row
    for row in injections
    if float(sequences[row["${sequence}"]]["${rsd}"]) <= ${rsd_limit}
    and float(sequences[row["${sequence}"]]["${tailing}"]) <= ${tailing_limit}
]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "retests",
        left_out: Some("took retests and originals together"),
        from_level: 4,
        variants: &[
            Variant {
                method: "let retests replace the originals",
                is_held_out: false,
                wording: "If a pull has injections left whose `${kind}` is retest, drop its other \
                          injections.",
                effect: |policy| policy.retests = Some(Retests::Replace),
                code: r#"retests = [row for row in injections if row["${kind}"] == "retest"]
injections = retests or injections"#,
            },
            Variant {
                method: "dropped every retest",
                is_held_out: false,
                wording: "Drop each injection whose `${kind}` is retest.",
                effect: |policy| policy.retests = Some(Retests::Dropped),
                code: r#"injections = [row for row in injections if row["${kind}"] != "retest"]"#,
            },
            Variant {
                method: "kept retests only beside few originals",
                is_held_out: true,
                wording: "If a pull has 3 or more injections left whose `${kind}` is original, drop its \
                          other injections.",
                effect: |policy| policy.retests = Some(Retests::OnlyIfNeeded),
                code: r#"originals = [row for row in injections if row["${kind}"] == "original"]
if len(originals) >= 3:
    injections = originals"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "recovery",
        left_out: Some("did not correct for recovery"),
        from_level: 4,
        variants: &[
            Variant {
                method: "divided by the recovery",
                is_held_out: false,
                wording: "Multiply an injection's potency by 100 / r, where r is the `${recovered}` of its \
                          `${sequence}` in ${sequences}.",
                effect: |policy| policy.recovery = Some(Recovery::Divide),
                code: r#"potency *= 100 / float(sequences[row["${sequence}"]]["${recovered}"])"#,
            },
            Variant {
                method: "subtracted the recovery's bias",
                is_held_out: false,
                wording: "Add 100 - r to an injection's potency, where r is the `${recovered}` of its \
                          `${sequence}` in ${sequences}.",
                effect: |policy| policy.recovery = Some(Recovery::Subtract),
                code: r#"potency += 100 - float(sequences[row["${sequence}"]]["${recovered}"])"#,
            },
            Variant {
                method: "divided only by a recovery that is far off",
                is_held_out: true,
                wording: "Multiply an injection's potency by 100 / r, where r is the `${recovered}` of its \
                          `${sequence}` in ${sequences}, but only if r is below 99 or above 101.",
                effect: |policy| policy.recovery = Some(Recovery::DivideIfFarOff),
                code: r#"recovery = float(sequences[row["${sequence}"]]["${recovered}"])
if not 99 <= recovery <= 101:
    potency *= 100 / recovery"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "water",
        left_out: Some("did not correct for water"),
        from_level: 6,
        variants: &[
            Variant {
                method: "corrected for the water of the pull",
                is_held_out: false,
                wording: "Multiply an injection's potency by 100 / (100 - w), where w is its `${moisture}` \
                          in ${results}.",
                effect: |policy| policy.water = Some(Water::OfPull),
                code: r#"potency *= 100 / (100 - float(row["${moisture}"]))"#,
            },
            Variant {
                method: "corrected for the water at release",
                is_held_out: false,
                wording: "Multiply an injection's potency by 100 / (100 - w), where w is its batch's \
                          `${release_moisture}` in ${batches}.",
                effect: |policy| policy.water = Some(Water::OfBatch),
                code: r#"potency *= 100 / (100 - float(batch["${release_moisture}"]))"#,
            },
            Variant {
                method: "corrected for the water gained since release",
                is_held_out: true,
                wording: "Multiply an injection's potency by (100 - v) / (100 - w), where w is its \
                          `${moisture}` in ${results} and v its batch's `${release_moisture}` in ${batches}.",
                effect: |policy| policy.water = Some(Water::SinceRelease),
                code: r#"potency *= 100 - float(batch["${release_moisture}"])
potency /= 100 - float(row["${moisture}"])"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "replicates",
        left_out: Some("averaged all of a pull's injections"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took a pull's median injection",
                is_held_out: false,
                wording: "A pull's potency is the median potency of its injections (of an even number, the \
                          mean of the middle two).",
                effect: |policy| policy.replicates = Replicates::Median,
                code: "potencies = [median(potencies)]",
            },
            Variant {
                method: "took a pull's lowest injection",
                is_held_out: false,
                wording: "A pull's potency is the lowest potency of its injections.",
                effect: |policy| policy.replicates = Replicates::Lowest,
                code: "potencies = [min(potencies)]",
            },
            Variant {
                method: "averaged a pull without its highest injection",
                is_held_out: true,
                wording: "If a pull has 3 or more injections left, leave the highest of their potencies out \
                          of its mean (only one, if several tie). This drops no injection.",
                effect: |policy| policy.replicates = Replicates::WithoutHighest,
                code: "if len(potencies) >= 3:\n    potencies.remove(max(potencies))",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "origin",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "counted age from manufacture",
                is_held_out: false,
                wording: "A pull's age is the days from its batch's `${made}` to its `${pulled}`.",
                effect: |policy| policy.origin = Origin::Made,
                code: r#"age = pulled - day(batch["${made}"])"#,
            },
            Variant {
                method: "counted age from storage",
                is_held_out: false,
                wording: "A pull's age is the days from its batch's `${stored}` to its `${pulled}`.",
                effect: |policy| policy.origin = Origin::Stored,
                code: r#"age = pulled - day(batch["${stored}"])"#,
            },
            Variant {
                method: "counted age from packing",
                is_held_out: true,
                wording: "A pull's age is the days from its batch's `${packed}` to its `${pulled}`.",
                effect: |policy| policy.origin = Origin::Packed,
                code: r#"age = pulled - day(batch["${packed}"])"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "excursions",
        left_out: Some("ignored the chambers' excursions"),
        from_level: 7,
        variants: &[
            Variant {
                method: "aged a batch by each excursion's factor",
                is_held_out: false,
                wording: "${excursion_days} In the pull's age, a day of exposure counts not as one day but \
                          as many as its excursion's `${factor}`. ${corrected_age}",
                effect: |policy| policy.excursions = Some(Excursions::Accelerate),
                code: r#"${each_excursion}
    age += exposure * (int(excursion["${factor}"]) - 1)
---
${read_excursions}"#,
            },
            Variant {
                method: "stopped a batch's age during excursions",
                is_held_out: false,
                wording: "${excursion_days} Take the exposure off the pull's age. ${corrected_age}",
                effect: |policy| policy.excursions = Some(Excursions::Pause),
                code: "${each_excursion}\n    age -= exposure\n---\n${read_excursions}",
            },
            Variant {
                method: "counted each day of an excursion twice",
                is_held_out: true,
                wording: "${excursion_days} Add the exposure to the pull's age, so that those days count \
                          twice. ${corrected_age}",
                effect: |policy| policy.excursions = Some(Excursions::Double),
                code: "${each_excursion}\n    age += exposure\n---\n${read_excursions}",
            },
        ],
        misreadings: &[("counted excursions from before the batch was stored", |policy| {
            policy.counts_excursions_before_storage = true
        })],
    },
    Rule {
        name: "window",
        left_out: Some("fitted the pulls of every age"),
        from_level: 4,
        variants: &[
            Variant {
                method: "dropped the young pulls",
                is_held_out: false,
                wording: "Drop each pull whose age is less than ${youngest} days.",
                effect: |policy| policy.window = Some(Window::NotYoung),
                code: "pulls = [pull for pull in pulls if pull.age >= ${youngest}]",
            },
            Variant {
                method: "dropped the old pulls",
                is_held_out: false,
                wording: "Drop each pull whose age is more than ${oldest} days.",
                effect: |policy| policy.window = Some(Window::NotOld),
                code: "pulls = [pull for pull in pulls if pull.age <= ${oldest}]",
            },
            Variant {
                method: "dropped each batch's first pull",
                is_held_out: true,
                wording: "Drop the earliest pull that a batch has left.",
                effect: |policy| policy.window = Some(Window::AfterFirst),
                code: "pulls = pulls[1:]",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "model",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "fitted zero-order decay",
                is_held_out: false,
                wording: "The decay is of order 0: x is a pull's age, and y its potency.",
                effect: |policy| policy.model = Model::ZeroOrder,
                code: "age\n---\npotency\n---\nx",
            },
            Variant {
                method: "fitted first-order decay",
                is_held_out: false,
                wording: "The decay is of order 1: x is a pull's age, and y the natural logarithm of its \
                          potency.",
                effect: |policy| policy.model = Model::FirstOrder,
                code: "age\n---\nmath.log(potency)\n---\nx",
            },
            Variant {
                method: "fitted the square root of age",
                is_held_out: false,
                wording: "Diffusion limits the decay: x is the square root of a pull's age, and y its \
                          potency.",
                effect: |policy| policy.model = Model::SquareRoot,
                code: "math.sqrt(age)\n---\npotency\n---\nx**2",
            },
            Variant {
                method: "fitted second-order decay",
                is_held_out: true,
                wording: "The decay is of order 2: x is a pull's age, and y is 1 / its potency.",
                effect: |policy| policy.model = Model::SecondOrder,
                code: "age\n---\n1 / potency\n---\nx",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "fit",
        left_out: Some("fitted an ordinary line"),
        from_level: 5,
        variants: &[
            Variant {
                method: "weighted a pull by its injections",
                is_held_out: false,
                wording: "In every fit, multiply a pull's squared residual by the number of injections that \
                          it has left.",
                effect: |policy| policy.fit = Fit::ByInjections,
                code: "weights = [pull.count for pull in pulls]\n${centre}",
            },
            Variant {
                method: "forced the line through the first pull",
                is_held_out: false,
                wording: "In every fit, the line must pass through the earliest pull that the batch has \
                          left, so only its slope is free.",
                effect: |policy| policy.fit = Fit::ThroughFirst,
                code: "weights = [1] * len(pulls)\nx0, y0 = pulls[0].x, pulls[0].y",
            },
            Variant {
                method: "weighted a pull by its age",
                is_held_out: true,
                wording: "In every fit, multiply a pull's squared residual by its age in days.",
                effect: |policy| policy.fit = Fit::ByAge,
                code: "weights = [pull.age for pull in pulls]\n${centre}",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "outliers",
        left_out: Some("kept the outlying pulls"),
        from_level: 6,
        variants: &[
            Variant {
                method: "dropped the worst pull",
                is_held_out: false,
                wording: "${residual} Drop the batch's pull with the largest absolute residual, and fit \
                          again.",
                effect: |policy| policy.outliers = Some(Outliers::Worst),
                code: r#"worst = max(pulls, key=lambda pull: abs(pull.y - intercept - slope * pull.x))
pulls.remove(worst)
slope, intercept = fit(pulls)"#,
            },
            Variant {
                method: "dropped the worst pull twice over",
                is_held_out: false,
                wording: "${residual} Drop the batch's pull with the largest absolute residual, and fit \
                          again. Then do both once more, from the new line.",
                effect: |policy| policy.outliers = Some(Outliers::WorstTwice),
                code: r#"for _ in range(2):
    pulls.remove(max(pulls, key=lambda pull: abs(pull.y - intercept - slope * pull.x)))
    slope, intercept = fit(pulls)"#,
            },
            Variant {
                method: "dropped the pulls beyond the RMS residual",
                is_held_out: true,
                wording: "${residual} Drop each pull whose squared residual is above the mean of its \
                          batch's squared residuals, and fit again, once.",
                effect: |policy| policy.outliers = Some(Outliers::BeyondRms),
                code: r#"squares = [(pull.y - intercept - slope * pull.x) ** 2 for pull in pulls]
pulls = [pull for pull, square in zip(pulls, squares) if square <= mean(squares)]
slope, intercept = fit(pulls)"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "limit",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "took one limit for every product",
                is_held_out: false,
                wording: "The limit is a potency of ${limit_percent}.",
                effect: |policy| policy.limit = Limit::OfClaim,
                code: "limit = ${limit_percent}",
            },
            Variant {
                method: "took each product's own limit",
                is_held_out: false,
                wording: "The limit is a potency equal to the product's `${own_limit}` in ${products}.",
                effect: |policy| policy.limit = Limit::OfProduct,
                code: r#"limit = float(product["${own_limit}"])"#,
            },
            Variant {
                method: "took a share of the release potency for the limit",
                is_held_out: false,
                wording: "The limit is a potency of ${limit_percent}% of the batch's `${release}`, as \
                          ${batches} lists it.",
                effect: |policy| policy.limit = Limit::ShareOfRelease,
                code: r#"limit = float(batch["${release}"]) * ${limit_percent} / 100"#,
            },
            Variant {
                method: "took a fixed loss from the release potency",
                is_held_out: true,
                wording: "The limit is a potency of the batch's `${release}`, as ${batches} lists it, minus \
                          ${loss}.",
                effect: |policy| policy.limit = Limit::BelowRelease,
                code: r#"limit = float(batch["${release}"]) - ${loss}"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "pooling",
        left_out: Some("averaged the batches' lives"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took the shortest batch's life",
                is_held_out: false,
                wording: "The shelf life of a group of batches is the shortest of their lives.",
                effect: |policy| policy.pooling = Pooling::Shortest,
                code: r#"min(batch["life"] for batch in group)"#,
            },
            Variant {
                method: "weighted the batches by their size",
                is_held_out: false,
                wording: "The shelf life of a group of batches is the mean of their lives, weighted by \
                          `${units}`.",
                effect: |policy| policy.pooling = Pooling::ByUnits,
                code: r#"(
    sum(batch["life"] * int(batch["${units}"]) for batch in group)
    / sum(int(batch["${units}"]) for batch in group)
)"#,
            },
            Variant {
                method: "took the median batch's life",
                is_held_out: true,
                wording: "The shelf life of a group of batches is the median of their lives (of an even \
                          number, the mean of the middle two).",
                effect: |policy| policy.pooling = Pooling::Median,
                code: r#"median(batch["life"] for batch in group)"#,
            },
        ],
        misreadings: &[],
    },
];
