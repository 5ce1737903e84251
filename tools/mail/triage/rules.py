"""What a mail asks of the owner, as far as rules can tell."""

import re
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from tools.core.outbox import links
from tools.core.text.i18n import tr
from tools.mail.letter import Head, Letter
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
        return Judgement(MailKind.BULK, tr("It went to a mailing list."), due)
    asks = _by_a_person(head) and _asks(text)
    if own and asks:
        return Judgement(MailKind.WAITING, tr("You asked something."), due)
    if own:
        return Judgement(MailKind.FYI, tr("You sent it."))
    urgent = deadline == day or _says_it_is_urgent(head)
    return _of_received_mail(asks and not _is_only_copied(owner, head), due, urgent)


def _of_received_mail(asks_the_owner: bool, due: str | None, urgent: bool) -> Judgement:
    if asks_the_owner:
        return Judgement(MailKind.NEEDS_REPLY, tr("It asks you something."), due, urgent)
    if due:
        return Judgement(MailKind.IMPORTANT, tr("It names a deadline."), due, urgent)
    if urgent:
        return Judgement(MailKind.IMPORTANT, tr("It is marked urgent."), due, urgent)
    return Judgement(MailKind.FYI, tr("It asks for nothing."))


def _by_a_person(head: Head) -> bool:
    return not (head.automatic or is_machine(head.sender.address))


def _says_it_is_urgent(head: Head) -> bool:
    return _by_a_person(head) and _URGENT.search(head.subject) is not None


def _asks(text: str) -> bool:
    """A question mark in a link asks nothing. Finding the links is slow, so that comes second."""
    return _ASKS.search(text) is not None and _ASKS.search(links.without_links(text)) is not None


def _is_only_copied(owner: str, head: Head) -> bool:
    return any(person.address == owner for person in head.cc)
