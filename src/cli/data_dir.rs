//! The folder that one server keeps its log and its secret in.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;

use super::options::DataOptions;
use crate::store;
use crate::task::Secret;

const SECRET_FILE: &str = "secret";
const LOCK_FILE: &str = "server.lock";

pub struct DataDir {
    pub path: PathBuf,
    /// The log has one writer.
    lock: File,
}

impl DataDir {
    /// A folder that the user named must work. The default one may give way to one under `TMPDIR`, which is kept.
    pub fn claim(options: &DataOptions) -> Result<Self> {
        let path = options.folder();
        store::check_file_system(&path)?;
        let (path, lock) = match open_lock(&path) {
            Ok(lock) => (path, lock),
            Err(error) if options.data_dir.is_some() => bail!("cannot write to {}: {error}", path.display()),
            Err(error) => {
                let stand_in =
                    tempfile::Builder::new().prefix("deskgym-data-").tempdir()?.keep().join("data");
                tracing::warn!(
                    "cannot write to {} ({error}); the log goes to the temporary folder {}, which a later start takes as --data-dir",
                    path.display(),
                    stand_in.display()
                );
                let lock = open_lock(&stand_in)?;
                (stand_in, lock)
            }
        };
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("another server is using {}; give this one its own --data-dir", path.display())
            }
            locked => locked?,
        }
        lock.set_len(0)?;
        Ok(Self { path, lock })
    }

    /// Tells the subcommands that change the log where its server is.
    pub fn announce(&self, mut address: SocketAddr) {
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() {
                Ipv4Addr::LOCALHOST.into()
            } else {
                Ipv6Addr::LOCALHOST.into()
            });
        }
        // On a full disk, they say to name the server.
        let _ = write!(&self.lock, "http://{address} {}", network());
    }

    /// The secret that the first start drew.
    pub fn secret(&self) -> Result<Secret> {
        let path = self.path.join(SECRET_FILE);
        if !path.exists() {
            let mut file = NamedTempFile::new_in(&self.path)?;
            writeln!(file, "{:032x}{:032x}", rand::random::<u128>(), rand::random::<u128>())?;
            file.as_file().sync_all()?;
            file.persist(&path)?;
        }
        read_secret(&path)
    }
}

/// The address of the server that has `folder`, if one does and this process can reach it.
pub fn running_server(folder: &Path) -> Option<String> {
    let lock = File::open(folder.join(LOCK_FILE)).ok()?;
    if !matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)) {
        return None;
    }
    let note = io::read_to_string(lock).ok()?;
    let (url, its_network) = note.split_once(' ')?;
    // Outside the server's container, the same address may be another server's.
    (its_network == network()).then(|| url.to_owned())
}

fn network() -> String {
    fs::read_link("/proc/self/ns/net").unwrap_or_default().display().to_string()
}

/// Keeps `--out` off the files that a server has in `folder`, SQLite's side files included.
pub fn ensure_not_servers_own(out: &Path, folder: &Path) -> Result<()> {
    let Ok(out) = out.canonicalize() else { return Ok(()) };
    let name = out.file_name().unwrap_or_default().to_string_lossy();
    let is_servers_own = out.parent() == folder.canonicalize().ok().as_deref()
        && (name.starts_with(store::FILE_NAME) || name == SECRET_FILE || name == LOCK_FILE);
    ensure!(!is_servers_own, "--out names the log itself, or another file that the server needs");
    Ok(())
}

pub fn read_secret(path: &Path) -> Result<Secret> {
    let text =
        fs::read_to_string(path).with_context(|| format!("cannot read the secret in {}", path.display()))?;
    ensure!(!text.trim().is_empty(), "the secret in {} is empty", path.display());
    Ok(Secret::new(&text))
}

fn open_lock(folder: &Path) -> io::Result<File> {
    if let Some(parent) = folder.parent() {
        fs::create_dir_all(parent)?;
    }
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    File::options().append(true).create(true).open(folder.join(LOCK_FILE))
}
