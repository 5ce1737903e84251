"""How notes read, for the owner and for a model."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from tools.core.outbox.message import unmarked
from tools.core.text import fts
from tools.core.text.clean import one_line, outside, quoted
from tools.core.time.times import iso, show_short_date
from tools.core.tool import Context, Json
from tools.notes import paths
from tools.notes.store import Note

_FRONT_MATTER = re.compile(r"\ufeff?---\r?\n.{0,5000}?\n---\r?\n", re.DOTALL)
# How far into a note a word is looked for under other accents, which is slow.
_FOLDED = 20_000


def item(note: Note, zone: ZoneInfo, **texts: str) -> Json:
    fence = outside if note.outside else quoted
    return {
        "id": note.id,
        "path": note.path,
        "version": str(note.version),
        "created_at": iso(note.created_at, zone),
        "updated_at": iso(note.updated_at, zone),
        **{name: fence(text) for name, text in texts.items()},
    }


def with_files(note: Note, context: Context, **texts: str) -> Json:
    """Its item, with its files for a caller that may learn of them."""
    listed = item(note, context.zone, **texts)
    if note.files and context.caller.rights.handles_files:
        listed["files"] = [{"id": file.id, "name": outside(one_line(file.name, 100))} for file in note.files]
    return listed


def headed(note: Note) -> tuple[str, str]:
    """Its title and the rest. A name made from the first words gives way to those, which have their punctuation."""
    title = paths.title(note.path)
    if title != paths.name_for(note.text[:1000]):
        return one_line(title, 60), note.text
    text = note.text.lstrip().removeprefix("# ")
    first = text.partition("\n")[0].rstrip()
    heading = paths.first_words(first, 80)
    return one_line(heading) + ("" if heading == first else "…") or title, text[len(heading) :]


def snippet(text: str, length: int, query: str = "") -> str:
    """One line from around the first word of `query` that is found, else from the opening."""
    matter = _FRONT_MATTER.match(text)
    opening = matter.end() if matter else 0
    found = _place(text, query)
    if found is None or opening <= found < opening + length // 2:
        start = opening
    else:
        start = max(found - length // 4, 0)
    if found and start != opening and (space := re.search(r"\s", text[start:found])):
        start += space.end()
    return one_line(("…" if start > opening else "") + text[start : start + 4 * length], length)


def _place(text: str, query: str) -> int | None:
    words = sorted(fts.words(query), key=len, reverse=True)
    for word in words[:3]:
        if found := re.search(re.escape(word), text, re.IGNORECASE):
            return found.start()
    for line in re.finditer(r".+", text[:_FOLDED]) if words else ():
        if (offset := fts.folded(line[0]).find(words[0])) >= 0:
            return line.start() + offset
    return None


def spelled_out(text: str) -> str:
    """With the characters that a message would drop given by number, so that a card hides nothing."""
    text = text.replace("\r\n", "\n")
    return text.translate({ord(each): f"‹U+{ord(each):04X}›" for each in set(text) if not unmarked(each)})


def day(moment: datetime, zone: ZoneInfo) -> str:
    return show_short_date(moment.astimezone(zone))
