//! Counts an episode's tokens against its budgets, by the model's tokenizer or else by the endpoint's usage.

use anyhow::Result;

use super::TokenCounter;
use super::completion::Completion;
use super::mismatch::Mismatch;

/// What a chat template puts around a message. This is ChatML's count; others are within a few tokens.
pub const FRAME_TOKENS: u32 = 5;
/// A template may write the last turn a little longer than the earlier ones.
const TEMPLATE_SLACK: u32 = 32;

#[derive(Clone, Copy, Default)]
pub struct Budgets {
    /// The model's replies, and every observation after the first.
    pub completion: u32,
    /// The whole conversation.
    pub context: u32,
}

pub struct Ledger<'a> {
    tokenizer: Option<&'a TokenCounter>,
    /// Without a tokenizer, what the model has yet to answer is in here as the least that it can be.
    pub spent: Budgets,
    has_reply: bool,
    /// The fewest tokens that the model can have been shown, its own replies aside.
    least_shown: u32,
    /// The same for the tools.
    least_of_tools: u32,
    last_prompt: Option<Prompt>,
}

#[derive(Clone, Copy)]
struct Prompt {
    /// By the endpoint's count.
    read: u32,
    least_shown: u32,
    /// The reasoning that was sent back up to its reply, which a template may drop at any later turn.
    droppable: u32,
}

impl<'a> Ledger<'a> {
    pub fn new(tokenizer: Option<&'a TokenCounter>) -> Self {
        Self {
            tokenizer,
            spent: Budgets::default(),
            has_reply: false,
            least_shown: 0,
            least_of_tools: 0,
            last_prompt: None,
        }
    }

    fn count(&self, text: &str) -> Result<u32> {
        self.tokenizer.map_or_else(|| Ok(count_words(text)), |tokenizer| tokenizer.count(text))
    }

    pub fn add_tools(&mut self, schemas: &str) -> Result<()> {
        self.spent.context += self.count(schemas)?;
        // Some templates write them far shorter than their JSON.
        self.least_of_tools = count_words(schemas) * 3 / 4;
        Ok(())
    }

    /// For a model that has made no call yet, and so may never have seen its tools.
    pub fn check_tools_shown(&self, completion: &Completion) -> Result<(), Mismatch> {
        let least = self.least_shown + self.least_of_tools;
        match completion.prompt_tokens {
            Some(read) if (self.least_shown..least).contains(&read) => {
                Err(Mismatch::ToolsNotShown { read, least })
            }
            _ => Ok(()),
        }
    }

    /// Adds a message that the model is shown.
    pub fn add_shown(&mut self, text: &str) -> Result<()> {
        let tokens = self.count(text)?;
        // The margin is for a tokenizer that is near the model's, and not its own.
        self.least_shown += tokens - tokens / 4;
        self.spent.context = self.spent.context.saturating_add(tokens + FRAME_TOKENS);
        if self.has_reply {
            self.spent.completion = self.spent.completion.saturating_add(tokens + FRAME_TOKENS);
        }
        Ok(())
    }

    /// Adds a reply that is in the log, with the totals after it.
    pub fn add_paid_reply(&mut self, spent: Budgets) {
        (self.spent, self.has_reply) = (spent, true);
    }

    /// `repeats_reasoning` says whether later requests hold the reply's reasoning.
    pub fn add_reply(&mut self, completion: &Completion, repeats_reasoning: bool) -> Result<()> {
        // The endpoint's count includes the token that ends the turn, which is part of the frame.
        let reported = completion.tokens.unwrap_or(0).saturating_sub(1);
        let tokens = match (self.tokenizer, completion.prompt_tokens) {
            (Some(tokenizer), _) => tokenizer.count(&completion.written())?.max(reported),
            (None, Some(prompt_tokens)) if completion.tokens.is_some() => {
                if self.has_reply {
                    let uncounted = prompt_tokens.saturating_sub(self.spent.context);
                    self.spent.completion = self.spent.completion.saturating_add(uncounted);
                }
                self.spent.context = prompt_tokens;
                reported
            }
            // These came as errors, which have no usage.
            (None, _) if completion.is_refused_call || (completion.is_cut && completion.tokens.is_some()) => {
                reported
            }
            (None, _) => return Err(Mismatch::NoUsage.into()),
        };
        if let Some(read) = completion.prompt_tokens {
            self.check_whole(read, if repeats_reasoning { tokens } else { 0 })?;
        }
        let tokens = tokens.saturating_add(FRAME_TOKENS);
        self.spent.completion = self.spent.completion.saturating_add(tokens);
        self.spent.context = self.spent.context.saturating_add(tokens);
        self.has_reply = true;
        Ok(())
    }

    /// A truncated prompt is shorter than its text can be, or has not grown with the conversation.
    fn check_whole(&mut self, read: u32, reasoning_tokens: u32) -> Result<(), Mismatch> {
        let least_grown = self.last_prompt.map_or(0, |last| {
            let grown = last.read.saturating_add(self.least_shown - last.least_shown);
            let is_stuck = read == last.read && last.droppable == 0;
            if is_stuck {
                grown.max(read.saturating_add(1))
            } else {
                grown.saturating_sub(last.droppable).saturating_sub(TEMPLATE_SLACK)
            }
        });
        let least = self.least_shown.max(least_grown);
        let droppable = self.last_prompt.map_or(0, |last| last.droppable).saturating_add(reasoning_tokens);
        self.last_prompt = Some(Prompt { read, least_shown: self.least_shown, droppable });
        if read < least { Err(Mismatch::Truncated { read, least }) } else { Ok(()) }
    }
}

/// A tokenizer takes at least one token for a word or a number.
fn count_words(text: &str) -> u32 {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).count() as u32
}
