//! Checks the heatmap of correlations, as its cells lie in the picture.

use super::chart::{Cell, Chart, Checked, Colour, name_in, require};
use super::facts::{CORRELATION_TOLERANCE, Facts};

/// In cells: a tick or a number belongs to a cell up to its edge.
const REACH: f64 = 0.51;

pub fn check_heatmap(chart: &Chart, facts: &Facts) -> Checked {
    const WRONG_CELLS: &str = "the cells are wrong";
    let heatmap = chart.heatmaps.last().ok_or("the heatmap is missing")?;
    require(heatmap.cells.len() == facts.correlations.len(), WRONG_CELLS)?;
    let side = facts.drivers.len();
    let mut cells = Vec::from_iter(&heatmap.cells);
    cells.sort_by(|one, other| {
        other.place[1].total_cmp(&one.place[1]).then(one.place[0].total_cmp(&other.place[0]))
    });
    // The first row may be at the top or at the bottom.
    let from_bottom = Vec::from_iter(cells.rchunks(side).flatten().copied());
    let are_right = |cells: &Vec<&Cell>| {
        cells.iter().zip(&facts.correlations).all(|(cell, &right)| agrees(cell.value, right))
    };
    let cells = [cells, from_bottom].into_iter().find(are_right).ok_or(WRONG_CELLS)?;
    require(cells.iter().all(|cell| chart.has_in_view(cell.place)), "some cells lie outside the axes")?;
    require(heatmap.limits == [-1.0, 1.0], "the colours do not run from -1 to 1")?;
    require(is_diverging(heatmap.colours), "the colour map does not diverge")?;

    let reach = [0, 1].map(|axis| REACH * (cells[side + 1].place[axis] - cells[0].place[axis]).abs());
    let is_in = |cell: &Cell, axis: usize, place: f64| (place - cell.place[axis]).abs() <= reach[axis];
    for (cell, &right) in cells.iter().zip(&facts.correlations) {
        let texts = chart.texts.iter().filter(|text| (0..2).all(|axis| is_in(cell, axis, text.place[axis])));
        let numbers = Vec::from_iter(texts.filter_map(|text| text.text.replace('−', "-").parse().ok()));
        require(matches!(numbers[..], [number] if agrees(number, right)), "the annotations are wrong")?;
    }
    // The diagonal has a cell of each row and of each column.
    for (cell, &driver) in cells.iter().step_by(side + 1).zip(&facts.drivers) {
        for (axis, ticks) in chart.ticks.iter().enumerate() {
            let names_it = |(place, label): &(f64, String)| {
                is_in(cell, axis, *place) && name_in(label, &facts.drivers) == Some(driver)
            };
            let is_named = ticks.len() == side && ticks.iter().any(names_it);
            require(is_named, "the rows and columns are not named rightly")?;
        }
    }
    Ok(())
}

fn agrees(value: f64, right: f64) -> bool {
    (value - right).abs() <= CORRELATION_TOLERANCE
}

/// By its looks, as seaborn drops the name of a map that it centres: two unlike ends, and a dull middle
/// that is lighter than both or darker than both.
fn is_diverging(colours: [Colour; 3]) -> bool {
    let [low, middle, high] = colours
        .map(|[red, green, blue]| 0.3 * f64::from(red) + 0.59 * f64::from(green) + 0.11 * f64::from(blue));
    let [red, green, blue] = colours[1];
    (middle > low.max(high) + 20.0 || middle < low.min(high) - 20.0)
        && red.max(green).max(blue) - red.min(green).min(blue) < 90
        && colours[0].iter().zip(colours[2]).any(|(low, high)| low.abs_diff(high) > 40)
}
