"""Whole `mail_search` calls on a large mirror."""

import asyncio
import random
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from statistics import median, quantiles

from scripts.benchmarks import post
from scripts.benchmarks.measure import report
from tests.world import BERLIN, START, World
from tools.core.actions.dispatcher import Call
from tools.core.caller import Caller, Origin
from tools.core.storage.db import Database
from tools.mail.mirror import ingest, places
from tools.mail.provider import Fetched, Folder, Place
from tools.mail.triage import senders

MESSAGES, BATCH, ROUNDS = 100_000, 500, 30
# Each has an account of this number, counted from 1.
MAILBOXES = (post.OWNER, "me@work.example", "me@club.example")


def prepared(number: int) -> ingest.Prepared:
    """Without the HTML and the files, which are not stored. All lie in the mirror's window."""
    folder = Folder.SENT if number % 25 == 22 else Folder.ARCHIVE if number % 3 else Folder.INBOX
    place = Place(f"{number:x}", folder, number % 7 == 0, False)
    at = START - timedelta(days=29) * (1 - number / MESSAGES)
    # Each run of 50 has its threads to itself, and goes to one mailbox.
    steps = ingest.Ingest(MAILBOXES[number // 50 % len(MAILBOXES)], "mx.google.com", BERLIN, rules_suffice=True)
    return steps.prepare(Fetched(place, at, post.message(number, text_only=True)))


async def fill(db: Database, messages: int = MESSAGES) -> None:
    """Through the real ingest."""
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        everything = pool.map(prepared, range(messages), chunksize=BATCH)
        while mails := await asyncio.to_thread(list, islice(everything, BATCH)):
            async with db.write() as tx:
                keys = await ingest.keep(tx, mails, quiet={mail.place.ref for mail in mails})
                for mail, key in zip(mails, keys, strict=True):
                    await places.Places(MAILBOXES.index(mail.account) + 1).put(tx, mail.place, key)
                await places.sum_up(tx, keys)
                await senders.rank(tx, keys)
                # As if a listing had given them. Each sync names those that a search found.
                await tx.run("UPDATE mail_places SET found_at = NULL WHERE found_at IS NOT NULL")
                await tx.run("UPDATE mail SET doubt = '' WHERE doubt IS NULL")


def searches(chance: random.Random) -> dict[str, dict[str, object]]:
    common, usual, rare = (chance.choice(post.WORDS[low:high]) for low, high in ((0, 50), (50, 2000), (2000, None)))
    return {
        "newest": {},
        "common word": {"query": common},
        "rare word": {"query": rare},
        "two words": {"query": f"{common} {usual}"},
        "three words": {"query": f"{common} {usual} {rare}"},
        "no match": {"query": f"{rare}x"},
        "Japanese": {"query": "東京"},
        "sender": {"from": post.address(chance.randrange(500))},
        "word, unread": {"query": usual, "unread": True, "folder": "inbox"},
        "one mailbox": {"query": usual, "account": chance.choice(MAILBOXES)},
        "needs reply": {"kind": "needs_reply"},
    }


async def time_searches(world: World) -> list[bool]:
    chance, caller, times = random.Random(1), Caller(Origin.CHAT, "bench", START), {}
    for _ in range(ROUNDS):
        for name, arguments in searches(chance).items():
            began = time.perf_counter()
            result = await world.app.dispatcher.call(caller, Call("mail_search", arguments, ""))
            times.setdefault(name, []).append((time.perf_counter() - began) * 1000)
            assert result["ok"] and "status" not in result, result
            assert result["items"] or name in ("three words", "no match"), arguments
    for name, each in times.items():
        print(f"     {name}: median {median(each):.1f} ms, worst {max(each):.1f} ms")
    everything = [one for each in times.values() for one in each]
    p95 = quantiles(everything, n=20)[-1]
    figure = f"p95 {p95:.1f} ms, median {median(everything):.1f} ms"
    return [report(f"search in {MESSAGES:,} messages of {len(MAILBOXES)} mailboxes", figure, "p95 50 ms", p95 < 50)]


async def start(world: World, **settings: str) -> None:
    world.link_gmail()
    world.gmail.quota = None
    for address in MAILBOXES[1:]:
        world.add_gmail(address)
    await world.start(MAIL_TRIAGE="rules", **settings)


async def measure(folder: Path) -> list[bool]:
    async with World(folder) as world:
        await start(world)
        await fill(world.app.db)
        return await time_searches(world)
