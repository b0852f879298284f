//! The office desk: six jobs in a company that only tools can reach, and four over real spreadsheets, documents and PDFs.

mod access;
mod company;
mod documents;
mod invoices;
mod letters;
mod maintenance;
mod meters;
mod names;
mod receivables;
mod refunds;
mod restock;
mod scheduling;
mod workbook;

use crate::desks::{BuiltIn, Desk};
use crate::task::SeedRule;

pub static DESK: Desk = Desk {
    name: "office",
    unseeded: SeedRule::Window,
    draws_tool_names: true,
    task_id: BuiltIn::numbered,
    families: &[
        refunds::FAMILY,
        scheduling::FAMILY,
        receivables::FAMILY,
        restock::FAMILY,
        maintenance::FAMILY,
        access::FAMILY,
        workbook::FAMILY,
        invoices::FAMILY,
        letters::FAMILY,
        meters::FAMILY,
    ],
};
