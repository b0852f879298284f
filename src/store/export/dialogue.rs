//! An episode's steps as a conversation, with only the turns that the model wrote.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::episode::{Action, Toolbox};
use crate::interface::{Dialect, Interface, mcp, native, system_prompt};
use crate::store::{ModelReport, StepRow};
use crate::task::{END_EPISODE, ToolCall};

/// What was sent and received in an episode.
pub struct Dialogue<'a> {
    pub dialect: &'static dyn Dialect,
    pub first: &'a Value,
    pub steps: &'a [StepRow],
}

/// An episode as a model with native tools would have had it.
pub struct Conversation {
    pub task: String,
    pub turns: Vec<Turn>,
    /// How many steps it lacks.
    pub left_out: usize,
}

pub struct Turn {
    pub time: Timestamp,
    pub text: String,
    pub reasoning: Option<String>,
    pub calls: Vec<AnsweredCall>,
}

pub struct AnsweredCall {
    pub id: String,
    pub call: ToolCall,
    pub output: String,
}

/// A step that took effect.
struct Exchange<'a> {
    step: &'a StepRow,
    action: &'a Value,
    observation: &'a Value,
    report: ModelReport,
}

impl Dialogue<'_> {
    fn is_native(&self) -> bool {
        self.first["tools"].is_array()
    }

    fn is_of_tools(&self) -> bool {
        self.dialect.name() == Interface::Tools.name()
    }

    fn exchanges(&self) -> impl Iterator<Item = Exchange<'_>> {
        self.steps.iter().filter_map(|step| {
            let action = step.action.as_ref().filter(|action| !mcp::is_list_tools(action))?;
            let report = step.report.clone().unwrap_or_default();
            Some(Exchange { step, action, observation: step.observation.as_ref()?, report })
        })
    }

    /// Whether the agent was shown the plain names of tools that had drawn others, as a client of MCP is.
    pub fn calls_by_plain_names(&self, toolbox: &Toolbox) -> bool {
        let mut actions = self.steps.iter().filter_map(|step| step.action.as_ref());
        toolbox.has_drawn_names()
            && actions.any(|action| mcp::is_list_tools(action) || mcp::is_call_tool(action))
    }

    /// Observations as the user's turns and actions as the assistant's, and how many steps that lacks.
    pub fn as_chat(&self) -> Option<(Vec<Value>, usize)> {
        let message = |role: &str, content: String| json!({"role": role, "content": content});
        let system = system_prompt(&self.dialect.schemas().action);
        let mut messages = vec![message("system", system), message("user", self.first.to_string())];
        let mut left_out = 0;
        for Exchange { action, observation, report, .. } in self.exchanges() {
            let call = self.dialect.logged_call(action);
            // No model is told of this tool, so it was the driver's unless the model's own reply is at hand.
            let is_ending = call.as_ref().is_some_and(|call| call.tool == END_EPISODE);
            let written = match (report.reply.filter(|_| !self.is_native()), call) {
                _ if report.cutoff.is_some() => None,
                (reply, _) if is_ending => reply,
                // The system turn asks for `{tool, args}`.
                (_, call) if native::is_call(action) && self.is_of_tools() => {
                    call.map(|call| json!(call).to_string())
                }
                _ => Some(action.to_string()),
            };
            match written {
                Some(text) => {
                    messages.extend([message("assistant", text), message("user", observation.to_string())])
                }
                None => left_out += 1,
            }
        }
        // Nothing answers the last observation.
        messages.pop();
        (messages.len() > 1).then_some((messages, left_out))
    }

    /// `None` if the model wrote no turn.
    pub fn as_conversation(&self) -> Option<Conversation> {
        let (mut turns, mut left_out) = (Vec::<Turn>::new(), 0);
        for Exchange { step, action, observation, report } in self.exchanges() {
            if report.cutoff.is_some() {
                left_out += 1;
                continue;
            }
            if !report.same_turn || turns.is_empty() {
                // Without native tools, the reply is the action itself.
                let text = report.reply.filter(|_| self.is_native()).unwrap_or_default();
                turns.push(Turn {
                    time: step.started_at,
                    text,
                    reasoning: report.reasoning,
                    calls: Vec::new(),
                });
            }
            match self.read_call(action) {
                Some(call) => {
                    // Mistral's templates take only ids of nine letters and digits.
                    let id = format!("call{:05}", step.number);
                    let (output, _) = self.dialect.logged_output(observation);
                    turns.last_mut()?.calls.push(AnsweredCall { id, call, output });
                }
                None => left_out += 1,
            }
        }
        turns.retain(|turn| !turn.calls.is_empty() || !turn.text.is_empty());
        let task = self.dialect.logged_task(self.first)?;
        (!turns.is_empty()).then_some(Conversation { task, turns, left_out })
    }

    fn read_call(&self, action: &Value) -> Option<ToolCall> {
        let (Action::Call(mut call) | Action::PlainCall(mut call)) = self.dialect.read_action(action) else {
            return None;
        };
        if !self.is_of_tools() {
            // The other formats fill in every field.
            call.args.retain(|_, value| !value.is_null());
        }
        (call.tool != END_EPISODE).then_some(call)
    }
}

impl Conversation {
    /// As Hugging Face's chat templates take them, with each call's arguments as an object.
    pub fn messages(&self) -> Vec<Value> {
        let mut messages = vec![json!({"role": "user", "content": self.task})];
        for Turn { text, reasoning, calls, .. } in &self.turns {
            let mut message = json!({"role": "assistant", "content": text});
            if let Some(reasoning) = reasoning {
                message["reasoning_content"] = json!(reasoning);
            }
            if !calls.is_empty() {
                let written = |AnsweredCall { id, call, .. }: &AnsweredCall| json!({"id": id, "type": "function", "function": {"name": call.tool, "arguments": call.args}});
                message["tool_calls"] = calls.iter().map(written).collect();
            }
            messages.push(message);
            for AnsweredCall { id, call, output } in calls {
                messages
                    .push(json!({"role": "tool", "tool_call_id": id, "name": call.tool, "content": output}));
            }
        }
        messages
    }
}
