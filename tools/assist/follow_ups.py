"""/waiting, and one nudge for each question of the owner's that stays unanswered."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from tools.assist.services import Services
from tools.calendar.api import WORKING_DAYS
from tools.core.errors import Code, Failure, invalid
from tools.core.feature import Command, Feature, OnTap, Request
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox import outbox, quiet_hours
from tools.core.outbox.message import Action, Button, Message, Text, bold, in_rows, lines
from tools.core.storage import audit
from tools.core.storage.db import Reader, Tx
from tools.core.storage.preferences import Preference, is_off
from tools.core.text import typed as words
from tools.core.text.i18n import deferred, ntr, ptr, tr
from tools.core.time.times import DAY, show_day, to_instant, to_local
from tools.mail.api import Mail, not_connected, unanswered, views
from tools.mail.api import buttons as mail_buttons

LISTED = 12
NUDGED_TOGETHER = 5
EVERY = timedelta(minutes=30)
# What was already overdue for this long when it was first seen is left to /waiting.
STALE = 7 * DAY
SNOOZED_DAYS = 2
MOST_DAYS = 15

_JOB = "follow_ups"


class OpenFollowUp(Action):
    action = "follow_up.open"
    id: str


class _NudgeAction(Action):
    id: str
    # Its message is about this mail only, so the receipt can take its place.
    alone: bool


class DraftFollowUp(_NudgeAction):
    action = "follow_up.draft"


class SnoozeFollowUp(_NudgeAction):
    action = "follow_up.snooze"


class DropFollowUp(_NudgeAction):
    action = "follow_up.drop"
    undo: bool = False


def _parse_days(typed: str) -> int:
    if is_off(typed):
        return 0
    days = words.number_shown_as(typed, _show_days)
    # Translators: typed after a number. List all forms, with commas between them.
    number = words.without(words.flat(typed), words.days(), ptr("typed", "working day, working days"))
    if re.fullmatch(r"\d\d?", number):
        days = int(number)
    if days is None or days > MOST_DAYS:
        raise invalid(tr("Give a number of working days up to {most}, or off.", most=MOST_DAYS))
    return days


def _show_days(days: int) -> str:
    if days == 0:
        return tr("off")
    return ntr("{n} working day", "{n} working days", days)


NUDGE_AFTER = Preference(
    name="nudge",
    label=deferred("Nudge about unanswered mail"),
    default=3,
    stored_as=int,
    parse=_parse_days,
    show=_show_days,
    suggestions=["off", "2 days", "3 days", "5 days"],
)


def working_days_after(moment: datetime, days: int, working: Container[int], zone: ZoneInfo) -> datetime:
    local = to_local(moment, zone)
    while days:
        local += DAY
        if local.weekday() in working:
            days -= 1
    return to_instant(local, zone)


class FollowUps:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._db = services.db
        self._freshness = services.mail.freshness
        self.feature = Feature(
            commands=[Command("waiting", deferred("Who owes you an answer, and whom you owe one"), self._on_command)],
            actions=[
                OnTap(OpenFollowUp, self._on_open),
                OnTap(DraftFollowUp, self._on_draft),
                OnTap(SnoozeFollowUp, self._on_snooze),
                OnTap(DropFollowUp, self._on_drop),
            ],
            jobs=[JobKind(_JOB, self._on_job, polls=True)],
            preferences=[NUDGE_AFTER],
            start=self._start,
        )

    async def _start(self) -> None:
        async with self._db.write() as tx:
            await scheduler.put(tx, _JOB, "", tx.now + timedelta(minutes=1))

    async def _on_command(self, request: Request) -> None:
        if not await self._freshness.is_expected():
            raise not_connected()
        gaps = await self._freshness.gaps()
        unchecked, _ = await self._freshness.unchecked()
        if unchecked:
            gaps.append(views.not_checked(unchecked))
        db = self._db.read
        now = self._db.clock.now()
        lists = [
            (tr("They owe you an answer"), await unanswered.awaited(db, now)),
            (tr("You owe an answer"), await unanswered.owed(db, now)),
        ]
        nobody = tr("None in what I could read.") if gaps else tr("Nobody.")
        shown: list[Mail] = []
        blocks: list[Text | str] = []
        for heading, mails in lists:
            rows = _rows(mails[-LISTED:], request.zone, len(shown) + 1)
            if len(mails) > LISTED:
                rows.append(ntr("And {n} older.", "And {n} older.", len(mails) - LISTED))
            blocks.append(lines(bold(heading), *(rows or [nobody])))
            shown += mails[-LISTED:]
        buttons = in_rows(
            (OpenFollowUp(id=mail.id).button(tr("Open {number}", number=n)) for n, mail in enumerate(shown, 1)), 4
        )
        text = lines(*blocks, *(f"⚠️ {gap}" for gap in gaps), between="\n\n")
        await request.reply(Message(text, buttons, [mail.id for mail in shown], private=True))

    async def _on_job(self, job: Job) -> datetime:
        zone = await self._services.zone.get(self._db.read)
        mailboxes = {mail.account for mail in await self._due(self._db.read, zone)}
        # An answer may have come that a mirror lacks.
        if mailboxes and (complete := await self._freshness.complete(mailboxes)):
            async with self._db.write() as tx:
                if due := [mail for mail in await self._due(tx, zone) if mail.account in complete][:NUDGED_TOGETHER]:
                    for mail in due:
                        await unanswered.note_nudged(tx, mail.id)
                    await outbox.send(tx, _nudge(due, zone))
        return self._db.clock.now() + EVERY

    async def _due(self, db: Reader, zone: ZoneInfo) -> list[Mail]:
        now = self._db.clock.now()
        days = await NUDGE_AFTER.get(db)
        working = await WORKING_DAYS.get(db)
        if now.astimezone(zone).weekday() not in working or await quiet_hours.quiet_until(db, now, zone):
            return []
        # A snooze is kept even if nudges are off.
        snoozes = {id_: until for id_, until in (await unanswered.unnudged(db)).items() if days or until}
        if not snoozes:
            return []
        due = []
        for mail in await unanswered.awaited(db, now):
            at = snoozes.get(mail.id) or working_days_after(mail.received_at, days, working, zone)
            if mail.id in snoozes and at <= now < at + STALE:
                due.append(mail)
        return due

    async def _on_open(self, request: Request, tapped: OpenFollowUp) -> None:
        async with request.write() as tx:
            await outbox.send(tx, _nudge([await _unsettled(tx, tapped.id)], request.zone))

    async def _on_draft(self, request: Request, tapped: DraftFollowUp) -> str:
        async with request.write() as tx:
            mail = await _unsettled(tx, tapped.id)
            # Keyed by the button and the minute, so that a double tap drafts once.
            key = f"draft:{request.message}:{mail.id}:{tx.now:%F %R}"
            await self._services.ask(tx, key, mail_buttons.drafting(mail).words, tx.now, mail.id)
        return tr("Drafting.")

    async def _on_snooze(self, request: Request, tapped: SnoozeFollowUp) -> None:
        async with request.write() as tx:
            mail = await _unsettled(tx, tapped.id)
            until = working_days_after(tx.now, SNOOZED_DAYS, await WORKING_DAYS.get(tx), request.zone)
            await unanswered.snooze(tx, mail.id, until)
            heading = tr("Snoozed until {day}", day=show_day(until.astimezone(request.zone)))
            await _answer(tx, request, tapped, lines(bold(heading), views.title(mail)))

    async def _on_drop(self, request: Request, tapped: DropFollowUp) -> None:
        async with request.write() as tx:
            if tapped.undo:
                await unanswered.set_dropped(tx, tapped.id, False)
                mail = await _unsettled(tx, tapped.id)
                await audit.record(tx, "owner", "follow_up", "restored", mail.id)
                await _answer(tx, request, tapped, lines(bold(tr("Back in /waiting")), views.title(mail)))
            else:
                mail = await _unsettled(tx, tapped.id)
                await unanswered.set_dropped(tx, mail.id, True)
                await audit.record(tx, "owner", "follow_up", "dropped", mail.id)
                undo = DropFollowUp(id=mail.id, alone=True, undo=True).button(tr("Undo"), once=True)
                await _answer(tx, request, tapped, lines(bold(tr("Dropped")), views.title(mail)), [undo])


async def _unsettled(tx: Tx, mail_id: str) -> Mail:
    for mail in (*await unanswered.awaited(tx, tx.now), *await unanswered.owed(tx, tx.now)):
        if mail.id == mail_id:
            return mail
    raise Failure(Code.NOT_FOUND, tr("That mail is settled by now."))


async def _answer(tx: Tx, request: Request, tapped: _NudgeAction, text: Text, buttons: Sequence[Button] = ()) -> None:
    """A message about several mails stays, for the others."""
    receipt = Message(text, [buttons], [tapped.id], receipt=True, private=True)
    if tapped.alone:
        await request.show(tx, receipt)
    else:
        await outbox.send(tx, receipt)


def _row(mail: Mail, zone: ZoneInfo) -> str:
    return f"{views.title(mail)} · {show_day(mail.received_at.astimezone(zone))}"


def _rows(mails: Sequence[Mail], zone: ZoneInfo, first: int = 1) -> list[str]:
    return [f"{number}. {_row(mail, zone)}" for number, mail in enumerate(mails, first)]


def _nudge(mails: Sequence[Mail], zone: ZoneInfo) -> Message:
    first = mails[0]
    if len(mails) == 1:
        rows = [_row(first, zone)]
        buttons = [_nudge_buttons(first, alone=True), [mail_buttons.read(first.id)]]
    else:
        rows = _rows(mails, zone)
        buttons = [
            [replace(button, label=f"{button.label} {number}") for button in _nudge_buttons(mail, alone=False)]
            for number, mail in enumerate(mails, 1)
        ]
    heading = tr("⏳ No answer yet") if first.own else tr("↩️ Needs your reply")
    return Message(lines(bold(heading), *rows), buttons, [mail.id for mail in mails], private=True)


def _nudge_buttons(mail: Mail, *, alone: bool) -> list[Button]:
    draft = DraftFollowUp(id=mail.id, alone=alone)
    drop = DropFollowUp(id=mail.id, alone=alone).button(tr("Drop"))
    if not mail.own:
        return [draft.button(tr("Draft reply")), drop]
    return [draft.button(tr("Draft follow-up")), SnoozeFollowUp(id=mail.id, alone=alone).button(tr("Snooze")), drop]
