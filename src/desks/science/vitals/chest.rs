//! The motions that a radar sees: a patient's breathing and pulse, and whatever else is in the beam.

use super::super::signal::{add_tone, random_sign};
use super::rules::{Fan, Policy, Wanted};
use super::spectrum::HEART_BAND;
use crate::task::Stream;

/// How far each fundamental in the heart's band stays from every multiple of any other rate.
const CLEARANCE_BPM: f64 = 5.0;

/// A sine, or its peak in a spectrum.
#[derive(Clone, Copy, Debug)]
pub struct Tone {
    /// Per minute.
    pub rate: f64,
    pub height: f64,
}

impl Tone {
    fn harmonic(self, order: u32, share: f64) -> Self {
        Self { rate: f64::from(order) * self.rate, height: share * self.height }
    }
}

pub fn breathing_tones(fundamental: Tone) -> [Tone; 3] {
    [fundamental, fundamental.harmonic(2, 0.15), fundamental.harmonic(3, 0.1)]
}

/// `tallest` is the order of the tallest harmonic, 1 being the fundamental.
pub fn pulse_tones(fundamental: Tone, tallest: u32) -> [Tone; 2] {
    [
        fundamental,
        if tallest == 1 { fundamental.harmonic(2, 0.4) } else { fundamental.harmonic(tallest, 1.5) },
    ]
}

pub fn distance_from_multiple(rate: f64, base: f64) -> f64 {
    (rate - base * (rate / base).round().max(1.0)).abs()
}

/// Per minute.
#[derive(Clone, Copy)]
pub struct Vitals {
    pub heart: f64,
    pub breathing: f64,
    pub approach_mm: f64,
}

pub struct Chest {
    pub vitals: Vitals,
    /// The rate per minute at which a fan shows, if there is one.
    pub fan_alias: f64,
    /// In millimetres.
    tones: Vec<Tone>,
}

impl Chest {
    /// `is_dominant` says whether the patient outdoes a mattress and a second pulse, if the rules allow.
    pub fn draw(tallest: u32, is_dominant: bool, policy: &Policy, stream: &mut Stream) -> Self {
        let [breathing, heart, other_heart, fan_alias] = draw_rates(policy, stream);
        let breath = Tone { rate: breathing, height: stream.range(2.0..=3.2) };
        let mut tones = breathing_tones(breath).to_vec();
        if policy.breath != Wanted::Strongest {
            let side = if policy.breath == Wanted::Slower { 1.0 } else { -1.0 };
            let rate = breathing + side * stream.range(5.0..=7.0);
            tones.push(Tone { rate, height: breath.height * if is_dominant { 0.65 } else { 1.3 } });
        }
        let heights = if is_dominant && policy.pulse != Wanted::Weaker { [0.3, 0.2] } else { [0.2, 0.3] };
        let pulses = if policy.pulse == Wanted::Strongest { 1 } else { 2 };
        for (rate, height) in [heart, other_heart].into_iter().zip(heights).take(pulses) {
            let in_band = (*HEART_BAND.end() as f64 / rate) as u32;
            tones.extend(pulse_tones(Tone { rate, height }, tallest.min(in_band)));
        }
        if policy.fan != Fan::Absent {
            tones.push(Tone { rate: fan_alias, height: stream.range(0.36..=0.48) });
        }
        let approach_mm = stream.range(15.0..=28.0) * random_sign(stream);
        Self { vitals: Vitals { heart, breathing, approach_mm }, fan_alias, tones }
    }

    /// Towards the radar.
    pub fn motion_mm(&self, samples: usize, per_minute: f64, stream: &mut Stream) -> Vec<f64> {
        let drift = |sample: usize| self.vitals.approach_mm * sample as f64 / per_minute;
        let mut motion = Vec::from_iter((0..samples).map(drift));
        for tone in &self.tones {
            add_tone(&mut motion, tone.height, tone.rate / per_minute, stream);
        }
        motion
    }
}

/// Of the breathing, the patient's heart, a second heart and a fan's alias.
fn draw_rates(policy: &Policy, stream: &mut Stream) -> [f64; 4] {
    loop {
        // The third harmonic of breathing lies among the possible heart rates.
        let breathing = stream.range(15.4..=22.0);
        let [heart, other_heart, fan] = [(); 3].map(|()| stream.range(50.0..=130.0));
        let rates = [breathing, heart, other_heart, fan];
        let is_clear = |one: usize| {
            (0..4).all(|other| {
                other == one || distance_from_multiple(rates[one], rates[other]) >= CLEARANCE_BPM
            })
        };
        let is_in_order = match policy.pulse {
            Wanted::Slower => heart < other_heart,
            Wanted::Faster => heart > other_heart,
            Wanted::Strongest | Wanted::Weaker => true,
        };
        if is_in_order && (1..4).all(is_clear) {
            return rates;
        }
    }
}
