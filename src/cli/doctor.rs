//! `deskgym doctor`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use rustix::fs::{Access, access};
use serde::Serialize;

use super::options::{DataOptions, SandboxOptions};
use super::output::{exit_code, print_json, print_table};
use crate::sandbox::{Isolation, Sandbox, ShellRuntime, checkup};
use crate::store;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataOptions,
    #[command(flatten)]
    sandbox: SandboxOptions,
}

#[derive(Serialize)]
struct Diagnosis {
    ok: bool,
    checks: Vec<Check>,
    isolation: Option<Isolation>,
    python: Option<PathBuf>,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    ok: bool,
    detail: String,
}

impl Check {
    fn new(name: &'static str, finding: Result<String, String>) -> Self {
        Self { name, ok: finding.is_ok(), detail: finding.unwrap_or_else(|fault| fault) }
    }
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(args: &Args) -> Result<ExitCode> {
    let data = args.data.folder();
    let sandbox = Sandbox::start(&args.sandbox.settings(vec![data.clone()])).await;
    let runtime = sandbox.runtime.as_ref();
    let described =
        runtime.map(|runtime| format!("Python {} at {}", runtime.version(), runtime.python().display()));
    let shell = Check::new("shell", check_shell(&sandbox, &args.sandbox.extra_packages()).await);
    let has_shell = shell.ok;
    let mut checks = vec![
        Check::new(
            "isolation",
            if sandbox.refusal().is_none() { Ok(sandbox.describe()) } else { Err(sandbox.describe()) },
        ),
        Check::new("runtime", described.ok_or_else(|| "none; see the line above".into())),
        shell,
        Check::new("log", check_log(&data)),
    ];
    if has_shell {
        checks.push(Check::new("commands", checkup::check_commands(&sandbox).await));
        checks.push(Check::new("tools", Ok(checkup::describe_tools(&sandbox).await)));
    }
    let ok = checks.iter().all(|check| check.ok);
    let diagnosis = Diagnosis {
        ok,
        checks,
        isolation: sandbox.isolation,
        python: runtime.map(|runtime| runtime.python()),
    };
    if args.json {
        print_json(&diagnosis)?;
    } else {
        print_table(
            diagnosis
                .checks
                .iter()
                .map(|check| [check.name, if check.ok { "ok" } else { "FAULT" }, &check.detail]),
        )?;
    }
    Ok(exit_code(ok))
}

async fn check_shell(sandbox: &Sandbox, extras: &[String]) -> Result<String, String> {
    let runtime =
        sandbox.runtime.as_ref().map(|base| ShellRuntime::of(base, extras)).filter(ShellRuntime::is_ready);
    let runtime = runtime.ok_or(
        "its packages are not installed yet; wait for a server that is starting, or run `deskgym setup`",
    )?;
    sandbox.shell().await.map_err(|error| error.to_string())?;
    Ok(format!("bash, with {}", runtime.python().display()))
}

fn check_log(folder: &Path) -> Result<String, String> {
    store::check_file_system(folder).map_err(|error| error.to_string())?;
    let path = std::path::absolute(folder.join(store::FILE_NAME)).map_err(|error| error.to_string())?;
    let nearest = path.ancestors().find(|path| path.exists()).unwrap_or(&path);
    access(nearest, Access::WRITE_OK)
        .map_err(|error| format!("cannot write to {}: {error}", nearest.display()))?;
    if nearest != path {
        return Ok(format!("none yet; it will be {}", path.display()));
    }
    let counted = store::Reader::open(&path).and_then(|log| {
        log.check_integrity()?;
        log.count_episodes()
    });
    match counted {
        Ok(episodes) => Ok(format!("{episodes} episodes in {}", path.display())),
        Err(error) => Err(format!("cannot read {}: {error}", path.display())),
    }
}
