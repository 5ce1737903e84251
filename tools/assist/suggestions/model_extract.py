"""The small model's reading of a mail that has no structured data. Its answer is checked against its input."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from importlib.resources import files
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from tools.calendar.api import MOST_IN_A_MAIL, Booking
from tools.core.errors import Failure
from tools.core.ids import new_id
from tools.core.small_model import BudgetShare, SmallModel
from tools.core.text import fts
from tools.core.text.clean import outside
from tools.core.text.i18n import in_english
from tools.core.time.times import DAY, parse_date, parse_iso, to_instant
from tools.core.tool import Context, Json
from tools.mail.api import Mail, presented

SHARE = BudgetShare("suggestions", 0.1)


class _Event(BaseModel, extra="forbid", defer_build=True):
    title: str
    start: str
    end: str
    zone: str
    end_zone: str
    location: str
    changes: int
    was: str
    cancelled: bool
    quote: str


class _Answer(BaseModel, extra="forbid", defer_build=True):
    events: list[_Event]


async def bookings(
    model: SmallModel, mail: Mail, answered: Mail | None, earlier: Sequence[Booking], context: Context
) -> list[Booking]:
    """`answered` is the owner's mail that it answers, and `earlier` is what its sender has booked so far."""
    instructions = (files("tools.assist.suggestions") / "model_extract.md").read_text(encoding="utf-8")
    with in_english():
        question = _question(mail, answered, earlier, context.zone)
    said = await model.ask(SHARE, instructions, question, _Answer.model_json_schema())
    own_words = _squeezed(f"{mail.head.subject} {mail.letter.text}")
    # One who picks a time that the owner offered becomes the meeting's guest.
    guest = mail.head.sender.address if answered and not mail.head.automatic else None
    found = []
    for event in _Answer.model_validate_json(said).events[:MOST_IN_A_MAIL]:
        quote = _squeezed(event.quote)
        if quote and quote in own_words and 0 <= event.changes <= len(earlier):
            with suppress(Failure):
                found.append(_booking(event, earlier, guest, context))
    return found


def _question(mail: Mail, answered: Mail | None, earlier: Sequence[Booking], zone: ZoneInfo) -> str:
    parts = [f"The owner's zone is {zone.key}."]
    if earlier:
        listed = "\n".join(f"{number}. {each.describe(zone)}" for number, each in enumerate(earlier, 1))
        parts.append(f"Earlier bookings from this sender:\n{outside(listed)}")
    if answered:
        parts.append(f"For context only. {presented(answered, zone)}")
    parts.append(f"The mail to read. {presented(mail, zone)}")
    return "\n\n".join(parts)


def _booking(event: _Event, earlier: Sequence[Booking], guest: str | None, context: Context) -> Booking:
    known = earlier[event.changes - 1] if event.changes else Booking(reference=new_id("b"))
    booking = known
    if not event.cancelled:
        booking = Booking.of(context, event.title, event.location, **_times(event))
    if guest is not None and not event.changes:
        booking = booking.with_guest(guest)
    names = {"reference": known.reference, "leg": known.leg, "slot": known.slot}
    return booking.model_copy(update=names | {"cancelled": event.cancelled, "moved_from": _old_start(event, context)})


def _old_start(event: _Event, context: Context) -> str:
    """With its offset, since it is given in the zone of the new one."""
    with suppress(Failure):
        old = parse_iso(event.was, "was")
        if isinstance(old, datetime):
            return to_instant(old, context.zone_for(event.zone, event.was, "was")).isoformat()
        return old.isoformat()
    return "unknown" if event.was else ""


def _squeezed(text: str) -> str:
    return "".join(fts.folded(text).split())


def _times(event: _Event) -> Json:
    start = parse_iso(event.start, "start")
    if not isinstance(start, datetime):
        last = parse_date(event.end[:10], "end") if event.end else start
        return {"start_date": event.start, "end_date": (last + DAY).isoformat()}
    return {"start": event.start, "end": event.end, "zone": event.zone or None, "end_zone": event.end_zone or None}
