//! Compares the charts that a notebook drew, as plain data, with what they must show.

use std::io::{self, Write};

use super::chart::{Chart, Checked};
use super::facts::Facts;
use super::heatmap::check_heatmap;
use super::scatters::{check_bubbles, check_scatter};
use crate::graders::WorkGrader;
use crate::sandbox::{CHARTS_FILE, Notebook, NotebookKind, Outputs, Rejection};

pub const NOTEBOOK: Notebook = Notebook {
    path: "analysis.ipynb",
    input_path: "data/customer_spending.csv",
    kind: NotebookKind::Drawing,
};
const MAX_CHARTS_BYTES: u64 = 8 << 20;

type Check = fn(&Chart, &Facts) -> Checked;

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
