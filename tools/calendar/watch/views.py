"""How changes to meetings read, and the buttons that fix them."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from tools.calendar.model.events import shown_title
from tools.calendar.read.open_items import AnswerInvitation
from tools.calendar.watch.change import Meeting, MeetingChange
from tools.calendar.watch.differences import Kind
from tools.core.open_items.item import AskModel
from tools.core.outbox import links
from tools.core.outbox.message import Action, Button, Text, in_rows, lines
from tools.core.text.clean import one_line
from tools.core.text.i18n import all_of, ptr, tr
from tools.core.time.times import iso, show_near, show_near_day

MOST_LINES = 6
MOST_FIXES = 5
MOST_CLASHES = 3


class MoveMeeting(Action):
    """Its fields are arguments of `calendar_update`."""

    action = "watch.move"
    id: str
    version: str
    start: str


class DeleteMeeting(Action):
    """Its fields are arguments of `calendar_delete`."""

    action = "watch.delete"
    id: str
    version: str


class Leave(Action):
    action = "watch.leave"
    # The open items of the clashes that it accepts.
    clashes: tuple[str, ...] = ()


def title(meeting: Meeting, width: int = 50) -> str:
    return shown_title(links.defused(one_line(meeting.title, width)))


def _when(meeting: Meeting, now: datetime, zone: ZoneInfo) -> str:
    if meeting.is_timed:
        return show_near(meeting.start, now, zone)
    return show_near_day(meeting.start.astimezone(zone).date(), now.astimezone(zone).date())


def _clock(moment: datetime, zone: ZoneInfo) -> str:
    return f"{moment.astimezone(zone):%H:%M}"


def _what_happened(change: MeetingChange, now: datetime, zone: ZoneInfo) -> str:
    meeting = change.meeting
    who = change.who
    name = title(meeting)
    time = _when(meeting, now, zone)
    match change.kind:
        case Kind.ADDED if meeting.can_edit:
            return tr("{who} put {title} into your calendar, {time}.", who=who, title=name, time=time)
        case Kind.ADDED:
            return tr("{who} invited you to {title}, {time}.", who=who, title=name, time=time)
        case Kind.CANCELLED:
            return tr("{who} cancelled {title}, {time}.", who=who, title=name, time=time)
        case Kind.DECLINED:
            return tr("{who} declined {title}, {time}. Nobody else is coming.", who=who, title=name, time=time)
        case Kind.GREW:
            end = _clock(meeting.end, zone)
            return tr("{who} extended {title}, {time}, until {end}.", who=who, title=name, time=time, end=end)
    before = change.before
    assert before is not None
    same_day = before.start.astimezone(zone).date() == meeting.start.astimezone(zone).date()
    if same_day and before.is_timed and meeting.is_timed:
        time = _clock(meeting.start, zone)
    was = _when(before, now, zone)
    # Translators: {before} and {time} are like "16:00", "tomorrow 16:00" or "Mon 11 Jan".
    return tr("{who} moved {title} from {before} to {time}.", who=who, title=name, time=time, before=was)


def line(change: MeetingChange, now: datetime, zone: ZoneInfo) -> str:
    sentences = [_what_happened(change, now, zone)]
    if change.goes_on and change.kind == Kind.ADDED:
        sentences.append(tr("It repeats."))
    elif change.goes_on:
        sentences.append(tr("That goes for later dates too."))
    if change.clashes:
        others = [title(clash.other) for clash in change.clashes[:MOST_CLASHES]]
        if len(change.clashes) > MOST_CLASHES:
            others.append(tr("{number} more", number=len(change.clashes) - MOST_CLASHES))
        sentences.append(tr("It now clashes with {others}.", others=all_of(others)))
    return " ".join(sentences)


def text(changes: Sequence[MeetingChange], now: datetime, zone: ZoneInfo) -> Text:
    rows = [f"📅 {line(change, now, zone)}" for change in changes[:MOST_LINES]]
    if len(changes) > MOST_LINES:
        rows.append(tr("And {number} more: /today, /tomorrow.", number=len(changes) - MOST_LINES))
    return lines(*rows)


def fixes(change: MeetingChange, zone: ZoneInfo) -> list[Button]:
    """The likeliest first. Each leads to a card."""
    meeting = change.meeting
    name = title(meeting, 20)
    if change.kind == Kind.CANCELLED:
        return []
    if change.kind == Kind.DECLINED and meeting.can_edit:
        ask = AskModel(words=f"Nobody is coming to the event {meeting.id}. Suggest a new time for it.")
        delete = DeleteMeeting(id=meeting.id, version=meeting.version)
        return [delete.button(tr("Delete {title}", title=name)), ask.button(tr("New time for {title}", title=name))]

    buttons = []
    for clash in change.clashes[:1]:
        if clash.way_out:
            move = MoveMeeting(id=clash.other.id, version=clash.other.version, start=iso(clash.way_out, zone))
            label = tr("Move {title} to {time}", title=title(clash.other, 20), time=_clock(clash.way_out, zone))
            buttons.append(move.button(label))
    if meeting.can_answer:
        scope = "all" if change.goes_on and meeting.is_unanswered else None
        accept = AnswerInvitation(id=meeting.id, response="accepted", scope=scope)
        decline = AnswerInvitation(id=meeting.id, response="declined", scope=scope)
        answers = [decline.button(tr("Decline {title}", title=name))]
        if meeting.is_unanswered and change.kind != Kind.DECLINED:
            answers.append(accept.button(tr("Accept {title}", title=name)))
        buttons += answers if change.clashes else reversed(answers)
    return buttons


def keyboard(changes: Sequence[MeetingChange], zone: ZoneInfo) -> list[list[Button]]:
    """No change gets a second button while another has none."""
    named = changes[:MOST_LINES]
    ranked = [
        (rank, place, button) for place, change in enumerate(named) for rank, button in enumerate(fixes(change, zone))
    ]
    if not ranked:
        return []
    chosen = sorted(ranked, key=lambda each: each[:2])[:MOST_FIXES]
    buttons = [button for *_, button in sorted(chosen, key=lambda each: each[1])]
    leave = Leave(clashes=tuple(clash.item for change in named for clash in change.clashes))
    return in_rows([*buttons, leave.button(ptr("leave as it is", "Leave"))], 2)
