"""How much mail goes between the owner and a person, and how soon the owner answers. No text is in any of it."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median

from tools.core.storage.db import Reader
from tools.mail import store
from tools.mail.store import Audience, Mail
from tools.mail.triage.unanswered import OWNERS_ANSWER

# Older mail is not mirrored whole.
PERIOD = store.WINDOW
# One answer is no habit.
FEWEST_ANSWERS = 2
SOON = timedelta(days=1)
# Of each sender, so many of the newest mails are looked at for the owner's answers.
_NEWEST = 50

# Every query here counts the mail `m` only if this holds. ?1 is the addresses, and ?2 the first key.
# +folder: go by the sender or the key.
_COUNTED = "m.key >= ?2 AND +m.folder != 'spam' AND m.copy_of IS NULL"
_THEIRS = "IN (SELECT value FROM json_each(?1))"
_FROM_THEM = f"{_COUNTED} AND NOT m.own AND m.sender {_THEIRS} AND m.doubt IS NOT 'fail'"
_TO_THEM = f"""{_COUNTED} AND m.own AND EXISTS (
    SELECT 1 FROM mail_texts, json_each('["$.to", "$.cc"]') AS header, json_each(head, header.value) AS person
    WHERE mail_texts.key = m.key AND json_extract(person.value, '$.address') {_THEIRS})"""


@dataclass(frozen=True)
class Counts:
    """Of the last `PERIOD`. For the owner alone, since hidden mail counts too."""

    received: int
    sent: int
    usual_wait: timedelta | None


async def of(db: Reader, addresses: Collection[str], now: datetime) -> Counts:
    values = json.dumps(list(addresses)), store.key_at(now - PERIOD)
    waits = await _waits(db, Audience.OWNER, addresses, now)
    return Counts(
        received=await db.value(f"SELECT count(*) FROM mail AS m WHERE {_FROM_THEM}", *values),
        sent=await db.value(f"SELECT count(*) FROM mail AS m WHERE {_TO_THEM}", *values),
        usual_wait=_usual([wait for each in waits.values() for wait in each]),
    )


async def newest(db: Reader, addresses: Collection[str]) -> Mail | None:
    """From them or to them, as the owner may see it."""
    keys = []
    for direction in (_FROM_THEM, _TO_THEM):
        sql = f"SELECT key FROM mail AS m WHERE {direction} ORDER BY key DESC LIMIT 1"
        keys += [key for (key,) in await db.all(sql, json.dumps(list(addresses)), 0)]
    found = await store.select_heads(db, Audience.OWNER, "key = ?", max(keys, default=None))
    return next(iter(found), None)


async def answered_soon(db: Reader, mails: Iterable[Mail], now: datetime) -> set[str]:
    """The ids of those whose known and verified sender the owner usually answers within a day.

    Only readable mail counts, since a model sees the order that follows from it.
    """
    trusted = [mail for mail in mails if mail.trusted]
    if not trusted:
        return set()
    waits = await _waits(db, Audience.MODEL, {mail.head.sender.address for mail in trusted}, now)
    soon = {sender for sender, each in waits.items() if (usual := _usual(each)) is not None and usual <= SOON}
    return {mail.id for mail in trusted if mail.head.sender.address in soon}


async def _waits(
    db: Reader, audience: Audience, addresses: Collection[str], now: datetime
) -> dict[str, list[timedelta]]:
    """By sender, the time between each of the owner's answers and the last mail of theirs before it."""
    # +later.key: look in the thread, and not through all later mail.
    rows = await db.all(
        f"""WITH numbered AS (
            SELECT key, row_number() OVER (PARTITION BY sender ORDER BY key DESC) AS number
            FROM {audience} AS m WHERE {_FROM_THEM} AND NOT m.automatic
        ), answered AS (
            SELECT sender, received_at, (
                SELECT min(later.received_at) FROM {audience} AS later
                WHERE later.thread = m.thread AND +later.key > m.key AND {OWNERS_ANSWER}
            ) AS answered_at
            FROM mail AS m WHERE key IN (SELECT key FROM numbered WHERE number <= {_NEWEST})
        )
        SELECT sender, answered_at - max(received_at) FROM answered GROUP BY sender, answered_at""",
        json.dumps(list(addresses)),
        store.key_at(now - PERIOD),
    )
    waits = defaultdict(list)
    for sender, seconds in rows:
        if seconds is not None:
            waits[sender].append(timedelta(seconds=max(seconds, 0)))
    return waits


def _usual(waits: Sequence[timedelta]) -> timedelta | None:
    if len(waits) < FEWEST_ANSWERS:
        return None
    return timedelta(seconds=median(wait.total_seconds() for wait in waits))
