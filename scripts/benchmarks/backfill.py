"""The real program loading a month of mail from a real Dovecot: its rate, its memory, and the chat meanwhile."""

import asyncio
import os
import random
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from scripts.benchmarks import post
from scripts.benchmarks.measure import report
from tests.fakes.anthropic import say
from tests.fakes.dovecot import running_dovecot
from tests.fakes.mail_servers import ImapAccount, account_on
from tests.world import Process, until

MESSAGES, WARM_UP, REPLIES = 10_000, 2000, 100


def deliver(account: ImapAccount) -> float:
    """Returns their mean size."""
    account.app.select_folder("INBOX")
    inbox, size = account.dovecot.home / "mail" / account.login.username / "Maildir" / "INBOX" / "cur", 0
    for number in range(MESSAGES):
        file, at = inbox / f"{number}:2,S", time.time() - 29 * 86_400 * (1 - number / MESSAGES)
        size += file.write_bytes(post.message(number))
        os.utime(file, (at, at))
        account.dovecot.give(file)
    return size / MESSAGES


def loaded(bot: Process) -> int:
    return bot.sql("SELECT count(mail) FROM mail_places")[0][0]


async def once_loaded(bot: Process, count: int) -> tuple[int, float, float, float]:
    """How many are loaded by then, the time, the program's CPU seconds and its resident megabytes."""
    async with asyncio.timeout(600):
        while (done := loaded(bot)) < count:
            await asyncio.sleep(0.25)
    stat = Path(f"/proc/{bot.process.pid}/stat").read_text().rpartition(")")[2].split()
    cpu = (int(stat[11]) + int(stat[12])) / os.sysconf("SC_CLK_TCK")
    return done, time.perf_counter(), cpu, int(stat[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6


async def time_to_reply(bot: Process, number: int) -> float:
    """At an uneven moment, so that messages meet every stage of a batch."""
    await asyncio.sleep(random.uniform(0.03, 0.1))
    answer = f"Noted {number}."
    bot.model.otherwise, began = say(answer), time.time()
    bot.telegram.message(f"Message {number}")
    while not (said := bot.saying(answer)):
        bot.telegram.arrived.clear()
        await asyncio.wait_for(bot.telegram.arrived.wait(), 60)
    return (said[0].at - began) * 1000


async def chat_meanwhile(bot: Process, twin: Process) -> bool:
    """The twin has no mailbox. They take turns, so that the machine's noise hits them alike."""
    times = [[await time_to_reply(each, number) for each in (bot, twin)] for number in range(REPLIES + 5)]
    assert loaded(bot) < MESSAGES, "the backfill ended too soon"
    during, without = zip(*times[5:], strict=True)
    busy, calm = (f"{median(each):.1f} ms (p95 {quantiles(each, n=20)[-1]:.1f})" for each in (during, without))
    ratio = median(during) / median(without)
    return report("reply in a backfill", f"{busy}, without mail {calm}, {ratio:.2f}x", "1.3x", ratio <= 1.3)


async def rate_and_memory(bot: Process, size: float) -> list[bool]:
    first, last = await once_loaded(bot, WARM_UP), await once_loaded(bot, MESSAGES)
    count, seconds, cpu, growth = (end - start for start, end in zip(first, last, strict=True))
    speed = (
        f"{count / seconds:.0f} a second of {size / 1000:.0f} kB, {cpu / count * 1000:.1f} ms each outside the reader"
    )
    memory = f"{first[3]:.0f} MB at {first[0]:,} messages, {last[3]:.0f} MB at {last[0]:,}"
    return [
        report("mail ingest", speed, "200 a second", count / seconds >= 200),
        report("memory in a backfill", memory, "10% more", growth <= first[3] / 10),
    ]


async def measure(folder: Path) -> list[bool]:
    with running_dovecot() as dovecot, account_on(dovecot) as account:
        size = deliver(account)
        async with Process(Path(tempfile.mkdtemp(dir=folder))) as bot, Process(folder) as twin:
            bot.use_imap(account)
            for each in (twin, bot):
                each.settings["MAIL_TRIAGE"], each.model.checks = "rules", False
                await each.start()
            await until(lambda: loaded(bot))
            return [await chat_meanwhile(bot, twin), *await rate_and_memory(bot, size)]
