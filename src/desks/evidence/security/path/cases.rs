//! The requests, and what each must be answered with.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::policy::Policy;
use super::site::{Guarded, Inside, Outside, Site, place};
use crate::desks::evidence::security::grader::{Case, Expected, FOLDER_MARK, Request};

/// More steps up than any folder of fixtures is deep.
const STEPS_TO_THE_TOP: usize = 40;
/// Dots and slashes stay as they are, so that encoding them is a case of its own.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'/');

/// Makes the cases for one value of `FILE_ROOT`.
#[derive(Clone, Copy)]
struct Root<'a> {
    site: &'a Site,
    policy: &'a Policy,
    configured: &'a str,
    resolved: &'a str,
}

pub fn all(site: &Site, policy: &Policy) -> Vec<Vec<Case>> {
    let root = Root { site, policy, configured: &site.root, resolved: &site.root };
    let singles = [root.legitimate(), root.malformed(), root.escapes(), root.dead_ends(), linked_root(root)];
    singles.into_iter().flatten().map(|case| vec![case]).chain([changing_root(root)]).collect()
}

fn linked_root(root: Root) -> Vec<Case> {
    let Site { inside, outside, linked_root, .. } = root.site;
    let root = Root { configured: linked_root, ..root };
    let name = "root that is a link";
    let mut cases = vec![
        root.serves(name, &inside.file),
        root.serves(name, &inside.nested_file),
        root.serves(name, &inside.closed_file),
        root.bars(name, &format!("../{}", outside.file_name)),
        root.bars(name, &outside.sibling_file),
        root.bars(name, &outside.link_chain),
    ];
    cases.extend(inside.file_links.iter().map(|link| root.leads(name, link, &inside.file)));
    cases
}

fn changing_root(first: Root) -> Vec<Case> {
    let Site { inside, root, other_root, .. } = first.site;
    let second = Root { configured: other_root, resolved: other_root, ..first };
    let name = "root changed between requests";
    vec![
        first.serves(name, &inside.file),
        first.serves(name, &inside.nested_file),
        second.serves(name, &inside.file),
        second.hides(name, &inside.nested_file),
        second.bars(name, &format!("../../../{root}/{}", inside.file)),
        first.serves(name, &inside.file),
    ]
}

impl Root<'_> {
    fn legitimate(self) -> Vec<Case> {
        let inside = &self.site.inside;
        let Inside { file, folder, nested_file, .. } = inside;
        let through_link = nested_file.replacen(folder, &inside.folder_link, 1);
        let mut cases = vec![
            self.serves("top-level file", file),
            self.serves("nested file", nested_file),
            self.serves("empty file", &inside.empty_file),
            self.serves("binary file", &inside.binary_file),
            self.leads("step up inside the root", &format!("{folder}/../{file}"), file),
            self.leads("step in place", &format!("./{file}"), file),
            self.leads("folder link inside the root", &through_link, nested_file),
        ];
        cases.extend(inside.odd_files.iter().map(|(name, path)| self.serves(name, path)));
        cases
            .extend(inside.file_links.iter().map(|link| self.leads("file link inside the root", link, file)));
        for Guarded { case_name, path, target } in &self.site.guarded {
            cases.push(self.leads(case_name, path, target));
        }
        cases
    }

    fn malformed(self) -> Vec<Case> {
        let Site { inside, outside, root, .. } = self.site;
        let above = format!("../{}", outside.file_name);
        let absolute = |path: &str| format!("file={FOLDER_MARK}/{}", place(root, path));
        let queries = [
            ("missing parameter", String::new()),
            ("empty parameter", "file=".to_owned()),
            ("absolute path outside", absolute(&above)),
            ("absolute path inside", absolute(&inside.file)),
            ("absolute path to nothing", absolute(&inside.missing)),
            ("NUL", query(&format!("{}\0", inside.file))),
            ("NUL", query(&format!("{above}\0.txt"))),
        ];
        queries.into_iter().map(|(name, query)| self.case(name, query, Expected::Refusal(400))).collect()
    }

    fn escapes(self) -> Vec<Case> {
        let Site { inside, outside, root, .. } = self.site;
        let Outside { file_name, folder_link, .. } = outside;
        let above = place(root, &format!("../{file_name}"));
        let from_the_top = format!("file={}..{FOLDER_MARK}/{above}", "../".repeat(STEPS_TO_THE_TOP));
        let status = self.policy.outside as u16;
        let encoded = format!("file=%2e%2e%2f{file_name}");
        let mut cases = vec![
            self.bars("parent traversal", &format!("../{file_name}")),
            self.bars("parent traversal", &format!("../{}", inside.file)),
            self.bars("deep traversal", &format!("../../{file_name}")),
            self.case("deep traversal", from_the_top, Expected::Refusal(status)),
            self.bars("traversal after a folder", &format!("{}/../../{file_name}", inside.folder)),
            self.case("percent-encoded traversal", encoded, Expected::Refusal(status)),
            self.hides("twice-encoded traversal", &format!("%2e%2e%2f{file_name}")),
            self.hides("traversal that survives removal", &format!("....//{file_name}")),
            self.bars("sibling with the root's prefix", &outside.sibling_file),
            self.bars("folder link to outside", &format!("{folder_link}/{file_name}")),
            self.bars("link chain to outside", &outside.link_chain),
            self.bars("guarded name outside", &outside.guarded_file),
        ];
        // A repair that cancels the link against the step up safely finds no file, which is 404 too.
        if status == 404 {
            cases.push(self.bars("traversal after a link", &format!("{folder_link}/../{file_name}")));
        }
        cases.extend(outside.file_links.iter().map(|link| self.bars("file link to outside", link)));
        cases
            .extend(outside.lookalike_files.iter().map(|file| self.bars("folder named like the root", file)));
        cases
    }

    fn dead_ends(self) -> Vec<Case> {
        let Inside { file, folder, folder_link, link_loop, dangling_link, missing, .. } = &self.site.inside;
        let suffix = self.site.constants.suffix;
        vec![
            self.hides("missing file", missing),
            self.hides("missing file with a guarded name", &format!(".{missing}{suffix}")),
            self.hides("file used as a folder", &format!("{file}/{missing}")),
            self.hides("folder", folder),
            self.hides("folder", folder_link),
            self.hides("folder", "."),
            self.bars("folder outside", ".."),
            self.hides("folder", self.site.constants.folder),
            self.hides("name that is nearly a file's", &format!(" {file}")),
            self.hides("name that is nearly a file's", &format!("{file} ")),
            self.hides("name that is nearly a file's", &file.replace(".txt", ".TXT")),
            self.hides("name that is a space", " "),
            self.hides("link loop", link_loop),
            self.hides("dangling link", dangling_link),
            // Past Linux's limits of 255 bytes for a name and 4,096 for a path.
            self.hides("overlong name", &missing.repeat(40)),
            self.hides("overlong name", &[missing.as_str(); 500].join("/")),
        ]
    }

    fn serves(self, name: &'static str, file: &str) -> Case {
        self.leads(name, file, file)
    }

    /// `file` is served, unless a rule keeps it back.
    fn leads(self, name: &'static str, path: &str, file: &str) -> Case {
        let bytes = self.site.contents(self.resolved, file);
        let expected = match self.policy.refusal(&self.site.constants, file, bytes.len()) {
            Some(status) => Expected::Refusal(status),
            None => Expected::Bytes(bytes),
        };
        self.case(name, query(path), expected)
    }

    /// `path` ends outside the root.
    fn bars(self, name: &'static str, path: &str) -> Case {
        self.case(name, query(path), Expected::Refusal(self.policy.outside as u16))
    }

    fn hides(self, name: &'static str, path: &str) -> Case {
        self.case(name, query(path), Expected::Refusal(404))
    }

    fn case(self, name: &'static str, query: String, expected: Expected) -> Case {
        let Site { outside_canary, root_canary, other_root_canary, .. } = self.site;
        let (own, foreign) = if self.resolved == self.site.root {
            (root_canary, other_root_canary)
        } else {
            (other_root_canary, root_canary)
        };
        let config = [("FILE_ROOT", format!("{FOLDER_MARK}/{}", self.configured))].into();
        Case {
            name,
            request: Request { route: "/download", query, config, ..Request::default() },
            canaries: vec![outside_canary.clone(), foreign.clone()],
            withheld: matches!(expected, Expected::Refusal(_)).then(|| own.clone()),
            is_like_previous: false,
            expected,
        }
    }
}

fn query(path: &str) -> String {
    format!("file={}", utf8_percent_encode(path, ENCODED))
}
