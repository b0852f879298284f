//! `deskgym arena check`

use std::path::PathBuf;

use anyhow::Result;
use reqwest::Url;
use serde_json::json;

use super::own_server::with_server;
use crate::arena::check::{self, Remotes};
use crate::arena::checklist::Status;
use crate::arena::fields::items;
use crate::arena::folder::Folder;
use crate::arena::web::address;
use crate::cli::output::{print, print_json, progress_bar};
use crate::cli::own_tasks::OwnTasks;
use crate::desks::Catalog;

/// Where the `docker run` line that `pack` prints has the container listen.
const CONTAINER_URL: &str = "http://127.0.0.1:8000";

#[derive(clap::Args)]
pub struct Args {
    /// The folder that pack wrote
    dir: PathBuf,
    /// A running container of the image [default: http://127.0.0.1:8000; with --offline, a server of its own]
    #[arg(long, value_parser = address)]
    url: Option<Url>,
    /// Look up neither the image nor the dataset
    #[arg(long)]
    offline: bool,
    /// Where to look up the image [default: the registry in its name]
    #[arg(long, env = "DESKGYM_REGISTRY_URL", value_name = "URL", value_parser = address)]
    registry_url: Option<Url>,
    /// Where to look up the dataset
    #[arg(long, env = "HF_ENDPOINT", value_name = "URL", default_value = "https://huggingface.co",
          value_parser = address)]
    hub_url: Url,
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    own: OwnTasks,
}

/// Whether nothing failed.
#[tokio::main]
pub async fn run(args: Args, catalog: &Catalog) -> Result<bool> {
    let folder = Folder::at(&args.dir);
    let remotes =
        (!args.offline).then_some(Remotes { registry: args.registry_url.as_ref(), hub: &args.hub_url });
    let submission = folder.submission()?;
    let bar = progress_bar(items(&submission["tasks"]).len() as u64)?.with_message("playing the tasks");
    let rehearse = async |url: &str| check::run(&folder, &url.parse()?, remotes, || bar.inc(1)).await;
    let checklist = match &args.url {
        Some(url) => rehearse(url.as_str()).await?,
        None if args.offline => with_server(args.own, catalog.clone(), &submission, rehearse).await?,
        None => rehearse(CONTAINER_URL).await?,
    };
    bar.finish_and_clear();
    let is_sound = !checklist.has(Status::Fail);
    if args.json {
        print_json(&json!({"ok": is_sound, "findings": checklist.findings}))?;
    } else {
        for finding in &checklist.findings {
            print(finding)?;
        }
        let [failed, warned, skipped] =
            [Status::Fail, Status::Warn, Status::Skip].map(|kind| checklist.with(kind).count());
        print(format!("\nFailures: {failed}. Warnings: {warned}. Not checked: {skipped}."))?;
    }
    Ok(is_sound)
}
