-- `file` is a document's bytes until it is sent. `source` is the holder whose reading the text came from.
ALTER TABLE outbox ADD COLUMN file BLOB;
ALTER TABLE outbox ADD COLUMN source TEXT;

-- By these a private message is known when it comes back as a forward that hides its origin.
CREATE TABLE private_texts (digest TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE sources (holder TEXT NOT NULL, item TEXT NOT NULL, at REAL NOT NULL, PRIMARY KEY (holder, item))
WITHOUT ROWID;

-- The share of the budget that paid for a call. The chat has none of its own.
ALTER TABLE spend ADD COLUMN share TEXT;
