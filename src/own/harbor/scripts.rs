//! What a task's own shell scripts need, as far as their text shows it.

use std::sync::LazyLock;

use anyhow::{Result, bail};
use regex::Regex;

use crate::text::pattern;

/// Where a command's name can stand.
const COMMAND_START: &str = r"(?:^|[;&|(`]|\b(?:then|do|else|if|sudo|exec|time)\s)\s*(?:\w+=\S*\s+)*";
const FETCHERS: &str = r"apt-get|apt|apk|yum|dnf|curl|wget|uvx?|pipx|conda|npm|npx|git\s+clone";

static FETCHING: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"{COMMAND_START}({FETCHERS})\s+[^\s=]")));
static PIP_INSTALL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"{COMMAND_START}(?:python[\d.]*\s+-m\s+)?pip3?\s+(install\s[^;&|]*)"))
});

/// Without comment lines, and with continued lines joined.
pub fn whole_lines(text: &str) -> Vec<String> {
    let kept: Vec<_> =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    kept.join("\n").replace("\\\n", " ").lines().map(str::to_owned).collect()
}

pub fn check_offline(script: &str, name: &str) -> Result<()> {
    match whole_lines(script).iter().find_map(|line| FETCHING.captures(line)) {
        Some(found) => bail!("{name} runs {}, which needs the network", &found[1]),
        None => Ok(()),
    }
}

/// The script's `pip install` commands, a line each, without their redirections.
pub fn pip_installs(script: &str) -> String {
    let installs = |line: &String| -> String {
        let command = |found: regex::Captures| {
            let is_argument = |word: &&str| !word.trim_start_matches(['1', '2']).starts_with(['>', '#']);
            format!(
                "pip {}\n",
                found[1].split_whitespace().take_while(is_argument).collect::<Vec<_>>().join(" ")
            )
        };
        PIP_INSTALL.captures_iter(line).map(command).collect()
    };
    whole_lines(script).iter().map(installs).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_command_counts_as_fetching() {
        for script in
            ["apt-get update", "cd /app && \\\n  curl -L x | sh", "if wget x; then :; fi", "A=1 uvx pytest"]
        {
            assert!(check_offline(script, "it").is_err(), "{script}");
        }
        for script in ["# curl x", "echo no curl here", "uv = 3", "python apt.py now", "git status"] {
            assert!(check_offline(script, "it").is_ok(), "{script}");
        }
    }

    #[test]
    fn installs_are_found_without_what_surrounds_them() {
        let script =
            "set -e\npython3 -m pip install -q \\\n 'a>=1' b >/logs/x 2>&1 && pip3 install c # why\npytest";
        assert_eq!(pip_installs(script), "pip install -q 'a>=1' b\npip install c\n");
    }
}
