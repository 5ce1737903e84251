"""Offering a rule, once, for a sender whose mail is archived unread, or who still writes after an unsubscribe."""

import json
from collections.abc import Sequence
from datetime import timedelta

from tools.core.ids import fingerprint
from tools.core.outbox.message import Action, Message, in_rows
from tools.core.storage.db import Tx, instant
from tools.core.text.i18n import ntr, tr
from tools.mail import store
from tools.mail.letter import Authentication
from tools.mail.mirror.mirrors import Mirrors
from tools.mail.read import views
from tools.mail.rules import departures
from tools.mail.rules import store as rule_store
from tools.mail.store import Audience, Mail
from tools.mail.triage import senders
from tools.mail.write import access
from tools.mail.write.access import MailAccess

FEWEST_ARCHIVED = 3
# A list may take this long to stop.
GRACE = timedelta(days=3)

# What a provider's filter kept out of the inbox has not troubled the owner.
_RULABLE = f"""was_in_inbox AND ruled IS NULL AND NOT own AND copy_of IS NULL
    AND doubt = '' AND sender LIKE '%@%' AND NOT {senders.KNOWN}
    AND NOT EXISTS (SELECT 1 FROM withheld WHERE item = m.id)
    AND account NOT IN (SELECT value FROM json_each(?1))"""
# From here or in any mail app.
_PASSED_OVER = "folder = 'archive' AND unread"


class AlwaysArchive(Action):
    action = "mail.offer_rule"
    sender: str


class LeaveList(Action):
    action = "mail.offer_unsubscribe"
    id: str


class Decline(Action):
    action = "mail.offer_no"


class Offers:
    def __init__(self, mirrors: Mirrors) -> None:
        self._mirrors = mirrors

    async def next(self, tx: Tx, among: Sequence[str] | None = None) -> Message | None:
        """For one of these senders, or of all. It counts as made."""
        read_only = [
            await mirror.account.address(tx)
            for mirror in self._mirrors
            if await access.level(tx, mirror.account) == MailAccess.NONE
        ]
        condition = _RULABLE
        values = [json.dumps(read_only)]
        if among is not None:
            condition += " AND sender IN (SELECT value FROM json_each(?2))"
            values.append(json.dumps(list(among)))
        return await _still_writing(tx, condition, values) or await _most_passed_over(tx, condition, values)


async def _still_writing(tx: Tx, condition: str, values: Sequence[str]) -> Message | None:
    left = await departures.watched(tx)
    if not left:
        return None
    latest = f"""SELECT sender, max(received_at), key FROM {Audience.MODEL} AS m
        WHERE {condition} AND received_at > ?{len(values) + 1} GROUP BY sender"""
    for sender, received_at, key in await tx.all(latest, *values, min(left.values()) + GRACE):
        left_at = left.get(fingerprint(sender))
        if left_at is None or instant(received_at) <= left_at + GRACE:
            continue
        await departures.note_offer(tx, sender)
        await _note_offer(tx, sender)
        if mail := await _unless_ruled(tx, key):
            reason = ntr(
                "{sender} still writes, {n} day after you asked to unsubscribe.",
                "{sender} still writes, {n} days after you asked to unsubscribe.",
                (instant(received_at) - left_at).days,
                sender=views.sender(mail),
            )
            return _offer(mail, reason, may_leave=False)
    return None


async def _most_passed_over(tx: Tx, condition: str, values: Sequence[str]) -> Message | None:
    counted = f"""SELECT sender, count(*) AS number, max(key) FROM mail AS m WHERE {_PASSED_OVER} AND {condition}
        GROUP BY sender HAVING number >= {FEWEST_ARCHIVED} ORDER BY number DESC"""
    for sender, number, newest in await tx.all(counted, *values):
        if await departures.has_left(tx, sender):
            continue
        if await _note_offer(tx, sender) and (mail := await _unless_ruled(tx, newest)):
            reason = ntr(
                "You have archived {n} mail from {sender} unread.",
                "You have archived {n} mails from {sender} unread.",
                number,
                sender=views.sender(mail),
            )
            may_leave = bool(mail.head.unsubscribe) and mail.head.authentication == Authentication.PASS
            return _offer(mail, reason, may_leave=may_leave)
    return None


async def _note_offer(tx: Tx, sender: str) -> bool:
    """False if the sender has had one."""
    return await tx.one("INSERT OR IGNORE INTO mail_offers VALUES (?) RETURNING 1", fingerprint(sender)) is not None


async def _unless_ruled(tx: Tx, key: int) -> Mail | None:
    [mail] = await store.select_heads(tx, Audience.OWNER, "key = ?", key)
    if any(rule.fits(mail.head) and not rule.thread for rule in await rule_store.standing(tx)):
        return None
    return mail


def _offer(mail: Mail, reason: str, *, may_leave: bool) -> Message:
    text = tr("{reason} Shall I always archive mail from that address?", reason=reason)
    buttons = [AlwaysArchive(sender=mail.head.sender.address).button(tr("Always archive"), once=True)]
    if may_leave:
        buttons.append(LeaveList(id=mail.id).button(tr("Unsubscribe")))
    buttons.append(Decline().button(tr("No"), once=True))
    return Message(text, in_rows(buttons, 3), [mail.id], private=True, silent=True)
