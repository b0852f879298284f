//! Turns a Python solution, and the mistakes that can be made in it, into shell commands.

use serde_json::json;

use crate::task::{Decoy, Solution};

pub fn run_script(script: &str) -> String {
    format!(include_str!("run_script.sh"), script = script)
}

pub fn save_notebook(path: &str, script: &str) -> String {
    format!(include_str!("save_notebook.sh"), path = path, notebook = notebook(script))
}

/// A notebook with a cell for each part of `script` that begins with `# %%`.
pub fn notebook(script: &str) -> String {
    let cell = |(number, source): (usize, &str)| {
        let lines = Vec::from_iter(source.trim().split_inclusive('\n'));
        json!({
            "cell_type": "code",
            "execution_count": null,
            "id": format!("cell-{number}"),
            "metadata": {},
            "outputs": [],
            "source": lines,
        })
    };
    let cells = Vec::from_iter(script.split("# %%\n").enumerate().skip(1).map(cell));
    let kernel = json!({"display_name": "Python 3", "language": "python", "name": "python3"});
    let notebook =
        json!({"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5});
    format!("{notebook:#}\n")
}

/// Each mistake is a line `@@ method`, the lines of `script` that go after `-`, and their successors after `+`.
pub fn decoys(script: &str, mistakes: &'static str, command: impl Fn(&str) -> String) -> Vec<Decoy> {
    let decoy = |mistake: &'static str| {
        let (method, change) = mistake.split_once('\n').unwrap_or_default();
        let side =
            |sign| String::from_iter(change.split_inclusive('\n').filter_map(|line| line.strip_prefix(sign)));
        debug_assert_eq!(script.matches(&side('-')).count(), 1, "{method}");
        Decoy::playing(method, Solution::command(&command(&script.replace(&side('-'), &side('+')))))
    };
    mistakes.split("@@ ").skip(1).map(decoy).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mistake_changes_its_own_lines() {
        let made = decoys("a\nb\nc\n", "@@ swapped\n-a\n-b\n+b\n+a\n\n@@ stopped early\n-c\n", str::to_owned);
        let made = Vec::from_iter(made.iter().map(|decoy| (decoy.method.as_str(), decoy.solution.text())));
        assert_eq!(made, [("swapped", "b\na\nc\n"), ("stopped early", "a\nb\n")]);
    }
}
