//! Says whether two texts are the same answer.

use std::sync::LazyLock;

use regex::Regex;

use crate::graders::answer::wrapping::{inside_maths, layers, letter_of_choice};
use crate::text::pattern;

/// `given` without the marks around it that `expected` lacks, or `None` if they are not the same answer.
/// Letter case, the width of spaces and a space after a comma do not count.
pub fn matching_layer(given: &str, expected: &str) -> Option<String> {
    static COMMAND: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\\(d?frac|sqrt|pi|circ|infty|cdot|times)\b"));
    let expected = expected.trim();
    let plain =
        if inside_maths(expected).is_some() || COMMAND.is_match(expected) { plain_maths } else { plain };
    let wanted =
        Vec::from_iter([Some(expected), without_optional_marks(expected)].into_iter().flatten().map(plain));
    layers(given).into_iter().find(|layer| wanted.contains(&plain(layer)))
}

/// A sentence's full stop, the brackets of a choice such as `(B)`, and the marks of maths.
fn without_optional_marks(expected: &str) -> Option<&str> {
    inside_maths(expected)
        .or(expected.strip_suffix('.').filter(|rest| rest.ends_with(char::is_alphabetic)))
        .or(letter_of_choice(expected))
}

fn plain(text: &str) -> String {
    static FRACTION: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\A(-?)\\[dt]?frac\{([0-9]+)\}\{([0-9]+)\}\z"));
    let text = FRACTION.replace(text.trim(), "$1$2/$3").replace('’', "'").to_lowercase();
    let words = |line: &str| Vec::from_iter(line.split_whitespace()).join(" ").replace(", ", ",");
    Vec::from_iter(text.lines().map(words)).join("\n")
}

/// In maths, neither the size of a bracket or a fraction counts, nor a space, unless it parts two numbers.
fn plain_maths(text: &str) -> String {
    static SIZE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\(left|right)\b"));
    let text = plain(&SIZE.replace_all(text, "").replace("\\dfrac", "\\frac").replace("\\tfrac", "\\frac"));
    let is_digit = |letter: char| letter.is_ascii_digit();
    let mut joined = String::new();
    for word in text.split_whitespace() {
        if joined.ends_with(is_digit) && word.starts_with(is_digit) {
            joined.push(' ');
        }
        joined.push_str(word);
    }
    joined
}
