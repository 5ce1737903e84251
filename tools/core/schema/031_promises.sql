-- What the small model says that a mail hands over, in a few words.
ALTER TABLE mail ADD COLUMN delivers TEXT NOT NULL DEFAULT '';
CREATE INDEX mail_delivers ON mail (key) WHERE delivers != '';

-- A promise outlasts its mail. Only mail with a key above `after` can close it.
CREATE TABLE promises (
    id TEXT PRIMARY KEY,
    status TEXT NOT NULL,
    mine INTEGER NOT NULL,
    address TEXT NOT NULL,
    who TEXT NOT NULL,
    what TEXT NOT NULL,
    due TEXT,
    made_at REAL NOT NULL,
    noted_at REAL NOT NULL,
    after INTEGER NOT NULL,
    standing INTEGER NOT NULL,
    mail TEXT,
    account TEXT,
    quote TEXT NOT NULL,
    asked INTEGER NOT NULL,
    nudged INTEGER NOT NULL,
    put_off_until REAL,
    closed_at REAL
);
CREATE INDEX promises_party ON promises (address, mine);
