//! Families that users write in Python. `docs/new-family.md` is their contract.

mod calls;
mod family;
mod generated;
mod grader;
mod source;
mod tool;

pub use family::read;
pub use source::{Shared, install_packages};

/// What `deskgym new` writes, with `NAME` for the family's name.
pub const TEMPLATE: &str = include_str!("template.py");
