"""The mirrors of all accounts: finding the right one, and bringing them up to date together."""

import asyncio
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from tools.core.errors import Code, Failure
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.jobs.sync_runner import PATIENCE_WHILE_AILING
from tools.core.storage.db import Database, Reader
from tools.core.text.i18n import joined, tr
from tools.mail import accounts, uploads
from tools.mail.accounts import MailAccount
from tools.mail.mirror import backfill, sync
from tools.mail.mirror.backfill import Backfill
from tools.mail.mirror.fetcher import Fetcher
from tools.mail.mirror.sync import MailSync, not_connected
from tools.mail.store import Mail

# Beside other accounts, a read waits this long for each.
PATIENCE_AMONG_SEVERAL = 3.0


@dataclass(frozen=True)
class Mirror:
    """One account, and what keeps its copy."""

    account: MailAccount
    fetcher: Fetcher
    sync: MailSync
    backfill: Backfill


class Mirrors:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._by_key: dict[str, Mirror] = {}
        self.jobs = [
            JobKind(sync.JOB, self._on_sync_job, polls=True),
            *(JobKind(name, self._on_backfill_job) for name in backfill.JOBS),
        ]

    def __iter__(self) -> Iterator[Mirror]:
        """Also those with no mailbox behind them. There is always one, which waits for Gmail's first token file."""
        return iter(list(self._by_key.values()))

    def put(self, mirror: Mirror) -> None:
        self._by_key[mirror.account.key] = mirror

    def remove(self, mirror: Mirror) -> None:
        del self._by_key[mirror.account.key]

    def by_id(self, account: int) -> Mirror | None:
        return self._by_key.get(str(account))

    async def find(self, db: Reader, address: str) -> Mirror | None:
        rows = [row for row in await accounts.rows(db) if address and row.address == address]
        return self.by_id(rows[0].id) if rows else None

    async def at(self, db: Reader, address: str) -> Mirror:
        if mirror := await self.find(db, address):
            return mirror
        raise no_longer_connected()

    async def default(self, db: Reader) -> Mirror:
        """While nothing is mirrored, the one that is likeliest to be next."""
        if addresses := await accounts.addresses(db):
            return await self.at(db, addresses[0])
        return next(iter(await self.expected(db) or self))

    async def expected(self, db: Reader, among: Collection[str] | None = None) -> list[Mirror]:
        """Those that are connected, or were and have not been disconnected. `among` confines that to some addresses."""
        addresses = {row.id: row.address for row in await accounts.rows(db)}
        found = []
        for mirror in self:
            address = addresses.get(mirror.account.id, "")
            if (address or mirror.sync.connection_id()) and (among is None or address in among):
                found.append(mirror)
        return found

    async def refresh(self, among: Collection[str] | None = None) -> dict[Mirror, Failure | None]:
        """Bring them up to date as time allows, and say of each why it is not. If none can be read, that is raised."""
        problems = await self.try_refresh(among)
        if not problems:
            raise not_connected()
        for mirror, problem in problems.items():
            if problem is None or (mirror.sync.connection_id() and await mirror.account.address(self._db.read)):
                return problems
        raise as_one(problems.values())

    async def try_refresh(self, among: Collection[str] | None = None) -> dict[Mirror, Failure | None]:
        mirrors = await self.expected(self._db.read, among)
        refreshing = [mirror.sync.refresh(_patience(mirror, len(mirrors))) for mirror in mirrors]
        return dict(zip(mirrors, await asyncio.gather(*refreshing), strict=True))

    async def raw(self, mail: Mail, *, background: bool = False) -> bytes:
        """Its bytes, from its provider: they are not stored, unless they came through the chat."""
        if uploaded := await uploads.find(self._db.read, mail.id):
            return uploaded
        mirror = await self.at(self._db.read, mail.account)
        try:
            return await mirror.fetcher.raw(mail, background=background)
        except Failure as failure:
            raise failure.about(await mirror.account.name(self._db.read)) from None

    async def _on_sync_job(self, job: Job) -> datetime | None:
        mirror = self._by_key.get(job.key)
        return await mirror.sync.on_job(job) if mirror else None

    async def _on_backfill_job(self, job: Job) -> None:
        if mirror := self._by_key.get(job.key):
            await mirror.backfill.jobs[job.kind](job)


def no_longer_connected() -> Failure:
    return Failure(Code.NOT_CONNECTED, tr("That mailbox is no longer connected."))


def as_one(problems: Iterable[Failure | None]) -> Failure:
    """One failure for those of several mailboxes. Each names its own."""
    first, *others = filter(None, problems)
    if not others:
        return first
    return Failure(first.code, joined(" ", [each.message for each in (first, *others)]))


def _patience(mirror: Mirror, among: int) -> float:
    if among == 1:
        return sync.PATIENCE
    if mirror.sync.is_ailing:
        return PATIENCE_WHILE_AILING
    return PATIENCE_AMONG_SEVERAL
