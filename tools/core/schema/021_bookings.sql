-- Whether the owner has been asked if it blocks their time. Shared calendars from before are asked about too.
ALTER TABLE calendars ADD COLUMN asked INTEGER NOT NULL DEFAULT 0;
