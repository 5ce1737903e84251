"""What a day costs when the owner says nothing."""

from pathlib import Path

from scripts.benchmarks.measure import report
from tests.world import World


async def measure(folder: Path) -> list[bool]:
    """A whole day on the fake clock, with Google linked, an event alert and a reminder."""
    async with World(folder) as world:
        world.link_google()
        world.google.add("Board", "2027-01-11T15:00", "2027-01-11T16:00")
        await world.start()
        await world.send("/remind every day 12:00 lunch")
        await world.live(days=1)
        calls, sent = len(world.model.log), len(world.chat) - 1
    return [report("idle day", f"{calls} model calls, {sent} messages sent", "no model call", calls == 0 and sent == 2)]
