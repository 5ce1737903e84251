"""The files that a note keeps: which of them each change leaves it with, and how they are named."""

from collections.abc import Sequence

from tools.core.errors import Code, Failure, invalid
from tools.core.files import store as sent_files
from tools.core.files.protocol import show_size
from tools.core.outbox.message import Text, lines
from tools.core.storage.db import Reader, Tx
from tools.core.text.clean import one_line
from tools.core.text.i18n import ntr, tr
from tools.core.tool import Context
from tools.notes import store
from tools.notes.store import KeptFile, Note
from tools.notes.write.payloads import MOST_FILES, NoteChange


async def chosen(db: Reader, ids: Sequence[str], kept: Sequence[KeptFile], context: Context) -> tuple[KeptFile, ...]:
    """Those of `ids` that are not `kept` already."""
    if not ids:
        return ()
    context.caller.require_files()
    files = []
    for file_id in dict.fromkeys(ids):
        # A mail's attachment may be sealed later, and would then live on in the note.
        if not file_id.startswith(sent_files.PREFIX):
            raise invalid(tr("A note keeps only files that you sent me."), hint="attach takes only the owner's files.")
        sent = await sent_files.get(db, file_id, context.now)
        if all(file.id != sent.id for file in kept):
            files.append(KeptFile(sent.id, sent.name, sent.size))
    _check_number(len(kept) + len(files))
    await sent_files.require_room(db, [file.id for file in files])
    return tuple(files)


def _check_number(files: int) -> None:
    if files > MOST_FILES:
        raise invalid(
            ntr(
                "A note keeps at most {n} file, so start another.",
                "A note keeps at most {n} files, so start another.",
                MOST_FILES,
            )
        )


async def after(tx: Tx, old: Note | None, change: NoteChange) -> tuple[tuple[KeptFile, ...], list[KeptFile]]:
    """The files that the note has after the change, and those that a restored version had and that are erased."""
    wanted = old.files if old else ()
    if old and change.restore is not None:
        wanted = (await store.version(tx, old.id, change.restore)).files
    wanted = tuple(file for file in dict.fromkeys((*wanted, *change.attach)) if file != change.detach)
    _check_number(len(wanted))
    there = await sent_files.existing(tx, [file.id for file in wanted])
    erased = [file for file in wanted if file.id not in there]
    if erased and change.restore is None:
        raise Failure(Code.NOT_FOUND, tr("I no longer have “{name}”, so send it again.", name=name(erased[0])))
    if change.detach:
        await sent_files.unlist(tx, change.detach.id)
    return tuple(file for file in wanted if file.id in there), erased


def name(file: KeptFile) -> str:
    return one_line(file.name, 80)


def label(file: KeptFile) -> str:
    return f"{name(file)} ({show_size(file.size)})"


def listed(files: Sequence[KeptFile]) -> Text | None:
    return lines(*(f"📎 {label(file)}" for file in files)) or None


def going(files: int) -> str | None:
    """For a note that is deleted."""
    if not files:
        return None
    return ntr(
        "Its file is erased after {days} days.",
        "Its {n} files are erased after {days} days.",
        files,
        days=sent_files.RECENT.days,
    )


def lost(erased: Sequence[KeptFile]) -> str | None:
    if not erased:
        return None
    return tr("⚠️ Erased by now, and not restored: {names}", names=", ".join(map(name, erased)))
