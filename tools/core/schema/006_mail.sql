-- One row a message, however often it is moved or fetched. `key` rises with the time of receipt, so that it orders the
-- search index too. `folder`, `unread` and `starred` sum up its places; with no place, `folder` is NULL.
CREATE TABLE mail (
    key INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    account TEXT NOT NULL,
    thread TEXT NOT NULL,
    provider_thread TEXT,
    received_at REAL NOT NULL,
    sender TEXT NOT NULL,
    own INTEGER NOT NULL,
    automatic INTEGER NOT NULL,
    authentic INTEGER NOT NULL,
    folder TEXT,
    unread INTEGER NOT NULL DEFAULT 0,
    starred INTEGER NOT NULL DEFAULT 0,
    verdict TEXT NOT NULL,
    by_owner INTEGER NOT NULL DEFAULT 0,
    failed_checks INTEGER NOT NULL DEFAULT 0,
    -- `kind` is what was `judged` from its words, raised or lowered by who sent it.
    judged TEXT NOT NULL,
    kind TEXT,
    reason TEXT NOT NULL,
    deadline TEXT,
    may_notify INTEGER NOT NULL,
    notified_at REAL
);
CREATE INDEX mail_thread ON mail (thread, verdict);
CREATE INDEX mail_sender ON mail (sender);
CREATE INDEX mail_folder ON mail (folder);
CREATE INDEX mail_kind ON mail (kind);
CREATE INDEX mail_unsure ON mail (key) WHERE verdict = 'unchecked' OR verdict = 'skipped';
CREATE INDEX mail_sealed ON mail (key) WHERE verdict = 'sealed';
CREATE INDEX mail_notified ON mail (notified_at) WHERE notified_at IS NOT NULL;

-- A sealed mail's row outlives its text, so that the seal holds if it is fetched again.
CREATE TABLE mail_texts (
    key INTEGER PRIMARY KEY REFERENCES mail ON DELETE CASCADE,
    head TEXT NOT NULL,
    text TEXT NOT NULL,
    history TEXT NOT NULL
);

CREATE VIRTUAL TABLE mail_index USING fts5 (subject, sender, recipients, body, tokenize = 'unicode61');

CREATE TRIGGER mail_unindex AFTER DELETE ON mail_texts BEGIN
    DELETE FROM mail_index WHERE rowid = old.key;
END;

-- With no `mail`, a place still waits to be fetched: the `eager` ones at once, then the highest `position` first.
-- `found_at` is set on one that no listing gave us.
CREATE TABLE mail_places (
    position INTEGER PRIMARY KEY,
    ref TEXT NOT NULL UNIQUE,
    mail INTEGER REFERENCES mail ON DELETE CASCADE,
    folder TEXT NOT NULL,
    unread INTEGER NOT NULL,
    starred INTEGER NOT NULL,
    eager INTEGER NOT NULL DEFAULT 0,
    backfill INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    found_at REAL
);
CREATE INDEX mail_places_mail ON mail_places (mail, failures, eager DESC, position DESC);
CREATE INDEX mail_places_found ON mail_places (found_at) WHERE found_at IS NOT NULL;

-- Every Message-ID and provider's thread id that was seen or referred to.
CREATE TABLE mail_threads (name TEXT PRIMARY KEY, thread TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX mail_threads_thread ON mail_threads (thread);

-- Whom the owner has written to. `folded` is the name and address as they are searched.
CREATE TABLE mail_people (
    address TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    named_at REAL NOT NULL,
    folded TEXT NOT NULL,
    last_at REAL NOT NULL
);
CREATE TABLE mail_lists (address TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE mail_senders (address TEXT PRIMARY KEY, rule TEXT NOT NULL);

-- Sealed mail and the rest of its thread, except what the owner has unsealed.
CREATE VIEW withheld (item) AS
SELECT id FROM mail
WHERE verdict = 'sealed' OR (
    NOT by_owner AND EXISTS (SELECT 1 FROM mail AS other WHERE other.thread = mail.thread AND other.verdict = 'sealed')
);

-- The one predicate: a query that serves a model or the door reads this, and never `mail`.
CREATE VIEW readable_mail AS
SELECT * FROM mail
WHERE verdict = 'open' AND +folder IN ('inbox', 'sent', 'archive')
    AND NOT EXISTS (SELECT 1 FROM withheld WHERE item = mail.id);
