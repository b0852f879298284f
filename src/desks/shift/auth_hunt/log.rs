//! Password attempts, and the syslog text that records them.

use std::net::Ipv4Addr;

use jiff::SignedDuration;
use jiff::civil::date;

use crate::task::Stream;

pub const MINUTE: i32 = 60;
pub const HOUR: i32 = 60 * MINUTE;
pub const LOG_SECONDS: i32 = 6 * HOUR;

pub const ACCOUNTS: &[&str] = &[
    "ada", "bo", "cleo", "dev", "eli", "fay", "gus", "hana", "ivo", "jun", "kai", "lena", "milo", "nia",
    "backup", "deploy",
];
/// Names without an account, which can only fail.
pub const INVALID_USERS: &[&str] = &["admin", "guest", "test", "oracle", "pi", "ftp", "support", "demo"];

pub const HOSTS: &[&str] = &["gate", "web1", "db2", "edge", "build", "mail"];
const CRON_PERIOD: usize = 20 * MINUTE as usize;

#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    /// Counted from the start of the log.
    pub second: i32,
    pub address: Ipv4Addr,
    pub user: &'static str,
    pub accepted: bool,
}

impl Attempt {
    pub fn failure(second: i32, address: Ipv4Addr, user: &'static str) -> Self {
        Self { second, address, user, accepted: false }
    }

    pub fn login(second: i32, address: Ipv4Addr, user: &'static str) -> Self {
        Self { second, address, user, accepted: true }
    }

    pub fn has_invalid_user(&self) -> bool {
        INVALID_USERS.contains(&self.user)
    }

    fn message(&self, stream: &mut Stream) -> String {
        let outcome = if self.accepted { "Accepted" } else { "Failed" };
        let marker = if self.has_invalid_user() { "invalid user " } else { "" };
        let (user, address, port) = (self.user, self.address, stream.range(32768..=60999));
        format!("{outcome} password for {marker}{user} from {address} port {port} ssh2")
    }
}

/// The text of a log that holds `attempts` among cron's lines. It never crosses midnight.
pub fn syslog(attempts: &[Attempt], stream: &mut Stream) -> String {
    let mut entries: Vec<_> =
        attempts.iter().map(|attempt| (attempt.second, "sshd", attempt.message(stream))).collect();
    let cron_message = "pam_unix(cron:session): session opened for user root";
    entries.extend((1..LOG_SECONDS).step_by(CRON_PERIOD).map(|second| (second, "CRON", cron_message.into())));
    entries.sort_by_key(|&(second, ..)| second);

    // Syslog prints no year, and pads a one-digit day with a space that would only trip parsers.
    let start = date(2025, stream.range(1..=12), stream.range(10..=28)).at(stream.range(0..=17), 0, 0, 0);
    let host = stream.pick(HOSTS);
    let mut pid = stream.range(1000..=7000);
    let line = |(second, program, message): (i32, &str, String)| {
        pid += stream.range(1..=9);
        let time = (start + SignedDuration::from_secs(second.into())).strftime("%b %d %H:%M:%S");
        format!("{time} {host} {program}[{pid}]: {message}\n")
    };
    entries.into_iter().map(line).collect()
}
