//! The vulnerable application that the agent is given: one way of doing each stage.

use crate::desks::drawn::Terms;
use crate::desks::evidence::security::handler::view;
use crate::task::Stream;

pub const HEAD: &str = include_str!("starter.py.in");

const IDENTIFY: &[&str] = &[
    r#"user_id = session.get("user_id")
if user_id not in USERS:
    abort(401)"#,
    r#"user_id = session.get("user_id") or request.args.get("user_id", type=int)
if user_id not in USERS or not USERS[user_id]["enabled"]:
    abort(401)"#,
    r#"user_id = request.headers.get("X-User-Id", session.get("user_id"), type=int)
if not isinstance(user_id, int) or user_id not in USERS:
    abort(401)"#,
];

const PARSE: &[&str] = &[
    r#"record_id = request.args.get("item", type=int)
if record_id is None:
    abort(400)"#,
    r#"item = request.args.get("item", "")
if not item.isdigit():
    abort(400)
record_id = int(item)"#,
];

const LOOK_UP: &[&str] = &[
    r#"record = RECORDS.get(record_id)
if record is None:
    abort(404)"#,
    r#"record = RECORDS.get(record_id)
if record is None or record["archived"]:
    abort(404)"#,
    r#"record = RECORDS.get(record_id)
if record is None or record["tenant"] != USERS[user_id]["tenant"]:
    abort(404)"#,
];

/// Each lets someone in who has no right, so every starter leaks.
const AUTHORISE: &[&str] = &[
    "",
    r#"rows = [row for row in MEMBERSHIPS if row["user"] == user_id and row["record"] == record_id]
if record["owner"] != user_id and not rows:
    abort(403)"#,
    r#"is_member = any(row["user"] == user_id and row["active"] for row in MEMBERSHIPS)
if record["owner"] != user_id and not is_member:
    abort(403)"#,
    r#"roles = {(row["user"], row["record"]): row["role"] for row in MEMBERSHIPS}
if record["owner"] != user_id and roles.get((user_id, record_id)) not in (${roles}):
    abort(403)"#,
];

const RESPOND: &[&str] = &[
    "return jsonify(id=record_id, **record)",
    r#"return jsonify(id=record_id, title=record["title"], body=record["body"])"#,
];

pub fn draw(stream: &mut Stream, terms: &Terms) -> String {
    let stages = [IDENTIFY, PARSE, LOOK_UP, AUTHORISE, RESPOND].map(|ways| stream.pick(ways));
    terms.fill(&view(HEAD, stages))
}
