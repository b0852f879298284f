//! Who may read a record, and how much of it.

use crate::desks::drawn::{Rule, Terms};
use crate::desks::evidence::variants::{held_out, stated};
use crate::task::Stream;

const ROUTES: [&str; 8] =
    ["/boards", "/notes", "/documents", "/tickets", "/projects", "/reports", "/drafts", "/playbooks"];
pub const ROLES: [&str; 7] = ["viewer", "editor", "admin", "commenter", "auditor", "reviewer", "guest"];
const BARRED_ROLES: [&str; 3] = ["banned", "blocked", "suspended"];
const TEAMS: [&str; 4] = ["compliance", "support", "legal", "finance"];

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub archived: Archived,
    pub bans: Bans,
    pub team: Team,
    pub rows: Rows,
    pub fields: Fields,
    /// The misreading that one row may give the role, and another its being active.
    pub mixes_rows: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Archived {
    #[default]
    Hidden,
    OwnerOnly,
    Gone,
    Forbidden,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Bans {
    #[default]
    None,
    EvenOwners,
    ExceptOwners,
    EvenInactive,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Team {
    #[default]
    LikeOthers,
    Entitled,
    TitlesOnly,
    OwnRecordsOnly,
}

/// Which of a user's rows for a record count.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Rows {
    #[default]
    Any,
    Last,
    First,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fields {
    #[default]
    TitleAndBody,
    BodyForOwner,
    WithOwner,
    WithTenant,
}

/// What the rules speak of. Every instance draws them all.
pub struct Names {
    pub route: &'static str,
    pub allowed_roles: Vec<&'static str>,
    pub barred_role: &'static str,
    pub team: &'static str,
}

impl Names {
    pub fn draw(stream: &mut Stream, terms: &mut Terms) -> Self {
        let role_count = stream.range(2..=3);
        let names = Self {
            route: stream.pick(&ROUTES),
            allowed_roles: stream.sample(&ROLES, role_count),
            barred_role: stream.pick(&BARRED_ROLES),
            team: stream.pick(&TEAMS),
        };
        let roles = Vec::from_iter(names.allowed_roles.iter().map(|role| format!("\"{role}\"")));
        terms.set("route", names.route);
        terms.set("roles", roles.join(", "));
        terms.set("role", names.allowed_roles[0]);
        terms.set("barred_role", names.barred_role);
        terms.set("team", names.team);
        names
    }
}

/// In the order in which they apply.
pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "archived",
        left_out: None,
        from_level: 1,
        variants: &[
            stated(
                "hid an archived record from everyone",
                "404 if the record is archived, even for its owner.",
                |policy| policy.archived = Archived::Hidden,
            ),
            stated(
                "showed an archived record to its owner",
                "404 if the record is archived, unless the user owns it.",
                |policy| policy.archived = Archived::OwnerOnly,
            ),
            stated(
                "answered 410 for an archived record",
                "410 if the record is archived, even for its owner.",
                |policy| policy.archived = Archived::Gone,
            ),
            held_out(
                "answered 403 for an archived record",
                "403 if the record is archived, even for its owner.",
                |policy| policy.archived = Archived::Forbidden,
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "bans",
        left_out: Some("ignored the barred role"),
        from_level: 1,
        variants: &[
            stated(
                "barred owners too",
                "403 if the user has an active row for the record with the role \"${barred_role}\", even \
                 for its owner.",
                |policy| policy.bans = Bans::EvenOwners,
            ),
            stated(
                "barred no owner",
                "403 if the user has an active row for the record with the role \"${barred_role}\", \
                 unless the user owns it.",
                |policy| policy.bans = Bans::ExceptOwners,
            ),
            held_out(
                "let an inactive row bar a user",
                "403 if the user has a row for the record with the role \"${barred_role}\", active or \
                 not, even for its owner.",
                |policy| policy.bans = Bans::EvenInactive,
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "team",
        left_out: Some("ignored the user's team"),
        from_level: 1,
        variants: &[
            stated(
                "let the team read every record",
                "Skip the next rule if the user's `team` is \"${team}\".",
                |policy| policy.team = Team::Entitled,
            ),
            stated(
                "showed the team every title",
                "200 with a JSON object of exactly `id` and `title` if the user's `team` is \"${team}\", \
                 even for the record's owner.",
                |policy| policy.team = Team::TitlesOnly,
            ),
            held_out(
                "kept the team to its own records",
                "403 if the user's `team` is \"${team}\", unless the user owns the record.",
                |policy| policy.team = Team::OwnRecordsOnly,
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "rows",
        left_out: None,
        from_level: 1,
        variants: &[
            stated(
                "let any membership count",
                "403 unless the user owns the record, or has at least one row for it that is active and \
                 has one of the roles ${roles}.",
                |policy| policy.rows = Rows::Any,
            ),
            stated(
                "looked only at the last membership",
                "403 unless the user owns the record, or the last of the user's rows for it is active and \
                 has one of the roles ${roles}.",
                |policy| policy.rows = Rows::Last,
            ),
            held_out(
                "looked only at the first membership",
                "403 unless the user owns the record, or the first of the user's rows for it is active \
                 and has one of the roles ${roles}.",
                |policy| policy.rows = Rows::First,
            ),
        ],
        misreadings: &[("took the role from one membership and its being active from another", |policy| {
            policy.mixes_rows = policy.rows == Rows::Any
        })],
    },
    Rule {
        name: "fields",
        left_out: None,
        from_level: 1,
        variants: &[
            stated(
                "sent the title and the body",
                "200 with a JSON object of exactly `id`, `title` and `body`.",
                |policy| policy.fields = Fields::TitleAndBody,
            ),
            stated(
                "sent the body only to the owner",
                "200 with a JSON object of exactly `id`, `title` and, only if the user owns the record, \
                 `body`.",
                |policy| policy.fields = Fields::BodyForOwner,
            ),
            stated(
                "sent the owner too",
                "200 with a JSON object of exactly `id`, `title`, `body` and `owner`.",
                |policy| policy.fields = Fields::WithOwner,
            ),
            held_out(
                "sent the tenant too",
                "200 with a JSON object of exactly `id`, `title`, `body` and `tenant`.",
                |policy| policy.fields = Fields::WithTenant,
            ),
        ],
        misreadings: &[],
    },
];
