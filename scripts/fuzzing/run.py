"""Runs each target in a process of its own, and then on pumped input, where time that grows too fast shows."""

import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

LONGEST_INPUT = 4096
SECONDS_AN_INPUT = 5
# A short piece of an input is repeated until it is this long.
PUMPED = 100_000
SECONDS_PUMPED = 2.0


def fuzz(name: str, seconds: int, folder: Path) -> None:
    """It does not return."""
    import atheris

    with atheris.instrument_imports(include=["tools"]):
        from scripts.fuzzing.targets import TARGETS
    from tools.core.errors import Failure

    def one_input(content: bytes) -> None:
        with suppress(Failure):
            TARGETS[name].parse(content)

    for number, seed in enumerate(TARGETS[name].seeds):
        (folder / f"seed-{number}").write_bytes(seed)
    limits = [f"-max_total_time={seconds}", f"-max_len={LONGEST_INPUT}", f"-timeout={SECONDS_AN_INPUT}"]
    atheris.Setup([sys.argv[0], str(folder), f"-artifact_prefix={folder}/", "-seed=1", *limits], one_input)
    atheris.Fuzz()


def pump(name: str, seconds: float, folder: Path) -> tuple[int, float, bytes]:
    """How many were tried, and the slowest's CPU seconds and repeated piece."""
    from scripts.fuzzing.targets import TARGETS
    from tools.core.errors import Failure

    chance = random.Random(1)
    inputs = [content for file in sorted(folder.iterdir()) if (content := file.read_bytes())]
    results = []
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        content = chance.choice(inputs)
        start = chance.randrange(len(content))
        piece = content[start : start + chance.choice((1, 1, 2, 3, 8, 40))]
        pumped = content[:start] + piece * (PUMPED // len(piece)) + content[start:]
        began = time.process_time()
        with suppress(Failure):
            TARGETS[name].parse(pumped)
        results.append((time.process_time() - began, piece))
        if results[-1][0] > SECONDS_PUMPED:
            (folder / f"slow-{len(results)}").write_bytes(pumped)
    return len(results), *max(results)


def main(seconds: str = "60", *names: str) -> int:
    from scripts.fuzzing.targets import TARGETS

    failed = 0
    for name in names or TARGETS:
        folder = Path(tempfile.mkdtemp(prefix=f"fuzz-{name}-"))
        command = [sys.executable, "-m", "scripts.fuzzing.run", "--one", name, seconds, str(folder)]
        run = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if run.returncode:
            failed += 1
            print(f"FAIL {name}, see {folder}\n{run.stdout[-2000:]}{run.stderr[-300:]}")
            continue
        tried, slowest, piece = pump(name, int(seconds) / 2, folder)
        failed += slowest > SECONDS_PUMPED
        verdict = f"SLOW {name}, see {folder}" if slowest > SECONDS_PUMPED else f"ok   {name}"
        print(f"{verdict}: {run.stderr.splitlines()[-1]}; of {tried} pumped, {piece!r} took longest, {slowest:.2f} s")
    return bool(failed)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        fuzz(sys.argv[2], int(sys.argv[3]), Path(sys.argv[4]))
    sys.exit(main(*sys.argv[1:]))
