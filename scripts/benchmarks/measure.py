"""Measures each speed target and says whether it is met. Exits with 1 if one is missed."""

import asyncio
import os
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

# Each is a module beside this one, whose `async def measure(folder)` returns what `report` said of each target.
PARTS = ("chat", "idle", "agenda", "calendar_changes", "backfill", "mail_search", "notes", "week")
# These need a model from the hub, so they run only when they are named.
ON_REQUEST = ("meaning_recall", "meaning_speed")


def report(name: str, figure: str, target: str, met: bool) -> bool:
    print(f"{'ok  ' if met else 'MISS'} {name}: {figure} (target: {target})", flush=True)
    return met


async def main(names: list[str]) -> bool:
    if not set(names) <= {*PARTS, *ON_REQUEST}:
        sys.exit(f"The parts are: {', '.join(PARTS + ON_REQUEST)}.")
    met = []
    for name in names or PARTS:
        began = time.perf_counter()
        with tempfile.TemporaryDirectory() as folder:
            met += await import_module(f"scripts.benchmarks.{name}").measure(Path(folder))
        print(
            f"     {name} took {time.perf_counter() - began:.0f} s, at a load of {os.getloadavg()[0]:.1f}", flush=True
        )
    return all(met)


if __name__ == "__main__":
    sys.exit(not asyncio.run(main(sys.argv[1:])))
