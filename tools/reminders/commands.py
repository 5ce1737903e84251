"""/remind, /reminders and /todo, and the buttons of their lists."""

from tools.core.actions.dispatcher import Call, Dispatcher
from tools.core.errors import invalid
from tools.core.feature import Request
from tools.core.outbox.message import Button, Message, Text, bold, code, in_rows, lines
from tools.core.storage.db import Database, Reader
from tools.core.text.clean import one_line
from tools.core.time.times import show_brief
from tools.core.time.zones import OwnerZone
from tools.core.tool import Json
from tools.reminders import grammar, store, views
from tools.reminders.list_tool import position
from tools.reminders.routines import RESUME
from tools.reminders.schedule import Repeating, Task
from tools.reminders.store import Reminder, Status
from tools.reminders.tools import LONGEST_TEXT

CLOSE = "reminders.close"
PAGE = "reminders.page"
PAGE_SIZE = 8


class ReminderCommands:
    def __init__(self, db: Database, dispatcher: Dispatcher, zone: OwnerZone) -> None:
        self._db = db
        self._dispatcher = dispatcher
        self._zone = zone

    async def remind(self, request: Request) -> None:
        if arguments := grammar.parse(request.text, request.sent_at, request.zone):
            await self._create(request, arguments)
            return
        examples = (code(f"/remind {example}") for example in grammar.EXAMPLES)
        opening = "I could not read that time. Put it first, like this:" if request.text else "A time, then the text:"
        await request.reply(Message(lines(opening, *examples, "A day with no time means 09:00.")))

    async def reminders(self, request: Request) -> None:
        await request.reply(await _listing(self._db.read, request, tasks=False))

    async def todo(self, request: Request) -> None:
        if request.text:
            await self._create(request, {"text": request.text})
        else:
            await request.reply(await _listing(self._db.read, request, tasks=True))

    async def on_page(self, request: Request) -> None:
        await request.reply(await _listing(self._db.read, request, request.data["tasks"], request.data["page"]))

    async def on_close(self, request: Request) -> str | None:
        # A second tap has another key, so the reminder's status is what makes it act once.
        still_open = (await store.load(self._db.read, request.data["id"])).status in (Status.OPEN, Status.PAUSED)
        if still_open:
            arguments = {"id": request.data["id"], "status": request.data["status"]}
            await self._dispatcher.call(request.caller, Call("reminder_update", arguments, request.key))
        if "page" in request.data:
            await self.on_page(request)
        return None if still_open else "Already closed."

    async def status(self) -> list[str]:
        due = [(each.due, each.text) for each in await store.listed(self._db.read) if each.due and not each.routine]
        if not due:
            return ["Next reminder: none"]
        at, text = min(due)
        return [f"Next reminder: {show_brief(at, await self._zone.get(self._db.read))}, {one_line(text, 60)}"]

    async def _create(self, request: Request, arguments: Json) -> None:
        if len(arguments["text"]) > LONGEST_TEXT:
            raise invalid(f"That text is over {LONGEST_TEXT:,} characters, so please shorten it.")
        await self._dispatcher.call(request.caller, Call("reminder_create", arguments, request.key))


async def _listing(db: Reader, request: Request, tasks: bool, page: int = 0) -> Message:
    found = [each for each in await store.listed(db) if each.is_task == tasks]
    if not found:
        return Message("No open tasks. Add one with /todo buy milk" if tasks else "No reminders. Set one with /remind")
    # Without the id, those with no time stay in the order in which they were added.
    found.sort(key=lambda each: position(each, request.zone)[:-1])
    last_page = (len(found) - 1) // PAGE_SIZE
    page = min(page, last_page)
    shown = list(enumerate(found, 1))[page * PAGE_SIZE : (page + 1) * PAGE_SIZE]
    place = {"tasks": tasks, "page": page}
    turns = [("‹ Earlier", page - 1), ("More ›", page + 1)]
    return Message(
        lines(bold("Tasks" if tasks else "Reminders"), *(_row(number, each, request) for number, each in shown)),
        [
            *in_rows((_close_button(number, each, place) for number, each in shown), 4),
            *in_rows((Button(f"Resume {n}", RESUME, {"id": r.id}) for n, r in shown if r.status == Status.PAUSED), 4),
            [Button(label, PAGE, {**place, "page": to}) for label, to in turns if 0 <= to <= last_page],
        ],
        items=[each.id for _, each in shown],
    )


def _row(number: int, reminder: Reminder, request: Request) -> Text:
    when, schedule = views.when(reminder, request.zone), reminder.schedule
    if (
        isinstance(schedule, Task)
        and schedule.due_date
        and schedule.due_date < request.sent_at.astimezone(request.zone).date()
    ):
        when = f"{when} (overdue)"
    return lines(
        f"{number}. {'Routine: ' * reminder.routine}{one_line(reminder.text, 200)}", f"     {when}" if when else None
    )


def _close_button(number: int, reminder: Reminder, place: Json) -> Button:
    verb = "Stop" if isinstance(reminder.schedule, Repeating) else "Cancel" if reminder.due else "Done"
    status = Status.DONE if verb == "Done" else Status.CANCELLED
    return Button(f"{verb} {number}", CLOSE, {**place, "id": reminder.id, "status": status})


def done_button(task: Reminder) -> Button:
    """For a message that is no list of ours, and so is not redrawn."""
    return Button("Done", CLOSE, {"id": task.id, "status": Status.DONE})
