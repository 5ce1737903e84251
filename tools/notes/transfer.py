"""A folder of Markdown files, into the notes and out of them. It may run in a process of its own, beside the bot."""

import asyncio
import hashlib
import os
import re
import stat
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path

from tools.core.errors import Failure, invalid
from tools.core.files import store as sent_files
from tools.core.storage import audit
from tools.core.storage.db import Database, Row, Tx, instant
from tools.core.storage.files import write_private
from tools.core.text.i18n import tr
from tools.notes import paths, search, store
from tools.notes.store import KeptFile, Note

# One transaction takes at most so much. SQLite queues nobody, so the bot needs a pause in which to get its turn.
BATCH_FILES = 100
BATCH_CHARACTERS = 500_000
PAUSE = 0.03


@dataclass
class Report:
    # How many files met each outcome.
    counts: Counter[str] = field(default_factory=Counter)
    # A file's name and why it was passed over, by design or through a fault.
    remarks: list[tuple[str, str]] = field(default_factory=list)
    faults: list[tuple[str, str]] = field(default_factory=list)
    # The same for the files that notes keep.
    kept_files: Counter[str] = field(default_factory=Counter)
    # Files that are not Markdown, by their ending.
    attachments: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class _File:
    # Below the folder, exactly as the file system spells it.
    name: str
    path: str
    text: str
    changed_at: datetime


async def import_folder(
    db: Database, folder: Path, *, overwrite: bool = False, redact: Callable[[str], str] = str
) -> Report:
    """A file that `redact` would change stays out: blanked, it would not come back as it was."""
    report = Report()
    folder = folder.resolve()
    for batch in _batches(folder, report, db.clock.now(), redact):
        async with db.write() as tx:
            for file in batch:
                try:
                    report.counts[await _take(tx, os.fsencode(folder), file, overwrite, report)] += 1
                except Failure as conflict:
                    report.faults.append((file.name, conflict.message))
        await asyncio.sleep(PAUSE)
    async with db.write() as tx:
        await audit.record(tx, "owner", "notes import", "partial" if report.faults else "done")
    return report


def _batches(folder: Path, report: Report, now: datetime, redact: Callable[[str], str]) -> Iterator[list[_File]]:
    """Oldest first, so that the newest files are listed as the newest notes."""
    batch: list[_File] = []
    taken: set[str] = set()
    for changed, name in sorted(_markdown_files(folder, report)):
        try:
            file = _File(name, paths.canonical(name), _read(folder / name), instant(min(changed, now.timestamp())))
            _refuse_credentials(file, redact)
            if file.path in taken:
                raise invalid(tr("Another file has the same name, with its accents encoded otherwise. Rename one."))
        except (OSError, Failure) as error:
            report.faults.append((name, _reason(error)))
            continue
        taken.add(file.path)
        batch.append(file)
        if len(batch) == BATCH_FILES or sum(len(each.text) for each in batch) > BATCH_CHARACTERS:
            yield batch
            batch = []
    yield batch


def _markdown_files(root: Path, report: Report) -> Iterator[tuple[float, str]]:
    waiting = [""]
    while waiting:
        name = waiting.pop()
        try:
            status = (root / name).lstat()
            if name.rpartition("/")[2].startswith("."):
                report.remarks.append((name, tr("Hidden, so left out.")))
            elif stat.S_ISDIR(status.st_mode):
                waiting += [f"{name}/{each.name}".removeprefix("/") for each in (root / name).iterdir()]
            elif not stat.S_ISREG(status.st_mode):
                report.remarks.append((name, tr("A link or a special file, so left out.")))
            elif paths.is_markdown(name):
                yield status.st_mtime, name
            else:
                # Translators: follows a number of files whose names have no ending like .pdf.
                report.attachments[Path(name).suffix.lower() or tr("no ending")] += 1
        except OSError as error:
            report.faults.append((name or ".", _reason(error)))


def _read(file: Path) -> str:
    with file.open("rb") as opened:
        content = opened.read(store.LARGEST + 1)
    if len(content) > store.LARGEST:
        raise store.too_large()
    try:
        text = content.decode()
    except UnicodeDecodeError:
        raise invalid(tr("It is not UTF-8. Save it as UTF-8 and import again.")) from None
    store.check_text(text)
    return text


def _refuse_credentials(file: _File, redact: Callable[[str], str]) -> None:
    for number, line in enumerate([file.path, *file.text.splitlines()]):
        if redact(line) != line:
            raise invalid(_holds_a_credential(number))


def _holds_a_credential(line: int) -> str:
    if line == 0:
        return tr("Its name holds a key or password, which no model may see. Take it out and import again.")
    return tr("Line {line} holds a key or password, which no model may see. Take it out and import again.", line=line)


async def _take(tx: Tx, folder: bytes, file: _File, overwrite: bool, report: Report) -> str:
    """Bring in one file, unless that would undo what was done here. It raises only before it has written."""
    last = await tx.one("SELECT * FROM note_imports WHERE file = ?", file.path)
    note = await store.at_path(tx, file.path)
    if note is None and last:
        note = await store.latest(tx, last["id"])
    if note is None:
        note = await store.create(tx, file.path, file.text, outside=True, at=file.changed_at)
        outcome = "added"
    elif note.text == file.text and not note.deleted:
        outcome = "unchanged"
    elif not overwrite and last and last["digest"] == _digest(file.text):
        report.remarks.append((file.name, _why_kept(note)))
        return "kept"
    else:
        await _update(tx, note, file, overwrite=overwrite, last=last, folder=folder)
        outcome = "updated"
    await _note_import(tx, last, folder, file, note)
    return outcome


def _why_kept(note: Note) -> str:
    if note.deleted:
        return tr("Its note was deleted here, and stays so.")
    return tr("Its note was edited here, and stays so.")


async def _update(tx: Tx, note: Note, file: _File, *, overwrite: bool, last: Row | None, folder: bytes) -> None:
    """`last` is the file as it was last imported."""
    if not overwrite and (conflict := _conflict(note, last, folder)):
        raise invalid(tr("{reason} With --overwrite the file becomes its newest version.", reason=conflict))
    path = file.path if note.deleted else note.path
    await store.revise(tx, note, path, file.text, outside=True)


def _conflict(note: Note, last: Row | None, folder: bytes) -> str | None:
    if last is None or last["folder"] != folder:
        return tr("A note from elsewhere has this path and another text.")
    if note.deleted:
        return tr("The file has changed, and its note was deleted here.")
    if last["digest"] != _digest(note.text):
        return tr("The file has changed, and its note was edited here.")
    return None


async def _note_import(tx: Tx, last: Row | None, folder: bytes, file: _File, note: Note) -> None:
    row = file.path, note.id, folder, file.name, _digest(file.text)
    if last is None or tuple(last) != row:
        await tx.run("INSERT OR REPLACE INTO note_imports VALUES (?, ?, ?, ?, ?)", *row)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class _Export:
    def __init__(self, folder: Path, overwrite: bool) -> None:
        self._folder = folder
        self._overwrite = overwrite
        # Where case does not count, two names can be one file.
        self._written: set[tuple[int, int]] = set()

    def put(self, name: str, content: bytes, changed_at: datetime, *, private: bool = False) -> str:
        target = self._folder / name
        if os.path.realpath(target) != str(target):
            raise invalid(tr("A link is in its way, and I write through none."))
        target.parent.mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)
        if not target.exists():
            with open(target, "xb", opener=partial(os.open, mode=0o600 if private else 0o666)) as opened:
                opened.write(content)
            outcome = "written"
        elif not target.is_file() or _identity(target) in self._written:
            raise invalid(tr("A folder or another note has that name here. Move the note to another path."))
        elif target.stat().st_size == len(content) and target.read_bytes() == content:
            outcome = "unchanged"
        elif self._overwrite:
            write_private(target, content)
            outcome = "replaced"
        else:
            raise invalid(tr("A file with another text is there. --overwrite replaces it."))
        if outcome != "unchanged":
            # Editors sort by it, and so does an import.
            os.utime(target, (changed_at.timestamp(),) * 2)
        self._written.add(_identity(target))
        return outcome


async def export_folder(db: Database, folder: Path, *, overwrite: bool = False) -> Report:
    report = Report()
    export = _Export(folder.resolve(), overwrite)
    after = None
    spelled = {row["file"]: row["name"] for row in await db.read.all("SELECT file, name FROM note_imports")}
    while True:
        page = await search.listing(db.read, BATCH_FILES, after=after)
        for note in page.notes:
            file = paths.file_of(note.path)
            name = spelled.get(file, file.removeprefix("/"))
            try:
                report.counts[export.put(name, note.text.encode(), note.updated_at)] += 1
            except (OSError, Failure) as error:
                report.faults.append((name, _reason(error)))
            await _export_files(db, export, note, f"{name.rpartition('.')[0]}.files", report)
        if (after := page.next) is None:
            return report


async def _export_files(db: Database, export: _Export, note: Note, folder: str, report: Report) -> None:
    taken: set[str] = set()
    for file in note.files:
        name = f"{folder}/{_free_name(file, taken)}"
        try:
            content = (await sent_files.load(db.read, file.id)).content
            report.kept_files[export.put(name, content, note.updated_at, private=True)] += 1
        except (OSError, Failure) as error:
            report.faults.append((name, _reason(error)))


def _free_name(file: KeptFile, taken: set[str]) -> str:
    """One that every file system takes. Of a note's files that share a name, the later ones get their id in it."""
    whole = Path(re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", file.name).strip(". ") or "file")
    # At four bytes a character, this and the id stay within 255.
    stem = whole.stem[:48]
    suffix = whole.suffix[:10]
    name = stem + suffix
    if name.casefold() in taken:
        name = f"{stem} {file.id}{suffix}"
    taken.add(name.casefold())
    return name


def _identity(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_dev, status.st_ino


def _reason(error: OSError | Failure) -> str:
    if isinstance(error, Failure):
        return error.message
    return f"{error.strerror}."
