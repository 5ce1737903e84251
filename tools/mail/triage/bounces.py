"""The owner's mail that did not arrive. Anyone can send a report, so it counts only if it fits a mail that was sent."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from difflib import SequenceMatcher

from tools.core.storage.db import Reader
from tools.core.text.clean import clip, fold
from tools.core.text.i18n import deferred, tr
from tools.mail import store
from tools.mail.letter import FORWARD_PREFIXES, Authentication
from tools.mail.store import Audience, Mail
from tools.mail.triage.rules import is_machine

# Servers give up after about five days.
LONGEST_DELAY = timedelta(days=7)

_FORWARD = re.compile(f"(?:{'|'.join(FORWARD_PREFIXES)}):", re.IGNORECASE)


_NO_MAILBOX = deferred("Your mail to {people} did not arrive: no such mailbox.")
_NO_DOMAIN = deferred("Your mail to {people} did not arrive: no such domain.")
_TOO_LARGE = deferred("Your mail to {people} did not arrive: it is too large.")
_REFUSED = deferred("Your mail to {people} did not arrive: their server refused it.")
# By the status code, without its class.
_SENTENCES = {
    "1.1": _NO_MAILBOX,
    "1.10": _NO_MAILBOX,
    "1.2": _NO_DOMAIN,
    "4.4": _NO_DOMAIN,
    "2.1": deferred("Your mail to {people} did not arrive: the mailbox is closed."),
    "2.2": deferred("Your mail to {people} did not arrive: the mailbox is full."),
    "2.3": _TOO_LARGE,
    "3.4": _TOO_LARGE,
    "4.7": deferred("Your mail to {people} did not arrive: their server did not answer."),
}


@dataclass(frozen=True)
class Undelivered:
    report: Mail
    sent: Mail
    recipients: list[str]

    @property
    def sentence(self) -> str:
        assert self.report.head.bounce is not None
        sentence = _SENTENCES.get(self.report.head.bounce.status[2:], _REFUSED)
        return tr(sentence, people=clip(", ".join(self.recipients), 120))


async def _reports(db: Reader, now: datetime, audience: Audience, condition: str = "true") -> list[Mail]:
    recent = "bounce AND copy_of IS NULL AND +folder != 'spam' AND (key >= ? OR kept)"
    return await store.select_heads(db, audience, f"{recent} AND {condition}", store.key_at(now - store.WINDOW))


async def _sent_since(db: Reader, reports: Sequence[Mail], audience: Audience) -> list[Mail]:
    """All that these could be about, and all later mail, newest first."""
    if not reports:
        return []
    since = store.key_at(min(report.received_at for report in reports) - LONGEST_DELAY)
    mails = await store.select_heads(db, audience, "key >= ? AND (own OR +sender = account) ORDER BY key DESC", since)
    # Gmail shows a mail with a copy to the owner in the inbox alone. What came from outside has a Delivered-To.
    return [mail for mail in mails if mail.own or not mail.head.delivered_to]


async def open_ones(db: Reader, now: datetime, audience: Audience = Audience.OWNER) -> list[Undelivered]:
    """Those that were neither sent again nor dropped."""
    reports = await _reports(db, now, audience, "NOT dropped AND asleep_until IS NULL")
    own = await _sent_since(db, reports, audience)
    return [undelivered for report in reports if (undelivered := _still_undelivered(report, own))]


async def missed_by_mail(db: Reader, now: datetime, audience: Audience) -> dict[str, set[str]]:
    """Who never got a mail, by its id, whatever was done about that."""
    reports = await _reports(db, now, audience)
    own = await _sent_since(db, reports, audience)
    missed = defaultdict(set)
    for report in reports:
        if undelivered := _undelivered(report, own):
            missed[undelivered.sent.id].update(undelivered.recipients)
    return missed


async def told_by(db: Reader, report: Mail) -> Undelivered | None:
    if report.head.bounce is None:
        return None
    return _still_undelivered(report, await _sent_since(db, [report], Audience.OWNER))


def _still_undelivered(report: Mail, own: Sequence[Mail]) -> Undelivered | None:
    undelivered = _undelivered(report, own)
    if undelivered is None:
        return None
    sent = undelivered.sent
    missed = set(undelivered.recipients)
    for mail in own:
        if mail.key > max(report.key, sent.key) and _repeats(mail, sent):
            missed = {address for address in missed if not _goes_to(address, mail, sent)}
    if not missed:
        return None
    return Undelivered(report, sent, sorted(missed))


def _undelivered(report: Mail, own: Sequence[Mail]) -> Undelivered | None:
    """None if it fits no mail of the owner's."""
    bounce = report.head.bounce
    if bounce is None or report.head.authentication == Authentication.FAIL:
        return None
    # The provider may date its copy of the sent mail a little after the report.
    earlier = [mail for mail in own if -timedelta(minutes=1) <= report.received_at - mail.received_at <= LONGEST_DELAY]
    candidates = [mail for mail in earlier if _recipients(mail) & set(bounce.recipients)]
    named = {bounce.returned, *report.head.references[-1:]} - {None}
    sent = next((mail for mail in earlier if mail.head.message_id in named), None)
    # Gmail gives a sent mail another Message-ID than our own copy has, so a mail server's word is enough.
    if sent is None and candidates and is_machine(report.head.sender.address):
        sent = candidates[0]
    if sent is None:
        return None
    # Someone in Bcc, or behind an alias, is in no header.
    return Undelivered(report, sent, sorted(_recipients(sent) & set(bounce.recipients) or bounce.recipients))


def _recipients(mail: Mail) -> set[str]:
    return {person.address for person in (*mail.head.to, *mail.head.cc)}


def _repeats(mail: Mail, sent: Mail) -> bool:
    subject = fold(sent.head.subject)
    return mail.thread == sent.thread or (bool(subject) and fold(mail.head.subject).endswith(subject))


def _goes_to(missed: str, again: Mail, sent: Mail) -> bool:
    """To that address or to a new one. A forward is for someone else, unless the new address is much like the old."""
    new = _recipients(again) - _recipients(sent)
    if _FORWARD.match(again.head.subject):
        new = {address for address in new if _is_much_like(address, missed)}
    return missed in _recipients(again) or bool(new)


def _is_much_like(one: str, other: str) -> bool:
    """On both sides of the @, since all colleagues share a domain."""
    parts = zip(one.split("@"), other.split("@"), strict=False)
    return all(SequenceMatcher(a=ours, b=theirs).ratio() >= 0.75 for ours, theirs in parts)
