"""The notes' part in search by meaning. A note's key is the sequence number of its current version."""

from collections.abc import Sequence

from tools.core.meaning.embedder import MOST_CHARACTERS
from tools.core.meaning.index import Candidates
from tools.core.storage.db import AMONG, Reader, Tx
from tools.core.text import fts
from tools.notes import paths, store
from tools.notes.store import Note

_CURRENT = "FROM notes JOIN note_versions AS v USING (seq) LEFT JOIN note_vectors USING (seq) WHERE NOT deleted"


class NoteCorpus:
    async def lacking(self, db: Reader) -> list[int]:
        return [seq for (seq,) in await db.all(f"SELECT seq {_CURRENT} AND vector IS NULL ORDER BY seq DESC")]

    async def texts(self, db: Reader, keys: Sequence[int]) -> dict[int, str]:
        return {note.seq: f"{paths.title(note.path)}\n{note.text[:MOST_CHARACTERS]}" for note in await load(db, keys)}

    async def keep(self, tx: Tx, key: int, vector: bytes) -> None:
        await tx.run("INSERT OR REPLACE INTO note_vectors VALUES (?, ?)", key, vector)

    async def erase(self, tx: Tx) -> None:
        await tx.run("DELETE FROM note_vectors")


async def load(db: Reader, keys: Sequence[int]) -> list[Note]:
    """Those that are still current, in this order."""
    rows = await db.all(f"SELECT v.* {_CURRENT} AND seq {AMONG}", keys)
    return sorted(map(store.note_of, rows), key=lambda note: keys.index(note.seq))


def candidates(prefix: str, query: str) -> Candidates:
    """The notes in `prefix` that the words do not find."""
    by_words = "SELECT rowid FROM note_index WHERE note_index MATCH ?"
    sql = f"SELECT seq AS key, vector {_CURRENT} AND instr(path, ?) = 1 AND seq NOT IN ({by_words}) ORDER BY seq DESC"
    return Candidates(sql, [paths.folder(prefix), f"{{title body}} : {fts.match(query)}"])
