"""Whole `mail_search` calls with search by meaning on. The query goes through the real model.

The stored vectors are synthetic, since a search's time does not depend on their values.
"""

import random
import time
from pathlib import Path
from statistics import median, quantiles

from scripts.benchmarks import post
from scripts.benchmarks.mail_search import MAILBOXES, fill, start
from scripts.benchmarks.measure import report
from tests.world import START, World
from tools.core.actions.dispatcher import Call
from tools.core.caller import Caller, Origin
from tools.core.meaning.embedder import DEFAULT_MODEL

MESSAGES = 50_000
DIMENSIONS = 384
ROUNDS = 20


def searches(chance: random.Random) -> dict[str, dict[str, object]]:
    word = chance.choice(post.WORDS[:2000])
    return {
        "one word": {"query": word},
        "a sentence": {"query": f"the mail about the broken heating and the {word}"},
        "unread in the inbox": {"query": word, "unread": True, "folder": "inbox"},
        "one mailbox": {"query": word, "account": chance.choice(MAILBOXES)},
    }


async def time_searches(world: World) -> list[bool]:
    chance = random.Random(1)
    caller = Caller(Origin.CHAT, "bench", START)
    began = time.perf_counter()
    await world.tool("mail_search", query="warm up")
    print(f"     the first search, which loads the model: {time.perf_counter() - began:.1f} s")
    times: dict[str, list[float]] = {}
    for _ in range(ROUNDS):
        for name, arguments in searches(chance).items():
            began = time.perf_counter()
            result = await world.app.dispatcher.call(caller, Call("mail_search", arguments, ""))
            times.setdefault(name, []).append((time.perf_counter() - began) * 1000)
            assert result["ok"] and "status" not in result, result
            assert any("match" in item for item in result["items"]), arguments
    for name, each in times.items():
        print(f"     {name}: median {median(each):.0f} ms, worst {max(each):.0f} ms")
    everything = [one for each in times.values() for one in each]
    p95 = quantiles(everything, n=20)[-1]
    figure = f"p95 {p95:.0f} ms, median {median(everything):.0f} ms"
    return [report(f"search by meaning in {MESSAGES:,} messages, synthetic vectors", figure, "p95 300 ms", p95 < 300)]


async def measure(folder: Path) -> list[bool]:
    async with World(folder) as world:
        await start(world, EMBEDDING_MODEL=DEFAULT_MODEL)
        await fill(world.app.db, MESSAGES)
        async with world.app.db.write() as tx:
            await tx.run("INSERT INTO mail_vectors SELECT key, randomblob(?) FROM readable_mail", DIMENSIONS)
        return await time_searches(world)
