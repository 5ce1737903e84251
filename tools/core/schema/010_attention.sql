-- The owner was away when it was written, so quiet hours hold it.
ALTER TABLE outbox ADD COLUMN unasked INTEGER NOT NULL DEFAULT 0;

ALTER TABLE mail ADD COLUMN digested INTEGER NOT NULL DEFAULT 0;

-- For a mail that asks for something: whether the owner has dropped it or was nudged, and when a snooze ends.
ALTER TABLE mail ADD COLUMN dropped INTEGER NOT NULL DEFAULT 0;
ALTER TABLE mail ADD COLUMN nudged INTEGER NOT NULL DEFAULT 0;
ALTER TABLE mail ADD COLUMN snoozed_until REAL;
