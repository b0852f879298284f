//! Reads the report's Markdown.

use std::collections::BTreeSet;

use super::names::{mentions, words};
use super::usage::{FUNNEL, PLATFORMS};

const HEADINGS: [&str; 6] = [
    "Executive Summary",
    "Key Findings",
    "Impacted Segment",
    "Funnel Breakdown",
    "Geographic Analysis",
    "Conclusion",
];
const MIN_SENTENCE_WORDS: usize = 5;
const MIN_FINDING_WORDS: usize = 3;

/// What the prose must name.
#[derive(Debug)]
pub struct Facts {
    pub segment: &'static str,
    pub stage: &'static str,
    pub first_day: usize,
    /// The country with the lowest change, and any that rounding could put in its place.
    pub worst_countries: Vec<&'static str>,
}

/// Checks the sections, and returns the funnel's table with tabs between its cells.
pub fn read(text: &str, facts: &Facts) -> Result<String, String> {
    let lines = Vec::from_iter(text.trim_start_matches('\u{feff}').lines().map(str::trim));
    let [overview, findings, impacted, funnel, geography, conclusion] =
        HEADINGS.map(|title| section(&lines, title));
    let [overview, geography, conclusion] = [overview?, geography?, conclusion?].map(|lines| lines.join(" "));
    if [&overview, &geography, &conclusion].iter().any(|text| count_words(text) < MIN_SENTENCE_WORDS) {
        return Err("a section has fewer than five different words".into());
    }
    let is_first_day = |word: &str| word.trim_matches(char::is_alphabetic).parse() == Ok(facts.first_day);
    if !(mentions(&overview, facts.segment)
        && mentions(&overview, facts.stage)
        && words(&overview).any(is_first_day))
    {
        return Err("Executive Summary does not name the segment, the stage and the day".into());
    }
    if count_findings(&findings?) < 3 {
        return Err("there are fewer than three findings".into());
    }
    let impacted = impacted?.join(" ").to_lowercase();
    let named = PLATFORMS.into_iter().filter_map(|platform| Some((impacted.find(platform)?, platform)));
    if named.min().is_none_or(|(_, platform)| platform != facts.segment) {
        return Err("the segment is not named first".into());
    }
    if !facts.worst_countries.iter().any(|country| mentions(&geography, country)) {
        return Err("Geographic Analysis does not name the country with the lowest change".into());
    }
    if !mentions(&conclusion, facts.stage) {
        return Err("Conclusion does not name the stage".into());
    }
    table(&funnel?).ok_or_else(|| "the funnel's table is missing".into())
}

/// A word that is repeated counts once.
fn count_words(text: &str) -> usize {
    BTreeSet::from_iter(words(text)).len()
}

/// A finding runs from its marker to the next one. One that is repeated counts once.
fn count_findings(lines: &[&str]) -> usize {
    let items = lines.chunk_by(|_, next| list_item(next).is_none());
    let texts = items.filter_map(|item| Some(format!("{} {}", list_item(item[0])?, item[1..].join(" "))));
    let findings = texts.filter(|text| count_words(text) >= MIN_FINDING_WORDS);
    BTreeSet::from_iter(findings.map(|text| text.trim().to_owned())).len()
}

/// 0 for a line that is no heading.
fn depth(line: &str) -> usize {
    line.len() - line.trim_start_matches('#').len()
}

/// What follows `title` in a heading, which may be numbered or bold.
fn after_title<'a>(line: &'a str, title: &str) -> Option<&'a str> {
    let heading = line.trim_start_matches(|letter: char| !letter.is_alphabetic());
    let (start, rest) = heading.split_at_checked(title.len())?;
    (depth(line) > 0 && start.eq_ignore_ascii_case(title)).then_some(rest)
}

/// The rest of a heading and the lines under it, with its subsections.
fn section<'a>(lines: &[&'a str], title: &str) -> Result<Vec<&'a str>, String> {
    let headings = lines.iter().enumerate().filter_map(|(at, line)| Some((at, after_title(line, title)?)));
    // A heading that is only the title wins over one that merely begins with it.
    let (start, rest_of_heading) = headings
        .min_by_key(|(_, rest)| rest.contains(char::is_alphabetic))
        .ok_or(format!("the heading {title} is missing"))?;
    let body = lines[start + 1..].iter().take_while(|line| !(1..=depth(lines[start])).contains(&depth(line)));
    Ok([rest_of_heading].into_iter().chain(body.copied()).collect())
}

/// The text after a list's marker.
fn list_item(line: &str) -> Option<&str> {
    let (marker, item) = line.trim_start_matches(['#', ' ']).split_once(' ')?;
    let number = marker.trim_matches('*').strip_suffix(['.', ')']);
    let is_marker = ["-", "*", "+", "•"].contains(&marker) || number.is_some_and(|n| n.parse::<u8>().is_ok());
    is_marker.then_some(item)
}

/// Drops emphasis, and spells a stage such as `View Item` as the data does.
fn plain_cell(cell: &str) -> String {
    let cell = cell.replace(['*', '`', '\\', '\t'], "");
    let joined = Vec::from_iter(words(&cell)).join("_").to_lowercase();
    if FUNNEL.contains(&joined.as_str()) { joined } else { cell.trim().to_owned() }
}

fn table(lines: &[&str]) -> Option<String> {
    let is_rule =
        |line: &str| line.contains('|') && line.contains('-') && line.chars().all(|c| "|-: ".contains(c));
    let is_header = |line: &str| line.to_lowercase().contains("stage");
    let start = lines.windows(2).position(|pair| is_header(pair[0]) && is_rule(pair[1]))?;
    let cells = |line: &str| Vec::from_iter(line.trim_matches('|').split('|').map(plain_cell));
    // A unit may follow a column's name in brackets, or touch a number.
    let names = cells(lines[start]);
    let header = Vec::from_iter(names.iter().map(|name| name.split('(').next().unwrap_or_default()));
    let rows = lines[start + 2..].iter().take_while(|line| line.contains('|'));
    let rows = rows.map(|line| cells(line).join("\t").replace("pp", " pp").replace("pt", " pt"));
    Some(rows.fold(header.join("\t"), |text, row| text + "\n" + &row))
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPORT: &str = "\u{feff}# Report\r\n## 1. Executive summary\r\nMobile add-to-cart fell on day 15.\n\
        ## **Key Findings**\n1. It fell sharply\n### More\n- Desktop\n  held up\n**3.** It has lasted\n\
        ## Impacted Segment: **Mobile**\n## Funnel Breakdown (mobile)\nRates | counts\n\n\
        | Stage | Change (pp) |\n|:--|--:|\n| View Item | +0.1pp |\n`add\\_to\\_cart` | **-9.5** \n\nA | B\n\
        ## Geographic Analysis\nJapan fell most, by 6%.\n## Conclusions\nMend the cart this week.";

    fn facts() -> Facts {
        Facts { segment: "mobile", stage: "add_to_cart", first_day: 15, worst_countries: vec!["IN", "JP"] }
    }

    #[test]
    fn markdown_is_read_as_people_write_it() {
        assert_eq!(read(REPORT, &facts()).unwrap(), "Stage\tChange \nview_item\t+0.1 pp\nadd_to_cart\t-9.5");
    }

    #[test]
    fn each_missing_part_is_named() {
        for (part, successor, reason) in [
            ("## Conclusions\n", "", "the heading Conclusion is missing"),
            ("Mend the cart this week", "cart x x x x", "a section has fewer than five"),
            ("day 15", "day 115", "Executive Summary does not name"),
            ("Mobile add", "Desktop add", "Executive Summary does not name"),
            ("add-to-cart", "item views", "Executive Summary does not name"),
            ("It has lasted", "x", "there are fewer than three findings"),
            ("It has lasted", "It fell sharply\n### More", "there are fewer than three findings"),
            ("**Mobile**", "", "the segment is not named first"),
            ("**Mobile**", "desktop, not mobile", "the segment is not named first"),
            ("Japan", "Sales in Brazil", "Geographic Analysis does not name"),
            ("the cart", "the app", "Conclusion does not name"),
            ("|:--|--:|\n", "", "the funnel's table is missing"),
        ] {
            let fault = read(&REPORT.replace(part, successor), &facts()).unwrap_err();
            assert!(fault.starts_with(reason), "{part}: {fault}");
        }
    }
}
