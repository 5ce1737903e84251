"""The reader process: what it survives, and what it sets aside."""

import asyncio
import os
import re
import signal
import time
from contextlib import closing
from functools import partial

import pytest

from tests.fakes.clock import FakeClock
from tests.world import START, until
from tools.core.errors import Failure
from tools.core.reader import process
from tools.core.reader.process import ReaderProcesses, Reading
from tools.core.reader.safe_reader import SafeReader, SetAside
from tools.core.storage.db import open_database

ENDLESS = partial(re.match, r"(a+)+b", "a" * 60)


@pytest.fixture
async def db(tmp_path):
    async with open_database(tmp_path / "a.db", FakeClock(START)) as db:
        yield db


@pytest.fixture
def reader(db):
    with closing(ReaderProcesses({})) as processes:
        yield SafeReader(db, processes)


def length(content):
    return Reading(partial(len, content), content)


async def pid(reader):
    return await reader.read(partial(os.getpid), b"")


def is_running(number):
    try:
        os.kill(number, 0)
    except ProcessLookupError:
        return False
    return True


@pytest.mark.parametrize(
    "call",
    [ENDLESS, partial(bytearray, 2**31), partial(signal.raise_signal, signal.SIGKILL), partial(time.sleep, 60)],
    ids=["time", "memory", "killed", "hung"],
)
async def test_bad_input_costs_only_itself_and_is_not_read_again(reader, call):
    bad = Reading(call, b"bad", cpu_seconds=0.1)
    first, answer, last = await reader.read_each([length(b"a"), bad, length(b"ccc")])
    assert (first, type(answer), last) == (1, SetAside, 3)
    before = await pid(reader)
    assert isinstance((await reader.read_each([bad]))[0], SetAside) and await pid(reader) == before


async def test_after_a_crash_of_the_whole_program_only_the_second_counts(db, reader):
    once, twice = length(b"once"), length(b"twice")
    async with db.write() as tx:
        await tx.run_many("INSERT INTO reader_attempts VALUES (?, ?, 0)", [(once.key, 1), (twice.key, 2)])
    read, set_aside = await reader.read_each([once, twice])
    assert read == 4 and isinstance(set_aside, SetAside)
    assert await db.read.value("SELECT count(*) FROM reader_attempts") == 1


async def test_a_second_attempt_is_not_counted_while_the_reader_is_still_starting(db, reader, monkeypatch):
    suspect = length(b"once")
    async with db.write() as tx:
        await tx.run("INSERT INTO reader_attempts VALUES (?, 1, 0)", suspect.key)
    read = process.ReaderProcess.read
    counted = []

    async def watched(self, readings):
        counted.append(await db.read.value("SELECT attempts FROM reader_attempts"))
        return await read(self, readings)

    monkeypatch.setattr(process.ReaderProcess, "read", watched)
    assert await reader.read_each([suspect]) == [4]
    assert counted == [1, 2]


async def test_attempt_is_committed_first_and_a_stop_ends_the_process_without_blame(db, reader):
    before = await pid(reader)
    reading = asyncio.create_task(reader.read(ENDLESS, b"slow"))
    while not await db.read.value("SELECT attempts FROM reader_attempts"):
        await asyncio.sleep(0.01)
    await asyncio.sleep(0.05)
    reading.cancel()
    await asyncio.wait([reading])
    await until(lambda: not is_running(before))
    assert await db.read.all("SELECT * FROM reader_attempts") == [] and await pid(reader) != before


async def test_it_has_none_of_our_settings_and_ends_when_idle(reader, monkeypatch):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", "dummy")
    monkeypatch.setattr(process, "IDLE_SECONDS", 0.05)
    assert await reader.read(partial(os.getenv, "TELEGRAM_BOT_TOKEN"), b"") is None
    idle = await pid(reader)
    await until(lambda: not is_running(idle))


async def test_error_does_not_quote_the_input(reader, caplog):
    with pytest.raises(Failure) as raised:
        await reader.read(partial(int, "canary"), b"canary")
    assert "ValueError" in caplog.text and "canary" not in caplog.text + raised.value.message
