//! Gives out ids, and the numbers of changes. Both go on rising when one file takes another's place.

use rusqlite::Connection;

#[derive(Clone, Copy, Default)]
pub struct Numbering {
    /// Drawn at the server's start. The uids of its episodes begin with it.
    origin: Option<u128>,
    last_id: i64,
    /// `None` where no snapshots are taken.
    last_change: Option<i64>,
}

/// The uid of a server's `count`th episode.
pub fn uid(origin: u128, count: u64) -> String {
    format!("{origin:032x}.{count:08x}")
}

impl Numbering {
    pub fn new(origin: u128, tracks_changes: bool) -> Self {
        Self { origin: Some(origin), last_id: 0, last_change: tracks_changes.then_some(0) }
    }

    /// Whether this server began the episode, and so will also end it.
    pub fn is_own(&self, uid: &str) -> bool {
        let origin = uid.split_once('.').and_then(|(origin, _)| u128::from_str_radix(origin, 16).ok());
        origin.is_some() && origin == self.origin
    }

    /// Moves past all that a file has used. A step or a group can outlast the episode whose id it has, and
    /// `minutes` still has the ids of deleted episodes, whose addresses must lead to no other.
    pub fn pass(&mut self, connection: &Connection) -> rusqlite::Result<()> {
        let (id, change): (i64, i64) = connection.query_one(
            "SELECT max((SELECT ifnull(max(id), 0) FROM episodes), (SELECT ifnull(max(episode), 0) FROM steps),
                        (SELECT ifnull(max(id), 0) FROM groups), (SELECT ifnull(max(last_id), 0) FROM minutes)),
                    (SELECT ifnull(max(change), 0) FROM unsaved)",
            [],
            |row| row.try_into(),
        )?;
        self.pass_id(id);
        self.last_change = self.last_change.map(|last| last.max(change));
        Ok(())
    }

    pub fn pass_id(&mut self, id: i64) {
        self.last_id = self.last_id.max(id);
    }

    pub fn next_id(&mut self) -> i64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn tracks_changes(&self) -> bool {
        self.last_change.is_some()
    }

    /// Puts an episode in the next snapshot.
    pub fn mark_unsaved(&mut self, connection: &Connection, episode: i64) -> rusqlite::Result<()> {
        if let Some(change) = &mut self.last_change {
            *change += 1;
            connection.prepare_cached("INSERT INTO unsaved VALUES (?, ?)")?.execute([*change, episode])?;
        }
        Ok(())
    }
}
