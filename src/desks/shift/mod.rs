//! The shift desk: short jobs from eight lines of work, each answered with one submission.

mod auth_hunt;
mod exact_count;
mod expense_policy;
mod kinetics_lab;
mod line_oee;
mod loan_desk;
mod module_repair;
mod subtitle_qc;

use crate::desks::{BuiltIn, Desk};
use crate::task::SeedRule;

pub static DESK: Desk = Desk {
    name: "shift",
    unseeded: SeedRule::Window,
    draws_tool_names: true,
    task_id: BuiltIn::numbered,
    families: &[
        module_repair::FAMILY,
        line_oee::FAMILY,
        kinetics_lab::FAMILY,
        expense_policy::FAMILY,
        loan_desk::FAMILY,
        exact_count::FAMILY,
        auth_hunt::FAMILY,
        subtitle_qc::FAMILY,
    ],
};
