"""Promises among the open items, and the buttons that close them."""

from functools import partial

from tools.core.feature import Request
from tools.core.open_items.item import ItemSource, Look, OpenItem
from tools.core.storage import audit
from tools.core.storage.db import Database, Tx
from tools.core.text.i18n import deferred
from tools.mail.promises import closing, store, views
from tools.mail.promises.promise import Status


def source(db: Database) -> ItemSource:
    return ItemSource("promises", deferred("promises"), partial(_list, db), _set_dropped)


async def _list(db: Database, look: Look) -> list[OpenItem]:
    return [views.item(promise, look) for promise in await store.open_ones(db.read)]


async def _set_dropped(tx: Tx, promise_id: str, dropped: bool) -> None:
    promise = await closing.as_it_stands(tx, await store.load(tx, promise_id))
    await store.set_status(tx, promise, Status.DROPPED if dropped else Status.OPEN)


async def on_mark(request: Request, tapped: views.MarkPromise) -> None:
    status = Status.KEPT if tapped.kept else Status.OPEN
    async with request.write() as tx:
        promise = await closing.as_it_stands(tx, await store.load(tx, tapped.id))
        await store.set_status(tx, promise, status)
        await audit.record(tx, "owner", "promise", status, promise.id)
        await request.show(tx, views.marked(promise, kept=tapped.kept))
