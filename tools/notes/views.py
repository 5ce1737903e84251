"""The screens of /notes. Each is drawn from a button's data, and its buttons carry the way back."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from tools.core.outbox.message import Action, Button, Message, Piece, Text, bold, code, in_rows, join, lines, tr_rich
from tools.core.storage.db import Reader
from tools.core.text.clean import one_line
from tools.core.text.i18n import ntr, ptr, tr
from tools.notes import kept_files, paths, search, store, wording
from tools.notes.search import Position
from tools.notes.store import Note

ROWS = 8
FOLDERS = 20
# With its heading, a page fits one message even if it is all emoji.
CHARACTERS_A_PAGE = 1500


class Screen(Action):
    """One screen of /notes, and the way back from it."""

    action = "notes.show"
    screen: Literal["list", "folders", "deleted", "note", "history", "files"]
    query: str = ""
    prefix: str = paths.ROOT
    id: str = ""
    version: int | None = None
    # Where this page begins: in a list, among folders or files or in a note's text, and among tombstones or versions.
    after: Position | None = None
    start: int = 0
    newest: int | None = None
    # It is a later page.
    later: bool = False
    back: "Screen | None" = None

    def next_page(self, **start: object) -> Self:
        # Back from any later page leads to the first, so the way back stays short.
        first = self.back if self.later else self
        return self.model_copy(update={**start, "later": True, "back": first})

    def enclosing_list(self) -> "Screen":
        """The list from which the owner came, else that of all notes."""
        screen = self
        while screen.screen != "list":
            screen = screen.back or Screen(screen="list")
        return screen


class NoteCall(BaseModel, frozen=True, defer_build=True):
    id: str
    version: int
    restore: int | None = None
    detach: str | None = None


class DeleteNote(Action):
    action = "notes.delete"
    destroys = True
    call: NoteCall
    then: Screen


class OpenFile(Action):
    action = "notes.open_file"
    id: str


class DeleteFile(Action):
    action = "notes.delete_file"
    destroys = True
    call: NoteCall
    then: Screen


class RestoreNote(Action):
    action = "notes.restore"
    call: NoteCall
    then: Screen


async def draw(db: Reader, here: Screen, zone: ZoneInfo) -> Message:
    screens = {
        "list": _list,
        "folders": _folders,
        "deleted": _deleted,
        "note": _note,
        "history": _history,
        "files": _files,
    }
    return await screens[here.screen](db, here, zone)


def _read_button(number: int, here: Screen, note: Note, version: int | None = None) -> Button:
    # Translators: a button. Here and in "Open", "Delete" and "Forget", {number} is a place in a list.
    return Screen(screen="note", id=note.id, version=version, back=here).button(tr("Read {number}", number=number))


def _message(
    here: Screen, text: Piece, picks: Sequence[Button], more: Screen | None, shown: Sequence[Note], *others: Button
) -> Message:
    paging = []
    if here.back:
        paging.append(here.back.button(tr("‹ Back")))
    if more:
        paging.append(more.button(tr("More ›")))
    width = 4 if all(len(pick.label) < 12 for pick in picks) else 2
    buttons = [*in_rows(picks, width), others, paging]
    return Message(text, buttons, [note.id for note in shown], outside=any(note.outside for note in shown))


async def _list(db: Reader, here: Screen, zone: ZoneInfo) -> Message:
    page = await search.listing(db, ROWS, here.prefix, here.after, here.query)
    numbered = list(enumerate(page.notes, 1))
    if numbered:
        text = lines(_list_heading(here), *(_row(n, note, zone, here.query) for n, note in numbered), between="\n\n")
    else:
        text = _no_notes(here)
    others = []
    if not here.query and here.after is None:
        if await store.folders(db, here.prefix):
            others.append(Screen(screen="folders", prefix=here.prefix, back=here).button(tr("Folders")))
        if here.prefix == paths.ROOT and await store.tombstones(db, page.anchor, 1):
            others.append(Screen(screen="deleted", back=here).button(tr("Deleted notes")))
    picks = [_read_button(n, here, note) for n, note in numbered]
    more = here.next_page(after=page.next) if page.next else None
    return _message(here, text, picks, more, page.notes, *others)


def _list_heading(here: Screen) -> Text:
    """A search is always of all folders."""
    if here.query:
        return tr_rich("<b>Notes with “{words}”</b>", words=one_line(here.query, 60))
    if here.prefix != paths.ROOT:
        return tr_rich("<b>Notes</b> in {folder}", folder=code(here.prefix))
    return tr_rich("<b>Notes</b>")


def _no_notes(here: Screen) -> Text:
    if here.after:
        return tr_rich("No more notes.")
    if here.query:
        return tr_rich("No note has all of those words.")
    if here.prefix != paths.ROOT:
        return tr_rich("No notes in {folder}.", folder=code(here.prefix))
    return tr_rich("No notes. Save one with /note the gate code is 4711")


async def _folders(db: Reader, here: Screen, zone: ZoneInfo) -> Message:
    found = (await store.folders(db, here.prefix))[here.start :]
    picks = [
        Screen(screen="list", prefix=f"{here.prefix}{name}/", back=here).button(f"📁 {one_line(name, 24)} ({notes:,})")
        for name, notes in found[:FOLDERS]
    ]
    more = here.next_page(start=here.start + FOLDERS) if len(found) > FOLDERS else None
    return _message(here, tr_rich("<b>Folders</b> in {folder}", folder=code(here.prefix)), picks, more, [])


async def _deleted(db: Reader, here: Screen, zone: ZoneInfo) -> Message:
    found = await store.tombstones(db, here.newest or await store.anchor(db), ROWS + 1)
    numbered = list(enumerate(found[:ROWS], 1))
    heading = tr("Deleted notes") if found else tr("No deleted notes.")
    text = lines(bold(heading), *(_row(n, note, zone) for n, note in numbered), between="\n\n")
    picks = [_read_button(n, here, note) for n, note in numbered]
    more = here.next_page(newest=found[ROWS].seq) if len(found) > ROWS else None
    return _message(here, text, picks, more, found[:ROWS])


async def _note(db: Reader, here: Screen, zone: ZoneInfo) -> Message:
    """The version asked for, else the last one with text."""
    latest = await store.latest(db, here.id)
    last_with_text = latest.version - 1 if latest.deleted else latest.version
    note = await store.version(db, latest.id, here.version or last_with_text)
    end = _page_end(note.text, here.start)
    page = note.text[here.start : end].strip("\r\n") or tr("(empty)")
    text = lines(code(note.path), _facts(note, latest, here.start, end, zone), "", page)
    more = here.next_page(version=note.version, start=end) if end < len(note.text) else None
    return _message(here, text, [], more, [note], *_note_buttons(here, note, latest))


def _facts(note: Note, latest: Note, start: int, end: int, zone: ZoneInfo) -> str:
    facts = []
    if latest.deleted:
        facts.append(ptr("note", "Deleted"))
    elif note != latest:
        facts.append(tr("Earlier version"))
    facts += [tr("Version {number}", number=note.version), wording.day(note.updated_at, zone)]
    if end - start < len(note.text):
        facts.append(f"{100 * start // len(note.text)}–{100 * end // len(note.text)}%")
    return " · ".join(facts)


def _note_buttons(here: Screen, note: Note, latest: Note) -> list[Button]:
    buttons = []
    if note == latest and note.files:
        files = ntr("📎 {n} file", "📎 {n} files", len(note.files))
        buttons.append(Screen(screen="files", id=note.id, back=here.model_copy(update={"version": None})).button(files))
    if latest.version > 1:
        buttons.append(Screen(screen="history", id=note.id, back=here).button(ptr("note", "History")))
    if note == latest:
        delete = DeleteNote(call=NoteCall(id=note.id, version=latest.version), then=here.enclosing_list())
        buttons.append(delete.button(tr("Delete")))
    else:
        restore = RestoreNote(
            call=NoteCall(id=note.id, version=latest.version, restore=note.version),
            then=Screen(screen="note", id=note.id, back=here.enclosing_list()),
        )
        buttons.append(restore.button(tr("Restore")))
    return buttons


async def _files(db: Reader, here: Screen, zone: ZoneInfo) -> Message:
    note = await store.latest(db, here.id)
    rows = []
    picks = []
    for number, file in enumerate(note.files[here.start : here.start + ROWS], here.start + 1):
        rows.append(f"{number}. {kept_files.label(file)}")
        picks.append(OpenFile(id=file.id).button(tr("Open {number}", number=number)))
        delete = DeleteFile(call=NoteCall(id=note.id, version=note.version, detach=file.id), then=here)
        picks.append(delete.button(tr("Delete {number}", number=number)))
    text = lines(bold(tr("Files") if rows else tr("No files.")), code(note.path), *rows)
    more = here.next_page(start=here.start + ROWS) if len(note.files) > here.start + ROWS else None
    # Others may have named them.
    return replace(_message(here, text, picks, more, [note]), outside=True)


def _row(number: int, note: Note, zone: ZoneInfo, query: str = "") -> Piece:
    folder = note.path[1:].rpartition("/")[0]
    facts = " · ".join(filter(None, [one_line(folder, 40), wording.day(note.updated_at, zone)]))
    if note.files:
        facts += f" · 📎 {len(note.files)}"
    title, rest = wording.headed(note)
    return lines(join(f"{number}. ", bold(title)), facts, wording.snippet(rest, 90, query) or None)


def _page_end(text: str, start: int) -> int:
    end = start + CHARACTERS_A_PAGE
    if end >= len(text):
        return len(text)
    breaks = (text.rfind(separator, start + CHARACTERS_A_PAGE // 2, end) + 1 for separator in "\n ")
    return next(filter(None, breaks), end)


async def _history(db: Reader, here: Screen, zone: ZoneInfo) -> Message:
    latest = await store.latest(db, here.id)
    found = await store.history(db, latest.id, here.newest or latest.version, ROWS + 1)
    rows = [_version_row(note, before, zone) for note, before in zip(found[:ROWS], [*found[1:], None], strict=False)]
    picks = [_read_button(note.version, here, note, note.version) for note in found[:ROWS] if not note.deleted]
    heading = ntr("History: {n} version", "History: {n} versions", latest.version)
    more = here.next_page(newest=found[ROWS].version) if len(found) > ROWS else None
    return _message(here, lines(bold(heading), code(latest.path), *rows), picks, more, [latest])


def _version_row(note: Note, before: Note | None, zone: ZoneInfo) -> str:
    what = ntr("{n:,} character", "{n:,} characters", len(note.text))
    if note.deleted:
        what = ptr("note", "deleted")
    elif before and before.path != note.path:
        moved = ptr("note", "moved")
        what = moved if before.text == note.text else f"{moved}, {what}"
    if note.files:
        what += f" · 📎 {len(note.files)}"
    return f"{note.version}. {wording.day(note.updated_at, zone)}, {note.updated_at.astimezone(zone):%H:%M} · {what}"
