//! Reads the report's Markdown.

const HEADINGS: [&str; 6] = [
    "Executive Summary",
    "Key Findings",
    "Impacted Segment",
    "Funnel Breakdown",
    "Geographic Analysis",
    "Conclusion",
];

/// Checks the sections, and returns the funnel's table with tabs between its cells.
pub fn read(text: &str, segment: &str) -> Result<String, String> {
    let lines = Vec::from_iter(text.trim_start_matches('\u{feff}').lines().map(str::trim));
    let [overview, findings, impacted, funnel, geography, conclusion] =
        HEADINGS.map(|title| section(&lines, title));
    overview.and(geography).and(conclusion)?;
    if findings?.iter().filter(|line| is_list_item(line)).count() < 3 {
        return Err("there are fewer than three findings".into());
    }
    if !impacted?.iter().any(|line| line.to_lowercase().contains(segment)) {
        return Err("the segment is not named".into());
    }
    table(funnel?).ok_or_else(|| "the funnel's table is missing".into())
}

/// 0 for a line that is no heading.
fn depth(line: &str) -> usize {
    line.len() - line.trim_start_matches('#').len()
}

/// The lines under a heading, which may be numbered or bold, with its subsections.
fn section<'a>(lines: &'a [&'a str], title: &str) -> Result<&'a [&'a str], String> {
    let is_wanted = |line: &&str| {
        depth(line) > 0
            && line.trim_matches(|letter: char| !letter.is_alphabetic()).eq_ignore_ascii_case(title)
    };
    let start = lines.iter().position(is_wanted).ok_or(format!("the heading {title} is missing"))?;
    let rest = &lines[start + 1..];
    let end = rest.iter().position(|line| (1..=depth(lines[start])).contains(&depth(line)));
    let body = &rest[..end.unwrap_or(rest.len())];
    let has_text = body.iter().any(|line| depth(line) == 0 && line.contains(char::is_alphabetic));
    if has_text { Ok(body) } else { Err(format!("{title} is empty")) }
}

fn is_list_item(line: &str) -> bool {
    let (marker, item) = line.trim_start_matches(['#', ' ']).split_once(' ').unwrap_or_default();
    let number = marker.trim_matches('*').strip_suffix(['.', ')']);
    !item.is_empty()
        && (["-", "*", "+", "•"].contains(&marker) || number.is_some_and(|n| n.parse::<u8>().is_ok()))
}

fn table(lines: &[&str]) -> Option<String> {
    let is_rule =
        |line: &str| line.contains('|') && line.contains('-') && line.chars().all(|c| "|-: ".contains(c));
    let is_header = |line: &str| line.to_lowercase().contains("stage");
    let start = lines.windows(2).position(|pair| is_header(pair[0]) && is_rule(pair[1]))?;
    let cells = |line: &str| {
        let cells = line.trim_matches('|').split('|');
        Vec::from_iter(cells.map(|cell| cell.replace(['*', '`', '\\', '\t'], "").trim().to_owned()))
    };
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

    const REPORT: &str = "\u{feff}# Report\r\n## 1. Executive summary\r\nIt fell.\n## **Key Findings**\n1. One\n\
        ### More\n- Two\n**3.** Three\n## Impacted Segment:\n**Mobile**\n## Funnel Breakdown\nRates | counts\n\n\
        | Stage | Change (pp) |\n|:--|--:|\n| `view_item` | +0.1pp |\nadd\\_to\\_cart | **-9.5** \n\nA | B\n\
        ## Geographic Analysis\nAlike.\n## Conclusion\nMend it.";

    #[test]
    fn markdown_is_read_as_people_write_it() {
        assert_eq!(read(REPORT, "mobile").unwrap(), "Stage\tChange \nview_item\t+0.1 pp\nadd_to_cart\t-9.5");
    }

    #[test]
    fn each_missing_part_is_named() {
        for (part, reason) in [
            ("## Conclusion\n", "the heading Conclusion is missing"),
            ("Alike.", "Geographic Analysis is empty"),
            ("- Two\n", "there are fewer than three findings"),
            ("Mob", "the segment is not named"),
            ("|:--|--:|\n", "the funnel's table is missing"),
        ] {
            assert_eq!(read(&REPORT.replace(part, ""), "mobile").unwrap_err(), reason);
        }
    }
}
