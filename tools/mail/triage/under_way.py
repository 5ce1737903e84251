"""Mail that an approved card is about to settle. It counts as settled from the tap, and again as open if that fails.

These conditions on the mail `m` read the stored changes of mail_compose and mail_organize.
"""

_APPROVED = "FROM proposals CROSS JOIN steps ON proposal = proposals.id"
_TO_RUN = "proposals.state IN ('approved', 'running') AND steps.state IN ('waiting', 'running', 'again')"

_GOES_TO_THE_ASKER = """EXISTS (
    SELECT 1 FROM json_each(change, '$.to') WHERE json_extract(value, '$.address') IN (
        parent.sender,
        json_extract(change, '$.parent.sender.address'),
        json_extract(change, '$.parent.reply_to[0].address'),
        json_extract(change, '$.parent.list_address')
    )
)"""
_IS_A_REPLY = """tool = 'mail_compose' AND choice = 'send'
    AND NOT json_extract(change, '$.forward') AND NOT json_extract(change, '$.unsubscribes')"""

# A reply settles what that person had written in the thread when its card was made. +: go by the thread.
BEING_ANSWERED = f"""m.key IN (
    SELECT asked.key {_APPROVED}
    CROSS JOIN mail AS parent ON parent.id = json_extract(change, '$.parent.id')
    CROSS JOIN mail AS asked ON asked.thread = parent.thread AND +asked.sender = parent.sender
        AND +asked.key <= json_extract(change, '$.parent.newest')
    WHERE {_TO_RUN} AND {_IS_A_REPLY} AND {_GOES_TO_THE_ASKER}
)"""

BEING_PUT_AWAY = f"""m.id IN (
    SELECT json_extract(change, '$.mail') {_APPROVED} WHERE {_TO_RUN} AND tool = 'mail_organize'
        AND json_extract(change, '$.tidying.action') IN ('archive', 'trash', 'spam')
)"""

# The mail is neither snoozed nor on its way out of the inbox.
IN_VIEW = f"m.asleep_until IS NULL AND NOT {BEING_PUT_AWAY}"
