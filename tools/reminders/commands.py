"""/remind, /reminders and /todo, and the buttons of their lists."""

from dataclasses import replace
from functools import partial

from tools.core.actions.dispatcher import Call, Dispatcher
from tools.core.errors import invalid
from tools.core.feature import Ask, Request
from tools.core.outbox.message import Action, Button, Message, Text, bold, code, in_rows, lines, tr_rich
from tools.core.storage.db import Database, Reader
from tools.core.text.clean import one_line
from tools.core.text.i18n import ntr, tr
from tools.core.time.times import show_brief
from tools.core.time.zones import OwnerZone
from tools.core.tool import Json
from tools.reminders import grammar, store, views
from tools.reminders.answers import Answers
from tools.reminders.list_tool import position
from tools.reminders.routines import ResumeRoutine
from tools.reminders.schedule import Task, repeats
from tools.reminders.store import Reminder, Status
from tools.reminders.write.arguments import LONGEST_TEXT

PAGE_SIZE = 8


class ReminderPage(Action):
    action = "reminders.page"
    tasks: bool
    page: int = 0


class CloseReminder(Action):
    action = "reminders.close"
    id: str
    status: Status
    # The list to redraw. With no page, the button is under another kind of message.
    tasks: bool = False
    page: int | None = None
    # For what stays open after the tap: the version that it was meant for, so that it acts once.
    version: int | None = None
    # Only its next time is left out.
    skips: bool = False


class ReminderCommands:
    def __init__(
        self, db: Database, dispatcher: Dispatcher, zone: OwnerZone, answers: Answers, ask: Ask | None
    ) -> None:
        """`ask` is None where there is no model."""
        self._answers = answers
        self._ask = ask
        self._db = db
        self._dispatcher = dispatcher
        self._zone = zone

    async def remind(self, request: Request) -> None:
        if not request.text:
            examples = (code(f"/remind {tr(example)}") for example in grammar.EXAMPLES)
            await request.reply(
                Message(lines(tr("A time, then the text:"), *examples, tr("A day with no time means 09:00.")))
            )
        elif arguments := grammar.parse(request.text, request.sent_at, request.zone):
            await self._create(request, arguments)
        elif not await self._left_to_the_model(request, f"Set a reminder: {request.text}"):
            why = grammar.doubt(request.text) or tr("I could not read that time.")
            example = code(f"/remind {tr('tomorrow 9:00 call Ann')}")
            how = tr_rich("No reminder is set. Write it like {example}", example=example)
            await request.reply(Message(lines(why, how)))

    async def _left_to_the_model(self, request: Request, words: str) -> bool:
        if self._ask is None:
            return False
        async with request.write() as tx:
            await self._ask(tx, f"asked:{request.key}", words, request.sent_at)
        return True

    async def reminders(self, request: Request) -> None:
        await request.reply(await _listing(self._db.read, self._answers, request, ReminderPage(tasks=False)))

    async def todo(self, request: Request) -> None:
        if not request.text:
            await request.reply(await _listing(self._db.read, self._answers, request, ReminderPage(tasks=True)))
        elif arguments := grammar.parse_task(request.text, request.sent_at.astimezone(request.zone).date()):
            await self._create(request, arguments)
        elif not await self._left_to_the_model(request, f"Add a task: {request.text}"):
            await self._create(request, {"text": request.text})
            await request.reply(
                tr("I could not read its day for sure, so it has none. I can read “by friday” or “by 15 March”.")
            )

    async def on_page(self, request: Request, tapped: ReminderPage) -> None:
        await request.reply(await _listing(self._db.read, self._answers, request, tapped))

    async def on_close(self, request: Request, tapped: CloseReminder) -> str | None:
        # A second tap has another key, so the reminder's status is what makes it act once.
        reminder = await store.load(self._db.read, tapped.id)
        still_open = reminder.status in (Status.OPEN, Status.PAUSED)
        is_current = tapped.version in (None, reminder.version)
        if still_open and is_current:
            arguments: Json = {"id": tapped.id, "status": tapped.status.value}
            if tapped.skips:
                arguments = {"id": tapped.id, "skip_next": True}
            await self._dispatcher.call(request.caller, Call("reminder_update", arguments, request.key))
        if tapped.page is not None:
            await self.on_page(request, ReminderPage(tasks=tapped.tasks, page=tapped.page))
        if not still_open:
            return tr("Already closed.")
        if not is_current:
            return tr("That item has changed since.")
        return None

    async def status(self) -> list[str]:
        due = [(each.due, each.text) for each in await store.listed(self._db.read) if each.due and not each.routine]
        if not due:
            return [tr("Next reminder: none")]
        at, text = min(due)
        when = show_brief(at, await self._zone.get(self._db.read))
        return [tr("Next reminder: {time}, {text}", time=when, text=one_line(text, 60))]

    async def _create(self, request: Request, arguments: Json) -> None:
        if len(arguments["text"]) > LONGEST_TEXT:
            raise invalid(tr("That text is over {most:,} characters, so please shorten it.", most=LONGEST_TEXT))
        await self._dispatcher.call(request.caller, Call("reminder_create", arguments, request.key))


async def _listing(db: Reader, answers: Answers, request: Request, asked: ReminderPage) -> Message:
    of_kind = [each for each in await store.listed(db) if each.is_task == asked.tasks]
    found = [each for each in of_kind if not (each.list_name and each.schedule == Task())]
    on_lists = None
    if number := len(of_kind) - len(found):
        on_lists = ntr("{n} item is on a list: /list", "{n} items are on lists: /list", number)
    if not found and asked.tasks:
        return Message(lines(tr("No open tasks. Add one with /todo buy milk"), on_lists))
    if not found:
        return Message(tr("No reminders. Set one with /remind"))
    # Without the id, those with no time stay in the order in which they were added.
    found.sort(key=lambda each: position(each, request.zone)[:-1])
    last_page = (len(found) - 1) // PAGE_SIZE
    here = ReminderPage(tasks=asked.tasks, page=min(asked.page, last_page))
    shown = list(enumerate(found, 1))[here.page * PAGE_SIZE :][:PAGE_SIZE]
    heading = tr("Tasks") if asked.tasks else tr("Reminders")
    return Message(
        lines(bold(heading), *(_row(number, each, request) for number, each in shown), on_lists),
        _buttons(shown, answers, here, last_page),
        items=[item for _, each in shown for item in (each.id, *each.sources)],
    )


def _buttons(
    shown: list[tuple[int, Reminder]], answers: Answers, here: ReminderPage, last_page: int
) -> list[list[Button]]:
    close = []
    for number, reminder in shown:
        close += _close_buttons(number, reminder, here)
        for mail in reminder.sources:
            close.append(replace(answers.read_button(mail), label=tr("Read {number}", number=number)))
    resume = [
        ResumeRoutine(id=reminder.id).button(tr("Resume {number}", number=number))
        for number, reminder in shown
        if reminder.status == Status.PAUSED
    ]
    paging = []
    if here.page > 0:
        paging.append(ReminderPage(tasks=here.tasks, page=here.page - 1).button(tr("‹ Earlier")))
    if here.page < last_page:
        paging.append(ReminderPage(tasks=here.tasks, page=here.page + 1).button(tr("More ›")))
    return [*in_rows(close, 4), *in_rows(resume, 4), paging]


def _row(number: int, reminder: Reminder, request: Request) -> Text:
    text = one_line(reminder.text, 200)
    if reminder.routine:
        text = tr("Routine: {text}", text=text)
    when = views.when(reminder, request.zone)
    today = request.sent_at.astimezone(request.zone).date()
    schedule = reminder.schedule
    if isinstance(schedule, Task) and schedule.due_date and schedule.due_date < today:
        when = tr("{what} (overdue)", what=when)
    last = views.last_times(reminder, request.zone) if repeats(schedule) else None
    return lines(f"{number}. {text}", *(f"     {detail}" for detail in (when, last) if detail))


def _close_buttons(number: int, reminder: Reminder, here: ReminderPage) -> list[Button]:
    close = partial(CloseReminder, id=reminder.id, tasks=here.tasks, page=here.page)
    cancel = close(status=Status.CANCELLED)
    if not repeats(reminder.schedule):
        if reminder.due:
            return [cancel.button(tr("Cancel {number}", number=number))]
        return [close(status=Status.DONE).button(tr("Done {number}", number=number))]
    buttons = []
    if reminder.is_task:
        buttons.append(close(status=Status.DONE, version=reminder.version).button(tr("Done {number}", number=number)))
    elif reminder.next_at and not reminder.routine:
        skip = close(status=Status.OPEN, version=reminder.version, skips=True)
        buttons.append(skip.button(tr("Skip {number}", number=number)))
    return [*buttons, cancel.button(tr("Stop {number}", number=number))]
