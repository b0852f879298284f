//! Rewrites a notebook so that it summarises a large file of sales in little memory.

mod orders;
mod summaries;
#[cfg(test)]
mod tests;
mod year_files;

use std::io::{self, Write};

use self::orders::Ledger;
use super::solution::{decoys, notebook, save_notebook};
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::WorkGrader;
use crate::sandbox::{Notebook, NotebookKind, Outputs, Rejection};
use crate::task::{Decoy, Domain, Files, Instance, Solution};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "pandas-memory-optimization-colab",
    domain: Domain::Software,
    summary: "Rewrite a pandas notebook to summarise 250 MB of sales in under 400 MB of memory",
    levels: &[LevelSpec::plain(1, 60)],
    default_levels: 1,
    tools: |_| sets::shell(),
    draw,
};

const NOTEBOOK: Notebook = Notebook {
    path: "process_data.ipynb",
    input_path: "data/sales_data.csv",
    kind: NotebookKind::Measured(400_000_000),
};
const STARTER: &str = include_str!("starter.py");
const SOLUTION: &str = include_str!("solution.py");
const SAMPLE_ORDERS: u32 = 2000;
const GRADED_ORDERS: u32 = 500_000;

fn draw(draw: &mut Draw) -> Option<Instance> {
    let mut sample = Vec::new();
    Ledger::draw(&mut draw.stream, SAMPLE_ORDERS).write(&mut sample).ok()?;
    let command = |script: &str| save_notebook(NOTEBOOK.path, script);
    let mut decoys = decoys(SOLUTION, include_str!("mistakes.diff"), command);
    decoys.push(Decoy::playing("kept the starter", Solution::command(&command(STARTER))));
    let files = Files::from([
        (NOTEBOOK.path.into(), notebook(STARTER).into_bytes()),
        (NOTEBOOK.input_path.into(), sample),
    ]);
    let grader = SalesGrader(Ledger::draw(&mut draw.hidden, GRADED_ORDERS));
    Some(Instance::work(include_str!("brief.md").into(), files, grader, &command(SOLUTION), decoys))
}

#[derive(Debug)]
struct SalesGrader(Ledger);

impl WorkGrader for SalesGrader {
    fn notebook(&self) -> Option<Notebook> {
        Some(NOTEBOOK)
    }

    fn write_input(&self, input: &mut dyn Write) -> io::Result<()> {
        self.0.write(input)
    }

    fn judge(&self, outputs: &dyn Outputs) -> Result<(), Rejection> {
        // Eight bytes each, so that the year files may list them in any order.
        let orders = Vec::from_iter(self.0.orders());
        summaries::check(&orders, outputs)?;
        year_files::check(&orders, self.0.first_id, outputs)
    }
}
