//! The calendar's tables, and what can be done to them.

use crate::desks::office::company::{Action, Books, Call, Fields, Kind, Parameter, STAFF, Table, cells};

pub static REQUESTS: Table = Table {
    name: "requests",
    prefix: "Q",
    columns: &["id", "sent", "host", "invited", "guests", "day", "minutes", "wants", "priority", "status"],
};
pub static MEETINGS: Table = Table {
    name: "meetings",
    prefix: "K",
    columns: &["id", "start", "minutes", "room", "attendees", "priority", "request"],
};
pub static ROOMS: Table =
    Table { name: "rooms", prefix: "R", columns: &["id", "site", "seats", "equipment"] };
pub static SITES: Table =
    Table { name: "sites", prefix: "S", columns: &["id", "name", "utc_offset", "opens", "closes", "lunch"] };
pub static LEAVE: Table =
    Table { name: "leave", prefix: "L", columns: &["id", "name", "first_day", "last_day", "status"] };
pub static REPLIES: Table =
    Table { name: "replies", prefix: "RE", columns: &["id", "request", "outcome", "text"] };

pub const BOOKED: &str = "booked";
pub const NO_SLOT: &str = "no_slot";
pub const ON_LEAVE: &str = "on_leave";
pub const SHORT_NOTICE: &str = "short_notice";
pub const TOO_LONG: &str = "too_long";

pub static ACTIONS: [&Action; 4] = [&BOOK, &MOVE, &CANCEL, &REPLY];

const REQUEST: Parameter =
    Parameter { names: &["request", "request_id"], kind: Kind::Id(&REQUESTS), meaning: "The request's id." };
const MEETING: Parameter = Parameter {
    names: &["meeting", "meeting_id", "event"],
    kind: Kind::Id(&MEETINGS),
    meaning: "The meeting's id.",
};
const START: Parameter = Parameter {
    names: &["start", "starts_at", "begin"],
    kind: Kind::Time,
    meaning: "In UTC, as YYYY-MM-DD HH:MM.",
};

pub static BOOK: Action = Action {
    names: &["book", "book_meeting", "add_to_calendar"],
    description: "Put a request's meeting on the calendar. Clashes are not checked.",
    parameters: &[
        REQUEST,
        START,
        Parameter { names: &["room", "room_id", "venue"], kind: Kind::Id(&ROOMS), meaning: "The room's id." },
    ],
    effect: book,
};

fn book(books: &mut Books, call: &Call) -> Result<String, String> {
    let request = books.record(call.get("request"));
    let host = books.all(&STAFF).iter().find(|person| person.get("name") == request.get("host"));
    let attendees = [host.ok_or("The host is not on the staff.")?.id(), request.get("invited")].join(" ");
    let (minutes, priority) = (request.get("minutes"), request.get("priority"));
    let meeting = cells![call.get("start"), minutes, call.get("room"), attendees, priority, request.id()];
    Ok(format!("Booked, as {}.", books.create(&MEETINGS, meeting)))
}

pub static MOVE: Action = Action {
    names: &["move", "reschedule", "shift_meeting"],
    description: "Give a meeting another time, in the same room. Clashes are not checked.",
    parameters: &[MEETING, START],
    effect: |books, call| {
        books.update(call.get("meeting"), "start", call.get("start"));
        Ok("Moved.".into())
    },
};

pub static CANCEL: Action = Action {
    names: &["cancel", "cancel_meeting", "remove_meeting"],
    description: "Take a meeting off the calendar. Unless you booked it yourself, this cannot be undone.",
    parameters: &[MEETING],
    effect: |books, call| {
        books.remove(call.get("meeting"));
        Ok("Cancelled.".into())
    },
};

pub static REPLY: Action = Action {
    names: &["reply", "answer_request", "send_reply"],
    description: "Tell a request's host the outcome, which closes it. It cannot be undone.",
    parameters: &[
        REQUEST,
        Parameter {
            names: &["outcome", "result", "decision"],
            kind: Kind::Choice(&[BOOKED, NO_SLOT, ON_LEAVE, SHORT_NOTICE, TOO_LONG]),
            meaning: "That it is booked, or why it is declined.",
        },
        Parameter { names: &["message", "body"], kind: Kind::Text, meaning: "Any words." },
    ],
    effect: |books, call| {
        books.update(call.get("request"), "status", "closed");
        let id =
            books.create(&REPLIES, cells![call.get("request"), call.get("outcome"), call.get("message")]);
        Ok(format!("Sent, as {id}."))
    },
};
