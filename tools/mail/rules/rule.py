"""A rule, what it matches, and how it reads. Pure."""

import re
from collections.abc import Collection
from email.utils import parseaddr
from enum import StrEnum

from pydantic import BaseModel

from tools.core.errors import invalid
from tools.core.text.clean import fold, is_address
from tools.core.text.i18n import all_of, deferred, tr
from tools.mail.letter import Head
from tools.people import likeness

_DOMAIN = re.compile(r"(?:https?://)?(?:\*?@|\*\.|www\.)?(?P<domain>[\w-]+(?:\.[\w-]+)+)\.?/?")


class RuleAction(StrEnum):
    """In the order in which they are done. None sends, forwards, trashes or unsubscribes."""

    VIP = "vip"
    MUTE = "mute"
    READ = "read"
    LABEL = "label"
    ARCHIVE = "archive"


_SENTENCES = {
    # Translators: {condition} is a list like "from ann@example.org and with “invoice” in its subject", here and below.
    RuleAction.VIP: deferred("Tell me at once of verified mail {condition}"),
    RuleAction.MUTE: deferred("Mute mail {condition}"),
    RuleAction.READ: deferred("Mark mail {condition} read"),
    RuleAction.LABEL: deferred("Label mail {condition} “{label}”"),
    RuleAction.ARCHIVE: deferred("Archive mail {condition}"),
}


class Rule(BaseModel, frozen=True, defer_build=True):
    """All of its conditions must hold."""

    action: RuleAction
    # An address, or a domain, which covers those below it.
    sender: str = ""
    # Occurs in the subject, in any case and with any accents.
    subject: str = ""
    # A name of the thread in `mail_threads`, or else the id of a mail in it. A thread's own id changes in a merge.
    thread: str = ""
    label: str = ""
    # It is the mark that the VIP or Mute button puts on an address.
    is_mark: bool = False

    @property
    def writes(self) -> bool:
        """To the mailbox."""
        return self.action not in (RuleAction.VIP, RuleAction.MUTE)

    def fits(self, head: Head) -> bool:
        """But for its thread."""
        address = head.sender.address
        if "@" in self.sender:
            is_theirs = address == self.sender
        else:
            is_theirs = not self.sender or _readable(address).endswith((f"@{self.sender}", f".{self.sender}"))
        return is_theirs and (not self.subject or _plain(self.subject) in _plain(head.subject))

    def sentence(self, topic: str = "") -> str:
        """`topic` is the subject of its thread."""
        conditions = []
        if "@" in self.sender:
            # Translators: this and the next four say which mail a rule is for, as in "Archive mail {condition}".
            conditions.append(tr("from {address}", address=self.sender))
        elif self.sender:
            conditions.append(tr("from anyone at {domain}", domain=self.sender))
        if self.subject:
            conditions.append(tr("with “{words}” in its subject", words=self.subject))
        if self.thread and topic:
            conditions.append(tr("in the thread “{subject}”", subject=topic))
        elif self.thread:
            conditions.append(tr("in a thread that has gone quiet"))
        if self.action == RuleAction.MUTE and self.thread:
            # Translators: "me" is the owner.
            return tr("Mute mail {condition}, unless it names me", condition=all_of(conditions))
        return tr(_SENTENCES[self.action], condition=all_of(conditions), label=self.label)


def read_sender(typed: str) -> str:
    """An address or a domain, from any usual way to write one."""
    text = typed.strip().lower()
    if text.count("<") == 1:
        text = parseaddr(text)[1]
    text = text.removeprefix("mailto:")
    found = _DOMAIN.fullmatch(text)
    # An ending like co.uk is no one's domain.
    if found and likeness.organisation(f"any.{found['domain']}") != f"any.{found['domain']}":
        return likeness.readable(found["domain"])
    if not found and is_address(text):
        return text
    raise invalid(
        tr("A rule needs the sender's address or domain."),
        hint="from must be one address or one domain. Find it with mail_search.",
    )


def names_any(text: str, names: Collection[str]) -> bool:
    """Whether one of the names occurs as a word, and not as part of an address."""
    words = _plain(re.sub(r"\S+@\S+", " ", text))
    return any(re.search(rf"(?<![a-z0-9а-я]){re.escape(_plain(name))}(?![a-z0-9а-я])", words) for name in names)


def _readable(address: str) -> str:
    return f"@{likeness.readable(likeness.domain_of(address))}"


def _plain(text: str) -> str:
    return " ".join(fold(text).split())
