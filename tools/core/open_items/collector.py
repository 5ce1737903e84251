"""Gathering every feature's open items, and remembering which of them the owner has been told of."""

import asyncio
import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from tools.core.errors import Failure
from tools.core.open_items.item import ItemSource, Look, OpenItem, fault
from tools.core.registry import Registry
from tools.core.storage.db import Reader, Tx
from tools.core.text.i18n import tr

log = logging.getLogger(__name__)


async def collect(registry: Registry, look: Look) -> list[OpenItem]:
    found = await asyncio.gather(*(_read(source, look) for source in registry.item_sources.values()))
    return [item for items in found for item in items]


async def _read(source: ItemSource, look: Look) -> list[OpenItem]:
    """A source that fails is an item itself, so that an empty list always means that all is well."""
    try:
        return [replace(item, source=source.name) for item in await source.read(look)]
    except Failure as failure:
        reason = failure.message
    except Exception as error:
        # Without its message, which could quote a mail.
        log.error("The open items of %s could not be read: %s", source.name, type(error).__name__)
        reason = tr("The log says why.")
    return [fault(tr("I could not look at: {what}. {reason}", what=tr(source.label), reason=reason), look.now)]


async def told_among(db: Reader, items: Iterable[OpenItem]) -> set[str]:
    return await told_ids(db, [item.id for item in items])


async def told_ids(db: Reader, ids: Sequence[str]) -> set[str]:
    sql = "SELECT id FROM told_items WHERE id IN (SELECT value FROM json_each(?))"
    return {item_id for (item_id,) in await db.all(sql, ids)}


async def note_told(tx: Tx, ids: Iterable[str]) -> None:
    await tx.run_many("INSERT OR REPLACE INTO told_items VALUES (?, ?)", [(item_id, tx.now) for item_id in ids])


async def forget_told(tx: Tx, before: datetime) -> None:
    await tx.run("DELETE FROM told_items WHERE at <= ?", before)
