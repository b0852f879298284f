//! Recognises the task's platforms, periods, stages and countries in labels.

use std::sync::LazyLock;

use regex::Regex;

use super::usage::DAYS;
use crate::desks::data::words;

pub const PERIODS: [&str; 2] = ["baseline_rate", "recent_rate"];
const PERIOD_WORDS: [&[&str]; 2] = [
    &["baseline", "before", "pre", "prior", "earlier", "until"],
    &["recent", "after", "post", "since", "during", "later", "current", "onward", "onwards"],
];
/// As in "days 1-14", "1 to 14", "d1-d14" and "day 15+".
static DAY_RANGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(\bd(?:ays?)?\s*)?([0-9]+)(?:\+|\s*(?:[-–—]|to|through)\s*(?:d(?:ay)?\s*)?([0-9]+))")
        .expect("a valid pattern")
});

pub const COUNTRY_NAMES: [(&str, &[&str]); 6] = [
    ("BR", &["brazil"]),
    ("DE", &["germany"]),
    ("GB", &["united kingdom", "britain", "uk"]),
    ("IN", &["india"]),
    ("JP", &["japan"]),
    ("US", &["united states", "usa"]),
];

/// Whether `text` speaks of `name`, which is spelt as in the CSV files.
pub fn mentions(text: &str, name: &str) -> bool {
    let lower = text.to_lowercase();
    if let Some((_, spellings)) = COUNTRY_NAMES.iter().find(|(code, _)| *code == name) {
        // In a sentence, "in" and "us" are no countries.
        return text.trim().eq_ignore_ascii_case(name)
            || words(text).any(|word| word == name)
            || spellings.iter().any(|spelling| starts_a_word(&lower, spelling));
    }
    match name {
        "open_app" => lower.contains("open"),
        "view_item" => starts_a_word(&lower, "view"),
        "add_to_cart" => lower.contains("cart"),
        _ => lower.contains(name),
    }
}

/// The one period that `text` speaks of. It has none if it speaks of both, or of days that are neither's.
pub fn period_in(text: &str, first_day: usize) -> Option<&'static str> {
    let lower = text.to_lowercase();
    let mut is_named = PERIOD_WORDS.map(|known| words(&lower).any(|word| known.contains(&word)));
    for range in DAY_RANGE.captures_iter(&lower) {
        let day = |group| range.get(group).map_or(Some(DAYS), |day| day.as_str().parse().ok());
        let periods = [(1, first_day - 1), (first_day, DAYS)];
        match periods.iter().position(|&period| Some(period) == day(2).zip(day(3))) {
            Some(period) => is_named[period] = true,
            None if range.get(1).is_some() => return None,
            // Bare numbers may be dates.
            None => {}
        }
    }
    match is_named {
        [true, false] => Some(PERIODS[0]),
        [false, true] => Some(PERIODS[1]),
        // "Before the regression" is the baseline, so this word counts only on its own.
        [false, false] if lower.contains("regression") => Some(PERIODS[1]),
        _ => None,
    }
}

fn starts_a_word(text: &str, start: &str) -> bool {
    text.match_indices(start).any(|(at, _)| !text[..at].ends_with(char::is_alphabetic))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_is_known_by_its_usual_words_or_its_days() {
        for text in ["baseline_rate", "Before the regression", "Pre-drop", "Days 1–14", "Baseline (Feb 2-15)"]
        {
            assert_eq!(period_in(text, 15), Some("baseline_rate"), "{text}");
        }
        for text in ["Recent", "Regression", "post", "After (d15-d28)", "15 to 28", "Day 15+"] {
            assert_eq!(period_in(text, 15), Some("recent_rate"), "{text}");
        }
        for text in ["Rate", "Before / After", "Before (15-28)", "Baseline (days 1-15)", "Prediction"] {
            assert_eq!(period_in(text, 15), None, "{text}");
        }
    }

    #[test]
    fn a_name_is_found_as_people_write_it() {
        for (text, name) in [("Item Views", "view_item"), ("the UK", "GB"), ("in", "IN"), ("US (n=9)", "US")]
        {
            assert!(mentions(text, name), "{text}");
        }
        for (text, name) in [("Review it", "view_item"), ("Change in rate", "IN"), ("USERS", "US")] {
            assert!(!mentions(text, name), "{text}");
        }
    }
}
