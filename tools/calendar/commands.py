"""/calendars and /calendar_access: the owner's say over what is shown, written to, and told to a model."""

from tools.calendar import preferences
from tools.calendar.mirror import directory
from tools.calendar.mirror.sync import ALERTS_JOB, CalendarSync
from tools.calendar.model.events import Calendar, Role
from tools.calendar.preferences import CalendarAccess
from tools.core.errors import Code, Failure, invalid
from tools.core.feature import Request
from tools.core.jobs import scheduler
from tools.core.outbox.message import Button, Message, bold, in_rows, lines
from tools.core.storage import audit
from tools.core.storage.db import Database, Reader
from tools.core.text.clean import clip, quoted

CALENDAR = "calendars.choose"
ACCESS = "calendars.access"
MOST_BUTTONS = 90

_ROLES = {
    Role.MINE: "Mine: listed, blocks time, alerts",
    Role.SHOW: "Show only: listed, never blocks time or alerts",
    Role.HIDDEN: "Hidden: not read at all",
}
_LEVELS = {
    CalendarAccess.BUSY: "the model sees only when you are busy, and cannot propose changes",
    CalendarAccess.READ: "the model reads your events, and cannot propose changes",
    CalendarAccess.WRITE: "the model reads your events and proposes changes, each for your tap",
}


class CalendarCommands:
    def __init__(self, db: Database, sync: CalendarSync) -> None:
        self._db = db
        self._sync = sync

    async def calendars(self, request: Request) -> None:
        problems = await self._sync.refresh()
        await request.reply(await self._overview(self._db.read, [problem.message for problem in problems.values()]))

    async def on_calendar(self, request: Request) -> None:
        async with request.write() as tx:
            if "id" not in request.data:
                await request.show(tx, await self._overview(tx, []))
                return
            calendar = next((each for each in await directory.calendars(tx) if each.id == request.data["id"]), None)
            if calendar is None:
                raise Failure(Code.NOT_FOUND, "That calendar is no longer linked. /calendars shows those that are.")
            if role := request.data.get("role"):
                await directory.set_role(tx, calendar.id, Role(role))
                await scheduler.put(tx, ALERTS_JOB, "", tx.now)
            elif request.data.get("default"):
                await directory.set_default(tx, calendar.id)
            else:
                await request.show(tx, _choices(calendar))
                return
            await audit.record(tx, "owner", "calendars", role or "default", calendar.id)
            await request.show(tx, await self._overview(tx, []))

    async def _overview(self, db: Reader, problems: list[str]) -> Message:
        known = await directory.calendars(db)
        default = directory.default_among(known, await directory.default_name(db))
        rows = [
            f"• {each.info.name} ({self._sync.sources[each.provider].label}): {each.role}"
            + (", new events go here" if each == default else "")
            for each in known
        ]
        buttons = (Button(clip(each.info.name, 30), CALENDAR, {"id": each.id}) for each in known[:MOST_BUTTONS])
        text = lines(
            bold("Calendars"), *rows, *(f"⚠️ {each}" for each in dict.fromkeys(problems)), "", "Tap one to change it."
        )
        return Message(text, in_rows(buttons, 2), outside=True)

    async def access(self, request: Request) -> None:
        typed = (request.data.get("level") or request.text).upper()
        if typed and typed not in CalendarAccess.__members__:
            raise invalid("Choose one of: /calendar_access busy, read or write.")
        async with request.write() as tx:
            if typed:
                await preferences.set_access(tx, CalendarAccess[typed])
            level = await preferences.access(tx)
            others = [
                Button(each.name.title(), ACCESS, {"level": each.name}) for each in CalendarAccess if each != level
            ]
            text = f"Calendar access is “{level.name.lower()}”: {_LEVELS[level]}."
            await request.show(tx, Message(text, [others], receipt=bool(typed)))

    async def prompt(self) -> str:
        db = self._db.read
        known = [each for each in await directory.calendars(db) if each.role != Role.HIDDEN]
        default = directory.default_among(known, await directory.default_name(db))
        rows = [
            f"- {quoted(each.info.name)} ({each.id}): {each.role}"
            + (", the default" if each == default else "" if each.info.writable else ", read-only")
            for each in known
        ]
        return "\n".join(["## Calendars", "", *rows, f"\nAccess: {_LEVELS[await preferences.access(db)]}."])

    async def status(self) -> list[str]:
        names = {each.id: each.info.name for each in await directory.calendars(self._db.read)}
        names |= {key: source.label for key, source in self._sync.sources.items() if source.account()}
        return [f"⚠️ {names[name]}: {problem.message}" for name, problem in self._sync.problems.items() if name in names]


def _choices(calendar: Calendar) -> Message:
    about = {"id": calendar.id}
    roles = [Button(role.capitalize(), CALENDAR, {**about, "role": role}) for role in Role if role != calendar.role]
    takes_events = calendar.info.writable and calendar.role != Role.HIDDEN
    default = [Button("New events go here", CALENDAR, {**about, "default": True})] if takes_events else []
    text = lines(bold(calendar.info.name), f"Now: {calendar.role}", "", *_ROLES.values())
    return Message(text, [roles, default, [Button("Back", CALENDAR)]], outside=True)
