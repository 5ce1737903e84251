"""What each folder of an IMAP account is for, and making the ones that are missing."""

import imaplib
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

from tools.core.errors import invalid
from tools.core.text.i18n import tr
from tools.mail.adapters.imap.connection import Connection, is_refusal
from tools.mail.provider import MIRRORED, Folder

INBOX = "INBOX"

_FLAGS = {
    b"\\junk": Folder.SPAM,
    b"\\trash": Folder.TRASH,
    b"\\drafts": Folder.DRAFTS,
    b"\\sent": Folder.SENT,
    b"\\archive": Folder.ARCHIVE,
}
_VIRTUAL = {b"\\all", b"\\flagged", b"\\important"}
_UNSELECTABLE = {b"\\noselect", b"\\nonexistent"}
# For servers that set no flags. The first of each is the one that we make.
_NAMES = {
    Folder.SPAM: "Junk|Spam|Junk E-mail|Junk Email|Junk Mail|Bulk|Bulk Mail|Spamverdacht|Indésirables|迷惑メール",
    Folder.TRASH: "Trash|Bin|Deleted|Deleted Items|Deleted Messages|Papierkorb|Corbeille|Papelera|Cestino|ゴミ箱",
    Folder.DRAFTS: "Drafts|Draft|Entwürfe|Brouillons|Borradores|Bozze|下書き",
    Folder.SENT: "Sent|Sent Items|Sent Messages|Sent Mail|Gesendet|Envoyés|Enviados|Posta inviata|送信済み",
    Folder.ARCHIVE: "Archive|Archives|Archiv",
}
_USUAL = {name.casefold(): kind for kind, names in _NAMES.items() for name in names.split("|")}
# Owners give these to folders of their own too, so they count only where no other folder is of that kind.
_DOUBTFUL = {"bulk", "bin", "draft", "deleted"}
# Proton Mail Bridge keeps the owner's folders and labels under these, and makes none elsewhere.
_BRIDGE_FOLDERS = "Folders"
_BRIDGE_LABELS = "Labels"
# To Gmail, such a label is one of its own.
_GMAILS_OWN = re.compile(r"[\\^].*|\[(gmail|google mail)\].*|all mail|starred|important|unread|chats", re.IGNORECASE)


@dataclass(frozen=True)
class Box:
    """A folder on the server."""

    name: str
    kind: Folder
    # One that the owner made, which is to say a label.
    own: bool = False
    # Gmail's All Mail. What it holds outside the inbox, Sent and Drafts is the archive.
    all_mail: bool = False


class Folders:
    """As they are now. Virtual folders and other people's are left out."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._prefix, self._foreign = _namespaces(connection)
        self._separator = "/"
        self._boxes = {INBOX: Box(INBOX, Folder.INBOX)}
        self._left_out: set[str] = set()
        listed = []
        for flags, separator, name in connection.client.list_folders():
            if separator:
                self._separator = separator.decode()
            listed.append((name, {flag.lower() for flag in flags}))
        self._flagged = {name: kind for name, flags in listed for flag, kind in _FLAGS.items() if flag in flags}
        self._named = self._by_name([name for name, _ in listed])
        self._is_bridge = any(name == _BRIDGE_FOLDERS and flags & _UNSELECTABLE for name, flags in listed)
        # Flagged folders first, so that they are the ones written to.
        for name, flags in sorted(listed, key=lambda row: row[0] not in self._flagged):
            self._add(name, flags)
        self.all_mail = next((box for box in self._boxes.values() if box.all_mail), None)

    def _by_name(self, names: Collection[str]) -> dict[str, Folder]:
        """The special folders of those kinds for which the server flags none."""
        usual = {name: _USUAL[self._short(name)] for name in names if self._short(name) in _USUAL}
        flagged = set(self._flagged.values())
        sure = {kind for name, kind in usual.items() if self._short(name) not in _DOUBTFUL}
        return {
            name: kind
            for name, kind in usual.items()
            if kind not in flagged and not (self._short(name) in _DOUBTFUL and kind in sure)
        }

    def _short(self, name: str) -> str:
        return name.removeprefix(self._prefix).removeprefix(INBOX + self._separator).casefold()

    def _add(self, name: str, flags: set[bytes]) -> None:
        if b"\\all" in flags and self._connection.is_gmail:
            self._boxes[name] = Box(name, Folder.ARCHIVE, all_mail=True)
        elif flags & _VIRTUAL or name.startswith(self._foreign):
            self._left_out.add(name.casefold())
        elif not flags & _UNSELECTABLE and name.upper() != INBOX:
            self._boxes[name] = self._classify(name)

    def named(self, name: str) -> Box | None:
        return self._boxes.get(name)

    def holding(self, *kinds: Folder) -> Iterator[Box]:
        for box in self._boxes.values():
            # Gmail shows each label as a folder, and All Mail has their mail already.
            if box.kind in kinds and not (self.all_mail and box.kind is Folder.ARCHIVE and not box.all_mail):
                yield box

    def mirrored(self) -> list[Box]:
        return list(self.holding(*MIRRORED))

    def special(self, kind: Folder) -> Box:
        """Where mail of this kind is put. It may not exist yet."""
        there = (box for box in self.holding(kind) if not box.own)
        return next(there, None) or Box(self._prefix + _NAMES[kind].split("|")[0], kind)

    def label(self, label: str) -> Box:
        """The folder that stands for a label. It may not exist yet."""
        label = label.strip()
        self._check_name(label)
        name = self._prefix + label.removeprefix(self._prefix)
        alike = (box for box in self._boxes.values() if box.name.casefold() == name.casefold())
        box = self.named(name) or next(alike, None)
        if box is None and not self._is_reserved(label, name):
            box = self._ending_in(label) or self._classify(self._place_for(name))
        if box is None or not box.own or label.upper() == INBOX:
            raise invalid(tr("That is one of the mailbox's special folders, so it cannot be a label."))
        return box

    def _is_reserved(self, label: str, name: str) -> bool:
        """Whether a new folder of that name would be, or pass for, a special one or someone else's."""
        if self._connection.is_gmail and _GMAILS_OWN.fullmatch(label):
            return True
        top = self._short(name).partition(self._separator)[0]
        is_usual = self._short(name) in _USUAL or _USUAL.get(top, Folder.ARCHIVE) not in MIRRORED
        return is_usual or name.casefold() in self._left_out or name.startswith(self._foreign)

    def _ending_in(self, label: str) -> Box | None:
        """Owners call a folder by its last part. On Gmail that is another label."""
        if self._connection.is_gmail:
            return None
        ending = (self._separator + label).casefold()
        boxes = [box for box in self._boxes.values() if box.own and box.name.casefold().endswith(ending)]
        if self._is_bridge:
            boxes = [box for box in boxes if box.name.startswith(_BRIDGE_FOLDERS)] or boxes
        if len(boxes) > 1:
            raise invalid(tr("Several folders have that name, so name the folder that it lies in too."))
        return boxes[0] if boxes else None

    def _place_for(self, name: str) -> str:
        if self._is_bridge and not name.startswith((f"{_BRIDGE_FOLDERS}/", f"{_BRIDGE_LABELS}/")):
            return f"{_BRIDGE_FOLDERS}/{name}"
        return name

    def _check_name(self, label: str) -> None:
        has_empty_step = any(not step.strip(". ") for step in label.split(self._separator))
        if has_empty_step or not label.isprintable() or "*" in label or "%" in label:
            raise invalid(tr("A folder cannot have that name."))

    def make(self, box: Box) -> Box:
        if box.name not in self._boxes:
            try:
                self._connection.client.create_folder(box.name)
            except imaplib.IMAP4.error as error:
                if not is_refusal(error):
                    raise
                # Cyrus, for one, allows no quotation mark in a name.
                raise invalid(
                    tr("The IMAP server would not make that folder. Try a name without punctuation.")
                ) from None
            # Many mail apps show only the folders that are subscribed.
            with suppress(imaplib.IMAP4.error):
                self._connection.client.subscribe_folder(box.name)
            self._boxes[box.name] = box
        return box

    def _classify(self, name: str) -> Box:
        if kind := self._special_kind(name):
            return Box(name, kind)
        # Mail apps delete a folder by moving it into Trash.
        parent = name
        while parent := parent.rpartition(self._separator)[0]:
            if (kind := self._special_kind(parent)) and kind not in MIRRORED:
                return Box(name, kind)
        return Box(name, Folder.ARCHIVE, own=True)

    def _special_kind(self, name: str) -> Folder | None:
        return self._flagged.get(name) or self._named.get(name)


def _namespaces(connection: Connection) -> tuple[str, tuple[str, ...]]:
    """How the names of the owner's folders begin, and how other people's do."""
    if not connection.offers("NAMESPACE"):
        return "", ()
    personal, others, shared = connection.client.namespace()
    foreign = tuple(prefix for prefix, _ in (*(others or ()), *(shared or ())) if prefix)
    return personal[0][0] if personal else "", foreign
