"""The screens of /notes. Each is drawn from a button's data, and its buttons carry the way back."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from tools.core.outbox.message import Button, Message, Piece, bold, code, in_rows, join, lines
from tools.core.storage.db import Reader
from tools.core.text.clean import count, one_line
from tools.core.tool import Json
from tools.notes import paths, search, store, wording
from tools.notes.search import Position
from tools.notes.store import Note

SHOW = "notes.show"
DELETE = "notes.delete"
RESTORE = "notes.restore"
ROWS = 8
FOLDERS = 20
# With its heading, a page fits one message even if it is all emoji.
CHARACTERS_A_PAGE = 1500


async def draw(db: Reader, place: Json, zone: ZoneInfo) -> Message:
    screens = {"list": _list, "folders": _folders, "deleted": _deleted, "note": _note, "history": _history}
    return await screens[place["screen"]](db, place, zone)


def _into(label: str, here: Json, screen: str, **place: object) -> Button:
    return Button(label, SHOW, {"screen": screen, **place, "back": here})


def _screen(
    place: Json, text: Piece, picks: Sequence[Button], more: Json | None, shown: Sequence[Note], *others: Button
) -> Message:
    """`more` is what the next page has in place of this one's."""
    back = [Button("‹ Back", SHOW, place["back"])] if "back" in place else []
    # Back from any later page leads to the first, so the way back stays short.
    first = place["back"] if place.get("later") else place
    onward = [Button("More ›", SHOW, {**place, **more, "later": True, "back": first})] if more else []
    buttons = [*in_rows(picks, 4 if all(len(pick.label) < 12 for pick in picks) else 2), others, [*back, *onward]]
    return Message(text, buttons, [note.id for note in shown], outside=any(note.outside for note in shown))


def _row(number: int, note: Note, zone: ZoneInfo, query: str = "") -> Piece:
    folder = note.path[1:].rpartition("/")[0]
    facts = " · ".join(filter(None, [one_line(folder, 40), wording.day(note.updated_at, zone)]))
    title, rest = wording.headed(note)
    return lines(join(f"{number}. ", bold(title)), facts, wording.snippet(rest, 90, query) or None)


async def _list(db: Reader, place: Json, zone: ZoneInfo) -> Message:
    query, prefix = place.get("query", ""), place.get("prefix", paths.ROOT)
    page = await search.listing(db, ROWS, prefix, Position(*place["after"]) if "after" in place else None, query)
    where = join(" in ", code(prefix)) if prefix != paths.ROOT else ""
    rows = [_row(n, note, zone, query) for n, note in enumerate(page.notes, 1)]
    text = lines(join(bold(f"Notes with “{one_line(query, 60)}”" if query else "Notes"), where), *rows, between="\n\n")
    if not rows:
        nothing = "No note has all of those words." if query else "No notes. Save one with /note the gate code is 4711"
        text = join("No more notes." if "after" in place else join("No notes", where, ".") if where else nothing)
    others = []
    if not query and "after" not in place:
        if await store.folders(db, prefix):
            others.append(_into("Folders", place, "folders", prefix=prefix))
        if not where and await store.tombstones(db, page.anchor, 1):
            others.append(_into("Deleted notes", place, "deleted"))
    picks = [_into(f"Read {n}", place, "note", id=note.id) for n, note in enumerate(page.notes, 1)]
    return _screen(place, text, picks, {"after": page.next} if page.next else None, page.notes, *others)


async def _folders(db: Reader, place: Json, zone: ZoneInfo) -> Message:
    prefix, start = place["prefix"], place.get("start", 0)
    found = (await store.folders(db, prefix))[start:]
    picks = [
        _into(f"📁 {one_line(name, 24)} ({notes:,})", place, "list", prefix=f"{prefix}{name}/")
        for name, notes in found[:FOLDERS]
    ]
    more = {"start": start + FOLDERS} if len(found) > FOLDERS else None
    return _screen(place, join(bold("Folders"), " in ", code(prefix)), picks, more, [])


async def _deleted(db: Reader, place: Json, zone: ZoneInfo) -> Message:
    found = await store.tombstones(db, place.get("newest") or await store.anchor(db), ROWS + 1)
    shown = list(enumerate(found[:ROWS], 1))
    heading = bold("Deleted notes" if found else "No deleted notes.")
    text = lines(heading, *(_row(*each, zone) for each in shown), between="\n\n")
    picks = [_into(f"Read {n}", place, "note", id=note.id) for n, note in shown]
    return _screen(place, text, picks, {"newest": found[ROWS].seq} if found[ROWS:] else None, found[:ROWS])


async def _note(db: Reader, place: Json, zone: ZoneInfo) -> Message:
    """The version asked for, else the last one with text."""
    latest = await store.latest(db, place["id"])
    note = await store.version(db, latest.id, place.get("version", latest.version - latest.deleted))
    start = place.get("start", 0)
    end = _page_end(note.text, start)
    state = "Deleted" if latest.deleted else "Earlier version" if note != latest else None
    part = f"{100 * start // len(note.text)}–{100 * end // len(note.text)}%" if end - start < len(note.text) else None
    facts = " · ".join(filter(None, [state, f"Version {note.version}", wording.day(note.updated_at, zone), part]))
    text = lines(code(note.path), facts, "", note.text[start:end].strip("\r\n") or "(empty)")
    target = {"id": latest.id, "version": latest.version}
    if note == latest:
        actions = [Button("Delete", DELETE, {"call": target, "then": _list_of(place)})]
    else:
        call, then = {**target, "restore": note.version}, {"screen": "note", "id": note.id, "back": _list_of(place)}
        actions = [Button("Restore", RESTORE, {"call": call, "then": then})]
    if latest.version > 1:
        actions.insert(0, _into("History", place, "history", id=note.id))
    more = {"version": note.version, "start": end} if end < len(note.text) else None
    return _screen(place, text, [], more, [note], *actions)


def _list_of(place: Json) -> Json:
    """The list from which the owner came, else that of all notes."""
    while place["screen"] != "list":
        place = place.get("back", {"screen": "list"})
    return place


def _page_end(text: str, start: int) -> int:
    end = start + CHARACTERS_A_PAGE
    if end >= len(text):
        return len(text)
    breaks = (text.rfind(separator, start + CHARACTERS_A_PAGE // 2, end) + 1 for separator in "\n ")
    return next(filter(None, breaks), end)


async def _history(db: Reader, place: Json, zone: ZoneInfo) -> Message:
    latest = await store.latest(db, place["id"])
    found = await store.history(db, latest.id, place.get("newest", latest.version), ROWS + 1)
    rows = [_version_row(note, before, zone) for note, before in zip(found[:ROWS], [*found[1:], None], strict=False)]
    picks = [
        _into(f"Read {note.version}", place, "note", id=note.id, version=note.version)
        for note in found[:ROWS]
        if not note.deleted
    ]
    text = lines(bold(f"History: {count(latest.version, 'version')}"), code(latest.path), *rows)
    return _screen(place, text, picks, {"newest": found[ROWS].version} if found[ROWS:] else None, [latest])


def _version_row(note: Note, before: Note | None, zone: ZoneInfo) -> str:
    what = wording.size(note.text)
    if note.deleted:
        what = "deleted"
    elif before and before.path != note.path:
        what = "moved" if before.text == note.text else f"moved, {what}"
    return f"{note.version}. {wording.day(note.updated_at, zone)}, {note.updated_at.astimezone(zone):%H:%M} · {what}"
