"""What the note tools are asked for, and the changes that they plan from it."""

from typing import Annotated

from pydantic import AliasChoices, Field, StringConstraints
from pydantic.json_schema import SkipJsonSchema

from tools.core.tool import Change, WriteArguments
from tools.notes.store import KeptFile
from tools.notes.write.difference import Difference

MOST_FILES = 200

# White space is part of a note's text, and in a path it is a fault that is not to be repaired.
Verbatim = Annotated[str, StringConstraints(strip_whitespace=False)]
Version = Annotated[str, Field(coerce_numbers_to_str=True)]


class NoteArguments(WriteArguments):
    id: str | None = None
    version: Version | None = None
    path: Verbatim | None = None
    text: Verbatim | None = None
    append: Verbatim | None = None
    attach: list[str] = Field([], max_length=MOST_FILES, description="Ids of files to keep for good")
    # For the owner's buttons alone: the version to bring back, and the id of a file to delete.
    restore: SkipJsonSchema[int | None] = None
    detach: SkipJsonSchema[str | None] = None


class DeleteArguments(WriteArguments):
    id: str
    version: Version


class BaseVersion(Change):
    """The version that a change was planned from."""

    id: str
    version: int
    path: str


class NoteChange(Change):
    # None makes a new note.
    base: BaseVersion | None = None
    path: str
    # At most one of these four.
    text: str | None = None
    append: str | None = None
    restore: int | None = None
    # The version whose addition is undone.
    take_back: int | None = None
    difference: Difference | None = None
    attach: tuple[KeptFile, ...] = ()
    detach: KeptFile | None = None
    outside: bool = False

    @property
    def only_adds(self) -> bool:
        stays = self.base is not None and self.base.path == self.path
        return stays and self.text is None and bool(self.append or self.attach)


class Deletion(Change):
    base: BaseVersion
    # For the card: its length, its first words, and how many files it keeps. An Undo has no card.
    characters: int | None = None
    opening: str = ""
    files: int = 0
    # The same in words, on a card of an earlier release.
    preview: str = Field(default="", validation_alias=AliasChoices("preview", "gist"))
    outside: bool = False
