"""Replies, starts and reminders, beside a bare bot."""

import asyncio
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from scripts.benchmarks.measure import report
from tests.fakes.anthropic import say
from tests.world import Process

STARTS, MESSAGES, REMINDERS = 5, 200, 10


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


async def measure(folder: Path) -> list[bool]:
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
