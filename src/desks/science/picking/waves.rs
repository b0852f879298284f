//! What a seismogram shows besides its noise: waves, the ocean's swell and spikes.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use super::super::signal::{add_tone, oscillator, random_sign};
use super::picker::Trace;
use crate::task::Stream;

/// Where nothing says otherwise.
pub const RATE_HZ: f64 = 100.0;
const RISE_S: f64 = 0.03;
/// After this many times its decay, a wave is far below the noise.
const DECAYS: f64 = 10.0;
const SWELL_HZ: f64 = 0.2;
const SPIKES: usize = 3;
const SPIKE_HEIGHT: f64 = 60.0;
/// How far a spike stays from the onsets and other spikes, so that mending it moves no pick.
const SPIKE_CLEARANCE: usize = 50;

pub struct Wavelet {
    pub onset: usize,
    pub frequency_hz: f64,
    pub decay_s: f64,
    /// The first motion has the opposite sign.
    pub amplitudes: [f64; 3],
}

impl Wavelet {
    /// The phase at which the wavelet's area is zero. A zero-phase high-pass would spread any other area
    /// ahead of the onset, and so draw good pickers early.
    fn balanced_phase(&self) -> f64 {
        let lag = |damping_per_s: f64| libm::atan(TAU * self.frequency_hz / damping_per_s);
        -lag(1.0 / self.decay_s) - lag(1.0 / self.decay_s + 1.0 / RISE_S)
    }

    pub fn add_to(&self, trace: &mut Trace, rate_hz: f64) {
        let kept_per_sample = |seconds: f64| libm::exp(-1.0 / (seconds * rate_hz));
        let (rise_step, decay_step) = (kept_per_sample(RISE_S), kept_per_sample(self.decay_s));
        let (mut unrisen, mut decay) = (1.0, 1.0);
        let carrier = oscillator(self.frequency_hz / rate_hz, self.balanced_phase());
        let end = trace[0].len().min(self.onset + (DECAYS * self.decay_s * rate_hz) as usize);
        for (index, (_, sin)) in (self.onset..end).zip(carrier) {
            for (component, amplitude) in trace.iter_mut().zip(&self.amplitudes) {
                component[index] += amplitude * (1.0 - unrisen) * decay * sin;
            }
            (unrisen, decay) = (unrisen * rise_step, decay * decay_step);
        }
    }
}

pub fn add_swell(trace: &mut Trace, heights: RangeInclusive<f64>, rate_hz: f64, stream: &mut Stream) {
    for component in trace {
        add_tone(component, stream.range(heights.clone()), SWELL_HZ / rate_hz, stream);
    }
}

pub fn add_spikes(trace: &mut Trace, within: RangeInclusive<usize>, onsets: &[usize], stream: &mut Stream) {
    let mut taken = onsets.to_vec();
    for _ in 0..SPIKES {
        let index = loop {
            let index = stream.range(within.clone());
            if taken.iter().all(|other| other.abs_diff(index) >= SPIKE_CLEARANCE) {
                break index;
            }
        };
        trace[stream.range(0..=2_usize)][index] += SPIKE_HEIGHT * random_sign(stream);
        taken.push(index);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLES: usize = 3000;

    #[test]
    fn a_wavelet_is_silent_until_its_onset_and_has_no_area() {
        let mut trace = [(); 3].map(|()| vec![0.0; SAMPLES]);
        Wavelet { onset: 700, frequency_hz: 5.0, decay_s: 1.0, amplitudes: [10.0, 0.0, -5.0] }
            .add_to(&mut trace, RATE_HZ);
        assert!(trace[0][..=700].iter().all(|&value| value == 0.0));
        assert!(trace[0].iter().sum::<f64>().abs() < 0.5, "half a cycle alone sums to about 60");
        // Five whole cycles on, the rise is over and only the decay differs.
        assert!((trace[0][900] / trace[0][800] - 0.3679).abs() < 1e-4);
        assert_eq!((trace[1][800], trace[2][800]), (0.0, trace[0][800] / -2.0));
    }

    #[test]
    fn spikes_keep_clear_of_the_onsets() {
        let mut stream = Stream::new("sci_picking", 0, "test");
        for _ in 0..50 {
            let mut trace = [(); 3].map(|()| vec![0.0; SAMPLES]);
            add_spikes(&mut trace, 50..=SAMPLES - 50, &[800, 1100], &mut stream);
            let is_spike = |&index: &usize| trace.iter().any(|component| component[index] != 0.0);
            assert_eq!((0..SAMPLES).filter(is_spike).count(), 3);
            assert_eq!((751..850).chain(1051..1150).find(is_spike), None);
        }
    }
}
