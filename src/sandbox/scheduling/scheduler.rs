//! Holds the calls that wait and those that have started, and carries out what `turns` decides.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::sync::oneshot;

use super::machine::{Machine, Room, cores};
use super::turns::{self, Admission, Claim, Contender, Priority, Usage};
use super::watchdog::Watchdog;
use crate::sandbox::policy::limits::Limit;

/// The queue adds and removes calls, and the supervisor reports what it measures of them.
pub struct Scheduler {
    pub machine: Machine,
    state: Mutex<State>,
    has_calls: Condvar,
}

struct State {
    /// Gradings come first. Otherwise the calls are in the order that they came.
    waiting: VecDeque<Waiting>,
    /// The eldest call comes first.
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
    /// A call is watched while the agent's code runs.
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
pub struct Watched {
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

impl Scheduler {
    pub fn new(machine: Machine, max_calls: usize) -> Self {
        let state = State {
            waiting: VecDeque::new(),
            started: Vec::new(),
            room: machine.room(),
            oom_kills: machine.reading().oom_kills,
            next_id: 0,
            max_calls,
            cores: cores(),
        };
        Self { machine, state: Mutex::new(state), has_calls: Condvar::new() }
    }

    /// Adds a call, and returns its id. `start` is signalled when the call may start.
    pub fn enqueue(&self, claim: Claim, start: oneshot::Sender<()>) -> u64 {
        let id = self.state.lock().enqueue(claim, start);
        self.has_calls.notify_one();
        id
    }

    pub fn watch(&self, id: u64, group: Pid, watchdog: Arc<Mutex<Watchdog>>) -> oneshot::Receiver<Limit> {
        let (stop, stopped) = oneshot::channel();
        if let Some(call) = self.state.lock().find(id) {
            call.watch =
                Some(Watch { group, watchdog, stop: Some(stop), is_paused: false, was_paused: false });
        }
        stopped
    }

    pub fn stop_watching(&self, id: u64) {
        let mut state = self.state.lock();
        if let Some(call) = state.find(id) {
            call.watch = None;
            call.contender.usage.runnable = 0;
        }
        state.schedule();
    }

    pub fn remove(&self, id: u64) {
        let mut state = self.state.lock();
        match state.started.iter().position(|call| call.id == id) {
            Some(index) => drop(state.started.remove(index)),
            None => state.waiting.retain(|call| call.id != id),
        }
        state.schedule();
    }

    pub fn load(&self) -> Load {
        let state = self.state.lock();
        let watches = state.started.iter().filter_map(|call| call.watch.as_ref());
        let paused = watches.filter(|watch| watch.is_paused).count();
        Load { queued: state.waiting.len(), running: state.started.len() - paused, paused }
    }

    /// The count of kills that the supervisor last reported.
    pub fn last_oom_kills(&self) -> u64 {
        self.state.lock().oom_kills
    }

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
