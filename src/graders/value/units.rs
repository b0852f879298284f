//! The units that a number may carry: those that its question names.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::pattern;

type Spellings = &'static [&'static str];

const MEASURES: &[Spellings] = &[
    &["%", "percent", "percentage"],
    &["°", "degree", "degrees"],
    &["ms", "millisecond", "milliseconds"],
    &["s", "sec", "secs", "second", "seconds"],
    &["min", "mins", "minute", "minutes"],
    &["h", "hr", "hrs", "hour", "hours"],
    &["m", "metre", "metres", "meter", "meters"],
    &["cent", "cents"],
];
const CURRENCIES: &[Spellings] =
    &[&["$", "usd", "dollar", "dollars"], &["€", "eur", "euro", "euros"], &["£", "gbp", "pound", "pounds"]];

static WORD_OR_SIGN: LazyLock<Regex> = LazyLock::new(|| pattern("[a-z]+|[%°$€£]"));

#[derive(Clone, Debug)]
pub struct Units(Vec<Spellings>);

impl Units {
    /// A question about money often names no currency, and any may then stand for it.
    pub fn named_in(question: &str) -> Self {
        let question = question.to_lowercase();
        // A lone letter is more often a variable, or what follows an apostrophe.
        let is_letter = |word: &str| word.len() == 1 && word.starts_with(char::is_alphabetic);
        let words = Vec::from_iter(
            WORD_OR_SIGN.find_iter(&question).map(|word| word.as_str()).filter(|word| !is_letter(word)),
        );
        let is_named = |unit: &Spellings| unit.iter().any(|spelling| words.contains(spelling));
        let mut units = Vec::from_iter(CURRENCIES.iter().copied().filter(is_named));
        if units.is_empty() && !words.contains(&"cents") {
            units.extend(CURRENCIES);
        }
        units.extend(MEASURES.iter().copied().filter(is_named));
        Self(units)
    }

    /// `text` is in lower case.
    pub fn removed_from(&self, text: &str) -> String {
        // The sign of "-$5" must stay with its digits.
        let text = text.replace("-$", "$-").replace("-€", "€-").replace("-£", "£-");
        let remove = |word: &Captures| {
            if self.0.iter().any(|unit| unit.contains(&&word[0])) {
                " ".to_owned()
            } else {
                word[0].to_owned()
            }
        };
        WORD_OR_SIGN.replace_all(&text, remove).into_owned()
    }
}
