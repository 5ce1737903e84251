"""What the calendar needs from a provider. Every adapter passes the same contract tests."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Protocol, runtime_checkable

from tools.calendar.model.events import CalendarInfo, Event, Patch
from tools.calendar.model.free_slots import Span
from tools.calendar.model.rough_span import RoughSpan
from tools.core.errors import Code, Failure
from tools.core.text.i18n import tr

# The key of the calendar that the workspace's own files make up. It is always there.
LOCAL = "local"
GOOGLE = "google"

# A file is kept in parts, each a resource of its own, whose name is the file's, this mark and a digest of the part.
PART_MARK = "\n"
# Gives the digests of the parts that the copy holds of each of these files.
HeldParts = Callable[[Collection[str]], Awaitable[Mapping[str, set[str]]]]


async def nothing_held(files: Collection[str]) -> Mapping[str, set[str]]:
    return {}


def google_key(number: int) -> str:
    """The key of the Google account with that number."""
    if number == 1:
        return GOOGLE
    return f"{GOOGLE}:{number}"


def google_number(key: str) -> int | None:
    kind, _, number = key.partition(":")
    if kind != GOOGLE:
        return None
    return int(number or 1)


@dataclass(frozen=True)
class Resource:
    """What one resource holds now. Empty, it is gone."""

    events: Collection[Event] = ()
    # A sentence for each event that could not be read.
    skipped: list[str] = field(default_factory=list)
    # When each of those may be, in their order. One with no span here may be at any time.
    skipped_spans: Sequence[RoughSpan] = ()


@dataclass(frozen=True)
class EventChanges:
    resources: dict[str, Resource]
    checkpoint: str
    # Drop the copy before taking these in.
    from_scratch: bool = False
    # Ask again with `checkpoint` for the rest.
    more: bool = False


@dataclass(frozen=True)
class Target:
    """What a write is about: all of `event`, or the occurrence in `slot`, which `event` governs."""

    event: Event
    slot: str = ""


class Source(Protocol):
    """Methods raise `Failure`. It is retryable only if trying again can help."""

    key: str
    # How often the copy is synced unasked, and for how long a read needs no sync of its own.
    poll: timedelta
    fresh_for: timedelta
    # Whether connecting it makes its primary calendar the one for new events.
    takes_default: bool

    @property
    def label(self) -> str: ...

    def account(self) -> str | None:
        """Changes when another account is connected. None means not connected."""

    async def calendars(self) -> list[CalendarInfo]: ...

    async def changes(
        self, calendar: CalendarInfo, checkpoint: str | None, held: HeldParts = nothing_held
    ) -> EventChanges: ...


class Provider(Source, Protocol):
    """A write is sent once. It raises `VERSION_CONFLICT` if the target's version is not the provider's, `NOT_FOUND`
    if the target or its calendar is gone, and `UNCERTAIN` if it may have happened.
    """

    async def create(self, calendar: CalendarInfo, key: str, patch: Patch, *, outside: bool, notify: bool) -> None:
        """Make an event named `key`. A second call with that key makes no second event."""

    async def branch(self, calendar: CalendarInfo, key: str, series: Event, patch: Patch, *, notify: bool) -> None:
        """Make a patched copy of `series`, named `key`, with all that we do not model."""

    async def update(self, calendar: CalendarInfo, target: Target, patch: Patch, *, notify: bool) -> None: ...

    async def delete(self, calendar: CalendarInfo, target: Target, *, notify: bool) -> str:
        """Return what `restore` needs to bring it back."""

    async def restore(self, calendar: CalendarInfo, deleted: str) -> None: ...

    async def move(self, calendar: CalendarInfo, event: Event, destination: CalendarInfo, *, notify: bool) -> None:
        """Put an event or a whole series into another calendar of this account, in one request. It keeps its key."""


@runtime_checkable
class KeepsFiles(Protocol):
    """A provider of iCalendar files. Between two such, an event is copied with all that we do not model."""

    async def copy_of(self, calendar: CalendarInfo, event: Event, key: str) -> bytes:
        """A file with the event and its changed occurrences, named `key`."""

    async def add_file(self, calendar: CalendarInfo, key: str, content: bytes) -> None:
        """A second call with that key makes no second event."""


@runtime_checkable
class ReadsFreeBusy(Protocol):
    """A provider that can tell when other people are busy."""

    def account(self) -> str | None: ...

    async def busy_times(self, addresses: Sequence[str], start: datetime, end: datetime) -> dict[str, list[Span]]:
        """By address. Whoever could not be read for all of the span is left out."""


def keeps_files(key: str) -> bool:
    return google_number(key) is None


def conflict() -> Failure:
    return Failure(Code.VERSION_CONFLICT, tr("The event was changed meanwhile, so I left it as it is."))


def maybe_added() -> Failure:
    return Failure(Code.UNCERTAIN, tr("An earlier try may have added it."))


def gone() -> Failure:
    return Failure(Code.NOT_FOUND, tr("That event is not in the calendar."))


def not_ours_to_answer() -> Failure:
    sentence = tr("That is in someone else's calendar, so an answer from there would go out as theirs.")
    return Failure(Code.DENIED, sentence)


def guests_cut() -> Failure:
    return Failure(Code.DENIED, tr("I can see only part of the guest list, so change it in your calendar app."))
