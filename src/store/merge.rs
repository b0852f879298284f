//! Brings episodes from one log into another. They are matched by uid, so doing it twice changes nothing.
//!
//! Two copies of an episode may each know a part of it. The result has the steps of both, and the
//! ending of the one that knows more.

use std::time::Instant;

use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, OptionalExtension, Row, params_from_iter};

use super::groups::Member;
use super::numbering::Numbering;
use super::records::{self, SERVER_STOPPED};
use super::{owner, same_answer, totals};

/// Positions in a row of `episodes`. A migration only ever adds columns at the end.
const ID: usize = 0;
const GROUP_ID: usize = 12;
const ENDING: std::ops::Range<usize> = 14..24;

/// Which ids episodes get in a log that does not have them yet.
#[derive(Clone, Copy, PartialEq)]
pub enum Ids {
    /// Their own, where those are free, so that links to them outlast a restore.
    Kept,
    /// The next ones, so that they are listed as the newest.
    New,
}

pub enum Merged {
    /// The episode has an ending, and this id in the target.
    Changed(i64),
    Unchanged,
    /// It was deleted from the target.
    Deleted,
}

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
        // Only the server that played an episode fills these columns.
        let mut is_from_its_server = false;
        for column in ["reward", "flag", "conduct", "answer_hash"] {
            is_from_its_server |= row.get_ref(column)? != ValueRef::Null;
        }
        let knowledge = match row.get_ref("reason")?.as_str_or_null()? {
            None => Knowledge::Open,
            Some(SERVER_STOPPED) if !is_from_its_server => Knowledge::PresumedAbandoned,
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
        if let Merged::Changed(changed) = merge_episode(source, id, target, numbering, Ids::Kept)?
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

pub fn merge_episode(
    source: &Connection,
    id: i64,
    target: &Connection,
    numbering: &mut Numbering,
    ids: Ids,
) -> rusqlite::Result<Merged> {
    let mut query = source.prepare_cached("SELECT * FROM episodes WHERE id = ?")?;
    let Some((mut theirs, member, mut values)) = query
        .query_one([id], |row| Ok((Summary::of(row)?, Member::of_row(row)?, values_of(row)?)))
        .optional()?
    else {
        return Ok(Merged::Unchanged);
    };
    // Nobody need presume anything of an episode that this server is playing.
    let is_own = numbering.is_own(&theirs.uid);
    if is_own && theirs.knowledge == Knowledge::PresumedAbandoned {
        theirs.knowledge = Knowledge::Open;
        values[ENDING].fill(Value::Null);
    }
    let mut steps = step_numbers(source, theirs.id)?;
    let mut query = target.prepare_cached(
        "SELECT id, uid, run, group_id, reward, reason, pruned, flag, conduct, answer_hash FROM episodes WHERE uid = ?",
    )?;
    let id = match query.query_one([&theirs.uid], Summary::of).optional()? {
        None if records::is_deleted(target, &theirs.uid)? => return Ok(Merged::Deleted),
        None => {
            copy_run(source, theirs.run.as_deref(), target)?;
            if ids == Ids::Kept { choose_id(theirs.id, target, numbering)? } else { numbering.next_id() }
        }
        Some(ours) => {
            let known = step_numbers(target, ours.id)?;
            steps.retain(|number| known.binary_search(number).is_err());
            let adds_steps = !steps.is_empty() && !ours.is_pruned;
            if theirs.knowledge <= ours.knowledge && !adds_steps {
                return Ok(Merged::Unchanged);
            }
            if ours.knowledge != Knowledge::Open {
                totals::uncount(target, &[ours.id])?;
            }
            if ours.knowledge == Knowledge::Ended {
                copy_steps(source, theirs.id, &steps, target, ours.id)?;
                return Ok(Merged::Changed(ours.id));
            }
            target.prepare_cached("DELETE FROM episodes WHERE id = ?")?.execute([ours.id])?;
            target.prepare_cached("DELETE FROM uncounted WHERE episode = ?")?.execute([ours.id])?;
            if theirs.is_pruned {
                target.prepare_cached("DELETE FROM steps WHERE episode = ?")?.execute([ours.id])?;
            }
            ours.id
        }
    };
    let wanted_group = if ids == Ids::Kept { theirs.group_id } else { id };
    values[ID] = id.into();
    values[GROUP_ID] = member.join(&[wanted_group, id], target, numbering)?.into();
    insert_row(target, "INSERT INTO episodes", &values)?;
    copy_steps(source, theirs.id, &steps, target, id)?;
    for table in ["reviews", "strangers_episodes"] {
        copy_row(source, table, theirs.id, target, id)?;
    }
    match theirs.knowledge {
        Knowledge::Open if is_own => return Ok(Merged::Unchanged),
        Knowledge::Open => records::abandon(target, id)?,
        _ => {
            totals::mark_uncounted(target, id)?;
            same_answer::check_copy(target, id)?;
        }
    }
    Ok(Merged::Changed(id))
}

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

/// Copies an episode's row of `table`, if it has one.
fn copy_row(
    source: &Connection,
    table: &str,
    source_id: i64,
    target: &Connection,
    target_id: i64,
) -> rusqlite::Result<()> {
    let mut query = source.prepare_cached(&format!("SELECT * FROM {table} WHERE episode = ?"))?;
    let Some(mut values) = query.query_one([source_id], values_of).optional()? else { return Ok(()) };
    values[0] = target_id.into();
    insert_row(target, &format!("REPLACE INTO {table}"), &values)
}

fn values_of(row: &Row) -> rusqlite::Result<Vec<Value>> {
    (0..row.as_ref().column_count()).map(|column| row.get(column)).collect()
}

/// `command` is an `INSERT` up to its `VALUES`.
pub fn insert_row(connection: &Connection, command: &str, values: &[Value]) -> rusqlite::Result<()> {
    let sql = format!("{command} VALUES (?{})", ", ?".repeat(values.len() - 1));
    connection.prepare_cached(&sql)?.execute(params_from_iter(values)).map(drop)
}
