//! The levels whose rules are drawn: a campaign's yields, by the laboratory's own procedure.

use std::collections::BTreeMap;

use super::chemistry::{atomic_mass, elements_of};
use super::records::{Batch, Campaign, Crop, Lot, Synthesis, Weighing};
use super::rules::{Aborted, Balances, Crops, Expiry, Moisture, Policy, RULES, Recovered, Residue};
use super::yields::{Outcome, outcome, pooled_yield, totals};
use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Rulebook, Sheet, Terms};
use crate::desks::table::csv_text;
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Files, Instance, Stream};

const HANDBOOK: Handbook = Handbook {
    names: &["yield_procedure.txt", "mass_balance.txt", "accounting.txt"],
    opening: "\
${equations} has the two unbalanced steps of each synthesis of ${syntheses}, and ${masses} the atomic \
masses. ${weighings} has the step 1 reactants weighed for each batch of ${batches}, from the lots of \
${lots}. ${crops} has the crops of final product.

First turn each `${amount}` into a mass in grams. One whose `${unit}` is mmol is of the lot's `${form}`, in \
which a dot adds water of hydration: one mole of BaCl2.2H2O holds one mole of BaCl2 and two of H2O.
A batch has, of each reactant, the moles of all its weighings together. Its limiting reactant is the one \
that allows least intermediate. Any other reactant of step 2 is in excess.
Unless a rule says otherwise, a batch's `theoretical_g` is the mass of final product if step 2 converts all \
the intermediate that it receives, and its `isolated_g` is the sum of mass * `${purity}` / 100 over its \
crops.

Apply these rules in order, each to what those before it leave. Round nothing.",
    site_kind: "site",
    sites: &["Basel", "Cork", "Hull", "Leuna", "Mol", "Visp"],
};

const TOLERANCE: Tolerance = Tolerance::Relative(1e-4);

/// What the batches are grouped by.
#[derive(Clone, Copy)]
enum Question {
    Synthesis,
    Operator,
    Limiting,
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, RULES)?;
    let policy = rulebook.policy();
    let question =
        draw.steady_stream("question").pick(&[Question::Synthesis, Question::Operator, Question::Limiting]);
    let campaign = Campaign::draw(&mut draw.stream, draw.knobs.rows, &policy);

    let (mut terms, mut files) = (Terms::default(), Files::new());
    // The campaign's month has 31 days, and every lot expires in it or in the next.
    let (year, month) = (draw.stream.range(2016..=2025), draw.stream.pick(&[1, 3, 5, 7, 8, 10]));
    let date = |day: i32| format!("{year}-{:02}-{:02}", month + day / 31, day % 31 + 1);
    write_chemistry(&campaign, &mut draw.stream, &mut terms, &mut files);
    write_stores(&campaign, &policy, date, &mut draw.stream, &mut terms, &mut files);
    write_batches(&campaign, &policy, date, &mut draw.stream, &mut terms, &mut files);
    terms.set("derated", campaign.derated_pct);
    terms.set("grace", campaign.grace_days);
    terms.set("sample", campaign.sample);
    terms.set("sample_mg", campaign.sample_mg);
    terms.set("spec", campaign.spec_pct);
    terms.set("ceiling", campaign.ceiling_pct);
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);
    terms.set_passage("formulas", include_str!("formulas.py.in").trim_end());
    terms.set_passage("coefficients", include_str!("balancing.py.in").trim_end());
    let output = question.output(draw.stream.pick(&["yields.csv", "campaign.csv", "totals.csv"]));
    terms.set("output", output.path);

    let answer = question.answer(&campaign, &policy);
    let instance = Instance::job(question.instruction(&mut terms), files, output, answer, Vec::new());
    let solve = move |policy: &Policy| question.answer(&campaign, policy);
    Some(instance.with_rules(rulebook, solve).worked_in_shell(include_str!("report.py.in"), &terms))
}

impl Question {
    fn key(self) -> &'static str {
        match self {
            Self::Synthesis => "synthesis",
            Self::Operator => "operator",
            Self::Limiting => "limiting",
        }
    }

    fn header(self) -> String {
        format!("{},batches,theoretical_g,isolated_g,yield_pct", self.key())
    }

    fn output(self, path: &'static str) -> OutputFile {
        let values = vec![
            Field::integer("batches"),
            Field::number("theoretical_g", TOLERANCE),
            Field::number("isolated_g", TOLERANCE),
            Field::percent("yield_pct", TOLERANCE),
        ];
        OutputFile::table(path, vec![Field::text(self.key())], values)
    }

    /// Also sets the worked solution's parts.
    fn instruction(self, terms: &mut Terms) -> String {
        let (grouping, code) = match self {
            Self::Synthesis => ("synthesis (column `${synthesis}`)", r#"batch["${synthesis}"]"#),
            Self::Operator => ("operator (column `${operator}`)", r#"batch["${operator}"]"#),
            Self::Limiting => {
                ("limiting reactant, spelt as in the `${species}` column of ${lots}", "limiting")
            }
        };
        terms.set("header", self.header());
        terms.set_passage("group", code);
        terms.fill(&format!(
            "Work out the yields of the batches in ${{batches}} as ${{handbook}} says, grouped by \
             {grouping}. Write ${{output}}, a row per group, with exactly the columns ${{header}}. The first \
             column names the group, `batches` counts the batches that go into it, `theoretical_g` and \
             `isolated_g` are their totals, and `yield_pct` is their yield by ${{handbook}}. Keep at least 6 \
             significant digits."
        ))
    }

    fn answer(self, campaign: &Campaign, policy: &Policy) -> String {
        let mut groups = BTreeMap::<&str, Vec<Outcome>>::new();
        for batch in &campaign.batches {
            let Some(outcome) = outcome(campaign, batch, policy) else { continue };
            let key = match self {
                Self::Synthesis => &campaign.syntheses[batch.synthesis].name,
                Self::Operator => batch.operator,
                Self::Limiting => outcome.limiting.species(),
            };
            groups.entry(key).or_default().push(outcome);
        }
        let mut lines = Vec::new();
        for (key, outcomes) in groups {
            let ((theoretical_g, isolated_g), percent) =
                (totals(&outcomes), pooled_yield(&outcomes, policy.pooling));
            lines.push(format!("{key},{},{theoretical_g:.7},{isolated_g:.7},{percent:.7}", outcomes.len()));
        }
        csv_text(&self.header(), lines)
    }
}

/// The equations, the syntheses and the atomic masses.
fn write_chemistry(campaign: &Campaign, stream: &mut Stream, terms: &mut Terms, files: &mut Files) {
    let mut text = String::new();
    for synthesis in &campaign.syntheses {
        for (number, step) in (1..).zip(&synthesis.steps) {
            text += &format!("{} step {number}: {}", synthesis.name, step.shuffled(stream).text(false));
        }
    }
    files.insert(
        terms.draw(stream, "equations", &["reactions.txt", "equations.txt", "schemes.txt"]).into(),
        text,
    );
    let wanted = |step: usize| move |synthesis: &Synthesis| synthesis.steps[step].products[0].species();
    Sheet::new("syntheses", &["syntheses", "routes", "processes"])
        .column("intermediate", &["intermediate"], wanted(0))
        .column("product", &["final_product", "product"], wanted(1))
        .column("synthesis", &["synthesis", "route", "recipe"], |synthesis| synthesis.name.clone())
        .column("step_pct", &["step_pct", "step_figure"], |synthesis| synthesis.step_pct)
        .write(&campaign.syntheses, stream, terms, files);
    let elements =
        Vec::from_iter(elements_of(campaign.syntheses.iter().flat_map(|synthesis| &synthesis.steps)));
    Sheet::new("masses", &["masses", "elements", "atomic_weights"])
        .column("element", &["element", "symbol"], |&element: &&str| element)
        .column("mass", &["mass", "g_per_mol"], |element| atomic_mass(element))
        .write(&elements, stream, terms, files);
}

/// The lots and the balances.
fn write_stores(
    campaign: &Campaign,
    policy: &Policy,
    date: impl Fn(i32) -> String,
    stream: &mut Stream,
    terms: &mut Terms,
    files: &mut Files,
) {
    let mut lots = Vec::from_iter(campaign.syntheses.iter().flat_map(|synthesis| &synthesis.lots));
    lots.sort_by_key(|lot| lot.number);
    let (has_moisture, has_expiry) = (policy.moisture != Moisture::None, policy.expiry != Expiry::Ignored);
    Sheet::new("lots", &["lots", "inventory", "certificates"])
        .column("lot", &["lot", "lot_id", "jar"], |lot: &&Lot| format!("L{}", lot.number))
        .column("species", &["species", "compound"], |lot| lot.term.species())
        .column("form", &["supplied_as", "supplied_form"], |lot| lot.term.supplied_as)
        .column("assay", &["coa_pct", "certified_pct"], |lot| lot.assay_pct)
        .column_if(has_moisture, "moisture", &["moisture_pct", "damp_pct"], |lot| lot.moisture_pct)
        .column_if(has_expiry, "expiry", &["expiry", "use_by"], |lot| date(lot.expiry))
        .write(&lots, stream, terms, files);
    if policy.balances != Balances::Trusted {
        Sheet::new("balances", &["balances", "calibration", "scales"])
            .column("balance", &["balance", "scale"], |(place, _): &(usize, f64)| balance_name(*place))
            .column("error", &["deviation", "check_value"], |&(_, error)| error)
            .write(&Vec::from_iter(campaign.balance_errors.into_iter().enumerate()), stream, terms, files);
    }
}

fn balance_name(place: usize) -> String {
    format!("W{}", place + 1)
}

/// The batches, their weighings and their crops.
fn write_batches(
    campaign: &Campaign,
    policy: &Policy,
    date: impl Fn(i32) -> String,
    stream: &mut Stream,
    terms: &mut Terms,
    files: &mut Files,
) {
    let status = |batch: &Batch| if batch.is_aborted { "aborted" } else { "complete" };
    let (has_dates, has_recovery) = (policy.expiry != Expiry::Ignored, policy.recovered != Recovered::None);
    Sheet::new("batches", &["batches", "runs", "batch_records"])
        .column("batch", &["batch", "batch_id", "run_id"], |batch: &Batch| format!("B{}", batch.number))
        .column("synthesis", &[], |batch| &campaign.syntheses[batch.synthesis].name)
        .column("operator", &["operator", "chemist"], |batch| batch.operator)
        .column_if(has_dates, "run_date", &["run_date", "start_date"], |batch| date(batch.day))
        .column_if(has_recovery, "recovered", &["recovered", "returned"], |batch| batch.recovered)
        .column_if(policy.aborted != Aborted::Counted, "status", &["status", "outcome"], status)
        .write(&campaign.batches, stream, terms, files);

    let (mut weighings, mut crops) = (Vec::new(), Vec::new());
    for batch in &campaign.batches {
        weighings.extend(batch.weighings.iter().map(|weighing| (batch, weighing)));
        crops.extend(batch.crops.iter().map(|crop| (batch.number, crop)));
    }
    weighings.sort_by_key(|(_, weighing)| weighing.position);
    stream.shuffle(&mut crops);
    let lot = |(batch, weighing): &(&Batch, &Weighing)| {
        format!("L{}", campaign.syntheses[batch.synthesis].lots[weighing.lot].number)
    };
    let (has_residue, has_balances) = (policy.residue != Residue::None, policy.balances != Balances::Trusted);
    Sheet::new("weighings", &["weighings", "charges", "dispensing"])
        .column("lot", &[], lot)
        .column("batch", &[], |(batch, _)| format!("B{}", batch.number))
        .column("amount", &["amount", "quantity"], |(_, weighing)| weighing.amount)
        .column("unit", &["unit", "uom"], |(_, weighing)| weighing.unit.name())
        .column_if(has_residue, "residue", &["residue", "heel"], |(_, weighing)| weighing.residue)
        .column_if(has_balances, "balance", &[], |(_, weighing)| balance_name(weighing.balance))
        .write(&weighings, stream, terms, files);
    Sheet::new("crops", &["crops", "isolations", "harvests"])
        .column("batch", &[], |(number, _): &(usize, &Crop)| format!("B{number}"))
        .column("amount", &[], |(_, crop)| crop.amount)
        .column("unit", &[], |(_, crop)| crop.unit.name())
        .column("purity", &["purity_pct", "content_pct"], |(_, crop)| crop.purity_pct)
        .column_if(policy.crops != Crops::All, "crop", &["crop_no", "sequence"], |(_, crop)| crop.number)
        .write(&crops, stream, terms, files);
}
