//! The user's Hugging Face token.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Result, ensure};

/// From where the Hub's own tools look for it.
pub fn token() -> Result<String> {
    let variable = |name| env::var(name).ok().filter(|value| !value.trim().is_empty());
    let path = |name| variable(name).map(PathBuf::from);
    let home = || path("HF_HOME").or_else(|| Some(dirs::cache_dir()?.join("huggingface")));
    let saved = || fs::read_to_string(path("HF_TOKEN_PATH").or_else(|| Some(home()?.join("token")))?).ok();
    let token = variable("HF_TOKEN").or_else(saved).unwrap_or_default();
    let token = token.trim_start_matches('\u{feff}').trim();
    ensure!(!token.is_empty(), "there is no Hugging Face token; run hf auth login, or set HF_TOKEN");
    ensure!(
        token.bytes().all(|byte| byte.is_ascii_graphic()),
        "the Hugging Face token holds a space or a stray character"
    );
    Ok(token.to_owned())
}
