"""Replies, starts, reminders, memory and the prompt's size, beside a bare bot."""

import asyncio
import json
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path
from statistics import median

from scripts.benchmarks.measure import report
from tests.fakes.anthropic import say
from tests.letters import letter
from tests.world import Process, ics

STARTS, WARM_UP, MESSAGES, COMPARED, REMINDERS, MAILS = 5, 5, 1000, 200, 10, 50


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
    bot.model.requests[1:] = []
    return time.perf_counter() - began


async def lateness(bot: Process, number: int) -> float:
    await time_to_reply(bot, f"/remind 0.03m ping {number}.")
    [(due,)] = bot.sql("SELECT next_at FROM reminders WHERE text = ?", f"ping {number}.")
    return (await bot.hear(f"⏰ ping {number}.")).at - due


async def resident(bot: Process) -> float:
    """In MiB."""
    await asyncio.sleep(3)
    return (
        int(await asyncio.to_thread(subprocess.check_output, ["ps", "-o", "rss=", "-p", str(bot.process.pid)])) / 1024
    )


def connect_everything(bot: Process) -> None:
    bot.link_google()
    bot.link_gmail()
    bot.gmail.quota = None
    for address in ("me@work.example", "me@club.example"):
        bot.add_gmail(address)
    bot.google.add("Board", "2027-01-11T15:00", "2027-01-11T16:00", recurrence=["RRULE:FREQ=WEEKLY"])
    bot.write_calendar("home.ics", ics("UID:1\nSUMMARY:Bins\nDTSTART;VALUE=DATE:20270112\nRRULE:FREQ=WEEKLY"))


async def measure(folder: Path) -> list[bool]:
    """Both bots run as processes and take turns, so that the machine's noise hits them alike."""
    async with Process(Path(tempfile.mkdtemp(dir=folder))) as ours, Process(Path(tempfile.mkdtemp(dir=folder))) as bare:
        bots = ours, bare
        bare.command = (sys.executable, str(Path(__file__).with_name("bare_bot.py")))
        connect_everything(ours)
        for bot in bots:
            bot.model.otherwise, bot.model.checks = say("Noted, thank you."), False
        polls = [[await time_to_first_poll(bot) for bot in bots] for _ in range(STARTS)]
        for number, mailbox in zip(range(MAILS), cycle([ours.gmail, *ours.gmail.others.values()])):
            news = letter(f"News {number}", "Hello. " * 300, html="<p>Hello.</p>" * 300)
            ours.arrives(news, into=mailbox, hours=1)
        for text in ("/start", "/inbox", "/week"):
            await time_to_reply(ours, text)
            await asyncio.sleep(3)
        [await time_to_reply(bot, "Hello") for _ in range(WARM_UP) for bot in bots]
        our_idle, bare_idle = [await resident(bot) for bot in bots]
        replies, sizes = [], []
        for number in range(1, MESSAGES + 1):
            replies.append([1000 * await time_to_reply(bot, f"Message {number}") for bot in bots])
            sizes += [await resident(ours)] if number in (MESSAGES // 2, MESSAGES) else []
        late = [await lateness(ours, number) * 1000 for number in range(REMINDERS)]
        prompt = [ours.model.requests[0][part] for part in ("system", "tools")]
    our_poll, bare_poll = map(median, zip(*polls, strict=True))
    first, last = ([*map(median, zip(*some, strict=True))] for some in (replies[:COMPARED], replies[-COMPARED:]))
    ratio, later, memory = first[0] / first[1], last[0] / last[1], our_idle / bare_idle
    size = len(json.dumps(prompt, ensure_ascii=False, separators=(",", ":")).encode())
    return [
        report("message to reply", f"{first[0]:.1f} ms, bare {first[1]:.1f} ms, {ratio:.2f}x", "3x", ratio <= 3),
        report(f"at turn {MESSAGES:,}", f"{last[0]:.1f} ms, {later:.2f}x", "within 10% of that", later <= 1.1 * ratio),
        report("first poll", f"{our_poll:.2f} s, bare {bare_poll:.2f} s", "sooner", our_poll < bare_poll),
        report(
            "reminder lateness", f"median {median(late):.0f} ms, worst {max(late):.0f} ms", "100 ms", max(late) < 100
        ),
        report("idle memory", f"{our_idle:.0f} MiB, bare {bare_idle:.0f} MiB, {memory:.2f}x", "1.4x", memory <= 1.4),
        report(
            "memory at half and all turns",
            f"{sizes[0]:.0f}, {sizes[1]:.0f} MiB",
            "within 2%",
            sizes[1] <= 1.02 * sizes[0],
        ),
        report("prompt and tools", f"{size / 1000:.1f} KB", "18 KB", size < 18_000),
    ]
