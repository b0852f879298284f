//! How a site may define its alerts.

use crate::desks::drawn::{Rule, Terms, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub clock_sign: i32,
    pub relays: Option<Relays>,
    pub scanners: Option<Scanners>,
    pub zone: Zone,
    pub methods: Option<Methods>,
    pub admins: Option<Admins>,
    pub key: Key,
    pub retries: Option<Retries>,
    pub window: Window,
    pub threshold: Threshold,
    pub reset: Option<Reset>,
    pub known: Option<Known>,
    pub cooldown: Option<Cooldown>,
    pub risk: Risk,
    pub changes: Option<Changes>,
    pub misread_edge: Option<Edge>,
}

/// A limit that a time can fall on exactly.
#[derive(Clone, Copy, PartialEq)]
pub enum Edge {
    Retry,
    Gap,
    WindowFromLatest,
    Cooldown,
    ChangeOpens,
    ChangeCloses,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Relays {
    KeepFirst,
    KeepSecond,
    DropBoth,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scanners {
    DropAll,
    DropFailures,
    KeepFailures,
}

/// Which of the networks that hold an address can make it a scanner's.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Zone {
    #[default]
    Narrowest,
    Widest,
    Any,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Methods {
    DropKeyFailures,
    KeepPasswordFailures,
    DropKeys,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Admins {
    AllToOwner,
    FailuresToOwner,
    Dropped,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Key {
    #[default]
    AccountAndSubnet,
    AccountAndAddress,
    AccountAndHost,
    Account,
    Subnet,
}

/// Which close failure makes a failure a retry.
#[derive(Clone, Copy, PartialEq)]
pub enum Retries {
    AfterAny,
    AfterKept,
    BeforeAny,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Window {
    #[default]
    AtMost,
    LessThan,
    FromLatest,
    Chained,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Threshold {
    #[default]
    AtLeast,
    MoreThan,
    OfAccount,
    Spread,
}

/// Which failures a success makes forgotten.
#[derive(Clone, Copy, PartialEq)]
pub enum Reset {
    All,
    OwnAddress,
    Latest,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Known {
    Address,
    AddressAndHost,
}

/// Which earlier alert silences one.
#[derive(Clone, Copy, PartialEq)]
pub enum Cooldown {
    AccountKept,
    AccountAny,
    SubnetKept,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Risk {
    #[default]
    Size,
    CappedSize,
    Addresses,
    SizeAndHosts,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Changes {
    DropOnHost,
    DropAnywhere,
    Unweighted,
}

impl Policy {
    /// The second that a limit moves by, if the policy has what falls on it on the wrong side.
    pub fn slip(&self, edge: Edge) -> i32 {
        (self.misread_edge == Some(edge)).into()
    }

    /// Clocks hardly matter to a key that keeps to one host, nor whose a failure is to a key without an
    /// account.
    pub fn is_coherent(&self) -> bool {
        match self.key {
            Key::AccountAndHost => self.clock_sign == 0,
            Key::Subnet => self.admins.is_none(),
            _ => true,
        }
    }
}

/// The wording and the code that several variants of a rule have in common, and the words that depend on
/// which rules were drawn.
pub fn add_shared_passages(policy: &Policy, terms: &mut Terms) {
    terms.set_passage(
        "plain_points",
        if policy.risk == Risk::Size { " Its points are its size." } else { "" },
    );
    terms.set_passage("in_true_time", if policy.clock_sign == 0 { "" } else { ", in true time," });
    terms.set_passage(
        "earlier_success",
        "Any success that the rules on attempts have left counts for this, even one that raised no alert or \
         whose alert is dropped.",
    );
    terms.set_passage(
        "scanner_address",
        "An address is a scanner's if the narrowest network of ${networks} that holds it has the `${zone}` \
         scanner.",
    );
    terms.set_passage(
        "find_scanners",
        r#"networks = rows("${networks}", ${networks.sep})
zones = {ip_network(row["${cidr}"]): row["${zone}"] for row in networks}
scanners = set()
for address in map(ip_address, {row["${address}"] for row in log}):
    holding = [network for network in zones if address in network]
    if holding and zones[max(holding, key=lambda network: network.prefixlen)] == "scanner":
        scanners.add(str(address))"#,
    );
    terms.set_passage("once_judged", "Once a success has been judged, with or without an alert,");
    terms.set_passage("as_if", "Later trails are made as if what is forgotten had never happened.");
    terms.set_passage("import_networks", "from ipaddress import ip_address, ip_network");
    terms.set_passage(
        "change_window",
        "A host's change window in ${windows} runs${in_true_time} from `${opens}` up to but not including \
         `${closes}`.",
    );
    terms.set_passage(
        "find_changes",
        r#"windows = rows("${windows}", ${windows.sep})
for alert in alerts:
    alert["changing"] = {
        row["${host}"]
        for row in windows
        if seconds(row["${opens}"]) <= alert["t"] < seconds(row["${closes}"])
    }"#,
    );
}

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "clocks",
        left_out: Some("trusted each host's clock"),
        from_level: 5,
        variants: &[
            Variant {
                method: "subtracted the clock's offset",
                is_held_out: false,
                wording: "A host's clock, which stamps its attempts, is ahead of the true time by its \
                          `${offset}`, in seconds. Use true times.",
                effect: |policy| policy.clock_sign = -1,
                code: r#"row["t"] -= int(hosts[row["${host}"]]["${offset}"])"#,
            },
            Variant {
                method: "added the clock's offset",
                is_held_out: false,
                wording: "A host's clock, which stamps its attempts, is behind the true time by its \
                          `${offset}`, in seconds. Use true times.",
                effect: |policy| policy.clock_sign = 1,
                code: r#"row["t"] += int(hosts[row["${host}"]]["${offset}"])"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "relays",
        left_out: Some("counted relayed rows twice"),
        from_level: 4,
        variants: &[
            Variant {
                method: "kept the earlier row of a relayed attempt",
                is_held_out: false,
                wording: "Of two rows that share their `${id}`, keep only the earlier.",
                effect: |policy| policy.relays = Some(Relays::KeepFirst),
                code: r#"copies = defaultdict(list)
for row in log:
    copies[row["${id}"]].append(row)
log = [row for row in log if row is copies[row["${id}"]][0]]"#,
            },
            Variant {
                method: "kept the later row of a relayed attempt",
                is_held_out: false,
                wording: "Of two rows that share their `${id}`, keep only the later, with its own time.",
                effect: |policy| policy.relays = Some(Relays::KeepSecond),
                code: r#"copies = defaultdict(list)
for row in log:
    copies[row["${id}"]].append(row)
log = [row for row in log if row is copies[row["${id}"]][-1]]"#,
            },
            Variant {
                method: "dropped both rows of a relayed attempt",
                is_held_out: true,
                wording: "Two rows that share their `${id}` are a test of the relay. Drop both.",
                effect: |policy| policy.relays = Some(Relays::DropBoth),
                code: r#"copies = defaultdict(list)
for row in log:
    copies[row["${id}"]].append(row)
log = [row for row in log if len(copies[row["${id}"]]) == 1]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "scanners",
        left_out: Some("kept the scanners' attempts"),
        from_level: 5,
        variants: &[
            Variant {
                method: "dropped all the scanners' attempts",
                is_held_out: false,
                wording: "${scanner_address} Drop every attempt from such an address.",
                effect: |policy| policy.scanners = Some(Scanners::DropAll),
                code: r#"${find_scanners}
log = [row for row in log if row["${address}"] not in scanners]
---
${import_networks}"#,
            },
            Variant {
                method: "dropped only the scanners' failures",
                is_held_out: false,
                wording: "${scanner_address} Drop the failures from such an address.",
                effect: |policy| policy.scanners = Some(Scanners::DropFailures),
                code: r#"${find_scanners}
log = [row for row in log if row["ok"] or row["${address}"] not in scanners]
---
${import_networks}"#,
            },
            Variant {
                method: "dropped only the scanners' successes",
                is_held_out: true,
                wording: "${scanner_address} Drop the successes from such an address.",
                effect: |policy| policy.scanners = Some(Scanners::KeepFailures),
                code: r#"${find_scanners}
log = [row for row in log if not row["ok"] or row["${address}"] not in scanners]
---
${import_networks}"#,
            },
        ],
        misreadings: &[
            ("went by the widest network", |policy| policy.zone = Zone::Widest),
            ("went by any network that holds the address", |policy| policy.zone = Zone::Any),
        ],
    },
    Rule {
        name: "methods",
        left_out: Some("counted attempts by every method"),
        from_level: 4,
        variants: &[
            Variant {
                method: "dropped the failures by key",
                is_held_out: false,
                wording: "Drop the failures whose `${method}` is publickey.",
                effect: |policy| policy.methods = Some(Methods::DropKeyFailures),
                code: r#"log = [row for row in log if row["ok"] or row["${method}"] != "publickey"]"#,
            },
            Variant {
                method: "kept only the failures by password",
                is_held_out: false,
                wording: "Drop the failures whose `${method}` is not password.",
                effect: |policy| policy.methods = Some(Methods::KeepPasswordFailures),
                code: r#"log = [row for row in log if row["ok"] or row["${method}"] == "password"]"#,
            },
            Variant {
                method: "dropped every attempt by key",
                is_held_out: true,
                wording: "Drop every attempt whose `${method}` is publickey.",
                effect: |policy| policy.methods = Some(Methods::DropKeys),
                code: r#"log = [row for row in log if row["${method}"] != "publickey"]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "admins",
        left_out: Some("kept admin accounts apart from their owners"),
        from_level: 6,
        variants: &[
            Variant {
                method: "gave an admin account's attempts to its owner",
                is_held_out: false,
                wording: "An admin account is one whose `${owner}` is filled in. Every attempt on it becomes \
                          an attempt on the account named there.",
                effect: |policy| policy.admins = Some(Admins::AllToOwner),
                code: r#"for row in log:
    row["${user}"] = accounts[row["${user}"]]["${owner}"] or row["${user}"]"#,
            },
            Variant {
                method: "gave only an admin account's failures to its owner",
                is_held_out: false,
                wording: "An admin account is one whose `${owner}` is filled in. A failure on it becomes a \
                          failure on the account named there; a success stays its own.",
                effect: |policy| policy.admins = Some(Admins::FailuresToOwner),
                code: r#"for row in log:
    if not row["ok"]:
        row["${user}"] = accounts[row["${user}"]]["${owner}"] or row["${user}"]"#,
            },
            Variant {
                method: "dropped the attempts on admin accounts",
                is_held_out: true,
                wording: "An admin account is one whose `${owner}` is filled in. Drop every attempt on it.",
                effect: |policy| policy.admins = Some(Admins::Dropped),
                code: r#"log = [row for row in log if not accounts[row["${user}"]]["${owner}"]]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "key",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "matched attempts by account and subnet",
                is_held_out: false,
                wording: "An attempt's key is its account together with the /24 subnet of its address, on \
                          whichever host.",
                effect: |policy| policy.key = Key::AccountAndSubnet,
                code: r#"row["${user}"], row["subnet"]"#,
            },
            Variant {
                method: "matched attempts by account alone",
                is_held_out: false,
                wording: "An attempt's key is its account, from whichever address and on whichever host.",
                effect: |policy| policy.key = Key::Account,
                code: r#"row["${user}"]"#,
            },
            Variant {
                method: "matched attempts by subnet alone",
                is_held_out: false,
                wording: "An attempt's key is the /24 subnet of its address, for whichever account and \
                          host.",
                effect: |policy| policy.key = Key::Subnet,
                code: r#"row["subnet"]"#,
            },
            Variant {
                method: "matched attempts by account and host",
                is_held_out: true,
                wording: "An attempt's key is its account together with its host, from whichever address.",
                effect: |policy| policy.key = Key::AccountAndHost,
                code: r#"row["${user}"], row["${host}"]"#,
            },
        ],
        misreadings: &[("matched attempts by account and address", |policy| {
            policy.key = Key::AccountAndAddress
        })],
    },
    Rule {
        name: "retries",
        left_out: Some("counted quick retries"),
        from_level: 4,
        variants: &[
            Variant {
                method: "dropped a failure soon after any other",
                is_held_out: false,
                wording: "Drop a failure that comes at most ${retry_s} seconds after another failure with \
                          its key, even one that this rule drops.",
                effect: |policy| policy.retries = Some(Retries::AfterAny),
                code: r#"kept, neighbour = [], {}
for row in log:
    is_retry = not row["ok"] and abs(row["t"] - neighbour.get(key(row), 0)) <= ${retry_s}
    if not row["ok"]:
        neighbour[key(row)] = row["t"]
    if not is_retry:
        kept.append(row)
log = kept"#,
            },
            Variant {
                method: "dropped a failure soon after a kept one",
                is_held_out: false,
                wording: "Drop a failure that comes at most ${retry_s} seconds after a failure with its key \
                          that this rule keeps.",
                effect: |policy| policy.retries = Some(Retries::AfterKept),
                code: r#"kept, neighbour = [], {}
for row in log:
    is_retry = not row["ok"] and abs(row["t"] - neighbour.get(key(row), 0)) <= ${retry_s}
    if not row["ok"] and not is_retry:
        neighbour[key(row)] = row["t"]
    if not is_retry:
        kept.append(row)
log = kept"#,
            },
            Variant {
                method: "dropped a failure shortly before another",
                is_held_out: true,
                wording: "Drop a failure that comes at most ${retry_s} seconds before another failure with \
                          its key, even one that this rule drops.",
                effect: |policy| policy.retries = Some(Retries::BeforeAny),
                code: r#"kept, neighbour = [], {}
for row in reversed(log):
    is_retry = not row["ok"] and abs(row["t"] - neighbour.get(key(row), 0)) <= ${retry_s}
    if not row["ok"]:
        neighbour[key(row)] = row["t"]
    if not is_retry:
        kept.append(row)
log = kept[::-1]"#,
            },
        ],
        misreadings: &[("kept a retry on the limit", |policy| policy.misread_edge = Some(Edge::Retry))],
    },
    Rule {
        name: "window",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "looked back from the success, to the limit",
                is_held_out: false,
                wording: "A trail has the failures with the success's key that came at most ${window_min} \
                          minutes before the success.",
                effect: |policy| policy.window = Window::AtMost,
                code: r#"trail = [old for old in earlier if row["t"] - old["t"] <= ${window_min} * 60]"#,
            },
            Variant {
                method: "looked back from the success, short of the limit",
                is_held_out: false,
                wording: "A trail has the failures with the success's key that came less than ${window_min} \
                          minutes before the success.",
                effect: |policy| policy.window = Window::LessThan,
                code: r#"trail = [old for old in earlier if row["t"] - old["t"] < ${window_min} * 60]"#,
            },
            Variant {
                method: "looked back from the latest failure",
                is_held_out: false,
                wording: "Of the earlier failures with the success's key, a trail has the latest, and those \
                          that came at most ${window_min} minutes before the latest. It is empty if the \
                          latest came more than ${gap_s} seconds before the success.",
                effect: |policy| policy.window = Window::FromLatest,
                code: r#"trail = []
if earlier and row["t"] - earlier[-1]["t"] <= ${gap_s}:
    trail = [old for old in earlier if earlier[-1]["t"] - old["t"] <= ${window_min} * 60]"#,
            },
            Variant {
                method: "chained failures gap by gap",
                is_held_out: true,
                wording: "A trail goes back from the success through the failures with its key, one by one, \
                          for as long as each step, the first included, is at most ${gap_s} seconds.",
                effect: |policy| policy.window = Window::Chained,
                code: r#"trail, reached = [], row["t"]
for old in reversed(earlier):
    if reached - old["t"] > ${gap_s}:
        break
    trail.append(old)
    reached = old["t"]"#,
            },
        ],
        misreadings: &[
            ("broke off a trail at a gap on the limit", |policy| {
                let has_gap = matches!(policy.window, Window::FromLatest | Window::Chained);
                policy.misread_edge = has_gap.then_some(Edge::Gap);
            }),
            ("looked back from the latest failure, short of the limit", |policy| {
                policy.misread_edge = (policy.window == Window::FromLatest).then_some(Edge::WindowFromLatest);
            }),
        ],
    },
    Rule {
        name: "threshold",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "alerted from the threshold on",
                is_held_out: false,
                wording: "A success raises an alert if its trail has at least ${needed} failures.",
                effect: |policy| policy.threshold = Threshold::AtLeast,
                code: "len(trail) >= ${needed}",
            },
            Variant {
                method: "alerted only above the threshold",
                is_held_out: false,
                wording: "A success raises an alert if its trail has more than ${needed} failures.",
                effect: |policy| policy.threshold = Threshold::MoreThan,
                code: "len(trail) > ${needed}",
            },
            Variant {
                method: "took the threshold from the account",
                is_held_out: false,
                wording: "A success raises an alert if its trail has at least as many failures as the \
                          `${own_limit}` of the success's account.",
                effect: |policy| policy.threshold = Threshold::OfAccount,
                code: r#"len(trail) >= int(accounts[row["${user}"]]["${own_limit}"])"#,
            },
            Variant {
                method: "wanted failures from three addresses",
                is_held_out: true,
                wording: "A success raises an alert if its trail has at least ${needed} failures, from at \
                          least 3 different addresses.",
                effect: |policy| policy.threshold = Threshold::Spread,
                code: r#"len(trail) >= ${needed} and len({old["${address}"] for old in trail}) >= 3"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "reset",
        left_out: Some("let a failure serve in every later trail"),
        from_level: 4,
        variants: &[
            Variant {
                method: "forgot all failures at a success",
                is_held_out: false,
                wording: "${once_judged} forget all earlier failures with its key. ${as_if}",
                effect: |policy| policy.reset = Some(Reset::All),
                code: "earlier.clear()",
            },
            Variant {
                method: "forgot the failures from a success's address",
                is_held_out: false,
                wording: "${once_judged} forget those earlier failures with its key that came from its own \
                          address. ${as_if}",
                effect: |policy| policy.reset = Some(Reset::OwnAddress),
                code: r#"earlier[:] = [old for old in earlier if old["${address}"] != row["${address}"]]"#,
            },
            Variant {
                method: "forgot one failure at a success",
                is_held_out: true,
                wording: "${once_judged} forget one failure: the latest before it with its key that is not \
                          yet forgotten. ${as_if}",
                effect: |policy| policy.reset = Some(Reset::Latest),
                code: "del earlier[-1:]",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "known",
        left_out: Some("alerted on known addresses"),
        from_level: 7,
        variants: &[
            Variant {
                method: "excused an address that the account had used",
                is_held_out: true,
                wording: "Drop an alert if an earlier success has the same account and address. \
                          ${earlier_success}",
                effect: |policy| policy.known = Some(Known::Address),
                code: r#"origins = set()
---
origin = row["${user}"], row["${address}"]
is_alert = is_alert and origin not in origins
origins.add(origin)"#,
            },
            Variant {
                method: "excused an address only on a host it had reached",
                is_held_out: true,
                wording: "Drop an alert if an earlier success has the same account, address and host. \
                          ${earlier_success}",
                effect: |policy| policy.known = Some(Known::AddressAndHost),
                code: r#"origins = set()
---
origin = row["${user}"], row["${address}"], row["${host}"]
is_alert = is_alert and origin not in origins
origins.add(origin)"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "cooldown",
        left_out: Some("kept repeated alerts"),
        from_level: 6,
        variants: &[
            Variant {
                method: "silenced an account after a kept alert",
                is_held_out: false,
                wording: "Drop an alert that comes at most ${cooldown_min} minutes after an alert for its \
                          account that this rule keeps.",
                effect: |policy| policy.cooldown = Some(Cooldown::AccountKept),
                code: r#"kept, previous = [], {}
for alert in alerts:
    if alert["t"] - previous.get(alert["${user}"], 0) > ${cooldown_min} * 60:
        kept.append(alert)
        previous[alert["${user}"]] = alert["t"]
alerts = kept"#,
            },
            Variant {
                method: "silenced an account after any alert",
                is_held_out: false,
                wording: "Drop an alert that comes at most ${cooldown_min} minutes after another alert for \
                          its account, even one that this rule drops.",
                effect: |policy| policy.cooldown = Some(Cooldown::AccountAny),
                code: r#"kept, previous = [], {}
for alert in alerts:
    if alert["t"] - previous.get(alert["${user}"], 0) > ${cooldown_min} * 60:
        kept.append(alert)
    previous[alert["${user}"]] = alert["t"]
alerts = kept"#,
            },
            Variant {
                method: "silenced a subnet after a kept alert",
                is_held_out: true,
                wording: "Drop an alert that comes at most ${cooldown_min} minutes after an alert from its \
                          /24 subnet that this rule keeps.",
                effect: |policy| policy.cooldown = Some(Cooldown::SubnetKept),
                code: r#"kept, previous = [], {}
for alert in alerts:
    if alert["t"] - previous.get(alert["subnet"], 0) > ${cooldown_min} * 60:
        kept.append(alert)
        previous[alert["subnet"]] = alert["t"]
alerts = kept"#,
            },
        ],
        misreadings: &[("kept a repeated alert on the limit", |policy| {
            policy.misread_edge = Some(Edge::Cooldown)
        })],
    },
    Rule {
        name: "risk",
        left_out: Some("gave a point for each failure"),
        from_level: 4,
        variants: &[
            Variant {
                method: "capped the points",
                is_held_out: false,
                wording: "An alert's points are its size, but at most ${cap}.",
                effect: |policy| policy.risk = Risk::CappedSize,
                code: "points = min(points, ${cap})",
            },
            Variant {
                method: "gave a point for each address",
                is_held_out: false,
                wording: "An alert's points are the number of different addresses in its trail.",
                effect: |policy| policy.risk = Risk::Addresses,
                code: r#"points = len({old["${address}"] for old in alert["trail"]})"#,
            },
            Variant {
                method: "added a point for each host",
                is_held_out: true,
                wording: "An alert's points are its size plus the number of different hosts in its trail.",
                effect: |policy| policy.risk = Risk::SizeAndHosts,
                code: r#"points += len({old["${host}"] for old in alert["trail"]})"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "changes",
        left_out: Some("ignored the change windows"),
        from_level: 7,
        variants: &[
            Variant {
                method: "dropped alerts in their host's change window",
                is_held_out: false,
                wording: "${change_window} Drop an alert that falls in a window of its own host.",
                effect: |policy| policy.changes = Some(Changes::DropOnHost),
                code: r#"${find_changes}
alerts = [alert for alert in alerts if alert["${host}"] not in alert["changing"]]"#,
            },
            Variant {
                method: "took the weight off alerts in a change window",
                is_held_out: false,
                wording: "${change_window} The risk of an alert that falls in a window of its own host is \
                          just its points.",
                effect: |policy| policy.changes = Some(Changes::Unweighted),
                code: r#"${find_changes}
    if alert["${host}"] in alert["changing"]:
        alert["risk"] //= int(accounts[alert["${user}"]]["${weight}"])"#,
            },
            Variant {
                method: "dropped alerts in any host's change window",
                is_held_out: true,
                wording: "${change_window} Drop an alert that falls in a window of any host.",
                effect: |policy| policy.changes = Some(Changes::DropAnywhere),
                code: r#"${find_changes}
alerts = [alert for alert in alerts if not alert["changing"]]"#,
            },
        ],
        misreadings: &[
            ("left out a change window's opening second", |policy| {
                policy.misread_edge = Some(Edge::ChangeOpens)
            }),
            ("took in a change window's closing second", |policy| {
                policy.misread_edge = Some(Edge::ChangeCloses)
            }),
        ],
    },
];
