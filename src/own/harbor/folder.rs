//! Makes a task of one Harbor folder.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::dockerfile::{self, Recipe};
use super::manifest::Manifest;
use super::scripts::{check_offline, pip_installs};
use crate::graders::Suite;
use crate::own::naming::version_of;
use crate::sandbox::links::{PLACES, Place, SOLUTION, TESTS};
use crate::sandbox::trees::read_tree;
use crate::sandbox::{BUILD_CONTEXT, Sandbox, Script, Shell};
use crate::task::{Family, Files, GenerationError, Instance, Node, SeedRule, Solution, Split, Task};
use crate::text::list_some;
use crate::tools::sets;

pub const DESK: &str = "harbor";
pub(super) const MANIFEST: &str = "task.toml";
pub(super) const INSTRUCTION: &str = "instruction.md";

const MAX_TEXT_BYTES: u64 = 1 << 20;
/// With an agent's longest command, it must stay within the kernel's limit on one argument.
const MAX_PREAMBLE_BYTES: usize = 20_000;
/// Harbor's own default for each step.
const DEFAULT_WALL: Duration = Duration::from_secs(600);
/// How many of the files at the top the briefing names.
const MAX_LISTED: usize = 30;
/// The files that pytest takes its settings from, and the text that they must then hold.
const PYTEST_CONFIGS: [(&str, &str); 5] = [
    ("pytest.toml", ""),
    ("pytest.ini", ""),
    ("pyproject.toml", "[tool.pytest"),
    ("tox.ini", "[pytest]"),
    ("setup.cfg", "[tool:pytest]"),
];

/// A folder's parts, with each script's text made plain.
struct Parts {
    manifest: Manifest,
    recipe: Recipe,
    environment: Files,
    tests: ScriptFolder,
    solution: Option<ScriptFolder>,
}

/// `tests/` or `solution/`, and the script that starts it.
struct ScriptFolder {
    place: Place,
    name: &'static str,
    text: String,
    folder: Files,
}

/// Every train seed gives the folder's one instance. In the test split too, it would be held out from nothing.
struct OneInstance(Arc<Instance>);

impl Family for OneInstance {
    fn generate(&self, _: &Task, _: u64) -> Result<Arc<Instance>, GenerationError> {
        Ok(self.0.clone())
    }

    fn instance_count(&self, split: Split) -> Option<u64> {
        Some((split == Split::Train).into())
    }
}

pub fn is_task_folder(path: &Path) -> bool {
    [MANIFEST, INSTRUCTION].iter().any(|name| path.join(name).exists())
}

pub async fn read(name: &str, path: &Path, sandbox: &Sandbox) -> Result<Task> {
    let (manifest_text, instruction) = (read_text(path, MANIFEST)?, read_text(path, INSTRUCTION)?);
    let instruction = without_canary(&instruction);
    ensure!(!instruction.is_empty(), "{INSTRUCTION} is empty");
    let parts = Parts::read(path, &manifest_text)?;
    if let Some(Place { path, .. }) = PLACES.iter().find(|place| !place.is_installed(Path::new("/"))) {
        bail!("the link {path} is missing; run `deskgym setup --links` as root, or use the image");
    }
    Ok(Task {
        id: name.into(),
        desk: DESK.into(),
        family_name: name.into(),
        level: 1,
        version: parts.version(&instruction)?,
        domain: parts.manifest.domain(),
        summary: parts.manifest.summary(),
        budget_calls: parts.manifest.budget_calls()?,
        unseeded: SeedRule::Fixed,
        tools: sets::shell(),
        draws_tool_names: false,
        is_own: true,
        is_default: true,
        family: Arc::new(OneInstance(Arc::new(parts.build(instruction, sandbox.shell().await?).await?))),
    })
}

impl Parts {
    fn read(path: &Path, manifest: &str) -> Result<Self> {
        let manifest: Manifest = toml::from_str(manifest).map_err(|error| anyhow!("{MANIFEST}: {error}"))?;
        let environment = read_folder(path, "environment")?;
        let has_services = environment.keys().any(|name| name.starts_with("docker-compose.y"));
        ensure!(!has_services, "it needs the services of its docker-compose file");
        let dockerfile = environment.get("Dockerfile").and_then(Node::bytes).map(plain_text).transpose()?;
        manifest.check(dockerfile.is_some())?;
        let recipe = match dockerfile {
            Some(text) => dockerfile::translate(&text)?,
            None => Recipe { steps: include_str!("prepare.sh").into(), exports: String::new() },
        };
        let tests = ScriptFolder::read(path, TESTS, "test.sh")?.context("it has no tests/test.sh")?;
        Ok(Self {
            manifest,
            recipe,
            environment,
            tests,
            solution: ScriptFolder::read(path, SOLUTION, "solve.sh")?,
        })
    }

    /// Follows all that an agent or the tests can notice, and so neither the solution nor the manifest's text.
    fn version(&self, instruction: &str) -> Result<u32> {
        let Manifest { environment, verifier, .. } = &self.manifest;
        let settings = json!({
            "budget_calls": self.manifest.budget_calls()?,
            "environment.env": environment.env,
            "verifier.env": verifier.env,
            "verifier.timeout_sec": wall_of(verifier.timeout_sec)?.as_secs_f64(),
        });
        let files = self.environment.iter().chain(&self.tests.folder);
        Ok(version_of(files, [settings.to_string().as_bytes(), instruction.as_bytes()]))
    }

    async fn build(self, instruction: String, shell: &Shell) -> Result<Instance> {
        let Self { manifest, recipe, environment, tests, solution } = self;
        let preamble = recipe.exports + &manifest.environment.exports()?;
        ensure!(preamble.len() <= MAX_PREAMBLE_BYTES, "its variables take over {MAX_PREAMBLE_BYTES} bytes");
        let wall = wall_of(manifest.environment.build_timeout_sec)?;
        let command = format!("CONTEXT={BUILD_CONTEXT}\n{}{}", include_str!("build.sh"), recipe.steps);
        let workspace = shell.build(&Script { command, folder: environment, wall }).await;
        let workspace = workspace.map_err(with_remedy).context("its environment cannot be built")?;
        for entry in solution.iter().chain([&tests]) {
            entry.check_packages(shell, &workspace).await?;
        }
        let tests = Script {
            command: format!("{preamble}{}\n{}", manifest.verifier.exports()?, verifier(&tests, &workspace)),
            folder: tests.folder,
            wall: wall_of(manifest.verifier.timeout_sec)?,
        };
        let exports = manifest.solution.exports()?;
        let wall = wall_of(manifest.agent.timeout_sec)?;
        let reference = solution.map_or_else(Solution::default, |solution| {
            let command = format!("{preamble}{exports}{}", solution.command());
            let script = Script { command, folder: solution.folder, wall };
            Solution { script: Some(Arc::new(script)), ..Solution::command(&solution.text) }
        });
        Ok(Instance {
            tools: sets::shell(),
            file_summary: file_summary(&workspace),
            shell_preamble: preamble,
            ..Instance::new(instruction, workspace, Suite { tests: Arc::new(tests) }, reference, Vec::new())
        })
    }
}

impl ScriptFolder {
    fn read(task: &Path, place: Place, name: &'static str) -> Result<Option<Self>> {
        let mut folder = read_folder(task, &place.path[1..])?;
        let Some(bytes) = folder.get(name).and_then(Node::bytes) else { return Ok(None) };
        let text = plain_text(bytes).with_context(|| format!("cannot read {name}"))?;
        check_offline(&text, name)?;
        folder.insert(name.into(), Node::Program(text.clone().into()));
        Ok(Some(Self { place, name, text, folder }))
    }

    fn command(&self) -> String {
        format!("bash {}/{}", self.place.path, self.name)
    }

    /// Runs its `pip install` lines alone, which succeed only for packages that are there already.
    async fn check_packages(&self, shell: &Shell, workspace: &Files) -> Result<()> {
        let installs = pip_installs(&self.text).replace(self.place.path, ".").replace("/app/", "./");
        if installs.is_empty() {
            return Ok(());
        }
        let lists = workspace.iter().chain(&self.folder).filter(|(name, _)| name.ends_with(".txt"));
        let folder = lists.map(|(name, node)| (name.clone(), node.clone())).collect();
        let script =
            Script { command: format!("set -e; cd {BUILD_CONTEXT}\n{installs}"), folder, wall: DEFAULT_WALL };
        shell
            .build(&script)
            .await
            .map(drop)
            .map_err(with_remedy)
            .with_context(|| format!("{} cannot run", self.name))
    }
}

/// Benchmarks open with a marked comment, to be found in training data. Harbor shows it to no agent.
fn without_canary(instruction: &str) -> String {
    let is_skipped = |line: &&str| {
        line.trim().is_empty()
            || (line.starts_with("<!--") || line.starts_with('#')) && line.to_lowercase().contains("canary")
    };
    instruction.lines().skip_while(is_skipped).collect::<Vec<_>>().join("\n")
}

fn verifier(tests: &ScriptFolder, workspace: &Files) -> String {
    let is_conftest = |name: &str| name.rsplit('/').next() == Some("conftest.py");
    let conftests = workspace.iter().chain(&tests.folder).filter(|(name, _)| is_conftest(name));
    let hashes = conftests.filter_map(|(_, node)| node.bytes()).map(Sha256::digest);
    let shipped: String = hashes.map(hex::encode).collect();
    let config = match (pytest_config(&tests.folder), pytest_config(workspace)) {
        (Some(name), _) => format!("{}/{name}", TESTS.path),
        // The task is a project whose tests need its settings.
        (None, Some(_)) => String::new(),
        (None, None) => "/dev/null".into(),
    };
    format!("SHIPPED={shipped} PYTEST_CONFIG={config}\n{}exec {}", include_str!("verify.sh"), tests.command())
}

fn pytest_config(tree: &Files) -> Option<&'static str> {
    let holds = |name, mark| tree.get(name).and_then(Node::text).is_some_and(|text| text.contains(mark));
    PYTEST_CONFIGS.into_iter().find(|&(name, mark)| holds(name, mark)).map(|(name, _)| name)
}

fn with_remedy(error: anyhow::Error) -> anyhow::Error {
    match error.to_string() {
        said if said.starts_with("Missing packages") || said.starts_with("ModuleNotFoundError") => {
            anyhow!("{said}; add what is missing with --pip or DESKGYM_PIP")
        }
        _ => error,
    }
}

fn wall_of(seconds: Option<f64>) -> Result<Duration> {
    let wall = seconds.map_or(Ok(DEFAULT_WALL), Duration::try_from_secs_f64);
    wall.ok().filter(|wall| !wall.is_zero()).context("a timeout in task.toml is not a positive number")
}

/// A workspace may have thousands of files, so this names only some of those at the top.
fn file_summary(workspace: &Files) -> Option<String> {
    if workspace.is_empty() {
        return None;
    }
    let at_top = workspace.iter().filter(|(name, _)| !name.contains('/'));
    let shown = |(name, node): (&String, &Node)| {
        if *node == Node::Folder { format!("{name}/") } else { name.clone() }
    };
    Some(format!("Files: {}", list_some(Vec::from_iter(at_top).into_iter().map(shown), MAX_LISTED)))
}

/// Text as an editor on any system saves it.
fn plain_text(bytes: &[u8]) -> Result<String> {
    Ok(str::from_utf8(bytes)?.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

fn read_text(task: &Path, name: &str) -> Result<String> {
    let read = |path: &Path| {
        ensure!(path.metadata()?.len() <= MAX_TEXT_BYTES, "it is larger than 1 MiB");
        plain_text(&fs::read(path)?)
    };
    read(&task.join(name)).with_context(|| format!("cannot read {name}"))
}

fn read_folder(task: &Path, name: &str) -> Result<Files> {
    let path = task.join(name);
    if path.exists() {
        read_tree(&path, true).with_context(|| format!("cannot read {name}/"))
    } else {
        Ok(Files::new())
    }
}
