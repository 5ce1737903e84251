"""A week's agenda from a large calendar."""

import random
import time
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

from scripts.benchmarks.measure import report
from tests.world import START, World, ics, until
from tools.core.actions.dispatcher import Call
from tools.core.caller import Caller, Origin

READS = 30


def calendar_of(size: int) -> str:
    """Events over five years around now. One in twenty is a series, and one series in five never ends."""
    chance, events = random.Random(1), []
    rules = ["WEEKLY;COUNT=10", "WEEKLY;BYDAY=MO,TH;COUNT=30", "DAILY;COUNT=5", "MONTHLY;COUNT=12"]
    for number in range(size):
        start = datetime(2023, 1, 1, 8) + timedelta(days=chance.randrange(5 * 365), minutes=30 * chance.randrange(20))
        lines = [f"UID:{number}", f"SUMMARY:Meeting {number}", f"DTSTART;TZID=Europe/Berlin:{start:%Y%m%dT%H%M%S}"]
        lines += ["DURATION:PT1H", "LOCATION:Room 2", f"DESCRIPTION:{'Notes. ' * 30}"]
        if number % 20 == 0:
            lines.append(f"RRULE:FREQ={chance.choice(rules if number % 100 else ['WEEKLY', 'MONTHLY', 'YEARLY'])}")
        events.append("\n".join(lines))
    return ics(*events)


async def time_for_a_week(folder: Path, size: int) -> float:
    """The whole `calendar_list` call, with its check of the files for changes."""
    async with World(folder / str(size)) as world:
        world.without("GOOGLE_CLIENT_ID", "GOOGLE_CLIENT_SECRET")
        await world.start()
        world.write_calendar("all.ics", calendar_of(size))
        began, caller = time.perf_counter(), Caller(Origin.CHAT, "bench", START)
        call = Call("calendar_list", {"from": "2027-01-11", "to": "2027-01-18"}, "")
        while "status" in await world.app.dispatcher.call(caller, call):
            pass
        print(f"     first reading of {size:,} events: {time.perf_counter() - began:.1f} s")
        await until(world.app.settled)
        times = []
        for _ in range(READS):
            began = time.perf_counter()
            assert (await world.app.dispatcher.call(caller, call))["items"]
            times.append(time.perf_counter() - began)
    return median(times) * 1000


async def measure(folder: Path) -> list[bool]:
    small, large = await time_for_a_week(folder, 5000), await time_for_a_week(folder, 50_000)
    return [
        report("a week from 5,000 events", f"{small:.1f} ms", "50 ms", small < 50),
        report("a week from 50,000 events", f"{large:.1f} ms, {large / small:.1f}x", "10x", large <= 10 * small),
    ]
