"""What a mail asks of the owner, as far as rules can tell."""

import re
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from tools.core.outbox import links
from tools.mail.letter import Letter
from tools.mail.triage.deadlines import find_deadline

# What a mail wants is said near its top.
_READ = 6000
_NO_REPLY = re.compile(r"no.?reply|do.?not.?reply|mailer-daemon|^(?:postmaster|notifications?|newsletters?|bounces?)\b")
_ASKS = re.compile(r"[?？؟]|\b(?:let me know|please (?:confirm|reply|respond|send|advise|sign|review)|rsvp)\b", re.I)
_URGENT = re.compile(r"\b(?:urgent|asap|dringend|urgente)\b|срочно|至急|紧急|緊急|긴급", re.IGNORECASE)


class MailKind(StrEnum):
    NEEDS_REPLY = "needs_reply"
    IMPORTANT = "important"
    FYI = "fyi"
    BULK = "bulk"
    # The owner's own mail that asks for something.
    WAITING = "waiting"


@dataclass(frozen=True)
class Judgement:
    kind: MailKind
    reason: str
    # An ISO date, perhaps with a time.
    deadline: str | None = None
    urgent: bool = False


def is_machine(address: str) -> bool:
    return _NO_REPLY.search(address.partition("@")[0]) is not None


def by_rules(letter: Letter, *, own: bool, owner: str, day: date) -> Judgement:
    """`day` is the day of its receipt, from which "tomorrow" counts."""
    head = letter.head
    text = f"{head.subject}\n{letter.text[:_READ]}"
    deadline = find_deadline(text, day)
    due = deadline.isoformat() if deadline else None
    if head.bulk and not own:
        return Judgement(MailKind.BULK, "It went to a mailing list.", due)
    by_person = not (head.automatic or is_machine(head.sender.address))
    asks = by_person and _ASKS.search(text) is not None and _ASKS.search(links.without_links(text)) is not None
    if own:
        return (
            Judgement(MailKind.WAITING, "You asked something.", due)
            if asks
            else Judgement(MailKind.FYI, "You sent it.")
        )
    urgent = deadline == day or (by_person and _URGENT.search(head.subject) is not None)
    only_copied = any(person.address == owner for person in head.cc)
    if asks and not only_copied:
        return Judgement(MailKind.NEEDS_REPLY, "It asks you something.", due, urgent)
    if deadline or urgent:
        return Judgement(
            MailKind.IMPORTANT, "It names a deadline." if deadline else "It is marked urgent.", due, urgent
        )
    return Judgement(MailKind.FYI, "It asks for nothing.")
