-- A file as the model gets it. It lasts only while its message waits or the conversation of its `turn` goes on.
-- `upload` is the channel's id for it, and `weight` its part of one request, in thousandths.
CREATE TABLE captures (
    input INTEGER PRIMARY KEY REFERENCES inbox ON DELETE CASCADE,
    upload TEXT NOT NULL,
    turn INTEGER,
    weight INTEGER NOT NULL,
    sources TEXT NOT NULL,
    text TEXT NOT NULL,
    media_type TEXT,
    media BLOB
);

-- What other people wrote in that message: forwards, contacts, places and the names of files.
ALTER TABLE history ADD COLUMN others TEXT NOT NULL DEFAULT '';
CREATE INDEX history_turn ON history (turn);

-- One row for each turn that has ended, under the turn's id.
CREATE VIRTUAL TABLE history_index USING fts5 (words, tokenize = 'unicode61');
INSERT INTO history_index (rowid, words)
SELECT turn, group_concat(gist, ' ') FROM history WHERE turn IN (SELECT id FROM turns WHERE NOT open) GROUP BY turn;
