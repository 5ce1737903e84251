"""Work in the background, and how it ends: a crash is logged, and a stop is not waited for without end."""

import asyncio
import logging
import os
import signal
import threading
import traceback
from collections.abc import Coroutine
from typing import Any, TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")

LONGEST_STOP = 3.0


class Tasks:
    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._ended)
        return task

    def _ended(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            # Without its message, which could quote a mail.
            place = "".join(traceback.format_tb(error.__traceback__)).rstrip()
            log.error("A background task crashed with %s:\n%s", type(error).__name__, place)

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)


def stop_on_signals() -> None:
    """Let SIGTERM and Ctrl-C cancel the calling task, and end the process if that takes too long."""
    task = asyncio.current_task()
    assert task is not None

    def stop() -> None:
        task.cancel()
        deadline = threading.Timer(LONGEST_STOP, _leave)
        deadline.daemon = True
        deadline.start()

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop)


def _leave() -> None:
    """A thread cannot be cancelled, and Python waits for it at exit. Leaving is as safe as any other crash."""
    log.warning("Stopping without waiting for work that has not ended. The next start takes it up.")
    os._exit(0)
