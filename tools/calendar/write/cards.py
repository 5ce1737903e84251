"""How a calendar write reads: on its card, in a list, and on its receipt."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from tools.calendar import views
from tools.calendar.model.events import UNTITLED, Event, GuestMail, Patch, Response
from tools.calendar.write.payloads import Scope, Write, WriteKind
from tools.core.outbox import links
from tools.core.outbox.message import Piece, Span, Style, Text, bold, join, lines, link
from tools.core.text.clean import count, one_line
from tools.core.tool import Choice

NOTIFY = "notify"

_ANSWERS = {
    Response.ACCEPTED: ("Accept", "Accepted"),
    Response.TENTATIVE: ("Say maybe", "Answered maybe"),
    Response.DECLINED: ("Decline", "Declined"),
    Response.UNANSWERED: ("Withdraw", "Answer withdrawn"),
}
_SCOPES = {
    Scope.THIS: "Only this occurrence",
    Scope.FOLLOWING: "This and all following occurrences; earlier ones stay",
    Scope.ALL: "All occurrences, past ones too",
}


def _words(write: Write) -> tuple[str, str, str]:
    """The card's heading, its button, and the receipt's heading."""
    if write.patch.response:
        button, done = _ANSWERS[write.patch.response]
        return f"{button} this invitation" if button != "Say maybe" else "Answer maybe", button, done
    if write.ends_old_series:
        return (
            f"{'Then end' if write.follows else 'End'} the old series of “{one_line(write.title, 80)}”",
            "Save",
            "Old series ended",
        )
    return {
        WriteKind.CREATE: ("New event", "Add", "Event added"),
        WriteKind.UPDATE: ("Change event", "Save", "Event changed"),
        WriteKind.BRANCH: ("Change event", "Save", "New series added"),
        WriteKind.DELETE: ("Delete event", "Delete", "Event deleted"),
        WriteKind.CUT: ("Delete event", "Delete", "Series ended"),
        WriteKind.RESTORE: ("Restore event", "Restore", "Event restored"),
    }[write.operation]


def choices(writes: Sequence[Write]) -> list[Choice]:
    verbs = {_words(write)[1] for write in writes}
    verb = verbs.pop() if len(verbs) == 1 else "Save"
    if not (told := {address for write in writes for address in write.told}):
        return [Choice("quietly", verb)]
    notify = Choice(NOTIFY, f"{verb} and notify {len(told)}")
    unavoidable = any(write.told and write.calendar.info.guest_mail == GuestMail.ALWAYS for write in writes)
    return [notify] if unavoidable else [notify, Choice("quietly", f"{verb}, tell nobody")]


def summary(write: Write, zone: ZoneInfo) -> str:
    return f"{_words(write)[0]}: {one_line(write.title, 80)}, {views.when(write.timing, zone)}"


def card(write: Write, zone: ZoneInfo) -> Text:
    heading = join("📅 ", bold(_words(write)[0]))
    if write.ends_old_series:
        told = None if write.follows else _labelled("Guests", ", ".join(sorted(write.told)))
        return lines(join(heading, f" before {views.when(write.timing, zone)}."), told)
    patch, before = write.patch, write.seen or Event(timing=write.timing)
    guests = [guest.address for guest in patch.guests_after(before.guests) if not guest.is_owner]
    marked = [f"{each} (new)" if write.seen and each not in before.others else each for each in guests]
    description = before.description if patch.description is None else patch.description
    is_edit = write.operation != WriteKind.CREATE
    return lines(
        heading,
        bold(_shift(before.title, patch.title, is_edit) or UNTITLED),
        *_times(write, zone),
        _SCOPES[write.intent.scope] if write.intent and write.intent.scope else None,
        _labelled("Place", _shift(before.location, patch.location, is_edit)),
        f"Calendar: {write.calendar.info.name}",
        _labelled("Guests", ", ".join(marked) + (" and others that I cannot see" if before.guests_cut else "")),
        _labelled("Guests of single occurrences", ", ".join(write.further_guests)),
        _labelled("Removed guests", ", ".join(patch.remove_guests)),
        "Marked free" if patch.free else None,
        "With a new Google Meet link" if patch.meet else None,
        _quote("Description was", before.description if description != before.description else ""),
        _quote("Description", description or ("(removed)" if before.description else "")),
        _resets(write),
        _unheard(write),
        "⚠️ This server mails the guests itself." if write.told and _always_mails(write) else None,
        *(f"⚠️ {note}" for note in write.notes),
    )


def _resets(write: Write) -> str | None:
    if not write.resets or write.operation in (WriteKind.DELETE, WriteKind.CUT):
        return None
    return f"⚠️ {count(write.resets, 'occurrence')} changed one by one may keep or lose those changes."


def _unheard(write: Write) -> str | None:
    return "This calendar cannot tell the organizer." if write.patch.response and not write.told else None


def _always_mails(write: Write) -> bool:
    return write.calendar.info.guest_mail == GuestMail.ALWAYS


def _times(write: Write, zone: ZoneInfo) -> list[str]:
    after = views.when(write.timing, zone)
    before = views.when(write.seen.timing, zone) if write.seen else after
    rows = [after] if before == after else [f"Was: {before}", f"Now: {after}"]
    asked = (write.intent.patch or Patch()) if write.intent else write.patch
    old, new = write.series_repeat, write.patch.repeat if asked.repeat else None
    if old and new:
        rows.append(f"Repeated {views.repeats(old, write.timing)}")
    if repeat := new or (write.patch.repeat if write.operation == WriteKind.BRANCH else old):
        rows.append(f"Repeats {views.repeats(repeat, write.timing)}")
    return rows


def _shift(before: str, after: str | None, is_edit: bool) -> str:
    if after is None or after == before:
        return before
    return f"{before or '(none)'} → {after or '(none)'}" if is_edit else after


def _labelled(label: str, text: str) -> str | None:
    return f"{label}: {text}" if text else None


def _quote(label: str, text: str) -> Text | None:
    """Quoted, so that lines in it cannot pass for the card's own."""
    return lines(f"{label}:", Span(text, (Style.QUOTE,))) if text else None


def receipt(write: Write, now: Event | None, notified: bool, zone: ZoneInfo) -> Text:
    """`now` is the event as the provider has it after the write, if that could be read."""
    told = "The organizer was notified." if write.patch.response else f"{count(len(write.told), 'guest')} notified."
    repeat = write.patch.repeat if write.operation != WriteKind.CUT else None
    meet: Piece | None = "The Meet link is still being made." if write.patch.meet else None
    return lines(
        bold(_words(write)[2]),
        write.title,
        ("From " if write.operation == WriteKind.CUT else "") + views.when(write.timing, zone),
        f"Repeats {views.repeats(repeat, write.timing)}" if repeat and (repeat.rules or repeat.extra) else None,
        _SCOPES[write.intent.scope] if write.intent and write.intent.scope and not write.ends_old_series else None,
        f"Calendar: {write.calendar.info.name}",
        (join_line(now) if now and write.patch.meet else None) or meet,
        (told if notified else "Nobody was notified.") if write.told else _unheard(write),
    )


def join_line(event: Event) -> Text | None:
    """A link that shows where it leads."""
    host = links.host(event.join_link) if event.join_link.startswith("https://") else None
    return join("Join: ", link(event.join_link, host)) if host else None
