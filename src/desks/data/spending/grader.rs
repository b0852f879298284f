//! Compares the charts that a notebook drew, as plain data, with what they must show.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Deserialize;

use super::facts::{CORRELATION_TOLERANCE, Facts};
use crate::graders::WorkGrader;
use crate::sandbox::{CHARTS_FILE, Notebook, NotebookKind, Outputs, Rejection};

pub const NOTEBOOK: Notebook = Notebook {
    path: "analysis.ipynb",
    input_path: "data/customer_spending.csv",
    kind: NotebookKind::Drawing,
};
const MAX_CHARTS_BYTES: u64 = 8 << 20;
/// A fraction of the value.
const POSITION_TOLERANCE: f64 = 0.001;

type Colour = [u8; 3];
type Check = fn(&Chart, &Facts) -> Result<(), &'static str>;

#[derive(Debug)]
pub struct ChartGrader {
    pub input: String,
    pub facts: Facts,
}

/// One set of axes, as `sandbox/programs/charts.py` describes it.
#[derive(Deserialize)]
struct Chart {
    title: String,
    points: Vec<Point>,
    dashed_heights: Vec<f64>,
    legend_entries: usize,
    /// Each with its x and y.
    texts: Vec<(f64, f64, String)>,
    heatmaps: Vec<Heatmap>,
}

#[derive(Deserialize)]
struct Point {
    x: f64,
    y: f64,
    size: f64,
    colour: Colour,
}

#[derive(Deserialize)]
struct Heatmap {
    /// Row by row, without those that are masked.
    cells: Vec<f64>,
    limits: [f64; 2],
    /// At the lower limit, midway and at the upper one.
    colours: [Colour; 3],
}

impl WorkGrader for ChartGrader {
    fn notebook(&self) -> Option<Notebook> {
        Some(NOTEBOOK)
    }

    fn write_input(&self, input: &mut dyn Write) -> io::Result<()> {
        input.write_all(self.input.as_bytes())
    }

    fn judge(&self, outputs: &dyn Outputs) -> Result<(), Rejection> {
        let charts: Vec<Chart> = serde_json::from_slice(&outputs.bytes(CHARTS_FILE, MAX_CHARTS_BYTES)?)
            .map_err(|_| "the charts could not be read")?;
        let checks: [(&str, Check); 3] = [
            ("True Value Scatter", check_scatter),
            ("Category Performance Matrix", check_bubbles),
            ("Drivers of Value", check_heatmap),
        ];
        for (name, check) in checks {
            let chart =
                charts.iter().rfind(|chart| chart.title.to_lowercase().contains(&name.to_lowercase()));
            let checked = chart.map_or(Err("no chart has this title"), |chart| check(chart, &self.facts));
            checked.map_err(|fault| format!("{name}: {fault}"))?;
        }
        Ok(())
    }
}

fn require(holds: bool, fault: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(fault) }
}

fn check_scatter(chart: &Chart, facts: &Facts) -> Result<(), &'static str> {
    const WRONG_POINTS: &str = "the points are wrong";
    let mut groups = BTreeMap::<Colour, Vec<[u32; 2]>>::new();
    for Point { x, y, colour, .. } in &chart.points {
        // On a logarithmic axis, seaborn gives a whole number back a little changed.
        let whole = [x, y].map(|value| value.round() as u32);
        require(
            (x - f64::from(whole[0])).abs() < 1e-6 && (y - f64::from(whole[1])).abs() < 1e-6,
            WRONG_POINTS,
        )?;
        groups.entry(*colour).or_default().push(whole);
    }
    let sorted = |mut points: Vec<_>| {
        points.sort_unstable();
        points
    };
    let groups = Vec::from_iter(groups.into_values().map(sorted));
    require(sorted(groups.concat()) == sorted(facts.points.concat()), WRONG_POINTS)?;
    require(facts.points.iter().all(|group| groups.contains(group)), "the colours are wrong")?;
    require(chart.legend_entries >= 2, "the legend is missing")
}

fn check_bubbles(chart: &Chart, facts: &Facts) -> Result<(), &'static str> {
    let is_near = |value: f64, right: f64| (value - right).abs() <= POSITION_TOLERANCE * right;
    let size_at = |&[x, y]: &[f64; 2]| {
        chart.points.iter().find(|point| is_near(point.x, x) && is_near(point.y, y)).map(|point| point.size)
    };
    let sizes = facts.bubbles.iter().map(size_at).collect::<Option<Vec<_>>>();
    let sizes = sizes.filter(|sizes| sizes.len() == chart.points.len()).ok_or("the bubbles are wrong")?;
    require(sizes.is_sorted_by(|one, next| one < next), "the bubbles' sizes are wrong")?;
    require(!chart.dashed_heights.is_empty(), "the dashed line is missing")?;
    require(
        chart.dashed_heights.iter().all(|&height| is_near(height, facts.mean_revenue)),
        "the dashed line is wrong",
    )
}

fn check_heatmap(chart: &Chart, facts: &Facts) -> Result<(), &'static str> {
    // The first row may be at the top or at the bottom.
    let are_right = |values: &[f64]| {
        let agree = |(value, right): (&f64, &f64)| (value - right).abs() <= CORRELATION_TOLERANCE;
        values.len() == facts.correlations.len()
            && (values.iter().zip(&facts.correlations).all(agree)
                || values.rchunks(4).flatten().zip(&facts.correlations).all(agree))
    };
    let heatmap = chart.heatmaps.last().ok_or("the heatmap is missing")?;
    require(are_right(&heatmap.cells), "the cells are wrong")?;
    require(heatmap.limits == [-1.0, 1.0], "the colours do not run from -1 to 1")?;
    require(is_diverging(heatmap.colours), "the colour map does not diverge")?;

    let number =
        |(x, y, text): &(f64, f64, String)| Some((*y, *x, text.trim().replace('−', "-").parse().ok()?));
    let mut numbers: Vec<(f64, f64, f64)> = chart.texts.iter().filter_map(number).collect();
    numbers.sort_by(|one, other| one.0.total_cmp(&other.0).then(one.1.total_cmp(&other.1)));
    require(are_right(&Vec::from_iter(numbers.iter().map(|number| number.2))), "the annotations are wrong")
}

/// By its looks, as seaborn drops the name of a map that it centres: two unlike ends, and a dull middle that is
/// lighter than both or darker than both.
fn is_diverging(colours: [Colour; 3]) -> bool {
    let [low, middle, high] = colours
        .map(|[red, green, blue]| 0.3 * f64::from(red) + 0.59 * f64::from(green) + 0.11 * f64::from(blue));
    let [red, green, blue] = colours[1];
    (middle > low.max(high) + 20.0 || middle < low.min(high) - 20.0)
        && red.max(green).max(blue) - red.min(green).min(blue) < 90
        && colours[0].iter().zip(colours[2]).any(|(low, high)| low.abs_diff(high) > 40)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::desks::data::testing::{Folder, reason};

    fn correlations() -> Vec<f64> {
        (0..16).map(|cell| f64::from(cell) / 20.0 - 0.3).collect()
    }

    fn right_charts() -> Value {
        let point =
            |x: f64, y: f64, size: f64, red: u8| json!({"x": x, "y": y, "size": size, "colour": [red, 0, 0]});
        let texts =
            (0..).zip(correlations()).map(|(cell, value)| json!([cell % 4, cell / 4, format!("{value:.2}")]));
        let colours = [[59, 76, 192], [221, 220, 220], [180, 4, 38]];
        let heatmap = json!({"cells": correlations(), "limits": [-1, 1], "colours": colours});
        let texts = Value::from_iter(texts.chain([json!([0, 9, "n = 3900"])]));
        let chart = |title: &str, points: Value| {
            json!({
                "title": title, "points": points, "dashed_heights": [2000], "legend_entries": 2,
                "texts": texts, "heatmaps": [heatmap],
            })
        };
        json!([
            chart("True Value Scatter, a draft", json!([])),
            chart(
                "1. TRUE VALUE SCATTER",
                json!([point(30., 52., 1., 9), point(40., 20., 1., 0), point(30., 52., 1., 9)])
            ),
            chart(
                "Category Performance Matrix",
                json!([point(4.0, 3000., 8., 0), point(3.502, 1000., 5., 0)])
            ),
            chart("Drivers of Value", json!([])),
        ])
    }

    fn judge(charts: &Value) -> String {
        let facts = Facts {
            points: [vec![[30, 52], [30, 52]], vec![[40, 20]]],
            bubbles: vec![[3.5, 1000.0], [4.0, 3000.0]],
            mean_revenue: 2000.0,
            correlations: correlations(),
        };
        let folder = Folder([(CHARTS_FILE.into(), charts.to_string().into())].into());
        reason(ChartGrader { input: String::new(), facts }.judge(&folder))
    }

    #[test]
    fn each_fault_in_a_chart_is_named() {
        assert_eq!(judge(&right_charts()), "");
        let (viridis, jet) =
            ([[68, 1, 84], [33, 145, 140], [253, 231, 37]], [[0, 0, 128], [124, 255, 121], [128, 0, 0]]);
        for (pointer, value, fault) in [
            ("/1/points/0/x", json!(30.2), "the points are wrong"),
            ("/1/points/0/x", json!(31), "the points are wrong"),
            ("/1/points/0/colour/0", json!(0), "the colours are wrong"),
            ("/1/points/1/colour/0", json!(9), "the colours are wrong"),
            ("/1/legend_entries", json!(0), "the legend is missing"),
            ("/2/title", json!("Categories"), "no chart has this title"),
            ("/2/points/0/y", json!(3004), "the bubbles are wrong"),
            ("/2/points/0/size", json!(5), "the bubbles' sizes are wrong"),
            ("/2/dashed_heights", json!([]), "the dashed line is missing"),
            ("/2/dashed_heights", json!([2000, 2003]), "the dashed line is wrong"),
            ("/3/heatmaps", json!([]), "the heatmap is missing"),
            ("/3/heatmaps/0/cells/6", json!(0.007), "the cells are wrong"),
            ("/3/heatmaps/0/limits/0", json!(-0.3), "the colours do not run from -1 to 1"),
            ("/3/heatmaps/0/colours", json!(viridis), "the colour map does not diverge"),
            ("/3/heatmaps/0/colours", json!(jet), "the colour map does not diverge"),
            ("/3/texts/6/2", json!("0.01"), "the annotations are wrong"),
            ("/3/texts/6/2", json!("nan"), "the annotations are wrong"),
            ("/3/texts/6/0", json!(7), "the annotations are wrong"),
            ("/3", json!(1), "the charts could not be read"),
        ] {
            let mut charts = right_charts();
            *charts.pointer_mut(pointer).unwrap() = value;
            assert!(judge(&charts).ends_with(fault), "{pointer}: {}", judge(&charts));
        }
    }
}
