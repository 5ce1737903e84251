"""Reminders and tasks, as the rest of the program sees them."""

from tools.core.actions.dispatcher import Dispatcher
from tools.core.feature import Ask, Command, Feature, OnTap, Retention
from tools.core.jobs.scheduler import JobKind
from tools.core.privacy.provenance import Withheld
from tools.core.storage.db import Database
from tools.core.time.zones import OwnerZone
from tools.reminders import commands, delivery, open_items, routines, store, zone_change
from tools.reminders.answers import Answers
from tools.reminders.list_tool import ReminderList, tasks
from tools.reminders.routines import RoutineRunner
from tools.reminders.store import Source
from tools.reminders.tools import ReminderCreate, ReminderUpdate
from tools.reminders.zone_change import offer_to_move

__all__ = ["RoutineRunner", "Source", "feature", "offer_to_move", "tasks"]


def feature(
    db: Database,
    dispatcher: Dispatcher,
    zone: OwnerZone,
    answers: Answers,
    withheld: Withheld,
    *,
    run: RoutineRunner,
    ask: Ask | None,
) -> Feature:
    typed = commands.ReminderCommands(db, dispatcher, zone, ask)
    due = delivery.ReminderDelivery(db, zone, answers)
    runs = routines.Routines(db, run)
    update = ReminderUpdate(db)
    return Feature(
        tools=[ReminderCreate(update, answers), ReminderList(db, withheld), update, routines.RoutineCreate(db, update)],
        commands=[
            Command("remind", "Set a reminder: /remind 20m tea", typed.remind),
            Command("reminders", "Your reminders and routines", typed.reminders),
            Command("todo", "Your tasks, or add one: /todo buy milk", typed.todo),
        ],
        actions=[
            OnTap(delivery.ReminderDone, due.on_done),
            OnTap(delivery.SnoozeReminder, due.on_snooze),
            OnTap(commands.CloseReminder, typed.on_close),
            OnTap(commands.ReminderPage, typed.on_page),
            OnTap(routines.ResumeRoutine, runs.on_resume),
            OnTap(zone_change.MoveReminders, zone_change.on_move),
        ],
        retention=[Retention(0, store.prune_closed)],
        jobs=[JobKind(store.JOB, due.on_due, longest_backoff=10), JobKind(store.ROUTINE_JOB, runs.on_due)],
        preferences=[routines.ROUTINES],
        open_items=open_items.source(db),
        status=typed.status,
    )
