//! The office desk: six jobs in a company that only tools can reach, and four over real spreadsheets, documents and PDFs.

mod company;
mod names;
mod refunds;

use crate::desks::{BuiltIn, Desk};
use crate::task::SeedRule;

pub static DESK: Desk = Desk {
    name: "office",
    unseeded: SeedRule::Window,
    draws_tool_names: true,
    task_id: BuiltIn::numbered,
    families: &[refunds::FAMILY],
};
