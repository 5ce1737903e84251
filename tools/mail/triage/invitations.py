"""Mail that holds an invitation, and how far the owner has dealt with it."""

from enum import StrEnum

from tools.core.storage.db import Reader, Tx
from tools.mail import store
from tools.mail.store import Audience, Mail
from tools.mail.triage import senders

# The job that falls due when such a mail has come.
ARRIVED = "mail.invitation"


class InvitationState(StrEnum):
    OPEN = "open"
    # It is unanswered in a calendar, which then stands for it among the open items.
    IN_CALENDAR = "in_calendar"
    # Answered or past.
    SETTLED = "settled"


async def unsettled(db: Reader) -> list[Mail]:
    return await store.select_heads(db, Audience.OWNER, "invitation != 'settled'")


async def is_outdated(db: Reader, mail: Mail) -> bool:
    """Whether its sender has since sent a newer version, or called it off."""
    assert mail.head.invitation is not None
    later = await store.select_heads(db, Audience.OWNER, "sender = ? AND +key > ?", mail.head.sender.address, mail.key)
    genuine = (each.head.invitation for each in later if each.suspicion == mail.suspicion)
    return any(invitation and invitation.uid == mail.head.invitation.uid for invitation in genuine)


async def note(tx: Tx, mail: Mail, state: InvitationState) -> None:
    await tx.run("UPDATE mail SET invitation = ? WHERE key = ?", state, mail.key)
    await senders.rank(tx, [mail.key])
