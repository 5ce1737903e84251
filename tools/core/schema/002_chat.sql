CREATE TABLE inbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    ref TEXT,
    body TEXT NOT NULL,
    received_at REAL NOT NULL,
    state TEXT NOT NULL DEFAULT 'waiting',
    crashes INTEGER NOT NULL DEFAULT 0,
    turn INTEGER
);
CREATE INDEX inbox_waiting ON inbox (id) WHERE state = 'waiting';
CREATE INDEX inbox_ref ON inbox (ref);

-- `prompt` is the model, system prompt and tool list, frozen for the conversation's life.
CREATE TABLE conversations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    prompt TEXT NOT NULL,
    open INTEGER NOT NULL DEFAULT 1,
    size INTEGER NOT NULL DEFAULT 0,
    last_at REAL NOT NULL
);

CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations,
    progress TEXT NOT NULL,
    open INTEGER NOT NULL DEFAULT 1
);
CREATE INDEX turns_open ON turns (id) WHERE open;

-- `body` is a message as the model gets it, and `gist` its line in a later summary.
CREATE TABLE history (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations,
    turn INTEGER NOT NULL REFERENCES turns,
    at REAL NOT NULL,
    body TEXT NOT NULL,
    gist TEXT NOT NULL
);
CREATE INDEX history_conversation ON history (conversation, id);

CREATE TABLE spend (at REAL NOT NULL, model TEXT NOT NULL, usage TEXT NOT NULL, usd REAL NOT NULL);
CREATE INDEX spend_at ON spend (at, usd);
