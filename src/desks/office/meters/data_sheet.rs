//! Prints the maker's data sheet: its models on one page, and its status codes on the next.

use super::site::{Class, Model, Note, STATUSES, Site};
use crate::desks::drawn::Terms;
use crate::desks::office::documents::pdf::Tab::{Left, Right};
use crate::desks::office::documents::pdf::{Document, LEFT, RIGHT, Style, Typeface};
use crate::desks::office::names;
use crate::task::{Files, Stream};

const DESCRIPTION: &str = "Three-phase active energy meters for DIN rail mounting. Each keeps one import \
    register, which it reports in counts on every full hour. Models of one number share a housing, but not \
    their ratings.";
const COLUMN_WIDTH: f32 = 62.0;

struct Column {
    /// The term that holds its heading.
    key: &'static str,
    /// Each is one word, as a cell is, so that a row of extracted text splits into its cells.
    headings: &'static [&'static str],
    meaning: &'static str,
    cell: fn(&Model) -> String,
}

const COLUMNS: [Column; 6] = [
    Column {
        key: "scale",
        headings: &["Wh/count", "Weight", "Kh"],
        meaning: "energy of one count, in Wh",
        cell: |model| model.wh_per_count.to_string(),
    },
    Column {
        key: "digits",
        headings: &["Digits", "Places"],
        meaning: "decimal digits of the register",
        cell: |model| model.digits.to_string(),
    },
    Column {
        key: "max_load",
        headings: &["Pmax", "Rating"],
        meaning: "maximum load, in kW",
        cell: |model| model.max_kw.to_string(),
    },
    Column {
        key: "start_load",
        headings: &["Pstart", "Pickup"],
        meaning: "starting load, in W",
        cell: |model| model.start_w.to_string(),
    },
    Column {
        key: "zone",
        headings: &["Clock"],
        meaning: "the time that the meter keeps",
        cell: |model| if model.has_utc_clock { "UTC" } else { "local" }.into(),
    },
    Column {
        key: "side",
        headings: &["Side"],
        meaning: "the side of the current transformer that the register refers to",
        cell: |model| if model.reads_secondary { "secondary" } else { "primary" }.into(),
    },
];

/// Sets `${data_sheet}` to the file's name, and each column's key to its heading.
pub fn write(site: &Site, stream: &mut Stream, terms: &mut Terms, files: &mut Files) {
    let mut columns = COLUMNS.each_ref();
    stream.shuffle(&mut columns);
    for column in columns {
        terms.draw(stream, column.key, column.headings);
    }
    let mut document = Document::new(stream.pick(&[Typeface::Helvetica, Typeface::Times]));
    let firm = names::firms(stream, 1).remove(0);
    let maker = format!("{} Metering", firm.split(' ').next().unwrap_or_default());
    document.row(Style::TITLE, [(Left(LEFT), maker.as_str()), (Right(RIGHT), "Data sheet")]);
    document.rule();
    document.gap(12.0);
    document.paragraph(Style::BODY, DESCRIPTION);
    document.gap(12.0);
    print_models(&mut document, site, &columns, terms);
    document.new_page();
    print_statuses(&mut document, site);
    let name = terms.draw(stream, "data_sheet", &["data_sheet.pdf", "meter_specs.pdf", "technical_data.pdf"]);
    files.insert(name.into(), document.finish());
}

fn print_models(document: &mut Document, site: &Site, columns: &[&Column], terms: &Terms) {
    let tabs = || {
        let figures = (1..=COLUMNS.len()).map(|place| Right(LEFT + 66.0 + COLUMN_WIDTH * place as f32));
        [Left(LEFT)].into_iter().chain(figures).chain([Right(RIGHT)])
    };
    let headings = columns.iter().map(|column| terms.get(column.key));
    document.paragraph(Style::BOLD, "Ratings");
    document.row(Style::BAND, tabs().zip(["Model"].into_iter().chain(headings).chain(["Note"])));
    let mut models = Vec::from_iter(&site.models);
    models.sort_by_key(|model| &model.name);
    let mut notes = Vec::new();
    for model in models {
        let mut mark = "-".to_owned();
        if let Some(note) = model.note {
            mark = format!("({})", notes.len() + 1);
            notes.push(format!("{mark} {}", note_text(note, site)));
        }
        let figures = columns.iter().map(|column| (column.cell)(model));
        document.row(Style::TABLE, tabs().zip([model.name.clone()].into_iter().chain(figures).chain([mark])));
        document.rule();
    }
    document.gap(8.0);
    let legend = columns.iter().map(|column| format!("{}: {}.", terms.get(column.key), column.meaning));
    for line in legend.chain(notes) {
        document.paragraph(Style::NOTE, &line);
    }
}

fn note_text(note: Note, site: &Site) -> String {
    match note {
        Note::Firmware { first, wh_per_count } => {
            format!("With firmware {first} or later, one count is {wh_per_count} Wh.")
        }
        Note::Fault { status } => {
            format!("On this model, status code {} has the class fault.", site.codes[status])
        }
    }
}

fn print_statuses(document: &mut Document, site: &Site) {
    let tabs = [Left(LEFT), Left(140.0), Left(420.0)];
    document.paragraph(Style::BOLD, "Status codes");
    document.row(Style::BAND, tabs.into_iter().zip(["Code", "Meaning", "Class"]));
    let mut statuses = Vec::from_iter(site.codes.iter().zip(STATUSES));
    statuses.sort_by_key(|(code, _)| *code);
    for (code, (meaning, class)) in statuses {
        let class = match class {
            Class::Valid => "valid",
            Class::Estimated => "estimated",
            Class::Fault => "fault",
        };
        document.row(Style::TABLE, tabs.into_iter().zip([&code.to_string(), meaning, class]));
        document.rule();
    }
}
