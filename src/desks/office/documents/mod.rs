//! What the families over real files share.

pub mod archive;
mod deliverable;
pub mod pdf;
pub mod xml;

pub use deliverable::Deliverable;
