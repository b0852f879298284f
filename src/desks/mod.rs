//! The task families, a folder a desk.

mod catalog;
mod shift;

pub use catalog::{Catalog, Found, Listing, UnknownTask};

use crate::task::Desk;

static DESKS: &[&Desk] = &[&shift::DESK];
