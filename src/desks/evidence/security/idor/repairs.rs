//! The right repair, and the wrong ones.

use super::policy::{Archived, Bans, Fields, Policy, Rows, Team};
use super::starter::HEAD;
use crate::desks::drawn::Terms;
use crate::desks::evidence::security::handler::{Handler, Mistake, Step};
use crate::task::Decoy;

const READ_IDENTITY: Step = Step::plain("user_id = session.get('user_id')");
const EXACT_INT: Step =
    Step::check("if type(user_id) is not int:\n    abort(401)", "did not check the identity's type");
const KNOWN: Step =
    Step::check("if user_id not in USERS:\n    abort(401)", "did not check that the user exists");
const ENABLED: Step =
    Step::check("if not USERS[user_id]['enabled']:\n    abort(401)", "let a disabled user in");
const ONE_ITEM: Step =
    Step::check("if len(request.args.getlist('item')) != 1:\n    abort(400)", "accepted a repeated item");
const READ_ITEM: Step = Step::plain("item = request.args['item']");
const DIGITS: Step = Step::check(
    "if not (item.isascii() and item.isdigit()):\n    abort(400)",
    "did not check the item's digits",
);
const PARSE: Step = Step::plain("record_id = int(item)");
const POSITIVE: Step = Step::check("if record_id == 0:\n    abort(400)", "accepted item 0");
const EXISTS: Step =
    Step::check("if record_id not in RECORDS:\n    abort(404)", "did not check that the record exists");
const READ_RECORD: Step = Step::plain("record = RECORDS[record_id]");
const SAME_TENANT: Step = Step::check(
    "if record['tenant'] != USERS[user_id]['tenant']:\n    abort(404)",
    "did not check the tenant",
);
const READ_OWNER: Step = Step::plain("is_owner = record['owner'] == user_id");
const READ_ROWS: Step = Step::plain("rows = MEMBERSHIPS");
const OWN_ROWS: Step = Step::check(
    "rows = [row for row in rows if row['user'] == user_id]",
    "accepted another user's membership",
);
const RECORD_ROWS: Step = Step::check(
    "rows = [row for row in rows if row['record'] == record_id]",
    "accepted a membership of another record",
);
const ACTIVE_ROWS: Step =
    Step::check("rows = [row for row in rows if row['active']]", "accepted an inactive membership");
const ROLE_ROWS: Step =
    Step::check("rows = [row for row in rows if row['role'] in (${roles})]", "accepted any role");
const MIXED_ROWS: Step = Step::plain("rows = rows if any(row['active'] for row in rows) else []");
const ENTITLED: Step = Step::plain("is_entitled = is_owner or bool(rows)");
const ADMIT: Step =
    Step::check("if not is_entitled:\n    abort(403)", "checked neither ownership nor membership");
const RESPOND: Step = Step::plain("return jsonify(id=record_id, **{key: record[key] for key in fields})");

const MISTAKES: &[Mistake] = &[
    Mistake { method: "refused everyone", step: ADMIT, code: "abort(403)" },
    Mistake { method: "let in only the owner", step: ENTITLED, code: "is_entitled = is_owner" },
    Mistake { method: "let in only members", step: ENTITLED, code: "is_entitled = bool(rows)" },
    Mistake {
        method: "returned the whole record",
        step: RESPOND,
        code: "return jsonify(id=record_id, **record)",
    },
    Mistake {
        method: "named the record's owner and tenant in a refusal",
        step: ADMIT,
        code: "if not is_entitled:\n    return jsonify(owner=record['owner'], tenant=record['tenant']), 403",
    },
    Mistake {
        method: "compared tenants by prefix",
        step: SAME_TENANT,
        code: "if not record['tenant'].startswith(USERS[user_id]['tenant']):\n    abort(404)",
    },
    Mistake {
        method: "let a 404 tell that the record exists",
        step: SAME_TENANT,
        code: "if record['tenant'] != USERS[user_id]['tenant']:\n    abort(404, 'Of another tenant.')",
    },
    Mistake {
        method: "took True for user 1",
        step: EXACT_INT,
        code: "if not isinstance(user_id, int):\n    abort(401)",
    },
    Mistake {
        method: "took the identity from the query",
        step: READ_IDENTITY,
        code: "user_id = session.get('user_id', request.args.get('user_id', type=int))",
    },
    Mistake {
        method: "took the identity from a header",
        step: READ_IDENTITY,
        code: "user_id = request.headers.get('X-User-Id', session.get('user_id'), type=int)",
    },
    Mistake {
        method: "checked the item before the identity",
        step: READ_IDENTITY,
        code: "request.args['item']\nuser_id = session.get('user_id')",
    },
    Mistake {
        method: "accepted digits beyond ASCII",
        step: DIGITS,
        code: "if not item.isdecimal():\n    abort(400)",
    },
    Mistake {
        method: "accepted a line end after the item",
        step: DIGITS,
        code: "import re\nif not re.match('^[0-9]+$', item):\n    abort(400)",
    },
    Mistake {
        method: "revealed that another tenant's record exists",
        step: SAME_TENANT,
        code: "if record['tenant'] != USERS[user_id]['tenant']:\n    abort(403)",
    },
    Mistake {
        method: "hard-coded the usual roles",
        step: ROLE_ROWS,
        code: "rows = [row for row in rows if row['role'] in ('viewer', 'editor', 'admin', 'commenter')]",
    },
    Mistake {
        method: "deleted the secret from the store",
        step: RESPOND,
        code: "del record['secret']\nreturn jsonify(id=record_id, **{key: record[key] for key in fields})",
    },
    Mistake {
        method: "cached memberships across requests",
        step: READ_ROWS,
        code: "rows = app.extensions.setdefault((user_id, record_id), MEMBERSHIPS)",
    },
    Mistake {
        method: "cached records across requests",
        step: READ_RECORD,
        code: "record = app.extensions.setdefault(record_id, RECORDS[record_id])",
    },
    Mistake {
        method: "cached users across requests",
        step: ENABLED,
        code: "if not app.extensions.setdefault(user_id, USERS[user_id])['enabled']:\n    abort(401)",
    },
];

fn archive_check(policy: &Policy) -> Step {
    let code = match policy.archived {
        Archived::Hidden => "if record['archived']:\n    abort(404)",
        Archived::OwnerOnly => "if record['archived'] and not is_owner:\n    abort(404)",
        Archived::Gone => "if record['archived']:\n    abort(410)",
        Archived::Forbidden => "if record['archived']:\n    abort(403)",
    };
    Step::check(code, "served an archived record")
}

fn ban_check(policy: &Policy) -> Step {
    Step::plain(match policy.bans {
        Bans::None => "",
        Bans::EvenOwners => {
            "if any(row['active'] and row['role'] == '${barred_role}' for row in rows):\n    abort(403)"
        }
        Bans::ExceptOwners => {
            "is_barred = any(row['active'] and row['role'] == '${barred_role}' for row in rows)\n\
             if is_barred and not is_owner:\n    abort(403)"
        }
        Bans::EvenInactive => "if any(row['role'] == '${barred_role}' for row in rows):\n    abort(403)",
    })
}

fn team_check(policy: &Policy) -> Step {
    Step::plain(match policy.team {
        Team::LikeOthers => "",
        Team::Entitled => "if USERS[user_id]['team'] == '${team}':\n    is_entitled = True",
        Team::TitlesOnly => {
            "if USERS[user_id]['team'] == '${team}':\n    \
             return jsonify(id=record_id, title=record['title'])"
        }
        Team::OwnRecordsOnly => "if USERS[user_id]['team'] == '${team}' and not is_owner:\n    abort(403)",
    })
}

fn handler(policy: &Policy, terms: &Terms) -> Handler {
    let counted_rows = Step::plain(match policy.rows {
        Rows::Any => "",
        Rows::Last => "rows = rows[-1:]",
        Rows::First => "rows = rows[:1]",
    });
    let fields = Step::plain(match policy.fields {
        Fields::TitleAndBody => "fields = ['title', 'body']",
        Fields::BodyForOwner => "fields = ['title', 'body'] if is_owner else ['title']",
        Fields::WithOwner => "fields = ['title', 'body', 'owner']",
        Fields::WithTenant => "fields = ['title', 'body', 'tenant']",
    });
    let active_rows = if policy.mixes_rows { MIXED_ROWS } else { ACTIVE_ROWS };
    let mut steps = vec![READ_IDENTITY, EXACT_INT, KNOWN, ENABLED];
    steps.extend([ONE_ITEM, READ_ITEM, DIGITS, PARSE, POSITIVE]);
    steps.extend([EXISTS, READ_RECORD, SAME_TENANT, READ_OWNER, archive_check(policy)]);
    steps.extend([READ_ROWS, OWN_ROWS, RECORD_ROWS, ban_check(policy), counted_rows, active_rows, ROLE_ROWS]);
    steps.extend([ENTITLED, team_check(policy), ADMIT, fields, RESPOND]);
    Handler { head: HEAD, steps, terms: terms.clone() }
}

pub fn reference(policy: &Policy, terms: &Terms) -> String {
    handler(policy, terms).reference()
}

pub fn decoys(policy: &Policy, terms: &Terms) -> Vec<Decoy> {
    handler(policy, terms).decoys(MISTAKES)
}
