//! The levels whose rules are drawn: the targets' changes, by the laboratory's own pipeline.

use super::analysis::{Analysis, adjust};
use super::experiment::{Experiment, Grade, Kind, Protein, Row, SAMPLE_NAMES, Sample};
use super::rules::{Batches, Faint, Mislabelled, Peptides, Policy, Quality, RULES, Repeats};
use super::welch::MIN_P_VALUE;
use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Rulebook, Sheet, Terms};
use crate::desks::table::csv_text;
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Files, Instance, Stream};

const HANDBOOK: Handbook = Handbook {
    names: &["pipeline.txt", "methods.txt", "analysis_plan.txt"],
    opening: "\
${table} has a column of linear intensities for each sample of ${samples}, whose `${group}` is control or \
treated. Zero means missing. Skip missing values in every calculation. A calculation that has only missing \
values to work on gives a missing value.

Apply these rules in order, each to the samples, rows and values that those before it leave. Round nothing, \
and make no other correction.",
    site_kind: "laboratory",
    sites: &["Bergen", "Dundee", "Ghent", "Lund", "Odense", "Zurich"],
};

/// With fewer, a rule would rest on too little.
const MIN_REPORTED: usize = 5;

const READ_KINDS: &str =
    r#"kinds = {row["${protein}"]: row["${kind}"] for row in rows("${annotation}", ${annotation.sep})}"#;
const READ_PATHWAY: &str = r#"annotation = rows("${annotation}", ${annotation.sep})
targets = [row["${protein}"] for row in annotation if row["${pathway}"] == "${asked_pathway}"]"#;

#[derive(Clone, Copy)]
struct Question {
    /// Whether a file lists the targets. If not, they are the proteins of a pathway.
    lists_targets: bool,
    /// Whether it asks for the fold change itself, and not for its logarithm.
    asks_for_ratio: bool,
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, RULES)?;
    let policy = rulebook.policy();
    let mut steady = draw.steady_stream("question");
    let question = Question { lists_targets: steady.chance(0.5), asks_for_ratio: steady.chance(0.5) };
    let experiment = Experiment::draw(&mut draw.stream, draw.knobs.rows, &policy);
    let (changes, is_complete) = Analysis::new(&experiment, &policy).changes();
    if !is_complete
        || changes.len() < MIN_REPORTED
        || changes.iter().any(|change| change.p_value < MIN_P_VALUE)
    {
        return None;
    }

    let (mut terms, mut files) = (Terms::default(), Files::new());
    write_table(&experiment, &policy, &mut draw.stream, &mut terms, &mut files);
    write_samples(&experiment, &policy, &mut draw.stream, &mut terms, &mut files);
    question.write_proteins(&experiment, &policy, &mut draw.stream, &mut terms, &mut files);
    terms.set("peptide_limit", experiment.peptide_limit);
    terms.set("group_gaps", experiment.group_gaps);
    terms.set("total_gaps", experiment.total_gaps);
    terms.set("asked_pathway", experiment.pathway);
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);
    if policy.repeats == Repeats::First {
        terms.set_passage("repeats", "merged = values[own[0]]");
    }
    terms.set_passage("read_kinds", READ_KINDS);
    terms.set_passage("welch", include_str!("welch.py.in").trim_end());
    let output = question.output(draw.stream.pick(&["changes.csv", "differential.csv", "contrast.csv"]));
    terms.set("output", output.path);

    let answer = question.answer(&experiment, &policy);
    let instance = Instance::job(question.instruction(&mut terms), files, output, answer, Vec::new());
    let solve = move |policy: &Policy| question.answer(&experiment, policy);
    Some(instance.with_rules(rulebook, solve).worked_in_shell(include_str!("comparison.py.in"), &terms))
}

impl Question {
    fn header(self) -> &'static str {
        if self.asks_for_ratio { "protein_id,fold_change,p_value" } else { "protein_id,log2_fc,p_value" }
    }

    fn output(self, path: &'static str) -> OutputFile {
        let change = if self.asks_for_ratio {
            Field::number("fold_change", Tolerance::Relative(0.0005))
        } else {
            Field::number("log2_fc", Tolerance::Absolute(0.0005))
        };
        let p_value = Field::number("p_value", Tolerance::Relative(0.002));
        OutputFile::table(path, vec![Field::text("protein_id")], vec![change, p_value])
    }

    /// Also sets the worked solution's parts.
    fn instruction(self, terms: &mut Terms) -> String {
        let (targets, code) = if self.lists_targets {
            ("in ${list}", r#"targets = open("${list}").read().split()"#)
        } else {
            ("whose `${pathway}` in ${annotation} is ${asked_pathway}", READ_PATHWAY)
        };
        let (ratio, reported) = if self.asks_for_ratio {
            (" `fold_change` is 2^`log2_fc`.", "2**change")
        } else {
            ("", "change")
        };
        terms.set("header", self.header());
        terms.set_passage("targets_code", code);
        terms.set_passage("reported", reported);
        terms.fill(&format!(
            "Compare the treated samples of ${{table}} with the controls, as ${{handbook}} says. Write \
             ${{output}} with exactly the columns ${{header}}, and a row for each protein {targets}. Omit \
             any protein that the rules drop, or that has no rows left.{ratio} Keep at least 5 significant \
             digits."
        ))
    }

    fn answer(self, experiment: &Experiment, policy: &Policy) -> String {
        let (mut changes, _) = Analysis::new(experiment, policy).changes();
        adjust(&mut changes, policy.adjustment);
        let mut lines = Vec::new();
        for change in changes {
            let reported = if self.asks_for_ratio { libm::exp2(change.log2_fc) } else { change.log2_fc };
            lines.push(format!("P{},{reported:.6e},{:.6e}", change.protein, change.p_value));
        }
        csv_text(self.header(), lines)
    }

    /// The list of targets and the proteins' annotation, where they are needed.
    fn write_proteins(
        self,
        experiment: &Experiment,
        policy: &Policy,
        stream: &mut Stream,
        terms: &mut Terms,
        files: &mut Files,
    ) {
        if self.lists_targets {
            let name = terms.draw(stream, "list", &["targets.txt", "panel.txt", "shortlist.txt"]);
            let list: String = experiment.targets().map(|protein| format!("P{}\n", protein.id)).collect();
            files.insert(name.into(), list);
        }
        if self.lists_targets && !policy.drops_kinds() {
            return;
        }
        let kind = |protein: &Protein| match protein.kind {
            Kind::Regular => "regular",
            Kind::Contaminant => "contaminant",
            Kind::SiteOnly => "site_only",
        };
        Sheet::new("annotation", &["annotation", "protein_info", "catalogue"])
            .column("protein", &[], |protein: &Protein| format!("P{}", protein.id))
            .column_if(policy.drops_kinds(), "kind", &["kind", "hit_class", "category"], kind)
            .column_if(!self.lists_targets, "pathway", &["pathway", "process"], |protein| protein.pathway)
            .write(&experiment.proteins, stream, terms, files);
    }
}

fn write_table(
    experiment: &Experiment,
    policy: &Policy,
    stream: &mut Stream,
    terms: &mut Terms,
    files: &mut Files,
) {
    // Each protein's rows take random places, in their own order.
    let mut owners = Vec::new();
    for (place, protein) in experiment.proteins.iter().enumerate() {
        owners.extend(std::iter::repeat_n(place, protein.rows.len()));
    }
    stream.shuffle(&mut owners);
    let (mut rows, mut written) = (Vec::new(), vec![0; experiment.proteins.len()]);
    for place in owners {
        let protein = &experiment.proteins[place];
        rows.push((protein.id, &protein.rows[written[place]]));
        written[place] += 1;
    }
    let has_peptides = policy.peptides != Peptides::Ignored || policy.repeats != Repeats::First;
    let mut sheet = Sheet::new("table", &["expression", "intensities", "protein_groups"])
        .column("protein", &["protein_id", "accession", "entry"], |(id, _): &(u32, &Row)| format!("P{id}"))
        .column_if(has_peptides, "peptides", &["peptide_count", "n_peptides"], |(_, row)| row.peptides);
    for (place, name) in SAMPLE_NAMES.iter().enumerate() {
        sheet = sheet.column(name, std::slice::from_ref(name), move |(_, row)| {
            row.log2[place].map_or(0, |log2| libm::exp2(log2).round() as u64)
        });
    }
    sheet.write(&rows, stream, terms, files);
}

fn write_samples(
    experiment: &Experiment,
    policy: &Policy,
    stream: &mut Stream,
    terms: &mut Terms,
    files: &mut Files,
) {
    let mut rows = Vec::from_iter(SAMPLE_NAMES.into_iter().zip(&experiment.samples));
    let group = |(_, sample): &(&str, &Sample)| if sample.is_treated { "treated" } else { "control" };
    let grade = |(_, sample): &(&str, &Sample)| match sample.grade {
        Grade::Pass => "pass",
        Grade::Warn => "warn",
        Grade::Fail => "fail",
    };
    let batch = |(_, sample): &(&str, &Sample)| format!("B{}", sample.batch + 1);
    Sheet::new("samples", &["samples", "design", "sample_sheet"])
        .column("group", &["group", "arm", "condition"], group)
        .column("sample", &["sample", "sample_id", "injection"], |&(name, _)| name)
        .column("load", &["load_ug", "injected_ug"], |(_, sample)| sample.load_ug)
        .column_if(policy.quality != Quality::Ignored, "qc", &["qc", "qc_grade"], grade)
        .column_if(policy.batches != Batches::Ignored, "batch", &["batch", "plate"], batch)
        .column_if(policy.faint != Faint::Kept, "loq", &["loq", "quant_limit"], |(_, sample)| sample.loq)
        .write(&rows, stream, terms, files);
    if policy.mislabelled != Mislabelled::Ignored {
        rows.retain(|(_, sample)| sample.is_mislabelled);
        Sheet::new("mixups", &["mixups", "label_errors", "identity_check"])
            .column("sample", &[], |&(name, _): &(&str, &Sample)| name)
            .column("recorded", &["labelled_as", "tube_label"], group)
            .write(&rows, stream, terms, files);
    }
}
