-- A snoozed mail comes back at `asleep_until`, or once its thread has a mail whose key is above `asleep_after`.
ALTER TABLE mail ADD COLUMN asleep_until REAL;
ALTER TABLE mail ADD COLUMN asleep_after INTEGER;
CREATE INDEX mail_asleep ON mail (asleep_until) WHERE asleep_until IS NOT NULL;
