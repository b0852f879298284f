//! Finds the one well-formed number in a short, lower-case text.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

/// Words that make a number a bound or a part of a sum. Early in a lead-in they speak of something else, as in
/// "the interest over the loan is".
const BOUNDS: &[&str] =
    &["between", "least", "most", "than", "over", "under", "above", "below", "up", "times"];
/// Words that make a number a guess among several, or take it back.
const HEDGES: &str = "or either not no isn cannot never except bound exceed exceeds wrong incorrect maybe perhaps \
    possible possibly probably might could guess unsure uncertain";
/// Words that are another value, or make the number one.
const OTHER_VALUES: &str = "minus negative plus twice squared sqrt ln nan inf infinity true false e k m mn bn zero two \
    three four five six seven eight nine ten eleven twelve twenty thirty forty fifty sixty seventy eighty ninety \
    dozen dozens hundred hundreds thousand thousands million millions billion billions trillion trillions tenths \
    hundredths thousandths";
/// The punctuation that may stand around a number. Any other sign might change its meaning.
const PLAIN_MARKS: &str = ".,:;=≈~()[]{}\"'’*_";
/// Units that no task asks for, so an answer in one of them is always wrong.
const OTHER_UNITS: &[&str] =
    &["h", "hr", "hour", "hours", "ms", "milliseconds", "cents", "eur", "euro", "euros", "gbp", "ghs"];

/// Wrong only where a task asks for seconds, minutes or a rate. Money may be "per month".
const OTHER_TIMES: &[&str] = &["frame", "day", "week", "month", "year"];

/// Why an answer could not be read as its type.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("the answer {0}")]
pub struct Unreadable(pub &'static str);

/// The unit that a task asks for. An answer may name it, and may not name another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    None,
    Percent,
    Usd,
    Seconds,
    Minutes,
    PerMinute,
}

impl Unit {
    const NAMED: [Self; 5] = [Self::Percent, Self::Usd, Self::Seconds, Self::Minutes, Self::PerMinute];

    fn words(self) -> &'static [&'static str] {
        match self {
            Self::None => &[],
            Self::Percent => &["percent"],
            Self::Usd => &["usd", "dollar", "dollars"],
            Self::Seconds => &["s", "sec", "secs", "second", "seconds"],
            Self::Minutes | Self::PerMinute => &["min", "mins", "minute", "minutes"],
        }
    }

    /// `text` without those names of this unit and its quantity that have a sign or a digit in them.
    fn without_symbols(self, text: String) -> String {
        static PER_MINUTE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"min(?:ute)?s?(?:\^\(-1\)|\^\{-1\}|(?:\^|\*\*)?-1|⁻¹)|(?:[ (]1 *)?/ *min(?:ute)?s?\b")
        });
        static HALF_LIFE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"\bt_?[{(]?(?:1/2|½|₁/₂|\\t?frac\{?1\}?\{?2\}?)[})]?"));
        match self {
            Self::Percent => text.replace('%', " "),
            Self::Usd => text.replace("/month", " ").replace("us$", " ").replace('$', " "),
            Self::PerMinute => PER_MINUTE.replace_all(&text, " ").into_owned(),
            Self::Minutes => HALF_LIFE.replace_all(&text, " ").into_owned(),
            Self::None | Self::Seconds => text,
        }
    }

    /// Whether what comes `after` a number measures time in another way, as a rate for a time or days for minutes.
    fn is_contradicted_by(self, after: &str) -> bool {
        let mut words = words_of(after);
        let (is_rate, word) = match words.next() {
            Some("per" | "inverse" | "reciprocal") => (true, words.next().unwrap_or_default()),
            first => (false, first.unwrap_or_default()),
        };
        let is_inverted = self.words().contains(&word) && is_rate != (self == Self::PerMinute);
        let is_of_time = matches!(self, Self::Seconds | Self::Minutes | Self::PerMinute);
        is_of_time && (is_inverted || OTHER_TIMES.contains(&word.trim_end_matches('s')))
    }

    /// A single letter is a unit only where it ends a longer key, as in `half_life_s`.
    pub(super) fn is_ruled_out_by_key(self, words: &[&str]) -> bool {
        let may_be_unit =
            |&(place, word): &(usize, &&str)| word.len() > 1 || (place > 0 && place + 1 == words.len());
        self != Self::None
            && words.iter().enumerate().filter(may_be_unit).any(|(_, word)| self.rules_out(word))
    }

    fn rules_out(self, word: &str) -> bool {
        let is_unit =
            OTHER_UNITS.contains(&word) || Self::NAMED.iter().any(|unit| unit.words().contains(&word));
        is_unit && !self.words().contains(&word)
    }
}

/// The number's digits, sign and exponent, without group separators.
pub fn sole_number(text: &str, unit: Unit) -> Result<String, Unreadable> {
    static NUMERAL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"[+-]?\.?[0-9](?:[0-9,.]*[0-9])?(?:e[+-]?[0-9]+)?"));
    static WELL_FORMED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\A[+-]?(?:[0-9]*|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.[0-9]+)?(?:e[+-]?[0-9]+)?\z")
    });

    // "Second order" is no unit and "zero order" no number, and the hyphen of "half-life" is no sign.
    let text = text.replace("half-life", " ").replace("second order", " ").replace("zero order", " ");
    let text = unit.without_symbols(text);
    let mut numerals = NUMERAL.find_iter(&text);
    let numeral = numerals.next().ok_or(Unreadable("holds no number"))?;
    if numerals.next().is_some() {
        return Err(Unreadable("holds more than one number"));
    }
    if !WELL_FORMED.is_match(numeral.as_str()) {
        return Err(Unreadable("is not a well-formed number"));
    }
    check_surroundings(&text[..numeral.start()], &text[numeral.end()..], unit)?;
    Ok(numeral.as_str().replace(',', ""))
}

/// Whether a lead-in, whose `words` are these, can be dropped: it neither qualifies what follows nor names a unit.
pub(super) fn leaves_number_alone(lead_in: &str, words: &[&str]) -> bool {
    let is_telling = |word: &&str| word.len() > 1 && (qualifies(word) || Unit::None.rules_out(word));
    let ends_in_bound = words.last().is_some_and(|word| BOUNDS.contains(word));
    !(words.iter().any(is_telling)
        || ends_in_bound
        || lead_in.contains("at least")
        || lead_in.contains("at most")
        || negates_or_halves(lead_in))
}

pub(super) fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty())
}

pub(super) fn qualifies(word: &str) -> bool {
    [HEDGES, OTHER_VALUES].iter().any(|words| words.split_whitespace().any(|listed| listed == word))
}

fn negates_or_halves(before: &str) -> bool {
    ["n't", "n’t", "half of"].iter().any(|words| before.contains(words))
}

fn check_surroundings(before: &str, after: &str, unit: Unit) -> Result<(), Unreadable> {
    let is_letter = |letter: char| letter.is_ascii_alphabetic();
    let (mut words_before, mut words_after) =
        (before.rsplit(|c| !is_letter(c)), after.split(|c| !is_letter(c)));
    // `12.5min` is a quantity, but `m17`, `12x` and `,5` are not.
    let touching = [words_before.next(), words_after.next()].map(Option::unwrap_or_default);
    if before.ends_with(['.', ','])
        || touching.iter().any(|word| !word.is_empty() && !unit.words().contains(word))
    {
        return Err(Unreadable("is not a well-formed number"));
    }
    let is_plain = |letter: char| is_letter(letter) || letter.is_whitespace() || PLAIN_MARKS.contains(letter);
    let is_changed = negates_or_halves(before) || after.contains("a half") || before.contains("~~");
    if is_changed || !before.chars().chain(after.chars()).all(is_plain) {
        return Err(Unreadable("qualifies its number"));
    }
    let is_in_brackets = |letter: &str| before.contains(&format!(" ({letter})")) && unit.rules_out(letter);
    if unit.is_contradicted_by(after) || (unit != Unit::None && ["s", "h"].into_iter().any(is_in_brackets)) {
        return Err(Unreadable("is in another unit"));
    }
    // A label before `=` or `:` names the quantity, as in `k = 0.05`, so one letter there is no unit.
    let is_labelled = before.contains(['=', ':', '≈', '\'', '’']);
    for word in words_before.filter(|word| !is_labelled || word.len() > 1).chain(words_after) {
        if qualifies(word) || BOUNDS.contains(&word) {
            return Err(Unreadable("qualifies its number"));
        }
        if unit.rules_out(word) {
            return Err(Unreadable("is in another unit"));
        }
    }
    Ok(())
}

/// Reads `12`, `12.0` or `1.2e1` by moving the decimal point, so that no digit is rounded away.
pub(super) fn exact_integer(numeral: &str) -> Result<i128, Unreadable> {
    let read = || {
        let (mantissa, exponent) = numeral.split_once('e').unwrap_or((numeral, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let fraction = fraction.trim_end_matches('0');
        let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
        let shift = exponent.parse::<i32>().ok()?.checked_sub(i32::try_from(fraction.len()).ok()?)?;
        let scale = 10_i128.checked_pow(shift.unsigned_abs())?;
        if shift >= 0 { digits.checked_mul(scale) } else { (digits % scale == 0).then(|| digits / scale) }
    };
    read().ok_or(Unreadable("is not a whole number"))
}
