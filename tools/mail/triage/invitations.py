"""Mail that holds an invitation, and how far the owner has dealt with it."""

from enum import StrEnum

from tools.core.storage.db import Reader, Tx
from tools.mail import store
from tools.mail.letter import Authentication
from tools.mail.store import Audience, Mail
from tools.mail.triage import senders
from tools.people.likeness import domain_of, speaks_for

# The job that falls due when such a mail has come.
ARRIVED = "mail.invitation"


class InvitationState(StrEnum):
    OPEN = "open"
    # It is unanswered in a calendar, which then stands for it among the open items.
    IN_CALENDAR = "in_calendar"
    # Answered or past.
    SETTLED = "settled"


async def unsettled(db: Reader) -> list[Mail]:
    return await store.select_heads(db, Audience.OWNER, "invitation != 'settled' AND copy_of IS NULL")


async def still_open(db: Reader, mail_id: str) -> Mail | None:
    """The mail, if it holds an invitation that can be answered."""
    for mail in await store.select_heads(db, Audience.OWNER, "id = ? AND +invitation != 'settled'", mail_id):
        if mail.head.invitation and not mail.head.invitation.cancels:
            return mail
    return None


async def is_outdated(db: Reader, mail: Mail) -> bool:
    """Whether a newer version has come, or a cancellation, from someone with a say."""
    ours = mail.head.invitation
    assert ours is not None
    from_either = "structured AND (sender = ? OR substr(sender, instr(sender, '@') + 1) = ?)"
    sender = mail.head.sender.address
    for other in await store.select_heads(db, Audience.OWNER, from_either, sender, domain_of(ours.organizer)):
        theirs = other.head.invitation
        if theirs is None or theirs.uid != ours.uid or (theirs.sequence, other.key) <= (ours.sequence, mail.key):
            continue
        if other.head.sender.address == sender and other.suspicion == mail.suspicion:
            return True
        if other.head.authentication == Authentication.PASS and speaks_for(other.head.sender.address, ours.organizer):
            return True
    return False


async def note(tx: Tx, mail: Mail, state: InvitationState) -> None:
    await tx.run("UPDATE mail SET invitation = ? WHERE key = ?", state, mail.key)
    await senders.rank(tx, [mail.key])
