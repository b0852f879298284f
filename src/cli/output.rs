//! Standard output and the exit code. Unlike `println!`, printing here returns an error when the reader has gone.

use std::io::{self, Write};
use std::process::ExitCode;

use comfy_table::{Row, Table, presets};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

pub fn exit_code(is_success: bool) -> ExitCode {
    if is_success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

pub fn print(text: impl std::fmt::Display) -> io::Result<()> {
    writeln!(io::stdout(), "{text}")
}

pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    print(serde_json::to_string_pretty(value)?)
}

pub fn print_table(rows: impl IntoIterator<Item = impl Into<Row>>) -> io::Result<()> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    print(table.trim_fmt())
}

pub fn print_headed_table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> io::Result<()> {
    print_table([headings.map(String::from)].into_iter().chain(rows))
}

/// The bar is drawn on standard error, and only on a terminal.
pub fn progress_bar(length: u64) -> anyhow::Result<ProgressBar> {
    Ok(ProgressBar::new(length)
        .with_style(ProgressStyle::with_template("{msg:20} {wide_bar} {pos}/{len} {elapsed}")?))
}
