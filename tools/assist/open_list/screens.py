"""/open, and the buttons of every list of open items."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from zoneinfo import ZoneInfo

from tools.assist.open_list import views
from tools.assist.open_list.views import ListName, Screen
from tools.assist.people import birthdays
from tools.assist.services import Services
from tools.core.feature import Command, Feature, OnTap, Request, Retention
from tools.core.ids import fingerprint
from tools.core.open_items import collector
from tools.core.open_items.item import AskModel, DropItems, ItemKind, Look, OpenItem
from tools.core.outbox import outbox
from tools.core.outbox.message import Message, bold, lines
from tools.core.storage import audit
from tools.core.storage.db import Tx
from tools.core.text.i18n import deferred, tr
from tools.core.time.times import show_date
from tools.mail.api import rule_report


class Screens:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._db = services.db
        self.feature = Feature(
            commands=[Command("open", deferred("Everything that waits for you"), self._on_command)],
            actions=[
                OnTap(views.ShowList, self._on_list),
                OnTap(views.ShowItem, self._on_item),
                OnTap(views.ActOnItem, self._on_act),
                OnTap(DropItems, self._on_drop),
                OnTap(AskModel, self._on_ask),
            ],
            retention=[Retention(400, collector.forget_told)],
        )

    async def draw(self, screen: Screen, zone: ZoneInfo, *, sync: bool) -> tuple[Message, list[str]]:
        """The message, and the items that it names."""
        look = Look(self._db.clock.now(), zone, sync=sync)
        if screen.name != ListName.BRIEF:
            ruled = await rule_report.line(self._db.read, screen.ruled)
            listing = views.listing(screen, await self._items(screen, look), look.now, ruled)
            return Message(listing.text, listing.buttons, listing.named, private=True), listing.named

        born = await self._services.contacts.birthdays(look.today, sync=sync)
        day, items = await asyncio.gather(self._services.calendars.brief_section(look, born), self._with_news(look))
        if sync:
            told = await collector.told_among(self._db.read, items)
            screen = Screen(
                name=screen.name, ids=tuple({item.id for item in items if item.kind == ItemKind.NEWS} - told)
            )
        listing = views.listing(screen, _on(screen, items), look.now)
        today = lines(bold(f"☀️ {show_date(look.today)}"), *birthdays.rows(born, look.today), *day.rows)
        text = lines(today, listing.text, between="\n\n")
        return Message(text, listing.buttons, [*day.items, *listing.named], private=True), listing.named

    async def show(self, request: Request, screen: Screen, *, sync: bool) -> None:
        message, named = await self.draw(screen, request.zone, sync=sync)
        async with request.write() as tx:
            await collector.note_told(tx, named)
            await request.show(tx, message)

    async def _with_news(self, look: Look) -> list[OpenItem]:
        return await collector.collect(self._services.registry, replace(look, with_news=True))

    async def _items(self, screen: Screen, look: Look) -> list[OpenItem]:
        return _on(screen, await self._with_news(look))

    async def _opened(self, tapped: views.ShowItem, zone: ZoneInfo) -> Message | None:
        look = Look(self._db.clock.now(), zone, sync=False)
        return views.opened(tapped.screen, await self._items(tapped.screen, look), tapped.id, look.now)

    async def _on_command(self, request: Request) -> None:
        await self.show(request, Screen(name=ListName.OPEN), sync=True)

    async def _on_list(self, request: Request, tapped: views.ShowList) -> None:
        await self.show(request, tapped.screen, sync=False)

    async def _on_item(self, request: Request, tapped: views.ShowItem) -> str | None:
        if message := await self._opened(tapped, request.zone):
            await request.reply(message)
            return None
        await self.show(request, tapped.screen, sync=False)
        return tr("That is closed by now.")

    async def _on_act(self, request: Request, tapped: views.ActOnItem) -> str | None:
        handler = self._services.registry.actions.get(tapped.inner)
        if handler is None or request.message is None:
            return tr("That button no longer works.")
        # With no message to redraw, what the action answers comes below the list.
        notice = await handler.run(replace(request, message=None), handler.payload.model_validate(tapped.data))
        message, _ = await self.draw(tapped.screen, request.zone, sync=False)
        async with self._db.write() as tx:
            await outbox.edit(tx, request.message, message)
        return notice

    async def _on_drop(self, request: Request, tapped: DropItems) -> str | None:
        source = self._services.registry.item_sources.get(tapped.source)
        if source is None or source.set_dropped is None:
            return tr("That button no longer works.")
        if tapped.undo:
            await self._undo_drop(request, source.set_dropped, tapped.ids)
            return None

        look = Look(self._db.clock.now(), request.zone, sync=False, with_news=True)
        items = [item for item in await source.read(look) if item.id in tapped.ids]
        if not items:
            return tr("That is closed by now.")
        ids = [item.id for item in items]
        text = lines(bold(tr("Dropped")), items[0].line, _and_more(len(items) - 1))
        undo = DropItems(source=source.name, ids=ids, undo=True).button(tr("Undo"), once=True)
        async with request.write() as tx:
            for item_id in ids:
                await source.set_dropped(tx, item_id, True)
                await audit.record(tx, "owner", "open_item", "dropped", item_id)
            await request.show(tx, Message(text, [[undo]], ids, receipt=True, private=True))
        return None

    async def _undo_drop(
        self, request: Request, set_dropped: Callable[[Tx, str, bool], Awaitable[None]], ids: Sequence[str]
    ) -> None:
        async with request.write() as tx:
            for item_id in ids:
                await set_dropped(tx, item_id, False)
                await audit.record(tx, "owner", "open_item", "restored", item_id)
            await request.show(tx, Message(tr("Back in /open"), items=ids, receipt=True))

    async def _on_ask(self, request: Request, tapped: AskModel) -> str:
        async with request.write() as tx:
            # Keyed by the minute, so that a double tap asks once.
            key = f"ask:{fingerprint(tapped.words)}:{tx.now:%F %R}"
            await self._services.ask(tx, key, tapped.words, tx.now, tapped.about)
        return tr("On it.")


def _on(screen: Screen, items: list[OpenItem]) -> list[OpenItem]:
    if screen.name == ListName.DIGEST:
        return [item for item in items if item.id in screen.ids]
    return [item for item in items if item.kind != ItemKind.NEWS or item.id in screen.ids]


def _and_more(number: int) -> str | None:
    if number == 0:
        return None
    return tr("And {number} more.", number=number)
