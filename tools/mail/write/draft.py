"""A mail as its card shows it: exactly what a tap approves."""

from datetime import datetime

from pydantic import BaseModel

from tools.core.errors import Code, Failure
from tools.core.privacy.leaks import LeakKind
from tools.core.tool import Change
from tools.mail.letter import Person

SEND = "send"
SAVE = "draft"
MOST_RECIPIENTS = 50
MOST_FILES = 100
# What the large providers take. In base64 it stays under the size that we can read back.
LARGEST_FILES = 25_000_000


class Enclosed(BaseModel, frozen=True):
    name: str
    size: int
    media_type: str
    # The owner's own file, by its id in `mail_files`.
    upload: str | None = None
    # Else it comes from the forwarded mail: its attachment of this index, or with None that mail itself.
    index: int | None = None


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


class Draft(Change):
    sender: Person
    # The mailbox's own address, where the mail leaves from another.
    mailbox: str = ""
    to: tuple[Person, ...]
    cc: tuple[Person, ...] = ()
    subject: str
    # The whole text, with the signature and any forwarded mail.
    body: str
    # All that a model wrote of the mail, for the secret guard.
    written: str = ""
    parent: Parent | None = None
    forward: bool = False
    unsubscribes: bool = False
    files: tuple[Enclosed, ...] = ()
    send_at: datetime | None = None
    # The rest is worked out anew for each card.
    may_send: bool = False
    leak: LeakKind | None = None
    warnings: tuple[str, ...] = ()
    # The owner's other addresses that it could leave from, and whether the card lists them all.
    other_senders: tuple[str, ...] = ()
    lists_senders: bool = False
    # It leaves from an alias, and there are several mailboxes that it could go through.
    names_mailbox: bool = False

    @property
    def account(self) -> str:
        """The address of the mailbox that sends it."""
        return self.mailbox or self.sender.address

    def leaving_from(self, sender: Person, account: str) -> "Draft":
        return self.model_copy(update={"sender": sender, "mailbox": "" if sender.address == account else account})

    @property
    def recipients(self) -> list[str]:
        return [person.address for person in (*self.to, *self.cc)]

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

    def within_limits(self) -> "Draft":
        if len(self.recipients) > MOST_RECIPIENTS:
            raise Failure(Code.INVALID, f"A mail can have at most {MOST_RECIPIENTS} recipients.")
        if len(self.files) > MOST_FILES or sum(file.size for file in self.files) > LARGEST_FILES:
            limits = f"{MOST_FILES} files and {LARGEST_FILES // 10**6} MB"
            raise Failure(Code.INVALID, f"The attachments would be over what a mail can carry: {limits}.")
        return self
