use serde_json::{Value, json};

use super::chart::name_in;
use super::facts::Bubble;
use super::rules::DRIVERS;
use super::*;
use crate::desks::data::testing::{Folder, reason};
use crate::graders::WorkGrader;
use crate::sandbox::CHARTS_FILE;

const RED: [u8; 3] = [200, 0, 0];
const BLACK: [u8; 3] = [0, 0, 0];

fn correlations() -> Vec<f64> {
    (0..16).map(|cell| f64::from(cell) / 20.0 - 0.3).collect()
}

fn chart(title: &str, parts: Value) -> Value {
    let mut chart = json!({
        "title": title, "frame": [[0, 0], [400, 400]], "axis_labels": ["", ""], "points": [],
        "ticks": [[[5, "1"]], [[5, "1"]]], "dashed_lines": [], "legend": [], "texts": [], "heatmaps": [],
    });
    chart.as_object_mut().unwrap().extend(parts.as_object().unwrap().clone());
    chart
}

fn right_charts() -> Value {
    let point = |x: f64, y: f64, place: u32, size: u32, colour: [u8; 3]| {
        let place = [place, place];
        json!({"x": x, "y": y, "place": place, "size": size, "colour": colour, "sight": "shown"})
    };
    let scatter = json!({
        "axis_labels": ["Age (years)", "Annual_Value"],
        "points": [point(30., 52., 300, 1, RED), point(40., 20., 20, 1, BLACK), point(30., 52., 300, 1, RED)],
        "legend": [{"colour": RED, "text": "No"}, {"colour": BLACK, "text": "Yes"}],
    });
    let bubbles = json!({
        "axis_labels": ["Average rating", "Total revenue"],
        "points": [point(4.0, 3000., 300, 80, RED), point(3.502, 1000., 100, 50, BLACK)],
        "dashed_lines": [{"height": 2000, "is_shown": true}],
        "legend": [{"colour": RED, "text": "Footwear"}],
        "texts": [{"place": [105, 100], "text": "Clothing 9%"}, {"place": [9, 9], "text": "Footwear won"}],
    });
    let place = |cell: usize| [50 + cell % 4 * 100, 350 - cell / 4 * 100];
    let values = || correlations().into_iter().enumerate();
    let cells = Value::from_iter(values().map(|(cell, value)| json!({"value": value, "place": place(cell)})));
    let texts = values().map(|(cell, value)| json!({"place": place(cell), "text": format!("{value:.2}")}));
    let ticks = |axis: usize| Value::from_iter((0..4).map(|row| json!([place(5 * row)[axis], DRIVERS[row]])));
    let colours = [[59, 76, 192], [221, 220, 220], [180, 4, 38]];
    let heatmap = json!({
        "heatmaps": [{"cells": cells, "limits": [-1, 1], "colours": colours}],
        "texts": Value::from_iter(texts.chain([json!({"place": [50, 20], "text": "n = 3900"})])),
        "ticks": [ticks(0), ticks(1)],
    });
    json!([
        chart("True Value Scatter, a draft", json!({})),
        chart("1. TRUE VALUE SCATTER", scatter),
        chart("Category Performance Matrix", bubbles),
        chart("Drivers of Value", heatmap),
    ])
}

fn judge(charts: &Value) -> String {
    let bubble = |category, rating, revenue| Bubble { category, rating, revenue, count: 0, share: 0.0 };
    let facts = Facts {
        points: [("No", vec![[30, 52], [30, 52]]), ("Yes", vec![[40, 20]])].into(),
        bubbles: vec![bubble("Clothing", 3.5, 1000.0), bubble("Footwear", 4.0, 3000.0)],
        line: 2000.0,
        drivers: DRIVERS.into(),
        correlations: correlations(),
    };
    let folder = Folder([(CHARTS_FILE.into(), charts.to_string().into())].into());
    reason(ChartGrader { input: String::new(), facts }.judge(&folder))
}

#[test]
fn each_fault_in_a_chart_is_named() {
    assert_eq!(judge(&right_charts()), "");
    let viridis = [[68, 1, 84], [33, 145, 140], [253, 231, 37]];
    let jet = [[0, 0, 128], [124, 255, 121], [128, 0, 0]];
    let line = |height: u32| json!({"height": height, "is_shown": true});
    for (pointer, value, fault) in [
        ("/1/points/0/x", json!(30.2), "the points are wrong"),
        ("/1/points/0/x", json!(31), "the points are wrong"),
        ("/1/points/0/colour", json!(BLACK), "the colours are wrong"),
        ("/1/points/1/colour", json!(RED), "the colours are wrong"),
        ("/1/points/1/colour", json!([190, 0, 0]), "the colours are too alike"),
        ("/1/legend", json!([]), "the legend is missing"),
        ("/1/legend/0/text", json!("Yes"), "the legend is wrong"),
        ("/1/legend/0/text", json!("Yes or No"), "the legend is wrong"),
        ("/1/legend/1/colour", json!([0, 0, 255]), "the legend is wrong"),
        ("/1/points/0/place/1", json!(402), "some points lie outside the axes"),
        ("/1/frame/1/0", json!(4000), "the limits are too wide to read the points"),
        ("/1/points/1/sight", json!("overlapped"), "some points cannot be seen"),
        ("/1/points/0/sight", json!("hidden"), "some points cannot be seen"),
        ("/1/axis_labels/0", json!("Average"), "the axes are not labelled rightly"),
        ("/1/axis_labels", json!(["Age, Value", "Age, Value"]), "the axes are not labelled rightly"),
        ("/1/ticks/1", json!([]), "an axis has no numbers"),
        ("/2/title", json!("Categories"), "no chart has this title"),
        ("/2/points/0/y", json!(3004), "the bubbles are wrong"),
        ("/2/points/0/size", json!(50), "the bubbles' sizes are wrong"),
        ("/2/points/0/size", json!(51), "the bubbles' sizes cannot be told apart"),
        ("/2/points/0/size", json!(1e6), "the bubbles' sizes cannot be told apart"),
        ("/2/points/0/sight", json!("hidden"), "some points cannot be seen"),
        ("/2/dashed_lines", json!([]), "the dashed line is missing"),
        ("/2/dashed_lines", json!([line(2000), line(2003)]), "the dashed line is wrong"),
        ("/2/dashed_lines/0/is_shown", json!(false), "the dashed line cannot be seen"),
        ("/2/legend/0/text", json!("Clothing"), "a bubble is not named rightly"),
        ("/2/points/1/colour", json!(RED), "a bubble is not named rightly"),
        ("/2/texts/0/place", json!([250, 250]), "a bubble is not named rightly"),
        ("/2/texts/1/place", json!([100, 90]), "a bubble is not named rightly"),
        ("/2/axis_labels", json!(["Revenue", "Rating"]), "the axes are not labelled rightly"),
        ("/3/heatmaps", json!([]), "the heatmap is missing"),
        ("/3/heatmaps/0/cells/6/value", json!(0.007), "the cells are wrong"),
        ("/3/frame/1/0", json!(300), "some cells lie outside the axes"),
        ("/3/heatmaps/0/limits/0", json!(-0.3), "the colours do not run from -1 to 1"),
        ("/3/heatmaps/0/colours", json!(viridis), "the colour map does not diverge"),
        ("/3/heatmaps/0/colours", json!(jet), "the colour map does not diverge"),
        ("/3/texts/6/text", json!("0.01"), "the annotations are wrong"),
        ("/3/texts/6/text", json!("nan"), "the annotations are wrong"),
        ("/3/texts/6/place/0", json!(350), "the annotations are wrong"),
        ("/3/ticks/0/1/1", json!("Age"), "the rows and columns are not named rightly"),
        ("/3/ticks/1/0/0", json!(50), "the rows and columns are not named rightly"),
        ("/3/ticks/1", json!([]), "the rows and columns are not named rightly"),
        ("/3", json!(1), "the charts could not be read"),
    ] {
        let mut charts = right_charts();
        *charts.pointer_mut(pointer).unwrap() = value;
        assert!(judge(&charts).ends_with(fault), "{pointer}: {}", judge(&charts));
    }
}

#[test]
fn a_name_is_found_as_people_write_it() {
    let names = ["Yes", "No", "Female", "Male"];
    for (label, name) in [
        ("Subscription Status: No", "No"),
        ("Subscribed: No", "No"),
        ("Non-subscribers", "No"),
        ("Subscribers", "Yes"),
        ("female (n=12)", "Female"),
        ("Males", "Male"),
    ] {
        assert_eq!(name_in(label, &names), Some(name), "{label}");
    }
    assert_eq!(name_in("Subscription Status", &names), None);
}
