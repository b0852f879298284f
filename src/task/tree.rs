//! A folder held in memory.

use std::collections::BTreeMap;

/// Files of any kind, by relative path. Folders on the way are implied.
pub type Tree = BTreeMap<String, Node>;

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    File(Vec<u8>),
    /// A file that can be run.
    Program(Vec<u8>),
    Folder,
    /// A symbolic link with this text.
    Link(String),
    /// A symbolic link that spells out the whole path of this place in the tree.
    AbsoluteLink(String),
}

impl Node {
    pub fn bytes(&self) -> Option<&[u8]> {
        if let Self::File(bytes) | Self::Program(bytes) = self { Some(bytes) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        str::from_utf8(self.bytes()?).ok()
    }
}
