"""What a small change to a large calendar costs, and what a sync costs that finds nothing new."""

import time
from collections.abc import Awaitable
from pathlib import Path

from aiohttp import web

from scripts.benchmarks.agenda import calendar_of
from scripts.benchmarks.measure import report
from tests.fakes.server import Server
from tests.world import World

EVENTS = 20_000
FEED_EVENTS = 2000
POLLS = 12
WEEK = {"from_": "2027-01-11", "to": "2027-01-18"}


class StampingFeed(Server):
    """Once `moves` is set, it writes a new DTSTAMP into every event at each request."""

    def __init__(self) -> None:
        super().__init__()
        self.calendar = calendar_of(FEED_EVENTS)
        self.moves = False

    async def handle(self, request: web.BaseRequest) -> web.Response:
        minute = len(self.log) if self.moves else 0
        stamp = f"DTSTAMP:20270101T00{minute:02}00Z"
        return web.Response(text=self.calendar.replace("END:VEVENT", f"{stamp}\r\nEND:VEVENT"))


async def whole_week(world: World) -> list[dict[str, str]]:
    """Asked until the copy is up to date."""
    while "status" in (result := await world.tool("calendar_list", **WEEK)):
        pass
    items: list[dict[str, str]] = result["items"]
    return items


async def seconds_for(work: Awaitable[object]) -> float:
    began = time.perf_counter()
    await work
    return time.perf_counter() - began


async def kilobytes_for(world: World, work: Awaitable[object]) -> float:
    """What is written to the database's log meanwhile. It must stay under the 4 MB at which the log starts over."""
    world.sql("PRAGMA wal_checkpoint(TRUNCATE)")
    await work
    return (world.workspace / ".secretary" / "secretary.db-wal").stat().st_size / 1000


async def one_changed_title(folder: Path) -> list[bool]:
    async with World(folder) as world:
        world.without("GOOGLE_CLIENT_ID", "GOOGLE_CLIENT_SECRET")
        await world.start()
        calendar = calendar_of(EVENTS)
        world.write_calendar("all.ics", calendar)
        first = await seconds_for(whole_week(world))
        title = (await whole_week(world))[0]["title"]
        world.write_calendar("all.ics", calendar.replace(f"SUMMARY:{title}\r\n", "SUMMARY:Changed\r\n"))
        again = await seconds_for(whole_week(world))
        event = (await whole_week(world))[0]
        assert event["title"] == "Changed"
        card = await world.card("calendar_update", id=event["id"], version=event["version"], title="Edited")
        edit = await seconds_for(world.tap(card, "Save"))
        assert (await whole_week(world))[0]["title"] == "Edited"
    return [
        report(
            f"one title changed in a file of {EVENTS:,} events",
            f"{again:.2f} s, {again / first:.0%} of the first reading's {first:.1f} s",
            "15%",
            again <= 0.15 * first,
        ),
        report("the same change by a card", f"{edit:.2f} s, {edit / first:.0%}", "40%", edit <= 0.4 * first),
    ]


async def polls(world: World, times: int) -> None:
    """Each makes the feed, Google and the local folder due once."""
    for _ in range(times):
        await world.jump(minutes=30)


async def moving_stamps(folder: Path) -> list[bool]:
    async with World(folder) as world, StampingFeed() as feed:
        world.link_google()
        await world.start(CALENDAR_FEEDS=f"{feed.url}/a.ics")
        title = (await whole_week(world))[0]["title"].removeprefix("<outside>").removesuffix("</outside>")
        [(size,)] = world.sql("SELECT sum(length(body)) / 1000 FROM calendar_events")
        reads = await kilobytes_for(world, whole_week(world))
        still = await kilobytes_for(world, polls(world, POLLS)) / POLLS
        feed.moves = True
        fetched = len(feed.log)
        stamped = await kilobytes_for(world, polls(world, POLLS)) / POLLS
        assert len(feed.log) == fetched + POLLS
        feed.calendar = feed.calendar.replace(f"SUMMARY:{title}\r\n", "SUMMARY:Changed\r\n")
        changed = await kilobytes_for(world, polls(world, 1))
        assert "Changed" in (await whole_week(world))[0]["title"]
    return [
        report("a read that finds nothing new", f"{reads:.0f} kB written", "none", reads == 0),
        report(
            f"a poll of all calendars, with a feed of {FEED_EVENTS:,} events whose stamps move",
            f"{stamped:.0f} kB written, {stamped / still:.2f}x of what it is when they stand still",
            "1.2x",
            stamped <= 1.2 * still,
        ),
        report(
            "the same with one title changed",
            f"{changed:.0f} kB, {changed / size:.0%} of the {size:,} kB that its events take",
            "20%",
            changed <= 0.2 * size,
        ),
    ]


async def measure(folder: Path) -> list[bool]:
    return [*await one_changed_title(folder / "file"), *await moving_stamps(folder / "feed")]
