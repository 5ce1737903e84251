"""The one way to parse outside bytes. An attempt is committed first, so no input can stall every start."""

import asyncio
import json
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import TypeVar

from tools.core.errors import Code, Failure
from tools.core.feature import Feature, Retention
from tools.core.reader.process import Death, ReaderProcess, ReaderProcesses, Reading
from tools.core.storage.db import Database, Tx
from tools.core.text.i18n import tr

T = TypeVar("T")

MOST_ATTEMPTS = 2
_AMONG = "key IN (SELECT value FROM json_each(?))"


class SetAside(Failure):
    def __init__(self) -> None:
        super().__init__(Code.INVALID, tr("It takes too much time or memory to read, so I have set it aside."))


class SafeReader:
    def __init__(self, db: Database, processes: ReaderProcesses) -> None:
        self._db = db
        self._processes = processes
        self._turns = {processes.prompt: asyncio.Lock(), processes.bulk: asyncio.Lock()}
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
        process = self._processes.bulk if bulk else self._processes.prompt
        answers: dict[int, T | Failure] = {}
        while waiting := {n: reading for n, reading in enumerate(readings) if n not in answers}:
            async with self._turns[process]:
                answers |= await self._read_some(process, waiting)
        return [answers[number] for number in range(len(readings))]

    async def _read_some(self, process: ReaderProcess, waiting: dict[int, Reading[T]]) -> dict[int, T | Failure]:
        async with self._db.write() as tx:
            attempts = await _attempts(tx, [reading.key for reading in waiting.values()])
            if hopeless := [n for n, reading in waiting.items() if attempts.get(reading.key, 0) >= MOST_ATTEMPTS]:
                return {number: SetAside() for number in hopeless}
            # One that was under way at a crash is read alone, so that a second crash blames no other.
            suspects = [number for number, reading in waiting.items() if reading.key in attempts]
            numbers = suspects[:1] or list(waiting)
            keys = {waiting[number].key for number in numbers}
            await _count(tx, keys, 1)

        answers: dict[int, T | Failure] = {}
        fatal: set[str] = set()
        try:
            outcomes = await process.read([waiting[number] for number in numbers])
            for number, outcome in zip(numbers, outcomes, strict=False):
                if isinstance(outcome, Death):
                    fatal.add(waiting[number].key)
                else:
                    answers[number] = outcome
        finally:
            async with self._db.write() as tx:
                # Only a death counts. A stop that was asked for does not.
                await _count(tx, keys - fatal, -1)
                if fatal and outcomes[-1] == Death.OVER_LIMIT:
                    await _count(tx, fatal, MOST_ATTEMPTS)
                read = [waiting[number].key for number in answers]
                await tx.run(f"DELETE FROM reader_attempts WHERE attempts <= 0 OR {_AMONG}", json.dumps(read))
        return answers


async def _attempts(tx: Tx, keys: Sequence[str]) -> dict[str, int]:
    rows = await tx.all(f"SELECT key, attempts FROM reader_attempts WHERE {_AMONG}", json.dumps(keys))
    return {row["key"]: row["attempts"] for row in rows}


async def _count(tx: Tx, keys: set[str], change: int) -> None:
    sql = (
        "INSERT INTO reader_attempts SELECT value, ?1, ?2 FROM json_each(?3) WHERE true"
        " ON CONFLICT DO UPDATE SET attempts = attempts + ?1, at = ?2"
    )
    await tx.run(sql, change, tx.now, json.dumps(list(keys)))


async def _forget_attempts(tx: Tx, before: datetime) -> None:
    await tx.run("DELETE FROM reader_attempts WHERE at <= ?", before)
