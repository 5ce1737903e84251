"""The calendar for a client that mirrors it."""

from tools.calendar.agenda import Agenda
from tools.calendar.sync import Sync
from tools.core.db import Database


class Following:
    def __init__(self, db: Database, agenda: Agenda, sync: Sync) -> None:
        self._db = db
        self._agenda = agenda
        self._sync = sync
