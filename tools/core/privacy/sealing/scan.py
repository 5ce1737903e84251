"""One pass over a text that finds its links and its login words, so that rules can ask what stands near what."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from tools.core.privacy.sealing.words import WORDS, WordRole

# Stands in the prose where a link was.
LINK = "\x01"
INVISIBLE = "\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff\U000e0000-\U000e007f"
# Accents, and the marks that Hebrew, Arabic and Hindi may write or leave out.
MARKS = "\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u093c"
_SPACED = bytes(c if chr(c).isalnum() and c < 128 else 32 for c in range(256))

# The rules keep their patterns as strings, so that importing them compiles nothing.
pattern: Callable[[str], re.Pattern[str]] = cache(re.compile)


class Word(NamedTuple):
    start: int
    end: int
    role: WordRole


class Scan:
    def __init__(self, text: str) -> None:
        pieces = pattern(r"://([!#-'*-;=?-~]+)").split(text.replace(LINK, " "))
        # Without their scheme, in the order of their marks in the prose.
        self.links: list[str] = pieces[1::2]
        self.prose = pattern(r"\n[> \t]+").sub("\n", plain("\n" + LINK.join(pieces[::2])))
        self._words: dict[WordRole, list[Word]] = defaultdict(list)
        end = 0
        for word in sorted(_words(_lower(self.prose)), key=lambda word: (word.start, -word.end)):
            if word.end > end:
                self._words[word.role].append(word)
                end = word.end

    def all(self, *roles: WordRole) -> list[Word]:
        return sorted(word for role in roles for word in self._words[role])

    def between(self, start: int, end: int, *roles: WordRole) -> list[Word]:
        found: list[Word] = []
        for role in roles:
            if words := self._words[role]:
                found += words[bisect_left(words, (start,)) : bisect_left(words, (end,))]
        return found

    def near(self, word: Word, reach: int, *roles: WordRole) -> list[Word]:
        return self.between(word.start - reach, word.end + reach, *roles)

    def beside(self, word: Word, reach: int, *roles: WordRole) -> bool:
        """Whether such a word is near, and in the same sentence."""
        return any(
            self.one_sentence(min(word.end, other.end), max(word.start, other.start))
            for other in self.near(word, reach, *roles)
        )

    def one_sentence(self, start: int, end: int) -> bool:
        # A line that goes on in lower case was only wrapped, and a colon leads on to the next line.
        return not pattern(r"[.!?]\s|[。।]|(?<![:\n])\n(?![a-zа-я])").search(self.prose, start, end + 1)


def plain(text: str) -> str:
    """As the prose is spelled: taken apart by NFKD, without accents and invisible characters."""
    text = text.replace("\r", "")
    if text.isascii():
        return text
    # In slices, because normalising a run of combining marks takes quadratic time.
    text = "".join(unicodedata.normalize("NFKD", text[at : at + 256]) for at in range(0, len(text), 256))
    return pattern(f"[{INVISIBLE}{MARKS}]").sub("", text)


def _lower(text: str) -> str:
    """Of the same length, so that a place in it is a place in the prose."""
    text = text.lower()
    for letter, plain in zip("ıłđøæß", "ildoas", strict=True):
        text = text.replace(letter, plain)
    return text


def _latin(text: str) -> str:
    return text.encode("ascii", "replace").translate(_SPACED).decode()


def _words(text: str) -> Iterator[Word]:
    roles, starts, insides, scripts = _lexicon()
    latin = _latin(text)
    for match in starts.finditer(latin):
        yield Word(match.start(1), match.end(), roles[match[1]])
    for stem in insides:
        at = latin.find(stem)
        while at >= 0:
            yield Word(at, at + len(stem), roles[stem])
            at = latin.find(stem, at + 1)
    if not text.isascii() and pattern("[\u0400-\u11ff\u3040-\u9fff]").search(text):
        for script in scripts:
            for match in script.finditer(text):
                yield Word(match.start(), match.end(), roles[match[0]])


@cache
def _lexicon() -> tuple[dict[str, WordRole], re.Pattern[str], list[str], list[re.Pattern[str]]]:
    roles: dict[str, WordRole] = {}
    starts = []
    insides = []
    scripts: dict[int, list[str]] = defaultdict(list)
    for role, entries in WORDS.items():
        for entry in (_lower(plain(entry.strip())) for entry in entries.split("|")):
            stem = entry.strip("*$")
            if not stem.isascii():
                scripts[bisect_left("\u0500\u1000\u3000", stem[0])].append(stem)
            else:
                stem = _latin(stem)
                starts.append(f"{stem}$" if entry.endswith("$") else stem)
                if entry.startswith("*"):
                    insides.append(stem)
            roles[stem] = role
    return roles, re.compile(f" ({_trie(starts)})"), insides, [re.compile(_trie(s)) for s in scripts.values()]


def _trie(stems: Iterable[str]) -> str:
    """A pattern that prefers the longest stem. `re` would try a flat list of them one by one at every place."""
    tails: dict[str, list[str]] = defaultdict(list)
    for stem in stems:
        tails[stem[:1]].append(stem[1:])
    branches = [re.escape(first) + _trie(rest) for first, rest in tails.items() if first not in ("", "$")]
    branches += [ending for first, ending in (("$", r"\b"), ("", "")) if first in tails]
    if len(branches) == 1:
        return branches[0]
    return f"(?:{'|'.join(branches)})"
