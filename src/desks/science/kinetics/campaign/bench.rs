//! Draws a campaign: three catalysts, each run at five setpoints on whichever photometer was free. What a
//! rule speaks of is common and comes at random places, so nothing marks it out.

use std::ops::RangeInclusive;

use super::super::experiment::{GAS_CONSTANT, HOURS, MINUTES, SECONDS, TimeUnit, ZERO_CELSIUS_K, rounded};
use super::rules::{Blank, Calibration, Loading, Path, Policy};
use crate::desks::reaction_order::Order;
use crate::task::Stream;

const CATALYSTS: [&str; 8] = ["Co", "Cu", "Fe", "Mn", "Ni", "Pd", "Pt", "Ru"];
const INSTRUMENTS: usize = 3;
const SETPOINTS: i32 = 5;
/// The standards' concentrations, as shares of the strongest.
const STANDARDS: [f64; 6] = [0.08, 0.2, 0.4, 0.6, 0.8, 1.0];

/// Every figure of a campaign is already rounded as the tables show it.
#[derive(Clone, Copy)]
pub struct Reading {
    pub time: f64,
    pub absorbance: f64,
    pub has_bubble: bool,
}

/// `catalyst` and `instrument` are places in the campaign's lists. Temperatures are in °C.
pub struct Run {
    pub catalyst: usize,
    pub instrument: usize,
    pub setpoint: i32,
    pub temp_start: f64,
    pub temp_end: f64,
    pub unit: TimeUnit,
    pub blank_before: f64,
    pub blank_after: f64,
    pub cell_mm: f64,
    pub settled_s: f64,
    pub loading: f64,
    pub ionic_strength: f64,
    /// Earliest first.
    pub readings: Vec<Reading>,
}

pub struct Instrument {
    pub number: u32,
    pub ceiling: f64,
    pub standard_cell_mm: f64,
    pub probe_error: f64,
    /// Concentrations in mol/L, and their absorbances.
    pub standards: Vec<(f64, f64)>,
    gain: f64,
    offset: f64,
}

/// The constants of the rules. Each that is compared with a listed figure has a decimal more, or is kept from
/// the readings, so that nothing lies on a limit.
pub struct Limits {
    pub ceiling: f64,
    pub floor: f64,
    pub skipped: usize,
    pub max_drift: f64,
    pub poisoned: f64,
}

pub struct Campaign {
    pub limits: Limits,
    pub catalysts: Vec<&'static str>,
    pub instruments: Vec<Instrument>,
    /// In the order of their table.
    pub runs: Vec<Run>,
}

/// What a catalyst really does.
struct Reaction {
    order: Order,
    /// At 25 °C, for a run that starts at the strongest standard's concentration.
    half_life_s: f64,
    activation_j_mol: f64,
}

impl Campaign {
    /// The data has only what the rules of `policy` explain.
    pub fn draw(stream: &mut Stream, readings: usize, policy: &Policy) -> Self {
        let limits = Limits {
            ceiling: f64::from(stream.range(120..=130)) / 100.0,
            floor: f64::from(stream.range(30..=36)) / 100.0,
            skipped: stream.range(2..=3),
            max_drift: stream.pick(&[0.65, 0.75, 0.85]),
            poisoned: stream.pick(&[0.1, 0.15, 0.2, 0.25]),
        };
        let strongest = f64::from(stream.range(4..=40)) * 25e-5;
        let mut instruments = Vec::new();
        for number in stream.sample(&Vec::from_iter(1..=9), INSTRUMENTS) {
            instruments.push(draw_instrument(stream, number, strongest, policy));
        }
        let mut campaign =
            Self { limits, catalysts: stream.sample(&CATALYSTS, 3), instruments, runs: Vec::new() };
        for catalyst in 0..campaign.catalysts.len() {
            // Two orders are certain, as much cancels at either alone.
            let any = stream.pick(&Order::ALL);
            let reaction = Reaction {
                order: [Order::First, Order::Second, any][catalyst],
                half_life_s: stream.range(1500.0..=9000.0),
                activation_j_mol: stream.range(40e3..=80e3),
            };
            let (coldest, step) = (stream.range(10..=20), stream.range(8..=10));
            for place in 0..SETPOINTS {
                for replicate in 0..stream.range(2..=3) {
                    // A setpoint's first run is steady, so that no rule leaves it without one.
                    let may_stray = policy.thermostat.is_some() && replicate > 0;
                    let mut run =
                        draw_conditions(stream, catalyst, coldest + place * step, may_stray, policy);
                    campaign.add_readings(stream, &mut run, &reaction, readings, policy);
                    campaign.runs.push(run);
                }
            }
        }
        stream.shuffle(&mut campaign.runs);
        campaign
    }

    /// Also sets the run's unit of time and its settling time, which follow from its pace.
    fn add_readings(
        &self,
        stream: &mut Stream,
        run: &mut Run,
        reaction: &Reaction,
        count: usize,
        policy: &Policy,
    ) {
        let (instrument, order) = (&self.instruments[run.instrument], reaction.order);
        let strongest = instrument.standards[STANDARDS.len() - 1].0;
        let initial = strongest * stream.range(0.85..=0.95);
        let start = order.linearise(initial);
        let change = order.linearise(initial * stream.range(0.12..=0.17)) - start;
        let halving = order.linearise(strongest / 2.0) - order.linearise(strongest);
        let duration_s = change / halving * reaction.half_life_s / speed_up(stream, run, reaction, policy);
        let interval_s = duration_s / (count - 1) as f64;
        run.unit = stream.pick(if interval_s > 120.0 { &[MINUTES, HOURS] } else { &[SECONDS, MINUTES] });
        // Between two readings, and so is its double.
        run.settled_s = rounded(interval_s * stream.pick(&[0.75, 1.25, 1.75]), 2);

        let path_ratio = match policy.path {
            Some(Path::ToStandardCell) => run.cell_mm / instrument.standard_cell_mm,
            _ => run.cell_mm / 10.0,
        };
        let spacing = rounded(interval_s / run.unit.seconds, run.unit.decimals + 1);
        for row in 0..count {
            let time = rounded(spacing * row as f64, run.unit.decimals + 1);
            let share = time * run.unit.seconds / duration_s;
            let has_bubble = policy.bubbles.is_some() && stream.chance(0.06);
            let error = stream.range(-1.0..=1.0) * if has_bubble { 0.04 } else { 0.01 };
            let concentration = order.concentration(start + change * share) * (1.0 + error);
            let drift =
                if policy.blank == Some(Blank::Before) { 0.0 } else { run.blank_after - run.blank_before };
            let blank = run.blank_before + drift * share;
            let mut absorbance =
                rounded((instrument.gain * concentration + instrument.offset) * path_ratio + blank, 4);
            if [self.limits.ceiling, self.limits.floor, instrument.ceiling].contains(&absorbance) {
                absorbance = rounded(absorbance + 1e-4, 4);
            }
            run.readings.push(Reading { time, absorbance, has_bubble });
        }
    }
}

/// How many times as fast the run is as one at 25 °C with a loading of 1 and no salt.
fn speed_up(stream: &mut Stream, run: &Run, reaction: &Reaction, policy: &Policy) -> f64 {
    let coldness = |temp_c: f64| 1.0 / (temp_c + ZERO_CELSIUS_K);
    let cooling = coldness((run.temp_start + run.temp_end) / 2.0) - coldness(25.0);
    let loading =
        if policy.loading == Some(Loading::HalfOrder) { libm::sqrt(run.loading) } else { run.loading };
    // Replicates scatter, so that every way to pool them differs.
    let scatter = stream.range(-0.1..=0.1);
    let salt = 2.0 * libm::sqrt(run.ionic_strength);
    loading * libm::exp(scatter + salt - reaction.activation_j_mol / GAS_CONSTANT * cooling)
}

fn draw_instrument(stream: &mut Stream, number: u32, strongest: f64, policy: &Policy) -> Instrument {
    let gain = stream.range(1.5..=1.65) / strongest;
    let has_intercept = matches!(policy.calibration, Calibration::OwnLine | Calibration::Pooled);
    let offset = stream.range(if has_intercept { 0.02..=0.04 } else { 0.002..=0.006 });
    let standard = |share: f64| {
        let concentration = rounded(strongest * share, 6);
        (concentration, rounded(gain * concentration * stream.range(0.995..=1.005) + offset, 4))
    };
    Instrument {
        number,
        standards: STANDARDS.map(standard).into(),
        ceiling: f64::from(stream.range(112..=135)) / 100.0,
        standard_cell_mm: f64::from(stream.range(960..=1040)) / 100.0,
        probe_error: if policy.probe_sign == 0 { 0.0 } else { f64::from(stream.range(10..=90)) / 100.0 },
        gain,
        offset,
    }
}

/// A run that has no readings yet.
fn draw_conditions(
    stream: &mut Stream,
    catalyst: usize,
    setpoint: i32,
    may_stray: bool,
    policy: &Policy,
) -> Run {
    let mut deviation = |stray_chance: f64| {
        let tenths = if may_stray && stream.chance(stray_chance) { 10..=18 } else { 0..=6 };
        stream.range(tenths) * stream.pick(&[-1, 1])
    };
    let start = 10 * setpoint + deviation(0.25);
    let end = start + deviation(0.45);
    let mut figure = |is_used: bool, steps: RangeInclusive<i32>, per_unit: f64, neutral: f64| {
        if is_used { f64::from(stream.range(steps)) / per_unit } else { neutral }
    };
    Run {
        catalyst,
        setpoint,
        temp_start: f64::from(start) / 10.0,
        temp_end: f64::from(end) / 10.0,
        unit: SECONDS,
        blank_before: figure(policy.blank.is_some(), 20..=45, 1e3, 0.0),
        blank_after: figure(policy.blank.is_some(), 25..=55, 1e3, 0.0),
        cell_mm: figure(policy.path.is_some(), 960..=1040, 100.0, 10.0),
        settled_s: 0.0,
        loading: figure(policy.loading.is_some(), 60..=200, 100.0, 1.0),
        ionic_strength: figure(policy.salt.is_some(), 5..=90, 1e3, 0.0),
        instrument: stream.range(0..=INSTRUMENTS - 1),
        readings: Vec::new(),
    }
}
