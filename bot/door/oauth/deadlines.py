"""What the owner is told when time runs out on a request to connect, or on a grant."""

from datetime import datetime
from functools import partial

from bot.door import tokens
from bot.door.oauth import views
from bot.door.tokens import DoorToken
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox import outbox
from tools.core.storage.db import Database, Tx
from tools.core.text.i18n import tr

_CARD = "oauth.card"
_GRANT = "oauth.grant"


def jobs(db: Database) -> list[JobKind]:
    return [JobKind(_CARD, partial(_close_card, db)), JobKind(_GRANT, partial(_tell_of_expiry, db))]


async def watch_card(tx: Tx, card: int, ends_at: datetime) -> None:
    await scheduler.put(tx, _CARD, str(card), ends_at)


async def release_card(tx: Tx, card: int) -> None:
    await scheduler.drop(tx, _CARD, str(card))


async def watch_grant(tx: Tx, token: DoorToken) -> None:
    await scheduler.put(tx, _GRANT, str(token.id), token.grant.expires_at)


async def _close_card(db: Database, job: Job) -> None:
    async with db.write() as tx:
        if await job.still_stands(tx):
            await outbox.edit(tx, int(job.key), views.over())
            await scheduler.drop(tx, job.kind, job.key)


async def _tell_of_expiry(db: Database, job: Job) -> None:
    async with db.write() as tx:
        for token in await tokens.listed(tx):
            if token.id == int(job.key):
                expired = tr("The access of {name} has run out. /connect_agent connects it anew.", name=token.name)
                await outbox.send(tx, expired)
        await scheduler.drop(tx, job.kind, job.key)
