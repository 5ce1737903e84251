"""Fetching and searching across the folders of an IMAP account."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from tools.mail.adapters.imap.connection import Connection
from tools.mail.adapters.imap.folders import Folders
from tools.mail.adapters.imap.messages import Entry, Opened, Ref, between, refused_mail, text
from tools.mail.letter import MARKER_HEADER
from tools.mail.provider import BATCH_BYTES, LARGEST_MAIL, Fetched, Folder, Query

BATCH = 100
PAGE = 200
# Matches in each folder whose dates are compared, beyond those that were asked for.
_SPARE = 200


def fetch(connection: Connection, refs: Sequence[str]) -> dict[str, Fetched | None]:
    folders = Folders(connection)
    entries: dict[str, Entry] = {}
    refused: set[str] = set()
    for opened, uids in _visit(connection, folders, refs[:BATCH]):
        entries |= {entry.place.ref: entry for entry in opened.entries(uids).values()}
        refused |= {str(opened.ref(uid)) for uid in opened.refused}
    batch: dict[str, Fetched | None] = dict.fromkeys(_one_batch(refs[:BATCH], entries))
    for opened, uids in _visit(connection, folders, [ref for ref in batch if ref in entries]):
        wanted = {uid: entries[str(opened.ref(uid))] for uid in uids}
        for oversized in (False, True):
            some = {uid: entry for uid, entry in wanted.items() if (entry.size > LARGEST_MAIL) == oversized}
            batch |= {fetched.place.ref: fetched for fetched in opened.read(some, headers_only=oversized)}
        refused |= {str(opened.ref(uid)) for uid in opened.refused}
    if refused >= batch.keys() and batch:
        raise refused_mail()
    return {ref: fetched for ref, fetched in batch.items() if ref not in refused}


def _one_batch(refs: Sequence[str], entries: Mapping[str, Entry]) -> Sequence[str]:
    """The first ref, and as many more as fit. An oversized mail comes as headers, and takes no room."""
    held = 0
    for index, ref in enumerate(refs):
        if ref in entries and entries[ref].size <= LARGEST_MAIL:
            held += entries[ref].size
        if index > 0 and held > BATCH_BYTES:
            return refs[:index]
    return refs


def search(connection: Connection, query: Query, limit: int) -> list[str]:
    words = [word for word in map(text, query.words) if word.strip()]
    if query.words and not words:
        return []
    terms = between(query.after, query.before)
    for word in words:
        terms += ["TEXT", word]
    if query.sender:
        terms += ["FROM", text(query.sender)]
    if query.recipient:
        terms += ["OR", "TO", text(query.recipient), "CC", text(query.recipient)]
    folders = Folders(connection)
    boxes = folders.holding(query.folder) if query.folder else folders.mirrored()
    matches: list[Entry] = []
    # Their dates are not known. They come last, and fetching them tells the caller that something is missing.
    refused: list[str] = []
    for box in boxes:
        if opened := Opened.if_readable(connection, box):
            matches += opened.entries(opened.newest(terms)[: limit + _SPARE]).values()
            refused += [str(opened.ref(uid)) for uid in opened.refused]
    return [*_newest_within(matches, query), *refused][:limit]


def _newest_within(matches: list[Entry], query: Query) -> list[str]:
    """The server compares whole days only."""
    if query.after:
        matches = [entry for entry in matches if entry.received_at >= query.after]
    if query.before:
        matches = [entry for entry in matches if entry.received_at <= query.before]
    return [entry.place.ref for entry in sorted(matches, key=lambda entry: entry.received_at, reverse=True)]


def sent_headers(connection: Connection, since: datetime, cursor: str | None) -> tuple[list[Fetched], str | None]:
    """The cursor is the ref at which the next page starts."""
    start = Ref.parse(cursor or "")
    boxes = list(Folders(connection).holding(Folder.SENT))
    names = [box.name for box in boxes]
    page: list[Fetched] = []
    following = None
    for box in boxes[names.index(start.folder) if start.folder in names else 0 :]:
        opened = Opened(connection, box)
        uids = opened.search(between(since))
        if opened.uids([start]):
            uids = [uid for uid in uids if uid <= start.uid]
        room = PAGE - len(page)
        entries = {uid: entry for uid, entry in opened.entries(uids[:room]).items() if entry.received_at >= since}
        page += opened.read(entries, headers_only=True)
        if len(uids) > room:
            following = str(opened.ref(uids[room]))
            break
    return sorted(page, key=lambda fetched: fetched.received_at, reverse=True), following


def has_marker(connection: Connection, folders: Folders, marker: str, kind: Folder) -> bool:
    return any(Opened(connection, box).bearing(MARKER_HEADER, marker) for box in folders.holding(kind))


def _visit(connection: Connection, folders: Folders, refs: Iterable[str]) -> Iterator[tuple[Opened, list[int]]]:
    """Open each folder that the refs name, and give the UIDs that still mean something in it."""
    by_folder = defaultdict(list)
    for ref in map(Ref.parse, refs):
        by_folder[ref.folder].append(ref)
    for name, some in by_folder.items():
        if box := folders.named(name):
            opened = Opened(connection, box)
            yield opened, opened.uids(some)
