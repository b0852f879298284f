//! Turns a Dockerfile that only puts files in `/app` into a script for the sandbox.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;

use super::scripts::{check_offline, whole_lines};
use crate::sandbox::links::{APP, SCRATCH};
use crate::text::pattern;

static PLAIN_PYTHON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^((docker\.io|public\.ecr\.aws/docker)/)?(library/)?python(:(3|latest|slim)[\w.-]*)?(@sha256:\w+)?$",
    )
});
const ARCHIVES: [&str; 5] = [".tar", ".gz", ".tgz", ".bz2", ".xz"];

#[derive(Debug, Default, PartialEq)]
pub struct Recipe {
    /// Lines for `build.sh`.
    pub steps: String,
    /// The `ARG` and `ENV` lines, as shell text that goes before each later command.
    pub exports: String,
}

pub fn check_base_image(image: &str) -> Result<()> {
    ensure!(
        PLAIN_PYTHON.is_match(image),
        "it needs the image {image}, and only plain Python images are served"
    );
    Ok(())
}

pub fn translate(dockerfile: &str) -> Result<Recipe> {
    let (mut recipe, mut workdir, mut stages) = (Recipe::default(), PathBuf::from("/"), 0);
    for line in whole_lines(dockerfile) {
        let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((&line, ""));
        let (keyword, rest) = (keyword.to_uppercase(), rest.trim());
        let step = match keyword.as_str() {
            "FROM" => {
                stages += 1;
                ensure!(stages == 1, "its Dockerfile has several stages");
                check_base_image(
                    rest.split_whitespace().find(|word| !word.starts_with("--")).unwrap_or(rest),
                )?;
                continue;
            }
            "WORKDIR" => {
                workdir = resolve(&workdir, rest.trim_matches('"'))?;
                format!("mkdir -p {0}; cd {0}", quote(&workdir)?)
            }
            "ENV" | "ARG" => {
                let assignment = format!(
                    "{} {}; ",
                    if keyword == "ENV" { "export" } else { "declare" },
                    assignments(rest)
                );
                recipe.exports += &assignment;
                assignment.replacen("declare", "export", usize::from(keyword == "ARG"))
            }
            "RUN" | "COPY" | "ADD" if rest.contains("<<") => bail!("its Dockerfile has a here-document"),
            "RUN" => {
                check_offline(rest, "its Dockerfile")?;
                let words = serde_json::from_str(rest)
                    .unwrap_or_else(|_| ["bash", "-c", rest].map(String::from).to_vec());
                shlex::try_join(words.iter().map(String::as_str))?
            }
            "COPY" | "ADD" => copy(rest, &workdir, keyword == "ADD")?,
            "CMD" | "EXPOSE" | "LABEL" | "MAINTAINER" | "SHELL" | "USER" | "VOLUME" => continue,
            _ => bail!("its Dockerfile uses {keyword}"),
        };
        recipe.steps += &format!("{step}\n");
    }
    ensure!(stages == 1, "its Dockerfile has no FROM");
    let is_served = workdir == Path::new(APP) || workdir == Path::new("/");
    ensure!(is_served, "its working folder is {}, and only {APP} is served", workdir.display());
    Ok(recipe)
}

/// Docker's `A=1 B="two words"` is the shell's too. Its older `A two words` is not.
fn assignments(text: &str) -> String {
    match text.split_once(char::is_whitespace) {
        Some((name, value)) if !name.contains('=') => {
            format!("{name}=\"{}\"", value.trim().trim_matches('"'))
        }
        _ => text.to_owned(),
    }
}

fn copy(arguments: &str, workdir: &Path, may_fetch: bool) -> Result<String> {
    let words = serde_json::from_str(arguments).ok().or_else(|| shlex::split(arguments));
    let mut words: Vec<String> = words.context("its Dockerfile has an unclosed quote")?;
    words.retain(|word| !word.starts_with("--chown=") && word != "--link");
    if let Some(flag) = words.iter().find(|word| word.starts_with("--")) {
        bail!("its Dockerfile copies with {flag}");
    }
    let (target, sources) = words.split_last().context("its Dockerfile copies nothing")?;
    let is_fetched =
        |source: &&String| source.contains("://") || ARCHIVES.iter().any(|end| source.ends_with(end));
    if let Some(source) = sources.iter().find(is_fetched).filter(|_| may_fetch) {
        bail!("its Dockerfile fetches or unpacks {source}");
    }
    let slash = if target.ends_with(['/', '.']) { "/" } else { "" };
    let sources = shlex::try_join(sources.iter().map(String::as_str))?;
    Ok(format!("copy_to {}{slash} {sources}", quote(&resolve(workdir, target)?)?))
}

fn resolve(workdir: &Path, path: &str) -> Result<PathBuf> {
    let path: PathBuf = workdir.join(path).components().collect();
    let is_inside = (path.starts_with(APP) || path.starts_with(SCRATCH))
        && !path.components().any(|component| component == Component::ParentDir);
    ensure!(is_inside, "its Dockerfile uses the path {}, and only {APP} is served", path.display());
    Ok(path)
}

fn quote(path: &Path) -> Result<String> {
    Ok(shlex::try_quote(&path.to_string_lossy())?.into_owned())
}
