//! The thread that measures the machine and every running call, and reports to the queue.

use std::io;
use std::sync::Weak;
use std::time::Duration;

use super::machine::Room;
use super::processes::Census;
use super::queue::Shared;
use super::watchdog::Round;

const INTERVAL: Duration = Duration::from_millis(20);
/// With less than `NEARLY_FULL` free, a call could take the rest within the usual interval.
const SHORT_INTERVAL: Duration = Duration::from_millis(5);
const NEARLY_FULL: u64 = 512 << 20;
const IDLE_INTERVAL: Duration = Duration::from_secs(1);

/// The thread ends when the queue does.
pub fn spawn(queue: Weak<Shared>) -> io::Result<()> {
    let supervise = move || {
        let mut interval = INTERVAL;
        while let Some(queue) = queue.upgrade() {
            // The sleep comes first, so that a short call is over before anything is measured.
            if queue.wait_for_calls(IDLE_INTERVAL) {
                std::thread::sleep(interval);
            }
            let Room { free, .. } = measure(&queue);
            interval = if free.memory.min(free.disk) < NEARLY_FULL { SHORT_INTERVAL } else { INTERVAL };
        }
    };
    std::thread::Builder::new().name("supervisor".into()).spawn(supervise).map(drop)
}

fn measure(queue: &Shared) -> Room {
    let calls = queue.watched();
    let round = Round { census: Census::default(), reading: queue.machine.reading() };
    let measured =
        calls.iter().map(|call| (call.id, call.watchdog.lock().check(&round, call.was_paused))).collect();
    // The room comes last, so that whatever a call was seen to hold has been taken from it.
    let room = queue.machine.room();
    queue.report(room, round.reading.oom_kills, measured);
    room
}
