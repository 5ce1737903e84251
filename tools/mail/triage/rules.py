"""What a mail asks of the owner, as far as rules can tell."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum

from tools.core.outbox import links
from tools.core.text.i18n import deferred
from tools.mail.content.history import above_quotation
from tools.mail.letter import Head, Letter
from tools.mail.triage.deadlines import find_deadline
from tools.people.owner import OwnAddresses

# What a mail wants is said near its top.
_READ = 6000
_NO_REPLY = re.compile(r"no.?reply|do.?not.?reply|mailer-daemon|^(?:postmaster|notifications?|newsletters?|bounces?)\b")
_ASKS = re.compile(r"[?？؟]|\b(?:let me know|please (?:confirm|reply|respond|send|advise|sign|review)|rsvp)\b", re.I)
# A question to a list that any of its readers may be the one to answer.
_ASKS_THE_READER = re.compile(
    r"\b(?:you|(?:any|some)(?:one|body)|who|du|ihr|euch|jemand|wer|alguien|quién|podéis|puedes|кто|вы|вас)\b"
    r"[^.!?\n]{0,200}\n?[^.!?\n]{0,200}\?",
    re.IGNORECASE,
)
_URGENT = re.compile(r"\b(?:urgent|asap|dringend|urgente)\b|срочно|至急|紧急|緊急|긴급", re.IGNORECASE)

# In the subject of a mail to a list: what changes the reader's plans, unless it is about a sale.
_DISRUPTION = re.compile(
    r"\b(?:cancell?ed|postponed|rescheduled|delayed|closed|closes|closing|closure|evacuat\w+|strike"
    r"|(?:gate|schedule|time|room) change)\b",
    re.IGNORECASE,
)
_SALE = re.compile(r"\b(?:sale|offers?|deals?|discount|off|save|shop|entries|registration|survey)\b|%", re.IGNORECASE)
_SOON = re.compile(r"\b(?:today|tonight|tomorrow|this (?:morning|afternoon|evening)|flight|train)\b", re.IGNORECASE)
# A sentence in which the sender speaks of their own work. Its date binds them, and not the reader.
_SENDERS_OWN = re.compile(
    r"\b(?:(?:i|s?he)(?:['’]ll| will| ha(?:ve|s) to| needs? to| should| plans? to| hopes? to| aims? to)"
    r"|we(?:['’]ll| will) (?:send|have|get|deliver|ship|reply)|my (?:\w+ ){0,2}(?:deadline|is due))\b"
    r"(?![^.!?\n]{0,80}\b(?:need|your|please|unless)\b)[^.!?\n]*",
    re.IGNORECASE,
)
_LIST_FOOTER = re.compile(r"\n(?:--|_{5,})\n")
# Like "+1" or "Thanks, all".
_LONGEST_NOD = 25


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
    # It is stored, so a sentence of ours is in English. `Mail.shown_reason` translates it.
    reason: str
    # An ISO date, perhaps with a time.
    deadline: str | None = None
    urgent: bool = False
    # It is not meant for the owner in particular.
    aside: bool = False


def is_machine(address: str) -> bool:
    return _NO_REPLY.search(address.partition("@")[0]) is not None


def by_rules(letter: Letter, *, own: bool, owner: str, day: date, aliases: Collection[str] = ()) -> Judgement:
    """`day` is the day of its receipt, from which "tomorrow" counts. `aliases` are the owner's other addresses."""
    head = letter.head
    text = f"{head.subject}\n{above_quotation(letter.text[:_READ], head.subject)}"
    if own:
        return _of_own_mail(head, text, day)
    mine = OwnAddresses([owner, *aliases, *head.delivered_to])
    is_addressed = any(person.address in mine for person in head.to)
    if head.author.address in mine and not is_addressed and (head.list_address or not head.reply_to):
        return Judgement(MailKind.FYI, deferred("It is a copy of a mail from your address."), aside=True)
    # On a list where people write, one can be asked by name like anywhere else.
    if head.bulk and not (head.list_address and is_addressed):
        return _of_list_mail(head, text)

    is_copied = not is_addressed and any(person.address in mine for person in head.cc)
    deadline = None if is_copied else find_deadline(_SENDERS_OWN.sub("", text), day)
    urgent = (deadline or "").startswith(day.isoformat()) or _says_it_is_urgent(head)
    asks = _by_a_person(head) and not is_copied and _asks(text)
    judgement = _of_received_mail(asks, deadline, urgent)
    is_nod = len(head.to) + len(head.cc) > 1 and len(letter.text) <= _LONGEST_NOD
    return replace(judgement, aside=is_copied or is_nod)


def _of_own_mail(head: Head, text: str, day: date) -> Judgement:
    if not (_by_a_person(head) and _asks(text)):
        return Judgement(MailKind.FYI, deferred("You sent it."))
    return Judgement(MailKind.WAITING, deferred("You asked something."), find_deadline(text, day))


def _of_list_mail(head: Head, text: str) -> Judgement:
    if _DISRUPTION.search(head.subject) and not _SALE.search(head.subject):
        urgent = _SOON.search(head.subject) is not None
        return Judgement(MailKind.IMPORTANT, deferred("It tells of a change of plan."), urgent=urgent, aside=True)
    # A question further down a thread is mostly for those who write in it.
    opens_a_thread = head.list_address is not None and not head.references and _by_a_person(head)
    if opens_a_thread and _ASKS_THE_READER.search(links.without_links(_LIST_FOOTER.split(text)[0])):
        return Judgement(MailKind.NEEDS_REPLY, deferred("It asks the list something."), aside=True)
    return Judgement(MailKind.BULK, deferred("It went to a mailing list."), aside=True)


def _of_received_mail(asks_the_owner: bool, due: str | None, urgent: bool) -> Judgement:
    if asks_the_owner:
        return Judgement(MailKind.NEEDS_REPLY, deferred("It asks you something."), due, urgent)
    if due:
        return Judgement(MailKind.IMPORTANT, deferred("It names a deadline."), due, urgent)
    if urgent:
        return Judgement(MailKind.IMPORTANT, deferred("It is marked urgent."), due, urgent)
    return Judgement(MailKind.FYI, deferred("It asks for nothing."))


def _by_a_person(head: Head) -> bool:
    return not (head.automatic or is_machine(head.sender.address))


def _says_it_is_urgent(head: Head) -> bool:
    return _by_a_person(head) and _URGENT.search(head.subject) is not None


def _asks(text: str) -> bool:
    """A question mark in a link asks nothing. Finding the links is slow, so that comes second."""
    return _ASKS.search(text) is not None and _ASKS.search(links.without_links(text)) is not None
