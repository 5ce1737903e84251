-- Instants are seconds since the epoch. Structured values are JSON.

CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE audit (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    outcome TEXT NOT NULL
);

CREATE TABLE news (id INTEGER PRIMARY KEY, at REAL NOT NULL, text TEXT NOT NULL);

CREATE TABLE links (url TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    due_at REAL NOT NULL,
    failures INTEGER NOT NULL DEFAULT 0,
    UNIQUE (kind, key)
);
CREATE INDEX jobs_due ON jobs (due_at);

CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    operation TEXT NOT NULL,
    -- The send that an edit or a delete is about, or the channel's ref of a message of the owner's to delete.
    target INTEGER,
    target_ref TEXT,
    body TEXT,
    items TEXT NOT NULL DEFAULT '[]',
    private INTEGER NOT NULL DEFAULT 0,
    urgent INTEGER NOT NULL DEFAULT 0,
    topic TEXT,
    state TEXT NOT NULL DEFAULT 'waiting',
    parts_sent INTEGER NOT NULL DEFAULT 0,
    plain INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX outbox_waiting ON outbox (urgent DESC, id) WHERE state = 'waiting';

-- Which chat message shows which row: `message` is the first send, `outbox_id` the row that it shows now.
CREATE TABLE shown (
    id INTEGER PRIMARY KEY,
    ref TEXT NOT NULL UNIQUE,
    message INTEGER NOT NULL,
    outbox_id INTEGER NOT NULL REFERENCES outbox ON DELETE CASCADE
);
CREATE INDEX shown_message ON shown (message);

CREATE TABLE buttons (
    token TEXT PRIMARY KEY,
    outbox_id INTEGER NOT NULL REFERENCES outbox ON DELETE CASCADE,
    action TEXT NOT NULL,
    data TEXT NOT NULL,
    once INTEGER NOT NULL,
    spent INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX buttons_row ON buttons (outbox_id);

CREATE TABLE mutations (
    caller TEXT NOT NULL,
    key TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    result TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (caller, key)
);

CREATE INDEX mutations_at ON mutations (at);

CREATE TABLE proposals (
    id TEXT PRIMARY KEY,
    caller TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    state TEXT NOT NULL,
    choice TEXT,
    run_at REAL,
    created_at REAL NOT NULL,
    expires_at REAL NOT NULL,
    message INTEGER
);
CREATE INDEX proposals_state ON proposals (state);

CREATE TABLE steps (
    key TEXT PRIMARY KEY,
    proposal TEXT NOT NULL REFERENCES proposals ON DELETE CASCADE,
    position INTEGER NOT NULL,
    tool TEXT NOT NULL,
    change TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'waiting',
    outcome TEXT,
    reason TEXT,
    UNIQUE (proposal, position)
);
