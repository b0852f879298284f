//! Rewrites a notebook so that it summarises a large file of sales in little memory.

mod books;
mod orders;
mod rules;
mod summaries;
#[cfg(test)]
mod tests;
mod year_files;

use std::io::{self, Write};

use self::books::{Books, Rates};
use self::orders::{Ledger, Order, YEARS};
use self::rules::{Policy, RULES};
use super::solution::{a_few_of, decoys, fill_by_policy, notebook, save_notebook, worked_notebook};
use crate::desks::drawn::Rulebook;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::WorkGrader;
use crate::sandbox::{Notebook, NotebookKind, Outputs, Rejection};
use crate::task::{Domain, Files, Instance, Solution};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "pandas-memory-optimization-colab",
    domain: Domain::Software,
    summary: "Rewrite a pandas notebook to summarise 250 MB of sales in under 400 MB of memory",
    levels: &[LevelSpec { rules: RULES.len(), ..LevelSpec::plain(2, 60) }],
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
const LOOK: &str = "cat process_data.ipynb; head -n 3 data/sales_data.csv; \
    awk -F, '{print $NF}' data/sales_data.csv | sort | uniq -c";
const SAMPLE_ORDERS: u32 = 2000;
const GRADED_ORDERS: u32 = 500_000;
/// The graded orders on which each wrong policy must already show.
const TELLING_ORDERS: usize = 600;
const MISREADINGS_PLAYED: usize = 1;

// The two deviations of n values differ by a part in 2n, and no category has a fifth of the orders.
const _: () = assert!(1.0 / (2.0 * (GRADED_ORDERS / 5) as f64) > 3.0 * summaries::TOLERANCE);

fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, RULES)?;
    let books = Books { policy: rulebook.policy(), rates: Rates::draw(&mut draw.stream) };
    let ledger = Ledger::draw(&mut draw.hidden, GRADED_ORDERS);
    let first_orders = Vec::from_iter(ledger.orders().take(TELLING_ORDERS));
    let shows = |&(_, policy): &(&str, Policy)| differ_on(&first_orders, &books, &Books { policy, ..books });
    if !rulebook.wrong_policies().iter().all(shows) {
        return None;
    }

    let mut sample = Vec::new();
    Ledger::draw(&mut draw.stream, SAMPLE_ORDERS).write(&mut sample).ok()?;
    let files = Files::from([
        (NOTEBOOK.path.into(), notebook(STARTER).into_bytes()),
        (NOTEBOOK.input_path.into(), sample),
    ]);
    let terms = books.rates.terms();
    let brief = fill_by_policy(include_str!("brief.md"), &terms, (RULES, &books.policy), |rule| rule.wording);
    let script = move |policy: &Policy| {
        fill_by_policy(include_str!("solution.py.in"), &terms, (RULES, policy), |rule| rule.code)
    };
    let (solution, command) = (script(&books.policy), |script: &str| save_notebook(NOTEBOOK.path, script));
    let misreadings = decoys(&solution, include_str!("misreadings.diff"), command);
    let mut instance =
        Instance::work(brief, files, SalesGrader { ledger, books }, &command(&solution), misreadings)
            .with_rules(rulebook, move |policy| Solution::command(&command(&script(policy))))
            .worked_by(worked_notebook(LOOK, NOTEBOOK.path, &solution, " && head -n 4 output/*"));
    instance.decoys = a_few_of(instance.decoys, MISREADINGS_PLAYED, &mut draw.stream);
    instance.decoys.extend(decoys(&solution, include_str!("mistakes.diff"), command));
    Some(instance)
}

/// Whether the files that `other` would write for these orders are wrong by `books`.
fn differ_on(orders: &[Order], books: &Books, other: &Books) -> bool {
    let has_other_row = |&order: &Order| {
        let mut amounts = books.amounts(order).into_iter().zip(other.amounts(order));
        books.lists(order) != other.lists(order)
            || books.lists(order)
                && amounts.any(|(right, wrong)| (right - wrong).abs() >= 0.01 * right.max(1.0))
    };
    orders.iter().any(has_other_row) || {
        let [right, wrong] = [books, other].map(|books| summaries::expected(orders, books));
        right.iter().zip(&wrong).any(|(right, wrong)| right.check(&wrong.text).is_err())
    }
}

#[derive(Debug)]
struct SalesGrader {
    ledger: Ledger,
    books: Books,
}

impl WorkGrader for SalesGrader {
    fn notebook(&self) -> Option<Notebook> {
        Some(NOTEBOOK)
    }

    fn write_input(&self, input: &mut dyn Write) -> io::Result<()> {
        self.ledger.write(input)
    }

    fn output_paths(&self) -> Vec<String> {
        summaries::PATHS.map(String::from).into_iter().chain(YEARS.map(year_files::path_of)).collect()
    }

    fn judge(&self, outputs: &dyn Outputs) -> Result<(), Rejection> {
        // Eight bytes each, so that the year files may list them in any order.
        let orders = Vec::from_iter(self.ledger.orders());
        summaries::check(&orders, &self.books, outputs)?;
        year_files::check(&orders, self.ledger.first_id, &self.books, outputs)
    }
}
