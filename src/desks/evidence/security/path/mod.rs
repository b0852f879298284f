//! Repair a download route that lets a request out of its folder.

mod cases;
mod repairs;
mod site;
mod starter;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance};
use crate::tools::sets;

use super::grader::AppGrader;
use site::Site;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sec-path-v2",
    domain: Domain::Security,
    summary: "Close a path traversal in a Flask download route without refusing legitimate files",
    levels: &[LevelSpec::plain(1, 14)],
    default_levels: 1,
    tools: |_| sets::calculator(),
    draw,
};

const RULES: &str = include_str!("brief.md");

fn draw(draw: &mut Draw) -> Option<Instance> {
    let starter = starter::draw(&mut draw.stream);
    let site = Site::draw(&mut draw.hidden);
    let sequences = cases::all(&site);
    let grader = AppGrader::new(site.tree, sequences, &mut draw.hidden);
    Some(super::instance(RULES, starter, repairs::reference(), repairs::decoys(), grader))
}
