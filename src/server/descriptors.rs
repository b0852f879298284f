//! Shares out the limit on open files.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// For the sandbox and the log.
const KEPT_FROM_CONNECTIONS: usize = 640;
/// More, so that a full server can still say so, and serve its dashboard.
const KEPT_FROM_SESSIONS: usize = KEPT_FROM_CONNECTIONS + 128;

/// Raises the limit as far as it goes, and returns how many of `wanted` sessions fit under it.
pub fn make_room_for_sessions(wanted: usize) -> usize {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    let descriptors = limit();
    let fitting = descriptors.saturating_sub(KEPT_FROM_SESSIONS).max(descriptors / 4);
    if fitting < wanted {
        tracing::warn!("the limit of {descriptors} open files allows only {fitting} sessions");
    }
    wanted.min(fitting)
}

pub fn max_connections() -> usize {
    let descriptors = limit();
    descriptors.saturating_sub(KEPT_FROM_CONNECTIONS).max(descriptors / 2)
}

fn limit() -> usize {
    getrlimit(Resource::Nofile).current.map_or(usize::MAX, |limit| limit as usize)
}
