//! Signs that a model and its endpoint are not set up as the screening assumes. A score would then measure that.

use serde_json::Value;

use super::completion::Completion;
use super::native::split_thinking;
use crate::text::inside_fence;

/// How chat templates mark reasoning.
const THINKING_MARKS: [&str; 6] =
    ["<think>", "</think>", "<thinking>", "[THINK]", "◁think▷", "<|channel|>analysis"];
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
        "the model's tool calls arrive as text in `content`. Serve it with a tool parser: vLLM needs --enable-auto-tool-choice and --tool-call-parser, and llama.cpp --jinja"
    )]
    UnparsedCalls,
    #[error(
        "the endpoint truncates prompts: it read {read} tokens of one that has at least {least}. Give it a context window above --context-tokens, for Ollama with OLLAMA_CONTEXT_LENGTH. If it has one, check --tokenizer"
    )]
    Truncated { read: u32, least: u32 },
    #[error(
        "the endpoint reports no usage, so tokens cannot be counted. Name a tokenizer.json or a model on the Hub with --tokenizer"
    )]
    NoUsage,
}

/// For a screening by the Arena's rules.
pub fn check_json_reply(Completion { text, tool_calls, .. }: &Completion) -> Result<(), Mismatch> {
    if !tool_calls.is_empty() {
        return Err(Mismatch::NativeCalls);
    }
    // A mark inside an action, whole or broken, is only text.
    if text.trim_start().starts_with('{') {
        return Ok(());
    }
    if has_call_mark(text) {
        return Err(Mismatch::NativeCalls);
    }
    if THINKING_MARKS.iter().any(|mark| text.contains(mark)) { Err(Mismatch::Thinking) } else { Ok(()) }
}

pub fn has_call_mark(text: &str) -> bool {
    CALL_MARKS.iter().any(|mark| text.contains(mark))
}

/// Whether `text` holds a sound call, which an endpoint with a parser would have taken out.
pub fn holds_unparsed_call(text: &str) -> bool {
    let (_, text) = split_thinking(text);
    let first_object = |text: &str| {
        let from_brace = &text[text.find('{')?..];
        serde_json::Deserializer::from_str(from_brace).into_iter::<Value>().next()?.ok()
    };
    if has_call_mark(text) {
        return text.contains("</function>") || text.contains("</arg_value>") || first_object(text).is_some();
    }
    // Llama's calls have no mark.
    let bare: Value = serde_json::from_str(inside_fence(text).unwrap_or(text)).unwrap_or_default();
    bare["name"].is_string() && (bare["parameters"].is_object() || bare["arguments"].is_object())
}
