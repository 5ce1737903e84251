-- An empty condition holds for all mail. `thread` is a name in `mail_threads`, or a mail's id.
CREATE TABLE mail_rules (
    id INTEGER PRIMARY KEY,
    action TEXT NOT NULL,
    sender TEXT NOT NULL,
    subject TEXT NOT NULL,
    thread TEXT NOT NULL,
    label TEXT NOT NULL,
    UNIQUE (action, sender, subject, thread, label)
);

-- What rules did: each row has the proposal that tidied some mail, or the id of one that was muted.
CREATE TABLE mail_rule_acts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    proposal TEXT,
    muted TEXT,
    told INTEGER NOT NULL DEFAULT 0
);

-- The fingerprints of the senders for whom a rule has been offered.
CREATE TABLE mail_offers (sender TEXT PRIMARY KEY) WITHOUT ROWID;

-- The rules have yet to see it, and the action of the first that raised or hid it.
ALTER TABLE mail ADD COLUMN rules_due INTEGER NOT NULL DEFAULT 1;
ALTER TABLE mail ADD COLUMN ruled TEXT;
CREATE INDEX mail_rules_due ON mail (key) WHERE rules_due AND may_notify;
ALTER TABLE mail ADD COLUMN urgent INTEGER NOT NULL DEFAULT 0;
ALTER TABLE mail ADD COLUMN was_in_inbox INTEGER NOT NULL DEFAULT 0;
UPDATE mail SET was_in_inbox = 1 WHERE folder = 'inbox';
