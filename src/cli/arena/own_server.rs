//! A server with the settings that `pack` builds into the image, for a rehearsal without a container.

use std::num::NonZeroU64;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use crate::arena::contract::MAX_TASKS;
use crate::arena::fields::items;
use crate::arena::modes;
use crate::cli::loopback::while_serving;
use crate::cli::own_tasks::OwnTasks;
use crate::desks::Catalog;
use crate::interface::Interface;
use crate::sandbox::IsolationMode;
use crate::server::{Service, Settings};
use crate::store::Log;
use crate::task::{Secret, SeedRule, Seeding};

/// `rehearse` gets the server's address. Its log is thrown away.
pub async fn with_server<T>(
    mut own: OwnTasks,
    mut catalog: Catalog,
    submission: &Value,
    rehearse: impl AsyncFnOnce(&str) -> Result<T>,
) -> Result<T> {
    own.sandbox.isolation = IsolationMode::BestEffort;
    let settings = Settings {
        // The rehearsal reports a schema that is no interface's.
        interface: modes::packed_interface(submission).unwrap_or(Interface::Tools),
        seeding: Seeding {
            secret: Secret::new(&rand::random::<u128>().to_string()),
            window_s: NonZeroU64::try_from(modes::window_s(items(&submission["tasks"]).len()))?,
            ignore_seed: true,
            unseeded: Some(SeedRule::Window),
        },
        max_sessions: MAX_TASKS,
        idle_limit: Duration::from_secs(3600),
        deadline: own.deadline(),
        // The image has one built in.
        is_secret_given: true,
        isolation: own.sandbox.isolation,
        token: None,
        allowed_origins: Vec::new(),
        is_loopback_only: true,
        tasks_dir: own.folder(),
    };
    let data = tempfile::Builder::new().prefix("deskgym-check-").tempdir()?;
    let sandbox = own.start_sandbox([data.path().to_owned()]).await;
    own.add_to(&mut catalog, &sandbox).await?;
    for task_id in items(&submission["tasks"]).iter().filter_map(|task| task["task_id"].as_str()) {
        catalog.find(task_id).map_err(|unknown| own.explain(unknown))?;
    }
    let log = Arc::new(Log::open(data.path())?);
    tracing::info!("playing this program with the Arena's settings; to play the image, give --url");
    while_serving(Service::new(settings, catalog, sandbox, log), rehearse).await
}
