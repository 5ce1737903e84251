-- A mailbox, and how far its mirror has got. `address` is empty while nothing is mirrored, and `connection` names the
-- credentials under which that address was learnt. `report` is the message that shows the first load's progress.
CREATE TABLE mail_accounts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    address TEXT NOT NULL DEFAULT '',
    connection TEXT,
    checkpoint TEXT,
    report INTEGER,
    people_cursor TEXT
);
INSERT INTO mail_accounts VALUES (
    1,
    coalesce((SELECT value FROM marks WHERE name = 'mail.account'), ''),
    (SELECT nullif(value, '') FROM marks WHERE name = 'mail.link'),
    (SELECT nullif(value, '') FROM marks WHERE name = 'mail.token'),
    (SELECT nullif(value, '') FROM marks WHERE name = 'mail.report'),
    (SELECT nullif(value, '') FROM marks WHERE name = 'mail.people')
);

-- `account` is empty where one level holds for the whole area.
CREATE TABLE access_levels (area TEXT NOT NULL, account TEXT NOT NULL, level TEXT NOT NULL, PRIMARY KEY (area, account));
INSERT INTO access_levels SELECT 'mail', '1', value FROM marks WHERE name = 'mail.access';
INSERT INTO access_levels SELECT 'calendar', '', value FROM marks WHERE name = 'calendar.access';

DELETE FROM marks
WHERE name IN ('mail.account', 'mail.link', 'mail.token', 'mail.report', 'mail.people', 'mail.access', 'calendar.access');

UPDATE jobs SET key = '1' WHERE kind IN ('mail.sync', 'mail.backfill', 'mail.retry', 'mail.people', 'mail.prune');
UPDATE buttons SET data = json_set(data, '$.account', 1) WHERE action = 'mail.access';

-- A ref is one provider's name for a copy, so two accounts can have the same.
ALTER TABLE mail_places RENAME TO old_places;
-- With no `mail`, a place still waits to be fetched: the `eager` ones at once, then the highest `position` first.
-- `found_at` is set on one that no listing gave us.
CREATE TABLE mail_places (
    position INTEGER PRIMARY KEY,
    account INTEGER NOT NULL REFERENCES mail_accounts,
    ref TEXT NOT NULL,
    mail INTEGER REFERENCES mail ON DELETE CASCADE,
    folder TEXT NOT NULL,
    unread INTEGER NOT NULL,
    starred INTEGER NOT NULL,
    eager INTEGER NOT NULL DEFAULT 0,
    backfill INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    found_at REAL,
    UNIQUE (ref, account)
);
INSERT INTO mail_places
SELECT position, 1, ref, mail, folder, unread, starred, eager, backfill, failures, found_at FROM old_places;
DROP TABLE old_places;
CREATE INDEX mail_places_mail ON mail_places (mail, account, failures, eager DESC, position DESC);
CREATE INDEX mail_places_found ON mail_places (found_at) WHERE found_at IS NOT NULL;
