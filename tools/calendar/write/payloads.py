"""The payloads of calendar cards: exactly what a tap approves."""

from enum import StrEnum

from pydantic import AliasChoices, BaseModel, Field

from tools.calendar.mirror.successors import Handover
from tools.calendar.model.events import Calendar, Event, GuestMail, Patch, Repeat, shown_title
from tools.calendar.model.timing import Timing
from tools.core.tool import Change


class Scope(StrEnum):
    THIS = "this"
    FOLLOWING = "following"
    ALL = "all"


class WriteKind(StrEnum):
    CREATE = "create"
    UPDATE = "update"
    DELETE = "delete"
    # Changing a series from one occurrence on is a BRANCH, which starts the new series, and then a CUT of the old.
    BRANCH = "branch"
    CUT = "cut"
    RESTORE = "restore"
    # Within one account. To another, an event goes by a COPY and then a DELETE.
    MOVE = "move"
    COPY = "copy"


class Intent(BaseModel, frozen=True):
    """What was asked of an existing event, kept so that it can be planned anew after a conflict."""

    occurrence: str
    # None for an event that does not repeat.
    scope: Scope | None
    # Its timing is that of the one occurrence. None deletes.
    patch: Patch | None

    @property
    def slot(self) -> str:
        """Of the occurrence that was named, whose id is "e_", its event's fingerprint, "_" and the slot."""
        return self.occurrence.removeprefix("e_").partition("_")[2]


class Write(Change):
    operation: WriteKind
    calendar: Calendar
    patch: Patch = Patch()
    # What is written to: the event as it was read, with its version, and the slot if it is one occurrence of it.
    event: Event | None = None
    slot: str = ""
    intent: Intent | None = Field(default=None, validation_alias=AliasChoices("intent", "wish"))
    # For the card: the occurrence that was named, as it was, and how its series repeats.
    seen: Event | None = None
    series_repeat: Repeat | None = None
    series_version: str = ""
    # The next step, which only runs once this one is done.
    then: "Write | None" = None
    follows: bool = False
    ends_old_series: bool = False
    # How many occurrences that were changed one by one this write reaches, and who is a guest of such ones only.
    resets: int = 0
    further_guests: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    # Warnings that hold only if the event blocks time.
    clashes: tuple[str, ...] = ()
    # The calendars that its caller is confined to, for when it is planned anew.
    among: tuple[str, ...] | None = None
    # Its text, or that of a note, may be other people's.
    outside: bool = False
    imported: bool = False
    # What the provider needs to bring a deleted event back.
    deleted: str = ""
    # The calendar that a MOVE or a COPY takes the event from, to `calendar`. The DELETE after a COPY names it too.
    origin: Calendar | None = None
    # For a move between accounts, the version of the series' changed and deleted occurrences.
    occurrences: str = ""
    # The deletions of the other holds, which become steps of their own.
    frees: tuple["Write", ...] = ()
    # The id of an event that must be there for this deletion to run: the hold that was picked, or a copy's original.
    in_favour_of: str = ""
    # The lead of our own alert, which is set once the write is done.
    alert_minutes: int | None = None

    @property
    def confirms(self) -> bool:
        return self.operation == WriteKind.UPDATE and self.patch.hold == ""

    @property
    def frees_hold(self) -> bool:
        return self.operation == WriteKind.DELETE and self.intent is not None and bool(self.event and self.event.hold)

    @property
    def ends_move(self) -> bool:
        """It deletes the original, once the copy is made."""
        return self.operation == WriteKind.DELETE and self.follows and self.origin is not None

    @property
    def handover(self) -> Handover | None:
        """How the slots of what it writes to become those of its result."""
        if self.event is None or self.slot:
            return None
        since = self.intent.slot if self.intent and self.operation == WriteKind.BRANCH else ""
        return Handover(old=self.event.timing, new=self.patch.timing or self.event.timing, since=since)

    @property
    def answers_as_organizer(self) -> bool:
        return bool(self.patch.response and self.event and self.event.lock is None)

    @property
    def stored_title(self) -> str:
        return self.patch.title or (self.seen.title if self.seen else "")

    @property
    def title(self) -> str:
        return shown_title(self.stored_title)

    @property
    def timing(self) -> Timing:
        """When the occurrence that the card is about will be."""
        patch: Patch | None = self.patch
        if self.intent and not self.ends_old_series:
            patch = self.intent.patch
        if patch and patch.timing:
            return patch.timing
        assert self.seen is not None
        return self.seen.timing

    @property
    def busy(self) -> bool:
        """Whether the event will be marked as blocking time."""
        if self.patch.busy_after is not None:
            return self.patch.busy_after
        return not (self.seen and self.seen.free)

    @property
    def told(self) -> set[str]:
        """Who is mailed if the tap says so."""
        if self.calendar.info.guest_mail == GuestMail.NEVER:
            return set()
        if self.answers_as_organizer and self.calendar.info.guest_mail == GuestMail.ON_REQUEST:
            return set()  # An answer is mailed to the organizer alone.
        if self.patch.response and not self.answers_as_organizer:
            # Only the organizer, who counts once for each event.
            return {self.event.key} if self.event else set()
        return {*(self.event.others if self.event else ()), *self.further_guests, *self.patch.add_guests}
