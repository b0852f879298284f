//! Looks at an image as the Arena will: over the registry's API, without credentials.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use reqwest::header::WWW_AUTHENTICATE;
use reqwest::{Client, Response, StatusCode, Url};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::fields::{items, text};
use super::image::Image;
use super::web;

const MANIFEST_TYPES: &str = "application/vnd.oci.image.index.v1+json, \
    application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, \
    application/vnd.docker.distribution.manifest.v2+json";
const PLATFORM: &str = "linux/amd64";

pub struct Pulled {
    /// Of the manifest for the Arena's platform, and not of an index above it.
    pub digest: String,
    /// Each one's digest and compressed size.
    pub layers: Vec<(String, u64)>,
    /// As `NAME=value`.
    pub variables: Value,
}

/// What is wrong with the image itself. Any other error says nothing about it.
#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("is private, or was not pushed")]
    Hidden,
    #[error("is built for {0}, not for {PLATFORM}")]
    Platform(String),
}

impl Unusable {
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Hidden => {
                "docker push it, and make it public in its package's settings; a new one on GHCR is private"
            }
            Self::Platform(_) => "build it with --platform linux/amd64, and push it again",
        }
    }
}

struct Repository<'a> {
    client: &'a Client,
    name: &'a str,
    url: String,
    /// The one that the registry gives to anyone.
    token: Option<String>,
}

pub async fn pull(client: &Client, registry: Option<&Url>, image: &Image) -> Result<Pulled> {
    let registry = registry.cloned().map_or_else(|| image.registry_url().parse(), Ok)?;
    let url = web::under(&registry, &format!("v2/{}", image.repository));
    let mut repository = Repository { client, name: &image.repository, url, token: None };
    let (mut digest, mut manifest) = repository.read("manifests", image.version()).await?;
    if let Some(listed) = manifest["manifests"].as_array() {
        let platforms = Vec::from_iter(listed.iter().map(|entry| platform(&entry["platform"])));
        let index = platforms.iter().position(|platform| platform == PLATFORM);
        let chosen = &listed[index.ok_or_else(|| Unusable::Platform(platforms.join(", ")))?];
        (digest, manifest) = repository.read("manifests", &text(&chosen["digest"])).await?;
    }
    let config = manifest["config"]["digest"].as_str().context("the registry sent no image manifest")?;
    let (_, config) = repository.read("blobs", config).await?;
    ensure!(platform(&config) == PLATFORM, Unusable::Platform(platform(&config)));
    let layer = |layer: &Value| Some((text(&layer["digest"]), layer["size"].as_u64()?));
    let layers = items(&manifest["layers"]).iter().map(layer).collect::<Option<_>>();
    Ok(Pulled {
        digest,
        layers: layers.context("a layer has no size")?,
        variables: config["config"]["Env"].clone(),
    })
}

impl Repository<'_> {
    /// A document and its digest. `version` is a tag or a digest.
    async fn read(&mut self, kind: &str, version: &str) -> Result<(String, Value)> {
        let url = format!("{}/{kind}/{version}", self.url);
        let mut response = web::get(self.client, &url, MANIFEST_TYPES, self.token.as_deref()).await?;
        if response.status() == StatusCode::UNAUTHORIZED && self.token.is_none() {
            self.token = Some(self.anonymous_token(&response).await?);
            response = web::get(self.client, &url, MANIFEST_TYPES, self.token.as_deref()).await?;
        }
        let body = web::bytes(accepted(response)?).await?;
        let digest = format!("sha256:{}", hex::encode(Sha256::digest(&body)));
        ensure!(
            !version.starts_with("sha256:") || version == digest,
            "the registry sent other bytes than {version}"
        );
        Ok((digest, serde_json::from_slice(&body).context("the registry's reply is not JSON")?))
    }

    async fn anonymous_token(&self, refusal: &Response) -> Result<String> {
        let challenge = refusal.headers().get(WWW_AUTHENTICATE).and_then(|value| value.to_str().ok());
        let fields: BTreeMap<_, _> = (challenge.unwrap_or_default().split([' ', ',']))
            .filter_map(|field| field.split_once('='))
            .map(|(name, value)| (name, value.trim_matches('"')))
            .collect();
        let realm = fields.get("realm").and_then(|realm| realm.parse().ok());
        let mut url: Url = realm.ok_or(Unusable::Hidden)?;
        url.query_pairs_mut()
            .extend_pairs(fields.get_key_value("service"))
            .append_pair("scope", &format!("repository:{}:pull", self.name));
        let reply =
            web::json(accepted(web::get(self.client, url.as_str(), "application/json", None).await?)?)
                .await?;
        let token = reply["token"].as_str().or(reply["access_token"].as_str());
        Ok(token.context("the registry gave no token")?.to_owned())
    }
}

fn accepted(response: Response) -> Result<Response> {
    match response.status() {
        StatusCode::OK => Ok(response),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::NOT_FOUND => bail!(Unusable::Hidden),
        status => bail!("the registry answered {status}"),
    }
}

fn platform(holder: &Value) -> String {
    format!("{}/{}", text(&holder["os"]), text(&holder["architecture"]))
}
