//! Brings episodes from one log into another. They are matched by uid, so doing it twice changes nothing.
//!
//! Two copies of an episode may each know a part of it. The result has the steps of both, and the
//! ending of the one that knows more.

use std::time::Instant;

use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, OptionalExtension, Row, params_from_iter};

use super::numbering::Numbering;
use super::records::{self, SERVER_STOPPED};
use super::{groups, owner, totals};

/// Positions in a row of `episodes`. A migration only ever adds columns at the end.
const ID: usize = 0;
const GROUP_ID: usize = 12;
const ENDING: std::ops::Range<usize> = 14..24;

/// What a copy knows of how its episode ended.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Knowledge {
    Open,
    /// It was open when its file was left. The server that played it may have gone on to end it.
    PresumedAbandoned,
    Ended,
}

/// The facts about a copy that decide a merge.
struct Summary {
    id: i64,
    uid: String,
    run: Option<String>,
    group_id: i64,
    knowledge: Knowledge,
    is_pruned: bool,
}

impl Summary {
    fn of(row: &Row) -> rusqlite::Result<Self> {
        // Only the server that played an episode gives it a reward or a flag.
        let has_reward = row.get_ref("reward")? != ValueRef::Null;
        let has_flag = row.get_ref("flag")? != ValueRef::Null;
        let knowledge = match row.get_ref("reason")?.as_str_or_null()? {
            None => Knowledge::Open,
            Some(SERVER_STOPPED) if !has_reward && !has_flag => Knowledge::PresumedAbandoned,
            Some(_) => Knowledge::Ended,
        };
        Ok(Self {
            id: row.get("id")?,
            uid: row.get("uid")?,
            run: row.get("run")?,
            group_id: row.get("group_id")?,
            knowledge,
            is_pruned: row.get("pruned")?,
        })
    }
}

/// Merges the episodes after the id `after`, at least one and then until `deadline`. Returns the last
/// id that it reached, or `None` if there was none left. Those that `are_unsaved` go in the next snapshot.
pub fn merge_some(
    source: &Connection,
    after: i64,
    target: &Connection,
    numbering: &mut Numbering,
    are_unsaved: bool,
    deadline: Instant,
) -> rusqlite::Result<Option<i64>> {
    let mut query = source.prepare_cached("SELECT id FROM episodes WHERE id > ? ORDER BY id")?;
    let mut last = None;
    for id in query.query_map([after], |row| row.get(0))? {
        let id = id?;
        if let Some(changed) = merge_episode(source, id, target, numbering)?
            && are_unsaved
        {
            numbering.mark_unsaved(target, changed)?;
        }
        last = Some(id);
        if Instant::now() >= deadline {
            break;
        }
    }
    Ok(last)
}

/// Returns the episode's id in `target`, if anything there changed and it has an ending.
pub fn merge_episode(
    source: &Connection,
    id: i64,
    target: &Connection,
    numbering: &mut Numbering,
) -> rusqlite::Result<Option<i64>> {
    let mut query = source.prepare_cached("SELECT * FROM episodes WHERE id = ?")?;
    let Some((mut theirs, mut values)) =
        query.query_one([id], |row| Ok((Summary::of(row)?, values_of(row)?))).optional()?
    else {
        return Ok(None);
    };
    // Nobody need presume anything of an episode that this server is playing.
    let is_own = numbering.is_own(&theirs.uid);
    if is_own && theirs.knowledge == Knowledge::PresumedAbandoned {
        theirs.knowledge = Knowledge::Open;
        values[ENDING].fill(Value::Null);
    }
    let mut query = target.prepare_cached(
        "SELECT id, uid, run, group_id, reward, reason, pruned, flag FROM episodes WHERE uid = ?",
    )?;
    let (id, group_id, steps) = match query.query_one([&theirs.uid], Summary::of).optional()? {
        None => {
            let id = choose_id(theirs.id, target, numbering)?;
            copy_run(source, theirs.run.as_deref(), target)?;
            (
                id,
                groups::join_as_in(source, theirs.id, id, target, numbering)?,
                step_numbers(source, theirs.id)?,
            )
        }
        Some(ours) => {
            let known = step_numbers(target, ours.id)?;
            let mut steps = step_numbers(source, theirs.id)?;
            steps.retain(|number| known.binary_search(number).is_err());
            let adds_steps = !steps.is_empty() && !ours.is_pruned;
            if ours.knowledge == Knowledge::Ended {
                if adds_steps {
                    totals::change_steps(target, ours.id, || {
                        copy_steps(source, theirs.id, &steps, target, ours.id)
                    })?;
                }
                return Ok(adds_steps.then_some(ours.id));
            }
            if theirs.knowledge <= ours.knowledge && !adds_steps {
                return Ok(None);
            }
            if ours.knowledge == Knowledge::PresumedAbandoned {
                totals::uncount_abandoned(target, ours.id)?;
            }
            target.prepare_cached("DELETE FROM episodes WHERE id = ?")?.execute([ours.id])?;
            if theirs.is_pruned {
                target.prepare_cached("DELETE FROM steps WHERE episode = ?")?.execute([ours.id])?;
            }
            (ours.id, ours.group_id, steps)
        }
    };
    values[ID] = id.into();
    values[GROUP_ID] = group_id.into();
    insert_row(target, "INSERT INTO episodes", &values)?;
    copy_steps(source, theirs.id, &steps, target, id)?;
    match theirs.knowledge {
        Knowledge::Open if is_own => return Ok(None),
        Knowledge::Open => records::abandon(target, id)?,
        _ => totals::mark_uncounted(target, id)?,
    }
    Ok(Some(id))
}

/// An episode keeps its id where that is free, so that links to it outlast a restore.
fn choose_id(wanted: i64, target: &Connection, numbering: &mut Numbering) -> rusqlite::Result<i64> {
    let sql = "SELECT 1 FROM episodes WHERE id = ?1 UNION ALL SELECT 1 FROM steps WHERE episode = ?1";
    if target.prepare_cached(sql)?.exists([wanted])? {
        return Ok(numbering.next_id());
    }
    numbering.pass_id(wanted);
    Ok(wanted)
}

/// A run that neither log has a note of is the owner's, which is the safe side.
fn copy_run(source: &Connection, run: Option<&str>, target: &Connection) -> rusqlite::Result<()> {
    let Some(run) = run else { return Ok(()) };
    let mut query = source.prepare_cached("SELECT is_owners FROM runs WHERE name = ?")?;
    match query.query_one([run], |row| row.get(0)).optional()? {
        Some(is_owners) => owner::insert_run(target, run, is_owners),
        None => {
            target.prepare_cached("INSERT OR IGNORE INTO runs VALUES (?, true)")?.execute([run]).map(drop)
        }
    }
}

fn step_numbers(connection: &Connection, episode: i64) -> rusqlite::Result<Vec<i64>> {
    let mut query =
        connection.prepare_cached("SELECT number FROM steps WHERE episode = ? ORDER BY number")?;
    query.query_map([episode], |row| row.get(0))?.collect()
}

fn copy_steps(
    source: &Connection,
    source_id: i64,
    numbers: &[i64],
    target: &Connection,
    target_id: i64,
) -> rusqlite::Result<()> {
    let mut query = source.prepare_cached("SELECT * FROM steps WHERE episode = ? AND number = ?")?;
    for &number in numbers {
        let mut values = query.query_one([source_id, number], values_of)?;
        values[0] = target_id.into();
        insert_row(target, "INSERT INTO steps", &values)?;
    }
    Ok(())
}

fn values_of(row: &Row) -> rusqlite::Result<Vec<Value>> {
    (0..row.as_ref().column_count()).map(|column| row.get(column)).collect()
}

/// `command` is an `INSERT` up to its `VALUES`.
pub fn insert_row(connection: &Connection, command: &str, values: &[Value]) -> rusqlite::Result<()> {
    let sql = format!("{command} VALUES (?{})", ", ?".repeat(values.len() - 1));
    connection.prepare_cached(&sql)?.execute(params_from_iter(values)).map(drop)
}
