//! Repair a route that shows a record to users who have no right to it.

mod cases;
mod policy;
mod repairs;
mod scene;
mod starter;

use crate::desks::drawn::{Rulebook, Terms};
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Files, Instance, Stream};
use crate::tools::sets;

use super::grader::AppGrader;
use policy::{Names, Policy, RULES, Team};

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sec-idor-membership",
    domain: Domain::Security,
    summary: "Enforce identity, tenant and membership rules in a Flask route that reads a record by id",
    levels: &[LevelSpec { rules: 4, ..LevelSpec::plain(2, 14) }],
    default_levels: 1,
    tools: |_| sets::calculator(),
    draw,
};

const BRIEF: &str = include_str!("brief.md");
const FIRST_RULES: [&str; 3] = [
    "401 unless `user_id` is exactly an int (not a bool, float, string or anything else) that names an \
     enabled user.",
    "400 unless `item` is given exactly once, consists of nothing but the ASCII digits 0-9, and is above \
     zero.",
    "404 if the record is missing, or belongs to another tenant than the user's.",
];

fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, RULES)?;
    let (policy, mut terms) = (rulebook.policy(), Terms::default());
    let names = Names::draw(&mut draw.stream, &mut terms);
    let has_teams = policy.team != Team::LikeOthers;
    terms.set("user_fields", if has_teams { ", `team`" } else { "" });
    terms.set("sample_team", if has_teams { r#", "team": "sales""# } else { "" });
    let rules = [FIRST_RULES.map(String::from).into(), rulebook.wordings(&terms)].concat();
    terms.set("rules", super::numbered(&rules));

    let starter = starter::draw(&mut draw.stream, &terms);
    let grader = grader(&policy, &names, &mut draw.hidden);
    let (reference, decoys) = (repairs::reference(&policy, &terms), repairs::decoys(&policy, &terms));
    let instance = super::instance(&terms.fill(BRIEF), starter, reference, decoys, grader);
    Some(instance.with_rules(rulebook, move |policy| repairs::reference(policy, &terms)))
}

fn grader(policy: &Policy, names: &Names, hidden: &mut Stream) -> AppGrader {
    let sequences = cases::all(policy, names, hidden);
    AppGrader::new(Files::new(), sequences, hidden)
}
