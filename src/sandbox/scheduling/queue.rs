//! Holds the calls that wait and those that have started, and carries out what `turns` decides.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::sync::oneshot;

use super::machine::{Machine, Room, cores};
use super::mishaps::Reading;
use super::supervisor;
use super::turns::{self, Admission, Claim, Contender, Priority, Usage};
use super::watchdog::Watchdog;
use crate::sandbox::policy::limits::Limit;

/// The most calls that may have started at once. A zygote has room for twice as many children.
pub const MAX_CALLS: usize = 512;

pub struct Queue(Arc<Shared>);

/// What the calls and the supervisor share.
pub(in crate::sandbox) struct Shared {
    pub machine: Machine,
    state: Mutex<State>,
    has_calls: Condvar,
}

struct State {
    /// Gradings first, and otherwise in the order that they came.
    waiting: VecDeque<Waiting>,
    /// Eldest first.
    started: Vec<Started>,
    room: Room,
    oom_kills: u64,
    next_id: u64,
    max_calls: usize,
    cores: usize,
}

struct Waiting {
    id: u64,
    claim: Claim,
    start: oneshot::Sender<()>,
}

struct Started {
    id: u64,
    contender: Contender,
    /// Present while the agent's code runs.
    watch: Option<Watch>,
}

struct Watch {
    group: Pid,
    watchdog: Arc<Mutex<Watchdog>>,
    stop: Option<oneshot::Sender<Limit>>,
    is_paused: bool,
    /// Whether it has been paused at any time since it was last measured.
    was_paused: bool,
}

/// A running call, for the supervisor to measure.
pub(in crate::sandbox) struct Watched {
    pub id: u64,
    pub watchdog: Arc<Mutex<Watchdog>>,
    pub was_paused: bool,
}

#[derive(Default)]
pub struct Load {
    pub queued: usize,
    pub running: usize,
    pub paused: usize,
}

/// A call's place, first in the queue and then among the started calls. Dropping it gives that up.
pub struct Ticket {
    id: u64,
    shared: Arc<Shared>,
}

impl Queue {
    /// Without `max_calls`, memory and disk are the real bound, and this only keeps descriptors in check.
    pub fn new(machine: Machine, max_calls: Option<usize>) -> io::Result<Self> {
        let state = State {
            waiting: VecDeque::new(),
            started: Vec::new(),
            room: machine.room(),
            oom_kills: machine.reading().oom_kills,
            next_id: 0,
            max_calls: max_calls.unwrap_or((16 * cores()).clamp(128, MAX_CALLS)),
            cores: cores(),
        };
        let shared = Arc::new(Shared { machine, state: state.into(), has_calls: Condvar::new() });
        supervisor::spawn(Arc::downgrade(&shared))?;
        Ok(Self(shared))
    }

    pub fn machine(&self) -> &Machine {
        &self.0.machine
    }

    /// The machine now, but with the count of kills that the supervisor last read, which is cheaper.
    pub fn reading(&self) -> Reading {
        let oom_kills = self.0.state.lock().oom_kills;
        Reading { free_disk: self.0.machine.free_disk(), oom_kills }
    }

    pub fn load(&self) -> Load {
        let state = self.0.state.lock();
        let watches = state.started.iter().filter_map(|call| call.watch.as_ref());
        let paused = watches.filter(|watch| watch.is_paused).count();
        Load { queued: state.waiting.len(), running: state.started.len() - paused, paused }
    }

    /// Waits until the call may start.
    pub async fn admit(&self, claim: Claim) -> Ticket {
        let (start, started) = oneshot::channel();
        let ticket = Ticket { id: self.0.state.lock().enqueue(claim, start), shared: self.0.clone() };
        self.0.has_calls.notify_one();
        // The sender stays in the queue until it is used, or until this ticket is dropped.
        let _ = started.await;
        ticket
    }
}

impl Ticket {
    /// Has the call measured, paused and resumed from now on. The receiver gets the limit that it passes.
    pub fn watch(&self, group: Pid, watchdog: Arc<Mutex<Watchdog>>) -> oneshot::Receiver<Limit> {
        let (stop, stopped) = oneshot::channel();
        if let Some(call) = self.shared.state.lock().find(self.id) {
            call.watch =
                Some(Watch { group, watchdog, stop: Some(stop), is_paused: false, was_paused: false });
        }
        stopped
    }

    /// Call it when the call is over. Its core is free at once, and its memory when the ticket is dropped.
    pub fn stop_watching(&self) {
        let mut state = self.shared.state.lock();
        if let Some(call) = state.find(self.id) {
            call.watch = None;
            call.contender.usage.runnable = 0;
        }
        state.schedule();
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut state = self.shared.state.lock();
        match state.started.iter().position(|call| call.id == self.id) {
            Some(index) => drop(state.started.remove(index)),
            None => state.waiting.retain(|call| call.id != self.id),
        }
        state.schedule();
    }
}

impl Shared {
    /// Returns at once if there is any call, and says whether there is.
    pub fn wait_for_calls(&self, patience: Duration) -> bool {
        let mut state = self.state.lock();
        if state.started.is_empty() {
            self.has_calls.wait_for(&mut state, patience);
        }
        !state.started.is_empty()
    }

    pub fn watched(&self) -> Vec<Watched> {
        let hand_over = |call: &mut Started| {
            let watch = call.watch.as_mut()?;
            let was_paused = std::mem::replace(&mut watch.was_paused, watch.is_paused);
            Some(Watched { id: call.id, watchdog: watch.watchdog.clone(), was_paused })
        };
        self.state.lock().started.iter_mut().filter_map(hand_over).collect()
    }

    /// Takes the supervisor's measurements, and acts on them.
    pub fn report(&self, room: Room, oom_kills: u64, measured: Vec<(u64, Result<Usage, Limit>)>) {
        let mut state = self.state.lock();
        state.room = room;
        state.oom_kills = oom_kills;
        for (id, measurement) in measured {
            let Some(Started { contender, watch: Some(watch), .. }) = state.find(id) else { continue };
            match measurement {
                Ok(usage) => {
                    // A program can have a timer wake it.
                    if watch.is_paused && usage.cpu > contender.usage.cpu {
                        let _ = kill_process_group(watch.group, Signal::STOP);
                    }
                    contender.usage = usage;
                }
                Err(limit) => {
                    if let Some(stop) = watch.stop.take() {
                        let _ = stop.send(limit);
                    }
                }
            }
        }
        state.schedule();
    }
}

impl State {
    fn find(&mut self, id: u64) -> Option<&mut Started> {
        self.started.iter_mut().find(|call| call.id == id)
    }

    fn enqueue(&mut self, claim: Claim, start: oneshot::Sender<()>) -> u64 {
        let id = self.next_id;
        self.next_id += 1;
        let place = match claim.priority {
            Priority::Tool => self.waiting.len(),
            _ => self.waiting.partition_point(|call| call.claim.priority != Priority::Tool),
        };
        self.waiting.insert(place, Waiting { id, claim, start });
        self.schedule();
        id
    }

    fn schedule(&mut self) {
        let mut contenders: Vec<_> = self.started.iter().map(|call| call.contender).collect();
        while let Some(index) = self.next_to_start(&contenders)
            && let Some(Waiting { id, claim, start }) = self.waiting.remove(index)
        {
            let contender = Contender::new(claim);
            contenders.push(contender);
            self.started.push(Started { id, contender, watch: None });
            let _ = start.send(());
        }
        let pauses = turns::pauses(&contenders, &self.room, self.cores);
        for (call, must_pause) in self.started.iter_mut().zip(pauses) {
            if let Some(watch) = &mut call.watch
                && watch.is_paused != must_pause
            {
                watch.is_paused = must_pause;
                watch.was_paused = true;
                let signal = if must_pause { Signal::STOP } else { Signal::CONT };
                // It fails only if the call has just ended.
                let _ = kill_process_group(watch.group, signal);
            }
        }
    }

    fn next_to_start(&self, started: &[Contender]) -> Option<usize> {
        let mut are_tests_waiting = false;
        for (index, Waiting { claim, .. }) in self.waiting.iter().enumerate() {
            if are_tests_waiting && claim.priority == Priority::Tests {
                continue;
            }
            // Tool calls leave the last place to a grading.
            let places = if claim.priority == Priority::Tool { self.max_calls - 1 } else { self.max_calls };
            if started.len() >= places.max(1) {
                return None;
            }
            match turns::admission(started, *claim, &self.room, self.cores) {
                Admission::Start => return Some(index),
                Admission::WaitForTests => are_tests_waiting = true,
                Admission::Wait => return None,
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures_util::FutureExt;

    use super::*;
    use crate::sandbox::scheduling::machine::Amounts;

    fn queue(max_calls: usize) -> Queue {
        Queue::new(Machine::new(tempfile::tempfile().unwrap()), Some(max_calls)).unwrap()
    }

    fn claim(priority: Priority) -> Claim {
        Claim { priority, at_start: Amounts::default(), limit: Amounts::default() }
    }

    #[tokio::test]
    async fn grading_overtakes_waiting_tool_calls() {
        let queue = queue(1);
        let running = queue.admit(claim(Priority::Tool)).await;
        let mut tool = pin!(queue.admit(claim(Priority::Tool)));
        let mut grading = pin!(queue.admit(claim(Priority::Grading)));
        assert!(tool.as_mut().now_or_never().is_none() && grading.as_mut().now_or_never().is_none());
        drop(running);
        assert!(tool.as_mut().now_or_never().is_none());
        drop(grading.await);
        assert!(tool.now_or_never().is_some());
    }

    #[tokio::test]
    async fn tool_calls_leave_a_place_for_grading_and_one_that_gives_up_leaves_the_queue() {
        let queue = queue(2);
        let _running = queue.admit(claim(Priority::Tool)).await;
        assert!(queue.admit(claim(Priority::Tool)).now_or_never().is_none());
        assert_eq!(queue.load().queued, 0);
        assert!(queue.admit(claim(Priority::Grading)).now_or_never().is_some());
    }
}
