//! The flags that say which model is screened, and how it is sampled.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::cli::options::label;
use crate::interface::{Calls, Interface};
use crate::remote::http::parse_url;
use crate::remote::hub;
use crate::screen::EndpointSettings;

const KEY_VARIABLE: &str = "OPENAI_API_KEY";
const HUB_ROUTER: &str = "https://router.huggingface.co";
const TEMPERATURE: f64 = 0.7;
const MAX_TOKENS: i64 = 1 << 24;

#[derive(clap::Args)]
#[group(skip)]
pub struct ModelOptions {
    /// The model's name at the endpoint
    #[arg(long, requires = "base_url", value_parser = label)]
    pub model: Option<String>,
    /// An OpenAI-compatible endpoint, such as http://127.0.0.1:8080/v1
    #[arg(long, value_name = "URL", env = "OPENAI_BASE_URL", hide_env_values = true)]
    base_url: Option<String>,
    /// The variable that holds the endpoint's key [default: OPENAI_API_KEY, if it is set; else, for Hugging Face's router, your login]
    #[arg(long, value_name = "NAME")]
    api_key_env: Option<String>,
    /// A tokenizer.json, its folder, or a model on the Hub [default: the model's name, or else the endpoint's own counts]
    #[arg(long, value_name = "SOURCE")]
    pub tokenizer: Option<String>,
    /// How the model makes its calls
    #[arg(long, default_value = "json", ignore_case = true)]
    pub calls: Calls,
    /// Resume a run that was played at another endpoint, which served the same weights
    #[arg(long)]
    pub same_model: bool,
    /// Further fields of each request, as a JSON object; null leaves one out
    #[arg(long, value_name = "JSON", value_parser = fields)]
    extra: Vec<Map<String, Value>>,
    /// The sampling temperature [default: 0.7, if the model takes one]
    #[arg(long, value_parser = temperature)]
    temperature: Option<f64>,
    /// The budget for the model's replies and every observation after the first
    #[arg(long, value_name = "N", default_value_t = 8192, value_parser = value_parser!(u32).range(1..=MAX_TOKENS))]
    pub completion_tokens: u32,
    /// The budget for the whole conversation
    #[arg(long, value_name = "N", default_value_t = 16_384, value_parser = value_parser!(u32).range(1..=MAX_TOKENS))]
    pub context_tokens: u32,
    /// The interface to play through
    #[arg(long, default_value = "tools", ignore_case = true)]
    pub interface: Interface,
    /// How often a request that failed is sent again
    #[arg(long, value_name = "N", default_value_t = 6)]
    retries: u32,
    /// How long to wait for one reply
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = value_parser!(u32).range(1..))]
    timeout_s: u32,
}

fn fields(text: &str) -> Result<Map<String, Value>, String> {
    serde_json::from_str(text)
        .map_err(|error| format!(r#"expected a JSON object, such as '{{"top_p": 0.9}}' ({error})"#))
}

fn temperature(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|number| (0.0..=100.0).contains(number))
        .ok_or("expected a number, 0 or more")
}

impl ModelOptions {
    pub fn endpoint(&self, model: &str) -> Result<EndpointSettings> {
        let key = std::env::var(self.api_key_env.as_deref().unwrap_or(KEY_VARIABLE)).unwrap_or_default();
        let key = Some(key.trim().to_owned()).filter(|key| !key.is_empty());
        let base_url = parse_url(self.base_url.as_deref().unwrap_or_default())
            .context("--base-url is not an address")?;
        // The saved login goes to no other host, unless the user names it.
        let wants_login = match &self.api_key_env {
            Some(name) => name == "HF_TOKEN",
            None => base_url.origin().ascii_serialization() == HUB_ROUTER,
        };
        let key = if key.is_none() && wants_login { hub::token().ok() } else { key };
        // The flag's value stays out of the message, as it may be the key itself.
        ensure!(key.is_some() || self.api_key_env.is_none(), "--api-key-env names no variable that is set");
        let is_extra = |field: &str| self.extra.iter().any(|fields| fields.contains_key(field));
        ensure!(!is_extra("tools") || self.calls == Calls::Json, "--extra cannot set \"tools\"");
        let temperature = self.temperature.unwrap_or(TEMPERATURE);
        let mut fields = Map::from_iter([("temperature".to_owned(), json!(temperature))]);
        fields.extend(self.extra.iter().flatten().map(|(field, value)| (field.clone(), value.clone())));
        Ok(EndpointSettings {
            model: model.to_owned(),
            base_url,
            key,
            fields,
            has_default_temperature: self.temperature.is_none() && !is_extra("temperature"),
            retries: self.retries,
            timeout: Duration::from_secs(self.timeout_s.into()),
        })
    }

    /// A digest of all that decides how well the model does, so that one run never mixes two settings.
    pub fn digest(&self, endpoint: &EndpointSettings) -> String {
        let mut settings =
            json!([endpoint.model, endpoint.fields, self.completion_tokens, self.context_tokens]);
        settings.sort_all_objects();
        short_digest(&settings.to_string())
    }
}

pub fn short_digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..6])
}
