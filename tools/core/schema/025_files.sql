-- Files that the owner sent. One that no note keeps is found until `listed_until`, and erased 30 days after `needed_at`.
CREATE TABLE files (
    key INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    media_type TEXT NOT NULL,
    size INTEGER NOT NULL,
    caption TEXT NOT NULL,
    album TEXT,
    sent_at REAL NOT NULL,
    listed_until REAL NOT NULL,
    needed_at REAL NOT NULL
);
CREATE INDEX files_album ON files (album) WHERE album IS NOT NULL;

-- Apart, since SQLite writes a whole row anew for any change to it. A file that holds a credential has no row here.
CREATE TABLE file_contents (key INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE, content BLOB NOT NULL);

-- `keeper` is the id of a note.
CREATE TABLE file_keepers (file TEXT NOT NULL REFERENCES files (id), keeper TEXT NOT NULL, PRIMARY KEY (file, keeper))
WITHOUT ROWID;
CREATE INDEX file_keepers_keeper ON file_keepers (keeper);

-- By `key`: the name, the caption and the text.
CREATE VIRTUAL TABLE file_index USING fts5 (words, tokenize = 'unicode61');

-- The files that were kept with a note in that version, as a JSON list.
ALTER TABLE note_versions ADD COLUMN files TEXT NOT NULL DEFAULT '[]';
