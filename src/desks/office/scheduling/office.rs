//! What a scheduler needs to know. Sites, people and rooms are referred to by their places in `Office`.

use jiff::civil::{Date, DateTime};

use super::rules::Limits;
use crate::desks::office::company::time_text;

/// Starts and lengths count half hours.
pub const STEP_MINUTES: i64 = 30;

/// A bit for each half hour of a day in UTC.
pub type Times = u64;

/// The half hours from `start` up to `end`.
pub fn between(start: i64, end: i64) -> Times {
    let before = |step: i64| (1 << step.clamp(0, 63)) - 1;
    before(end) & !before(start)
}

/// The places of the bits that are set, from the lowest.
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}

/// `None` unless it is on the hour or the half hour.
pub fn step_of(time: DateTime) -> Option<i64> {
    let minutes = 60 * i64::from(time.hour()) + i64::from(time.minute());
    (minutes % STEP_MINUTES == 0).then_some(minutes / STEP_MINUTES)
}

/// Rooms are in the order of their ids.
#[derive(Clone)]
pub struct Office {
    pub sites: Vec<Site>,
    pub people: Vec<Person>,
    pub rooms: Vec<Room>,
    pub leave: Vec<Leave>,
    pub meetings: Vec<Meeting>,
    pub limits: Limits,
}

/// In whole hours. All but the offset are local.
#[derive(Clone)]
pub struct Site {
    pub name: &'static str,
    pub offset: i64,
    pub opens: i64,
    pub closes: i64,
    pub lunch: i64,
}

#[derive(Clone)]
pub struct Person {
    pub id: String,
    pub name: String,
    pub site: usize,
    pub is_manager: bool,
    pub namesake: Option<usize>,
}

/// A bit for each person.
#[derive(Clone, Copy, PartialEq)]
pub struct People(u64);

#[derive(Clone)]
pub struct Room {
    pub id: String,
    pub site: usize,
    pub seats: i64,
    pub equipment: Vec<&'static str>,
}

#[derive(Clone)]
pub struct Leave {
    pub person: usize,
    pub first_day: Date,
    pub last_day: Date,
    pub is_approved: bool,
}

/// A meeting that is on the calendar before the work begins.
#[derive(Clone)]
pub struct Meeting {
    pub id: String,
    pub is_low_priority: bool,
    pub slot: Slot,
}

/// Who meets when and where.
#[derive(Clone, Copy, PartialEq)]
pub struct Slot {
    pub day: Date,
    pub start: i64,
    pub length: i64,
    pub room: usize,
    pub attendees: People,
}

#[derive(Clone)]
pub struct Request {
    pub id: String,
    pub sent: Date,
    pub host: usize,
    pub invited: People,
    pub guests: i64,
    pub day: Date,
    pub length: i64,
    pub wants: &'static str,
    pub is_urgent: bool,
}

impl FromIterator<usize> for People {
    fn from_iter<I: IntoIterator<Item = usize>>(people: I) -> Self {
        Self(people.into_iter().fold(0, |bits, person| bits | 1 << person))
    }
}

impl People {
    pub fn iter(self) -> impl Iterator<Item = usize> {
        ones(self.0)
    }

    pub fn count(self) -> i64 {
        self.0.count_ones().into()
    }

    pub fn has(self, person: usize) -> bool {
        self.0 & 1 << person != 0
    }

    pub fn overlap(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl Leave {
    pub fn covers(&self, day: Date) -> bool {
        (self.first_day..=self.last_day).contains(&day)
    }
}

impl Slot {
    pub fn times(&self) -> Times {
        between(self.start, self.start + self.length)
    }

    /// Whether the two need the same person or room at once.
    pub fn clashes_with(&self, other: &Self) -> bool {
        let is_shared = self.room == other.room || self.attendees.overlap(other.attendees);
        is_shared && self.day == other.day && self.times() & other.times() != 0
    }

    pub fn start_text(&self) -> String {
        time_text(self.day.at((self.start / 2) as i8, (self.start % 2 * STEP_MINUTES) as i8, 0, 0))
    }
}

impl Request {
    pub fn attendees(&self) -> People {
        People(self.invited.0 | 1 << self.host)
    }

    pub fn slot(&self, start: i64, room: usize) -> Slot {
        Slot { day: self.day, start, length: self.length, room, attendees: self.attendees() }
    }
}

impl Office {
    pub fn site_of(&self, person: usize) -> &Site {
        &self.sites[self.people[person].site]
    }

    /// The request as one reads it who takes its host's namesake for its host.
    pub fn mixed_up(&self, request: &Request) -> Request {
        Request { host: self.people[request.host].namesake.unwrap_or(request.host), ..request.clone() }
    }
}
