"""What a Gmail account holds, and what its owner can do to it in another mail app."""

import email
import email.policy
import itertools
import re
from dataclasses import dataclass
from functools import cached_property

SYSTEM_LABELS = ("INBOX", "SENT", "DRAFT", "SPAM", "TRASH", "UNREAD", "STARRED", "IMPORTANT", "CHAT", "CATEGORY_SOCIAL")
_FOLDERS = {"spam": "SPAM", "trash": "TRASH", "drafts": "DRAFT", "chats": "CHAT", "sent": "SENT", "inbox": "INBOX"}


def _decoded(value):
    value = re.sub(r"\r?\n", "", value).encode(errors="surrogateescape").decode(errors="replace")
    return str(email.policy.default.header_factory("X-Any", value))


@dataclass
class Mail:
    id: str
    thread: str
    raw: bytes
    at: float
    labels: set

    @cached_property
    def headers(self):
        head = email.message_from_bytes(re.split(rb"\r?\n\r?\n", self.raw, maxsplit=1)[0])
        return [(name, _decoded(value)) for name, value in head.raw_items()]

    def header(self, name):
        return ", ".join(value for each, value in self.headers if each.lower() == name.lower())

    @cached_property
    def text(self):
        texts = [self.header(name) for name in ("From", "To", "Cc", "Subject")]
        for part in email.message_from_bytes(self.raw).walk():
            if part.get_content_maintype() == "text":
                content = part.get_payload(decode=True)
                try:
                    texts.append(content.decode(part.get_content_charset("utf-8"), "replace"))
                except LookupError:
                    texts.append(content.decode(errors="replace"))
        return "\n".join(texts)

    @property
    def topic(self):
        return re.sub(r"(?i)^((re|fwd?):\s*)+", "", self.header("Subject"))

    def answers(self, other, *headers):
        own = other.header("Message-ID")
        return own and all(own in self.header(name) for name in headers) and self.topic == other.topic


class Store:
    """A handle is the message's id."""

    def __init__(self):
        self.mails = {}
        self.labels = {label: label for label in SYSTEM_LABELS}
        # (history id, kind, message id and thread, labels added or removed)
        self.history = []
        self.history_id = self.oldest_history_id = 1000
        self._ids = itertools.count(0x19A0000000000001)
        self._by_message_id = {}

    def put(self, raw, folder="inbox", *, at, unread=True):
        """A mail that comes in with the owner's address in From is in "sent+inbox"."""
        labels = {_FOLDERS[each] for each in folder.split("+") if each != "archive"} | ({"UNREAD"} if unread else set())
        mail = self.new(raw, at.timestamp(), labels)
        parent = self._by_message_id.get(mail.header("In-Reply-To"))
        if parent and mail.answers(parent):
            mail.thread = parent.thread
        return self.add(mail).id

    def move(self, handle, folder):
        """As in Gmail, sent mail stays labelled so wherever it goes."""
        wanted = {_FOLDERS[folder]} if folder != "archive" else set()
        self.relabel(handle, wanted, {"INBOX", "SPAM", "TRASH", "DRAFT"} - wanted)

    def mark(self, handle, *, unread):
        self.relabel(handle, *(({"UNREAD"}, ()) if unread else ((), {"UNREAD"})))

    def erase(self, handle):
        self._record("messagesDeleted", self.mails.pop(handle))

    def held(self, folder):
        return [mail.raw for mail in self.oldest_first() if self.folder_of(mail.id) == folder]

    def flags(self, handle):
        return {label.lower() for label in self.mails[handle].labels & {"UNREAD", "STARRED"}}

    def folder_of(self, handle):
        return next((folder for folder, label in _FOLDERS.items() if label in self.mails[handle].labels), "archive")

    def labelled(self, name):
        ids = {label for label, each in self.labels.items() if each.casefold() == name.casefold()}
        return [mail.raw for mail in self.oldest_first() if mail.labels & ids]

    def invalidate(self):
        self.history_id = self.oldest_history_id = self.history_id + 7
        self.history.clear()

    def oldest_first(self):
        return sorted(self.mails.values(), key=lambda mail: (mail.at, mail.id))

    def new(self, raw, at, labels):
        ref = f"{next(self._ids):x}"
        return Mail(ref, ref, raw, at, labels)

    def add(self, mail):
        self.mails[mail.id] = self._by_message_id[mail.header("Message-ID")] = mail
        self._record("messagesAdded", mail)
        return mail

    def relabel(self, handle, add=(), remove=()):
        mail = self.mails[handle]
        added, removed = set(add) - mail.labels, set(remove) & mail.labels
        mail.labels = (mail.labels | added) - removed
        for kind, labels in (("labelsAdded", added), ("labelsRemoved", removed)):
            if labels:
                self._record(kind, mail, labels)

    def _record(self, kind, mail, labels=()):
        # Ids rise with gaps.
        self.history_id += 3
        self.history.append((self.history_id, kind, {"id": mail.id, "threadId": mail.thread}, sorted(labels)))
