"""A mail as read from its bytes. All of its text is a stranger's, cleaned of control characters and nothing more."""

import re
import unicodedata
from dataclasses import dataclass
from enum import StrEnum

from pydantic import BaseModel

from tools.core.outbox.message import File as File
from tools.core.text.clean import clip, clip_start, one_line

# On every mail that we write. Gmail's API replaces the Message-ID, so this is how a lost send is found.
MARKER_HEADER = "X-Secretary-Id"

# What mail apps put before a colon in the subject of a forward.
FORWARD_PREFIXES = ("fwd", "fw", "wg", "tr", "rv", "enc")

LONGEST_NAME = 40
_POSING = re.compile(r"[@<>‹›〈〉⟨⟩⚠⭐🔒✅✔✓☑]")


class Authentication(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Person:
    # In lower case. It is empty, or not an address at all, where the header is broken.
    address: str
    name: str = ""

    def __str__(self) -> str:
        if self.name and self.address:
            return f"{self.name} <{self.address}>"
        return self.address or self.name

    @property
    def safe_name(self) -> str:
        """Short, and empty if it could pass for an address or for one of our signs."""
        if _POSING.search(unicodedata.normalize("NFKC", self.name[:1000])):
            return ""
        return one_line(self.name, LONGEST_NAME)

    @property
    def label(self) -> str:
        """For showing a received mail: nothing in it pushes the end of the address out of view."""
        local, at, domain = self.address.rpartition("@")
        address = clip(local, LONGEST_NAME) + at + clip_start(domain, 2 * LONGEST_NAME)
        return str(Person(address, self.safe_name))


@dataclass(frozen=True)
class Attachment:
    """Its place in `Head.attachments` names it. The bytes stay with the provider."""

    # Never empty, on one line, and with no path in it.
    name: str
    media_type: str
    size: int


@dataclass(frozen=True)
class Bounce:
    """A mail server's report that a mail did not arrive."""

    recipients: tuple[str, ...]
    # Like 5.1.1, or empty.
    status: str = ""
    # The Message-ID of the mail that is returned in it.
    returned: str | None = None


@dataclass(frozen=True)
class Invitation:
    uid: str
    title: str
    # As the file has it: a date, or a time that may have no zone.
    start: str
    repeats: bool = False
    # It calls the whole event off.
    cancels: bool = False
    sequence: int = 0
    organizer: str = ""


class Head(BaseModel, frozen=True):
    """All but the text. It is stored, so fields are only added."""

    sender: Person = Person("")
    to: tuple[Person, ...] = ()
    cc: tuple[Person, ...] = ()
    reply_to: tuple[Person, ...] = ()
    subject: str = ""
    # Ids keep their angle brackets.
    message_id: str | None = None
    # References and then In-Reply-To, oldest first, each once.
    references: tuple[str, ...] = ()
    authentication: Authentication = Authentication.UNKNOWN
    # Its headers say that it went to a list: List-Id, List-Unsubscribe, or Precedence bulk or list.
    bulk: bool = False
    # Its headers say that a program sent it by itself: an auto-reply, a bounce, a notification.
    # An emoji's reaction counts as one, since it neither asks nor answers.
    automatic: bool = False
    # The address in List-Post.
    list_address: str | None = None
    # The `https:`, `http:` and `mailto:` addresses in List-Unsubscribe, in their order.
    unsubscribe: tuple[str, ...] = ()
    # It offers RFC 8058's one-click unsubscribe.
    one_click: bool = False
    marker: str | None = None
    attachments: tuple[Attachment, ...] = ()
    bounce: Bounce | None = None
    invitation: Invitation | None = None
    # The addresses to which servers say that they delivered it. Only a mail that came in has any.
    delivered_to: tuple[str, ...] = ()
    # Who wrote it, where a list has put its own address into From. Nothing verifies that.
    posted_by: Person | None = None

    @property
    def author(self) -> Person:
        return self.posted_by or self.sender


@dataclass(frozen=True)
class Letter:
    head: Head
    # What the sender wrote, flat, with whole link targets and without hidden text. A forward's content is part of it.
    text: str = ""
    # The earlier mail that it quotes.
    history: str = ""
    # What a reader does not see in those two: the other alternative, hidden text, and attached mail and text files.
    # Only the sealing rules read it.
    unseen: str = ""
    # It carries an iCalendar file or JSON-LD.
    structured: bool = False
