//! Signs that a model and its endpoint are not set up as the screening assumes. A score would then measure that.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::completion::Completion;
use super::native::split_thinking;
use crate::text::{inside_fence, pattern};

/// How chat templates mark reasoning.
const THINKING_MARKS: [&str; 5] = ["<think>", "<thinking>", "[THINK]", "◁think▷", "<|channel|>analysis"];
/// How they mark a call.
const CALL_MARKS: [&str; 7] = [
    "<tool_call>",
    "<function=",
    "[TOOL_CALLS]",
    "<|python_tag|>",
    "<|tool_call",
    "<｜tool▁call",
    "to=functions.",
];

#[derive(Debug, thiserror::Error)]
pub enum Mismatch {
    #[error(
        "the model thinks inside `content`, so no reply is bare JSON. Serve it with a reasoning parser, turn thinking off with --extra '{{\"chat_template_kwargs\": {{\"enable_thinking\": false}}}}', or pass --calls native"
    )]
    Thinking,
    #[error(
        "the model makes native tool calls, and the Arena's rules take only JSON replies. Pass --calls native"
    )]
    NativeCalls,
    #[error(
        "the model's tool calls arrive as text in `content`. Serve it with a tool parser: vLLM needs --enable-auto-tool-choice and --tool-call-parser, and llama.cpp --jinja. If it has one, the model cannot write what that reads"
    )]
    UnparsedCalls,
    #[error(
        "the endpoint truncates prompts: it read {read} tokens of one that has at least {least}. Give it a context window above --context-tokens, for Ollama with OLLAMA_CONTEXT_LENGTH. If it has one, check --tokenizer, and pin a router to one provider"
    )]
    Truncated { read: u32, least: u32 },
    #[error(
        "the endpoint does not show the model its tools: it read {read} tokens, and the prompt with them has at least {least}. Serve the model with a chat template that takes tools, and a context window above --context-tokens"
    )]
    ToolsNotShown { read: u32, least: u32 },
    #[error(
        "the endpoint reports no usage, so tokens cannot be counted. Name a tokenizer.json or a model on the Hub with --tokenizer"
    )]
    NoUsage,
}

/// For a screening by the Arena's rules.
pub fn check_json_reply(
    Completion { text, tool_calls, is_refused_call, .. }: &Completion,
) -> Result<(), Mismatch> {
    let is_action = |text: &str| text.trim_start().starts_with('{');
    if *is_refused_call || !tool_calls.is_empty() {
        return Err(Mismatch::NativeCalls);
    }
    // A mark inside an action, whole or broken, is only text.
    if is_action(text) {
        return Ok(());
    }
    if has_call_mark(text) {
        return Err(Mismatch::NativeCalls);
    }
    let (_, after_thinking) = split_thinking(text);
    let thinks = is_action(after_thinking) || THINKING_MARKS.iter().any(|mark| text.contains(mark));
    if thinks { Err(Mismatch::Thinking) } else { Ok(()) }
}

fn has_call_mark(text: &str) -> bool {
    CALL_MARKS.iter().any(|mark| text.contains(mark))
}

/// Whether `text` holds a call, whole or broken, that the endpoint has not parsed.
pub fn holds_call(text: &str) -> bool {
    // Llama's calls have no mark. They are bare JSON, or a list as in Python.
    static PYTHONIC: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\A\s*\[\w+\(.*\)\]\s*\z"));
    let (_, text) = split_thinking(text);
    let bare: Value = serde_json::from_str(inside_fence(text).unwrap_or(text)).unwrap_or_default();
    let is_bare =
        bare["name"].is_string() && (bare["parameters"].is_object() || bare["arguments"].is_object());
    is_bare || has_call_mark(text) || PYTHONIC.is_match(text)
}
