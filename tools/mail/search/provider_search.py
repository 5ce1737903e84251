"""One provider's search for mail that is older than its mirror, taken in a few at a time."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from tools.core.errors import Code, Failure
from tools.core.storage.db import Database
from tools.core.text.i18n import tr
from tools.mail.mirror.mirrors import PATIENCE_AMONG_SEVERAL, Mirror
from tools.mail.provider import MailRefused, Query

AT_ONCE = 8
LISTED = 100
PATIENCE = 20.0


class ProviderSearch:
    def __init__(self, db: Database, mirror: Mirror, query: Query) -> None:
        self._db = db
        self._mirror = mirror
        self._query = query
        self._until = time.monotonic() + PATIENCE
        self._is_cut = False
        # The refs that it found and that are not fetched yet, newest first.
        self.waiting: list[str] = []
        # The keys of what the last batch brought.
        self.fetched: list[int] = []
        # It found a mail that it would not hand over, or failed altogether.
        self.problem: Failure | None = None

    @property
    def has_more(self) -> bool:
        return bool(self.waiting) or self._is_cut

    async def begin(self, *, is_alone: bool) -> None:
        account = self._mirror.account
        async with self._noting_failure(PATIENCE if is_alone else PATIENCE_AMONG_SEVERAL):
            refs = await account.mailbox.search(self._query, LISTED)
            self.waiting = await account.places.unknown(self._db.read, refs)
            self._is_cut = len(refs) == LISTED

    async def take_batch(self) -> None:
        batch = self.waiting[:AT_ONCE]
        self.waiting = self.waiting[AT_ONCE:]
        async with self._noting_failure(self._until - time.monotonic()):
            await self._mirror.fetcher.take(batch)
        self.fetched = await self._mirror.account.places.mail_at(self._db.read, batch)

    @asynccontextmanager
    async def _noting_failure(self, patience: float) -> AsyncIterator[None]:
        account = self._mirror.account
        try:
            async with asyncio.timeout(patience):
                yield
            return
        except TimeoutError:
            problem = Failure(
                Code.TIMEOUT, tr("{service} took too long to search older mail.", service=account.mailbox.label)
            )
        except Failure as failure:
            problem = failure
        self.problem = problem.about(await account.name(self._db.read))
        if not isinstance(problem, MailRefused):
            self.waiting = []
            self._is_cut = False
