"""Reminders and tasks, as the rest of the program sees them."""

from tools.core.db import Database
from tools.core.dispatcher import Dispatcher
from tools.core.feature import Command, Feature
from tools.core.jobs import JobKind
from tools.core.zones import OwnerZone
from tools.reminders import commands, moving, ringing, store
from tools.reminders.moving import offer_to_move
from tools.reminders.schedule import Task
from tools.reminders.store import Reminder, listed
from tools.reminders.tools import ReminderCreate, ReminderList, ReminderUpdate

__all__ = ["Reminder", "Task", "feature", "listed", "offer_to_move"]


def feature(db: Database, dispatcher: Dispatcher, zone: OwnerZone) -> Feature:
    typed = commands.Commands(db, dispatcher, zone)
    due = ringing.Ringing(db, zone)
    update = ReminderUpdate(db)
    return Feature(
        tools=[ReminderCreate(update), ReminderList(db), update],
        commands=[
            Command("remind", "Set a reminder: /remind 20m tea", typed.remind),
            Command("reminders", "Your reminders", typed.reminders),
            Command("todo", "Your tasks, or add one: /todo buy milk", typed.todo),
        ],
        actions={
            ringing.DONE: due.on_done,
            ringing.SNOOZE: due.on_snooze,
            commands.CLOSE: typed.on_close,
            commands.PAGE: typed.on_page,
            moving.MOVE: moving.on_move,
        },
        jobs=[JobKind(store.JOB, due.on_due, longest_backoff=10)],
        status=typed.status,
    )
