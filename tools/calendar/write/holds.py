"""Making holds, and telling which of them was picked. Pure rules."""

from collections.abc import Sequence
from datetime import timedelta
from zoneinfo import ZoneInfo

from tools.calendar.model.events import Event, Patch
from tools.calendar.model.expansion import Occurrence, event_id
from tools.calendar.model.timing import Timed, Timing, length
from tools.calendar.write.payloads import Write
from tools.core.errors import invalid
from tools.core.ids import fingerprint
from tools.core.text import fts
from tools.core.text.i18n import tr

# A longer hold is taken for a stretch to choose from, and not for the meeting itself.
LONGEST_MEETING = timedelta(hours=2)


def with_hold(patch: Patch, wanted: bool | None, before: Event | None) -> Patch:
    """`wanted` is the argument `hold`. A hold that gets guests or a repeat is confirmed by that."""
    is_meeting = bool(patch.add_guests or patch.repeat or (before and (before.others or before.repeat or before.slot)))
    if wanted and is_meeting:
        hint = "A hold has no guests and does not repeat. Name the person in its title, and invite them on confirming."
        raise invalid(tr("A hold has no guests and does not repeat."), hint=hint)
    if before and before.hold:
        if wanted is False or is_meeting:
            return patch.model_copy(update={"hold": ""})
        return patch
    if not wanted:
        return patch
    name = _name([patch.model_dump(mode="json"), before.key if before else ""])
    return patch.model_copy(update={"hold": name, "busy": patch.busy is not False})


def _name(content: object) -> str:
    """From the content, so that the same request gives the same card."""
    return fingerprint(content)[:16]


def on_one_card(writes: Sequence[Write]) -> list[Write]:
    """New holds belong together. No hold is freed twice, nor one that another step is about."""
    name = _name([write.patch.hold for write in writes if write.patch.hold])
    taken = {write.intent.occurrence for write in writes if write.intent}
    confirmed = {event_id(write.calendar.id, write.event.key) for write in writes if write.confirms and write.event}
    result = []
    for write in writes:
        if write.frees_hold and write.in_favour_of not in confirmed:
            # The owner left the confirmation out and kept this step, so it has nothing to wait for.
            write = write.model_copy(update={"in_favour_of": ""})
        frees = tuple(each for each in write.frees if each.intent and each.intent.occurrence not in taken)
        taken |= {each.intent.occurrence for each in frees if each.intent}
        patch = write.patch
        # One that only moves to another calendar stays in its set.
        if patch.hold and not write.origin:
            patch = patch.model_copy(update={"hold": name})
        result.append(write.model_copy(update={"patch": patch, "frees": frees}))
    return result


def picked(holds: Sequence[Occurrence], booked: Patch, is_answer: bool, zone: ZoneInfo) -> Occurrence | None:
    """The hold in which a booking starts, if it answers the owner's mail or has a word in common with it."""
    if booked.timing is None or booked.repeat:
        return None
    start, _ = booked.timing.span(zone)
    words = set(fts.telling_words(booked.title or ""))

    def likeness(hold: Occurrence) -> tuple[int, bool]:
        return len(words & set(fts.telling_words(hold.event.title))), hold.span[0] == start

    around = [each for each in holds if each.span[0] <= start < each.span[1]]
    return max((each for each in around if is_answer or likeness(each)[0]), key=likeness, default=None)


def timing_within(hold: Occurrence, guessed: Timing) -> Timing:
    """For a pick that names no end. It gets the time that was held, and no more."""
    if not (isinstance(guessed, Timed) and isinstance(hold.timing, Timed)):
        return guessed
    end = hold.timing.end
    if length(hold.timing) > LONGEST_MEETING:
        end = min(end, guessed.end)
    elif guessed.start != hold.timing.start:
        end = guessed.start + length(hold.timing)
    return guessed.model_copy(update={"end": end})
