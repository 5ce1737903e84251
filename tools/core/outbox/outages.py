"""Telling the owner once that a connection is broken, and once that it works again."""

from datetime import datetime, timedelta

from pydantic import BaseModel

from tools.core.errors import Code, Failure
from tools.core.outbox import outbox
from tools.core.outbox.message import Message
from tools.core.storage import app_state
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.i18n import tr

# A fault that may pass by itself is not worth a message before this.
PATIENCE = timedelta(minutes=30)


class _Outage(BaseModel, frozen=True, defer_build=True):
    since: datetime
    # The message that told of it, and whether that was about a fault which only the owner can mend.
    notice: int | None = None
    lasting: bool = False


async def _outage(db: Reader, name: str) -> _Outage | None:
    stored = await app_state.get(db, f"outage:{name}")
    if not stored:
        return None
    return _Outage.model_validate_json(stored)


async def forget(tx: Tx, name: str) -> None:
    await app_state.put(tx, f"outage:{name}", "")


async def tell(tx: Tx, name: str, sentence: str) -> None:
    """Report a fault that only the owner can mend."""
    outage = await _outage(tx, name)
    if not (outage and outage.lasting):
        told = _Outage(since=tx.now, notice=await outbox.send(tx, sentence), lasting=True)
        await app_state.put(tx, f"outage:{name}", told.model_dump_json())


async def observe(db: Database, name: str, problem: Failure | None, label: str = "") -> None:
    """Note how a connection's latest use ended."""
    if problem is None and await _outage(db.read, name) is None:
        return
    label = label or name
    async with db.write() as tx:
        outage = await _outage(tx, name)
        if problem is None:
            await forget(tx, name)
            # An outage that is over before the owner has heard of it needs no message.
            if outage and outage.notice and not await outbox.withdraw(tx, outage.notice):
                # Translators: {service} is a name or label of any gender and number, like Gmail. A colon may follow it.
                await outbox.send(tx, Message(tr("✅ {service} works again.", service=label), silent=True))
        elif problem.code in (Code.NOT_CONNECTED, Code.DENIED):
            await tell(tx, name, problem.with_advice)
        elif outage is None:
            await app_state.put(tx, f"outage:{name}", _Outage(since=tx.now).model_dump_json())
        elif outage.notice is None and tx.now - outage.since >= PATIENCE:
            # Translators: {service} is a name or label of any gender and number, like Gmail. A colon may follow it.
            sentence = tr("⚠️ {service} is not working. I keep trying, and will say when it is back.", service=label)
            notice = await outbox.send(tx, sentence)
            await app_state.put(tx, f"outage:{name}", _Outage(since=outage.since, notice=notice).model_dump_json())
