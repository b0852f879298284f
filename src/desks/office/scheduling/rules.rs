//! How an office may keep its calendar.

use crate::desks::drawn::{Rule, Terms};
use crate::desks::office::company::{held_out, variant};
use crate::task::Stream;

pub const EQUIPMENT: [&str; 3] = ["camera", "projector", "whiteboard"];
pub const OPENING: &str = "\
Meetings. A request's attendees are its host and those invited. Its guests are visitors, not attendees. \
Meetings and days are in UTC. A site's times are local: UTC plus its offset in hours. Book a meeting only \
on the day asked for. One that you book or move must start on the hour or half hour, and overlap no other, \
old or new, that has its room or one of its attendees (it may start as one ends). The rules bind only the \
meetings that you book or move. Seats, equipment, lunch and a room's site matter only where a rule says \
so.
If rules decline a request, the first of them gives the reason. Any other request has a slot if some start \
and room meet these terms and the rules, on the calendar as you first found it. Book every request that \
has a slot: they can all be fitted in together, and any way to do so is right. Decline the rest as \
no_slot, except any that a rule makes way for. Move an existing meeting only where a rule says so. Reply \
once to each request.";
/// What the rule on urgent requests says before and after it names the meeting that moves.
const WHICH_MAY_MOVE: &str = "\
If an urgent request has no slot, list each low-priority meeting that shares an attendee with it and whose \
removal alone would give it one. If there are any,";
const HOW_IT_MOVES: &str =
    "(of equals, the lowest id) to another time on the same day, in the same room, and book the request.";
/// In hours either side of `Limits::midday`.
pub const MIDDAY_REACH: i64 = 2;

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub absence: Option<Absence>,
    pub notice: Option<Notice>,
    pub length: Option<Length>,
    pub hours: Hours,
    pub offsets: Offsets,
    pub lunch: Option<Lunch>,
    pub visits: Option<Visits>,
    pub buffer: Option<Buffer>,
    pub venue: Option<Venue>,
    pub seats: Option<Seats>,
    pub equipment: Option<Equipment>,
    pub giving_way: Option<GivingWay>,
    pub moves_any_priority: bool,
}

impl Policy {
    /// Whether a queue can tell these rules from their variants. Hardly any room is both of the right size and doubly
    /// equipped. And where any room will do, a rule on a room's own times seldom bars more than a few of the slots.
    pub fn can_be_told_apart(&self) -> bool {
        let has_too_few_rooms = self.seats.is_some() && self.equipment == Some(Equipment::Both);
        let takes_any_room = self.venue.is_none() && self.seats.is_none() && self.equipment.is_none();
        let times_rooms = self.buffer == Some(Buffer::AroundRoom) || self.lunch == Some(Lunch::OfRoom);
        !(has_too_few_rooms || (takes_any_room && times_rooms))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Absence {
    Approved,
    OfHost,
    Any,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Notice {
    Always,
    UnlessUrgent,
    WithGuests,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    Minutes,
    StaffMinutes,
    UnlessManager,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Hours {
    #[default]
    OfSite,
    Fixed,
    AnHourLater,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Offsets {
    #[default]
    Applied,
    Reversed,
    Ignored,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Lunch {
    OfAttendees,
    Fixed,
    OfRoom,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Visits {
    Early,
    Late,
    AboutMidday,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Buffer {
    Before,
    After,
    AroundRoom,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Venue {
    Host,
    Invited,
    Most,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Seats {
    Snug,
    Roomy,
    AttendeesOnly,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Equipment {
    Wanted,
    Standard,
    Both,
}

#[derive(Clone, Copy, PartialEq)]
pub enum GivingWay {
    Earliest,
    Shortest,
    FewestAttendees,
}

/// The constants of every rule, drawn or not. Times of day are whole local hours.
#[derive(Clone, Copy)]
pub struct Limits {
    pub notice_days: i64,
    pub minutes: i64,
    pub staff_minutes: i64,
    pub day_starts: i64,
    pub day_ends: i64,
    pub lunch: i64,
    pub midday: i64,
    pub spare_seats: i64,
    pub standard_item: &'static str,
}

impl Limits {
    pub fn draw(stream: &mut Stream) -> Self {
        let day_starts = stream.range(7..=10);
        Self {
            notice_days: stream.range(6..=10),
            minutes: stream.pick(&[60, 90]),
            staff_minutes: stream.pick(&[180, 210, 240]),
            day_starts,
            day_ends: day_starts + stream.range(7..=8),
            lunch: stream.range(12..=13),
            midday: stream.range(12..=14),
            spare_seats: stream.range(2..=3),
            standard_item: stream.pick(&EQUIPMENT),
        }
    }

    pub fn terms(self) -> Terms {
        let mut terms = Terms::default();
        terms.set("notice", self.notice_days);
        terms.set("minutes", self.minutes);
        terms.set("staff_minutes", self.staff_minutes);
        terms.set("spare", self.spare_seats);
        terms.set("item", self.standard_item);
        terms.set_passage("which_may_move", WHICH_MAY_MOVE);
        terms.set_passage("how_it_moves", HOW_IT_MOVES);
        for (name, hour) in [
            ("day_starts", self.day_starts),
            ("day_ends", self.day_ends),
            ("lunch", self.lunch),
            ("midday", self.midday),
            ("visits_start", self.midday - MIDDAY_REACH),
            ("visits_end", self.midday + MIDDAY_REACH),
        ] {
            terms.set(name, format!("{hour:02}:00"));
        }
        terms
    }
}

pub static RULES: [Rule<Policy>; 11] = [
    Rule {
        name: "absence",
        left_out: Some("booked someone who is on leave"),
        from_level: 3,
        variants: &[
            variant(
                "counted any attendee's approved leave",
                |policy| policy.absence = Some(Absence::Approved),
                "Decline as on_leave if an attendee has approved leave on the day (its first and last days \
                 count). Pending leave does not matter.",
            ),
            variant(
                "counted only the host's leave",
                |policy| policy.absence = Some(Absence::OfHost),
                "Decline as on_leave if the host has leave on the day (its first and last days count), \
                 approved or pending. The others' leave does not matter.",
            ),
            held_out(
                "counted any attendee's leave, even if pending",
                |policy| policy.absence = Some(Absence::Any),
                "Decline as on_leave if an attendee has leave on the day (its first and last days count), \
                 approved or pending.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "notice",
        left_out: Some("booked at short notice"),
        from_level: 4,
        variants: &[
            variant(
                "asked notice of every request",
                |policy| policy.notice = Some(Notice::Always),
                "Decline as short_notice if a request's day is fewer than ${notice} calendar days after it \
                 was sent, even if it is urgent.",
            ),
            variant(
                "asked no notice of an urgent request",
                |policy| policy.notice = Some(Notice::UnlessUrgent),
                "Decline as short_notice if a request's day is fewer than ${notice} calendar days after it \
                 was sent, unless it is urgent.",
            ),
            held_out(
                "asked notice only for guests",
                |policy| policy.notice = Some(Notice::WithGuests),
                "Decline as short_notice if a request has guests and its day is fewer than ${notice} \
                 calendar days after it was sent.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "length",
        left_out: Some("booked a meeting that is too long"),
        from_level: 6,
        variants: &[
            variant(
                "limited every meeting's length",
                |policy| policy.length = Some(Length::Minutes),
                "Decline as too_long a request for more than ${minutes} minutes.",
            ),
            variant(
                "limited the attendees' minutes in all",
                |policy| policy.length = Some(Length::StaffMinutes),
                "Decline as too_long if a request's minutes times its number of attendees is more than \
                 ${staff_minutes}.",
            ),
            held_out(
                "let a manager hold a long meeting",
                |policy| policy.length = Some(Length::UnlessManager),
                "Decline as too_long a request for more than ${minutes} minutes, unless its host is a \
                 manager.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "hours",
        left_out: None,
        from_level: 1,
        variants: &[
            variant(
                "kept to each site's own hours",
                |policy| policy.hours = Hours::OfSite,
                "For each attendee, a meeting must start no earlier than their site opens, and end no \
                 later than it closes.",
            ),
            variant(
                "kept to the same local hours at every site",
                |policy| policy.hours = Hours::Fixed,
                "In each attendee's local time, a meeting must start no earlier than ${day_starts} and end \
                 no later than ${day_ends}. The sites' own opening and closing times do not matter.",
            ),
            held_out(
                "kept to an hour later than each site's hours",
                |policy| policy.hours = Hours::AnHourLater,
                "For each attendee, a meeting must start at least an hour after their site opens, and end \
                 at most an hour after it closes.",
            ),
        ],
        misreadings: &[
            ("applied the offsets the wrong way round", |policy| policy.offsets = Offsets::Reversed),
            ("took local times for UTC", |policy| policy.offsets = Offsets::Ignored),
        ],
    },
    Rule {
        name: "lunch",
        left_out: Some("booked over lunch"),
        from_level: 2,
        variants: &[
            variant(
                "kept each attendee's lunch hour free",
                |policy| policy.lunch = Some(Lunch::OfAttendees),
                "A meeting must not overlap the hour that starts at the lunch time of any attendee's site.",
            ),
            variant(
                "kept the same local lunch hour at every site",
                |policy| policy.lunch = Some(Lunch::Fixed),
                "A meeting must not overlap the hour from ${lunch} in any attendee's local time. The \
                 sites' own lunch times do not matter.",
            ),
            held_out(
                "kept the lunch hour of the room's site free",
                |policy| policy.lunch = Some(Lunch::OfRoom),
                "A meeting must not overlap the hour that starts at the lunch time of its room's site. \
                 Lunch at other sites does not matter.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "visits",
        left_out: Some("had guests come at any hour"),
        from_level: 7,
        variants: &[
            variant(
                "had guests come early in the day",
                |policy| policy.visits = Some(Visits::Early),
                "A meeting for a request with guests must end no later than ${midday} in its host's local \
                 time.",
            ),
            variant(
                "had guests come late in the day",
                |policy| policy.visits = Some(Visits::Late),
                "A meeting for a request with guests must start no earlier than ${midday} in its host's \
                 local time.",
            ),
            held_out(
                "had guests come in the middle of the day",
                |policy| policy.visits = Some(Visits::AboutMidday),
                "A meeting for a request with guests must start no earlier than ${visits_start} and end no \
                 later than ${visits_end} in its host's local time.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "buffer",
        left_out: Some("left no buffer"),
        from_level: 1,
        variants: &[
            variant(
                "kept the attendees free before a meeting",
                |policy| policy.buffer = Some(Buffer::Before),
                "Each attendee must be free of meetings for the 30 minutes before a meeting that you book \
                 or move.",
            ),
            variant(
                "kept the attendees free after a meeting",
                |policy| policy.buffer = Some(Buffer::After),
                "Each attendee must be free of meetings for the 30 minutes after a meeting that you book \
                 or move.",
            ),
            held_out(
                "kept the room free around a meeting",
                |policy| policy.buffer = Some(Buffer::AroundRoom),
                "The room must be free for the 30 minutes before and the 30 minutes after a meeting that \
                 you book or move.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "venue",
        left_out: Some("took a room at any site"),
        from_level: 5,
        variants: &[
            variant(
                "took a room at the host's site",
                |policy| policy.venue = Some(Venue::Host),
                "A request's room must be at its host's site.",
            ),
            variant(
                "took a room at the site of someone invited",
                |policy| policy.venue = Some(Venue::Invited),
                "A request's room must be at a site where someone listed as invited works.",
            ),
            held_out(
                "took a room where most attendees work",
                |policy| policy.venue = Some(Venue::Most),
                "A request's room must be at the site with the most of its attendees. If sites tie, any of \
                 them will do.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "seats",
        left_out: Some("took a room of any size"),
        from_level: 1,
        variants: &[
            variant(
                "took a room with few seats to spare",
                |policy| policy.seats = Some(Seats::Snug),
                "A request's room must seat all its attendees and guests, with at most ${spare} seats to \
                 spare.",
            ),
            variant(
                "took a room with many seats to spare",
                |policy| policy.seats = Some(Seats::Roomy),
                "A request's room must seat all its attendees and guests, with at least ${spare} seats to \
                 spare.",
            ),
            held_out(
                "gave the guests no seats",
                |policy| policy.seats = Some(Seats::AttendeesOnly),
                "Guests join by phone and take no seat. A request's room must seat all its attendees, with \
                 at most ${spare} seats to spare.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "equipment",
        left_out: Some("took a room with any equipment"),
        from_level: 1,
        variants: &[
            variant(
                "took a room with the equipment that is wanted",
                |policy| policy.equipment = Some(Equipment::Wanted),
                "A request's room must have the equipment that it wants.",
            ),
            variant(
                "took a room with the standard equipment",
                |policy| policy.equipment = Some(Equipment::Standard),
                "A request's room must have a ${item}. What the request wants does not matter.",
            ),
            held_out(
                "took a room with the wanted and the standard equipment",
                |policy| policy.equipment = Some(Equipment::Both),
                "A request's room must have a ${item}, and also the equipment that it wants.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "giving_way",
        left_out: None,
        from_level: 5,
        variants: &[
            variant(
                "moved the meeting that starts first",
                |policy| policy.giving_way = Some(GivingWay::Earliest),
                "${which_may_move} move the one that starts first ${how_it_moves}",
            ),
            variant(
                "moved the shortest meeting",
                |policy| policy.giving_way = Some(GivingWay::Shortest),
                "${which_may_move} move the shortest ${how_it_moves}",
            ),
            held_out(
                "moved the meeting with the fewest attendees",
                |policy| policy.giving_way = Some(GivingWay::FewestAttendees),
                "${which_may_move} move the one with the fewest attendees ${how_it_moves}",
            ),
        ],
        misreadings: &[
            ("moved nothing for an urgent request", |policy| policy.giving_way = None),
            ("moved a meeting of normal priority", |policy| policy.moves_any_priority = true),
        ],
    },
];
