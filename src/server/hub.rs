//! A replica's side of `--report-to`: it sends the hub its ended episodes, and asks it for levels and weights.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::error::Refusal;
use crate::interface::Interface;
use crate::remote::{Remote, may_pass};
use crate::store::{AutoGroup, Log};

/// Episodes gather for this long, unless more are waiting than a parcel holds.
const GATHERING: Duration = Duration::from_millis(200);
/// A group without a step stays open at the hub for a minute after it was last heard of.
const HOLDING: Duration = Duration::from_secs(10);
/// How long a reset of a group that is known here waits for the hub.
const BRIEFLY: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(500);

pub struct Hub {
    remote: Remote,
    /// Whether it has failed to answer since it last took a parcel.
    is_away: AtomicBool,
}

impl Hub {
    pub fn new(remote: Remote) -> Self {
        Self { remote: remote.with_patience(Duration::ZERO), is_away: AtomicBool::new(false) }
    }

    /// Sends episodes as they end, and never returns.
    pub async fn report<T>(&self, log: &Arc<Log>) -> T {
        let mut changes = log.changes();
        let mut next_holding = Instant::now();
        loop {
            let holds_levels = Instant::now() >= next_holding;
            let sent = self.send_one(log, holds_levels).await;
            self.is_away.store(sent.is_err(), Ordering::Relaxed);
            match sent {
                Ok(is_more_waiting) => {
                    if holds_levels {
                        next_holding = Instant::now() + HOLDING;
                    }
                    log.warn_of_hub(None);
                    if !is_more_waiting {
                        let _ = timeout_at(next_holding, changes.changed()).await;
                        sleep(GATHERING).await;
                        changes.mark_unchanged();
                    }
                }
                Err(error) => {
                    // The cause's own causes change from one try to the next, and would fill the messages.
                    let cause =
                        if may_pass(&error) { "it does not answer".into() } else { format!("{error:#}") };
                    log.warn_of_hub(Some(format!(
                        "The hub is not taking episodes: {cause}. They are kept here until it does."
                    )));
                    next_holding = Instant::now();
                    sleep(RETRY).await;
                }
            }
        }
    }

    /// At a stop. What is left by `deadline` goes at the next start.
    pub async fn send_the_rest(&self, log: &Arc<Log>, deadline: Instant) {
        let send_all = async {
            log.catch_up().await;
            while self.send_one(log, false).await? {}
            anyhow::Ok(())
        };
        if !matches!(timeout_at(deadline, send_all).await, Ok(Ok(()))) {
            tracing::warn!(
                "the hub lacks some episodes; start this server again, or give its log to deskgym import"
            );
        }
    }

    /// Says whether more is waiting.
    async fn send_one(&self, log: &Arc<Log>, holds_levels: bool) -> Result<bool> {
        let packing = log.clone();
        let Some(mut parcel) = spawn_blocking(move || packing.next_parcel(holds_levels)).await?? else {
            return Ok(false);
        };
        let receipt = self.remote.send_parcel(std::mem::take(&mut parcel.bytes)).await?;
        let log = log.clone();
        spawn_blocking(move || log.note_sent(&parcel, &receipt)).await?
    }

    /// As `task_of`, but it is `None` at once if the hub is away.
    pub async fn task_if_at_hand(&self, interface: Interface, group: &AutoGroup) -> Option<String> {
        if self.is_away.load(Ordering::Relaxed) {
            return None;
        }
        let task_id = timeout(BRIEFLY, self.remote.task_of_group(interface, group)).await;
        self.is_away.fetch_or(task_id.is_err(), Ordering::Relaxed);
        task_id.ok()?.ok()
    }

    pub async fn task_of(
        &self,
        patience: Duration,
        interface: Interface,
        group: &AutoGroup,
    ) -> Result<String, Refusal> {
        patiently(patience, || self.remote.task_of_group(interface, group)).await
    }

    pub async fn weights(
        &self,
        patience: Duration,
        interface: Interface,
        run: &str,
        round: Option<u64>,
        levels: Option<&str>,
    ) -> Result<Value, Refusal> {
        patiently(patience, || self.remote.hub_weights(interface, run, round, levels)).await
    }
}

/// Waits for a hub that is away. An answer of this replica's own could differ from another's.
async fn patiently<T, F: Future<Output = Result<T>>>(
    patience: Duration,
    ask: impl Fn() -> F,
) -> Result<T, Refusal> {
    let until_answered = async {
        loop {
            match ask().await {
                Err(error) if may_pass(&error) => sleep(RETRY).await,
                answered => {
                    return answered.map_err(|error| Refusal::Fault(format!("the hub refuses: {error:#}")));
                }
            }
        }
    };
    timeout(patience, until_answered).await.map_err(|_| Refusal::HubAway)?
}
