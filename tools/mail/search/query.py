"""Searching the mirror. Recent mail that has the words in its subject or sender comes first, then all by date."""

from dataclasses import dataclass, replace
from datetime import datetime

from tools.core.caller import Caller
from tools.core.errors import invalid
from tools.core.meaning.index import Candidates
from tools.core.storage.db import Reader, instant
from tools.core.text import fts
from tools.core.text.clean import is_address
from tools.core.text.i18n import tr
from tools.mail import store
from tools.mail.provider import Folder
from tools.mail.store import Audience
from tools.mail.triage import unanswered, under_way
from tools.mail.triage.rules import MailKind

# A tier, and a key within it. Unlike a score it stays the same when other mail comes, and says nothing of hidden mail.
Position = tuple[int, int]

_LAST_KEY = 2**62
_HAS_ATTACHMENT = "EXISTS (SELECT 1 FROM mail_texts WHERE key = m.key AND json_array_length(head, '$.attachments'))"


@dataclass(frozen=True)
class SearchFilter:
    words: str = ""
    sender: str = ""
    recipient: str = ""
    after: datetime | None = None
    before: datetime | None = None
    unread: bool | None = None
    folder: Folder | None = None
    kind: MailKind | None = None
    # The addresses of the mailboxes to search, in order. None is all.
    mailboxes: tuple[str, ...] | None = None
    has_attachment: bool | None = None

    def within(self, caller: Caller) -> "SearchFilter":
        """Confined to the mailboxes that the caller may use."""
        if caller.mailboxes is None:
            return self
        return replace(self, mailboxes=tuple(filter(caller.may_use, self.mailboxes or caller.mailboxes)))


@dataclass(frozen=True)
class ResultRange:
    """A part of the results. `horizon` is where recent mail ends."""

    wanted: SearchFilter
    horizon: datetime
    after: Position | None = None
    until: Position | None = None


async def matches(db: Reader, audience: Audience, result_range: ResultRange, limit: int) -> list[Position]:
    conditions, values = _filters(result_range.wanted, audience)
    if kind := result_range.wanted.kind:
        conditions.append("m.kind = ?")
        values.append(kind)
    return await _run(db, audience, result_range, conditions, values, limit)


def candidates(wanted: SearchFilter) -> Candidates:
    """For search by meaning: the readable mail that passes the filters, and that the words do not find."""
    conditions, values = _filters(wanted, Audience.MODEL)
    if wanted.kind:
        conditions.append("m.kind = ?")
        values.append(wanted.kind)
    # Without words there is one tier, wherever the horizon lies.
    [(people, lowest, above)] = _tiers(replace(wanted, words=""), instant(0))
    matching = "(SELECT rowid FROM mail_index WHERE mail_index MATCH ?)"
    if people:
        conditions.append(f"m.key IN {matching}")
        values.append(people)
    # Only readable mail has a vector, which the schema sees to. Asking the view of each would treble the time.
    conditions.append(f"(vector IS NOT NULL OR EXISTS (SELECT 1 FROM {Audience.MODEL} WHERE key = m.key))")
    source = "mail AS m LEFT JOIN mail_vectors USING (key)"
    sql = f"SELECT key, vector FROM {source} WHERE key >= ? AND key < ? AND key NOT IN {matching}"
    sql += f" AND {' AND '.join(conditions)} ORDER BY key DESC"
    return Candidates(sql, [lowest, above, fts.match(wanted.words), *values])


async def unchecked(db: Reader, result_range: ResultRange, which: str, limit: int) -> list[Position]:
    """What might match once it is checked. This says what to check and to tell the owner, and serves no model."""
    if not await db.one(f"SELECT 1 FROM mail AS m WHERE {which} LIMIT 1"):
        return []
    conditions, values = _filters(result_range.wanted, Audience.OWNER)
    if (kind := result_range.wanted.kind) and kind != MailKind.BULK:
        # +m.kind: `which` picks the index.
        conditions.append("m.own" if kind == MailKind.WAITING else "NOT m.own AND +m.kind != 'bulk'")
    return await _run(db, Audience.OWNER, result_range, [which, *conditions], values, limit)


def _filters(wanted: SearchFilter, audience: Audience) -> tuple[list[str], list[object]]:
    # +m.folder: go by the keys, newest first, so that the search ends at a full page.
    once, values = store.once_among(wanted.mailboxes)
    conditions = ["+m.folder != 'spam'", once]
    exact = wanted.sender.lower() if is_address(wanted.sender) else None
    for column, value in (("sender", exact), ("unread", wanted.unread), ("folder", wanted.folder)):
        if value is not None:
            conditions.append(f"m.{column} = ?")
            values.append(value)
    if wanted.has_attachment is not None:
        conditions.append(f"{_HAS_ATTACHMENT} = ?")
        values.append(wanted.has_attachment)
    if not (wanted.words or wanted.sender or wanted.recipient):
        # A snoozed mail is in no listing, but is found by whoever looks for it.
        conditions.append("m.asleep_until IS NULL")
    if wanted.kind == MailKind.NEEDS_REPLY:
        conditions.append("NOT " + unanswered.later(unanswered.OWNERS_ANSWER, audience))
        conditions.append(f"NOT {under_way.BEING_ANSWERED}")
    elif wanted.kind == MailKind.WAITING:
        conditions.append("NOT " + unanswered.later(unanswered.THEIR_ANSWER, audience))
    return conditions, values


def _tiers(wanted: SearchFilter, horizon: datetime) -> list[tuple[str | None, int, int]]:
    """For each tier: its FTS5 expression, its lowest key, and the key above its highest."""
    parts = []
    for column, text in (("", wanted.words), ("sender : ", wanted.sender), ("recipients : ", wanted.recipient)):
        if expression := fts.match(text):
            parts.append(column + expression)
        elif text:
            raise invalid(tr("Search for at least one letter or digit."))
    lowest = store.key_at(wanted.after) if wanted.after else -_LAST_KEY
    above = store.key_at(wanted.before) if wanted.before else _LAST_KEY
    whole = " AND ".join(parts) or None
    edge = store.key_at(horizon)
    if not wanted.words:
        return [(whole, lowest, above)]
    heading = f"{{subject sender}} : {parts[0]}"
    recent = max(lowest, edge)
    first = " AND ".join([heading, *parts[1:]])
    return [(first, recent, above), (f"({whole}) NOT {heading}", recent, above), (whole, lowest, min(above, edge))]


async def _run(
    db: Reader, audience: Audience, result_range: ResultRange, conditions: list[str], values: list[object], limit: int
) -> list[Position]:
    found: list[Position] = []
    tiers = _tiers(result_range.wanted, result_range.horizon)
    after = result_range.after or (0, _LAST_KEY)
    until = result_range.until or (len(tiers), -_LAST_KEY)
    for tier, (expression, lowest, above) in enumerate(tiers):
        if not after[0] <= tier <= until[0] or len(found) == limit:
            continue
        above = min(above, after[1]) if tier == after[0] else above
        lowest = max(lowest, until[1]) if tier == until[0] else lowest
        key = "m.key"
        source = f"{audience} AS m WHERE"
        matching = []
        if expression:
            # The index leads, and hands over its matches newest first, so the search ends at a full page.
            key = "mail_index.rowid"
            matching = [expression]
            source = f"mail_index CROSS JOIN {audience} AS m ON m.key = {key} WHERE mail_index MATCH ? AND"
        sql = f"SELECT {key} FROM {source} {key} >= ? AND {key} < ? AND {' AND '.join(conditions)}"
        rows = await db.all(f"{sql} ORDER BY {key} DESC LIMIT ?", *matching, lowest, above, *values, limit - len(found))
        found += [(tier, key) for (key,) in rows]
    return found
