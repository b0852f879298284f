//! Keeps what was worked out from a series until the series changes, so that a page's cost follows what is new.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use parking_lot::Mutex;

use super::difference::Difference;
use super::learnable::Signal;
use crate::store::{Axis, Bucket, ReadError};

const MOST_KEPT: usize = 8192;

/// Each is keyed by the ids of its series.
#[derive(Default)]
pub struct Memos {
    pub(super) signals: Memo<i64, Signal>,
    pub(super) buckets: Memo<(i64, Axis), Arc<[Bucket]>>,
    pub(super) trends: Memo<i64, Difference>,
    pub(super) differences: Memo<(i64, i64), Difference>,
}

pub(super) struct Memo<K, V>(Mutex<HashMap<K, (i64, V)>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get(
        &self,
        key: K,
        revision: i64,
        work_out: impl FnOnce() -> Result<V, ReadError>,
    ) -> Result<V, ReadError> {
        if let Some((kept_revision, value)) = self.0.lock().get(&key)
            && *kept_revision == revision
        {
            return Ok(value.clone());
        }
        let value = work_out()?;
        let mut kept = self.0.lock();
        if kept.len() >= MOST_KEPT {
            kept.clear();
        }
        kept.insert(key, (revision, value.clone()));
        Ok(value)
    }
}
