"""What a rewrite does to a note's text, in a form that a card can show whole."""

import re
from collections import Counter
from difflib import SequenceMatcher

from pydantic import BaseModel

# Matching lines can take time in the square of their number.
_MOST_MATCHED = 4000


class Difference(BaseModel, frozen=True):
    # Marked lines. None where the new text is shorter to read.
    lines: str | None
    # The share of the old words that the new text lacks, in percent.
    dropped: int


def between(old: str, new: str) -> Difference:
    marked = "\n".join(_marked(_lines(old), _lines(new)))
    had = Counter(_pieces(old))
    has = Counter(_pieces(new))
    dropped = 100 * (had - has).total() // max(had.total(), 1)
    return Difference(lines=marked if len(marked) <= len(new) + 1000 else None, dropped=dropped)


def _pieces(text: str) -> list[str]:
    """Words, and single characters of the scripts that have no spaces."""
    return re.findall(r"[\u0e00-\u0eff\u3040-\u9fff]|\w+", text)


def _lines(text: str) -> list[str]:
    if not text:
        return []
    return text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\n").split("\n")


def _marked(old: list[str], new: list[str]) -> list[str]:
    """Each changed stretch, between the lines next to it."""
    rows: list[str] = []
    shown = 0
    for start, end, added in _stretches(old, new):
        if start - 1 > shown:
            rows.append("…")
        rows += [f"   {line}" for line in old[max(start - 1, shown) : start]]
        rows += [*(f"➖ {line}" for line in old[start:end]), *(f"➕ {line}" for line in added)]
        rows += [f"   {line}" for line in old[end : end + 1]]
        shown = end + 1
    return [*rows, "…"] if rows and shown < len(old) else rows


def _stretches(old: list[str], new: list[str]) -> list[tuple[int, int, list[str]]]:
    """Each range of old lines that goes, with the lines that take its place."""
    head = _in_common(old, new)
    tail = _in_common(old[head:][::-1], new[head:][::-1])
    old = old[head : len(old) - tail]
    new = new[head : len(new) - tail]
    if len(old) * len(new) > _MOST_MATCHED**2:
        return [(head, head + len(old), new)]

    steps = SequenceMatcher(None, old, new).get_opcodes()
    return [(head + start, head + end, new[first:last]) for step, start, end, first, last in steps if step != "equal"]


def _in_common(old: list[str], new: list[str]) -> int:
    unequal = (number for number, (was, now) in enumerate(zip(old, new, strict=False)) if was != now)
    return next(unequal, min(len(old), len(new)))
