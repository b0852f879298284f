//! One set of axes, as `sandbox/programs/chart_axes.py` describes it, and what its labels name.

use serde::Deserialize;

use crate::desks::data::words;

/// In points: how far a point on a limit may seem to lie outside it.
const OVERHANG: f64 = 1.0;
const NEGATIONS: [&str; 7] = ["no", "not", "non", "without", "false", "unsubscribed", "nonsubscriber"];

pub type Colour = [u8; 3];
/// In points from the picture's lower left corner.
pub type Place = [f64; 2];
/// An error is the fault.
pub type Checked = Result<(), &'static str>;

/// It has only the texts that can be read.
#[derive(Deserialize)]
pub struct Chart {
    pub title: String,
    /// The lower left corner of the axes, and the upper right.
    pub frame: [Place; 2],
    pub axis_labels: [String; 2],
    /// On x and on y: the place along that axis, and the label.
    pub ticks: [Vec<(f64, String)>; 2],
    pub points: Vec<Point>,
    pub dashed_lines: Vec<DashedLine>,
    pub legend: Vec<LegendEntry>,
    pub texts: Vec<Text>,
    pub heatmaps: Vec<Heatmap>,
}

#[derive(Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub place: Place,
    /// The square of its width, in points.
    pub size: f64,
    pub colour: Colour,
    /// Of many points, only a sample is looked for in the picture.
    pub sight: Option<Sight>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Sight {
    Shown,
    /// By other points, a text or a legend.
    Overlapped,
    Hidden,
}

#[derive(Deserialize)]
pub struct DashedLine {
    pub height: f64,
    pub is_shown: bool,
}

#[derive(Deserialize)]
pub struct LegendEntry {
    pub colour: Colour,
    pub text: String,
}

#[derive(Deserialize)]
pub struct Text {
    /// Of an annotation, the place that it points to.
    pub place: Place,
    pub text: String,
}

#[derive(Deserialize)]
pub struct Heatmap {
    /// Without those that are masked.
    pub cells: Vec<Cell>,
    pub limits: [f64; 2],
    /// At the lower limit, midway and at the upper one.
    pub colours: [Colour; 3],
}

#[derive(Deserialize)]
pub struct Cell {
    pub value: f64,
    /// Its middle.
    pub place: Place,
}

pub fn require(holds: bool, fault: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(fault) }
}

impl Chart {
    pub fn has_in_view(&self, place: Place) -> bool {
        let [low, high] = self.frame;
        (0..2).all(|axis| (low[axis] - OVERHANG..=high[axis] + OVERHANG).contains(&place[axis]))
    }

    pub fn length_of(&self, axis: usize) -> f64 {
        self.frame[1][axis] - self.frame[0][axis]
    }

    /// Those of `names` that the legend gives to a colour.
    pub fn legend_names<'a>(&self, colour: Colour, names: &[&'a str]) -> Vec<&'a str> {
        let entries = self.legend.iter().filter(|entry| entry.colour == colour);
        entries.filter_map(|entry| name_in(&entry.text, names)).collect()
    }
}

/// The one of `names` that `label` speaks of. A label that speaks of several names none.
pub fn name_in<'a>(label: &str, names: &[&'a str]) -> Option<&'a str> {
    let mut named = names.iter().copied().filter(|name| mentions(label, name));
    named.next().filter(|_| named.next().is_none())
}

/// Whether `label` speaks of a column or a value, which is spelt as in the brief.
pub fn mentions(label: &str, name: &str) -> bool {
    let label = label.to_lowercase();
    let has_any = |wanted: &[&str]| {
        words(&label).any(|word| wanted.contains(&word) || wanted.contains(&word.trim_end_matches('s')))
    };
    match name {
        "Yes" => has_any(&["yes", "true"]) || has_any(&["subscribed", "subscriber"]) && !has_any(&NEGATIONS),
        "No" => has_any(&NEGATIONS),
        "Previous Purchases" => has_any(&["previous", "prev", "purchases"]),
        "Review Rating" => has_any(&["rating", "review"]),
        "Annual_Value" => has_any(&["value", "annual"]),
        "Revenue" => has_any(&["revenue", "sales", "amount", "value"]),
        _ => has_any(&[&name.to_lowercase()]),
    }
}
