//! Draws a proteomics study and writes its files.

use crate::desks::table::csv_text;
use crate::task::{Files, Stream};

const CHANGED_PROTEINS: usize = 20;
const TARGETS: usize = 10;
/// The targets begin among the changed proteins and end past them, so that some show no effect.
const FIRST_TARGET: usize = CHANGED_PROTEINS - 7;
const REPEATED_TARGETS: usize = 4;
const REPEATED_OTHERS: usize = 12;
/// That a row misses one value of a group. No row misses more, so each group keeps at least four.
const MISSING_CHANCE: f64 = 0.3;
const FAILED_NOISE: f64 = 1.5;

#[derive(Clone, Copy)]
pub struct Sample {
    /// Its name's number, and its place in the sample sheet from 1.
    pub number: usize,
    pub treated: bool,
    pub passed: bool,
}

pub struct Row {
    pub protein: u32,
    /// One a sample, already rounded as the table shows it. `None` is missing.
    pub log2: Vec<Option<f64>>,
}

pub struct Study {
    /// In the order of the table's columns.
    pub samples: Vec<Sample>,
    pub rows: Vec<Row>,
    pub targets: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Protein {
    id: u32,
    baseline: f64,
    effect: f64,
    /// Of the control group, then of the treated.
    noise: [f64; 2],
}

impl Study {
    pub fn draw(stream: &mut Stream, level: u8, row_count: usize) -> Self {
        let samples = draw_samples(stream, level);
        let group_loading = signed(stream, 0.4, 0.9);
        let loadings = Vec::from_iter(samples.iter().map(|sample| match level {
            1 | 2 => 0.0,
            _ => stream.range(-0.4..=0.4) + if sample.treated { group_loading } else { 0.0 },
        }));

        let repeats = if level >= 3 { REPEATED_TARGETS + REPEATED_OTHERS } else { 0 };
        let mut proteins = draw_proteins(stream, row_count - repeats);
        let (targets, others) = proteins[FIRST_TARGET..].split_at(TARGETS);
        let mut target_ids = Vec::from_iter(targets.iter().map(|protein| protein.id));
        stream.shuffle(&mut target_ids);
        if level >= 3 {
            let repeated = [stream.sample(targets, REPEATED_TARGETS), stream.sample(others, REPEATED_OTHERS)];
            for protein in repeated.concat() {
                proteins.push(Protein { baseline: protein.baseline + signed(stream, 0.3, 1.0), ..protein });
            }
        }
        stream.shuffle(&mut proteins);
        let rows = proteins.iter().map(|protein| draw_row(stream, protein, &samples, &loadings, level));
        let mut study = Self { rows: rows.collect(), samples, targets: target_ids };
        if level >= 3 {
            study.make_counts_odd();
        }
        study
    }

    /// The median of an odd count is one of the values, so it is the same before and after taking logarithms.
    fn make_counts_odd(&mut self) {
        for column in 0..self.samples.len() {
            let count = self.rows.iter().filter(|row| row.log2[column].is_some()).count();
            let is_spare = |row: &&mut Row| !self.targets.contains(&row.protein) && !row.log2.contains(&None);
            if let Some(row) = self.rows.iter_mut().find(is_spare).filter(|_| count % 2 == 0) {
                row.log2[column] = None;
            }
        }
    }

    pub fn files(&self, level: u8) -> Files {
        let header = (self.samples.iter())
            .fold("protein_id".to_owned(), |header, sample| format!("{header},S{:02}", sample.number));
        let cell = |log2: &Option<f64>| match log2 {
            Some(log2) if level == 1 => format!("{log2:.3}"),
            Some(log2) => (libm::exp2(*log2).round() as u64).to_string(),
            None => "0".into(),
        };
        let rows = (self.rows.iter()).map(|row| {
            row.log2.iter().fold(format!("P{}", row.protein), |line, log2| line + "," + &cell(log2))
        });
        let sheet = self.sheet().into_iter().map(|Sample { number, treated, passed }| {
            let group = if treated { "treated" } else { "control" };
            let qc = match (level, passed) {
                (1, _) => "",
                (_, true) => ",pass",
                (_, false) => ",fail",
            };
            format!("S{number:02},{group},B{}{qc}", self.batch_of(number))
        });
        let sheet_header = if level == 1 { "sample,group,batch" } else { "sample,group,batch,qc" };
        Files::from([
            ("expression.csv".into(), csv_text(&header, rows)),
            ("samples.csv".into(), csv_text(sheet_header, sheet)),
            ("targets.txt".into(), self.targets.iter().map(|id| format!("P{id}\n")).collect()),
        ])
    }

    /// 1 or 2.
    pub fn batch_of(&self, sample_number: usize) -> usize {
        1 + 2 * (sample_number - 1) / self.samples.len()
    }

    /// The samples in the order of the sample sheet.
    pub fn sheet(&self) -> Vec<Sample> {
        let mut sheet = self.samples.clone();
        sheet.sort_by_key(|sample| sample.number);
        sheet
    }
}

fn draw_samples(stream: &mut Stream, level: u8) -> Vec<Sample> {
    // With groups of one size, pooling the variance would leave the t statistic as it is.
    let smaller = stream.range(5..=7);
    let mut sizes = [smaller, smaller + stream.range(2..=4)];
    stream.shuffle(&mut sizes);
    let mut kinds = [vec![(false, true); sizes[0]], vec![(true, true); sizes[1]]].concat();
    if level >= 2 {
        kinds.extend([(false, false), (true, false)]);
    }
    stream.shuffle(&mut kinds);
    let mut samples = Vec::from_iter((1..).zip(kinds).map(|(number, (treated, passed))| Sample {
        number,
        treated,
        passed,
    }));
    stream.shuffle(&mut samples);
    samples
}

/// The changed proteins come first.
fn draw_proteins(stream: &mut Stream, count: usize) -> Vec<Protein> {
    let mut ids = Vec::from_iter((0..count as u32).map(|slot| 10_000 + 400 * slot + stream.range(0..=399)));
    stream.shuffle(&mut ids);
    let protein = |(index, id)| Protein {
        id,
        baseline: stream.range(18.0..=28.0),
        effect: if index < CHANGED_PROTEINS { signed(stream, 0.5, 2.5) } else { 0.0 },
        noise: [stream.range(0.2..=0.5), stream.range(0.2..=0.5)],
    };
    ids.into_iter().enumerate().map(protein).collect()
}

fn draw_row(stream: &mut Stream, protein: &Protein, samples: &[Sample], loadings: &[f64], level: u8) -> Row {
    let measure = |(sample, loading): (&Sample, &f64)| {
        let noise = if sample.passed { protein.noise[usize::from(sample.treated)] } else { FAILED_NOISE };
        let effect = if sample.treated { protein.effect } else { 0.0 };
        let log2 = protein.baseline + effect + loading + noise * stream.normal();
        Some(if level == 1 { (log2 * 1e3).round() / 1e3 } else { libm::log2(libm::exp2(log2).round()) })
    };
    let mut log2 = Vec::from_iter(samples.iter().zip(loadings).map(measure));
    for treated in [false, true] {
        if level >= 2 && stream.chance(MISSING_CHANCE) {
            let group =
                Vec::from_iter((0..samples.len()).filter(|&column| samples[column].treated == treated));
            log2[stream.pick(&group)] = None;
        }
    }
    Row { protein: protein.id, log2 }
}

pub fn signed(stream: &mut Stream, least: f64, most: f64) -> f64 {
    stream.pick(&[-1.0, 1.0]) * stream.range(least..=most)
}
