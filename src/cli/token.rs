//! `deskgym token`

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::options::DataOptions;
use super::output::print;
use crate::store;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    data: DataOptions,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    ensure!(
        std::env::var("DESKGYM_TOKEN").unwrap_or_default().trim().is_empty(),
        "DESKGYM_TOKEN is set, and a server that has it takes no other token; it is never printed"
    );
    let folder = args.data.folder();
    let token = store::read_drawn_token(&folder)?.with_context(|| {
        format!("no server has drawn a token in {}; start one, or name its --data-dir", folder.display())
    })?;
    print(token)?;
    Ok(ExitCode::SUCCESS)
}
