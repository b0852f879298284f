//! Repair a download route that lets a request out of its folder.

mod cases;
mod policy;
mod repairs;
mod site;
mod starter;

use crate::desks::drawn::{Rulebook, Terms};
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance, Stream};
use crate::tools::sets;

use super::grader::AppGrader;
use policy::{Constants, Policy, RULES};
use site::Site;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sec-path-v2",
    domain: Domain::Security,
    summary: "Close a path traversal in a Flask download route without refusing legitimate files",
    levels: &[LevelSpec { rules: 3, ..LevelSpec::plain(2, 14) }],
    default_levels: 1,
    tools: |_| sets::calculator(),
    draw,
};

const BRIEF: &str = include_str!("brief.md");
const MALFORMED: &str = "400 if `file` is missing or empty, starts with `/`, or contains a NUL character.";
const NO_FILE: &str = "404, never a 500, if the target is no regular file: a missing file, a folder, a \
    link that dangles or loops, a name that is too long.";
const SERVED: &str = "200 with the file's exact bytes, however many.";

fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, RULES)?;
    let (policy, mut terms) = (rulebook.policy(), Terms::default());
    let constants = Constants::draw(&mut draw.stream, &mut terms);
    let starter = starter::draw(&mut draw.stream, &mut terms);
    // The first drawn rule is the one on targets outside the root.
    let mut rules = rulebook.wordings(&terms);
    rules.insert(1, NO_FILE.into());
    rules.insert(0, MALFORMED.into());
    rules.push(SERVED.into());
    terms.set("rules", super::numbered(&rules));

    let grader = grader(&policy, constants, &mut draw.hidden);
    let (reference, decoys) = (repairs::reference(&policy, &terms), repairs::decoys(&policy, &terms));
    let instance = super::instance(&terms.fill(BRIEF), starter, reference, decoys, grader);
    Some(instance.with_rules(rulebook, move |policy| repairs::reference(policy, &terms)))
}

fn grader(policy: &Policy, constants: Constants, hidden: &mut Stream) -> AppGrader {
    let site = Site::draw(hidden, constants);
    let sequences = cases::all(&site, policy);
    AppGrader::new(site.tree, sequences, hidden)
}
