//! Repair a route that shows a record to users who have no right to it.

mod cases;
mod repairs;
mod scene;
mod starter;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Files, Instance, Stream};
use crate::tools::sets;

use super::grader::AppGrader;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sec-idor-membership",
    domain: Domain::Security,
    summary: "Enforce identity, tenant and membership rules in a Flask route that reads a record by id",
    levels: &[LevelSpec { version: 1, budget_calls: 14 }],
    tools: sets::calculator,
    draw,
};

const RULES: &str = include_str!("brief.md");
const ROUTES: [&str; 8] =
    ["/boards", "/notes", "/documents", "/tickets", "/projects", "/reports", "/drafts", "/playbooks"];
const ROLES: [&str; 7] = ["viewer", "editor", "admin", "commenter", "auditor", "reviewer", "guest"];

/// What differs between instances in the rules.
struct Policy {
    route: &'static str,
    allowed_roles: Vec<&'static str>,
}

impl Policy {
    fn draw(stream: &mut Stream) -> Self {
        let role_count = stream.range(2..=3);
        Self { route: stream.pick(&ROUTES), allowed_roles: stream.sample(&ROLES, role_count) }
    }

    fn fill(&self, template: &str) -> String {
        let roles: Vec<_> = self.allowed_roles.iter().map(|role| format!("\"{role}\"")).collect();
        template.replace("$ROUTE", self.route).replace("$ROLES", &roles.join(", "))
    }
}

fn draw(draw: &mut Draw) -> Option<Instance> {
    let policy = Policy::draw(&mut draw.stream);
    let starter = starter::draw(&policy, &mut draw.stream);
    let sequences = cases::all(&policy, &mut draw.hidden);
    let grader = AppGrader::new(Files::new(), sequences, &mut draw.hidden);
    let (reference, decoys) = (repairs::reference(&policy), repairs::decoys(&policy));
    Some(super::instance(&policy.fill(RULES), starter, reference, decoys, grader))
}
