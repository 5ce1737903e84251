"""Files that are ready for the model. They are kept apart from the history, so that they can go before it does."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from bot.capture.content import ROOM, Content
from bot.chat.inbox import Input
from tools.core.storage.db import Reader, Tx

# A file stays before the model for its own turn and this many more.
FOLLOW_UPS = 2
# A text up to this long costs too little to matter, and goes into the history like any other.
SHORT = 8000


@dataclass(frozen=True)
class Taken:
    """A file that a turn takes."""

    input: int
    # None if it is too heavy for the history.
    text: str | None
    sources: list[str]


async def put(tx: Tx, message: Input, content: Content, sources: Sequence[str]) -> None:
    assert message.incoming.file is not None
    await tx.run(
        "INSERT OR REPLACE INTO captures VALUES (?, ?, NULL, ?, ?, ?, ?, ?)",
        message.id,
        message.incoming.file.id,
        content.weight,
        json.dumps(list(sources)),
        content.text,
        content.media_type,
        content.media,
    )


async def get(db: Reader, input_id: int) -> Content | None:
    row = await db.one("SELECT text, media_type, media FROM captures WHERE input = ?", input_id)
    return Content(*row) if row else None


async def plan(db: Reader, batch: Sequence[Input]) -> tuple[list[Input], Input | None]:
    """The first messages whose files fit into one request, and the one among them whose file is to be read next."""
    weight = 0
    for position, message in enumerate(batch):
        if message.incoming.file and not message.incoming.file_done:
            own = await db.value("SELECT weight FROM captures WHERE input = ?", message.id)
            if own is None:
                return list(batch), message
            if (weight := weight + own) > ROOM:
                return list(batch[:position]), None
    return list(batch), None


async def take(db: Reader, message: Input) -> Taken | None:
    sql = "SELECT iif(media IS NULL AND length(text) <= ?, text, NULL), sources FROM captures WHERE input = ?"
    row = await db.one(sql, SHORT, message.id) if message.incoming.file else None
    if not row:
        return None
    return Taken(message.id, row[0], json.loads(row[1]))


async def hold(tx: Tx, turn: int, inputs: Sequence[int]) -> None:
    """Keep these files for as long as the turn's conversation goes on."""
    if inputs:
        await tx.run_many("UPDATE captures SET turn = ? WHERE input = ?", [(turn, each) for each in inputs])


async def too_heavy(db: Reader, conversation: int, coming: Sequence[int]) -> bool:
    """Whether a conversation should end because of its files: they are old, or leave no room, or one comes again."""
    sql = "SELECT upload, weight, turn FROM captures JOIN turns ON turns.id = turn WHERE conversation = ?"
    if not (held := await db.all(sql, conversation)):
        return False
    sql = "SELECT upload, weight FROM captures WHERE input IN (SELECT value FROM json_each(?))"
    if not (new := await db.all(sql, json.dumps(list(coming)))):
        since = await db.value("SELECT count(*) FROM turns WHERE id > ?", max(row["turn"] for row in held))
        return bool(since >= FOLLOW_UPS)
    again = {row["upload"] for row in held} & {row["upload"] for row in new}
    return bool(again) or sum(row["weight"] for row in (*held, *new)) > ROOM


async def any_kept(db: Reader) -> bool:
    return await db.one("SELECT 1 FROM captures") is not None


async def drop_others(tx: Tx, conversation: int | None) -> None:
    """Erase every file but those of this conversation and of messages that wait."""
    await tx.run(
        "DELETE FROM captures WHERE NOT EXISTS (SELECT 1 FROM turns WHERE id = captures.turn AND conversation = ?)"
        " AND NOT EXISTS (SELECT 1 FROM inbox WHERE id = input AND state = 'waiting')",
        conversation,
    )
