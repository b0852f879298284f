use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const SHELL: Claim = Claim {
    priority: Priority::Tool,
    at_start: AT_START,
    limit: Amounts { memory: 1536 * MIB, disk: 256 * MIB, tasks: 64 },
};
const TESTS: Claim = Claim { priority: Priority::Tests, ..SHELL };

fn room(total_mib: u64, free_mib: u64) -> Room {
    Room {
        free: Amounts { memory: free_mib * MIB, disk: u64::MAX, tasks: u64::MAX },
        total_memory: total_mib * MIB,
    }
}

fn space() -> Room {
    room(16_384, 15_000)
}

fn call(cpu_s: f64, runnable: usize) -> Contender {
    let mut call = Contender::new(SHELL);
    call.usage.cpu = Duration::from_secs_f64(cpu_s);
    call.usage.runnable = runnable;
    call.usage.held = Some(Amounts::default());
    call
}

fn growing(cpu_s: f64) -> Contender {
    let mut call = call(cpu_s, 1);
    call.usage.is_growing = true;
    call
}

fn running(started: &[Contender], room: &Room, cores: usize) -> Vec<usize> {
    let is_paused = pauses(started, room, cores);
    (0..started.len()).filter(|&index| !is_paused[index]).collect()
}

#[test]
fn long_calls_take_the_cores_in_the_order_that_they_came() {
    assert_eq!(running(&[call(5.0, 1); 8], &space(), 2), [0, 1]);
    assert_eq!(running(&[call(5.0, 2); 8], &space(), 2), [0]);
}

#[test]
fn a_short_call_starts_beside_long_ones_and_takes_a_core_from_them() {
    let mut started = vec![call(5.0, 1); 100];
    assert_eq!(admission(&started, SHELL, &space(), 2), Admission::Start);
    for short in [Contender::new(SHELL), call(0.3, 1), call(1.5, 1)] {
        started.push(short);
        assert_eq!(running(&started, &space(), 2), [0, 100]);
        started.pop();
    }
}

#[test]
fn a_sleeping_call_holds_no_core_and_holds_up_nobody() {
    let mut started = vec![call(0.01, 0); 100];
    assert_eq!(admission(&started, SHELL, &space(), 2), Admission::Start);
    started.extend([call(5.0, 1); 2]);
    assert_eq!(running(&started, &space(), 2).len(), 102);
}

#[test]
fn a_crowd_of_short_calls_waits_before_it_starts() {
    assert_eq!(admission(&[Contender::new(SHELL); 4], SHELL, &space(), 2), Admission::Wait);
    assert_eq!(admission(&[call(1.0, 1); 16], SHELL, &space(), 2), Admission::Wait);
}

#[test]
fn tests_wait_for_a_core_and_then_keep_it() {
    let tests = Contender { claim: TESTS, ..call(5.0, 1) };
    assert_eq!(admission(&[tests; 2], TESTS, &space(), 2), Admission::WaitForTests);
    assert_eq!(admission(&[tests; 2], SHELL, &space(), 2), Admission::Start);
    let started = [call(5.0, 1), call(5.0, 1), tests, tests, call(0.3, 1)];
    assert_eq!(running(&started, &space(), 2), [0, 2, 3, 4]);
}

#[test]
fn growing_calls_leave_the_lane_to_fresh_ones() {
    let started = [growing(5.0), growing(5.0), call(5.0, 1), growing(0.01)];
    let nearly_full = room(16_384, 2500);
    assert_eq!(running(&started, &nearly_full, 8), [0, 2, 3]);
    assert_eq!(admission(&started, SHELL, &nearly_full, 8), Admission::Start);
}

#[test]
fn without_room_for_the_eldest_to_reach_its_limit_it_runs_alone() {
    let started = [call(0.01, 0), growing(0.01), call(0.01, 0)];
    assert_eq!(running(&started, &room(2048, 1500), 2), [0]);
    assert_eq!(admission(&started, SHELL, &room(2048, 1500), 2), Admission::Wait);
    assert_eq!(admission(&[], SHELL, &room(512, 300), 2), Admission::Start);
}

#[test]
fn the_disk_and_the_number_of_processes_are_shared_out_as_memory_is() {
    let Room { free, total_memory } = space();
    for free in [Amounts { disk: 260 * MIB, ..free }, Amounts { tasks: 70, ..free }] {
        assert_eq!(admission(&[call(0.01, 0)], SHELL, &Room { free, total_memory }, 2), Admission::Wait);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(13), ..ProptestConfig::default() })]

    /// Each call takes up to 32 MiB a step, on a core, until it has what it wants. Then it ends.
    #[test]
    fn calls_that_keep_to_their_limits_all_end_and_never_exhaust_the_memory(
        wants in prop::collection::vec(1..=1536u64, 1..40),
        total in 1600..6000u64,
        cores in 1..=4usize,
    ) {
        let mut waiting = std::collections::VecDeque::from(wants);
        let mut started: Vec<Contender> = Vec::new();
        let mut wanted = Vec::new();
        for step in 0.. {
            prop_assert!(step < 40 * 1536 / 32 * 4, "they wait for each other");
            let used: u64 = started.iter().map(|call| call.held(RESOURCES[0]) / MIB).sum();
            prop_assert!(used <= total);
            let room = room(total, total - used);
            while !waiting.is_empty() && admission(&started, SHELL, &room, cores) == Admission::Start {
                started.push(Contender::new(SHELL));
                wanted.extend(waiting.pop_front().map(|mebibytes| mebibytes * MIB));
            }
            if started.is_empty() {
                break;
            }
            let running = running(&started, &room, cores);
            let share = (32 * MIB * cores as u64 / running.len() as u64).min(32 * MIB);
            for &index in running.iter().rev() {
                let memory = started[index].held(RESOURCES[0]) + share;
                let usage = &mut started[index].usage;
                usage.held = Some(Amounts { memory, ..Amounts::default() });
                usage.cpu += Duration::from_millis(20);
                usage.is_growing = true;
                if memory >= wanted[index] {
                    started.remove(index);
                    wanted.remove(index);
                }
            }
        }
    }
}
