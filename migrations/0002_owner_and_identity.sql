-- What the log knows of itself. It has one row.
CREATE TABLE log (
    -- The owner's, where the server was given none. NULL until the first start has drawn it.
    drawn_token TEXT
) STRICT;
INSERT INTO log VALUES (NULL);

CREATE TABLE runs (
    name TEXT PRIMARY KEY,
    -- Whether the owner started it.
    is_owners INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO runs SELECT DISTINCT run, true FROM episodes WHERE run NOTNULL;
