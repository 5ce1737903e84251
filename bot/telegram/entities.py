"""Styled spans as Telegram takes them: text plus entities, in parts that fit its limits."""

import unicodedata
from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate
from typing import Any

from tools.core.outbox.message import QUOTES, Style, Text, plain

# In UTF-16 units, which also meets Telegram's limits in code points and in bytes.
LONGEST = 4096
# Telegram ignores entities past the hundredth, which would turn an address shown as code into a link.
MOST_ENTITIES = 100

_TYPES = {
    Style.BOLD: "bold",
    Style.ITALIC: "italic",
    Style.STRIKE: "strikethrough",
    Style.CODE: "code",
    Style.BLOCK: "pre",
    Style.QUOTE: "blockquote",
    Style.FOLDED: "expandable_blockquote",
    Style.LINK: "text_link",
}


def units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def entities(part: Text) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = []
    latest: dict[tuple[Style, str | None], dict[str, Any]] = {}
    offset = 0
    for span in part:
        length = units(span.text)
        # Code can sit in a quote, but in no other style.
        verbatim = {Style.CODE, Style.BLOCK} & set(span.styles)
        for style in (style for style in span.styles if not verbatim or style in verbatim or style in QUOTES):
            url = span.url if style == Style.LINK else None
            previous = latest.get((style, url))
            if previous and previous["offset"] + previous["length"] == offset:
                previous["length"] += length
            else:
                entity = {"type": _TYPES[style], "offset": offset, "length": length} | ({"url": url} if url else {})
                latest[style, url] = entity
                found.append(entity)
        offset += length
    return sorted(found, key=lambda entity: (entity["offset"], -entity["length"]))


def split(text: Text) -> list[Text]:
    """Joined, the parts are the text again. Only a blank part, which Telegram refuses, is left out."""
    whole = plain(text)
    ends = list(accumulate(len(span.text) for span in text))
    parts = []
    start = 0
    while start < len(whole):
        end = _cut(whole, start, _limit(whole, text, ends, start))
        parts.append(_slice(text, ends, start, end))
        start = end
    return [part for part in parts if plain(part).strip()]


def _limit(whole: str, text: Text, ends: list[int], start: int) -> int:
    """The farthest end for a part that begins at `start`."""
    widths = list(accumulate(2 if ord(character) > 0xFFFF else 1 for character in whole[start : start + LONGEST]))
    limit = start + bisect_right(widths, LONGEST)
    styles = 0
    for index in range(bisect_right(ends, start), len(text)):
        styles += len(text[index].styles)
        if styles > MOST_ENTITIES:
            return min(limit, ends[index - 1])
        if ends[index] >= limit:
            break
    return limit


def _cut(whole: str, start: int, limit: int) -> int:
    if limit == len(whole):
        return limit
    earliest = (start + limit) // 2
    for separator in ("\n\n", "\n", " "):
        if (found := whole.rfind(separator, earliest, limit)) >= 0:
            return found + len(separator)
    return next((end for end in range(limit, earliest, -1) if not _inside_a_symbol(whole, end)), limit)


def _inside_a_symbol(whole: str, index: int) -> bool:
    after = whole[index]
    return "\u200d" in (whole[index - 1], after) or unicodedata.category(after) in ("Mn", "Mc", "Me", "Sk")


def _slice(text: Text, ends: list[int], start: int, end: int) -> Text:
    spans = []
    for index in range(bisect_right(ends, start), bisect_right(ends, end - 1) + 1):
        begins = ends[index] - len(text[index].text)
        spans.append(replace(text[index], text=text[index].text[max(start - begins, 0) : end - begins]))
    return tuple(spans)
