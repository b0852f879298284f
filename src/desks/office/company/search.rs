//! Finds records and shows them. Nothing here knows the job, so no result can give its answer away.

use super::books::{Books, PROSE, Record, Table};

pub const PAGE_ROWS: usize = 20;

/// The table that `name` means, in any case and also in the singular.
pub fn table_named(books: &Books, name: &str) -> Option<&'static Table> {
    let plain =
        |name: &str| name.trim().to_lowercase().replace([' ', '-'], "_").trim_end_matches('s').to_owned();
    books.tables().find(|table| plain(table.name) == plain(name))
}

/// The records that hold every word of any of the query's alternatives, in the order of their ids.
pub fn matches<'a>(books: &'a Books, table: &Table, query: &str) -> Vec<&'a Record> {
    let query =
        query.to_ascii_lowercase().replace(['"', '\'', '*'], "").replace(": ", ":").replace(" = ", "=");
    let words = query.split(',').map(|alternative| Vec::from_iter(alternative.split_whitespace()));
    let alternatives = Vec::from_iter(words.filter(|words| !words.is_empty()));
    let is_match = |record: &&Record| {
        let text = record.as_text().to_ascii_lowercase();
        alternatives.is_empty()
            || alternatives.iter().any(|words| words.iter().all(|word| holds(table, &text, word)))
    };
    books.all(table).iter().filter(is_match).collect()
}

/// Whether a word of the record starts with `word`. As `status:open`, it is looked for in that column alone.
fn holds(table: &Table, record: &str, word: &str) -> bool {
    let in_column = word
        .split_once([':', '='])
        .and_then(|(column, word)| Some((record.split('\t').nth(table.place_of(column)?)?, word)));
    let (text, word) = in_column.unwrap_or((record, word));
    text.match_indices(word).any(|(start, _)| !text[..start].ends_with(char::is_alphanumeric))
}

/// `number` counts from 1. An error says how many pages there are.
pub fn page(table: &Table, found: &[&Record], number: usize) -> Result<String, String> {
    let columns = Vec::from_iter(table.columns.iter().copied().filter(|&column| column != PROSE)).join("|");
    if found.is_empty() {
        return Ok(format!("Nothing found. The columns are {columns}."));
    }
    let pages = found.len().div_ceil(PAGE_ROWS);
    let rows = number.checked_sub(1).and_then(|before| found.chunks(PAGE_ROWS).nth(before));
    let mut text = columns;
    for record in rows.ok_or_else(|| format!("The pages of this search go from 1 to {pages}."))? {
        let cells = record.fields().filter(|&(column, _)| column != PROSE).map(|(_, cell)| cell);
        text += &format!("\n{}", Vec::from_iter(cells).join("|"));
    }
    if found.len() >= PAGE_ROWS {
        text += &format!("\nPage {number} of {pages}.");
    }
    Ok(text)
}

pub fn whole(record: &Record) -> String {
    Vec::from_iter(record.fields().map(|(column, cell)| format!("{column}: {cell}"))).join("\n")
}
