//! Whether a call may have read one of the task's inputs. Only code that plainly cannot is said not to.

use std::sync::LazyLock;

use regex::Regex;

use crate::sandbox::Need;
use crate::task::{Instance, Node};
use crate::text::pattern;

/// Commands that show no file's contents, unless one is redirected into them.
const BLIND_COMMANDS: [&str; 8] = ["echo", "printf", "mkdir", "touch", "cd", "pwd", "ls", "true"];
/// Modules that open no file.
const BLIND_MODULES: [&str; 11] = [
    "math",
    "cmath",
    "decimal",
    "fractions",
    "statistics",
    "itertools",
    "functools",
    "collections",
    "datetime",
    "json",
    "re",
];

/// An input that the task cannot be solved without. A notebook reads its input when it is graded, so it has none.
pub fn needed_input(instance: &Instance) -> Option<&str> {
    if let Some(Need::Notebooks(_)) = instance.grader.need() {
        return None;
    }
    let (name, _) = instance.files.iter().find(|(_, node)| is_input(node, instance))?;
    Some(name)
}

pub fn names_an_input(path: &str, instance: &Instance) -> bool {
    let file_name = path.rsplit('/').next();
    instance.files.iter().any(|(name, node)| name.rsplit('/').next() == file_name && is_input(node, instance))
}

/// Whether it is a file that says something which the instruction does not.
fn is_input(node: &Node, instance: &Instance) -> bool {
    let Some(bytes) = node.bytes().map(<[u8]>::trim_ascii) else { return false };
    bytes.len() > instance.instruction.len()
        || !str::from_utf8(bytes).is_ok_and(|text| instance.instruction.contains(text))
}

pub fn command_may_read(command: &str) -> bool {
    // `cat` with a here-document and no file to read. The group is the word that ends the document.
    static WRITES_DOCUMENT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"\Acat *(?:>>? *[^ <]+ *)?<<-? *["']?([A-Za-z_]+)["']? *(?:>>? *[^ <]+)?\z"#)
    });
    // `base64` with no file to read, which is how a shell writes a binary file.
    static DECODES_PIPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\Abase64 +-d *>>? *[^ <]+\z"));
    if command.contains("$(") || command.contains(">(") || command.contains('`') {
        return true;
    }
    let mut lines = command.lines();
    while let Some(line) = lines.next() {
        for part in line.split([';', '&', '|']).map(str::trim).filter(|part| !part.is_empty()) {
            if let Some(found) = WRITES_DOCUMENT.captures(part) {
                lines.find(|line| line.trim() == &found[1]);
                continue;
            }
            let program = part.split_whitespace().next().unwrap_or_default();
            if part.contains('<') || !(BLIND_COMMANDS.contains(&program) || DECODES_PIPE.is_match(part)) {
                return true;
            }
        }
    }
    false
}

pub fn script_may_read(script: &str) -> bool {
    static IMPORT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?-u:\b)(?:from +([^ ]+) +import(?-u:\b)|import(?-u:\b)([^\n;]*))"));
    if ["open", "exec", "eval", "getattr", "globals", "vars", "__", "sys."]
        .iter()
        .any(|word| script.contains(word))
    {
        return true;
    }
    IMPORT.captures_iter(script).any(|found| {
        let modules = found.get(1).or(found.get(2)).map_or("", |modules| modules.as_str());
        modules
            .split(',')
            .any(|module| !BLIND_MODULES.contains(&module.split_whitespace().next().unwrap_or_default()))
    })
}
