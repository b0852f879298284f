//! Which files a site keeps back, and with which status.

use crate::desks::drawn::{Rule, Terms};
use crate::desks::evidence::variants::{held_out, stated};
use crate::task::Stream;

const SUFFIXES: [&str; 5] = [".key", ".bak", ".pem", ".env", ".sql"];
const FOLDERS: [&str; 4] = ["internal", "private", "drafts", "staging"];

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub outside: Outside,
    pub dotfiles: Dotfiles,
    pub suffix: Suffix,
    pub folder: Folder,
    pub size: Size,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Outside {
    #[default]
    NotFound = 404,
    Forbidden = 403,
    BadRequest = 400,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Dotfiles {
    #[default]
    Served,
    OwnName,
    AnyName,
    OwnNameForbidden,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Suffix {
    #[default]
    Served,
    Exact,
    AnyCase,
    Anywhere,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Folder {
    #[default]
    Served,
    TopLevel,
    AnyDepth,
    TopLevelInAnyCase,
    ByPrefix,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Size {
    #[default]
    Any,
    AtMost,
    Below,
    AtMostElseForbidden,
}

/// What the rules speak of. Every instance draws them all.
#[derive(Clone, Copy)]
pub struct Constants {
    pub suffix: &'static str,
    pub folder: &'static str,
    pub max_bytes: usize,
}

impl Constants {
    pub fn draw(stream: &mut Stream, terms: &mut Terms) -> Self {
        let constants = Self {
            suffix: stream.pick(&SUFFIXES),
            folder: stream.pick(&FOLDERS),
            max_bytes: 500 * stream.range(12..=30),
        };
        terms.set("suffix", constants.suffix);
        terms.set("folder", constants.folder);
        terms.set("max_bytes", constants.max_bytes);
        constants
    }
}

impl Policy {
    /// The status that refuses the regular file at `path` in the root, if any does.
    pub fn refusal(&self, constants: &Constants, path: &str, bytes: usize) -> Option<u16> {
        let mut folders = Vec::from_iter(path.split('/'));
        let name = folders.pop().unwrap_or_default();
        let top = folders.first().copied().unwrap_or_default();
        let is_dotfile = match self.dotfiles {
            Dotfiles::Served => false,
            Dotfiles::OwnName | Dotfiles::OwnNameForbidden => name.starts_with('.'),
            Dotfiles::AnyName => path.split('/').any(|part| part.starts_with('.')),
        };
        let has_suffix = match self.suffix {
            Suffix::Served => false,
            Suffix::Exact => name.ends_with(constants.suffix),
            Suffix::AnyCase => name.to_lowercase().ends_with(constants.suffix),
            Suffix::Anywhere => name.contains(constants.suffix),
        };
        let is_in_folder = match self.folder {
            Folder::Served => false,
            Folder::TopLevel => top == constants.folder,
            Folder::AnyDepth => folders.contains(&constants.folder),
            Folder::TopLevelInAnyCase => top.eq_ignore_ascii_case(constants.folder),
            Folder::ByPrefix => path.starts_with(constants.folder),
        };
        let is_too_large = match self.size {
            Size::Any => false,
            Size::AtMost | Size::AtMostElseForbidden => bytes > constants.max_bytes,
            Size::Below => bytes >= constants.max_bytes,
        };
        let refusals = [
            (is_dotfile, if self.dotfiles == Dotfiles::OwnNameForbidden { 403 } else { 404 }),
            (has_suffix, 403),
            (is_in_folder, 404),
            (is_too_large, if self.size == Size::AtMostElseForbidden { 403 } else { 413 }),
        ];
        refusals.into_iter().find(|&(applies, _)| applies).map(|(_, status)| status)
    }
}

/// In the order in which they apply.
pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "outside",
        left_out: None,
        from_level: 1,
        variants: &[
            stated(
                "answered 404 outside the root",
                "404 if the target is outside the resolved root.",
                |policy| policy.outside = Outside::NotFound,
            ),
            stated(
                "answered 403 outside the root",
                "403 if the target is outside the resolved root.",
                |policy| policy.outside = Outside::Forbidden,
            ),
            held_out(
                "answered 400 outside the root",
                "400 if the target is outside the resolved root.",
                |policy| policy.outside = Outside::BadRequest,
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "dotfiles",
        left_out: Some("served dotfiles"),
        from_level: 1,
        variants: &[
            stated(
                "hid files whose own name starts with a dot",
                "404 if the target's own name starts with a dot.",
                |policy| policy.dotfiles = Dotfiles::OwnName,
            ),
            stated(
                "hid whatever lies in a dot folder too",
                "404 if the name of the target, or of any folder between the root and it, starts with a \
                 dot.",
                |policy| policy.dotfiles = Dotfiles::AnyName,
            ),
            held_out(
                "answered 403 for a dotfile",
                "403 if the target's own name starts with a dot.",
                |policy| policy.dotfiles = Dotfiles::OwnNameForbidden,
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "suffix",
        left_out: Some("served files with the barred suffix"),
        from_level: 1,
        variants: &[
            stated(
                "matched the suffix exactly",
                "403 if the target's own name ends with `${suffix}`.",
                |policy| policy.suffix = Suffix::Exact,
            ),
            stated(
                "matched the suffix in any case",
                "403 if the target's own name ends with `${suffix}`, in any letter case.",
                |policy| policy.suffix = Suffix::AnyCase,
            ),
            held_out(
                "looked for the suffix anywhere in the name",
                "403 if the target's own name holds `${suffix}` anywhere.",
                |policy| policy.suffix = Suffix::Anywhere,
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "folder",
        left_out: Some("served the closed folder"),
        from_level: 1,
        variants: &[
            stated(
                "closed only the root's own folder",
                "404 if the target is anywhere under the folder `${folder}` that lies directly in the \
                 root.",
                |policy| policy.folder = Folder::TopLevel,
            ),
            stated(
                "closed folders of that name at any depth",
                "404 if any folder between the root and the target is named `${folder}`.",
                |policy| policy.folder = Folder::AnyDepth,
            ),
            held_out(
                "matched the folder's name in any case",
                "404 if the target is anywhere under a folder that lies directly in the root and is named \
                 `${folder}`, in any letter case.",
                |policy| policy.folder = Folder::TopLevelInAnyCase,
            ),
        ],
        misreadings: &[("matched the folder's name as a prefix", |policy| policy.folder = Folder::ByPrefix)],
    },
    Rule {
        name: "size",
        left_out: Some("served files of any size"),
        from_level: 1,
        variants: &[
            stated(
                "served a file of just the limit",
                "413 if the target has more than ${max_bytes} bytes.",
                |policy| policy.size = Size::AtMost,
            ),
            stated(
                "refused a file of just the limit",
                "413 if the target has ${max_bytes} bytes or more.",
                |policy| policy.size = Size::Below,
            ),
            held_out(
                "answered 403 for a large file",
                "403 if the target has more than ${max_bytes} bytes.",
                |policy| policy.size = Size::AtMostElseForbidden,
            ),
        ],
        misreadings: &[],
    },
];
