//! A server that lasts as long as one screening, on the log that `serve` would use.

use std::num::NonZeroU64;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use super::args::Args;
use crate::cli::data_dir::DataDir;
use crate::cli::loopback::while_serving;
use crate::desks::Catalog;
use crate::server::{Service, Settings, Token};
use crate::store::Log;
use crate::task::Seeding;

/// `play` gets the server's address.
pub async fn with_server<T>(
    args: &Args,
    catalog: Catalog,
    play: impl AsyncFnOnce(&str) -> Result<T>,
) -> Result<T> {
    let data =
        DataDir::claim(&args.data).context("cannot start a server; to play a running one, pass --url")?;
    let settings = Settings {
        interface: args.model.interface,
        // Every reset names its instance.
        seeding: Seeding {
            secret: data.secret()?,
            window_s: NonZeroU64::MIN,
            ignore_seed: false,
            unseeded: None,
        },
        // Twice the need, so that the playground has room.
        max_sessions: 2 * usize::from(args.concurrency),
        idle_limit: Duration::from_secs(24 * 3600),
        deadline: args.own.deadline(),
        is_secret_given: false,
        isolation: args.own.sandbox.isolation,
        token: args.token.token.as_deref().and_then(Token::new),
        allowed_origins: Vec::new(),
        is_loopback_only: true,
        tasks_dir: args.own.folder(),
    };
    let log = Arc::new(Log::open(&data.path)?);
    let sandbox = args.own.start_sandbox([data.path.clone()]).await;
    tracing::info!("isolation: {}", sandbox.describe());
    let playing = async |url: &str| {
        tracing::info!("logging episodes in {} (dashboard: {url}/web)", data.path.display());
        play(url).await
    };
    while_serving(Service::new(settings, catalog, sandbox, log), playing).await
}
