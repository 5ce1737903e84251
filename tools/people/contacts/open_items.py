"""The contacts' open items: sources and cards that could not be read."""

from collections.abc import Mapping

from tools.core.errors import Failure
from tools.core.ids import fingerprint
from tools.core.open_items.item import ItemKind, ItemSource, Look, OpenItem, Standing, fault
from tools.core.storage.db import Database, Tx
from tools.core.text.i18n import deferred, tr
from tools.people.contacts import store, views
from tools.people.contacts.source import NotEnabled, Origin
from tools.people.contacts.store import Flawed
from tools.people.contacts.sync import ContactSync, Copy

MOST_IN_DETAIL = 15


def gaps(problems: Mapping[Copy, Failure]) -> list[str]:
    """A sentence for each source whose copy may be out of date."""
    sentences = (
        tr("{name} could not be read. {reason}", name=copy.label, reason=problem.message)
        for copy, problem in problems.items()
        if not isinstance(problem, NotEnabled)
    )
    return list(dict.fromkeys(sentences))


class ContactItems:
    def __init__(self, db: Database, sync: ContactSync) -> None:
        self._db = db
        self._sync = sync
        # Translators: it follows “I could not look at:”.
        self.source = ItemSource("contacts", deferred("your contacts"), self._list, _set_dropped)

    async def _list(self, look: Look) -> list[OpenItem]:
        if look.sync:
            await self._sync.refresh_files()
        flawed = await store.flawed(self._db.read)
        with look.in_its_language():
            items = [_unreadable(each) for each in flawed if not each.dropped]
        return [*items, *(fault(gap, look.now) for gap in gaps(self._sync.problems))]


def _id(flawed: Flawed) -> str:
    return f"contacts_{fingerprint([flawed.source, flawed.name, repr(flawed.flaws)])[:12]}"


def _unreadable(flawed: Flawed) -> OpenItem:
    place = Origin.of(flawed.source).label
    if flawed.source == Origin.FILES:
        place = views.shown(flawed.name, 40)
    detail = ""
    if len(flawed.flaws) > 1:
        detail = "\n".join(views.flaw_lines(flawed.flaws, MOST_IN_DETAIL))
    return OpenItem(
        id=_id(flawed),
        kind=ItemKind.UNREADABLE,
        name=tr("Contacts"),
        line=f"{place}: {' '.join(views.flaw_lines(flawed.flaws, 1))}",
        since=flawed.since,
        # It comes after what known people ask of the owner.
        standing=Standing.UNVERIFIED,
        groups=frozenset({f"contacts:{flawed.source}"}),
        detail=detail,
        drop=deferred("Leave it"),
        is_news=True,
    )


async def _set_dropped(tx: Tx, item_id: str, dropped: bool) -> None:
    for flawed in await store.flawed(tx):
        if _id(flawed) == item_id:
            await store.set_dropped(tx, flawed.source, flawed.name, dropped)
