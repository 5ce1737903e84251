"""Telling the owner when the chat was out of reach for so long that messages may be gone."""

from datetime import datetime, timedelta

from tools.core.outbox import outbox
from tools.core.storage import app_state
from tools.core.storage.db import Database
from tools.core.text.i18n import tr

# Telegram keeps undelivered messages this long.
KEPT = timedelta(hours=24)
NOTED_EVERY = timedelta(minutes=15)


class Heartbeat:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._noted: datetime | None = None

    async def beat(self) -> None:
        """Call after every poll that worked."""
        if self._noted and abs(self._db.clock.now() - self._noted) < NOTED_EVERY:
            return
        async with self._db.write() as tx:
            before = await app_state.get(tx, "last_poll")
            if before and tx.now - datetime.fromisoformat(before) > KEPT:
                notice = tr(
                    "I was offline for more than a day, so Telegram may have dropped messages of yours."
                    " Please send again whatever I have not answered."
                )
                await outbox.send(tx, notice)
            await app_state.put(tx, "last_poll", tx.now.isoformat())
        self._noted = tx.now
