"""When an account's local copy is synced: on a timer, before a read, and not while the provider refuses it."""

import asyncio
import logging
import time
from collections.abc import Awaitable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Protocol

from tools.core.errors import Code, Failure, LoginRefused
from tools.core.jobs.background import Tasks
from tools.core.jobs.backoff import LONGEST_LOCK_OUT
from tools.core.jobs.scheduler import Job
from tools.core.outbox import outages
from tools.core.storage.db import Database
from tools.core.text.i18n import tr

log = logging.getLogger(__name__)

# Providers lock an account that is tried too often with a wrong password.
WAIT_WHEN_REFUSED = timedelta(minutes=30)
# A refusal may be the provider's slip. Up to this many in a row, a read that someone waits for still tries at once.
MOST_QUICK_TRIES = 3
# How long a read waits for an account that is in trouble, if it has others to read.
PATIENCE_WHILE_AILING = 0.5


class Synced(Protocol):
    """One account's side of a sync."""

    @property
    def label(self) -> str: ...

    @property
    def outage_name(self) -> str:
        """Under which the owner is told, once, that it is broken."""

    def connection_id(self) -> str | None:
        """Changes when the credentials do. None means not connected."""

    async def was_connected(self) -> bool:
        """Whether there is a copy of an account that the owner has not disconnected."""

    async def sync(self) -> None:
        """Bring the copy up to date, or raise a `Failure`."""


class StillSyncing(Failure):
    """A read has waited as long as it may. The sync goes on."""


@dataclass(frozen=True)
class _Refusal:
    connection: str
    at: datetime
    in_a_row: int


def needs_new_login(failure: Failure | None) -> bool:
    """Whether only new credentials can help."""
    return failure is not None and (isinstance(failure, LoginRefused) or failure.code == Code.NOT_CONNECTED)


def sign_in_lost(service: str, command: str) -> Failure:
    sentence = tr(
        "My sign-in to {service} is damaged or gone, so I cannot read it: run {command}, or /disconnect.",
        service=service,
        command=command,
    )
    return Failure(Code.NOT_CONNECTED, sentence)


async def attempt(name: str, work: Awaitable[object], unreadable: str) -> Failure | None:
    """Why `work` failed, if it did. A crash is given the sentence `unreadable`."""
    try:
        await work
    except Failure as failure:
        return failure
    except Exception as error:
        # Without its message, which could quote a mail or an event.
        log.error("Syncing %s crashed: %s", name, type(error).__name__)
        return Failure(Code.UNAVAILABLE, unreadable)
    return None


class SyncRunner:
    def __init__(
        self, db: Database, tasks: Tasks, account: Synced, poll: timedelta, fresh_for: timedelta = timedelta()
    ) -> None:
        """For `fresh_for` after a sync, no other is made."""
        self._db = db
        self._tasks = tasks
        self._account = account
        self._poll = poll
        self._fresh_for = fresh_for
        self._began: tuple[float, datetime] | None = None
        self._refusal: _Refusal | None = None
        # The connection of the last sync, and when that ended.
        self._ended: tuple[str | None, datetime] | None = None
        self._is_overdue = False
        # Held during a sync.
        self.lock = asyncio.Lock()
        # Why the last sync failed.
        self.problem: Failure | None = None

    async def on_job(self, job: Job) -> datetime:
        if self._is_locked_out():
            await outages.observe(self._db, self._account.outage_name, self.problem, self._account.label)
        elif not self._is_waiting(after_tries=1):
            await self._sync(time.monotonic())
        return self._db.clock.now() + self._poll

    @property
    def is_ailing(self) -> bool:
        """Whether the last sync failed, or the one under way has already outlasted a read's patience."""
        return self.problem is not None or self._is_overdue

    async def refresh(self, patience: float) -> Failure | None:
        """Sync for a read that can wait `patience` seconds, and return why the copy may be out of date."""
        if self._is_locked_out() or self._is_waiting(after_tries=MOST_QUICK_TRIES):
            return self.problem
        done, _ = await asyncio.wait([self._tasks.spawn(self._sync(time.monotonic()))], timeout=patience)
        if not done:
            self._is_overdue = True
            return StillSyncing(Code.TIMEOUT, tr("{service} is slow, so try again soon.", service=self._account.label))
        return self.problem

    def _is_locked_out(self) -> bool:
        """Whether the wait that the provider named to the last sync still lasts."""
        if self.problem is None or self.problem.code != Code.RATE_LIMITED or self._ended is None:
            return False
        connection, ended = self._ended
        wait = min(self.problem.retry_after or 0.0, LONGEST_LOCK_OUT)
        return (
            connection == self._account.connection_id() and 0 <= (self._db.clock.now() - ended).total_seconds() < wait
        )

    def _is_waiting(self, *, after_tries: int) -> bool:
        """Whether these same credentials were refused lately, and that often."""
        refusal = self._refusal
        if refusal is None or refusal.connection != self._account.connection_id():
            return False
        return refusal.in_a_row >= after_tries and abs(self._db.clock.now() - refusal.at) < WAIT_WHEN_REFUSED

    def _is_fresh(self, asked: float) -> bool:
        if self._began is None:
            return False
        began, began_at = self._began
        # A sync that began after the question was asked answers it too.
        return began >= asked or abs(self._db.clock.now() - began_at) < self._fresh_for

    async def _sync(self, asked: float) -> None:
        account = self._account
        async with self.lock:
            if self._is_fresh(asked):
                return
            self._began = time.monotonic(), self._db.clock.now()
            connection = account.connection_id()
            unreadable = tr("{service} gave an answer that I cannot read.", service=account.label)
            self.problem = await attempt(account.label, account.sync(), unreadable)
            self._ended = connection, self._db.clock.now()
            self._is_overdue = False
            self._note_refusal(connection)
            is_expected = connection is not None or await account.was_connected()
            if is_expected and connection == account.connection_id():
                await outages.observe(self._db, account.outage_name, self.problem, account.label)

    def _note_refusal(self, connection: str | None) -> None:
        if connection is None or not needs_new_login(self.problem):
            self._refusal = None
            return
        in_a_row = 1
        if self._refusal and self._refusal.connection == connection:
            in_a_row += self._refusal.in_a_row
        self._refusal = _Refusal(connection, self._db.clock.now(), in_a_row)
