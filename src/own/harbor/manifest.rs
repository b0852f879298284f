//! `task.toml`. As in Harbor, unknown keys are ignored.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use toml::{Table, Value};

use super::dockerfile::check_base_image;
use crate::sandbox::links::APP;
use crate::task::Domain;

const BUDGET_CALLS: u32 = 60;
const MAX_BUDGET_CALLS: u32 = 1000;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Manifest {
    task: About,
    metadata: Table,
    steps: Vec<Value>,
    pub agent: Phase,
    pub environment: Phase,
    pub verifier: Phase,
    pub solution: Phase,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct About {
    description: String,
}

/// The four tables share their keys' meanings.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Phase {
    pub env: BTreeMap<String, String>,
    pub timeout_sec: Option<f64>,
    pub build_timeout_sec: Option<f64>,
    docker_image: Option<String>,
    os: Option<String>,
    workdir: Option<String>,
    network_mode: Option<String>,
    allow_internet: bool,
    gpus: u32,
    tpu: Option<Value>,
    mcp_servers: Vec<Value>,
    healthcheck: Option<Value>,
    environment: Option<Value>,
    environment_mode: Option<String>,
}

impl Manifest {
    /// Refuses what our runtime cannot give. A Dockerfile wins over `docker_image`.
    pub fn check(&self, has_dockerfile: bool) -> Result<()> {
        let Self { environment, verifier, .. } = self;
        if let Some(image) = environment.docker_image.as_deref().filter(|_| !has_dockerfile) {
            check_base_image(image)?;
        }
        if let Some(workdir) = &environment.workdir {
            ensure!(
                workdir.trim_end_matches('/') == APP,
                "its workdir is {workdir}, and only {APP} is served"
            );
        }
        let is_online = |phase: &Phase| {
            phase.allow_internet || phase.network_mode.as_deref().is_some_and(|mode| mode != "no-network")
        };
        let needs = [
            ([&self.agent, environment, verifier].into_iter().any(is_online), "the network"),
            (environment.os.as_deref().is_some_and(|os| !os.eq_ignore_ascii_case("linux")), "another system"),
            (environment.gpus > 0 || environment.tpu.is_some(), "an accelerator"),
            (!environment.mcp_servers.is_empty(), "MCP servers"),
            (environment.healthcheck.is_some(), "a service that keeps running"),
            (verifier.environment.is_some(), "an image of its own for the verifier"),
            (verifier.environment_mode.as_deref() == Some("separate"), "a separate verifier"),
            (!self.steps.is_empty(), "several steps"),
        ];
        match needs.into_iter().find(|(is_needed, _)| *is_needed) {
            Some((_, need)) => bail!("task.toml asks for {need}"),
            None => Ok(()),
        }
    }

    pub fn summary(&self) -> String {
        self.task.description.lines().next().unwrap_or("A Harbor task").to_owned()
    }

    pub fn domain(&self) -> Domain {
        let name = self.metadata.get("domain").and_then(Value::as_str).unwrap_or_default();
        Value::from(name.trim().to_lowercase()).try_into().unwrap_or(Domain::Software)
    }

    pub fn budget_calls(&self) -> Result<u32> {
        let calls =
            self.metadata.get("budget_calls").map_or(Ok(BUDGET_CALLS), |calls| calls.clone().try_into());
        match calls {
            Ok(calls @ 1..=MAX_BUDGET_CALLS) => Ok(calls),
            _ => bail!("metadata.budget_calls must be a whole number from 1 to {MAX_BUDGET_CALLS}"),
        }
    }
}

impl Phase {
    /// Its variables, as shell text without a line's end, so that an error's line number stays true.
    pub fn exports(&self) -> Result<String> {
        let export = |(name, value): (&String, &String)| {
            // Harbor fills in `${NAME}` from the host, whose variables an agent must never see.
            let template = value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
            let value = match template.map(|template| template.split_once(":-")) {
                Some(None) => bail!("task.toml asks for the host's variable {value}"),
                Some(Some((_, default))) => default,
                None => value,
            };
            Ok(format!("export {}; ", shlex::try_quote(&format!("{name}={value}"))?))
        };
        self.env.iter().map(export).collect()
    }
}
