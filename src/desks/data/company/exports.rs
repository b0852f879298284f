//! The untidy files that record an app's usage. Cleaning gives back exactly its users and sessions.

use std::fmt::Write;

use jiff::ToSpan;
use jiff::civil::{Date, date};

use super::usage::{COUNTRIES, FUNNEL, Session, Usage};
use crate::task::{Files, Stream};

const FIRST_USER_ID: usize = 1001;
/// How many ids among the users' own are not listed.
const UNLISTED_USERS: usize = 150;
/// The tidy spelling comes first.
const SPELLINGS: [[&str; 5]; 2] = [
    ["mobile", "Mobile", "MOBILE", " mobile", "mobile "],
    ["desktop", "Desktop", "DESKTOP", " desktop", "desktop "],
];
const DEVICES: [[&str; 3]; 2] = [["iPhone", "Pixel", "Galaxy"], ["Windows", "Mac", "Linux"]];
const JUNK_TYPES: [&str; 4] = ["", "unknown", "debug_ping", "???"];
/// The last session starts before this second of its day, and so ends well before midnight.
const LAST_START: usize = 84_000;

#[derive(Clone, Copy)]
struct Event<'a> {
    user_id: usize,
    kind: &'a str,
    date: &'a str,
    second: usize,
    has_zone: bool,
    session_id: usize,
    device: &'a str,
}

struct Log<'a> {
    usage: &'a Usage,
    /// The id of each user.
    listed: &'a [usize],
    unlisted: &'a [usize],
    last_session_id: usize,
    text: String,
}

pub fn files(usage: &Usage, stream: &mut Stream) -> Files {
    let eve = date(2024, 1, 1) + stream.range(0..=600_i64).days();
    let mut ids = Vec::from_iter((FIRST_USER_ID..).take(usage.users.len() + UNLISTED_USERS));
    stream.shuffle(&mut ids);
    let (listed, unlisted) = ids.split_at_mut(usage.users.len());
    listed.sort_unstable();

    let text = String::from("user_id,event_type,event_time,session_id,device_model\n");
    let mut log = Log { usage, listed, unlisted, last_session_id: 10_000, text };
    for days_early in (0..stream.range(1..=3_i64)).rev() {
        log.add_idle_day(stream, &(eve - days_early.days()).to_string());
    }
    for (day, sessions) in (1_i64..).zip(&usage.sessions) {
        log.add_day(stream, &(eve + day.days()).to_string(), sessions);
    }
    Files::from([
        ("users.csv".into(), users_text(usage, listed, stream, eve)),
        ("events.csv".into(), log.text),
    ])
}

fn users_text(usage: &Usage, ids: &[usize], stream: &mut Stream, eve: Date) -> String {
    let mut text =
        String::from("user_id,platform,country,signup_date,age_bucket,referral_source,plan_type\n");
    for (id, user) in ids.iter().zip(&usage.users) {
        let rest = format!(
            "{},{},{},{},{}",
            COUNTRIES[user.country],
            eve + user.signup_day.days(),
            stream.pick(&["18-24", "25-34", "35-44", "45-54", "55+"]),
            stream.pick(&["organic", "ads", "social", "friend"]),
            stream.pick(&["free", "free", "basic", "premium"]),
        );
        let spellings = &SPELLINGS[user.platform];
        let platforms = match stream.range(0..=99) {
            // Two rows of one user differ in spelling, so that dropping equal rows is not enough.
            0..5 => stream.sample(spellings, 2),
            5..15 => vec![stream.pick(&spellings[1..])],
            _ => vec![spellings[0]],
        };
        for platform in platforms {
            let _ = writeln!(text, "{id},{platform},{rest}");
        }
    }
    text
}

impl Log<'_> {
    /// A day before day 1, of whose events none is kept.
    fn add_idle_day(&mut self, stream: &mut Stream, date: &str) {
        let count = stream.range(6..=12);
        for position in 0..count {
            let second = (position * LAST_START + stream.range(0..=LAST_START - 1)) / count;
            let user = stream.range(0..=self.listed.len() - 1);
            let event = self.first_event(user, date, second);
            if position % 2 == 0 {
                self.write(Event { user_id: stream.pick(self.unlisted), ..event });
            } else {
                self.write(Event { kind: stream.pick(&JUNK_TYPES), ..event });
            }
        }
    }

    fn add_day(&mut self, stream: &mut Stream, date: &str, sessions: &[Session]) {
        let mut start = 0;
        for (position, session) in sessions.iter().enumerate() {
            // Some sessions start together, so that a type and a time alone do not make a repeat.
            if position == 0 || !stream.chance(0.02) {
                start = position * LAST_START / sessions.len() + stream.range(0..=99);
            }
            let mut event = self.first_event(session.user, date, start);
            for (kind, count) in FUNNEL.into_iter().zip(session.events) {
                for repeat in 0..count {
                    let roll: usize = stream.range(0..=999_999);
                    // A step may share its second with the one before, but not with one of its own type.
                    let pause = if kind == FUNNEL[0] { 0 } else { roll % 100 + repeat as usize };
                    event = Event {
                        kind,
                        second: event.second + pause,
                        has_zone: roll / 100 % 100 < 15,
                        ..event
                    };
                    self.write(event);
                    self.add_noise(stream, event, roll / 10_000);
                }
            }
        }
    }

    /// Follows five events in a hundred with one that cleaning removes.
    fn add_noise(&mut self, stream: &mut Stream, event: Event<'_>, percentile: usize) {
        match percentile {
            0 => self.write(event),
            1 => self.write(Event { has_zone: !event.has_zone, ..event }),
            2 => self.write(Event { device: "", ..event }),
            3 => self.write(Event { kind: stream.pick(&JUNK_TYPES), ..event }),
            4 => {
                self.last_session_id += 1;
                self.write(Event {
                    user_id: stream.pick(self.unlisted),
                    session_id: self.last_session_id,
                    ..event
                });
            }
            _ => {}
        }
    }

    /// Opens a new session.
    fn first_event<'a>(&mut self, user: usize, date: &'a str, second: usize) -> Event<'a> {
        self.last_session_id += 1;
        Event {
            user_id: self.listed[user],
            kind: FUNNEL[0],
            date,
            second,
            has_zone: false,
            session_id: self.last_session_id,
            device: DEVICES[self.usage.users[user].platform][user % 3],
        }
    }

    fn write(&mut self, event: Event<'_>) {
        let Event { user_id, kind, date, second, has_zone, session_id, device } = event;
        let (hour, minute, rest) = (second / 3600, second / 60 % 60, second % 60);
        let zone = if has_zone { "+00:00" } else { "" };
        let _ = writeln!(
            self.text,
            "{user_id},{kind},{date} {hour:02}:{minute:02}:{rest:02}{zone},s{session_id},{device}"
        );
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::desks::data::company::usage::Regression;

    #[test]
    fn only_all_three_keys_give_the_events_back_and_no_id_marks_an_unlisted_user() {
        let mut stream = Stream::new("company", 3, "test");
        let usage = Usage::draw(&mut stream, Regression { platform: 0, stage: 2, first_day: 14 });
        let files = files(&usage, &mut stream);
        let rows =
            |name| files.text(name).unwrap().lines().skip(1).map(|line| Vec::from_iter(line.split(',')));
        let listed = BTreeSet::from_iter(rows("users.csv").map(|row| row[0]));
        let (events, strays): (Vec<_>, Vec<_>) = rows("events.csv").partition(|row| listed.contains(row[0]));
        let kept = Vec::from_iter(events.iter().filter(|row| FUNNEL.contains(&row[1])));
        let distinct = |left_out: usize| {
            let key = |row: &&Vec<&str>| {
                let mut key = vec![row[3].to_owned(), row[1].to_owned(), row[2][..19].to_owned()];
                key.push(String::new());
                key.remove(left_out);
                key
            };
            BTreeSet::from_iter(kept.iter().map(key)).len()
        };
        let count = usage.sessions.iter().flatten().flat_map(|session| session.events).sum::<u32>() as usize;
        assert_eq!(distinct(3), count);
        assert!((0..3).all(|left_out| distinct(left_out) < count - 100));

        let is_among_listed =
            |row: &&Vec<&str>| (listed.first().unwrap()..listed.last().unwrap()).contains(&&row[0]);
        assert!(strays.iter().filter(is_among_listed).count() > strays.len() * 9 / 10);
        assert!(strays[0][2][..10] < kept[0][2][..10] && events[0][2][..10] < kept[0][2][..10]);
    }
}
