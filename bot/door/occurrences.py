"""The routes for mirroring the calendar, with tasks as its unscheduled items."""

import re
from collections import defaultdict
from datetime import date
from typing import Literal

from pydantic import Field

from bot.door.route import FEED_LASTS, PAGE_LASTS, Asked, Feed, Limit, Route, Shown, Success, Tombstone, Visit, optional
from tools.calendar.api import change_feed
from tools.core.cursors import Position
from tools.core.text.i18n import english
from tools.core.time.zones import parse_zone
from tools.core.tool import Json
from tools.reminders.api import anchors, tasks

_FEED = "calendar-changes"


class Filter(Asked):
    since: str = Field(alias="from", description="ISO 8601, inclusive.", examples=["2027-01-01"])
    to: str = Field(description="Exclusive, and at most 400 days later.", examples=["2027-02-01"])
    time_zone: str | None = Field(None, description="The owner's by default.", examples=["Europe/Berlin"])
    include_unscheduled: bool = Field(False, description="Add open tasks. It needs the scope reminders:read.")
    include_done: bool = Field(False, description="With includeUnscheduled: done tasks too.")
    include_archived: bool = Field(False, description="With includeUnscheduled: cancelled tasks too.")


class Window(Filter):
    limit: Limit = 50
    after: str | None = Field(None, description="The last page's nextCursor.")


class Timed(Shown):
    kind: Literal["timed"]
    start: str
    end: str
    zone: str


class AllDay(Shown):
    kind: Literal["all_day"]
    start_date: date
    end_date: date
    zone: str


class Reminder(Shown):
    id: str
    source: Literal["provider", "alert", "delivery"] = Field(
        description="The calendar's own alarm, the secretary's alert, or a reminder that the owner hung on the event."
    )
    minutes_before: int


class Occurrence(Shown):
    id: str
    series_id: str | None = optional()
    original_start: str | None = optional()
    version: str
    calendar: str
    title: str
    status: Literal["confirmed", "tentative", "declined"]
    weekday: str
    timing: Timed | AllDay
    time_source: Literal["event", "rule", "override"] = Field(
        description="A single event's own time, one that the series' rule gives, or that of a changed occurrence."
    )
    reminders: list[Reminder] = Field(description="None of them changes the timing.")
    response: Literal["unanswered", "accepted", "tentative", "declined"] | None = optional()
    location: str | None = optional()
    organizer: str | None = optional()
    alert_at: str | None = Field(description="When the secretary alerts the owner to it.")
    outside: bool = Field(description="Others than the owner may have written its title.")


class Task(Shown):
    id: str
    version: str
    text: str
    status: Literal["open", "done", "cancelled"]
    due_date: date | None
    order: int = Field(description="Tasks are ordered by dueDate, those with none last, and then by this.")


class OccurrenceUpsert(Occurrence):
    type: Literal["upsert"] = "upsert"
    kind: Literal["occurrence"] = "occurrence"


class TaskUpsert(Task):
    type: Literal["upsert"] = "upsert"
    kind: Literal["task"] = "task"


class Caveats(Success):
    status: Literal["partial"] | None = optional()
    warnings: list[str] | None = optional()


class Occurrences(Caveats):
    items: list[Occurrence]
    unscheduled: list[Task] = Field(description="Paged after the last occurrence.")
    next_cursor: str | None
    change_anchor: str


class CalendarChanges(Caveats):
    items: list[OccurrenceUpsert | TaskUpsert | Tombstone]
    next_cursor: str
    has_more: bool


def _span(visit: Visit, asked: Filter) -> change_feed.Span:
    zone = parse_zone(asked.time_zone) if asked.time_zone else visit.context.zone
    # In an address, the plus of an offset reads as a space.
    since, to = (re.sub(r"(:[\d.]+) (?=\d\d(:?\d\d)?$)", r"\1+", each) for each in (asked.since, asked.to))
    return change_feed.read_span(since, to, zone)


async def _tasks(visit: Visit, asked: Filter) -> list[tuple[Position, Json]]:
    if not asked.include_unscheduled:
        return []
    visit.context.caller.require("reminders:read")
    statuses = ["open"]
    if asked.include_done:
        statuses.append("done")
    if asked.include_archived:
        statuses.append("cancelled")
    return await tasks(visit.services.db.read, statuses)


async def _hung(visit: Visit) -> change_feed.Hung:
    if not visit.context.caller.holds("reminders:read"):
        return {}
    hung = defaultdict(list)
    for reminder_id, anchor in await anchors(visit.services.db.read):
        if occurrence_id := await visit.services.calendars.event_starts.id_of(anchor.watch, visit.context.zone):
            hung[occurrence_id].append((reminder_id, anchor.minutes_before))
    return hung


def _caveats(warnings: list[str]) -> Json:
    if not warnings:
        return {}
    return {"status": "partial", "warnings": english(warnings)}


def _change(id_: str, item: Json | None) -> OccurrenceUpsert | TaskUpsert | Tombstone:
    if item is None:
        return Tombstone(id=id_)
    return OccurrenceUpsert(**item) if "timing" in item else TaskUpsert(**item)


async def _list(visit: Visit, asked: Window) -> Occurrences:
    span = _span(visit, asked)
    query = asked.model_dump(by_alias=True, exclude={"limit", "after"}) | {"timeZone": span[2].key}
    after = None
    if asked.after:
        anchor, position = visit.verify(query, asked.after)
        after = change_feed.FeedPosition(*anchor), position
    page = await visit.services.calendars.change_feed.page(
        visit.context.caller, span, await _tasks(visit, asked), await _hung(visit), query, asked.limit, after
    )
    return Occurrences(
        items=[Occurrence(**item) for item in page.occurrences],
        unscheduled=[Task(**item) for item in page.unscheduled],
        next_cursor=visit.sign(query, [page.anchor, page.cursor], PAGE_LASTS) if page.cursor else None,
        change_anchor=visit.sign(_FEED, [query, page.anchor], FEED_LASTS),
        **_caveats(page.warnings),
    )


async def _changes(visit: Visit, asked: Feed) -> CalendarChanges:
    query, position = visit.verify(_FEED, asked.cursor)
    listed = Filter.model_validate(query)
    changes = await visit.services.calendars.change_feed.changes(
        visit.context.caller,
        _span(visit, listed),
        await _tasks(visit, listed),
        await _hung(visit),
        asked.limit,
        change_feed.FeedPosition(*position),
    )
    return CalendarChanges(
        items=[_change(id_, item) for id_, item in changes.items.items()],
        next_cursor=visit.sign(_FEED, [query, changes.position], FEED_LASTS),
        has_more=changes.more,
        **_caveats(changes.warnings),
    )


_READ = "calendar:read"
ROUTES = [
    Route("GET", "/occurrences", _READ, "List what overlaps a span, in order of start", Window, _list, Occurrences),
    Route("GET", "/calendar-changes", _READ, "Follow a listing of occurrences", Feed, _changes, CalendarChanges),
]
