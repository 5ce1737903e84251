"""Paging by position, with a cursor that only fits the query that made it, and is signed if it leaves the program."""

import base64
import hmac
import json
from bisect import bisect_right
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any, TypeVar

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
    raise _foreign()


def sign(key: bytes, query: object, content: object, expires: datetime) -> str:
    body = base64.urlsafe_b64encode(json.dumps([expires.timestamp(), content]).encode()).decode().rstrip("=")
    return f"{body}.{_signature(key, query, body)}"


def verify(key: bytes, query: object, cursor: str, now: datetime) -> Any:
    """The content of a cursor that `sign` made with this key for this query."""
    body, _, signature = cursor.partition(".")
    if not (cursor.isascii() and hmac.compare_digest(signature, _signature(key, query, body))):
        raise _foreign()
    expires, content = json.loads(base64.urlsafe_b64decode(f"{body}=="))
    if expires <= now.timestamp():
        raise expired()
    return content


def expired() -> Failure:
    return Failure(Code.CURSOR_EXPIRED, "That cursor has expired. Start again from the listing's first page.")


def _signature(key: bytes, query: object, body: str) -> str:
    return hmac.digest(key, json.dumps([query, body], sort_keys=True).encode(), "sha256")[:16].hex()


def _foreign() -> Failure:
    return Failure(Code.CURSOR_INVALID, "That cursor does not belong to this query. Start again without it.")
