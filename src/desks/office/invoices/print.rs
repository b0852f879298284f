//! Prints the invoices and credit notes, each on its supplier's stationery.

use super::layouts::{Column, LINES_A_PAGE, Layout};
use super::payables::{CreditNote, Invoice, Line, Order, Payables};
use crate::desks::drawn::Terms;
use crate::desks::office::documents::pdf::Tab::{Left, Right};
use crate::desks::office::documents::pdf::{Document, LEFT, RIGHT, Style};
use crate::task::{Files, Stream};

/// Where the labels of the facts and of the sums start.
const LABELS: f32 = 350.0;

/// Sets `${inbox}` to the folder's name. A file's name says nothing of its document.
pub fn write(payables: &Payables, stream: &mut Stream, terms: &mut Terms, files: &mut Files) {
    let invoices = payables.invoices.iter().map(|invoice| print_invoice(payables, invoice));
    let notes = payables.credit_notes.iter().map(|note| print_credit_note(payables, note));
    let mut documents = Vec::from_iter(invoices.chain(notes));
    stream.shuffle(&mut documents);
    let folder = terms.draw(stream, "inbox", &["inbox", "incoming", "post", "bills"]);
    let stem = stream.pick(&["doc", "mail", "in"]);
    for (number, document) in (stream.range(10..=80)..).zip(documents) {
        files.insert(format!("{folder}/{stem}_{number}.pdf"), document);
    }
}

fn print_invoice(payables: &Payables, invoice: &Invoice) -> Vec<u8> {
    let mut form = Form::new(payables, &payables.orders[invoice.order], "Invoice");
    if invoice.is_copy {
        form.document.row(Style::TITLE, [(Right(RIGHT), "COPY")]);
    }
    form.facts(&invoice.number, invoice.day);
    form.lines(&invoice.lines);
    let layout = form.layout;
    if invoice.freight > 0 {
        form.sum(Style::BODY, layout.freight_label, invoice.freight);
    }
    if invoice.tax_percent > 0 {
        form.sum(Style::BODY, &format!("{} {}%", layout.tax_label, invoice.tax_percent), invoice.tax());
    }
    form.total(invoice.subtotal() + invoice.freight + invoice.tax());
    if let Some(offer) = invoice.offer {
        let text = layout.offer.replace("{percent}", &offer.percent.to_string());
        form.document.paragraph(Style::BODY, &text.replace("{days}", &offer.days.to_string()));
    }
    form.document.paragraph(Style::BODY, &format!("{} {}", layout.account_label, invoice.account));
    form.document.finish()
}

fn print_credit_note(payables: &Payables, note: &CreditNote) -> Vec<u8> {
    let invoice = &payables.invoices[note.invoice];
    let mut form = Form::new(payables, &payables.orders[invoice.order], "Credit note");
    form.facts(&note.number, note.day);
    form.lines(std::slice::from_ref(&note.line));
    form.sum(Style::BODY, "Less handling fee", note.handling_fee);
    form.total(note.line.amount() - note.handling_fee);
    form.document.paragraph(Style::BODY, &format!("Credited against invoice {}", invoice.number));
    form.document.finish()
}

struct Form<'a> {
    document: Document,
    layout: &'static Layout,
    payables: &'a Payables,
    order: &'a Order,
    kind: &'static str,
}

impl<'a> Form<'a> {
    /// Starts with the letterhead.
    fn new(payables: &'a Payables, order: &'a Order, kind: &'static str) -> Self {
        let supplier = &payables.suppliers[order.supplier];
        let mut document = Document::new(supplier.layout.typeface);
        document.row(Style::TITLE, [(Left(LEFT), &supplier.name), (Right(RIGHT), &kind.to_uppercase())]);
        document.paragraph(Style::BODY, &supplier.address);
        document.gap(8.0);
        document.rule();
        document.gap(16.0);
        document.paragraph(Style::BODY, &format!("To: {}", payables.buyer));
        Self { document, layout: supplier.layout, payables, order, kind }
    }

    fn facts(&mut self, number: &str, day: i64) {
        let layout = self.layout;
        let number_label = layout.number_label.replace("Invoice", self.kind);
        let date = self.payables.date(day).strftime(layout.date_format).to_string();
        let labels = [&number_label, layout.date_label, layout.order_label];
        let values = [number, &date, &self.order.number];
        if layout.has_fact_band {
            let tabs = [Left(LEFT), Left(240.0), Left(420.0)];
            self.document.gap(16.0);
            self.document.row(Style::BAND, tabs.into_iter().zip(labels));
            self.document.row(Style::TABLE, tabs.into_iter().zip(values));
        } else {
            for (label, value) in labels.into_iter().zip(values) {
                self.document.row(Style::BODY, [(Left(LABELS), label), (Right(RIGHT), value)]);
            }
        }
        self.document.gap(24.0);
    }

    /// Ends with the subtotal.
    fn lines(&mut self, lines: &[Line]) {
        let mut sum = 0;
        self.headings();
        for (place, line) in lines.iter().enumerate() {
            if place > 0 && place % LINES_A_PAGE == 0 {
                self.document.rule();
                self.sum(Style::BOLD, "Carried forward", sum);
                self.document.new_page();
                self.headings();
                self.sum(Style::BOLD, "Brought forward", sum);
            }
            let cell = |&(column, _, tab)| (tab, self.cell(column, place, line));
            self.document.row(Style::TABLE, Vec::from_iter(self.layout.columns.iter().map(cell)));
            sum += line.amount();
        }
        self.document.rule();
        self.document.gap(6.0);
        self.sum(Style::BODY, "Subtotal", sum);
    }

    fn headings(&mut self) {
        self.document.row(Style::BAND, self.layout.columns.iter().map(|&(_, heading, tab)| (tab, heading)));
    }

    fn cell(&self, column: Column, place: usize, line: &Line) -> String {
        match column {
            Column::Position => (place + 1).to_string(),
            Column::Code => line.code.clone(),
            Column::Description => line.description[..1].to_uppercase() + &line.description[1..],
            // The supplier holds that all it bills was ordered.
            Column::Ordered => self.order.item(&line.code).map_or(line.units, |item| item.units).to_string(),
            Column::Units => line.units.to_string(),
            Column::Price => self.layout.money.spell(line.price),
            Column::Amount => self.layout.money.spell(line.amount()),
        }
    }

    fn sum(&mut self, style: Style, label: &str, cents: i64) {
        self.document.row(style, [(Left(LABELS), label), (Right(RIGHT), &self.layout.money.spell(cents))]);
    }

    fn total(&mut self, cents: i64) {
        self.sum(Style::BOLD, self.layout.total_label, cents);
        self.document.gap(30.0);
    }
}
