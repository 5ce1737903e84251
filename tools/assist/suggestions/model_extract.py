"""The small model's reading of a mail that has no structured data. Its answer is checked against its input."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from importlib.resources import files

from pydantic import BaseModel

from tools.calendar.api import MOST_IN_A_MAIL, Booking
from tools.core.errors import Failure
from tools.core.ids import new_id
from tools.core.small_model import BudgetShare, SmallModel
from tools.core.text import fts
from tools.core.text.clean import outside
from tools.core.time.times import DAY, parse_date, parse_iso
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
    cancelled: bool
    quote: str


class _Answer(BaseModel, extra="forbid", defer_build=True):
    events: list[_Event]


async def bookings(
    model: SmallModel, mail: Mail, answered: Mail | None, earlier: Sequence[Booking], context: Context
) -> list[Booking]:
    """`answered` is the owner's mail that it answers, and `earlier` is what its sender has booked so far."""
    zone = context.zone
    listed = "\n".join(f"{number}. {each.describe(zone)}" for number, each in enumerate(earlier, 1))
    parts = (
        f"The owner's zone is {zone.key}.",
        f"Earlier bookings from this sender:\n{outside(listed)}" if earlier else None,
        f"For context only. {presented(answered, zone)}" if answered else None,
        f"The mail to read. {presented(mail, zone)}",
    )
    instructions = (files("tools.assist.suggestions") / "model_extract.md").read_text(encoding="utf-8")
    said = await model.ask(SHARE, instructions, "\n\n".join(filter(None, parts)), _Answer.model_json_schema())
    found, own_words = [], _squeezed(f"{mail.head.subject} {mail.letter.text}")
    for event in _Answer.model_validate_json(said).events[:MOST_IN_A_MAIL]:
        if not (quote := _squeezed(event.quote)) or quote not in own_words or not 0 <= event.changes <= len(earlier):
            continue
        known = earlier[event.changes - 1] if event.changes else Booking(reference=new_id("b"))
        with suppress(Failure):
            read = known if event.cancelled else Booking.of(context, event.title, event.location, **_times(event))
            if answered and not (event.changes or mail.head.automatic):
                read = read.with_guest(mail.head.sender.address)
            found.append(
                read.model_copy(update={"reference": known.reference, "leg": known.leg, "cancelled": event.cancelled})
            )
    return found


def _squeezed(text: str) -> str:
    return "".join(fts.folded(text).split())


def _times(event: _Event) -> Json:
    start = parse_iso(event.start, "start")
    if not isinstance(start, datetime):
        last = parse_date(event.end[:10], "end") if event.end else start
        return {"start_date": event.start, "end_date": (last + DAY).isoformat()}
    return {"start": event.start, "end": event.end, "zone": event.zone or None, "end_zone": event.end_zone or None}
