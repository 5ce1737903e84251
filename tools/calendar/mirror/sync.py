"""Keeping the local copy of each source's calendars current."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from tools.calendar.mirror import directory, earlier, store
from tools.calendar.mirror.directory import Listed
from tools.calendar.model.events import Calendar, Role
from tools.calendar.provider import GOOGLE, LOCAL, EventChanges, Source, google_number
from tools.core.actions.approvals import Approvals
from tools.core.errors import Code, Failure
from tools.core.jobs import scheduler
from tools.core.jobs.background import Tasks
from tools.core.jobs.scheduler import Job
from tools.core.jobs.sync_runner import PATIENCE_WHILE_AILING, StillSyncing, SyncRunner, attempt
from tools.core.storage import app_state
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.i18n import english, joined, ntr, tr
from tools.core.tool import Planned

JOB = "calendar.sync"
ALERTS_JOB = "calendar.alerts"
WATCH_JOB = "calendar.watch"

# Falls due whenever the copy has changed.
CHANGED = "calendar.changed"
# So do these, for reminders that hang on an event and for the offer on landing.
MOVES_JOB = "calendar.moves"
LANDINGS_JOB = "calendar.landings"

MOST_PAGES = 40
MOST_EVENTS = 200_000
# A read waits this long for a sync, then makes do with the copy.
PATIENCE = 10.0
# Of the syncs that find nothing new, only one in this time is written down.
NOTED_EVERY = timedelta(hours=1)


@dataclass(frozen=True)
class _Unnoted:
    """How far syncs that found nothing new have got. Losing it costs only asking from `stored` again."""

    stored: str | None
    checkpoint: str
    at: datetime


def _account_key(provider: str) -> str:
    """In the app state: the account whose calendars the copy holds."""
    return f"calendar.account:{provider}"


async def _forget(tx: Tx, approvals: Approvals, provider: str) -> None:
    """Erase a provider's copy, and cancel the cards that would write to it."""

    def writes_there(step: Planned) -> bool:
        return bool(step.change.get("calendar", {}).get("provider") == provider)

    await directory.replace_all(tx, provider, None, [])
    await app_state.put(tx, _account_key(provider), "")
    await approvals.cancel_where(tx, writes_there, tr("The calendar's account changed, or was linked anew."))


async def _any_at_google(db: Reader) -> bool:
    sql = "SELECT 1 FROM marks WHERE name GLOB ? AND value != ''"
    return await db.one(sql, f"{_account_key(GOOGLE)}*") is not None


class _SourceCopy:
    """The copy of one source's calendars."""

    def __init__(self, db: Database, source: Source, approvals: Approvals) -> None:
        self._db = db
        self._source = source
        self._approvals = approvals
        # Its address, once it is one of several Google accounts.
        self.name = ""
        # A Google account knows this name too. Two feeds can share a label.
        self.outage_name = english(source.label) if source.takes_default else source.key
        if (number := google_number(source.key) or 1) > 1:
            self.outage_name = f"{english(source.label)} {number}"
        # Why the last sync failed: under the source's key for its list of calendars, else under a calendar's id.
        self.problems: dict[str, Failure] = {}
        self._unnoted: dict[str, _Unnoted] = {}

    @property
    def label(self) -> str:
        if self.name:
            return joined(" ", [self._source.label, f"({self.name})"])
        return self._source.label

    async def learn_name(self, db: Reader) -> None:
        addresses = await directory.addresses(db)
        others = addresses.keys() - {self._source.key}
        self.name = addresses.get(self._source.key, "") if others else ""

    def connection_id(self) -> str | None:
        return self._source.account()

    async def was_connected(self) -> bool:
        return bool(await app_state.get(self._db.read, _account_key(self._source.key)))

    async def sync(self) -> None:
        """It fails only if no calendar at all could be synced."""
        key = self._source.key
        problem = await self._noting(key, self._list())
        if google_number(key):
            await self.learn_name(self._db.read)
        if problem:
            raise problem.about(self.name)
        shown = [each for each in await self._listed(self._db.read) if each.calendar.role != Role.HIDDEN]
        results = await asyncio.gather(*(self._noting(each.calendar.id, self.pull(each)) for each in shown))
        failures = list(filter(None, results))
        if failures and len(failures) == len(shown):
            raise failures[0].about(self.name)

    async def follow_account(self, tx: Tx) -> None:
        """Start afresh if another account has been connected."""
        source = self._source
        account = source.account()
        before = await app_state.get(tx, _account_key(source.key))
        if account and account != before:
            await _forget(tx, self._approvals, source.key)
            is_further = google_number(source.key) and (before or await _any_at_google(tx))
            await app_state.put(tx, _account_key(source.key), account)
            # Neither a renewal nor a second Google account changes where new events go.
            if source.takes_default and not is_further:
                await directory.set_default(tx, source.key)

    async def pull(self, known: Listed) -> bool:
        """Take in a calendar's changes, and return whether that was all of them."""
        calendar = known.calendar
        checkpoint = self.progress(known).checkpoint
        held = partial(store.held_parts, self._db.read, calendar.id)
        # What a first sync or a resync brings is no change.
        is_watched = known.complete and calendar.role == Role.MINE
        for page in range(MOST_PAGES):
            changes = await self._source.changes(calendar.info, checkpoint, held)
            is_watched = is_watched and not changes.from_scratch
            now = self._db.clock.now()
            if page == 0 and _can_go_unnoted(known, changes, now):
                self._unnoted[calendar.id] = _Unnoted(known.checkpoint, changes.checkpoint, now)
                return True
            self._unnoted.pop(calendar.id, None)
            rows = None
            if changes.resources or changes.from_scratch:
                rows = await asyncio.to_thread(store.prepare, calendar.id, changes.resources)
            async with self._db.write() as tx:
                if not await directory.note_progress(tx, calendar, changes.checkpoint, complete=not changes.more):
                    return False
                if changes.from_scratch:
                    await store.clear(tx, calendar.id)
                if rows:
                    await _store(tx, calendar, rows, is_watched=is_watched)
            if not changes.more:
                return True
            checkpoint = changes.checkpoint
        return False

    def progress(self, known: Listed) -> Listed:
        """With the syncs that were not written down."""
        unnoted = self._unnoted.get(known.calendar.id)
        if unnoted is None or unnoted.stored != known.checkpoint:
            return known
        return replace(known, checkpoint=unnoted.checkpoint, synced_at=unnoted.at)

    async def _noting(self, name: str, work: Awaitable[object]) -> Failure | None:
        problem = await attempt(name, work, tr("Its answer could not be read."))
        if problem:
            self.problems[name] = problem
        else:
            self.problems.pop(name, None)
        return problem

    async def _listed(self, db: Reader) -> list[Listed]:
        return [each for each in await directory.listed(db) if each.calendar.provider == self._source.key]

    async def _list(self) -> None:
        source = self._source
        account = source.account()
        if account and account != await app_state.get(self._db.read, _account_key(source.key)):
            async with self._db.write() as tx:
                await self.follow_account(tx)
        infos = await source.calendars()
        if {each.calendar.info for each in await self._listed(self._db.read)} != set(infos):
            async with self._db.write() as tx:
                if source.account() == account:
                    await directory.replace_all(tx, source.key, account, infos)


def _can_go_unnoted(known: Listed, changes: EventChanges, now: datetime) -> bool:
    if changes.resources or changes.from_scratch or changes.more or not known.complete:
        return False
    return known.synced_at is not None and abs(now - known.synced_at) < NOTED_EVERY


async def _store(tx: Tx, calendar: Calendar, rows: store.Rows, *, is_watched: bool) -> None:
    if is_watched:
        await earlier.keep(tx, calendar.id, rows)
        await scheduler.put(tx, WATCH_JOB, "", tx.now)
    await store.store(tx, calendar.id, rows)
    await scheduler.put(tx, ALERTS_JOB, "", tx.now)
    for job in (CHANGED, MOVES_JOB, LANDINGS_JOB):
        await scheduler.put(tx, job, "", tx.now)
    if rows.events and await store.size(tx, calendar.id) > MOST_EVENTS:
        raise Failure(Code.BLOCKED, ntr("Sync stopped at {n:,} event.", "Sync stopped at {n:,} events.", MOST_EVENTS))


class CalendarSync:
    def __init__(self, db: Database, approvals: Approvals) -> None:
        self._db = db
        self._approvals = approvals
        self._tasks = Tasks()
        self.close = self._tasks.close
        self.sources: dict[str, Source] = {}
        self._copies: dict[str, _SourceCopy] = {}
        self._runners: dict[str, SyncRunner] = {}

    def add(self, source: Source) -> None:
        copy = _SourceCopy(self._db, source, self._approvals)
        # A new dict, since a read may be going through the old one.
        self.sources = self.sources | {source.key: source}
        self._copies[source.key] = copy
        self._runners[source.key] = SyncRunner(self._db, self._tasks, copy, source.poll, source.fresh_for)

    def label(self, key: str) -> str:
        return self._copies[key].label

    def short_label(self, key: str) -> str:
        return self._copies[key].name or self._copies[key].label

    def problem(self, key: str) -> Failure | None:
        """Why nothing of that source could be synced the last time."""
        return self._runners[key].problem

    @property
    def problems(self) -> dict[str, Failure]:
        """Why the last sync failed, by provider key or calendar id."""
        return {name: problem for copy in self._copies.values() for name, problem in copy.problems.items()}

    def synced_at(self, known: Listed) -> datetime | None:
        return self._copies[known.calendar.provider].progress(known).synced_at

    async def start(self) -> None:
        async with self._db.write() as tx:
            for key in {each.provider for each in await directory.calendars(tx)} - self.sources.keys():
                await _forget(tx, self._approvals, key)
            for key, copy in self._copies.items():
                await copy.follow_account(tx)
                await scheduler.put(tx, JOB, key, tx.now)

    async def on_job(self, job: Job) -> datetime | None:
        if runner := self._runners.get(job.key):
            return await runner.on_job(job)
        return None

    async def on_connection_change(self, tx: Tx, key: str) -> None:
        """The owner has just connected or disconnected this provider."""
        copy = self._copies.get(key)
        if copy and copy.connection_id():
            await copy.follow_account(tx)
            await scheduler.put(tx, JOB, key, tx.now)
        else:
            await _forget(tx, self._approvals, key)

    async def refresh(self, patience: float = PATIENCE) -> dict[str, Failure]:
        """Bring every copy up to date as far as time allows, and return what is wrong."""
        runners = {key: self._runners[key] for key in self.sources if not await self.is_spare(key)}
        accounts = [key for key in runners if key != LOCAL and self.sources[key].account()]
        ailing = [key for key in accounts if runners[key].is_ailing]
        # One that is known to be in trouble does not hold up the others.
        waits = dict.fromkeys(ailing if len(ailing) < len(accounts) else (), min(patience, PATIENCE_WHILE_AILING))
        results = await asyncio.gather(*(runner.refresh(waits.get(key, patience)) for key, runner in runners.items()))
        problems = self.problems
        for key, result in zip(runners, results, strict=True):
            if isinstance(result, StillSyncing):
                problems[key] = result
        return problems

    async def is_spare(self, key: str) -> bool:
        """Whether it is a free place for a Google account. While there is none, the first says how to connect one."""
        if google_number(key) is None or self.sources[key].account() or await self.was_connected(key):
            return False
        return key != GOOGLE or await _any_at_google(self._db.read)

    async def refresh_one(self, calendar: Calendar) -> None:
        """Bring one copy wholly up to date, or raise."""
        copy = self._copies.get(calendar.provider)
        if copy is None or copy.connection_id() != calendar.account:
            raise Failure(Code.NOT_CONNECTED, tr("That calendar's account is no longer the linked one. Ask me again."))
        async with self._runners[calendar.provider].lock:
            listed = await directory.listed(self._db.read)
            known = next((each for each in listed if each.calendar.id == calendar.id), None)
            if known is None:
                raise Failure(Code.NOT_FOUND, tr("That calendar is no longer in your account."))
            if not await copy.pull(known):
                raise Failure(Code.UNAVAILABLE, tr("The calendar is still loading, so try again in a while."))

    async def was_connected(self, key: str) -> bool:
        return bool(await app_state.get(self._db.read, _account_key(key)))
