"""The words that the owner types into commands and settings: English always, and those of their language.

They are the catalogue's entries with the context "typed". Each is a list of forms with commas between them.
"""

import re
from collections.abc import Callable, Iterable

from tools.core.text.catalogues import ENGLISH
from tools.core.text.clean import fold
from tools.core.text.i18n import current_language, english, ptr


def flat(text: str) -> str:
    """Without case and accents, and as long as before, so that a position in one is the same in the other."""
    folded = map(fold, text)
    return "".join(new if len(new) == 1 else old for old, new in zip(text, folded, strict=True))


def _split(entry: str) -> set[str]:
    return {flat(form).strip(" .") for form in entry.split(",")} - {""}


def forms(*entries: str) -> set[str]:
    """In both languages."""
    return {form for entry in entries for form in _split(entry) | _split(english(entry))}


def local_forms(entry: str) -> set[str]:
    return _split(entry) - _split(english(entry))


def is_one_of(typed: str, *entries: str) -> bool:
    return flat(typed).strip().removesuffix(".") in forms(*entries)


def any_of(words: Iterable[str]) -> str:
    """A pattern for flat text: the longest of these that stands as a whole word, or right beside a number."""
    choices = [r"\s+".join(map(re.escape, word.split())) for word in sorted(words, key=len, reverse=True)]
    return rf"(?<![^\W\d])(?:{'|'.join(choices) or '(?!)'})(?![^\W\d])"


def without(text: str, *entries: str) -> str:
    """Flat text with none of these words."""
    return " ".join(re.sub(any_of(forms(*entries)), " ", text).split())


def with_dashes(text: str) -> str:
    """Flat text, in which "from Mon to Fri" has become "mon-fri"."""
    # Translators: typed before the end of a range of hours or weekdays. List the forms, with commas between them.
    to = any_of(forms(ptr("typed", "to, until")))
    # The "a" of "a.m." is a word in some languages.
    dashed = re.sub(rf"\s*(?:[-–—]|{to}(?!\.m))\s*", "-", text)
    # Translators: typed before the start of a range of hours or weekdays. List the forms, with commas between them.
    return without(dashed, ptr("typed", "from"))


def number_shown_as(typed: str, show: Callable[[int], str]) -> int | None:
    """The number for which `show` writes just this, wherever the language puts it."""
    found = re.search(r"\d{1,6}", typed)
    if found and flat(show(int(found[0]))).split() == flat(typed).split():
        return int(found[0])
    return None


def weekday_names(*widths: str) -> list[set[str]]:
    """Babel's names of these widths in the owner's language, from Monday on. English has none here."""
    return _names("days", range(7), widths)


def month_names() -> list[set[str]]:
    return _names("months", range(1, 13), ("wide", "abbreviated"))


def _names(table: str, numbers: range, widths: Iterable[str]) -> list[set[str]]:
    if current_language() is ENGLISH:
        return [set() for _ in numbers]
    by_use = getattr(current_language().locale, table)
    columns = [by_use[use][width] for use in ("format", "stand-alone") for width in widths]
    return [{flat(column[number]).rstrip(".") for column in columns} for number in numbers]


def full_weekday_names() -> list[set[str]]:
    """With the inflected forms, which Babel lacks."""
    entries = [
        # Translators: for each weekday, list the forms that it takes after "on", "every", "from", "to" and "by".
        ptr("typed", "Monday"),
        ptr("typed", "Tuesday"),
        ptr("typed", "Wednesday"),
        ptr("typed", "Thursday"),
        ptr("typed", "Friday"),
        ptr("typed", "Saturday"),
        ptr("typed", "Sunday"),
    ]
    return [names | local_forms(entry) for names, entry in zip(weekday_names("wide"), entries, strict=True)]


def and_() -> str:
    # Translators: typed between two days, times or addresses. List the forms, with commas between them.
    return ptr("typed", "and")


def at() -> str:
    # Translators: typed before a time of day. List the forms, with commas between them.
    return ptr("typed", "at")


def oclock() -> str:
    # Translators: typed after a time of day. List the forms, with commas between them.
    return ptr("typed", "o'clock")


def minutes() -> str:
    # Translators: typed after a number. List all forms and abbreviations, with commas between them.
    return ptr("typed", "m, min, mins, minute, minutes")


def hours() -> str:
    # Translators: typed after a number. List all forms and abbreviations, with commas between them.
    return ptr("typed", "h, hour, hours")


def days() -> str:
    # Translators: typed after a number, or after "every". List all forms, with commas between them.
    return ptr("typed", "d, day, days")
