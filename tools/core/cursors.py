"""Paging by position, with a cursor that only fits the query that made it."""

import base64
import json
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import TypeVar

from tools.core.errors import Code, Failure
from tools.core.ids import fingerprint

T = TypeVar("T")
Position = tuple[float | str, ...]


def page(
    items: Sequence[T], position: Callable[[T], Position], *, size: int, query: object, cursor: str | None
) -> tuple[list[T], str | None]:
    """Return the page after `cursor`, in the order of `position`, and the cursor for the next one."""
    ordered = sorted(items, key=position)
    start = bisect_right(ordered, decode(cursor, query), key=position) if cursor else 0
    chosen = ordered[start : start + size]
    return chosen, encode(position(chosen[-1]), query) if start + size < len(ordered) else None


def encode(position: Position, query: object) -> str:
    check = fingerprint([query, position])[:12]
    return base64.urlsafe_b64encode(json.dumps([check, *position]).encode()).decode()


def decode(cursor: str, query: object) -> Position:
    try:
        position = tuple(json.loads(base64.urlsafe_b64decode(cursor))[1:])
        if encode(position, query) == cursor:
            return position
    except (ValueError, TypeError, KeyError):
        pass
    raise Failure(Code.CURSOR_INVALID, "That cursor does not belong to this query. Start again without it.")
