//! The levels whose rules are drawn: the shelf lives of a stability study, by the laboratory's own protocol.

mod life;
mod rules;
mod sheets;
mod study;

use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Rulebook, Terms};
use crate::graders::Numbers;
use crate::task::{Files, Instance};
use life::{life, pooled};
use rules::{Fit, Policy, Pooling, RULES};
use study::{Batch, PACKS, Study};

const HANDBOOK: Handbook = Handbook {
    names: &["protocol.txt", "stability_sop.txt", "shelf_life.txt"],
    opening: "\
${results} has a row for each injection into the chromatograph. Those that share a `${batch}` and a \
`${pulled}` are one pull. ${batches} describes the batches, and ${products} their products.

Apply the rules in order, each to what those before it have left. Unless a rule says otherwise:
An injection's potency is its `${assay}` (${assay_unit}) as a percentage of its product's `${claim}` (mg).
A pull's potency is the mean potency of its injections. A pull without any injection left is dropped.
Each batch gets its own line of y against x through its pulls, by unweighted least squares with a free \
intercept.
A batch's life is the age at which its ${final_line} gives the potency that is the limit.
The shelf life of a group of batches is the mean of their lives.",
    site_kind: "laboratory",
    sites: &["Basel", "Cork", "Leiden", "Lund", "Parma", "Pune"],
};

const FORMAT: &str = "Follow ${handbook}. Round only at the end. Answer with a JSON object, in ${unit} to \
    two decimal places, like ${example}.";

#[derive(Clone, Copy)]
enum Asked {
    EachProduct,
    EachPack,
    /// The shelf life of all the batches, and the lives of the two that differ most.
    WholeStudy,
}

#[derive(Clone, Copy)]
struct Question {
    asked: Asked,
    is_in_weeks: bool,
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, RULES)?;
    let policy = rulebook.policy();
    let mut steady = draw.steady_stream("question");
    let asked = steady.pick(&[Asked::EachProduct, Asked::EachPack, Asked::WholeStudy]);
    let question = Question { asked, is_in_weeks: steady.chance(0.3) };
    let study = Study::draw(&mut draw.stream, draw.knobs.rows, &policy);
    // No order of the arithmetic may round a figure the other way.
    let figures = question.figures(&study, &policy)?;
    if figures.iter().any(|(_, figure)| ((100.0 * figure).fract() - 0.5).abs() < 0.001) {
        return None;
    }

    let (mut terms, mut files) = (Terms::default(), Files::new());
    sheets::write(&study, &policy, &mut draw.stream, &mut terms, &mut files);
    rules::add_shared_passages(&policy, &mut terms);
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);
    if policy.pooling == Pooling::Mean {
        terms.set_passage("pooling", r#"mean(batch["life"] for batch in group)"#);
    }
    if policy.fit == Fit::Ordinary {
        terms.set_passage("fit", "weights = [1] * len(pulls)\n${centre}");
    }
    if !policy.reads_sequences() {
        terms.set_passage("read_sequences", "");
    }
    let instruction = question.instruction(&mut terms);

    let answer = serde_json::from_str(&question.answer(&study, &policy)).ok()?;
    let instance = Instance::json(instruction, files, Numbers::Decimals, &answer, Vec::new());
    let solve = move |policy: &Policy| question.answer(&study, policy);
    Some(instance.with_rules(rulebook, solve).worked_by_script(include_str!("shelf_life.py.in"), &terms))
}

impl Question {
    /// Also sets the worked solution's `${question}`.
    fn instruction(self, terms: &mut Terms) -> String {
        const EACH_GROUP: &str = r#"groups = defaultdict(list)
for batch in batches:
    groups[batch["${grouping}"]].append(batch)
answer = {name: shelf_life(groups[name]) for name in sorted(groups)}"#;
        const EACH: &str = "Group the batches of ${batches} by `${grouping}`. What is the shelf life of \
            each group? Use the values of `${grouping}` as keys.";
        let (asked, example, code) = match self.asked {
            Asked::EachProduct => (EACH, r#"{"zolamin": 7.25, "zuvatil": 98.5}"#, EACH_GROUP),
            Asked::EachPack => (EACH, r#"{"tube": 7.25, "vial": 98.5}"#, EACH_GROUP),
            Asked::WholeStudy => (
                "What are the longest and the shortest life of a batch in ${batches}, and the shelf life of \
                 all the batches as one group?",
                r#"{"longest": 9.75, "shelf_life": 8.5, "shortest": 7.25}"#,
                r#"lives = [batch["life"] for batch in batches]
answer = {"longest": max(lives), "shelf_life": shelf_life(batches), "shortest": min(lives)}"#,
            ),
        };
        terms
            .set_passage("grouping", if let Asked::EachPack = self.asked { "${pack}" } else { "${product}" });
        terms.set_passage("unit", if self.is_in_weeks { "weeks of 7 days" } else { "days" });
        terms.set_passage("in_unit", if self.is_in_weeks { "days / 7" } else { "days" });
        terms.set_passage("example", example);
        terms.set_passage("question", code);
        terms.fill(&format!("{asked} {FORMAT}"))
    }

    /// In the order of their names. `None` if some batch has no life.
    fn figures(self, study: &Study, policy: &Policy) -> Option<Vec<(&'static str, f64)>> {
        let mut lives = Vec::new();
        for batch in &study.batches {
            lives.push((batch, life(study, batch, policy)? / if self.is_in_weeks { 7.0 } else { 1.0 }));
        }
        let each = |names: &[&'static str], place_of: fn(&Batch) -> usize| {
            let figure = |(place, &name)| {
                let group = lives.iter().copied().filter(|(batch, _)| place_of(batch) == place);
                (name, pooled(&Vec::from_iter(group), policy.pooling))
            };
            names.iter().enumerate().map(figure).collect()
        };
        Some(match self.asked {
            Asked::EachProduct => {
                each(&Vec::from_iter(study.products.iter().map(|product| product.name)), |batch| {
                    batch.product
                })
            }
            Asked::EachPack => each(&PACKS, |batch| batch.pack),
            Asked::WholeStudy => vec![
                ("longest", lives.iter().map(|&(_, life)| life).fold(0.0, f64::max)),
                ("shelf_life", pooled(&lives, policy.pooling)),
                ("shortest", pooled(&lives, Pooling::Shortest)),
            ],
        })
    }

    /// An empty object where the policy finds no answer.
    fn answer(self, study: &Study, policy: &Policy) -> String {
        // As Python prints a rounded float.
        let entry = |(name, figure): (_, f64)| format!(r#""{name}":{:?}"#, (100.0 * figure).round() / 100.0);
        let entries = self.figures(study, policy).unwrap_or_default().into_iter().map(entry);
        format!("{{{}}}", Vec::from_iter(entries).join(","))
    }
}
