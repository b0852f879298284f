//! Four weeks of an app's users and sessions.

use crate::task::Stream;

pub const DAYS: usize = 28;
pub const PLATFORMS: [&str; 2] = ["mobile", "desktop"];
pub const COUNTRIES: [&str; 6] = ["BR", "DE", "GB", "IN", "JP", "US"];
pub const FUNNEL: [&str; 4] = ["open_app", "view_item", "add_to_cart", "purchase"];

const USERS: usize = 1000;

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
    pub signup_day: i64,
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
        // With periods of one length, a change would be the same without dividing by their days.
        let first_days = Vec::from_iter((9..=23).filter(|first_day| first_day - 1 != DAYS / 2));
        Self {
            platform: stream.range(0..=1),
            stage: stream.range(1..=3),
            first_day: stream.pick(&first_days),
        }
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
