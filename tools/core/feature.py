"""What a feature hands to the application, and what its commands and buttons get back."""

import re
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, NamedTuple, Protocol, TypeVar
from zoneinfo import ZoneInfo

from tools.core.accounts import LinkedAccount
from tools.core.caller import Caller, Origin
from tools.core.jobs.scheduler import JobKind
from tools.core.open_items.item import ItemSource
from tools.core.outbox import outbox
from tools.core.outbox.message import Action, File, Message
from tools.core.storage.db import Reader, Tx
from tools.core.storage.preferences import Preference
from tools.core.tool import Json, Tool


class Position(NamedTuple):
    latitude: float
    longitude: float


@dataclass(frozen=True)
class Request:
    """A command or a tap of the owner's. A `Failure` that its handler raises is shown to them."""

    # The same when the request is served again after a crash.
    key: str
    sent_at: datetime
    zone: ZoneInfo
    # Opens the transaction that also marks this request as served, so its effect happens once.
    write: Callable[[], AbstractAsyncContextManager[Tx]]
    # What followed the command.
    text: str = ""
    # The message that the tapped button is under.
    message: int | None = None
    # The file that was sent.
    file: File | None = None
    # The location that was shared, for a command that takes one.
    position: Position | None = None

    @property
    def caller(self) -> Caller:
        return Caller(Origin.COMMAND, "owner", self.sent_at)

    async def show(self, tx: Tx, message: Message | str) -> None:
        """Answer a command with a new message, and a tap by redrawing the tapped one."""
        if isinstance(message, str):
            message = Message(message)
        if self.message is None:
            await outbox.send(tx, message)
        else:
            await outbox.edit(tx, self.message, message)

    async def reply(self, message: Message | str) -> None:
        async with self.write() as tx:
            await self.show(tx, message)


A = TypeVar("A", bound=Action)
Handler = Callable[[Request], Awaitable[None]]


class Ask(Protocol):
    """Hands the agent a request under a key, as if the owner had typed it then. `about` is the id of what it is on."""

    async def __call__(self, tx: Tx, key: str, text: str, sent_at: datetime, about: str | None = None) -> None: ...


class LookUp(NamedTuple):
    """A call of a reading tool that code makes for the model."""

    tool: str
    arguments: Json


@dataclass(frozen=True)
class Command:
    name: str
    # A deferred message.
    summary: str
    run: Handler
    # A location comes to `run` if it is shared right after the command, or in reply to a message that has the
    # command's name among its items.
    takes_location: bool = False


@dataclass(frozen=True)
class OnTap(Generic[A]):
    """Serves the buttons of one action. A sentence that `run` returns is flashed to the owner."""

    payload: type[A]
    run: Callable[[Request, A], Awaitable[str | None]]


@dataclass(frozen=True)
class Retention:
    """Once a day, `erase` is called with the instant that lies `days` back."""

    days: int
    erase: Callable[[Tx, datetime], Awaitable[None]]


@dataclass(frozen=True)
class PastedSecret:
    """A secret that the owner may paste. Such a message is deleted, and its text reaches `run` and nothing else."""

    name: str
    shape: re.Pattern[str]
    run: Handler


@dataclass(frozen=True)
class FileKind:
    """A kind of file that is handled by code when the owner sends or forwards one."""

    suffix: str
    media_type: str
    largest: int
    # A deferred message.
    too_large: str
    run: Handler


@dataclass(frozen=True)
class FileText:
    """What the model is told of a file, with other people's words fenced, and the items that it tells of."""

    text: str
    sources: Sequence[str] = ()


@dataclass(frozen=True)
class FileReader:
    """A kind of file that reaches the model only through a feature. A `Failure` is shown to the owner."""

    suffix: str
    media_type: str
    # It may be called again for the same file after a crash.
    read: Callable[[File], Awaitable[FileText]]


@dataclass(frozen=True)
class Feature:
    tools: Sequence[Tool[Any]] = ()
    commands: Sequence[Command] = ()
    actions: Sequence[OnTap[Any]] = ()
    pasted_secrets: Sequence[PastedSecret] = ()
    files: Sequence[FileKind] = ()
    readers: Sequence[FileReader] = ()
    jobs: Sequence[JobKind] = ()
    preferences: Sequence[Preference[Any]] = ()
    # What is erased from its tables, and when.
    retention: Sequence[Retention] = ()
    # Runs at the first start after a restore, before all else. What the backup left unfinished may be done by now.
    after_restore: Callable[[Tx], Awaitable[None]] | None = None
    # What of it waits for the owner.
    open_items: ItemSource | None = None
    # What it has linked, for /accounts. Given True, it syncs first, to know how each is doing.
    accounts: Callable[[bool], Awaitable[Sequence[LinkedAccount]]] | None = None
    # Lines for /status.
    status: Callable[[], Awaitable[Sequence[str]]] | None = None
    # A section of the system prompt. When it changes, a new conversation starts.
    prompt: Callable[[], Awaitable[str]] | None = None
    # A fact for the model's context, which begins with its heading and a colon. It is told again whenever it changes.
    context: Callable[[Reader, ZoneInfo], Awaitable[str]] | None = None
    # Given the id of what a request is about, the reads that the model would otherwise spend its first call on.
    look_ups: Callable[[str, Caller], Awaitable[Sequence[LookUp]]] | None = None
    # Runs once at start, before any request or job.
    start: Callable[[], Awaitable[None]] | None = None
    # Runs beside the workers for as long as the program does, to hear a provider's pushes.
    listen: Callable[[], Coroutine[Any, Any, None]] | None = None
