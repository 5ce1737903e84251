"""The one way to parse outside bytes. An attempt is committed first, so no input can stall every start."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import TypeVar

from tools.core.errors import Code, Failure
from tools.core.feature import Feature, Retention
from tools.core.reader.process import Death, ReaderProcess, ReaderProcesses, Reading
from tools.core.storage.db import AMONG, Database, Reader, Tx
from tools.core.text.i18n import tr

T = TypeVar("T")

MOST_ATTEMPTS = 2


class SetAside(Failure):
    def __init__(self) -> None:
        super().__init__(Code.INVALID, tr("It takes too much time or memory to read, so I have set it aside."))


class _Pool:
    """Hands out processes in the order of asking, the last used one first."""

    def __init__(self, processes: Sequence[ReaderProcess]) -> None:
        self._free = list(processes)
        self._turns = asyncio.Semaphore(len(processes))

    async def read(self, readings: Sequence[Reading[T]]) -> list[T | Failure | Death]:
        async with self._turns:
            process = self._free.pop()
            try:
                return await process.read(readings)
            finally:
                self._free.append(process)


class SafeReader:
    def __init__(self, db: Database, processes: ReaderProcesses) -> None:
        self._db = db
        self._prompt = _Pool(processes.prompt)
        self._bulk = _Pool(processes.bulk)
        # The attempts that are counted and have not ended. They are no sign of a crash.
        self._under_way: Counter[str] = Counter()
        # After that, a newer version or a less busy machine gets its chance.
        self.feature = Feature(retention=[Retention(7, _forget_attempts)])

    async def read(self, call: "partial[T]", content: bytes) -> T:
        """Make the call in the reader process. `content` is the outside bytes among its arguments."""
        [answer] = await self.read_each([Reading(call, content)])
        if isinstance(answer, Failure):
            raise answer
        return answer

    async def read_each(self, readings: Sequence[Reading[T]], *, bulk: bool = False) -> list[T | Failure]:
        """One bad input costs only itself. It raises only if there is no reader."""
        pool = self._bulk if bulk else self._prompt
        answers: dict[int, T | Failure] = {}
        while waiting := {n: reading for n, reading in enumerate(readings) if n not in answers}:
            answers |= await self._read_some(pool, waiting)
        return [answers[number] for number in range(len(readings))]

    async def _warm_up_for_a_suspect(self, pool: _Pool, readings: Sequence[Reading[T]]) -> None:
        """Starting a reader and its imports can take seconds, and a second crash meanwhile is not the input's doing."""
        attempts = await _attempts(self._db.read, [reading.key for reading in readings]) - self._under_way
        if suspect := next((reading for reading in readings if 0 < attempts[reading.key] < MOST_ATTEMPTS), None):
            await pool.read([Reading(partial(callable, suspect.call.func), b"")])

    async def _read_some(self, pool: _Pool, waiting: dict[int, Reading[T]]) -> dict[int, T | Failure]:
        await self._warm_up_for_a_suspect(pool, list(waiting.values()))
        async with self._db.write() as tx:
            attempts = await _attempts(tx, [reading.key for reading in waiting.values()]) - self._under_way
            if hopeless := [n for n, reading in waiting.items() if attempts[reading.key] >= MOST_ATTEMPTS]:
                return {number: SetAside() for number in hopeless}
            # One that was under way at a crash is read alone, so that a second crash blames no other.
            suspects = [number for number, reading in waiting.items() if reading.key in attempts]
            numbers = suspects[:1] or list(waiting)
            keys = {waiting[number].key for number in numbers}
            await _count(tx, keys, 1)
        self._under_way += Counter(keys)
        answers: dict[int, T | Failure] = {}
        deaths: dict[str, Death] = {}
        try:
            outcomes = await pool.read([waiting[number] for number in numbers])
            for number, outcome in zip(numbers, outcomes, strict=False):
                if isinstance(outcome, Death):
                    deaths[waiting[number].key] = outcome
                else:
                    answers[number] = outcome
        finally:
            await self._end(keys, [waiting[number].key for number in answers], deaths)
        return answers

    async def _end(self, keys: set[str], read: Sequence[str], deaths: Mapping[str, Death]) -> None:
        """Only a death counts. A stop that was asked for does not."""
        try:
            async with self._db.write() as tx:
                await _count(tx, keys - deaths.keys(), -1)
                await _count(tx, {key for key, death in deaths.items() if death == Death.OVER_LIMIT}, MOST_ATTEMPTS)
                await tx.run(f"DELETE FROM reader_attempts WHERE attempts <= 0 OR key {AMONG}", read)
        finally:
            self._under_way -= Counter(keys)


async def _attempts(db: Reader, keys: Sequence[str]) -> Counter[str]:
    rows = await db.all(f"SELECT key, attempts FROM reader_attempts WHERE key {AMONG}", keys)
    return Counter({row["key"]: row["attempts"] for row in rows})


async def _count(tx: Tx, keys: set[str], change: int) -> None:
    if not keys:
        return
    sql = (
        "INSERT INTO reader_attempts SELECT value, ?1, ?2 FROM json_each(?3) WHERE true"
        " ON CONFLICT DO UPDATE SET attempts = attempts + ?1, at = ?2"
    )
    await tx.run(sql, change, tx.now, keys)


async def _forget_attempts(tx: Tx, before: datetime) -> None:
    await tx.run("DELETE FROM reader_attempts WHERE at <= ?", before)
