//! Checks the scatter of customers and the bubbles of categories.

use std::collections::BTreeMap;

use super::chart::{Chart, Checked, Colour, Place, Point, Sight, mentions, name_in, require};
use super::facts::{Bubble, Facts, is_near};

/// In levels of 255: how far two series' colours must differ in red, green or blue.
const MIN_COLOUR_GAP: u8 = 24;
/// The share of an axis over which points must spread, to be told apart.
const MIN_SPREAD: f64 = 0.1;
/// In square points, the least size of the largest bubble; and how many times the smallest's that must be.
const MIN_BUBBLE_SIZE: f64 = 4.0;
const MIN_SIZE_RATIO: f64 = 1.05;
/// In points: a text this near to a bubble is taken for its name, whatever other texts say.
const LABEL_REACH: f64 = 20.0;
const HIDDEN: &str = "some points cannot be seen";

pub fn check_scatter(chart: &Chart, facts: &Facts) -> Checked {
    const WRONG_POINTS: &str = "the points are wrong";
    let mut groups = BTreeMap::<Colour, Vec<[u32; 2]>>::new();
    for Point { x, y, colour, .. } in &chart.points {
        // On a logarithmic axis, seaborn gives a whole number back a little changed.
        let whole = [x, y].map(|value| value.round() as u32);
        let is_whole = (x - f64::from(whole[0])).abs() < 1e-6 && (y - f64::from(whole[1])).abs() < 1e-6;
        require(is_whole, WRONG_POINTS)?;
        groups.entry(*colour).or_default().push(whole);
    }
    groups.values_mut().for_each(|group| group.sort_unstable());
    require(pooled(groups.values()) == pooled(facts.points.values()), WRONG_POINTS)?;

    let names = Vec::from_iter(facts.points.keys().copied());
    for (name, right) in &facts.points {
        let (&colour, _) = groups.iter().find(|(_, group)| *group == right).ok_or("the colours are wrong")?;
        let is_distinct = |other: &Colour| {
            *other == colour
                || other.iter().zip(colour).any(|(one, other)| one.abs_diff(other) >= MIN_COLOUR_GAP)
        };
        require(groups.keys().all(is_distinct), "the colours are too alike")?;
        require(!chart.legend.is_empty(), "the legend is missing")?;
        let given = chart.legend_names(colour, &names);
        require(!given.is_empty() && given.iter().all(|given| given == name), "the legend is wrong")?;
    }
    check_view(chart, &[0, 1])?;
    for colour in groups.keys() {
        let of_colour = chart.points.iter().filter(|point| point.colour == *colour);
        let sights = Vec::from_iter(of_colour.filter_map(|point| point.sight));
        let count = |wanted| sights.iter().filter(|&&sight| sight == wanted).count();
        // Thousands of points must overlap, and a line may cross a few.
        require(
            4 * count(Sight::Shown) >= sights.len() && 10 * count(Sight::Hidden) <= sights.len(),
            HIDDEN,
        )?;
    }
    check_axes(chart, ["Age", "Annual_Value"])
}

fn pooled<'a>(groups: impl Iterator<Item = &'a Vec<[u32; 2]>>) -> Vec<[u32; 2]> {
    let mut points = Vec::from_iter(groups.flatten().copied());
    points.sort_unstable();
    points
}

pub fn check_bubbles(chart: &Chart, facts: &Facts) -> Checked {
    let point_of = |bubble: &Bubble| {
        chart.points.iter().find(|point| is_near(point.x, bubble.rating) && is_near(point.y, bubble.revenue))
    };
    let points = facts.bubbles.iter().map(point_of).collect::<Option<Vec<_>>>();
    let points = points.filter(|points| points.len() == chart.points.len()).ok_or("the bubbles are wrong")?;
    require(points.is_sorted_by(|one, next| one.size < next.size), "the bubbles' sizes are wrong")?;
    let (smallest, largest) = (points[0].size, points[points.len() - 1].size);
    let fits = libm::sqrt(largest) <= chart.length_of(0).max(chart.length_of(1));
    let is_legible = fits && largest >= MIN_BUBBLE_SIZE.max(MIN_SIZE_RATIO * smallest);
    require(is_legible, "the bubbles' sizes cannot be told apart")?;
    // The mean ratings lie close together on any scale that starts at 0.
    check_view(chart, &[1])?;
    require(points.iter().all(|point| point.sight != Some(Sight::Hidden)), HIDDEN)?;

    require(!chart.dashed_lines.is_empty(), "the dashed line is missing")?;
    let is_right = chart.dashed_lines.iter().all(|line| is_near(line.height, facts.line));
    require(is_right, "the dashed line is wrong")?;
    require(chart.dashed_lines.iter().any(|line| line.is_shown), "the dashed line cannot be seen")?;

    let names = Vec::from_iter(facts.bubbles.iter().map(|bubble| bubble.category));
    let is_named = |index| is_named_rightly(chart, &points, &names, index);
    require((0..points.len()).all(is_named), "a bubble is not named rightly")?;
    check_axes(chart, ["Review Rating", "Revenue"])
}

/// Whether the legend or a text gives the bubble at `index` its own name, and neither gives it another.
fn is_named_rightly(chart: &Chart, points: &[&Point], names: &[&str], index: usize) -> bool {
    let own = points[index];
    let has_own_colour = points.iter().filter(|point| point.colour == own.colour).count() == 1;
    let mut given = if has_own_colour { chart.legend_names(own.colour, names) } else { Vec::new() };
    for text in &chart.texts {
        let away = distance(own.place, text.place);
        let is_nearest = points.iter().all(|point| away <= distance(point.place, text.place));
        // From further off, a text about another category may be a mere remark.
        let name = name_in(&text.text, names).filter(|&name| away <= LABEL_REACH || name == names[index]);
        given.extend(name.filter(|_| is_nearest));
    }
    !given.is_empty() && given.iter().all(|&name| name == names[index])
}

fn distance(one: Place, other: Place) -> f64 {
    libm::hypot(one[0] - other[0], one[1] - other[1])
}

/// All points must lie within the limits, and spread along each of `axes`.
fn check_view(chart: &Chart, axes: &[usize]) -> Checked {
    require(
        chart.points.iter().all(|point| chart.has_in_view(point.place)),
        "some points lie outside the axes",
    )?;
    for &axis in axes {
        let places = || chart.points.iter().map(|point| point.place[axis]);
        let spread = places().fold(f64::MIN, f64::max) - places().fold(f64::MAX, f64::min);
        require(spread >= MIN_SPREAD * chart.length_of(axis), "the limits are too wide to read the points")?;
    }
    Ok(())
}

fn check_axes(chart: &Chart, names: [&str; 2]) -> Checked {
    let [x, y] = &chart.axis_labels;
    require(x != y && mentions(x, names[0]) && mentions(y, names[1]), "the axes are not labelled rightly")?;
    require(chart.ticks.iter().all(|ticks| !ticks.is_empty()), "an axis has no numbers")
}
