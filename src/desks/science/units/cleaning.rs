//! Applies a policy to a patient's results.

use std::f64::consts::SQRT_2;

use super::cohort::{
    ALBUMIN, ASSAYS, Assay, CALCIUM, Cohort, GLUCOSE, Line, Patient, Report, Specimen, Status, TRIGLYCERIDE,
};
use super::labs::{Cell, Notation};
use super::rules::{
    Calcium, Calibration, Censored, Consent, Dilution, Fasting, Hemolysis, Policy, Repeats, Slip, Statuses,
    Unexplained, Visits, Window,
};

/// In standard units, by the places in `Cohort::assays`.
pub type Values = [Option<f64>; ASSAYS];

pub fn patient_values(cohort: &Cohort, patient: &Patient, policy: &Policy) -> Values {
    let mut visits = Vec::new();
    for specimen in &patient.specimens {
        if has_consent(patient, specimen, policy) && is_in_window(cohort, patient, specimen, policy) {
            visits.extend(specimen_values(cohort, specimen, policy));
        }
    }
    std::array::from_fn(|assay| {
        let mut history = visits.iter().filter_map(|values| values[assay]);
        match policy.visits {
            Visits::Earliest => history.next(),
            Visits::Latest => history.next_back(),
            Visits::Highest => history.reduce(f64::max),
            Visits::Mean => {
                let count = history.clone().count();
                (count > 0).then(|| history.sum::<f64>() / count as f64)
            }
        }
    })
}

fn has_consent(patient: &Patient, specimen: &Specimen, policy: &Policy) -> bool {
    let Some(withdrawn) = patient.withdrawn else { return true };
    match policy.consent {
        Consent::Ignored => true,
        Consent::EndsOnTheDay => specimen.day < withdrawn,
        Consent::EndsAfterTheDay => specimen.day <= withdrawn,
        Consent::Retroactive => false,
    }
}

fn is_in_window(cohort: &Cohort, patient: &Patient, specimen: &Specimen, policy: &Policy) -> bool {
    let days = specimen.day - patient.admitted;
    let last = cohort.window_days - i32::from(policy.slip == Some(Slip::WindowEndsEarly));
    match policy.window {
        Window::Any => true,
        Window::FromAdmission => (0..=last).contains(&days),
        Window::AfterAdmission => (1..=last).contains(&days),
        Window::OpenAtStart => days <= last,
    }
}

/// `None` drops the whole specimen.
fn specimen_values(cohort: &Cohort, specimen: &Specimen, policy: &Policy) -> Option<Values> {
    let mut values = [None; ASSAYS];
    for (place, report) in specimen.reports.iter().enumerate() {
        if is_displaced(&specimen.reports, place, policy) {
            continue;
        }
        match (policy.statuses, report.status) {
            (Statuses::All, _) | (_, Status::Final) => {}
            (Statuses::NoCancelledSpecimen, Status::Cancelled) => return None,
            (Statuses::OnlyFinal, _) | (_, Status::Cancelled) => continue,
            (_, Status::Preliminary) => {}
        }
        if is_spoilt(cohort, specimen, report.assay, policy) {
            continue;
        }
        let Some(number) = undiluted(report, policy) else {
            if policy.slip == Some(Slip::MissingAsZero) {
                values[report.assay] = Some(0.0);
            }
            continue;
        };
        let assay = &cohort.assays[report.assay];
        let mut value = match (in_standard_unit(assay, number, policy), policy.unexplained) {
            (Some(value), _) => value,
            (None, Unexplained::DropsRow) => continue,
            (None, Unexplained::DropsSpecimen) => return None,
            (None, Unexplained::Clamped) => number.clamp(assay.analyte.low, assay.analyte.high),
            (None, Unexplained::Kept) => number,
        };
        match policy.censored {
            Censored::Half if report.is_censored => value /= 2.0,
            Censored::OverRootTwo if report.is_censored => value /= SQRT_2,
            _ => {}
        }
        let value = calibrated(value, assay.lines[specimen.lab], policy);
        // Only a method that keeps every repeat finds a value here already.
        values[report.assay] = Some(values[report.assay].map_or(value, |other| (value + other) / 2.0));
    }
    values[CALCIUM] = values[CALCIUM].and_then(|calcium| adjusted(cohort, calcium, values[ALBUMIN], policy));
    Some(values)
}

/// Whether another report of the same test counts instead of the one at `place`.
fn is_displaced(reports: &[Report], place: usize, policy: &Policy) -> bool {
    let report = &reports[place];
    let is_rival = |other: &Report| {
        let is_passed_over =
            policy.slip == Some(Slip::RepeatsAfterGaps) && matches!(other.cell, Cell::Missing(_));
        other.assay == report.assay && !is_passed_over
    };
    match policy.repeats {
        Repeats::All => false,
        Repeats::Last => reports[place + 1..].iter().any(is_rival),
        Repeats::First => reports[..place].iter().any(is_rival),
        Repeats::HighestRevision => {
            reports.iter().any(|other| is_rival(other) && other.revision > report.revision)
        }
    }
}

/// Whether hemolysis or a meal makes the specimen unfit for the assay.
fn is_spoilt(cohort: &Cohort, specimen: &Specimen, assay: usize, policy: &Policy) -> bool {
    let limit = cohort.assays[assay].hemolysis_limit;
    let is_hemolysed = match policy.hemolysis {
        Hemolysis::Ignored => false,
        Hemolysis::AboveLimit => specimen.hemolysis > limit,
        Hemolysis::FromLimit => specimen.hemolysis >= limit,
    };
    let needs_fasting = match policy.fasting {
        Fasting::Ignored => false,
        Fasting::Glucose => assay == GLUCOSE,
        Fasting::GlucoseAndTriglyceride => assay == GLUCOSE || assay == TRIGLYCERIDE,
    };
    let hours_needed = cohort.fasting_hours + u8::from(policy.slip == Some(Slip::FastingLimitFails));
    is_hemolysed || (needs_fasting && specimen.fasted_hours < hours_needed)
}

/// `None` if the report has no number that the policy can read.
fn undiluted(report: &Report, policy: &Policy) -> Option<f64> {
    let number = match (report.cell, policy.slip) {
        (Cell::Missing(_), _)
        | (Cell::Number(_, Notation::Comma), Some(Slip::CommasMissing))
        | (Cell::Number(_, Notation::Scientific), Some(Slip::ExponentsMissing)) => return None,
        _ if report.is_censored && policy.censored == Censored::Dropped => return None,
        (Cell::Number(number, _), _) => number,
    };
    let dilution = f64::from(report.dilution);
    Some(match policy.dilution {
        Dilution::None => number,
        Dilution::Factor => number * dilution,
        Dilution::PartsAdded => number * (1.0 + dilution),
        Dilution::Percent => number * 100.0 / dilution.max(1.0),
    })
}

fn in_standard_unit(assay: &Assay, number: f64, policy: &Policy) -> Option<f64> {
    if assay.analyte.holds(number, 0.0) || policy.slip == Some(Slip::NoConversion) {
        return Some(number);
    }
    let tried = if policy.slip == Some(Slip::FirstAlternativeOnly) { 1 } else { assay.factors.len() };
    let converted =
        |factor: &f64| if policy.factor_gives_standard { number * factor } else { number / factor };
    assay.factors[..tried].iter().map(converted).find(|&value| assay.analyte.holds(value, 0.0))
}

fn calibrated(value: f64, Line { slope, intercept }: Line, policy: &Policy) -> f64 {
    match policy.calibration {
        Calibration::None => value,
        Calibration::Forward => slope * value + intercept,
        Calibration::Inverse => (value - intercept) / slope,
        Calibration::InterceptFirst => slope * (value + intercept),
    }
}

/// Calcium adjusted for the albumin that binds it.
fn adjusted(cohort: &Cohort, calcium: f64, albumin: Option<f64>, policy: &Policy) -> Option<f64> {
    let shortfall = match (policy.calcium, albumin) {
        (Calcium::AdjustedOrDropped, None) => return None,
        (Calcium::Total, _) | (_, None) => 0.0,
        (Calcium::AdjustedIfLow, Some(albumin)) => (cohort.normal_albumin - albumin).max(0.0),
        (_, Some(albumin)) => cohort.normal_albumin - albumin,
    };
    let sign = if policy.slip == Some(Slip::CalciumSignReversed) { -1.0 } else { 1.0 };
    Some(calcium + sign * cohort.calcium_slope * shortfall)
}
