"""Files that the owner sent. Each is found for 30 days, and for as long as a note keeps it."""

import asyncio
import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from tools.core.errors import Code, Failure, invalid
from tools.core.feature import Retention
from tools.core.files import private
from tools.core.files.protocol import no_such_file
from tools.core.outbox import outbox
from tools.core.outbox.message import File
from tools.core.storage.db import AMONG, Reader, Row, Tx, instant
from tools.core.text import fts
from tools.core.text.i18n import ntr, tr

PREFIX = "f_"
RECENT = timedelta(days=30)
# In bytes: of all files that notes keep, and of all others.
MOST_KEPT = 1000 * 10**6
MOST_RECENT = 1000 * 10**6
# How much of a file's text is searched.
INDEXED = 20_000

_KEPT = "id IN (SELECT file FROM file_keepers)"
_LISTED = f"(listed_until > ? OR {_KEPT})"


@dataclass(frozen=True)
class SentFile:
    id: str
    name: str
    media_type: str
    size: int
    caption: str
    sent_at: datetime


async def add(
    tx: Tx, file: File, caption: str, text: str = "", album: str | None = None, *, has_credential: bool = False
) -> str | None:
    """Returns its id, which is the same when it comes again. An empty file, or a private one of ours, gets none.

    One that `has_credential` is listed without its bytes, so that whoever asks for it is told why it cannot be had.
    """
    if not file.content or await private.is_marked(tx, file.content):
        return None
    file_id = await asyncio.to_thread(_id_of, file)
    # Only one piece of an album carries the caption.
    caption = caption or await tx.value("SELECT caption FROM files WHERE album = ? AND caption != ''", album) or ""
    key, caption = await _put_row(tx, file_id, file, caption, album)
    if not has_credential:
        await tx.run("INSERT OR IGNORE INTO file_contents VALUES (?, ?)", key, file.content)
    words = f"{file.name}\n{caption}\n{text[:INDEXED]}"
    indexed = f"{fts.indexed(words)}\n{fts.inner_words(words)}"
    await tx.run("INSERT OR REPLACE INTO file_index (rowid, words) VALUES (?, ?)", key, indexed)
    await _make_room(tx)
    return file_id


def _id_of(file: File) -> str:
    return PREFIX + hashlib.sha256(f"{file.name}\0".encode() + file.content).hexdigest()[:14]


async def _put_row(tx: Tx, file_id: str, file: File, caption: str, album: str | None) -> Row:
    """One that comes again keeps its date and its first caption, and starts its 30 days anew."""
    [row] = await tx.all(
        "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET"
        " caption = iif(caption = '', excluded.caption, caption), album = excluded.album,"
        " listed_until = excluded.listed_until, needed_at = excluded.needed_at RETURNING key, caption",
        file_id,
        file.name,
        file.media_type,
        len(file.content),
        caption,
        album,
        tx.now,
        tx.now + RECENT,
        tx.now,
    )
    return row


async def _make_room(tx: Tx) -> None:
    newest_first = "sum(size) OVER (ORDER BY needed_at DESC, key DESC)"
    sql = f"SELECT key FROM (SELECT key, {newest_first} AS held FROM files WHERE NOT {_KEPT}) WHERE held > ?"
    if oldest := [key for (key,) in await tx.all(sql, MOST_RECENT)]:
        await _erase(tx, oldest)
        notice = ntr(
            "Your recent files are over {most:,} MB, so I have let go of the oldest that no note keeps.",
            "Your recent files are over {most:,} MB, so I have let go of the {n} oldest that no note keeps.",
            len(oldest),
            most=MOST_RECENT // 10**6,
        )
        await outbox.send(tx, notice)


async def get(db: Reader, file_id: str, now: datetime) -> SentFile:
    row = await db.one(f"SELECT * FROM files WHERE id = ? AND {_LISTED}", file_id, now)
    if row is None:
        raise no_such_file(file_id)
    if not await db.one("SELECT 1 FROM file_contents WHERE key = ?", row["key"]):
        sentence = tr("That file holds a key or password, so I have not stored it.")
        raise Failure(Code.BLOCKED, sentence, hint=f"{file_id} holds a key or password, so it was not stored.")
    return _sent_file(row)


async def load(db: Reader, file_id: str) -> File:
    sql = "SELECT name, media_type, content FROM files JOIN file_contents USING (key) WHERE id = ?"
    row = await db.one(sql, file_id)
    if row is None:
        raise Failure(Code.NOT_FOUND, tr("That file is no longer kept."))
    return File(*row)


async def existing(db: Reader, ids: Collection[str]) -> set[str]:
    return {file_id for (file_id,) in await db.all(f"SELECT id FROM files WHERE id {AMONG}", ids)}


async def search(db: Reader, query: str, also: Collection[str], now: datetime, start: int, most: int) -> list[SentFile]:
    """Those with all words of `query`, and those of `also`, newest first."""
    condition = "true"
    values: list[object] = []
    if expression := fts.match(query):
        condition = f"(key IN (SELECT rowid FROM file_index WHERE file_index MATCH ?) OR id {AMONG})"
        values = [expression, also]
    elif query:
        raise invalid(tr("Search for at least one letter or digit."))
    sql = f"SELECT * FROM files WHERE {condition} AND {_LISTED} ORDER BY key DESC LIMIT ? OFFSET ?"
    return [_sent_file(row) for row in await db.all(sql, *values, now, most, start)]


async def keepers(db: Reader, file_id: str) -> list[str]:
    return [keeper for (keeper,) in await db.all("SELECT keeper FROM file_keepers WHERE file = ?", file_id)]


async def require_room(db: Reader, ids: Collection[str]) -> None:
    """Raise if keeping these too would pass the limit."""
    sql = f"SELECT total(size) FROM files WHERE {_KEPT} OR id {AMONG}"
    if ids and await db.value(sql, ids) > MOST_KEPT:
        sentence = tr("Notes keep at most {most:,} MB of files. Delete some in /notes first.", most=MOST_KEPT // 10**6)
        raise Failure(Code.BLOCKED, sentence)


async def keep_only(tx: Tx, keeper: str, ids: Collection[str]) -> None:
    """Have `keeper` keep exactly these. One that it lets go of can be kept again for 30 days."""
    before = {file_id for (file_id,) in await tx.all("SELECT file FROM file_keepers WHERE keeper = ?", keeper)}
    for file_id in before.difference(ids):
        await tx.run("DELETE FROM file_keepers WHERE file = ? AND keeper = ?", file_id, keeper)
        await tx.run("UPDATE files SET needed_at = ? WHERE id = ?", tx.now, file_id)
    if added := set(ids) - before:
        await require_room(tx, added)
        await tx.run_many("INSERT INTO file_keepers VALUES (?, ?)", [(file_id, keeper) for file_id in added])


async def unlist(tx: Tx, file_id: str) -> None:
    """From now on it is found only while a note keeps it."""
    await tx.run("UPDATE files SET listed_until = ? WHERE id = ?", tx.now, file_id)


async def _prune(tx: Tx, before: datetime) -> None:
    spent = await tx.all(f"SELECT key FROM files WHERE needed_at <= ? AND NOT {_KEPT}", before)
    if spent:
        await _erase(tx, [key for (key,) in spent])


async def _erase(tx: Tx, keys: list[int]) -> None:
    await tx.run(f"DELETE FROM file_index WHERE rowid {AMONG}", keys)
    await tx.run(f"DELETE FROM files WHERE key {AMONG}", keys)
    # Until its segments are merged, an index keeps the words of deleted rows.
    await tx.run("INSERT INTO file_index (file_index) VALUES ('optimize')")


def _sent_file(row: Row) -> SentFile:
    return SentFile(row["id"], row["name"], row["media_type"], row["size"], row["caption"], instant(row["sent_at"]))


RETENTION = Retention(RECENT.days, _prune)
