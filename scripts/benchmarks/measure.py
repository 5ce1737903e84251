"""Measures each speed target and says whether it is met. Exits with 1 if one is missed."""

import asyncio
import random
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

from tests.fakes.anthropic import say
from tests.world import START, Process, World, ics, until
from tools.core.dispatcher import Call
from tools.core.tool import Caller, Origin

STARTS, MESSAGES, REMINDERS, READS = 5, 200, 10, 30


def report(name: str, figure: str, target: str, met: bool) -> bool:
    print(f"{'ok  ' if met else 'MISS'} {name}: {figure} (target: {target})", flush=True)
    return met


async def time_to_first_poll(bot: Process) -> float:
    await bot.stop()
    bot.telegram.first_poll_at, began = None, time.perf_counter()
    await bot.start()
    return bot.telegram.first_poll_at - began


async def time_to_reply(bot: Process, text: str) -> float:
    await asyncio.sleep(0.03)  # So that the bot is waiting in its next poll.
    bot.telegram.arrived.clear()
    began = time.perf_counter()
    bot.telegram.message(text)
    await asyncio.wait_for(bot.telegram.arrived.wait(), 60)
    return time.perf_counter() - began


async def lateness(bot: Process, number: int) -> float:
    await time_to_reply(bot, f"/remind 0.03m ping {number}.")
    [(due,)] = bot.sql("SELECT next_at FROM reminders WHERE text = ?", f"ping {number}.")
    bot.telegram.arrived.clear()
    await asyncio.wait_for(bot.telegram.arrived.wait(), 60)
    return bot.last.at - due


async def chat(folder: Path) -> list[bool]:
    """Both bots run as processes and take turns, so that the machine's noise hits them alike."""
    async with Process(Path(tempfile.mkdtemp(dir=folder))) as ours, Process(Path(tempfile.mkdtemp(dir=folder))) as bare:
        bare.command = (sys.executable, str(Path(__file__).with_name("bare_bot.py")))
        ours.link_google()
        for bot in (ours, bare):
            bot.model.otherwise, bot.model.checks = say("Noted, thank you."), False
        polls = [[await time_to_first_poll(bot) for bot in (ours, bare)] for _ in range(STARTS)]
        replies = [[await time_to_reply(bot, f"Message {n}") for bot in (ours, bare)] for n in range(MESSAGES + 5)]
        late = [await lateness(ours, number) * 1000 for number in range(REMINDERS)]
    our_poll, bare_poll = (median(each) for each in zip(*polls, strict=True))
    our_reply, bare_reply = (median(each) * 1000 for each in zip(*replies[5:], strict=True))
    ratio = our_reply / bare_reply
    return [
        report("message to reply", f"{our_reply:.1f} ms, bare {bare_reply:.1f} ms, {ratio:.2f}x", "4x", ratio <= 4),
        report("first poll", f"{our_poll:.2f} s, bare {bare_poll:.2f} s", "sooner", our_poll < bare_poll),
        report(
            "reminder lateness", f"median {median(late):.0f} ms, worst {max(late):.0f} ms", "100 ms", max(late) < 100
        ),
    ]


async def idle(folder: Path) -> list[bool]:
    """A whole day on the fake clock, with Google linked, an event alert and a reminder."""
    async with World(folder) as world:
        world.link_google()
        world.google.add("Board", "2027-01-11T15:00", "2027-01-11T16:00")
        await world.start()
        await world.send("/remind every day 12:00 lunch")
        await world.live(days=1)
        calls, sent = len(world.model.log), len(world.chat) - 1
    return [report("idle day", f"{calls} model calls, {sent} messages sent", "no model call", calls == 0 and sent == 2)]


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


async def agenda(folder: Path) -> list[bool]:
    small, large = await time_for_a_week(folder, 5000), await time_for_a_week(folder, 50_000)
    return [
        report("a week from 5,000 events", f"{small:.1f} ms", "50 ms", small < 50),
        report("a week from 50,000 events", f"{large:.1f} ms, {large / small:.1f}x", "10x", large <= 10 * small),
    ]


async def main(names: list[str]) -> bool:
    parts, met = {"chat": chat, "idle": idle, "agenda": agenda}, []
    for name in names or parts:
        with tempfile.TemporaryDirectory() as folder:
            met += await parts[name](Path(folder))
    return all(met)


if __name__ == "__main__":
    sys.exit(not asyncio.run(main(sys.argv[1:])))
