//! What the families with long sampled series share. They handle tens of thousands of samples at each reset.

use std::f64::consts::TAU;

use crate::desks::drawn::{Misreading, Rulebook, Terms};
use crate::task::{Decoy, Stream};

/// Each with its file's extension, and as Python spells it.
const SEPARATORS: [(char, &str, &str); 3] =
    [(',', "csv", r#"",""#), (';', "csv", r#"";""#), ('\t', "tsv", r#""\t""#)];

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

/// `count` of `values` in random order, each about as often as the others, so that every case comes up.
pub fn dealt<T: Clone>(values: &[T], count: usize, stream: &mut Stream) -> Vec<T> {
    let mut hand = Vec::from_iter(values.iter().cycle().take(count).cloned());
    stream.shuffle(&mut hand);
    hand
}

pub fn rounded(value: f64, decimals: u32) -> f64 {
    let scale = f64::from(10_u32.pow(decimals));
    (value * scale).round() / scale
}

/// A series up to the last of `values`, which stand at the rising `places`, with straight lines between them.
pub fn interpolated(places: &[usize], values: &[f64]) -> Vec<f64> {
    let mut series = Vec::with_capacity(places.last().map_or(0, |last| last + 1));
    for (&place, &value) in places.iter().zip(values) {
        while series.len() < place {
            let previous = series.last().copied().unwrap_or(value);
            series.push(previous + (value - previous) / (place + 1 - series.len()) as f64);
        }
        series.push(value);
    }
    series
}

/// A decoy for each wrong policy of `rulebook`, and for each of `slips`, which apply whatever was drawn.
pub fn policy_decoys<P: Default + PartialEq>(
    rulebook: &Rulebook<P>,
    slips: &[Misreading<P>],
    answer_by: impl Fn(&P) -> String,
) -> Vec<Decoy> {
    let mut wrong = rulebook.wrong_policies();
    for &(method, effect) in slips {
        let mut policy = rulebook.policy();
        effect(&mut policy);
        wrong.push((method, policy));
    }
    wrong.iter().map(|(method, policy)| Decoy::new(method, answer_by(policy))).collect()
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

/// A folder of like files of whole numbers, whose name, separator, headings and column order are drawn.
pub struct Folder {
    name: String,
    extension: &'static str,
    separator: char,
    header: String,
    order: Vec<usize>,
}

impl Folder {
    /// Sets `${folder}`, `${folder.extension}`, `${folder.sep}` and each column's key, as a `Sheet` does.
    pub fn draw(names: &[&str], columns: &[(&str, &[&str])], stream: &mut Stream, terms: &mut Terms) -> Self {
        let name = terms.draw(stream, "folder", names).to_owned();
        let (separator, extension, in_python) = stream.pick(&SEPARATORS);
        terms.set("folder.extension", extension);
        terms.set_passage("folder.sep", in_python);
        let mut order = Vec::from_iter(0..columns.len());
        stream.shuffle(&mut order);
        let mut headings = Vec::new();
        for &column in &order {
            let (key, choices) = columns[column];
            headings.push(terms.draw(stream, key, choices).to_owned());
        }
        Self { name, extension, separator, header: headings.join(&separator.to_string()), order }
    }

    /// A file's path and text. `columns` are in the order that `draw` was given.
    pub fn file(&self, stem: &str, columns: &[&[f64]]) -> (String, String) {
        let mut text = format!("{}\n", self.header);
        for (row, _) in columns[0].iter().enumerate() {
            for &column in &self.order {
                push_fixed(&mut text, columns[column][row], 0);
                text.push(self.separator);
            }
            text.pop();
            text.push('\n');
        }
        text.shrink_to_fit();
        (format!("{}/{stem}.{}", self.name, self.extension), text)
    }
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
    fn a_gap_is_bridged_by_a_straight_line() {
        assert_eq!(interpolated(&[1, 2, 6], &[5.0, 1.0, 9.0]), [5.0, 5.0, 1.0, 3.0, 5.0, 7.0, 9.0]);
    }

    #[test]
    fn the_first_of_equal_maxima_wins() {
        assert_eq!(index_of_max([-3.0, f64::NAN, -1.0, -1.0]), 2);
    }
}
