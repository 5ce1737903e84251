-- The versions of a note that only added to its end, or took such an addition back.
CREATE TABLE note_additions (
    note TEXT NOT NULL,
    version INTEGER NOT NULL,
    text TEXT NOT NULL,
    -- The ids of the files that it brought, as JSON.
    files TEXT NOT NULL,
    -- The version whose addition it took back.
    takes_back INTEGER,
    PRIMARY KEY (note, version)
) STRICT;

-- The owner left it out of the card that succeeds its own.
ALTER TABLE steps ADD COLUMN left_out INTEGER NOT NULL DEFAULT 0;
