CREATE TABLE reminders (
    id TEXT PRIMARY KEY,
    text TEXT NOT NULL,
    status TEXT NOT NULL,
    schedule TEXT NOT NULL,
    next_at REAL,
    snoozed_until REAL,
    version INTEGER NOT NULL
);
CREATE INDEX reminders_status ON reminders (status);
