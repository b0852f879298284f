//! A folder held in memory.

use std::collections::{BTreeMap, btree_map};
use std::ops::{Deref, DerefMut};

/// Files of any kind, by relative path. Folders on the way are implied.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Files(BTreeMap<String, Node>);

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

impl Files {
    pub const fn new() -> Self {
        Self(BTreeMap::new())
    }

    pub fn insert(&mut self, path: String, contents: impl Into<Node>) {
        self.0.insert(path, contents.into());
    }

    /// `None` if there is no such file, or it is not UTF-8.
    pub fn text(&self, path: &str) -> Option<&str> {
        self.0.get(path)?.text()
    }

    /// The files that are UTF-8, with their paths.
    pub fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|(path, node)| Some((path.as_str(), node.text()?)))
    }

    pub fn total_bytes(&self) -> u64 {
        self.0.values().filter_map(Node::bytes).map(|bytes| bytes.len() as u64).sum()
    }
}

impl Deref for Files {
    type Target = BTreeMap<String, Node>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Files {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<'a> IntoIterator for &'a Files {
    type Item = (&'a String, &'a Node);
    type IntoIter = btree_map::Iter<'a, String, Node>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

/// Tests read a file's text by its name.
#[cfg(test)]
impl std::ops::Index<&str> for Files {
    type Output = str;

    fn index(&self, path: &str) -> &str {
        self.text(path).expect("the file exists and is text")
    }
}

impl<C: Into<Node>> FromIterator<(String, C)> for Files {
    fn from_iter<I: IntoIterator<Item = (String, C)>>(files: I) -> Self {
        Self(files.into_iter().map(|(path, contents)| (path, contents.into())).collect())
    }
}

impl<C: Into<Node>, const N: usize> From<[(String, C); N]> for Files {
    fn from(files: [(String, C); N]) -> Self {
        Self::from_iter(files)
    }
}

impl Node {
    pub fn bytes(&self) -> Option<&[u8]> {
        if let Self::File(bytes) | Self::Program(bytes) = self { Some(bytes) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        str::from_utf8(self.bytes()?).ok()
    }
}

impl From<Vec<u8>> for Node {
    fn from(bytes: Vec<u8>) -> Self {
        Self::File(bytes)
    }
}

impl From<String> for Node {
    fn from(text: String) -> Self {
        Self::File(text.into())
    }
}

impl From<&str> for Node {
    fn from(text: &str) -> Self {
        Self::File(text.into())
    }
}
