"""Hearing of new mail at once, through IDLE."""

import asyncio
import selectors
from collections.abc import AsyncIterator

from tools.mail.adapters.imap.connection import Connection
from tools.mail.adapters.imap.folders import INBOX
from tools.mail.adapters.imap.session import Session

# Servers allow 29 minutes, but routers forget a quiet connection sooner, and only renewing shows that they have.
RENEWAL = 240.0
# A burst of changes, or a server that never stops talking, wakes the caller no more often than this.
PAUSE = 1.0


async def watch(session: Session) -> AsyncIterator[None]:
    """Each yield comes after IDLE has begun anew, so it also covers whatever happened in between."""
    if not await session.run(_listen):
        return
    yield
    while True:
        await session.run(_wait, resume=True)
        yield
        await asyncio.sleep(PAUSE)


def _listen(connection: Connection) -> bool:
    if not connection.offers("IDLE"):
        return False
    # Each time, as this also empties imaplib's store of the answers that nobody asked for.
    connection.client.select_folder(INBOX, readonly=True)
    connection.client.idle()
    return True


def _wait(connection: Connection) -> None:
    # IMAPClient's idle_check takes a closed connection for a quiet one, and loses half-read lines.
    with selectors.DefaultSelector() as selector:
        selector.register(connection.client.socket(), selectors.EVENT_READ)
        selector.select(RENEWAL)
    connection.client.idle_done()
    _listen(connection)
