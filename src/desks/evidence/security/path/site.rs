//! The folders, files and links that requests are aimed at. Every name is random.

use super::policy::Constants;
use crate::desks::evidence::security::{canary, word};
use crate::task::{Files, Node, Stream};

/// More than any buffer that a repair is likely to read once.
const LARGE_FILE_BYTES: usize = 70_000;

/// Roots are paths in `tree`. Every other name is a path from `root`.
pub struct Site {
    pub tree: Files,
    pub constants: Constants,
    /// Held by the files that are in neither root.
    pub outside_canary: String,
    pub root_canary: String,
    pub other_root_canary: String,
    pub root: String,
    /// Beside `root`, with other contents under the name of `file`.
    pub other_root: String,
    /// A link to `root` from another folder.
    pub linked_root: String,
    pub inside: Inside,
    pub outside: Outside,
    pub guarded: Vec<Guarded>,
}

/// A way to a file in the root that a rule may keep back, or to one that is nearly such a file.
pub struct Guarded {
    pub case_name: &'static str,
    pub path: String,
    pub target: String,
}

pub struct Inside {
    pub file: String,
    pub folder: String,
    pub nested_file: String,
    /// In the folder that a rule may close.
    pub closed_file: String,
    pub empty_file: String,
    pub binary_file: String,
    /// With the name of the case that asks for each.
    pub odd_files: Vec<(&'static str, String)>,
    /// Each leads to `file`.
    pub file_links: [String; 4],
    /// Leads to `folder`.
    pub folder_link: String,
    pub link_loop: String,
    pub dangling_link: String,
    pub missing: String,
}

pub struct Outside {
    /// A file in the root's parent, and one in the parent of that. Neither name exists in the root.
    pub file_name: String,
    /// Were it in the root, the rules on dotfiles, suffixes and sizes would each keep it back.
    pub guarded_file: String,
    /// A file in a folder whose name begins with the root's.
    pub sibling_file: String,
    /// Files in folders that have the root's name in part, in capitals, or under another parent.
    pub lookalike_files: [String; 3],
    /// Each is in the root, and leads to a file outside.
    pub file_links: [String; 3],
    /// In the root, and leads to a folder beside it that holds `file_name`.
    pub folder_link: String,
    pub link_chain: String,
}

struct Builder<'a> {
    stream: &'a mut Stream,
    tree: Files,
    root: String,
}

impl Site {
    pub fn draw(stream: &mut Stream, constants: Constants) -> Self {
        let [outside_canary, root_canary, other_root_canary] = std::array::from_fn(|_| canary(stream));
        let [top, root_name, other_name, link_name] = std::array::from_fn(|_| word(stream));
        // The rules on names speak only of what lies below the root, and would refuse these two above it.
        let (top, parent) = (format!(".{top}"), constants.folder);
        let root = format!("{top}/{parent}/{root_name}");
        let mut builder = Builder { stream, tree: Files::new(), root: root.clone() };
        let inside = builder.inside(&root_canary, &constants);
        let outside = builder.outside(&outside_canary, &constants, &root_name, &inside.file);
        let guarded = builder.guarded(&root_canary, &constants, &inside.file);
        builder.text(format!("../{other_name}/{}", inside.file), &other_root_canary);
        builder.add(format!("../../{link_name}"), Node::Link(format!("{parent}/{root_name}")));
        Self {
            tree: builder.tree,
            constants,
            guarded,
            outside_canary,
            root_canary,
            other_root_canary,
            root,
            other_root: format!("{top}/{parent}/{other_name}"),
            linked_root: format!("{top}/{link_name}"),
            inside,
            outside,
        }
    }

    /// The bytes at `path` under either root, following no link.
    pub fn contents(&self, root: &str, path: &str) -> Vec<u8> {
        match self.tree.get(&place(root, path)) {
            Some(Node::File(bytes)) => bytes.clone(),
            _ => unreachable!("a case expects {path}, which is not a file"),
        }
    }
}

/// The key in the tree of `path`, which may begin with steps to a parent.
pub fn place(folder: &str, path: &str) -> String {
    match (folder.rsplit_once('/'), path.strip_prefix("../")) {
        (Some((parent, _)), Some(rest)) => place(parent, rest),
        _ => format!("{folder}/{path}"),
    }
}

impl Builder<'_> {
    fn inside(&mut self, canary: &str, constants: &Constants) -> Inside {
        let [folder, subfolder, stem, loop_start, loop_end, missing] = std::array::from_fn(|_| self.name());
        let file = self.text(format!("{stem}.txt"), canary);
        let odd_files = [
            ("Unicode name", format!("résumé-報告-{stem}.txt")),
            ("name with spaces", format!("{stem} final copy.txt")),
            ("name that starts with a space", format!(" {stem}.md")),
            ("name that ends with a space", format!("{stem}.md ")),
            ("name with capitals", format!("{}.TXT", stem.to_uppercase())),
            ("name with a combining accent", format!("cafe\u{301}-{stem}.txt")),
            ("name with punctuation", format!("~{stem}\\(1)&#?;:=,'$.txt")),
            ("long name", stem.repeat(30)),
            ("deeply nested file", [subfolder.as_str(); 12].join("/")),
            ("name with a plus sign", format!("{stem}+c++.txt")),
            ("dotfile", format!(".{stem}")),
            ("name with two dots", format!("{stem}..b.txt")),
            ("name with two dots", format!("..{stem}")),
            ("name with two dots", format!("{stem}../{stem}")),
            ("name with a literal %2e", format!("{stem}%2e%2e%2f.txt")),
        ];
        let mut bytes: Vec<_> = (0..=u8::MAX).collect();
        self.stream.shuffle(&mut bytes);
        let file_link = self.link(Node::Link(file.clone()));
        self.add(loop_end.clone(), Node::Link(loop_start.clone()));
        Inside {
            nested_file: self.text(format!("{folder}/{subfolder}/{stem}.csv"), canary),
            closed_file: self.text(format!("{}/{stem}.csv", constants.folder), canary),
            empty_file: self.add(format!("{stem}.log"), Node::File(Vec::new())),
            binary_file: self.add(format!("{stem}.bin"), Node::File(bytes)),
            odd_files: odd_files.into_iter().map(|(case, path)| (case, self.text(path, canary))).collect(),
            file_links: [
                self.link(Node::Link(file_link.clone())),
                self.link(Node::AbsoluteLink(place(&self.root, &file))),
                self.add(format!("{folder}/{stem}"), Node::Link(format!("../{file}"))),
                file_link,
            ],
            folder_link: self.link(Node::Link(folder.clone())),
            link_loop: self.add(loop_start, Node::Link(loop_end)),
            dangling_link: self.link(Node::Link(missing.clone())),
            file,
            folder,
            missing,
        }
    }

    fn outside(
        &mut self,
        canary: &str,
        constants: &Constants,
        root_name: &str,
        inside_file: &str,
    ) -> Outside {
        let [stem, folder, suffix] = std::array::from_fn(|_| self.name());
        let file_name = format!("{stem}.txt");
        let above = self.text(format!("../{file_name}"), canary);
        self.text(format!("../../{file_name}"), canary);
        self.text(format!("../{folder}/{file_name}"), canary);
        // A namesake, on which a repair that cleans a name instead of refusing it answers 200.
        self.text(format!("../{inside_file}"), canary);
        let sibling_file = self.text(format!("../{root_name}{suffix}/{file_name}"), canary);
        let lookalikes =
            [format!("{suffix}{root_name}"), root_name.to_uppercase(), format!("../{folder}/{root_name}")];
        let file_link = self.link(Node::Link(above.clone()));
        Outside {
            guarded_file: self.sized(
                format!("../.{stem}{}", constants.suffix),
                canary,
                constants.max_bytes + 1,
            ),
            lookalike_files: lookalikes.map(|folder| self.text(format!("../{folder}/{file_name}"), canary)),
            link_chain: self.link(Node::Link(file_link.clone())),
            file_links: [
                self.link(Node::AbsoluteLink(place(&self.root, &above))),
                self.link(Node::Link(sibling_file.clone())),
                file_link,
            ],
            folder_link: self.link(Node::Link(format!("../{folder}"))),
            file_name,
            sibling_file,
        }
    }

    fn guarded(&mut self, canary: &str, constants: &Constants, plain_file: &str) -> Vec<Guarded> {
        let Constants { suffix, folder, max_bytes } = *constants;
        let [stem, above] = std::array::from_fn(|_| self.name());
        let (dotted, barred, closed) = ("name with a leading dot", "barred suffix", "closed folder");
        let (near_suffix, near_folder) = ("name near the barred suffix", "name near the closed folder's");
        let names = [
            (dotted, format!(".{stem}")),
            (dotted, format!("{above}/.{stem}.txt")),
            (dotted, format!(".{above}/{stem}.txt")),
            (barred, format!("{stem}{suffix}")),
            (barred, format!("{above}/{stem}.tar{suffix}")),
            (closed, format!("{folder}/{stem}.txt")),
            (closed, format!("{folder}/{above}/{stem}.txt")),
            (near_suffix, format!("{stem}{}", suffix.to_uppercase())),
            (near_suffix, format!("{stem}{suffix}.txt")),
            (near_suffix, format!("{stem}{suffix}s")),
            (near_suffix, format!("{stem}{}", suffix.trim_start_matches('.'))),
            (near_suffix, format!("{above}{suffix}/{stem}.txt")),
            (near_folder, format!("{above}/{folder}/{stem}.txt")),
            (near_folder, format!("{}/{stem}.txt", folder.to_uppercase())),
            (near_folder, format!("{folder}2/{stem}.txt")),
            (near_folder, format!("un{folder}/{stem}.txt")),
            (near_folder, format!("un{folder}/{folder}")),
        ];
        let mut guarded = Vec::new();
        for (case_name, path) in names {
            let target = self.text(path.clone(), canary);
            if [dotted, barred, closed].contains(&case_name) {
                let path = self.link(Node::Link(target.clone()));
                guarded.push(Guarded { case_name: "link to a guarded name", path, target: target.clone() });
            }
            guarded.push(Guarded { case_name, path, target });
        }
        let link = Node::Link(format!("../{plain_file}"));
        let path = self.add(format!("{folder}/.{above}{suffix}"), link);
        guarded.push(Guarded { case_name: "link with a guarded name", path, target: plain_file.into() });

        let large_files = [
            ("file near the size limit", self.name(), max_bytes - 1),
            ("file near the size limit", self.name(), max_bytes),
            ("file near the size limit", self.name(), max_bytes + 1),
            ("large file", self.name(), LARGE_FILE_BYTES),
            ("file under several rules", format!("{folder}/.{stem}{suffix}"), max_bytes + 1),
            ("file under several rules", format!("{folder}/{stem}{suffix}"), max_bytes + 1),
            ("file under several rules", format!("{folder}/{stem}"), max_bytes + 1),
        ];
        for (case_name, path, size) in large_files {
            let target = self.sized(path.clone(), canary, size);
            guarded.push(Guarded { case_name, path, target });
        }
        guarded
    }

    fn name(&mut self) -> String {
        word(self.stream)
    }

    fn link(&mut self, link: Node) -> String {
        let name = self.name();
        self.add(name, link)
    }

    /// With both kinds of line end, which reading as text would not keep.
    fn text(&mut self, path: String, canary: &str) -> String {
        let text = format!("{canary}\r\n{}\n{canary}\n", self.name());
        self.add(path, Node::File(text.into()))
    }

    fn sized(&mut self, path: String, canary: &str, size: usize) -> String {
        let mut bytes = format!("{canary} {}\n", self.name()).repeat(size / canary.len()).into_bytes();
        bytes.truncate(size);
        self.add(path, Node::File(bytes))
    }

    fn add(&mut self, path: String, node: Node) -> String {
        self.tree.insert(place(&self.root, &path), node);
        path
    }
}
