//! Lays a book out as a workbook: the branches' sheets, and those that the rules look things up in.

use std::collections::BTreeMap;

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, Worksheet, XlsxError};

use super::book::{Book, RATE_UNIT};
use super::branch_sheet::{BranchSheet, ISO_FORMAT, excel_date, heading_format};
use super::rules::Policy;
use crate::desks::drawn::Terms;
use crate::desks::office::documents::archive;
use crate::desks::office::names;
use crate::task::Stream;

/// Sets the names of the look-up sheets, and `${headings}`, which maps each heading to its field in Python.
pub fn write(book: &Book, policy: &Policy, stream: &mut Stream, terms: &mut Terms) -> Vec<u8> {
    workbook(book, policy, stream, terms).and_then(bytes_of).expect("the sheets are small, and named apart")
}

/// The same bytes at any time, and on any machine.
pub fn bytes_of(mut workbook: Workbook) -> Result<Vec<u8>, XlsxError> {
    workbook
        .set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2026, 1, 5)?));
    let saved = workbook.set_zip_compression_level(1).save_to_buffer()?;
    Ok(archive::zip(&archive::unzip(&saved).expect("a saved workbook is an Office file")))
}

fn workbook(
    book: &Book,
    policy: &Policy,
    stream: &mut Stream,
    terms: &mut Terms,
) -> Result<Workbook, XlsxError> {
    let (mut workbook, mut fields) = (Workbook::new(), BTreeMap::new());
    for (branch, clerk) in book.branches.iter().zip(names::people(stream, book.branches.len())) {
        let sheet = BranchSheet::draw(book, branch, clerk, policy, stream);
        fields.extend(sheet.fields());
        sheet.write(workbook.add_worksheet(), stream)?;
    }
    let fields = Vec::from_iter(fields.iter().map(|(heading, field)| format!("{heading:?}: {field:?}")));
    terms.set("headings", fields.join(", "));

    let dated = Format::new().set_num_format(ISO_FORMAT);
    let name = terms.draw(stream, "rates", &["Rates", "FX", "Exchange"]);
    if policy.rate.is_some() {
        let sheet = look_up(&mut workbook, name, "Exchange rates", ["Currency", "Dated", "USD per unit"])?;
        let four_places = Format::new().set_num_format("0.0000");
        for (row, rate) in (2..).zip(&book.rates) {
            sheet.write(row, 0, rate.currency)?;
            sheet.write_with_format(row, 1, &excel_date(book, rate.date)?, &dated)?;
            sheet.write_with_format(row, 2, rate.dollars as f64 / RATE_UNIT as f64, &four_places)?;
        }
    }
    let name = terms.draw(stream, "takeovers", &["Takeovers", "Mergers", "Accounts"]);
    if policy.takeovers.is_some() {
        let sheet = look_up(&mut workbook, name, "Changes of ownership", ["Customer", "Bought by", "On"])?;
        for (row, takeover) in (2..).zip(&book.takeovers) {
            sheet.write(row, 0, &takeover.customer)?.write(row, 1, &takeover.buyer)?;
            sheet.write_with_format(row, 2, &excel_date(book, takeover.date)?, &dated)?;
        }
    }
    Ok(workbook)
}

/// A new sheet, with its title and its header in the first two rows.
fn look_up<'a>(
    workbook: &'a mut Workbook,
    name: &str,
    title: &str,
    headings: [&str; 3],
) -> Result<&'a mut Worksheet, XlsxError> {
    let sheet = workbook.add_worksheet().set_name(name)?.set_column_range_width(0, 2, 20)?;
    sheet.write_with_format(0, 0, title, &Format::new().set_bold())?;
    sheet.write_row_with_format(1, 0, headings, &heading_format())
}
