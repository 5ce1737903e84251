-- `reason` is in the owner's language. Until now that was English.
ALTER TABLE steps ADD COLUMN english_reason TEXT;
UPDATE steps SET english_reason = reason WHERE reason IS NOT NULL;
-- The code of the failure that ended the step.
ALTER TABLE steps ADD COLUMN code TEXT;
