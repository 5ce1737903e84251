"""Reading the calendars as one, with an honest account of what could not be read."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

from tools.calendar.mirror import directory, store
from tools.calendar.mirror.directory import Listed
from tools.calendar.mirror.store import Stored
from tools.calendar.mirror.sync import CalendarSync
from tools.calendar.model import attendance
from tools.calendar.model.events import Calendar, Event, Role
from tools.calendar.model.expansion import Occurrence, expand
from tools.calendar.model.timing import at_slot
from tools.calendar.provider import LOCAL, Source
from tools.core.errors import Code, Failure, invalid
from tools.core.storage.db import Database, Reader
from tools.core.text.clean import fold, one_line
from tools.core.text.i18n import in_quotes, joined, ntr, tr
from tools.core.time.times import DAY, show_age
from tools.people.known import KnownPeople

MOST_OF_A_SERIES = 2000
LONGEST_EXPANSION = 3.0


@dataclass(frozen=True)
class Gap:
    """Something that an answer may be missing."""

    sentence: str
    # It can name events and files, which are other people's text.
    detail: str = ""
    # The search was given up, so any event may be missing.
    is_stop: bool = False

    @property
    def with_detail(self) -> str:
        if not self.detail:
            return self.sentence
        return joined(" ", [self.sentence, self.detail])


@dataclass(frozen=True)
class View:
    """The calendars that can be read now."""

    calendars: list[Calendar]
    gaps: list[Gap]
    # An account that could be connected and is not.
    hint: str | None
    problems: Mapping[str, Failure]
    # The calendars that its caller is confined to. It holds no trace of any other.
    among: frozenset[str] | None = None


@dataclass
class _Found:
    """A view while it is put together."""

    calendars: list[Calendar] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    hint: str | None = None
    # Why a source or a calendar has no copy to read.
    unreadable: list[Failure] = field(default_factory=list)


@dataclass(frozen=True)
class Family:
    """An event or a series, with its changed occurrences by slot."""

    calendar: Calendar
    id: str
    rows: dict[str, Event]

    @property
    def head(self) -> Event | None:
        return self.rows.get("")

    def changed(self, since: str = "") -> list[Event]:
        return [event for slot, event in self.rows.items() if slot and slot >= since and not event.cancelled]

    def further_guests(self) -> tuple[str, ...]:
        """Those who are invited to changed occurrences, and not to the series."""
        invited = {address for event in self.changed() for address in event.others}
        return tuple(sorted(invited - set(self.head.others if self.head else ())))

    def occurrence(self, slot: str, zone: ZoneInfo) -> Occurrence | None:
        """The empty slot stands for the event or the series itself."""
        if own := self.rows.get(slot):
            if own.cancelled:
                return None
            return Occurrence.of(self.calendar, self.id, own, slot, own.timing, zone)
        for event in self.rows.values():
            if (event.repeat or event.onward) and not event.cancelled:
                series = event.onward.series if event.onward else event.timing
                shift = event.timing.local_start - series.local_of(event.slot) if event.onward else 0 * DAY
                near = at_slot(series, slot).span(zone)[0] + shift
                if timing := dict(expand(event, self.rows, near - DAY, near + DAY, zone)).get(slot):
                    return Occurrence.of(self.calendar, self.id, event, slot, timing, zone)
        return None


class Agenda:
    def __init__(self, db: Database, sync: CalendarSync, known_people: Callable[[], Awaitable[KnownPeople]]) -> None:
        self.known_people = known_people
        self._db = db
        self._sync = sync

    async def view(self, among: frozenset[str] | None = None, *, mine_only: bool = False, sync: bool = True) -> View:
        """Sync first. If nothing at all can be read, that is an error and not an empty calendar."""
        problems = await self._sync.refresh() if sync else self._sync.problems
        listed = [each for each in await directory.listed(self._db.read) if among is None or each.calendar.id in among]
        roles = {Role.MINE, Role.BLOCKS} if mine_only else {Role.MINE, Role.BLOCKS, Role.SHOW}
        found = _Found()
        for key, source in self._sync.sources.items():
            its_own = [each for each in listed if each.calendar.provider == key]
            if (among is None or its_own) and not await self._sync.is_spare(key):
                await self._add_source(found, source, its_own, roles, problems)
        if found.unreadable and not await self._in_use(found.calendars):
            raise found.unreadable[0]
        return View(found.calendars, found.gaps, found.hint, problems, among)

    async def _add_source(
        self, found: _Found, source: Source, listed: list[Listed], roles: set[Role], problems: Mapping[str, Failure]
    ) -> None:
        problem = problems.get(source.key)
        if problem and (problem.code == Code.NOT_CONNECTED or not listed):
            found.unreadable.append(problem)
            if await self._sync.was_connected(source.key):
                found.gaps.append(Gap(_unread(self._sync.label(source.key), problem)))
            else:
                found.hint = problem.message
            return
        for each in listed:
            if each.calendar.role in roles:
                await self._add_calendar(found, each, problem or problems.get(each.calendar.id))

    async def _add_calendar(self, found: _Found, listed: Listed, problem: Failure | None) -> None:
        """An old copy is better than none, unless its account is gone."""
        found.gaps += self._gaps(listed, problem)
        if problem and (listed.synced_at is None or problem.code == Code.NOT_CONNECTED):
            found.unreadable.append(problem)
        else:
            found.calendars.append(listed.calendar)

    async def leaves_out(self, view: View) -> bool:
        """Whether the owner may be busy in a calendar that the view's caller cannot see. For the owner alone."""
        known = await directory.calendars(self._db.read) if view.among else []
        return any(each.role.blocks_time and each.id not in (view.among or ()) for each in known)

    async def _in_use(self, calendars: Sequence[Calendar]) -> bool:
        """The local calendar is always there, so it counts only if it has events or was chosen for new ones."""
        chosen = await directory.default_name(self._db.read)
        for calendar in calendars:
            if (
                calendar.provider != LOCAL
                or calendar.id == chosen
                or not await store.is_empty(self._db.read, calendar.id)
            ):
                return True
        return False

    def _gaps(self, listed: Listed, problem: Failure | None) -> list[Gap]:
        name = in_quotes(listed.calendar.info.name)
        gaps = []
        if problem:
            sentences = [_unread(name, problem)]
            if synced_at := self._sync.synced_at(listed):
                # Translators: {age} is like "3 hours" or "under a minute".
                sentences.append(tr("Its copy is {age} old.", age=show_age(self._db.clock.now() - synced_at)))
            gaps.append(Gap(joined(" ", sentences)))
        elif not listed.complete:
            gaps.append(Gap(tr("Sync of {name} stopped before its end, and goes on later.", name=name)))
        return gaps

    async def skipped(self, calendars: Sequence[Calendar], start: datetime, end: datetime | None = None) -> list[Gap]:
        """What could not be read, as far as it may lie in the span."""
        names = {calendar.id: calendar.info.name for calendar in calendars}
        gaps = []
        for calendar, reasons in (await store.skipped(self._db.read, list(names), start, end)).items():
            sentence = ntr(
                "{n} item in {name} could not be read and was skipped.",
                "{n} items in {name} could not be read and were skipped.",
                len(reasons),
                name=in_quotes(names[calendar]),
            )
            gaps.append(Gap(sentence, joined(" ", reasons[:3])))
        return gaps

    async def between(
        self, calendars: Sequence[Calendar], start: datetime, end: datetime, zone: ZoneInfo
    ) -> tuple[list[Occurrence], list[Gap]]:
        """From the copy, in order of start, end and id, and what they may be missing."""
        found, gaps = await self.expanded(calendars, start, end, zone)
        return found, [*await self.skipped(calendars, start, end), *gaps]

    async def expanded(
        self, calendars: Sequence[Calendar], start: datetime, end: datetime, zone: ZoneInfo
    ) -> tuple[list[Occurrence], list[Gap]]:
        """As `between`, with no word of what was skipped."""
        stored = await store.overlapping(self._db.read, [calendar.id for calendar in calendars], start, end)
        return await asyncio.to_thread(_expand_all, stored, {each.id: each for each in calendars}, start, end, zone)

    async def unanswered(
        self, calendars: Sequence[Calendar], start: datetime, end: datetime, zone: ZoneInfo
    ) -> list[Occurrence]:
        """The invitations to the owner's own calendars. Of a series, only its next occurrence."""
        mine = {each.id: each for each in calendars if each.role == Role.MINE}
        stored = await store.overlapping(self._db.read, list(mine), start, end, unanswered=True)
        return await asyncio.to_thread(_next_of_each, stored, mine, start, end, zone)

    async def is_expected(self) -> bool:
        """Whether an account was connected, or a feed set up. The local calendar is always there."""
        return any([await self._sync.was_connected(key) for key in self._sync.sources if key != LOCAL])

    async def destination(self, view: View, name: str | None) -> Calendar:
        """The calendar that a new event goes to."""
        if name is not None:
            return _named(view, name)
        chosen = await directory.default_name(self._db.read)
        known = [
            each for each in await directory.calendars(self._db.read) if view.among is None or each.id in view.among
        ]
        calendar = directory.default_among(known, chosen)
        # An account that is down must not send the event to another calendar.
        if calendar and calendar not in view.calendars:
            _raise_problem(view, calendar.id)
            _raise_problem(view, calendar.provider)
        is_chosen_account = calendar is not None and calendar.provider == chosen
        if view.among is None and not is_chosen_account and await self._sync.was_connected(chosen):
            _raise_problem(view, chosen)
        if calendar is None:
            raise invalid(tr("No calendar takes new events: choose one in /calendars."))
        return calendar


def _unread(name: str, problem: Failure) -> str:
    # Translators: {name} is a calendar or an account, and {reason} is a whole sentence.
    return tr("{name} could not be read. {reason}", name=name, reason=problem.message)


def _named(view: View, name: str) -> Calendar:
    wanted = fold(one_line(name))
    named = [each for each in view.calendars if wanted in (each.id, fold(each.info.name))]
    if not named:
        raise Failure(Code.NOT_FOUND, tr("There is no such calendar."))
    if len({each.info.remote for each in named}) == 1:
        # One calendar, which several accounts list.
        return max(named, key=lambda each: (each.info.own, each.info.writable))
    raise invalid(tr("Two calendars have that name."), hint="Two calendars have that name: give its id.")


def _raise_problem(view: View, name: str) -> None:
    if name in view.problems:
        raise view.problems[name]


async def family(db: Reader, id_: str, *, hidden_too: bool = False) -> Family | None:
    calendar_id, rows = await store.family(db, id_)
    shown = (
        each
        for each in await directory.calendars(db)
        if each.id == calendar_id and (hidden_too or each.role != Role.HIDDEN)
    )
    if calendar := next(shown, None):
        return Family(calendar, id_, rows)
    return None


def _expand_all(
    stored: Sequence[Stored], calendars: Mapping[str, Calendar], start: datetime, end: datetime, zone: ZoneInfo
) -> tuple[list[Occurrence], list[Gap]]:
    found = []
    gaps = []
    deadline = time.monotonic() + LONGEST_EXPANSION
    for row in stored:
        if time.monotonic() > deadline:
            sentence = tr("There were too many events to go through, so I stopped. Ask for a shorter span.")
            gaps.append(Gap(sentence, is_stop=True))
            break
        if (event := Event.model_validate_json(row.body)).cancelled:
            continue
        try:
            slots = islice(expand(event, row.changed, start, end, zone), MOST_OF_A_SERIES + 1)
            own = [Occurrence.of(calendars[row.calendar], row.id, event, slot, timing, zone) for slot, timing in slots]
        except (Failure, OverflowError, ValueError):
            sentence = tr("An event's dates could not be worked out, so it was skipped.")
            gaps.append(Gap(sentence, in_quotes(event.title)))
            continue
        if len(own) > MOST_OF_A_SERIES:
            sentence = ntr(
                "A series was stopped after {n:,} occurrence.",
                "A series was stopped after {n:,} occurrences.",
                MOST_OF_A_SERIES,
            )
            gaps.append(Gap(sentence, in_quotes(event.title)))
        found += own[:MOST_OF_A_SERIES]
    return sorted(attendance.once(found), key=lambda occurrence: occurrence.position), gaps


def _next_of_each(
    stored: Sequence[Stored], calendars: Mapping[str, Calendar], start: datetime, end: datetime, zone: ZoneInfo
) -> list[Occurrence]:
    found = []
    for row in stored:
        event = Event.model_validate_json(row.body)
        if event.cancelled:
            continue
        # Listing the days tells of an event whose dates cannot be worked out.
        with suppress(Failure, OverflowError, ValueError):
            for slot, timing in islice(expand(event, row.changed, start, end, zone), 1):
                found.append(Occurrence.of(calendars[row.calendar], row.id, event, slot, timing, zone))

    by_event: dict[str, Occurrence] = {}
    for occurrence in sorted(attendance.once(found), key=lambda each: each.position):
        by_event.setdefault(occurrence.event_id, occurrence)
    return list(by_event.values())
