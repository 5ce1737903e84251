-- The values that the sealing rules were unsure of. They are blanked in the whole thread, since a reply may quote them.
CREATE TABLE mail_blanks (
    key INTEGER NOT NULL REFERENCES mail ON DELETE CASCADE,
    value TEXT NOT NULL,
    PRIMARY KEY (key, value)
) WITHOUT ROWID;
ALTER TABLE mail ADD COLUMN blanked INTEGER NOT NULL DEFAULT 0;
CREATE INDEX mail_blanked ON mail (thread) WHERE blanked;

-- The text of a mail's attachments, once they have passed the rules. `files_due` is the tries left to read them.
CREATE TABLE mail_file_texts (
    key INTEGER PRIMARY KEY REFERENCES mail ON DELETE CASCADE,
    text TEXT NOT NULL
);
ALTER TABLE mail ADD COLUMN files_due INTEGER NOT NULL DEFAULT 0;
CREATE INDEX mail_files_due ON mail (key) WHERE files_due;

-- Mail that was not judged by its shape, and was indexed without the parts of its compound words.
CREATE TABLE mail_to_reindex (key INTEGER PRIMARY KEY REFERENCES mail_texts ON DELETE CASCADE);

INSERT INTO mail_to_reindex SELECT key FROM mail_texts;
UPDATE mail SET files_due = 20 WHERE key IN (SELECT key FROM mail_texts WHERE json_array_length(head, '$.attachments'));
