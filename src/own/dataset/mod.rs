//! A dataset of questions and answers, read from a `.jsonl` or `.csv` file as people save them.

mod cells;
mod columns;
mod decimals;
mod error;
mod family;
mod file;
mod header;
mod jsonl;
mod records;
mod rows;
mod table;
#[cfg(test)]
mod tests;

pub use family::read;
