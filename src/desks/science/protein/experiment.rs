//! Draws an experiment for the levels whose rules are drawn. What a rule speaks of is common and comes at
//! random places, among the targets as among the rest.

use super::rules::{Batches, Faint, Mislabelled, Policy, Quality, Repeats};
use super::study::signed;
use crate::task::Stream;

/// Each is also the heading of the sample's column of intensities.
pub static SAMPLE_NAMES: [&str; 26] = [
    "S01", "S02", "S03", "S04", "S05", "S06", "S07", "S08", "S09", "S10", "S11", "S12", "S13", "S14", "S15",
    "S16", "S17", "S18", "S19", "S20", "S21", "S22", "S23", "S24", "S25", "S26",
];
const PATHWAYS: [&str; 8] =
    ["apoptosis", "autophagy", "cell_cycle", "dna_repair", "glycolysis", "lipolysis", "ribosome", "splicing"];
pub const BATCHES: usize = 3;
/// The log2 intensity around which the limits of quantification lie, well below every protein's baseline.
const FAINT_LOG2: f64 = 11.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grade {
    Pass,
    Warn,
    Fail,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Regular,
    Contaminant,
    SiteOnly,
}

pub struct Sample {
    /// As the sample sheet says, which is wrong for a mislabelled sample.
    pub is_treated: bool,
    pub is_mislabelled: bool,
    pub grade: Grade,
    pub batch: usize,
    pub load_ug: f64,
    /// The limit of quantification, as an intensity.
    pub loq: u32,
    /// How much more of every protein the instrument saw, in log2.
    loading: f64,
}

pub struct Row {
    pub peptides: u8,
    /// One a sample, of an intensity that is rounded as the table shows it. `None` is missing.
    pub log2: Vec<Option<f64>>,
}

pub struct Protein {
    pub id: u32,
    pub kind: Kind,
    pub pathway: &'static str,
    /// No two have the same count of peptides.
    pub rows: Vec<Row>,
}

pub struct Experiment {
    pub peptide_limit: u8,
    /// How many missing values a group may have, and both together.
    pub group_gaps: usize,
    pub total_gaps: usize,
    /// Its proteins are the targets.
    pub pathway: &'static str,
    /// In the order of `SAMPLE_NAMES`.
    pub samples: Vec<Sample>,
    pub proteins: Vec<Protein>,
}

impl Experiment {
    /// The data has only what the rules of `policy` explain.
    pub fn draw(stream: &mut Stream, row_count: usize, policy: &Policy) -> Self {
        let group_gaps = stream.range(1..=2);
        let mut experiment = Self {
            peptide_limit: stream.range(2..=3),
            group_gaps,
            total_gaps: group_gaps + 2,
            pathway: stream.pick(&PATHWAYS),
            samples: draw_samples(stream, policy),
            proteins: Vec::new(),
        };
        let pathways = stream.sample(&PATHWAYS, PATHWAYS.len());
        let mut slots = Vec::from_iter(0..row_count as u32);
        stream.shuffle(&mut slots);
        let mut rows_left = row_count;
        while rows_left > 0 {
            let place = experiment.proteins.len();
            let count =
                if policy.repeats == Repeats::First { 1 } else { stream.pick(&[1, 1, 1, 1, 2, 2, 3]) };
            let kind = match stream.range(0..=9) {
                0 if policy.drops_kinds() => Kind::Contaminant,
                1 if policy.drops_kinds() => Kind::SiteOnly,
                _ => Kind::Regular,
            };
            let rows = experiment.draw_rows(stream, rows_left.min(count), policy);
            rows_left -= rows.len();
            let id = 10_000 + 150 * slots[place] + stream.range(0..=149);
            experiment.proteins.push(Protein { id, kind, pathway: pathways[place % pathways.len()], rows });
        }
        experiment.proteins.sort_by_key(|protein| protein.id);
        experiment
    }

    pub fn targets(&self) -> impl Iterator<Item = &Protein> {
        self.proteins.iter().filter(|protein| protein.pathway == self.pathway)
    }

    fn draw_rows(&self, stream: &mut Stream, count: usize, policy: &Policy) -> Vec<Row> {
        let baseline = stream.range(FAINT_LOG2 + 3.0..=FAINT_LOG2 + 9.0);
        let effect = if stream.chance(0.5) { signed(stream, 0.3, 1.1) } else { 0.0 };
        let noise = [stream.range(0.25..=0.55), stream.range(0.25..=0.55)];
        let batch_spread = if policy.batches == Batches::Ignored { 0.0 } else { 0.4 };
        let batch_shifts = [(); BATCHES].map(|()| batch_spread * stream.normal());
        let mut rows = Vec::new();
        for peptides in stream.sample(&[1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 14, 18], count) {
            let level = baseline + stream.range(-0.5..=0.5);
            let mut intensities = Vec::new();
            for sample in &self.samples {
                let is_treated = sample.is_treated != sample.is_mislabelled;
                let expected = level + sample.loading + batch_shifts[sample.batch];
                let log2 = expected + noise[usize::from(is_treated)] * stream.normal();
                intensities.push(libm::exp2(if is_treated { log2 + effect } else { log2 }));
            }
            // A lone faint value would be trimmed as an outlier, whatever the rule made of it.
            let faint_count = if policy.faint == Faint::Kept { 0 } else { stream.pick(&[0, 0, 0, 1, 2, 3]) };
            for _ in 0..faint_count {
                let column = stream.range(0..=intensities.len() - 1);
                intensities[column] = f64::from(self.samples[column].loq) * stream.range(0.1..=0.9);
            }
            let mut log2 =
                Vec::from_iter(intensities.iter().map(|intensity| Some(libm::log2(intensity.round()))));
            for is_treated in [false, true] {
                let group = Vec::from_iter(
                    (0..log2.len()).filter(|&column| self.samples[column].is_treated == is_treated),
                );
                let gaps = stream.pick(&[0, 0, 0, 1, 1, 2, 3, 4]);
                for column in stream.sample(&group, gaps) {
                    log2[column] = None;
                }
            }
            rows.push(Row { peptides, log2 });
        }
        rows
    }
}

fn draw_samples(stream: &mut Stream, policy: &Policy) -> Vec<Sample> {
    // With groups of one size, pooling the variance would leave the t statistic as it is.
    let treated_count = stream.pick(&[11, 12, 14, 15]);
    let group_loading = signed(stream, 0.3, 0.7);
    let mut samples = Vec::new();
    for place in 0..SAMPLE_NAMES.len() {
        let is_treated = place < treated_count;
        let loading = stream.range(-0.4..=0.4) + if is_treated { group_loading } else { 0.0 };
        samples.push(Sample {
            is_treated,
            is_mislabelled: false,
            grade: Grade::Pass,
            batch: place % BATCHES,
            load_ug: (200.0 * libm::exp2(loading + 0.1 * stream.normal())).round() / 10.0,
            loq: libm::exp2(FAINT_LOG2 + stream.range(-0.5..=0.5)) as u32,
            loading,
        });
    }
    stream.shuffle(&mut samples);
    if policy.quality != Quality::Ignored {
        let third = stream.pick(&[Grade::Pass, Grade::Warn, Grade::Fail]);
        for (sample, grade) in samples.iter_mut().zip([Grade::Fail, Grade::Warn, third]) {
            sample.grade = grade;
        }
    }
    if policy.mislabelled != Mislabelled::Ignored {
        for sample in samples.iter_mut().rev().take(2) {
            (sample.is_treated, sample.is_mislabelled) = (!sample.is_treated, true);
        }
    }
    stream.shuffle(&mut samples);
    samples
}
