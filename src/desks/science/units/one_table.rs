//! The levels whose rules are fixed: one table with a column for each analyte, cleaned cell by cell.

use super::labs::{Analyte, Cell, Labs, Notation, Row};
use crate::desks::Draw;
use crate::desks::drawn::Terms;
use crate::desks::science::decoys::decoys_at_level;
use crate::desks::table::csv_text;
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::Instance;

const TOLERANCE: Tolerance = Tolerance::Absolute(0.011);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Sound,
    Unconverted,
    WholeColumns,
    Multiplied,
    Clipped,
    CommasMissing,
    ExponentsMissing,
    CommasRemoved,
    MissingAsZero,
    BlankAsZero,
    NaAsZero,
    FirstAlternativeOnly,
    LastAlternativeOnly,
    KeptUnexplained,
    FirstRow,
    LastCleanRow,
    EveryRow,
    NoRepeatedPatient,
    NoPatientWithFault,
}

/// Each wrong method, after the level from which it applies.
const WRONG_METHODS: [(u8, Method, &str); 18] = [
    (1, Method::Unconverted, "converted nothing"),
    (1, Method::WholeColumns, "converted whole columns"),
    (1, Method::Multiplied, "multiplied by the factor"),
    (1, Method::Clipped, "clipped values to their range"),
    (2, Method::CommasMissing, "treated decimal commas as missing"),
    (2, Method::ExponentsMissing, "treated scientific notation as missing"),
    (2, Method::MissingAsZero, "filled missing values with zero"),
    (2, Method::CommasRemoved, "took decimal commas for thousands separators"),
    (2, Method::BlankAsZero, "dropped rows with NA, but not those with a blank"),
    (2, Method::NaAsZero, "dropped rows with a blank, but not those with NA"),
    (3, Method::LastAlternativeOnly, "tried only the last alternative unit"),
    (3, Method::FirstAlternativeOnly, "tried only the first alternative unit"),
    (3, Method::KeptUnexplained, "kept values that no unit explains"),
    (3, Method::FirstRow, "kept each patient's first row"),
    (3, Method::LastCleanRow, "chose each patient's last row after cleaning"),
    (3, Method::EveryRow, "kept every row of a repeated patient"),
    (3, Method::NoRepeatedPatient, "dropped every row of a repeated patient"),
    (3, Method::NoPatientWithFault, "dropped a patient for a fault in an earlier row"),
];

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let labs = Labs::draw(&mut draw.stream, draw.level, draw.knobs.rows);
    let columns = labs.analytes.iter().map(|analyte| Field::number(analyte.name, TOLERANCE)).collect();
    let output = OutputFile::table("harmonized.csv", vec![Field::text("patient_id")], columns);
    let decoys = decoys_at_level(draw.level, &WRONG_METHODS, |method| harmonize(&labs, method));
    let answer = harmonize(&labs, Method::Sound);
    let instance = Instance::job(instruction(draw.level), labs.files(), output, answer, decoys);
    Some(instance.worked_in_shell(include_str!("one_table.py.in"), &code(draw.level)))
}

/// The parts of the worked solution that differ by level.
fn code(level: u8) -> Terms {
    let from = |first: u8, code: &'static str| if level >= first { code } else { "" };
    let mut terms = Terms::default();
    terms.set_passage("commas", from(2, r#".replace(",", ".")"#));
    terms.set_passage("gaps", from(2, "if \"\" in cells or \"NA\" in cells:\n    continue"));
    terms.set_passage("repeats", from(3, "rows = {row[0]: row for row in rows}.values()"));
    terms.set_passage("unexplained", from(3, "if None in values:\n    continue"));
    terms
}

fn instruction(level: u8) -> String {
    let cleaning = match level {
        1 => "",
        2 => " Numbers may use a decimal comma or scientific notation. Drop rows with a blank or NA.",
        _ => {
            " Some analytes list two alt_units. Numbers may use a decimal comma or scientific notation. \
             First keep only each patient's last row in the file; then drop rows with a blank, NA or \
             a value that no unit brings in range."
        }
    };
    format!(
        "labs.csv has patient_id and a column per analyte. analytes.csv \
         (analyte,unit,low,high,alt_unit,factor) gives valid ranges in the standard unit. A value in range \
         is standard; convert any other from the alt_unit that brings it in range \
         (alt = standard * factor).{cleaning} Write harmonized.csv with exactly the columns of labs.csv, in \
         standard units, with a decimal point and at least 2 decimals."
    )
}

fn harmonize(labs: &Labs, method: Method) -> String {
    let clean = |row: &Row| {
        let cells = labs.analytes.iter().zip(&row.cells);
        cells.map(|(analyte, &cell)| standard_value(analyte, cell, method)).collect::<Option<Vec<_>>>()
    };
    let is_displaced = |index: usize, row: &Row| {
        let is_rival = |other: &&Row| other.patient == row.patient;
        let mut earlier = labs.rows[..index].iter().filter(is_rival);
        let mut later = labs.rows[index + 1..].iter().filter(is_rival);
        match method {
            Method::EveryRow => false,
            Method::FirstRow => earlier.next().is_some(),
            Method::LastCleanRow => later.any(|rival| clean(rival).is_some()),
            Method::NoRepeatedPatient => earlier.chain(later).next().is_some(),
            Method::NoPatientWithFault => {
                later.next().is_some() || earlier.any(|rival| clean(rival).is_none())
            }
            _ => later.next().is_some(),
        }
    };
    let kept = labs.rows.iter().enumerate().filter(|&(index, row)| !is_displaced(index, row));
    let lines = kept.filter_map(|(_, row)| {
        let values = Vec::from_iter(clean(row)?.iter().map(|value| format!("{value:.4}")));
        Some(format!("P{},{}", row.patient, values.join(",")))
    });
    csv_text(&labs.header(), lines)
}

/// `None` drops the cell's row.
fn standard_value(analyte: &Analyte, cell: Cell, method: Method) -> Option<f64> {
    let value = match (cell, method) {
        (Cell::Missing(_), Method::MissingAsZero)
        | (Cell::Missing(""), Method::BlankAsZero)
        | (Cell::Missing("NA"), Method::NaAsZero) => return Some(0.0),
        (Cell::Missing(_), _)
        | (Cell::Number(_, Notation::Comma), Method::CommasMissing)
        | (Cell::Number(_, Notation::Scientific), Method::ExponentsMissing) => return None,
        (Cell::Number(_, Notation::Comma), Method::CommasRemoved) => {
            cell.spelling().replace(',', "").parse().ok()?
        }
        (Cell::Number(value, _), _) => value,
    };
    let tried = match method {
        Method::FirstAlternativeOnly => &analyte.alternatives[..1],
        Method::LastAlternativeOnly => &analyte.alternatives[analyte.alternatives.len() - 1..],
        _ => analyte.alternatives,
    };
    let mut factors = Analyte { alternatives: tried, ..*analyte }.factors();
    let Some(factor) = factors.find(|factor| analyte.holds(value / factor, 0.0)) else {
        return (method == Method::KeptUnexplained).then_some(value);
    };
    Some(match method {
        Method::Unconverted => value,
        Method::WholeColumns => value / analyte.alternatives[0].1,
        Method::Multiplied => value * factor,
        Method::Clipped => value.clamp(analyte.low, analyte.high),
        _ => value / factor,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn calcium(rows: &[(u32, Cell)]) -> Labs {
        let alternatives = &[("mmol/L", 0.25), ("mEq/L", 0.5)];
        let analyte = Analyte { name: "calcium", unit: "mg/dL", low: 7.0, high: 13.0, alternatives };
        let rows = rows.iter().map(|&(patient, cell)| Row { patient, cells: vec![cell] }).collect();
        Labs { analytes: vec![analyte], rows }
    }

    fn plain(value: f64) -> Cell {
        Cell::Number(value, Notation::Plain)
    }

    #[test]
    fn a_value_takes_the_unit_that_brings_it_in_range() {
        let labs = calcium(&[(1, plain(9.5)), (2, plain(2.5)), (3, plain(4.0)), (4, plain(40.0))]);
        assert_eq!(harmonize(&labs, Method::Sound), "patient_id,calcium\nP1,9.5000\nP2,10.0000\nP3,8.0000\n");
    }

    #[test]
    fn a_faulty_last_row_drops_its_patient() {
        let labs = calcium(&[(1, plain(9.0)), (2, plain(8.0)), (1, Cell::Missing("NA")), (2, plain(11.0))]);
        assert_eq!(harmonize(&labs, Method::Sound), "patient_id,calcium\nP2,11.0000\n");
        assert_eq!(harmonize(&labs, Method::LastCleanRow), "patient_id,calcium\nP1,9.0000\nP2,11.0000\n");
    }
}
