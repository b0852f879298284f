//! What a run's log already holds. It is all that a screening needs to resume.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::interface::{Calls, Interface};
use crate::remote::Remote;
use crate::store::{EpisodeRow, ModelReport, Transcript};
use crate::task::instance_id;

/// An episode that a screening is to play.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PlannedEpisode {
    pub task_id: String,
    pub family_version: u32,
    pub seed: u64,
    pub group: String,
    /// The digest of the settings, and its number in the group.
    pub episode_id: String,
}

/// What all the episodes of a screening share.
pub struct Setup<'a> {
    pub run: &'a str,
    pub interface: Interface,
    pub calls: Calls,
    /// A digest of the model's name and settings.
    pub digest: &'a str,
    /// A digest of the endpoint's address. Two checkpoints are often served under one name.
    pub endpoint: String,
    /// The user's word that the run's other endpoints served this model.
    pub is_same_model: bool,
}

impl Setup<'_> {
    fn is_endpoint_of(&self, row: &EpisodeRow) -> bool {
        self.is_same_model
            || row.episode_id.split_once('@').is_some_and(|(_, digest)| digest == self.endpoint)
    }
}

impl PlannedEpisode {
    pub fn reset(&self, setup: &Setup) -> Value {
        json!({
            "task_id": instance_id(&self.task_id, self.seed),
            "run": setup.run,
            "group": self.group,
            "episode_id": format!("{}@{}", self.episode_id, setup.endpoint),
            "native_tools": setup.calls == Calls::Native,
        })
    }
}

/// The logged tries at each planned episode.
pub struct Progress(HashMap<PlannedEpisode, Vec<EpisodeRow>>);

/// A reply that has been paid for, and the observations that it answered.
pub type PaidReply = (Vec<Value>, ModelReport);

impl Progress {
    /// Refuses a run that has the rewards of another set-up.
    pub async fn load(remote: &Remote, setup: &Setup<'_>) -> Result<Self> {
        let Setup { run, interface, calls, digest, .. } = *setup;
        let mut tries = HashMap::<_, Vec<_>>::new();
        let mut cursor = None;
        let (mut has_rewards, mut knows_endpoint) = (false, false);
        loop {
            let page = remote.episodes(run, cursor).await?;
            for row in page.episodes {
                let (own_calls, is_endpoint) = (Calls::of(row.native_tools), setup.is_endpoint_of(&row));
                // Tries that came to nothing, as after a mistyped flag, do not claim the run.
                if row.reward.is_some() {
                    ensure!(
                        row.episode_id.starts_with(digest),
                        "the run {run:?} has episodes of another model, other settings or a trainer; choose another --run"
                    );
                    ensure!(
                        own_calls == calls,
                        "the run {run:?} was played with --calls {}; choose another --run",
                        own_calls.name()
                    );
                    has_rewards = true;
                    knows_endpoint |= is_endpoint;
                } else if own_calls != calls || !is_endpoint {
                    continue;
                }
                let planned = PlannedEpisode {
                    task_id: row.task_id.clone(),
                    family_version: row.family_version,
                    seed: row.seed,
                    group: row.group.clone().unwrap_or_default(),
                    episode_id: row.episode_id.split('@').next().unwrap_or_default().to_owned(),
                };
                if row.interface == interface.name() {
                    tries.entry(planned).or_default().push(row);
                }
            }
            cursor = page.next;
            if cursor.is_none() {
                ensure!(
                    knows_endpoint || !has_rewards,
                    "the run {run:?} was played at another endpoint; choose another --run or, if this one serves the same weights, pass --same-model"
                );
                return Ok(Self(tries));
            }
        }
    }

    pub fn result(&self, planned: &PlannedEpisode) -> Option<&EpisodeRow> {
        self.0.get(planned)?.iter().find(|row| row.reward.is_some())
    }

    /// The replies of the try that got furthest.
    pub async fn paid_replies(&self, remote: &Remote, planned: &PlannedEpisode) -> Result<Vec<PaidReply>> {
        let mut tries = Vec::new();
        for row in self.0.get(planned).into_iter().flatten() {
            tries.push(replies_of(remote.transcript(row.id).await?));
        }
        Ok(tries.into_iter().rev().max_by_key(Vec::len).unwrap_or_default())
    }
}

fn replies_of(Transcript { reset_observation, steps, .. }: Transcript) -> Vec<PaidReply> {
    let mut replies = Vec::new();
    let mut unanswered = Vec::from_iter(reset_observation);
    for step in steps {
        // A step that the server refused is logged again when it is sent again.
        if let Some(report) = step.report.filter(|report| !report.same_turn && !unanswered.is_empty()) {
            replies.push((std::mem::take(&mut unanswered), report));
        }
        unanswered.extend(step.observation);
    }
    replies
}
