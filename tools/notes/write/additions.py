"""Additions to the end of a note. They do not conflict with each other, and each can be taken back alone."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from tools.core.errors import Code, Failure
from tools.core.storage.db import Reader, Tx
from tools.core.text.i18n import tr
from tools.notes import store
from tools.notes.store import KeptFile, Note


@dataclass(frozen=True)
class _Addition:
    version: int
    text: str
    files: list[str]
    takes_back: int | None


def appended(text: str, more: str) -> str:
    if not more or not text or text.endswith("\n") or more.startswith(("\n", "\r\n")):
        return text + more
    return text + ("\r\n" if "\r\n" in text else "\n") + more


async def record(tx: Tx, note: Note, text: str, files: Sequence[KeptFile], takes_back: int | None) -> None:
    ids = json.dumps([file.id for file in files])
    await tx.run("INSERT INTO note_additions VALUES (?, ?, ?, ?, ?)", note.id, note.version, text, ids, takes_back)


async def are_all_since(db: Reader, note: Note, version: int) -> bool:
    """Whether nothing but additions, and their Undo, has happened to the note since that version."""
    since = await db.value("SELECT count(*) FROM note_additions WHERE note = ? AND version > ?", note.id, version)
    return bool(version + since == note.version)


async def without(db: Reader, note: Note, version: int) -> tuple[str, tuple[KeptFile, ...]]:
    """The note's text and files as they would be had the addition of that version never been made."""
    latest = await _latest(db, note)
    undone = {each.takes_back for each in latest}
    standing = {each.version: each for each in latest if each.takes_back is None and each.version not in undone}
    going = standing.pop(version, None)
    if going is None:
        raise Failure(Code.VERSION_CONFLICT, tr("The note has changed since, so that cannot be taken out alone."))
    text = (await store.version(db, note.id, latest[0].version - 1)).text
    for each in standing.values():
        text = appended(text, each.text)
    unwanted = set(going.files) - {file for each in standing.values() for file in each.files}
    return text, tuple(file for file in note.files if file.id not in unwanted)


async def _latest(db: Reader, note: Note) -> list[_Addition]:
    """Those since the note's last change of another kind, oldest first."""
    rows = await db.all(
        "SELECT * FROM note_additions WHERE note = ?1 AND version > (SELECT max(version) FROM note_versions"
        " WHERE id = ?1 AND version NOT IN (SELECT version FROM note_additions WHERE note = ?1)) ORDER BY version",
        note.id,
    )
    return [_Addition(row["version"], row["text"], json.loads(row["files"]), row["takes_back"]) for row in rows]
