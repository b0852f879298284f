//! Four weeks of an app's users and sessions, and the untidy files that record them.

use std::fmt::Write;

use jiff::ToSpan;
use jiff::civil::{Date, date};

use crate::task::{Files, Stream};

pub const DAYS: usize = 28;
pub const PLATFORMS: [&str; 2] = ["mobile", "desktop"];
pub const COUNTRIES: [&str; 6] = ["BR", "DE", "GB", "IN", "JP", "US"];
pub const FUNNEL: [&str; 4] = ["open_app", "view_item", "add_to_cart", "purchase"];

const USERS: usize = 1000;
const FIRST_USER_ID: usize = 1001;
const SPELLINGS: [[&str; 4]; 2] =
    [["Mobile", "MOBILE", " mobile", "mobile "], ["Desktop", "DESKTOP", " desktop", "desktop "]];
const DEVICES: [[&str; 3]; 2] = [["iPhone", "Pixel", "Galaxy"], ["Windows", "Mac", "Linux"]];
const JUNK_TYPES: [&str; 4] = ["", "unknown", "debug_ping", "???"];

/// The drop that is planted.
#[derive(Clone, Copy)]
pub struct Regression {
    pub platform: usize,
    /// An index into the funnel, from 1.
    pub stage: usize,
    /// Counted from 1.
    pub first_day: usize,
}

pub struct User {
    pub platform: usize,
    pub country: usize,
    /// Below 1 for one who signed up before the log begins.
    signup_day: i64,
    last_day: i64,
    daily_chance: f64,
}

pub struct Session {
    pub user: usize,
    /// How many of each step of the funnel.
    pub events: [u32; 4],
}

pub struct Usage {
    pub users: Vec<User>,
    /// Each day's, in order.
    pub sessions: Vec<Vec<Session>>,
}

impl Regression {
    pub fn draw(stream: &mut Stream) -> Self {
        Self { platform: stream.range(0..=1), stage: stream.range(1..=3), first_day: stream.range(9..=23) }
    }
}

impl User {
    fn draw(stream: &mut Stream) -> Self {
        let days = DAYS as i64;
        Self {
            platform: usize::from(!stream.chance(0.59)),
            country: stream.range(0..=COUNTRIES.len() - 1),
            signup_day: if stream.chance(0.04) { stream.range(1..=days) } else { stream.range(-400..=0) },
            last_day: if stream.chance(0.07) { stream.range(-days..=days) } else { days },
            daily_chance: stream.range(0.35..=0.85),
        }
    }
}

impl Usage {
    pub fn draw(stream: &mut Stream, regression: Regression) -> Self {
        let users = Vec::from_iter((0..USERS).map(|_| User::draw(stream)));
        let usual = [1.0, stream.range(0.70..=0.80), stream.range(0.40..=0.50), stream.range(0.50..=0.60)];
        let mut broken = usual;
        broken[regression.stage] *= stream.range(0.30..=0.50);

        let sessions_on = |day: usize| {
            let mut sessions = Vec::new();
            for (index, user) in users.iter().enumerate() {
                if (user.signup_day..=user.last_day).contains(&(day as i64))
                    && stream.chance(user.daily_chance)
                {
                    let is_hit = user.platform == regression.platform && day >= regression.first_day;
                    for _ in 0..=u8::from(stream.chance(0.1)) {
                        sessions.push(Session {
                            user: index,
                            events: walk(stream, if is_hit { broken } else { usual }),
                        });
                    }
                }
            }
            stream.shuffle(&mut sessions);
            sessions
        };
        let sessions = (1..=DAYS).map(sessions_on).collect();
        Self { users, sessions }
    }

    /// All untidiness is added, so cleaning gives back exactly these users and sessions.
    pub fn files(&self, stream: &mut Stream) -> Files {
        let eve = date(2024, 1, 1) + stream.range(0..=600_i64).days();
        Files::from([
            ("users.csv".into(), self.users_text(stream, eve)),
            ("events.csv".into(), self.events_text(stream, eve)),
        ])
    }

    fn users_text(&self, stream: &mut Stream, eve: Date) -> String {
        let mut text =
            String::from("user_id,platform,country,signup_date,age_bucket,referral_source,plan_type\n");
        for (id, user) in (FIRST_USER_ID..).zip(&self.users) {
            let rest = format!(
                "{},{},{},{},{}",
                COUNTRIES[user.country],
                eve + user.signup_day.days(),
                stream.pick(&["18-24", "25-34", "35-44", "45-54", "55+"]),
                stream.pick(&["organic", "ads", "social", "friend"]),
                stream.pick(&["free", "free", "basic", "premium"]),
            );
            for _ in 0..=u8::from(stream.chance(0.015)) {
                let platform = if stream.chance(0.1) {
                    stream.pick(&SPELLINGS[user.platform])
                } else {
                    PLATFORMS[user.platform]
                };
                let _ = writeln!(text, "{id},{platform},{rest}");
            }
        }
        text
    }

    fn events_text(&self, stream: &mut Stream, eve: Date) -> String {
        let mut text = String::from("user_id,event_type,event_time,session_id,device_model\n");
        let mut session_id = 10_000;
        for (day, sessions) in (1_i64..).zip(&self.sessions) {
            let date = (eve + day.days()).to_string();
            for (position, session) in sessions.iter().enumerate() {
                session_id += 1;
                // The last one ends well before midnight.
                let mut second = position * 84_000 / sessions.len();
                let user_id = FIRST_USER_ID + session.user;
                let device = DEVICES[self.users[session.user].platform][session.user % 3];
                for (kind, count) in FUNNEL.into_iter().zip(session.events) {
                    for _ in 0..count {
                        let roll: usize = stream.range(0..=999_999);
                        second += 1 + roll % 100;
                        let (hour, minute, rest) = (second / 3600, second / 60 % 60, second % 60);
                        let mut write = |user_id: usize, kind: &str, session_id: usize, has_zone: bool| {
                            let zone = if has_zone { "+00:00" } else { "" };
                            let _ = writeln!(
                                text,
                                "{user_id},{kind},{date} {hour:02}:{minute:02}:{rest:02}{zone},s{session_id},{device}"
                            );
                        };
                        let has_zone = roll / 100 % 100 < 15;
                        write(user_id, kind, session_id, has_zone);
                        match roll / 10_000 {
                            0 => write(user_id, kind, session_id, has_zone),
                            1 => write(user_id, kind, session_id, !has_zone),
                            2 => write(user_id, stream.pick(&JUNK_TYPES), session_id, has_zone),
                            3 => write(user_id + 7 * USERS, kind, session_id + 50_000, has_zone),
                            _ => {}
                        }
                    }
                }
            }
        }
        text
    }
}

/// One session's way down the funnel. It may view several items.
fn walk(stream: &mut Stream, rates: [f64; 4]) -> [u32; 4] {
    let mut events = [1, 0, 0, 0];
    for stage in 1..FUNNEL.len() {
        if !stream.chance(rates[stage]) {
            break;
        }
        events[stage] = 1 + u32::from(stage == 1 && stream.chance(0.25));
    }
    events
}
