//! Works the queue through the tools.

use super::actions::{LEAVE, MEETINGS, REQUESTS, ROOMS, SITES};
use super::office::*;
use super::planner::Planner;
use super::rules::{EQUIPMENT, Limits, Policy};
use super::setting::CITIES;
use crate::desks::office::company::{Clerk, Fields, Record, STAFF};

pub fn work(clerk: &mut Clerk, policy: &Policy, limits: Limits) {
    let requests = clerk.search(&REQUESTS, "open");
    let office = look_up(clerk, policy, limits).expect("each record names others that exist");
    let requests: Option<Vec<_>> = requests.iter().map(|record| request(record, &office.people)).collect();
    let planner = Planner { office: &office, policy };
    let cases = planner.cases(requests.expect("each request names people who exist"));
    for call in planner.plan(&cases, 0).concat() {
        clerk.act(call);
    }
}

fn look_up(clerk: &mut Clerk, policy: &Policy, limits: Limits) -> Option<Office> {
    let sites: Vec<_> = clerk.search(&SITES, "").iter().map(site).collect::<Option<_>>()?;
    // Whoever works elsewhere is in no meeting.
    let people = Vec::from_iter(clerk.search(&STAFF, "").iter().filter_map(|record| person(record, &sites)));
    let rooms: Vec<_> =
        clerk.search(&ROOMS, "").iter().map(|record| room(record, &sites)).collect::<Option<_>>()?;
    let absences = if policy.absence.is_some() { clerk.search(&LEAVE, "") } else { Vec::new() };
    let leave = absences.iter().map(|record| leave(record, &people)).collect::<Option<_>>()?;
    let calendar = clerk.search(&MEETINGS, "");
    let meetings = calendar.iter().map(|record| meeting(record, &people, &rooms)).collect::<Option<_>>()?;
    Some(Office { sites, people, rooms, leave, meetings, limits })
}

fn site(record: &Record) -> Option<Site> {
    let hour = |column| record.get(column).strip_suffix(":00")?.parse().ok();
    Some(Site {
        name: CITIES.iter().map(|&(name, _)| name).find(|&name| name == record.get("name"))?,
        offset: record.number("utc_offset"),
        opens: hour("opens")?,
        closes: hour("closes")?,
        lunch: hour("lunch")?,
    })
}

fn person(record: &Record, sites: &[Site]) -> Option<Person> {
    Some(Person {
        id: record.id().to_owned(),
        name: record.get("name").to_owned(),
        site: sites.iter().position(|site| site.name == record.get("site"))?,
        is_manager: record.get("role") == "manager",
        namesake: None,
    })
}

fn room(record: &Record, sites: &[Site]) -> Option<Room> {
    Some(Room {
        id: record.id().to_owned(),
        site: sites.iter().position(|site| site.name == record.get("site"))?,
        seats: record.number("seats"),
        equipment: record.get("equipment").split(' ').map(item).collect::<Option<_>>()?,
    })
}

fn leave(record: &Record, people: &[Person]) -> Option<Leave> {
    Some(Leave {
        person: people.iter().position(|person| person.name == record.get("name"))?,
        first_day: record.date("first_day"),
        last_day: record.date("last_day"),
        is_approved: record.get("status") == "approved",
    })
}

fn meeting(record: &Record, people: &[Person], rooms: &[Room]) -> Option<Meeting> {
    let start = record.time("start");
    let slot = Slot {
        day: start.date(),
        start: step_of(start)?,
        length: record.number("minutes") / STEP_MINUTES,
        room: rooms.iter().position(|room| room.id == record.get("room"))?,
        attendees: listed(record.get("attendees"), people)?,
    };
    Some(Meeting { id: record.id().to_owned(), is_low_priority: record.get("priority") == "low", slot })
}

fn request(record: &Record, people: &[Person]) -> Option<Request> {
    Some(Request {
        id: record.id().to_owned(),
        sent: record.date("sent"),
        host: people.iter().position(|person| person.name == record.get("host"))?,
        invited: listed(record.get("invited"), people)?,
        guests: record.number("guests"),
        day: record.date("day"),
        length: record.number("minutes") / STEP_MINUTES,
        wants: item(record.get("wants"))?,
        is_urgent: record.get("priority") == "urgent",
    })
}

fn listed(ids: &str, people: &[Person]) -> Option<People> {
    ids.split(' ').map(|id| people.iter().position(|person| person.id == id)).collect()
}

fn item(name: &str) -> Option<&'static str> {
    EQUIPMENT.into_iter().find(|&item| item == name)
}
