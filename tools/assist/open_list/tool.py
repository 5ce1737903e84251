"""`open_items`: the same list for the model."""

from zoneinfo import ZoneInfo

from pydantic import Field

from tools.assist.services import Services
from tools.core.open_items import collector, ranking
from tools.core.open_items.item import ItemKind, Look, OpenItem, Standing
from tools.core.open_items.ranking import Group
from tools.core.text import fts
from tools.core.text.clean import quoted, retold
from tools.core.text.i18n import english
from tools.core.time.times import iso
from tools.core.tool import Arguments, Context, Json, ReadTool, Result

LISTED = 30


class OpenArguments(Arguments):
    person: str = Field("", max_length=200)


class OpenItems(ReadTool[OpenArguments]):
    name = "open_items"
    description = "All that waits for the owner, and any faults."
    arguments = OpenArguments
    # No door token can hold it.
    scope = "open:read"

    def __init__(self, services: Services) -> None:
        self._services = services

    async def read(self, arguments: OpenArguments, context: Context) -> Result:
        found = await collector.collect(self._services.registry, Look(context.now, context.zone, for_model=True))
        all_sources = [source for item in found for source in item.sources]
        withheld = await self._services.withheld.among(self._services.db.read, all_sources)
        faults = [item for item in found if item.kind == ItemKind.FAULT]
        waiting = [item for item in found if item.kind != ItemKind.FAULT and withheld.isdisjoint(item.sources)]
        if arguments.person:
            groups = [[item] for item in ranking.ranked(waiting, context.now) if _is_about(item, arguments.person)]
        else:
            groups = ranking.named_first(ranking.grouped(waiting, context.now), LISTED)

        shown = groups[:LISTED]
        more: Json = {}
        if left_out := sum(map(len, groups[LISTED:])):
            more["truncated"] = f"{left_out} more are left out. /open shows the owner all."
        if faults:
            more |= {"status": "partial", "warnings": [retold(english(item.line)) for item in faults]}
        sources = [source for first, *_ in shown for source in first.sources]
        return Result([_for_model(group, context.zone) for group in shown], more=more, sources=sources)


def _is_about(item: OpenItem, person: str) -> bool:
    theirs = fts.words(item.people)
    return all(any(each.startswith(word) for each in theirs) for word in fts.words(person))


def _for_model(group: Group, zone: ZoneInfo) -> Json:
    item = group[0]
    found: Json = {"id": item.id, "kind": item.kind, "text": retold(english(item.line))}
    if item.is_own_text:
        found["text"] = quoted(english(item.line))
    if item.due:
        found["due"] = iso(item.due, zone)
    if item.standing == Standing.DOUBTED:
        found["warning"] = "Its sender may not be who they seem."
    if len(group) > 1:
        found["more_from_this_sender_or_thread"] = len(group) - 1
    return found
