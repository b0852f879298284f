//! Recognises the task's platforms, periods, stages and countries in labels and prose.

const COUNTRY_NAMES: [(&str, &[&str]); 6] = [
    ("BR", &["brazil"]),
    ("DE", &["germany"]),
    ("GB", &["united kingdom", "britain", "uk"]),
    ("IN", &["india"]),
    ("JP", &["japan"]),
    ("US", &["united states", "usa"]),
];

/// The runs of letters and digits.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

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
        _ => lower.contains(name.trim_end_matches("_rate")),
    }
}

fn starts_a_word(text: &str, start: &str) -> bool {
    text.match_indices(start).any(|(at, _)| !text[..at].ends_with(char::is_alphabetic))
}

#[cfg(test)]
mod tests {
    use super::*;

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
