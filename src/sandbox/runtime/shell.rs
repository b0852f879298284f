//! What the shell adds to the runtime: a virtual environment with packages, and the helper programs.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};

use super::base::{Runtime, let_everyone_read, lock, output_of};
use super::pip::{name_by_contents, pip_install};

const PACKAGES: &str = include_str!("shell-packages.txt");
pub(super) const STAND_IN_FACTS: &str = include_str!("stand-ins.json");
/// What we add to the virtual environment's packages.
const MODULES: [(&str, &str); 15] = [
    ("stand-ins.json", STAND_IN_FACTS),
    ("stand_in_notes.py", include_str!("../programs/stand_in_notes.py")),
    ("verifier_check.py", include_str!("../programs/verifier_check.py")),
    ("verifier_notes.py", include_str!("../programs/verifier_notes.py")),
    ("after_import.py", include_str!("../programs/after_import.py")),
    ("same_python.py", include_str!("../programs/same_python.py")),
    ("pip.py", include_str!("../programs/offline_pip.py")),
    ("nbconvert.py", include_str!("../programs/nbconvert.py")),
    ("notebook_kernel.py", include_str!("../programs/notebook_kernel.py")),
    ("verifier_start.py", include_str!("../programs/verifier_start.py")),
    ("chart_record.py", include_str!("../programs/chart_record.py")),
    ("chart_axes.py", include_str!("../programs/chart_axes.py")),
    ("chart_hook.py", include_str!("../programs/chart_hook.py")),
    ("chart_hook.pth", include_str!("../programs/chart_hook.pth")),
    ("deskgym.pth", include_str!("../programs/deskgym.pth")),
];
/// What `jupyter` runs for its subcommands. They start cold, so that a notebook can measure its own memory.
const SUBCOMMANDS: [(&str, &str); 2] = [
    ("jupyter-nbconvert", "#!/bin/sh\nexec \"${0%/*}/python\" -P -m nbconvert \"$@\"\n"),
    ("jupyter-execute", "#!/bin/sh\nexec \"${0%/*}/python\" -P -m nbconvert --execute --to nothing \"$@\"\n"),
];
const PROGRAMS: [(&str, &[u8]); 4] = [
    ("stand_in.sh", include_bytes!("../programs/stand_in.sh")),
    ("preload.so", include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"))),
    ("python", include_bytes!(concat!(env!("OUT_DIR"), "/python_shim"))),
    ("pip", b"#!/bin/sh\nexec python -m pip \"$@\"\n"),
];
/// Folders of names for `stand_in.sh`: those for all of a Harbor task's scripts, and those for its build alone.
const STAND_INS: [(&str, &str); 2] = [
    ("stand-ins", "apt apt-get curl wget uv uvx virtualenv sudo chown chgrp"),
    (
        "build-stand-ins",
        "ln rm useradd adduser groupadd addgroup usermod chpasswd update-alternatives update-ca-certificates \
         locale-gen update-locale dpkg-reconfigure debconf-set-selections",
    ),
];
const ENVIRONMENT: [(&str, &str); 13] = [
    ("HOME", "/tmp"),
    ("TMPDIR", "/tmp"),
    ("SHELL", "/bin/bash"),
    // So that the two streams interleave, and a stopped script's lines survive.
    ("PYTHONUNBUFFERED", "1"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("PYTHONNOUSERSITE", "1"),
    // What the preload tells older Pythons.
    ("PYTHON_CPU_COUNT", "2"),
    // A library's threads do not survive a fork.
    ("OPENBLAS_NUM_THREADS", "1"),
    ("OMP_NUM_THREADS", "1"),
    ("MPLBACKEND", "Agg"),
    // git and node fail on settings that exist and cannot be read. The host's may hold credentials.
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_ATTR_NOSYSTEM", "1"),
    ("OPENSSL_CONF", "/dev/null"),
];

#[derive(Clone, Debug)]
pub struct ShellRuntime {
    pub(super) folder: PathBuf,
    pub(super) base: Runtime,
    extras: Vec<String>,
}

impl ShellRuntime {
    /// `extras` are pip requirements, besides the pinned ones.
    pub fn of(base: &Runtime, extras: &[String]) -> Self {
        let folder = base.folder.join("shell");
        Self { folder: folder.canonicalize().unwrap_or(folder), base: base.clone(), extras: extras.to_vec() }
    }

    pub fn is_ready(&self) -> bool {
        self.has_packages() && self.programs().exists() && self.extras().is_none_or(|folder| folder.exists())
    }

    /// Makes whatever is missing. With `shows_progress`, pip writes to our standard error.
    pub fn set_up(&self, shows_progress: bool) -> Result<()> {
        if self.is_ready() {
            return Ok(());
        }
        let shown = self.folder.display().to_string();
        ensure!(
            !shown.contains([' ', ':', '\n']),
            "the shell cannot use {shown}; choose a --runtime-dir without spaces or colons"
        );
        let _exclusive = lock(&self.folder).with_context(|| format!("cannot write to {shown}"))?;
        if !self.has_packages() {
            tracing::info!("installing the shell's Python packages in {shown}");
            self.install_packages(shows_progress)?;
        }
        if !self.programs().exists() {
            self.write_programs()?;
        }
        if let Some(folder) = self.extras().filter(|folder| !folder.exists()) {
            tracing::info!("installing {}", self.extras.join(" "));
            self.install_extras(&folder, shows_progress)?;
        }
        Ok(())
    }

    pub fn python(&self) -> PathBuf {
        self.folder.join("venv/bin/python")
    }

    pub(in crate::sandbox) fn readable_paths(&self) -> Vec<PathBuf> {
        // Where the link leads, as the chosen interpreter may be a virtual environment's copy of that.
        let python = self.python().canonicalize().unwrap_or_else(|_| self.python());
        let own = [self.folder.join("venv"), self.programs(), python];
        self.base.readable_folders().into_iter().chain(own).chain(self.extras()).collect()
    }

    /// Those that `deskgym setup` made.
    pub(in crate::sandbox) fn own_folders(&self) -> [PathBuf; 2] {
        [&self.folder, &self.base.folder]
            .map(|folder| folder.canonicalize().unwrap_or_else(|_| folder.clone()))
    }

    pub(in crate::sandbox) fn environment(&self) -> Vec<(&'static str, String)> {
        let paths = [
            ("PATH", format!("{}:/usr/bin:/bin", self.search_path())),
            ("LD_PRELOAD", format!("{}/preload.so", self.programs().display())),
        ];
        let extras =
            self.extras().map(|extras| ("SANDBOX_PACKAGES", self.packages_in(&extras).display().to_string()));
        ENVIRONMENT
            .into_iter()
            .map(|(name, value)| (name, value.to_owned()))
            .chain(paths)
            .chain(extras)
            .collect()
    }

    /// The start of `PATH`, which has the runtime's own programs.
    pub fn search_path(&self) -> String {
        let extras = self.extras().map(|extras| format!(":{}/bin", extras.display())).unwrap_or_default();
        format!("{}:{}/venv/bin{extras}", self.programs().display(), self.folder.display())
    }

    /// The folders of the stand-ins for any script of a Harbor task, and for its build.
    pub fn stand_ins(&self) -> [PathBuf; 2] {
        let programs = self.programs();
        STAND_INS.map(|(folder, _)| programs.join(folder))
    }

    pub fn programs(&self) -> PathBuf {
        static NAME: LazyLock<String> = LazyLock::new(|| {
            let texts = MODULES.iter().chain(&SUBCOMMANDS).chain(&STAND_INS).map(|(_, text)| text.as_bytes());
            name_by_contents("programs", PROGRAMS.iter().map(|(_, bytes)| *bytes).chain(texts))
        });
        self.folder.join(&*NAME)
    }

    /// Where its own packages are, and those of `--pip`.
    pub(super) fn package_folders(&self) -> Vec<PathBuf> {
        let prefixes = [self.folder.join("venv")].into_iter().chain(self.extras());
        prefixes.map(|prefix| self.packages_in(&prefix)).collect()
    }

    /// Changes with anything that the runtime gives a call.
    pub fn edition(&self) -> String {
        format!("{}\n{}", self.search_path(), self.stamp().1)
    }

    fn extras(&self) -> Option<PathBuf> {
        let (wanted, (_, beside)) = (self.extras.join("\n"), self.stamp());
        (!wanted.is_empty()).then(|| self.named_by("extras", [wanted.as_bytes(), beside.as_bytes()]))
    }

    fn named_by<'a>(&self, kind: &str, contents: impl IntoIterator<Item = &'a [u8]>) -> PathBuf {
        self.folder.join(name_by_contents(kind, contents))
    }

    pub fn packages_in(&self, prefix: &Path) -> PathBuf {
        let [major, minor, _] = self.base.interpreter.version;
        prefix.join(format!("lib/python{major}.{minor}/site-packages"))
    }

    /// Written last, so it also says that the installation finished.
    pub(super) fn stamp(&self) -> (PathBuf, String) {
        let python = self.base.interpreter.executable.display();
        (self.folder.join("venv/installed.txt"), format!("# {python}\n{PACKAGES}"))
    }

    fn has_packages(&self) -> bool {
        let (path, wanted) = self.stamp();
        fs::read_to_string(path).is_ok_and(|found| found == wanted)
    }

    fn install_packages(&self, shows_progress: bool) -> Result<()> {
        let mut install = pip_install(&self.python(), &self.base, shows_progress)?;
        let environment = self.folder.join("venv");
        self.base.interpreter.make_environment(&environment)?;
        install.args(["--no-deps", "--only-binary", ":all:"]);
        install.args(PACKAGES.lines().filter(|line| !line.starts_with('#')));
        // A pip that ends with its server leaves its downloads behind. Here, the next try clears them.
        let scratch = tempfile::tempdir_in(&environment)?;
        install.env("TMPDIR", scratch.path());
        output_of(&mut install).context("cannot install the shell's Python packages")?;
        scratch.close()?;
        self.write_modules()?;
        let_everyone_read(&environment)?;
        let (path, stamp) = self.stamp();
        write_readable(&path, stamp.as_bytes(), 0o644)
    }

    /// The pinned packages keep their versions, on which the built-in tasks' rewards were proved.
    fn install_extras(&self, folder: &Path, shows_progress: bool) -> Result<()> {
        let mut install = pip_install(&self.python(), &self.base, shows_progress)?;
        let unnamed = tempfile::tempdir_in(&self.folder)?;
        install.arg("--prefix").arg(unnamed.path()).arg("--constraint").arg(self.stamp().0);
        output_of(install.arg("--").args(&self.extras))
            .with_context(|| format!("cannot install {}", self.extras.join(" ")))?;
        let_everyone_read(unnamed.path())?;
        Ok(fs::rename(unnamed.keep(), folder)?)
    }

    fn write_modules(&self) -> Result<()> {
        let environment = self.folder.join("venv");
        for (name, text) in MODULES {
            write_readable(&self.packages_in(&environment).join(name), text.as_bytes(), 0o644)?;
        }
        for (name, text) in SUBCOMMANDS {
            write_readable(&environment.join("bin").join(name), text.as_bytes(), 0o755)?;
        }
        Ok(())
    }

    fn write_programs(&self) -> Result<()> {
        self.write_modules()?;
        let unnamed = tempfile::tempdir_in(&self.folder)?;
        for (name, bytes) in PROGRAMS {
            write_readable(&unnamed.path().join(name), bytes, 0o755)?;
        }
        let [major, minor, _] = self.base.interpreter.version;
        for (target, name) in
            [("python", "python3"), ("python", &format!("python{major}.{minor}")), ("pip", "pip3")]
        {
            symlink(target, unnamed.path().join(name))?;
        }
        for (folder, names) in STAND_INS {
            fs::create_dir(unnamed.path().join(folder))?;
            for name in names.split(' ') {
                symlink("../stand_in.sh", unnamed.path().join(folder).join(name))?;
            }
        }
        let_everyone_read(unnamed.path())?;
        Ok(fs::rename(unnamed.keep(), self.programs())?)
    }
}

fn write_readable(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    fs::write(path, bytes)?;
    Ok(fs::set_permissions(path, Permissions::from_mode(mode))?)
}
