-- An event as it was before a sync changed it, until the watch has compared the two. `bodies` lists its rows.
CREATE TABLE calendar_earlier (id TEXT PRIMARY KEY, calendar TEXT NOT NULL, bodies TEXT NOT NULL);

-- The latest change that someone else made to each meeting.
CREATE TABLE calendar_changes (
    meeting TEXT PRIMARY KEY,
    body TEXT NOT NULL,
    ends REAL NOT NULL,
    -- The message that tells of it. Null leaves it to a digest.
    message INTEGER,
    -- When the last message with a sound about this meeting was written.
    told_at REAL
);

-- An alert's own lead, by the provider's key of its event: for one slot, or from it on. 0 minutes mute it.
CREATE TABLE calendar_alert_leads (
    event TEXT NOT NULL,
    slot TEXT NOT NULL,
    onward INTEGER NOT NULL,
    minutes INTEGER NOT NULL,
    PRIMARY KEY (event, slot, onward)
);
