"""Mail that may hold a booking or a bill, for those who suggest events and reminders."""

from tools.core.db import Database
from tools.mail.mirror.intake import Intake

# Falls due whenever mail may have become readable.
JOB = "mail.readable"


class Bookings:
    def __init__(self, db: Database, intake: Intake) -> None:
        self._db = db
        self._intake = intake
