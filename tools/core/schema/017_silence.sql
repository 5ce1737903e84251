-- Readings of outside bytes that began and did not end. `key` names the function and the bytes' hash.
CREATE TABLE reader_attempts (key TEXT PRIMARY KEY, attempts INTEGER NOT NULL, at REAL NOT NULL) WITHOUT ROWID;

CREATE INDEX sources_item ON sources (item);

-- The open items that a brief, a digest or /open has named.
CREATE TABLE told_items (id TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;

-- Why its sender may not be who they seem, and whom they resemble. Empty is no doubt, and NULL is not judged yet.
ALTER TABLE mail ADD COLUMN doubt TEXT;
ALTER TABLE mail ADD COLUMN resembles TEXT NOT NULL DEFAULT '';
CREATE INDEX mail_unjudged ON mail (key) WHERE doubt IS NULL;
-- When the owner first wrote to them, as far as is known.
ALTER TABLE mail_people ADD COLUMN first_at REAL NOT NULL DEFAULT 0;
UPDATE mail_people SET first_at = min(named_at, last_at);
INSERT INTO jobs (kind, key, due_at) SELECT 'mail.judge_again', '', 0 FROM mail_people LIMIT 1;
-- Look-alikes of which the owner has said that they are genuine.
CREATE TABLE mail_trusted (address TEXT PRIMARY KEY) WITHOUT ROWID;
-- It is not meant for the owner in particular, so a known sender does not make it important.
ALTER TABLE mail ADD COLUMN aside INTEGER NOT NULL DEFAULT 0;
-- The small model's line on what it wants.
ALTER TABLE mail ADD COLUMN summary TEXT NOT NULL DEFAULT '';
-- It may be an open item, and then stays one whatever its age.
ALTER TABLE mail ADD COLUMN kept INTEGER NOT NULL DEFAULT 0;
ALTER TABLE mail ADD COLUMN bounce INTEGER NOT NULL DEFAULT 0;
CREATE INDEX mail_bounce ON mail (key) WHERE bounce;
-- For a mail with an invitation: 'open', 'in_calendar' or 'settled'.
ALTER TABLE mail ADD COLUMN invitation TEXT;
CREATE INDEX mail_invitation ON mail (key) WHERE invitation != 'settled';
UPDATE mail SET deadline = NULL WHERE judged IN ('fyi', 'bulk');

-- When it last rang without being done since, and where it came from if not from the owner alone.
ALTER TABLE reminders ADD COLUMN rang_at REAL;
ALTER TABLE reminders ADD COLUMN origin TEXT;

-- A card without a message is no open item. Those that lapsed long before the upgrade do not come back.
UPDATE proposals SET message = NULL
WHERE state IN ('expired', 'failed') AND created_at < (SELECT max(at) FROM outbox) - 7 * 86400;

-- The cards that were suggested from mail, by their sender.
CREATE TABLE suggestion_cards (proposal TEXT PRIMARY KEY, sender TEXT NOT NULL, at REAL NOT NULL) WITHOUT ROWID;
-- An event that only looked like a booking is not its sender's to change.
UPDATE suggestions SET event = NULL WHERE proposal IS NULL;

-- The clashes and invitations that the owner wants left as they are.
CREATE TABLE calendar_dropped (id TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;
-- Events are read again, for their organizers and login secrets.
UPDATE calendars SET token = NULL;

-- The brief is now on by default. Whoever was asked about it keeps what they have.
INSERT OR IGNORE INTO preferences SELECT 'brief', '[]' FROM marks WHERE name = 'brief_offered';
