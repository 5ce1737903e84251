"""What the simulated week of tests/week.py would cost. No model is run, so tokens are estimated from sizes."""

import json
from pathlib import Path

from scripts.benchmarks.measure import report
from tests.week import DAYS, Week
from tests.world import World

BYTES_A_TOKEN = 3.5
THINKING = 100
LEAST_CACHED = 512
LIFETIMES = {"5m": 300, "1h": 3600}
TARGET = 0.18


def tokens(value: object) -> int:
    return round(len(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()) / BYTES_A_TOKEN)


class Meter:
    """The provider's cache: a prefix that ends at a breakpoint lasts for a while after its last use."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._until: dict[int, float] = {}

    def __call__(self, body: dict, step) -> dict:
        now = self._world.clock.now().timestamp()
        pieces = [[body.get("tools"), body["system"]], *body["messages"]]
        marks = {0: body["system"][-1].get("cache_control"), len(pieces) - 1: body.get("cache_control")}
        ends, key, size = [], 0, 0
        for piece in pieces:
            key, size = hash((key, json.dumps(piece))), size + tokens(piece)
            ends.append((key, size))
        read = done = max((size for key, size in ends if self._until.get(key, 0) > now), default=0)
        written = dict.fromkeys(LIFETIMES, 0)
        for place, mark in marks.items():
            key, end = ends[place]
            if mark and end >= LEAST_CACHED:
                self._until[key] = now + LIFETIMES[lifetime := mark.get("ttl", "5m")]
                written[lifetime], done = written[lifetime] + max(end - done, 0), max(end, done)
        return {
            "input_tokens": size - done,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": done - read,
            "cache_creation": {f"ephemeral_{lifetime}_input_tokens": n for lifetime, n in written.items()},
            "output_tokens": tokens([step.text, step.calls]) + THINKING,
        }


async def measure(folder: Path) -> list[bool]:
    async with World(folder) as world:
        world.model.meter, week = Meter(world), Week(world)
        got, expected = await week.live_through()
        calls = world.sql("SELECT coalesce(share, 'chat'), usd FROM spend")
    for share in sorted({share for share, _ in calls}):
        costs = [usd for each, usd in calls if each == share]
        print(f"     {share}: {len(costs)} calls, {100 * sum(costs) / DAYS:.1f} cents a day")
    daily = sum(usd for _, usd in calls) / DAYS
    figure = f"{week.turns} turns, {week.mails} mails, {len(calls)} model calls, about {100 * daily:.1f} cents a day"
    return [report("a week", figure, f"{100 * TARGET:.0f} cents", got == expected and daily <= TARGET)]
