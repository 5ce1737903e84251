"""Snoozed mail: putting it out of sight, and bringing it back. The mailbox is not changed."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job
from tools.core.outbox import outbox
from tools.core.outbox.message import Message, bold, lines
from tools.core.storage.db import Database, Reader, Tx, optional_instant
from tools.core.text.i18n import tr
from tools.core.time.zones import OwnerZone
from tools.mail import store
from tools.mail.inbox import order
from tools.mail.read import buttons, views
from tools.mail.read.buttons import ShownMail
from tools.mail.store import Audience, Mail
from tools.mail.triage import unanswered

JOB = "mail.wake"
# More than this come back as one list.
MOST_APART = 3
LISTED = 8

_ASLEEP = "key IN (SELECT key FROM mail WHERE asleep_until IS NOT NULL)"
# +folder: go by the few that are asleep.
_IN_THE_INBOX = f"{_ASLEEP} AND +folder = 'inbox' AND copy_of IS NULL"
_SINCE = "+later.key > m.asleep_after AND later.copy_of IS NULL"
_MOVED = unanswered.later(f"{_SINCE} AND {unanswered.GENUINE}")
_ANSWERED = f"kind = 'needs_reply' AND {unanswered.later(f'{_SINCE} AND {unanswered.OWNERS_ANSWER}')}"


async def put(tx: Tx, mail_id: str, until: datetime | None) -> None:
    """With None, it is back at once and without a message."""
    newest = "SELECT max(key) FROM mail AS other WHERE other.thread = mail.thread"
    # Kept, so that it is open when it is back, however old it is by then.
    changes = f"asleep_until = ?2, asleep_after = ({newest}), kept = 1"
    await tx.run(f"UPDATE mail SET {changes} WHERE {store.WITH_COPIES}", mail_id, until)
    await scheduler.put(tx, JOB, "", tx.now)


async def ids(db: Reader) -> list[str]:
    return [mail_id for (mail_id,) in await db.all(f"SELECT id FROM mail WHERE {_ASLEEP}")]


async def count(db: Reader) -> int:
    return int(await db.value(f"SELECT count(*) FROM mail WHERE {_IN_THE_INBOX}"))


async def page(db: Reader, start: int, size: int) -> list[Mail]:
    """Those that come back soonest first."""
    condition = f"{_IN_THE_INBOX} ORDER BY asleep_until, key LIMIT ? OFFSET ?"
    return await store.select_heads(db, Audience.OWNER, condition, size, start)


async def note_arrivals(tx: Tx, keys: Collection[int]) -> None:
    threads = "SELECT thread FROM mail WHERE key IN (SELECT value FROM json_each(?))"
    if await tx.one(f"SELECT 1 FROM mail WHERE {_ASLEEP} AND +thread IN ({threads})", json.dumps(list(keys))):
        await scheduler.put(tx, JOB, "", tx.now)


async def on_job(db: Database, zone: OwnerZone, job: Job) -> None:
    """A mail that is in no folder sleeps on, since its mailbox may be loading anew."""
    async with db.write() as tx:
        is_due = f"{_ASLEEP} AND (asleep_until <= ? OR {_MOVED})"
        due = await store.select_heads(tx, Audience.OWNER, is_due, tx.now)
        # What the owner has archived or answered meanwhile needs no word.
        waiting = f"{is_due} AND +folder = 'inbox' AND copy_of IS NULL AND (NOT ({_ANSWERED}) OR {_MOVED})"
        back = await store.select_heads(tx, Audience.OWNER, f"{waiting} ORDER BY key DESC", tx.now)
        await tx.run_many("UPDATE mail SET asleep_until = NULL, kept = 1 WHERE key = ?", [(each.key,) for each in due])
        await _tell(tx, back, await zone.get(tx))
        upcoming = await tx.value("SELECT min(asleep_until) FROM mail WHERE asleep_until > ?", tx.now)
        if at := optional_instant(upcoming):
            await scheduler.put(tx, JOB, "", at)


async def _tell(tx: Tx, mails: Sequence[Mail], zone: ZoneInfo) -> None:
    by_line: dict[object, list[Mail]] = {}
    for mail in mails:
        by_line.setdefault(order.voice(mail), []).append(mail)
    if len(by_line) <= MOST_APART:
        for number, line in enumerate(by_line.values()):
            await outbox.send(tx, replace(await _notice(tx, line), silent=number > 0))
        return
    title = tr("💤 Back from snooze")
    if len(mails) > LISTED:
        title = tr("💤 Back from snooze, the first {shown} of {total}. /inbox has all", shown=LISTED, total=len(mails))
    await outbox.send(tx, views.listing(title, [_awake(mail) for mail in mails[:LISTED]], zone, [], []))


def _awake(mail: Mail) -> Mail:
    return replace(mail, asleep_until=None)


async def _notice(tx: Tx, line: Sequence[Mail]) -> Message:
    mail, *beside = line
    shown = ShownMail(_awake(mail), await store.is_withheld(tx, mail.id), beside)
    keyboard = buttons.under_notice(shown)
    heading = tr("💤 Back from snooze")
    news = None
    if newer := await _newer(tx, mail):
        if mail.asleep_until and mail.asleep_until > tx.now:
            # Translators: a snoozed mail is back before its time, because someone has written in its thread.
            heading = tr("💤 Back early, since its thread has moved")
        news = tr("New: {mail}", mail=views.wanted(newer))
        keyboard[0].append(buttons.ReadMail(id=newer.id).button(tr("Read the new one")))
    text = lines(bold(heading), *map(views.wanted, line[:LISTED]), views.mailbox_line(mail), views.warning(mail), news)
    return Message(text, keyboard, [mail.id], private=True)


async def _newer(db: Reader, mail: Mail) -> Mail | None:
    """The newest mail that has come in its thread while it was snoozed."""
    in_its_thread = "mail AS m JOIN mail AS later ON later.thread = m.thread"
    newest = f"SELECT max(later.key) FROM {in_its_thread} WHERE m.key = ? AND {_SINCE} AND {unanswered.GENUINE}"
    found = await store.select_heads(db, Audience.OWNER, "key = ?", await db.value(newest, mail.key))
    return next(iter(found), None)
