"""Whether a typed name fits someone. Pure rules."""

import re

from tools.core.text import fts

_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


def words(text: str) -> list[str]:
    """Without case and accents. Text in a script without spaces becomes its pairs of characters."""
    return fts.words(fts.indexed(text))


def other_spelling(name: str) -> str:
    """As it is also typed: Mueller for Müller, and ONeil for O'Neil."""
    return re.sub("['’]", "", name.lower()).translate(_UMLAUTS)


def key(name: str) -> str:
    """The same for "Lee, Ann" and "Ann Lee"."""
    return " ".join(sorted(fts.words(name)))


def fits(typed: str, text: str) -> bool:
    """Whether each typed word begins a word of the text."""
    theirs = words(text)
    return all(any(each.startswith(word) for each in theirs) for word in words(typed))


def fits_wholly(typed: str, text: str) -> bool:
    return set(words(typed)) <= set(words(text))
