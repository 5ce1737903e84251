"""/calendars and /calendar_access: the owner's say over what is shown, written to, and told to a model."""

from tools.calendar import preferences
from tools.calendar.mirror import directory
from tools.calendar.mirror.sync import ALERTS_JOB, CalendarSync
from tools.calendar.model.events import Calendar, Role
from tools.calendar.preferences import CalendarAccess
from tools.core.actions.access import level_name
from tools.core.errors import Code, Failure
from tools.core.feature import Request
from tools.core.jobs import scheduler
from tools.core.outbox.message import Action, Message, bold, in_rows, lines
from tools.core.storage import audit
from tools.core.storage.db import Database, Reader
from tools.core.text.clean import clip, quoted
from tools.core.text.i18n import deferred, ptr, tr

MOST_BUTTONS = 90
_ROLE_NAMES = {
    # Translators: this and the next three say how a calendar counts.
    Role.MINE: deferred("mine"),
    Role.BLOCKS: deferred("blocks time"),
    Role.SHOW: deferred("show only"),
    Role.HIDDEN: deferred("hidden"),
}
_ROLE_BUTTONS = {
    Role.MINE: deferred("Mine"),
    Role.BLOCKS: deferred("Blocks time"),
    Role.SHOW: deferred("Show only"),
    Role.HIDDEN: deferred("Hidden"),
}
_ROLE_MEANINGS = (
    deferred("Mine: listed, blocks time, alerts"),
    deferred("Blocks time: listed, blocks time, but no alerts or invitations"),
    deferred("Show only: listed, never blocks time or alerts"),
    deferred("Hidden: not read at all"),
)
_LEVEL_MEANINGS = {
    CalendarAccess.BUSY: deferred(
        "Calendar access is “busy”: the model sees only when you are busy, and cannot propose changes."
    ),
    CalendarAccess.READ: deferred(
        "Calendar access is “read”: the model reads your events, and cannot propose changes."
    ),
    CalendarAccess.WRITE: deferred(
        "Calendar access is “write”: the model reads your events and proposes changes, each for your tap."
    ),
}


class ChooseCalendar(Action):
    """With no id it lists all calendars, and with an id alone it shows the choices for that one."""

    action = "calendars.choose"
    id: str | None = None
    role: Role | None = None
    default: bool = False


class SetCalendarAccess(Action):
    action = "calendars.access"
    level: str


class CalendarCommands:
    def __init__(self, db: Database, sync: CalendarSync) -> None:
        self._db = db
        self._sync = sync

    async def calendars(self, request: Request) -> None:
        problems = await self._sync.refresh()
        sentences = [problem.message for key, problem in problems.items() if not await self._sync.is_spare(key)]
        await request.reply(await self._overview(self._db.read, sentences))

    async def on_calendar(self, request: Request, tapped: ChooseCalendar) -> None:
        async with request.write() as tx:
            if tapped.id is None:
                await request.show(tx, await self._overview(tx, []))
                return
            calendar = next((each for each in await directory.calendars(tx) if each.id == tapped.id), None)
            if calendar is None:
                raise Failure(Code.NOT_FOUND, tr("That calendar is no longer linked. /calendars shows those that are."))
            if tapped.role:
                await directory.set_role(tx, calendar.id, tapped.role)
                await scheduler.put(tx, ALERTS_JOB, "", tx.now)
            elif tapped.default:
                await directory.set_default(tx, calendar.id)
            else:
                await request.show(tx, _choices(calendar))
                return
            await audit.record(tx, "owner", "calendars", tapped.role or "default", calendar.id)
            await request.show(tx, await self._overview(tx, []))

    async def _overview(self, db: Reader, problems: list[str]) -> Message:
        known = await directory.calendars(db)
        default = directory.default_among(known, await directory.default_name(db))
        rows = []
        for each in known:
            role = tr(_ROLE_NAMES[each.role])
            if each == default:
                # Translators: {role} is "mine", "blocks time" or "show only".
                role = tr("{role}, new events go here", role=role)
            rows.append(f"• {each.info.name} ({self._sync.short_label(each.provider)}): {role}")
        rows += [f"⚠️ {each}" for each in dict.fromkeys(problems)]
        buttons = (ChooseCalendar(id=each.id).button(clip(each.info.name, 30)) for each in known[:MOST_BUTTONS])
        text = lines(bold(tr("Calendars")), *rows, "", tr("Tap one to change it."))
        return Message(text, in_rows(buttons, 2), outside=True)

    async def access(self, request: Request) -> None:
        await self.on_access(request, SetCalendarAccess(level=request.text))

    async def on_access(self, request: Request, tapped: SetCalendarAccess) -> None:
        async with request.write() as tx:
            if tapped.level:
                await preferences.ACCESS.set(tx, tapped.level)
            level = await preferences.ACCESS.get(tx)
            others = [
                SetCalendarAccess(level=level_name(each)).button(label)
                for each, label in _level_buttons().items()
                if each != level
            ]
            text = tr(_LEVEL_MEANINGS[level])
            await request.show(tx, Message(text, [others], receipt=bool(tapped.level)))

    async def prompt(self) -> str:
        db = self._db.read
        known = [each for each in await directory.calendars(db) if each.role != Role.HIDDEN]
        default = directory.default_among(known, await directory.default_name(db))
        rows = []
        for each in known:
            row = f"- {quoted(each.info.name)} ({each.id}): {_ROLE_NAMES[each.role]}"
            if each == default:
                row += ", the default"
            elif not each.info.writable:
                row += ", read-only"
            rows.append(row)
        level = await preferences.ACCESS.get(db)
        if level != CalendarAccess.WRITE:
            rows.append(_LEVEL_MEANINGS[level])
        return "\n".join(["## Calendars", *rows])


def _level_buttons() -> dict[CalendarAccess, str]:
    return {
        CalendarAccess.BUSY: ptr("access level", "Busy"),
        CalendarAccess.READ: ptr("access level", "Read"),
        CalendarAccess.WRITE: ptr("access level", "Write"),
    }


def _choices(calendar: Calendar) -> Message:
    roles = [
        ChooseCalendar(id=calendar.id, role=role).button(tr(label))
        for role, label in _ROLE_BUTTONS.items()
        if role != calendar.role
    ]
    default = []
    if calendar.info.writable and calendar.role != Role.HIDDEN:
        default.append(ChooseCalendar(id=calendar.id, default=True).button(tr("New events go here")))
    now = tr("Now: {role}", role=tr(_ROLE_NAMES[calendar.role]))
    text = lines(bold(calendar.info.name), now, "", *map(tr, _ROLE_MEANINGS))
    return Message(text, [roles, default, [ChooseCalendar().button(tr("Back"))]], outside=True)
