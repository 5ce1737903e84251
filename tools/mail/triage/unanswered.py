"""Who owes whom an answer. For the owner, unchecked mail counts too, as the rules sorted it."""

import json
from datetime import datetime

from tools.core.storage.db import Reader, Tx, optional_instant
from tools.core.time.times import DAY
from tools.mail import identities, store
from tools.mail.letter import FORWARD_PREFIXES
from tools.mail.store import Audience, Mail, Verdict
from tools.mail.triage import bounces, senders, under_way
from tools.people.owner import OwnAddresses


def _of(mail: str, path: str) -> str:
    """SQL for a member of a mail's head."""
    return f"(SELECT json_extract(head, '$.{path}') FROM mail_texts WHERE key = {mail}.key)"


def _addresses(mail: str, header: str) -> str:
    return f"SELECT json_extract(value, '$.address') FROM json_each({_of(mail, header)})"


_SUBJECT = f"coalesce({_of('later', 'subject')}, '')"
_FORWARD_MARKS = ", ".join(f"'{prefix}:'" for prefix in FORWARD_PREFIXES)
# Mail apps keep a forward in its thread, but the sender has no answer by it.
_NO_FORWARD = f"lower(substr({_SUBJECT}, 1, instr({_SUBJECT}, ':'))) NOT IN ({_FORWARD_MARKS})"

_LATER_TO = _addresses("later", "to")
_WHERE_ANSWERS_GO = f"""SELECT m.sender UNION SELECT {_of("m", "list_address")}
    UNION SELECT {_of("m", "posted_by.address")} UNION {_addresses("m", "reply_to")}"""
_REPLIES_TO_IT = f"""{_of("later", "references[#-1]")} = {_of("m", "message_id")} AND EXISTS (
    SELECT * FROM ({_LATER_TO} UNION {_addresses("later", "cc")}) INTERSECT SELECT * FROM ({_WHERE_ANSWERS_GO}))"""
# Someone who is only in Cc of the answer to another's question has no answer by it.
_TO_THE_ASKER = f"""(m.sender IN ({_LATER_TO}) OR {_REPLIES_TO_IT}
    OR {_of("m", "bulk")} IS NULL AND {_of("m", "reply_to[0].address")} IN ({_LATER_TO}))"""
OWNERS_ANSWER = f"later.own AND NOT later.automatic AND {_NO_FORWARD} AND {_TO_THE_ASKER}"

# Anyone can name a thread, or forge a From.
GENUINE = (
    "NOT later.own AND NOT later.automatic AND +later.folder IS NOT 'spam'"
    f" AND {_of('later', 'authentication')} IS NOT 'fail'"
)
# What is written to a firm's desk is answered by someone there.
_DESKS = json.dumps(["info", "support", "help", "service", "sales", "office", "contact", "kontakt", "hello", "team"])
_FROM_THAT_DESK = f"""later.authentic AND EXISTS (
    SELECT 1 FROM json_each('{_DESKS}') AS desk
    WHERE desk.value || substr(later.sender, instr(later.sender, '@')) IN ({_addresses("m", "to")}))"""
THEIR_ANSWER = f"{GENUINE} AND (later.sender IN ({_addresses('m', 'to')}) OR {_FROM_THAT_DESK})"

# Of the owner's questions to one person in a thread, the last stands for all.
_CHASES = f"later.kind = m.kind AND {_of('m', 'to[0].address')} IN ({_LATER_TO})"

# A login mail that asks "Was this you?" is no question, but a known person's is one even with a password in it.
_LISTED = f"(verdict IN ('open', 'unchecked') OR verdict = 'sealed' AND (by_owner OR {senders.KNOWN}))"
_LIVE = (
    f"(key >= ? OR kept) AND {_LISTED} AND NOT dropped AND copy_of IS NULL"
    f" AND {under_way.IN_VIEW} AND NOT {under_way.BEING_ANSWERED}"
)


def later(condition: str, audience: Audience = Audience.OWNER) -> str:
    """SQL for whether the thread of the mail `m` has a later mail that meets `condition`."""
    # +later.key: look in the thread, and not through all later mail.
    in_thread = "later.thread = m.thread AND +later.key > m.key"
    return f"EXISTS (SELECT 1 FROM {audience} AS later WHERE {in_thread} AND {condition})"


async def _live(db: Reader, now: datetime, audience: Audience, condition: str) -> list[Mail]:
    return await store.select_heads(
        db, audience, f"{_LIVE} AND {condition} ORDER BY key", store.key_at(now - store.WINDOW)
    )


async def owed(db: Reader, now: datetime, audience: Audience = Audience.OWNER) -> list[Mail]:
    """What the owner has yet to answer, oldest first. Archiving a mail settles it."""
    # +folder: go by the kind.
    asks = "kind = 'needs_reply' AND +folder = 'inbox' AND invitation IS NOT 'in_calendar'"
    # A contact form writes from an address of the owner's too, but names its visitor.
    from_another = f"(+sender NOT IN (SELECT address FROM mail_accounts) OR {_of('m', 'reply_to')} IS NOT NULL)"
    return await _live(db, now, audience, f"{asks} AND {from_another} AND NOT {later(OWNERS_ANSWER, audience)}")


async def awaited(db: Reader, now: datetime, audience: Audience = Audience.OWNER) -> list[Mail]:
    """The owner's questions that nobody has answered, oldest first."""
    unanswered = f"NOT {later(_CHASES, audience)} AND NOT {later(THEIR_ANSWER, audience)}"
    mails = await _live(db, now, audience, f"kind = 'waiting' AND NOT automatic AND {unanswered}")
    missed = await bounces.missed_by_mail(db, now, audience)
    own = OwnAddresses(await identities.own_addresses(db) if mails else ())
    return [mail for mail in mails if _reached_another(mail, missed.get(mail.id, set()), own)]


def _reached_another(mail: Mail, missed: set[str], own: OwnAddresses) -> bool:
    return any(to.address not in own and to.address not in (mail.head.sender.address, *missed) for to in mail.head.to)


async def with_deadline(db: Reader, now: datetime, audience: Audience = Audience.OWNER) -> list[Mail]:
    """Unanswered mail in the inbox whose deadline was not before yesterday in any zone, or that is still unread."""
    is_live = f"(deadline >= '{now - 2 * DAY:%Y-%m-%d}' OR deadline IS NOT NULL AND unread AND may_notify)"
    # +folder: go by the kind.
    dated = f"kind IN ('needs_reply', 'important') AND +folder = 'inbox' AND {is_live}"
    unanswered = f"invitation IS NOT 'in_calendar' AND NOT {later(OWNERS_ANSWER, audience)}"
    return await _live(db, now, audience, f"{dated} AND {unanswered}")


async def keep_open_ones(tx: Tx) -> list[str]:
    """Let what is open stay so beyond the window, and return its ids. What no check has seen is only a guess."""
    mails = [*await owed(tx, tx.now), *await awaited(tx, tx.now), *await with_deadline(tx, tx.now)]
    for undelivered in await bounces.open_ones(tx, tx.now):
        mails += [undelivered.report, undelivered.sent]
    ids = [mail.id for mail in mails if mail.verdict != Verdict.UNCHECKED]
    is_open = "id IN (SELECT value FROM json_each(?1))"
    await tx.run(f"UPDATE mail SET kept = {is_open} WHERE kept != ({is_open})", json.dumps(ids))
    return ids


async def unnudged(db: Reader) -> dict[str, datetime | None]:
    """The checked questions that may get a nudge, with the end of any snooze."""
    sql = "SELECT id, snoozed_until FROM mail WHERE kind = 'waiting' AND verdict = 'open' AND NOT nudged"
    return {mail_id: optional_instant(until) for mail_id, until in await db.all(sql)}


async def note_nudged(tx: Tx, mail_id: str) -> None:
    await tx.run("UPDATE mail SET nudged = 1 WHERE id = ?", mail_id)


async def snooze(tx: Tx, mail_id: str, until: datetime) -> None:
    await tx.run(f"UPDATE mail SET nudged = 0, snoozed_until = ?2 WHERE {store.WITH_COPIES}", mail_id, until)


async def set_dropped(tx: Tx, mail_id: str, dropped: bool) -> None:
    await tx.run(f"UPDATE mail SET dropped = ?2 WHERE {store.WITH_COPIES}", mail_id, dropped)
