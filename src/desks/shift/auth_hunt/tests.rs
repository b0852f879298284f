//! Properties of finished instances, checked on the text that the agent sees.

use std::collections::BTreeSet;

use super::log::{ACCOUNTS, INVALID_USERS};
use super::*;
use crate::desks::Catalog;

const SEEDS: u64 = 24;
const BREAK_IN_TASKS: [(&str, Scope); 2] =
    [("auth-hunt-L2", Scope::Address), ("auth-hunt-L3", Scope::Subnet)];

fn instances(task_id: &str) -> Vec<std::sync::Arc<Instance>> {
    let task = Catalog::built_in().get(task_id).unwrap().clone();
    (0..SEEDS).map(|seed| task.generate(seed).unwrap()).collect()
}

fn read_attempt(line: &str) -> Attempt {
    let words: Vec<_> = line.split(' ').collect();
    let [.., name, "from", address, "port", _, "ssh2"] = words[..] else { panic!("malformed: {line}") };
    let names = if line.contains("invalid user") { INVALID_USERS } else { ACCOUNTS };
    Attempt {
        second: words[2].split(':').fold(0, |total, part| total * 60 + part.parse::<i32>().unwrap()),
        address: address.parse().unwrap(),
        user: names.iter().find(|&&user| user == name).unwrap(),
        accepted: words[5] == "Accepted",
    }
}

fn read_log(instance: &Instance) -> Vec<Attempt> {
    instance.files["auth.log"].lines().filter(|line| line.contains("sshd")).map(read_attempt).collect()
}

#[test]
fn logs_are_in_order_from_private_addresses_and_invalid_users_never_log_in() {
    for instance in ["auth-hunt-L1", "auth-hunt-L2", "auth-hunt-L3"].into_iter().flat_map(instances) {
        let log = read_log(&instance);
        assert!(log.is_sorted_by_key(|attempt| attempt.second));
        assert!(log.iter().all(|attempt| attempt.address.is_private()));
        assert!(!log.iter().any(|attempt| attempt.accepted && attempt.has_invalid_user()));
    }
}

#[test]
fn the_stated_rule_varies_and_finds_only_the_answer() {
    for (task_id, scope) in BREAK_IN_TASKS {
        let mut instructions = BTreeSet::new();
        for instance in instances(task_id) {
            let rule = stated_rule(&instance, scope);
            assert_eq!(
                scope.name(sole_break_in(&rule, &read_log(&instance)).unwrap()),
                instance.reference.text()
            );
            instructions.insert(instance.instruction.clone());
        }
        assert!(instructions.len() > SEEDS as usize / 2);
    }
}

#[test]
fn the_attacker_is_never_the_first_the_last_or_the_loudest() {
    for (task_id, scope) in BREAK_IN_TASKS {
        for instance in instances(task_id) {
            let log = read_log(&instance);
            for accepted in [false, true] {
                let alike = log.iter().filter(|attempt| attempt.accepted == accepted);
                let addresses: Vec<_> = alike.map(|attempt| attempt.address).collect();
                let attacker =
                    addresses.iter().find(|&&address| scope.name(address) == instance.reference.text());
                assert!(!stands_out(*attacker.unwrap(), &addresses, scope, &log));
            }
        }
    }
}

#[test]
fn a_break_in_on_the_edge_of_a_limit_is_no_answer() {
    let host = Ipv4Addr::new(10, 0, 0, 1);
    let rule =
        Rule { scope: Scope::Address, same_user: true, failures: 2, window: 60, min_delay: 0, max_delay: 60 };
    let log = |last_failure, login| {
        let failure = |second| Attempt::failure(second, host, "ada");
        [failure(0), failure(last_failure), Attempt::login(login, host, "ada")]
    };
    assert_eq!(sole_break_in(&rule, &log(30, 60)), Some(host));
    assert_eq!(sole_break_in(&rule, &log(60, 90)), None);
    assert_eq!(sole_break_in(&rule, &log(30, 90)), None);
}

fn stated_rule(instance: &Instance, scope: Scope) -> Rule {
    let number_before = |unit: &str| -> Vec<i32> {
        let words = Vec::from_iter(instance.instruction.split(' '));
        words.windows(2).filter(|pair| pair[1] == unit).map(|pair| pair[0].parse().unwrap()).collect()
    };
    let (failures, minutes) = (number_before("failed")[0] as usize, number_before("minutes"));
    let (window, max_delay) = (minutes[0] * MINUTE, minutes[1] * MINUTE);
    Rule { scope, same_user: true, failures, window, min_delay: 0, max_delay }
}

#[test]
fn only_a_sliding_window_finds_the_attacker() {
    for instance in instances("auth-hunt-L3") {
        let (rule, log) = (stated_rule(&instance, Scope::Subnet), read_log(&instance));
        for reading in [Reading::AllEarlierFailures, Reading::LatestFailures] {
            assert!(rule.break_ins_by(reading, &log).is_empty());
        }
    }
}

#[test]
fn without_one_time_limit_the_attacker_has_no_usual_place_among_the_suspects() {
    let mut counts = [0; 100];
    for instance in instances("auth-hunt-L3") {
        let (rule, log) = (stated_rule(&instance, Scope::Subnet), read_log(&instance));
        for careless in [Rule { window: LOG_SECONDS, ..rule }, Rule { max_delay: LOG_SECONDS, ..rule }] {
            let is_attacker = |&address: &Ipv4Addr| Scope::Subnet.name(address) == instance.reference.text();
            counts[careless.break_ins(&log).iter().position(is_attacker).unwrap()] += 1;
        }
    }
    assert_eq!(counts[..2], [0, 0]);
    assert!(counts.iter().all(|&count| count <= 2 * SEEDS / 6), "{counts:?}");
}
