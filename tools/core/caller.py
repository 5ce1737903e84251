"""Who calls a tool, and what each kind of caller may do. This is the one place for the door's rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from tools.core.errors import Code, Failure

DOOR_SCOPES = (
    "documents:read",
    "documents:write",
    "calendar:read",
    "calendar:write",
    "reminders:read",
    "reminders:write",
    "mail:read",
    "mail:write",
    "notify:write",
)
# The caller's name on cards that code suggests from mail.
FROM_MAIL = "mail"
# The caller's name on what a rule does. The owner's tap on the rule has approved that in advance.
BY_RULE = "rule"


class Origin(StrEnum):
    COMMAND = "command"
    CHAT = "chat"
    ROUTINE = "routine"
    DOOR = "door"


@dataclass(frozen=True)
class Rights:
    """What holds for every caller of one origin."""

    # The only scopes that it can hold. None is all.
    scopes: tuple[str, ...] | None = None
    # To whom a mail went, and samples of what the owner writes to them.
    sees_recipients: bool = True
    # What its own cards say. A card can tell more than a token may read, such as whom a reply goes to.
    sees_cards: bool = True
    # Putting a message in the chat other than by proposing a card.
    posts_to_chat: bool = True
    # Naming a file by its id, to attach it to a mail or to keep it with a note, and learning of a note's files.
    handles_files: bool = True
    # What it writes counts as outside text.
    is_outsider: bool = False


_OWN = Rights()
_DOOR = Rights(
    scopes=DOOR_SCOPES,
    sees_recipients=False,
    sees_cards=False,
    posts_to_chat=False,
    handles_files=False,
    is_outsider=True,
)


@dataclass(frozen=True)
class Caller:
    origin: Origin
    # Idempotency keys and cards belong to this name.
    name: str
    # When the owner wrote the request, which may be long before it is served.
    written_at: datetime
    read_outside: bool = False
    # None grants every scope that its origin can hold.
    scopes: frozenset[str] | None = None
    # The folder of notes that it is confined to.
    note_prefix: str | None = None
    # The ids of the calendars that it is confined to.
    calendars: frozenset[str] | None = None
    # The addresses of the mailboxes that it is confined to.
    mailboxes: frozenset[str] | None = None
    # Whether it may learn more of an event than a listing shows.
    event_details: bool = True
    # An earlier turn's outside text is still before the model. `read_outside` is about this turn alone.
    outside_in_context: bool = False
    # The ids of the mail that this turn has read.
    sources: Sequence[str] = ()
    # What the owner typed or said to start this turn.
    own_words: str = ""

    @property
    def may_be_swayed(self) -> bool:
        return self.read_outside or self.outside_in_context

    @property
    def rights(self) -> Rights:
        if self.origin == Origin.DOOR:
            return _DOOR
        return _OWN

    def holds(self, scope: str | None) -> bool:
        if scope is None:
            return True
        return all(allowed is None or scope in allowed for allowed in (self.rights.scopes, self.scopes))

    def may_use(self, mailbox: str) -> bool:
        return self.mailboxes is None or mailbox in self.mailboxes

    def require(self, scope: str | None) -> None:
        if not self.holds(scope):
            raise Failure(Code.DENIED, f"This needs the scope {scope}.")

    def require_files(self) -> None:
        if not self.rights.handles_files:
            raise Failure(Code.DENIED, "A token cannot attach files.")


def door_token_name(caller_name: str) -> str | None:
    """The name of the door token behind a stored caller, which is `door:<name>#<number>`. None for any other."""
    if not caller_name.startswith("door:"):
        return None
    return caller_name.removeprefix("door:").partition("#")[0]
