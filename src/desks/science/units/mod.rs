//! Lab results in mixed units, which only their ranges tell apart.

mod labs;

use self::labs::{Analyte, Cell, Labs, Notation, Row};
use super::decoys::decoys_at_level;
use crate::desks::table::csv_text;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Domain, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sci_units",
    domain: Domain::Science,
    summary: "Bring a table of lab results in mixed units to standard units",
    levels: &[LevelSpec::plain(1, 32), LevelSpec::plain(1, 32), LevelSpec::plain(1, 32)],
    default_levels: 3,
    tools: |_| sets::shell(),
    draw,
};

const TOLERANCE: Tolerance = Tolerance::Absolute(0.011);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Sound,
    WholeColumns,
    Multiplied,
    Clipped,
    CommasMissing,
    ExponentsMissing,
    MissingAsZero,
    FirstAlternativeOnly,
    KeptUnexplained,
    FirstRow,
    LastCleanRow,
}

/// Each wrong method, after the level from which it applies.
const WRONG_METHODS: [(u8, Method, &str); 10] = [
    (1, Method::WholeColumns, "converted whole columns"),
    (1, Method::Multiplied, "multiplied by the factor"),
    (1, Method::Clipped, "clipped values to their range"),
    (2, Method::CommasMissing, "treated decimal commas as missing"),
    (2, Method::ExponentsMissing, "treated scientific notation as missing"),
    (2, Method::MissingAsZero, "filled missing values with zero"),
    (3, Method::FirstAlternativeOnly, "tried only the first alternative unit"),
    (3, Method::KeptUnexplained, "kept values that no unit explains"),
    (3, Method::FirstRow, "kept each patient's first row"),
    (3, Method::LastCleanRow, "chose each patient's last row after cleaning"),
];

fn draw(draw: &mut Draw) -> Option<Instance> {
    let labs = Labs::draw(&mut draw.stream, draw.level);
    let columns = labs.analytes.iter().map(|analyte| Field::number(analyte.name, TOLERANCE)).collect();
    let output = OutputFile::table("harmonized.csv", vec![Field::text("patient_id")], columns);
    let decoys = decoys_at_level(draw.level, &WRONG_METHODS, |method| harmonize(&labs, method));
    Some(Instance::job(
        instruction(draw.level),
        labs.files(),
        output,
        harmonize(&labs, Method::Sound),
        decoys,
    ))
}

fn instruction(level: u8) -> String {
    let cleaning = match level {
        1 => "",
        2 => " Numbers may use a decimal comma or scientific notation. Drop rows with a blank or NA.",
        _ => {
            " Some analytes list two alt_units. Numbers may use a decimal comma or scientific notation. \
             First keep only each patient's last row in the file; then drop rows with a blank, NA, -999 or \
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
        let rivals = if method == Method::FirstRow { &labs.rows[..index] } else { &labs.rows[index + 1..] };
        let mut rivals = rivals.iter().filter(|rival| rival.patient == row.patient);
        rivals.any(|rival| method != Method::LastCleanRow || clean(rival).is_some())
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
        (Cell::Missing(_), Method::MissingAsZero) => return Some(0.0),
        (Cell::Missing(_), _)
        | (Cell::Number(_, Notation::Comma), Method::CommasMissing)
        | (Cell::Number(_, Notation::Scientific), Method::ExponentsMissing) => return None,
        (Cell::Number(value, _), _) => value,
    };
    let units_tried = if method == Method::FirstAlternativeOnly { 2 } else { usize::MAX };
    let Some(factor) = analyte.factors().take(units_tried).find(|factor| analyte.holds(value / factor, 0.0))
    else {
        return (method == Method::KeptUnexplained).then_some(value);
    };
    Some(match method {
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
