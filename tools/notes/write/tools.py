"""The tools that write and delete notes. Each checks the version when it plans, and again when it applies."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tools.core.caller import Caller, Origin
from tools.core.errors import Code, Failure, bad_call, invalid
from tools.core.files.store import RECENT
from tools.core.outbox.message import Piece, Span, Style, Text, bold, code, join, lines
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.clean import one_line
from tools.core.text.i18n import deferred, ntr, tr
from tools.core.tool import Change, Choice, Context, LocalWrite, Outcome, Planned
from tools.notes import kept_files, paths, store, wording
from tools.notes.store import Note
from tools.notes.write import additions, difference
from tools.notes.write.payloads import BaseVersion, DeleteArguments, Deletion, NoteArguments, NoteChange

# In characters. A card is shown whole, however many messages that takes.
LONGEST_CARD = 200_000
# Where /note puts what the owner types.
INBOX = "/Inbox/"

# In percent of a note's words.
_MOST_OF_IT = 50
_FORMS = "Give path and text for a new note. To change one, give id, version, and text, append or a new path."


class NoteWrite(LocalWrite[NoteArguments, NoteChange]):
    name = "note_write"
    description = (
        "Give path (/home/Boiler.md) and text; to change one, id, version, and append, text (replaces all) or path."
        " Search first."
    )
    arguments = NoteArguments
    change = NoteChange
    scope = "documents:write"
    not_done = deferred("I did not save the note.")

    def __init__(self, db: Database) -> None:
        self._db = db

    async def plan(self, arguments: NoteArguments, context: Context) -> NoteChange:
        caller = context.caller
        if arguments.restore is not None:
            return await self._restoration(arguments, arguments.restore, caller)
        if arguments.detach is not None:
            return await self._detachment(arguments, caller)
        if arguments.id is None:
            change = await self._creation(arguments, context)
        else:
            change = await self._revision(arguments, context)
        if not paths.within(change.path, caller.note_prefix):
            raise Failure(Code.NOT_FOUND, tr("There is no such folder."))
        await _check_free(self._db.read, change)
        if len(_shown(change)[1]) > LONGEST_CARD:
            sentence = ntr(
                "A card shows at most {n:,} character, so write that in parts.",
                "A card shows at most {n:,} characters, so write that in parts.",
                LONGEST_CARD,
            )
            raise invalid(sentence)
        return change

    async def _creation(self, asked: NoteArguments, context: Context) -> NoteChange:
        caller = context.caller
        path = asked.path
        if (asked.text is None and not asked.attach) or asked.version is not None or asked.append is not None:
            raise bad_call(_FORMS)
        text = asked.text or ""
        store.check_text(text)
        if path is None and caller.origin == Origin.COMMAND:
            path = await store.free_path(self._db.read, f"{INBOX}{paths.name_for(text)}.md")
        if path is None:
            raise bad_call(_FORMS)
        attach = await kept_files.chosen(self._db.read, asked.attach, (), context)
        return NoteChange(path=paths.canonical(path), text=text, attach=attach, outside=_is_outside(caller))

    async def _revision(self, asked: NoteArguments, context: Context) -> NoteChange:
        caller = context.caller
        if asked.id is None or asked.version is None or None not in (asked.text, asked.append):
            raise bad_call(_FORMS)
        old = await store.get(self._db.read, asked.id, caller.note_prefix)
        path = old.path if asked.path is None else paths.canonical(asked.path)
        only_adds = asked.text is None and path == old.path
        if not (only_adds and await _has_only_grown(self._db.read, old, asked.version)):
            _at_version(old, asked.version)
        text = None if asked.text == old.text else asked.text
        append = asked.append or None
        attach = await kept_files.chosen(self._db.read, asked.attach, old.files, context)
        if (path, text, append) == (old.path, None, None) and not attach:
            raise invalid(tr("That would leave the note as it is."))
        store.check_text(additions.appended(old.text, append) if append else text or "")
        return NoteChange(
            base=_base(old),
            path=path,
            text=text,
            append=append,
            attach=attach,
            difference=None if text is None else await asyncio.to_thread(difference.between, old.text, text),
            outside=old.outside or _is_outside(caller),
        )

    async def _restoration(self, asked: NoteArguments, number: int, caller: Caller) -> NoteChange:
        if caller.origin != Origin.COMMAND or asked.id is None or asked.version is None:
            hint = "restore: only the owner can bring back a version, in /notes."
            raise invalid(tr("Only you can bring back a version, in /notes."), hint=hint)
        old = _at_version(await store.latest(self._db.read, asked.id), asked.version)
        wanted = await store.version(self._db.read, old.id, number)
        return NoteChange(
            base=_base(old), path=await store.free_path(self._db.read, wanted.path, old.id), restore=number
        )

    async def _detachment(self, asked: NoteArguments, caller: Caller) -> NoteChange:
        if caller.origin != Origin.COMMAND or asked.id is None or asked.version is None:
            hint = "detach: only the owner can delete a file, in /notes."
            raise invalid(tr("Only you can delete a file, in /notes."), hint=hint)
        old = _at_version(await store.get(self._db.read, asked.id), asked.version)
        [file] = [each for each in old.files if each.id == asked.detach]
        return NoteChange(base=_base(old), path=old.path, detach=file)

    def summary(self, change: NoteChange, zone: ZoneInfo) -> str:
        return tr(_wording(change).summary, title=one_line(paths.title(change.path), 80))

    def card(self, change: NoteChange, zone: ZoneInfo) -> Text:
        label, words = _shown(change)
        dropped = _dropped(change)
        warning = None
        if dropped > _MOST_OF_IT:
            warning = bold(tr("⚠️ This removes most of the note: {share} of its words.", share=f"{dropped}%"))
        head = lines(bold(tr(_wording(change).question)), _where(change), warning)
        text = lines(label, wording.spelled_out(words) or None) or None
        return lines(head, text, kept_files.listed(change.attach), between="\n\n")

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        return [Choice("save", tr("Save"))]

    def shows_outside_text(self, change: NoteChange) -> bool:
        return change.outside or bool(change.attach)

    def is_destructive(self, change: NoteChange) -> bool:
        return change.detach is not None or _dropped(change) > _MOST_OF_IT

    def unsaved(self, change: NoteChange) -> Text | None:
        if not change.append:
            return None
        return lines(tr("This was to be added:"), Span(change.append, (Style.QUOTE,)))

    async def apply(self, tx: Tx, change: NoteChange, zone: ZoneInfo) -> Outcome:
        if change.base and change.take_back:
            return await _take_back(tx, change.base.id, change.take_back, zone)
        old = await _unchanged(tx, change.base, but_for_additions=change.only_adds) if change.base else None
        await _check_free(tx, change)
        files, erased = await kept_files.after(tx, old, change)
        if old is None:
            new = await store.create(tx, change.path, change.text or "", outside=change.outside, at=tx.now, files=files)
        else:
            text = await _new_text(tx, old, change)
            new = await store.revise(tx, old, change.path, text, outside=change.outside, files=files)
        undo = _undo(old, new)
        if change.only_adds:
            await additions.record(tx, new, change.append or "", change.attach, None)
            undo = self.planned(NoteChange(base=_base(new), path=new.path, take_back=new.version))
        preview = wording.snippet(change.append or (new.text if old is None else ""), 200)
        receipt = lines(
            bold(tr(_wording(change).receipt, version=change.restore)),
            _where(change),
            None if preview in ("", paths.title(new.path)) else preview,
            kept_files.listed(change.attach),
            _detached(change),
            kept_files.lost(erased),
        )
        return Outcome(receipt=receipt, item=wording.item(new, zone), undo=undo)


class NoteDelete(LocalWrite[DeleteArguments, Deletion]):
    name = "note_delete"
    description = "Delete a note."
    unlisted = ("replaces",)
    arguments = DeleteArguments
    change = Deletion
    scope = "documents:write"
    not_done = deferred("I did not delete the note.")

    def __init__(self, db: Database) -> None:
        self._db = db

    async def plan(self, arguments: DeleteArguments, context: Context) -> Deletion:
        old = _at_version(await store.get(self._db.read, arguments.id, context.caller.note_prefix), arguments.version)
        return Deletion(
            base=_base(old),
            characters=len(old.text),
            opening=wording.snippet(old.text, 300),
            files=len(old.files),
            outside=old.outside,
        )

    def summary(self, change: Deletion, zone: ZoneInfo) -> str:
        return tr("Delete note “{title}”", title=one_line(paths.title(change.base.path), 80))

    def card(self, change: Deletion, zone: ZoneInfo) -> Text:
        return lines(bold(tr("🗑 Delete this note?")), code(change.base.path), _what_goes(change))

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        return [Choice("delete", tr("Delete"))]

    def is_destructive(self, change: Deletion) -> bool:
        return True

    def shows_outside_text(self, change: Deletion) -> bool:
        return change.outside

    async def apply(self, tx: Tx, change: Deletion, zone: ZoneInfo) -> Outcome:
        old = await _unchanged(tx, change.base)
        tombstone = await store.delete(tx, old)
        receipt = lines(
            bold(tr("Note deleted")),
            code(old.path),
            tr("You can restore it in /notes."),
            kept_files.going(len(old.files)),
        )
        return Outcome(receipt=receipt, item=wording.item(tombstone, zone), undo=_undo(old, tombstone))


def _what_goes(change: Deletion) -> Piece:
    if change.characters is None:
        return change.preview
    size = ntr("All of it goes: {n:,} character.", "All of it goes: {n:,} characters.", change.characters)
    return lines(size, change.opening or None, kept_files.going(change.files), between="\n\n")


def _is_outside(caller: Caller) -> bool:
    return caller.read_outside or caller.rights.is_outsider


def _base(note: Note) -> BaseVersion:
    return BaseVersion(id=note.id, version=note.version, path=note.path)


def _at_version(note: Note, expected: str) -> Note:
    if str(note.version) != expected:
        sentence = tr("The note has changed since, and is at version {version} now.", version=note.version)
        raise Failure(Code.VERSION_CONFLICT, sentence)
    return note


async def _has_only_grown(db: Reader, note: Note, since: str) -> bool:
    is_number = since.isdecimal() and len(since) < 10
    return is_number and await additions.are_all_since(db, note, int(since))


async def _unchanged(tx: Tx, base: BaseVersion, *, but_for_additions: bool = False) -> Note:
    note = await store.latest(tx, base.id)
    if note.deleted and note.version != base.version:
        raise Failure(Code.NOT_FOUND, tr("The note has been deleted since."))
    if but_for_additions and await additions.are_all_since(tx, note, base.version):
        return note
    return _at_version(note, str(base.version))


async def _take_back(tx: Tx, note_id: str, version: int, zone: ZoneInfo) -> Outcome:
    old = await store.get(tx, note_id)
    text, files = await additions.without(tx, old, version)
    new = await store.revise(tx, old, old.path, text, outside=False, files=files)
    await additions.record(tx, new, "", (), version)
    return Outcome(receipt=lines(bold(tr(_TAKING_BACK.receipt)), code(new.path)), item=wording.item(new, zone))


def _dropped(change: NoteChange) -> int:
    return change.difference.dropped if change.difference else 0


async def _check_free(db: Reader, change: NoteChange) -> None:
    there = await store.at_path(db, change.path)
    if there and not (change.base and there.id == change.base.id):
        raise Failure(Code.VERSION_CONFLICT, tr("Another note has that path already."))


async def _new_text(db: Reader, old: Note, change: NoteChange) -> str:
    if change.restore is not None:
        return (await store.version(db, old.id, change.restore)).text
    if change.append:
        text = additions.appended(old.text, change.append)
        store.check_text(text)
        return text
    return old.text if change.text is None else change.text


def _detached(change: NoteChange) -> str | None:
    if change.detach is None:
        return None
    return ntr(
        "{name} is erased after {n} day.",
        "{name} is erased after {n} days.",
        RECENT.days,
        name=kept_files.name(change.detach),
    )


def _undo(old: Note | None, new: Note) -> Planned:
    if old is None or old.deleted:
        return Planned(NoteDelete.name, Deletion(base=_base(new)).model_dump(mode="json"))
    back = NoteChange(base=_base(new), path=old.path, restore=old.version)
    return Planned(NoteWrite.name, back.model_dump(mode="json"))


class _Wording(NamedTuple):
    summary: str
    question: str
    receipt: str


_TAKING_BACK = _Wording(
    deferred("Undo an addition to note “{title}”"), deferred("📝 Undo this addition?"), deferred("Addition undone")
)


def _wording(change: NoteChange) -> _Wording:
    if change.base is None:
        return _Wording(deferred("Save note “{title}”"), deferred("📝 Save this note?"), deferred("Note saved"))
    if change.restore is not None:
        return _Wording(
            deferred("Restore note “{title}”"),
            deferred("📝 Restore this note?"),
            deferred("Note restored to version {version}"),
        )
    if change.take_back:
        return _TAKING_BACK
    if change.detach:
        return _Wording(
            deferred("Delete a file of note “{title}”"), deferred("🗑 Delete this file?"), deferred("File deleted")
        )
    if change.append or (change.attach and change.text is None):
        return _Wording(
            deferred("Add to note “{title}”"), deferred("📝 Add to this note?"), deferred("Added to the note")
        )
    if change.text is None:
        return _Wording(deferred("Move note “{title}”"), deferred("📝 Move this note?"), deferred("Note moved"))
    return _Wording(deferred("Change note “{title}”"), deferred("📝 Change this note?"), deferred("Note changed"))


def _where(change: NoteChange) -> Text:
    if change.base and change.base.path != change.path:
        return lines(code(change.base.path), join("→ ", code(change.path)))
    return join(code(change.path))


def _shown(change: NoteChange) -> tuple[str | None, str]:
    """A line that says what follows, and what a card must show of the text."""
    if change.append:
        return tr("At its end:"), change.append
    if change.difference is None:
        if change.text == "" and not change.attach:
            return tr("It is empty."), ""
        return None, change.text or ""
    if change.difference.lines:
        return None, change.difference.lines
    if change.difference.lines is not None:
        return tr("Only its line endings change."), ""
    if change.text:
        return tr("All of its text becomes:"), change.text
    return tr("It becomes empty."), ""
