//! The evidence desk: short briefs, worked through with a calculator and answered in strict JSON.

mod media;
mod numeric_math;
mod security;
mod variants;

use crate::desks::{BuiltIn, Desk};
use crate::task::SeedRule;

pub static DESK: Desk = Desk {
    name: "evidence",
    unseeded: SeedRule::Fresh,
    draws_tool_names: false,
    task_id,
    families: &[numeric_math::FAMILY, media::FAMILY, security::path::FAMILY, security::idor::FAMILY],
};

fn task_id(family: &BuiltIn, level: u8) -> String {
    match (family.name, level) {
        ("media", _) => format!("media-m{level}"),
        (_, 1) => family.unnumbered(level),
        _ => family.numbered(level),
    }
}
