"""Gmail's answers, as far as we read them. Google leaves out whatever is empty."""

import base64
from collections.abc import Set
from datetime import UTC, datetime

from pydantic import BaseModel, Field, field_validator
from pydantic.alias_generators import to_camel

from tools.mail.provider import Fetched, Folder, Identity, Place

# The first that a message has decides. SENT is also on what scanners, forms and forgers send in the owner's name, so
# INBOX comes before it. An old chat is no more mail than a draft is.
FOLDERS = {
    "SPAM": Folder.SPAM,
    "TRASH": Folder.TRASH,
    "DRAFT": Folder.DRAFTS,
    "CHAT": Folder.DRAFTS,
    "INBOX": Folder.INBOX,
    "SENT": Folder.SENT,
}


def place_of(ref: str, labels: Set[str]) -> Place:
    folder = next((folder for label, folder in FOLDERS.items() if label in labels), Folder.ARCHIVE)
    return Place(ref, folder, unread="UNREAD" in labels, starred="STARRED" in labels)


class GmailJson(BaseModel, alias_generator=to_camel, coerce_numbers_to_str=True, defer_build=True):
    pass


class Profile(GmailJson):
    email_address: str
    history_id: str


class SendAs(GmailJson):
    send_as_email: str
    display_name: str = ""
    is_default: bool = False
    # The account's own address and a Workspace alias may have none.
    verification_status: str = "accepted"


class SendAsList(GmailJson):
    send_as: tuple[SendAs, ...] = ()

    @property
    def usable(self) -> list[Identity]:
        """Gmail would put the main address in place of any other, and not say so."""
        accepted = (each for each in self.send_as if each.verification_status == "accepted")
        return [Identity(each.send_as_email.lower(), each.display_name, each.is_default) for each in accepted]


class Header(GmailJson):
    name: str
    value: str = ""


class Payload(GmailJson):
    headers: tuple[Header, ...] = ()


class GmailMessage(GmailJson):
    id: str
    thread_id: str | None = None
    label_ids: frozenset[str] = frozenset()
    # In milliseconds.
    internal_date: int = 0
    payload: Payload = Field(default_factory=Payload)
    raw: bytes = b""

    @field_validator("raw")
    @classmethod
    def _decoded(cls, raw: bytes) -> bytes:
        return base64.urlsafe_b64decode(raw + b"==")

    @property
    def place(self) -> Place:
        return place_of(self.id, self.label_ids)

    @property
    def received_at(self) -> datetime:
        return datetime.fromtimestamp(self.internal_date / 1000, UTC)

    def header(self, name: str) -> str | None:
        return next((each.value.strip() for each in self.payload.headers if each.name.lower() == name.lower()), None)

    def whole(self) -> Fetched:
        return self._fetched(self.raw, oversized=False)

    def headers_alone(self) -> Fetched:
        # Gmail decodes each value, so a line break in one would start a header of the sender's choosing.
        lines = (" ".join(f"{each.name}: {each.value}".split()) + "\r\n" for each in self.payload.headers)
        raw = "".join(lines).encode(errors="replace") + b"\r\n"
        return self._fetched(raw, oversized=True)

    def _fetched(self, raw: bytes, *, oversized: bool) -> Fetched:
        also_sent = self.place.folder == Folder.INBOX and "SENT" in self.label_ids
        return Fetched(self.place, self.received_at, raw, oversized, self.thread_id, also_sent)


class GmailDraft(GmailJson):
    id: str
    message: GmailMessage

    @property
    def ref(self) -> str:
        return f"{self.id} {self.message.id}"


class Named(GmailJson):
    id: str


class MessagePage(GmailJson):
    messages: tuple[Named, ...] = ()
    next_page_token: str | None = None


class HistoryEvent(GmailJson):
    message: Named
    # Only those that were added or removed.
    label_ids: frozenset[str] = frozenset()


class Record(GmailJson):
    messages_added: tuple[HistoryEvent, ...] = ()
    messages_deleted: tuple[HistoryEvent, ...] = ()
    labels_added: tuple[HistoryEvent, ...] = ()
    labels_removed: tuple[HistoryEvent, ...] = ()


class History(GmailJson):
    history: tuple[Record, ...] = ()
    history_id: str | None = None
    next_page_token: str | None = None


class Label(GmailJson):
    id: str
    name: str = ""
    type: str = "user"


class Labels(GmailJson):
    labels: tuple[Label, ...] = ()
