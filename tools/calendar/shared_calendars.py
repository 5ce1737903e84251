"""The one question about calendars that are not the owner's own: whether they block time."""

from collections.abc import Sequence
from datetime import datetime

from tools.calendar.mirror import directory
from tools.calendar.mirror.sync import CalendarSync
from tools.calendar.model.events import Calendar, Role
from tools.core.feature import Request
from tools.core.jobs.scheduler import Job
from tools.core.outbox import outbox
from tools.core.outbox.message import Action, Button, Message, in_rows, lines
from tools.core.storage import audit
from tools.core.storage.db import Database, Reader
from tools.core.text.clean import clip
from tools.core.text.i18n import all_of, ptr, tr

AT_ONCE = 4
# Google's holidays, birthdays and week numbers are nobody's appointments.
_MADE_BY_GOOGLE = "@group.v.calendar.google.com"


class AnswerShared(Action):
    action = "calendars.shared"
    # All that the question is about.
    ids: list[str]
    # The one that gets `role`, if any.
    id: str | None = None
    role: Role = Role.SHOW
    # The position of the first that has a button.
    first: int = 0
    done: bool = False


class SharedCalendars:
    def __init__(self, db: Database, sync: CalendarSync) -> None:
        self._db = db
        self._sync = sync

    async def sync_and_ask(self, job: Job) -> datetime | None:
        """Only the background sync asks, so the question never comes in the middle of an answer."""
        again_at = await self._sync.on_job(job)
        if await _to_ask_about(self._db.read):
            await self._ask()
        return again_at

    async def _ask(self) -> None:
        # The other accounts and feeds may be about to bring more, and one question should cover all.
        await self._sync.refresh()
        async with self._db.write() as tx:
            if calendars := await _to_ask_about(tx):
                await directory.note_asked(tx, calendars)
                await outbox.send(tx, _question(calendars, 0))

    async def on_answer(self, request: Request, tapped: AnswerShared) -> None:
        async with request.write() as tx:
            if any(each.id == tapped.id for each in await _still_shared(tx, tapped.ids)):
                assert tapped.id is not None
                await directory.set_role(tx, tapped.id, tapped.role)
                await audit.record(tx, "owner", "calendars", tapped.role, tapped.id)
            calendars = await _still_shared(tx, tapped.ids)
            if tapped.done or not calendars:
                await request.show(tx, _receipt(calendars))
            else:
                await request.show(tx, _question(calendars, tapped.first))


async def _to_ask_about(db: Reader) -> list[Calendar]:
    shared = [
        each
        for each in await directory.undecided(db)
        if each.role == Role.SHOW and not each.info.remote.endswith(_MADE_BY_GOOGLE)
    ]
    if not shared:
        return []
    # Another account of the owner's may own it.
    own = {each.info.remote for each in await directory.calendars(db) if each.role == Role.MINE}
    return [each for each in shared if each.info.remote not in own]


async def _still_shared(db: Reader, ids: Sequence[str]) -> list[Calendar]:
    """Without those that have been hidden, made the owner's own or unlinked since the question."""
    return [each for each in await directory.calendars(db) if each.id in ids and each.role in (Role.SHOW, Role.BLOCKS)]


def _question(calendars: Sequence[Calendar], first: int) -> Message:
    ids = [each.id for each in calendars]
    if len(calendars) == 1:
        text = tr(
            "📅 “{name}” is shared with you. Does it block your time? If so, I keep it out of your free slots.",
            name=calendars[0].info.name,
        )
        yes = AnswerShared(ids=ids, id=ids[0], role=Role.BLOCKS, done=True).button(tr("Blocks time"))
        no = AnswerShared(ids=ids, id=ids[0], role=Role.SHOW, done=True).button(tr("Show only"))
        return Message(text, [[yes, no]], outside=True, silent=True)

    if first >= len(calendars):
        first = 0
    switches = [_switch(each, ids, first) for each in calendars[first : first + AT_ONCE]]
    last_row = []
    if others := len(calendars) - len(switches):
        last_row.append(AnswerShared(ids=ids, first=first + AT_ONCE).button(tr("{number} more", number=others)))
    is_any_chosen = any(each.role == Role.BLOCKS for each in calendars)
    last_row.append(
        AnswerShared(ids=ids, done=True).button(
            ptr("finished choosing", "Done") if is_any_chosen else tr("None of them")
        )
    )
    heading = tr(
        "📅 These calendars are shared with you. Which of them block your time? I keep those out of your free slots."
    )
    rows = [f"{'✓' if each.role == Role.BLOCKS else '•'} {each.info.name}" for each in calendars]
    return Message(lines(heading, *rows), [*in_rows(switches, 2), last_row], outside=True, silent=True)


def _switch(calendar: Calendar, ids: list[str], first: int) -> Button:
    name = clip(calendar.info.name, 30)
    if calendar.role == Role.BLOCKS:
        return AnswerShared(ids=ids, id=calendar.id, role=Role.SHOW, first=first).button(f"✓ {name}")
    return AnswerShared(ids=ids, id=calendar.id, role=Role.BLOCKS, first=first).button(name)


def _receipt(calendars: Sequence[Calendar]) -> Message:
    blocking = [each.info.name for each in calendars if each.role == Role.BLOCKS]
    shown = [each.info.name for each in calendars if each.role == Role.SHOW]
    text = lines(
        tr("Blocks your time: {names}", names=all_of(blocking)) if blocking else None,
        tr("Shown only: {names}", names=all_of(shown)) if shown else None,
        tr("/calendars changes this."),
    )
    return Message(text, outside=True, receipt=True)
