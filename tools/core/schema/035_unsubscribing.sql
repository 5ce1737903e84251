-- Each try at leaving a list, noted before its request goes out.
CREATE TABLE mail_departures (
    attempt TEXT PRIMARY KEY,
    -- The fingerprint of the address.
    sender TEXT NOT NULL,
    at REAL NOT NULL,
    -- A rule has been offered, since the sender kept writing.
    offered INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
