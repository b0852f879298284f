//! Repair a route that shows a record to users who have no right to it.

mod cases;
mod policy;
mod repairs;
mod scene;
mod starter;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Files, Instance};
use crate::tools::sets;

use super::grader::AppGrader;
use policy::Policy;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sec-idor-membership",
    domain: Domain::Security,
    summary: "Enforce identity, tenant and membership rules in a Flask route that reads a record by id",
    levels: &[LevelSpec::plain(1, 14)],
    default_levels: 1,
    tools: |_| sets::calculator(),
    draw,
};

const RULES: &str = include_str!("brief.md");

fn draw(draw: &mut Draw) -> Option<Instance> {
    let policy = Policy::draw(&mut draw.stream);
    let starter = starter::draw(&policy, &mut draw.stream);
    let sequences = cases::all(&policy, &mut draw.hidden);
    let grader = AppGrader::new(Files::new(), sequences, &mut draw.hidden);
    let (reference, decoys) = (repairs::reference(&policy), repairs::decoys(&policy));
    Some(super::instance(&policy.fill(RULES), starter, reference, decoys, grader))
}
