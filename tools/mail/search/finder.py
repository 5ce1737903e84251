"""A page of search results: the mirror first, the provider for what is older, and a check of whatever is unchecked."""

import asyncio
import time
from dataclasses import asdict, dataclass, replace
from datetime import timedelta

from tools.core import cursors
from tools.core.errors import Code, Failure
from tools.core.outbox import outbox
from tools.core.outbox.message import Message
from tools.core.storage import app_state
from tools.core.storage.db import Database, instant
from tools.core.tool import Caller, Origin
from tools.mail import store
from tools.mail.mirror import places
from tools.mail.mirror.fetcher import Fetcher
from tools.mail.mirror.sync import MailSync
from tools.mail.provider import Mailbox, Query
from tools.mail.search import query
from tools.mail.search.query import Position, ResultRange, SearchFilter
from tools.mail.store import Audience, Mail
from tools.mail.triage.model_check import CHECKABLE, UNSURE, Checker

# How long a search waits for checks, and for the provider's own search.
CHECKING_PATIENCE = 8.0
PROVIDER_PATIENCE = 20.0
OLDER_AT_ONCE = 8
OLDER_LISTED = 100
ROUNDS = 3

LOADING = "Mail is still being loaded, so some may be missing."
NOT_FETCHED = "Some mail could not be fetched, so it is missing. I keep trying."
_MAY_LACK = "Some mail that may fit is not checked, so my answer leaves it out. /inbox shows you all of it."


@dataclass(frozen=True)
class Found:
    mails: list[Mail]
    cursor: str | None
    warnings: list[str]


@dataclass
class _Search:
    audience: Audience
    stretch: ResultRange
    size: int
    checks_until: float
    # Something may be missing that the model must not learn of.
    lacking: bool = False


class Finder:
    def __init__(self, db: Database, mailbox: Mailbox, sync: MailSync, fetcher: Fetcher, checker: Checker) -> None:
        self._db = db
        self._mailbox = mailbox
        self._sync = sync
        self._fetcher = fetcher
        self._checker = checker

    async def find(
        self, audience: Audience, wanted: SearchFilter, size: int, cursor: str | None, caller: Caller
    ) -> Found:
        asked = [audience, {name: str(value) for name, value in asdict(wanted).items()}]
        start = [int(each) for each in cursors.decode(cursor, asked)] if cursor else None
        problem = await self._sync.refresh()
        if wanted.kind and audience == Audience.MODEL:
            # An answer that has just come or gone settles a mail only once it is checked.
            await self._checker.finish(CHECKING_PATIENCE / 2)
        horizon = instant(start[0]) if start else (self._db.clock.now() - store.WINDOW).replace(microsecond=0)
        after = (start[1], start[2]) if start else None
        search = _Search(audience, ResultRange(wanted, horizon, after), size, time.monotonic() + CHECKING_PATIENCE)
        loading = bool(await places.wanted(self._db.read, 1, eager=False))
        page, more = await self._page(search), False
        if not problem and (query := _older(search, page, loading)):
            try:
                page, more = await self._with_older(search, query, page)
            except Failure as failure:
                problem = failure
        if search.lacking and audience == Audience.MODEL:
            await self.tell_owner(caller)
        if problem and not page:
            raise problem
        goes_on = len(page) > size or (more and bool(page))
        return Found(
            await store.load_all(self._db.read, audience, [key for _, key in page[:size]]),
            cursors.encode((horizon.timestamp(), *page[:size][-1]), asked) if goes_on else None,
            [
                *([f"This may be out of date or incomplete. {problem.message}"] if problem else []),
                *([LOADING] * loading),
                *([NOT_FETCHED] * await places.any_set_aside(self._db.read)),
            ],
        )

    async def readable(self, mail_id: str, caller: Caller) -> Mail:
        """The mail, once it and its thread have been checked. Absent and hidden are the same."""
        db = self._db.read
        if thread := await db.value("SELECT thread FROM mail WHERE id = ?", mail_id):
            sql = f"SELECT key FROM mail AS m WHERE thread = ? AND {CHECKABLE} ORDER BY id != ?, key DESC LIMIT 20"
            await self._checker.check([key for (key,) in await db.all(sql, thread, mail_id)], CHECKING_PATIENCE)
            if await db.one(f"SELECT 1 FROM mail AS m WHERE thread = ? AND {UNSURE}", thread):
                await self.tell_owner(caller)
        return await store.load(db, Audience.MODEL, mail_id)

    async def tell_owner(self, caller: Caller) -> None:
        if caller.origin == Origin.DOOR:
            return  # Each of its searches would send a message.
        async with self._db.write() as tx:
            if await app_state.put(tx, "mail.told_unchecked", caller.written_at.isoformat()):
                await outbox.send(tx, Message(_MAY_LACK, private=True))

    async def _page(self, search: _Search) -> list[Position]:
        """One more than a page, if there is one more."""
        db, size, rounds = self._db.read, search.size, 0
        while True:
            page = await query.matches(db, search.audience, search.stretch, size + 1)
            if search.audience == Audience.OWNER:
                return page
            covered = replace(search.stretch, until=page[size - 1] if len(page) >= size else None)
            search.lacking = bool(await query.unchecked(db, covered, UNSURE, 1))
            patience, rounds = search.checks_until - time.monotonic(), rounds + 1
            if not search.lacking or patience <= 0 or rounds > ROUNDS:
                return page
            await self._checker.check([key for _, key in await query.unchecked(db, covered, CHECKABLE, size)], patience)

    async def _with_older(self, search: _Search, query: Query, page: list[Position]) -> tuple[list[Position], bool]:
        """The page with the provider's next few finds in it, and whether it has more."""
        try:
            async with asyncio.timeout(PROVIDER_PATIENCE):
                refs = await self._mailbox.search(query, OLDER_LISTED)
                unknown = await places.unknown(self._db.read, refs)
                for _ in range(ROUNDS):
                    if not unknown:
                        return page, len(refs) == OLDER_LISTED
                    batch, unknown = unknown[:OLDER_AT_ONCE], unknown[OLDER_AT_ONCE:]
                    await self._fetcher.take(batch)
                    search.checks_until = max(search.checks_until, time.monotonic() + CHECKING_PATIENCE / 2)
                    page, fetched = await self._page(search), await places.mail_at(self._db.read, batch)
                    if unknown and fetched:
                        # What an earlier search left here may lie beyond mail that is not fetched yet.
                        edge = min(*fetched, store.key_at(search.stretch.horizon))
                        page = [position for position in page if position[1] >= edge]
                    if any(key in fetched for _, key in page):
                        break
        except TimeoutError:
            raise Failure(Code.TIMEOUT, f"{self._mailbox.label} took too long to search older mail.") from None
        search.lacking |= bool(unknown) and not page
        return page, bool(unknown)


def _older(search: _Search, page: list[Position], loading: bool) -> Query | None:
    """What to ask the provider, if this page reaches back beyond the mirror."""
    wanted, horizon, after = search.stretch.wanted, search.stretch.horizon, search.stretch.after
    if len(page) > search.size and page[search.size][1] >= store.key_at(horizon):
        return None
    reaches_back = any(moment and moment < horizon for moment in (wanted.after, wanted.before))
    if not (reaches_back or ((wanted.words or wanted.sender or wanted.recipient) and not wanted.kind)):
        return None
    reached = after and instant(after[1] // store.KEYS_A_SECOND) + timedelta(seconds=1)
    bounds = wanted.before, None if loading else horizon, reached if reached and reached < horizon else None
    before = min(filter(None, bounds), default=None)
    if wanted.after and before and wanted.after >= before:
        return None
    return Query(
        wanted.words.split(), wanted.sender or None, wanted.recipient or None, wanted.after, before, wanted.folder
    )
