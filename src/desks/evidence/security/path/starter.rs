//! The vulnerable application that the agent is given.

use crate::desks::drawn::Terms;
use crate::desks::evidence::security::handler::view;
use crate::task::Stream;

pub const HEAD: &str = include_str!("starter.py.in");
const SUBJECTS: [&str; 8] =
    ["reports", "manuals", "invoices", "datasheets", "exports", "brochures", "drivers", "transcripts"];
const PARENTS: [&str; 4] = ["/srv", "/var/www", "/opt/portal", "/data/public"];

const READ: &str = r#"name = request.args.get("file")
if not name:
    abort(400)
root = app.config["FILE_ROOT"]"#;

const PLAIN_JOIN: &str = "path = os.path.join(root, name)";

const STRING_PREFIX: &str = "path = os.path.realpath(os.path.join(root, name))
if not path.startswith(root):
    abort(404)";

const ONE_PASS_REMOVAL: &str = r#"path = os.path.join(root, name.replace("../", ""))"#;

const NORMALISING: &str = "path = os.path.normpath(os.path.join(root, name))
if not path.startswith(root + os.sep):
    abort(404)";

const SEND: &str = "if not os.path.exists(path):
    abort(404)
return send_file(path)";

/// Sets the terms of `HEAD`.
pub fn draw(stream: &mut Stream, terms: &mut Terms) -> String {
    terms.draw(stream, "subject", &SUBJECTS);
    terms.draw(stream, "parent", &PARENTS);
    let resolve = stream.pick(&[PLAIN_JOIN, STRING_PREFIX, ONE_PASS_REMOVAL, NORMALISING]);
    terms.fill(&view(HEAD, [READ, resolve, SEND]))
}
