//! The task families, a folder a desk.

mod built_in;
mod catalog;
mod data;
pub mod drawn;
mod evidence;
mod line;
mod manager;
mod office;
mod reaction_order;
mod science;
mod shift;
mod table;

pub use built_in::{BuiltIn, Desk, Draw, LevelSpec};
pub use catalog::{Catalog, Found, InstanceCounts, Listing, UnknownTask};
