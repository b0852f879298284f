//! Draws the sites, the people, the rooms and the calendar that the requests have to fit into.

use jiff::ToSpan;
use jiff::civil::{Date, Weekday};

use super::actions::ROOMS;
use super::office::*;
use super::rules::{EQUIPMENT, Limits, Policy};
use crate::desks::Draw;
use crate::desks::office::company::Firm;
use crate::desks::office::names;
use crate::task::Stream;

/// With their offsets. None is so far from UTC that its working day crosses midnight there.
pub const CITIES: [(&str, i64); 11] = [
    ("Boston", -5),
    ("Halifax", -4),
    ("Recife", -3),
    ("Nuuk", -2),
    ("Praia", -1),
    ("Leeds", 0),
    ("Lyon", 1),
    ("Athens", 2),
    ("Nairobi", 3),
    ("Dubai", 4),
    ("Karachi", 5),
];
const SITE_COUNT: usize = 3;
/// The sites are among so many neighbours, so that their working days overlap.
const NEIGHBOURS: usize = 6;
const TRIES_PER_MEETING: usize = 20;

/// How much of everything a level has.
#[derive(Clone, Copy)]
pub struct Size {
    pub requests: usize,
    /// Of the requests, those for which a meeting makes way.
    pub moves: usize,
    pub people: usize,
    pub namesakes: usize,
    /// On the calendar, besides those in an urgent request's way.
    pub meetings: usize,
    rooms: usize,
    days: usize,
    absences: usize,
}

impl Size {
    pub fn of(draw: &Draw, policy: &Policy) -> Self {
        let (requests, level) = (draw.knobs.rows, usize::from(draw.level));
        let days = if level > 5 { 2 } else { 1 };
        Self {
            requests,
            moves: if policy.giving_way.is_some() { 1 + level / 8 } else { 0 },
            people: 4 + level * 2 / 3,
            namesakes: draw.knobs.distractors,
            rooms: 4 + level * 2 / 5,
            days,
            meetings: days * (4 + level / 2),
            absences: if policy.absence.is_some() { 3 + level / 4 } else { 0 },
        }
    }

    /// The next working days.
    pub fn days_after(self, today: Date) -> Vec<Date> {
        let is_working = |day: &Date| !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday);
        today.series(1.day()).skip(1).filter(is_working).take(self.days).collect()
    }
}

/// The people are the firm's staff, in their order.
pub fn draw_office(
    stream: &mut Stream,
    size: Size,
    firm: &Firm,
    days: &[Date],
    meeting_ids: Vec<String>,
) -> Office {
    let limits = Limits::draw(stream);
    let mut office = Office {
        sites: draw_sites(stream, limits),
        people: draw_people(stream, size, firm),
        rooms: draw_rooms(stream, size),
        leave: draw_leave(stream, size, days),
        meetings: Vec::new(),
        limits,
    };
    for (id, &day) in meeting_ids.into_iter().zip(days.iter().cycle()) {
        let slot = (0..TRIES_PER_MEETING).find_map(|_| {
            let person = stream.range(0..=size.people - 1);
            draw_slot(stream, &office, day, person, None)
        });
        office.meetings.extend(slot.map(|slot| Meeting { id, is_low_priority: stream.chance(0.6), slot }));
    }
    office
}

/// No site's own times are those that a rule may fix for all of them.
fn draw_sites(stream: &mut Stream, limits: Limits) -> Vec<Site> {
    let west = stream.range(0..=CITIES.len() - NEIGHBOURS);
    let cities = stream.sample(&CITIES[west..west + NEIGHBOURS], SITE_COUNT);
    let openings = Vec::from_iter((7..=10).filter(|&hour| hour != limits.day_starts));
    let lunches = Vec::from_iter((11..=14).filter(|&hour| hour != limits.lunch));
    let site = |(name, offset)| {
        let opens = stream.pick(&openings);
        Site { name, offset, opens, closes: opens + 8, lunch: stream.pick(&lunches) }
    };
    cities.into_iter().map(site).collect()
}

/// Neighbours in the list work at different sites, and the first pairs of them are namesakes.
fn draw_people(stream: &mut Stream, size: Size, firm: &Firm) -> Vec<Person> {
    let mut people: Vec<Person> = Vec::new();
    for (place, employee) in firm.staff.iter().enumerate() {
        let namesake = (place < 2 * size.namesakes).then_some(place ^ 1);
        let name = match namesake {
            Some(other) if other < place => names::namesake(stream, &people[other].name),
            _ => employee.name.clone(),
        };
        let (id, is_manager) = (employee.id.clone(), employee.role == "manager");
        people.push(Person { id, name, site: place % SITE_COUNT, is_manager, namesake });
    }
    people
}

/// They differ in size and, as far as they can, in equipment.
fn draw_rooms(stream: &mut Stream, size: Size) -> Vec<Room> {
    let [one, two, three] = EQUIPMENT;
    let mut fittings =
        [vec![one], vec![two], vec![three], vec![one, two], vec![one, three], vec![two, three]];
    stream.shuffle(&mut fittings);
    let seats = stream.sample(&Vec::from_iter(3..=10), size.rooms);
    let mut rooms = Vec::new();
    for (place, id) in ROOMS.draw_ids(stream, size.rooms).into_iter().enumerate() {
        let equipment = fittings[place % fittings.len()].clone();
        rooms.push(Room { id, site: place % SITE_COUNT, seats: seats[place], equipment });
    }
    rooms.sort_by(|one, other| one.id.cmp(&other.id));
    rooms
}

/// Some leave just misses the days that are asked for.
fn draw_leave(stream: &mut Stream, size: Size, days: &[Date]) -> Vec<Leave> {
    let people = stream.sample(&Vec::from_iter(0..size.people), size.absences);
    let leave = |person| {
        let (edge, span) = (stream.pick(days), stream.range(0..=4).days());
        let gap = i64::from(stream.chance(0.3)).days();
        let first_day = if stream.chance(0.5) { edge + gap } else { edge - gap - span };
        Leave { person, first_day, last_day: first_day + span, is_approved: stream.chance(0.5) }
    };
    people.into_iter().map(leave).collect()
}

/// A meeting of `person`, which overlaps `during` in time. `None` if someone is not at work then, or it clashes.
pub fn draw_slot(
    stream: &mut Stream,
    office: &Office,
    day: Date,
    person: usize,
    during: Option<&Slot>,
) -> Option<Slot> {
    let others = (0..stream.range(0..=2)).map(|_| stream.range(0..=office.people.len() - 1));
    let attendees = People::from_iter(others.chain([person]));
    let sites = || attendees.iter().map(|person| office.site_of(person));
    let length = stream.range(1..=4);
    let opening = sites().map(|site| 2 * (site.opens - site.offset));
    let first = opening.chain(during.map(|slot| slot.start - length + 1)).max()?;
    let closing = sites().map(|site| 2 * (site.closes - site.offset) - length);
    let last = closing.chain(during.map(|slot| slot.start + slot.length - 1)).min()?;
    let is_away = |leave: &Leave| leave.is_approved && attendees.has(leave.person) && leave.covers(day);
    if first > last || office.leave.iter().any(is_away) {
        return None;
    }
    let (start, room) = (stream.range(first..=last), stream.range(0..=office.rooms.len() - 1));
    let slot = Slot { day, start, length, room, attendees };
    office.meetings.iter().all(|meeting| !meeting.slot.clashes_with(&slot)).then_some(slot)
}

/// Its notice lies about the limit.
pub fn draw_request(stream: &mut Stream, office: &Office, days: &[Date], id: &str) -> Request {
    let people = office.people.len();
    let (host, day, count) = (stream.range(0..=people - 1), stream.pick(days), stream.range(1..=2));
    Request {
        id: id.to_owned(),
        sent: day - (office.limits.notice_days + stream.range(-2..=4)).days(),
        host,
        invited: People::from_iter((0..count).map(|_| (host + stream.range(1..=people - 1)) % people)),
        guests: stream.range(-1..=4).max(0),
        day,
        length: stream.pick(&[1, 2, 2, 3, 3, 4]),
        wants: stream.pick(&EQUIPMENT),
        is_urgent: stream.chance(0.25),
    }
}
