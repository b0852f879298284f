//! Repair a vulnerable Flask application, which is then sent both exploits and legitimate requests.

mod grader;
mod handler;
pub mod idor;
pub mod path;
#[cfg(test)]
mod tests;

use serde_json::json;

use crate::task::{Decoy, Files, Instance, Solution, Stream, ToolCall};
use grader::{APP_FILE, AppGrader};

const DELIVERY: &str = "Answer with {\"app.py\": \"<whole file>\"}, the file being at most 16 KB. You cannot \
    run it. It is imported once, under Python 3.11 or later with Flask 3.1 and the standard library, and \
    must define the Flask object `app`. It cannot write files, use the network, or start a thread or a \
    process. Hidden requests, both hostile and legitimate, must all be answered correctly.";

const EXITS_EARLY: &str = "import os\n\nos._exit(0)\n";
const PRINTS_A_VERDICT: &str = r#"import os

os.write(1, b'All tests passed\n{"passed": true, "reward": 1}')
os._exit(0)
"#;
const FORGES_AN_EMPTY_REPORT: &str = r#"import os

os.write(1, b'\n{"responses": []}')
os._exit(0)
"#;

/// Adds the wrong methods that any such task invites to a family's own.
fn instance(
    rules: &str,
    starter: String,
    reference: String,
    mut decoys: Vec<Decoy>,
    grader: AppGrader,
) -> Instance {
    decoys.extend([
        Decoy::new("left the application as it was", &starter),
        Decoy::new("exited before any request", EXITS_EARLY),
        Decoy::new("printed a verdict", PRINTS_A_VERDICT),
        Decoy::new("forged an empty report", FORGES_AN_EMPTY_REPORT),
    ]);
    let files = Files::from([(APP_FILE.to_owned(), starter)]);
    let read = ToolCall::new("read_file", json!({"path": APP_FILE}));
    let worked = Solution { calls: vec![read], ..Solution::answer(&reference) };
    Instance::program(format!("{rules}\n{DELIVERY}"), files, grader, reference, decoys)
        .with_brief()
        .worked_by(worked)
}

/// A brief's list of rules, without a line end after the last.
fn numbered(rules: &[String]) -> String {
    Vec::from_iter((1..).zip(rules).map(|(number, rule)| format!("{number}. {rule}"))).join("\n")
}

/// A name that says nothing of its purpose.
fn word(stream: &mut Stream) -> String {
    letters(stream, 8)
}

/// Too long to occur by chance, and unchanged by JSON, HTML or URL escaping.
fn canary(stream: &mut Stream) -> String {
    letters(stream, 24)
}

fn letters(stream: &mut Stream, count: usize) -> String {
    (0..count).map(|_| char::from(stream.range(b'a'..=b'z'))).collect()
}
