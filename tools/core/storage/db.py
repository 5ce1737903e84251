"""The SQLite file: one writer behind a lock, and a read-only connection beside it."""

import asyncio
import json
import sqlite3
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import aiosqlite

from tools.core.errors import StartError
from tools.core.storage.faults import FaultLog, StorageFault, StorageUnusable, is_emptied, unusable
from tools.core.storage.migrations import migrate
from tools.core.time.clock import Clock

Row = sqlite3.Row
# SQL that takes a collection as its one value, as in f"id {AMONG}".
AMONG = "IN (SELECT value FROM json_each(?))"


def instant(stored: float) -> datetime:
    """Instants are stored as seconds since the epoch."""
    return datetime.fromtimestamp(stored, UTC)


def optional_instant(stored: float | None) -> datetime | None:
    return None if stored is None else instant(stored)


def _bind(values: Sequence[object]) -> list[object]:
    return [_stored(value) for value in values]


def _stored(value: object) -> object:
    """A collection becomes a JSON array, which `AMONG` reads."""
    if isinstance(value, datetime):
        return value.timestamp()
    if isinstance(value, Collection) and not isinstance(value, str | bytes | bytearray | memoryview):
        return json.dumps(list(value))
    return value


class Reader:
    def __init__(self, connection: aiosqlite.Connection, faults: FaultLog) -> None:
        self._connection = connection
        self._faults = faults

    async def all(self, sql: str, *values: object) -> list[Row]:
        with self._faults.watching():
            return list(await self._connection.execute_fetchall(sql, _bind(values)))

    async def one(self, sql: str, *values: object) -> Row | None:
        rows = await self.all(sql, *values)
        return rows[0] if rows else None

    async def value(self, sql: str, *values: object) -> Any:
        row = await self.one(sql, *values)
        return None if row is None else row[0]


class Tx(Reader):
    """An open transaction. Functions take one and never commit, and no network call runs inside it."""

    def __init__(self, connection: aiosqlite.Connection, faults: FaultLog, now: datetime) -> None:
        super().__init__(connection, faults)
        self.now = now
        self.signals: set[str] = set()
        # These put back what was changed in memory along with the rows.
        self.on_rollback: list[Callable[[], None]] = []

    async def run(self, sql: str, *values: object) -> None:
        await self.all(sql, *values)

    async def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self._faults.watching():
            await self._connection.executemany(sql, [_bind(row) for row in rows])

    def wake(self, signal: str) -> None:
        """Wake the worker that waits on `signal` when this transaction ends."""
        self.signals.add(signal)


class Database:
    def __init__(self, writer: aiosqlite.Connection, reader: aiosqlite.Connection, clock: Clock) -> None:
        self._writer = writer
        self._lock = asyncio.Lock()

        self._signals: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self.faults = FaultLog()
        self.read = Reader(reader, self.faults)
        self.clock = clock

    def signal(self, name: str) -> asyncio.Event:
        return self._signals[name]

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Tx]:
        async with self._lock:
            tx = Tx(self._writer, self.faults, self.clock.now())
            try:
                await tx.run("BEGIN IMMEDIATE")
                yield tx
                with self.faults.watching():
                    await self._writer.commit()
            except BaseException:
                for put_back in reversed(tx.on_rollback):
                    put_back()
                await self._writer.rollback()
                raise
            finally:
                # Also after an exception: a task cancelled during its commit has still committed.
                for name in tx.signals:
                    self._signals[name].set()


@asynccontextmanager
async def open_database(path: Path, clock: Clock) -> AsyncIterator[Database]:
    if sqlite3.sqlite_version_info < (3, 35):
        raise StartError(f"This Python has SQLite {sqlite3.sqlite_version}, and 3.35 or newer is needed.")
    if is_emptied(path):
        raise StorageUnusable(StorageFault.DAMAGED, "its file is empty")
    path.touch(mode=0o600)  # SQLite gives its WAL files the mode of this one.
    path.chmod(0o600)
    async with AsyncExitStack() as stack:
        writer = await stack.enter_async_context(aiosqlite.connect(path, isolation_level=None))
        try:
            await writer.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON;"
            )
            await migrate(writer, path)
        except sqlite3.DatabaseError as error:
            raise unusable(error) from None
        read_only = f"{path.resolve().as_uri()}?mode=ro"
        reader = await stack.enter_async_context(aiosqlite.connect(read_only, uri=True, isolation_level=None))
        writer.row_factory = reader.row_factory = sqlite3.Row
        yield Database(writer, reader, clock)
