-- A conversation's prompt is stored in our own form, and no longer as one provider's request.
UPDATE conversations SET prompt = json_object(
    'model', json_extract(prompt, '$.model'),
    'system', json_extract(prompt, '$.system[0].text'),
    'tools', json_extract(prompt, '$.tools')
) WHERE prompt != '';

-- The door answers for its tokens itself.
DROP VIEW barred;
