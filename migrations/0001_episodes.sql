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
    group_id INTEGER NOT NULL,
    -- Never less than that of a lower id, so a range of times is a range of ids.
    started_ms INTEGER NOT NULL,
    -- The rest is NULL while the episode is open.
    ended_ms INTEGER,
    outcome TEXT,
    -- Also NULL for the outcomes 'abandoned' and 'error'.
    reward REAL,
    calls INTEGER,
    reason TEXT,
    decoy TEXT,
    -- The start and end of what was submitted.
    answer TEXT,
    -- From the last step's report, where a model's driver sent one. No cause without a reward.
    cause TEXT,
    completion_tokens INTEGER,
    context_tokens INTEGER,
    -- Whether its steps have been deleted to make room.
    pruned INTEGER NOT NULL DEFAULT false
) STRICT;

CREATE INDEX episodes_by_task ON episodes (task_id);
CREATE INDEX episodes_by_run ON episodes (run);
CREATE INDEX episodes_by_outcome ON episodes (outcome);
CREATE INDEX episodes_by_cause ON episodes (cause) WHERE cause NOTNULL;
CREATE INDEX episodes_by_group ON episodes (group_id);
CREATE INDEX episodes_by_start ON episodes (started_ms);

CREATE TABLE steps (
    episode INTEGER NOT NULL,
    -- 0 is the reset, which has no action.
    number INTEGER NOT NULL,
    started_ms INTEGER NOT NULL,
    duration_us INTEGER NOT NULL,
    -- The kind of mistake that the call was, if any.
    mistake TEXT,
    -- JSON, as the client sent and received it.
    action TEXT,
    observation TEXT,
    reward REAL,
    -- What the client got in place of an observation.
    error TEXT,
    -- JSON: the model's raw reply and its tokens, where its driver sent them.
    report TEXT,
    PRIMARY KEY (episode, number)
) STRICT;

-- One run's attempts at one instance: with one label or, without, within a minute of the first.
CREATE TABLE groups (
    -- Its first episode's.
    id INTEGER PRIMARY KEY,
    task_id TEXT NOT NULL,
    family_version INTEGER NOT NULL,
    interface TEXT NOT NULL,
    seed TEXT NOT NULL,
    split TEXT NOT NULL,
    run TEXT,
    label TEXT,
    started_ms INTEGER NOT NULL,
    -- Over its episodes that have a reward and have been counted.
    episodes INTEGER NOT NULL DEFAULT 0,
    solved INTEGER NOT NULL DEFAULT 0,
    lowest_reward REAL,
    highest_reward REAL
) STRICT;

CREATE INDEX groups_by_instance ON groups (task_id, seed, run, label);
CREATE INDEX compared_groups_by_task ON groups (task_id, split) WHERE episodes > 1;
CREATE INDEX compared_groups_by_run ON groups (run, task_id, split) WHERE episodes > 1;

-- The rest holds running totals, so that no figure needs a scan of the episodes.

-- Episodes that have ended and are not in the totals yet.
CREATE TABLE uncounted (episode INTEGER PRIMARY KEY) STRICT;

-- The size of the text in each counted episode's steps, until they are pruned.
CREATE TABLE transcripts (episode INTEGER PRIMARY KEY, bytes INTEGER NOT NULL) STRICT;

CREATE TABLE transcripts_total (bytes INTEGER NOT NULL) STRICT;
INSERT INTO transcripts_total VALUES (0);

CREATE TABLE scopes (
    id INTEGER PRIMARY KEY,
    -- '' stands for every episode but the playground's.
    run TEXT NOT NULL,
    interface TEXT NOT NULL,
    -- A curve's bucket is the time or the step, shifted right by this much.
    time_shift INTEGER NOT NULL DEFAULT 10,
    step_shift INTEGER NOT NULL DEFAULT 0,
    UNIQUE (run, interface)
) STRICT;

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
    UNIQUE (scope, task_id, family_version, split)
) STRICT;

CREATE TABLE tallies (
    series INTEGER NOT NULL,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (series, kind, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE curves (
    scope INTEGER NOT NULL,
    axis TEXT NOT NULL,
    series INTEGER NOT NULL,
    bucket INTEGER NOT NULL,
    episodes INTEGER NOT NULL,
    solved INTEGER NOT NULL,
    PRIMARY KEY (scope, axis, series, bucket)
) STRICT, WITHOUT ROWID;

-- Episodes ended in each second of the last minute.
CREATE TABLE pulse (
    second INTEGER NOT NULL,
    scope INTEGER NOT NULL,
    episodes INTEGER NOT NULL,
    PRIMARY KEY (second, scope)
) STRICT, WITHOUT ROWID;
