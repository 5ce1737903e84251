"""What a mailbox must do. `tests/contract/test_mail_contract.py` holds every adapter to it."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Protocol, TypeVar

from tools.core.errors import Code, Failure
from tools.core.text.i18n import deferred, tr
from tools.mail.letter import Authentication, Head

T = TypeVar("T")

# A larger message is fetched as headers alone.
LARGEST_MAIL = 36_000_000
# It is stored as that mail's reason, so it has no placeholder.
TOO_LARGE = deferred("It is over 36 MB, too large for me to read.")
# A fetch stops early once it holds this much.
BATCH_BYTES = 8_000_000


class Folder(StrEnum):
    INBOX = "inbox"
    SENT = "sent"
    # Kept, but in neither of those: archived, labelled, or in a folder of the owner's own.
    ARCHIVE = "archive"
    TRASH = "trash"
    SPAM = "spam"
    DRAFTS = "drafts"


MIRRORED = (Folder.INBOX, Folder.SENT, Folder.ARCHIVE)


@dataclass(frozen=True)
class Place:
    """Where one copy of a message is. A ref is never reused for another message, but a move may give a new one."""

    ref: str
    folder: Folder
    unread: bool = False
    starred: bool = False


@dataclass(frozen=True)
class MailboxChanges:
    # To be fetched if they are not known yet. Newest first, and only from mirrored folders.
    present: Sequence[Place]
    checkpoint: str
    # Of interest only if they are known already.
    changed: Sequence[Place] = ()
    # Refs that are no longer in a mirrored folder.
    gone: Sequence[str] = ()
    # `present` is all that there is, so any other known ref is gone.
    whole: bool = False


@dataclass(frozen=True)
class Fetched:
    place: Place
    # By the provider's clock, not the sender's.
    received_at: datetime
    raw: bytes
    # `raw` holds the headers alone.
    oversized: bool = False
    # The provider's own name for the thread, if it has one.
    thread: str | None = None
    # It is in the inbox, and the provider files it as sent too.
    also_sent: bool = False

    def is_own(self, head: Head) -> bool:
        """Whether the owner sent it. Gmail files as sent whatever comes in with their address in From."""
        if head.delivered_to:
            return False
        if self.also_sent:
            # A reply, or a mail of ours, with a copy to the owner. A stranger's mail is checked on its way in.
            return bool(head.marker or head.references) and head.authentication == Authentication.UNKNOWN
        return self.place.folder == Folder.SENT


@dataclass(frozen=True)
class Identity:
    """An address from which a mailbox can send."""

    # In lower case.
    address: str
    name: str = ""
    # New mail leaves from it.
    is_default: bool = False


@dataclass(frozen=True)
class Query:
    """Each member is anyone's text, and must stay text in the provider's query language."""

    # All must occur.
    words: Sequence[str] = ()
    sender: str | None = None
    recipient: str | None = None
    after: datetime | None = None
    before: datetime | None = None
    # None searches all mirrored folders.
    folder: Folder | None = None
    # A provider that cannot tell also gives mail without one.
    has_attachment: bool = False


@dataclass(frozen=True)
class Outgoing:
    """A finished mail. `raw` has CRLF line ends, and carries `marker` in its marker header."""

    raw: bytes
    sender: str
    recipients: Sequence[str]
    marker: str
    thread: str | None = None
    # Those of `recipients` whom `raw` does not name.
    blind: Sequence[str] = ()

    @property
    def with_bcc(self) -> bytes:
        """For the owner's own copy, and for a provider that takes the header out before it delivers."""
        if not self.blind:
            return self.raw
        return b"Bcc: " + ",\r\n ".join(self.blind).encode() + b"\r\n" + self.raw


class TidyAction(StrEnum):
    """None of them deletes anything for good."""

    ARCHIVE = "archive"
    # Back from the archive, or out of spam.
    INBOX = "inbox"
    READ = "read"
    UNREAD = "unread"
    STAR = "star"
    UNSTAR = "unstar"
    TRASH = "trash"
    SPAM = "spam"
    LABEL = "label"
    UNLABEL = "unlabel"
    # Back to where it was. Only an adapter makes this, with whatever it needs in `label`.
    RESTORE = "restore"


@dataclass(frozen=True)
class Tidying:
    ref: str
    action: TidyAction
    # A label or folder of the owner's own, which is made if need be. One of the provider's, such as Trash, is refused.
    label: str | None = None
    # To find the message again after a move whose answer was lost.
    message_id: str | None = None


@dataclass(frozen=True)
class Tidied:
    place: Place
    # What takes it back, or None if it was so already.
    undo: Tidying | None


class MailRefused(Failure):
    """The provider will not hand over this one message, though it serves others."""


async def one_by_one(act: Callable[[Tidying], Awaitable[T]], tidyings: Sequence[Tidying]) -> list[T | Failure]:
    """A result for each. After a failure that is not about its one mail, the rest are not tried."""
    results: list[T | Failure] = []
    for tidying in tidyings:
        try:
            results.append(await act(tidying))
        except MailRefused as refusal:
            results.append(Failure(Code.BLOCKED, refusal.message))
        except Failure as failure:
            results.append(failure)
            untried = len(tidyings) - len(results)
            if failure.code == Code.UNCERTAIN:
                return results + [Failure(Code.UNAVAILABLE, tr("The mailbox is not answering properly."))] * untried
            if failure.retryable or failure.code == Code.NOT_CONNECTED:
                return results + [failure] * untried
    return results


class Mailbox(Protocol):
    """Methods raise `Failure`, in words that are ours and quote no mail. Reading never marks anything as read.

    `NOT_CONNECTED` means that the owner must connect again or fix a password, and its message says how. A write is sent
    once: it raises `UNCERTAIN` if it may have happened, and any other code only if it surely did not.
    """

    label: str

    @property
    def authority(self) -> str | None:
        """The id in this provider's own Authentication-Results headers."""

    @property
    def labels_are_folders(self) -> bool:
        """A label is a folder here, so labelling moves the message."""

    @property
    def filing_delay(self) -> timedelta:
        """How long after a send `file_sent` is due, since the provider may file the mail by itself."""

    def connection_id(self) -> str | None:
        """Changes when the credentials do, and reveals nothing of them. None means not connected."""

    async def address(self) -> str:
        """The owner's address, in lower case."""

    async def identities(self) -> Sequence[Identity]:
        """All that it can send as, its own address included. Empty if the provider keeps no such list."""

    async def changes(self, checkpoint: str | None, since: datetime, older: Sequence[str]) -> MailboxChanges:
        """What happened after `checkpoint`, or a whole listing of the mail received since about `since`.

        The listing comes when `checkpoint` is None or no use any more. It also has those refs of `older` that are
        still there, if the adapter can tell cheaply. Asking again with the same checkpoint loses nothing.
        """

    def watch(self) -> AsyncIterator[None]:
        """Yields once it is listening, then whenever the inbox may have changed. It ends if there is no push."""

    async def fetch(self, refs: Sequence[str], *, background: bool = False) -> dict[str, Fetched | None]:
        """The first of `refs`, and as many of the next as fit a batch. None is a message that is gone.

        One that the provider refuses is left out. If that leaves nothing, it raises `MailRefused`.
        Background work leaves part of the provider's quota to the owner: with no room it raises `RATE_LIMITED`.
        """

    async def search(self, query: Query, limit: int) -> list[str]:
        """Refs of the newest matches, newest first. Dates may be rounded outwards to whole days."""

    async def sent_headers(self, since: datetime, cursor: str | None) -> tuple[list[Fetched], str | None]:
        """A page of sent mail as headers alone, newest first, and the next page's cursor. It is background work."""

    async def send(self, mail: Outgoing) -> list[str]:
        """Return the recipients that were refused. If all were, it raises."""

    async def file_sent(self, mail: Outgoing) -> None:
        """See to it that a mail which has left is in Sent, once. This may be repeated."""

    async def save_draft(self, mail: Outgoing) -> str | None:
        """With its Bcc. Returns a ref for the draft as it is now, if the provider tells one."""

    async def has_draft(self, ref: str) -> bool:
        """Whether that draft is still in Drafts, and has not been changed."""

    async def remove_draft(self, ref: str) -> None:
        """Delete that draft, unless it has been changed. This may be repeated."""

    async def find(self, marker: str, folder: Folder, since: datetime) -> bool:
        """Whether a mail with this marker was put into Sent or Drafts after `since`."""

    async def tidy(self, tidying: Tidying) -> Tidied:
        """Raises `NOT_FOUND` if the message is no longer at its ref."""

    async def find_tidied(self, tidying: Tidying) -> Tidied | None:
        """After a lost answer: the result, if the message now is as `tidying` would leave it. It changes nothing.

        After None, `tidy` is safe to try again. Where it would not be, this raises `UNCERTAIN`.
        """

    async def tidy_all(self, tidyings: Sequence[Tidying]) -> Sequence[Tidied | Failure]:
        """As `tidy`, for different messages and in few requests. A failure that is raised is that of all."""

    async def find_all_tidied(self, tidyings: Sequence[Tidying]) -> Sequence[Tidied | Failure | None]:
        """As `find_tidied`, for different messages."""

    async def close(self) -> None: ...
