"""The reader process itself. It takes calls on a socket, and the system ends it if one runs too long."""

import pickle
import resource
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

from tools.core.errors import Failure
from tools.core.text.catalogues import language_for
from tools.core.text.i18n import begin_speaking

MOST_MEMORY = 2**30
# After this many seconds, a run of calls makes way for others.
SLICE = 1.0

# An answer is one of these and a value: the result, the parts of a `Failure`, or the name of an error's type.
RESULT = "result"
FAILURE = "failure"
CRASH = "crash"
NOT_LOADED = "not loaded"
# No more of these calls will be answered.
END = "end"


def serve(connection: Connection) -> None:
    with suppress(ValueError, OSError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    # A core file would hold mail.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    connection.send_bytes(b"ready")
    with suppress(EOFError, OSError):
        while True:
            _serve_some(connection, pickle.loads(connection.recv_bytes()))


def _serve_some(connection: Connection, requests: list[bytes]) -> None:
    """They come together, so that this process need not wait for the bot between them."""
    until = time.monotonic() + SLICE
    for request in requests:
        connection.send_bytes(_answer(request))
        if time.monotonic() > until:
            break
    connection.send_bytes(pickle.dumps((END, None)))


def _answer(request: bytes) -> bytes:
    try:
        call, seconds, language = pickle.loads(request)
    except Exception as error:
        return pickle.dumps((NOT_LOADED, type(error).__name__))
    begin_speaking(language_for(language))
    # The signal has no handler, so it ends the process even inside a pattern or a C library.
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        return _outcome(call)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _outcome(call: Callable[[], object]) -> bytes:
    try:
        return pickle.dumps((RESULT, call()))
    except Failure as failure:
        return pickle.dumps((FAILURE, (failure.code, failure.message, failure.hint)))
    except Exception as error:
        # Without its message, which could quote the input.
        return pickle.dumps((CRASH, type(error).__name__))


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
