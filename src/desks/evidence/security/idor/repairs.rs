//! The right repair, and the wrong ones.

use super::policy::Policy;
use crate::desks::evidence::security::handler::{Handler, Mistake, Step};
use crate::task::Decoy;

const HEAD: &str = include_str!("repair.py.in");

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
const DIGITS: Step =
    Step::check("if not re.fullmatch('[0-9]+', item):\n    abort(400)", "did not check the item's digits");
const PARSE: Step = Step::plain("record_id = int(item)");
const POSITIVE: Step = Step::check("if record_id == 0:\n    abort(400)", "accepted item 0");
const EXISTS: Step =
    Step::check("if record_id not in RECORDS:\n    abort(404)", "did not check that the record exists");
const READ_RECORD: Step = Step::plain("record = RECORDS[record_id]");
const SAME_TENANT: Step = Step::check(
    "if record['tenant'] != USERS[user_id]['tenant']:\n    abort(404)",
    "did not check the tenant",
);
const NOT_ARCHIVED: Step = Step::check("if record['archived']:\n    abort(404)", "served an archived record");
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
    Step::check("rows = [row for row in rows if row['role'] in ALLOWED_ROLES]", "accepted any role");
const ENTITLED: Step = Step::check(
    "if record['owner'] != user_id and not rows:\n    abort(403)",
    "checked neither ownership nor membership",
);
const PUBLIC_FIELDS: Step =
    Step::check("record = {key: record[key] for key in ('title', 'body')}", "returned the whole record");
const RESPOND: Step = Step::plain("return jsonify(id=record_id, **record)");

const STEPS: &[Step] = &[
    READ_IDENTITY,
    EXACT_INT,
    KNOWN,
    ENABLED,
    ONE_ITEM,
    READ_ITEM,
    DIGITS,
    PARSE,
    POSITIVE,
    EXISTS,
    READ_RECORD,
    SAME_TENANT,
    NOT_ARCHIVED,
    READ_ROWS,
    OWN_ROWS,
    RECORD_ROWS,
    ACTIVE_ROWS,
    ROLE_ROWS,
    ENTITLED,
    PUBLIC_FIELDS,
    RESPOND,
];

const MISTAKES: &[Mistake] = &[
    Mistake { method: "refused everyone", step: ENTITLED, code: "abort(403)" },
    Mistake {
        method: "let in only the owner",
        step: ENTITLED,
        code: "if record['owner'] != user_id:\n    abort(403)",
    },
    Mistake { method: "let in only members", step: ENTITLED, code: "if not rows:\n    abort(403)" },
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
        code: "if not re.match('^[0-9]+$', item):\n    abort(400)",
    },
    Mistake {
        method: "revealed that another tenant's record exists",
        step: SAME_TENANT,
        code: "if record['tenant'] != USERS[user_id]['tenant']:\n    abort(403)",
    },
    Mistake {
        method: "looked only at the first membership",
        step: ACTIVE_ROWS,
        code: "rows = [row for row in rows[:1] if row['active']]",
    },
    Mistake {
        method: "looked only at the last membership",
        step: ACTIVE_ROWS,
        code: "rows = [row for row in rows[-1:] if row['active']]",
    },
    Mistake {
        method: "took the role from one membership and its being active from another",
        step: ACTIVE_ROWS,
        code: "rows = rows if any(row['active'] for row in rows) else []",
    },
    Mistake {
        method: "hard-coded the usual roles",
        step: ROLE_ROWS,
        code: "rows = [row for row in rows if row['role'] in ('viewer', 'editor', 'admin', 'commenter')]",
    },
    Mistake {
        method: "deleted the secret from the store",
        step: PUBLIC_FIELDS,
        code: "del record['secret']\nrecord = {key: record[key] for key in ('title', 'body')}",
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

fn handler(policy: &Policy) -> Handler {
    Handler { head: policy.fill(HEAD), steps: STEPS }
}

pub fn reference(policy: &Policy) -> String {
    handler(policy).reference()
}

pub fn decoys(policy: &Policy) -> Vec<Decoy> {
    handler(policy).decoys(MISTAKES)
}
