//! One recording as a ward's radar writes it, and what a policy measures in it.

use std::f64::consts::TAU;

use super::super::signal::{dealt, index_of_max, interpolated, rounded};
use super::chest::{Chest, Ranks, Vitals, distance_from_multiple};
use super::rules::{Carrier, Decoding, Fan, Gain, Policy, Rate, Wanted, Words};
use super::spectrum::{BREATHING_BAND, HEART_BAND, Spectrum, Tone, angles, centre, unwrapped};
use crate::desks::line::Line;
use crate::task::Stream;

/// A wavelength in millimetres times its frequency in gigahertz.
const LIGHT_SPEED: f64 = 299.79;
const USUAL_GHZ: f64 = 24.0;
const USUAL_HZ: f64 = 40.0;
/// As a part of the circle's radius.
const NOISE: f64 = 0.02;
/// No two jammed rows are neighbours, so that the phase never turns half a circle across a gap.
const JAMMED_CHANCE: f64 = 0.14;
const SIGN_BIT: f64 = 8_388_608.0;
/// A peak this near a rate, per minute, is taken for it.
const SAME_RATE: f64 = 2.0;

/// What the list of recordings says of one.
pub struct Header {
    pub id: String,
    pub imbalance: f64,
    pub wiring: char,
    pub sampling: f64,
    pub carrier: f64,
    pub fan: f64,
}

pub struct Recording {
    pub header: Header,
    pub planted: Vitals,
    /// I and Q.
    pub words: [Vec<f64>; 2],
    pub flags: Vec<f64>,
    pub gains: Vec<f64>,
}

/// What one decoding finds in a recording's phase.
pub struct Phase {
    per_minute: f64,
    radians_per_minute: f64,
    slow_peaks: Vec<Tone>,
    fast_peaks: Vec<Tone>,
}

pub fn draw_recordings(count: usize, policy: &Policy, stream: &mut Stream) -> Vec<Recording> {
    let (has_rates, has_carriers) = (policy.decoding.rate != Rate::Usual, policy.carrier != Carrier::Usual);
    let rates = dealt(if has_rates { &[32.0, 50.0, 40.0] } else { &[USUAL_HZ] }, count, stream);
    let carriers =
        dealt(if has_carriers { &[10.5, 24.1, 9.4, 13.5, 17.2] } else { &[USUAL_GHZ] }, count, stream);
    let (wirings, harmonics) = (dealt(&['A', 'B', 'C'], count, stream), dealt(&[2, 1, 3], count, stream));
    let [larger_breaths, larger_pulses] = [(); 2].map(|()| dealt(&[false, true], count, stream));
    let [fans_by_rate, fans_by_height] = [(); 2].map(|()| dealt(&[0, 1, 2], count, stream));
    let mut recordings = Vec::new();
    for place in 0..count {
        let ranks = Ranks {
            tallest: harmonics[place],
            breath_is_larger: larger_breaths[place],
            pulse_is_larger: larger_pulses[place],
            fan_by_rate: fans_by_rate[place],
            fan_by_height: fans_by_height[place],
        };
        let chest = Chest::draw(&ranks, policy, stream);
        let (rate_hz, seconds) = (rates[place], f64::from(stream.range(60..=72)));
        let turns = 60.0 * rate_hz + stream.pick(&[-chest.fan_alias, chest.fan_alias]);
        let header = Header {
            id: format!("rec{:02}", place + 1),
            imbalance: rounded(stream.range(5.0..=8.0), 1),
            wiring: wirings[place],
            sampling: match policy.decoding.rate {
                Rate::Usual | Rate::Hertz => rate_hz,
                Rate::Milliseconds => 1000.0 / rate_hz,
                Rate::Duration => seconds,
            },
            carrier: match policy.carrier {
                Carrier::Usual | Carrier::Gigahertz => carriers[place],
                Carrier::Wavelength => rounded(LIGHT_SPEED / carriers[place], 2),
                Carrier::Doubled => carriers[place] / 2.0,
            },
            fan: match policy.fan {
                Fan::Absent | Fan::PerMinute => rounded(turns, 1),
                Fan::PerSecond => rounded(turns / 60.0, 3),
                Fan::Milliseconds => rounded(60_000.0 / turns, 3),
            },
        };
        let motion = chest.motion_mm((seconds * rate_hz) as usize, 60.0 * rate_hz, stream);
        recordings.push(Recording::draw(header, chest.vitals, &motion, policy, stream));
    }
    recordings
}

impl Header {
    /// The turn of the recorded phase for each millimetre towards the radar.
    fn radians_per_mm(&self, policy: &Policy) -> f64 {
        let wavelength_mm = match policy.carrier {
            Carrier::Usual => LIGHT_SPEED / USUAL_GHZ,
            Carrier::Gigahertz => LIGHT_SPEED / self.carrier,
            Carrier::Wavelength => self.carrier,
            Carrier::Doubled => LIGHT_SPEED / (2.0 * self.carrier),
        };
        // Swapping I and Q, or negating one, mirrors the circle, which reverses its phase.
        let direction = if policy.mirrored == Some(self.wiring) { -1.0 } else { 1.0 };
        direction * 2.0 * TAU / wavelength_mm
    }

    /// What a channel was multiplied by in a row of `gain`.
    fn amplification(&self, channel: usize, gain: f64, decoding: Decoding) -> f64 {
        let common = match decoding.gain {
            Gain::One => 1.0,
            Gain::Multiplied => gain,
            Gain::Divided => 1.0 / gain,
            Gain::PowerOfTwo => f64::from(1 << gain as u32),
        };
        if decoding.louder == Some(channel) { common * self.imbalance } else { common }
    }
}

impl Recording {
    fn draw(
        header: Header,
        planted: Vitals,
        motion_mm: &[f64],
        policy: &Policy,
        stream: &mut Stream,
    ) -> Self {
        let decoding = policy.decoding;
        let (radius, offset) = (stream.range(1500.0..=2500.0), stream.range(1.2..=2.0));
        let (sin, cos) = libm::sincos(stream.range(0.0..=TAU));
        let (centre, rest_phase) = ([offset * cos, offset * sin], stream.range(0.0..=TAU));
        let (radians_per_mm, jammed_flag) = (header.radians_per_mm(policy), decoding.jammed.unwrap_or(1));
        let steps = dealt(&[1.0, 3.0, 5.0], 6, stream);

        let (mut words, mut flags, mut gains) = ([Vec::new(), Vec::new()], Vec::new(), Vec::new());
        let (mut is_jammed, mut previous) = (false, [0.0; 2]);
        for (row, displacement) in motion_mm.iter().enumerate() {
            is_jammed = decoding.jammed.is_some() && !is_jammed && stream.chance(JAMMED_CHANCE);
            let gain = steps[row * steps.len() / motion_mm.len()];
            let (sin, cos) = libm::sincos(rest_phase + radians_per_mm * displacement);
            for (channel, echo) in [cos, sin].into_iter().enumerate() {
                let echo = if is_jammed { stream.range(-1.2..=1.2) } else { echo + NOISE * stream.normal() };
                let count =
                    (radius * (centre[channel] + echo) * header.amplification(channel, gain, decoding))
                        .round();
                words[channel].push(match decoding.words {
                    Words::TwosComplement if count < 0.0 => 2.0 * SIGN_BIT + count,
                    Words::SignAndMagnitude if count < 0.0 => SIGN_BIT - count,
                    Words::Differences => count - previous[channel],
                    _ => count,
                });
                previous[channel] = count;
            }
            flags.push(f64::from(if is_jammed { jammed_flag } else { 1 - jammed_flag }));
            gains.push(gain);
        }
        Self { header, planted, words, flags, gains }
    }

    pub fn phase(&self, decoding: Decoding) -> Phase {
        let (mut places, mut points, mut counts) = (Vec::new(), Vec::new(), [0.0; 2]);
        for (row, (&flag, &gain)) in self.flags.iter().zip(&self.gains).enumerate() {
            for (count, words) in counts.iter_mut().zip(&self.words) {
                *count = match (decoding.words, words[row]) {
                    (Words::TwosComplement, word) if word >= SIGN_BIT => word - 2.0 * SIGN_BIT,
                    (Words::SignAndMagnitude, word) if word >= SIGN_BIT => SIGN_BIT - word,
                    (Words::Differences, word) => *count + word,
                    (_, word) => word,
                };
            }
            if decoding.jammed != Some(flag as u8) {
                places.push(row);
                points.push(
                    [0, 1]
                        .map(|channel| counts[channel] / self.header.amplification(channel, gain, decoding)),
                );
            }
        }
        let centre = if decoding.keeps_offsets { [0.0; 2] } else { centre(&points) };
        let mut phase = unwrapped(&angles(&points, centre));
        if !decoding.closes_gaps {
            phase = interpolated(&places, &phase);
        }
        let rate_hz = match decoding.rate {
            Rate::Usual => USUAL_HZ,
            Rate::Hertz => self.header.sampling,
            Rate::Milliseconds => 1000.0 / self.header.sampling,
            Rate::Duration => self.flags.len() as f64 / self.header.sampling,
        };
        let per_minute = 60.0 * rate_hz;
        let spectrum = Spectrum::sampled(&phase, per_minute);
        Phase {
            per_minute,
            radians_per_minute: per_minute
                * Line::fit(&Vec::from_iter((0..).map(f64::from).zip(phase))).slope,
            slow_peaks: spectrum.peaks(BREATHING_BAND),
            fast_peaks: spectrum.peaks(HEART_BAND),
        }
    }
}

impl Phase {
    pub fn vitals(&self, header: &Header, policy: &Policy) -> Vitals {
        let breathing = wanted_rate(self.slow_peaks.clone(), policy.breath);
        let turns = match policy.fan {
            Fan::Absent => 0.0,
            Fan::PerMinute => header.fan,
            Fan::PerSecond => 60.0 * header.fan,
            Fan::Milliseconds => 60_000.0 / header.fan,
        };
        let alias = (turns - self.per_minute * (turns / self.per_minute).round()).abs();
        let mut pulses = Vec::<Tone>::new();
        for &peak in &self.fast_peaks {
            let mut bases = self.slow_peaks.iter().chain(&pulses).map(|base| base.rate);
            if policy.keeps_harmonics || bases.all(|base| distance_from_multiple(peak.rate, base) > SAME_RATE)
            {
                pulses.push(peak);
            }
        }
        pulses.retain(|pulse| (pulse.rate - alias).abs() > SAME_RATE);
        let approach_mm = self.radians_per_minute / header.radians_per_mm(policy);
        Vitals { heart: wanted_rate(pulses, policy.pulse), breathing, approach_mm }
    }
}

/// Of the two tallest `peaks`. Without any, it is 1.
fn wanted_rate(mut peaks: Vec<Tone>, wanted: Wanted) -> f64 {
    peaks.sort_by(|one, other| other.height.total_cmp(&one.height));
    let merit = |peak: &Tone| match wanted {
        Wanted::Strongest => peak.height,
        Wanted::Weaker => -peak.height,
        Wanted::Faster => peak.rate,
        Wanted::Slower => -peak.rate,
    };
    peaks.get(index_of_max(peaks.iter().take(2).map(merit))).map_or(1.0, |peak| peak.rate)
}
