//! The worked solution: it reads the files, runs the tests, tries its repairs on them, and submits.

use serde_json::json;

use crate::task::{Files, Solution, ToolCall};

const RUN_TESTS: &str = include_str!("run_tests.py.in");
/// A file that is longer than a page is printed in parts that fit a script's output.
const PART_CHARS: usize = 1400;

/// `repaired` has the same top-level blocks as the given utils.py, in the same order.
pub fn repair(files: &Files, repaired: &str, page_chars: usize) -> Solution {
    let python = |code: String| ToolCall::new("python", json!({"code": code}));
    let mut calls = Vec::new();
    for (name, text) in files.texts() {
        if text.len() <= page_chars {
            calls.push(ToolCall::new("read_file", json!({"path": name})));
            continue;
        }
        for start in (0..text.len()).step_by(PART_CHARS) {
            calls.push(python(format!("print(open({name:?}).read()[{start}:{}])", start + PART_CHARS)));
        }
    }
    let given = files.text("utils.py").unwrap_or_default();
    let mut repairs = String::new();
    for (before, after) in given.split("\n\n\n").zip(repaired.split("\n\n\n")) {
        if before != after {
            repairs += &format!("{}\n\n", without_docstring(after).trim_end());
        }
    }
    calls.push(python(RUN_TESTS.to_owned()));
    calls.push(python(format!(
        "import utils\n\nrepairs = r'''\n{}\n'''\nexec(repairs, vars(utils))\nimport test_utils\n\n\
         print(\"every assertion passes\")\n",
        repairs.trim_end()
    )));
    Solution { calls, ..Solution::answer(repaired) }
}

fn without_docstring(function: &str) -> String {
    match function.split("\"\"\"").collect::<Vec<_>>()[..] {
        [signature, _, body] => format!("{}{body}", signature.trim_end()),
        _ => function.to_owned(),
    }
}
