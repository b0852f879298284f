//! How the usual paths come to mean an episode's own folders.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// Where the agent finds its files.
pub const APP: &str = "/app";
/// Where it may leave anything else.
pub const SCRATCH: &str = "/tmp";
const SHARED_MEMORY: &str = "/dev/shm";

/// A link to a descriptor. It leads to the folder that a call holds there, and otherwise nowhere.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub path: &'static str,
    pub(in crate::sandbox) descriptor: i32,
}

pub(in crate::sandbox) const WORKSPACE: Place = Place { path: APP, descriptor: 1023 };
pub const TESTS: Place = Place { path: "/tests", descriptor: 1021 };
pub const VERIFIER_LOGS: Place = Place { path: "/logs/verifier", descriptor: 1020 };
pub const SOLUTION: Place = Place { path: "/solution", descriptor: 1019 };
pub const PLACES: [Place; 4] = [WORKSPACE, TESTS, VERIFIER_LOGS, SOLUTION];

impl Place {
    /// Makes the path work even in a program that lacks the preload. `root` is `/`, or an image being built.
    pub fn install(self, root: &Path) -> Result<PathBuf> {
        let link = root.join(&self.path[1..]);
        let folder = link.parent().unwrap_or(root);
        match std::fs::create_dir_all(folder).and_then(|()| std::os::unix::fs::symlink(self.target(), &link))
        {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => ensure!(
                self.is_installed(root),
                "{} exists and is left as it is; only Harbor folders need the link",
                link.display()
            ),
            made => made.with_context(|| format!("cannot make {}; that needs root", link.display()))?,
        }
        Ok(link)
    }

    pub fn is_installed(self, root: &Path) -> bool {
        root.join(&self.path[1..]).read_link().is_ok_and(|target| target == self.target())
    }

    fn target(self) -> PathBuf {
        format!("/proc/self/fd/{}", self.descriptor).into()
    }
}

/// The preload's table, for the workspace at `root`. Each of `needed` that really lies under an alias keeps
/// its meaning.
pub fn aliases<'a>(root: &'a Path, places: &[Place], needed: impl Iterator<Item = &'a Path>) -> String {
    let own = [APP, SCRATCH].into_iter().chain(places.iter().map(|place| place.path));
    let aliased: Vec<_> = own.map(|alias| (alias, alias)).chain([(SHARED_MEMORY, SCRATCH)]).collect();
    let top_under_an_alias = |path: &Path| {
        let top_under =
            |alias: &str| Some(Path::new(alias).join(path.strip_prefix(alias).ok()?.iter().next()?));
        aliased.iter().find_map(|(alias, _)| top_under(alias))
    };
    let kept: BTreeSet<_> = needed.chain([root]).filter_map(top_under_an_alias).collect();
    let kept = kept.into_iter().map(|path| (path.clone(), path));
    let pairs = kept.chain(aliased.iter().map(|(alias, folder)| (alias.into(), root.join(&folder[1..]))));
    pairs.map(|(alias, real)| format!("{}\n{}\n", alias.display(), real.display())).collect()
}
