"""The holds in the calendar, and the open item that keeps each set of them in sight."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from tools.calendar import views
from tools.calendar.mirror import store
from tools.calendar.model.events import Calendar, Event, shown_title
from tools.calendar.model.expansion import Occurrence
from tools.core.ids import fingerprint
from tools.core.open_items.item import ItemKind, Look, OpenItem
from tools.core.outbox import links
from tools.core.outbox.message import Action
from tools.core.storage.db import Reader
from tools.core.text.clean import clip, one_line
from tools.core.text.i18n import deferred, joined, tr
from tools.core.time.times import DAY

# A hold that is past blocks nothing, but it still looks like a meeting that took place.
LOOKS_BACK = 30 * DAY
MOST_NAMED = 3


class ConfirmHold(Action):
    action = "calendar.confirm_hold"
    id: str


class FreeHolds(Action):
    action = "calendar.free_holds"
    ids: list[str]


async def held(db: Reader, calendars: Sequence[Calendar], now: datetime, zone: ZoneInfo) -> list[Occurrence]:
    """In order of time."""
    writable = {each.id: each for each in calendars if each.info.writable}
    found = []
    for row in await store.holds(db, list(writable), now - LOOKS_BACK):
        event = Event.model_validate_json(row.body)
        if not event.cancelled:
            found.append(Occurrence.of(writable[row.calendar], row.id, event, "", event.timing, zone))
    return sorted(found, key=lambda each: each.position)


def items(holds: Sequence[Occurrence], look: Look, is_blind: bool) -> list[OpenItem]:
    sets = defaultdict(list)
    for each in holds:
        sets[each.event.hold].append(each)
    return [_item(each, look, is_blind) for each in sets.values()]


def _item(holds: Sequence[Occurrence], look: Look, is_blind: bool) -> OpenItem:
    first = holds[0]
    title = "Busy" if is_blind else shown_title(links.defused(one_line(first.event.title, 50)))
    coming = [each for each in holds if each.span[1] > look.now]
    times = [views.start_of(each, look.now, look.zone) for each in coming[:MOST_NAMED]]
    buttons = [
        ConfirmHold(id=each.id).button(tr("Confirm {time}", time=time))
        for each, time in zip(coming, times, strict=False)
    ]
    # Translators: a button that gives up all the times that are held for one meeting.
    buttons.append(FreeHolds(ids=[each.id for each in holds]).button(tr("Free all {number}", number=len(holds))))
    if len(coming) > MOST_NAMED:
        times.append(tr("{number} more", number=len(coming) - MOST_NAMED))
    if coming:
        # Translators: times that are reserved in the calendar until one of them is confirmed.
        line = tr("Held for {title}: {times}", title=title, times=joined(", ", times))
    else:
        line = tr("Held for {title}, never confirmed, and now past", title=title)
    return OpenItem(
        # Whoever can write to the calendar can choose the name.
        id=f"hold_{fingerprint(first.event.hold)[:16]}",
        kind=ItemKind.HOLD,
        name=clip(title, 20),
        line=line,
        since=first.span[0],
        due=coming[0].span[0] if coming else None,
        people="" if is_blind else title,
        topic=clip(title, 30),
        buttons=buttons,
        drop=deferred("Leave it"),
    )
