"""What is said to the owner, in a form that no channel owns. Text is never parsed as markup on its way out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

from tools.core.text.clean import clean

RECEIPT_MARKER = "🧾"


class Style(StrEnum):
    BOLD = "bold"
    ITALIC = "italic"
    STRIKE = "strike"
    CODE = "code"
    BLOCK = "block"
    QUOTE = "quote"
    # A link that code made. Any other span's `url` is only a claim, which `links.guard` checks.
    LINK = "link"


@dataclass(frozen=True)
class Span:
    text: str
    styles: tuple[Style, ...] = ()
    url: str | None = None


Text = tuple[Span, ...]
Piece = str | Span | Text


def join(*pieces: Piece) -> Text:
    spans: list[Span] = []
    for piece in pieces:
        spans += [Span(piece)] if isinstance(piece, str) else [piece] if isinstance(piece, Span) else piece
    return tuple(span for span in spans if span.text)


def lines(*rows: Piece | None, between: str = "\n") -> Text:
    """One row a line. `None` leaves a row out."""
    return join(*[piece for row in rows if row is not None for piece in (between, row)][1:])


def bold(text: str) -> Span:
    return Span(text, (Style.BOLD,))


def code(text: str) -> Span:
    return Span(text, (Style.CODE,))


def link(url: str, label: str | None = None) -> Span:
    return Span(label or url, (Style.LINK,), url)


def plain(piece: Piece) -> str:
    return "".join(span.text for span in join(piece))


def unmarked(text: str) -> str:
    """Clean `text` and take out the receipt marker, so that nothing but a receipt can pass for one."""
    return clean(text).replace(RECEIPT_MARKER, "")


@dataclass(frozen=True)
class Button:
    """A durable button. A tap on a `once` button spends every `once` button of its message."""

    label: str
    action: str
    data: dict[str, Any] = field(default_factory=dict)
    once: bool = False


def in_rows(buttons: Iterable[Button], width: int) -> list[list[Button]]:
    flat = list(buttons)
    return [flat[start : start + width] for start in range(0, len(flat), width)]


@dataclass(frozen=True)
class Late:
    """A line to add if the message is delivered after `after`."""

    after: datetime
    note: str


@dataclass(frozen=True)
class File:
    name: str
    media_type: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class Message:
    text: Piece
    buttons: Sequence[Sequence[Button]] = ()
    # The ids of what it shows, for the agent when the owner replies to it.
    items: Sequence[str] = ()
    receipt: bool = False
    # It shows other people's text, so a reply to it counts as reading outside text.
    outside: bool = False
    # Its body is erased once sent, and never reaches a model.
    private: bool = False
    # It goes ahead of others, and quiet hours do not hold it.
    urgent: bool = False
    # The owner may be waiting for it elsewhere, so quiet hours do not hold it either.
    awaited: bool = False
    # It arrives without a sound.
    silent: bool = False
    # It is dropped if it cannot be delivered by then.
    expires: datetime | None = None
    # It is dropped while an earlier message on the same topic still waits.
    topic: str | None = None
    late: Late | None = None
    # Sent after the text. Its bytes are erased once sent.
    file: File | None = None
    # The holder (see `sources`) from whose reading the text was written.
    source: str | None = None
    # The action that gets a file with which the owner replies to it.
    takes_files: str | None = None

    def spans(self) -> Text:
        marker = f"{RECEIPT_MARKER} " if self.receipt else ""
        return join(marker, *(replace(span, text=unmarked(span.text)) for span in join(self.text)))
