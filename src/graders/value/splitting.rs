//! Splits the text of a list or an object, as JSON, Python or a person writes one, into its parts.

use serde_json::Value;

use crate::graders::answer::Unreadable;
use crate::graders::answer::wrapping::{bare, unquoted};
use crate::graders::json::{REPEATED_KEY, read_json};

/// `model` is the right list.
pub fn items(text: &str, model: &[Value]) -> Result<Vec<Value>, Unreadable> {
    match read_json(text) {
        Ok(Value::Array(items)) => return Ok(items),
        Err(REPEATED_KEY) => return Err(Unreadable("repeats a key")),
        _ => {}
    }
    let text = text.trim().trim_matches('`');
    if text.is_empty() {
        return Err(Unreadable("is empty"));
    }
    let inside = inside(text, '[', ']').or_else(|| inside(text, '(', ')')).unwrap_or(text);
    // With an item on each line, a comma is part of its item, as in "Paris, France".
    let mut items = parts(inside, "\n");
    if items.len() != model.len() || items.len() < 2 {
        // Spaces alone may part numbers, but not words, as an item may have several.
        items = parts(inside, if model.iter().all(Value::is_number) { ",;\n " } else { ",;\n" });
    }
    Ok(items.into_iter().map(|item| unquoted(item).into()).collect())
}

pub fn fields(text: &str) -> Result<Vec<(String, Value)>, Unreadable> {
    match read_json(text) {
        Ok(Value::Object(fields)) => return Ok(fields.into_iter().collect()),
        Err(REPEATED_KEY) => return Err(Unreadable("repeats a key")),
        _ => {}
    }
    let text = text.trim().trim_matches('`');
    if text.is_empty() {
        return Err(Unreadable("is empty"));
    }
    let field = |part: &str| {
        let colon = outer_positions(part, ":=").next().ok_or(Unreadable("is not an object"))?;
        Ok((bare(&part[..colon]).to_owned(), unquoted(part[colon + 1..].trim()).into()))
    };
    let parts = match inside(text, '{', '}') {
        Some(inside) => parts(inside, ",;\n"),
        None => parts(text, "\n;,"),
    };
    parts.into_iter().map(field).collect()
}

/// What lies between the brackets, if one pair of them surrounds all of `text`.
fn inside(text: &str, opening: char, closing: char) -> Option<&str> {
    let is_one_part = outer_positions(text, ",;\n ").next().is_none();
    text.strip_prefix(opening)?.strip_suffix(closing).filter(|_| is_one_part)
}

/// Splits at the first of `separators` that `text` has, and at line ends.
fn parts<'a>(text: &'a str, separators: &str) -> Vec<&'a str> {
    let text = text.trim();
    let is_used = |separator: &char| outer_positions(text, &separator.to_string()).next().is_some();
    let separators = format!("\n{}", separators.chars().find(is_used).unwrap_or('\n'));
    let mut parts = Vec::new();
    let mut start = 0;
    for end in outer_positions(text, &separators).chain([text.len()]) {
        parts.push(text[start..end].trim().trim_end_matches(','));
        start = end + 1;
    }
    parts.retain(|part| !part.is_empty());
    parts
}

/// Where any of `marks` stands outside brackets and quotes.
fn outer_positions<'a>(text: &'a str, marks: &'a str) -> impl Iterator<Item = usize> + 'a {
    let mut depth = 0_usize;
    let mut quote = None;
    let mut previous = ' ';
    text.char_indices().filter_map(move |(position, letter)| {
        // An apostrophe inside a word opens no quotation.
        let may_open = !std::mem::replace(&mut previous, letter).is_alphanumeric();
        match letter {
            _ if quote == Some(letter) => quote = None,
            _ if quote.is_some() => {}
            '"' | '\'' if may_open => quote = Some(letter),
            '[' | '(' | '{' => depth += 1,
            ']' | ')' | '}' => depth = depth.saturating_sub(1),
            _ if depth == 0 && marks.contains(letter) => return Some(position),
            _ => {}
        }
        None
    })
}
