"""Which of the owner's own events a mail moves, though no mail booked it. Pure rules."""

from collections.abc import Collection, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from tools.calendar.api import AllDay, Booking, Occurrence
from tools.core.errors import Failure
from tools.core.text import fts
from tools.core.time.times import DAY, parse_iso, to_instant
from tools.mail.api import Mail

AHEAD = 366 * DAY


def moved_by(
    booking: Booking, mail: Mail, found: Sequence[Occurrence], booked: Collection[str | None], zone: ZoneInfo
) -> Occurrence | None:
    """The one event that fits, if there is just one. `booked` are the events that mails have made.

    The less a mail says of the old time, the more plainly it has to name the event.
    """
    sender = mail.head.sender
    named = f"{booking.patch.title} {sender.name} {sender.address}"
    own = [each for each in found if _is_by_hand(each, sender.address, booked)]
    try:
        old = parse_iso(booking.moved_from, "was")
    except Failure:
        old = None
    if isinstance(old, datetime):
        named += f" {mail.head.subject} {booking.patch.location or ''}"
        own = [each for each in own if each.span[0] == to_instant(old, zone)]
    elif old:
        own = [each for each in own if each.span[0].astimezone(zone).date() == old]
    words = set(fts.telling_words(named))
    fitting = [each for each in own if sender.address in each.event.others or words & _words_of(each)]
    return fitting[0] if len(fitting) == 1 else None


def as_move(booking: Booking, event: Occurrence) -> Booking:
    """Only the time changes, and the owner's length stays unless the mail gives an end."""
    timing = booking.patch.timing
    if booking.end_guessed and timing and not isinstance(timing, AllDay) and not isinstance(event.timing, AllDay):
        timing = timing.model_copy(update={"end": timing.start + (event.span[1] - event.span[0])})
    return booking.model_copy(update={"patch": booking.patch.model_copy(update={"timing": timing, "location": None})})


def _is_by_hand(occurrence: Occurrence, sender: str, booked: Collection[str | None]) -> bool:
    """A meeting with other people is not an outsider's to move."""
    event = occurrence.event
    is_booked = occurrence.id in booked or occurrence.event_id in booked
    is_shared = bool(event.others) and sender not in event.others
    is_own = occurrence.calendar.info.writable and event.lock is None
    return is_own and not (is_booked or is_shared or event.hold)


def _words_of(occurrence: Occurrence) -> set[str]:
    return set(fts.telling_words(f"{occurrence.event.title} {occurrence.event.location}"))
