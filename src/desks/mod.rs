//! The task families, a folder a desk.

mod catalog;
mod data;
mod evidence;
mod line;
mod manager;
mod reaction_order;
mod science;
mod shift;
mod table;

pub use catalog::{Catalog, Found, Listing, UnknownTask};

use crate::task::Desk;

static DESKS: &[&Desk] = &[&shift::DESK, &evidence::DESK, &science::DESK, &data::DESK, &manager::DESK];
