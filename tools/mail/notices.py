"""Telling the owner of new mail, once: at once if it is a VIP's or urgent today, else in a silent digest."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from tools.core import daily
from tools.core.outbox import outbox, quiet_hours
from tools.core.outbox.message import Message
from tools.core.storage import app_state
from tools.core.storage.db import Tx
from tools.core.text.i18n import deferred, tr
from tools.mail import store
from tools.mail.letter import Authentication
from tools.mail.read import views
from tools.mail.store import PUSHED_WITHIN, Audience, Mail, Verdict
from tools.mail.triage import senders, unanswered
from tools.mail.triage.rules import MailKind
from tools.mail.triage.senders import SenderRule

# Anyone can call their mail urgent.
URGENT_AN_HOUR = 5
# A notice this soon after another is added to it, which makes no second sound.
BURST = timedelta(minutes=2)
LISTED = 8
# Mail that is unchecked for less than this is just being checked.
CHECKED_WITHIN = timedelta(minutes=5)
DIGESTS = daily.times_of_day(
    "digests", deferred("Mail digests"), "12:30, 17:30", ["off", "12:30, 17:30", "09:00, 15:00"]
)

# +folder: go by the range of keys.
_UNTOLD = "may_notify AND notified_at IS NULL AND NOT digested AND unread AND +folder = 'inbox' AND key >= ?"
_COUNTED = "mail.digest.counted"
_AMONG = "key IN (SELECT value FROM json_each(?))"


class _Burst(BaseModel, frozen=True, defer_build=True):
    message: int
    began: datetime
    keys: list[int]


async def push(tx: Tx, keys: Sequence[int], urgent: Collection[int], zone: ZoneInfo) -> None:
    new = f"{_AMONG} AND {_UNTOLD}", json.dumps(list(keys)), store.key_at(tx.now - PUSHED_WITHIN)
    for mail in await store.select(tx, Audience.OWNER, *new):
        rule = await senders.rule_for(tx, mail.head.sender.address)
        checked = mail.head.authentication
        is_vip = rule == SenderRule.VIP and checked == Authentication.PASS
        is_urgent = mail.key in urgent and mail.verdict == Verdict.OPEN and mail.kind != MailKind.BULK
        if is_vip or (is_urgent and checked != Authentication.FAIL and await _has_room(tx)):
            await tx.run("UPDATE mail SET notified_at = ? WHERE key = ?", tx.now, mail.key)
            await _notify(tx, mail, replace(views.notice(mail, rule, zone, is_vip=is_vip), urgent=is_vip), zone)


async def _notify(tx: Tx, mail: Mail, alone: Message, zone: ZoneInfo) -> None:
    """Send the notice, or add the mail to the last one. All that quiet hours hold is one notice."""
    held = not alone.urgent and await quiet_hours.is_away(tx) and await quiet_hours.quiet_until(tx, tx.now, zone)
    state_key = "mail.burst.held" if held else "mail.burst"
    stored = await app_state.get(tx, state_key)
    last = _Burst.model_validate_json(stored) if stored else None
    if last and await _goes_on(tx, last, held=bool(held)):
        burst = last.model_copy(update={"keys": [*last.keys, mail.key]})
        mails = await store.load_all(tx, Audience.OWNER, burst.keys[:LISTED])
        await outbox.edit(tx, burst.message, _listing(tr("New mail"), mails, len(burst.keys), zone))
    else:
        burst = _Burst(message=await outbox.send(tx, alone), began=tx.now, keys=[mail.key])
    await app_state.put(tx, state_key, burst.model_dump_json())


async def _goes_on(tx: Tx, burst: _Burst, *, held: bool) -> bool:
    is_waiting = await outbox.is_waiting(tx, burst.message)
    if held:
        return is_waiting
    return tx.now - burst.began < BURST and (is_waiting or await outbox.newest(tx) == burst.message)


async def _has_room(tx: Tx) -> bool:
    vips = "SELECT address FROM mail_senders WHERE rule = 'vip'"
    sql = f"SELECT count(*) FROM mail WHERE notified_at > ? AND sender NOT IN ({vips})"
    return bool(await tx.value(sql, tx.now - timedelta(hours=1)) < URGENT_AN_HOUR)


async def digest(zone: ZoneInfo) -> daily.Composer:
    return partial(_digest, zone)


async def _digest(zone: ZoneInfo, tx: Tx, _: datetime) -> Message | None:
    """Unread mail that matters and that nothing has told of yet. Unchecked mail is counted once, and waits.

    It never expires, since no later digest would list its mail.
    """
    since = store.key_at(tx.now - store.RECENT)
    matters = f"(kind = 'important' OR kind = 'needs_reply' AND NOT {unanswered.later(unanswered.BY_OWNER)})"
    sql = f"SELECT key FROM mail AS m WHERE {_UNTOLD} AND verdict = 'open' AND {matters}"
    keys = [
        key
        for (key,) in await tx.all(f"{sql} ORDER BY kind = 'needs_reply' DESC, judged = 'important' DESC, key", since)
    ]
    counted = int(await app_state.get(tx, _COUNTED) or 0)
    until = store.key_at(tx.now - CHECKED_WITHIN)
    sql = f"SELECT count(*) FROM mail WHERE {_UNTOLD} AND verdict = 'unchecked' AND key < ?"
    if unchecked := await tx.value(sql, max(since, counted), until):
        await app_state.put(tx, _COUNTED, str(until))
    if not (keys or unchecked):
        return None
    await tx.run(f"UPDATE mail SET digested = 1 WHERE {_AMONG}", json.dumps(keys))
    mails = await store.load_all(tx, Audience.OWNER, keys[:LISTED])
    notes = [views.not_checked(unchecked)] if unchecked else []
    return replace(_listing(tr("Mail digest"), mails, len(keys), zone, notes), silent=True)


def _listing(title: str, mails: list[Mail], total: int, zone: ZoneInfo, notes: Sequence[str] = ()) -> Message:
    if total > len(mails):
        title = tr("{title}, the first {shown} of {total}. /inbox has all", title=title, shown=len(mails), total=total)
    return views.listing(f"📬 {title}", mails, zone, notes, [])
