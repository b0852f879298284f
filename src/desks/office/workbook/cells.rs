//! Reads the cells of a workbook that an agent wrote. Nothing is sized by a count or an address that it states.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Span;
use jiff::civil::{Date, date};
use roxmltree::Node;

use crate::desks::office::documents::archive::Parts;
use crate::desks::office::documents::xml::{CORRUPT, Fault, TOO_LARGE, parse};

/// Each is far above what a right answer needs.
const MAX_CELLS: usize = 20_000;
const MAX_TEXT_BYTES: usize = 200;
/// Larger numbers hold no cents, and no figure of a report comes near.
const MAX_NUMBER: f64 = 1e13;
const BUILT_IN_DATE_FORMATS: [&str; 5] = ["14", "15", "16", "17", "22"];

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// Trimmed, with single spaces, and not empty.
    Text(String),
    Number(f64),
    Date(Date),
    /// Such as an error, a truth value or a time of day.
    Other,
}

/// The cells that hold something, by their column's number.
pub type Row = BTreeMap<u32, Cell>;

pub struct Sheet {
    pub name: String,
    /// Those that hold something, by their number.
    pub rows: BTreeMap<u32, Row>,
}

/// What the cells of all sheets refer to, and how many more there may be.
struct Reader {
    strings: Vec<String>,
    /// For each style, whether it shows a date.
    date_styles: Vec<bool>,
    epoch: Date,
    room: usize,
}

pub fn filled_sheets(mut parts: Parts) -> Result<Vec<Sheet>, Fault> {
    // A part is taken out as it is read, so that many references to one cannot multiply the work.
    let mut take = |name: &str| parts.remove(name).ok_or("is not a workbook");
    let (workbook, links) = (take("xl/workbook.xml")?, take("xl/_rels/workbook.xml.rels")?);
    let (workbook, links) = (parse(&workbook)?, parse(&links)?);
    // Each linked part's type and name, by the link's id.
    let linked = BTreeMap::from_iter(children(links.root_element(), "Relationship").filter_map(|link| {
        let target = link.attribute("Target")?;
        let name = target.strip_prefix('/').map_or_else(|| format!("xl/{target}"), String::from);
        Some((link.attribute("Id")?, (link.attribute("Type")?, name)))
    }));
    let mut optional =
        |kind: &str| take(&linked.values().find(|(of_kind, _)| of_kind.ends_with(kind))?.1).ok();
    let (strings, styles) = (optional("/sharedStrings"), optional("/styles"));
    let is_1904 = children(workbook.root_element(), "workbookPr")
        .any(|settings| matches!(settings.attribute("date1904"), Some("1" | "true")));
    let mut reader = Reader {
        strings: strings.map_or(Ok(Vec::new()), |bytes| shared_strings(&bytes))?,
        date_styles: styles.map_or(Ok(Vec::new()), |bytes| date_styles(&bytes))?,
        epoch: if is_1904 { date(1904, 1, 1) } else { date(1899, 12, 30) },
        room: MAX_CELLS,
    };
    let mut sheets = Vec::new();
    for sheet in grandchildren(workbook.root_element(), "sheets", "sheet") {
        let id = sheet.attributes().find(|attribute| attribute.name() == "id").ok_or(CORRUPT)?.value();
        let (_, part) = linked.get(id).ok_or(CORRUPT)?;
        let rows = reader.rows(&take(part)?)?;
        if rows.is_empty() {
            continue;
        }
        if sheet.attribute("state").is_some_and(|state| state != "visible") {
            return Err("hides a filled sheet");
        }
        sheets.push(Sheet { name: sheet.attribute("name").unwrap_or_default().into(), rows });
    }
    Ok(sheets)
}

fn children<'a>(node: Node<'a, 'a>, name: &'static str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

fn grandchildren<'a>(
    node: Node<'a, 'a>,
    child: &'static str,
    name: &'static str,
) -> impl Iterator<Item = Node<'a, 'a>> {
    children(node, child).flat_map(move |child| children(child, name))
}

/// Of a string that is plain, or made of runs.
fn text_of(string: Node) -> String {
    children(string, "t").chain(grandchildren(string, "r", "t")).filter_map(|piece| piece.text()).collect()
}

fn shared_strings(bytes: &[u8]) -> Result<Vec<String>, Fault> {
    Ok(children(parse(bytes)?.root_element(), "si").map(text_of).collect())
}

fn date_styles(bytes: &[u8]) -> Result<Vec<bool>, Fault> {
    let styles = parse(bytes)?;
    let mut formats = BTreeSet::from(BUILT_IN_DATE_FORMATS);
    for format in grandchildren(styles.root_element(), "numFmts", "numFmt") {
        if format.attribute("formatCode").is_some_and(shows_a_date) {
            formats.extend(format.attribute("numFmtId"));
        }
    }
    let is_dated = |style: Node| style.attribute("numFmtId").is_some_and(|id| formats.contains(id));
    Ok(grandchildren(styles.root_element(), "cellXfs", "xf").map(is_dated).collect())
}

/// Whether a number format has a day or a year, and no digit's place. Letters alone also occur in `[Red]` or `USD`.
fn shows_a_date(code: &str) -> bool {
    let mut unbracketed = code.split('[').map(|piece| piece.rsplit(']').next().unwrap_or_default());
    unbracketed.clone().any(|piece| piece.contains(['d', 'D', 'y', 'Y']))
        && !unbracketed.any(|piece| piece.contains(['0', '#']))
}

/// `B3` gives row 3 and column 2.
fn address(reference: &str) -> Option<(u32, u32)> {
    let (letters, digits) = reference.split_at(reference.find(|letter: char| !letter.is_ascii_uppercase())?);
    let shift = |column: u32, letter: u8| column.checked_mul(26)?.checked_add(u32::from(letter - b'A') + 1);
    Some((digits.parse().ok()?, letters.bytes().try_fold(0, shift)?))
}

impl Reader {
    fn rows(&mut self, bytes: &[u8]) -> Result<BTreeMap<u32, Row>, Fault> {
        let (sheet, mut rows) = (parse(bytes)?, BTreeMap::<u32, Row>::new());
        let mut number = 0_u32;
        // A row or a cell that states no address follows the one before it.
        for row in grandchildren(sheet.root_element(), "sheetData", "row") {
            number = row.attribute("r").map_or(number.checked_add(1), |r| r.parse().ok()).ok_or(CORRUPT)?;
            let mut column = 0_u32;
            for cell in children(row, "c") {
                let next = column.checked_add(1).map(|column| (number, column));
                (number, column) = cell.attribute("r").map_or(next, address).ok_or(CORRUPT)?;
                if let Some(cell) = self.cell(cell)? {
                    self.count_cell()?;
                    if rows.entry(number).or_default().insert(column, cell).is_some() {
                        return Err(CORRUPT);
                    }
                }
            }
        }
        // pandas merges the equal cells of an outer index, and fills only the first.
        for merge in grandchildren(sheet.root_element(), "mergeCells", "mergeCell") {
            let corners = merge.attribute("ref").and_then(|range| range.split_once(':'));
            let corners = corners.and_then(|(first, last)| address(first).zip(address(last)));
            let Some(((top, column), (bottom, _))) = corners else { continue };
            let Some(cell) = rows.get(&top).and_then(|row| row.get(&column)).cloned() else { continue };
            for (_, row) in rows.range_mut(top..=bottom.max(top)) {
                self.count_cell()?;
                row.insert(column, cell.clone());
            }
        }
        Ok(rows)
    }

    fn count_cell(&mut self) -> Result<(), Fault> {
        self.room = self.room.checked_sub(1).ok_or(TOO_LARGE)?;
        Ok(())
    }

    fn cell(&self, cell: Node) -> Result<Option<Cell>, Fault> {
        if children(cell, "f").next().is_some() {
            return Err("holds a formula");
        }
        let value = children(cell, "v").find_map(|value| value.text()).unwrap_or_default().trim();
        match cell.attribute("t").unwrap_or("n") {
            "inlineStr" => text(&String::from_iter(children(cell, "is").map(text_of))),
            _ if value.is_empty() => Ok(None),
            "s" => text(value.parse().ok().and_then(|place: usize| self.strings.get(place)).ok_or(CORRUPT)?),
            "str" | "d" => text(value),
            "n" => {
                let style = cell.attribute("s").and_then(|style| style.parse().ok()).unwrap_or(0_usize);
                let is_dated = self.date_styles.get(style) == Some(&true);
                Ok(Some(self.number(value.parse().map_err(|_| CORRUPT)?, is_dated).unwrap_or(Cell::Other)))
            }
            _ => Ok(Some(Cell::Other)),
        }
    }

    fn number(&self, number: f64, is_dated: bool) -> Option<Cell> {
        if !is_dated {
            return (number.abs() < MAX_NUMBER).then_some(Cell::Number(number));
        }
        let days = (number.fract() == 0.0).then_some(number as i64)?;
        self.epoch.checked_add(Span::new().try_days(days).ok()?).ok().map(Cell::Date)
    }
}

fn text(text: &str) -> Result<Option<Cell>, Fault> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(TOO_LARGE);
    }
    let words = Vec::from_iter(text.split_whitespace());
    Ok((!words.is_empty()).then(|| Cell::Text(words.join(" "))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(cells: &str) -> Result<BTreeMap<u32, Row>, Fault> {
        let strings = vec![" Oak  Tools".into()];
        let mut reader =
            Reader { strings, date_styles: vec![false, true], epoch: date(1899, 12, 30), room: 5 };
        reader.rows(format!("<worksheet><sheetData><row>{cells}</row></sheetData></worksheet>").as_bytes())
    }

    #[test]
    fn cells_without_addresses_follow_each_other() {
        let read = rows(r#"<c t="s"><v>0</v></c><c/><c><v>3.0</v></c><c s="1"><v>45356</v></c>"#);
        let cells =
            [(1, Cell::Text("Oak Tools".into())), (3, Cell::Number(3.0)), (4, Cell::Date(date(2024, 3, 5)))];
        assert_eq!(read, Ok(BTreeMap::from([(1, Row::from(cells))])));
    }

    #[test]
    fn a_number_that_is_no_figure_and_no_date_is_neither() {
        for cell in ["<c><v>NaN</v></c>", "<c><v>-1e300</v></c>", r#"<c s="1"><v>1e300</v></c>"#] {
            assert_eq!(rows(cell), Ok(BTreeMap::from([(1, Row::from([(1, Cell::Other)]))])), "{cell}");
        }
    }

    #[test]
    fn a_sheet_that_is_unsound_or_would_take_long_is_refused() {
        assert_eq!(rows(&"<c>".repeat(100_000)), Err("is nested too deeply"));
        assert_eq!(rows(&"<c><v>1</v></c>".repeat(6)), Err(TOO_LARGE));
        assert_eq!(rows(r#"<c t="s"><v>1</v></c>"#), Err(CORRUPT));
        assert_eq!(rows(r#"<c r="ZZZZZZZZZZ1"><v>1</v></c>"#), Err(CORRUPT));
        assert_eq!(rows(&r#"<c r="A1"><v>1</v></c>"#.repeat(2)), Err(CORRUPT));
    }

    #[test]
    fn a_format_of_money_is_not_one_of_dates() {
        let codes =
            ["yyyy\\-mm\\-dd h:mm:ss", "[$-409]d mmm", "0.00;[Red]-0.00", "#,##0.00 \"USD\"", "General"];
        assert_eq!(codes.map(shows_a_date), [true, true, false, false, false]);
    }
}
