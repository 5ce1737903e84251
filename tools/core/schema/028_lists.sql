ALTER TABLE reminders ADD COLUMN list TEXT;
ALTER TABLE reminders ADD COLUMN insist_minutes INTEGER;
-- The ring that it is insisting on.
ALTER TABLE reminders ADD COLUMN insisting TEXT;
-- Its latest times, and what became of each.
ALTER TABLE reminders ADD COLUMN log TEXT NOT NULL DEFAULT '[]';
-- NULL until the owner has said.
ALTER TABLE reminders ADD COLUMN travels INTEGER;

UPDATE reminders SET log = json_array(json_object('due', rang_at, 'rang_at', rang_at)) WHERE rang_at IS NOT NULL;
