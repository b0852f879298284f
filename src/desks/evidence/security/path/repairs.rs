//! The right repair, and the wrong ones.

use super::policy::{Dotfiles, Folder, Policy, Size, Suffix};
use super::starter::HEAD;
use crate::desks::drawn::Terms;
use crate::desks::evidence::security::handler::{Handler, Mistake, Step};
use crate::task::Decoy;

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
    "if os.path.commonpath([root, path]) != root:\n    abort(${outside})",
    "did not check that the file is inside the root",
);
const REGULAR: Step =
    Step::check("if not os.path.isfile(path):\n    abort(404)", "did not check for a regular file");
const SPLIT: Step = Step::plain(r#"*folders, file_name = path[len(root) + 1 :].split("/")"#);
const SEND: Step = Step::plain("return send_file(path)");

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
        code: "if not path.startswith(root):\n    abort(${outside})",
    },
    Mistake {
        method: "looked only for the root's last name in the path",
        step: INSIDE,
        code: "if os.path.basename(root) not in path.split('/'):\n    abort(${outside})",
    },
    Mistake { method: "stripped the name", step: JOIN, code: "path = os.path.join(root, name.strip())" },
    Mistake {
        method: "served only a file's first 4 KB",
        step: SEND,
        code: "with open(path, 'rb') as file:\n    return file.read(4096)",
    },
    Mistake {
        method: "applied the rules on names to the path as it was sent",
        step: SPLIT,
        code: "*folders, file_name = os.path.normpath(name).split('/')",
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
    Mistake { method: "hard-coded the root", step: READ_ROOT, code: "root = '${parent}/${subject}'" },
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

/// The checks of the rules that keep back files inside the root.
fn guards(policy: &Policy) -> [&'static str; 4] {
    let dotfiles = match policy.dotfiles {
        Dotfiles::Served => "",
        Dotfiles::OwnName => "if file_name.startswith(\".\"):\n    abort(404)",
        Dotfiles::AnyName => {
            "if any(part.startswith(\".\") for part in [*folders, file_name]):\n    abort(404)"
        }
        Dotfiles::OwnNameForbidden => "if file_name.startswith(\".\"):\n    abort(403)",
    };
    let suffix = match policy.suffix {
        Suffix::Served => "",
        Suffix::Exact => "if file_name.endswith(\"${suffix}\"):\n    abort(403)",
        Suffix::AnyCase => "if file_name.lower().endswith(\"${suffix}\"):\n    abort(403)",
        Suffix::Anywhere => "if \"${suffix}\" in file_name:\n    abort(403)",
    };
    let folder = match policy.folder {
        Folder::Served => "",
        Folder::TopLevel => "if folders and folders[0] == \"${folder}\":\n    abort(404)",
        Folder::AnyDepth => "if \"${folder}\" in folders:\n    abort(404)",
        Folder::TopLevelInAnyCase => "if folders and folders[0].lower() == \"${folder}\":\n    abort(404)",
        Folder::ByPrefix => "if path.startswith(root + \"/${folder}\"):\n    abort(404)",
    };
    let size = match policy.size {
        Size::Any => "",
        Size::AtMost => "if os.path.getsize(path) > ${max_bytes}:\n    abort(413)",
        Size::Below => "if os.path.getsize(path) >= ${max_bytes}:\n    abort(413)",
        Size::AtMostElseForbidden => "if os.path.getsize(path) > ${max_bytes}:\n    abort(403)",
    };
    [dotfiles, suffix, folder, size]
}

fn handler(policy: &Policy, terms: &Terms) -> Handler {
    let mut steps = vec![
        READ_NAME,
        NOT_EMPTY,
        NO_NUL,
        RELATIVE,
        READ_ROOT,
        RESOLVE_ROOT,
        JOIN,
        RESOLVE,
        INSIDE,
        REGULAR,
        SPLIT,
    ];
    steps.extend(guards(policy).map(Step::plain));
    steps.push(SEND);
    let mut terms = terms.clone();
    terms.set("outside", policy.outside as u16);
    Handler { head: HEAD, steps, terms }
}

pub fn reference(policy: &Policy, terms: &Terms) -> String {
    handler(policy, terms).reference()
}

pub fn decoys(policy: &Policy, terms: &Terms) -> Vec<Decoy> {
    handler(policy, terms).decoys(MISTAKES)
}
