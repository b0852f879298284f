//! The messages that a model is sent in one episode.

use anyhow::Result;
use serde_json::{Value, json};

use super::TokenCounter;
use super::ledger::Ledger;
use super::native;
use crate::interface::system_prompt;
use crate::store::ModelReport;
use crate::text::text_of;

pub struct Chat<'a> {
    pub messages: Vec<Value>,
    /// The function schemas, if the calls are native.
    pub tools: Option<Value>,
    pub ledger: Ledger<'a>,
    /// The observations since the model's last turn.
    pub unanswered: Vec<Value>,
}

impl<'a> Chat<'a> {
    pub fn open(first: Value, action_schema: &Value, tokenizer: Option<&'a TokenCounter>) -> Result<Self> {
        let tools = first.get("tools").cloned();
        let mut chat =
            Self { messages: Vec::new(), tools, ledger: Ledger::new(tokenizer), unanswered: Vec::new() };
        if let Some(tools) = &chat.tools {
            chat.ledger.add_tools(&tools.to_string())?;
            chat.show(json!({"role": "user"}), text_of(&first["output"]))?;
        } else {
            chat.show(json!({"role": "system"}), system_prompt(action_schema))?;
            chat.show(json!({"role": "user"}), first.to_string())?;
        }
        chat.unanswered.push(first);
        Ok(chat)
    }

    /// Adds a turn of the model's, and an observation for each of its actions.
    pub fn add_turn(&mut self, report: ModelReport, observations: Vec<Value>) -> Result<()> {
        if let Some(message) = report.message {
            self.messages.push(native::fit_to_send(message.clone()));
            for (call, observation) in native::calls_of(&message).iter().zip(&observations) {
                self.show(
                    json!({"role": "tool", "tool_call_id": call["id"]}),
                    text_of(&observation["output"]),
                )?;
            }
        } else {
            self.messages.push(json!({"role": "assistant", "content": report.reply}));
            for observation in &observations {
                self.show(json!({"role": "user"}), observation.to_string())?;
            }
        }
        self.unanswered = observations;
        Ok(())
    }

    fn show(&mut self, mut message: Value, content: String) -> Result<()> {
        self.ledger.add_shown(&content)?;
        message["content"] = content.into();
        self.messages.push(message);
        Ok(())
    }
}
