//! How far a submission has come: admission, training, the score.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::client::{Arena, Failure};
use super::fields::{items, text};

/// The Arena's two records, as it sent them.
#[derive(Serialize)]
pub struct Progress {
    pub submission: Value,
    /// Null until training is queued.
    pub run: Value,
}

impl Progress {
    /// `None` if the account has no such submission.
    pub async fn fetch(arena: &Arena, id: &str) -> Result<Option<Self>, Failure> {
        let Some(submission) = arena.submission(id).await? else { return Ok(None) };
        let run = arena.run(submission["run"]["run_id"].as_str().unwrap_or_default()).await?;
        Ok(Some(Self { submission, run: run.unwrap_or_default() }))
    }

    pub fn is_over(&self) -> bool {
        self.submission["state"] == "done" || self.has_failed()
    }

    /// Whether it has ended without a score.
    pub fn has_failed(&self) -> bool {
        let is_failure = |record: &Value| {
            ["rejected", "failed", "cancelled"].iter().any(|&state| record["state"] == state)
        };
        let is_evaluated =
            self.submission["state"] == "evaluating" || self.evaluation()["solved"].is_number();
        is_failure(&self.submission)
            || is_failure(self.evaluation())
            || (is_failure(&self.run) && !is_evaluated)
    }

    fn evaluation(&self) -> &Value {
        self.run.get("evaluation").filter(|found| !found.is_null()).unwrap_or(&self.submission["evaluation"])
    }

    fn admission(&self) -> Vec<(&'static str, String)> {
        let Self { submission, .. } = self;
        let (report, slot) = (&submission["report"], &submission["slot"]);
        let mut lines = vec![("error", text(&submission["error_code"]))];
        let failed = items(&report["checks"]).iter().filter(|check| check["status"] == "fail");
        lines.extend(
            failed.map(|check| ("failed check", join([text(&check["name"]), text(&check["task_id"])]))),
        );
        lines.extend(
            ["errors", "error_details"]
                .iter()
                .flat_map(|key| items(&report[key]))
                .map(|error| ("cause", text(error))),
        );
        let remedy = match submission["error_origin"].as_str() {
            Some("author") => {
                "the fault is the submission's; mend it, run deskgym arena check, and send a new pack"
            }
            Some("platform") => {
                "the fault is the Arena's and costs no slot; pack into another folder and send that"
            }
            _ => "",
        };
        let ends =
            slot["window_ends_at"].as_f64().and_then(|seconds| Timestamp::from_second(seconds as i64).ok());
        let next =
            ends.filter(|_| slot["state"] != "returned").map(|time| format!("the next opens at {time}"));
        lines.extend([
            ("remedy", remedy.into()),
            ("slot", join([text(&slot["state"]), next.unwrap_or_default()])),
        ]);
        lines
    }

    fn training(&self) -> Vec<(&'static str, String)> {
        let Self { submission, run } = self;
        let steps = run["policy_version"].as_u64().map(|steps| format!("step {steps}"));
        let retries = run["group_retries"].as_u64().filter(|&count| count > 0).map(|count| count.to_string());
        vec![
            ("training", join([text(&run["state"]), steps.unwrap_or_default(), text(&run["error_code"])])),
            ("group retries", join([retries.unwrap_or_default(), text(&run["last_group_error"])])),
            ("dashboard", text(&submission["run"]["dashboard"])),
        ]
    }

    fn score(&self) -> Vec<(&'static str, String)> {
        let evaluation = self.evaluation();
        let solved = |part: &Value| format!("{} of {}", text(&part["solved"]), text(&part["total"]));
        let mut lines = vec![("evaluation", text(&evaluation["state"]))];
        if evaluation["solved"].is_number() {
            let delta =
                evaluation["delta"].as_f64().map(|delta| format!("{delta:+} against the untrained model"));
            lines.push(("score", join([solved(evaluation), delta.unwrap_or_default()])));
            let domains = evaluation["scores"].as_object().into_iter().flatten();
            lines.extend(
                domains.map(|(domain, part)| {
                    ("", format!("{} {}", solved(part), text(&domain.as_str().into())))
                }),
            );
        }
        lines
    }
}

impl fmt::Display for Progress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}: {}",
            text(&self.submission["submission_id"]),
            text(&self.submission["state"])
        )?;
        let lines = [self.admission(), self.training(), self.score()].concat();
        let mut filled = lines.iter().filter(|(_, said)| !said.is_empty());
        filled.try_for_each(|(label, said)| write!(formatter, "\n  {label:<14} {said}"))
    }
}

fn join(parts: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(", ")
}
