CREATE TABLE calendars (
    id TEXT PRIMARY KEY,
    provider TEXT NOT NULL,
    -- Null while the provider does not list it. The row stays, to keep the owner's choice of role.
    account TEXT,
    info TEXT NOT NULL,
    chosen_role TEXT,
    -- The provider's own note of how far the copy has got.
    token TEXT,
    synced_at REAL,
    complete INTEGER NOT NULL DEFAULT 0
);

-- The local copy. A row is an event, a series or one changed occurrence (`slot`), and `resource` is the provider's
-- unit of storage. `starts` and `ends` bound all of its occurrences, in any zone.
CREATE TABLE calendar_events (
    calendar TEXT NOT NULL REFERENCES calendars ON DELETE CASCADE,
    resource TEXT NOT NULL,
    id TEXT NOT NULL,
    slot TEXT NOT NULL,
    sequence INTEGER NOT NULL,
    starts REAL NOT NULL,
    ends REAL NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX calendar_events_resource ON calendar_events (calendar, resource);
CREATE INDEX calendar_events_id ON calendar_events (id, slot, sequence);
CREATE INDEX calendar_events_time ON calendar_events (calendar, ends, starts);

-- What could not be read, by resource.
CREATE TABLE calendar_skipped (
    calendar TEXT NOT NULL REFERENCES calendars ON DELETE CASCADE,
    resource TEXT NOT NULL,
    reason TEXT NOT NULL
);
CREATE INDEX calendar_skipped_resource ON calendar_skipped (calendar, resource);

CREATE TABLE calendar_alerts (event TEXT NOT NULL, start REAL NOT NULL, at REAL NOT NULL, PRIMARY KEY (event, start));
