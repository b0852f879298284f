//! Compares the summary with the brief's form, filled in. Free prose could hedge or lie unnoticed.

use std::sync::LazyLock;

use regex::Regex;

use super::BRIEF;
use super::names::COUNTRY_NAMES;
use super::usage::{FUNNEL, PLATFORMS, Regression};

pub const PERCENT_TOLERANCE: f64 = 0.1;

/// A number, a word, a heading's marker, or a sign other than plain punctuation.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[-+]?[0-9]*\.?[0-9]+(e-[0-9]+)?|\p{L}+|#+|[^\s\-_.,:%()'’•\u{feff}]")
        .expect("a valid pattern")
});
/// The article of a country's name, and the units of a change.
const FILLERS: [&str; 4] = ["the", "pp", "pts", "points"];

pub struct Facts {
    pub regression: Regression,
    /// Each stage's, in the baseline and then in the regression.
    pub rates: [[f64; 2]; 3],
    pub platform_changes: [f64; 2],
    /// The country with the lowest change, and any that rounding could put in its place.
    pub worst_countries: Vec<(&'static str, f64)>,
}

/// The right texts: one for each of the worst countries.
#[derive(Debug)]
pub struct Summary {
    texts: Vec<String>,
    segment: &'static str,
}

impl Summary {
    pub fn of(facts: &Facts) -> Self {
        let Regression { platform, stage, first_day } = facts.regression;
        let figure = |value: f64| format!("{value:.9}");
        let text = |&(country, change): &(&str, f64)| {
            let (segment, name, day) = (PLATFORMS[platform], FUNNEL[stage], first_day.to_string());
            let mut blanks = Vec::from([segment, name, &day].map(String::from));
            blanks.extend(facts.rates[stage - 1].map(figure));
            blanks.extend(facts.platform_changes.map(figure));
            blanks.push(segment.into());
            for [baseline, recent] in facts.rates {
                blanks.extend([baseline, recent, recent - baseline].map(figure));
            }
            blanks.extend([&figure(change), country, name, segment, &day].map(String::from));
            // Every other piece of the form is a blank's name.
            let form = BRIEF.split("```").nth(1).unwrap_or_default();
            blanks.push(String::new());
            form.split(['<', '>'])
                .step_by(2)
                .zip(blanks)
                .map(|(words, blank)| words.to_owned() + &blank)
                .collect()
        };
        Self { texts: facts.worst_countries.iter().map(text).collect(), segment: PLATFORMS[platform] }
    }

    pub fn check(&self, text: &str) -> Result<(), String> {
        match self.wrong_section(text) {
            Some(section) => {
                let heading = section.lines().next().unwrap_or_default().trim_start_matches(['#', ' ']);
                Err(format!("{heading} is wrong"))
            }
            None => Ok(()),
        }
    }

    /// For the owner: what the first wrong section should say.
    pub fn explain(&self, text: &str) -> Option<String> {
        let section = self.wrong_section(text)?.trim_end();
        Some(format!(
            "The section must read as follows, with figures within {PERCENT_TOLERANCE}:\n#{section}"
        ))
    }

    /// The first section that `text` gets wrong, of the right text that it follows furthest.
    fn wrong_section(&self, text: &str) -> Option<&str> {
        let given = with_bare_heading(tokens(text), self.segment);
        let faults: Option<Vec<_>> =
            self.texts.iter().map(|right| first_wrong_section(&given, right)).collect();
        faults?.into_iter().max().map(|(_, section)| section)
    }
}

/// "Impacted Segment: mobile" says what its section does, and may stand before the sentence or in its place.
fn with_bare_heading(mut given: Vec<String>, segment: &str) -> Vec<String> {
    if let Some(start) = given.windows(4).position(|heading| heading == ["#", "impacted", "segment", segment])
    {
        let name = start + 3;
        let is_alone = given.get(name + 1).is_some_and(|next| next == "#");
        let sentence = if is_alone { tokens(&format!("The drop hit {segment} users.")) } else { Vec::new() };
        given.splice(name..=name, sentence);
    }
    given
}

/// Its number, and its text in `right`.
fn first_wrong_section<'a>(mut given: &[String], right: &'a str) -> Option<(usize, &'a str)> {
    for (number, section) in right.split("\n#").skip(1).enumerate() {
        let wanted = tokens(&format!("#{section}"));
        let length = given.iter().skip(1).position(|token| token == "#").map_or(given.len(), |at| at + 1);
        let is_last = right.ends_with(section);
        let (own, rest) = given.split_at(if is_last { given.len() } else { length });
        if own.len() != wanted.len() || !own.iter().zip(&wanted).all(|(given, wanted)| agrees(given, wanted))
        {
            return Some((number, section));
        }
        given = rest;
    }
    None
}

fn agrees(given: &str, wanted: &str) -> bool {
    match (given.parse::<f64>(), wanted.parse::<f64>()) {
        (Ok(given), Ok(figure)) if wanted.contains('.') => (given - figure).abs() <= PERCENT_TOLERANCE + 1e-9,
        (Ok(given), Ok(day)) => given == day,
        _ => given == wanted,
    }
}

/// Leaves out what does not change the meaning: case, emphasis, layout and the way that a name is spelt.
fn tokens(text: &str) -> Vec<String> {
    let mut text = text.to_lowercase().replace(['*', '`', '\\'], "").replace(['−', '–'], "-");
    for (code, spellings) in COUNTRY_NAMES {
        for spelling in spellings {
            text = text.replace(spelling, &code.to_lowercase());
        }
    }
    let tokens = TOKEN.find_iter(&text).map(|token| token.as_str()).filter(|token| !FILLERS.contains(token));
    let mut tokens = Vec::from_iter(tokens.map(|token| if token.starts_with('#') { "#" } else { token }));
    // As in "Japan (JP)".
    tokens.dedup_by(|one, other| one == other && one.starts_with(char::is_alphabetic));
    tokens.into_iter().map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPORT: &str = "\u{feff}# Funnel report\r\n# Executive Summary\r\n\
        On **Mobile**, conversion to `add_to_cart`\ndropped from day 15.\n\
        ## Key Findings\n* That stage’s rate went from 45% to 20.04%.\n\
        * Mobile engagement changed by −9.5%.\n* Desktop engagement changed by +0.3 %.\n\
        ## Impacted Segment\nThe drop hit mobile users.\n## Funnel Breakdown\n\
        | Stage | Baseline Rate | Recent Rate | Change (pp) |\n|:--|--:|--:|--:|\n\
        | View Item | 75.0% | 75.0% | -0.0pp |\n| add\\_to\\_cart | 45 | 20 | **-25** |\n|purchase|55|56|1|\n\
        ## Geographic Analysis\nThe lowest engagement change was -7.0%, for the United Kingdom (GB).\n\
        ## Conclusion\nReview what changed for add-to-cart on mobile around day 15.";

    fn check(text: &str) -> Result<(), String> {
        let facts = Facts {
            regression: Regression { platform: 0, stage: 2, first_day: 15 },
            rates: [[75.0, 75.0], [45.0, 20.0], [55.0, 56.0]],
            platform_changes: [-9.5, 0.3],
            worst_countries: vec![("GB", -7.0), ("IN", -6.85)],
        };
        Summary::of(&facts).check(text)
    }

    #[test]
    fn the_form_is_read_as_people_fill_it_in() {
        assert_eq!(check(REPORT), Ok(()));
        assert_eq!(check(&REPORT.replace("-7.0%, for the United Kingdom (GB)", "-6.8%, for IN")), Ok(()));
        for section in ["Segment: mobile\nThe drop hit mobile users.", "Segment – **Mobile**"] {
            assert_eq!(check(&REPORT.replace("Segment\nThe drop hit mobile users.", section)), Ok(()));
        }
    }

    #[test]
    fn a_hedge_a_falsehood_or_a_gap_fails_its_section() {
        for (part, successor, heading) in [
            (REPORT, "", "Funnel Report"),
            ("**Mobile**", "mobile or desktop", "Executive Summary"),
            ("from day 15", "from day 15, 16", "Executive Summary"),
            ("from day 15", "from day 15.05", "Executive Summary"),
            ("dropped", "never dropped", "Executive Summary"),
            ("dropped", "~~dropped~~", "Executive Summary"),
            ("45% to 20.04%", "20% to 45%", "Key Findings"),
            ("−9.5", "9.5", "Key Findings"),
            ("+0.3 %.", "+0.3%.\n- Purchases doubled.", "Key Findings"),
            ("hit mobile", "hit desktop", "Impacted Segment"),
            ("Impacted Segment", "Impacted Segment: desktop", "Impacted Segment"),
            ("Segment\nThe drop hit mobile", "Segment: mobile\nThe drop hit desktop", "Impacted Segment"),
            ("Segment\nThe drop hit mobile users.", "Segment: mobile or desktop", "Impacted Segment"),
            ("The drop hit mobile users.", "x", "Impacted Segment"),
            ("## Impacted Segment\nThe drop hit mobile users.\n", "", "Impacted Segment"),
            ("|56|", "|56.11|", "Funnel Breakdown"),
            ("|56|", "|NaN|", "Funnel Breakdown"),
            ("(GB)", "(IN)", "Geographic Analysis"),
            ("the United Kingdom (GB)", "IN", "Geographic Analysis"),
            ("add-to-cart", "purchase", "Conclusion"),
            ("around day 15.", "around day 15.\n## Note\nAll is well.", "Conclusion"),
        ] {
            assert_eq!(
                check(&REPORT.replace(part, successor)),
                Err(format!("{heading} is wrong")),
                "{successor}"
            );
        }
    }
}
