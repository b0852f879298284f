//! `deskgym new`

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::output::print;
use crate::desks::Catalog;
use crate::own::check_name;
use crate::own::python::TEMPLATE;

#[derive(clap::Args)]
pub struct Args {
    /// The family's name, which begins its task ids
    name: String,
    /// The folder to write NAME.py into
    #[arg(long, env = "DESKGYM_TASKS_DIR", value_name = "DIR", default_value = "tasks")]
    tasks_dir: PathBuf,
}

pub fn run(Args { name, tasks_dir }: &Args, catalog: &Catalog) -> Result<ExitCode> {
    let name = name.strip_suffix(".py").unwrap_or(name);
    check_name(name).with_context(|| format!("{name:?} cannot name a family"))?;
    ensure!(name.starts_with(char::is_alphanumeric), "a family's name starts with a letter or a digit");
    ensure!(
        catalog.select(&[name.into()], None).is_err(),
        "{name} is the name of a built-in task, family or desk"
    );
    let path = tasks_dir.join(format!("{name}.py"));
    fs::create_dir_all(tasks_dir)
        .and_then(|()| File::create_new(&path)?.write_all(TEMPLATE.replace("NAME", name).as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))?;
    let folder = tasks_dir.display();
    print(format!("Wrote {}. Edit it, and then check it and serve it:", path.display()))?;
    print(format!("  deskgym audit {name} --tasks-dir {folder}\n  deskgym serve --tasks-dir {folder}"))?;
    Ok(ExitCode::SUCCESS)
}
