-- What a source of contacts keeps in one piece: a file, a card on a server, a person at Google. `tag` changes with it.
-- `flaws` lists what could not be read in it, and `dropped` says that the owner wants to hear no more of that.
CREATE TABLE contact_items (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL,
    name TEXT NOT NULL,
    tag TEXT NOT NULL,
    flaws TEXT,
    dropped INTEGER NOT NULL DEFAULT 0,
    read_at REAL NOT NULL,
    UNIQUE (source, name)
);
CREATE INDEX contact_items_flawed ON contact_items (id) WHERE flaws IS NOT NULL;

-- One row a card. `folded` is its words as they are searched, `name_key` its name in any order, `birthday` like 02-29.
CREATE TABLE contacts (
    id INTEGER PRIMARY KEY,
    item INTEGER NOT NULL REFERENCES contact_items ON DELETE CASCADE,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL,
    folded TEXT NOT NULL,
    birthday TEXT,
    body TEXT NOT NULL
);
CREATE INDEX contacts_item ON contacts (item);
CREATE INDEX contacts_name ON contacts (name_key);
CREATE INDEX contacts_birthday ON contacts (birthday) WHERE birthday IS NOT NULL;

CREATE TABLE contact_addresses (
    address TEXT NOT NULL,
    contact INTEGER NOT NULL REFERENCES contacts ON DELETE CASCADE,
    PRIMARY KEY (address, contact)
) WITHOUT ROWID;
CREATE INDEX contact_addresses_contact ON contact_addresses (contact);
