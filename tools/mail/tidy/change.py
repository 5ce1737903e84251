"""One step of tidying, as it is stored, and the words for it."""

from enum import StrEnum
from typing import NamedTuple

from tools.core.outbox.message import Text, bold, join
from tools.core.text.i18n import deferred, tr
from tools.core.tool import Change, OwnerText
from tools.mail.provider import TidyAction, Tidying


class Wording(NamedTuple):
    """Deferred messages, which may name a {label}. The last two count their {mails}."""

    planned: str
    done: str
    was_so: str
    many_planned: str
    many_done: str


_BY_ACTION = {
    TidyAction.ARCHIVE: Wording(
        # Translators: a verb, on a button and before a mail's title. So are Star, Unstar and Label below.
        deferred("Archive"),
        # Translators: what was done, before a mail's title or a count. So are Starred, Restored and the like.
        deferred("Archived"),
        deferred("Archived already"),
        # Translators: {mails} is like "64 mails from 8 senders". If it would need a case, put it after a colon.
        deferred("Archive {mails}"),
        # Translators: {mails} is like "1 mail" or "64 mails". If a word would have to agree, put it after a colon.
        deferred("Archived {mails}"),
    ),
    TidyAction.READ: Wording(
        deferred("Mark read"),
        deferred("Marked read"),
        deferred("Marked read already"),
        deferred("Mark {mails} read"),
        deferred("Marked {mails} read"),
    ),
    TidyAction.UNREAD: Wording(
        deferred("Mark unread"),
        deferred("Marked unread"),
        deferred("Marked unread already"),
        deferred("Mark {mails} unread"),
        deferred("Marked {mails} unread"),
    ),
    TidyAction.STAR: Wording(
        deferred("Star"),
        deferred("Starred"),
        deferred("Starred already"),
        deferred("Star {mails}"),
        deferred("Starred {mails}"),
    ),
    TidyAction.UNSTAR: Wording(
        deferred("Unstar"),
        deferred("Unstarred"),
        deferred("Unstarred already"),
        deferred("Unstar {mails}"),
        deferred("Unstarred {mails}"),
    ),
    TidyAction.TRASH: Wording(
        deferred("Move to Trash"),
        deferred("Moved to Trash"),
        deferred("Moved to Trash already"),
        deferred("Move {mails} to Trash"),
        deferred("Moved {mails} to Trash"),
    ),
    TidyAction.SPAM: Wording(
        deferred("Move to spam"),
        deferred("Moved to spam"),
        deferred("Moved to spam already"),
        deferred("Move {mails} to spam"),
        deferred("Moved {mails} to spam"),
    ),
    TidyAction.LABEL: Wording(
        deferred("Label “{label}”"),
        deferred("Labelled “{label}”"),
        deferred("Labelled “{label}” already"),
        deferred("Label {mails} “{label}”"),
        deferred("Labelled {mails} “{label}”"),
    ),
    TidyAction.UNLABEL: Wording(
        deferred("Remove label “{label}”"),
        deferred("Removed label “{label}”"),
        deferred("Removed label “{label}” already"),
        # Translators: {mails} is like "64 mails from 8 senders". If it would need a case, put it after a colon.
        deferred("Take label “{label}” off {mails}"),
        deferred("Took label “{label}” off {mails}"),
    ),
    TidyAction.INBOX: Wording(
        deferred("Not spam"),
        deferred("Moved from spam to the inbox"),
        deferred("Moved from spam to the inbox already"),
        deferred("Move {mails} to the inbox"),
        deferred("Moved {mails} to the inbox"),
    ),
    TidyAction.RESTORE: Wording(
        deferred("Restore"),
        deferred("Restored"),
        deferred("Restored already"),
        deferred("Restore {mails}"),
        deferred("Restored {mails}"),
    ),
}
_FILING = Wording(
    deferred("Move to “{label}”"),
    deferred("Moved to “{label}”"),
    deferred("Moved to “{label}” already"),
    deferred("Move {mails} to “{label}”"),
    deferred("Moved {mails} to “{label}”"),
)
_RESTORE = _BY_ACTION[TidyAction.RESTORE]
# By the action that a restore takes back.
_RESTORED = {
    TidyAction.ARCHIVE: _RESTORE._replace(done=deferred("Restored from the archive")),
    TidyAction.TRASH: _RESTORE._replace(done=deferred("Restored from Trash")),
    TidyAction.SPAM: _RESTORE._replace(done=deferred("Restored from spam")),
    TidyAction.INBOX: _RESTORE._replace(done=deferred("Restored to spam")),
    TidyAction.LABEL: _RESTORE._replace(done=deferred("Restored from “{label}”")),
}


class Caution(StrEnum):
    """Why a card that counts mail names this one. The weightiest comes first."""

    UNANSWERED = "unanswered"
    BOUNCE = "bounce"
    DEADLINE = "deadline"
    IMPORTANT = "important"
    PERSON = "person"
    OWN = "own"


class Tidy(Change):
    # The mailbox's address.
    account: str
    mail: str
    # Who sent it, and its subject.
    title: OwnerText
    tidying: Tidying
    # Its label is a folder.
    files: bool = False
    # For an Undo: what it takes back.
    undoes: Tidying | None = None
    # The other messages of the call, until each is made a step.
    others: tuple["Tidy", ...] = ()
    # The address that it came from, and that sender as the owner reads them.
    sender: str = ""
    sender_name: OwnerText = ""
    caution: Caution | None = None
    # The mail of which it is another mailbox's copy.
    copy_of: str | None = None
    # Code found it, by a search or a rule, and no model has named it.
    is_found: bool = False
    is_unchecked: bool = False
    # What its search left out, in sentences. Only a search's last step has any.
    left_out: tuple[OwnerText, ...] = ()

    @property
    def original(self) -> str:
        """The same for all copies of a mail."""
        return self.copy_of or self.mail

    @property
    def wording(self) -> Wording:
        if self.files:
            return _FILING
        if self.undoes and self.tidying.action == TidyAction.RESTORE:
            return _RESTORED.get(self.undoes.action, _RESTORE)
        return _BY_ACTION[self.tidying.action]

    def words(self, message: str, mails: str = "") -> str:
        return tr(message, label=(self.undoes or self.tidying).label, mails=mails)

    def line(self, message: str) -> Text:
        return join(bold(self.words(message)), f": {self.title}")
