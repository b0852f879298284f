//! Amounts, times and ids, as an agent may type them.

use std::sync::LazyLock;

use jiff::civil::{Date, DateTime};
use regex::Regex;

use crate::text::pattern;

/// No sum of an episode's amounts comes near the end of an `i64`.
const MAX_DIGITS: usize = 9;

/// `1234.5`, `"$1,234.50"` or `"1234.50 USD"`, in cents. A fraction of a cent is refused, unless it is a
/// float's noise, as in `291.40000000000003`.
pub fn cents(text: &str) -> Option<i64> {
    let text = text.trim().trim_start_matches('$').trim_end_matches("USD").trim();
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let (fraction, beyond) = fraction.split_at_checked(fraction.len().min(2))?;
    let is_just_under = beyond.starts_with("999999");
    let is_whole_cents = is_just_under || beyond.bytes().take(6).all(|byte| byte == b'0');
    let is_grouped = whole.split(',').skip(1).all(|group| group.len() == 3);
    let whole = whole.replace(',', "");
    let are_digits = [&whole, fraction, beyond].concat().bytes().all(|byte| byte.is_ascii_digit());
    if !is_grouped || !are_digits || whole.is_empty() || whole.len() > MAX_DIGITS || !is_whole_cents {
        return None;
    }
    let cents: i64 = format!("{whole}{fraction:0<2}").parse().ok()?;
    Some(if is_just_under { cents + 1 } else { cents })
}

/// A whole number that is not negative, also as `12.0`.
pub fn count(text: &str) -> Option<i64> {
    cents(text).filter(|cents| cents % 100 == 0).map(|cents| cents / 100)
}

pub fn date(text: &str) -> Option<Date> {
    static DATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A20[0-9]{2}-[0-9]{2}-[0-9]{2}\z"));
    DATE.find(text.trim())?.as_str().parse().ok()
}

/// A time in UTC. One with another offset is refused, as reading it as UTC would book the wrong hour.
pub fn time(text: &str) -> Option<DateTime> {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)\A(20[0-9]{2}-[0-9]{2}-[0-9]{2})[ T]([0-9]{1,2}:[0-9]{2})(:00)? ?(Z|UTC|\+00:00)?\z")
    });
    let parts = TIME.captures(text.trim())?;
    format!("{}T{:0>5}", &parts[1], &parts[2]).parse().ok()
}

/// As the books and the tools spell a time.
pub fn time_text(time: DateTime) -> String {
    time.strftime("%Y-%m-%d %H:%M").to_string()
}

/// `t-482`, `T482` or `#T-482`, as `T-482`.
pub fn id(text: &str) -> Option<String> {
    let text = text.trim().trim_start_matches('#');
    let (prefix, number) = text.split_at(text.find(|symbol: char| symbol.is_ascii_digit())?);
    let prefix = prefix.trim_end_matches(['-', ' ']);
    let is_id = (1..=4).contains(&prefix.len())
        && prefix.bytes().all(|byte| byte.is_ascii_alphabetic())
        && number.len() <= MAX_DIGITS
        && number.bytes().all(|byte| byte.is_ascii_digit());
    is_id.then(|| format!("{}-{number}", prefix.to_ascii_uppercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_is_read_as_people_type_it_or_refused() {
        for text in
            ["1234.5", "1234.500", "$1,234.50", " 1234.50 USD", "1234.5000000000002", "1234.4999999999998"]
        {
            assert_eq!(cents(text), Some(123_450), "{text}");
        }
        for text in [
            "",
            ".",
            "1234,50",
            "12.345",
            "12.34001",
            "12.3499",
            "1.0٣",
            "-5",
            "1e3",
            "1.2.3",
            "12 or 13",
            "٣",
            "9999999999",
        ] {
            assert_eq!(cents(text), None, "{text}");
        }
        assert_eq!(["12", "12.0", "12.5"].map(count), [Some(12), Some(12), None]);
    }

    #[test]
    fn a_time_with_another_offset_is_refused() {
        for text in ["2031-03-04 09:30", "2031-03-04T09:30:00Z", "2031-03-04 9:30 UTC"] {
            assert_eq!(time(text).map(time_text).as_deref(), Some("2031-03-04 09:30"), "{text}");
        }
        for text in ["2031-03-04T09:30+02:00", "2031-03-04", "2031-02-30 09:30", "2031-03-04 09:30:15"] {
            assert_eq!(time(text), None, "{text}");
        }
    }

    #[test]
    fn an_id_may_be_in_any_case_and_lack_its_dash() {
        for text in ["T-482", "t482", " #T-482 "] {
            assert_eq!(id(text).as_deref(), Some("T-482"), "{text}");
        }
        for text in ["482", "T-482, T-483", "Anna Berg", ""] {
            assert_eq!(id(text), None, "{text}");
        }
    }
}
