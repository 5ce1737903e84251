"""Reminders, tasks and lists, as the rest of the program sees them."""

from functools import partial

from tools.core.actions.dispatcher import Dispatcher
from tools.core.feature import Ask, Command, Feature, OnTap, Retention
from tools.core.jobs.scheduler import JobKind
from tools.core.privacy.provenance import Withheld
from tools.core.storage.db import Database
from tools.core.text.i18n import deferred
from tools.core.time.zones import OwnerZone
from tools.reminders import commands, delivery, list_tool, open_items, routines, store, zone_change
from tools.reminders.answers import Answers
from tools.reminders.events import EventFollower, Events
from tools.reminders.list_tool import ReminderList, anchors, tasks
from tools.reminders.lists.commands import ListCommands, agenda_of
from tools.reminders.lists.views import ListPage, ShowList, Tick, Untick
from tools.reminders.preferences import INSIST, NOTICES
from tools.reminders.routines import RoutineRunner
from tools.reminders.store import Reminder, Source
from tools.reminders.write.create import ReminderCreate
from tools.reminders.write.update import ReminderUpdate
from tools.reminders.zone_change import follow_owner, offer_to_move, offer_to_take

__all__ = [
    "Reminder",
    "RoutineRunner",
    "ShowList",
    "Source",
    "agenda_of",
    "anchors",
    "feature",
    "follow_owner",
    "offer_to_move",
    "offer_to_take",
    "tasks",
]


def feature(
    db: Database,
    dispatcher: Dispatcher,
    zone: OwnerZone,
    answers: Answers,
    events: Events,
    withheld: Withheld,
    *,
    run: RoutineRunner,
    ask: Ask | None,
) -> Feature:
    typed = commands.ReminderCommands(db, dispatcher, zone, answers, ask)
    follower = EventFollower(db, zone, events)
    due = delivery.ReminderDelivery(db, zone, answers, follower)
    runs = routines.Routines(db, run)
    update = ReminderUpdate(db, zone, withheld)
    create = ReminderCreate(update, answers, events)
    lists = ListCommands(db, dispatcher, update)
    return Feature(
        tools=[create, ReminderList(db, withheld), update, routines.RoutineCreate(db, update)],
        commands=[
            Command("remind", deferred("Set a reminder: /remind 20m tea"), typed.remind),
            Command("reminders", deferred("Your reminders and routines"), typed.reminders),
            Command("todo", deferred("Your tasks, or add one: /todo buy milk"), typed.todo),
            Command("list", deferred("Your lists, or one of them: /list shopping"), lists.on_command),
        ],
        actions=[
            OnTap(delivery.ReminderDone, due.on_done),
            OnTap(delivery.SnoozeReminder, due.on_snooze),
            OnTap(commands.CloseReminder, typed.on_close),
            OnTap(commands.ReminderPage, typed.on_page),
            OnTap(ShowList, lists.on_show),
            OnTap(ListPage, lists.on_page),
            OnTap(Tick, lists.on_tick),
            OnTap(Untick, lists.on_untick),
            OnTap(routines.ResumeRoutine, runs.on_resume),
            OnTap(zone_change.MoveReminders, partial(zone_change.on_move, zone)),
            OnTap(zone_change.TakeAlong, partial(zone_change.on_take, zone)),
        ],
        retention=[Retention(0, store.prune_closed)],
        jobs=[
            JobKind(store.JOB, due.on_due, longest_backoff=10),
            JobKind(store.ROUTINE_JOB, runs.on_due),
            JobKind(store.EVENTS_JOB, follower.on_job),
            JobKind(events.changed_job, follower.on_job),
        ],
        preferences=[routines.ROUTINES, INSIST, NOTICES],
        context=list_tool.context,
        open_items=open_items.source(db, zone, answers),
        status=typed.status,
    )
