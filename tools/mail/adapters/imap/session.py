"""Running blocking work on an IMAP connection, one piece at a time and off the event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from typing import TypeVar

from tools.core.errors import Code, Failure
from tools.core.text.i18n import tr
from tools.mail.adapters.imap.connection import Connection
from tools.mail.adapters.imap.login import ImapLogin

T = TypeVar("T")


class Session:
    """Work that is given up takes its connection with it, so no connection ever has two threads."""

    def __init__(self, login: ImapLogin) -> None:
        self._login = login
        self._turn = asyncio.Lock()
        self._resting: Connection | None = None
        self._closed = asyncio.Event()
        # As of the last work that was done.
        self.greeting = b""
        self.is_gmail = False

    async def run(self, work: Callable[[Connection], T], *, resume: bool = False) -> T:
        """With `resume`, the connection is taken as the last work left it."""
        async with self._turn:
            if self._closed.is_set():
                raise Failure(Code.UNAVAILABLE, tr("The mailbox is closed."))
            connection = self._resting or Connection(self._login)
            self._resting = None
            connection.wrote = False
            outcome: Future[T | Failure] = Future()
            outcome.set_running_or_notify_cancel()
            # A new thread would not know the owner's language.
            perform = partial(copy_context().run, _perform, connection, work, resume, outcome)
            # A pool's threads are joined at exit, and nothing can wake one that waits for DNS or for a greeting.
            threading.Thread(target=perform, daemon=True).start()
            try:
                await self._wait(outcome)
            finally:
                if outcome.done() and not self._closed.is_set():
                    self._resting = connection
                else:
                    connection.cut()
                    outcome.add_done_callback(lambda _: connection.release())
            result = outcome.result() if outcome.done() else connection.failure(ConnectionAbortedError())
            if isinstance(result, Failure):
                raise result
            self.greeting = connection.greeting
            self.is_gmail = connection.is_gmail
            return result

    def close(self) -> None:
        """For good. There is no LOGOUT, which a hung server would keep waiting."""
        self._closed.set()
        if self._resting:
            self._resting.release()
            self._resting = None

    async def _wait(self, outcome: Future[T]) -> None:
        finished = asyncio.wrap_future(outcome)
        closed = asyncio.create_task(self._closed.wait())
        try:
            await asyncio.wait((finished, closed), return_when=asyncio.FIRST_COMPLETED)
        finally:
            finished.cancel()
            closed.cancel()


def _perform(
    connection: Connection, work: Callable[[Connection], T], resume: bool, outcome: Future[T | Failure]
) -> None:
    result: T | Failure
    usable = False
    try:
        if not resume:
            connection.prepare()
        usable = True
        result = work(connection)
    except Exception as error:
        result = connection.failure(error)
        if not (usable and isinstance(error, Failure)):
            connection.release()
    outcome.set_result(result)
