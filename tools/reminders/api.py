"""Reminders and tasks, as the rest of the program sees them."""

from tools.core.actions.dispatcher import Dispatcher
from tools.core.feature import Command, Feature
from tools.core.jobs.scheduler import JobKind
from tools.core.storage.db import Database
from tools.core.time.zones import OwnerZone
from tools.reminders import commands, delivery, routines, store, zone_change
from tools.reminders.answers import Answers
from tools.reminders.commands import done_button
from tools.reminders.list_tool import ReminderList, tasks
from tools.reminders.schedule import Task
from tools.reminders.store import listed
from tools.reminders.tools import ReminderCreate, ReminderUpdate
from tools.reminders.zone_change import offer_to_move

__all__ = ["Task", "done_button", "feature", "listed", "offer_to_move", "tasks"]


def feature(db: Database, dispatcher: Dispatcher, zone: OwnerZone, answers: Answers, run: routines.Runner) -> Feature:
    typed = commands.ReminderCommands(db, dispatcher, zone)
    due, runs = delivery.ReminderDelivery(db, zone, answers), routines.Routines(db, run)
    update = ReminderUpdate(db)
    return Feature(
        tools=[ReminderCreate(update, answers), ReminderList(db), update, routines.RoutineCreate(db, update)],
        commands=[
            Command("remind", "Set a reminder: /remind 20m tea", typed.remind),
            Command("reminders", "Your reminders and routines", typed.reminders),
            Command("todo", "Your tasks, or add one: /todo buy milk", typed.todo),
        ],
        actions={
            delivery.DONE: due.on_done,
            delivery.SNOOZE: due.on_snooze,
            commands.CLOSE: typed.on_close,
            commands.PAGE: typed.on_page,
            routines.RESUME: runs.on_resume,
            zone_change.MOVE: zone_change.on_move,
        },
        jobs=[JobKind(store.JOB, due.on_due, longest_backoff=10), JobKind(store.ROUTINE_JOB, runs.on_due)],
        preferences=[routines.ROUTINES],
        status=typed.status,
    )
