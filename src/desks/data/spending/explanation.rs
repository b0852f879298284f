//! Tells the owner what each chart must show, and what a submitted one does.

use super::chart::Chart;
use super::facts::Facts;
use crate::text::list_some;

/// How many points, cells or texts are listed.
const MAX_LISTED: usize = 16;

pub fn expected_scatter(facts: &Facts) -> String {
    let group = |(name, points): (&&str, &Vec<[u32; 2]>)| {
        let listed = list_some(points.iter().map(|[x, y]| format!("({x}, {y})")), MAX_LISTED);
        format!("{} points for {name}: {listed}", points.len())
    };
    Vec::from_iter(facts.points.iter().map(group)).join("\n")
}

pub fn expected_bubbles(facts: &Facts) -> String {
    let mut text = String::new();
    for bubble in &facts.bubbles {
        text += &format!(
            "{} at ({:.3}, {}), sized by the share {:.3}\n",
            bubble.category, bubble.rating, bubble.revenue, bubble.share
        );
    }
    text + &format!("a dashed line at {}", facts.line)
}

pub fn expected_heatmap(facts: &Facts) -> String {
    let row = |(driver, cells): (&&str, &[f64])| {
        format!("{driver}: {}", Vec::from_iter(cells.iter().map(|cell| format!("{cell:.3}"))).join(", "))
    };
    Vec::from_iter(facts.drivers.iter().zip(facts.correlations.chunks(facts.drivers.len())).map(row))
        .join("\n")
}

/// The parts that `chart` has, with its points in the order of the expected ones.
pub fn shown(chart: &Chart) -> String {
    let mut points = Vec::from_iter(&chart.points);
    points.sort_by(|one, other| one.x.total_cmp(&other.x).then(one.y.total_cmp(&other.y)));
    let cells = chart.heatmaps.last().map_or(&[][..], |heatmap| &heatmap.cells);
    let parts: [(&str, Vec<String>); 6] = [
        ("axis labels", chart.axis_labels.iter().map(|label| format!("{label:?}")).collect()),
        ("points", points.iter().map(|point| format!("({}, {})", point.x as f32, point.y as f32)).collect()),
        ("cells", cells.iter().map(|cell| format!("{:.3}", cell.value)).collect()),
        ("dashed lines", chart.dashed_lines.iter().map(|line| line.height.to_string()).collect()),
        ("legend entries", chart.legend.iter().map(|entry| format!("{:?}", entry.text)).collect()),
        ("texts", chart.texts.iter().map(|text| format!("{:?}", text.text)).collect()),
    ];
    let mut lines = Vec::new();
    for (name, items) in parts.into_iter().filter(|(_, items)| !items.is_empty()) {
        lines.push(format!("{name} ({}): {}", items.len(), list_some(items.into_iter(), MAX_LISTED)));
    }
    lines.join("\n")
}
