"""Reminders and tasks, as the rest of the program sees them."""

from tools.core.db import Database
from tools.core.dispatcher import Dispatcher
from tools.core.feature import Command, Feature
from tools.core.jobs import JobKind
from tools.core.zones import OwnerZone
from tools.reminders import commands, moving, ringing, routines, store
from tools.reminders.answers import Answers
from tools.reminders.commands import done_button
from tools.reminders.listing import ReminderList, tasks
from tools.reminders.moving import offer_to_move
from tools.reminders.schedule import Task
from tools.reminders.store import listed
from tools.reminders.tools import ReminderCreate, ReminderUpdate

__all__ = ["Task", "done_button", "feature", "listed", "offer_to_move", "tasks"]


def feature(db: Database, dispatcher: Dispatcher, zone: OwnerZone, answers: Answers, run: routines.Runner) -> Feature:
    typed = commands.Commands(db, dispatcher, zone)
    due, runs = ringing.Ringing(db, zone, answers), routines.Routines(db, run)
    update = ReminderUpdate(db)
    return Feature(
        tools=[ReminderCreate(update, answers), ReminderList(db), update, routines.RoutineCreate(db, update)],
        commands=[
            Command("remind", "Set a reminder: /remind 20m tea", typed.remind),
            Command("reminders", "Your reminders and routines", typed.reminders),
            Command("todo", "Your tasks, or add one: /todo buy milk", typed.todo),
        ],
        actions={
            ringing.DONE: due.on_done,
            ringing.SNOOZE: due.on_snooze,
            commands.CLOSE: typed.on_close,
            commands.PAGE: typed.on_page,
            routines.RESUME: runs.on_resume,
            moving.MOVE: moving.on_move,
        },
        jobs=[JobKind(store.JOB, due.on_due, longest_backoff=10), JobKind(store.ROUTINE_JOB, runs.on_due)],
        preferences=[routines.ROUTINES],
        status=typed.status,
    )
