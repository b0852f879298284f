//! Writes the office and its requests into the firm's books.

use super::actions::*;
use super::office::{Leave, Meeting, People, Request, Room, STEP_MINUTES, Site};
use super::queue::Queue;
use crate::desks::office::company::{Firm, cells};
use crate::task::Stream;

pub fn write(queue: &Queue, firm: &mut Firm, stream: &mut Stream) {
    let office = &queue.office;
    for (employee, person) in firm.staff.iter_mut().zip(&office.people) {
        employee.name.clone_from(&person.name);
        employee.site = office.sites[person.site].name;
    }
    let listed = |people: People| {
        let mut ids = Vec::from_iter(people.iter().map(|person| office.people[person].id.as_str()));
        ids.sort_unstable();
        ids.join(" ")
    };
    let books = &mut firm.books;

    let request_row = |request: &Request, status: &str| {
        let Request { id, sent, guests, day, wants, .. } = request;
        let (host, invited) = (&office.people[request.host].name, listed(request.invited));
        let priority = if request.is_urgent { "urgent" } else { "normal" };
        cells![id, sent, host, invited, guests, day, request.length * STEP_MINUTES, wants, priority, status]
    };
    let open = queue.open.iter().map(|request| request_row(request, "open"));
    books.add(&REQUESTS, open.chain([request_row(&queue.closed, "closed")]));

    let meeting_row = |Meeting { id, is_low_priority, slot }: &Meeting| {
        let (room, priority) = (&office.rooms[slot.room].id, if *is_low_priority { "low" } else { "normal" });
        cells![id, slot.start_text(), slot.length * STEP_MINUTES, room, listed(slot.attendees), priority, ""]
    };
    books.add(&MEETINGS, office.meetings.iter().map(meeting_row));

    let room_row =
        |room: &Room| cells![room.id, office.sites[room.site].name, room.seats, room.equipment.join(" ")];
    books.add(&ROOMS, office.rooms.iter().map(room_row));

    let site_row = |(id, site): (String, &Site)| {
        let [opens, closes, lunch] =
            [site.opens, site.closes, site.lunch].map(|hour| format!("{hour:02}:00"));
        cells![id, site.name, format!("{:+}", site.offset), opens, closes, lunch]
    };
    books
        .add(&SITES, SITES.draw_ids(stream, office.sites.len()).into_iter().zip(&office.sites).map(site_row));

    let leave_row = |(id, leave): (String, &Leave)| {
        let status = if leave.is_approved { "approved" } else { "pending" };
        cells![id, office.people[leave.person].name, leave.first_day, leave.last_day, status]
    };
    if !office.leave.is_empty() {
        let ids = LEAVE.draw_ids(stream, office.leave.len());
        books.add(&LEAVE, ids.into_iter().zip(&office.leave).map(leave_row));
    }
    books.add(&REPLIES, []);
}
