import asyncio
import sqlite3
from contextlib import closing

import pytest

from tools.core.errors import StartError
from tools.core.storage import app_state
from tools.core.storage.db import open_database
from tools.core.time.clock import SystemClock


@pytest.fixture
async def db(tmp_path):
    async with open_database(tmp_path / "db", SystemClock()) as opened:
        yield opened


async def test_tasks_neither_commit_nor_roll_back_each_others_work(db):
    async def write(number):
        async with db.write() as tx:
            await app_state.put(tx, str(number), "x")
            await asyncio.sleep(0)
            if number % 2:
                raise ValueError

    await asyncio.gather(*map(write, range(10)), return_exceptions=True)
    assert [name for (name,) in await db.read.all("SELECT name FROM marks ORDER BY name")] == list("02468")


async def test_cancelled_write_leaves_nothing_and_frees_the_writer(db):
    inside = asyncio.Event()

    async def write():
        async with db.write() as tx:
            await app_state.put(tx, "half", "x")
            inside.set()
            await asyncio.Event().wait()

    task = asyncio.create_task(write())
    await inside.wait()
    task.cancel()
    async with db.write() as tx:
        assert await app_state.get(tx, "half") is None and await tx.value("PRAGMA synchronous") == 2


async def test_reader_cannot_write(db):
    with pytest.raises(sqlite3.OperationalError, match="readonly"):
        await db.read.all("DELETE FROM marks")


async def test_newer_database_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db")) as newer:
        newer.execute("PRAGMA user_version = 999")
    with pytest.raises(StartError, match="newer"):
        async with open_database(tmp_path / "db", SystemClock()):
            pass


async def test_damaged_database_is_one_line(tmp_path):
    (tmp_path / "db").write_bytes(b"junk" * 999)
    with pytest.raises(StartError, match="not a database"):
        async with open_database(tmp_path / "db", SystemClock()):
            pass


async def test_every_reference_has_an_index_so_that_pruning_is_linear(world):
    """An account is never pruned."""
    references = (
        "SELECT name, [from] FROM sqlite_master, pragma_foreign_key_list(name) WHERE sqlite_master.type = 'table'"
    )
    plans = {
        (table, column): world.sql(f"EXPLAIN QUERY PLAN SELECT * FROM {table} WHERE {column} = 1")[0][-1]
        for table, column in world.sql(references)
    }
    assert {reference for reference, plan in plans.items() if plan.startswith("SCAN")} == {("mail_places", "account")}
