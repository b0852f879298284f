//! The units that a number may carry: those that its question names.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::graders::answer::Unreadable;
use crate::text::pattern;

/// The spellings of one unit, with spaces between them.
type Spellings = &'static str;

const CURRENCIES: &[Spellings] = &["$ usd dollar dollars", "€ eur euro euros", "£ gbp pound pounds"];
/// The units of each quantity.
const QUANTITIES: &[&[Spellings]] = &[
    &["% percent percentage"],
    &["cent cents"],
    &["dozen dozens"],
    &["° degree degrees", "rad radian radians"],
    &[
        "ms millisecond milliseconds",
        "s sec secs second seconds",
        "min mins minute minutes",
        "h hr hrs hour hours",
        "day days",
        "week weeks",
        "month months",
        "yr yrs year years",
    ],
    &[
        "mm millimetre millimetres millimeter millimeters",
        "cm centimetre centimetres centimeter centimeters",
        "m metre metres meter meters",
        "km kilometre kilometres kilometer kilometers",
        "inch inches",
        "ft foot feet",
        "yd yard yards",
        "mi mile miles",
    ],
    &[
        "mg milligram milligrams",
        "g gram grams",
        "kg kilo kilos kilogram kilograms",
        "ton tons tonne tonnes",
        "oz ounce ounces",
        "lb lbs pound pounds",
    ],
    &[
        "ml millilitre millilitres milliliter milliliters",
        "l litre litres liter liters",
        "gal gallon gallons",
    ],
    &[
        "bit bits",
        "byte bytes",
        "kb kib kilobytes",
        "mb mib megabytes",
        "gb gib gigabytes",
        "tb tib terabytes",
    ],
    &["w watt watts", "kw kilowatt kilowatts", "mw megawatt megawatts"],
    &["j joule joules", "kj kilojoules", "wh", "kwh", "mwh", "cal calories kcal"],
];

static WORD_OR_SIGN: LazyLock<Regex> = LazyLock::new(|| pattern("[a-z]+|[%°$€£]"));
/// A lone letter is a unit in "5 m" or "in g". Elsewhere it is a variable, or follows an apostrophe.
static IN_QUESTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:[0-9]|\bin) ([a-z])\b|([a-z]{2,}|[%°$€£])"));

#[derive(Clone, Debug)]
pub struct Units {
    named: Vec<&'static str>,
    /// The other units of the quantities that the question measures.
    others: Vec<&'static str>,
}

impl Units {
    pub fn named_in(question: &str) -> Self {
        let words = words_of(question);
        let is_named = |unit: &&Spellings| is_among(unit, &words);
        let measured = QUANTITIES.iter().filter(|units| units.iter().any(|unit| is_named(&unit)));
        let measures = Vec::from_iter(measured.copied().flatten());

        let mut named = spellings(CURRENCIES.iter().chain(measures.iter().copied()).filter(is_named));
        let mut others = spellings(measures.into_iter());
        others.retain(|spelling| !named.contains(spelling));
        // A question about money often names no currency, and any may then stand for it.
        if !CURRENCIES.iter().any(|currency| is_named(&currency)) && !is_among("cents", &words) {
            named.extend(spellings(CURRENCIES.iter()));
        }
        Self { named, others }
    }

    /// `text`, which is in lower case, without the question's units.
    pub fn removed_from(&self, text: &str) -> Result<String, Unreadable> {
        // Only the word after the number is its unit: "5 km a day" and "g = 5 kg" have no other.
        let after_number = text.rfind(|letter: char| letter.is_ascii_digit()).map_or("", |at| &text[at..]);
        if WORD_OR_SIGN.find(after_number).is_some_and(|word| self.others.contains(&word.as_str())) {
            return Err(Unreadable("is in another unit"));
        }
        // The sign of "-$5" must stay with its digits.
        let text = text.replace("-$", "$-").replace("-€", "€-").replace("-£", "£-");
        let remove = |word: &Captures| if self.named.contains(&&word[0]) { " " } else { &word[0] }.to_owned();
        Ok(WORD_OR_SIGN.replace_all(&text, remove).into_owned())
    }
}

/// Whether `question` names the unit that `word` spells, and no other unit of that quantity.
pub fn names_only(question: &str, word: &str) -> bool {
    let (words, word) = (words_of(question), word.to_lowercase());
    let mut quantities = QUANTITIES.iter().copied().chain([CURRENCIES]);
    quantities.any(|units| {
        let named = Vec::from_iter(units.iter().filter(|unit| is_among(unit, &words)));
        matches!(named[..], [unit] if is_among(unit, std::slice::from_ref(&word)))
    })
}

/// Those that may be units.
fn words_of(question: &str) -> Vec<String> {
    let question = question.to_lowercase();
    IN_QUESTION.captures_iter(&question).map(|found| found.extract::<1>().1[0].to_owned()).collect()
}

fn is_among(unit: Spellings, words: &[String]) -> bool {
    unit.split(' ').any(|spelling| words.iter().any(|word| word == spelling))
}

fn spellings<'a>(units: impl Iterator<Item = &'a Spellings>) -> Vec<&'static str> {
    units.flat_map(|unit| unit.split(' ')).collect()
}
