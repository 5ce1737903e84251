"""What is said to the owner, in a form that no channel owns. Text is never parsed as markup on its way out."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from string import Formatter
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from tools.core.text.clean import clean, clip
from tools.core.text.i18n import tr, translated

RECEIPT_MARKER = "🧾"
LONGEST_COPY = 256


class Style(StrEnum):
    BOLD = "bold"
    ITALIC = "italic"
    STRIKE = "strike"
    CODE = "code"
    BLOCK = "block"
    QUOTE = "quote"
    # A quote that shows only its first lines until it is tapped. Never for what a tap approves.
    FOLDED = "folded"
    # A link that code made. Any other span's `url` is only a claim, which `links.guard` checks.
    LINK = "link"


QUOTES = (Style.QUOTE, Style.FOLDED)


class Colour(StrEnum):
    """A button's. Not every chat shows it, so the label alone must say what the button does."""

    GREEN = "green"
    RED = "red"
    BLUE = "blue"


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
        if isinstance(piece, str):
            spans.append(Span(piece))
        elif isinstance(piece, Span):
            spans.append(piece)
        else:
            spans += piece
    return tuple(span for span in spans if span.text)


def lines(*rows: Piece | None, between: str = "\n") -> Text:
    """One row a line. `None` leaves a row out."""
    pieces: list[Piece] = []
    for row in rows:
        if row is None:
            continue
        if pieces:
            pieces.append(between)
        pieces.append(row)
    return join(*pieces)


def tr_rich(message: str, /, **values: Piece) -> Text:
    """Like `tr`, for a message with `<b>bold</b>` words or styled values. The values are never read as markup."""
    pieces: list[Piece] = []
    for number, stretch in enumerate(re.split("</?b>", translated(message))):
        filled: list[Piece] = []
        for literal, name, _, _ in Formatter().parse(stretch):
            filled.append(literal)
            if name:
                filled.append(values[name])
        is_bold = number % 2 == 1
        if is_bold:
            pieces.append(bold(plain(join(*filled))))
        else:
            pieces += filled
    return join(*pieces)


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
    """A durable button, made by `Action.button`. A tap on a `once` button spends every `once` button of its message."""

    label: str
    action: str
    data: dict[str, Any] = field(default_factory=dict)
    once: bool = False
    colour: Colour | None = None
    # What a tap puts on the clipboard. Such a button has no action.
    copies: str | None = None


def copy_button(text: str) -> list[Button]:
    """None if the text is too long for one. The text is kept in the message's body alone, and erased with that."""
    if not 0 < len(text) <= LONGEST_COPY:
        return []
    return [Button(tr("Copy {text}", text=clip(text, 24)), "", copies=text)]


class Action(BaseModel):
    """What a button asks for. Its name and fields are stored with the button, so fields are only added."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    action: ClassVar[str]
    # Its buttons are red.
    destroys: ClassVar[bool] = False

    def button(self, label: str, *, once: bool = False, colour: Colour | None = None) -> Button:
        if self.destroys:
            colour = Colour.RED
        return Button(label, self.action, self.model_dump(mode="json", exclude_defaults=True), once, colour)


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
    # Its file is shown in the chat as a picture.
    picture: bool = False
    # The conversation that wrote it (see `provenance`), so that it is hidden with the mail which that one read.
    source: str | None = None
    # The name of the action that gets a file with which the owner replies to it. Its `id` is the first of `items`.
    takes_files: str | None = None

    def spans(self) -> Text:
        marker = f"{RECEIPT_MARKER} " if self.receipt else ""
        return join(marker, *(replace(span, text=unmarked(span.text)) for span in join(self.text)))
