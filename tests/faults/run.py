"""A fault run on the real program: `python -m tests.faults.run [COUNT] [SEED]`.

The seed fixes the errands and each stream of faults. How they interleave is up to the machine, so runs differ.
"""

import argparse
import asyncio
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random

from tests.faults import verdict
from tests.faults.owner import WORK, Owner
from tests.faults.storm import KINDS, SERVICES, Storm
from tests.world import Process, until

# With no new fault for this long, the program is stuck. It also has this long to catch up at the end.
PATIENCE = 180


async def weather(real, count, seed, *, endless_hangs=True):
    """Work until `count` faults have struck, among them a kill and one of each service, and then let it catch up."""
    real.link_google()
    real.link_gmail()
    real.gmail.quota = None
    real.work = real.add_gmail(WORK)
    real.settings |= {"TIMEZONE": "UTC", "DAILY_BUDGET_USD": "1000"}
    await real.start()
    await until(lambda: len(real.saying("Mail is ready")) == 2)
    for address in (real.gmail.address, WORK):
        real.telegram.message(f"/mail_access send {address}")
        await real.hear(f"{address}\nMail access is “send”")
    owner = Owner(real, Random(f"{seed} errands"))
    storm = Storm(real, owner, seed, endless_hangs=endless_hangs)
    tasks = [asyncio.create_task(owner.work()), asyncio.create_task(storm.rage())]
    struck, struck_at = 0, time.monotonic()
    while struck < count or not _has_met_everything(real, owner, storm):
        if (await asyncio.wait(tasks, timeout=0.05))[0] or time.monotonic() - struck_at > PATIENCE:
            break
        if storm.struck.total() > struck:
            struck, struck_at = storm.struck.total(), time.monotonic()
    for task in tasks:
        task.cancel()
    for ended in await asyncio.gather(*tasks, return_exceptions=True):
        if isinstance(ended, Exception):
            raise ended
    await storm.revive()
    await _catch_up(real, owner)
    stuck = [f"the run stalled after {struck} faults"] if struck < count else []
    return owner, storm, stuck + verdict.missing(real, owner) + verdict.wrong(real, owner, storm)


def _has_met_everything(real, owner, storm):
    """On a slow machine, a short run has its faults before it has its cards, or before one of them gets through."""
    has_cards = owner.approved and owner.cancelled and verdict.effects(real)
    return len({service for service, _ in storm.struck}) > len(SERVICES) and has_cards


async def _catch_up(real, owner):
    # It fetches new mail, which would otherwise take until the next poll.
    real.telegram.message("/inbox")
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline and (verdict.missing(real, owner) or _is_busy(real)):
        await asyncio.sleep(0.2)
        owner.read()


def _is_busy(real):
    """A wrong effect may be the last one, so the run also waits for work that it does not expect."""
    return real.telegram.updates or real.sql(
        "SELECT 1 FROM inbox WHERE state = 'waiting' UNION SELECT 1 FROM turns WHERE open"
        " UNION SELECT 1 FROM proposals WHERE state IN ('approved', 'running')"
        " UNION SELECT 1 FROM outbox WHERE state = 'waiting' AND NOT unasked"
    )


def _report(real, owner, storm):
    done, told = verdict.effects(real), verdict.receipts(real)
    ends = Counter((told.get(tag), done[tag]) for tag in owner.approved)
    print(f"{storm.struck.total()} faults, of which {storm.struck['process', 'kill -9']} kill -9")
    for service in SERVICES:
        print(f"  {service}: " + ", ".join(f"{storm.struck[service, kind]} × {kind}" for kind in KINDS[:-1]))
    print("Errands: " + ", ".join(f"{len(tags)} {kind}" for kind, tags in sorted(owner.asked.items())))
    print(f"  {len(owner.refused)} got no card because the provider was out, and the owner was told")
    print(f"Cards: {len(owner.approved)} approved, {len(owner.cancelled)} cancelled, {len(owner.left)} left open")
    print(f"  {ends['done', 1]} done once and reported done")
    print(f"  {ends['unknown', 0] + ends['unknown', 1]} reported unknown, of which {ends['unknown', 1]} were done")
    by_mailbox = Counter(mailbox.address for mailbox, _ in verdict.sent(real))
    print("Mail sent: " + ", ".join(f"{number} from {address}" for address, number in sorted(by_mailbox.items())))
    print(f"Chat messages: {len(real.telegram.originals)}, of which {verdict.repeats(real)} repeats")


async def main(count, seed):
    folder, began = Path(tempfile.mkdtemp(prefix="secretary-faults-")), time.monotonic()
    print(f"Seed {seed}. The log and the workspace are in {folder}, and stay there if a check fails.", flush=True)
    async with Process(folder) as real:
        owner, storm, problems = await weather(real, count, seed)
        _report(real, owner, storm)
        print(*problems, f"{len(problems)} problems, in {time.monotonic() - began:.0f} s", sep="\n")
    if not problems:
        shutil.rmtree(folder)
    return bool(problems)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/faults", description="Run the program through faults, on fakes.")
    parser.add_argument("count", metavar="COUNT", type=int, nargs="?", default=1000)
    parser.add_argument("seed", metavar="SEED", type=int, nargs="?", default=1)
    raise SystemExit(asyncio.run(main(**vars(parser.parse_args()))))
