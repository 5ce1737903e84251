"""Whether a mail has been answered."""

from tools.core.db import Database
from tools.mail.finding import Finder
from tools.mail.mirror.sync import Sync


class Replies:
    def __init__(self, db: Database, sync: Sync, finder: Finder) -> None:
        self._db = db
        self._sync = sync
        self._finder = finder
