"""When the owner may be disturbed.

A message is unasked if the owner has not written or tapped for a while. Quiet hours hold all such messages but the
urgent ones, so no feature has to know of them.
"""

from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from tools.core.errors import invalid
from tools.core.storage import app_state
from tools.core.storage.db import Reader, Tx, instant
from tools.core.storage.preferences import Preference, is_off
from tools.core.text.i18n import deferred, tr
from tools.core.time.hours import Hours, parse_hours, show_hours
from tools.core.time.times import DAY, to_instant

AWAKE_FOR = timedelta(minutes=30)
# The job that falls due while the owner chats for the first time after a start.
FIRST_CHAT = "first_chat"

_HEARD = "owner_heard"


def _parse(typed: str) -> Hours | None:
    hours = None if is_off(typed) else parse_hours(typed)
    if hours and hours[1] - hours[0] >= DAY:
        raise invalid(tr("Quiet hours need an end, like 22:00-07:00."))
    return hours


def _show(hours: Hours | None) -> str:
    if hours is None:
        return tr("off")
    return show_hours(hours)


QUIET = Preference(
    name="quiet",
    label=deferred("Quiet hours"),
    default=_parse("22:00-07:00"),
    stored_as=Hours | None,
    parse=_parse,
    show=_show,
    suggestions=["off", "21:00-08:00", "22:00-07:00", "23:00-06:00"],
)


async def start(tx: Tx) -> None:
    """Whoever starts the program for the first time is waiting for it."""
    if await app_state.get(tx, _HEARD) is None:
        await note_owner(tx)


async def note_owner(tx: Tx) -> None:
    await app_state.put(tx, _HEARD, str(tx.now.timestamp()))


async def is_away(tx: Tx) -> bool:
    heard = await app_state.get(tx, _HEARD)
    return heard is not None and tx.now - instant(float(heard)) > AWAKE_FOR


def end_of(hours: Hours, moment: datetime, zone: ZoneInfo) -> datetime | None:
    """When the stretch that `moment` lies in ends, or None if it lies in none."""
    today = datetime.combine(moment.astimezone(zone).date(), time())
    spans = ([to_instant(day + edge, zone) for edge in hours] for day in (today - DAY, today))
    return next((end for begins, end in spans if begins <= moment < end), None)


async def quiet_until(db: Reader, moment: datetime, zone: ZoneInfo) -> datetime | None:
    hours = await QUIET.get(db)
    return end_of(hours, moment, zone) if hours else None
