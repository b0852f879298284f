//! What a run's log already holds. It is all that a screening needs to resume.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::interface::Interface;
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

impl PlannedEpisode {
    pub fn reset(&self, run: &str) -> Value {
        let task_id = instance_id(&self.task_id, self.seed);
        json!({"task_id": task_id, "run": run, "group": self.group, "episode_id": self.episode_id})
    }
}

/// The logged tries at each planned episode.
pub struct Progress(HashMap<PlannedEpisode, Vec<EpisodeRow>>);

/// A reply that has been paid for, and the observation that it answered.
pub type PaidReply = (Value, ModelReport);

impl Progress {
    /// Refuses a run with an episode whose id does not begin with `digest`.
    pub async fn load(remote: &Remote, run: &str, interface: Interface, digest: &str) -> Result<Self> {
        let mut tries = HashMap::<_, Vec<_>>::new();
        let mut cursor = None;
        let mut has_others = false;
        loop {
            let page = remote.episodes(run, cursor).await?;
            for row in page.episodes {
                // Tries that came to nothing, as after a mistyped flag, do not claim the run.
                has_others |= row.reward.is_some() && !row.episode_id.starts_with(digest);
                let planned = PlannedEpisode {
                    task_id: row.task_id.clone(),
                    family_version: row.family_version,
                    seed: row.seed,
                    group: row.group.clone().unwrap_or_default(),
                    episode_id: row.episode_id.clone(),
                };
                if row.interface == interface.name() {
                    tries.entry(planned).or_default().push(row);
                }
            }
            ensure!(
                !has_others,
                "the run {run:?} has episodes of another model, other settings or a trainer; choose another --run"
            );
            cursor = page.next;
            if cursor.is_none() {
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
    let mut unanswered = reset_observation;
    for step in steps {
        // A step that the server refused is logged again when it is sent again.
        if let (Some(observation), Some(report)) = (unanswered, step.report) {
            replies.push((observation, report));
        }
        unanswered = step.observation;
    }
    replies
}
