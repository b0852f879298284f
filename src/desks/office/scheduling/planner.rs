//! What a policy makes of one request, on the calendar as it is before the work begins.

use super::actions::{NO_SLOT, ON_LEAVE, SHORT_NOTICE, TOO_LONG};
use super::office::*;
use super::rules::*;

#[derive(Clone, Copy)]
pub struct Planner<'a> {
    pub office: &'a Office,
    pub policy: &'a Policy,
}

#[derive(Clone)]
pub enum Decision {
    Declined(&'static str),
    /// In any of `slots`, of which there is at least one.
    Booked {
        slots: Vec<Slot>,
        /// The place of the meeting that makes way.
        moved: Option<usize>,
    },
}

impl Decision {
    pub fn moved(&self) -> Option<usize> {
        match *self {
            Self::Booked { moved, .. } => moved,
            Self::Declined(_) => None,
        }
    }
}

impl Planner<'_> {
    pub fn decide(self, request: &Request) -> Decision {
        if let Some(reason) = self.reason_to_decline(request) {
            return Decision::Declined(reason);
        }
        let slots = self.slots(request, None);
        if slots.is_empty() {
            return self.make_way(request).unwrap_or(Decision::Declined(NO_SLOT));
        }
        Decision::Booked { slots, moved: None }
    }

    /// The reasons for which the policy's rules decline.
    pub fn reasons(self) -> impl Iterator<Item = &'static str> {
        let Policy { absence, notice, length, .. } = self.policy;
        [absence.and(Some(ON_LEAVE)), notice.and(Some(SHORT_NOTICE)), length.and(Some(TOO_LONG))]
            .into_iter()
            .flatten()
    }

    fn reason_to_decline(self, request: &Request) -> Option<&'static str> {
        let (office, limits) = (self.office, self.office.limits);
        let is_away = self.policy.absence.is_some_and(|absence| {
            let counts = |leave: &Leave| match absence {
                Absence::Approved => leave.is_approved && request.attendees().has(leave.person),
                Absence::OfHost => leave.person == request.host,
                Absence::Any => request.attendees().has(leave.person),
            };
            office.leave.iter().any(|leave| counts(leave) && leave.covers(request.day))
        });
        if is_away {
            return Some(ON_LEAVE);
        }
        let needs_notice = self.policy.notice.is_some_and(|notice| match notice {
            Notice::Always => true,
            Notice::UnlessUrgent => !request.is_urgent,
            Notice::WithGuests => request.guests > 0,
        });
        if needs_notice && request.day.duration_since(request.sent).as_hours() < 24 * limits.notice_days {
            return Some(SHORT_NOTICE);
        }
        let minutes = request.length * STEP_MINUTES;
        let is_too_long = self.policy.length.is_some_and(|length| match length {
            Length::Minutes => minutes > limits.minutes,
            Length::StaffMinutes => minutes * request.attendees().count() > limits.staff_minutes,
            Length::UnlessManager => minutes > limits.minutes && !office.people[request.host].is_manager,
        });
        is_too_long.then_some(TOO_LONG)
    }

    fn make_way(self, request: &Request) -> Option<Decision> {
        let giving_way = self.policy.giving_way.filter(|_| request.is_urgent)?;
        let may_move = |(_, meeting): &(usize, &Meeting)| {
            (meeting.is_low_priority || self.policy.moves_any_priority)
                && meeting.slot.day == request.day
                && meeting.slot.attendees.overlap(request.attendees())
        };
        let mut movable = Vec::from_iter(self.office.meetings.iter().enumerate().filter(may_move));
        movable.sort_by_key(|&(_, Meeting { id, slot, .. })| match giving_way {
            GivingWay::Earliest => (slot.start, id),
            GivingWay::Shortest => (slot.length, id),
            GivingWay::FewestAttendees => (slot.attendees.count(), id),
        });
        movable.into_iter().find_map(|(place, _)| {
            let slots = self.slots(request, Some(place));
            (!slots.is_empty()).then_some(Decision::Booked { slots, moved: Some(place) })
        })
    }

    /// Where the request could go, were the meeting at `without` not there.
    fn slots(self, request: &Request, without: Option<usize>) -> Vec<Slot> {
        let mut slots = Vec::new();
        for room in (0..self.office.rooms.len()).filter(|&room| self.room_fault(request, room).is_none()) {
            let starts = self.starts(&request.slot(0, room), self.barred_to_guests(request), without);
            slots.extend(ones(starts).map(|start| request.slot(start as i64, room)));
        }
        slots
    }

    /// Where the meeting at `place` could be moved to.
    pub fn other_slots(self, place: usize) -> Vec<Slot> {
        let slot = self.office.meetings[place].slot;
        let starts = self.starts(&slot, 0, Some(place)) & !(1 << slot.start);
        ones(starts).map(|start| Slot { start: start as i64, ..slot }).collect()
    }

    /// Each start that `slot` could have in place of its own.
    fn starts(self, slot: &Slot, mut barred: Times, without: Option<usize>) -> Times {
        barred |= self.out_of_hours(slot) | self.lunch(slot);
        for (place, meeting) in self.office.meetings.iter().enumerate() {
            if Some(place) != without {
                barred |= self.barred_by(&meeting.slot, slot);
            }
        }
        (0..slot.length).fold(Times::MAX, |starts, step| starts & !barred >> step)
    }

    /// The condition that the room fails.
    pub fn room_fault(self, request: &Request, room: usize) -> Option<&'static str> {
        let (office, limits) = (self.office, self.office.limits);
        let (room, attendees) = (&office.rooms[room], request.attendees());
        let at_site =
            |site: usize| attendees.iter().filter(|&person| office.people[person].site == site).count();
        let is_at_site = self.policy.venue.is_none_or(|venue| match venue {
            Venue::Host => room.site == office.people[request.host].site,
            Venue::Invited => request.invited.iter().any(|person| office.people[person].site == room.site),
            Venue::Most => (0..office.sites.len()).all(|site| at_site(site) <= at_site(room.site)),
        });
        if !is_at_site {
            return Some("a room is at the wrong site");
        }
        let empty = room.seats - attendees.count();
        let fits = self.policy.seats.is_none_or(|seats| match seats {
            Seats::Snug => (0..=limits.spare_seats).contains(&(empty - request.guests)),
            Seats::Roomy => empty - request.guests >= limits.spare_seats,
            Seats::AttendeesOnly => (0..=limits.spare_seats).contains(&empty),
        });
        if !fits {
            return Some("a room is of the wrong size");
        }
        let has = |item| room.equipment.contains(&item);
        let is_equipped = self.policy.equipment.is_none_or(|equipment| match equipment {
            Equipment::Wanted => has(request.wants),
            Equipment::Standard => has(limits.standard_item),
            Equipment::Both => has(request.wants) && has(limits.standard_item),
        });
        (!is_equipped).then_some("a room lacks equipment")
    }

    pub fn out_of_hours(self, slot: &Slot) -> Times {
        let limits = self.office.limits;
        let closed = |person| {
            let site = self.office.site_of(person);
            !match self.policy.hours {
                Hours::OfSite => self.local(site, site.opens, site.closes),
                Hours::Fixed => self.local(site, limits.day_starts, limits.day_ends),
                Hours::AnHourLater => self.local(site, site.opens + 1, site.closes + 1),
            }
        };
        slot.attendees.iter().fold(0, |barred, person| barred | closed(person))
    }

    pub fn lunch(self, slot: &Slot) -> Times {
        let Some(lunch) = self.policy.lunch else { return 0 };
        let office = self.office;
        let hour_from = |site, hour| self.local(site, hour, hour + 1);
        let sites = slot.attendees.iter().map(|person| office.site_of(person));
        match lunch {
            Lunch::OfAttendees => sites.fold(0, |barred, site| barred | hour_from(site, site.lunch)),
            Lunch::Fixed => sites.fold(0, |barred, site| barred | hour_from(site, office.limits.lunch)),
            Lunch::OfRoom => {
                let site = &office.sites[office.rooms[slot.room].site];
                hour_from(site, site.lunch)
            }
        }
    }

    pub fn barred_to_guests(self, request: &Request) -> Times {
        let Some(visits) = self.policy.visits.filter(|_| request.guests > 0) else { return 0 };
        let (site, midday) = (self.office.site_of(request.host), self.office.limits.midday);
        !match visits {
            Visits::Early => self.local(site, 0, midday),
            Visits::Late => self.local(site, midday, 24),
            Visits::AboutMidday => self.local(site, midday - MIDDAY_REACH, midday + MIDDAY_REACH),
        }
    }

    /// The times that `other` keeps `slot` from, its buffer included.
    pub fn barred_by(self, other: &Slot, slot: &Slot) -> Times {
        let (shares_person, shares_room) = (other.attendees.overlap(slot.attendees), other.room == slot.room);
        if !(shares_person || shares_room) || other.day != slot.day {
            return 0;
        }
        let times = other.times();
        match self.policy.buffer {
            Some(Buffer::Before) if shares_person => times | times << 1,
            Some(Buffer::After) if shares_person => times | times >> 1,
            Some(Buffer::AroundRoom) if shares_room => times | times << 1 | times >> 1,
            _ => times,
        }
    }

    /// The times between two hours on the site's own clock.
    fn local(self, site: &Site, from: i64, until: i64) -> Times {
        let offset = match self.policy.offsets {
            Offsets::Applied => site.offset,
            Offsets::Reversed => -site.offset,
            Offsets::Ignored => 0,
        };
        between(2 * (from - offset), 2 * (until - offset))
    }
}
