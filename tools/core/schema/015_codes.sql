-- Preferences, calendar roles and the kinds of secret were stored as English words. They become JSON values and codes.

UPDATE preferences SET value = iif(value = 'on', 'true', 'false')
WHERE name IN ('suggestions', 'routines', 'alert_context');
-- "15 min", "3 working days" or "off", which casts to 0. Lengths of time are in seconds.
UPDATE preferences SET value = CAST(value AS INTEGER) * 60 WHERE name IN ('buffer', 'alert_lead', 'travel_lead');
UPDATE preferences SET value = CAST(value AS INTEGER) WHERE name = 'nudge';
UPDATE preferences SET value = ltrim(value, '$') WHERE name = 'budget';
UPDATE preferences SET value = json_quote(iif(value = 'none', '', value)) WHERE name = 'signature';
-- "Mon, Tue", where Monday is 0.
UPDATE preferences SET value = (
    SELECT json_group_array(day.key) FROM json_each('["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]') AS day
    WHERE instr(preferences.value, day.value)
) WHERE name = 'working_days';
-- "12:30, 17:30" or "off". A time of day counts from midnight.
UPDATE preferences SET value = (
    SELECT json_group_array(substr(clock.value, 1, 2) * 3600 + substr(clock.value, 4, 2) * 60)
    FROM json_each('["' || replace(preferences.value, ', ', '", "') || '"]') AS clock
    WHERE clock.value != 'off'
) WHERE name IN ('brief', 'digests');
-- "22:00-07:00" or "off". A stretch that runs overnight ends past 24 hours.
UPDATE preferences SET value = iif(value = 'off', 'null', json_array(
    substr(value, 1, 2) * 3600 + substr(value, 4, 2) * 60,
    substr(value, 7, 2) * 3600 + substr(value, 10, 2) * 60 + iif(substr(value, 7) <= substr(value, 1, 5), 86400, 0)
)) WHERE name IN ('quiet', 'working_hours');

-- A card only runs if its steps match its fingerprint. Those that match now get a new one once their steps are rewritten.
CREATE TEMP VIEW plans (proposal, fingerprint) AS
SELECT proposal, fingerprint(json_group_array(json_array(tool, json(change))))
FROM (SELECT * FROM steps ORDER BY proposal, position) GROUP BY proposal;
CREATE TEMP TABLE intact AS SELECT id FROM proposals JOIN plans ON proposal = id AND plans.fingerprint = proposals.fingerprint;

-- Inside a JSON string a quote is escaped, so these patterns match members only, and never anyone's text.
UPDATE calendars SET chosen_role = 'show' WHERE chosen_role = 'show only';
UPDATE calendars SET info = replace(info, '"role":"show only"', '"role":"show"');
UPDATE buttons SET data = replace(data, '"role": "show only"', '"role": "show"') WHERE instr(data, 'show only');
UPDATE steps SET
    change = replace(change, '"role": "show only"', '"role": "show"'),
    outcome = replace(outcome, '"role":"show only"', '"role":"show"');
UPDATE steps SET change = replace(change, '"leak": "one of your configured secrets"', '"leak": "own_secret"');
UPDATE steps SET change = replace(change, '"leak": "a private key"', '"leak": "private_key"');
UPDATE steps SET change = replace(change, '"leak": "an API key"', '"leak": "api_key"');
UPDATE steps SET change = replace(change, '"leak": "a one-time code"', '"leak": "one_time_code"');
UPDATE steps SET change = replace(change, '"leak": "a long encoded string"', '"leak": "encoded"');

UPDATE proposals SET fingerprint = plans.fingerprint FROM plans WHERE proposal = id AND id IN intact;
DROP TABLE intact;
DROP VIEW plans;
