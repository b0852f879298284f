//! The folders that confined code runs in, and how the server reads and writes them.

pub mod contents;
pub mod files;
pub mod folders;
pub mod links;
pub mod outputs;
pub mod roots;
mod size;
pub mod trees;
