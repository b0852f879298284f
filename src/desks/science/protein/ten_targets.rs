//! The levels whose rules are fixed: ten targets' fold changes and Welch p-values.

use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::LN_2;

use super::averages::{log2_of_linear_mean, mean, median};
use super::study::{Row, Sample, Study};
use super::welch::{MIN_P_VALUE, Summary, pooled_p_value, welch_p_value};
use crate::desks::Draw;
use crate::desks::drawn::Terms;
use crate::desks::science::decoys::decoys_at_level;
use crate::desks::table::csv_text;
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Decoy, Instance};

const PREPARATION: &str = "\
Prepare expression.csv in this order. Zero means missing: every median, mean and test skips missing values.
1. Leave out the samples whose qc is fail.
2. Take log2 of the intensities.
3. From each sample's log2 values, subtract their median over all rows of the file, repeated rows included.
4. Where a protein_id has several rows, average them within each sample.
";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Sound,
    DividedLogMeans,
    PooledVariance,
    LinearMeans,
    OneSided,
    Reversed,
    ByPosition,
    PopulationVariance,
    BatchesCentred,
    EveryProtein,
    PowerOfE,
    LoggedTwice,
    Normalised,
    OnlyCompleteProteins,
    KeptFailed,
    KeptZeros,
    NaturalLog,
    Unnormalised,
    TargetMedians,
    MediansAfterMerging,
    FirstRepeat,
    LinearRepeats,
    LastRepeat,
    MeanCentred,
    ZerosInMedians,
}

/// Each wrong method, after the level from which it applies.
const WRONG_METHODS: [(u8, Method, &str); 22] = [
    (1, Method::DividedLogMeans, "divided the log means"),
    (1, Method::PooledVariance, "pooled the variances"),
    (1, Method::LinearMeans, "averaged each group before taking logarithms"),
    (1, Method::OneSided, "ran a one-sided test"),
    (1, Method::Reversed, "subtracted treated from control"),
    (1, Method::ByPosition, "matched samples to columns by position"),
    (1, Method::PopulationVariance, "divided the variances by n"),
    (1, Method::BatchesCentred, "corrected for the batches"),
    (1, Method::EveryProtein, "reported proteins that are no targets"),
    (1, Method::PowerOfE, "raised e to the log2 fold change"),
    (2, Method::OnlyCompleteProteins, "dropped the proteins that have a zero"),
    (2, Method::KeptFailed, "kept the failed samples"),
    (2, Method::KeptZeros, "kept the zeros, as log2(x + 1)"),
    (2, Method::NaturalLog, "took natural logarithms"),
    (3, Method::Unnormalised, "skipped the median normalisation"),
    (3, Method::TargetMedians, "normalised on the targets alone"),
    (3, Method::MediansAfterMerging, "averaged repeated rows before normalising"),
    (3, Method::FirstRepeat, "kept only the first of repeated rows"),
    (3, Method::LinearRepeats, "averaged repeated rows on the linear scale"),
    (3, Method::LastRepeat, "kept only the last of repeated rows"),
    (3, Method::MeanCentred, "normalised by each sample's mean"),
    (3, Method::ZerosInMedians, "counted the zeros in the medians"),
];

struct Change {
    protein: u32,
    log2_fc: f64,
    fold_change: f64,
    p_value: f64,
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let level = draw.level;
    let study = Study::draw(&mut draw.stream, level, draw.knobs.rows);
    let sound = changes(&study, level, Method::Sound);
    if sound.iter().any(|change| change.p_value < MIN_P_VALUE) {
        return None;
    }
    let answer_by = |method| table(&changes(&study, level, method));
    let mut decoys = decoys_at_level(level, &WRONG_METHODS, answer_by);
    if level == 1 {
        decoys.push(Decoy::new("took logarithms of log2 intensities", answer_by(Method::LoggedTwice)));
    }
    if level <= 2 {
        decoys.push(Decoy::new("normalised by each sample's median", answer_by(Method::Normalised)));
    }
    let mut files = study.files(level);
    if level >= 3 {
        files.insert("README.txt".into(), PREPARATION);
    }
    let columns = vec![
        Field::number("log2_fc", Tolerance::Absolute(0.005)),
        Field::number("fold_change", Tolerance::Relative(0.005)),
        Field::number("p_value", Tolerance::Relative(0.01)),
    ];
    let output = OutputFile::table("fold_changes.csv", vec![Field::text("protein_id")], columns);
    let instance = Instance::job(instruction(level), files, output, table(&sound), decoys);
    Some(instance.worked_in_shell(include_str!("ten_targets.py.in"), &code(level)))
}

/// The parts of the worked solution that differ by level.
fn code(level: u8) -> Terms {
    let from = |first: u8, code: &'static str| if level >= first { code } else { "" };
    let mut terms = Terms::default();
    terms.set_passage(
        "quality",
        from(2, r#"samples = [sample for sample in samples if sample["qc"] != "fail"]"#),
    );
    terms.set_passage("logarithms", from(2, "values = np.log2(np.where(values > 0, values, np.nan))"));
    terms.set_passage("normalised", from(3, "values -= np.nanmedian(values, axis=0)"));
    let merged = if level >= 3 { "np.ma.masked_invalid(own).mean(axis=0).filled(np.nan)" } else { "own[0]" };
    terms.set_passage("merged", merged);
    terms.set_passage("welch", include_str!("welch.py.in").trim_end());
    terms
}

fn instruction(level: u8) -> String {
    let (scale, qc) = if level == 1 { ("log2", "") } else { ("linear", ",qc") };
    let preparation = match level {
        1 => "Do not normalise.",
        2 => "Leave out samples whose qc is fail, skip zeros as missing, and take log2. Do not normalise.",
        _ => "Prepare log2 values as README.txt says.",
    };
    format!(
        "expression.csv has protein_id and a column of {scale} intensities per sample. samples.csv \
         (sample,group,batch{qc}) marks each control or treated; ignore batch. {preparation} For each \
         protein in targets.txt, log2_fc is the treated mean minus the control mean of its log2 values, \
         fold_change is 2^log2_fc, and p_value is from a two-sided Welch t-test on those values. Write \
         fold_changes.csv with exactly the columns protein_id,log2_fc,fold_change,p_value, to at least 4 \
         significant digits."
    )
}

fn table(changes: &[Change]) -> String {
    let line = |&Change { protein, log2_fc, fold_change, p_value }| {
        format!("P{protein},{log2_fc:.6},{fold_change:.6e},{p_value:.6e}")
    };
    csv_text("protein_id,log2_fc,fold_change,p_value", changes.iter().map(line))
}

fn changes(study: &Study, level: u8, method: Method) -> Vec<Change> {
    let samples = if method == Method::ByPosition { study.sheet() } else { study.samples.clone() };
    let is_normalised = level >= 3 || method == Method::Normalised;
    let centres = if is_normalised { centres(study, method) } else { vec![0.0; samples.len()] };
    let is_used = |column: usize| samples[column].passed || method == Method::KeptFailed;
    let mut proteins = study.targets.clone();
    if method == Method::EveryProtein {
        proteins = Vec::from_iter(BTreeSet::from_iter(study.rows.iter().map(|row| row.protein)));
    }
    let mut changes = Vec::new();
    for protein in proteins {
        let rows = Vec::from_iter(study.rows.iter().filter(|row| row.protein == protein));
        let mut values = Vec::new();
        for column in (0..samples.len()).filter(|&column| is_used(column)) {
            values.extend(
                merged(&rows, column, method).map(|value| (samples[column], value - centres[column])),
            );
        }
        if method == Method::OnlyCompleteProteins && rows.iter().any(|row| row.log2.contains(&None)) {
            continue;
        }
        if method == Method::BatchesCentred {
            centre_batches(study, &mut values);
        }
        let group = |treated: bool| {
            Vec::from_iter(
                values.iter().filter(|(sample, _)| sample.treated == treated).map(|&(_, value)| value),
            )
        };
        changes.push(compare(protein, &group(true), &group(false), method));
    }
    changes
}

fn centre_batches(study: &Study, values: &mut [(Sample, f64)]) {
    for batch in [1, 2] {
        let is_in_batch = |sample: &Sample| study.batch_of(sample.number) == batch;
        let own =
            Vec::from_iter(values.iter().filter(|(sample, _)| is_in_batch(sample)).map(|&(_, value)| value));
        for (_, value) in values.iter_mut().filter(|(sample, _)| is_in_batch(sample)) {
            *value -= mean(&own);
        }
    }
}

/// What normalising subtracts from each column.
fn centres(study: &Study, method: Method) -> Vec<f64> {
    let mut rows = Vec::from_iter(&study.rows);
    let mut repeats = BTreeMap::<u32, Vec<&Row>>::new();
    match method {
        Method::Unnormalised => return vec![0.0; study.samples.len()],
        Method::TargetMedians => rows.retain(|row| study.targets.contains(&row.protein)),
        Method::MediansAfterMerging => {
            rows.iter().for_each(|row| repeats.entry(row.protein).or_default().push(row));
        }
        _ => {}
    }
    let centre = |column: usize| {
        let values: Vec<f64> = match method {
            Method::MediansAfterMerging => {
                repeats.values().filter_map(|rows| merged(rows, column, method)).collect()
            }
            Method::ZerosInMedians => rows.iter().map(|row| row.log2[column].unwrap_or(0.0)).collect(),
            _ => rows.iter().filter_map(|row| row.log2[column]).collect(),
        };
        if method == Method::MeanCentred { mean(&values) } else { median(values) }
    };
    (0..study.samples.len()).map(centre).collect()
}

/// One protein's log2 value in one sample, from all of its rows.
fn merged(rows: &[&Row], column: usize, method: Method) -> Option<f64> {
    let rows = match method {
        Method::FirstRepeat => &rows[..1],
        Method::LastRepeat => &rows[rows.len() - 1..],
        _ => rows,
    };
    let missing = (method == Method::KeptZeros).then_some(0.0);
    let values = Vec::from_iter(rows.iter().filter_map(|row| row.log2[column].or(missing)));
    (!values.is_empty()).then(|| match method {
        Method::LinearRepeats => log2_of_linear_mean(&values),
        Method::LoggedTwice => libm::log2(mean(&values)),
        _ => mean(&values),
    })
}

fn compare(protein: u32, treated_values: &[f64], control_values: &[f64], method: Method) -> Change {
    let (treated, control) = (Summary::of(treated_values), Summary::of(control_values));
    let log2_fc = match method {
        // Normalised means can differ in sign, and a decoy must stay readable.
        Method::DividedLogMeans => libm::log2((treated.mean / control.mean).abs()),
        Method::LinearMeans => log2_of_linear_mean(treated_values) - log2_of_linear_mean(control_values),
        Method::Reversed => control.mean - treated.mean,
        Method::NaturalLog => (treated.mean - control.mean) * LN_2,
        _ => treated.mean - control.mean,
    };
    let p_value = match method {
        Method::PooledVariance => pooled_p_value(treated, control),
        Method::PopulationVariance => welch_p_value(treated.of_population(), control.of_population()),
        Method::OneSided => welch_p_value(treated, control) / 2.0,
        _ => welch_p_value(treated, control),
    };
    let fold_change = if method == Method::PowerOfE { libm::exp(log2_fc) } else { libm::exp2(log2_fc) };
    Change { protein, log2_fc, fold_change, p_value }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two control samples, two treated, and a treated one that failed. Protein 1 is the target.
    fn study(rows: &[(u32, [f64; 5])]) -> Study {
        let samples = (1..=5).map(|number| Sample { number, treated: number > 2, passed: number < 5 });
        let row = |&(protein, log2): &(u32, [f64; 5])| Row {
            protein,
            log2: log2.iter().map(|&value| (value > 0.0).then_some(value)).collect(),
        };
        Study { samples: samples.collect(), rows: rows.iter().map(row).collect(), targets: vec![1] }
    }

    #[test]
    fn a_failed_sample_is_left_out() {
        // t² is 2 on two degrees of freedom, so p is 1 - sqrt(1/2).
        let text = table(&changes(&study(&[(1, [19.0, 21.0, 21.0, 23.0, 30.0])]), 2, Method::Sound));
        assert_eq!(text.lines().nth(1), Some("P1,2.000000,4.000000e0,2.928932e-1"));
    }

    #[test]
    fn medians_count_every_row_and_repeats_skip_what_is_missing() {
        let study = study(&[
            (1, [20.0, 21.0, 25.0, 26.0, 9.0]),
            (2, [10.0, 10.0, 11.0, 11.0, 9.0]),
            (1, [22.0, 0.0, 27.0, 28.0, 9.0]),
            (3, [12.0, 12.0, 13.0, 13.0, 9.0]),
        ]);
        assert_eq!(centres(&study, Method::Sound), [16.0, 12.0, 19.0, 19.5, 9.0]);
        // The control values are 5 and 9, and the treated 7 and 7.5.
        assert_eq!(changes(&study, 3, Method::Sound)[0].log2_fc, 0.25);
    }
}
