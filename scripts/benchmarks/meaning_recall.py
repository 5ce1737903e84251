"""How often the wanted mail is among the first five of `mail_search`, by words alone and with the real model."""

from collections import Counter
from pathlib import Path

from scripts.benchmarks.measure import report
from tests.letters import letter
from tests.world import World
from tools.core.meaning.embedder import DEFAULT_MODEL


def samples() -> list[list[str]]:
    lines = Path(__file__).with_name("meaning_samples.txt").read_text(encoding="utf-8").splitlines()
    return [[part.strip() for part in line.split("|")] for line in lines if not line.startswith("#")]


async def found_by_kind(world: World) -> Counter[str]:
    found: Counter[str] = Counter()
    for kind, query, subject, _ in samples():
        if query and subject in (await world.subjects(query=query))[:5]:
            found[kind] += 1
        # Searches of the provider use that quota too.
        await world.jump(seconds=10)
    return found


async def measure(folder: Path) -> list[bool]:
    async with World(folder) as world:
        world.link_gmail()
        world.gmail.quota = None
        for hours, (_, _, subject, text) in enumerate(samples(), 1):
            world.arrives(letter(subject, text), hours=hours)
        await world.start(MAIL_TRIAGE="rules")
        # The first load keeps to the pace of Gmail's quota.
        await world.live(minutes=10)
        by_words = await found_by_kind(world)
        await world.restart(EMBEDDING_MODEL=DEFAULT_MODEL)
        by_both = await found_by_kind(world)
    asked = Counter(kind for kind, query, _, _ in samples() if query)
    for kind, count in asked.items():
        print(f"     {kind}: {by_words[kind]} of {count} by words alone, {by_both[kind]} with meaning")
    figure = f"{by_both.total()} of {asked.total()}"
    target = f"more than the {by_words.total()} of words alone"
    return [report(f"recall at 5 among {len(samples())} mails", figure, target, by_both.total() > by_words.total())]
