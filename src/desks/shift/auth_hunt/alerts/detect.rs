//! Raises and scores alerts under a policy, in the order of the rules.

use std::collections::{BTreeMap, BTreeSet};

use super::fleet::{Attempt, Delivery, Fleet, Limits, Method};
use super::rules::{
    Admins, Changes, Cooldown, Edge, Key, Known, Methods, Policy, Relays, Reset, Retries, Risk, Scanners,
    Threshold, Window, Zone,
};

pub struct Alert {
    /// At its true time.
    pub success: Attempt,
    /// The failures in its trail.
    pub size: usize,
    pub risk: usize,
}

pub fn alerts(fleet: &Fleet, policy: &Policy) -> Vec<Alert> {
    let mut attempts = Vec::from_iter(fleet.attempts.iter().filter_map(|&row| cleaned(fleet, policy, row)));
    attempts.sort_by_key(|attempt| attempt.second);
    if let Some(retries) = policy.retries {
        drop_retries(&mut attempts, retries, fleet.limits.retry - policy.slip(Edge::Retry), policy.key);
    }
    let mut alerts = raise(&attempts, fleet, policy);
    if let Some(cooldown) = policy.cooldown {
        drop_repeats(&mut alerts, cooldown, fleet.limits.cooldown - policy.slip(Edge::Cooldown));
    }
    if let Some(changes) = policy.changes {
        alerts.retain_mut(|alert| stands_during_changes(alert, changes, fleet, policy));
    }
    alerts
}

/// The attempt as the rules on single rows leave it.
fn cleaned(fleet: &Fleet, policy: &Policy, mut attempt: Attempt) -> Option<Attempt> {
    attempt.second += policy.clock_sign * fleet.hosts[attempt.host].clock_offset;
    let is_failure = !attempt.is_success;
    let is_relayed = policy.relays.is_some_and(|relays| match relays {
        Relays::KeepFirst => attempt.delivery == Delivery::Second,
        Relays::KeepSecond => attempt.delivery == Delivery::First,
        Relays::DropBoth => attempt.delivery != Delivery::Only,
    });
    let zones = &fleet.addresses[attempt.address].in_scanner_zone;
    let is_scanner = match policy.zone {
        Zone::Narrowest => zones.last() == Some(&true),
        Zone::Widest => zones.first() == Some(&true),
        Zone::Any => zones.contains(&true),
    };
    let is_scan = policy.scanners.is_some_and(|scanners| match scanners {
        Scanners::DropAll => is_scanner,
        Scanners::DropFailures => is_scanner && is_failure,
        Scanners::KeepFailures => is_scanner && !is_failure,
    });
    let has_idle_method = policy.methods.is_some_and(|methods| match methods {
        Methods::DropKeyFailures => is_failure && attempt.method == Method::PublicKey,
        Methods::KeepPasswordFailures => is_failure && attempt.method != Method::Password,
        Methods::DropKeys => attempt.method == Method::PublicKey,
    });
    if let (Some(admins), Some(owner)) = (policy.admins, fleet.accounts[attempt.account].owner) {
        match admins {
            Admins::Dropped => return None,
            Admins::FailuresToOwner if attempt.is_success => (),
            Admins::FailuresToOwner | Admins::AllToOwner => attempt.account = owner,
        }
    }
    (!is_relayed && !is_scan && !has_idle_method).then_some(attempt)
}

impl Key {
    fn of(self, attempt: &Attempt) -> (usize, usize) {
        match self {
            Self::AccountAndSubnet => (attempt.account, attempt.subnet()),
            Self::AccountAndAddress => (attempt.account, attempt.address),
            Self::AccountAndHost => (attempt.account, attempt.host),
            Self::Account => (attempt.account, 0),
            Self::Subnet => (0, attempt.subnet()),
        }
    }
}

fn drop_retries(attempts: &mut Vec<Attempt>, retries: Retries, limit: i32, key: Key) {
    let looks_ahead = retries == Retries::BeforeAny;
    if looks_ahead {
        attempts.reverse();
    }
    let mut neighbours = BTreeMap::<_, i32>::new();
    attempts.retain(|attempt| {
        if attempt.is_success {
            return true;
        }
        let key = key.of(attempt);
        let is_kept = neighbours.get(&key).is_none_or(|second| (attempt.second - second).abs() > limit);
        if is_kept || retries != Retries::AfterKept {
            neighbours.insert(key, attempt.second);
        }
        is_kept
    });
    if looks_ahead {
        attempts.reverse();
    }
}

fn raise(attempts: &[Attempt], fleet: &Fleet, policy: &Policy) -> Vec<Alert> {
    let mut failures = BTreeMap::<_, Vec<&Attempt>>::new();
    let (mut alerts, mut origins) = (Vec::new(), BTreeSet::new());
    for attempt in attempts {
        let earlier = failures.entry(policy.key.of(attempt)).or_default();
        if !attempt.is_success {
            earlier.push(attempt);
            continue;
        }
        let trail = trail(earlier, attempt.second, policy, &fleet.limits);
        let (size, account) = (trail.len(), &fleet.accounts[attempt.account]);
        let distinct =
            |part: fn(&Attempt) -> usize| BTreeSet::from_iter(trail.iter().map(|row| part(row))).len();
        let is_alert = match policy.threshold {
            Threshold::AtLeast => size >= fleet.limits.threshold,
            Threshold::MoreThan => size > fleet.limits.threshold,
            Threshold::OfAccount => size >= account.threshold,
            Threshold::Spread => size >= fleet.limits.threshold && distinct(|row| row.address) >= 3,
        };
        let is_known = policy.known.is_some_and(|known| {
            let host = (known == Known::AddressAndHost).then_some(attempt.host);
            !origins.insert((attempt.account, attempt.address, host))
        });
        if is_alert && !is_known {
            let points = match policy.risk {
                Risk::Size => size,
                Risk::CappedSize => size.min(fleet.limits.cap),
                Risk::Addresses => distinct(|row| row.address),
                Risk::SizeAndHosts => size + distinct(|row| row.host),
            };
            alerts.push(Alert { success: *attempt, size, risk: points * account.weight });
        }
        match policy.reset {
            Some(Reset::All) => earlier.clear(),
            Some(Reset::OwnAddress) => earlier.retain(|failure| failure.address != attempt.address),
            Some(Reset::Latest) => earlier.truncate(earlier.len().saturating_sub(1)),
            None => (),
        }
    }
    alerts
}

/// The last of `earlier`, as many as the window takes.
fn trail<'a>(
    earlier: &'a [&'a Attempt],
    success: i32,
    policy: &Policy,
    limits: &Limits,
) -> &'a [&'a Attempt] {
    let since = |start: i32| &earlier[earlier.partition_point(|failure| failure.second < start)..];
    let gap = limits.gap - policy.slip(Edge::Gap);
    match policy.window {
        Window::AtMost => since(success - limits.window),
        Window::LessThan => since(success - limits.window + 1),
        Window::FromLatest => match earlier.last() {
            Some(latest) if success - latest.second <= gap => {
                since(latest.second - limits.window + policy.slip(Edge::WindowFromLatest))
            }
            _ => &[],
        },
        Window::Chained => {
            let mut start = success;
            for failure in earlier.iter().rev() {
                if start - failure.second > gap {
                    break;
                }
                start = failure.second;
            }
            since(start)
        }
    }
}

fn drop_repeats(alerts: &mut Vec<Alert>, cooldown: Cooldown, limit: i32) {
    let mut previous = BTreeMap::<_, i32>::new();
    alerts.retain(|Alert { success, .. }| {
        let subject = if cooldown == Cooldown::SubnetKept { success.subnet() } else { success.account };
        let is_kept = previous.get(&subject).is_none_or(|second| success.second - second > limit);
        if is_kept || cooldown == Cooldown::AccountAny {
            previous.insert(subject, success.second);
        }
        is_kept
    });
}

/// Lowers the alert's risk where the rule does that in place of dropping it.
fn stands_during_changes(alert: &mut Alert, changes: Changes, fleet: &Fleet, policy: &Policy) -> bool {
    let success = alert.success;
    let (opening_slip, closing_slip) = (policy.slip(Edge::ChangeOpens), policy.slip(Edge::ChangeCloses));
    let is_changing = |host: usize| {
        let mut windows = fleet.hosts[host].change_windows.iter();
        windows
            .any(|window| (window.start + opening_slip..window.end + closing_slip).contains(&success.second))
    };
    match changes {
        Changes::DropOnHost => !is_changing(success.host),
        Changes::DropAnywhere => !(0..fleet.hosts.len()).any(is_changing),
        Changes::Unweighted => {
            if is_changing(success.host) {
                alert.risk /= fleet.accounts[success.account].weight;
            }
            true
        }
    }
}
