//! Judges calendars of one small office, whose right ones were worked out by hand.

use jiff::civil::{Date, date};

use super::actions::MEETINGS;
use super::conditions::latitude;
use super::office::*;
use super::planner::{Decision, Planner};
use super::queue::Queue;
use super::records;
use super::rules::*;
use crate::desks::office::company::{Books, Firm, cells};
use crate::task::Stream;

const DAY: Date = date(2031, 3, 4);

/// In UTC, the host works from 08:00 to 16:00 and lunches at 11:00. The one invited works from 11:00 to 19:00, lunches
/// at 15:00, and has K-100 from 12:00 to 13:00. A third person has R-100 from 08:00 to 09:00, as K-200.
fn queue() -> Queue {
    let site = |name, offset| Site { name, offset, opens: 9, closes: 17, lunch: 12 + i64::from(offset < 0) };
    let person =
        |id: &str, site| Person { id: id.into(), name: id.into(), site, is_manager: false, namesake: None };
    let room = |id: &str, site, seats, item| Room { id: id.into(), site, seats, equipment: vec![item] };
    let meeting = |id: &str, start, person| Meeting {
        id: id.into(),
        is_low_priority: true,
        slot: Slot { day: DAY, start, length: 2, room: 0, attendees: People::from_iter([person]) },
    };
    let office = Office {
        sites: vec![site("Lyon", 1), site("Nuuk", -2)],
        people: vec![person("E-100", 0), person("E-200", 1), person("E-300", 0)],
        rooms: vec![
            room("R-100", 0, 4, "camera"),
            room("R-200", 0, 3, "camera"),
            room("R-300", 0, 9, "camera"),
            room("R-400", 0, 4, "projector"),
            room("R-500", 1, 4, "camera"),
        ],
        leave: Vec::new(),
        meetings: vec![meeting("K-100", 24, 1), meeting("K-200", 16, 2)],
        limits: Limits { spare_seats: 2, midday: 14, ..Limits::draw(&mut stream()) },
    };
    let request = Request {
        id: "Q-100".into(),
        sent: date(2031, 2, 3),
        host: 0,
        invited: People::from_iter([1]),
        guests: 1,
        day: DAY,
        length: 2,
        wants: "camera",
        is_urgent: false,
    };
    Queue { office, closed: Request { id: "Q-200".into(), ..request.clone() }, open: vec![request] }
}

/// Its request is for two hours, which it has only without K-100.
fn urgent_queue() -> Queue {
    let mut queue = queue();
    queue.open[0].length = 4;
    queue.open[0].is_urgent = true;
    queue
}

fn stream() -> Stream {
    Stream::new("office-scheduling", 0, "test")
}

fn policy() -> Policy {
    Policy {
        lunch: Some(Lunch::OfAttendees),
        buffer: Some(Buffer::Before),
        venue: Some(Venue::Host),
        seats: Some(Seats::Snug),
        equipment: Some(Equipment::Wanted),
        giving_way: Some(GivingWay::Earliest),
        ..Policy::default()
    }
}

fn booked(queue: &Queue, start: &str, room: &str) -> Books {
    let mut firm = Firm::draw(&mut stream(), queue.office.people.len());
    records::write(queue, &mut firm, &mut stream());
    let minutes = queue.open[0].length * STEP_MINUTES;
    firm.books.create(&MEETINGS, cells![start, minutes, room, "E-100 E-200", "normal", "Q-100"]);
    firm.books
}

fn fault(queue: &Queue, policy: Policy, books: &Books) -> Option<&'static str> {
    (latitude(queue, policy).conditions)(books).err().map(|(condition, _)| condition)
}

#[test]
fn the_slots_found_by_hand_are_accepted_and_no_others() {
    let (queue, mut accepted) = (queue(), Vec::new());
    for room in &queue.office.rooms {
        for quarter in 0..96 {
            let time = format!("{:02}:{:02}", quarter / 4, quarter % 4 * 15);
            if fault(&queue, policy(), &booked(&queue, &format!("{DAY} {time}"), &room.id)).is_none() {
                accepted.push(format!("{time} {}", room.id));
            }
        }
    }
    assert_eq!(accepted, ["13:30 R-100", "14:00 R-100", "13:30 R-200", "14:00 R-200"]);
}

#[test]
fn each_breach_is_named() {
    let queue = queue();
    for (start, room, condition) in [
        ("2099-12-31 14:00", "R-100", "a meeting is on the wrong day"),
        ("2031-03-04 13:45", "R-100", "a meeting does not start on the hour or half hour"),
        ("2031-03-04 23:30", "R-100", "a meeting is outside working hours"),
        ("2031-03-04 14:30", "R-100", "a meeting overlaps lunch"),
        ("2031-03-04 12:30", "R-200", "two meetings clash"),
        ("2031-03-04 13:00", "R-200", "a meeting lacks its buffer"),
        ("2031-03-04 14:00", "R-300", "a room is of the wrong size"),
        ("2031-03-04 14:00", "R-400", "a room lacks equipment"),
        ("2031-03-04 14:00", "R-500", "a room is at the wrong site"),
    ] {
        assert_eq!(fault(&queue, policy(), &booked(&queue, start, room)), Some(condition), "{start} {room}");
    }
    let early = Policy { visits: Some(Visits::Early), ..policy() };
    let books = booked(&queue, "2031-03-04 14:00", "R-100");
    assert_eq!(fault(&queue, early, &books), Some("a meeting is outside the hours for guests"));
}

#[test]
fn only_the_meeting_in_the_way_moves_and_the_rules_bind_it() {
    let queue = urgent_queue();
    let fault_after = |moves: &[(&str, &str)]| {
        let mut books = booked(&queue, "2031-03-04 12:00", "R-200");
        for (id, time) in moves {
            books.update(id, "start", format!("{DAY} {time}"));
        }
        fault(&queue, policy(), &books)
    };
    assert_eq!(fault_after(&[("K-100", "16:00")]), None);
    assert_eq!(fault_after(&[("K-100", "18:00")]), None);
    assert_eq!(fault_after(&[]), Some("a meeting stayed that had to move"));
    assert_eq!(fault_after(&[("K-100", "18:30")]), Some("a meeting is outside working hours"));
    assert_eq!(fault_after(&[("K-100", "14:00")]), Some("a meeting lacks its buffer"));
    assert_eq!(fault_after(&[("K-100", "11:00")]), Some("a meeting lacks its buffer"));
    let both = [("K-100", "16:00"), ("K-200", "09:00")];
    assert_eq!(fault_after(&both), Some("a meeting was moved that had to stay"));
}

#[test]
fn only_a_low_priority_meeting_makes_way_and_only_for_an_urgent_request() {
    let decide = |queue: &Queue| Planner { office: &queue.office, policy: &policy() }.decide(&queue.open[0]);
    let (mut ordinary, mut blocked) = (urgent_queue(), urgent_queue());
    ordinary.open[0].is_urgent = false;
    blocked.office.meetings[0].is_low_priority = false;
    assert_eq!(decide(&urgent_queue()).moved(), Some(0));
    assert!(matches!(decide(&ordinary), Decision::Declined("no_slot")));
    assert!(matches!(decide(&blocked), Decision::Declined("no_slot")));
}
