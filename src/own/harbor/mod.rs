//! Harbor task folders: the user's own are served, and ours are written out.

pub mod dockerfile;
pub mod export;
mod folder;
mod manifest;
pub mod scripts;

pub use folder::{DESK, is_task_folder, read};
