//! The time that a call is charged: what it would have taken on two cores of its own.
//!
//! Only CPU time and sleep go into it. Waiting for a core, a pause and a stall of the server do not, so the
//! same work costs the same beside any neighbours and on a machine of any size.

use std::time::Duration;

/// As many as the shell's programs are told that they have.
pub const CORES: u32 = 2;

/// One thread, as it was last seen.
#[derive(Clone, Copy, Debug)]
pub struct Strand {
    pub id: i32,
    /// A process's parent, or a further thread's process.
    pub parent: i32,
    pub cpu: Duration,
    /// The CPU time of the children that it has waited for.
    pub reaped: Duration,
}

#[derive(Default)]
pub struct Clock {
    /// In the order that they appeared, so a parent comes before its children.
    chains: Vec<Chain>,
    /// The longest that any chain has been.
    longest: Duration,
    /// All the CPU time that threads were seen to use, which holds also for those that nobody waited for.
    seen_cpu: Duration,
    total_cpu: Duration,
    asleep: Duration,
}

/// A thread, and the work that had to be done, one piece after another, to get it where it is.
struct Chain {
    strand: Strand,
    length: Duration,
    /// How much of what it reaps belongs to children that were seen, and so has been counted.
    seen_of_children: Duration,
    /// The rest of what it has reaped, of children that came and went between two measurements.
    unseen_of_children: Duration,
}

impl Clock {
    pub fn charged(&self) -> Duration {
        self.asleep + self.longest.max(self.cpu() / CORES)
    }

    pub fn cpu(&self) -> Duration {
        self.total_cpu.max(self.seen_cpu)
    }

    /// Adds time in which none of the call's threads wanted a core.
    pub fn sleep(&mut self, time: Duration) {
        self.asleep += time;
    }

    /// `strands` are all that live, parents first. `total_cpu` is theirs and that of all whom they reaped.
    pub fn advance(&mut self, strands: &[Strand], total_cpu: Duration) {
        self.total_cpu = self.total_cpu.max(total_cpu);
        self.join_ended(strands);
        // Births first: a new thread starts from where its parent was last seen, not from where it is now.
        for strand in strands {
            if self.find(strand.id).is_none() {
                let length = self.find(strand.parent).map_or(Duration::ZERO, |parent| parent.length);
                self.chains.push(Chain {
                    strand: Strand { cpu: Duration::ZERO, ..*strand },
                    length,
                    seen_of_children: Duration::ZERO,
                    unseen_of_children: Duration::ZERO,
                });
            }
        }
        for strand in strands {
            let Some(chain) = self.find(strand.id) else { continue };
            let used = strand.cpu.saturating_sub(chain.strand.cpu);
            let unseen = strand.reaped.saturating_sub(chain.seen_of_children).max(chain.unseen_of_children);
            chain.length += used + (unseen - chain.unseen_of_children);
            chain.unseen_of_children = unseen;
            chain.strand = Strand { cpu: chain.strand.cpu + used, ..*strand };
            let length = chain.length;
            self.longest = self.longest.max(length);
            self.seen_cpu += used;
        }
    }

    /// What a parent does after a child has ended is taken to follow from the child's work.
    fn join_ended(&mut self, strands: &[Strand]) {
        for index in (0..self.chains.len()).rev() {
            if strands.iter().any(|strand| strand.id == self.chains[index].strand.id) {
                continue;
            }
            let ended = self.chains.remove(index);
            if let Some(parent) = self.find(ended.strand.parent) {
                parent.length = parent.length.max(ended.length);
                parent.seen_of_children +=
                    ended.strand.cpu + ended.seen_of_children + ended.unseen_of_children;
            }
        }
    }

    fn find(&mut self, id: i32) -> Option<&mut Chain> {
        self.chains.iter_mut().find(|chain| chain.strand.id == id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each measurement lists `(id, parent, seconds of CPU, seconds reaped)`.
    fn charged(measurements: &[&[(i32, i32, u64, u64)]]) -> u64 {
        let mut clock = Clock::default();
        for measurement in measurements {
            let strands = Vec::from_iter(measurement.iter().map(|&(id, parent, cpu, reaped)| Strand {
                id,
                parent,
                cpu: Duration::from_secs(cpu),
                reaped: Duration::from_secs(reaped),
            }));
            clock.advance(&strands, strands.iter().map(|strand| strand.cpu + strand.reaped).sum());
        }
        clock.charged().as_secs()
    }

    #[test]
    fn two_processes_side_by_side_cost_as_one_however_the_cores_were_shared() {
        let start: &[_] = &[(1, 0, 0, 0), (2, 1, 0, 0), (3, 1, 0, 0)];
        let end: &[_] = &[(1, 0, 0, 46)];
        assert_eq!(charged(&[start, &[(1, 0, 0, 0), (2, 1, 23, 0), (3, 1, 23, 0)], end]), 23);
        let ahead: &[_] = &[(1, 0, 0, 0), (2, 1, 23, 0), (3, 1, 4, 0)];
        let behind: &[_] = &[(1, 0, 0, 23), (3, 1, 23, 0)];
        assert_eq!(charged(&[start, ahead, behind, end]), 23);
    }

    #[test]
    fn processes_one_after_another_add_up_whether_or_not_they_were_seen() {
        let first: &[_] = &[(1, 0, 0, 0), (2, 1, 23, 0)];
        assert_eq!(charged(&[first, &[(1, 0, 0, 23), (3, 1, 23, 0)], &[(1, 0, 0, 46)]]), 46);
        assert_eq!(charged(&[&[(1, 0, 0, 0)], &[(1, 0, 1, 45)]]), 46);
    }

    #[test]
    fn more_than_two_side_by_side_share_two_cores() {
        let four: &[_] = &[(1, 0, 0, 0), (2, 1, 10, 0), (3, 1, 10, 0), (4, 1, 10, 0), (5, 1, 10, 0)];
        assert_eq!(charged(&[four]), 20);
    }

    #[test]
    fn a_process_that_nobody_waits_for_is_charged_all_the_same() {
        assert_eq!(charged(&[&[(1, 0, 0, 0), (2, 1, 30, 0)], &[(1, 0, 0, 0), (3, 1, 30, 0)]]), 60);
    }

    #[test]
    fn a_grandchild_counts_once_when_it_ends_with_its_parent() {
        let running: &[_] = &[(1, 0, 0, 0), (2, 1, 0, 0), (3, 2, 30, 0)];
        assert_eq!(charged(&[running, &[(1, 0, 0, 30)]]), 30);
    }
}
