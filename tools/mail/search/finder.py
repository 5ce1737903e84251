"""A page of search results: the mirror first, the provider for what is older, and a check of whatever is unchecked."""

import asyncio
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta

from tools.core import cursors
from tools.core.caller import Caller
from tools.core.errors import Failure
from tools.core.outbox import outbox
from tools.core.outbox.message import Message
from tools.core.storage import app_state
from tools.core.storage.db import Database, instant
from tools.core.text.i18n import deferred, tr
from tools.mail import store
from tools.mail.mirror.mirrors import Mirrors, as_one
from tools.mail.provider import Query
from tools.mail.search import index, query
from tools.mail.search.attachments import Attachments
from tools.mail.search.provider_search import ProviderSearch
from tools.mail.search.query import Position, ResultRange, SearchFilter
from tools.mail.store import Audience, Mail
from tools.mail.triage.model_check import CHECKABLE, UNSURE, Checker, not_checking

# How long a search waits for checks.
CHECKING_PATIENCE = 8.0
ROUNDS = 3

_MAY_LACK = deferred("Some mail that may fit is not checked, so my answer leaves it out. /inbox shows you all of it.")


@dataclass(frozen=True)
class Found:
    mails: list[Mail]
    cursor: str | None
    warnings: list[str]
    # By key, the text of their attachments, where words were searched for.
    file_texts: dict[int, str]


@dataclass
class _Search:
    audience: Audience
    result_range: ResultRange
    size: int
    checks_until: float
    # Something may be missing that the model must not learn of.
    lacking: bool = False


class Finder:
    def __init__(self, db: Database, mirrors: Mirrors, checker: Checker, attachments: Attachments) -> None:
        self._db = db
        self._mirrors = mirrors
        self._checker = checker
        self._attachments = attachments

    async def find(
        self, audience: Audience, wanted: SearchFilter, size: int, cursor: str | None, caller: Caller
    ) -> Found:
        db = self._db.read
        asked = _asked(audience, wanted)
        wanted = wanted.within(caller)
        result_range = self._range(wanted, cursor, asked)
        problems = await self._mirrors.refresh(wanted.mailboxes)
        sound = [mirror for mirror, problem in problems.items() if problem is None]
        if wanted.kind and audience == Audience.MODEL:
            # An answer that has just come or gone settles a mail only once it is checked.
            await self._checker.finish(CHECKING_PATIENCE / 2)
        if wanted.words and sound and not cursor:
            await self._attachments.catch_up([await each.account.address(db) for each in sound], CHECKING_PATIENCE / 2)
        search = _Search(audience, result_range, size, time.monotonic() + CHECKING_PATIENCE)
        shortfalls = [sentence for mirror in problems for sentence in await mirror.account.shortfalls(db)]
        loading = [mirror for mirror in sound if await mirror.account.places.is_loading(db)]
        page = await self._page(search)
        older = {
            mirror: ProviderSearch(self._db, mirror, query)
            for mirror in sound
            if (query := _older(search, page, mirror in loading))
        }
        page = await self._with_older(search, list(older.values()), page)
        problems |= {mirror: each.problem for mirror, each in older.items()}
        if search.lacking and audience == Audience.MODEL:
            await self.tell_owner(caller)
        if all(problems.values()) and not page:
            raise as_one(problems.values())
        mails = await store.load_all(db, audience, [key for _, key in page[:size]])
        return Found(
            mails,
            _next_cursor(search, page, any(each.has_more for each in older.values()), asked),
            [*self._warnings(problems.values(), audience), *shortfalls],
            await index.file_texts(db, mails if wanted.words else []),
        )

    def _range(self, wanted: SearchFilter, cursor: str | None, asked: object) -> ResultRange:
        """Later pages keep the first one's horizon, so that their order stays the same."""
        if not cursor:
            return ResultRange(wanted, (self._db.clock.now() - store.WINDOW).replace(microsecond=0))
        horizon, tier, key = map(int, cursors.decode(cursor, asked))
        return ResultRange(wanted, instant(horizon), (tier, key))

    def _warnings(self, problems: Iterable[Failure | None], audience: Audience) -> list[str]:
        warnings = []
        # Whatever was searched for, so that it says nothing of hidden mail.
        if audience == Audience.MODEL and self._checker.problem:
            warnings.append(not_checking(self._checker.problem))
        for problem in filter(None, problems):
            warnings.append(tr("This may be out of date or incomplete. {reason}", reason=problem.message))
        return warnings

    async def readable(self, mail_id: str, caller: Caller) -> Mail:
        """The mail, once it and its thread have been checked. Absent and hidden are the same."""
        db = self._db.read
        row = await db.one("SELECT thread, account FROM mail WHERE id = ?", mail_id)
        if row is None or not caller.may_use(row["account"]):
            raise store.gone()
        sql = f"SELECT key FROM mail AS m WHERE thread = ? AND {CHECKABLE} ORDER BY id != ?, key DESC LIMIT 20"
        await self._checker.check([key for (key,) in await db.all(sql, row["thread"], mail_id)], CHECKING_PATIENCE)
        if await db.one(f"SELECT 1 FROM mail AS m WHERE thread = ? AND {UNSURE}", row["thread"]):
            await self.tell_owner(caller)
        return await store.load(db, Audience.MODEL, mail_id)

    async def tell_owner(self, caller: Caller) -> None:
        if not caller.rights.posts_to_chat:
            return  # Each of its searches would send a message.
        async with self._db.write() as tx:
            if await app_state.put(tx, "mail.told_unchecked", caller.written_at.isoformat()):
                await outbox.send(tx, Message(tr(_MAY_LACK), private=True))

    async def _page(self, search: _Search) -> list[Position]:
        """One more than a page, if there is one more."""
        db = self._db.read
        size = search.size
        rounds = 0
        if search.audience == Audience.OWNER:
            return await query.matches(db, search.audience, search.result_range, size + 1)
        while True:
            # Asked first, or a mail whose check ends between the two queries would be in neither.
            unsure = await query.unchecked(db, search.result_range, UNSURE, 1)
            page = await query.matches(db, search.audience, search.result_range, size + 1)
            last = page[size - 1] if len(page) >= size else None
            search.lacking = bool(unsure) and (last is None or _comes_before(unsure[0], last))
            patience = search.checks_until - time.monotonic()
            rounds += 1
            if not search.lacking or patience <= 0 or rounds > ROUNDS:
                return page
            covered = replace(search.result_range, until=last)
            await self._checker.check([key for _, key in await query.unchecked(db, covered, CHECKABLE, size)], patience)

    async def _with_older(self, search: _Search, older: list[ProviderSearch], page: list[Position]) -> list[Position]:
        """The page with the providers' next few finds in it."""
        await asyncio.gather(*(each.begin(is_alone=len(older) == 1) for each in older))
        for _ in range(ROUNDS):
            taking = [each for each in older if each.waiting]
            if not taking:
                break
            await asyncio.gather(*(each.take_batch() for each in taking))
            search.checks_until = max(search.checks_until, time.monotonic() + CHECKING_PATIENCE / 2)
            page = await self._page(search)
            # What is here already may lie beyond mail that is not fetched yet.
            if edges := [min(each.fetched) for each in taking if each.waiting and each.fetched]:
                edge = min(max(edges), store.key_at(search.result_range.horizon))
                page = [position for position in page if position[1] >= edge]
            if any(key in each.fetched for each in taking for _, key in page):
                break
        search.lacking |= any(each.waiting for each in older) and not page
        return page


def _asked(audience: Audience, wanted: SearchFilter) -> object:
    """What a cursor belongs to."""
    filters = {name: str(value) for name, value in asdict(wanted).items()}
    # As in the cursors that earlier releases gave out.
    for later in ("mailboxes", "has_attachment"):
        if getattr(wanted, later) is None:
            del filters[later]
    return [audience, filters]


def _comes_before(one: Position, other: Position) -> bool:
    """By tier, and then the newer first."""
    return (one[0], -one[1]) <= (other[0], -other[1])


def _next_cursor(search: _Search, page: list[Position], provider_has_more: bool, asked: object) -> str | None:
    goes_on = len(page) > search.size or (provider_has_more and page)
    if not goes_on:
        return None
    last = page[: search.size][-1]
    return cursors.encode((search.result_range.horizon.timestamp(), *last), asked)


def _older(search: _Search, page: list[Position], loading: bool) -> Query | None:
    """What to ask the provider, if this page reaches back beyond the mirror."""
    wanted = search.result_range.wanted
    horizon = search.result_range.horizon
    is_full_of_recent_mail = len(page) > search.size and page[search.size][1] >= store.key_at(horizon)
    if is_full_of_recent_mail or not _may_be_older(wanted, horizon):
        return None
    before = _older_than(search.result_range, loading)
    if wanted.after and before and wanted.after >= before:
        return None
    return Query(
        wanted.words.split(),
        wanted.sender or None,
        wanted.recipient or None,
        wanted.after,
        before,
        wanted.folder,
        bool(wanted.has_attachment),
    )


def _may_be_older(wanted: SearchFilter, horizon: datetime) -> bool:
    """A plain listing, or one by kind, is of recent mail unless it names an earlier date."""
    if any(moment and moment < horizon for moment in (wanted.after, wanted.before)):
        return True
    return bool(wanted.words or wanted.sender or wanted.recipient) and not wanted.kind


def _older_than(result_range: ResultRange, loading: bool) -> datetime | None:
    """Where the provider's search should begin: past the mirror once that is whole, and past the earlier pages."""
    bounds = [result_range.wanted.before]
    if not loading:
        bounds.append(result_range.horizon)
    if result_range.after:
        _, key = result_range.after
        reached = instant(key // store.KEYS_A_SECOND) + timedelta(seconds=1)
        if reached < result_range.horizon:
            bounds.append(reached)
    return min(filter(None, bounds), default=None)
