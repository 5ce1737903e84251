"""Offering a rule, or to unsubscribe, for a sender whose mail the owner keeps archiving unread. Each gets one offer."""

import json
from collections.abc import Sequence

from tools.core.ids import fingerprint
from tools.core.outbox.message import Action, Message, in_rows
from tools.core.storage.db import Tx
from tools.core.text.i18n import tr
from tools.mail import store
from tools.mail.letter import Authentication
from tools.mail.mirror.mirrors import Mirrors
from tools.mail.read import views
from tools.mail.rules import store as rule_store
from tools.mail.store import Audience, Mail
from tools.mail.triage import senders
from tools.mail.write import access
from tools.mail.write.access import MailAccess

FEWEST_ARCHIVED = 3

# From here or in any mail app. What a provider's filter kept out of the inbox was not archived by the owner.
_PASSED_OVER = f"""folder = 'archive' AND unread AND was_in_inbox AND ruled IS NULL AND NOT own AND copy_of IS NULL
    AND doubt = '' AND sender LIKE '%@%' AND NOT {senders.KNOWN}
    AND NOT EXISTS (SELECT 1 FROM withheld WHERE item = m.id)
    AND account NOT IN (SELECT value FROM json_each(?1))"""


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
        """For the one whose mail is passed over most, of these senders or of all. It counts as made."""
        read_only = [
            await mirror.account.address(tx)
            for mirror in self._mirrors
            if await access.level(tx, mirror.account) == MailAccess.NONE
        ]
        condition = _PASSED_OVER
        values = [json.dumps(read_only)]
        if among is not None:
            condition += " AND sender IN (SELECT value FROM json_each(?2))"
            values.append(json.dumps(list(among)))
        counted = f"SELECT sender, count(*) AS number, max(key) FROM mail AS m WHERE {condition} GROUP BY sender"
        rules = await rule_store.standing(tx)
        for sender, number, newest in await tx.all(
            f"{counted} HAVING number >= {FEWEST_ARCHIVED} ORDER BY number DESC", *values
        ):
            if await tx.one("INSERT OR IGNORE INTO mail_offers VALUES (?) RETURNING 1", fingerprint(sender)):
                [mail] = await store.select_heads(tx, Audience.OWNER, "key = ?", newest)
                if not any(rule.fits(mail.head) and not rule.thread for rule in rules):
                    return _offer(mail, number)
        return None


def _offer(mail: Mail, number: int) -> Message:
    text = tr(
        "You have archived {number} mails from {sender} unread. Shall I always archive mail from that address?",
        number=number,
        sender=views.sender(mail),
    )
    buttons = [AlwaysArchive(sender=mail.head.sender.address).button(tr("Always archive"), once=True)]
    if mail.head.unsubscribe and mail.head.authentication == Authentication.PASS:
        buttons.append(LeaveList(id=mail.id).button(tr("Unsubscribe")))
    buttons.append(Decline().button(tr("No"), once=True))
    return Message(text, in_rows(buttons, 3), [mail.id], private=True, silent=True)
