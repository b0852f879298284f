//! One episode: the conversation, its budgets and its ending.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::endpoint::Completion;
use super::progress::PaidReply;
use super::rules::read_reply;
use super::{Endpoint, Stopped, TokenCounter};
use crate::interface::Interface;
use crate::interface::{finish_action, system_prompt};
use crate::remote::{Observed, Refused, Remote};
use crate::store::{Cutoff, ModelReport};
use crate::text::clip;

/// What a chat template puts around a message. This is ChatML's count; others are within a few tokens.
const FRAME_TOKENS: u32 = 5;
/// Even as JSON escapes, these two fit in one message to the server.
const MAX_REFUSED_REPLY_CHARS: usize = 100_000;
const MAX_REASONING_CHARS: usize = 50_000;

#[derive(Clone, Copy)]
pub struct Budgets {
    /// The model's replies, and every observation after the first.
    pub completion: u32,
    /// The whole conversation.
    pub context: u32,
}

pub struct Player<'a> {
    pub remote: &'a Remote,
    pub endpoint: Endpoint,
    pub tokens: TokenCounter,
    pub interface: Interface,
    pub action_schema: Value,
    pub budgets: Budgets,
    pub stop: &'a CancellationToken,
}

impl Player<'_> {
    /// An error leaves the episode without a reward. `paid` is played before the model is asked.
    pub async fn play(&self, reset: &Value, paid: Vec<PaidReply>) -> Result<()> {
        let started = self.stop.run_until_cancelled(self.remote.start(self.interface, None, reset));
        let (session, first) = started.await.ok_or(Stopped)??;
        let played = self.converse(&session, first.observation, paid).await;
        // If this fails, the session idles out.
        let _ = self.remote.close(&session).await;
        played
    }

    async fn converse(&self, session: &str, mut observation: Value, mut paid: Vec<PaidReply>) -> Result<()> {
        let message = |role: &str, content: &str| json!({"role": role, "content": content});
        let system = system_prompt(&self.action_schema);
        let mut messages = vec![message("system", &system)];
        let mut spent = Budgets { completion: 0, context: self.tokens.count(&system)? + FRAME_TOKENS };
        paid.reverse();
        loop {
            let shown = observation.to_string();
            let tokens = self.tokens.count(&shown)? + FRAME_TOKENS;
            spent.context += tokens;
            spent.completion += if messages.len() > 1 { tokens } else { 0 };
            messages.push(message("user", &shown));
            let mut report = match paid.pop() {
                Some((answered, report)) if answered == observation => report,
                // As when a script printed the time: the later replies belong to another conversation.
                _ => {
                    paid.clear();
                    self.ask(&messages, spent).await?
                }
            };
            let observed = self.act(session, &mut report).await?;
            if observed.done {
                return Ok(());
            }
            ensure!(report.cutoff.is_none(), "the finishing action did not end the episode");
            messages.push(message("assistant", &report.reply.unwrap_or_default()));
            spent = Budgets { completion: report.completion_tokens, context: report.context_tokens };
            observation = observed.observation;
        }
    }

    async fn ask(&self, messages: &[Value], spent: Budgets) -> Result<ModelReport> {
        let (room, budget) = [
            (self.budgets.completion.saturating_sub(spent.completion), "completion"),
            (self.budgets.context.saturating_sub(spent.context), "context"),
        ]
        .into_iter()
        .min()
        .unwrap_or_default();
        let mut report = ModelReport {
            completion_tokens: spent.completion,
            context_tokens: spent.context,
            ..ModelReport::default()
        };
        if room <= FRAME_TOKENS {
            cut_off(&mut report, Cutoff::OutOfTokens, format!("the observation used up the {budget} budget"));
            return Ok(report);
        }
        let Completion { text, reasoning, tokens, is_cut } =
            self.endpoint.complete(messages, room - FRAME_TOKENS).await?;
        let counted =
            self.tokens.count(&text)? + self.tokens.count(reasoning.as_deref().unwrap_or_default())?;
        // The endpoint's count includes the token that ends the turn, which is part of the frame.
        let tokens = counted.max(tokens.unwrap_or(0).saturating_sub(1)).saturating_add(FRAME_TOKENS);
        report.completion_tokens = spent.completion.saturating_add(tokens);
        report.context_tokens = spent.context.saturating_add(tokens);
        report.reply = Some(text);
        report.reasoning = reasoning.map(|text| clip(&text, MAX_REASONING_CHARS));
        if is_cut || tokens > room {
            cut_off(&mut report, Cutoff::OutOfTokens, "the reply ran out of tokens".into());
        }
        Ok(report)
    }

    /// Sends the reply's action or, where it has none, the finishing one.
    async fn act(&self, session: &str, report: &mut ModelReport) -> Result<Observed> {
        if let (Some(reply), None) = (&report.reply, report.cutoff) {
            let fault = match read_reply(reply, self.interface, &self.action_schema) {
                Err(fault) => fault,
                Ok(action) => match self.remote.act(session, &action, Some(report)).await {
                    // Too long or too deep. A model must not be able to turn a failure into a lost episode.
                    Err(error) => match error.downcast_ref::<Refused>().filter(|it| it.is_unreadable()) {
                        Some(refused) => format!("the server cannot read the action: {}", refused.detail),
                        None => return Err(error),
                    },
                    observed => return observed,
                },
            };
            cut_off(report, Cutoff::MalformedReply, fault);
        }
        self.remote.act(session, &finish_action(self.interface), Some(report)).await
    }
}

fn cut_off(report: &mut ModelReport, cutoff: Cutoff, detail: String) {
    report.reply = report.reply.take().map(|reply| clip(&reply, MAX_REFUSED_REPLY_CHARS));
    (report.cutoff, report.detail) = (Some(cutoff), Some(detail));
}
