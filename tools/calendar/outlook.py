"""The calendar's part of the brief."""

from tools.calendar.agenda import Agenda
from tools.calendar.sync import Sync
from tools.core.db import Database


class Outlook:
    def __init__(self, db: Database, agenda: Agenda, sync: Sync) -> None:
        self._db = db
        self._agenda = agenda
        self._sync = sync
