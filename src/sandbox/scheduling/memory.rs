//! The memory that a call is charged: its resident pages that no file backs, each counted once.

use std::time::Instant;

use super::processes::{Pages, Process, page_bytes};

/// Counting pages costs by their number, so it may take only this part of the time.
const REST_PER_COUNT: u32 = 10;

/// Counts pages only when the cheap sum, in which each fork has a full copy, is over the limit.
#[derive(Default)]
pub struct MemoryGauge {
    last: Option<Count>,
}

struct Count {
    bytes: u64,
    sum: u64,
    faults: u64,
    good_until: Instant,
}

impl MemoryGauge {
    pub fn is_over(&mut self, limit: u64, processes: &[&Process]) -> bool {
        let is_lending = |parent: &&Process| processes.iter().any(|child| parent.lends_memory_to(child));
        let owners: Vec<_> = processes.iter().copied().filter(|process| !is_lending(process)).collect();
        let sum: u64 = owners.iter().map(|process| process.memory_bytes).sum();
        if sum <= limit {
            return false;
        }
        if owners.iter().any(|process| process.memory_bytes > limit) {
            return true;
        }
        // A write to a shared page copies it, which shows as a fault and not in the sum.
        let faults = owners.iter().map(|process| process.faults).sum();
        if let Some(last) = &self.last
            && Instant::now() < last.good_until
            && last.bytes + sum.saturating_sub(last.sum) + last.faults.abs_diff(faults) * page_bytes()
                <= limit
        {
            return false;
        }
        let started = Instant::now();
        let count = || counted_once(&Vec::from_iter(owners.iter().filter_map(|process| process.pages())));
        let mut bytes = count();
        if bytes > limit {
            // A fork or an exit in the middle of a count can show the same pages as two processes' own.
            bytes = bytes.min(count());
        }
        let good_until = Instant::now() + started.elapsed() * REST_PER_COUNT;
        self.last = Some(Count { bytes, sum, faults, good_until });
        bytes > limit
    }
}

/// The kernel's proportional figure alone would depend on how many other calls share the zygote's pages.
/// It is the larger only where groups of forks share different pages.
fn counted_once(processes: &[Pages]) -> u64 {
    let private: u64 = processes.iter().map(|pages| pages.private).sum();
    let shared = processes.iter().map(|pages| pages.shared).max().unwrap_or(0);
    (private + shared).max(processes.iter().map(|pages| pages.proportional).sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_that_forks_share_count_once_whoever_else_shares_them() {
        for proportional in [6, 9] {
            assert_eq!(counted_once(&[Pages { private: 5, shared: 80, proportional }; 20]), 180);
        }
    }

    #[test]
    fn pairs_of_forks_that_share_different_pages_count_for_each_pair() {
        assert_eq!(counted_once(&[Pages { private: 0, shared: 1000, proportional: 500 }; 6]), 3000);
    }
}
