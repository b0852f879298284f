//! The thread that measures the machine and every running call, and reports to the scheduler.

use std::io;
use std::sync::Weak;
use std::time::Duration;

use super::machine::Room;
use super::processes::Census;
use super::scheduler::Scheduler;
use super::watchdog::Round;

const INTERVAL: Duration = Duration::from_millis(20);
/// With less than `NEARLY_FULL` free, a call could take the rest within the usual interval.
const SHORT_INTERVAL: Duration = Duration::from_millis(5);
const NEARLY_FULL: u64 = 512 << 20;
const IDLE_INTERVAL: Duration = Duration::from_secs(1);

/// The thread ends when the scheduler does.
pub(super) fn spawn(scheduler: Weak<Scheduler>) -> io::Result<()> {
    let supervise = move || {
        let mut interval = INTERVAL;
        while let Some(scheduler) = scheduler.upgrade() {
            // The sleep comes first, so that a short call is over before anything is measured.
            if scheduler.wait_for_calls(IDLE_INTERVAL) {
                std::thread::sleep(interval);
            }
            let Room { free, .. } = measure(&scheduler);
            interval = if free.memory.min(free.disk) < NEARLY_FULL { SHORT_INTERVAL } else { INTERVAL };
        }
    };
    std::thread::Builder::new().name("supervisor".into()).spawn(supervise).map(drop)
}

fn measure(scheduler: &Scheduler) -> Room {
    let calls = scheduler.watched();
    let round = Round { census: Census::default(), reading: scheduler.machine.reading() };
    let measured =
        calls.iter().map(|call| (call.id, call.watchdog.lock().check(&round, call.was_paused))).collect();
    // The room comes last, so that whatever a call was seen to hold has been taken from it.
    let room = scheduler.machine.room();
    scheduler.report(room, round.reading.oom_kills, measured);
    room
}
