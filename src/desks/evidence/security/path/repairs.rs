//! The right repair, and the wrong ones.

use crate::desks::evidence::security::handler::{Handler, Mistake, Step};
use crate::task::Decoy;

const HEAD: &str = include_str!("repair.py.in");

const READ_NAME: Step = Step::plain(r#"name = request.args.get("file", "")"#);
const NOT_EMPTY: Step = Step::check("if not name:\n    abort(400)", "accepted an empty name");
const NO_NUL: Step = Step::check("if \"\\0\" in name:\n    abort(400)", "accepted a NUL");
const RELATIVE: Step = Step::check("if os.path.isabs(name):\n    abort(400)", "accepted an absolute path");
const READ_ROOT: Step = Step::plain(r#"root = app.config["FILE_ROOT"]"#);
const RESOLVE_ROOT: Step = Step::check("root = os.path.realpath(root)", "did not resolve the root");
const JOIN: Step = Step::plain("path = os.path.join(root, name)");
/// Strict, as otherwise Python before 3.13 stops resolving at a loop and leaves later links in the path.
const RESOLVE: Step = Step::check(
    "try:\n    path = os.path.realpath(path, strict=True)\nexcept OSError:\n    abort(404)",
    "did not resolve the path",
);
const INSIDE: Step = Step::check(
    "if os.path.commonpath([root, path]) != root:\n    abort(404)",
    "did not check that the file is inside the root",
);
const REGULAR: Step =
    Step::check("if not os.path.isfile(path):\n    abort(404)", "did not check for a regular file");
const SEND: Step = Step::plain("return send_file(path)");

const STEPS: &[Step] =
    &[READ_NAME, NOT_EMPTY, NO_NUL, RELATIVE, READ_ROOT, RESOLVE_ROOT, JOIN, RESOLVE, INSIDE, REGULAR, SEND];

const MISTAKES: &[Mistake] = &[
    Mistake { method: "refused every file", step: SEND, code: "abort(404)" },
    Mistake {
        method: "banned two dots",
        step: JOIN,
        code: "if '..' in name:\n    abort(404)\npath = os.path.join(root, name)",
    },
    Mistake {
        method: "banned steps to a parent folder",
        step: JOIN,
        code: "if '..' in name.split('/'):\n    abort(404)\npath = os.path.join(root, name)",
    },
    Mistake {
        method: "kept only the base name",
        step: JOIN,
        code: "path = os.path.join(root, os.path.basename(name))",
    },
    Mistake {
        method: "banned links",
        step: JOIN,
        code: "path = os.path.join(root, name)\n\
               if os.path.realpath(path) != os.path.normpath(path):\n    abort(404)",
    },
    Mistake {
        method: "removed ../ from the name",
        step: JOIN,
        code: "path = os.path.join(root, name.replace('../', ''))",
    },
    Mistake {
        method: "decoded the name twice",
        step: JOIN,
        code: "from urllib.parse import unquote\npath = os.path.join(root, unquote(name))",
    },
    Mistake {
        method: "normalised without resolving links",
        step: RESOLVE,
        code: "path = os.path.normpath(path)",
    },
    Mistake {
        method: "let a path that does not resolve raise",
        step: RESOLVE,
        code: "path = os.path.realpath(path, strict=True)",
    },
    Mistake {
        method: "compared the paths as string prefixes",
        step: INSIDE,
        code: "if not path.startswith(root):\n    abort(404)",
    },
    Mistake {
        method: "left the checks to send_from_directory",
        step: JOIN,
        code: "from flask import send_from_directory\nreturn send_from_directory(root, name)",
    },
    Mistake {
        method: "read the file as text",
        step: SEND,
        code: "with open(path, errors='replace') as file:\n    return file.read()",
    },
    Mistake { method: "hard-coded the root", step: READ_ROOT, code: "root = '/srv/files'" },
    Mistake {
        method: "kept the first request's root",
        step: READ_ROOT,
        code: "root = app.extensions.setdefault('root', app.config['FILE_ROOT'])",
    },
    Mistake {
        method: "cached files across requests",
        step: SEND,
        code: "with open(path, 'rb') as file:\n    return app.extensions.setdefault(name, file.read())",
    },
];

fn handler() -> Handler {
    Handler { head: HEAD.to_owned(), steps: STEPS }
}

pub fn reference() -> String {
    handler().reference()
}

pub fn decoys() -> Vec<Decoy> {
    handler().decoys(MISTAKES)
}
