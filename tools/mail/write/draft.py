"""A mail as its card shows it: exactly what a tap approves."""

from datetime import datetime
from enum import StrEnum
from typing import Self

from pydantic import BaseModel

from tools.core.errors import invalid
from tools.core.privacy.leaks import LeakKind
from tools.core.text.i18n import ntr
from tools.core.tool import Change, OwnerText
from tools.mail.letter import Person

SEND = "send"
SAVE = "draft"
MOST_RECIPIENTS = 50
MOST_FILES = 100
# What the large providers take. In base64 it stays under the size that we can read back.
LARGEST_FILES = 25_000_000


class OriginKind(StrEnum):
    MAIL = "mail"
    # The owner sent it to the chat.
    OWNER = "owner"
    NOTE = "note"


class Checked(StrEnum):
    """How much of a file could be searched for secrets."""

    WHOLLY = "wholly"
    PARTLY = "partly"
    NOT = "not"


class Origin(BaseModel, frozen=True):
    """Where a file that a model chose came from."""

    kind: OriginKind
    at: datetime | None = None
    # Its mail's subject, or its caption.
    title: str = ""
    checked: Checked = Checked.NOT
    # The rest is for a mail's attachment. `sender` is empty where the owner wrote that mail.
    mail: str | None = None
    sender: str = ""
    had_by: tuple[str, ...] = ()
    has_blanks: bool = False


class Enclosed(BaseModel, frozen=True):
    name: str
    size: int
    media_type: str
    # Its bytes, by their id in `mail_files`.
    upload: str | None = None
    # Else it comes from the forwarded mail: its attachment of this index, or with None that mail itself.
    index: int | None = None
    origin: Origin | None = None

    @property
    def is_by_hand(self) -> bool:
        """The owner attached it, by replying to the card."""
        return bool(self.upload) and self.origin is None


class Quote(BaseModel, frozen=True):
    """The text of the mail that a reply answers."""

    author: str
    at: datetime
    # The line above it.
    attribution: str
    text: str


class SavedCopy(BaseModel, frozen=True):
    """A mail as it was put into Drafts."""

    # The address of the mailbox that holds it.
    account: str
    ref: str
    marker: str
    at: datetime


class Parent(BaseModel, frozen=True):
    """The mail that is answered, forwarded or unsubscribed from."""

    id: str
    # Its references and then its own Message-ID.
    references: tuple[str, ...] = ()
    provider_thread: str | None = None
    # The newest key in its thread when the card was made.
    newest: int = 0
    # All who wrote or got it, but for the owner.
    people: tuple[Person, ...] = ()
    # Its Reply-To, where that is not its From.
    reply_to: tuple[Person, ...] = ()
    # Who wrote it. Behind a list or a form that writes from another address, that is whom it names.
    sender: Person = Person("")
    # Its From, where that is not `sender`.
    relayed_by: str = ""
    # The list that it came through.
    list_address: str | None = None
    # The owner's address that it was written to, where no mailbox can send from that.
    unusable_address: str = ""
    forged: bool = False

    @property
    def had_by(self) -> set[str]:
        """The addresses that have it already, or that its sender named for replies."""
        named = {person.address for person in (self.sender, *self.people, *self.reply_to)}
        return named | {self.relayed_by, self.list_address or ""}


class Draft(Change):
    sender: Person
    # The mailbox's own address, where the mail leaves from another.
    mailbox: str = ""
    to: tuple[Person, ...]
    cc: tuple[Person, ...] = ()
    bcc: tuple[Person, ...] = ()
    subject: str
    # The whole text, with the signature and any forwarded mail.
    body: str
    # It follows the body.
    quote: Quote | None = None
    # All that a model wrote of the mail, for the secret guard.
    written: str = ""
    parent: Parent | None = None
    forward: bool = False
    unsubscribes: bool = False
    files: tuple[Enclosed, ...] = ()
    send_at: datetime | None = None
    # It is in Drafts already, and leaves there when it is sent.
    saved: SavedCopy | None = None
    # The rest is worked out anew for each card.
    may_send: bool = False
    leak: LeakKind | None = None
    warnings: tuple[OwnerText, ...] = ()
    # The owner's other addresses that it could leave from, and whether the card lists them all.
    other_senders: tuple[str, ...] = ()
    lists_senders: bool = False
    # It leaves from an alias, and there are several mailboxes that it could go through.
    names_mailbox: bool = False
    # The recipients who never had the mail that it quotes.
    new_to_quote: tuple[str, ...] = ()

    @property
    def account(self) -> str:
        """The address of the mailbox that sends it."""
        return self.mailbox or self.sender.address

    def leaving_from(self, sender: Person, account: str) -> Self:
        return self.model_copy(update={"sender": sender, "mailbox": "" if sender.address == account else account})

    @property
    def people(self) -> tuple[Person, ...]:
        return (*self.to, *self.cc, *self.bcc)

    @property
    def recipients(self) -> list[str]:
        return [person.address for person in self.people]

    @property
    def mail_of_files(self) -> list[str]:
        """The ids of the mail from which a model chose attachments."""
        return list(dict.fromkeys(file.origin.mail for file in self.files if file.origin and file.origin.mail))

    @property
    def carried_mail(self) -> list[str]:
        """The ids of the mail without which it cannot leave."""
        if self.forward and self.parent:
            return [self.parent.id, *self.mail_of_files]
        return self.mail_of_files

    @property
    def answered(self) -> Parent | None:
        if self.forward or self.unsubscribes:
            return None
        return self.parent

    def lacking(self, people: tuple[Person, ...]) -> tuple[Person, ...]:
        return tuple(person for person in people if person.address not in self.recipients)

    @property
    def left_out(self) -> tuple[Person, ...]:
        """Who would also get it by Reply all. A sender's Reply-To stands for that sender."""
        if (parent := self.answered) is None:
            return ()
        redirected = parent.reply_to and not self.unused_reply_to
        return tuple(each for each in self.lacking(parent.people) if not (redirected and each == parent.sender))

    @property
    def unused_reply_to(self) -> tuple[Person, ...]:
        if not self.answered:
            return ()
        return self.lacking(self.answered.reply_to)

    @property
    def unused_list(self) -> str | None:
        if self.answered and self.answered.list_address not in self.recipients:
            return self.answered.list_address
        return None

    def within_limits(self) -> Self:
        if len(self.recipients) > MOST_RECIPIENTS:
            raise invalid(
                ntr(
                    "A mail can have at most {n} recipient.", "A mail can have at most {n} recipients.", MOST_RECIPIENTS
                )
            )
        if len(self.files) > MOST_FILES or sum(file.size for file in self.files) > LARGEST_FILES:
            sentence = ntr(
                "The attachments would be over what a mail can carry: {n} file and {megabytes} MB.",
                "The attachments would be over what a mail can carry: {n} files and {megabytes} MB.",
                MOST_FILES,
                megabytes=LARGEST_FILES // 10**6,
            )
            raise invalid(sentence)
        return self
