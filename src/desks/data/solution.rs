//! Turns a Python solution, and the mistakes that can be made in it, into shell commands.

use serde_json::json;

use crate::desks::drawn::{Rule, Terms, Variant};
use crate::task::{Decoy, Solution, Stream, ToolCall};

pub fn run_script(script: &str) -> String {
    format!(include_str!("run_script.sh"), script = script)
}

pub fn save_notebook(path: &str, script: &str) -> String {
    format!(include_str!("save_notebook.sh"), path = path, notebook = notebook(script))
}

/// Runs `look`, saves the notebook, and tries it on the agent's own data, with `check` after it.
pub fn worked_notebook(look: &str, path: &str, script: &str, check: &str) -> Solution {
    let trial = format!("jupyter nbconvert --to notebook --execute --inplace {path}{check}");
    let bash = |command: &str| ToolCall::new("bash", json!({"command": command}));
    Solution::calls([look, &save_notebook(path, script), &trial].map(bash).into())
}

/// Fills each `${rule}` of `template` with a `part` of the variant that `policy` follows, if it follows any.
pub fn fill_by_policy<P: Copy + PartialEq>(
    template: &str,
    terms: &Terms,
    (rules, policy): (&[Rule<P>], &P),
    part: fn(&Variant<P>) -> &'static str,
) -> String {
    let is_followed = |variant: &&Variant<P>| {
        let mut changed = *policy;
        (variant.effect)(&mut changed);
        changed == *policy
    };
    let mut terms = terms.clone();
    for rule in rules {
        terms.set_passage(rule.name, rule.variants.iter().find(is_followed).map_or("", part));
    }
    terms.fill(template)
}

/// Playing a decoy takes seconds, so of the many ways to misread a brief each instance brings only a few.
pub fn a_few_of(mut decoys: Vec<Decoy>, count: usize, stream: &mut Stream) -> Vec<Decoy> {
    stream.shuffle(&mut decoys);
    decoys.truncate(count);
    decoys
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

/// Each mistake is a line `@@ method`, the lines of `script` that go after `-`, and the new ones after `+`.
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
