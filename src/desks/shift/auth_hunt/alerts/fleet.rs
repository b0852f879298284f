//! Draws half a day of sign-ins on a fleet of hosts. What a rule speaks of is common and comes at random
//! places, so nothing marks it out.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;
use std::ops::{Range, RangeInclusive};

use super::super::log::{ACCOUNTS, HOSTS, HOUR, MINUTE};
use super::super::rule::Scope;
use super::super::traffic::private_address;
use super::rules::Policy;
use crate::task::Stream;

const SPAN: i32 = 12 * HOUR;
/// A run of attempts takes less than an hour.
const RUN_ENDS: RangeInclusive<i32> = HOUR + 10 * MINUTE..=SPAN + HOUR;
const TEAMS: [&str; 6] = ["data", "design", "finance", "legal", "sales", "support"];
const ADDRESSES_A_SUBNET: usize = 7;
/// More than any second of the log, so that multiplying modulo it gives each second an id of its own.
const ID_PRIME: i32 = 99_991;

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Password,
    PublicKey,
    Otp,
}

/// Whether the log has an attempt once, or which of its two rows this is.
#[derive(Clone, Copy, PartialEq)]
pub enum Delivery {
    Only,
    First,
    Second,
}

/// `host`, `account` and `address` are places in the fleet's lists.
#[derive(Clone, Copy)]
pub struct Attempt {
    pub id: i32,
    /// By the host's clock. No two attempts share a true time.
    pub second: i32,
    pub host: usize,
    pub account: usize,
    pub address: usize,
    pub method: Method,
    pub delivery: Delivery,
    pub is_success: bool,
}

impl Attempt {
    pub fn subnet(&self) -> usize {
        self.address / ADDRESSES_A_SUBNET
    }
}

pub struct Host {
    pub name: &'static str,
    pub clock_offset: i32,
    pub change_windows: Vec<Range<i32>>,
}

pub struct Account {
    pub name: String,
    /// For an admin account, the place of its owner's.
    pub owner: Option<usize>,
    /// A place in `Fleet::teams`.
    pub team: usize,
    pub weight: usize,
    pub threshold: usize,
}

pub struct Address {
    pub ip: Ipv4Addr,
    /// For each network that holds it, widest first, whether that is a scanner's.
    pub in_scanner_zone: Vec<bool>,
}

pub struct Network {
    pub first: Ipv4Addr,
    pub prefix: u32,
    pub is_scanner: bool,
}

/// The constants of the rules. Times are in seconds.
pub struct Limits {
    pub window: i32,
    pub gap: i32,
    pub retry: i32,
    pub cooldown: i32,
    pub threshold: usize,
    pub cap: usize,
}

pub struct Fleet {
    pub limits: Limits,
    pub hosts: Vec<Host>,
    pub teams: Vec<&'static str>,
    pub accounts: Vec<Account>,
    pub addresses: Vec<Address>,
    pub networks: Vec<Network>,
    /// In the order of their stamps.
    pub attempts: Vec<Attempt>,
}

/// Whom a run of attempts is mostly about.
struct Person {
    account: usize,
    admin_account: Option<usize>,
    home_subnet: usize,
}

/// Whose run of attempts it was, from where, and when its last success came.
#[derive(Clone, Copy)]
struct Run {
    person: usize,
    subnet: usize,
    end: i32,
}

impl Fleet {
    /// The data has only what the rules of `policy` explain.
    pub fn draw(stream: &mut Stream, runs: usize, policy: &Policy) -> Self {
        let threshold = stream.range(3..=4);
        let limits = Limits {
            window: stream.range(4..=10) * MINUTE,
            gap: 10 * stream.range(7..=14),
            retry: stream.range(5..=15),
            cooldown: 5 * stream.range(10..=20) * MINUTE,
            threshold,
            cap: threshold + stream.range(3..=4),
        };
        let names = stream.sample(HOSTS, 4);
        let mut fleet = Self {
            limits,
            hosts: names.into_iter().map(|name| draw_host(stream, name, policy)).collect(),
            teams: stream.sample(&TEAMS, 4),
            accounts: Vec::new(),
            addresses: Vec::new(),
            networks: Vec::new(),
            attempts: Vec::new(),
        };
        fleet.add_subnets(stream, runs / 5);
        let people = fleet.add_people(stream, runs / 20, policy);
        let (mut taken, mut previous) = (BTreeSet::new(), None);
        for _ in 0..runs {
            let run = fleet.draw_run(stream, &people, previous.filter(|_| policy.cooldown.is_some()));
            fleet.add_run(stream, run, &people, policy, &mut taken);
            previous = Some(run);
        }
        fleet.attempts.sort_by_key(|attempt| attempt.second);
        fleet
    }

    /// Gives each host a change window in each third of the day, which opens or closes at one of its `successes`.
    pub fn add_change_windows(&mut self, stream: &mut Stream, successes: &[Attempt]) {
        for (place, host) in self.hosts.iter_mut().enumerate() {
            for third in 0..3 {
                let period = third * SPAN / 3 + HOUR..third * SPAN / 3 + 3 * HOUR;
                let suits = |success: &&Attempt| success.host == place && period.contains(&success.second);
                let edges = Vec::from_iter(successes.iter().filter(suits).map(|success| success.second));
                if !edges.is_empty() {
                    let length = stream.range(25..=50) * MINUTE;
                    let start = stream.pick(&edges) - stream.pick(&[0, length]);
                    host.change_windows.push(start..start + length);
                }
            }
        }
    }

    fn add_subnets(&mut self, stream: &mut Stream, count: usize) {
        // The subnets share one /16, so that too short a prefix merges them.
        let site = Scope::Site.source(private_address(stream)).to_bits();
        let mut bases = BTreeSet::new();
        while bases.len() < count {
            bases.insert(site + 256 * stream.range(0..=255));
        }
        let last_octets = Vec::from_iter(1..=254);
        for base in bases {
            let mut networks = Vec::new();
            if stream.chance(0.6) {
                // A half of the subnet, and within it a quarter of the other zone.
                let (half, is_scanner) = (base + stream.pick(&[0, 128]), stream.chance(0.5));
                let quarter = half + stream.pick(&[0, 64]);
                networks.push(Network { first: half.into(), prefix: 25, is_scanner });
                networks.push(Network { first: quarter.into(), prefix: 26, is_scanner: !is_scanner });
            }
            for octet in stream.sample(&last_octets, ADDRESSES_A_SUBNET) {
                let bits: u32 = base + octet;
                let holds =
                    |network: &&Network| (bits ^ network.first.to_bits()) >> (32 - network.prefix) == 0;
                let in_scanner_zone =
                    networks.iter().filter(holds).map(|network| network.is_scanner).collect();
                self.addresses.push(Address { ip: bits.into(), in_scanner_zone });
            }
            self.networks.extend(networks);
        }
        stream.shuffle(&mut self.networks);
    }

    fn add_people(&mut self, stream: &mut Stream, count: usize, policy: &Policy) -> Vec<Person> {
        let mut people = Vec::new();
        for (place, number) in stream.sample(&Vec::from_iter(10..=99), count).into_iter().enumerate() {
            let (name, team) = (format!("{}{number}", stream.pick(ACCOUNTS)), place % self.teams.len());
            let mut add = |name: String, owner: Option<usize>| {
                let (weight, threshold) = (stream.range(2..=9), stream.range(2..=6));
                self.accounts.push(Account { name, owner, team, weight, threshold });
                self.accounts.len() - 1
            };
            let account = add(name.clone(), None);
            let has_admin = policy.admins.is_some() && place % 3 == 0;
            let admin_account = has_admin.then(|| add(format!("{name}-adm"), Some(account)));
            people.push(Person { account, admin_account, home_subnet: self.any_subnet(stream) });
        }
        people
    }

    fn any_subnet(&self, stream: &mut Stream) -> usize {
        stream.range(0..=self.addresses.len() / ADDRESSES_A_SUBNET - 1)
    }

    /// Some runs repeat the `previous` one, exactly a cooldown later.
    fn draw_run(&self, stream: &mut Stream, people: &[Person], previous: Option<Run>) -> Run {
        let repeat = previous.map(|run| Run { end: run.end + self.limits.cooldown, ..run });
        if let Some(run) = repeat.filter(|run| RUN_ENDS.contains(&run.end) && stream.chance(0.35)) {
            return run;
        }
        let person = stream.range(0..=people.len() - 1);
        let subnet = if stream.chance(0.5) { people[person].home_subnet } else { self.any_subnet(stream) };
        Run { person, subnet, end: stream.range(RUN_ENDS) }
    }

    /// `taken` has the true times that are in use.
    fn add_run(
        &mut self,
        stream: &mut Stream,
        run: Run,
        people: &[Person],
        policy: &Policy,
        taken: &mut BTreeSet<i32>,
    ) {
        let any_person = |stream: &mut Stream| &people[stream.range(0..=people.len() - 1)];
        let last_host = self.hosts.len() - 1;
        let (target, usual_host) = (&people[run.person], stream.range(0..=last_host));
        let admin_share = stream.pick(&[0.2, 0.85]);
        for (second, is_success) in self.draw_moments(stream, run.end) {
            if !taken.insert(second) {
                continue;
            }
            let person = if stream.chance(0.08) { any_person(stream) } else { target };
            let subnet = if stream.chance(0.08) { self.any_subnet(stream) } else { run.subnet };
            let host = if stream.chance(0.25) { stream.range(0..=last_host) } else { usual_host };
            let other_method = stream.pick(&[Method::PublicKey, Method::Otp]);
            let mut attempt = Attempt {
                id: 100_000 + second * 7919 % ID_PRIME,
                second: second - policy.clock_sign * self.hosts[host].clock_offset,
                host,
                account: person
                    .admin_account
                    .filter(|_| stream.chance(admin_share))
                    .unwrap_or(person.account),
                address: subnet * ADDRESSES_A_SUBNET + stream.range(0..=ADDRESSES_A_SUBNET - 1),
                method: if policy.methods.is_some() && stream.chance(0.2) {
                    other_method
                } else {
                    Method::Password
                },
                delivery: Delivery::Only,
                is_success,
            };
            let lag = stream.range(5..=3 * MINUTE);
            if policy.relays.is_some() && stream.chance(0.1) && taken.insert(second + lag) {
                self.attempts.push(Attempt {
                    second: attempt.second + lag,
                    delivery: Delivery::Second,
                    ..attempt
                });
                attempt.delivery = Delivery::First;
            }
            self.attempts.push(attempt);
        }
    }

    /// The true times of a run's attempts, from its `end` back, and which are successes. Many fall on a limit.
    fn draw_moments(&self, stream: &mut Stream, end: i32) -> Vec<(i32, bool)> {
        let Limits { window, gap, retry, threshold, .. } = self.limits;
        let (mut second, mut moments) = (end, vec![(end, true)]);
        for _ in 0..stream.range(4..=2 * threshold + 13) {
            let pause = match stream.range(1..=20) {
                1 => gap..=gap,
                2..=8 => 1..=retry + 3,
                _ => retry..=gap * 6 / 5,
            };
            second -= stream.range(pause);
            moments.push((second, stream.chance(0.15)));
        }
        for anchor in [end, moments[1].0] {
            if stream.chance(0.3) {
                moments.push((anchor - window, false));
            }
        }
        moments
    }
}

fn draw_host(stream: &mut Stream, name: &'static str, policy: &Policy) -> Host {
    let clock_offset = if policy.clock_sign == 0 { 0 } else { stream.range(10..=240) };
    Host { name, clock_offset, change_windows: Vec::new() }
}
