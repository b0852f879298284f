//! The evidence desk: short briefs, worked through with a calculator and answered in strict JSON.

mod media;
mod numeric_math;
mod security;

use crate::task::{Desk, Family, Kit, SeedRule};

pub static DESK: Desk = Desk {
    name: "evidence",
    unseeded: SeedRule::Fresh,
    kit: Kit::Calculator,
    task_id,
    families: &[numeric_math::FAMILY, media::FAMILY, security::path::FAMILY, security::idor::FAMILY],
};

fn task_id(family: &Family, level: u8) -> String {
    if family.budgets.len() == 1 { family.name.to_owned() } else { format!("{}-m{level}", family.name) }
}
