-- For search by meaning. A vector tells much of its text, so it goes in the transaction that hides or changes that text.
CREATE TABLE mail_vectors (key INTEGER PRIMARY KEY REFERENCES mail_texts ON DELETE CASCADE, vector BLOB NOT NULL);
CREATE TABLE note_vectors (seq INTEGER PRIMARY KEY REFERENCES note_versions ON DELETE CASCADE, vector BLOB NOT NULL);

CREATE TRIGGER note_vector_outdated AFTER UPDATE OF seq ON notes BEGIN
    DELETE FROM note_vectors WHERE seq = old.seq;
END;

CREATE TRIGGER mail_vector_unreadable AFTER UPDATE OF verdict, folder ON mail
WHEN new.verdict != 'open' OR new.folder IS NULL OR new.folder NOT IN ('inbox', 'sent', 'archive') BEGIN
    DELETE FROM mail_vectors WHERE key = new.key;
END;

-- A seal hides its whole thread, also one that it joins later.
CREATE TRIGGER mail_vectors_sealed AFTER UPDATE OF verdict, by_owner, thread ON mail
WHEN EXISTS (SELECT 1 FROM mail WHERE thread = new.thread AND verdict = 'sealed') BEGIN
    DELETE FROM mail_vectors WHERE key IN (
        SELECT key FROM mail WHERE thread = new.thread AND (+verdict = 'sealed' OR NOT by_owner)
    );
END;

CREATE TRIGGER mail_vectors_sealed_on_arrival AFTER INSERT ON mail WHEN new.verdict = 'sealed' BEGIN
    DELETE FROM mail_vectors WHERE key IN (SELECT key FROM mail WHERE thread = new.thread AND NOT by_owner);
END;

-- A blank holds for its whole thread too. These vectors are made again, from the text without the value.
CREATE TRIGGER mail_vectors_blanked AFTER INSERT ON mail_blanks BEGIN
    DELETE FROM mail_vectors WHERE key IN (
        SELECT key FROM mail WHERE thread = (SELECT thread FROM mail WHERE key = new.key)
    );
END;

CREATE TRIGGER mail_vectors_among_blanks AFTER UPDATE OF verdict, by_owner, thread ON mail
WHEN (new.thread != old.thread OR new.by_owner OR old.by_owner)
    AND EXISTS (SELECT 1 FROM mail WHERE thread = new.thread AND blanked) BEGIN
    DELETE FROM mail_vectors WHERE key IN (SELECT key FROM mail WHERE thread = new.thread);
END;

-- How many days of the mailbox have been listed. When the owner asks for more, it is listed anew.
ALTER TABLE mail_accounts ADD COLUMN listed_days INTEGER NOT NULL DEFAULT 30;
