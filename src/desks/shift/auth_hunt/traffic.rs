//! Draws the attempts of a log: everyday logins, password guessing, a break-in and its near misses.

use std::net::Ipv4Addr;
use std::ops::RangeInclusive;

use super::log::{ACCOUNTS, Attempt, HOUR, INVALID_USERS, LOG_SECONDS, MINUTE};
use super::rule::{Rule, Scope};
use crate::task::Stream;

const ANY_TIME: RangeInclusive<i32> = 0..=LOG_SECONDS - 1;
/// Leaves room in the log for the longest scene, before its login or after it.
const SCENE_LOGINS: RangeInclusive<i32> = HOUR..=LOG_SECONDS - 35 * MINUTE;
const BREAK_IN_LOGINS: RangeInclusive<i32> = HOUR + 20 * MINUTE..=LOG_SECONDS - 55 * MINUTE;
/// The seconds by which a time that keeps a limit falls short of it.
const WITHIN: RangeInclusive<i32> = 16..=35;
/// The share of a limit, in percent, of a time that is clearly beyond it.
const BEYOND: RangeInclusive<i32> = 125..=200;
/// The most failures that a quiet scene has before and after its burst.
const MAX_SURPLUS: usize = 3;

/// The one way in which a scene falls short of a break-in.
#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    TooFewFailures,
    SlowBurst,
    MixedUsers,
    LateLogin,
    LoginFirst,
    LoginAsOtherUser,
    LoginFromNextDoor,
}

impl Flaw {
    const ALL: [Self; 7] = [
        Self::TooFewFailures,
        Self::SlowBurst,
        Self::MixedUsers,
        Self::LateLogin,
        Self::LoginFirst,
        Self::LoginAsOtherUser,
        Self::LoginFromNextDoor,
    ];
}

/// A burst of failures and a login, from a source of their own.
struct Scene {
    flaw: Option<Flaw>,
    login_second: i32,
    /// Has more failures in all than the break-in can have.
    is_loud: bool,
}

/// A log whose worst guesser leads only when all failures, and nothing else, are counted.
pub fn guessing(stream: &mut Stream) -> Vec<Attempt> {
    let mut traffic = Traffic::everyday(stream);
    let most = traffic.stream.range(14..=30);
    let [nearly, almost, busy] = [(); 3].map(|()| most - traffic.stream.range(1..=4));
    let logins = traffic.stream.range(8..=12);
    // The runners-up are of the leader's kind, so that only the count tells them from it.
    for place in 0..5 {
        let failures = most - if place == 0 { 0 } else { traffic.stream.range(1..=5) };
        let invalid = traffic.stream.range(failures / 3..=2 * failures / 3);
        let logins = traffic.stream.range(0..=3);
        traffic.add_guesser(failures - invalid, invalid, logins);
    }
    traffic.add_guesser(nearly, 0, 0);
    traffic.add_guesser(0, almost, 0);
    traffic.add_guesser(busy / 2, busy - busy / 2, logins);
    traffic.into_log()
}

/// A log with one break-in. Each kind of near miss occurs twice before it, twice after it, with more
/// failures, and so often in all that the break-in's place among them is a poor guess.
pub fn break_in(rule: &Rule, stream: &mut Stream) -> Vec<Attempt> {
    let mut traffic = Traffic::everyday(stream);
    let [valid, invalid] = [(); 2].map(|()| traffic.stream.range(8..=14));
    traffic.add_guesser(valid, invalid, 0);

    let moment = traffic.stream.range(BREAK_IN_LOGINS);
    traffic.add_scene(rule, &Scene { flaw: None, login_second: moment, is_loud: false });
    for flaw in Flaw::ALL {
        let (before, after) = (*SCENE_LOGINS.start()..=moment - 1, moment + 1..=*SCENE_LOGINS.end());
        let mut periods = vec![before.clone(), before, after.clone(), after];
        periods.resize(traffic.stream.range(12..=18), SCENE_LOGINS);
        let loud = traffic.stream.range(0..=periods.len() - 1);
        for (index, period) in periods.into_iter().enumerate() {
            let login_second = traffic.stream.range(period);
            traffic.add_scene(rule, &Scene { flaw: Some(flaw), login_second, is_loud: index == loud });
        }
    }
    traffic.into_log()
}

struct Traffic<'a> {
    stream: &'a mut Stream,
    attempts: Vec<Attempt>,
}

impl<'a> Traffic<'a> {
    /// Ordinary logins, some of them after a mistyped password.
    fn everyday(stream: &'a mut Stream) -> Self {
        let mut attempts = Vec::new();
        for _ in 0..stream.range(25..=45) {
            let (address, user) = (private_address(stream), stream.pick(ACCOUNTS));
            let second = stream.range(MINUTE..=*ANY_TIME.end());
            if stream.chance(0.25) {
                attempts.push(Attempt::failure(second - stream.range(3..=40), address, user));
            }
            attempts.push(Attempt::login(second, address, user));
        }
        Self { stream, attempts }
    }

    /// One address, with so many failures for accounts, failures for invalid users and logins.
    fn add_guesser(&mut self, valid: usize, invalid: usize, logins: usize) {
        let address = private_address(self.stream);
        for (count, users, accepted) in
            [(valid, ACCOUNTS, false), (invalid, INVALID_USERS, false), (logins, ACCOUNTS, true)]
        {
            for _ in 0..count {
                let (second, user) = (self.stream.range(ANY_TIME), self.stream.pick(users));
                self.attempts.push(Attempt { second, address, user, accepted });
            }
        }
    }

    fn add_scene(&mut self, rule: &Rule, scene: &Scene) {
        let has = |flaw| scene.flaw == Some(flaw);
        let hosts = source_hosts(private_address(self.stream), rule.scope, self.stream);
        let users = self.stream.sample(ACCOUNTS, ACCOUNTS.len());
        let (target, others) = (users[0], &users[1..]);

        let failures = failure_seconds(rule, scene, self.stream);
        for (index, &second) in failures.iter().enumerate() {
            let user = if has(Flaw::MixedUsers) && index % 2 == 1 { others[0] } else { target };
            self.attempts.push(Attempt::failure(second, hosts[index % hosts.len()], user));
        }

        let (login_hosts, own_failures) = if has(Flaw::LoginFromNextDoor) {
            (source_hosts(next_door(hosts[0], rule.scope, self.stream), rule.scope, self.stream), 0)
        } else {
            (hosts, failures.len())
        };
        let user = if has(Flaw::LoginAsOtherUser) { others[0] } else { target };
        // Within a subnet, the login comes from an address that has not failed.
        let address = match rule.scope {
            Scope::Address => login_hosts[0],
            _ => next_door(login_hosts[0], Scope::Address, self.stream),
        };
        self.attempts.push(Attempt::login(scene.login_second, address, user));

        // Strays give the source of every scene's login a like total of failures, whatever its flaw.
        let padding = self.stream.range(if scene.is_loud { 2..=3 } else { 0..=1 });
        for _ in own_failures..rule.failures + MAX_SURPLUS + padding {
            let names = self.stream.pick(&[others, INVALID_USERS]);
            let (second, user) = (self.stream.range(ANY_TIME), self.stream.pick(names));
            self.attempts.push(Attempt::failure(second, self.stream.pick(&login_hosts), user));
        }
    }

    fn into_log(mut self) -> Vec<Attempt> {
        self.attempts.sort_by_key(|attempt| attempt.second);
        self.attempts
    }
}

/// When each failure of the scene happens, in order. Some come long before the burst and one long after its
/// start, so that only a window that slides over them finds it.
fn failure_seconds(rule: &Rule, scene: &Scene, stream: &mut Stream) -> Vec<i32> {
    let has = |flaw| scene.flaw == Some(flaw);
    let mut near = |limit: i32, is_beyond: bool| {
        if is_beyond { limit * stream.range(BEYOND) / 100 } else { limit - stream.range(WITHIN) }
    };
    let (length, delay) =
        (near(rule.window, has(Flaw::SlowBurst)), near(rule.max_delay, has(Flaw::LateLogin)));
    let start = scene.login_second + if has(Flaw::LoginFirst) { delay } else { -delay - length };
    let end = start + length;
    let mut seconds = vec![start, start + stream.range(1..=8), end];
    while seconds.len() < rule.failures - usize::from(has(Flaw::TooFewFailures)) {
        seconds.push(stream.range(start + 1..=end - 1));
    }
    seconds.push(end + delay - stream.range(2..=20));
    let long_before = start.min(scene.login_second) - rule.window.max(rule.max_delay);
    for _ in 0..if scene.is_loud { MAX_SURPLUS } else { stream.range(1..=MAX_SURPLUS - 1) } {
        seconds.push(long_before - stream.range(30..=10 * MINUTE));
    }
    seconds.sort_unstable();
    seconds
}

/// The one pool behind every source, whatever its part in the log.
pub fn private_address(stream: &mut Stream) -> Ipv4Addr {
    let (first, second) = match stream.range(1..=10) {
        1..=6 => (10, stream.range(0..=255)),
        7..=9 => (172, stream.range(16..=31)),
        _ => (192, 168),
    };
    Ipv4Addr::new(first, second, stream.range(0..=255), stream.range(1..=254))
}

/// The addresses that the source of `first` takes turns with.
fn source_hosts(first: Ipv4Addr, scope: Scope, stream: &mut Stream) -> Vec<Ipv4Addr> {
    let more = if scope == Scope::Address { 0 } else { stream.range(2..=4) };
    (0..more).map(|_| next_door(first, Scope::Address, stream)).chain([first]).collect()
}

/// An address that differs from `address` only in the last octet that names its source.
fn next_door(address: Ipv4Addr, scope: Scope, stream: &mut Stream) -> Ipv4Addr {
    let mut octets = address.octets();
    let octet = &mut octets[scope as usize / 8 - 1];
    let other = stream.range(1..=253);
    *octet = other + u8::from(other >= *octet);
    octets.into()
}
