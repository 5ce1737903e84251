"""Taking suspect values out of a text, however they are spelled in it."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from tools.core.privacy.sealing.scan import INVISIBLE, MARKS, pattern

BLANK = "[hidden]"
# A value may be shown in groups, one character to a cell, or wrapped and quoted.
_GAPS = " \t\r\n|>\0-\u2010\u2011\u2012\u2013"
_NO_GAPS = dict.fromkeys(map(ord, _GAPS))
_LONGEST_SPREAD = 100
# From this length on, a value is no part of another word by chance.
_UNMISTAKABLE = 8


def blanked(text: str, values: Sequence[str]) -> str:
    if not (values and text):
        return text
    narrow = _narrow(text)
    # A quick look first: a thread may have many values, and each text holds few of them.
    squeezed = narrow.translate(_NO_GAPS)
    present = tuple(value for value in map(_narrow, values) if value.translate(_NO_GAPS) in squeezed)
    if not present:
        return text
    pieces = []
    position = 0
    for found in _any_of(present).finditer(narrow):
        pieces += [text[position : found.start()], BLANK]
        position = found.end()
    return "".join([*pieces, text[position:]])


def holds_any(text: str, values: Sequence[str]) -> bool:
    return blanked(text, values) != text


@lru_cache(64)
def _any_of(values: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(_however_spelled(value) for value in sorted(values, key=len, reverse=True)))


def _however_spelled(value: str) -> str:
    characters = value.translate(_NO_GAPS)
    if not 0 < len(characters) <= _LONGEST_SPREAD:
        return re.escape(value)
    spelled = f"[{re.escape(_GAPS)}]*+".join(map(re.escape, characters))
    if len(characters) >= _UNMISTAKABLE:
        return spelled
    if characters.isdigit():
        return rf"(?<!\d){spelled}(?!\d)"
    return rf"(?<![A-Za-z\d]){spelled}(?![A-Za-z\d])"


def _narrow(text: str) -> str:
    """Of the same length, with full-width and styled characters made plain, and a NUL for each invisible one."""
    if text.isascii():
        return text
    return text.translate({ord(character): _plain(character) for character in set(text)})


def _plain(character: str) -> str:
    if pattern(f"[{INVISIBLE}{MARKS}]").match(character):
        return "\0"
    return unicodedata.normalize("NFKD", character)[0]
