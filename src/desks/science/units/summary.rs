//! The levels whose rules are drawn: a study's results, cleaned by its own plan and summarised by analyte.

use std::collections::BTreeMap;

use super::cleaning::patient_values;
use super::cohort::{ASSAYS, Assay, Cohort, LABS, Patient, Report, SEXES, Specimen, Status, WARDS};
use super::rules::{
    Calibration, Consent, Dilution, Fasting, Hemolysis, Policy, RULES, Repeats, Statuses, Window,
};
use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Rulebook, Sheet, Terms};
use crate::desks::table::csv_text;
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Decoy, Files, Instance, Stream};

const HANDBOOK: Handbook = Handbook {
    names: &["analysis_plan.txt", "data_handling.txt", "cleaning_rules.txt"],
    opening: "\
${results} has the reported results, a row each. ${specimens} says whose each specimen is and when it was \
taken, and ${patients} lists the patients. ${analytes} has each analyte's standard unit and its valid range \
in that unit, from `${low}` to `${high}`. The results do not name their units. A number may use a decimal \
comma or scientific notation, and has no thousands separator.

Apply these rules in order, each to the rows and values that those before it leave. Round nothing.",
    site_kind: "hospital",
    sites: &["Aarhus", "Basel", "Cork", "Graz", "Leiden", "Tartu"],
};

const TOLERANCE: Tolerance = Tolerance::Relative(1e-4);

const DAYS_IN: &str = r#"taken = date.fromisoformat(specimen["${taken}"])
days = (taken - date.fromisoformat(patient["${admitted}"])).days"#;
const READ_LINES: &str = r#"lines = {}
for row in rows("${calibrations}", ${calibrations.sep}):
    lines[row["${lab}"], row["${analyte}"]] = float(row["${slope}"]), float(row["${intercept}"])"#;

#[derive(Clone, Copy, PartialEq)]
enum Question {
    /// The whole cohort's means, with their standard deviations.
    Spread,
    ByWard,
    BySex,
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, RULES)?;
    let policy = rulebook.policy();
    let question =
        draw.steady_stream("question").pick(&[Question::Spread, Question::ByWard, Question::BySex]);
    let cohort = Cohort::draw(&mut draw.stream, draw.knobs.rows, &policy);

    let (mut terms, mut files) = (Terms::default(), Files::new());
    write_results(&cohort, &policy, &mut draw.stream, &mut terms, &mut files);
    write_people(&cohort, &policy, &mut draw.stream, &mut terms, &mut files);
    write_assays(&cohort, &policy, &mut draw.stream, &mut terms, &mut files);
    terms.set("window_days", cohort.window_days);
    terms.set("fasting_hours", cohort.fasting_hours);
    terms.set("calcium_slope", cohort.calcium_slope);
    terms.set("normal_albumin", cohort.normal_albumin);
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);
    terms.set_passage("days_in", DAYS_IN);
    terms.set_passage("read_lines", READ_LINES);
    terms.set_passage(
        "date_import",
        if policy.window == Window::Any { "" } else { "from datetime import date" },
    );
    let output = question.output(draw.stream.pick(&["summary.csv", "baseline.csv", "lab_means.csv"]));
    terms.set("output", output.path);
    let instruction = question.instruction(&mut terms);

    let answer = question.answer(&cohort, &policy, 1.0);
    if answer.lines().skip(1).count() != question.row_count() {
        return None;
    }
    let mut decoys = Vec::new();
    if question == Question::Spread {
        decoys.push(Decoy::new("divided the variance by n", question.answer(&cohort, &policy, 0.0)));
    }
    let instance = Instance::job(instruction, files, output, answer, decoys);
    let solve = move |policy: &Policy| question.answer(&cohort, policy, 1.0);
    Some(instance.with_rules(rulebook, solve).worked_in_shell(include_str!("summary.py.in"), &terms))
}

impl Question {
    fn header(self) -> &'static str {
        match self {
            Self::Spread => "analyte,patients,mean,sd",
            Self::ByWard => "ward,analyte,patients,mean",
            Self::BySex => "sex,analyte,patients,mean",
        }
    }

    /// The instruction promises a row for each analyte of each group, so each must have a value.
    fn row_count(self) -> usize {
        match self {
            Self::Spread => ASSAYS,
            Self::ByWard => ASSAYS * WARDS.len(),
            Self::BySex => ASSAYS * SEXES.len(),
        }
    }

    fn output(self, path: &'static str) -> OutputFile {
        let mut keys = vec![Field::text("analyte")];
        let mut values = vec![Field::integer("patients"), Field::number("mean", TOLERANCE)];
        match self {
            Self::Spread => values.push(Field::number("sd", TOLERANCE)),
            Self::ByWard => keys.push(Field::text("ward")),
            Self::BySex => keys.push(Field::text("sex")),
        }
        OutputFile::table(path, keys, values)
    }

    /// Also sets the worked solution's parts.
    fn instruction(self, terms: &mut Terms) -> String {
        let (each, group) = match self {
            Self::Spread => ("", "(analyte,)"),
            Self::ByWard => ("`${ward}` of ${patients} and each ", r#"patients[name]["${ward}"], analyte"#),
            Self::BySex => ("`${sex}` of ${patients} and each ", r#"patients[name]["${sex}"], analyte"#),
        };
        let if_spread = |text| if self == Self::Spread { text } else { "" };
        terms.set("header", self.header());
        terms.set_passage("group", group);
        terms.set_passage("sd_import", if_spread(", stdev"));
        terms.set_passage("sd", if_spread(", stdev(values)"));
        let sd = if_spread(" `sd` is their sample standard deviation (n - 1).");
        terms.fill(&format!(
            "Clean the lab results in ${{results}} as ${{handbook}} says, to get at most one value for each \
             patient and analyte. Write ${{output}} with exactly the columns ${{header}}, and a row for each \
             {each}analyte. `patients` counts those who have a value, and `mean` is the mean of their \
             values, in the standard unit.{sd} Keep at least 6 significant digits."
        ))
    }

    /// A variance is divided by the count less `lost_freedom`.
    fn answer(self, cohort: &Cohort, policy: &Policy, lost_freedom: f64) -> String {
        let mut groups = BTreeMap::<&str, [Vec<f64>; ASSAYS]>::new();
        for patient in &cohort.patients {
            let group = match self {
                Self::Spread => "",
                Self::ByWard => patient.ward,
                Self::BySex => patient.sex,
            };
            let columns = groups.entry(group).or_default();
            for (column, value) in columns.iter_mut().zip(patient_values(cohort, patient, policy)) {
                column.extend(value);
            }
        }
        let mut lines = Vec::new();
        for (group, columns) in groups {
            for (assay, values) in cohort.assays.iter().zip(columns).filter(|(_, values)| !values.is_empty())
            {
                let count = values.len() as f64;
                let mean = values.iter().sum::<f64>() / count;
                let cells = format!("{},{count},{mean:.7}", assay.analyte.name);
                if self == Self::Spread {
                    let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
                    lines.push(format!(
                        "{cells},{:.7}",
                        libm::sqrt(squares / (count - lost_freedom).max(1.0))
                    ));
                } else {
                    lines.push(format!("{group},{cells}"));
                }
            }
        }
        csv_text(self.header(), lines)
    }
}

fn write_results(
    cohort: &Cohort,
    policy: &Policy,
    stream: &mut Stream,
    terms: &mut Terms,
    files: &mut Files,
) {
    let mut rows = Vec::new();
    for specimen in cohort.patients.iter().flat_map(|patient| &patient.specimens) {
        rows.extend(specimen.reports.iter().map(|report| (specimen.number, report)));
    }
    rows.sort_by_key(|(_, report)| report.position);
    let value = |(_, report): &(u32, &Report)| {
        let spelling = report.cell.spelling();
        if report.is_censored { format!("<{spelling}") } else { spelling }
    };
    let status = |(_, report): &(u32, &Report)| match report.status {
        Status::Final => "final",
        Status::Preliminary => "preliminary",
        Status::Cancelled => "cancelled",
    };
    let (has_repeats, has_dilutions) = (policy.repeats != Repeats::All, policy.dilution != Dilution::None);
    Sheet::new("results", &["results", "lis_export", "observations"])
        .column("value", &["result", "reading", "reported"], value)
        .column("specimen", &["specimen_id", "tube", "accession"], |(number, _)| format!("S{number}"))
        .column("analyte", &["analyte", "test", "assay"], |(_, report)| {
            cohort.assays[report.assay].analyte.name
        })
        .column_if(has_repeats, "revision", &["revision", "version"], |(_, report)| report.revision)
        .column_if(policy.statuses != Statuses::All, "status", &["status", "state"], status)
        .column_if(has_dilutions, "dilution", &["dil", "predilution"], |(_, report)| report.dilution)
        .write(&rows, stream, terms, files);
}

/// The specimens and the patients.
fn write_people(cohort: &Cohort, policy: &Policy, stream: &mut Stream, terms: &mut Terms, files: &mut Files) {
    // The study begins in a month of 31 days, and ends in the next.
    let (year, month) = (stream.range(2016..=2025), stream.pick(&[1, 3, 5, 7, 8, 10]));
    let date = |day: i32| format!("{year}-{:02}-{:02}", month + day / 31, day % 31 + 1);
    let mut rows = Vec::new();
    for patient in &cohort.patients {
        rows.extend(patient.specimens.iter().map(|specimen| (patient.number, specimen)));
    }
    rows.sort_by_key(|(_, specimen)| specimen.number);
    let (has_hemolysis, has_fasting) =
        (policy.hemolysis != Hemolysis::Ignored, policy.fasting != Fasting::Ignored);
    let has_labs = policy.calibration != Calibration::None;
    Sheet::new("specimens", &["specimens", "samples", "collections"])
        .column("specimen", &[], |(_, specimen): &(u32, &Specimen)| format!("S{}", specimen.number))
        .column("patient", &["patient_id", "subject", "mrn"], |(number, _)| format!("P{number}"))
        .column("taken", &["taken_on", "collected", "draw_date"], |(_, specimen)| date(specimen.day))
        .column_if(has_labs, "lab", &["lab", "bench"], |(_, specimen)| LABS[specimen.lab])
        .column_if(has_hemolysis, "hemolysis", &["hemolysis", "h_index"], |(_, specimen)| specimen.hemolysis)
        .column_if(has_fasting, "fasted", &["fasted_h", "since_meal_h"], |(_, specimen)| {
            specimen.fasted_hours
        })
        .write(&rows, stream, terms, files);
    let withdrawn = |patient: &Patient| patient.withdrawn.map(date).unwrap_or_default();
    let has_window = policy.window != Window::Any;
    Sheet::new("patients", &["patients", "enrolment", "subjects"])
        .column("patient", &[], |patient: &Patient| format!("P{}", patient.number))
        .column("ward", &["ward"], |patient| patient.ward)
        .column("sex", &["sex"], |patient| patient.sex)
        .column_if(has_window, "admitted", &["admitted", "admission"], |patient| date(patient.admitted))
        .column_if(policy.consent != Consent::Ignored, "withdrawn", &["withdrawal", "consent_end"], withdrawn)
        .write(&cohort.patients, stream, terms, files);
}

/// The analytes, their other units and their calibrations.
fn write_assays(cohort: &Cohort, policy: &Policy, stream: &mut Stream, terms: &mut Terms, files: &mut Files) {
    let assays = stream.sample(&Vec::from_iter(&cohort.assays), ASSAYS);
    let has_hemolysis = policy.hemolysis != Hemolysis::Ignored;
    Sheet::new("analytes", &["analytes", "ranges", "test_menu"])
        .column("analyte", &[], |assay: &&Assay| assay.analyte.name)
        .column("unit", &["unit", "standard_unit"], |assay| assay.analyte.unit)
        .column("low", &["low", "valid_min"], |assay| assay.analyte.low)
        .column("high", &["high", "valid_max"], |assay| assay.analyte.high)
        .column_if(has_hemolysis, "hemolysis_limit", &["h_limit", "h_cutoff"], |assay| assay.hemolysis_limit)
        .write(&assays, stream, terms, files);
    let (mut units, mut lines) = (Vec::new(), Vec::new());
    for assay in assays {
        units.extend((0..assay.factors.len()).map(|place| (assay, place)));
        lines.extend((0..LABS.len()).map(|lab| (assay, lab)));
    }
    Sheet::new("conversions", &["conversions", "other_units", "factors"])
        .column("analyte", &[], |(assay, _): &(&Assay, usize)| assay.analyte.name)
        .column("other_unit", &["alt_unit", "other_unit"], |&(assay, place)| {
            assay.analyte.alternatives[place].0
        })
        .column("factor", &["factor", "multiplier"], |&(assay, place)| assay.factors[place])
        .write(&units, stream, terms, files);
    if policy.calibration != Calibration::None {
        Sheet::new("calibrations", &["calibrations", "method_comparison", "bias"])
            .column("analyte", &[], |(assay, _): &(&Assay, usize)| assay.analyte.name)
            .column("lab", &[], |&(_, lab)| LABS[lab])
            .column("slope", &["slope", "gain"], |&(assay, lab)| assay.lines[lab].slope)
            .column("intercept", &["intercept", "offset"], |&(assay, lab)| assay.lines[lab].intercept)
            .write(&lines, stream, terms, files);
    }
}
