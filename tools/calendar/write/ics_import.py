"""An .ics file sent to the chat becomes a card that adds its events."""

from collections.abc import Container, Iterator, Sequence
from functools import partial
from zoneinfo import ZoneInfo

from tools.calendar import preferences
from tools.calendar.mirror.agenda import Agenda, View
from tools.calendar.model.event_text import about_event
from tools.calendar.model.events import Event, Patch
from tools.calendar.model.expansion import bounds, parse_rule
from tools.calendar.model.timing import AllDay, length, same_time
from tools.calendar.preferences import CalendarAccess
from tools.calendar.write.arguments import with_usual_busy
from tools.calendar.write.clashes import with_clashes, with_notes
from tools.calendar.write.payloads import Write, WriteKind
from tools.calendar.write.tools import CalendarCreate
from tools.core.actions.approvals import Approvals
from tools.core.errors import Failure, invalid
from tools.core.feature import FileKind, Request
from tools.core.outbox.message import Message
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage.db import Database
from tools.core.text.i18n import deferred, ntr, tr
from tools.core.time.times import DAY, YEARS

MOST_EVENTS = 200
MOST_UNFIT = 10
LARGEST = 5_000_000
# It names MOST_EVENTS and LARGEST.
_TOO_LARGE = deferred(
    "That is more than a card can add (200 events, 5 MB): put the file in the workspace's calendar folder instead."
)


class IcsImport:
    def __init__(
        self, db: Database, agenda: Agenda, create: CalendarCreate, approvals: Approvals, reader: SafeReader
    ) -> None:
        self._reader = reader
        self._db = db
        self._agenda = agenda
        self._create = create
        self._approvals = approvals
        self.kind = FileKind(".ics", "text/calendar", LARGEST, _TOO_LARGE, self._on_file)

    async def _on_file(self, request: Request) -> None:
        await preferences.ACCESS.require(self._db.read, CalendarAccess.WRITE)
        assert request.file is not None
        content = request.file.content
        patches, remarks = await self._reader.read(partial(_read, content, request.zone), content)
        view = await self._agenda.view()
        calendar = await self._agenda.destination(view, None)
        new = [patch for patch in patches if not await self._is_there(patch, view, request.zone)]
        if there := len(patches) - len(new):
            remarks.append(ntr("Already in your calendar: {n} event.", "Already in your calendar: {n} events.", there))
        now = self._db.clock.now()
        writes = [
            Write(operation=WriteKind.CREATE, calendar=calendar, patch=patch, outside=True, imported=True)
            for patch in new
        ]
        writes = [await with_notes(write, self._agenda, now, request.zone) for write in writes]
        plan = list(map(self._create.planned, await with_clashes(writes, self._agenda, view, now, request.zone)))
        async with request.write() as tx:
            if plan:
                await self._approvals.propose(tx, request.caller.name, plan, note="\n".join(remarks) or None)
            else:
                await request.show(
                    tx, Message("\n".join([tr("That file has no event to add."), *remarks]), outside=True)
                )

    async def _is_there(self, patch: Patch, view: View, zone: ZoneInfo) -> bool:
        assert patch.timing is not None
        start = patch.timing.span(zone)[0]
        found, _ = await self._agenda.between(view.calendars, start, start + DAY, zone)
        return any(each.event.title == patch.title and same_time(each.timing, patch.timing, zone) for each in found)


def _read(content: bytes, zone: ZoneInfo) -> tuple[list[Patch], list[str]]:
    """What to create, and what the owner should know about the rest."""
    from tools.calendar.ical import reader

    found = reader.EventReader(outside=True, floating_zone=zone).read(content, tr("The file"))
    if len(found.events) > MOST_EVENTS:
        raise invalid(tr(_TOO_LARGE))
    remarks = [tr("Skipped: {reason}", reason=reason) for reason in found.skipped[:5]]
    if len(found.skipped) > 5:
        remarks.append(tr("Skipped: {number} more.", number=len(found.skipped) - 5))
    # Of two copies, the one with the higher sequence counts.
    newest = {(event.key, event.slot): event for event in sorted(found.events, key=lambda event: event.sequence)}
    events = list(newest.values())
    patches, unfit = _patches(events, _said_to_be_busy(content, events))
    return list(dict.fromkeys(patches)), [*remarks, *unfit, *_what_is_not_done(events)]


def _said_to_be_busy(content: bytes, events: list[Event]) -> set[tuple[str, str]]:
    """The keys and slots of the all-day events that the file itself marks as blocking time."""
    from tools.calendar.ical import reader
    from tools.core.ical import document

    if not any(isinstance(event.timing, AllDay) and not event.free for event in events):
        return set()
    parsed, _ = reader.EventReader(outside=True).events(document.parse(content))
    return {
        (each.event.key, each.event.slot)
        for each in parsed
        if isinstance(each.event.timing, AllDay)
        and not each.event.free
        and each.component.named("TRANSP", reader.BUSY_STATUS)
    }


def _patches(events: list[Event], busy: Container[tuple[str, str]]) -> tuple[list[Patch], list[str]]:
    """The patches that add the events, and a sentence for each that cannot be added."""
    patches = []
    unfit = []
    for event in sorted(events, key=lambda event: event.timing.slot):
        try:
            check(event)
        except Failure as failure:
            unfit.append(tr("Skipped: {reason}", reason=about_event(event.title, failure.message)))
            if len(unfit) > MOST_UNFIT:
                raise invalid(tr("Too many of that file's events cannot be added. {first}", first=unfit[0])) from None
            continue
        if not event.cancelled:
            changed_slots = [other.slot for other in events if other.key == event.key and other.slot]
            patch = patch_for(event, changed_slots)
            if (event.key, event.slot) in busy:
                patch = patch.model_copy(update={"busy": True})
            patches.append(with_usual_busy(patch, None))
    return patches, unfit


def _what_is_not_done(events: list[Event]) -> Iterator[str]:
    is_one_event = len({event.key for event in events}) == 1
    if is_one_event and any(event.sequence and not event.cancelled for event in events):
        yield tr("This may update an earlier invitation. If that one is in your calendar, it stays there.")
    if _cancels_an_event(events):
        yield tr("It cancels an event. I remove nothing for that: ask me to if you want it gone.")
    if any(event.others for event in events):
        yield tr("Its guests are left out, and nobody gets an answer.")


def _cancels_an_event(events: list[Event]) -> bool:
    """A cancelled occurrence of a series that is in the file too is merely left out of that series."""
    series = {event.key for event in events if not event.slot}
    return any(event.cancelled and (not event.slot or event.key not in series) for event in events)


def check(event: Event) -> None:
    if event.timing.local_start.year not in YEARS or length(event.timing) > 100 * 365 * DAY:
        raise invalid(tr("Its dates are out of range."))
    if event.onward or event.yields_at:
        raise invalid(tr("Its series changes midway, which I cannot copy."))
    if event.repeat and any(parse_rule(rule).within_a_day for rule in event.repeat.rules):
        raise invalid(tr("It repeats more often than daily."))
    bounds(event)


def patch_for(event: Event, changed: Sequence[str]) -> Patch:
    """A changed occurrence becomes an event of its own, and its series leaves that date out."""
    repeat = event.repeat and event.repeat.model_copy(
        update={"excluded": tuple(sorted({*event.repeat.excluded, *changed}))}
    )
    link = event.join_link if event.join_link not in event.location + event.description else ""
    description = "\n".join(filter(None, [event.description, link]))
    return Patch(
        title=event.title,
        timing=event.timing,
        repeat=repeat,
        free=event.free,
        location=event.location or None,
        description=description or None,
    )
