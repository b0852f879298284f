//! Takes off what a model puts around an answer of any type: a lead-in, tags, a fence, Markdown's and LaTeX's
//! marks, quotes and a full stop. The type's own strict reading comes after this.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::number::{leaves_number_alone, words_of};
use super::typesetting::in_ascii;
use crate::text::{inside_fence, pattern};

/// Each opening mark, and the one that closes it. A mark counts only in a pair, so `f'` and `ls *` keep theirs.
const PAIRS: &[(&str, &str)] =
    &[("**", "**"), ("*", "*"), ("```", "```"), ("`", "`"), ("\"", "\""), ("'", "'"), ("“", "”"), ("‘", "’")];
const MATHS: &[(&str, &str)] =
    &[("$$", "$$"), ("$", "$"), ("\\(", "\\)"), ("\\[", "\\]"), ("\\boxed{", "}"), ("\\text{", "}")];
/// An answer can be nested to any depth, and each layer costs a pass over it.
const MAX_LAYERS: usize = 12;
/// All that may lead in an answer in words, which could otherwise be a second answer.
const LEAD_IN_WORDS: &[&str] = &[
    "a",
    "answer",
    "correct",
    "final",
    "hence",
    "here",
    "is",
    "it",
    "my",
    "output",
    "result",
    "s",
    "so",
    "solution",
    "the",
    "therefore",
    "thus",
    "value",
];

/// `text`, and then what is left of it as each layer of marks comes off.
pub fn layers(text: &str) -> Vec<String> {
    let text = text.trim_start_matches('\u{feff}').trim();
    let layers =
        std::iter::successors(Some(text), |text| without_marks(text).or_else(|| after_lead_in(text)));
    layers.take(MAX_LAYERS).map(str::to_owned).collect()
}

/// A short answer without any wrapping, and with nothing typeset in it.
pub fn plain(text: &str) -> Cow<'_, str> {
    // A table has thousands of cells, and nearly all are this plain.
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".,+-/".contains(&byte));
    if is_plain && !text.ends_with('.') {
        return text.into();
    }
    let unwrap = |text: &str| unmarked(&in_ascii(&unmarked(text)));
    // A model often says its answer, and then boxes the same.
    if let Some(start) = text.rfind("\\boxed") {
        let said = text[..start].trim_end_matches('$');
        let boxed = unwrap(&text[said.len()..]);
        if unwrap(said) == boxed {
            return boxed.into();
        }
    }
    unwrap(text).into()
}

/// A program or a file without the tags, the fence and the prose around that. Nothing in it changes.
pub fn document(text: &str) -> &str {
    static ONE_BLOCK: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?s)\A(.*?)(?m:^)(?:```|~~~)\w*[ \t\r]*\n(.*?)(?m:^)(?:```|~~~)(.*)\z"));
    static NOT_PROSE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?m)^(?:```|~~~|def |class |import |from )|"""|'''"#));
    let text = inside_tags(text.trim_start_matches('\u{feff}').trim()).unwrap_or(text);
    match ONE_BLOCK.captures(text).map(|found| found.extract().1) {
        Some([before, block, after]) if !NOT_PROSE.is_match(before) && !NOT_PROSE.is_match(after) => block,
        _ => text,
    }
}

/// Drops what surrounds an answer even where it has no partner: spaces, quotes, emphasis and a full stop.
pub fn bare(text: &str) -> &str {
    let wraps = |letter: char| letter.is_whitespace() || "\u{feff}\"'`*“”‘’".contains(letter);
    text.trim_start_matches(wraps).trim_end_matches(|letter| wraps(letter) || letter == '.')
}

pub fn unmarked(text: &str) -> String {
    layers(text).pop().unwrap_or_default()
}

/// As `unmarked`, for a list or an object. One without brackets keeps its first words, which may be a key or an item.
pub fn unmarked_collection(text: &str) -> String {
    let inner = unmarked(text);
    if inner.starts_with(['[', '{']) {
        return inner;
    }
    let layers =
        std::iter::successors(Some(text.trim_start_matches('\u{feff}').trim()), |text| without_marks(text));
    layers.take(MAX_LAYERS).last().unwrap_or_default().to_owned()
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

fn without_marks(text: &str) -> Option<&str> {
    let ends_a_word = |last: char| last.is_alphanumeric() || ")]}>\"'”’*`$%".contains(last);
    let inner = inside_fence(text)
        .or_else(|| inside_tags(text))
        .or_else(|| Some(text.strip_prefix("<think>")?.split_once("</think>")?.1))
        .or_else(|| inside_maths(text))
        .or_else(|| PAIRS.iter().find_map(|pair| between(text, pair)))
        .or_else(|| text.strip_suffix('.').filter(|rest| rest.ends_with(ends_a_word) || rest.ends_with('\n')))
        // GSM8K's format for a final answer.
        .or_else(|| text.strip_prefix("#### "))
        .or_else(|| letter_of_choice(text));
    inner.map(str::trim).filter(|inner| !inner.is_empty())
}

fn inside_tags(text: &str) -> Option<&str> {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)\A<((?:final[_ -]?)?answer|final|result|solution|output|code|strong|b)>")
    });
    let opening = OPENING.captures(text)?;
    between(text, &(&opening[0], &format!("</{}>", &opening[1])))
}

/// A lead-in, such as `Final answer:` or `The total over the year is`, has no digit and no word that hedges, so
/// it holds no answer of its own.
fn after_lead_in(text: &str) -> Option<&str> {
    static LEAD_IN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)\A(?:#+ ([a-z_ ]+):?[ \r]*\n",
            r"|((?:[a-z_ ,!'’#✅]|[a-z][.-][a-z]|答案)+)",
            r"(?:[:：=≈—]| (?:is|are|was|were|equals|(?:would|will|should) be|(?:ends|starts) at)[ :\n])",
            r"|\*\*([a-z ]+)(?::\*\*|\*\*:))"
        ))
    });
    let found = LEAD_IN.captures(text)?;
    let (whole, [lead_in]) = found.extract();
    let (lead_in, rest) = (lead_in.to_lowercase(), text[whole.len()..].trim_start());
    let words = Vec::from_iter(words_of(&lead_in));
    let is_formula = words.len() > 1 || words.first().is_some_and(|word| word.len() > 1);
    let is_harmless = if is_formula && words.iter().all(|word| LEAD_IN_WORDS.contains(word)) {
        true
    } else {
        let has_no_answer_in_words =
            rest.contains(|letter: char| letter.is_numeric() || letter == '{') || rest.starts_with("```");
        has_no_answer_in_words && leaves_number_alone(&lead_in, &words)
    };
    (is_harmless && !rest.is_empty()).then_some(rest)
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
