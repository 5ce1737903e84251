"""The brief: one phone screen on the day, built by code from stored facts."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from zoneinfo import ZoneInfo

from tools.assist.services import Services
from tools.core import daily
from tools.core.actions.dispatcher import Call
from tools.core.feature import Command, Feature, Request
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox import outbox, quiet_hours
from tools.core.outbox.message import Button, Message, Text, bold, in_rows, join, lines
from tools.core.storage import app_state
from tools.core.storage.db import Tx
from tools.core.text.clean import one_line
from tools.core.time.hours import show_hours
from tools.core.time.times import DAY, show_date, show_day
from tools.core.tool import Json
from tools.mail.api import Mail, unanswered, views
from tools.reminders import api as reminders

TIMES = daily.times_of_day("brief", "Daily brief", "off", ["off", "07:00", "08:00", "09:00"])
MOST_EVENTS = 8
MOST_LINES = 3
LINES_IN_ALL = 10
DEADLINES_AHEAD = 7 * DAY
WIDTH = 70

_ANSWER, _CHOOSE, _OFFERED = "brief.answer", "brief.choose", "brief_offered"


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


class Brief:
    def __init__(self, services: Services) -> None:
        self._services = services
        self.features = [
            Feature(
                commands=[Command("brief", "Your day on one screen", self._on_command)],
                actions={_ANSWER: self._on_answer, _CHOOSE: self._on_choose},
                jobs=[JobKind(quiet_hours.FIRST_CHAT, self._offer)],
            ),
            daily.Daily(services.db, services.zone, TIMES, self._prepare).feature,
        ]

    async def _on_command(self, request: Request) -> None:
        await request.reply(await self._compose(request.zone))

    async def _prepare(self, zone: ZoneInfo) -> daily.Saying:
        message = await self._compose(zone)

        async def saying(_: Tx, over: datetime) -> Message:
            return replace(message, expires=over)

        return saying

    async def _compose(self, zone: ZoneInfo) -> Message:
        now = self._services.db.clock.now()
        today = now.astimezone(zone).date()
        calendar, (mail, mail_gaps) = await asyncio.gather(
            self._services.calendars.brief_section(now, zone), self._mail(now, today)
        )
        invitations = [_Line(named["id"], text, _answers(named)) for named, text in calendar.invitations]
        sections = [_Section("Invitations to answer", "/week", invitations), await self._tasks(today), *mail]
        events = [text for _, text in calendar.events[:MOST_EVENTS]] or ["No more events today."] * (not calendar.gaps)
        shown: list[_Line] = []
        blocks = [lines(bold(f"☀️ {show_date(today)}"), *events, _more(len(calendar.events) - MOST_EVENTS, "/today"))]
        sections = [each for each in sections if each.lines]
        for section in sections:
            most = min(MOST_LINES, LINES_IN_ALL // len(sections))
            blocks.append(_block(section, len(shown) + 1, most))
            shown += section.lines[:most]
        warnings = "\n".join(f"⚠️ {gap}" for gap in (*calendar.gaps[:MOST_LINES], *mail_gaps))
        buttons = (replace(b, label=f"{b.label} {n}") for n, line in enumerate(shown, 1) for b in line.buttons)
        items = [*(id_ for id_, _ in calendar.events[:MOST_EVENTS]), *(line.item for line in shown)]
        # Private, since it names mail that no model may have seen, and events whatever the access level.
        return Message(lines(*blocks, warnings or None, between="\n\n"), in_rows(buttons, 4), items, private=True)

    async def _tasks(self, today: date) -> _Section:
        due = [
            (task.schedule.due_date, task)
            for task in await reminders.listed(self._services.db.read)
            if isinstance(task.schedule, reminders.Task) and task.schedule.due_date and task.schedule.due_date <= today
        ]
        rows = [
            _Line(task.id, one_line(task.text, WIDTH) + " (overdue)" * (day < today), [reminders.done_button(task)])
            for day, task in sorted(due, key=lambda each: each[0], reverse=True)
        ]
        return _Section("Tasks due", "/todo", rows)

    async def _mail(self, now: datetime, today: date) -> tuple[list[_Section], list[str]]:
        db, freshness = self._services.db.read, self._services.mail.freshness
        if not freshness.connected:
            return [], []
        gaps = await freshness.gaps()
        dated = await unanswered.with_deadline(db, now, today.isoformat(), (today + DEADLINES_AHEAD + DAY).isoformat())
        named = {mail.id for mail in dated[:MOST_LINES]}
        owed = [mail for mail in reversed(await unanswered.owed(db, now)) if mail.id not in named]
        return [
            _Section("Needs your reply", "/waiting", [_mail_line(mail) for mail in owed]),
            _Section("Deadlines", "/inbox", [_mail_line(mail, _due(mail, today)) for mail in dated]),
            _Section("Waiting on", "/waiting", [_mail_line(mail) for mail in await unanswered.awaited(db, now)]),
        ], gaps

    async def _on_answer(self, request: Request) -> None:
        await self._services.dispatcher.call(request.caller, Call("calendar_rsvp", dict(request.data), request.key))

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
            choices = [Button(time, _CHOOSE, {"time": time}, once=True) for time in TIMES.suggestions[1:]]
            await outbox.send(tx, Message(text, [[*choices, Button("No", _CHOOSE, {"time": "off"}, once=True)]]))

    async def _on_choose(self, request: Request) -> None:
        async with request.write() as tx:
            await request.show(tx, Message(f"{TIMES.label}: {await TIMES.set(tx, request.data['time'])}", receipt=True))


def _block(section: _Section, first: int, most: int) -> Text:
    rows = (f"{number}. {line.text}" for number, line in enumerate(section.lines[:most], first))
    cut = f" · {most} of {len(section.lines)}, {section.command}" if section.lines[most:] else ""
    return lines(join(bold(section.heading), cut), *rows)


def _more(number: int, command: str) -> str | None:
    return f"And {number} more: {command}" if number > 0 else None


def _answers(named: Json) -> list[Button]:
    responses = {"Accept": "accepted", "Decline": "declined"}
    return [Button(label, _ANSWER, {**named, "response": response}) for label, response in responses.items()]


def _mail_line(mail: Mail, before: str = "") -> _Line:
    return _Line(mail.id, before + one_line(views.title(mail), WIDTH), [Button("Read", views.READ, {"id": mail.id})])


def _due(mail: Mail, today: date) -> str:
    iso, _, time = (mail.deadline or "").partition("T")
    day = date.fromisoformat(iso)
    named = "Today" if day == today else show_day(day)
    return f"{named} {time}".strip() + ": "
