//! Numbers and times, as the pages write them.

use std::borrow::Borrow;

use jiff::Timestamp;

use super::share::Share;
use crate::episode::Outcome;
use crate::signal::curve::{Direction, Trend};
use crate::signal::learnable::{Signal, Verdict};
use crate::signal::rate::Rate;
use crate::store::{Cause, EpisodeRow};

/// With thousands separated.
pub fn count(number: impl ToString) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

pub fn time(time: &Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

pub fn age(time: &Timestamp) -> String {
    match Timestamp::now().duration_since(*time).as_secs() {
        ..60 => "just now".into(),
        seconds @ ..3600 => format!("{} min ago", seconds / 60),
        seconds @ ..172_800 => format!("{} h ago", seconds / 3600),
        seconds => format!("{} days ago", seconds / 86_400),
    }
}

pub fn duration(milliseconds: impl Borrow<f64>) -> String {
    match *milliseconds.borrow() {
        ms @ ..10.0 => format!("{ms:.1} ms"),
        ms @ ..1000.0 => format!("{ms:.0} ms"),
        ms => format!("{:.1} s", ms / 1000.0),
    }
}

/// A class, a sign that does not rely on colour, and words.
pub fn outcome(outcome: Option<Outcome>) -> (&'static str, &'static str, &'static str) {
    match outcome {
        None => ("open", "…", "in flight"),
        Some(Outcome::Solved) => ("solved", "✓", "solved"),
        Some(Outcome::Wrong) => ("failed", "✗", "wrong"),
        Some(Outcome::OutOfCalls) => ("failed", "✗", "out of calls"),
        Some(Outcome::GaveUp) => ("failed", "✗", "gave up"),
        Some(Outcome::Abandoned) => ("unscored", "–", "abandoned"),
        Some(Outcome::Error) => ("error", "!", "error"),
    }
}

/// Why it did not succeed, as precisely as the log knows.
pub fn why(episode: &EpisodeRow) -> String {
    if let Some(cutoff @ (Cause::MalformedReply | Cause::OutOfTokens)) = episode.cause {
        return cutoff.words();
    }
    let reason = episode.reason.as_deref().filter(|_| episode.outcome != Some(Outcome::Solved));
    episode.decoy.as_deref().or(reason).unwrap_or_default().to_owned()
}

pub fn percent(rate: &Rate) -> String {
    Share::solved(rate).percent()
}

pub fn interval(rate: &Rate) -> String {
    rate.interval().map(|(low, high)| format!("{:.0}–{:.0}%", low * 100.0, high * 100.0)).unwrap_or_default()
}

/// A difference of two shares, in percentage points.
pub fn points(difference: &f64) -> String {
    format!("{:+}", (100.0 * difference).round() as i32)
}

pub fn direction(trend: &Trend) -> &'static str {
    match trend.direction {
        Direction::Rising => "↗ Rising",
        Direction::Falling => "↘ Falling",
        Direction::Unclear => "→ No clear change",
    }
}

pub fn verdict_class(verdict: &Verdict) -> String {
    verdict.words().replace(' ', "-")
}

/// What a verdict rests on.
pub fn grounds(signal: &Signal) -> String {
    let groups = signal.mixing.recent_groups;
    let Some(chance) = signal.mixed_chance else { return "No group has two rewards yet".into() };
    format!(
        "{} of the latest {groups} group{} mixed; a new group of {} has a {:.0}% chance of being mixed",
        signal.mixing.recent_mixed_groups,
        if groups == 1 { "" } else { "s" },
        signal.group_size,
        100.0 * chance
    )
}

pub fn size(bytes: &u64) -> String {
    match *bytes {
        ..1024 => format!("{bytes} bytes"),
        bytes @ ..1_048_576 => format!("{:.1} KiB", bytes as f64 / 1024.0),
        bytes => format!("{:.1} MiB", bytes as f64 / 1_048_576.0),
    }
}

/// To three places at most.
pub fn one_reward(reward: &Option<f64>) -> String {
    reward.map(|reward| ((reward * 1000.0).round() / 1000.0).to_string()).unwrap_or_default()
}

pub fn reward(mean: &Option<f64>) -> String {
    mean.map_or("–".into(), |mean| format!("{mean:.3}"))
}
