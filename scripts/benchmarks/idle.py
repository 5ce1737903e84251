"""What a day costs when the owner says nothing."""

import re
from pathlib import Path

from scripts.benchmarks.measure import report
from tests.letters import letter
from tests.world import World, ics

MOST_MEGABYTES = 20


def written() -> int:
    """The bytes that this process has sent to the disk. The fakes write none."""
    return int(re.search(r"(?m)^write_bytes: (\d+)", Path("/proc/self/io").read_text())[1])


async def measure(folder: Path) -> list[bool]:
    """A whole day on the fake clock, with Google Calendar, a local calendar and Gmail, an alert and a reminder."""
    async with World(folder) as world:
        world.link_google()
        world.link_gmail()
        world.google.add("Board", "2027-01-11T15:00", "2027-01-11T16:00")
        world.write_calendar("own.ics", ics("UID:a\nSUMMARY:Holiday\nDTSTART;VALUE=DATE:20270301"))
        world.arrives(letter("Minutes"), hours=1)
        await world.start()
        await world.send("/remind every day 12:00 lunch")
        # The week's backup is made by then.
        await world.live(hours=1)
        calls, sent, before = len(world.model.log), len(world.chat), written()
        await world.live(days=1)
        calls, sent, megabytes = len(world.model.log) - calls, len(world.chat) - sent, (written() - before) / 1e6
    return [
        report("idle day", f"{calls} model calls, {sent} messages sent", "no model call", calls == 0 and sent == 2),
        report("idle day's writes", f"{megabytes:.1f} MB", f"{MOST_MEGABYTES} MB", 0 < megabytes < MOST_MEGABYTES),
    ]
