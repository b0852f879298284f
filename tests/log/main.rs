//! The log, through the library.

mod flags;
mod owner;
mod totals;
