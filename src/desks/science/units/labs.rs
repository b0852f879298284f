//! Draws the table of lab results and writes its files.

use std::iter::once;

use crate::desks::table::csv_text;
use crate::task::{Files, Stream};

const ALTERNATIVE_CHANCE: f64 = 0.25;
/// How far inside its range a true value lies, so that rounding never carries it out.
const INNER_MARGIN: f64 = 0.02;
/// How far outside every range an unexplained value lies, so that a lenient solver drops it too.
const OUTER_MARGIN: f64 = 0.25;
const SENTINEL: &str = "-999";

pub const ANALYTES: [Analyte; 8] = [
    Analyte::new("creatinine", "mg/dL", 0.5, 4.0, &[("umol/L", 88.4), ("mmol/L", 0.0884)]),
    Analyte::new("glucose", "mg/dL", 60.0, 280.0, &[("mmol/L", 0.0555), ("g/L", 0.01)]),
    Analyte::new("haemoglobin", "g/dL", 6.0, 20.0, &[("g/L", 10.0), ("mg/dL", 1000.0)]),
    Analyte::new("bilirubin", "mg/dL", 0.2, 2.5, &[("umol/L", 17.1), ("ug/dL", 1000.0)]),
    Analyte::new("albumin", "g/dL", 2.0, 5.5, &[("g/L", 10.0), ("umol/L", 150.5)]),
    Analyte::new("calcium", "mg/dL", 7.5, 12.5, &[("mmol/L", 0.25), ("mEq/L", 0.5)]),
    Analyte::new("cholesterol", "mg/dL", 100.0, 350.0, &[("mmol/L", 0.02586), ("mg/L", 10.0)]),
    Analyte::new("triglyceride", "mg/dL", 50.0, 400.0, &[("mmol/L", 0.01129), ("mg/L", 10.0)]),
];

#[derive(Clone, Copy)]
pub struct Analyte {
    pub name: &'static str,
    pub unit: &'static str,
    pub low: f64,
    pub high: f64,
    /// Each other unit, and what a standard value is multiplied by to reach it.
    pub alternatives: &'static [(&'static str, f64)],
}

#[derive(Clone, Copy)]
pub enum Notation {
    Plain,
    Comma,
    Scientific,
}

#[derive(Clone, Copy)]
pub enum Cell {
    /// Already rounded as the table shows it.
    Number(f64, Notation),
    Missing(&'static str),
}

pub struct Row {
    pub patient: u32,
    pub cells: Vec<Cell>,
}

pub struct Labs {
    pub analytes: Vec<Analyte>,
    pub rows: Vec<Row>,
}

impl Analyte {
    const fn new(
        name: &'static str,
        unit: &'static str,
        low: f64,
        high: f64,
        alternatives: &'static [(&'static str, f64)],
    ) -> Self {
        Self { name, unit, low, high, alternatives }
    }

    /// The standard unit's comes first.
    pub fn factors(&self) -> impl Iterator<Item = f64> + use<> {
        once(1.0).chain(self.alternatives.iter().map(|&(_, factor)| factor))
    }

    /// Whether a standard value is in range, once each end has moved out by the fraction `slack`.
    pub fn holds(&self, value: f64, slack: f64) -> bool {
        (self.low * (1.0 - slack)..=self.high * (1.0 + slack)).contains(&value)
    }

    /// In any unit. It lies in the lowest `share` of the range.
    pub fn draw_value(&self, stream: &mut Stream, share: f64) -> f64 {
        let margin = INNER_MARGIN * self.high;
        let (low, high) = (self.low + margin, self.high - margin);
        let standard = stream.range(low..=low + share * (high - low));
        let factor = if stream.chance(ALTERNATIVE_CHANCE) { stream.pick(self.alternatives).1 } else { 1.0 };
        four_digits(standard * factor)
    }

    pub fn draw_unexplained_value(&self, stream: &mut Stream) -> f64 {
        loop {
            let value = four_digits(self.high * libm::exp10(stream.range(-2.0..=2.0)));
            if !self.factors().any(|factor| self.holds(value / factor, OUTER_MARGIN)) {
                return value;
            }
        }
    }
}

impl Cell {
    pub fn in_any_notation(value: f64, stream: &mut Stream) -> Self {
        let notation = match stream.range(0..=9) {
            0 if value.fract() != 0.0 => Notation::Comma,
            1 => Notation::Scientific,
            _ => Notation::Plain,
        };
        Self::Number(value, notation)
    }

    pub fn spelling(self) -> String {
        match self {
            Self::Number(value, Notation::Plain) => value.to_string(),
            Self::Number(value, Notation::Comma) => value.to_string().replace('.', ","),
            Self::Number(value, Notation::Scientific) => format!("{value:.3e}"),
            Self::Missing(text) => text.into(),
        }
    }

    /// As it stands between commas.
    fn text(self) -> String {
        match self {
            Self::Number(_, Notation::Comma) => format!("\"{}\"", self.spelling()),
            _ => self.spelling(),
        }
    }
}

impl Labs {
    pub fn draw(stream: &mut Stream, level: u8, row_count: usize) -> Self {
        let mut analytes = stream.sample(&ANALYTES, 2 + 2 * usize::from(level));
        for analyte in analytes.iter_mut().skip(if level >= 3 { 2 } else { 0 }) {
            analyte.alternatives = &analyte.alternatives[..1];
        }
        stream.shuffle(&mut analytes);

        let mut patient = stream.range(10_000..=90_000);
        let draw_row = |_| {
            patient += stream.range(1..=9);
            let cells = analytes.iter().map(|analyte| draw_cell(stream, analyte, level)).collect();
            Row { patient, cells }
        };
        let rows = (0..row_count).map(draw_row).collect();
        let mut labs = Self { analytes, rows };
        if level >= 2 {
            labs.plant_faults(stream, level);
        }
        labs
    }

    fn plant_faults(&mut self, stream: &mut Stream, level: u8) {
        let mut untouched = Vec::from_iter(0..self.rows.len());
        stream.shuffle(&mut untouched);
        let mut faulty = Vec::new();
        if level >= 3 {
            // Among rising ids, a repeated one would stand out.
            stream.shuffle(&mut self.rows);
            for repeat in 0..stream.range(10..=14) {
                let pair = untouched.split_off(untouched.len() - 2);
                let (earlier, later) = (pair[0].min(pair[1]), pair[0].max(pair[1]));
                self.rows[later].patient = self.rows[earlier].patient;
                // A faulty last row makes the order of the steps matter. A faulty first row must not.
                match repeat % 4 {
                    0 => faulty.push(later),
                    1 => faulty.push(earlier),
                    _ => {}
                }
            }
        }
        faulty.extend(&untouched[..stream.range(8..=12)]);
        let kinds = ["", "NA", SENTINEL].map(Some).into_iter().chain([None]);
        for (row, kind) in faulty.into_iter().zip(kinds.take(if level >= 3 { 4 } else { 2 }).cycle()) {
            let column = stream.range(0..=self.analytes.len() - 1);
            self.rows[row].cells[column] = match kind {
                Some(text) => Cell::Missing(text),
                None => Cell::in_any_notation(self.analytes[column].draw_unexplained_value(stream), stream),
            };
        }
    }

    pub fn header(&self) -> String {
        self.analytes.iter().fold("patient_id".into(), |header, analyte| header + "," + analyte.name)
    }

    pub fn files(&self) -> Files {
        let results = self.rows.iter().map(|Row { patient, cells }| {
            cells.iter().fold(format!("P{patient}"), |line, cell| line + "," + &cell.text())
        });
        let units = self.analytes.iter().flat_map(|Analyte { name, unit, low, high, alternatives }| {
            alternatives
                .iter()
                .map(move |(other, factor)| format!("{name},{unit},{low},{high},{other},{factor}"))
        });
        Files::from([
            ("labs.csv".into(), csv_text(&self.header(), results)),
            ("analytes.csv".into(), csv_text("analyte,unit,low,high,alt_unit,factor", units)),
        ])
    }
}

fn draw_cell(stream: &mut Stream, analyte: &Analyte, level: u8) -> Cell {
    let value = analyte.draw_value(stream, 1.0);
    if level >= 2 { Cell::in_any_notation(value, stream) } else { Cell::Number(value, Notation::Plain) }
}

/// Goes through text, so that the value is the very one that a solver will parse.
pub fn four_digits(value: f64) -> f64 {
    format!("{value:.3e}").parse().expect("a formatted number parses")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_units_of_an_analyte_come_near_each_other() {
        for analyte in ANALYTES {
            let mut factors = Vec::from_iter(analyte.factors());
            factors.sort_by(f64::total_cmp);
            for pair in factors.windows(2) {
                assert!(analyte.high * pair[0] * 1.15 < analyte.low * pair[1], "{}", analyte.name);
            }
        }
    }

    #[test]
    fn a_repeated_patient_does_not_stand_out_among_rising_ids() {
        let labs = Labs::draw(&mut Stream::new("labs", 0, ""), 3, 120);
        let falls = labs.rows.windows(2).filter(|pair| pair[1].patient < pair[0].patient).count();
        assert!(falls > labs.rows.len() / 3, "{falls}");
    }

    #[test]
    fn every_notation_shows_the_same_digits() {
        let notations = [Notation::Plain, Notation::Comma, Notation::Scientific];
        let texts = notations.map(|notation| Cell::Number(four_digits(123.456), notation).text());
        assert_eq!(texts, ["123.5", "\"123,5\"", "1.235e2"]);
    }
}
