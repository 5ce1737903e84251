-- The addresses from which an account can send, where its provider lists them.
CREATE TABLE mail_identities (
    account INTEGER NOT NULL REFERENCES mail_accounts,
    address TEXT NOT NULL,
    name TEXT NOT NULL,
    is_default INTEGER NOT NULL,
    UNIQUE (account, address)
);

-- Signed mail, winmail.dat and reactions now have other text and attachments, so they are fetched and checked again.
CREATE TEMP TABLE reread AS
SELECT DISTINCT mail_texts.key FROM mail_texts JOIN mail_places ON mail_places.mail = mail_texts.key
WHERE ref NOT LIKE 'own:%' AND folder != 'spam' AND EXISTS (
    SELECT 1 FROM json_each(head, '$.attachments')
    WHERE json_extract(value, '$.media_type') LIKE 'application/%pkcs7-%'
        OR json_extract(value, '$.media_type') IN (
            'application/ms-tnef', 'application/vnd.ms-tnef', 'application/pgp-signature',
            'text/vnd.google.email-reaction+json'
        )
        OR lower(json_extract(value, '$.name')) IN ('winmail.dat', 'smime.p7m')
);
UPDATE mail_places SET mail = NULL, backfill = 1 WHERE mail IN reread;
UPDATE mail SET folder = NULL, verdict = iif(verdict = 'open' AND NOT by_owner, 'unchecked', verdict) WHERE key IN reread;
DROP TABLE reread;
