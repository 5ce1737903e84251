"""The notice of a long downtime depends on polls, and not on messages."""

from datetime import timedelta

from bot.telegram.downtime import Heartbeat
from tools.core.storage.db import open_database


async def test_quiet_days_are_no_downtime_but_a_day_without_a_poll_is(unstarted, tmp_path):
    clock = unstarted.clock
    async with open_database(tmp_path / "beats.db", clock) as db:
        heartbeat = Heartbeat(db)

        async def notices_after(**span):
            clock.set(clock.now() + timedelta(**span))
            await heartbeat.beat()
            return (await db.read.one("SELECT count(*) FROM outbox"))[0]

        assert {await notices_after(minutes=10) for _ in range(300)} == {0}
        assert await notices_after(hours=25) == 1
