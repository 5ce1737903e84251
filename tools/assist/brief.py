"""The brief: one phone screen on the day, built by code from stored facts."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Literal
from zoneinfo import ZoneInfo

from tools.assist.services import Services
from tools.calendar.api import CalendarSection, Invitation
from tools.core import daily
from tools.core.actions.dispatcher import Call
from tools.core.feature import Command, Feature, OnTap, Request
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox import outbox, quiet_hours
from tools.core.outbox.message import Action, Button, Message, Text, bold, in_rows, join, lines
from tools.core.storage import app_state
from tools.core.storage.db import Tx
from tools.core.text.clean import one_line
from tools.core.text.i18n import deferred, tr
from tools.core.time.hours import show_hours
from tools.core.time.times import DAY, show_date, show_day
from tools.mail.api import Mail, unanswered, views
from tools.reminders import api as reminders

TIMES = daily.times_of_day("brief", deferred("Daily brief"), "off", ["off", "07:00", "08:00", "09:00"])
MOST_EVENTS = 8
MOST_LINES = 3
LINES_IN_ALL = 10
DEADLINES_AHEAD = 7 * DAY
WIDTH = 70

_OFFERED = "brief_offered"


class AnswerInvitation(Action):
    """Its fields are the arguments of `calendar_rsvp`."""

    action = "brief.answer"
    id: str
    response: Literal["accepted", "declined"]
    scope: str | None = None


class ChooseBriefTime(Action):
    action = "brief.choose"
    time: str


@dataclass(frozen=True)
class _Line:
    item: str
    text: str
    # Each gets the line's number.
    buttons: Sequence[Button]


@dataclass(frozen=True)
class _Section:
    heading: str
    # The command that shows all of it.
    command: str
    lines: list[_Line]


@dataclass(frozen=True)
class _Mail:
    owed: Sequence[Mail] = ()
    dated: Sequence[Mail] = ()
    awaited: Sequence[Mail] = ()
    gaps: Sequence[str] = ()


class Brief:
    def __init__(self, services: Services) -> None:
        self._services = services
        self.features = [
            Feature(
                commands=[Command("brief", "Your day on one screen", self._on_command)],
                actions=[OnTap(AnswerInvitation, self._on_answer), OnTap(ChooseBriefTime, self._on_choose)],
                jobs=[JobKind(quiet_hours.FIRST_CHAT, self._offer)],
            ),
            daily.Daily(services.db, services.zone, TIMES, self._prepare).feature,
        ]

    async def _on_command(self, request: Request) -> None:
        await request.reply(await self._compose(request.zone))

    async def _prepare(self, zone: ZoneInfo) -> daily.Composer:
        message = await self._compose(zone)

        async def compose(_: Tx, over: datetime) -> Message:
            return replace(message, expires=over)

        return compose

    async def _compose(self, zone: ZoneInfo) -> Message:
        now = self._services.db.clock.now()
        today = now.astimezone(zone).date()
        calendar, mail = await asyncio.gather(self._services.calendars.brief_section(now, zone), self._mail(now, today))
        invitations = [_invitation_line(each) for each in calendar.invitations]
        before_mail = [_Section(tr("Invitations to answer"), "/week", invitations), await self._tasks(today)]
        sections, most = _fitted(before_mail, mail, today)
        blocks = [_events_block(calendar, today)]
        shown: list[_Line] = []
        for section in sections:
            blocks.append(_block(section, len(shown) + 1, most))
            shown += section.lines[:most]
        gaps = [*calendar.gaps[:MOST_LINES], *mail.gaps]
        if gaps:
            blocks.append(lines(*(f"⚠️ {gap}" for gap in gaps)))
        items = [*(id_ for id_, _ in calendar.events[:MOST_EVENTS]), *(line.item for line in shown)]
        # Private, since it names mail that no model may have seen, and events whatever the access level.
        return Message(lines(*blocks, between="\n\n"), in_rows(_numbered_buttons(shown), 4), items, private=True)

    async def _tasks(self, today: date) -> _Section:
        due = [
            (task.schedule.due_date, task)
            for task in await reminders.listed(self._services.db.read)
            if isinstance(task.schedule, reminders.Task) and task.schedule.due_date and task.schedule.due_date <= today
        ]
        rows = []
        for day, task in sorted(due, key=lambda each: each[0], reverse=True):
            text = one_line(task.text, WIDTH)
            if day < today:
                text = tr("{what} (overdue)", what=text)
            rows.append(_Line(task.id, text, [reminders.done_button(task)]))
        return _Section(tr("Tasks due"), "/todo", rows)

    async def _mail(self, now: datetime, today: date) -> _Mail:
        db = self._services.db.read
        freshness = self._services.mail.freshness
        if not freshness.connected:
            return _Mail()
        gaps = await freshness.gaps()
        beyond = today + DEADLINES_AHEAD + DAY
        return _Mail(
            owed=list(reversed(await unanswered.owed(db, now))),
            dated=await unanswered.with_deadline(db, now, today.isoformat(), beyond.isoformat()),
            awaited=await unanswered.awaited(db, now),
            gaps=gaps,
        )

    async def _on_answer(self, request: Request, tapped: AnswerInvitation) -> None:
        call = Call("calendar_rsvp", tapped.model_dump(exclude_none=True), request.key)
        await self._services.dispatcher.call(request.caller, call)

    async def _offer(self, job: Job) -> None:
        async with self._services.db.write() as tx:
            if not await app_state.put(tx, _OFFERED, "yes") or await TIMES.get(tx):
                return
            quiet = await quiet_hours.QUIET.get(tx)
            text = lines(
                "Shall I send you a brief each morning? It is what /brief shows.",
                f"I keep quiet {show_hours(quiet)}, but for reminders, event alerts and VIPs." if quiet else None,
                "/settings changes this.",
            )
            choices = [ChooseBriefTime(time=time).button(time, once=True) for time in TIMES.suggestions[1:]]
            choices.append(ChooseBriefTime(time="off").button(tr("No"), once=True))
            await outbox.send(tx, Message(text, [choices]))

    async def _on_choose(self, request: Request, tapped: ChooseBriefTime) -> None:
        async with request.write() as tx:
            chosen = await TIMES.set(tx, tapped.time)
            await request.show(tx, Message(f"{tr(TIMES.label)}: {chosen}", receipt=True))


def _fitted(before_mail: list[_Section], mail: _Mail, today: date) -> tuple[list[_Section], int]:
    """The sections that have lines, and how many lines of each fit the screen."""
    for most in range(MOST_LINES, 0, -1):
        sections = [each for each in (*before_mail, *_mail_sections(mail, most, today)) if each.lines]
        if most * len(sections) <= LINES_IN_ALL:
            break
    return sections, most


def _mail_sections(mail: _Mail, most: int, today: date) -> list[_Section]:
    """A mail is left out of those that need a reply only if it is named among the deadlines."""
    named = {each.id for each in mail.dated[:most]}
    owed = [_mail_line(each) for each in mail.owed if each.id not in named]
    dated = [_mail_line(each, f"{_due(each, today)}: ") for each in mail.dated]
    return [
        _Section(tr("Needs your reply"), "/waiting", owed),
        _Section(tr("Deadlines"), "/inbox", dated),
        _Section(tr("Waiting on"), "/waiting", [_mail_line(each) for each in mail.awaited]),
    ]


def _events_block(calendar: CalendarSection, today: date) -> Text:
    rows = [text for _, text in calendar.events[:MOST_EVENTS]]
    if not rows and not calendar.gaps:
        rows.append(tr("No more events today."))
    if len(calendar.events) > MOST_EVENTS:
        rows.append(tr("And {number} more: /today", number=len(calendar.events) - MOST_EVENTS))
    return lines(bold(f"☀️ {show_date(today)}"), *rows)


def _block(section: _Section, first: int, most: int) -> Text:
    heading = join(bold(section.heading))
    if len(section.lines) > most:
        cut = tr("{shown} of {total}, {command}", shown=most, total=len(section.lines), command=section.command)
        heading = join(heading, f" · {cut}")
    return lines(heading, *(f"{number}. {line.text}" for number, line in enumerate(section.lines[:most], first)))


def _numbered_buttons(shown: Sequence[_Line]) -> Iterator[Button]:
    for number, line in enumerate(shown, 1):
        for button in line.buttons:
            yield replace(button, label=f"{button.label} {number}")


def _invitation_line(invitation: Invitation) -> _Line:
    scope = "all" if invitation.repeats else None
    accept = AnswerInvitation(id=invitation.id, response="accepted", scope=scope)
    decline = AnswerInvitation(id=invitation.id, response="declined", scope=scope)
    return _Line(invitation.id, invitation.text, [accept.button(tr("Accept")), decline.button(tr("Decline"))])


def _mail_line(mail: Mail, before: str = "") -> _Line:
    return _Line(mail.id, before + one_line(views.title(mail), WIDTH), [views.ReadMail(id=mail.id).button(tr("Read"))])


def _due(mail: Mail, today: date) -> str:
    iso, _, time = (mail.deadline or "").partition("T")
    day = date.fromisoformat(iso)
    named = tr("Today") if day == today else show_day(day)
    return f"{named} {time}".strip()
