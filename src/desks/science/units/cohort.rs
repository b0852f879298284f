//! Draws a study's patients, their specimens and the results reported for them. What a rule speaks of is
//! common and comes at random places, so nothing marks it out.

use super::labs::{ANALYTES, Analyte, Cell, four_digits};
use super::rules::{Censored, Consent, Dilution, Policy, Repeats};
use crate::task::Stream;

pub const WARDS: [&str; 3] = ["cardiology", "nephrology", "surgery"];
pub const SEXES: [&str; 2] = ["female", "male"];
pub const LABS: [&str; 3] = ["central", "east", "bedside"];
/// The analytes that rules name. Every study has them, at these places in `Cohort::assays`.
const NAMED: [&str; 4] = ["albumin", "calcium", "glucose", "triglyceride"];
pub const ALBUMIN: usize = 0;
pub const CALCIUM: usize = 1;
pub const GLUCOSE: usize = 2;
pub const TRIGLYCERIDE: usize = 3;
pub const ASSAYS: usize = 6;

pub struct Assay {
    pub analyte: Analyte,
    /// One for each alternative unit, as the table shows it.
    pub factors: Vec<f64>,
    pub hemolysis_limit: u8,
    /// One for each of `LABS`.
    pub lines: [Line; LABS.len()],
}

#[derive(Clone, Copy)]
pub struct Line {
    pub slope: f64,
    pub intercept: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Final,
    Preliminary,
    Cancelled,
}

pub struct Report {
    /// A place in `Cohort::assays`.
    pub assay: usize,
    /// The file is sorted by it.
    pub position: u32,
    pub revision: u8,
    pub status: Status,
    /// As the table shows it.
    pub dilution: u8,
    pub cell: Cell,
    pub is_censored: bool,
}

pub struct Specimen {
    pub number: u32,
    /// Days are counted from the first of the study.
    pub day: i32,
    /// A place in `LABS`.
    pub lab: usize,
    pub hemolysis: u8,
    pub fasted_hours: u8,
    /// In the order of the file.
    pub reports: Vec<Report>,
}

pub struct Patient {
    pub number: u32,
    pub ward: &'static str,
    pub sex: &'static str,
    pub admitted: i32,
    pub withdrawn: Option<i32>,
    /// By day, and no two on one day.
    pub specimens: Vec<Specimen>,
}

pub struct Cohort {
    pub window_days: i32,
    pub fasting_hours: u8,
    pub calcium_slope: f64,
    pub normal_albumin: f64,
    pub assays: Vec<Assay>,
    pub patients: Vec<Patient>,
}

impl Cohort {
    /// The data has only what the rules of `policy` explain.
    pub fn draw(stream: &mut Stream, specimen_count: usize, policy: &Policy) -> Self {
        let (mut analytes, others): (Vec<_>, Vec<_>) =
            ANALYTES.into_iter().partition(|analyte| NAMED.contains(&analyte.name));
        analytes.sort_by_key(|analyte| analyte.name);
        analytes.extend(stream.sample(&others, ASSAYS - NAMED.len()));
        let mut cohort = Self {
            window_days: stream.range(3..=6),
            fasting_hours: stream.range(8..=12),
            calcium_slope: stream.pick(&[0.7, 0.8, 0.88]),
            normal_albumin: stream.pick(&[3.9, 4.1, 4.4]),
            assays: analytes.into_iter().map(|analyte| Assay::draw(stream, analyte, policy)).collect(),
            patients: Vec::new(),
        };
        let first_number = stream.range(1000..=8000);
        let mut numbers = Vec::from_iter(first_number..first_number + specimen_count as u32);
        stream.shuffle(&mut numbers);
        let mut number = stream.range(10_000..=90_000);
        while !numbers.is_empty() {
            number += stream.range(1..=9);
            let own_numbers = numbers.split_off(numbers.len().saturating_sub(stream.range(2..=4)));
            cohort.patients.push(cohort.draw_patient(stream, number, &own_numbers, policy));
        }
        cohort
    }

    fn draw_patient(&self, stream: &mut Stream, number: u32, numbers: &[u32], policy: &Policy) -> Patient {
        let admitted = stream.range(2..=48);
        let stay = Vec::from_iter(admitted - 2..=admitted + self.window_days + 1);
        let mut days = stream.sample(&stay, numbers.len());
        days.sort_unstable();
        let mut specimens = Vec::new();
        for (&number, &day) in numbers.iter().zip(&days) {
            specimens.push(Specimen {
                number,
                day,
                lab: stream.range(0..=LABS.len() - 1),
                hemolysis: stream.pick(&[0, 0, 0, 0, 0, 1, 1, 2, 3, 4]),
                fasted_hours: stream.range(self.fasting_hours - 2..=self.fasting_hours + 4),
                reports: self.draw_reports(stream, policy),
            });
        }
        let withdraws = policy.consent != Consent::Ignored && stream.chance(0.25);
        let withdrawn = withdraws.then(|| stream.pick(&days) + stream.pick(&[0, 0, 1]));
        Patient {
            number,
            ward: stream.pick(&WARDS),
            sex: stream.pick(&SEXES),
            admitted,
            withdrawn,
            specimens,
        }
    }

    fn draw_reports(&self, stream: &mut Stream, policy: &Policy) -> Vec<Report> {
        let mut reports = Vec::new();
        for (place, assay) in self.assays.iter().enumerate() {
            if stream.chance(0.2) {
                continue;
            }
            let count =
                if policy.repeats == Repeats::All { 1 } else { stream.pick(&[1, 1, 1, 1, 1, 2, 2, 3]) };
            for revision in 1..=count {
                reports.push(Report::draw(stream, place, &assay.analyte, revision, policy));
            }
        }
        reports.sort_by_key(|report| report.position);
        reports
    }
}

impl Assay {
    fn draw(stream: &mut Stream, analyte: Analyte, policy: &Policy) -> Self {
        let shown =
            |factor: f64| if policy.factor_gives_standard { four_digits(1.0 / factor) } else { factor };
        let line = |_| Line {
            slope: f64::from(stream.range(880..=1120)) / 1e3,
            intercept: (1e3 * analyte.low * stream.range(-0.15..=0.15)).round() / 1e3,
        };
        Self {
            analyte,
            factors: analyte.alternatives.iter().map(|&(_, factor)| shown(factor)).collect(),
            lines: LABS.map(line),
            hemolysis_limit: stream.range(1..=3),
        }
    }
}

impl Report {
    fn draw(stream: &mut Stream, assay: usize, analyte: &Analyte, revision: u8, policy: &Policy) -> Self {
        let is_diluted = policy.dilution != Dilution::None && stream.chance(0.25);
        let fold = if is_diluted { stream.pick(&[2, 4, 5, 10]) } else { 1 };
        let dilution = match policy.dilution {
            Dilution::None | Dilution::Factor => fold,
            Dilution::PartsAdded => fold - 1,
            Dilution::Percent => 100 / fold,
        };
        let is_censored = policy.censored != Censored::Dropped && stream.chance(0.06);
        let value = if is_censored {
            analyte.draw_value(stream, 0.1)
        } else if stream.chance(0.03) {
            analyte.draw_unexplained_value(stream)
        } else {
            analyte.draw_value(stream, 1.0)
        };
        let cell = if !is_censored && stream.chance(0.06) {
            Cell::Missing(stream.pick(&["", "NA"]))
        } else {
            Cell::in_any_notation(four_digits(value / f64::from(fold)), stream)
        };
        let status = match stream.range(0..=19) {
            0 => Status::Cancelled,
            1 | 2 => Status::Preliminary,
            _ => Status::Final,
        };
        Self { assay, position: stream.range(0..=u32::MAX), revision, status, dilution, cell, is_censored }
    }
}
