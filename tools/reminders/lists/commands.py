"""/list, and ticking an item off. No model is involved."""

import re
from collections.abc import Sequence
from zoneinfo import ZoneInfo

from tools.core.actions import model_updates
from tools.core.actions.dispatcher import Call, Dispatcher
from tools.core.errors import invalid
from tools.core.feature import Request
from tools.core.outbox import outbox
from tools.core.outbox.message import Message, code, lines, tr_rich
from tools.core.storage import audit
from tools.core.storage.db import Database, Reader
from tools.core.text.clean import one_line
from tools.core.text.i18n import tr
from tools.reminders import store
from tools.reminders.lists import views
from tools.reminders.lists.names import meant, of_people, tidied
from tools.reminders.lists.views import ListPage, ShowList, Tick, Ticked, Untick
from tools.reminders.store import Reminder, Status
from tools.reminders.write.arguments import LONGEST_TEXT
from tools.reminders.write.changes import Amendment
from tools.reminders.write.update import ReminderUpdate

MOST_AT_ONCE = 200


async def agenda_of(db: Reader, names: Sequence[str]) -> list[Reminder]:
    """The open items of the lists that are named for any of these people, by first or full name."""
    return await store.on_lists(db, of_people(names, await store.list_names(db)))


class ListCommands:
    def __init__(self, db: Database, dispatcher: Dispatcher, update: ReminderUpdate) -> None:
        self._db = db
        self._dispatcher = dispatcher
        self._update = update

    async def on_command(self, request: Request) -> None:
        # A colon or a comma between digits is part of a number.
        name, *rest = re.split(r"\n|(?<!\d):|:(?!\d)", request.text, maxsplit=1)
        texts = [text.strip() for text in re.split(r"\n|(?<!\d),|,(?!\d)", "".join(rest)) if text.strip()]
        if texts:
            await self._add(request, name, texts)
        else:
            await request.reply(await _found(self._db.read, name.strip(), request.zone))

    async def _add(self, request: Request, name: str, texts: list[str]) -> None:
        if len(texts) > MOST_AT_ONCE or max(map(len, texts)) > LONGEST_TEXT:
            sentence = tr(
                "Add up to {most} items at once, each of up to {longest:,} characters.",
                most=MOST_AT_ONCE,
                longest=LONGEST_TEXT,
            )
            raise invalid(sentence)
        name = tidied(name)
        calls = [
            Call("reminder_create", {"text": text, "list": name}, f"{request.key}:{number}")
            for number, text in enumerate(texts)
        ]
        for answer in await self._dispatcher.run(request.caller, calls):
            if answer.failure:
                raise answer.failure

    async def on_show(self, request: Request, tapped: ShowList) -> None:
        async with request.write() as tx:
            await outbox.send(tx, await _found(tx, tapped.name, request.zone))

    async def on_page(self, request: Request, tapped: ListPage) -> None:
        await request.reply(await _page(self._db.read, tapped, request.zone))

    async def on_tick(self, request: Request, tapped: Tick) -> str | None:
        async with request.write() as tx:
            item = await store.load(tx, tapped.id)
            if item.version != tapped.version or item.status != Status.OPEN:
                await request.show(tx, await _page(tx, tapped, request.zone))
                return tr("That item has changed since.")
            change = Amendment(id=item.id, version=item.version, was=item.text, done_once=True)
            outcome = await self._update.apply(tx, change, request.zone)
            assert outcome.undo is not None
            await audit.record(tx, "owner", "reminder", "done", item.id)
            await model_updates.add(tx, f"The owner ticked off {item.id}.")
            await request.show(tx, await _page(tx, tapped, request.zone, Ticked(item, outcome.undo.change)))
            return None

    async def on_untick(self, request: Request, tapped: Untick) -> None:
        change = Amendment.model_validate(tapped.change)
        async with request.write() as tx:
            await self._update.apply(tx, change, request.zone)
            await audit.record(tx, "owner", "reminder", "restored", change.id)
            await model_updates.add(tx, f"The owner put {change.id} back on its list.")
            await request.show(tx, await _page(tx, tapped, request.zone))


async def _page(db: Reader, asked: ListPage, zone: ZoneInfo, ticked: Ticked | None = None) -> Message:
    return views.page(asked, await store.on_lists(db, [asked.name]), zone, ticked)


async def _found(db: Reader, typed: str, zone: ZoneInfo) -> Message:
    """The one list that is meant, or else those to choose from."""
    known = await store.list_names(db)
    fitting = meant(typed, known) if typed else known
    items = await store.on_lists(db, fitting)
    in_use = list({item.list_name for item in items if item.list_name})
    if len(in_use) > 1:
        return views.overview(items)
    if in_use or (typed and fitting):
        return views.page(ListPage(name=(in_use or fitting)[0]), items, zone)
    problem = tr("You have no list “{name}”.", name=one_line(typed, 60)) if typed else tr("No list has anything on it.")
    how = tr_rich("Start one with {example}", example=code(tr("/list shopping: milk, coffee")))
    return Message(lines(problem, how), views.overview(await store.on_lists(db, known)).buttons)
