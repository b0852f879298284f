//! Draws the attempts of a log: everyday logins, password guessing, a break-in and its near misses.

use std::net::Ipv4Addr;
use std::ops::RangeInclusive;

use super::log::{ACCOUNTS, Attempt, HOUR, INVALID_USERS, LOG_SECONDS, MINUTE};
use super::rule::{Rule, Scope};
use crate::task::Stream;

const ANY_TIME: RangeInclusive<i32> = 0..=LOG_SECONDS - 1;
/// Leaves room in the log for the longest burst, before a scene's login or after it.
const SCENE_LOGINS: RangeInclusive<i32> = 50 * MINUTE..=LOG_SECONDS - 20 * MINUTE;
const BREAK_IN_LOGINS: RangeInclusive<i32> = HOUR + 20 * MINUTE..=LOG_SECONDS - 50 * MINUTE;
/// Shares of a time limit, in percent, that are clearly within it and clearly beyond it.
const WITHIN: RangeInclusive<i32> = 10..=80;
const BEYOND: RangeInclusive<i32> = 125..=200;
/// The most failures by which a burst exceeds the rule's threshold.
const MAX_SURPLUS: usize = 2;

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
    let invalid = traffic.stream.range(most / 3..=2 * most / 3);
    let [nearly, almost, busy] = [(); 3].map(|()| most - traffic.stream.range(1..=4));
    let logins = traffic.stream.range(6..=10);
    traffic.add_guesser(most - invalid, invalid, 0);
    traffic.add_guesser(nearly, 0, 0);
    traffic.add_guesser(0, almost, 0);
    traffic.add_guesser(busy / 2, busy - busy / 2, logins);
    traffic.into_log()
}

/// A log with one break-in. Each kind of near miss occurs before it, after it and with more failures.
pub fn break_in(rule: &Rule, stream: &mut Stream) -> Vec<Attempt> {
    let mut traffic = Traffic::everyday(stream);
    let [valid, invalid] = [(); 2].map(|()| traffic.stream.range(8..=14));
    traffic.add_guesser(valid, invalid, 0);

    let moment = traffic.stream.range(BREAK_IN_LOGINS);
    traffic.add_scene(rule, &Scene { flaw: None, login_second: moment, is_loud: false });
    for flaw in Flaw::ALL {
        let periods = [*SCENE_LOGINS.start()..=moment - 1, moment + 1..=*SCENE_LOGINS.end(), SCENE_LOGINS];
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

        let burst = burst_seconds(rule, scene, self.stream);
        for (index, &second) in burst.iter().enumerate() {
            let user = if has(Flaw::MixedUsers) && index % 2 == 1 { others[0] } else { target };
            self.attempts.push(Attempt::failure(second, hosts[index % hosts.len()], user));
        }

        let (login_hosts, own_failures) = if has(Flaw::LoginFromNextDoor) {
            (source_hosts(next_door(hosts[0], rule.scope, self.stream), rule.scope, self.stream), 0)
        } else {
            (hosts, burst.len())
        };
        let user = if has(Flaw::LoginAsOtherUser) { others[0] } else { target };
        self.attempts.push(Attempt::login(scene.login_second, self.stream.pick(&login_hosts), user));

        // Strays give the source of every scene's login a like total of failures, whatever its flaw.
        let padding = self.stream.range(if scene.is_loud { 3..=4 } else { 0..=2 });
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

/// When each failure of the scene's burst happens, in order.
fn burst_seconds(rule: &Rule, scene: &Scene, stream: &mut Stream) -> Vec<i32> {
    let has = |flaw| scene.flaw == Some(flaw);
    let surplus = stream.range(0..=MAX_SURPLUS);
    let count = if has(Flaw::TooFewFailures) { rule.failures - 1 } else { rule.failures + surplus };
    // A slow burst is too slow in every run of failures that reaches the threshold.
    let (pace, run) = if has(Flaw::SlowBurst) { (BEYOND, rule.failures) } else { (WITHIN, count) };
    let mut offsets = vec![0];
    let mut length = 0;
    for _ in 1..count {
        length += rule.window * stream.range(pace.clone()) / 100 / (run as i32 - 1);
        offsets.push(length);
    }
    let delay = rule.max_delay * stream.range(if has(Flaw::LateLogin) { BEYOND } else { WITHIN }) / 100;
    let start = scene.login_second + if has(Flaw::LoginFirst) { delay } else { -delay - length };
    offsets.into_iter().map(|offset| start + offset).collect()
}

/// The one pool behind every source, whatever its part in the log.
fn private_address(stream: &mut Stream) -> Ipv4Addr {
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
