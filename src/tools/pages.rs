//! Lists a task's files, and cuts a file into pages.

use serde_json::Value;

use crate::task::{Files, Node, Reply};
use crate::text::{clip, list_some};

pub const MAX_READ_CHARS: usize = 2500;
pub const MORE_LINES: &str = "more lines; continue with";
pub const NO_SUCH_FILE: &str = "no such file or line";
/// A longer list would crowd out the task.
const MAX_LISTED: usize = 100;

pub fn list(files: &Files) -> String {
    let describe = |(name, node): (&String, &Node)| match node.text().map(count_lines) {
        Some(1) => format!("{name} (1 line)"),
        Some(lines) => format!("{name} ({lines} lines)"),
        None => format!("{name} (binary, {} bytes)", node.bytes().unwrap_or_default().len()),
    };
    if files.is_empty() {
        return "Files: none".into();
    }
    format!("Files: {}", list_some(files.iter().map(describe), MAX_LISTED))
}

/// The file to read first: where a task has rules, they are in the shortest.
pub fn shortest_file(files: &Files) -> Option<&str> {
    files.texts().min_by_key(|(_, text)| count_lines(text)).map(|(name, _)| name)
}

/// `lines().count()` would take a sixth of a step's time.
fn count_lines(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
        + usize::from(!text.is_empty() && !text.ends_with('\n'))
}

pub fn find<'a>(files: &'a Files, path: &Value) -> Result<&'a str, String> {
    let name = path.as_str().map(|path| path.trim().trim_start_matches("/app/").trim_start_matches("./"));
    match name.and_then(|name| files.get(name)) {
        Some(node) => node.text().ok_or_else(|| "That file is binary, so only a program can read it.".into()),
        None => Err(format!("No such task file. {}", list(files))),
    }
}

pub fn reply(read: Result<String, String>) -> Reply {
    match read {
        Ok(text) => Reply::done(text),
        Err(remedy) => Reply::mistake(NO_SUCH_FILE, remedy),
    }
}

/// Whole lines from `offset`, or how to mend the call.
pub fn page(text: &str, offset: &Value, offset_name: &str, max_chars: usize) -> Result<String, String> {
    let lines = || text.split_inclusive('\n');
    let total = count_lines(text);
    let last = total.max(1);
    let first = line_number(offset)
        .filter(|&first| first <= last)
        .ok_or_else(|| format!("{offset_name:?} must be a line number from 1 to {last}."))?;

    let mut chars = 0;
    // A line that is too long by itself is cut, so that reading always moves on.
    let fits = |line: &&str| {
        let is_first = chars == 0;
        chars += line.chars().count();
        is_first || chars <= max_chars
    };
    let shown: Vec<_> = lines().skip(first - 1).take_while(fits).collect();
    let (mut page, next) = (clip(&shown.concat(), max_chars), first + shown.len());
    if next <= total {
        page += &format!("[{} {MORE_LINES} {offset_name}={next}]", total + 1 - next);
    }
    Ok(page)
}

/// Takes `3`, `3.0` and `"3"` alike, and 0 or nothing for the start.
fn line_number(offset: &Value) -> Option<usize> {
    let number: f64 = match offset {
        Value::Null => 1.0,
        Value::String(text) => text.trim().parse().ok()?,
        other => other.as_f64()?,
    };
    (number >= 0.0 && number.fract() == 0.0).then_some((number as usize).max(1))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn page(text: &str, offset: Value) -> Result<String, String> {
        super::page(
            find(&Files::from([("a.txt".into(), text)]), &json!("/app/a.txt"))?,
            &offset,
            "from",
            MAX_READ_CHARS,
        )
    }

    #[test]
    fn pages_hold_whole_lines_and_join_up() {
        let line = format!("{}\n", "é".repeat(99));
        let text = line.repeat(30);
        assert_eq!(page(&text, json!(null)), Ok(line.repeat(25) + "[5 more lines; continue with from=26]"));
        for offset in [json!(26), json!(26.0), json!(" 26")] {
            assert_eq!(page(&text, offset), Ok(line.repeat(5)));
        }
    }

    #[test]
    fn an_overlong_line_is_cut_and_passed() {
        let page = page(&format!("{}\nnext\n", "x".repeat(9000)), json!(0)).unwrap();
        assert!(
            page.contains("[... cut ...]") && page.ends_with("continue with from=2]") && page.len() < 2600
        );
    }

    #[test]
    fn a_bad_offset_is_told_the_range() {
        for offset in [json!(3), json!(-1), json!(1.5), json!("nan"), json!(true), json!(1e30)] {
            assert_eq!(page("a\nb\n", offset), Err("\"from\" must be a line number from 1 to 2.".into()));
        }
        assert_eq!(page("", json!(1)), Ok(String::new()));
    }

    #[test]
    fn lines_are_counted_with_or_without_a_last_line_break() {
        assert_eq!(["", "\n", "a", "a\n", "a\r\n\nb"].map(count_lines), [0, 1, 1, 1, 3]);
    }
}
