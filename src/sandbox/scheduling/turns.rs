//! Decides which calls may start and which must pause. `docs/load.md` gives the rules in words.
//!
//! Every function takes the calls that have started, eldest first.

use std::time::Duration;

use super::machine::{Amounts, Room};

const MIB: u64 = 1 << 20;
/// Until it has used this much CPU time, a call is fresh, and never pauses for a core.
const FRESH: Duration = Duration::from_millis(100);
/// After this much, a call is long: it no longer holds up new ones, and takes its turn.
const LONG: Duration = Duration::from_secs(2);
/// A call that has used less goes ahead of one that has used more, unless they are in one band.
const BANDS: [Duration; 3] = [FRESH, Duration::from_millis(500), LONG];
/// More would only take the cores from each other, and finish fewer a second.
const FRESH_CALLS_PER_CORE: usize = 2;
/// Others wait before they start, where they hold no memory.
const SHORT_CALLS_PER_CORE: usize = 8;

/// What a call is taken to need until it has been measured.
pub const AT_START: Amounts = Amounts { memory: 16 * MIB, disk: MIB, tasks: 4 };
/// What a core can take between two measurements.
const OVERSHOOT: Amounts = Amounts { memory: 64 * MIB, disk: 32 * MIB, tasks: 32 };
const RESOURCES: [Resource; 3] = [|it| it.memory, |it| it.disk, |it| it.tasks];

type Resource = fn(&Amounts) -> u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// A grader's own program. It starts before any tool call that waits.
    Grading,
    /// A notebook or a task's own tests. They are known to be long and may time themselves, so they wait
    /// for a core before they start, and then keep it.
    Tests,
    Tool,
}

/// What a call asks for.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub priority: Priority,
    pub at_start: Amounts,
    pub limit: Amounts,
}

/// What a call was last seen to use.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub cpu: Duration,
    /// Its threads that are on a core or waiting for one. With none, it is asleep.
    pub runnable: usize,
    /// `None` until it has been measured. Never more than it really holds.
    pub held: Option<Amounts>,
    pub is_growing: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Contender {
    pub claim: Claim,
    pub usage: Usage,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Admission {
    Start,
    /// Calls of another priority may still start.
    WaitForTests,
    Wait,
}

impl Contender {
    pub fn new(claim: Claim) -> Self {
        let usage = Usage { cpu: Duration::ZERO, runnable: 1, held: None, is_growing: false };
        Self { claim, usage }
    }

    fn is_awake(&self) -> bool {
        self.usage.runnable > 0
    }

    fn is_fresh(&self) -> bool {
        self.usage.cpu < FRESH
    }

    fn is_tests(&self) -> bool {
        self.claim.priority == Priority::Tests
    }

    fn band(&self) -> usize {
        BANDS.partition_point(|&start| start <= self.usage.cpu)
    }

    fn held(&self, resource: Resource) -> u64 {
        self.usage.held.as_ref().map_or(0, resource)
    }
}

pub fn admission(started: &[Contender], claim: Claim, room: &Room, cores: usize) -> Admission {
    if started.is_empty() {
        return Admission::Start;
    }
    let awake = || started.iter().filter(|call| call.is_awake());
    if claim.priority == Priority::Tests {
        if awake().filter(|call| call.is_tests()).count() >= cores {
            return Admission::WaitForTests;
        }
    } else {
        let short = || awake().filter(|call| !call.is_tests() && call.usage.cpu < LONG);
        if short().count() >= SHORT_CALLS_PER_CORE * cores
            || short().filter(|call| call.is_fresh()).count() >= FRESH_CALLS_PER_CORE * cores
        {
            return Admission::Wait;
        }
    }
    let with_it = [started, &[Contender::new(claim)]].concat();
    let fits = RESOURCES.into_iter().all(|resource| spare(&with_it, room, cores, resource).is_some());
    if fits { Admission::Start } else { Admission::Wait }
}

/// For each call, whether it must pause. The eldest never does, so every call ends in time.
pub fn pauses(started: &[Contender], room: &Room, cores: usize) -> Vec<bool> {
    let mut is_paused = pauses_for_room(started, room, cores);
    let mut busy_cores = 0;
    let mut rivals = Vec::new();
    for (index, call) in started.iter().enumerate() {
        if is_paused[index] || !call.is_awake() {
            continue;
        }
        if call.is_fresh() || call.is_tests() {
            busy_cores += call.usage.runnable;
        } else {
            rivals.push(index);
        }
    }

    // The eldest calls and the shortest are each sure of half the cores, so neither kind starves the other.
    let half = cores.div_ceil(2);
    let mut rivals = rivals.into_iter();
    let mut for_eldest = 0;
    while for_eldest < half
        && let Some(index) = rivals.next()
    {
        for_eldest += started[index].usage.runnable;
    }
    busy_cores += for_eldest;

    let mut rivals: Vec<_> = rivals.collect();
    rivals.sort_by_key(|&index| started[index].band());
    let mut for_shortest = 0;
    for index in rivals {
        let call = &started[index];
        if busy_cores < cores || (call.band() < BANDS.len() && for_shortest < half) {
            busy_cores += call.usage.runnable;
            for_shortest += call.usage.runnable;
        } else {
            is_paused[index] = true;
        }
    }
    is_paused
}

fn pauses_for_room(started: &[Contender], room: &Room, cores: usize) -> Vec<bool> {
    // The lane is for fresh calls alone, so that they can start beside long ones that want all there is.
    let lane = Amounts { memory: (room.total_memory / 16).min(1024 * MIB), disk: 32 * MIB, tasks: 16 };
    let mut is_exhausted = false;
    let mut is_down_to_the_lane = false;
    for resource in RESOURCES {
        match spare(started, room, cores, resource) {
            Some(amount) => is_down_to_the_lane |= amount < resource(&lane),
            None => is_exhausted = true,
        }
    }
    let must_pause = |(index, call): (usize, &Contender)| {
        index > 0 && (is_exhausted || (is_down_to_the_lane && call.usage.is_growing && !call.is_fresh()))
    };
    started.iter().enumerate().map(must_pause).collect()
}

/// What is free beyond what is promised, or `None` if that is less than nothing.
///
/// The eldest call is promised the largest limit of any. When it ends that much is free again, so the next
/// can reach its limit too, and paused calls never wait for each other's memory.
fn spare(started: &[Contender], room: &Room, cores: usize, resource: Resource) -> Option<u64> {
    let Some((eldest, others)) = started.split_first() else { return Some(resource(&room.free)) };
    let largest_limit = started.iter().map(|call| resource(&call.claim.limit)).max().unwrap_or(0);
    let for_eldest = largest_limit.saturating_sub(eldest.held(resource));
    let unmeasured = others.iter().filter(|call| call.usage.held.is_none());
    let for_unmeasured: u64 = unmeasured.map(|call| resource(&call.claim.at_start)).sum();
    let for_overshoot = others.len().min(cores) as u64 * resource(&OVERSHOOT).min(largest_limit);
    resource(&room.free).checked_sub(for_eldest + for_unmeasured + for_overshoot)
}

#[cfg(test)]
mod tests;
