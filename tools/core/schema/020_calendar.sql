-- Between which instants something that could not be read may lie. 9e999 is infinity.
ALTER TABLE calendar_skipped ADD COLUMN starts REAL NOT NULL DEFAULT -9e999;
ALTER TABLE calendar_skipped ADD COLUMN ends REAL NOT NULL DEFAULT 9e999;

-- Events are read again: files in parts, and Google's for their zones and for whose they are.
UPDATE calendars SET token = NULL;
