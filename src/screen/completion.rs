//! One reply of a chat endpoint.

use serde_json::{Map, Value, json};

/// Where endpoints put a model's reasoning. Some refuse a later request that does not bring it back.
const REASONING_FIELDS: [&str; 3] = ["reasoning_content", "reasoning", "reasoning_details"];

#[derive(Default)]
pub struct Completion {
    pub text: String,
    pub reasoning: Option<String>,
    pub tool_calls: Vec<Value>,
    /// The fields that held the reasoning, as they came.
    pub reasoning_fields: Map<String, Value>,
    /// By the endpoint's count, which alone knows of reasoning that it hides.
    pub tokens: Option<u32>,
    pub prompt_tokens: Option<u32>,
    /// It ran into the limit that the request set.
    pub is_cut: bool,
    /// The endpoint could not parse the model's call, and `text` is its error.
    pub is_refused_call: bool,
}

impl Completion {
    /// `None` where the body holds no reply: routers report a provider's failure with status 200.
    pub fn read(body: &Value) -> Option<Self> {
        let choice = &body["choices"][0];
        let (message, finish_reason) = (choice["message"].as_object()?, choice["finish_reason"].as_str());
        let text =
            |field: &str| message.get(field)?.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let tokens = |field: &str| whole_number(body["usage"].get(field)).filter(|&tokens| tokens > 0);
        let mut reasoning_fields = message.clone();
        reasoning_fields
            .retain(|field, value| REASONING_FIELDS.contains(&field.as_str()) && !value.is_null());
        let calls = message.get("tool_calls").and_then(Value::as_array).into_iter().flatten();
        let completion = Self {
            text: text("content").unwrap_or_default(),
            reasoning: REASONING_FIELDS.into_iter().find_map(text),
            tool_calls: calls.filter(|call| call["function"].is_object()).cloned().collect(),
            reasoning_fields,
            tokens: tokens("completion_tokens"),
            prompt_tokens: tokens("prompt_tokens"),
            is_cut: finish_reason == Some("length"),
            is_refused_call: false,
        };
        let has_failed = matches!(
            finish_reason,
            Some("error" | "abort" | "content_filter" | "insufficient_system_resource")
        ) || !(body["error"].is_null() && choice["error"].is_null());
        let is_empty = completion.written().is_empty() && completion.tokens.is_none();
        (!has_failed && !is_empty).then_some(completion)
    }

    /// All that the model wrote, for counting.
    pub fn written(&self) -> String {
        let calls = self.tool_calls.iter().map(|call| json!(call["function"]).to_string());
        [self.reasoning.clone().unwrap_or_default(), self.text.clone()].into_iter().chain(calls).collect()
    }
}

pub fn whole_number(value: Option<&Value>) -> Option<u32> {
    value?.as_u64()?.try_into().ok()
}
