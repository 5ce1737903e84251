"""/waiting, and one nudge for each question of the owner's that stays unanswered."""

import re
from collections.abc import Container, Sequence
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from tools.assist.services import Services
from tools.calendar.api import WORKING_DAYS
from tools.core.errors import Code, Failure, invalid
from tools.core.feature import Command, Feature, Request
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox import outbox, quiet_hours
from tools.core.outbox.message import Button, Message, Text, bold, in_rows, lines
from tools.core.storage import audit
from tools.core.storage.db import Reader, Tx
from tools.core.storage.preferences import Preference, is_off
from tools.core.text.clean import count
from tools.core.time.times import DAY, show_day, to_instant, to_local
from tools.mail.api import NOT_CONNECTED, Mail, unanswered, views

LISTED = 12
NUDGED_TOGETHER = 5
EVERY = timedelta(minutes=30)
# What was already overdue for this long when it was first seen is left to /waiting.
STALE = 7 * DAY
SNOOZED_DAYS = 2

_JOB = "follow_ups"
_OPEN, _DRAFT, _SNOOZE, _DROP = (f"follow_up.{name}" for name in ("open", "draft", "snooze", "drop"))


def _parse_days(typed: str) -> int:
    found = re.fullmatch(r"(\d\d?)(?:\s*(?:working )?d(?:ays?)?)?", typed.strip().lower())
    if not (is_off(typed) or (found and int(found[1]) <= 15)):
        raise invalid("Give a number of working days up to 15, or off.")
    return int(found[1]) if found else 0


NUDGE_AFTER = Preference(
    "nudge",
    "Nudge about unanswered mail",
    3,
    _parse_days,
    lambda days: count(days, "working day") if days else "off",
    ["off", "2 days", "3 days", "5 days"],
)


def working_days_after(moment: datetime, days: int, working: Container[int], zone: ZoneInfo) -> datetime:
    local = to_local(moment, zone)
    while days:
        local += DAY
        days -= local.weekday() in working
    return to_instant(local, zone)


class FollowUps:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._db = services.db
        self._freshness = services.mail.freshness
        self.feature = Feature(
            commands=[Command("waiting", "Who owes you an answer, and whom you owe one", self._on_command)],
            actions={_OPEN: self._on_open, _DRAFT: self._on_draft, _SNOOZE: self._on_snooze, _DROP: self._on_drop},
            jobs=[JobKind(_JOB, self._on_job, polls=True)],
            preferences=[NUDGE_AFTER],
            start=self._start,
        )

    async def _start(self) -> None:
        async with self._db.write() as tx:
            await scheduler.put(tx, _JOB, "", tx.now + timedelta(minutes=1))

    async def _on_command(self, request: Request) -> None:
        if not self._freshness.connected:
            raise Failure(Code.NOT_CONNECTED, NOT_CONNECTED)
        gaps, db, now = await self._freshness.gaps(), self._db.read, self._db.clock.now()
        lists = {
            "They owe you an answer": await unanswered.awaited(db, now),
            "You owe an answer": await unanswered.owed(db, now),
        }
        shown: list[Mail] = []
        blocks: list[Text | str] = []
        for heading, mails in lists.items():
            rows = _rows(mails[-LISTED:], request.zone, len(shown) + 1)
            older = f"And {len(mails) - LISTED} older." if len(mails) > LISTED else None
            blocks.append(lines(bold(heading), *(rows or ["None in what I could read." if gaps else "Nobody."]), older))
            shown += mails[-LISTED:]
        buttons = in_rows((Button(f"Open {n}", _OPEN, {"id": mail.id}) for n, mail in enumerate(shown, 1)), 4)
        text = lines(*blocks, *(f"⚠️ {gap}" for gap in gaps), between="\n\n")
        await request.reply(Message(text, buttons, [mail.id for mail in shown], private=True))

    async def _on_job(self, job: Job) -> None:
        zone = await self._services.zone.get(self._db.read)
        # An answer may have come that the mirror lacks.
        sure = bool(await self._due(self._db.read, zone)) and await self._freshness.gap() is None
        async with self._db.write() as tx:
            if sure and (due := (await self._due(tx, zone))[:NUDGED_TOGETHER]):
                for mail in due:
                    await unanswered.note_nudged(tx, mail.id)
                await outbox.send(tx, _nudge(due, zone))
            await scheduler.put(tx, _JOB, "", tx.now + EVERY)

    async def _due(self, db: Reader, zone: ZoneInfo) -> list[Mail]:
        now, days, working = self._db.clock.now(), await NUDGE_AFTER.get(db), await WORKING_DAYS.get(db)
        if now.astimezone(zone).weekday() not in working or await quiet_hours.quiet_until(db, now, zone):
            return []
        # A snooze is kept even if nudges are off.
        snoozes, due = {id_: until for id_, until in (await unanswered.unnudged(db)).items() if days or until}, []
        for mail in await unanswered.awaited(db, now) if snoozes else ():
            at = snoozes.get(mail.id) or working_days_after(mail.received_at, days, working, zone)
            due += [mail] if mail.id in snoozes and at <= now < at + STALE else []
        return due

    async def _open(self, tx: Tx, request: Request) -> Mail:
        for mail in (*await unanswered.awaited(tx, tx.now), *await unanswered.owed(tx, tx.now)):
            if mail.id == request.data["id"]:
                return mail
        raise Failure(Code.NOT_FOUND, "That mail is settled by now.")

    async def _on_open(self, request: Request) -> None:
        async with request.write() as tx:
            await outbox.send(tx, _nudge([await self._open(tx, request)], request.zone))

    async def _on_draft(self, request: Request) -> str:
        async with request.write() as tx:
            mail = await self._open(tx, request)
            what = "a short, friendly follow-up to my unanswered mail" if mail.own else "a reply to the mail"
            # Keyed by the button and the minute, so that a double tap drafts once.
            await self._services.ask(
                tx, f"draft:{request.message}:{mail.id}:{tx.now:%F %R}", f"Draft {what} {mail.id}."
            )
        return "Drafting."

    async def _on_snooze(self, request: Request) -> None:
        async with request.write() as tx:
            mail = await self._open(tx, request)
            until = working_days_after(tx.now, SNOOZED_DAYS, await WORKING_DAYS.get(tx), request.zone)
            await unanswered.snooze(tx, mail.id, until)
            await _answer(
                tx, request, lines(bold(f"Snoozed until {show_day(until.astimezone(request.zone))}"), views.title(mail))
            )

    async def _on_drop(self, request: Request) -> None:
        about, undoing = {"id": request.data["id"]}, request.data.get("undo", False)
        async with request.write() as tx:
            if undoing:
                await unanswered.set_dropped(tx, about["id"], False)
            mail = await self._open(tx, request)
            await unanswered.set_dropped(tx, mail.id, not undoing)
            await audit.record(tx, "owner", "follow_up", "restored" if undoing else "dropped", mail.id)
            undo = [] if undoing else [Button("Undo", _DROP, {**about, "undo": True, "alone": True}, once=True)]
            await _answer(
                tx, request, lines(bold("Back in /waiting" if undoing else "Dropped"), views.title(mail)), undo
            )


async def _answer(tx: Tx, request: Request, text: Text, buttons: Sequence[Button] = ()) -> None:
    """A message about several mails stays, for the others."""
    receipt = Message(text, [buttons], [request.data["id"]], receipt=True, private=True)
    await (request.show(tx, receipt) if request.data["alone"] else outbox.send(tx, receipt))


def _row(mail: Mail, zone: ZoneInfo) -> str:
    return f"{views.title(mail)} · {show_day(mail.received_at.astimezone(zone))}"


def _rows(mails: Sequence[Mail], zone: ZoneInfo, first: int = 1) -> list[str]:
    return [f"{number}. {_row(mail, zone)}" for number, mail in enumerate(mails, first)]


def _nudge(mails: Sequence[Mail], zone: ZoneInfo) -> Message:
    alone, own, buttons = len(mails) == 1, mails[0].own, []
    actions = {"Draft follow-up": _DRAFT, "Snooze": _SNOOZE} if own else {"Draft reply": _DRAFT}
    for number, mail in enumerate(mails, 1):
        about, suffix = {"id": mail.id, "alone": alone}, "" if alone else f" {number}"
        buttons.append([Button(label + suffix, action, about) for label, action in (actions | {"Drop": _DROP}).items()])
    buttons += [[Button("Read", views.READ, {"id": mails[0].id})]] if alone else []
    rows = [_row(mails[0], zone)] if alone else _rows(mails, zone)
    text = lines(bold("⏳ No answer yet" if own else "↩️ Needs your reply"), *rows)
    return Message(text, buttons, [mail.id for mail in mails], private=True)
