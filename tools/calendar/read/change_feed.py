"""The calendar for a client that mirrors it: a listing, and the changes since."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from tools.calendar import alert_leads, preferences
from tools.calendar.alert_leads import Leads
from tools.calendar.mirror import directory
from tools.calendar.mirror.agenda import Agenda, View
from tools.calendar.mirror.sync import CalendarSync
from tools.calendar.model.events import Calendar, Role
from tools.calendar.model.expansion import Occurrence
from tools.calendar.preferences import CalendarAccess
from tools.calendar.read import items, journal
from tools.calendar.read.journal import FeedPosition
from tools.calendar.read.tools import read_span
from tools.core import cursors
from tools.core.caller import Caller
from tools.core.cursors import Position
from tools.core.errors import Code, Failure, invalid
from tools.core.ids import fingerprint
from tools.core.storage.db import Database, Reader
from tools.core.text.i18n import english, tr
from tools.core.time.times import iso
from tools.core.tool import Json

__all__ = ["ChangeFeed", "FeedPage", "FeedPosition", "ListingPage", "Span", "calendars", "read_span"]

Span = tuple[datetime, datetime, ZoneInfo]
Placed = tuple[Position, Json]
# By the id of an occurrence, the owner's reminders that hang on it: each one's id and its minutes before.
Hung = Mapping[str, Sequence[tuple[str, int]]]


@dataclass(frozen=True)
class ListingPage:
    occurrences: list[Json]
    unscheduled: list[Json]
    cursor: str | None
    # The changes after it are all that the pages may lack.
    anchor: FeedPosition
    warnings: list[str]


@dataclass(frozen=True)
class FeedPage:
    # By id, in order. None is a tombstone.
    items: dict[str, Json | None]
    position: FeedPosition
    more: bool
    warnings: list[str]


async def calendars(db: Reader) -> list[Calendar]:
    """Those that a caller can be confined to."""
    return [each for each in await directory.calendars(db) if each.role != Role.HIDDEN]


class ChangeFeed:
    """`unscheduled` items are listed after the occurrences, and followed with them."""

    def __init__(self, db: Database, agenda: Agenda, sync: CalendarSync) -> None:
        self._db = db
        self._agenda = agenda
        self.refresh = sync.refresh

    async def page(
        self,
        caller: Caller,
        span: Span,
        unscheduled: Sequence[Placed],
        hung: Hung,
        query: object,
        size: int,
        after: tuple[FeedPosition, str] | None,
    ) -> ListingPage:
        placed, warnings = await self._items(caller, await self._agenda.view(caller.calendars), span, unscheduled, hung)
        digests = await asyncio.to_thread(_digests, placed)
        async with self._db.write() as tx:
            kept_in = after[0].journal if after else await journal.start(tx, caller.name, query)
            now = await journal.record(tx, kept_in, digests)
        anchor, cursor = after or (now, None)
        shown, cursor = cursors.page(placed, lambda each: each[0], size=size, query=query, cursor=cursor)
        timed, untimed = ([item for position, item in shown if position[0] == bucket] for bucket in (0, 1))
        return ListingPage(timed, untimed, cursor, anchor, warnings)

    async def changes(
        self, caller: Caller, span: Span, unscheduled: Sequence[Placed], hung: Hung, size: int, position: FeedPosition
    ) -> FeedPage:
        view = await self._agenda.view(caller.calendars)
        await self._require_whole(view)
        placed, warnings = await self._items(caller, view, span, unscheduled, hung)
        digests = await asyncio.to_thread(_digests, placed)
        by_id = {item["id"]: item for _, item in placed}
        async with self._db.write() as tx:
            now = await journal.record(tx, position.journal, digests)
            if position.seq > now.seq:
                raise cursors.expired()  # An older database has been restored.
            changed = await journal.follow(tx, position, size)
        reached = changed[-1][0] if changed else position
        return FeedPage({id_: by_id.get(id_) for _, id_ in changed}, reached, reached != now, warnings)

    async def _require_whole(self, view: View) -> None:
        """Events that cannot be read must not pass for deleted."""
        for each in await directory.listed(self._db.read):
            calendar = each.calendar
            counts = calendar.role != Role.HIDDEN and (view.among is None or calendar.id in view.among)
            if counts and not (each.complete and calendar in view.calendars):
                problem = view.problems.get(calendar.provider) or view.problems.get(calendar.id)
                raise problem or Failure(
                    Code.UNAVAILABLE, tr("The calendar is still loading, so try again in a while.")
                )

    async def _items(
        self, caller: Caller, view: View, span: Span, unscheduled: Sequence[Placed], hung: Hung
    ) -> tuple[list[Placed], list[str]]:
        found, gaps = await self._agenda.between(view.calendars, *span)
        for gap in gaps:
            if gap.is_stop:
                raise invalid(gap.sentence)
        db = self._db.read
        level = await preferences.ACCESS.get(db)
        leads = await alert_leads.load(db)

        def place() -> list[Placed]:
            timed: list[Placed] = [
                ((0, *each.position), _item(each, span[2], level, caller, leads, hung)) for each in found
            ]
            return [*timed, *(((1, *position), item) for position, item in unscheduled)]

        return await asyncio.to_thread(place), [english(gap.sentence) for gap in (*view.gaps, *gaps)][:10]


def _item(
    occurrence: Occurrence, zone: ZoneInfo, level: CalendarAccess, caller: Caller, leads: Leads, hung: Hung
) -> Json:
    """As the tools give it, but with a flag in place of the fence, and with its reminders."""
    event = occurrence.event
    shown = items.item(occurrence, zone, level, caller)
    reminders = []
    if level > CalendarAccess.BUSY:
        unfenced = {"title": event.title, "location": event.location, "organizer": event.organizer}
        shown |= {name: text for name, text in unfenced.items() if name in shown}
    if level > CalendarAccess.BUSY and caller.event_details:
        for minutes in sorted(set(event.reminders), reverse=True):
            reminders.append(_reminder(f"{occurrence.id}_provider_{minutes}", "provider", minutes))
    lead = leads.of(occurrence)
    if lead:
        reminders.append(_reminder(f"{occurrence.id}_alert", "alert", lead // timedelta(minutes=1)))
    for reminder_id, minutes in hung.get(occurrence.id, ()):
        reminders.append(_reminder(reminder_id, "delivery", minutes))
    alert_at = iso(occurrence.span[0] - lead, zone) if lead else None
    return shown | {"outside": event.outside, "alert_at": alert_at, "reminders": reminders}


def _reminder(id_: str, source: str, minutes_before: int) -> Json:
    return {"id": id_, "source": source, "minutes_before": minutes_before}


def _digests(placed: Sequence[Placed]) -> dict[str, str]:
    return {item["id"]: fingerprint(item)[:16] for _, item in placed}
