-- Times are milliseconds since 1970, UTC.
CREATE TABLE episodes (
    id INTEGER PRIMARY KEY,
    task_id TEXT NOT NULL,
    family_version INTEGER NOT NULL,
    -- Decimal digits: SQLite's integers stop at half the range of a seed.
    seed TEXT NOT NULL,
    split TEXT NOT NULL,
    plain_names INTEGER NOT NULL,
    interface TEXT NOT NULL,
    isolation TEXT NOT NULL,
    -- The client's name for the episode, which need not be unique.
    episode_id TEXT NOT NULL,
    run TEXT,
    group_label TEXT,
    trainer_step INTEGER,
    started_ms INTEGER NOT NULL,
    -- The rest is NULL while the episode is open.
    ended_ms INTEGER,
    outcome TEXT,
    -- Also NULL for the outcomes 'abandoned' and 'error'.
    reward REAL,
    calls INTEGER,
    reason TEXT,
    decoy TEXT
) STRICT;

CREATE INDEX episodes_by_task ON episodes (task_id);
CREATE INDEX episodes_by_run ON episodes (run);
CREATE INDEX episodes_by_outcome ON episodes (outcome);

CREATE TABLE steps (
    episode INTEGER NOT NULL,
    -- 0 is the reset, which has no action.
    number INTEGER NOT NULL,
    started_ms INTEGER NOT NULL,
    duration_us INTEGER NOT NULL,
    -- JSON, as the client sent and received it.
    action TEXT,
    observation TEXT,
    reward REAL,
    -- What the client got in place of an observation.
    error TEXT,
    PRIMARY KEY (episode, number)
) STRICT;
