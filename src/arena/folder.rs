//! The folder that one submission is kept in.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const SUBMISSION: &str = "submission.json";
const RECEIPT: &str = "receipt.json";
const PINS: &str = "pins.json";

/// For each pinned image, the tag that it was found under.
pub type Pins = BTreeMap<String, String>;

/// Written before the request is sent, so that no submission goes unrecorded.
#[derive(Serialize, Deserialize)]
pub struct Receipt {
    pub submission_id: String,
    pub sent_at: Timestamp,
    /// Null while it is not known whether the Arena took the request.
    pub reply: Value,
    pub request: Value,
}

pub struct Folder {
    pub path: PathBuf,
}

impl Folder {
    /// `path` may also be the submission's own file.
    pub fn at(path: &Path) -> Self {
        let path = path.parent().filter(|_| path.ends_with(SUBMISSION)).unwrap_or(path);
        Self { path: if path == Path::new("") { ".".into() } else { path.to_owned() } }
    }

    pub fn dataset(&self) -> PathBuf {
        self.path.join("dataset")
    }

    pub fn submission_path(&self) -> PathBuf {
        self.path.join(SUBMISSION)
    }

    pub fn receipt_path(&self) -> PathBuf {
        self.path.join(RECEIPT)
    }

    pub fn submission(&self) -> Result<Value> {
        let missing =
            || format!("there is no {}; deskgym arena pack writes it", self.submission_path().display());
        let submission: Value = self.read(SUBMISSION)?.with_context(missing)?;
        ensure!(submission.is_object(), "{} is not a JSON object", self.submission_path().display());
        Ok(submission)
    }

    pub fn pins(&self) -> Result<Pins> {
        Ok(self.read(PINS)?.unwrap_or_default())
    }

    pub fn keep_submission(&self, submission: &Value, pins: &Pins) -> Result<()> {
        if !pins.is_empty() || self.path.join(PINS).exists() {
            self.write(PINS, pins)?;
        }
        self.write(SUBMISSION, submission)
    }

    pub fn receipt(&self) -> Result<Option<Receipt>> {
        self.read(RECEIPT)
    }

    pub fn keep_receipt(&self, receipt: &Receipt) -> Result<()> {
        self.write(RECEIPT, receipt)
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let path = self.path.join(name);
        let read = || -> Result<T> {
            Ok(serde_json::from_str(fs::read_to_string(&path)?.trim_start_matches('\u{feff}'))?)
        };
        path.exists().then(read).transpose().with_context(|| format!("cannot read {}", path.display()))
    }

    /// An earlier file stays until the new one is whole.
    fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let path = self.path.join(name);
        let write = || -> Result<()> {
            let mut file = tempfile::Builder::new()
                .permissions(Permissions::from_mode(0o666))
                .tempfile_in(&self.path)?;
            writeln!(file, "{}", serde_json::to_string_pretty(value)?)?;
            file.as_file().sync_all()?;
            file.persist(&path)?;
            Ok(())
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }
}
