"""Bytes that no provider is asked for again: what came through the chat, and the files that a card has frozen."""

import hashlib
from datetime import timedelta

from tools.core.actions import proposals
from tools.core.errors import Code, Failure
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.i18n import tr

JOB = "mail.upload"
KEPT = timedelta(days=8)


def name_for(content: bytes, mail_id: str | None = None) -> str:
    """That of an attachment begins with its mail's id, so that it can be erased with the mailbox."""
    return f"{mail_id or 'f'}_{hashlib.sha256(content).hexdigest()[:32]}"


async def keep(tx: Tx, content: bytes, name: str | None = None) -> str:
    name = name or name_for(content)
    await tx.run("INSERT OR IGNORE INTO mail_files VALUES (?, ?)", name, content)
    await scheduler.put(tx, JOB, name, tx.now + KEPT)
    return name


async def find(db: Reader, name: str) -> bytes | None:
    content: bytes | None = await db.value("SELECT content FROM mail_files WHERE id = ?", name)
    return content


async def load(db: Reader, name: str) -> bytes:
    if (content := await find(db, name)) is None:
        raise Failure(Code.NOT_FOUND, tr("That file is no longer kept."))
    return content


async def erase_of_mailbox(tx: Tx, address: str) -> None:
    its_mail = "SELECT 1 FROM mail WHERE id = substr(mail_files.id, 1, 16) AND account = ?"
    await tx.run(f"DELETE FROM mail_files WHERE EXISTS ({its_mail})", address)


async def erase_unless_needed(db: Database, job: Job) -> None:
    async with db.write() as tx:
        if any(job.key in change for change in await proposals.open_changes(tx)):
            await scheduler.put(tx, JOB, job.key, tx.now + KEPT)
        elif await job.still_stands(tx):
            await tx.run("DELETE FROM mail_files WHERE id = ?", job.key)
