//! One episode: the model's turns, its budgets and its ending.

use std::cell::Cell;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::chat::Chat;
use super::completion::Completion;
use super::ledger::{Budgets, FRAME_TOKENS};
use super::mismatch::{self, Mismatch};
use super::progress::PaidReply;
use super::rules::read_reply;
use super::{Endpoint, Stopped, TokenCounter, native};
use crate::interface::{Calls, Interface, MAX_MESSAGE_BYTES, finish_action};
use crate::remote::Remote;
use crate::store::{Cutoff, ModelReport};
use crate::task::ToolCall;
use crate::text::clip;

/// Even as JSON escapes, these two fit in one message to the server.
const MAX_REFUSED_REPLY_CHARS: usize = 100_000;
const MAX_REASONING_CHARS: usize = 50_000;
/// How often a model is asked again, to tell a botched call from an endpoint that parses none.
const PARSER_PROBES: u32 = 3;
const UNPARSED_CALL: &str = "the reply has a call that the endpoint could not parse";
const UNSENDABLE: &str =
    "the server cannot read the action, which is over 1 MiB with its reply, or nested too deep";

pub struct Player<'a> {
    pub remote: &'a Remote,
    pub endpoint: Endpoint,
    /// Without one, the endpoint's own counts serve.
    pub tokens: Option<TokenCounter>,
    pub interface: Interface,
    pub calls: Calls,
    /// Once the endpoint has parsed a call, one that it leaves as text is the model's fault.
    pub has_seen_calls: Cell<bool>,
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

    async fn converse(&self, session: &str, first: Value, mut paid: Vec<PaidReply>) -> Result<()> {
        let mut chat = Chat::open(first, &self.action_schema, self.tokens.as_ref())?;
        ensure!(
            Calls::of(chat.tools.is_some()) == self.calls,
            "the server is too old for native calls; upgrade it"
        );
        paid.reverse();
        loop {
            let mut report = match paid.pop() {
                Some((answered, report)) if answered == chat.unanswered => {
                    let (completion, context) =
                        report.completion_tokens.zip(report.context_tokens).unwrap_or_default();
                    chat.ledger.add_paid_reply(Budgets { completion, context });
                    report
                }
                // As when a script printed the time: the later replies belong to another conversation.
                _ => {
                    paid.clear();
                    self.ask(&mut chat).await?
                }
            };
            let mut observations = Vec::new();
            for action in self.actions_of(&mut report) {
                let sent = if observations.is_empty() { report.clone() } else { rest_of_turn(&report) };
                let observed = self.remote.act(session, &action, Some(&sent)).await?;
                if observed.done {
                    return Ok(());
                }
                observations.push(observed.observation);
            }
            ensure!(report.cutoff.is_none(), "the finishing action did not end the episode");
            chat.add_turn(report, observations)?;
        }
    }

    async fn ask(&self, chat: &mut Chat<'_>) -> Result<ModelReport> {
        let spent = chat.ledger.spent;
        let (room, budget) = [
            (self.budgets.completion.saturating_sub(spent.completion), "completion"),
            (self.budgets.context.saturating_sub(spent.context), "context"),
        ]
        .into_iter()
        .min()
        .unwrap_or_default();
        if room <= FRAME_TOKENS {
            let mut report = report_of(spent);
            cut_off(&mut report, Cutoff::OutOfTokens, format!("the observation used up the {budget} budget"));
            return Ok(report);
        }
        let completion =
            self.endpoint.complete(&chat.messages, chat.tools.as_ref(), room - FRAME_TOKENS).await?;
        self.check_set_up(chat, &completion, room - FRAME_TOKENS).await?;
        let (thinking, text) = match self.calls {
            Calls::Json => (None, completion.text.as_str()),
            Calls::Native => native::split_thinking(&completion.text),
        };
        let reasoning = completion.reasoning.as_deref().or(thinking).filter(|text| !text.is_empty());
        chat.ledger.add_reply(&completion, self.calls == Calls::Native && reasoning.is_some())?;
        let spent = chat.ledger.spent;
        let mut report = ModelReport {
            reply: Some(text.to_owned()),
            reasoning: reasoning.map(|text| clip(text, MAX_REASONING_CHARS)),
            message: (self.calls == Calls::Native)
                .then(|| native::message_of(&completion, chat.messages.len())),
            ..report_of(spent)
        };
        if completion.is_cut
            || spent.completion > self.budgets.completion
            || spent.context > self.budgets.context
        {
            cut_off(&mut report, Cutoff::OutOfTokens, "the reply ran out of tokens".into());
        } else if completion.is_refused_call {
            cut_off(&mut report, Cutoff::MalformedReply, UNPARSED_CALL.into());
        }
        Ok(report)
    }

    async fn check_set_up(&self, chat: &Chat<'_>, completion: &Completion, room: u32) -> Result<()> {
        if self.calls == Calls::Json {
            return Ok(mismatch::check_json_reply(completion)?);
        }
        if self.parses_calls(completion) {
            return Ok(());
        }
        chat.ledger.check_tools_shown(completion)?;
        if completion.is_cut || !mismatch::holds_call(&completion.text) {
            return Ok(());
        }
        // These replies are thrown away, so the model gains nothing by them.
        for _ in 0..PARSER_PROBES {
            if self.parses_calls(&self.endpoint.complete(&chat.messages, chat.tools.as_ref(), room).await?) {
                return Ok(());
            }
        }
        Err(Mismatch::UnparsedCalls.into())
    }

    /// Whether this reply or an earlier one shows that the endpoint has a tool parser.
    fn parses_calls(&self, completion: &Completion) -> bool {
        let has_calls = completion.is_refused_call || !completion.tool_calls.is_empty();
        self.has_seen_calls.update(|has_seen| has_seen || has_calls);
        self.has_seen_calls.get()
    }

    /// The reply's actions or, where it has none, the finishing one.
    fn actions_of(&self, report: &mut ModelReport) -> Vec<Value> {
        if report.cutoff.is_none() {
            match self.read(report) {
                Ok(actions) if actions.iter().all(|action| server_can_read(action, report)) => {
                    return actions;
                }
                Ok(_) => cut_off(report, Cutoff::MalformedReply, UNSENDABLE.into()),
                Err(fault) => cut_off(report, Cutoff::MalformedReply, fault),
            }
        }
        vec![if self.calls == Calls::Native {
            json!(ToolCall::end_episode())
        } else {
            finish_action(self.interface)
        }]
    }

    fn read(&self, report: &ModelReport) -> Result<Vec<Value>, String> {
        let reply = report.reply.as_deref().unwrap_or_default();
        match report.message.as_ref().map(native::calls_of) {
            None => Ok(vec![read_reply(reply, self.interface, &self.action_schema)?]),
            Some([]) if mismatch::holds_call(reply) => Err(UNPARSED_CALL.into()),
            // This is how a model with native tools says that it has finished.
            Some([]) => Ok(vec![json!(ToolCall::end_episode())]),
            Some(calls) => Ok(calls.iter().map(native::action_of).collect()),
        }
    }
}

fn report_of(Budgets { completion, context }: Budgets) -> ModelReport {
    ModelReport {
        completion_tokens: Some(completion),
        context_tokens: Some(context),
        ..ModelReport::default()
    }
}

/// The report of a turn's second call, and of any later one.
fn rest_of_turn(&ModelReport { completion_tokens, context_tokens, .. }: &ModelReport) -> ModelReport {
    ModelReport { completion_tokens, context_tokens, same_turn: true, ..ModelReport::default() }
}

/// Of a step that it cannot read, the server would lose the report, and the episode its cause.
fn server_can_read(action: &Value, report: &ModelReport) -> bool {
    let body = json!({"action": action, "report": report}).to_string();
    // A transcript holds the step three levels deeper, and a resumed screening reads that.
    body.len() <= MAX_MESSAGE_BYTES && serde_json::from_str::<Value>(&format!("[[[{body}]]]")).is_ok()
}

fn cut_off(report: &mut ModelReport, cutoff: Cutoff, detail: String) {
    let mut reply = report.reply.take();
    if let (Some(reply), Some(message)) = (&mut reply, report.message.take()) {
        reply.extend(native::calls_of(&message).iter().map(|call| native::action_of(call).to_string()));
    }
    report.reply = reply.map(|reply| clip(&reply, MAX_REFUSED_REPLY_CHARS));
    (report.cutoff, report.detail) = (Some(cutoff), Some(detail));
}
