//! The log, through the library.
#![allow(clippy::unwrap_used)]

mod flags;
mod owner;
mod totals;
