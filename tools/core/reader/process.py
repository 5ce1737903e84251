"""Our side of a reader process: it is started on demand, replaced when it dies, and ended when idle."""

import asyncio
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property, partial
from hashlib import sha256
from multiprocessing.connection import Connection, Pipe
from typing import Any, Generic, TypeVar

from tools.core.errors import Code, Failure, invalid
from tools.core.reader import child
from tools.core.text.i18n import current_language, tr

log = logging.getLogger(__name__)
T = TypeVar("T")

CPU_SECONDS = 10.0
# By the clock a reading may take this many times as long, since the machine may be busy.
SLOWDOWN = 10
IDLE_SECONDS = 20.0
LARGEST_ANSWER = 100_000_000


@dataclass(frozen=True)
class Reading(Generic[T]):
    """One call for the reader. Its function, arguments and result must survive pickling."""

    call: "partial[T]"
    # The outside bytes among its arguments, by which it is known after a restart.
    content: bytes = field(repr=False)
    cpu_seconds: float = CPU_SECONDS

    @cached_property
    def key(self) -> str:
        return f"{self.call.func.__qualname__} {sha256(self.content).hexdigest()}"


class Death(Enum):
    # It went past a limit of ours, as it would the next time.
    OVER_LIMIT = auto()
    # Perhaps the system ended it, for lack of memory that others had taken.
    UNEXPLAINED = auto()


class ReaderProcess:
    """It serves one caller at a time, and belongs to no event loop."""

    def __init__(self, environment: Mapping[str, str], *, niceness: int = 0) -> None:
        """`environment` is all that the process gets."""
        self._environment = {**environment, "PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "PYTHONUTF8": "1"}
        self._niceness = niceness
        self._in_use = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._connection: Connection | None = None
        self._idle: asyncio.TimerHandle | None = None

    async def read(self, readings: Sequence[Reading[T]]) -> list[T | Failure | Death]:
        """The answers to the first few readings, at least one. Only the last can be a death."""
        if self._idle:
            self._idle.cancel()
        cancelled = threading.Event()
        try:
            return await asyncio.to_thread(self._read, readings, cancelled.is_set)
        except asyncio.CancelledError:
            cancelled.set()
            self._kill()
            raise
        finally:
            self._idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, self.close)

    def close(self) -> None:
        self._kill()
        with self._in_use:
            self._discard()

    def _kill(self) -> None:
        if process := self._process:
            process.kill()

    def _discard(self) -> int | None:
        """Returns how the process ended."""
        process = self._process
        if process is None or self._connection is None:
            return None
        self._process = None
        self._connection.close()
        process.kill()
        return process.wait()

    def _read(self, readings: Sequence[Reading[T]], is_cancelled: Callable[[], bool]) -> list[T | Failure | Death]:
        with self._in_use:
            connection = self._started()
            try:
                return [] if is_cancelled() else list(self._answers(connection, readings))
            finally:
                if is_cancelled():
                    self._discard()

    def _started(self) -> Connection:
        if self._process and self._connection and self._process.poll() is None:
            return self._connection
        self._discard()
        try:
            return self._start()
        except (OSError, EOFError):
            log.error("The reader process did not start. Its exit code: %s", self._discard())
            raise _unavailable() from None

    def _start(self) -> Connection:
        ours, theirs = Pipe()
        self._connection = ours
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", child.__name__, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                env=self._environment,
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                # Libraries' warnings quote their input.
                stderr=subprocess.DEVNULL,
                # Ctrl-C is for the bot, which then ends the reader without blaming the input.
                process_group=0,
            )
        with suppress(PermissionError):  # We may be nicer than that already.
            os.setpriority(os.PRIO_PROCESS, self._process.pid, self._niceness)
        ours.recv_bytes()
        return ours

    def _answers(self, connection: Connection, readings: Sequence[Reading[T]]) -> Iterator[T | Failure | Death]:
        unanswered = deque(readings)
        language = current_language().code
        try:
            requests = [pickle.dumps((each.call, each.cpu_seconds, language)) for each in readings]
            connection.send_bytes(pickle.dumps(requests))
            while self._process:
                if not connection.poll(SLOWDOWN * (unanswered[0].cpu_seconds if unanswered else CPU_SECONDS)):
                    raise TimeoutError
                outcome, value = pickle.loads(connection.recv_bytes(LARGEST_ANSWER))
                if outcome == child.END:
                    return
                yield self._answer(unanswered.popleft(), outcome, value)
        except (OSError, EOFError):
            exit_code = self._discard()
            log.warning("The reader process ended with code %s", exit_code)
            if unanswered:
                yield Death.OVER_LIMIT if exit_code == -signal.SIGPROF else Death.UNEXPLAINED

    def _answer(self, reading: Reading[T], outcome: str, value: Any) -> T | Failure | Death:
        if outcome == child.RESULT:
            result: T = value
            return result
        if outcome == child.FAILURE:
            code, message, hint = value
            return Failure(code, message, hint=hint)
        log.error("%s in the reader process, in %s", value, reading.call.func.__qualname__)
        if outcome == child.NOT_LOADED:
            self._discard()
            raise _unavailable()
        if value == MemoryError.__name__:
            self._discard()
            return Death.OVER_LIMIT
        return invalid(tr("It is broken and cannot be read."))


def _unavailable() -> Failure:
    return Failure(Code.UNAVAILABLE, tr("I cannot read mail or files just now. If that lasts, restart me."))


class ReaderProcesses:
    """Bulk work has processes of its own, so that nothing which the owner waits for queues behind it."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.prompt = [ReaderProcess(environment)]
        # Parsing is most of a mailbox's first load. The second starts only while the first is busy.
        self.bulk = [ReaderProcess(environment, niceness=10) for _ in range(min(os.cpu_count() or 1, 2))]

    def close(self) -> None:
        for process in (*self.prompt, *self.bulk):
            process.close()
