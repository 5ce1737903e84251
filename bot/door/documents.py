"""The routes for notes. Their text is given exactly, with no fence, so that a client can mirror it."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from itertools import accumulate
from typing import Literal

from pydantic import Field

from bot.door.calls import Accepted, ById, dispatch
from bot.door.route import (
    FEED_LASTS,
    PAGE_LASTS,
    Asked,
    Feed,
    HeaderText,
    Limit,
    Route,
    Shown,
    Success,
    Tombstone,
    Visit,
)
from tools.core import cursors
from tools.core.errors import invalid
from tools.core.tool import Json
from tools.notes import api as notes
from tools.notes.api import Note

CHARACTERS_A_PAGE = 4_000_000

_FEED = "document-changes"


class Listing(Asked):
    prefix: str | None = Field(None, description="A folder, like /work.")
    limit: Limit = 50
    after: str | None = Field(None, description="The last page's nextCursor.")


class NewDocument(Asked):
    path: str = Field(examples=["/work/Plan.md"])
    text: str


class DocumentChange(Asked):
    path: str | None = None
    text: str | None = None


class Creation(Asked):
    key: HeaderText = Field(alias="Idempotency-Key")
    body: NewDocument


class Deletion(ById):
    key: HeaderText = Field(alias="Idempotency-Key")
    etag: HeaderText = Field(alias="If-Match", examples=['"1"'])

    @property
    def target(self) -> Json:
        if self.etag == "*":
            raise invalid("If-Match: Give the note's ETag, so that no change is overwritten unseen.")
        # A proxy that compresses marks an ETag as weak.
        return {"id": self.id, "version": self.etag.removeprefix("W/").strip('"')}


class Revision(Deletion):
    body: DocumentChange


class Document(Shown):
    id: str
    path: str
    version: str
    created_at: datetime
    updated_at: datetime
    text: str
    outside: bool = Field(description="Others than the owner may have written it.")


class DocumentUpsert(Document):
    type: Literal["upsert"] = "upsert"


class OneDocument(Success):
    items: list[Document]
    next_cursor: None = None

    def headers(self) -> dict[str, str]:
        return {"ETag": f'"{self.items[0].version}"'}


class Documents(Success):
    items: list[Document]
    next_cursor: str | None
    change_anchor: str


class DocumentChanges(Success):
    items: list[DocumentUpsert | Tombstone]
    next_cursor: str
    has_more: bool


def _fields(note: Note) -> Json:
    return asdict(note) | {"version": str(note.version)}


def _fitting(found: Sequence[Note]) -> int:
    """How many of them a page has room for."""
    return sum(size <= CHARACTERS_A_PAGE for size in accumulate(len(note.text) for note in found))


async def _list(visit: Visit, asked: Listing) -> Documents:
    db = visit.services.db.read
    prefix = notes.overlap(asked.prefix, visit.context.caller.note_prefix)
    query = ["documents", notes.folder(asked.prefix)]
    after = notes.Position(*visit.verify(query, asked.after)) if asked.after else None
    if prefix is None:
        page = notes.NotePage([], await notes.anchor(db), None)
    else:
        page = await notes.listing(db, asked.limit, prefix, after)
        if (fitting := _fitting(page.notes)) < len(page.notes):
            page = await notes.listing(db, fitting, prefix, after)
    return Documents(
        items=[Document(**_fields(note)) for note in page.notes],
        next_cursor=visit.sign(query, page.next, PAGE_LASTS) if page.next else None,
        change_anchor=visit.sign(_FEED, [asked.prefix, page.anchor], FEED_LASTS),
    )


async def _changes(visit: Visit, asked: Feed) -> DocumentChanges:
    db = visit.services.db.read
    wanted, seq = visit.verify(_FEED, asked.cursor)
    newest = await notes.anchor(db)
    prefix = notes.overlap(wanted, visit.context.caller.note_prefix)
    if seq > newest:
        raise cursors.expired()  # An older database has been restored.
    found = await notes.changes(db, seq, asked.limit + 1, prefix) if prefix else []
    shown = found[: _fitting(found[: asked.limit])]
    more = len(shown) < len(found)
    reached = shown[-1].seq if shown else seq
    return DocumentChanges(
        items=[Tombstone(id=note.id) if note.deleted else DocumentUpsert(**_fields(note)) for note in shown],
        next_cursor=visit.sign(_FEED, [wanted, reached if more else max(reached, newest)], FEED_LASTS),
        has_more=more,
    )


async def _get(visit: Visit, asked: ById) -> OneDocument:
    note = await notes.get(visit.services.db.read, asked.id, visit.context.caller.note_prefix)
    return OneDocument(items=[Document(**_fields(note))])


async def _propose(visit: Visit, tool: str, arguments: Json, key: str) -> Accepted:
    return Accepted(operation_id=(await dispatch(visit, tool, arguments, key))["proposal_id"])


async def _create(visit: Visit, asked: Creation) -> Accepted:
    return await _propose(visit, "note_write", asked.body.model_dump(), asked.key)


async def _revise(visit: Visit, asked: Revision) -> Accepted:
    return await _propose(visit, "note_write", asked.target | asked.body.model_dump(exclude_none=True), asked.key)


async def _delete(visit: Visit, asked: Deletion) -> Accepted:
    return await _propose(visit, "note_delete", asked.target, asked.key)


_READ = "documents:read"
_WRITE = "documents:write"
_ONE = "/documents/{id}"
ROUTES = [
    Route("GET", "/documents", _READ, "List notes, the last changed first", Listing, _list, Documents),
    Route("POST", "/documents", _WRITE, "Propose a new note", Creation, _create, Accepted, 202),
    Route("GET", _ONE, _READ, "Read a note", ById, _get, OneDocument),
    Route("PATCH", _ONE, _WRITE, "Propose a new text or path for a note", Revision, _revise, Accepted, 202),
    Route("DELETE", _ONE, _WRITE, "Propose deleting a note", Deletion, _delete, Accepted, 202),
    Route("GET", "/document-changes", _READ, "Follow a listing of notes", Feed, _changes, DocumentChanges),
]
