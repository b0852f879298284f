//! Applies a policy to an experiment.

use super::averages::{log2_of_linear_mean, mean, median};
use super::experiment::{BATCHES, Experiment, Grade, Kind, Protein, Row};
use super::rules::{
    Adjustment, Batches, Centre, Coverage, Estimate, Faint, Imputation, Mislabelled, Outliers, Peptides,
    Policy, Quality, Repeats, Slip, Test,
};
use super::welch::{Summary, pooled_p_value, welch_p_value};

/// With fewer values than this, what is left of a group after its outliers has no variance.
const MIN_GROUP: usize = 4;

pub struct Change {
    pub protein: u32,
    pub log2_fc: f64,
    pub p_value: f64,
}

/// A sample that the policy uses.
struct Column {
    /// Its place in `Experiment::samples`.
    place: usize,
    is_treated: bool,
    batch: usize,
    log2_loq: f64,
    /// `None` if no row is left to normalise by, so that the sample has no values.
    centre: Option<f64>,
}

pub struct Analysis<'a> {
    experiment: &'a Experiment,
    policy: &'a Policy,
    columns: Vec<Column>,
}

impl<'a> Analysis<'a> {
    pub fn new(experiment: &'a Experiment, policy: &'a Policy) -> Self {
        let mut columns = Vec::new();
        for (place, sample) in experiment.samples.iter().enumerate() {
            let is_sound = match policy.quality {
                Quality::Ignored => true,
                Quality::NotFailed => sample.grade != Grade::Fail,
                Quality::OnlyPassed => sample.grade == Grade::Pass,
            };
            if !is_sound || (sample.is_mislabelled && policy.mislabelled == Mislabelled::LeftOut) {
                continue;
            }
            let is_moved = sample.is_mislabelled && policy.mislabelled == Mislabelled::Moved;
            let (is_treated, log2_loq) = (sample.is_treated != is_moved, libm::log2(sample.loq.into()));
            columns.push(Column { place, is_treated, batch: sample.batch, log2_loq, centre: None });
        }
        let mut analysis = Self { experiment, policy, columns };
        for (column, centre) in analysis.centres().into_iter().enumerate() {
            analysis.columns[column].centre = centre;
        }
        analysis
    }

    /// The targets' changes, and whether each target that no rule drops had enough values to be among them.
    pub fn changes(&self) -> (Vec<Change>, bool) {
        let (mut changes, mut is_complete) = (Vec::new(), true);
        for protein in self.experiment.targets() {
            let rows = Vec::from_iter(protein.rows.iter().filter(|row| self.keeps(protein, row)));
            if rows.is_empty() {
                continue;
            }
            let mut values = Vec::from_iter(self.columns.iter().map(|column| self.merged(&rows, column)));
            if !self.is_covered(&values) {
                continue;
            }
            if [true, false].iter().any(|&is_treated| self.group(&values, is_treated).len() < MIN_GROUP) {
                is_complete = false;
                continue;
            }
            self.impute(&mut values);
            self.centre_batches(&mut values);
            let [treated, control] =
                [true, false].map(|is_treated| self.without_outliers(self.group(&values, is_treated)));
            let (log2_fc, p_value) = (self.estimate(&treated, &control), self.p_value(&treated, &control));
            changes.push(Change { protein: protein.id, log2_fc, p_value });
        }
        (changes, is_complete)
    }

    fn slips(&self, slip: Slip) -> bool {
        self.policy.slip == Some(slip)
    }

    fn keeps(&self, protein: &Protein, row: &Row) -> bool {
        let is_wanted = match protein.kind {
            Kind::Regular => true,
            Kind::Contaminant => !self.policy.drops_contaminants,
            Kind::SiteOnly => !self.policy.drops_site_only,
        };
        let has_evidence = match self.policy.peptides {
            Peptides::Ignored => true,
            Peptides::AtLeastLimit => row.peptides >= self.experiment.peptide_limit,
            Peptides::AboveLimit => row.peptides > self.experiment.peptide_limit,
        };
        is_wanted && has_evidence
    }

    /// A row's log2 value before it is normalised.
    fn value(&self, row: &Row, column: &Column) -> Option<f64> {
        let Some(log2) = row.log2[column.place] else { return self.slips(Slip::KeptZeros).then_some(0.0) };
        match self.policy.faint {
            _ if log2 >= column.log2_loq => Some(log2),
            Faint::Kept => Some(log2),
            Faint::Missing => None,
            Faint::Limit => Some(column.log2_loq),
            Faint::HalfLimit => Some(column.log2_loq - 1.0),
        }
    }

    fn centres(&self) -> Vec<Option<f64>> {
        let mut rows = Vec::new();
        for protein in &self.experiment.proteins {
            if protein.pathway == self.experiment.pathway || !self.slips(Slip::CentresOfTargets) {
                let counts = |row: &&Row| self.keeps(protein, row) || self.slips(Slip::CentresBeforeFilters);
                rows.extend(protein.rows.iter().filter(counts));
            }
        }
        if self.policy.centre == Centre::MedianOfCompleteRows {
            rows.retain(|row| self.columns.iter().all(|column| self.value(row, column).is_some()));
        }
        let centre = |column: &Column| {
            let mut values = Vec::with_capacity(rows.len());
            values.extend(rows.iter().filter_map(|row| self.value(row, column)));
            match self.policy.centre {
                Centre::Load => Some(libm::log2(self.experiment.samples[column.place].load_ug)),
                Centre::None => Some(0.0),
                _ if values.is_empty() => None,
                Centre::Mean => Some(mean(&values)),
                Centre::Median | Centre::MedianOfCompleteRows => Some(median(values)),
            }
        };
        self.columns.iter().map(centre).collect()
    }

    /// A protein's normalised value in one sample, from all of its rows.
    fn merged(&self, rows: &[&Row], column: &Column) -> Option<f64> {
        let values = rows.iter().filter_map(|row| self.value(row, column));
        let merged = match self.policy.repeats {
            _ if rows.len() == 1 => self.value(rows[0], column),
            Repeats::First => self.value(rows[0], column),
            Repeats::MostPeptides => self.value(rows.iter().max_by_key(|row| row.peptides)?, column),
            Repeats::Mean => {
                values.clone().reduce(|sum, value| sum + value).map(|sum| sum / values.count() as f64)
            }
            Repeats::Sum => values.map(libm::exp2).reduce(|sum, value| sum + value).map(libm::log2),
            Repeats::Highest => values.reduce(f64::max),
        };
        Some(merged? - column.centre?)
    }

    fn select(&self, values: &[Option<f64>], is_member: impl Fn(&Column) -> bool) -> Vec<f64> {
        let members = self.columns.iter().zip(values).filter(|(column, _)| is_member(column));
        members.filter_map(|(_, &value)| value).collect()
    }

    fn group(&self, values: &[Option<f64>], is_treated: bool) -> Vec<f64> {
        self.select(values, |column| column.is_treated == is_treated)
    }

    fn is_covered(&self, values: &[Option<f64>]) -> bool {
        let mut gaps = [0, 0];
        for (column, value) in self.columns.iter().zip(values) {
            gaps[usize::from(column.is_treated)] += usize::from(value.is_none());
        }
        let (count, limit) = match self.policy.coverage {
            Coverage::Ignored => return true,
            Coverage::EachGroup => (gaps[0].max(gaps[1]), self.experiment.group_gaps),
            Coverage::EitherGroup => (gaps[0].min(gaps[1]), self.experiment.group_gaps),
            Coverage::Overall => (gaps[0] + gaps[1], self.experiment.total_gaps),
        };
        if self.slips(Slip::CoverageLimitFails) { count < limit } else { count <= limit }
    }

    fn impute(&self, values: &mut [Option<f64>]) {
        let lowest = values.iter().flatten().copied().fold(f64::MAX, f64::min);
        let by_group = match self.policy.imputation {
            Imputation::None => return,
            Imputation::Lowest => [lowest; 2],
            Imputation::HalfLowest => [lowest - 1.0; 2],
            Imputation::GroupMean => [false, true].map(|is_treated| mean(&self.group(values, is_treated))),
        };
        for (column, value) in self.columns.iter().zip(values) {
            value.get_or_insert(by_group[usize::from(column.is_treated)]);
        }
    }

    fn centre_batches(&self, values: &mut [Option<f64>]) {
        for batch in 0..BATCHES {
            let own = self.select(values, |column| column.batch == batch);
            let centre = match self.policy.batches {
                Batches::Ignored => return,
                _ if own.is_empty() => continue,
                Batches::Mean => mean(&own),
                Batches::Median => median(own),
            };
            for (_, value) in
                self.columns.iter().zip(&mut *values).filter(|(column, _)| column.batch == batch)
            {
                *value = value.map(|value| value - centre);
            }
        }
    }

    fn without_outliers(&self, mut group: Vec<f64>) -> Vec<f64> {
        group.sort_by(f64::total_cmp);
        let last = group.len() - 1;
        match self.policy.outliers {
            Outliers::Kept => {}
            Outliers::Trimmed => group = group[1..last].to_vec(),
            Outliers::Winsorised => (group[0], group[last]) = (group[1], group[last - 1]),
            Outliers::Farthest => {
                let middle = mean(&group);
                group.remove(if middle - group[0] > group[last] - middle { 0 } else { last });
            }
        }
        group
    }

    fn estimate(&self, treated: &[f64], control: &[f64]) -> f64 {
        match self.policy.estimate {
            Estimate::Means => mean(treated) - mean(control),
            Estimate::Medians => median(treated.to_vec()) - median(control.to_vec()),
            Estimate::LinearMeans => log2_of_linear_mean(treated) - log2_of_linear_mean(control),
            Estimate::PairwiseMedian => {
                median(treated.iter().flat_map(|one| control.iter().map(move |other| one - other)).collect())
            }
        }
    }

    fn p_value(&self, treated: &[f64], control: &[f64]) -> f64 {
        let (mut treated, mut control) = (Summary::of(treated), Summary::of(control));
        if self.slips(Slip::PopulationVariance) {
            (treated, control) = (treated.of_population(), control.of_population());
        }
        let p_value = match self.policy.test {
            Test::Welch => welch_p_value(treated, control),
            Test::Pooled => pooled_p_value(treated, control),
            Test::WelchGreater if treated.mean > control.mean => welch_p_value(treated, control) / 2.0,
            Test::WelchGreater => 1.0 - welch_p_value(treated, control) / 2.0,
        };
        // Two groups without any spread have no p-value, and only a wrong method can make them.
        if p_value.is_nan() { 1.0 } else { p_value }
    }
}

/// Adjusts the p-values for the number of `changes`, which keep their order.
pub fn adjust(changes: &mut [Change], adjustment: Adjustment) {
    let count = changes.len();
    let mut p_values = Vec::from_iter(changes.iter_mut().map(|change| &mut change.p_value));
    p_values.sort_by(|one, other| one.total_cmp(other));
    match adjustment {
        Adjustment::None => {}
        Adjustment::Bonferroni => {
            for p_value in p_values {
                *p_value = (*p_value * count as f64).min(1.0);
            }
        }
        Adjustment::BenjaminiHochberg => {
            let mut lowest: f64 = 1.0;
            for (place, p_value) in p_values.into_iter().enumerate().rev() {
                lowest = lowest.min(*p_value * count as f64 / (place + 1) as f64);
                *p_value = lowest;
            }
        }
        Adjustment::Holm => {
            let mut highest: f64 = 0.0;
            for (place, p_value) in p_values.into_iter().enumerate() {
                highest = highest.max(*p_value * (count - place) as f64);
                *p_value = highest.min(1.0);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adjusted_p_values_keep_their_order_and_never_pass_one() {
        for (adjustment, expected) in [
            (Adjustment::Bonferroni, [0.16, 0.04, 1.0, 0.14]),
            (Adjustment::BenjaminiHochberg, [0.16 / 3.0, 0.04, 0.5, 0.16 / 3.0]),
            (Adjustment::Holm, [0.105, 0.04, 0.5, 0.105]),
        ] {
            let mut changes =
                [0.04, 0.01, 0.5, 0.035].map(|p_value| Change { protein: 1, log2_fc: 0.0, p_value });
            adjust(&mut changes, adjustment);
            for (change, expected) in changes.iter().zip(expected) {
                assert!((change.p_value - expected).abs() < 1e-12, "{} for {expected}", change.p_value);
            }
        }
    }
}
