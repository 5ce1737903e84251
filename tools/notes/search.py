"""Listing and searching notes: those with the words in their title first, and within that the last changed first.

The first page fixes the order, as of its anchor in the change log. Later pages give each of those notes once, as it is
by then, and leave out what has since been deleted, moved out of the prefix, or edited so that it no longer matches.
"""

from dataclasses import dataclass
from typing import NamedTuple

from tools.core.errors import invalid
from tools.core.storage.db import Reader
from tools.core.text import fts
from tools.core.text.i18n import tr
from tools.notes import paths, store
from tools.notes.store import Note

# The index leads and hands over its matches newest first, so the search ends at a full page.
_MATCHES = """
SELECT note_index.rowid AS place, now.* FROM note_index
CROSS JOIN note_versions AS was ON was.seq = note_index.rowid
CROSS JOIN notes ON notes.id = was.id
CROSS JOIN note_versions AS now ON now.seq = notes.seq
WHERE note_index MATCH ?1 AND note_index.rowid < ?2 AND (
    notes.seq = was.seq OR (
        notes.seq > ?3
        AND (SELECT seq FROM note_versions WHERE id = was.id AND version = was.version + 1) > ?3
        AND EXISTS (SELECT 1 FROM note_index AS again WHERE again.note_index MATCH ?4 AND again.rowid = notes.seq)
    )
)
ORDER BY note_index.rowid DESC LIMIT ?5
"""


class Position(NamedTuple):
    anchor: int
    tier: int
    seq: int


@dataclass(frozen=True)
class NotePage:
    notes: list[Note]
    # The changes after this sequence number are all that the pages may lack.
    anchor: int
    next: Position | None


async def listing(
    db: Reader, limit: int, prefix: str | None = None, after: Position | None = None, query: str = ""
) -> NotePage:
    """With no `query`, every note in `prefix`."""
    inside = f"folders : {store.folder_term(paths.folder(prefix))}"
    words = fts.match(query)
    if query.strip() and not words:
        raise invalid(tr("Search for at least one letter or digit."))
    if not words:
        return await _page(db, [inside], inside, after, limit)
    narrowed = "" if paths.folder(prefix) == paths.ROOT else f" AND {inside}"
    anywhere = f"{{title body}} : {words}{narrowed}"
    tiers = [f"title : {words}{narrowed}", f"({anywhere}) NOT title : {words}"]
    return await _page(db, tiers, anywhere, after, limit)


async def _page(db: Reader, tiers: list[str], whole: str, after: Position | None, limit: int) -> NotePage:
    anchor = after.anchor if after else await store.anchor(db)
    found: list[tuple[Position, Note]] = []
    for tier in range(after.tier if after else 0, len(tiers)):
        if len(found) <= limit:
            below = after.seq if after and tier == after.tier else anchor + 1
            rows = await db.all(_MATCHES, tiers[tier], below, anchor, whole, limit + 1 - len(found))
            found += [(Position(anchor, tier, row["place"]), store.note_of(row)) for row in rows]
    return NotePage([note for _, note in found[:limit]], anchor, found[limit - 1][0] if len(found) > limit else None)


async def about(db: Reader, title: str, limit: int = 3) -> list[Note]:
    """Notes for an event: those with all of its title's words, else those named after a word that few are."""
    if not (words := fts.telling_words(title)):
        return []
    if whole := (await listing(db, limit, query=" ".join(words))).notes:
        return whole
    named: dict[str, Note] = {}
    for word in words:
        expression = f"title : {fts.match(word)}"
        page = await _page(db, [expression], expression, None, limit)
        if not page.next:
            named |= {note.id: note for note in page.notes}
    return list(named.values())[:limit]
