-- `successor` is the card that took its place. `scheduled` says that `run_at` is a time that the card named.
-- `first_run_at` keeps what `run_at` was before the owner asked for another try.
ALTER TABLE proposals ADD COLUMN successor TEXT;
ALTER TABLE proposals ADD COLUMN first_run_at REAL;
ALTER TABLE proposals ADD COLUMN scheduled INTEGER NOT NULL DEFAULT 0;

-- Bytes that came through the chat: files that the owner attached to a card, and mail that they sent as a file.
CREATE TABLE mail_files (id TEXT PRIMARY KEY, content BLOB NOT NULL);

-- Mail that the provider has accepted. `raw` waits here until a copy is in Sent.
CREATE TABLE mail_sent (marker TEXT PRIMARY KEY, at REAL NOT NULL, refused TEXT NOT NULL, raw BLOB);
