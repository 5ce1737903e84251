"""How one feature hands a file to another, without either knowing the other."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from tools.core.errors import Code, Failure
from tools.core.outbox.message import File
from tools.core.storage.db import Reader
from tools.core.text.i18n import tr


@dataclass(frozen=True)
class FoundFile:
    id: str
    name: str
    size: int
    at: datetime
    # Where it came from, for a model. It may hold other people's words.
    origin: str


@dataclass(frozen=True)
class FoundFiles:
    """A page of a search."""

    files: list[FoundFile]
    cursor: str | None = None
    warnings: list[str] = field(default_factory=list)
    # The ids of the mail that it tells of.
    sources: list[str] = field(default_factory=list)


class NoteAsFile(Protocol):
    async def __call__(self, db: Reader, note_id: str) -> File:
        """The note as it is now. Raises `NOT_FOUND` if there is none."""


def no_such_file(file_id: str) -> Failure:
    """Absent and hidden are the same."""
    return Failure(Code.NOT_FOUND, tr("There is no such file."), hint=f"There is no file {file_id[:40]}.")


def show_size(size: int) -> str:
    if size >= 10**6:
        return f"{size / 10**6:.1f} MB"
    return f"{max(1, round(size / 1000))} kB"
