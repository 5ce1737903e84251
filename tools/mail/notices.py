"""Telling the owner of new mail at once: a VIP's, an urgent one, a bounce, or one that could not be read."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from tools.core.open_items.item import DropItems
from tools.core.outbox import outbox, quiet_hours
from tools.core.outbox.message import Message, lines
from tools.core.storage import app_state
from tools.core.storage.db import AMONG, Tx
from tools.core.text.i18n import tr
from tools.mail import store
from tools.mail.read import buttons, views
from tools.mail.read.buttons import ShownMail
from tools.mail.store import PUSHED_WITHIN, Audience, Mail, Verdict
from tools.mail.triage import bounces, senders
from tools.mail.triage.rules import MailKind
from tools.mail.triage.senders import SenderRule

# Anyone can call their mail urgent.
STRANGERS_AN_HOUR = 5
ONE_STRANGER_AN_HOUR = 2
ONE_KNOWN_AN_HOUR = 5
# A notice this soon after another is added to it, which makes no second sound.
BURST = timedelta(minutes=2)
LISTED = 8


# +folder: go by the range of keys.
_UNTOLD = """may_notify AND notified_at IS NULL AND NOT digested AND unread AND copy_of IS NULL
    AND asleep_until IS NULL AND +folder = 'inbox' AND key >= ?"""
_BURST = "mail.burst"
_HELD_BURST = "mail.burst.held"


class _Burst(BaseModel, frozen=True, defer_build=True):
    message: int
    began: datetime
    keys: list[int]


async def push(
    tx: Tx, keys: Sequence[int], urgent: Collection[int], zone: ZoneInfo, raised: Collection[int] = ()
) -> None:
    """A rule of the owner's treats the mail in `raised` as a VIP's."""
    new = f"key {AMONG} AND {_UNTOLD}", json.dumps(list(keys)), store.key_at(tx.now - PUSHED_WITHIN)
    for mail in await store.select_heads(tx, Audience.OWNER, *new):
        rule = await senders.rule_for(tx, mail.head.sender.address)
        is_vip = rule == SenderRule.VIP and mail.trusted
        is_vip |= mail.key in raised and rule != SenderRule.MUTE
        is_urgent = mail.key in urgent and mail.verdict == Verdict.OPEN and mail.kind != MailKind.BULK
        if undelivered := await bounces.told_by(tx, mail):
            await _tell_once(tx, mail, _bounce_notice(undelivered))
        elif mail.verdict == Verdict.SKIPPED and not is_vip:
            await _tell_once(tx, mail, _unreadable_notice(mail))
        elif is_vip or (is_urgent and not mail.suspicion and await _has_room(tx, mail)):
            await _note_told(tx, mail)
            shown = ShownMail(mail, withheld=await store.is_withheld(tx, mail.id))
            await _notify(tx, mail, replace(views.notice(shown, is_vip=is_vip), urgent=is_vip), zone)


async def _tell_once(tx: Tx, mail: Mail, notice: Message) -> None:
    """What goes past the cap is left to the digest."""
    if await _has_room(tx, mail):
        await _note_told(tx, mail)
        await outbox.send(tx, notice)


async def _note_told(tx: Tx, mail: Mail) -> None:
    await tx.run("UPDATE mail SET notified_at = ? WHERE key = ?", tx.now, mail.key)


def _bounce_notice(undelivered: bounces.Undelivered) -> Message:
    text = lines(f"⚠️ {undelivered.sentence}", views.title(undelivered.sent))
    drop = DropItems(source=views.ITEM_SOURCE, ids=[undelivered.report.id]).button(tr("Drop"), once=True)
    return Message(text, [[buttons.send_again(undelivered), drop]], [undelivered.sent.id], private=True)


def _unreadable_notice(mail: Mail) -> Message:
    text = tr("⚠️ I could not read a mail, so open it in your mail app.")
    return Message(lines(text, views.title(mail), mail.shown_reason), items=[mail.id], private=True, silent=True)


async def _notify(tx: Tx, mail: Mail, alone: Message, zone: ZoneInfo) -> None:
    """Send the notice, or add the mail to the last one. All that quiet hours hold is one notice."""
    held = not alone.urgent and await quiet_hours.is_away(tx) and await quiet_hours.quiet_until(tx, tx.now, zone)
    state_key = _HELD_BURST if held else _BURST
    stored = await app_state.get(tx, state_key)
    last = _Burst.model_validate_json(stored) if stored else None
    if last and await _goes_on(tx, last, held=bool(held)):
        burst = last.model_copy(update={"keys": [*last.keys, mail.key]})
        mails = await store.load_all(tx, Audience.OWNER, burst.keys[:LISTED])
        await outbox.edit(tx, burst.message, _listing(mails, len(burst.keys), zone))
    else:
        burst = _Burst(message=await outbox.send(tx, alone), began=tx.now, keys=[mail.key])
    await app_state.put(tx, state_key, burst.model_dump_json())


async def end_burst(tx: Tx, message: int) -> None:
    """The message is about to show something else, so no later mail may be added to it."""
    for state_key in (_BURST, _HELD_BURST):
        stored = await app_state.get(tx, state_key)
        if stored and _Burst.model_validate_json(stored).message == message:
            await app_state.put(tx, state_key, "")


async def _goes_on(tx: Tx, burst: _Burst, *, held: bool) -> bool:
    is_waiting = await outbox.is_waiting(tx, burst.message)
    if held:
        return is_waiting
    return tx.now - burst.began < BURST and (is_waiting or await outbox.newest(tx) == burst.message)


async def _has_room(tx: Tx, mail: Mail) -> bool:
    """Each sender has a cap, and strangers share another, so none of them can crowd out a known person."""
    told = await store.select_heads(
        tx, Audience.OWNER, "notified_at > ? AND copy_of IS NULL", tx.now - timedelta(hours=1)
    )
    theirs = [each for each in told if each.party == mail.party]
    if mail.known and not mail.suspicion:
        return len(theirs) < ONE_KNOWN_AN_HOUR
    return len(theirs) < ONE_STRANGER_AN_HOUR and len([each for each in told if not each.known]) < STRANGERS_AN_HOUR


def _listing(mails: list[Mail], total: int, zone: ZoneInfo) -> Message:
    title = tr("📬 New mail")
    if total > len(mails):
        title = tr("📬 New mail, the first {shown} of {total}. /inbox has all", shown=len(mails), total=total)
    return views.listing(title, mails, zone, [], [])
