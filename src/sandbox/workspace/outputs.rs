//! Reading the files that an agent, or its notebook, has left.

use std::io::{self, Read};

#[derive(Debug)]
pub enum Rejection {
    Wrong {
        /// Why the work scores 0. It never quotes the work, so that reasons can be counted.
        reason: String,
        /// For the owner: what was found, and what was expected in its place.
        explanation: Option<String>,
    },
    /// Not the agent's doing.
    Io(io::Error),
}

impl<T: Into<String>> From<T> for Rejection {
    fn from(reason: T) -> Self {
        Self::Wrong { reason: reason.into(), explanation: None }
    }
}

impl Rejection {
    pub fn explained(reason: impl Into<String>, explanation: impl Into<Option<String>>) -> Self {
        Self::Wrong { reason: reason.into(), explanation: explanation.into() }
    }
}

/// A workspace that the agent never used.
pub struct NoOutputs;

impl Outputs for NoOutputs {
    fn open_output(&self, path: &str, _: u64) -> Result<Box<dyn Read>, Rejection> {
        Err(format!("{path} does not exist").into())
    }

    fn size_of(&self, _: &str) -> Option<u64> {
        None
    }

    fn paths(&self) -> Vec<String> {
        Vec::new()
    }
}

/// A folder that nothing changes any more.
pub trait Outputs: Send + Sync {
    /// A plain file of at most `max_bytes`.
    fn open_output(&self, path: &str, max_bytes: u64) -> Result<Box<dyn Read>, Rejection>;

    /// The length of a file that `open_output` would open if it were small enough.
    fn size_of(&self, path: &str) -> Option<u64>;

    /// Its plain files, but for those in tools' caches.
    fn paths(&self) -> Vec<String>;

    fn bytes(&self, path: &str, max_bytes: u64) -> Result<Vec<u8>, Rejection> {
        let mut bytes = Vec::new();
        self.open_output(path, max_bytes)?.read_to_end(&mut bytes).map_err(Rejection::Io)?;
        Ok(bytes)
    }

    fn text(&self, path: &str, max_bytes: u64) -> Result<String, Rejection> {
        String::from_utf8(self.bytes(path, max_bytes)?)
            .map_err(|_| format!("{path} is not UTF-8 text").into())
    }
}
