//! The parts of a Word document that an agent wrote, and how they refer to each other.

use std::cell::Cell;
use std::collections::BTreeMap;

use roxmltree::{Document, Node};

use crate::desks::office::documents::archive::Parts;
use crate::desks::office::documents::xml::{self, Fault, TOO_LARGE};

pub const CORRUPT: Fault = "is not a sound Word document";
pub const RELATIONSHIPS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const WORD: &str = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
const MAIN_TYPE: &str = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml";
/// Of the parts that are parsed. A letter needs about 30 KiB, or 400 with python-docx's own styles.
const MAX_PARSED_BYTES: usize = 512 << 10;
/// Every link holds its folder's name, so a long one would be copied many times.
const MAX_FOLDER_BYTES: usize = 256;

pub struct Package<'a> {
    parts: &'a Parts,
    room: Cell<usize>,
}

/// The parts that one part refers to.
pub struct Links {
    by_id: BTreeMap<String, Link>,
}

struct Link {
    kind: String,
    part: String,
}

impl<'a> Package<'a> {
    pub fn new(parts: &'a Parts) -> Self {
        Self { parts, room: Cell::new(MAX_PARSED_BYTES) }
    }

    pub fn parse(&self, name: &str) -> Result<Document<'a>, Fault> {
        let bytes = self.parts.get(name).ok_or(CORRUPT)?;
        self.room.set(self.room.get().checked_sub(bytes.len()).ok_or(TOO_LARGE)?);
        xml::parse(bytes)
    }

    /// The name of the part that holds the body.
    pub fn main_part(&self) -> Result<String, Fault> {
        let name = self.links_of("")?.of_kind("officeDocument").ok_or(CORRUPT)?.to_owned();
        let types = self.parse("[Content_Types].xml")?;
        let mut types = types.root_element().children();
        let is_declared = types.any(|node| node.attribute("ContentType") == Some(MAIN_TYPE));
        if is_declared { Ok(name) } else { Err(CORRUPT) }
    }

    /// The empty name stands for the package itself.
    pub fn links_of(&self, name: &str) -> Result<Links, Fault> {
        let (folder, file) = name.rsplit_once('/').unwrap_or(("", name));
        let list = self.parse(&resolve(folder, &format!("_rels/{file}.rels")))?;
        let link = |node: Node| {
            let kind = node.attribute("Type")?.strip_prefix(RELATIONSHIPS)?.strip_prefix('/')?.to_owned();
            let part = resolve(folder, node.attribute("Target")?);
            Some((node.attribute("Id")?.to_owned(), Link { kind, part }))
        };
        let is_internal = |node: &Node| node.attribute("TargetMode") != Some("External");
        if folder.len() > MAX_FOLDER_BYTES {
            return Err(CORRUPT);
        }
        Ok(Links { by_id: list.root_element().children().filter(is_internal).filter_map(link).collect() })
    }
}

impl Links {
    pub fn of_kind(&self, kind: &str) -> Option<&str> {
        self.by_id.values().find(|link| link.kind == kind).map(|link| link.part.as_str())
    }

    pub fn with_id(&self, id: &str) -> Option<&str> {
        self.by_id.get(id).map(|link| link.part.as_str())
    }
}

fn resolve(folder: &str, target: &str) -> String {
    let start = if target.starts_with('/') { "" } else { folder };
    let mut steps = Vec::new();
    for step in start.split('/').chain(target.split('/')) {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    steps.join("/")
}

/// An element's name, which is empty unless it is one of Word's main vocabulary.
pub fn name_of<'a>(node: Node<'a, '_>) -> &'a str {
    if node.tag_name().namespace() == Some(WORD) { node.tag_name().name() } else { "" }
}

pub fn child<'a, 'input>(node: Node<'a, 'input>, name: &str) -> Option<Node<'a, 'input>> {
    node.children().find(|&child| name_of(child) == name)
}

pub fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attribute((WORD, name))
}

/// What `node`'s child of this name switches on or off, if it has one.
pub fn switch(node: Node, name: &str) -> Option<bool> {
    let mut settings = node.children().filter(|&child| name_of(child) == name);
    settings.next_back().map(|setting| attribute(setting, "val").is_none_or(is_on))
}

pub fn is_on(value: &str) -> bool {
    matches!(value, "1" | "true" | "on")
}
