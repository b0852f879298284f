//! The task families, a folder a desk.

mod catalog;
mod line;
mod science;
mod shift;
mod table;

pub use catalog::{Catalog, Found, Listing, UnknownTask};

use crate::task::Desk;

static DESKS: &[&Desk] = &[&shift::DESK, &science::DESK];
