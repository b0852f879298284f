-- The id that the reset asked for, such as 'line-oee-Lauto', where the server chose the level.
ALTER TABLE episodes ADD COLUMN auto_id TEXT;
-- JSON: the rules of conduct that the episode met, or NULL if it met none.
ALTER TABLE episodes ADD COLUMN conduct TEXT;
-- Of all that an unsolved episode handed in, to find the same text given for another instance.
ALTER TABLE episodes ADD COLUMN answer_hash INTEGER;
-- Beside that hash, the 64 bits of the first seed that gives the same instance.
ALTER TABLE episodes ADD COLUMN instance INTEGER;

CREATE INDEX open_episodes ON episodes (group_id) WHERE outcome IS NULL;
CREATE INDEX episodes_by_step ON episodes (trainer_step, run) WHERE trainer_step NOTNULL;
CREATE INDEX episodes_by_auto_id ON episodes (auto_id) WHERE auto_id NOTNULL;
CREATE INDEX episodes_by_decoy ON episodes (decoy) WHERE decoy NOTNULL;
CREATE INDEX episodes_with_conduct ON episodes (id) WHERE conduct NOTNULL;
CREATE INDEX episodes_by_answer ON episodes (answer_hash, task_id, run, instance) WHERE answer_hash NOTNULL;

-- What the owner is shown of a grading. It is pruned with the steps.
CREATE TABLE reviews (
    episode INTEGER PRIMARY KEY,
    expected TEXT,
    explanation TEXT,
    -- JSON: each graded file's name and sizes, and then each one's bytes in Base64.
    files TEXT NOT NULL,
    contents TEXT NOT NULL
) STRICT;

-- No snapshot, replica or import brings these back.
CREATE TABLE deleted_episodes (uid TEXT NOT NULL UNIQUE) STRICT;

-- The task that all resets of a group of `-Lauto` get.
CREATE TABLE pins (
    run TEXT NOT NULL,
    auto_id TEXT NOT NULL,
    seed TEXT NOT NULL,
    -- '' and -1 stand for none.
    label TEXT NOT NULL,
    step INTEGER NOT NULL,
    task_id TEXT NOT NULL,
    closes_ms INTEGER NOT NULL,
    PRIMARY KEY (run, auto_id, seed, label, step)
) STRICT, WITHOUT ROWID;

-- What the sampling weights of each of the latest rounds rest on.
CREATE TABLE rounds (
    is_owners INTEGER NOT NULL,
    run TEXT NOT NULL,
    question TEXT NOT NULL,
    -- It rises with each round that is kept.
    number INTEGER NOT NULL,
    answer TEXT NOT NULL,
    UNIQUE (run, question, is_owners)
) STRICT;
CREATE INDEX rounds_by_age ON rounds (is_owners, number);

-- It has a row while the log is a replica's. The id is that of the hub's log, once the hub has answered.
CREATE TABLE hub (log_id INTEGER) STRICT;

-- The ended episodes that the hub has not taken yet. None of them is pruned.
CREATE TABLE outbox (change INTEGER PRIMARY KEY AUTOINCREMENT, episode INTEGER NOT NULL UNIQUE) STRICT;

-- The groups and the totals are made anew, in short transactions, before the server takes any episode.
-- This table has a row until then: the last episode that has its new group.
CREATE TABLE regrouping (last_id INTEGER NOT NULL) STRICT;
INSERT INTO regrouping SELECT 0 WHERE EXISTS (SELECT 1 FROM episodes);
INSERT OR IGNORE INTO uncounted SELECT id FROM episodes WHERE outcome NOTNULL;

DROP TABLE groups;
DROP TABLE curves;
DROP TABLE series;
DROP TABLE scopes;
DELETE FROM tallies;
DELETE FROM pulse;

-- The resets that share a run, a task id as it was asked for, a seed, a label and a step.
CREATE TABLE groups (
    -- As a rule, its first episode's.
    id INTEGER PRIMARY KEY,
    task_id TEXT NOT NULL,
    seed TEXT NOT NULL,
    run TEXT,
    label TEXT,
    step INTEGER,
    auto_id TEXT,
    family_version INTEGER NOT NULL,
    interface TEXT NOT NULL,
    native_tools INTEGER NOT NULL,
    split TEXT NOT NULL,
    started_ms INTEGER NOT NULL,
    -- A later reset begins another group, unless one of this group's episodes is still open.
    closes_ms INTEGER NOT NULL,
    -- The rest is over its episodes that have a reward and have been counted.
    episodes INTEGER NOT NULL DEFAULT 0,
    solved INTEGER NOT NULL DEFAULT 0,
    lowest_reward REAL,
    highest_reward REAL,
    -- The series of its run or, without a run, that of all runs.
    series INTEGER,
    -- The series of all runs. NULL for the playground.
    series_of_all INTEGER
) STRICT;

CREATE INDEX groups_by_key ON groups (task_id, seed, run, label, step, closes_ms);
CREATE INDEX groups_by_step ON groups (series, step, started_ms) WHERE episodes > 0;
CREATE INDEX compared_groups ON groups (series, started_ms) WHERE episodes > 1;
CREATE INDEX compared_groups_of_all ON groups (series_of_all, started_ms) WHERE episodes > 1;
CREATE INDEX auto_groups ON groups (run, auto_id, interface, split, started_ms)
    WHERE auto_id NOTNULL AND episodes > 0;

CREATE TABLE scopes (
    id INTEGER PRIMARY KEY,
    -- '' stands for every episode but the playground's.
    run TEXT NOT NULL,
    interface TEXT NOT NULL,
    -- A curve's bucket is the time or the step, shifted right by this much.
    time_shift INTEGER NOT NULL DEFAULT 10,
    step_shift INTEGER NOT NULL DEFAULT 0,
    -- How many episodes have ended, and when the latest of them started.
    episodes INTEGER NOT NULL DEFAULT 0,
    last_ms INTEGER NOT NULL DEFAULT 0,
    UNIQUE (run, interface)
) STRICT;
CREATE INDEX scopes_by_time ON scopes (last_ms);

CREATE TABLE series (
    id INTEGER PRIMARY KEY,
    scope INTEGER NOT NULL,
    task_id TEXT NOT NULL,
    family_version INTEGER NOT NULL,
    split TEXT NOT NULL,
    reward_sum REAL NOT NULL DEFAULT 0,
    -- Over the episodes that have a cause.
    token_sum INTEGER NOT NULL DEFAULT 0,
    -- Those with at least two rewards.
    groups INTEGER NOT NULL DEFAULT 0,
    mixed_groups INTEGER NOT NULL DEFAULT 0,
    -- The square of the number of rewards, summed over its groups and over its instances. Intervals need them.
    group_squares INTEGER NOT NULL DEFAULT 0,
    instance_squares INTEGER NOT NULL DEFAULT 0,
    -- Drawn anew at each change, so that what was worked out from the series can be kept until then.
    revision INTEGER NOT NULL DEFAULT 0,
    UNIQUE (scope, task_id, family_version, split)
) STRICT;

CREATE TABLE instances (
    series INTEGER NOT NULL,
    -- The seed's 64 bits.
    seed INTEGER NOT NULL,
    episodes INTEGER NOT NULL,
    solved INTEGER NOT NULL,
    PRIMARY KEY (series, seed)
) STRICT, WITHOUT ROWID;

CREATE TABLE curves (
    scope INTEGER NOT NULL,
    axis TEXT NOT NULL,
    series INTEGER NOT NULL,
    bucket INTEGER NOT NULL,
    -- '' for all episodes with a reward, 'auto' for those of `-Lauto`, or a rule of conduct.
    part TEXT NOT NULL,
    episodes INTEGER NOT NULL,
    solved INTEGER NOT NULL,
    PRIMARY KEY (scope, axis, series, bucket, part)
) STRICT, WITHOUT ROWID;
-- The buckets of each scope's curves that have episodes.
CREATE TABLE buckets (
    scope INTEGER NOT NULL,
    axis TEXT NOT NULL,
    bucket INTEGER NOT NULL,
    PRIMARY KEY (scope, axis, bucket)
) STRICT, WITHOUT ROWID;
