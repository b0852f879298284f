//! Takes off the marks that a model puts around an answer: Markdown's, LaTeX's, quotes and a full stop.

use crate::text::source_text;

/// Each opening mark, and the one that closes it. A mark counts only in a pair, so `f'` and `ls *` keep theirs.
const PAIRS: &[(&str, &str)] =
    &[("**", "**"), ("*", "*"), ("```", "```"), ("`", "`"), ("\"", "\""), ("'", "'"), ("“", "”"), ("‘", "’")];
const MATHS: &[(&str, &str)] =
    &[("$$", "$$"), ("$", "$"), ("\\(", "\\)"), ("\\[", "\\]"), ("\\boxed{", "}"), ("\\text{", "}")];
/// An answer can be nested to any depth, and each layer costs a pass over it.
const MAX_LAYERS: usize = 8;

/// `text`, and then what is left of it as each layer of marks comes off.
pub fn layers(text: &str) -> Vec<String> {
    let text = text.trim_start_matches('\u{feff}').trim();
    let unfenced = source_text(&text.into()).unwrap_or_default();
    let inner = std::iter::successors(Some(unfenced.trim()), |text| without_layer(text));
    [text].into_iter().chain(inner.take(MAX_LAYERS)).map(str::to_owned).collect()
}

pub fn unmarked(text: &str) -> String {
    layers(text).pop().unwrap_or_default()
}

/// What `text` says, if all of it is set as maths.
pub fn inside_maths(text: &str) -> Option<&str> {
    MATHS.iter().find_map(|pair| between(text, pair))
}

/// The `B` of `(B)`.
pub fn letter_of_choice(text: &str) -> Option<&str> {
    between(text, &("(", ")")).filter(|letter| letter.len() == 1 && letter.starts_with(char::is_alphabetic))
}

pub fn unquoted(text: &str) -> &str {
    [("\"", "\""), ("'", "'")].iter().find_map(|pair| between(text, pair)).unwrap_or(text)
}

fn without_layer(text: &str) -> Option<&str> {
    let ends_a_word = |last: char| last.is_alphanumeric() || ")]}\"'”’*`$%".contains(last);
    let inner = inside_maths(text)
        .or_else(|| PAIRS.iter().find_map(|pair| between(text, pair)))
        .or_else(|| text.strip_suffix('.').filter(|rest| rest.ends_with(ends_a_word)))
        // GSM8K's format for a final answer.
        .or_else(|| text.strip_prefix("#### "))
        .or_else(|| letter_of_choice(text));
    inner.map(str::trim).filter(|inner| !inner.is_empty())
}

/// `None` unless one pair surrounds it all, as in `"a", "b"`, which has two.
fn between<'a>(text: &'a str, (opening, closing): &(&str, &str)) -> Option<&'a str> {
    let inner = text.strip_prefix(opening)?.strip_suffix(closing)?;
    let is_one_pair = match *closing {
        "}" => has_balanced_braces(inner),
        _ => !inner.replace("\\$", "").contains(closing),
    };
    is_one_pair.then_some(inner)
}

fn has_balanced_braces(text: &str) -> bool {
    let depth = text.chars().try_fold(0_usize, |depth, letter| match letter {
        '{' => Some(depth + 1),
        '}' => depth.checked_sub(1),
        _ => Some(depth),
    });
    depth == Some(0)
}
