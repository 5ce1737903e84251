"""The calendar's open items: invitations, clashes, holds, and what could not be read."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from tools.calendar import preferences, views
from tools.calendar.mirror import directory, store
from tools.calendar.mirror.agenda import Agenda
from tools.calendar.model import attendance
from tools.calendar.model.events import Role, shown_title
from tools.calendar.model.expansion import Occurrence
from tools.calendar.preferences import CalendarAccess
from tools.calendar.read import holds
from tools.core.errors import Code, Failure
from tools.core.ids import fingerprint
from tools.core.open_items.item import AskModel, ItemKind, ItemSource, Look, OpenItem, Standing, fault
from tools.core.outbox import links
from tools.core.outbox.message import Action
from tools.core.storage.db import Database
from tools.core.text.clean import clip, fold, one_line
from tools.core.text.i18n import deferred, english, joined, tr
from tools.core.time.times import DAY
from tools.people.known import KnownPeople

INVITATIONS_AHEAD = 366 * DAY
CLASHES_AHEAD = 7 * DAY
MOST_CLASHES = 3
WIDTH = 50
LONGEST_DETAIL = 120


class AnswerInvitation(Action):
    """Its fields are the arguments of `calendar_rsvp`."""

    action = "brief.answer"

    id: str
    response: Literal["accepted", "declined"]
    scope: str | None = None


class CalendarItems:
    def __init__(self, db: Database, agenda: Agenda) -> None:
        self._db = db
        self._agenda = agenda
        self.source = ItemSource("calendar", deferred("the calendar"), self._list, store.set_dropped)

    async def _list(self, look: Look) -> list[OpenItem]:
        agenda = self._agenda
        try:
            view = await agenda.view(sync=look.sync)
        except Failure as failure:
            if failure.code == Code.NOT_CONNECTED and not await agenda.is_expected():
                return []
            return [fault(tr("The calendar could not be read. {reason}", reason=failure.message), look.now)]
        is_blind = look.for_model and await preferences.ACCESS.get(self._db.read) == CalendarAccess.BUSY

        known = await agenda.known_people()
        invitations = await agenda.unanswered(view.calendars, look.now, look.now + INVITATIONS_AHEAD, look.zone)
        passed = await store.dropped_items(self._db.read)
        mine = [each for each in view.calendars if each.role == Role.MINE]
        week, gaps = await agenda.expanded(mine, look.now, look.now + CLASHES_AHEAD, look.zone)
        items = [_invitation(each, week, known, look, is_blind) for each in invitations if each.event_id not in passed]

        # Of two series that clash each time, the next time stands for all.
        for first, second in attendance.clashes(week):
            item = _clash(first, second, look, is_blind)
            if item.id not in passed:
                passed.add(item.id)
                items.append(item)

        held = await holds.held(self._db.read, view.calendars, look.now, look.zone)
        items += [each for each in holds.items(held, look, is_blind) if each.id not in passed]

        for gap in (*view.gaps, *await agenda.skipped(view.calendars, look.now), *gaps):
            detail = "" if is_blind else gap.detail
            if len(detail) > LONGEST_DETAIL:
                detail = clip(english(detail) if look.for_model else detail, LONGEST_DETAIL)
            items.append(fault(replace(gap, detail=detail).with_detail, look.now))
        return items

    async def invited_to(
        self, uid: str, title: str, start: datetime, zone: ZoneInfo, *, sync: bool = False
    ) -> Occurrence | None:
        """The event of an invitation that came by mail, if one of the owner's own calendars has it."""
        if sync and await self._agenda.is_expected():
            await self._agenda.view()
        calendars = [each for each in await directory.calendars(self._db.read) if each.role == Role.MINE]
        found, _ = await self._agenda.between(calendars, start, start + timedelta(minutes=1), zone)
        for each in found:
            event = each.event
            is_same = uid in (event.key, f"{event.key}@google.com") or fold(event.title) == fold(title)
            if is_same and each.span[0] == start:
                return each
        return None


def _title(occurrence: Occurrence, is_blind: bool) -> str:
    if is_blind:
        return "Busy"
    return shown_title(links.defused(one_line(occurrence.event.title, WIDTH)))


def _invitation(
    occurrence: Occurrence, week: Sequence[Occurrence], known: KnownPeople, look: Look, is_blind: bool
) -> OpenItem:
    event = occurrence.event
    title = _title(occurrence, is_blind)
    organizer = "" if is_blind else event.organizer
    standing = Standing.UNVERIFIED if organizer in known else Standing.STRANGER
    details = [tr("From: {people}", people=organizer)] if organizer else []
    if suspicion := known.of_sender(organizer, ""):
        standing = Standing.DOUBTED
        title = joined(" ", ["⚠️", title])
        details.append(joined(" ", ["⚠️", suspicion.sentence(organizer)]))
    for other in attendance.in_the_way_of(occurrence, week)[:MOST_CLASHES]:
        when = views.when(other.timing, look.zone)
        details.append(joined(" ", ["⚠️", tr("Clashes with {title}, {time}", title=_title(other, is_blind), time=when)]))

    time = views.start_of(occurrence, look.now, look.zone)
    line = tr("Invitation: {title} · {time}", title=title, time=time)
    scope = None
    if event.repeat:
        # Translators: an invitation to a series, which begins at {time}.
        line = tr("Invitation: {title} · from {time}", title=title, time=time)
        scope = "all"
    return OpenItem(
        id=occurrence.event_id,
        kind=ItemKind.INVITATION,
        name=clip(title, 20),
        line=line,
        # A calendar does not say when it came. The sooner it is, the earlier it stands.
        since=occurrence.span[0],
        due=occurrence.span[0],
        standing=standing,
        groups=frozenset([f"invited by {organizer}"] if organizer else []),
        party=f"invited by {attendance.inviter(occurrence, known)}",
        people=organizer,
        topic=clip(title, 30),
        detail=joined("\n", details),
        buttons=[
            AnswerInvitation(id=occurrence.id, response="accepted", scope=scope).button(tr("Accept")),
            AnswerInvitation(id=occurrence.id, response="declined", scope=scope).button(tr("Decline")),
        ],
        drop=deferred("Ignore"),
        is_news=True,
    )


def clash_id(one: Occurrence, other: Occurrence, zone: ZoneInfo) -> str:
    """A move makes it another clash, but the next week of the same two series does not."""
    hour = f"{max(one.span[0], other.span[0]).astimezone(zone):%H:%M}"
    return f"clash_{fingerprint([*sorted([one.event_id, other.event_id]), hour])[:16]}"


def _clash(first: Occurrence, second: Occurrence, look: Look, is_blind: bool) -> OpenItem:
    start, _ = second.span
    title = _title(second, is_blind)
    time = views.start_of(second, look.now, look.zone)
    resolve = AskModel(words=f"The events {first.id} and {second.id} clash. Suggest how to resolve that.")
    return OpenItem(
        id=clash_id(first, second, look.zone),
        kind=ItemKind.CLASH,
        name=clip(title, 20),
        # Translators: two events overlap. {time} is like "tomorrow 10:00", and the others are titles.
        line=tr("Clash {time}: {first} and {second}", time=time, first=_title(first, is_blind), second=title),
        since=start,
        due=start,
        # All that clashes with one long event is one line.
        groups=frozenset([f"clashes with {first.id}"]),
        topic=clip(title, 30),
        people="" if is_blind else " ".join((*first.event.others, *second.event.others)),
        # Translators: a button that asks the assistant how to resolve a clash of two events.
        buttons=[resolve.button(tr("Find a way"))],
        drop=deferred("Leave it"),
    )
