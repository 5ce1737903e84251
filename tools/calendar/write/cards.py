"""How a calendar write reads: on its card, in a list, and on its receipt."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tools.calendar import views
from tools.calendar.model.events import HIDDEN_DESCRIPTION, Event, GuestMail, Patch, Repeat, Response, shown_title
from tools.calendar.model.expansion import parse_rule
from tools.calendar.model.timing import AllDay
from tools.calendar.write.payloads import Scope, Write, WriteKind
from tools.core.outbox import links
from tools.core.outbox.message import Piece, Span, Style, Text, bold, join, lines, link, tr_rich
from tools.core.text.clean import one_line
from tools.core.text.i18n import deferred, joined, ntr, tr
from tools.core.tool import Choice

NOTIFY = "notify"
QUIETLY = "quietly"
BUSY = "busy"
FREE = "free"


class _Buttons(NamedTuple):
    """Deferred labels: where no guest can be told, for telling {number} guests, and for telling none of them."""

    alone: str
    notify: str
    quietly: str


class _Wording(NamedTuple):
    heading: str
    buttons: _Buttons
    receipt: str


# Translators: buttons on an event's card. {number} is how many guests get a mail.
_ADD = _Buttons(deferred("Add"), deferred("Add and notify {number}"), deferred("Add, tell nobody"))
_SAVE = _Buttons(deferred("Save"), deferred("Save and notify {number}"), deferred("Save, tell nobody"))
_DELETE = _Buttons(deferred("Delete"), deferred("Delete and notify {number}"), deferred("Delete, tell nobody"))
_RESTORE = _Buttons(deferred("Restore"), deferred("Restore and notify {number}"), deferred("Restore, tell nobody"))
_ACCEPT = _Buttons(deferred("Accept"), deferred("Accept and notify {number}"), deferred("Accept, tell nobody"))
_MAYBE = _Buttons(deferred("Say maybe"), deferred("Say maybe and notify {number}"), deferred("Say maybe, tell nobody"))
_DECLINE = _Buttons(deferred("Decline"), deferred("Decline and notify {number}"), deferred("Decline, tell nobody"))
_WITHDRAW = _Buttons(deferred("Withdraw"), deferred("Withdraw and notify {number}"), deferred("Withdraw, tell nobody"))
_MOVE = _Buttons(deferred("Move"), deferred("Move and notify {number}"), deferred("Move, tell nobody"))
_CONFIRM = _Buttons(deferred("Confirm"), deferred("Confirm and notify {number}"), deferred("Confirm, tell nobody"))
# Translators: a button that gives up a time that was held in the calendar.
_FREE = _DELETE._replace(alone=deferred("Free"))

_BY_KIND = {
    WriteKind.MOVE: _Wording(deferred("Move to another calendar"), _MOVE, deferred("Event moved")),
    WriteKind.COPY: _Wording(deferred("Move to another calendar"), _MOVE, deferred("Event copied")),
    WriteKind.CREATE: _Wording(deferred("New event"), _ADD, deferred("Event added")),
    WriteKind.UPDATE: _Wording(deferred("Change event"), _SAVE, deferred("Event changed")),
    WriteKind.BRANCH: _Wording(deferred("Change event"), _SAVE, deferred("New series added")),
    WriteKind.DELETE: _Wording(deferred("Delete event"), _DELETE, deferred("Event deleted")),
    WriteKind.CUT: _Wording(deferred("Delete event"), _DELETE, deferred("Series ended")),
    WriteKind.RESTORE: _Wording(deferred("Restore event"), _RESTORE, deferred("Event restored")),
}
_BY_RESPONSE = {
    Response.ACCEPTED: _Wording(deferred("Accept this invitation"), _ACCEPT, deferred("Accepted")),
    Response.TENTATIVE: _Wording(deferred("Answer maybe"), _MAYBE, deferred("Answered maybe")),
    Response.DECLINED: _Wording(deferred("Decline this invitation"), _DECLINE, deferred("Declined")),
    Response.UNANSWERED: _Wording(deferred("Withdraw your answer"), _WITHDRAW, deferred("Answer withdrawn")),
}
_STAY_AWAY = _Wording(deferred("Stay away from your meeting"), _DECLINE, deferred("You stay away"))
_ATTEND = _Wording(deferred("Attend your meeting"), _ACCEPT, deferred("You attend"))
_HOLD = _Wording(deferred("Hold this time"), _ADD, deferred("Time held"))
_CONFIRM_HOLD = _Wording(deferred("Confirm the held time"), _CONFIRM, deferred("Confirmed"))
_FREE_HOLD = _Wording(deferred("Free the hold"), _FREE, deferred("Hold freed"))
_END_MOVE = _Wording(deferred("Then remove it from “{calendar}”"), _MOVE, deferred("Removed from “{calendar}”"))
_END_OLD = _Wording(deferred("End the old series of “{title}”"), _SAVE, deferred("Old series ended"))
_THEN_END_OLD = _END_OLD._replace(heading=deferred("Then end the old series of “{title}”"))
_SCOPES = {
    Scope.THIS: deferred("Only this occurrence"),
    Scope.FOLLOWING: deferred("This and all following occurrences; earlier ones stay"),
    Scope.ALL: deferred("All occurrences, past ones too"),
}


def _wording(write: Write) -> _Wording:
    if write.answers_as_organizer:
        return _STAY_AWAY if write.patch.response == Response.DECLINED else _ATTEND
    if write.patch.response:
        return _BY_RESPONSE[write.patch.response]
    if write.ends_move:
        return _END_MOVE
    return _hold_wording(write) or _kind_wording(write)


def _hold_wording(write: Write) -> _Wording | None:
    if write.confirms:
        return _CONFIRM_HOLD
    if write.frees_hold:
        return _FREE_HOLD
    if write.patch.hold and write.operation == WriteKind.CREATE:
        return _HOLD
    if write.patch.hold and write.operation == WriteKind.UPDATE:
        return _HOLD._replace(buttons=_SAVE)
    return None


def _kind_wording(write: Write) -> _Wording:
    if write.ends_old_series and write.follows:
        return _THEN_END_OLD
    if write.ends_old_series:
        return _END_OLD
    return _BY_KIND[write.operation]


def _short_title(write: Write) -> str:
    return shown_title(one_line(write.stored_title, 80))


def _heading(write: Write) -> str:
    return tr(_wording(write).heading, title=_short_title(write), calendar=write.calendar.info.name)


def choices(writes: Sequence[Write]) -> list[Choice]:
    fitting = {_wording(write).buttons for write in writes}
    if _CONFIRM in fitting:
        fitting.discard(_FREE)
    buttons = fitting.pop() if len(fitting) == 1 else _SAVE
    told = {address for write in writes for address in write.told}
    if not told:
        return [Choice(QUIETLY, tr(buttons.alone))]
    notify = Choice(NOTIFY, tr(buttons.notify, number=len(told)))
    if any(map(_mails_guests_anyway, writes)):
        return [notify]
    return [notify, Choice(QUIETLY, tr(buttons.quietly))]


def variants(write: Write) -> list[Choice]:
    if write.operation != WriteKind.CREATE or not isinstance(write.timing, AllDay):
        return []
    if write.busy:
        return [Choice(FREE, tr("Mark free"))]
    return [Choice(BUSY, tr("Mark busy"))]


def _mails_guests_anyway(write: Write) -> bool:
    return bool(write.told) and write.calendar.info.guest_mail == GuestMail.ALWAYS


def summary(write: Write, zone: ZoneInfo) -> str:
    return joined("", [_heading(write), ": ", _short_title(write), ", ", views.when(write.timing, zone)])


def card(write: Write, zone: ZoneInfo) -> Text:
    if write.ends_old_series:
        return _old_series_card(write, zone)
    if write.ends_move:
        return join("📅 ", bold(_heading(write)))
    if write.frees_hold:
        return lines(join("📅 ", bold(_heading(write))), _title_and_time(write, zone))
    before = write.seen or Event(timing=write.timing)
    place = _old_and_new(write, before.location, write.patch.location)
    return lines(
        join("📅 ", bold(_heading(write))),
        bold(shown_title(_old_and_new(write, before.title, write.patch.title))),
        *_times(write, zone),
        *_repeats(write),
        _scope(write),
        _labelled(tr("Place"), place),
        _labelled(tr("Calendar"), _calendars(write)),
        *_guests(write, before),
        *_options(write),
        *_description(write.patch, before),
        _comment(write),
        *_warnings(write),
    )


def _title_and_time(write: Write, zone: ZoneInfo) -> str:
    return f"{write.title}, {views.when(write.timing, zone)}"


def _calendars(write: Write) -> str:
    name = write.calendar.info.name
    if write.origin and write.origin.id != write.calendar.id:
        return f"{write.origin.info.name} → {name}"
    return name


def _comment(write: Write) -> Text | str | None:
    if write.patch.comment:
        return _quote(tr("Your comment"), write.patch.comment)
    if write.patch.comment == "" and write.event and write.event.comment:
        return tr("Without your earlier comment")
    return None


def _old_series_card(write: Write, zone: ZoneInfo) -> Text:
    when = views.when(write.timing, zone)
    title = _short_title(write)
    if write.follows:
        return tr_rich("📅 <b>Then end the old series of “{title}”</b> before {time}.", title=title, time=when)
    heading = tr_rich("📅 <b>End the old series of “{title}”</b> before {time}.", title=title, time=when)
    return lines(heading, _labelled(tr("Guests"), ", ".join(sorted(write.told))))


def _old_and_new(write: Write, old: str, new: str | None) -> str:
    if new is None or new == old:
        return old
    if write.operation == WriteKind.CREATE:
        return new
    return f"{old or tr('(none)')} → {new or tr('(none)')}"


def _times(write: Write, zone: ZoneInfo) -> list[str]:
    after = views.when(write.timing, zone)
    if write.seen and (before := views.when(write.seen.timing, zone)) != after:
        return [tr("Was: {time}", time=before), tr("Now: {time}", time=after)]
    return [after]


def _repeats(write: Write) -> Iterator[str]:
    asked = write.intent.patch if write.intent else write.patch
    repeat = write.series_repeat
    if write.patch.repeat and asked and (asked.repeat or _weekdays(repeat) != _weekdays(write.patch.repeat)):
        if repeat:
            # Translators: how a series repeated before this change. {rule} is like "every week on Monday".
            yield tr("Repeated {rule}", rule=views.repeats(repeat, write.timing))
        repeat = write.patch.repeat
    elif write.operation == WriteKind.BRANCH:
        repeat = write.patch.repeat
    if repeat:
        # Translators: {rule} is like "every week on Monday".
        yield tr("Repeats {rule}", rule=views.repeats(repeat, write.timing))


def _weekdays(repeat: Repeat | None) -> list[str | None]:
    return [parse_rule(rule).parts.get("BYDAY") for rule in repeat.rules] if repeat else []


def _scope(write: Write) -> str | None:
    if write.origin and write.series_repeat:
        return tr(_SCOPES[Scope.ALL])
    if write.intent is None or write.intent.scope is None or write.ends_old_series:
        return None
    return tr(_SCOPES[write.intent.scope])


def _guests(write: Write, before: Event) -> list[str | None]:
    names = []
    for guest in write.patch.guests_after(before.guests):
        if guest.is_owner:
            continue
        if write.seen and guest.address not in before.others:
            names.append(tr("{guest} (new)", guest=guest.address))
        else:
            names.append(guest.address)
    listed = ", ".join(names)
    if before.guests_cut:
        listed = tr("{guests} and others that I cannot see", guests=listed)
    return [
        _labelled(tr("Guests"), listed),
        _labelled(tr("Guests of single occurrences"), ", ".join(write.further_guests)),
        _labelled(tr("Removed guests"), ", ".join(write.patch.remove_guests)),
    ]


def _busy_or_free(write: Write) -> str | None:
    """Said where it is set, and of whole days, where it is easily taken for granted."""
    is_all_day = isinstance(write.timing, AllDay)
    if write.origin or (write.patch.hold and write.busy and not is_all_day):
        return None
    if write.patch.busy_after is None and not (is_all_day and write.patch.timing):
        return None
    if not write.busy:
        return tr("Marked free: it blocks no time")
    if is_all_day:
        return tr("Marked busy: it blocks the whole day")
    return tr("Marked busy")


def _options(write: Write) -> Iterator[str | None]:
    yield _busy_or_free(write)
    if write.patch.meet:
        yield tr("With a new Google Meet link")


def _description(patch: Patch, before: Event) -> Iterator[Text]:
    old = before.description
    if old == HIDDEN_DESCRIPTION:
        old = tr(HIDDEN_DESCRIPTION)
    new = old if patch.description is None else patch.description
    if old and new != old:
        yield _quote(tr("Description was"), old)
    if new or old:
        yield _quote(tr("Description"), new or tr("(removed)"))


def _warnings(write: Write) -> Iterator[str]:
    if write.resets and write.operation not in (WriteKind.DELETE, WriteKind.CUT):
        yield ntr(
            "⚠️ {n} occurrence changed one by one may keep or lose those changes.",
            "⚠️ {n} occurrences changed one by one may keep or lose those changes.",
            write.resets,
        )
    if write.patch.response and not write.told:
        yield _nobody_to_tell(write)
    if _mails_guests_anyway(write):
        yield tr("⚠️ This server mails the guests itself.")
    for note in (*write.notes, *(write.clashes if write.busy else ())):
        yield f"⚠️ {note}"


def _nobody_to_tell(write: Write) -> str:
    if write.answers_as_organizer:
        return tr("The meeting stays for its guests, and they get no mail about this.")
    return tr("This calendar cannot tell the organizer.")


def _labelled(label: str, text: str) -> str | None:
    if not text:
        return None
    return f"{label}: {text}"


def _quote(label: str, text: str) -> Text:
    """Quoted, so that lines in it cannot pass for the card's own."""
    return lines(f"{label}:", Span(text, (Style.QUOTE,)))


def receipt(write: Write, now: Event | None, notified: bool, zone: ZoneInfo, told: str | None = None) -> Text:
    """`now` is the event as the provider has it after the write, if that could be read. `told` is its own report."""
    heading = bold(tr(_wording(write).receipt, calendar=write.calendar.info.name))
    if write.ends_move:
        return lines(heading)
    if write.frees_hold:
        return lines(heading, _title_and_time(write, zone))
    when = views.when(write.timing, zone)
    repeat = write.patch.repeat
    repeats = None
    if write.operation == WriteKind.CUT:
        # Translators: under “Series ended”: the date and time from which it no longer takes place.
        when = tr("From {time}", time=when)
    elif repeat and (repeat.rules or repeat.extra):
        repeats = tr("Repeats {rule}", rule=views.repeats(repeat, write.timing))
    return lines(
        heading,
        write.title,
        when,
        repeats,
        _scope(write),
        _labelled(tr("Calendar"), _calendars(write)),
        _busy_or_free(write),
        _comment(write),
        _new_meet(write, now),
        told or _who_was_told(write, notified),
    )


def _new_meet(write: Write, now: Event | None) -> Piece | None:
    if not write.patch.meet:
        return None
    if now and (line := join_line(now)):
        return line
    return tr("The Meet link is still being made.")


def _who_was_told(write: Write, notified: bool) -> str | None:
    if not write.told and write.patch.response:
        return _nobody_to_tell(write)
    if not write.told:
        return None
    if not notified:
        return tr("Nobody was notified.")
    if write.patch.response:
        return tr("The organizer was notified.")
    return ntr("{n} guest notified.", "{n} guests notified.", len(write.told))


def join_line(event: Event) -> Text | None:
    """A link that shows where it leads."""
    if event.join_link.startswith("https://") and (host := links.host(event.join_link)):
        # Translators: the link to a video call.
        return tr_rich("Join: {link}", link=link(event.join_link, host))
    return None
