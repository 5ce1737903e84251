"""The part of a mail that a search result shows. Pure rules."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tools.core.text import fts
from tools.core.text.clean import clip, one_line, outside
from tools.core.tool import Json
from tools.mail.content.flat import shorten_links
from tools.mail.letter import Letter
from tools.mail.search.index import INDEXED

SNIPPET = 160
LONGEST_SENTENCE = 300
LONGEST_WHOLE = 600
# What the mails of one page may take together, if they come whole.
ROOM = 15 * SNIPPET

# Enough of a text for a snippet, whatever links and spaces it loses.
_OPENING = 1500
# A full stop after fewer than three letters or digits is more often that of "Dr." or "20. Januar".
_SENTENCE_END = re.compile(r"[.!?](?<=\S{4})\s+|[。！？]|\n\s*\n")


class _Match(NamedTuple):
    sentence: str
    # The text that it is in, and its place there.
    text: str
    start: int
    end: int


def snippet(letter: Letter, query: str, file_text: str, among: int) -> Json:
    """All of a short mail, else the sentence that fits the query best. `among` is how many mails share the page."""
    opening = _flat(letter.text[:_OPENING])
    is_short = len(letter.text) <= _OPENING and len(opening) <= min(LONGEST_WHOLE, ROOM // among)
    words = fts.words(query)
    match = _best_match(letter.text[:INDEXED], words)
    if match is None and (attached := _best_match(file_text, words)):
        return {"snippet": f"In an attachment: {outside(_excerpt(attached, words))}"}
    if is_short and not letter.history:
        return {"snippet": outside(opening), "whole": True}
    if is_short:
        return {"snippet": outside(opening)}
    if match is None or match.sentence in opening[: SNIPPET - 1]:
        return {"snippet": outside(clip(opening, SNIPPET))}
    return {"snippet": outside(_excerpt(match, words))}


def _flat(text: str) -> str:
    return one_line(shorten_links(text), INDEXED)


def _sentences(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for end in _SENTENCE_END.finditer(text):
        yield start, end.end()
        start = end.end()
    yield start, len(text)


def _best_match(text: str, words: Sequence[str]) -> _Match | None:
    """The first of the sentences that fit best."""
    if not words:
        return None
    folded = fts.folded(text)
    present = [word for word in words if word in folded]
    highest = _fit(folded, present)
    best = None
    best_fit = 0
    for start, end in _sentences(text):
        if best_fit >= highest:
            break
        if _fit(fts.folded(text[start:end]), present) <= best_fit:
            continue
        # The word may have been in the part of a link that is dropped.
        sentence = _flat(text[start:end])
        if (fit := _fit(fts.folded(sentence), present)) > best_fit:
            best = _Match(sentence, text, start, end)
            best_fit = fit
    return best


def _fit(folded: str, words: Sequence[str]) -> int:
    """A word counts double where it begins one: "rent" is in "different" too."""
    present = [word for word in words if word in folded]
    return len(present) + sum(_beginning(folded, word) is not None for word in present)


def _beginning(folded: str, word: str) -> int | None:
    found = re.search(rf"{word}(?<!\w{word})", folded)
    return found.start() if found else None


def _excerpt(match: _Match, words: Sequence[str]) -> str:
    """A short sentence brings what follows it, since it may be a heading or a label."""
    if len(match.sentence) <= LONGEST_SENTENCE:
        onward = _flat(match.text[match.start : match.end + _OPENING])
        shown = clip(onward, max(SNIPPET, len(match.sentence) + 1))
        return f"…{shown}" if match.start else shown
    place = _place_of_the_longest(match.sentence, words)
    start = max(place - SNIPPET // 4, 0)
    shown = clip(match.sentence[start:], SNIPPET)
    return f"…{shown}" if match.start or start else shown


def _place_of_the_longest(sentence: str, words: Sequence[str]) -> int:
    folded = fts.folded(sentence)
    word = max((word for word in words if word in folded), key=len)
    place = _beginning(folded, word) or folded.find(word)
    # Folding changes lengths, as from ß to ss.
    return bisect_left(range(len(sentence)), place, key=lambda end: len(fts.folded(sentence[:end])))
