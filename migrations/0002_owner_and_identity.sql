-- What the log knows of itself. It has one row.
CREATE TABLE log (
    -- The owner's, where the server was given none. NULL until the first start has drawn it.
    drawn_token TEXT,
    -- Whether it may hold episodes that are neither in a snapshot nor in `unsaved`.
    needs_whole_snapshot INTEGER NOT NULL
) STRICT;
INSERT INTO log VALUES (NULL, true);

CREATE TABLE runs (
    name TEXT PRIMARY KEY,
    -- Whether the owner started it.
    is_owners INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO runs SELECT DISTINCT run, true FROM episodes WHERE run NOTNULL;

-- An episode has the same uid in every log and snapshot, whatever its id is there.
-- Older episodes get one from their rows, so that all copies of a log agree.
ALTER TABLE episodes ADD COLUMN uid TEXT;
UPDATE episodes SET uid = printf('%x-%x-%s-%s', started_ms, id, seed, episode_id);
CREATE UNIQUE INDEX episodes_by_uid ON episodes (uid);

-- JSON: the kinds of mistake in the steps that were pruned, so that another log can count them.
ALTER TABLE episodes ADD COLUMN pruned_mistakes TEXT;
CREATE INDEX pruned_episodes ON episodes (id) WHERE pruned;

-- Start times no longer rise with the ids: a clock can jump, and logs are merged.
-- This table turns a range of times into a range of ids that holds it.
CREATE TABLE minutes (minute INTEGER PRIMARY KEY, first_id INTEGER NOT NULL, last_id INTEGER NOT NULL) STRICT;
INSERT INTO minutes SELECT started_ms / 60000, min(id), max(id) FROM episodes GROUP BY 1;
DROP INDEX episodes_by_start;

CREATE TRIGGER note_start AFTER INSERT ON episodes BEGIN
    INSERT INTO minutes VALUES (new.started_ms / 60000, new.id, new.id)
    ON CONFLICT DO UPDATE SET first_id = min(first_id, new.id), last_id = max(last_id, new.id);
END;

CREATE TRIGGER note_changed_start AFTER UPDATE OF started_ms ON episodes BEGIN
    INSERT INTO minutes VALUES (new.started_ms / 60000, new.id, new.id)
    ON CONFLICT DO UPDATE SET first_id = min(first_id, new.id), last_id = max(last_id, new.id);
END;

DROP INDEX groups_by_instance;
CREATE INDEX groups_by_instance ON groups (task_id, seed, run, label, started_ms);

-- Episodes that have ended and are in no snapshot yet, in the order that they ended.
CREATE TABLE unsaved (change INTEGER PRIMARY KEY, episode INTEGER NOT NULL) STRICT;

-- The snapshots and damaged logs whose episodes are all in this log.
CREATE TABLE merged_files (
    name TEXT PRIMARY KEY,
    -- How many whole snapshots of this log have been taken since.
    later_wholes INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

-- The episodes that strangers played here, until they are pruned. They must not crowd out the owner's transcripts.
CREATE TABLE strangers_episodes (episode INTEGER PRIMARY KEY) STRICT;
ALTER TABLE transcripts_total ADD COLUMN strangers_bytes INTEGER NOT NULL DEFAULT 0;

CREATE TRIGGER add_strangers_bytes AFTER INSERT ON transcripts
WHEN new.episode IN strangers_episodes BEGIN
    UPDATE transcripts_total SET strangers_bytes = strangers_bytes + new.bytes;
END;

CREATE TRIGGER take_strangers_bytes AFTER DELETE ON transcripts
WHEN old.episode IN strangers_episodes BEGIN
    UPDATE transcripts_total SET strangers_bytes = strangers_bytes - old.bytes;
END;
