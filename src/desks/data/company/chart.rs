//! Compares the marks in a picture with the values that its chart must plot.

use std::collections::BTreeMap;

use super::names::{PERIODS, mentions, period_in};
use super::picture::{Mark, Panel};
use super::usage::FUNNEL;
use crate::text::list_some;

/// Bounds the search for a series' first and last points, in a picture that is crowded with marks.
const MAX_ENDS: usize = 32;
/// How far a mark may lie from its day, in days.
const DRIFT: f64 = 0.3;
/// How far one of several bars may stand from its day's tick, in days.
const BAR_OFFSET: f64 = 0.75;
/// Dates are plotted as days since 1970, and their ticks may be days of the month.
const FIRST_DATE: f64 = 10_000.0;
/// Covers the rounding in a logarithmic axis, and in a stack of areas.
const ROUNDING: f64 = 1e-6;
/// How many of a series' values an explanation lists.
const MAX_EXPLAINED: usize = 40;

#[derive(Debug)]
pub struct Chart {
    pub name: &'static str,
    pub rows: Rows,
    /// Each column's name, and its value in each row.
    pub columns: Vec<(&'static str, Vec<f64>)>,
    pub tolerance: f64,
    /// The drop's, as a period may be named by its days.
    pub first_day: usize,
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
        self.daily_series(marks, values).is_some()
    }

    /// The place of the first day, and the step from one to the next.
    fn daily_series(self, marks: &[&Mark], values: &[f64]) -> Option<(f64, f64)> {
        let places = Vec::from_iter(values.iter().map(|&value| self.places_of(marks, value)));
        let [firsts, .., lasts] = &places[..] else { return None };
        let runs_between = |first: f64, last: f64| {
            let step = (last - first) / (values.len() - 1) as f64;
            let is_on_its_day = |(day, places): (usize, &Vec<f64>)| {
                has_near(places, first + day as f64 * step, DRIFT * step.abs())
            };
            // Days run to the right, but either up or down.
            let is_in_order = step > 0.0 || step < 0.0 && self.axis == 1;
            (is_in_order && places.iter().enumerate().all(is_on_its_day)).then_some((first, step))
        };
        let mut firsts = firsts.iter().take(MAX_ENDS);
        firsts
            .find_map(|&first| lasts.iter().rev().take(MAX_ENDS).find_map(|&last| runs_between(first, last)))
    }

    /// Whether the ticks that are numbers give the days of a series that begins at `first`.
    fn numbers_days_rightly(self, panel: &Panel, first: f64, step: f64) -> bool {
        first > FIRST_DATE
            || panel.ticks[self.axis].iter().all(|(place, label)| {
                let number = label.to_lowercase().trim_start_matches("day").trim().parse::<f64>();
                number.ok().is_none_or(|number| (1.0 + (place - first) / step - number).abs() < BAR_OFFSET)
            })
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

    fn is_in_row(self, panel: &Panel, mark: &Mark, row: &str, rows: &[&str]) -> bool {
        // The first label that names any row says which row this is.
        let labels = [self.tick(panel, mark), &mark.legend, &mark.beside];
        match labels.iter().find(|label| rows.iter().any(|row| mentions(label, row))) {
            Some(label) => mentions(label, row),
            None => panel.texts.iter().any(|text| mentions(text, row)),
        }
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
            let is_plotted = |reading| self.has_column(reading, panels, column, values);
            if !self.readings().any(is_plotted) {
                return Err(format!("does not plot {column}, or does not label it rightly"));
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

    /// For the owner: the values that it must plot, and those that `panels` have under each label.
    pub fn explain(&self, panels: &[Panel]) -> String {
        let listed =
            |values: &[f64]| list_some(values.iter().map(|value| format!("{value:.3}")), MAX_EXPLAINED);
        let mut text = match self.rows {
            Rows::Days => "Expected, by day:".to_owned(),
            Rows::Named(rows) => format!("Expected, for {}:", rows.join(", ")),
        };
        for (column, values) in &self.columns {
            text += &format!("\n  {column}: {}", listed(values));
        }
        let mut heights = BTreeMap::<&str, Vec<f64>>::new();
        for mark in panels.iter().flat_map(|panel| &panel.marks) {
            heights.entry(&mark.legend).or_default().push(mark.at[1]);
        }
        text += "\nPlotted on the y axis, by legend:";
        for (legend, values) in heights {
            text += &format!("\n  {legend:?}: {}", listed(&values));
        }
        text
    }

    fn readings(&self) -> impl Iterator<Item = Reading> {
        let scales: &[f64] = match self.rows {
            Rows::Days => &[1.0],
            Rows::Named(_) => &[1.0, 100.0],
        };
        scales.iter().flat_map(|&scale| [0, 1].map(|axis| Reading { axis, scale, tolerance: self.tolerance }))
    }

    fn has_column(&self, reading: Reading, panels: &[Panel], column: &str, values: &[f64]) -> bool {
        let is_headed = |panel: &Panel| {
            panel.texts.iter().any(|text| self.column_in(text) == Some(column))
                && !self.has_another_column(column, reading, panel, panels)
        };
        let panels = Vec::from_iter(panels.iter().map(|panel| (panel, is_headed(panel))));
        let Rows::Named(rows) = self.rows else {
            let marks = panels.iter().flat_map(|&(panel, is_headed)| {
                panel.marks.iter().filter(move |mark| self.is_named(column, mark, "", is_headed))
            });
            let Some((first, step)) = reading.daily_series(&Vec::from_iter(marks), values) else {
                return false;
            };
            let is_first = |mark: &Mark| reading.place(mark) == first && reading.shows(mark, values[0]);
            return panels.iter().any(|(panel, _)| {
                panel.marks.iter().any(is_first) && reading.numbers_days_rightly(panel, first, step)
            });
        };
        rows.iter().zip(values).all(|(row, &value)| {
            panels.iter().any(|&(panel, is_headed)| {
                panel.marks.iter().filter(|mark| reading.shows(mark, value)).take(MAX_ENDS).any(|mark| {
                    reading.is_in_row(panel, mark, row, rows)
                        && self.is_named(column, mark, reading.tick(panel, mark), is_headed)
                })
            })
        })
    }

    /// Whether a reader would take the mark for `column`. `is_headed` says that its panel's heading names it.
    fn is_named(&self, column: &str, mark: &Mark, tick: &str, is_headed: bool) -> bool {
        if self.columns.len() == 1 {
            return true;
        }
        let names_it = |label: &str| self.column_in(label) == Some(column);
        // A stage's tick may have a period's word by chance, as in "Purchase after cart".
        let is_a_stage = FUNNEL.iter().any(|stage| mentions(tick, stage));
        let stated =
            [mark.legend.as_str(), if is_a_stage { "" } else { tick }].map(|label| self.column_in(label));
        if stated != [None, None] {
            return stated.into_iter().flatten().all(|name| name == column);
        }
        let is_labelled = match self.rows {
            Rows::Days => mark.beside_series.iter().any(|text| names_it(text)),
            // One set of bars may hold both periods.
            Rows::Named(_) => names_it(&mark.beside) || names_it(&mark.beside_series.join(" / ")),
        };
        is_headed || is_labelled || names_it(tick) || mark.hints.iter().any(|hint| names_it(hint))
    }

    /// The column that a label names, unless it names several.
    fn column_in(&self, label: &str) -> Option<&'static str> {
        if label.is_empty() {
            return None;
        }
        if self.columns[0].0 == PERIODS[0] {
            return period_in(label, self.first_day);
        }
        let mut named = self.columns.iter().map(|&(name, _)| name).filter(|name| mentions(label, name));
        named.next().filter(|_| named.next().is_none())
    }

    /// Whether the panel or its twin plots a second series, which a heading cannot tell from the first.
    fn has_another_column(&self, column: &str, reading: Reading, panel: &Panel, panels: &[Panel]) -> bool {
        let twins = panels.iter().filter(|other| other.frame == panel.frame);
        let marks = Vec::from_iter(twins.flat_map(|twin| &twin.marks));
        self.columns.iter().filter(|(other, _)| *other != column).any(|(_, values)| match self.rows {
            Rows::Days => reading.has_daily_series(&marks, values),
            Rows::Named(_) => values.iter().all(|&value| marks.iter().any(|mark| reading.shows(mark, value))),
        })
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
