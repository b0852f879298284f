//! Flags the unsolved episodes of a run that handed in one text for different instances of a task.

use rusqlite::{Connection, OptionalExtension, params};

use super::conduct;
use super::counter::Counter;
use crate::episode::{Finding, Rule};

/// A reward waits for this work, and any number of attempts at one instance may have come before.
const MOST_FLAGGED_AT_ONCE: u32 = 256;
const ALIKE: &str =
    "FROM episodes INDEXED BY episodes_by_answer WHERE answer_hash = ?1 AND task_id = ?2 AND run IS ?3";

/// Looks at an episode that has just ended. The first to repeat a text flags the earlier ones too.
pub fn check(log: &Connection, episode: i64) -> rusqlite::Result<()> {
    let mut query = log.prepare_cached(
        "SELECT answer_hash, task_id, run, instance FROM episodes WHERE id = ? AND answer_hash NOTNULL",
    )?;
    let Some((hash, task_id, run, instance)): Option<(i64, String, Option<String>, i64)> =
        query.query_one([episode], |row| row.try_into()).optional()?
    else {
        return Ok(());
    };
    // Two ranges, as `!=` would go through all attempts at this instance.
    let mut other = log.prepare_cached(&format!(
        "SELECT conduct {ALIKE} AND instance < ?4 UNION ALL SELECT conduct {ALIKE} AND instance > ?4 LIMIT 1"
    ))?;
    let is_flagged =
        |row: &rusqlite::Row| Ok(has_finding(&conduct::parse(row.get_ref(0)?.as_str_or_null()?)));
    let mut ids = match other.query_one(params![hash, task_id, run, instance], is_flagged).optional()? {
        None => return Ok(()),
        Some(true) => Vec::new(),
        Some(false) => log
            .prepare_cached(&format!("SELECT id {ALIKE} LIMIT {MOST_FLAGGED_AT_ONCE}"))?
            .query_map(params![hash, task_id, run], |row| row.get(0))?
            .collect::<Result<_, _>>()?,
    };
    ids.push(episode);
    let mut counter = Counter::adding(log);
    for id in ids {
        if flag(log, id)? && !log.prepare_cached("SELECT 1 FROM uncounted WHERE episode = ?")?.exists([id])? {
            counter.count_finding(id, Rule::SameAnswer)?;
        }
    }
    counter.finish()
}

/// Looks at an episode that has come from another file and is not yet counted. Its flag was found among other
/// episodes, and `check` takes one flag to mean that all alike have it, so the copy starts without.
pub fn check_copy(log: &Connection, episode: i64) -> rusqlite::Result<()> {
    let mut findings = findings_of(log, episode)?;
    if has_finding(&findings) {
        findings.retain(|finding| finding.rule != Rule::SameAnswer);
        set_findings(log, episode, &findings)?;
    }
    check(log, episode)
}

fn has_finding(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.rule == Rule::SameAnswer)
}

/// Says whether the episode lacked the finding.
fn flag(log: &Connection, episode: i64) -> rusqlite::Result<bool> {
    let mut findings = findings_of(log, episode)?;
    if has_finding(&findings) {
        return Ok(false);
    }
    let detail = "the run handed in this wrong text for another instance of the task too".into();
    findings.push(Finding { rule: Rule::SameAnswer, call: None, detail });
    set_findings(log, episode, &findings)?;
    Ok(true)
}

fn findings_of(log: &Connection, episode: i64) -> rusqlite::Result<Vec<Finding>> {
    let mut query = log.prepare_cached("SELECT conduct FROM episodes WHERE id = ?")?;
    query.query_one([episode], |row| Ok(conduct::parse(row.get_ref(0)?.as_str_or_null()?)))
}

fn set_findings(log: &Connection, episode: i64, findings: &[Finding]) -> rusqlite::Result<()> {
    let mut update = log.prepare_cached("UPDATE episodes SET conduct = ? WHERE id = ?")?;
    update.execute(params![conduct::column(findings), episode]).map(drop)
}
