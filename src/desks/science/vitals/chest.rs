//! The motions that a radar sees: a patient's breathing and pulse, and whatever else is in the beam.

use super::super::signal::{add_tone, random_sign};
use super::rules::{Fan, Policy, Wanted};
use super::spectrum::{HEART_BAND, Tone};
use crate::task::Stream;

/// How far each fundamental in the heart's band stays from every multiple of any other rate.
const CLEARANCE_BPM: f64 = 5.0;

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

/// How one recording's motions compare. Every instance needs each value, or a rule might not tell.
pub struct Ranks {
    /// The order of a pulse's tallest harmonic.
    pub tallest: u32,
    pub breath_is_larger: bool,
    pub pulse_is_larger: bool,
    /// The fan's place among the three fast motions, from the slowest.
    pub fan_by_rate: usize,
    /// The same, from the smallest.
    pub fan_by_height: usize,
}

impl Chest {
    /// The motions of one band are drawn alike, harmonics included, so that only a rule tells them apart.
    pub fn draw(ranks: &Ranks, policy: &Policy, stream: &mut Stream) -> Self {
        let (slow_rates, fast_rates) = draw_rates(stream);
        let larger = stream.range(2.0..=3.2);
        let slow_heights = [larger * stream.range(0.65..=0.8), larger];
        let breath_is_faster = policy.breath == Wanted::Faster;
        let [breath, mattress] = paired(&slow_rates, &slow_heights, breath_is_faster, ranks.breath_is_larger);
        let mut tones = breathing_tones(breath).to_vec();
        if policy.breath != Wanted::Strongest {
            tones.extend(breathing_tones(mattress));
        }

        let smallest = stream.range(0.18..=0.25);
        let middle = smallest * stream.range(1.2..=1.35);
        let mut heights = vec![smallest, middle, middle * stream.range(1.2..=1.35)];
        let mut rates = fast_rates.to_vec();
        let fan = Tone { rate: rates.remove(ranks.fan_by_rate), height: heights.remove(ranks.fan_by_height) };
        let is_faster = match policy.pulse {
            Wanted::Slower => false,
            Wanted::Faster => true,
            Wanted::Strongest | Wanted::Weaker => stream.chance(0.5),
        };
        let is_larger = ranks.pulse_is_larger && policy.pulse != Wanted::Weaker;
        let [pulse, other_pulse] = paired(&rates, &heights, is_faster, is_larger);
        let mut fast_motions = vec![pulse];
        fast_motions.extend((policy.pulse != Wanted::Strongest).then_some(other_pulse));
        fast_motions.extend((policy.fan != Fan::Absent).then_some(fan));
        for fundamental in fast_motions {
            let in_band = (*HEART_BAND.end() as f64 / fundamental.rate) as u32;
            tones.extend(pulse_tones(fundamental, ranks.tallest.min(in_band)));
        }
        let approach_mm = stream.range(15.0..=28.0) * random_sign(stream);
        let vitals = Vitals { heart: pulse.rate, breathing: breath.rate, approach_mm };
        Self { vitals, fan_alias: fan.rate, tones }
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

/// The patient's motion and its rival, from two rising rates and two rising heights.
fn paired(rates: &[f64], heights: &[f64], is_faster: bool, is_larger: bool) -> [Tone; 2] {
    let (rate, height) = (usize::from(is_faster), usize::from(is_larger));
    [
        Tone { rate: rates[rate], height: heights[height] },
        Tone { rate: rates[1 - rate], height: heights[1 - height] },
    ]
}

/// Two in the band of breathing and three in the heart's, each slowest first.
fn draw_rates(stream: &mut Stream) -> ([f64; 2], [f64; 3]) {
    loop {
        // The harmonics of both slow motions lie above their band, and the third among the heart rates.
        let slowest = stream.range(15.4..=21.0);
        let slow = [slowest, slowest + stream.range(4.5..=7.0)];
        let mut fast = [(); 3].map(|()| stream.range(50.0..=130.0));
        fast.sort_by(f64::total_cmp);
        let is_clear = |place: usize| {
            let mut bases = slow.iter().chain(&fast[..place]);
            bases.all(|&base| distance_from_multiple(fast[place], base) >= CLEARANCE_BPM)
        };
        if (0..3).all(is_clear) {
            return (slow, fast);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_motions_serve_whichever_is_the_patients() {
        let tones = |wanted, is_larger, fan_rank| {
            let policy = Policy { breath: wanted, pulse: wanted, fan: Fan::PerMinute, ..Policy::default() };
            let ranks = Ranks {
                tallest: 2,
                breath_is_larger: is_larger,
                pulse_is_larger: is_larger,
                fan_by_rate: fan_rank,
                fan_by_height: fan_rank,
            };
            let chest = Chest::draw(&ranks, &policy, &mut Stream::new("sci_vitals", 0, "test"));
            let mut tones = Vec::from_iter(chest.tones.iter().map(|tone| (tone.rate, tone.height)));
            tones.sort_by(|one, other| one.0.total_cmp(&other.0));
            tones
        };
        assert_eq!(tones(Wanted::Slower, false, 0), tones(Wanted::Faster, true, 2));
    }
}
