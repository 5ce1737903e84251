-- `structured` mail carries data for programs, and the small model says of a `dated` one that it fixes a time.
-- One that is `considered` has had its chance of a suggestion.
ALTER TABLE mail ADD COLUMN structured INTEGER NOT NULL DEFAULT 0;
ALTER TABLE mail ADD COLUMN dated INTEGER NOT NULL DEFAULT 0;
ALTER TABLE mail ADD COLUMN considered INTEGER NOT NULL DEFAULT 0;
CREATE INDEX mail_promising ON mail (key) WHERE NOT considered AND (structured OR dated OR deadline IS NOT NULL);

-- A booking as its sender's latest mail has it. Its card is step `position` of `proposal`, and `event` is what stands
-- for it in the calendar, once that is known.
CREATE TABLE suggestions (
    id INTEGER PRIMARY KEY,
    sender TEXT NOT NULL,
    mail TEXT NOT NULL,
    booking TEXT NOT NULL,
    ends_at REAL NOT NULL,
    proposal TEXT,
    position INTEGER,
    event TEXT
);

CREATE TABLE suggested_deadlines (sender TEXT NOT NULL, day TEXT NOT NULL, PRIMARY KEY (sender, day)) WITHOUT ROWID;
