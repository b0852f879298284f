//! What a reset takes, in every interface.

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

pub const MAX_LABEL_CHARS: usize = 255;

/// Other keys are ignored, so a whole dataset row can be sent.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct ResetRequest {
    /// A task id, optionally ending in `-i<seed>`. Without it the server picks a task.
    pub task_id: Option<String>,
    /// What a tbench2 client may call `task_id`.
    pub task_name: Option<String>,
    #[serde(default, deserialize_with = "whole_number")]
    pub seed: Option<u64>,
    /// Echoed in the state.
    pub episode_id: Option<Label>,
    /// Use the plain tool names, not the ones drawn for the instance.
    pub plain_names: Option<bool>,
    /// List the tools as function schemas, in `tools`, and leave them out of `output`.
    pub native_tools: Option<bool>,
    /// Names the training run, for the statistics.
    pub run: Option<Label>,
    /// Names the attempts that the trainer compares.
    pub group: Option<Label>,
    /// The trainer's step.
    #[serde(default, deserialize_with = "whole_number")]
    pub step: Option<u32>,
}

/// Text of at most 255 characters. A number is taken as its digits.
#[derive(Debug, JsonSchema)]
pub struct Label(#[schemars(length(max = MAX_LABEL_CHARS))] pub String);

impl<'de> Deserialize<'de> for Label {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let label =
            text_of(Value::deserialize(deserializer)?).filter(|text| text.chars().count() <= MAX_LABEL_CHARS);
        label
            .map(Self)
            .ok_or_else(|| D::Error::custom(format!("expected text of at most {MAX_LABEL_CHARS} characters")))
    }
}

fn text_of(value: Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// A column that went through CSV or a data frame turns 7 into `"7"` or `7.0`.
fn whole_number<'de, D: Deserializer<'de>, T: std::str::FromStr>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    let value = Value::deserialize(deserializer)?;
    if value.is_null() {
        return Ok(None);
    }
    let number =
        text_of(value).and_then(|text| text.trim().strip_suffix(".0").unwrap_or(text.trim()).parse().ok());
    let bits = 8 * size_of::<T>();
    number
        .map(Some)
        .ok_or_else(|| D::Error::custom(format!("expected a whole number from 0 to 2^{bits} - 1")))
}
