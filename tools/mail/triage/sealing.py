"""What the rules make of a mail before any model may read it, and that mail without its suspect values."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tools.core.privacy.sealing.assessment import Assessment, assess
from tools.core.privacy.sealing.blanks import blanked
from tools.core.privacy.sealing.setting import Source
from tools.core.text import fts
from tools.mail.letter import FORWARD_PREFIXES, Head, Letter
from tools.mail.triage.rules import is_machine
from tools.people import likeness

_ROLE = re.compile(
    r"(?:hello|hi|info|support|help|team|service|accounts?|security|login|auth|id|verify|admin|system|mail|contact"
    r"|alerts?|notify|welcome|portal|webmaster)(?![a-z])"
)
# The heading of a forwarded or quoted mail that a program sent.
_PROGRAMS_MAIL = re.compile(rf"(?i)no.?reply[^\s@]{{0,30}}@|(?:^|\n)(?:{'|'.join(FORWARD_PREFIXES)}):")
# The fields of a delivery report, such as Diagnostic-Code.
_SERVERS_WORDS = re.compile(r"(?im)^[a-z]{1,20}-[a-z-]{1,30}:.*(?:\n[ \t].*)*")


def assess_letter(letter: Letter) -> Assessment:
    head = letter.head
    names = "\n".join(file.name.rsplit(".", 1)[0].replace("_", " ") for file in head.attachments)
    source = _source(letter)
    parts = [(letter.text, source)]
    parts += [(part, source) for part in (letter.history, letter.unseen) if part]
    if names:
        parts.append((names, Source.FILE))
    suspects: list[str] = []
    for part, its_source in parts:
        # Each part is read under the subject, which may hold the words for a value in the part, or the value itself.
        found = assess(f"{head.subject}\n\n{part}", its_source)
        if found.sure:
            return found
        suspects += found.suspects
    if suspects and _is_a_report(head):
        diagnosis = "\n".join(_SERVERS_WORDS.findall(letter.text))
        suspects = [value for value in suspects if value not in diagnosis]
    return Assessment(suspects=tuple(dict.fromkeys(suspects)))


def blanked_letter(letter: Letter, values: Sequence[str]) -> Letter:
    if not values:
        return letter
    head = letter.head
    changed: dict[str, object] = {
        "subject": blanked(head.subject, values),
        "sender": replace(head.sender, name=blanked(head.sender.name, values)),
        "attachments": tuple(replace(file, name=blanked(file.name, values)) for file in head.attachments),
    }
    if head.invitation:
        changed["invitation"] = replace(head.invitation, title=blanked(head.invitation.title, values))
    text = blanked(letter.text, values)
    history = blanked(letter.history, values)
    return replace(letter, head=head.model_copy(update=changed), text=text, history=history, unseen="")


def _is_a_report(head: Head) -> bool:
    return head.bounce is not None or head.sender.address.startswith(("mailer-daemon@", "postmaster@"))


def _source(letter: Letter) -> Source:
    head = letter.head
    if head.bulk:
        return Source.BULK
    # A mail server's report is full of numbers and ids of its own.
    if _is_a_report(head) or head.invitation:
        return Source.PERSON
    if head.automatic or not _is_a_person(head) or _PROGRAMS_MAIL.search(f"{head.subject}\n{letter.text[:1000]}"):
        return Source.PROGRAM
    return Source.PERSON


def _is_a_person(head: Head) -> bool:
    """Few login mails say that a program sent them.

    A person answers a mail, writes from a public mail provider, or has their name in their address.
    """
    local, _, domain = head.sender.address.partition("@")
    if is_machine(head.sender.address) or _ROLE.match(local):
        return False
    if head.references or likeness.is_public(domain):
        return True
    names = [word for word in fts.words(head.sender.name) if len(word) > 2]
    if any(name in domain for name in names[:1]) and not any(name in local for name in names[:1]):
        return False
    return any(name in local for name in names)
