"""Notes as stored. Saving one adds a version, which is also its entry in the change log and the search index."""

import asyncio
import json
import re
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime

from tools.core.errors import Code, Failure, invalid
from tools.core.files import store as sent_files
from tools.core.ids import fingerprint, new_id
from tools.core.outbox.message import File
from tools.core.storage.db import Reader, Row, Tx, instant
from tools.core.text import fts
from tools.core.text.i18n import tr
from tools.notes import paths

LARGEST = 2 * 2**20

_CURRENT = "SELECT v.* FROM notes JOIN note_versions AS v USING (seq)"
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_HEADING = re.compile(r"(?<![^\r\n\ufeff])# ([^\r\n]*)")


@dataclass(frozen=True)
class KeptFile:
    """A file that the owner sent, and that a note keeps."""

    id: str
    name: str
    size: int


@dataclass(frozen=True)
class Note:
    """One version of a note. A tombstone is `deleted`, and has neither text nor files."""

    id: str
    version: int
    path: str
    created_at: datetime
    updated_at: datetime
    text: str = field(repr=False)
    # It holds, or once held, words that the owner did not write.
    outside: bool = False
    deleted: bool = False
    # Its place in the change log.
    seq: int = 0
    files: tuple[KeptFile, ...] = ()


def no_such_note() -> Failure:
    return Failure(Code.NOT_FOUND, tr("There is no such note."))


def too_large() -> Failure:
    return invalid(tr("A note holds at most {megabytes} MB.", megabytes=LARGEST // 2**20))


def check_text(text: str) -> None:
    if _NOT_TEXT.search(text, 0, LARGEST):
        raise invalid(tr("A note must be plain UTF-8 text, with no NUL character or half of a surrogate pair."))
    if len(text) > LARGEST or len(text.encode()) > LARGEST:
        raise too_large()


async def create(
    tx: Tx, path: str, text: str, *, outside: bool, at: datetime, files: tuple[KeptFile, ...] = ()
) -> Note:
    return await _save(tx, Note(new_id("n"), 1, path, at, at, text, outside, files=files), None)


async def revise(
    tx: Tx, old: Note, path: str, text: str, *, outside: bool, files: tuple[KeptFile, ...] | None = None
) -> Note:
    """With no `files`, it keeps those that it has."""
    if files is None:
        files = old.files
    new = Note(old.id, old.version + 1, path, old.created_at, tx.now, text, old.outside or outside, files=files)
    return await _save(tx, new, None if old.deleted else old.path)


async def delete(tx: Tx, old: Note) -> Note:
    tombstone = replace(old, version=old.version + 1, updated_at=tx.now, text="", deleted=True, files=())
    return await _save(tx, tombstone, old.path)


async def _save(tx: Tx, note: Note, was_path: str | None) -> Note:
    seq = await tx.value(
        "INSERT INTO note_versions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING seq",
        note.id,
        note.version,
        note.path,
        was_path,
        note.deleted,
        note.outside,
        note.created_at,
        note.updated_at,
        note.text,
        json.dumps([asdict(file) for file in note.files]),
    )
    if note.files or note.version > 1:
        await sent_files.keep_only(tx, note.id, [file.id for file in note.files])
    await tx.run(
        "INSERT INTO notes VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET seq = excluded.seq, file = excluded.file",
        note.id,
        seq,
        None if note.deleted else paths.file_of(note.path),
    )
    if not note.deleted:
        terms = await asyncio.to_thread(_terms, note)
        await tx.run("INSERT INTO note_index (rowid, title, body, folders) VALUES (?, ?, ?, ?)", seq, *terms)
    return replace(note, seq=seq)


def _terms(note: Note) -> tuple[str, str, str]:
    heading = _HEADING.search(note.text, 0, 2000)
    title = fts.indexed(f"{paths.title(note.path)} {heading[1] if heading else ''}")
    return title, fts.indexed(f"{note.path}\n{note.text}"), " ".join(map(folder_term, paths.prefixes(note.path)))


def folder_term(prefix: str) -> str:
    """A prefix as one word of the index, which then narrows a search to a folder by itself."""
    return f"0x{fingerprint(prefix)[:20]}"


async def get(db: Reader, note_id: str, prefix: str | None = None) -> Note:
    """A note that is absent, deleted or outside `prefix` is `not_found` alike."""
    note = await latest(db, note_id)
    if note.deleted or not paths.within(note.path, prefix):
        raise no_such_note()
    return note


async def as_file(db: Reader, note_id: str) -> File:
    note = await get(db, note_id)
    return File(paths.file_of(note.path).rpartition("/")[2], "text/markdown; charset=utf-8", note.text.encode())


async def latest(db: Reader, note_id: str) -> Note:
    """It may be a tombstone."""
    return _found(await db.one(f"{_CURRENT} WHERE notes.id = ?", note_id))


async def version(db: Reader, note_id: str, number: int) -> Note:
    return _found(await db.one("SELECT * FROM note_versions WHERE id = ? AND version = ?", note_id, number))


async def at_path(db: Reader, path: str) -> Note | None:
    row = await db.one(f"{_CURRENT} WHERE file = ?", paths.file_of(path))
    return note_of(row) if row else None


async def free_path(db: Reader, path: str, note_id: str | None = None) -> str:
    """`path`, numbered if a note other than `note_id` has it."""
    stem, _, suffix = paths.file_of(path).rpartition(".")
    number = 1
    while await db.value("SELECT id FROM notes WHERE file = ?", paths.file_of(path)) not in (None, note_id):
        number += 1
        path = f"{stem} {number}.{suffix}"
    return path


async def history(db: Reader, note_id: str, newest: int, limit: int) -> list[Note]:
    sql = "SELECT * FROM note_versions WHERE id = ? AND version <= ? ORDER BY version DESC LIMIT ?"
    return list(map(note_of, await db.all(sql, note_id, newest, limit)))


async def tombstones(db: Reader, newest: int, limit: int) -> list[Note]:
    """Of the notes that are deleted now, from the sequence number `newest` down."""
    sql = f"{_CURRENT} WHERE file IS NULL AND notes.seq <= ? ORDER BY notes.seq DESC LIMIT ?"
    return list(map(note_of, await db.all(sql, newest, limit)))


async def folders(db: Reader, prefix: str) -> list[tuple[str, int]]:
    """The folders right inside `prefix`, each with the number of notes below it."""
    rows = await db.all(
        "SELECT substr(rest, 1, instr(rest, '/') - 1) AS name, count(*)"
        " FROM (SELECT substr(file, length(?1) + 1) AS rest FROM notes WHERE file >= ?1 AND file < ?1 || char(1114111))"
        " WHERE instr(rest, '/') GROUP BY name ORDER BY name COLLATE NOCASE",
        prefix,
    )
    return [(name, number) for name, number in rows]


async def anchor(db: Reader) -> int:
    """The sequence number of the newest change."""
    return int(await db.value("SELECT coalesce(max(seq), 0) FROM note_versions"))


async def changes(db: Reader, after: int, limit: int, prefix: str | None = None) -> list[Note]:
    """The versions after sequence number `after`, oldest first. To `prefix`, a move out of it is a tombstone."""
    folder = paths.folder(prefix)
    sql = "SELECT * FROM note_versions WHERE seq > ?1 AND (instr(path, ?2) = 1 OR instr(was_path, ?2) = 1)"
    return [
        note_of(row) if row["path"].startswith(folder) else _moved_out(row)
        for row in await db.all(f"{sql} ORDER BY seq LIMIT ?3", after, folder, limit)
    ]


def _moved_out(row: Row) -> Note:
    return replace(note_of(row), path=row["was_path"], text="", deleted=True, files=())


def _found(row: Row | None) -> Note:
    if row is None:
        raise no_such_note()
    return note_of(row)


def note_of(row: Row) -> Note:
    times = instant(row["created_at"]), instant(row["updated_at"])
    flags = bool(row["outside"]), bool(row["deleted"])
    files = tuple(KeptFile(**file) for file in json.loads(row["files"]))
    return Note(row["id"], row["version"], row["path"], *times, row["text"], *flags, row["seq"], files)
