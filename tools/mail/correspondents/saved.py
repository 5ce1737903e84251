"""What it means for stored mail that someone has become a saved contact, or is one no longer."""

import json
from collections.abc import Collection

from tools.core.jobs import scheduler
from tools.core.storage.db import Tx
from tools.mail import store
from tools.mail.triage import doubts, senders


async def on_contacts_change(tx: Tx, addresses: Collection[str]) -> None:
    """Their mail is ranked anew. Judged again are the doubts that concern them, and strangers who may imitate them."""
    theirs = "IN (SELECT value FROM json_each(?1))"
    doubted = f"doubt IN ('lookalike', 'namesake') AND (sender {theirs} OR resembles {theirs})"
    undoubted = f"doubt = '' AND NOT own AND folder = 'inbox' AND key >= ?2 AND {senders.KNOWN} IS NOT TRUE"
    await tx.run(
        f"UPDATE mail SET doubt = NULL WHERE ({doubted}) OR ({undoubted})",
        json.dumps(list(addresses)),
        store.key_at(tx.now - store.WINDOW),
    )
    await senders.rank_from(tx, addresses)
    await scheduler.put(tx, doubts.JOB, "", tx.now)
