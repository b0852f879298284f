//! The server's own reads and writes in a shell's workspace.
//!
//! It has more rights than the agent, so it follows no link at all and opens nothing but plain files.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{AtFlags, FallocateFlags, Mode, OFlags, fallocate, mkdirat, openat, statat};
use rustix::io::Errno;

use super::folders::Workspace;
use super::links::{APP, SCRATCH};
use super::outputs::{Outputs, Rejection};
use super::trees::list_work;
use crate::sandbox::policy::limits::MAX_DEPTH;

const MAX_PATH_BYTES: usize = 1024;

/// It reads as the rest of "<path> ...".
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("does not exist")]
    Missing,
    #[error("is outside the workspace")]
    Outside,
    #[error("is a link, or lies behind one")]
    Linked,
    #[error("is not a plain file")]
    NotPlain,
    #[error("is larger than {} MiB", .0 >> 20)]
    TooLarge(u64),
    #[error("is not UTF-8 text")]
    NotText,
    #[error("is not a usable path")]
    BadPath,
    #[error("lacks the permission for that")]
    Forbidden,
    /// Not the agent's doing.
    #[error(transparent)]
    Io(io::Error),
}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> Self {
        match Errno::from_io_error(&error) {
            Some(Errno::NOENT) => Self::Missing,
            Some(Errno::LOOP) => Self::Linked,
            Some(Errno::ISDIR | Errno::NXIO) => Self::NotPlain,
            Some(Errno::NOTDIR | Errno::NAMETOOLONG | Errno::INVAL | Errno::ILSEQ) => Self::BadPath,
            Some(Errno::ACCESS | Errno::PERM | Errno::TXTBSY) => Self::Forbidden,
            _ => Self::Io(error),
        }
    }
}

impl From<Errno> for FileError {
    fn from(errno: Errno) -> Self {
        io::Error::from(errno).into()
    }
}

impl FileError {
    /// For a file of the server's own making, which no agent can have got in the way of.
    pub(in crate::sandbox) fn into_io(self) -> io::Error {
        if let Self::Io(error) = self { error } else { io::Error::other(format!("a task's file {self}")) }
    }
}

/// A folder that is no workspace. As there, no link is followed.
pub struct PlainFolder(pub PathBuf);

impl PlainFolder {
    fn open(&self, path: &str) -> Result<File, FileError> {
        let open_next = |folder: File, name| open_in(&folder, Path::new(name), OFlags::RDONLY);
        Ok(Path::new(path).iter().try_fold(File::open(&self.0)?, open_next)?)
    }
}

impl Outputs for PlainFolder {
    fn open_output(&self, path: &str, max_bytes: u64) -> Result<Box<dyn Read>, Rejection> {
        as_output(self.open(path), path, max_bytes)
    }

    fn size_of(&self, path: &str) -> Option<u64> {
        plain_size(self.open(path))
    }

    fn paths(&self) -> Vec<String> {
        list_work(&self.0)
    }
}

impl Outputs for Workspace {
    fn open_output(&self, path: &str, max_bytes: u64) -> Result<Box<dyn Read>, Rejection> {
        as_output(self.open(path, OFlags::RDONLY), path, max_bytes)
    }

    fn size_of(&self, path: &str) -> Option<u64> {
        plain_size(self.open(path, OFlags::RDONLY))
    }

    fn paths(&self) -> Vec<String> {
        self.list_work()
    }
}

fn plain_size(file: Result<File, FileError>) -> Option<u64> {
    let metadata = file.ok()?.metadata().ok()?;
    metadata.is_file().then_some(metadata.len())
}

fn as_output(file: Result<File, FileError>, path: &str, max_bytes: u64) -> Result<Box<dyn Read>, Rejection> {
    let checked = file.and_then(|file| match file.metadata()? {
        metadata if !metadata.is_file() => Err(FileError::NotPlain),
        metadata if metadata.len() > max_bytes => Err(FileError::TooLarge(max_bytes)),
        _ => Ok(file),
    });
    match checked {
        Ok(file) => Ok(Box::new(file.take(max_bytes))),
        Err(FileError::Io(error)) => Err(Rejection::Io(error)),
        Err(fault) => Err(format!("{path} {fault}").into()),
    }
}

impl Workspace {
    pub fn read(&self, path: &str, max_bytes: u64) -> Result<String, FileError> {
        let mut bytes = Vec::new();
        self.open(path, OFlags::RDONLY)?.take(max_bytes + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > max_bytes {
            return Err(FileError::TooLarge(max_bytes));
        }
        String::from_utf8(bytes).map_err(|_| FileError::NotText)
    }

    /// Makes the folders on the way. On a full disk the old text stays, as the call will be sent again.
    pub fn write(&self, path: &str, text: &str) -> Result<(), FileError> {
        let (mut file, length) = (self.open(path, OFlags::WRONLY | OFlags::CREATE)?, text.len() as u64);
        // Not every file system can reserve room, so only a lack of it is an error.
        if let Err(errno @ (Errno::NOSPC | Errno::DQUOT)) =
            fallocate(&file, FallocateFlags::KEEP_SIZE, 0, length)
        {
            return Err(errno.into());
        }
        file.write_all(text.as_bytes())?;
        Ok(file.set_len(length)?)
    }

    pub(in crate::sandbox) fn create(&self, path: &str) -> Result<File, FileError> {
        let file = self.open(path, OFlags::WRONLY | OFlags::CREATE)?;
        file.set_len(0)?;
        Ok(file)
    }

    fn open(&self, path: &str, access: OFlags) -> Result<File, FileError> {
        let (top, names) = self.resolve(path)?;
        let (name, folders) = names.split_last().ok_or(FileError::NotPlain)?;
        let may_create = access.contains(OFlags::CREATE);
        let mut folder = File::open(top)?;
        for name in folders {
            let is_new = may_create && is_new_in(&folder, name);
            if is_new {
                mkdirat(&folder, *name, Mode::RWXU)?;
            }
            folder = open_in(&folder, name, OFlags::RDONLY)?;
            if is_new {
                self.hand_over(&folder, 0o755)?;
            }
        }
        let is_new = may_create && is_new_in(&folder, name);
        let file = open_in(&folder, name, access)?;
        match file.metadata()? {
            metadata if !metadata.is_file() => return Err(FileError::NotPlain),
            metadata if metadata.nlink() > 1 => return Err(FileError::Linked),
            _ if is_new => self.hand_over(&file, 0o644)?,
            _ => {}
        }
        Ok(file)
    }

    /// The folder that `path` starts from, and the names below it. `..` is settled by the text alone.
    fn resolve<'a>(&'a self, path: &'a str) -> Result<(PathBuf, Vec<&'a Path>), FileError> {
        if path.len() > MAX_PATH_BYTES {
            return Err(FileError::BadPath);
        }
        let workdir = self.file_system().map_or(APP, |root| &root.workdir);
        let mut names = Vec::from_iter(Path::new(&workdir[1..]).iter().map(Path::new));
        for component in Path::new(path).components() {
            match component {
                Component::Normal(name) => names.push(Path::new(name)),
                Component::ParentDir => drop(names.pop()),
                Component::RootDir => names.clear(),
                Component::CurDir | Component::Prefix(_) => {}
            }
        }
        match names.split_first() {
            _ if names.len() > MAX_DEPTH => Err(FileError::BadPath),
            _ if self.file_system().is_some() => Ok((self.top(), names)),
            Some((top, rest)) if **top == APP[1..] => Ok((self.working_folder(), rest.to_vec())),
            Some((top, rest)) if **top == SCRATCH[1..] => Ok((self.scratch_folder(), rest.to_vec())),
            _ => Err(FileError::Outside),
        }
    }
}

fn is_new_in(folder: &File, name: &Path) -> bool {
    statat(folder, name, AtFlags::SYMLINK_NOFOLLOW).is_err_and(|errno| errno == Errno::NOENT)
}

/// Without blocking, as the name may be a FIFO's.
fn open_in(folder: &File, name: &Path, access: OFlags) -> Result<File, Errno> {
    let flags = access | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    openat(folder, name, flags, Mode::RUSR | Mode::WUSR).map(File::from)
}
