//! Finds an attacker in an sshd log, by a count of failures or by a stated break-in rule. From level 4, runs
//! a drawn detection rule over a fleet's sign-ins.

mod alerts;
mod log;
mod rule;
#[cfg(test)]
mod tests;
mod traffic;

use std::net::Ipv4Addr;

use crate::desks::drawn::Terms;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::AnswerType;
use crate::task::{Decoy, Domain, Files, Instance, Stream};
use crate::tools::sets;
use log::{Attempt, LOG_SECONDS, MINUTE};
use rule::{Reading, Rule, Scope, busiest, leaders};

pub const FAMILY: BuiltIn = BuiltIn {
    name: "auth-hunt",
    domain: Domain::Security,
    summary: "Find the attacker, or the alerts that a rule raises, in a sign-in log full of near misses",
    // `rows` counts runs of attempts, each about 15 lines of the log.
    levels: &[
        LevelSpec::plain(2, 8),
        LevelSpec::plain(2, 10),
        LevelSpec::plain(2, 12),
        LevelSpec { version: 1, budget_calls: 12, rules: 5, hops: 0, distractors: 0, rows: 180 },
        LevelSpec { version: 1, budget_calls: 14, rules: 6, hops: 1, distractors: 0, rows: 210 },
        LevelSpec { version: 1, budget_calls: 14, rules: 7, hops: 1, distractors: 1, rows: 240 },
        LevelSpec { version: 1, budget_calls: 16, rules: 8, hops: 2, distractors: 2, rows: 280 },
        LevelSpec { version: 1, budget_calls: 16, rules: 9, hops: 2, distractors: 3, rows: 320 },
        LevelSpec { version: 1, budget_calls: 18, rules: 11, hops: 3, distractors: 4, rows: 380 },
        LevelSpec { version: 1, budget_calls: 20, rules: 12, hops: 4, distractors: 5, rows: 450 },
    ],
    default_levels: 3,
    tools: sets::scripts_at_level,
    draw,
};

/// Both time limits may be off by this many seconds, either way, and still give the same answer.
const TIME_MARGIN: i32 = 15;
// The examples lie in a documentation range, which no log holds.
const ADDRESS_FORMAT: &str = "Answer with the address alone, for example 192.0.2.1.";
const SUBNET_FORMAT: &str = "Answer with the subnet alone, in CIDR form, for example 192.0.2.0/24.";

fn draw(draw: &mut Draw) -> Option<Instance> {
    match draw.level {
        1 => most_failures_question(&mut draw.stream),
        2 => break_in_question(Scope::Address, &mut draw.stream),
        3 => break_in_question(Scope::Subnet, &mut draw.stream),
        _ => alerts::draw(draw),
    }
}

fn log_files(log: &[Attempt], stream: &mut Stream) -> Files {
    Files::from([("auth.log".into(), log::syslog(log, stream))])
}

fn most_failures_question(stream: &mut Stream) -> Option<Instance> {
    let log = traffic::guessing(stream);
    let top = |counts: fn(&Attempt) -> bool| busiest(&log, Scope::Address, counts);
    let answer = top(|attempt| !attempt.accepted)?;
    let decoys = vec![
        Decoy::new("counted accepted passwords too", top(|_| true)?),
        Decoy::new("counted only the failures of invalid users", top(Attempt::has_invalid_user)?),
        Decoy::new(
            "skipped the failures of invalid users",
            top(|attempt| !attempt.accepted && !attempt.has_invalid_user())?,
        ),
    ];
    let instruction = format!(
        "auth.log is a server's authentication log. Which IP address has the most failed password attempts, \
         those for invalid users included? {ADDRESS_FORMAT}"
    );
    let instance = Instance::question(instruction, log_files(&log, stream), AnswerType::Text, answer, decoys);
    Some(instance.worked_by_script(include_str!("most_failures.py.in"), &Terms::default()))
}

fn break_in_question(scope: Scope, stream: &mut Stream) -> Option<Instance> {
    let rule = Rule {
        scope,
        same_user: true,
        failures: stream.range(4..=7),
        window: stream.range(3..=12) * MINUTE,
        min_delay: 0,
        max_delay: stream.range(2..=10) * MINUTE,
    };
    let log = traffic::break_in(&rule, stream);
    let attacker = sole_break_in(&rule, &log)?;
    let decoys = break_in_decoys(&rule, &log, attacker)?;
    let (instruction, files) = (break_in_instruction(&rule), log_files(&log, stream));
    let mut terms = Terms::default();
    terms.set("failures", rule.failures);
    terms.set("window", rule.window / MINUTE);
    terms.set("delay", rule.max_delay / MINUTE);
    let subnet = r#"words[-4].rpartition(".")[0] + ".0/24""#;
    terms.set_passage("source", if scope == Scope::Subnet { subnet } else { "words[-4]" });
    let instance = Instance::question(instruction, files, AnswerType::Text, scope.name(attacker), decoys);
    Some(instance.worked_by_script(include_str!("break_in.py.in"), &terms))
}

fn break_in_instruction(rule: &Rule) -> String {
    let (source, grouping, format) = match rule.scope {
        Scope::Address => ("IP address", "", ADDRESS_FORMAT),
        _ => {
            ("/24 subnet", " Each of these attempts may come from any address in the subnet.", SUBNET_FORMAT)
        }
    };
    let (failures, window, delay) = (rule.failures, rule.window / MINUTE, rule.max_delay / MINUTE);
    format!(
        "auth.log is a server's authentication log for part of one day. A break-in is at least {failures} \
         failed passwords for one user from one {source}, all within {window} minutes of the first of \
         them, followed by an accepted password for that user from that {source} within {delay} \
         minutes after the last of them.{grouping} Exactly one {source} broke in. Which? {format}"
    )
}

/// The address of the only login that meets the rule, if nothing hangs on the edge of a time limit.
fn sole_break_in(rule: &Rule, log: &[Attempt]) -> Option<Ipv4Addr> {
    let [tight, stated, loose] = [-TIME_MARGIN, 0, TIME_MARGIN].map(|slack| {
        Rule { window: rule.window + slack, max_delay: rule.max_delay + slack, ..*rule }.break_ins(log)
    });
    (stated.len() == 1 && tight == stated && loose == stated).then(|| stated[0])
}

/// Each takes the rule with a condition or more left out.
fn careless_rules(rule: Rule) -> [(&'static str, Rule); 7] {
    [
        ("accepted a burst with too few failures", Rule { failures: rule.failures - 1, ..rule }),
        ("ignored the time limit on the failures", Rule { window: LOG_SECONDS, ..rule }),
        ("ignored the time limit on the login", Rule { max_delay: LOG_SECONDS, ..rule }),
        ("accepted a login before the failures", Rule { min_delay: -LOG_SECONDS, ..rule }),
        ("ignored the user names", Rule { same_user: false, ..rule }),
        ("grouped addresses by too short a prefix", Rule { scope: rule.scope.wider(), ..rule }),
        (
            "took any login that follows a failure",
            Rule { failures: 1, max_delay: LOG_SECONDS, same_user: false, ..rule },
        ),
    ]
}

/// Readings that let in the near misses too.
const LOOSE_READINGS: [(&str, Reading); 3] = [
    ("limited each gap between failures, and not the burst", Reading::GapByGap),
    ("accepted a login as any user", Reading::AnyLoginUser),
    ("accepted a login from any source", Reading::AnyLoginSource),
];

/// What each reading that should miss the break-in finds.
fn strict_readings(rule: &Rule, log: &[Attempt]) -> Vec<(&'static str, Vec<Ipv4Addr>)> {
    let by = |reading| rule.break_ins_by(reading, log);
    let mut found = vec![
        ("took all earlier failures for the burst", by(Reading::AllEarlierFailures)),
        ("tried only the last failures before a login", by(Reading::LatestFailures)),
        ("timed the login from the first failure", by(Reading::DelayFromFirst)),
        (
            "wanted more failures than the threshold",
            Rule { failures: rule.failures + 1, ..*rule }.break_ins(log),
        ),
    ];
    if rule.scope == Scope::Subnet {
        found.push(("wanted one address throughout", Rule { scope: Scope::Address, ..*rule }.break_ins(log)));
        found.push(("wanted the login from an address that had failed", by(Reading::LoginFromFailedAddress)));
    }
    found
}

/// `None` when a shortcut would lead to the attacker.
fn break_in_decoys(rule: &Rule, log: &[Attempt], attacker: Ipv4Addr) -> Option<Vec<Decoy>> {
    let scope = rule.scope;
    let failures = log.iter().filter(|attempt| !attempt.accepted);
    let failing: Vec<_> = failures.map(|failure| failure.address).collect();
    if stands_out(attacker, &failing, scope, log) || has_starkest_login(attacker, rule, log) {
        return None;
    }
    let loudest = busiest(log, scope, |attempt| !attempt.accepted)?;
    let mut decoys = vec![Decoy::new("picked the source with the most failures", scope.name(loudest))];
    let careless = careless_rules(*rule).map(|(method, careless)| (method, careless.break_ins(log)));
    let loose = LOOSE_READINGS.map(|(method, reading)| (method, rule.break_ins_by(reading, log)));
    for (method, suspects) in careless.into_iter().chain(loose) {
        let [first, second, ..] = suspects[..] else { return None };
        if stands_out(attacker, &suspects, scope, log) || scope.source(second) == scope.source(attacker) {
            return None;
        }
        decoys.push(Decoy::new(method, scope.name(first)));
        decoys.push(Decoy::new(&format!("{method}, and named the second suspect"), scope.name(second)));
    }
    for (method, suspects) in strict_readings(rule, log) {
        if suspects.iter().any(|&suspect| scope.source(suspect) == scope.source(attacker)) {
            return None;
        }
        decoys.push(Decoy::new(method, suspects.first().map_or("none".into(), |&first| scope.name(first))));
    }
    if scope == Scope::Subnet {
        decoys.push(Decoy::new("named an address instead of its subnet", attacker));
    }
    Some(decoys)
}

/// Whether, of the logins that follow several failures, the attacker's follows the most or comes soonest.
fn has_starkest_login(attacker: Ipv4Addr, rule: &Rule, log: &[Attempt]) -> bool {
    let failure_times = rule.failure_times(log);
    let measure = |login: &Attempt| {
        let mut seconds = failure_times.get(&rule.key(login))?.clone();
        seconds.retain(|&second| second <= login.second);
        let delay = login.second - seconds.last()?;
        (seconds.len() > 1).then_some((login.address, seconds.len(), delay))
    };
    let logins: Vec<_> = log.iter().filter(|attempt| attempt.accepted).filter_map(measure).collect();
    let most = logins.iter().map(|&(_, failures, _)| failures).max();
    let soonest = logins.iter().map(|&(.., delay)| delay).min();
    let mut starkest =
        logins.iter().filter(|&&(_, failures, delay)| Some(failures) == most || Some(delay) == soonest);
    starkest.any(|&(address, ..)| address == attacker)
}

/// Whether the attacker's source is the first of `suspects`, the last, or one with the most failures.
fn stands_out(attacker: Ipv4Addr, suspects: &[Ipv4Addr], scope: Scope, log: &[Attempt]) -> bool {
    let sources: Vec<_> = suspects.iter().map(|&address| scope.source(address)).collect();
    let loudest =
        leaders(log, scope, |attempt| !attempt.accepted && sources.contains(&scope.source(attempt.address)));
    let mut obvious = loudest.iter().chain(sources.first()).chain(sources.last());
    obvious.any(|&source| source == scope.source(attacker))
}
