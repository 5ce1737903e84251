-- A routine is a reminder whose text is a prompt. `failures` counts its failed runs in a row.
ALTER TABLE reminders ADD COLUMN routine INTEGER NOT NULL DEFAULT 0;
ALTER TABLE reminders ADD COLUMN failures INTEGER NOT NULL DEFAULT 0;
-- The answer that makes a reminder needless.
ALTER TABLE reminders ADD COLUMN unless TEXT;

-- Names the run of a routine that this conversation is. The chat's own have none.
ALTER TABLE conversations ADD COLUMN run TEXT;
CREATE UNIQUE INDEX conversations_run ON conversations (run) WHERE run IS NOT NULL;
CREATE INDEX turns_conversation ON turns (conversation);
