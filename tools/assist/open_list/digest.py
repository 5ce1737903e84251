"""The digests: at set times and without a sound, what is new and has not been named anywhere, and what rules did."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from zoneinfo import ZoneInfo

from tools.assist.open_list import views
from tools.assist.open_list.views import ListName, Screen
from tools.assist.services import Services
from tools.core import daily
from tools.core.feature import Feature
from tools.core.open_items import collector, ranking
from tools.core.open_items.item import Look, OpenItem, Standing
from tools.core.outbox import outbox
from tools.core.outbox.message import Message
from tools.core.storage.db import Tx
from tools.core.text.i18n import deferred
from tools.mail.api import rule_report

TIMES = daily.times_of_day("digests", deferred("Mail digests"), "12:30, 17:30", ["off", "12:30, 17:30", "09:00, 15:00"])


def feature(services: Services) -> Feature:
    return daily.Daily(services.db, services.zone, TIMES, partial(_prepare, services)).feature


async def _prepare(services: Services, zone: ZoneInfo) -> daily.Composer:
    look = Look(services.db.clock.now(), zone, with_news=True)
    items = await collector.collect(services.registry, look)
    return partial(_compose, services, [item for item in items if item.is_news])


async def _compose(services: Services, items: list[OpenItem], tx: Tx, _: datetime) -> Message | None:
    """It never expires, since no later digest names the same. What it only counts comes again."""
    told = await collector.told_among(tx, items)
    new = [item for item in items if item.id not in told]
    if offer := await services.mail.offers.next(tx):
        await outbox.send(tx, offer)
    if acts := await rule_report.untold(tx):
        await rule_report.note_told(tx, acts)
    ruled = await rule_report.line(tx, acts)
    if not new and not ruled:
        return None
    screen = Screen(name=ListName.DIGEST, ids=tuple(item.id for item in new), ruled=acts)
    listing = views.listing(screen, new, tx.now, ruled)
    await collector.note_told(tx, [*listing.named, *_floods(new, listing.named, tx.now)])
    return Message(listing.text, listing.buttons, listing.named, private=True, silent=True)


def _floods(items: list[OpenItem], named: list[str], now: datetime) -> Iterator[str]:
    """A stranger's one line stands for all that they sent, or a flood would fill a week of digests."""
    for group in ranking.grouped(items, now):
        if group[0].id in named and group[0].standing >= Standing.STRANGER:
            yield from (item.id for item in group)
