-- Only ever added to: it is each note's history and, in the order of `seq`, the change log. A `deleted` version is a
-- tombstone. `was_path` is where the note stood before, and NULL if it stood nowhere.
CREATE TABLE note_versions (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    version INTEGER NOT NULL,
    path TEXT NOT NULL,
    was_path TEXT,
    deleted INTEGER NOT NULL,
    outside INTEGER NOT NULL,
    created_at REAL NOT NULL,
    updated_at REAL NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (id, version)
);

-- Each note's current version. `file` is its path as a Markdown file, and NULL while it is deleted.
CREATE TABLE notes (id TEXT PRIMARY KEY, seq INTEGER NOT NULL REFERENCES note_versions, file TEXT UNIQUE) WITHOUT ROWID;
CREATE INDEX notes_deleted ON notes (seq) WHERE file IS NULL;

-- Every version but tombstones, by `seq`, so that later pages of a search keep the order of its first.
CREATE VIRTUAL TABLE note_index USING fts5 (title, body, folders, content = '', columnsize = 0, tokenize = 'unicode61');

-- A file as it was last imported: from which folder, under which exact name, and with which content.
CREATE TABLE note_imports (
    file TEXT PRIMARY KEY,
    id TEXT NOT NULL REFERENCES notes,
    folder BLOB NOT NULL,
    name TEXT NOT NULL,
    digest TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE facts (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, text TEXT NOT NULL UNIQUE);
