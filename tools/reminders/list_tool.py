"""The order of reminders, and the tool that lists them."""

import math
from collections.abc import Collection
from zoneinfo import ZoneInfo

from tools.core import cursors
from tools.core.privacy.provenance import Withheld
from tools.core.storage.db import Database, Reader
from tools.core.text.clean import one_line, quoted
from tools.core.time.times import midnight
from tools.core.tool import Arguments, Context, Json, ReadTool, Result
from tools.reminders import store, views
from tools.reminders.lists import names
from tools.reminders.schedule import Anchor, Once, Task
from tools.reminders.store import Reminder, Status

PAGE = 50
# Up to this many are in the model's context without a call.
FEW = 8


def position(reminder: Reminder, zone: ZoneInfo) -> cursors.Position:
    """Soonest first, then those with no time."""
    due = reminder.due
    if isinstance(reminder.schedule, Task) and reminder.schedule.due_date:
        due = midnight(reminder.schedule.due_date, zone)
    return reminder.status != Status.OPEN, due.timestamp() if due else math.inf, reminder.id


async def tasks(db: Reader, statuses: Collection[str]) -> list[tuple[cursors.Position, Json]]:
    """For a client that mirrors them: by due date, those with none last, and then in the order of their making."""
    found: list[tuple[cursors.Position, Json]] = []
    for number, each in enumerate(await store.listed(db, include_closed=True)):
        if isinstance(each.schedule, Task) and each.status in statuses:
            due = each.schedule.due_date and each.schedule.due_date.isoformat()
            item = {"id": each.id, "version": str(each.version), "text": each.text, "status": each.status}
            found.append(((due is None, due or "", number), item | {"due_date": due, "order": number}))
    return found


async def anchors(db: Reader) -> list[tuple[str, Anchor]]:
    """The open reminders that hang on an event, each as its id and what it hangs on."""
    found = []
    for reminder in await store.on_events(db):
        if isinstance(reminder.schedule, Once) and reminder.schedule.event:
            found.append((reminder.id, reminder.schedule.event))
    return found


async def context(db: Reader, zone: ZoneInfo) -> str:
    found = await store.outside_lists(db, FEW + 1)
    if len(found) > FEW:
        return "Open reminders: many"
    if not found:
        return "Open reminders: none outside lists"
    return "\n".join(["Open reminders: these, and any lists", *(_line(each, zone) for each in found)])


def _line(reminder: Reminder, zone: ZoneInfo) -> str:
    """A text in which others may have had a hand is not put before the model unasked, day after day."""
    text = "(text in reminder_list)"
    if reminder.source is None:
        text = quoted(one_line(reminder.text, 80))
    when = views.for_model(reminder.schedule, zone)
    if reminder.routine:
        when += ", a routine"
    return f"{reminder.id} {text} {when}"


class ListArguments(Arguments):
    list: str | None = None
    include_done: bool = False
    cursor: str | None = None


class ReminderList(ReadTool[ListArguments]):
    name = "reminder_list"
    description = "Reminders, tasks, lists and routines, with when each last rang and was done."
    arguments = ListArguments
    scope = "reminders:read"

    def __init__(self, db: Database, withheld: Withheld) -> None:
        self._db = db
        self._withheld = withheld

    async def read(self, arguments: ListArguments, context: Context) -> Result:
        listed = await store.listed(self._db.read, include_closed=arguments.include_done)
        more: Json = {}
        if arguments.list:
            known = await store.list_names(self._db.read)
            meant = names.meant(arguments.list, known)
            listed = [each for each in listed if each.list_name in meant]
            if not meant:
                more["note"] = "There is no such list. Without list, each item names its own."
        shown, cursor = cursors.page(
            [each for each in listed if not each.routine or context.caller.holds("routines:read")],
            lambda reminder: position(reminder, context.zone),
            size=PAGE,
            query=[self.name, arguments.include_done, arguments.list],
            cursor=arguments.cursor,
        )
        sources = {source for reminder in shown for source in reminder.sources}
        withheld = await self._withheld.among(self._db.read, sources) if sources else set()
        items = [views.item(each, context.zone, hidden=not withheld.isdisjoint(each.sources)) for each in shown]
        return Result(items, cursor, more, sources=sorted(sources - withheld))
