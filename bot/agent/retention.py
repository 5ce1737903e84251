"""Erasing past conversations: by their age, or all at once on the owner's tap."""

from datetime import datetime

from tools.core.feature import Feature, OnTap, Request, Retention
from tools.core.jobs import scheduler
from tools.core.outbox import outbox
from tools.core.outbox.message import Message
from tools.core.privacy import provenance
from tools.core.privacy.provenance import EraseConversations
from tools.core.storage import audit
from tools.core.storage.db import Tx
from tools.core.text.i18n import tr

_OVER = "SELECT id FROM conversations WHERE last_at <= ?1 AND id NOT IN (SELECT conversation FROM turns WHERE open)"


def feature() -> Feature:
    return Feature(
        actions=[OnTap(EraseConversations, _on_erase)],
        retention=[Retention(30, _erase_tool_results), Retention(730, _erase_conversations)],
    )


async def _erase_tool_results(tx: Tx, before: datetime) -> None:
    """What was said stays searchable. What the tools returned, and the prompt, go."""
    await tx.run(f"UPDATE history SET body = '' WHERE conversation IN ({_OVER} AND prompt != '')", before)
    await tx.run(f"UPDATE conversations SET prompt = '' WHERE id IN ({_OVER} AND prompt != '')", before)


async def _erase_conversations(tx: Tx, before: datetime) -> None:
    turns = f"SELECT id FROM turns WHERE conversation IN ({_OVER})"
    await tx.run(f"DELETE FROM history_index WHERE rowid IN ({turns})", before)
    await tx.run(f"DELETE FROM history WHERE conversation IN ({_OVER})", before)
    await tx.run(f"DELETE FROM turns WHERE conversation IN ({_OVER})", before)
    await tx.run(f"DELETE FROM conversations WHERE id IN ({_OVER})", before)


async def _on_erase(request: Request, tapped: EraseConversations) -> None:
    async with request.write() as tx:
        await _erase_conversations(tx, tx.now)
        # Until its segments are merged, an index keeps the words of deleted rows.
        await tx.run("INSERT INTO history_index (history_index) VALUES ('optimize')")
        await outbox.erase_model_text(tx)
        await scheduler.put(tx, provenance.ERASED, "", tx.now)
        await audit.record(tx, "owner", "history", "erased")
        await outbox.send(tx, Message(tr("Past conversations are erased. Notes and reminders stay."), receipt=True))
