//! Writes a campaign's tables, and gives its names and constants to the terms.

use super::super::experiment::{ZERO_CELSIUS_K, rounded};
use super::bench::{Campaign, Instrument, Reading, Run};
use super::rules::Policy;
use crate::desks::drawn::{Sheet, Terms};
use crate::task::{Files, Stream};

/// A rule's columns are all there whichever of its variants was drawn, as a notice may state any.
pub fn write(
    campaign: &Campaign,
    policy: &Policy,
    stream: &mut Stream,
    terms: &mut Terms,
    files: &mut Files,
) {
    let limits = &campaign.limits;
    terms.set("ceiling", limits.ceiling);
    terms.set("floor", limits.floor);
    terms.set("skipped", limits.skipped);
    terms.set("max_drift", limits.max_drift);
    terms.set("poisoned", limits.poisoned);
    let runs = Vec::from_iter((101..).zip(&campaign.runs));
    write_runs(campaign, &runs, policy, stream, terms, files);

    let mut readings = Vec::new();
    for &(number, run) in &runs {
        readings.extend(run.readings.iter().map(|&reading| (number, reading)));
    }
    Sheet::new("readings", &["readings", "traces", "scans"])
        .column("run", &[], |&(number, _): &(u32, Reading)| number)
        .column("time", &["time", "run_time", "timer_reading"], |(_, reading)| reading.time)
        .column("absorbance", &["absorbance", "optical_density", "extinction"], |(_, reading)| {
            reading.absorbance
        })
        .column_if(policy.bubbles.is_some(), "note", &["note", "status", "qc"], |(_, reading)| {
            if reading.has_bubble { "bubble" } else { "ok" }
        })
        .write(&readings, stream, terms, files);
    write_instruments(campaign, policy, stream, terms, files);
}

fn write_runs(
    campaign: &Campaign,
    runs: &[(u32, &Run)],
    policy: &Policy,
    stream: &mut Stream,
    terms: &mut Terms,
    files: &mut Files,
) {
    let scales =
        [("degrees Celsius (add 273.15 for kelvin)", " + 273.15", 0.0), ("kelvin", "", ZERO_CELSIUS_K)];
    let (scale, to_kelvin, zero) = stream.pick(&scales);
    terms.set_passage("scale", scale);
    terms.set_passage("to_kelvin", to_kelvin);
    let listed = |temp_c: f64| rounded(temp_c + zero, 2);
    let has_blanks = policy.blank.is_some();
    Sheet::new("runs", &["runs", "experiments", "notebook"])
        .column("run", &["run", "run_no", "experiment"], |&(number, _): &(u32, &Run)| number)
        .column("catalyst", &["catalyst"], |(_, run)| campaign.catalysts[run.catalyst])
        .column("instrument", &["instrument", "photometer", "station"], |(_, run)| {
            name(&campaign.instruments[run.instrument])
        })
        .column("setpoint", &["setpoint", "bath_setting"], |(_, run)| listed(run.setpoint.into()))
        .column("temp_start", &["temp_start", "probe_before"], |(_, run)| listed(run.temp_start))
        .column("temp_end", &["temp_end", "probe_after"], |(_, run)| listed(run.temp_end))
        .column("time_unit", &["time_unit", "timed_in"], |(_, run)| run.unit.name)
        .column_if(has_blanks, "blank_before", &["blank_before", "baseline_pre"], |(_, run)| run.blank_before)
        .column_if(has_blanks, "blank_after", &["blank_after", "baseline_post"], |(_, run)| run.blank_after)
        .column_if(policy.path.is_some(), "cell", &["path_mm", "cuvette_mm"], |(_, run)| run.cell_mm)
        .column_if(policy.mixing.is_some(), "settled", &["settling_s", "dead_time_s"], |(_, run)| {
            run.settled_s
        })
        .column_if(policy.loading.is_some(), "load", &["loading", "dose_mol_pct"], |(_, run)| run.loading)
        .column_if(policy.salt.is_some(), "ionic", &["ionic_strength", "ionic_mol_l"], |(_, run)| {
            run.ionic_strength
        })
        .write(runs, stream, terms, files);
}

/// The photometers and their standards.
fn write_instruments(
    campaign: &Campaign,
    policy: &Policy,
    stream: &mut Stream,
    terms: &mut Terms,
    files: &mut Files,
) {
    let wavelength = 5 * stream.range(60..=130);
    Sheet::new("instruments", &["instruments", "equipment", "photometers"])
        .column("instrument", &[], name)
        .column("wavelength", &["wavelength_nm"], |_| wavelength)
        .column_if(policy.range.is_some(), "own_ceiling", &["linear_limit", "max_reading"], |own| own.ceiling)
        .column_if(policy.path.is_some(), "standard_cell", &["ref_cell_mm", "std_cell_mm"], |own| {
            own.standard_cell_mm
        })
        .column_if(policy.probe_sign != 0, "probe_error", &["probe_error", "temp_bias"], |own| {
            own.probe_error
        })
        .write(&campaign.instruments, stream, terms, files);

    let (unit, per_mol, in_python) = stream.pick(&[("mmol/L", 1e3, "1e3"), ("micromol/L", 1e6, "1e6")]);
    terms.set_passage("standard_unit", unit);
    terms.set_passage("per_mol", in_python);
    let mut standards = Vec::new();
    for instrument in &campaign.instruments {
        standards.extend(instrument.standards.iter().map(|&(known, seen)| (instrument, known, seen)));
    }
    Sheet::new("standards", &["standards", "calibration", "references"])
        .column("instrument", &[], |&(instrument, ..): &(&Instrument, f64, f64)| name(instrument))
        .column("standard", &["conc", "known_conc"], |&(_, known, _)| rounded(known * per_mol, 3))
        .column("absorbance", &[], |&(.., seen)| seen)
        .write(&standards, stream, terms, files);
}

fn name(instrument: &Instrument) -> String {
    format!("UV{}", instrument.number)
}
