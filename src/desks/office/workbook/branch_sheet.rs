//! One branch's sheet, as its clerk keeps it: a title, a header under merged bands, entries and subtotals.

use rust_xlsxwriter::{
    ExcelDateTime, Format, FormatAlign, FormatBorder, Formula, Note, Worksheet, XlsxError, cell_range,
};

use super::book::{AmountForm, Book, Branch, Comment, DateForm, Day, Entry, Fill, Status};
use super::rules::Policy;
use crate::desks::table::hundredths;
use crate::task::Stream;

pub const ISO_FORMAT: &str = "yyyy-mm-dd";
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const MONEY_FORMAT: &str = "#,##0.00";
const REMARKS: [&str; 5] = ["by post", "rush order", "collected", "phoned in", "copy sent"];

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Invoice,
    Date,
    Customer,
    Status,
    Remarks,
    Amount,
    Currency,
    Discount,
}

#[derive(Clone, Copy)]
enum TextDate {
    DayMonth,
    Iso,
    MonthDay,
}

struct Column {
    field: Field,
    heading: &'static str,
    /// What the merged cell above the heading says.
    band: &'static str,
}

pub struct BranchSheet<'a> {
    book: &'a Book,
    branch: &'a Branch,
    clerk: String,
    columns: Vec<Column>,
    header_row: u32,
    has_bands: bool,
    /// The column in which a subtotal says what it is.
    label_field: Field,
    date_format: &'static str,
    text_date: TextDate,
}

impl Field {
    /// Its name in the worked solution, and the headings that it goes by.
    fn names(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Invoice => ("invoice", &["Invoice", "Invoice no.", "Inv #"]),
            Self::Date => ("date", &["Date", "Invoice date", "Issued"]),
            Self::Customer => ("customer", &["Customer", "Client", "Sold to"]),
            Self::Status => ("status", &["Status", "Inv. status"]),
            Self::Remarks => ("remarks", &["Remarks"]),
            Self::Amount => ("amount", &["Amount", "Value", "Amt"]),
            Self::Currency => ("currency", &["Currency", "Ccy"]),
            Self::Discount => ("discount", &["Discount", "Disc."]),
        }
    }
}

pub fn excel_date(book: &Book, Day { month, day }: Day) -> Result<ExcelDateTime, XlsxError> {
    ExcelDateTime::from_ymd(book.year, month, day)
}

pub fn heading_format() -> Format {
    Format::new().set_bold().set_background_color(0xD9E1F2).set_border_bottom(FormatBorder::Thin)
}

impl<'a> BranchSheet<'a> {
    pub fn draw(
        book: &'a Book,
        branch: &'a Branch,
        clerk: String,
        policy: &Policy,
        stream: &mut Stream,
    ) -> Self {
        let mut bands = [
            ("Document", vec![Field::Invoice, Field::Date]),
            ("Account", vec![Field::Customer, Field::Remarks]),
            ("Billing", vec![Field::Amount]),
        ];
        bands[1].1.extend(policy.statuses.map(|_| Field::Status));
        bands[2].1.extend(policy.rate.map(|_| Field::Currency));
        bands[2].1.extend(policy.discount.map(|_| Field::Discount));
        stream.shuffle(&mut bands);
        let mut columns = Vec::new();
        for (band, mut fields) in bands {
            stream.shuffle(&mut fields);
            let column = |field: Field| Column { field, heading: stream.pick(field.names().1), band };
            columns.extend(fields.into_iter().map(column));
        }
        let has_bands = stream.chance(0.6);
        Self {
            book,
            branch,
            clerk,
            columns,
            header_row: stream.range(2..=3) + u32::from(has_bands),
            has_bands,
            label_field: stream.pick(&[Field::Invoice, Field::Customer]),
            date_format: stream.pick(&[ISO_FORMAT, "d mmm yyyy", "dd-mmm-yy"]),
            text_date: stream.pick(&[TextDate::DayMonth, TextDate::Iso, TextDate::MonthDay]),
        }
    }

    /// Each heading, with the name of its field.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.columns.iter().map(|column| (column.heading, column.field.names().0))
    }

    pub fn write(&self, sheet: &mut Worksheet, stream: &mut Stream) -> Result<(), XlsxError> {
        self.write_top(sheet)?;
        let (mut row, entries) = (self.header_row + 1, &self.branch.entries);
        for month in entries.chunk_by(|one, next| one.date.month == next.date.month) {
            let top = row;
            for entry in month {
                self.write_entry(sheet, row, entry, stream)?;
                row += 1;
            }
            self.write_sum(sheet, top, row, &format!("{} total", month_name(month[0].date)), month)?;
            row += 1;
        }
        self.write_sum(sheet, self.header_row + 1, row, "Grand total", entries)?;
        sheet.write_with_format(
            row + 2,
            0,
            format!("Kept by {}", self.clerk),
            &Format::new().set_italic(),
        )?;
        Ok(())
    }

    fn write_top(&self, sheet: &mut Worksheet) -> Result<(), XlsxError> {
        sheet.set_name(self.branch.name)?.set_hidden(self.branch.is_hidden).set_print_fit_to_pages(1, 0);
        let title = format!("{} branch: sales {}", self.branch.name, self.book.year);
        let last_column = self.columns.len() as u16 - 1;
        sheet.merge_range(0, 0, 0, last_column, &title, &Format::new().set_bold().set_font_size(14))?;
        if self.branch.is_in_thousands {
            sheet.write_with_format(1, 0, "Amounts in thousands", &Format::new().set_italic())?;
        }
        let (heading, mut left) = (heading_format(), 0);
        let (band_row, centred) = (self.header_row - 1, heading_format().set_align(FormatAlign::Center));
        for band in self.columns.chunk_by(|one, next| one.band == next.band).filter(|_| self.has_bands) {
            let right = left + band.len() as u16 - 1;
            if right == left {
                sheet.write_with_format(band_row, left, band[0].band, &centred)?;
            } else {
                sheet.merge_range(band_row, left, band_row, right, band[0].band, &centred)?;
            }
            left = right + 1;
        }
        for (place, column) in (0..).zip(&self.columns) {
            let is_wide = matches!(column.field, Field::Customer | Field::Date);
            sheet.set_column_width(place, if is_wide { 20 } else { 15 })?;
            sheet.write_with_format(self.header_row, place, column.heading, &heading)?;
        }
        sheet.set_freeze_panes(self.header_row + 1, 0)?;
        Ok(())
    }

    fn write_entry(
        &self,
        sheet: &mut Worksheet,
        row: u32,
        entry: &Entry,
        stream: &mut Stream,
    ) -> Result<(), XlsxError> {
        let plain = match entry.fill {
            None => Format::new(),
            Some(Fill::Yellow) => Format::new().set_background_color(0xFFFF00),
            Some(Fill::Green) => Format::new().set_background_color(0x92D050),
        };
        let plain = if entry.is_struck { plain.set_font_strikethrough() } else { plain };
        for (place, column) in (0..).zip(&self.columns) {
            match column.field {
                Field::Date if entry.date_form == DateForm::Date => {
                    let format = plain.clone().set_num_format(self.date_format);
                    sheet.write_with_format(row, place, &excel_date(self.book, entry.date)?, &format)?
                }
                Field::Amount if entry.amount_form == AmountForm::Number => {
                    let format = plain.clone().set_num_format(MONEY_FORMAT);
                    sheet.write_with_format(row, place, self.shown(entry.amount) as f64 / 100.0, &format)?
                }
                Field::Discount if entry.discount > 0 => {
                    sheet.write_with_format(row, place, entry.discount as f64, &plain)?
                }
                field => sheet.write_with_format(row, place, self.text(entry, field, stream), &plain)?,
            };
        }
        if let Some(comment) = entry.comment {
            let text = match comment {
                Comment::Figure(cents) => {
                    format!("Agreed with the customer: {}", hundredths(self.shown(cents)))
                }
                Comment::Words => "Checked against the order".into(),
            };
            let note = Note::new(text).set_author(&self.clerk).add_author_prefix(false);
            sheet.insert_note(row, self.place_of(Field::Amount), &note)?;
        }
        if entry.is_hidden {
            sheet.set_row_hidden(row)?;
        }
        Ok(())
    }

    fn text(&self, entry: &Entry, field: Field, stream: &mut Stream) -> String {
        match field {
            Field::Invoice => self.book.invoice(entry.number),
            Field::Date => self.typed_date(entry),
            Field::Customer => entry.customer_spelling.of(entry.customer.as_deref().unwrap_or_default()),
            Field::Status => entry.status_spelling.of(match entry.status {
                Status::Paid => "Paid",
                Status::Open => "Open",
                Status::Draft => "Draft",
                Status::Void => self.book.constants.void,
            }),
            Field::Amount => {
                let mut text = hundredths(self.shown(entry.amount));
                if text.len() > "999.99".len() {
                    text.insert(text.len() - "999.99".len(), ',');
                }
                if entry.amount_form == AmountForm::Brackets { format!("({text})") } else { text }
            }
            Field::Currency => entry.currency.into(),
            Field::Remarks if stream.chance(0.15) => stream.pick(&REMARKS).into(),
            Field::Remarks | Field::Discount => String::new(),
        }
    }

    fn typed_date(&self, entry: &Entry) -> String {
        let (Day { month, day }, year, name) = (entry.date, self.book.year, month_name(entry.date));
        match (entry.date_form, self.text_date) {
            (DateForm::DaySlashMonth, _) => format!("{day:02}/{month:02}/{year}"),
            (DateForm::MonthSlashDay, _) => format!("{month:02}/{day:02}/{year}"),
            (_, TextDate::DayMonth) => format!("{day} {} {year}", &name[..3]),
            (_, TextDate::Iso) => self.book.iso(entry.date),
            (_, TextDate::MonthDay) => format!("{name} {day}, {year}"),
        }
    }

    /// Sums the rows from `top` to just above `row`. As in Excel, text and other subtotals add nothing.
    fn write_sum(
        &self,
        sheet: &mut Worksheet,
        top: u32,
        row: u32,
        label: &str,
        entries: &[Entry],
    ) -> Result<(), XlsxError> {
        let numbers = entries.iter().filter(|entry| entry.amount_form == AmountForm::Number);
        let sum = hundredths(numbers.map(|entry| self.shown(entry.amount)).sum());
        let (place, bold) = (self.place_of(Field::Amount), Format::new().set_bold());
        let formula = Formula::new(format!("SUBTOTAL(9,{})", cell_range(top, place, row - 1, place)));
        sheet.write_with_format(row, self.place_of(self.label_field), label, &bold)?;
        let format = bold.set_num_format(MONEY_FORMAT).set_border_top(FormatBorder::Thin);
        sheet.write_with_format(row, place, formula.set_result(sum), &format)?;
        Ok(())
    }

    /// In hundredths of the sheet's unit.
    fn shown(&self, cents: i64) -> i64 {
        if self.branch.is_in_thousands { cents / 1000 } else { cents }
    }

    fn place_of(&self, field: Field) -> u16 {
        self.columns.iter().take_while(|column| column.field != field).count() as u16
    }
}

fn month_name(date: Day) -> &'static str {
    MONTHS[usize::from(date.month) - 1]
}
