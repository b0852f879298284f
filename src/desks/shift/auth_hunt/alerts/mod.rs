//! The levels whose rules are drawn: the alerts that a site's own detection rule raises on a day's sign-ins.

mod detect;
mod fleet;
mod rules;

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::{Value, json};

use super::log::{HOUR, MINUTE};
use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Rulebook, Sheet, Terms};
use crate::graders::Numbers;
use crate::task::{Files, Instance, Stream};
use detect::alerts;
use fleet::{Account, Attempt, Fleet, Host, Method, Network};
use rules::{Policy, RULES};

const HANDBOOK: Handbook = Handbook {
    names: &["detection.txt", "runbook.txt", "alert_rules.txt"],
    opening: "\
${log} has the sign-in attempts on our hosts, with `${time}` ${stamps}. An attempt is a success if its \
`${outcome}` is ${accepted}, and otherwise a failure. ${hosts} lists the hosts, and ${accounts} the accounts.

Take the attempts in order of time. Apply the rules in order, each to what those before it have left.
The rules give each attempt a key, and each success a trail. A trail holds only failures that came before \
the success and have the same key as it; the rules say which of those. The trail decides whether the success \
raises an alert.
An alert has its success's time, host, address and account. Its size is the number of failures in its trail. \
Its risk is its points times its account's `${weight}`.${plain_points}",
    site_kind: "tenant",
    sites: &["Alder", "Birch", "Cedar", "Larch", "Maple", "Rowan"],
};

#[derive(Clone, Copy)]
enum Question {
    Totals,
    RiskByHost,
    RiskByTeam,
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw_such_that(draw, RULES, Policy::is_coherent)?;
    let policy = rulebook.policy();
    let questions = [Question::Totals, Question::RiskByHost, Question::RiskByTeam];
    let question = draw.steady_stream("question").pick(&questions);
    let mut fleet = Fleet::draw(&mut draw.stream, draw.knobs.rows, &policy);
    if policy.changes.is_some() {
        let successes = Vec::from_iter(alerts(&fleet, &policy).iter().map(|alert| alert.success));
        fleet.add_change_windows(&mut draw.stream, &successes);
    }

    let (mut terms, mut files) = (Terms::default(), Files::new());
    write_log(&fleet, &policy, &mut draw.stream, &mut terms, &mut files);
    write_lists(&fleet, &policy, &mut draw.stream, &mut terms, &mut files);
    terms.set("window_min", fleet.limits.window / MINUTE);
    terms.set("gap_s", fleet.limits.gap);
    terms.set("retry_s", fleet.limits.retry);
    terms.set("cooldown_min", fleet.limits.cooldown / MINUTE);
    terms.set("needed", fleet.limits.threshold);
    terms.set("cap", fleet.limits.cap);
    rules::add_shared_passages(&policy, &mut terms);
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);
    let instruction = question.instruction(&mut terms);

    let answer = question.answer(&fleet, &policy);
    let instance = Instance::json(instruction, files, Numbers::Decimals, &answer, Vec::new());
    let solve = move |policy: &Policy| question.answer(&fleet, policy).to_string();
    Some(instance.with_rules(rulebook, solve).worked_by_script(include_str!("alerts.py.in"), &terms))
}

impl Question {
    /// Also sets the worked solution's `${question}`.
    fn instruction(self, terms: &mut Terms) -> String {
        let (asked, code) = match self {
            Self::Totals => (
                "How many are there, and what are their total risk and total size? Answer with a JSON \
                 object like {\"alerts\": 7, \"risk\": 89, \"size\": 45}.",
                r#"answer = {
    "alerts": len(alerts),
    "risk": sum(alert["risk"] for alert in alerts),
    "size": sum(len(alert["trail"]) for alert in alerts),
}"#,
            ),
            Self::RiskByHost => (
                "What is their total risk on each host? Answer with a JSON object that has every host of \
                 ${hosts}, like {\"app7\": 89, \"vault\": 0}.",
                r#"answer = dict.fromkeys(sorted(hosts), 0)
for alert in alerts:
    answer[alert["${host}"]] += alert["risk"]"#,
            ),
            Self::RiskByTeam => (
                "What is their total risk for each `${team}` of ${accounts}? Answer with a JSON object \
                 that has every `${team}`, like {\"audit\": 89, \"press\": 0}.",
                r#"answer = dict.fromkeys(sorted(account["${team}"] for account in accounts.values()), 0)
for alert in alerts:
    answer[accounts[alert["${user}"]]["${team}"]] += alert["risk"]"#,
            ),
        };
        terms.set_passage("question", code);
        terms.fill(&format!("Find the alerts that stand when ${{handbook}} is applied to ${{log}}. {asked}"))
    }

    fn answer(self, fleet: &Fleet, policy: &Policy) -> Value {
        let alerts = alerts(fleet, policy);
        let mut risks = BTreeMap::new();
        match self {
            Self::Totals => {
                let risk: usize = alerts.iter().map(|alert| alert.risk).sum();
                let size: usize = alerts.iter().map(|alert| alert.size).sum();
                return json!({"alerts": alerts.len(), "risk": risk, "size": size});
            }
            Self::RiskByHost => risks.extend(fleet.hosts.iter().map(|host| (host.name, 0))),
            Self::RiskByTeam => risks.extend(fleet.teams.iter().map(|&team| (team, 0))),
        }
        for alert in alerts {
            let name = match self {
                Self::RiskByHost => fleet.hosts[alert.success.host].name,
                _ => fleet.teams[fleet.accounts[alert.success.account].team],
            };
            *risks.entry(name).or_default() += alert.risk;
        }
        json!(risks)
    }
}

/// Draws how a second of the log is written, and tells `terms` how to read it.
fn draw_stamps(stream: &mut Stream, terms: &mut Terms) -> Box<dyn Fn(i32) -> String> {
    let (wording, code, stamp): (_, _, Box<dyn Fn(i32) -> String>) = if stream.chance(0.5) {
        let day =
            format!("{}-{:02}-{:02}", stream.range(2019..=2025), stream.range(1..=12), stream.range(1..=28));
        let start = stream.range(0..=10) * HOUR;
        let stamp = move |second: i32| {
            let time = start + second;
            format!("{day}T{:02}:{:02}:{:02}+00:00", time / HOUR, time / MINUTE % 60, time % MINUTE)
        };
        ("in ISO 8601", "datetime.fromisoformat(stamp).timestamp()", Box::new(stamp))
    } else {
        let start: i64 = stream.range(1_550_000_000..=1_750_000_000);
        let units =
            [("in Unix seconds", "int(stamp)", 1), ("in Unix milliseconds", "int(stamp) / 1000", 1000)];
        let (wording, code, scale) = stream.pick(&units);
        (wording, code, Box::new(move |second| (scale * (start + i64::from(second))).to_string()))
    };
    terms.set_passage("stamps", wording);
    terms.set_passage("read_stamp", code);
    terms.set_passage(
        "import_datetime",
        if code.contains("datetime") { "from datetime import datetime" } else { "" },
    );
    stamp
}

/// The attempts and the change windows, which are stamped alike.
fn write_log(fleet: &Fleet, policy: &Policy, stream: &mut Stream, terms: &mut Terms, files: &mut Files) {
    let stamp = draw_stamps(stream, terms);
    let (accepted, failed) =
        stream.pick(&[("Accepted", "Failed"), ("success", "failure"), ("allow", "deny")]);
    terms.set("accepted", accepted);
    Sheet::new("log", &["signins", "auth_events", "ssh_export", "attempts"])
        .column("time", &["time", "stamp", "logged_at"], |row: &Attempt| stamp(row.second))
        .column("host", &["host", "server", "target"], |row| fleet.hosts[row.host].name)
        .column("user", &["user", "account", "login"], |row| &fleet.accounts[row.account].name)
        .column("address", &["address", "src_ip", "client"], |row| fleet.addresses[row.address].ip)
        .column(
            "outcome",
            &["outcome", "result", "verdict"],
            |row| if row.is_success { accepted } else { failed },
        )
        .column_if(policy.relays.is_some(), "id", &["event_id", "record_no"], |row| row.id)
        .column_if(policy.methods.is_some(), "method", &["method", "auth_type"], |row| match row.method {
            Method::Password => "password",
            Method::PublicKey => "publickey",
            Method::Otp => "otp",
        })
        .write(&fleet.attempts, stream, terms, files);
    if policy.changes.is_some() {
        let mut windows = Vec::new();
        for host in &fleet.hosts {
            windows.extend(host.change_windows.iter().map(|window| (host.name, window)));
        }
        windows.sort_by_key(|(_, window)| window.start);
        Sheet::new("windows", &["changes", "maintenance", "patch_slots"])
            .column("host", &[], |(name, _): &(&str, &Range<i32>)| *name)
            .column("opens", &["opens_at", "start_time"], |(_, window)| stamp(window.start))
            .column("closes", &["closes_at", "end_time"], |(_, window)| stamp(window.end))
            .write(&windows, stream, terms, files);
    }
}

/// The hosts, accounts and networks. The log has named the columns that these share with it.
fn write_lists(fleet: &Fleet, policy: &Policy, stream: &mut Stream, terms: &mut Terms, files: &mut Files) {
    Sheet::new("hosts", &["hosts", "inventory", "servers"])
        .column("host", &[], |host: &Host| host.name)
        .column("system", &["os", "platform"], |_| "linux")
        .column_if(policy.clock_sign != 0, "offset", &["skew", "clock_error"], |host| host.clock_offset)
        .write(&fleet.hosts, stream, terms, files);
    let owner = |account: &Account| account.owner.map_or("", |owner| &fleet.accounts[owner].name);
    // Every instance has the thresholds, as a notice that does not count may name them.
    Sheet::new("accounts", &["accounts", "directory", "identities"])
        .column("user", &[], |account: &Account| account.name.clone())
        .column("team", &["team", "department", "unit"], |account| fleet.teams[account.team])
        .column("weight", &["weight", "criticality", "impact"], |account| account.weight)
        .column("own_limit", &["alert_level", "trigger_count"], |account| account.threshold)
        .column_if(policy.admins.is_some(), "owner", &["owner", "belongs_to"], owner)
        .write(&fleet.accounts, stream, terms, files);
    if policy.scanners.is_some() {
        Sheet::new("networks", &["networks", "ranges", "ipam"])
            .column("cidr", &["cidr", "block"], |network: &Network| {
                format!("{}/{}", network.first, network.prefix)
            })
            .column(
                "zone",
                &["zone", "usage"],
                |network| if network.is_scanner { "scanner" } else { "office" },
            )
            .write(&fleet.networks, stream, terms, files);
    }
}
