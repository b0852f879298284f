//! Counts tokens with the model's own tokenizer.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use tokenizers::Tokenizer;

use crate::remote::http::client_builder;
use crate::remote::hub;

const FILE_NAME: &str = "tokenizer.json";
const STALLED_DOWNLOAD: Duration = Duration::from_secs(120);

pub struct TokenCounter(Tokenizer);

impl TokenCounter {
    /// `source` is a file, a folder that holds one, or a model on the Hub.
    pub async fn load(source: &str) -> Result<Self> {
        let path = Path::new(source);
        let bytes = if path.exists() {
            std::fs::read(if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() })?
        } else {
            download(source).await?
        };
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let mut tokenizer =
            Tokenizer::from_bytes(json).map_err(|error| anyhow!("this is no {FILE_NAME}: {error}"))?;
        // Some files come with these set, and either would falsify the counts.
        tokenizer.with_padding(None).with_truncation(None).map_err(|error| anyhow!(error))?;
        Ok(Self(tokenizer))
    }

    pub fn count(&self, text: &str) -> Result<u32> {
        let encoding = self.0.encode_fast(text, false).map_err(|error| anyhow!(error))?;
        Ok(encoding.len().try_into()?)
    }
}

async fn download(model: &str) -> Result<Vec<u8>> {
    // Routers name a provider after a colon.
    let repository = model.split(':').next().unwrap_or(model);
    let is_name = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric())
            && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
    };
    ensure!(
        repository.splitn(2, '/').all(is_name) && !repository.ends_with(".json"),
        "there is no such file"
    );
    let variable =
        |name| std::env::var(name).ok().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
    let hub = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
    let url = format!("{}/{repository}/resolve/main/{FILE_NAME}", hub.trim_end_matches('/'));
    // Large files are behind a redirect, on which reqwest drops the token if the host changes.
    let mut request = client_builder().read_timeout(STALLED_DOWNLOAD).build()?.get(url);
    if let Ok(token) = hub::token() {
        request = request.bearer_auth(token);
    }
    let response = request.send().await.context("cannot reach the Hub")?;
    let status = response.status();
    ensure!(status.is_success(), "the Hub answered {status}; a gated model needs hf auth login, or HF_TOKEN");
    Ok(response.bytes().await?.into())
}
