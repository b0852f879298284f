//! Respells what is typeset inside an answer, in LaTeX, Markdown or Unicode, as plain ASCII.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::pattern;

/// Stands for an escaped dollar sign while the pairs that open and close maths are taken out.
const DOLLAR: &str = "\u{e000}";
const LATEX: &[(&str, &str)] = &[
    ("\\$", DOLLAR),
    ("\\%", "%"),
    ("\\_", "_"),
    ("\\{", "{"),
    ("\\}", "}"),
    ("{,}", ","),
    ("{:}", ":"),
    ("\\!", ""),
    ("\\,", "\u{2009}"),
    ("\\;", " "),
    ("\\ ", " "),
    ("\\quad", " "),
    ("\\left", ""),
    ("\\right", ""),
    ("\\approx", "≈"),
    ("\\times", "×"),
    ("\\cdot", "·"),
    ("^\\circ", "°"),
];
const SUPERSCRIPT_DIGITS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹";
/// Marks can be nested to any depth, and each layer costs a pass.
const MAX_LAYERS: usize = 4;

pub fn in_ascii(text: &str) -> String {
    static THIN_SPACE_IN_NUMBER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"([0-9])[\u{2009}\u{202f}]([0-9]{3})"));
    let mut text = String::from_iter(text.chars().map(ascii_form));
    for (latex, plain) in LATEX {
        text = text.replace(latex, plain);
    }
    while THIN_SPACE_IN_NUMBER.is_match(&text) {
        text = THIN_SPACE_IN_NUMBER.replace_all(&text, "$1,$2").into_owned();
    }
    without_inner_marks(with_exponents(&text)).replace(DOLLAR, "$").replace(" ^", "^")
}

/// A superscript stays as it is: `10²` is not `102`.
fn ascii_form(letter: char) -> char {
    static DIGIT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d"));
    let is_digit = |code: &u32| char::from_u32(*code).is_some_and(|digit| DIGIT.is_match(&digit.to_string()));
    let code = u32::from(letter);
    let ascii = match letter {
        _ if letter.is_ascii() => code,
        '−' | '‐' | '‑' | '‒' | '–' | '﹣' => '-'.into(),
        '٫' => '.'.into(),
        '٪' => '%'.into(),
        '！'..='～' => code - u32::from('！') + u32::from('!'),
        // Unicode keeps each script's digits in a run from 0 to 9.
        _ if is_digit(&code) => u32::from('0') + (0..code).rev().take_while(is_digit).count() as u32 % 10,
        _ => code,
    };
    char::from_u32(ascii).unwrap_or(letter)
}

/// `2.4 × 10^-2` as `2.4e-2`.
fn with_exponents(text: &str) -> String {
    static POWER_OF_TEN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"([0-9])\s*[×x·⋅*]\s*10",
            r"(?:\s*(?:\^|\*\*)\s*(?:\{([+-]?[0-9]+)\}|\(([+-]?[0-9]+)\)|([+-]?[0-9]+))|([⁺⁻]?[⁰¹²³⁴-⁹]+))"
        ))
    });
    let respell = |found: &Captures| {
        let (_, [last_digit, power]) = found.extract();
        let lower = |mark: char| match SUPERSCRIPT_DIGITS.chars().position(|digit| digit == mark) {
            Some(digit) => char::from(b'0' + digit as u8),
            None if mark == '⁻' => '-',
            None if mark == '⁺' => '+',
            None => mark,
        };
        format!("{last_digit}e{}", String::from_iter(power.chars().map(lower)))
    };
    POWER_OF_TEN.replace_all(text, respell).into_owned()
}

/// Each pair of marks leaves spaces, so that `\boxed{1}\boxed{2}` never reads as 12.
fn without_inner_marks(mut text: String) -> String {
    static MARKED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"\\(?:boxed|fbox|text|textbf|texttt|mathbf|mathrm|mathtt)\s*\{((?:[^{}]|\{[^{}]*\})*)\}",
            r"|\*\*([^*]+)\*\*|\B\*([^*\s][^*]*)\*\B|\b__?([^_]+)__?\b|`([^`]+)`",
            r"|\$\$([^$]+)\$\$|\$([^$]+)\$|\\\((.+?)\\\)|\\\[(.+?)\\\]"
        ))
    });
    for _ in 0..MAX_LAYERS {
        text = MARKED
            .replace_all(&text, |found: &Captures| format!(" {} ", found.extract::<1>().1[0]))
            .into_owned();
    }
    text
}
