-- Rows are never deleted, so `caller` is never given out twice, whatever names are reused.
CREATE TABLE door_tokens (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    caller TEXT AS ('door:' || name || '#' || id),
    digest TEXT NOT NULL UNIQUE,
    cursor_key BLOB NOT NULL,
    scopes TEXT NOT NULL,
    -- Null for one that was made before the first start, until that start.
    calendars TEXT,
    note_prefix TEXT,
    event_details INTEGER NOT NULL,
    expires_at REAL NOT NULL,
    revoked INTEGER NOT NULL DEFAULT 0
);

-- From when a caller's cards count for nothing. Revoking reaches back to those that were approved and have not run.
CREATE VIEW barred (caller, since) AS SELECT caller, iif(revoked, 0, expires_at) FROM door_tokens;

CREATE INDEX proposals_caller ON proposals (caller, created_at);

-- A listing that a caller may go on to follow.
CREATE TABLE calendar_journals (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    caller TEXT NOT NULL,
    query TEXT NOT NULL,
    used_at REAL NOT NULL,
    followed INTEGER NOT NULL DEFAULT 0,
    UNIQUE (caller, query)
);

-- Each item of such a listing, with the number of its last change. With no digest it is a tombstone.
CREATE TABLE calendar_journal_entries (
    journal INTEGER NOT NULL REFERENCES calendar_journals ON DELETE CASCADE,
    item TEXT NOT NULL,
    digest TEXT,
    seq INTEGER NOT NULL,
    PRIMARY KEY (journal, item)
) WITHOUT ROWID;
