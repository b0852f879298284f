//! The name of a container image.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;

const GHCR: &str = "ghcr.io";
const DOCKER_HUB: &str = "docker.io";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    host: &'static str,
    pub repository: String,
    tag: Option<String>,
    pub digest: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum BadImage {
    #[error("the Arena pulls only from ghcr.io and docker.io, not from {0}")]
    Registry(String),
    #[error(
        "expected a name such as ghcr.io/OWNER/NAME:TAG, or with @sha256: and 64 digits in place of the tag"
    )]
    Shape,
}

impl FromStr for Image {
    type Err = BadImage;

    /// A name may be typed with an account's capitals, which registries refuse.
    fn from_str(text: &str) -> Result<Self, BadImage> {
        static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
            let part = "[A-Za-z0-9]+(?:(?:[._]|__|-+)[A-Za-z0-9]+)*";
            let (tag, digest) = ("[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}", "sha256:[0-9a-f]{64}");
            Regex::new(&format!("^({part}(?:/{part})+)(?::({tag}))?(?:@({digest}))?$"))
                .expect("the pattern is a valid constant")
        });
        let text = text.trim().trim_start_matches("https://");
        let (host, rest) = match text.split_once('/') {
            Some((first, rest)) if first.contains(['.', ':']) || first == "localhost" => {
                match first.to_lowercase().as_str() {
                    GHCR => (GHCR, rest),
                    DOCKER_HUB | "index.docker.io" | "registry-1.docker.io" => (DOCKER_HUB, rest),
                    other => return Err(BadImage::Registry(other.to_owned())),
                }
            }
            _ => (DOCKER_HUB, text),
        };
        let parts = SHAPE.captures(rest).ok_or(BadImage::Shape)?;
        let part = |index| parts.get(index).map(|part| part.as_str().to_owned());
        Ok(Self { host, repository: parts[1].to_lowercase(), tag: part(2), digest: part(3) })
    }
}

impl Image {
    pub fn registry_url(&self) -> &'static str {
        if self.host == GHCR { "https://ghcr.io" } else { "https://registry-1.docker.io" }
    }

    /// What to ask the registry for.
    pub fn version(&self) -> &str {
        self.digest.as_deref().or(self.tag.as_deref()).unwrap_or("latest")
    }

    /// Without the digest, which a build cannot be named by.
    pub fn tagged(&self) -> Self {
        Self { digest: None, ..self.clone() }
    }

    pub fn pinned(&self, digest: String) -> Self {
        Self { digest: Some(digest), ..self.clone() }
    }
}

/// The contract takes a tag or a digest, and does not say that it takes both.
impl fmt::Display for Image {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.digest.is_some() { '@' } else { ':' };
        write!(formatter, "{}/{}{separator}{}", self.host, self.repository, self.version())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_read_as_docker_reads_it() {
        let read = |text: &str| text.parse::<Image>().map(|image| image.to_string()).ok();
        assert_eq!(read(" https://GHCR.io/Me/gym:V1").as_deref(), Some("ghcr.io/me/gym:V1"));
        assert_eq!(read("me/gym").as_deref(), Some("docker.io/me/gym:latest"));
        let digest = format!("@sha256:{}", "a".repeat(64));
        assert_eq!(read(&format!("ghcr.io/me/a/b:v1{digest}")), Some(format!("ghcr.io/me/a/b{digest}")));
        for bad in
            ["", "gym", "ghcr.io/gym", "quay.io/me/gym", "localhost/me/gym", "me/../gym", "me/gym@sha256:a"]
        {
            assert_eq!(read(bad), None, "{bad}");
        }
    }
}
