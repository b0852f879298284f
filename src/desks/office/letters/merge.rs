//! Fills the template for one customer.

use super::filling::{Filling, Row};
use super::letter::{Letter, Line, Look, Page, Run, Transcript};
use super::records::Customer;
use super::template::{Clause, Field, Piece, Role, Template};

/// A wrong way to handle the document, whatever the rules are.
#[derive(Clone, Copy, PartialEq)]
pub enum Slip {
    BodyOnly,
    WholeRunsOnly,
    LostBold,
    FirstRunsFormat,
    KeptModelRow,
    KeptMarks,
}

impl Template {
    pub fn filled(&self, customer: &Customer, filling: &Filling, slip: Option<Slip>) -> Letter {
        let part = |lines: &[Line<Piece>], is_body: bool| {
            let is_filled = is_body || slip != Some(Slip::BodyOnly);
            let mut merge =
                Merge { customer, filling, slip, is_skipping: false, transcript: Transcript::default() };
            for line in lines {
                let is_model =
                    line.cells.iter().flatten().any(|run| run.content.role == Role::Field(Field::Number));
                for row in filling.rows.iter().filter(|_| is_model) {
                    merge.line(line, Some(row), true);
                }
                if !is_model || slip == Some(Slip::KeptModelRow) {
                    merge.line(line, None, is_filled);
                }
            }
            merge.transcript.into_text()
        };
        let Page { header, body, footer } = &self.0;
        Letter { header: part(header, false), body: part(body, true), footer: part(footer, false) }
    }
}

/// One part of one letter, as it is filled.
struct Merge<'a> {
    customer: &'a Customer,
    filling: &'a Filling,
    slip: Option<Slip>,
    /// Whether it is inside a clause that the letter does not keep.
    is_skipping: bool,
    transcript: Transcript,
}

impl<'a> Merge<'a> {
    fn line(&mut self, line: &Line<Piece>, row: Option<&'a Row>, is_filled: bool) {
        for cell in &line.cells {
            let is_rewritten = cell.iter().any(|run| run.content.role != Role::Prose);
            for Run { content, is_bold } in cell {
                let is_bold = match self.slip {
                    Some(Slip::LostBold) if is_rewritten => false,
                    Some(Slip::FirstRunsFormat) if is_rewritten => cell[0].is_bold,
                    _ => *is_bold,
                };
                let value = self.value(content, row).filter(|_| is_filled);
                match value {
                    _ if self.is_skipping => {}
                    Some(value) => self.transcript.push(value, is_bold),
                    None => content.texts.iter().for_each(|text| self.transcript.push(text, is_bold)),
                }
                self.is_skipping &= content.role != Role::End;
            }
            if line.look == Look::Row {
                self.transcript.end_cell();
            }
        }
        self.transcript.end_line();
    }

    /// What replaces `piece`, if anything does. A clause that is not kept is skipped from its start on.
    fn value(&mut self, piece: &Piece, row: Option<&'a Row>) -> Option<&'a str> {
        let (customer, filling) = (self.customer, self.filling);
        match piece.role {
            Role::Start(Clause::Warning) => self.is_skipping = !filling.has_warning,
            Role::Start(Clause::Offer) => self.is_skipping = !filling.has_offer,
            _ => {}
        }
        Some(match piece.role {
            Role::Prose => return None,
            Role::Start(_) | Role::End => return (self.slip != Some(Slip::KeptMarks)).then_some(""),
            Role::Field(_) if self.slip == Some(Slip::WholeRunsOnly) && piece.texts.len() > 1 => return None,
            Role::Field(Field::Account) => &customer.id,
            Role::Field(Field::Firm) => &customer.firm,
            Role::Field(Field::Town) => customer.town,
            Role::Field(Field::Date) => &filling.date,
            Role::Field(Field::Salutation) => &filling.salutation,
            Role::Field(Field::Number) => &row?.number,
            Role::Field(Field::Due) => &row?.due,
            Role::Field(Field::Balance) => &row?.balance,
            Role::Field(Field::Fee) => &filling.fee,
            Role::Field(Field::Total) => &filling.total,
            Role::Field(Field::Deadline) => &filling.deadline,
            Role::Field(Field::Signer) => &filling.signer,
        })
    }
}
