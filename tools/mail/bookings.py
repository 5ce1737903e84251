"""Mail that may hold a booking or a bill, and mail that belongs to an event. All of it is readable and verified."""

import json
import re
from collections.abc import Sequence
from functools import partial

from tools.core.reader.safe_reader import SafeReader
from tools.core.storage.db import Database, Tx
from tools.core.text import fts
from tools.mail import store
from tools.mail.content.structured import Structured
from tools.mail.mirror.mirrors import Mirrors
from tools.mail.store import Audience, Mail
from tools.mail.triage import unanswered, under_way
from tools.mail.triage.blank_files import blanked_data
from tools.mail.triage.model_check import MOST_FAILED_CHECKS

# The check takes the newest mail first, but a change must not overtake its booking, nor an answer its question.
# Each +earlier: find the earlier mail by its sender or thread.
_PROMISING = f"""NOT considered AND (structured OR dated OR deadline IS NOT NULL) AND key >= ?1
    AND key > ?3 AND authentic AND NOT own AND doubt = '' AND copy_of IS NULL
    AND sender NOT IN (SELECT address FROM mail_senders WHERE rule = 'mute')
    AND NOT EXISTS (
        SELECT 1 FROM mail AS earlier
        WHERE (earlier.sender = m.sender AND earlier.authentic OR earlier.thread = m.thread AND earlier.own)
            AND +earlier.key BETWEEN ?1 AND m.key AND +earlier.folder != 'spam'
            AND +earlier.verdict = 'unchecked' AND earlier.failed_checks < {MOST_FAILED_CHECKS}
            AND NOT EXISTS (SELECT 1 FROM withheld WHERE item = earlier.id)
    ) ORDER BY key LIMIT ?2"""

# How calendars begin the subjects of their notices, some of which hold no calendar file.
_NOTICE = re.compile(
    r"(?:(?:updated )?invitation|accepted|declined|tentative(?:ly accepted)?|cancell?ed(?: event)?|new event"
    r"|notification)(?: with note)?:",
    re.IGNORECASE,
)
_LOOKED_AT = 30


def is_calendar_notice(mail: Mail) -> bool:
    """An invitation, an answer to one or a calendar's reminder. It says no more than the event does."""
    head = mail.head
    has_file = any(each.media_type == "text/calendar" or each.name.endswith(".ics") for each in head.attachments)
    is_from_calendar = head.sender.address.startswith("calendar-notification@")
    return bool(head.invitation or has_file or is_from_calendar or _NOTICE.match(head.subject))


class Bookings:
    def __init__(self, db: Database, mirrors: Mirrors, reader: SafeReader) -> None:
        self._reader = reader
        self._db = db
        self._mirrors = mirrors

    async def promising(self, after: int, limit: int) -> list[Mail]:
        """Oldest first, from above the key `after`. The first load is left out."""
        since = store.key_at(self._db.clock.now() - store.RECENT)
        return await store.select(self._db.read, Audience.MODEL, _PROMISING, since, limit, after)

    async def note_considered(self, tx: Tx, mail: Mail) -> None:
        await tx.run("UPDATE mail SET considered = 1 WHERE key = ?", mail.key)

    async def evidence(self, mail: Mail) -> tuple[bool, bool]:
        """Whether it has structured data, and whether the small model saw a time fixed in it."""
        [(has_data, is_dated)] = await self._db.read.all("SELECT structured, dated FROM mail WHERE key = ?", mail.key)
        return has_data, is_dated

    async def structured(self, mail: Mail) -> Structured:
        raw = await self._mirrors.raw(mail)
        return await self._reader.read(partial(blanked_data, raw, mail.blanks), raw)

    async def answered(self, mail: Mail) -> Mail | None:
        """The owner's last mail to its sender in that thread."""
        # +key: go by the thread, and not through all earlier mail.
        condition = "thread = ? AND own AND +key < ? ORDER BY key DESC LIMIT 5"
        own = await store.select(self._db.read, Audience.MODEL, condition, mail.thread, mail.key)
        return next((each for each in own if mail.head.sender.address in (to.address for to in each.head.to)), None)

    async def by_id(self, mail_id: str) -> Mail | None:
        return next(iter(await store.select(self._db.read, Audience.MODEL, "id = ?", mail_id)), None)

    async def about(self, words: Sequence[str], guests: Sequence[str]) -> Mail | None:
        """The newest mail with all the words in its subject, or with one of them and a guest as its sender."""
        if not (terms := [term for word in words if (term := fts.match(word))]):
            return None
        senders = " OR ".join(term for guest in guests[:10] if (term := fts.match(guest)))
        expression = f"subject : ({' AND '.join(terms)})"
        if senders:
            expression += f" OR (subject : ({' OR '.join(terms)}) AND sender : ({senders}))"
        matches = "SELECT rowid FROM mail_index WHERE mail_index MATCH ? ORDER BY rowid DESC LIMIT 200"
        # +kind: go by the keys that matched.
        condition = f"key IN ({matches}) AND (authentic OR own) AND doubt = '' AND +kind != 'bulk'"
        return await self._newest(condition, expression)

    async def newest_unanswered(self, senders: Sequence[str]) -> Mail | None:
        """Of their mail of the last days that matters and is still in the inbox."""
        # +kind, +folder: go by the senders.
        condition = (
            "sender IN (SELECT value FROM json_each(?)) AND key >= ? AND authentic AND doubt = '' AND NOT own"
            " AND +kind IN ('needs_reply', 'important') AND +folder = 'inbox' AND NOT dropped AND NOT automatic"
            f" AND {under_way.IN_VIEW} AND NOT {unanswered.later(unanswered.OWNERS_ANSWER)}"
        )
        return await self._newest(condition, json.dumps(senders), store.key_at(self._db.clock.now() - store.RECENT))

    async def names_of(self, addresses: Sequence[str]) -> list[str]:
        """As the owner's mail knows them."""
        sql = "SELECT name FROM mail_people WHERE name != '' AND address IN (SELECT value FROM json_each(?))"
        return [name for (name,) in await self._db.read.all(sql, json.dumps(addresses))]

    async def _newest(self, condition: str, *values: object) -> Mail | None:
        newest = f"{condition} ORDER BY key DESC LIMIT {_LOOKED_AT}"
        mails = await store.select_heads(self._db.read, Audience.MODEL, newest, *values)
        return next((mail for mail in mails if not is_calendar_notice(mail)), None)
