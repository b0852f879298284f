//! Serves a dataset as one task, whose seed picks the row.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use regex::Regex;
use serde_json::Value;

use super::file::Dataset;
use super::rows::Row;
use crate::graders::{ValueGrader, ValueReader};
use crate::own::naming::{DESK, version_of};
use crate::task::{
    Domain, Family, Files, GenerationError, Instance, SeedRule, Solution, Split, TEST_SEEDS, Task,
};
use crate::text::{pattern, text_of};
use crate::tools::sets;

const BUDGET_CALLS: u32 = 10;

pub fn read(name: &str, path: &Path) -> Result<Task> {
    let dataset = Dataset::read(path)?;
    Ok(Task {
        id: name.into(),
        desk: DESK.into(),
        family_name: name.into(),
        level: 1,
        version: version_of([dataset.digest().as_slice()]),
        domain: Domain::Office,
        summary: format!(
            "A question from a dataset of {} train and {} test rows",
            dataset.len(false),
            dataset.len(true)
        ),
        budget_calls: BUDGET_CALLS,
        unseeded: SeedRule::Window,
        tools: sets::without_files(),
        draws_tool_names: false,
        is_own: true,
        family: Arc::new(dataset),
    })
}

impl Family for Dataset {
    /// A split's first seed gets its first row, and the seeds go round when the rows run out.
    fn generate(&self, task: &Task, seed: u64) -> Result<Arc<Instance>, GenerationError> {
        let is_test = Split::of(seed) == Split::Test;
        let offset = if is_test { seed - TEST_SEEDS.start } else { seed };
        let index =
            offset.checked_rem(self.len(is_test) as u64).ok_or_else(|| task.empty_split(Split::of(seed)))?;
        let Row { question, answer } = self.row(is_test, index as usize);
        let reference = Solution::answer(text_of(&answer));
        let grader = ValueGrader {
            reader: ValueReader::new(&question, None),
            expected: typed(answer),
            decoys: Vec::new(),
        };
        let instance = Instance::new(question, Files::new(), grader, reference, Vec::new());
        Ok(Arc::new(Instance { tools: task.tools.clone(), ..instance }))
    }

    fn instance_count(&self, split: Split) -> Option<u64> {
        Some(self.len(split == Split::Test) as u64)
    }
}

/// A cell is text whatever it holds, so one that spells a number, a list or an object is read as one.
fn typed(answer: Value) -> Value {
    // A leading zero marks a code, such as 007, which 7 does not answer.
    static NUMERAL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\A-?(0|[1-9][0-9]*|[1-9][0-9]{0,2}(,[0-9]{3})+)(\.[0-9]+([eE][-+]?[0-9]+)?)?\z")
    });
    let Value::String(text) = &answer else { return answer };
    if NUMERAL.is_match(text) {
        return text.replace(',', "").parse().map_or(answer, Value::Number);
    }
    match serde_json::from_str(text) {
        // `[1, 2]` may be an interval, which `(1, 2)` does not answer.
        Ok(Value::Array(items)) if items.len() != 2 || !items.iter().all(Value::is_number) => items.into(),
        Ok(Value::Object(fields)) => fields.into(),
        _ => answer,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn scores(cell: &str, answer: Value) -> bool {
        ValueReader::new("", None).accepts(&answer, &typed(cell.into()), 1.0)
    }

    #[test]
    fn a_cell_is_read_as_what_it_spells() {
        for (cell, right, wrong) in [
            ("1,080", json!("1080"), json!("1.08")),
            ("3.50", json!(3.5), json!("3.49")),
            ("007", json!("007"), json!("7")),
            ("1e5", json!("1E5"), json!("100000")),
            ("[1, 2]", json!([1, 2]), json!("(1, 2)")),
            ("[1, 2, 3]", json!("1, 2, 3"), json!("1, 3, 2")),
            (r#"{"a": 1}"#, json!({"A": "1"}), json!({"a": 2})),
        ] {
            assert!(scores(cell, cell.into()) && scores(cell, right), "{cell}");
            assert!(!scores(cell, wrong), "{cell}");
        }
    }
}
