//! What the families with long sampled series share. They handle tens of thousands of samples at each reset.

use std::f64::consts::TAU;

use crate::task::Stream;

/// The cosine and sine of an angle that grows evenly. Rotating costs far less than calling either.
pub fn oscillator(cycles_per_sample: f64, phase: f64) -> impl Iterator<Item = (f64, f64)> {
    let (step_sin, step_cos) = libm::sincos(TAU * cycles_per_sample);
    let (mut sin, mut cos) = libm::sincos(phase);
    std::iter::repeat_with(move || {
        let current = (cos, sin);
        (cos, sin) = (cos * step_cos - sin * step_sin, sin * step_cos + cos * step_sin);
        current
    })
}

/// Adds a sine that starts at a random phase.
pub fn add_tone(series: &mut [f64], amplitude: f64, cycles_per_sample: f64, stream: &mut Stream) {
    for (value, (_, sin)) in series.iter_mut().zip(oscillator(cycles_per_sample, stream.range(0.0..=TAU))) {
        *value += amplitude * sin;
    }
}

pub fn noise(samples: usize, deviation: f64, stream: &mut Stream) -> Vec<f64> {
    (0..samples).map(|_| deviation * stream.normal()).collect()
}

pub fn random_sign(stream: &mut Stream) -> f64 {
    stream.pick(&[-1.0, 1.0])
}

/// The index of the first largest value, or 0 when there is none.
pub fn index_of_max(values: impl IntoIterator<Item = f64>) -> usize {
    let mut best = (0, f64::NEG_INFINITY);
    for (index, value) in values.into_iter().enumerate() {
        if value > best.1 {
            best = (index, value);
        }
    }
    best.0
}

/// A CSV file of numbers, with each column's count of decimals.
pub fn numeric_csv<const COLUMNS: usize>(
    header: &str,
    decimals: [u32; COLUMNS],
    rows: impl IntoIterator<Item = [f64; COLUMNS]>,
) -> String {
    let mut text = format!("{header}\n");
    for row in rows {
        for column in 0..COLUMNS {
            push_fixed(&mut text, row[column], decimals[column]);
            text.push(if column + 1 < COLUMNS { ',' } else { '\n' });
        }
    }
    text
}

/// Several times as fast as `write!` with a precision.
fn push_fixed(text: &mut String, value: f64, decimals: u32) {
    let mut units = (value.abs() * f64::from(10_u32.pow(decimals)) + 0.5) as u64;
    if value < 0.0 && units > 0 {
        text.push('-');
    }
    let (mut digits, mut count) = ([0; 20], 0);
    while units > 0 || count <= decimals as usize {
        digits[count] = b'0' + (units % 10) as u8;
        (units, count) = (units / 10, count + 1);
    }
    while count > 0 {
        if count == decimals as usize {
            text.push('.');
        }
        count -= 1;
        text.push(char::from(digits[count]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_oscillator_stays_true_over_a_long_series() {
        let (cos, sin) = oscillator(0.01, 0.0).nth(4025).unwrap();
        assert!(cos.abs() < 1e-9 && (sin - 1.0).abs() < 1e-9, "{cos} {sin}");
    }

    #[test]
    fn numbers_are_rounded_and_keep_their_zeros() {
        let rows = [[0.05, 0.0], [-12.346, 128.0], [-0.004, -3.0], [9.999, 0.6]];
        assert_eq!(numeric_csv("a,b", [2, 0], rows), "a,b\n0.05,0\n-12.35,128\n0.00,-3\n10.00,1\n");
    }

    #[test]
    fn the_first_of_equal_maxima_wins() {
        assert_eq!(index_of_max([-3.0, f64::NAN, -1.0, -1.0]), 2);
    }
}
