//! The route and the roles that an instance draws.

use crate::task::Stream;

const ROUTES: [&str; 8] =
    ["/boards", "/notes", "/documents", "/tickets", "/projects", "/reports", "/drafts", "/playbooks"];
pub const ROLES: [&str; 7] = ["viewer", "editor", "admin", "commenter", "auditor", "reviewer", "guest"];

/// What differs between instances in the rules.
pub struct Policy {
    pub route: &'static str,
    pub allowed_roles: Vec<&'static str>,
}

impl Policy {
    pub fn draw(stream: &mut Stream) -> Self {
        let role_count = stream.range(2..=3);
        Self { route: stream.pick(&ROUTES), allowed_roles: stream.sample(&ROLES, role_count) }
    }

    pub fn fill(&self, template: &str) -> String {
        let roles: Vec<_> = self.allowed_roles.iter().map(|role| format!("\"{role}\"")).collect();
        template.replace("$ROUTE", self.route).replace("$ROLES", &roles.join(", "))
    }
}
