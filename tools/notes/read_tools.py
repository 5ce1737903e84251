"""The tools that find and read notes."""

import asyncio

from tools.core import cursors
from tools.core.errors import Code, Failure
from tools.core.meaning.index import MARK, MeaningIndex
from tools.core.storage.db import Database
from tools.core.text.i18n import tr
from tools.core.tool import Arguments, Context, Json, ReadTool, Result
from tools.notes import meaning, paths, search, store, wording
from tools.notes.search import Position

PAGE = 20
SNIPPET = 200
# A search's only hit comes whole up to this length.
SHORT = 3000
CHARACTERS_A_PAGE = 20_000


class SearchArguments(Arguments):
    query: str = ""
    prefix: str | None = None
    cursor: str | None = None


class NoteSearch(ReadTool[SearchArguments]):
    name = "note_search"
    description = "Find notes by a few words, or list the latest. prefix is a folder."
    arguments = SearchArguments
    scope = "documents:read"

    def __init__(self, db: Database, index: MeaningIndex) -> None:
        self._db = db
        self._index = index

    async def read(self, arguments: SearchArguments, context: Context) -> Result:
        prefix = paths.overlap(arguments.prefix, context.caller.note_prefix)
        asked = [self.name, arguments.query, prefix]
        after = Position(*map(int, cursors.decode(arguments.cursor, asked))) if arguments.cursor else None
        if prefix is None:
            return Result([])
        page = await search.listing(self._db.read, PAGE, prefix, after, arguments.query)

        def items() -> list[Json]:
            snippets = ((note, wording.snippet(note.text, SNIPPET, arguments.query)) for note in page.notes)
            return [wording.item(note, context.zone, snippet=snippet) for note, snippet in snippets]

        listed = await asyncio.to_thread(items)
        if arguments.query and len(listed) == 1 and not (after or page.next):
            note = await store.get(self._db.read, listed[0]["id"], prefix)
            if len(note.text) <= SHORT:
                listed[0] |= wording.with_files(note, context, text=note.text) | {"whole": True}
        cursor = cursors.encode(page.next, asked) if page.next else None
        if after or not self._index.covers(arguments.query):
            return Result(listed, cursor)
        candidates = meaning.candidates(prefix, arguments.query)
        related = await self._index.related(meaning.NoteCorpus(), arguments.query, candidates, has_others=bool(listed))
        for note in await meaning.load(self._db.read, related.keys):
            listed.append(wording.item(note, context.zone, snippet=wording.snippet(note.text, SNIPPET, "")) | MARK)
        return Result(listed, cursor, related.added_to({}))


class ReadArguments(Arguments):
    id: str
    cursor: str | None = None


class NoteRead(ReadTool[ReadArguments]):
    name = "note_read"
    description = "Read a note."
    arguments = ReadArguments
    scope = "documents:read"

    def __init__(self, db: Database) -> None:
        self._db = db

    async def read(self, arguments: ReadArguments, context: Context) -> Result:
        note = await store.get(self._db.read, arguments.id, context.caller.note_prefix)
        asked = [self.name, note.id]
        if arguments.cursor:
            version, start = map(int, cursors.decode(arguments.cursor, asked))
        else:
            version = note.version
            start = 0
        if version != note.version:
            raise Failure(
                Code.CURSOR_EXPIRED, tr("The note has changed since that page. Read it again from the start.")
            )
        end = start + CHARACTERS_A_PAGE
        more = cursors.encode((note.version, end), asked) if end < len(note.text) else None
        return Result([wording.with_files(note, context, text=note.text[start:end])], more)
