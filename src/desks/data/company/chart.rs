//! Compares the marks in a picture with the values that its chart must plot.

use super::names::mentions;
use super::picture::{Mark, Panel};

/// Bounds the search for a series' first and last points, in a picture that is crowded with marks.
const MAX_ENDS: usize = 32;
/// How far a mark may lie from its day, in days.
const DRIFT: f64 = 0.3;
/// Covers the rounding in a logarithmic axis, and in a stack of areas.
const ROUNDING: f64 = 1e-6;

#[derive(Debug)]
pub struct Chart {
    pub name: &'static str,
    pub rows: Rows,
    /// Each column's name, and its value in each row.
    pub columns: Vec<(&'static str, Vec<f64>)>,
    pub tolerance: f64,
}

#[derive(Debug)]
pub enum Rows {
    Days,
    /// Their values are percentages, which may be plotted as fractions.
    Named(&'static [&'static str]),
}

/// One way to read a picture's marks.
#[derive(Clone, Copy)]
struct Reading {
    /// The axis along which the rows lie: 0 for x, 1 for y.
    axis: usize,
    /// What a plotted value is multiplied by.
    scale: f64,
    tolerance: f64,
}

fn has_near(sorted: &[f64], wanted: f64, distance: f64) -> bool {
    let next = sorted.partition_point(|&place| place < wanted - distance);
    sorted.get(next).is_some_and(|&place| place <= wanted + distance)
}

impl Reading {
    fn place(self, mark: &Mark) -> f64 {
        mark.at[self.axis]
    }

    fn shows(self, mark: &Mark, value: f64) -> bool {
        (mark.at[1 - self.axis] * self.scale - value).abs() <= self.tolerance + ROUNDING
    }

    fn places_of(self, marks: &[&Mark], value: f64) -> Vec<f64> {
        let mut places =
            Vec::from_iter(marks.iter().filter(|mark| self.shows(mark, value)).map(|mark| self.place(mark)));
        places.sort_by(f64::total_cmp);
        places.dedup();
        places
    }

    /// Whether the values follow one another at even steps, as days do when they are numbers, dates or text.
    fn has_daily_series(self, marks: &[&Mark], values: &[f64]) -> bool {
        let places = Vec::from_iter(values.iter().map(|&value| self.places_of(marks, value)));
        let [firsts, .., lasts] = &places[..] else { return false };
        let runs_between = |first: f64, last: f64| {
            let step = (last - first) / (values.len() - 1) as f64;
            let is_on_its_day = |(day, places): (usize, &Vec<f64>)| {
                has_near(places, first + day as f64 * step, DRIFT * step.abs())
            };
            // Days run to the right, but either up or down.
            (step > 0.0 || step < 0.0 && self.axis == 1) && places.iter().enumerate().all(is_on_its_day)
        };
        let mut firsts = firsts.iter().take(MAX_ENDS);
        firsts.any(|&first| lasts.iter().rev().take(MAX_ENDS).any(|&last| runs_between(first, last)))
    }

    /// Whether the values stand side by side, in any order and under any labels.
    fn has_group(self, marks: &[&Mark], values: &[f64]) -> bool {
        let places = Vec::from_iter(values.iter().map(|&value| self.places_of(marks, value)));
        let fills_the_steps_from = |first: f64| {
            let is_at = |places: &Vec<f64>, step: usize| has_near(places, first + step as f64, ROUNDING);
            let steps = 0..values.len();
            places.iter().all(|places| steps.clone().any(|step| is_at(places, step)))
                && steps.clone().all(|step| places.iter().any(|places| is_at(places, step)))
        };
        places.iter().flatten().any(|&first| fills_the_steps_from(first))
    }

    /// The label of the tick that is nearest to the mark.
    fn tick<'a>(self, panel: &'a Panel, mark: &Mark) -> &'a str {
        let distance = |tick: &(f64, String)| (tick.0 - self.place(mark)).abs();
        let ticks = panel.ticks[self.axis].iter();
        ticks.min_by(|one, other| distance(one).total_cmp(&distance(other))).map_or("", |tick| &tick.1)
    }
}

impl Chart {
    /// `all` are the report's charts, with this one.
    pub fn check(&self, panels: &[Panel], all: &[Self]) -> Result<(), String> {
        let marks = Vec::from_iter(panels.iter().flat_map(|panel| &panel.marks));
        if marks.is_empty() {
            return Err("is blank".into());
        }
        for (column, values) in &self.columns {
            let is_plotted = |reading: Reading| match self.rows {
                Rows::Days => self.has_days(reading, &marks, column, values),
                Rows::Named(rows) => rows.iter().zip(values).all(|(row, &value)| {
                    panels.iter().any(|panel| self.has_cell(reading, panel, rows, (row, column), value))
                }),
            };
            if !self.readings().any(is_plotted) {
                return Err(format!("does not plot {column}, or mislabels it"));
            }
        }
        for other in all.iter().filter(|other| other.name != self.name) {
            // Shading between the platforms' lines shows both those lines and their gap.
            let may_share_shading =
                [self, other].iter().all(|chart| ["engagement_trend", "platform_gap"].contains(&chart.name));
            let marks =
                Vec::from_iter(marks.iter().copied().filter(|mark| !(mark.is_area && may_share_shading)));
            // A gap is as small as a country's change written as a fraction, and could match it by chance.
            let is_telling = |reading: &Reading| reading.scale <= 1.0 || self.name != "platform_gap";
            if other.readings().filter(is_telling).any(|reading| other.is_among(reading, &marks)) {
                return Err(format!("also plots {}", other.name));
            }
        }
        Ok(())
    }

    fn readings(&self) -> impl Iterator<Item = Reading> {
        let scales: &[f64] = match self.rows {
            Rows::Days => &[1.0],
            Rows::Named(_) => &[1.0, 100.0],
        };
        scales.iter().flat_map(|&scale| [0, 1].map(|axis| Reading { axis, scale, tolerance: self.tolerance }))
    }

    fn has_days(&self, reading: Reading, marks: &[&Mark], column: &str, values: &[f64]) -> bool {
        let marks = marks.iter().copied().filter(|mark| !self.names_another_column(&mark.label, column));
        reading.has_daily_series(&Vec::from_iter(marks), values)
    }

    fn has_cell(
        &self,
        reading: Reading,
        panel: &Panel,
        rows: &[&str],
        (row, column): (&str, &str),
        value: f64,
    ) -> bool {
        let is_named_in_text = mentions(&panel.text, row);
        panel.marks.iter().filter(|mark| reading.shows(mark, value)).take(MAX_ENDS).any(|mark| {
            let labels = [reading.tick(panel, mark), &mark.label];
            // The first label that names any row says which row this is.
            let row_label = labels.iter().find(|label| rows.iter().any(|row| mentions(label, row)));
            row_label.map_or(is_named_in_text, |label| mentions(label, row))
                && !self.names_another_column(&labels.join(" "), column)
        })
    }

    /// A label's wording is free, so it is wrong only when it plainly means another series.
    fn names_another_column(&self, label: &str, column: &str) -> bool {
        !mentions(label, column) && self.columns.iter().any(|(other, _)| mentions(label, other))
    }

    /// Ignores labels, which a later chart on the same axes replaces.
    fn is_among(&self, reading: Reading, marks: &[&Mark]) -> bool {
        match self.rows {
            Rows::Days => self.columns.iter().any(|(_, values)| reading.has_daily_series(marks, values)),
            // One column of three values could be there by chance.
            Rows::Named(_) => self.columns.iter().all(|(_, values)| reading.has_group(marks, values)),
        }
    }
}
