//! What counts as a break-in, and the searches that run over a log.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use super::log::Attempt;

/// How addresses are grouped into sources. The value is the length of the prefix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Address = 32,
    Subnet = 24,
    Site = 16,
}

impl Scope {
    pub fn source(self, address: Ipv4Addr) -> Ipv4Addr {
        Ipv4Addr::from_bits(address.to_bits() & (u32::MAX << (Ipv4Addr::BITS - self as u32)))
    }

    /// The source of `address`, as an answer spells it.
    pub fn name(self, address: Ipv4Addr) -> String {
        match self {
            Self::Address => address.to_string(),
            Self::Subnet | Self::Site => format!("{}/{}", self.source(address), self as u32),
        }
    }

    pub fn wider(self) -> Self {
        if self == Self::Address { Self::Subnet } else { Self::Site }
    }
}

/// A burst of failures, then a login. Times are in seconds, and every bound is inclusive.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub scope: Scope,
    pub same_user: bool,
    pub failures: usize,
    /// The longest time from the burst's first failure to its last.
    pub window: i32,
    /// The bounds on the time from the burst's last failure to the login.
    pub min_delay: i32,
    pub max_delay: i32,
}

/// How the rule's words are taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    AsStated,
    AllEarlierFailures,
    LatestFailures,
    GapByGap,
    DelayFromFirst,
    AnyLoginUser,
    AnyLoginSource,
    LoginFromFailedAddress,
}

/// A source and a user.
type Key = (Ipv4Addr, &'static str);

impl Rule {
    /// The address of each login that completes a break-in. `log` must be in time order.
    pub fn break_ins(&self, log: &[Attempt]) -> Vec<Ipv4Addr> {
        self.break_ins_by(Reading::AsStated, log)
    }

    pub fn break_ins_by(&self, reading: Reading, log: &[Attempt]) -> Vec<Ipv4Addr> {
        let failures = self.failure_times(log);
        let mut addresses = Vec::new();
        for login in log.iter().filter(|attempt| attempt.accepted) {
            let (source, user) = self.key(login);
            let has_burst = |seconds: &Vec<i32>| self.has_burst(reading, seconds, login.second);
            let has_failed = || log.iter().any(|other| !other.accepted && other.address == login.address);
            let is_break_in = match reading {
                Reading::AnyLoginUser => failures.iter().any(|(key, own)| key.0 == source && has_burst(own)),
                Reading::AnyLoginSource => failures.iter().any(|(key, own)| key.1 == user && has_burst(own)),
                Reading::LoginFromFailedAddress if !has_failed() => false,
                _ => failures.get(&(source, user)).is_some_and(has_burst),
            };
            if is_break_in {
                addresses.push(login.address);
            }
        }
        addresses
    }

    /// What a burst's failures and its login share.
    pub fn key(&self, attempt: &Attempt) -> Key {
        (self.scope.source(attempt.address), if self.same_user { attempt.user } else { "" })
    }

    pub fn failure_times(&self, log: &[Attempt]) -> BTreeMap<Key, Vec<i32>> {
        let mut times = BTreeMap::<_, Vec<_>>::new();
        for failure in log.iter().filter(|attempt| !attempt.accepted) {
            times.entry(self.key(failure)).or_default().push(failure.second);
        }
        times
    }

    fn has_burst(&self, reading: Reading, failures: &[i32], login: i32) -> bool {
        let is_burst = |burst: &[i32]| {
            let (first, last) = (burst[0], burst[burst.len() - 1]);
            let is_quick = match reading {
                Reading::GapByGap => burst.windows(2).all(|pair| pair[1] - pair[0] <= self.window),
                _ => last - first <= self.window,
            };
            let delay = login - if reading == Reading::DelayFromFirst { first } else { last };
            is_quick && (self.min_delay..=self.max_delay).contains(&delay)
        };
        let earlier = &failures[..failures.partition_point(|&second| second <= login)];
        match reading {
            Reading::AllEarlierFailures => earlier.len() >= self.failures && is_burst(earlier),
            Reading::LatestFailures => earlier.windows(self.failures).next_back().is_some_and(is_burst),
            _ => failures.windows(self.failures).any(is_burst),
        }
    }
}

/// The source with the most attempts that `counts` accepts, unless there is a tie.
pub fn busiest(log: &[Attempt], scope: Scope, counts: impl Fn(&Attempt) -> bool) -> Option<Ipv4Addr> {
    match leaders(log, scope, counts)[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// Every source that ties for the most attempts that `counts` accepts.
pub fn leaders(log: &[Attempt], scope: Scope, counts: impl Fn(&Attempt) -> bool) -> Vec<Ipv4Addr> {
    let mut tally = BTreeMap::<_, usize>::new();
    for attempt in log.iter().filter(|attempt| counts(attempt)) {
        *tally.entry(scope.source(attempt.address)).or_default() += 1;
    }
    let most = tally.values().max().copied();
    tally.into_iter().filter(|&(_, count)| Some(count) == most).map(|(source, _)| source).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOST: Ipv4Addr = Ipv4Addr::new(10, 1, 2, 3);
    const NEIGHBOUR: Ipv4Addr = Ipv4Addr::new(10, 1, 2, 200);
    const RULE: Rule =
        Rule { scope: Scope::Address, same_user: true, failures: 3, window: 60, min_delay: 0, max_delay: 30 };

    fn log(failures: &[i32], login: Attempt) -> Vec<Attempt> {
        let mut log: Vec<_> = failures.iter().map(|&second| Attempt::failure(second, HOST, "ada")).collect();
        log.push(login);
        log.sort_by_key(|attempt| attempt.second);
        log
    }

    fn breaks_in(failures: &[i32], login: i32) -> bool {
        RULE.break_ins(&log(failures, Attempt::login(login, HOST, "ada"))) == [HOST]
    }

    #[test]
    fn every_bound_is_inclusive() {
        assert!(breaks_in(&[0, 30, 60], 90));
        assert!(!breaks_in(&[0, 30, 61], 90));
        assert!(!breaks_in(&[0, 30, 60], 91));
        assert!(!breaks_in(&[30, 60], 90));
    }

    #[test]
    fn the_burst_may_lie_among_other_failures_but_comes_before_the_login() {
        assert!(breaks_in(&[0, 100, 110, 120, 500], 130));
        assert!(!breaks_in(&[100, 110, 120], 115));
    }

    #[test]
    fn the_login_shares_the_user_and_the_source_of_the_burst() {
        assert!(RULE.break_ins(&log(&[0, 1, 2], Attempt::login(9, HOST, "bo"))).is_empty());
        let from_next_door = log(&[0, 1, 2], Attempt::login(9, NEIGHBOUR, "ada"));
        assert!(RULE.break_ins(&from_next_door).is_empty());
        assert_eq!(Rule { scope: Scope::Subnet, ..RULE }.break_ins(&from_next_door), [NEIGHBOUR]);
        assert_eq!(Scope::Subnet.name(NEIGHBOUR), "10.1.2.0/24");
    }

    #[test]
    fn a_tie_has_no_busiest_source() {
        let login = Attempt::login(9, NEIGHBOUR, "ada");
        assert_eq!(busiest(&log(&[0, 1], login), Scope::Address, |_| true), Some(HOST));
        assert_eq!(busiest(&log(&[0], login), Scope::Address, |_| true), None);
    }
}
