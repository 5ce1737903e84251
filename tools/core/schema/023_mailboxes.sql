-- Where its credentials are: 'gmail:<number of the token file>' or 'imap:<address>'. The next start names the first's.
ALTER TABLE mail_accounts ADD COLUMN source TEXT;
CREATE UNIQUE INDEX mail_accounts_source ON mail_accounts (source);
-- The owner has disconnected it, though its password is still in the settings.
ALTER TABLE mail_accounts ADD COLUMN switched_off INTEGER NOT NULL DEFAULT 0;

-- The copies of a mail that came to several mailboxes share a `copies` number. All but one are a `copy_of` that one.
ALTER TABLE mail ADD COLUMN copies INTEGER;
ALTER TABLE mail ADD COLUMN copy_of INTEGER;
CREATE INDEX mail_copies ON mail (copies) WHERE copies IS NOT NULL;

-- A Message-ID names the same thread in every mailbox. A provider's thread id is still its account's alone.
UPDATE OR IGNORE mail_threads SET name = substr(name, instr(name, ' ') + 1)
WHERE substr(name, instr(name, ' ') + 1) NOT LIKE 'provider:%';

-- From which mailbox the owner knows each of `mail_people`, and from which address they last wrote to them.
CREATE TABLE mail_contacted (
    address TEXT NOT NULL REFERENCES mail_people ON DELETE CASCADE,
    account TEXT NOT NULL,
    sent_from TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (address, account)
) WITHOUT ROWID;
INSERT INTO mail_contacted
SELECT address, account, sender, max(received_at)
FROM mail JOIN mail_texts USING (key), json_each(head, '$.to') AS recipient
JOIN mail_people ON address = json_extract(recipient.value, '$.address')
WHERE own AND folder = 'sent' GROUP BY address, account;
INSERT OR IGNORE INTO mail_contacted
SELECT mail_people.address, mail_accounts.address, '', last_at FROM mail_people, mail_accounts;

-- The addresses of the mailboxes that it may use. Null for one that was made before the first start, until that start.
ALTER TABLE door_tokens ADD COLUMN mailboxes TEXT;
UPDATE door_tokens SET mailboxes = (SELECT json_group_array(address) FROM mail_accounts WHERE address != '')
WHERE calendars IS NOT NULL AND EXISTS (SELECT 1 FROM calendars);
