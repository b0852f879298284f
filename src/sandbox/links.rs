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
/// Each call holds its own folder at this descriptor.
const APP_TARGET: &str = "/proc/self/fd/1023";

/// Makes `/app` work even in a program that lacks the preload. `root` is `/`, or an image being built.
pub fn install(root: &Path) -> Result<PathBuf> {
    let link = root.join(APP.trim_start_matches('/'));
    match std::os::unix::fs::symlink(APP_TARGET, &link) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => ensure!(
            link.read_link().is_ok_and(|target| target == Path::new(APP_TARGET)),
            "{} exists and is left as it is; the shell works without the link",
            link.display()
        ),
        made => made.with_context(|| format!("cannot make {}; that needs root", link.display()))?,
    }
    Ok(link)
}

/// The preload's table. Each of `needed` that really lies under an alias keeps its meaning.
pub fn aliases<'a>(app: &'a Path, scratch: &Path, needed: impl Iterator<Item = &'a Path>) -> String {
    let aliased = [(APP, app), (SCRATCH, scratch), (SHARED_MEMORY, scratch)];
    let top_under_an_alias = |path: &Path| {
        let top_under =
            |alias: &str| Some(Path::new(alias).join(path.strip_prefix(alias).ok()?.iter().next()?));
        aliased.iter().find_map(|(alias, _)| top_under(alias))
    };
    let kept: BTreeSet<_> = needed.chain([app]).filter_map(top_under_an_alias).collect();
    let kept = kept.iter().map(|path| (path.as_path(), path.as_path()));
    let pairs = kept.chain(aliased.map(|(alias, real)| (Path::new(alias), real)));
    pairs.map(|(alias, real)| format!("{}\n{}\n", alias.display(), real.display())).collect()
}
