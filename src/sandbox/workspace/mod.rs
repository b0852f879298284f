//! The folders that confined code runs in, and how the server reads and writes them.

pub mod files;
pub mod folders;
pub mod links;
pub mod trees;
