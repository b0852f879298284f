//! Compares the charts that a notebook drew, as plain data, with what they must show.

use std::io::{self, Write};

use super::chart::{Chart, Checked};
use super::explanation::{expected_bubbles, expected_heatmap, expected_scatter, shown};
use super::facts::Facts;
use super::heatmap::check_heatmap;
use super::scatters::{check_bubbles, check_scatter};
use crate::graders::WorkGrader;
use crate::sandbox::{CHART_PICTURES, CHARTS_FILE, Notebook, NotebookKind, Outputs, Rejection};

pub const NOTEBOOK: Notebook = Notebook {
    path: "analysis.ipynb",
    input_path: "data/customer_spending.csv",
    kind: NotebookKind::Drawing,
};
const MAX_CHARTS_BYTES: u64 = 8 << 20;

type Check = fn(&Chart, &Facts) -> Checked;
type Expected = fn(&Facts) -> String;

/// Each chart's title, its check, and what it must show in words.
const CHARTS: [(&str, Check, Expected); 3] = [
    ("True Value Scatter", check_scatter, expected_scatter),
    ("Category Performance Matrix", check_bubbles, expected_bubbles),
    ("Drivers of Value", check_heatmap, expected_heatmap),
];

#[derive(Debug)]
pub struct ChartGrader {
    pub input: String,
    pub facts: Facts,
}

impl WorkGrader for ChartGrader {
    fn notebook(&self) -> Option<Notebook> {
        Some(NOTEBOOK)
    }

    fn write_input(&self, input: &mut dyn Write) -> io::Result<()> {
        input.write_all(self.input.as_bytes())
    }

    fn output_paths(&self) -> Vec<String> {
        CHART_PICTURES.map(String::from).into()
    }

    fn expected(&self) -> Option<String> {
        Some(CHARTS.map(|(name, _, expected)| format!("{name}\n{}", expected(&self.facts))).join("\n\n"))
    }

    fn judge(&self, outputs: &dyn Outputs) -> Result<(), Rejection> {
        let charts: Vec<Chart> = serde_json::from_slice(&outputs.bytes(CHARTS_FILE, MAX_CHARTS_BYTES)?)
            .map_err(|_| "the charts could not be read")?;
        for (name, check, expected) in CHARTS {
            let chart =
                charts.iter().rfind(|chart| chart.title.to_lowercase().contains(&name.to_lowercase()));
            let Some(chart) = chart else {
                let titles = Vec::from_iter(charts.iter().map(|chart| &chart.title));
                let explanation = format!("The charts' titles are {titles:?}.");
                return Err(Rejection::explained(format!("{name}: no chart has this title"), explanation));
            };
            if let Err(fault) = check(chart, &self.facts) {
                let explanation = format!("Expected:\n{}\n\nDrawn:\n{}", expected(&self.facts), shown(chart));
                return Err(Rejection::explained(format!("{name}: {fault}"), explanation));
            }
        }
        Ok(())
    }
}
