//! What has gone wrong with the log since the server started.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::Mutex;

use super::records::Record;

/// Each has one warning at a time, which goes when its cause has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Writing,
    Saving,
    Copying,
    Merging,
    Reporting,
    Setup,
}

#[derive(Default)]
pub struct Health {
    pub missed: AtomicU64,
    pub set_aside: Mutex<Option<PathBuf>>,
    /// Set by whoever met damage, until the log has been checked.
    pub is_suspect: AtomicBool,
    warnings: Mutex<BTreeMap<Topic, String>>,
}

impl Health {
    /// A warning goes to the messages once, however often it is repeated.
    pub fn warn(&self, topic: Topic, warning: String) {
        let is_new = !self.warnings.lock().values().any(|known| *known == warning);
        if is_new {
            tracing::warn!("{warning}");
        }
        self.warnings.lock().insert(topic, warning);
    }

    /// Says whether there was a warning.
    pub fn clear(&self, topic: Topic) -> bool {
        self.warnings.lock().remove(&topic).is_some()
    }

    pub fn has_warning(&self, topic: Topic) -> bool {
        self.warnings.lock().contains_key(&topic)
    }

    pub fn warning(&self) -> Option<String> {
        let mut warnings = Vec::from_iter(self.warnings.lock().values().cloned());
        warnings.dedup();
        (!warnings.is_empty()).then(|| warnings.join(" "))
    }

    pub fn count_missed<'a>(&self, records: impl IntoIterator<Item = &'a Record>, cause: &dyn Display) {
        let mut newly = 0;
        for episode in records.into_iter().filter_map(Record::episode) {
            if !episode.missed.swap(true, Ordering::Relaxed) {
                newly += 1;
            }
        }
        if newly > 0 {
            let total = self.missed.fetch_add(newly, Ordering::Relaxed) + newly;
            tracing::error!("cannot write the log: {cause}; episodes missed so far: {total}");
        }
    }
}
