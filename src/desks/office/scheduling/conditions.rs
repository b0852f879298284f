//! Judges the starts and rooms of a finished calendar.

use super::actions::MEETINGS;
use super::office::{Request, Slot, step_of};
use super::planner::Planner;
use super::queue::Queue;
use super::rules::Policy;
use crate::desks::office::company::{Books, Fields, Latitude, Record};

/// A record of the calendar, as the agent left it.
struct Entry<'a> {
    id: &'a str,
    slot: Slot,
    /// Whether the agent booked or moved it, so that the rules bind it.
    is_placed: bool,
    request: Option<&'a Request>,
}

pub fn latitude(queue: &Queue, policy: Policy) -> Latitude {
    let (moved, queue) = (queue.moved(&policy), queue.clone());
    Latitude {
        free: &[("meetings", "start"), ("meetings", "room")],
        conditions: Box::new(move |books| {
            judge(books, Planner { office: &queue.office, policy: &policy }, &queue.open, &moved)
        }),
    }
}

/// `moved` has the places of the meetings that must make way.
fn judge(
    books: &Books,
    planner: Planner,
    requests: &[Request],
    moved: &[usize],
) -> Result<(), (&'static str, String)> {
    let mut entries = Vec::new();
    for record in books.all(&MEETINGS) {
        entries
            .push(entry(record, planner, requests, moved).map_err(|fault| (fault, record.id().to_owned()))?);
    }
    for entry in entries.iter().filter(|entry| entry.is_placed) {
        if let Some(fault) = fault_of(entry, planner) {
            return Err((fault, entry.id.to_owned()));
        }
        for other in entries.iter().filter(|other| other.id != entry.id) {
            let both = || format!("{} and {}", entry.id, other.id);
            if entry.slot.clashes_with(&other.slot) {
                return Err(("two meetings clash", both()));
            }
            if planner.barred_by(&other.slot, &entry.slot) & entry.slot.times() != 0 {
                return Err(("a meeting lacks its buffer", both()));
            }
        }
    }
    Ok(())
}

fn entry<'a>(
    record: &'a Record,
    planner: Planner,
    requests: &'a [Request],
    moved: &[usize],
) -> Result<Entry<'a>, &'static str> {
    let (office, id, time) = (planner.office, record.id(), record.time("start"));
    let start = step_of(time).ok_or("a meeting does not start on the hour or half hour")?;
    let room =
        office.rooms.iter().position(|room| room.id == record.get("room")).ok_or("a room is unknown")?;
    let entry = match office.meetings.iter().position(|meeting| meeting.id == id) {
        Some(place) => {
            let (old, is_placed) = (office.meetings[place].slot, moved.contains(&place));
            if room != old.room || (!is_placed && (time.date(), start) != (old.day, old.start)) {
                return Err("a meeting was moved that had to stay");
            }
            if is_placed && (time.date(), start) == (old.day, old.start) {
                return Err("a meeting stayed that had to move");
            }
            Entry { id, slot: Slot { start, ..old }, is_placed, request: None }
        }
        None => {
            let request = requests.iter().find(|request| request.id == record.get("request"));
            let request = request.ok_or("a meeting has no open request")?;
            Entry { id, slot: request.slot(start, room), is_placed: true, request: Some(request) }
        }
    };
    if time.date() != entry.slot.day {
        return Err("a meeting is on the wrong day");
    }
    Ok(entry)
}

/// The condition that it fails whatever else is on the calendar.
fn fault_of(entry: &Entry, planner: Planner) -> Option<&'static str> {
    let Entry { slot, request, .. } = entry;
    if planner.out_of_hours(slot) & slot.times() != 0 {
        return Some("a meeting is outside working hours");
    }
    if planner.lunch(slot) & slot.times() != 0 {
        return Some("a meeting overlaps lunch");
    }
    let request = (*request)?;
    if planner.barred_to_guests(request) & slot.times() != 0 {
        return Some("a meeting is outside the hours for guests");
    }
    planner.room_fault(request, slot.room)
}
