-- What went wrong in the task's own code: its tracebacks, or why a Harbor folder's tests gave no reward.
-- NULL unless the episode is flagged. Pruning leaves only the last line.
ALTER TABLE episodes ADD COLUMN flag TEXT;
UPDATE episodes SET flag = reason WHERE reason GLOB 'flagged: *';

-- Flags are rare, so a list of them must not go through all the episodes of a task or a run.
CREATE INDEX flagged_episodes ON episodes (id) WHERE flag NOTNULL;
CREATE INDEX flagged_episodes_by_task ON episodes (task_id) WHERE flag NOTNULL;
CREATE INDEX flagged_episodes_by_run ON episodes (run) WHERE flag NOTNULL;

-- The older flagged episodes that have been counted are all in the tallies of reasons.
INSERT INTO tallies
SELECT series, 'flagged', '', sum(count) FROM tallies WHERE kind = 'reason' AND key GLOB 'flagged: *' GROUP BY series;
