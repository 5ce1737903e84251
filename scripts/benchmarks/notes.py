"""Whole `note_search` calls on a large imported vault."""

import random
import time
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from statistics import median, quantiles

from scripts.benchmarks.measure import report
from tests.world import START, World
from tools.core.actions.dispatcher import Call
from tools.core.caller import Caller, Origin
from tools.core.tool import Json
from tools.notes.api import import_folder

NOTES, WORDS, FOLDERS, SEARCHES, TARGET = 50_000, 30_000, 200, 100, 30


def vocabulary(rng: random.Random) -> list[str]:
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    return list(dict.fromkeys("".join(rng.choices(syllables, k=rng.randint(1, 4))) for _ in range(2 * WORDS)))[:WORDS]


def write_vault(vault: Path, words: list[str], rng: random.Random) -> None:
    """Notes of 20 to 400 words, which come as often as Zipf's law has it."""
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for number in range(NOTES):
        text = rng.choices(words, cum_weights=weights, k=rng.randint(20, 400))
        file = vault / f"folder {number % FOLDERS}" / f"{' '.join(text[:3])} {number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(" ".join(text), encoding="utf-8")


def searches(words: list[str], rng: random.Random) -> dict[str, Callable[[], Json]]:
    def common(number: int) -> str:
        return " ".join(rng.sample(words[:30], number))

    return {
        "no words": dict,
        "a rare word": lambda: {"query": rng.choice(words[3000:])},
        "two middling words": lambda: {"query": " ".join(rng.sample(words[30:3000], 2))},
        "one of the 30 commonest words": lambda: {"query": common(1)},
        "three of those": lambda: {"query": common(3)},
        "one of those, in a folder": lambda: {"query": common(1), "prefix": f"/folder {rng.randrange(FOLDERS)}"},
    }


async def measure(folder: Path) -> list[bool]:
    """Whole calls through the dispatcher. The slowest kind of search is held to the target."""
    rng = random.Random(6)
    words = vocabulary(rng)
    write_vault(folder / "vault", words, rng)
    async with World(folder) as world:
        await world.start()
        began = time.perf_counter()
        imported = await import_folder(world.app.db, folder / "vault")
        assert imported.counts == {"added": NOTES}
        print(f"     import of {NOTES:,} notes: {time.perf_counter() - began:.0f} s")
        caller, worst = Caller(Origin.CHAT, "bench", START), 0.0
        for kind, arguments in searches(words, rng).items():
            times, found = [], 0
            for _ in range(SEARCHES):
                call, began = Call("note_search", arguments(), ""), time.perf_counter()
                found += len((await world.app.dispatcher.call(caller, call))["items"])
                times.append((time.perf_counter() - began) * 1000)
            p95 = quantiles(times, n=20)[-1]
            worst = max(worst, p95)
            print(f"     {kind}: median {median(times):.1f} ms, p95 {p95:.1f} ms, {found / SEARCHES:.0f} results")
    figure = f"p95 {worst:.1f} ms for the slowest kind"
    return [report(f"search in {NOTES:,} notes", figure, f"{TARGET} ms", worst < TARGET)]
