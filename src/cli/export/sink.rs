//! Where an export goes. An earlier file stays until the new one is whole.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

pub enum Sink {
    Stream(Box<dyn Write>),
    Replacing(NamedTempFile, PathBuf),
}

impl Sink {
    /// `-` is standard output.
    pub fn open(path: &Path) -> Result<Self> {
        Self::at(path).with_context(|| format!("cannot write {}", path.display()))
    }

    fn at(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::Stream(Box::new(io::stdout())));
        }
        let earlier = path.metadata().ok();
        // A device or a pipe is written to, not replaced, and so is the file behind `/dev/stdout`.
        if path.starts_with("/dev") || earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
            return Ok(Self::Stream(Box::new(File::create(path)?)));
        }
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let permissions = earlier.map_or(Permissions::from_mode(0o666), |earlier| earlier.permissions());
        let file =
            tempfile::Builder::new().permissions(permissions).tempfile_in(path.parent().unwrap_or(&path))?;
        Ok(Self::Replacing(file, path))
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let written = match self {
            Self::Stream(stream) => stream.write_all(bytes).and_then(|()| stream.flush()),
            Self::Replacing(file, _) => file.write_all(bytes),
        };
        written.context("cannot write the export")
    }

    pub fn finish(self) -> Result<()> {
        if let Self::Replacing(file, path) = self {
            file.persist(&path).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }
}
