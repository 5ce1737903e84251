"""The tools that write to the calendar. Each plans a `Write`, and all share one way to show and run it."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from tools.calendar import alert_tool, preferences
from tools.calendar.mirror import store
from tools.calendar.mirror.agenda import Agenda, Family, View
from tools.calendar.model import attendance, search
from tools.calendar.model.events import LONGEST_COMMENT, Calendar, Event, Patch, Response
from tools.calendar.model.expansion import Occurrence, event_id
from tools.calendar.model.patches import matches
from tools.calendar.model.timing import Timed
from tools.calendar.preferences import CalendarAccess
from tools.calendar.provider import gone
from tools.calendar.read.holds import held
from tools.calendar.read.tools import find, is_id, require_details
from tools.calendar.write import cards, holds, moves, planner
from tools.calendar.write.arguments import (
    CreateArguments,
    DeleteArguments,
    RsvpArguments,
    UpdateArguments,
    patch_of,
    with_usual_busy,
)
from tools.calendar.write.clashes import with_clashes, with_warnings
from tools.calendar.write.payloads import Scope, Write, WriteKind
from tools.calendar.write.writer import Writer
from tools.core.errors import Code, Failure, invalid
from tools.core.outbox.message import Text, lines
from tools.core.privacy.leaks import LeakKind
from tools.core.privacy.secret_guard import SecretGuard
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text import fts
from tools.core.text.clean import fold, one_line
from tools.core.text.i18n import deferred, tr
from tools.core.tool import A, Attempt, Change, Choice, Context, Outcome, OutwardWrite, Planned, Superseded, WriteTool

_LEAKS = {
    LeakKind.OWN: deferred("Its text holds one of your configured secrets, which its guests would get."),
    LeakKind.PRIVATE_KEY: deferred("Its text holds a private key, which its guests would get."),
    LeakKind.API_KEY: deferred("Its text holds an API key, which its guests would get."),
    LeakKind.CODE: deferred("Its text holds a one-time code, which its guests would get."),
    LeakKind.ENCODED: deferred("Its text holds a long encoded string, which its guests would get."),
}


class CalendarWrite(OutwardWrite[A, Write]):
    change = Write
    scope = "calendar:write"
    group = "calendar"

    def __init__(self, db: Database, agenda: Agenda, writer: Writer, guard: SecretGuard) -> None:
        self._db = db
        self._agenda = agenda
        self._writer = writer
        self._guard = guard

    def summary(self, change: Write, zone: ZoneInfo) -> str:
        return cards.summary(change, zone)

    def card(self, change: Write, zone: ZoneInfo) -> Text:
        return lines(cards.card(change, zone), alert_tool.line_for(change))

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        return cards.choices([change for change in changes if isinstance(change, Write)])

    async def together(self, changes: Sequence[Change], context: Context) -> Sequence[Change]:
        writes = holds.on_one_card([change for change in changes if isinstance(change, Write)])
        # Planning them has just synced.
        view = await self._agenda.view(context.caller.calendars, sync=False)
        return await with_clashes(writes, self._agenda, view, context.now, context.zone)

    def variants(self, change: Write) -> Sequence[Choice]:
        return cards.variants(change)

    async def revise(self, tx: Tx, change: Write, variant: str | None) -> Write:
        if variant not in (cards.BUSY, cards.FREE):
            return change
        return change.model_copy(update={"patch": change.patch.model_copy(update={"busy": variant == cards.BUSY})})

    def is_destructive(self, change: Write) -> bool:
        tidies_up = change.ends_old_series or change.ends_move or bool(change.in_favour_of)
        deletes = change.operation in (WriteKind.DELETE, WriteKind.CUT) and not tidies_up
        return deletes or change.patch.response == Response.DECLINED

    def shows_outside_text(self, change: Write) -> bool:
        return change.outside

    def time_of(self, change: Write, zone: ZoneInfo) -> datetime | None:
        if change.patch.repeat or change.series_repeat:
            return None
        start, end = change.timing.span(zone)
        return start if isinstance(change.timing, Timed) else end

    def name_of(self, change: Write, zone: ZoneInfo) -> str:
        return change.title

    async def may_tell_model(self, db: Reader) -> bool:
        return await preferences.ACCESS.get(db) > CalendarAccess.BUSY

    def steps(self, change: Write) -> list[Planned]:
        first = change.model_copy(update={"then": None, "frees": ()})
        return [self.planned(each) for each in (first, change.then, *change.frees) if each]

    def needs_step_before(self, change: Write) -> bool:
        return change.follows

    async def apply(self, change: Write, attempt: Attempt) -> Outcome:
        try:
            outcome = await self._writer.apply(change, attempt, self.planned)
        except Failure as failure:
            if failure.code == Code.VERSION_CONFLICT and (fresh := await self._plan_anew(change, attempt.zone)):
                question = tr("It changed after the last card was made. Do you still want this?")
                raise Superseded(failure.message, self.steps(fresh), question) from None
            raise
        return await alert_tool.after_write(self._db, change, attempt, outcome)

    async def look_up(self, change: Write, attempt: Attempt) -> Outcome | None:
        outcome = await self._writer.look_up(change, attempt, self.planned)
        return outcome and await alert_tool.after_write(self._db, change, attempt, outcome)

    async def _plan_anew(self, stale: Write, zone: ZoneInfo) -> Write | None:
        if stale.intent is None or stale.deleted:
            return None  # An Undo is not asked again, nor is a move.
        if stale.in_favour_of:
            return None  # A hold that the owner has changed may be wanted after all.
        # The new series is there by now, so all that is left to do is to end the old one.
        patch = None if stale.ends_old_series else stale.intent.patch
        try:
            view = await self.view(None if stale.among is None else frozenset(stale.among))
            family, occurrence = await self._find(view, stale.intent.occurrence, zone)
            fresh = await self.plan_change(view, family, occurrence, stale.intent.scope, patch, zone)
            fresh = alert_tool.with_alert(fresh, stale.alert_minutes)
            return fresh.model_copy(update={"ends_old_series": stale.ends_old_series})
        except Failure:
            return None

    async def view(self, among: frozenset[str] | None = None) -> View:
        await preferences.ACCESS.require(self._db.read, CalendarAccess.WRITE)
        return await self._agenda.view(among)

    async def _find(
        self, view: View, id_: str, zone: ZoneInfo, version: str | None = None
    ) -> tuple[Family, Occurrence]:
        family, occurrence = await find(self._db.read, id_, zone)
        if family.calendar not in view.calendars:
            raise gone()
        if version is not None and version != occurrence.event.version:
            raise Failure(Code.VERSION_CONFLICT, tr("The event has changed since it was read, so look at it again."))
        return family, occurrence

    async def plan_change(
        self,
        view: View,
        family: Family,
        occurrence: Occurrence,
        scope: Scope | None,
        patch: Patch | None,
        zone: ZoneInfo,
    ) -> Write:
        if patch:
            patch = with_usual_busy(patch, occurrence.event)
        write = await asyncio.to_thread(planner.plan_change, family, occurrence, scope, patch, zone)
        if view.among is not None:
            write = write.model_copy(update={"among": tuple(sorted(view.among))})
        if patch:
            await self._keep_secrets_in(patch, occurrence.event, write.further_guests)
        if write.confirms and occurrence.event.hold:
            others = [each for each in await self.held_with(occurrence, view, zone) if each.id != occurrence.id]
            frees = await self.plan_freeing(others, view, zone, in_favour_of=occurrence.event_id)
            write = write.model_copy(update={"frees": frees})
        return await with_warnings(write, self._agenda, view, self._db.clock.now(), zone)

    async def held_with(self, hold: Occurrence, view: View, zone: ZoneInfo) -> list[Occurrence]:
        """The holds that belong together with it, itself included."""
        found = await held(self._db.read, view.calendars, self._db.clock.now(), zone)
        return [each for each in found if each.event.hold == hold.event.hold]

    async def plan_freeing(
        self, freed: Sequence[Occurrence], view: View, zone: ZoneInfo, in_favour_of: str = ""
    ) -> tuple[Write, ...]:
        writes = []
        for hold in freed:
            write = await self.plan_change(view, *await self._find(view, hold.id, zone), None, None, zone)
            writes.append(write.model_copy(update={"in_favour_of": in_favour_of}))
        return tuple(writes)

    async def _keep_secrets_in(self, patch: Patch, event: Event | None, further_guests: Sequence[str] = ()) -> None:
        """Guests see an event's text whether or not they are notified."""
        has_guests = patch.add_guests or patch.comment or further_guests or (event and event.others)
        if not has_guests:
            return
        before = "\n".join((event.title, event.location, event.description)) if event else ""
        texts = patch.title, patch.location, patch.description, patch.comment, *patch.add_guests
        written = "\n".join(filter(None, texts))
        leak = await self._guard.find(written, [before])
        if leak is None and patch.add_guests and event:
            leak = await self._leak_to_new_guests(patch, event, written)
        if leak:
            raise Failure(Code.BLOCKED, tr(_LEAKS[leak]))

    async def _leak_to_new_guests(self, patch: Patch, event: Event, written: str) -> LeakKind | None:
        """A new guest also gets the text that stays as it is."""
        kept = [getattr(event, name) for name in ("title", "location", "description") if getattr(patch, name) is None]
        leak = await self._guard.find("\n".join((*kept, written)))
        if leak in (LeakKind.CODE, LeakKind.ENCODED):
            return None  # A meeting's own link and passcode are what a new guest is meant to get.
        return leak


class CalendarCreate(CalendarWrite[CreateArguments]):
    name = "calendar_create"
    description = (
        "Give start and end, or start_date and exclusive end_date. rrule must fit start. meet adds a video link."
        " Whole days are free unless busy. hold reserves an offered time. The card shows any clash."
    )
    arguments = CreateArguments
    not_done = deferred("I did not add the event.")

    async def plan(self, arguments: CreateArguments, context: Context) -> Write:
        patch = holds.with_hold(patch_of(arguments, None, context), arguments.hold, None)
        write = await self.plan_patch(patch, await self.view(context.caller.calendars), arguments.calendar, context)
        return alert_tool.with_alert(write, arguments.alert_minutes)

    async def plan_patch(self, patch: Patch, view: View, name: str | None, context: Context) -> Write:
        await self._keep_secrets_in(patch, None)
        calendar = await self._agenda.destination(view, name or None)
        write = await asyncio.to_thread(planner.plan_creation, calendar, with_usual_busy(patch, None))
        return await with_warnings(write, self._agenda, view, context.now, context.zone)


class CalendarUpdate(CalendarWrite[UpdateArguments]):
    name = "calendar_update"
    description = (
        "Give only what changes; start alone keeps the length. scope defaults to this; times are the named"
        " occurrence's. end_date is exclusive. calendar, alone, moves it. hold false confirms a hold. alert_minutes 0"
        " mutes."
    )
    arguments = UpdateArguments
    # It only adds, as add_guests does, and reads as if it replaced the list.
    unlisted = ("guests",)
    not_done = deferred("I did not change the event.")

    def served_by(self, arguments: UpdateArguments) -> WriteTool[UpdateArguments, Any]:
        return alert_tool.AlertLead(self._db, self._agenda) if alert_tool.is_alone(arguments) else self

    async def plan(self, arguments: UpdateArguments, context: Context) -> Write:
        if arguments.remove_guests:
            # Its refusal would tell who is a guest.
            require_details(context.caller)
        view = await self.view(context.caller.calendars)
        family, occurrence = await self._find(view, arguments.id, context.zone, arguments.version)
        scope = _scope(arguments.scope)
        patch = patch_of(arguments, planner.subject(family, occurrence, scope, context.zone).timing, context)
        patch = holds.with_hold(patch, arguments.hold, occurrence.event)
        if destination := await self._other_calendar(view, family, arguments.calendar):
            is_changed = not matches(patch, occurrence.event, occurrence.timing, context.zone)
            if is_changed or arguments.alert_minutes is not None:
                hint = "Give calendar alone. Make other changes once it has moved, by its new id."
                raise invalid(tr("I can move it to that calendar and then change it, but not both at once."), hint=hint)
            return await self._plan_move(family, scope, destination)
        if patch.meet and occurrence.event.join_link:
            raise invalid(tr("The event has a link to join already."))
        if patch == Patch():
            raise invalid(tr("There was nothing to change."), hint="Give something to change.")
        write = await self.plan_change(view, family, occurrence, scope, patch, context.zone)
        return alert_tool.with_alert(write, arguments.alert_minutes)

    async def _other_calendar(self, view: View, family: Family, name: str | None) -> Calendar | None:
        own = family.calendar
        if not name or fold(name) in (own.id, fold(own.info.name)):
            return None
        named = await self._agenda.destination(view, name)
        # Two accounts may list one calendar.
        return None if named.info.remote == own.info.remote else named

    async def _plan_move(self, family: Family, scope: Scope | None, destination: Calendar) -> Write:
        write = moves.plan_move(family, scope, destination)
        assert write.event is not None
        _, there = await store.family(self._db.read, event_id(destination.id, write.event.key))
        if "" in there:
            raise invalid(tr("That calendar has this event already."))
        return write


class CalendarDelete(CalendarWrite[DeleteArguments]):
    name = "calendar_delete"
    description = "Delete the owner's own event. scope defaults to this."
    unlisted = ("replaces",)
    arguments = DeleteArguments
    not_done = deferred("I did not delete the event.")

    async def plan(self, arguments: DeleteArguments, context: Context) -> Write:
        view = await self.view(context.caller.calendars)
        family, occurrence = await self._find(view, arguments.id, context.zone, arguments.version)
        return await self.plan_change(view, family, occurrence, _scope(arguments.scope), None, context.zone)


class CalendarRsvp(CalendarWrite[RsvpArguments]):
    name = "calendar_rsvp"
    description = "Answer an invitation, or stay away from an own meeting. scope is this (default) or all."
    chat_only = " id may be words of its title."
    arguments = RsvpArguments
    not_done = deferred("I did not answer the invitation.")

    async def plan(self, arguments: RsvpArguments, context: Context) -> Write:
        view = await self.view(context.caller.calendars)
        scope = _scope(arguments.scope)
        meant = await self._id_of(arguments.id, scope, view, context)
        family, occurrence = await self._find(view, meant, context.zone)
        event = planner.subject(family, occurrence, scope, context.zone).event
        comment = one_line(arguments.comment or "", LONGEST_COMMENT) or None
        if comment is None and event.comment and event.answer != arguments.response:
            comment = ""  # It explained another answer.
        patch = Patch(response=Response(arguments.response), comment=comment)
        write = await self.plan_change(view, family, occurrence, scope, patch, context.zone)
        if meant == arguments.id:
            return write
        return write.model_copy(update={"notes": (*await self._about_a_stranger(event.organizer), *write.notes)})

    async def _about_a_stranger(self, organizer: str) -> list[str]:
        """Anyone can send an invitation with a fitting title, and the model has not seen who did."""
        known = await self._agenda.known_people()
        if not organizer or organizer in known:
            return []
        note = tr("It is from {organizer}, and I picked it by its title alone.", organizer=one_line(organizer, 120))
        return [note, *known.warnings([(organizer, "")])]

    async def _id_of(self, given: str, scope: Scope | None, view: View, context: Context) -> str:
        """Words stand for the one coming invitation that has them in its title."""
        if is_id(given) or context.caller.rights.is_outsider or not (words := fts.words(given)):
            return given
        found, _ = await self._agenda.expanded(view.calendars, context.now, context.now + search.SEARCHED, context.zone)
        invitations = filter(attendance.own_response, found)
        fitting = [each for each in invitations if set(words) <= set(fts.words(each.event.title))]
        meant = {each.event_id if scope == Scope.ALL else each.id for each in fitting}
        if len(meant) != 1:
            hint = f"{len(meant)} coming invitations have those words in their title. Give an id from calendar_list."
            raise Failure(Code.NOT_FOUND, tr("I could not tell which invitation is meant."), hint=hint)
        return fitting[0].id


def _scope(name: str | None) -> Scope | None:
    return Scope(name) if name else None
