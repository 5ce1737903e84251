"""The outbox: what is said to the owner is a row, written in the transaction of the change it reports."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from pydantic import BaseModel

from tools.core.ids import fingerprint
from tools.core.outbox import links, quiet_hours
from tools.core.outbox.message import Button, Colour, File, Late, Message, Text, plain, unmarked
from tools.core.privacy import provenance
from tools.core.privacy.provenance import Withheld
from tools.core.storage.db import Reader, Row, Tx

SIGNAL = "outbox"


class Key(NamedTuple):
    """A button as a channel shows it."""

    label: str
    # Empty for one that copies.
    id: str
    colour: Colour | None = None
    copies: str | None = None


Keyboard = tuple[tuple[Key, ...], ...]


class OutboxOperation(StrEnum):
    SEND = "send"
    EDIT = "edit"
    DELETE = "delete"


class Body(BaseModel, frozen=True):
    text: Text = ()
    keyboard: Keyboard = ()
    outside: bool = False
    late: Late | None = None
    silent: bool = False
    expires: datetime | None = None
    # Its name and media type.
    file: tuple[str, str] | None = None
    picture: bool = False
    takes_files: str | None = None


@dataclass(frozen=True)
class OutboxRow:
    id: int
    operation: OutboxOperation
    # The send that this row is, edits or deletes.
    message: int
    # The chat messages that it edits or deletes, oldest first.
    refs: list[str]
    body: Body
    parts_sent: int
    plain: bool
    private: bool
    file: File | None
    unasked: bool
    topic: str | None


@dataclass(frozen=True)
class SentMessage:
    """One of our messages that the owner replied to."""

    message: int
    items: list[str]
    takes_files: str | None


@dataclass(frozen=True)
class Quote:
    """What a model may learn of one of our messages. One that is private, or made from sealed mail, has no text."""

    items: list[str]
    text: str | None = None
    outside: bool = False
    # What the text was made from.
    sources: Sequence[str] = ()


@dataclass(frozen=True)
class TappedButton:
    action: str
    data: dict[str, Any]
    message: int
    outbox_id: int
    once: bool


async def send(tx: Tx, message: Message | str) -> int:
    """Queue a message and return its id, by which it can be edited or deleted."""
    message = Message(message) if isinstance(message, str) else message
    if message.topic:
        waiting = await tx.one("SELECT id FROM outbox WHERE state = 'waiting' AND topic = ?", message.topic)
        if waiting:
            return int(waiting["id"])
    unasked = not (message.urgent or message.awaited) and await quiet_hours.is_away(tx)
    return await _put(tx, OutboxOperation.SEND, None, message, unasked)


async def edit(tx: Tx, target: int, message: Message) -> None:
    """An edit makes no sound, so it is held only if it takes the place of a message that was."""
    await _put(tx, OutboxOperation.EDIT, target, message, await _drop(tx, target, "unasked"))


async def withdraw(tx: Tx, target: int) -> bool:
    """Take back a message that has not left, and return whether it was still there."""
    return await _drop(tx, target, "true")


async def _drop(tx: Tx, target: int, condition: str) -> bool:
    sql = (
        "UPDATE outbox SET state = 'dropped', body = NULL, file = NULL WHERE state = 'waiting' AND parts_sent = 0"
        f" AND coalesce(target, id) = ? AND {condition} RETURNING 1"
    )
    return bool(await tx.all(sql, target))


async def is_waiting(db: Reader, target: int) -> bool:
    return await db.one("SELECT 1 FROM outbox WHERE state = 'waiting' AND coalesce(target, id) = ?", target) is not None


async def delete(tx: Tx, target: int) -> None:
    await _drop(tx, target, "unasked")
    await tx.run("INSERT INTO outbox (at, operation, target) VALUES (?, 'delete', ?)", tx.now, target)
    tx.wake(SIGNAL)


async def delete_owners_message(tx: Tx, ref: str) -> None:
    await tx.run("INSERT INTO outbox (at, operation, target_ref) VALUES (?, 'delete', ?)", tx.now, ref)
    tx.wake(SIGNAL)


async def _put(tx: Tx, operation: OutboxOperation, target: int | None, message: Message, unasked: bool) -> int:
    buttons: dict[str, Button] = {}
    keyboard = []
    for row in filter(None, message.buttons):
        keys = tuple(map(_key, row))
        buttons |= {key.id: button for key, button in zip(keys, row, strict=True) if key.id}
        keyboard.append(keys)
    file = message.file
    body = Body(
        text=await links.guard(tx, message.spans()),
        keyboard=tuple(keyboard),
        outside=message.outside,
        late=message.late,
        silent=message.silent,
        expires=message.expires,
        file=(file.name, file.media_type) if file else None,
        picture=message.picture,
        takes_files=message.takes_files,
    )
    row_id: int = await tx.value(
        "INSERT INTO outbox (at, operation, target, body, items, private, urgent, topic, file, source, unasked)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
        tx.now,
        operation,
        target,
        body.model_dump_json(exclude_defaults=True),
        json.dumps(list(message.items)),
        message.private,
        message.urgent,
        message.topic,
        file.content if file else None,
        message.source,
        unasked,
    )
    if buttons:
        await tx.run_many(
            "INSERT INTO buttons (token, outbox_id, action, data, once) VALUES (?, ?, ?, ?, ?)",
            [(button_id, row_id, each.action, json.dumps(each.data), each.once) for button_id, each in buttons.items()],
        )
    tx.wake(SIGNAL)
    return row_id


def _key(button: Button) -> Key:
    if button.copies:
        return Key(unmarked(button.label), "", copies=unmarked(button.copies))
    return Key(unmarked(button.label), secrets.token_urlsafe(12), button.colour)


async def first_waiting(db: Reader, *, unasked_too: bool = True) -> OutboxRow | None:
    sql = "SELECT * FROM outbox WHERE state = 'waiting' AND unasked <= ? ORDER BY urgent DESC, id LIMIT 1"
    row = await db.one(sql, unasked_too)
    if row is None:
        return None
    refs = []
    if row["target"]:
        refs = [ref for (ref,) in await db.all("SELECT ref FROM shown WHERE message = ? ORDER BY id", row["target"])]
    elif row["target_ref"]:
        refs = [row["target_ref"]]
    body = _body(row)
    return OutboxRow(
        id=row["id"],
        operation=OutboxOperation(row["operation"]),
        message=row["target"] or row["id"],
        refs=refs,
        body=body,
        parts_sent=row["parts_sent"],
        plain=row["plain"],
        private=row["private"],
        file=File(*body.file, row["file"]) if body.file else None,
        unasked=row["unasked"],
        topic=row["topic"],
    )


def _body(row: Row) -> Body:
    return Body.model_validate_json(row["body"] or "{}")


async def mark_part_sent(tx: Tx, row: OutboxRow, ref: str) -> None:
    sql = "INSERT INTO shown (ref, message, outbox_id) VALUES (?1, ?2, ?3)"
    await tx.run(f"{sql} ON CONFLICT DO UPDATE SET message = ?2, outbox_id = ?3", ref, row.message, row.id)
    await tx.run("UPDATE outbox SET parts_sent = parts_sent + 1 WHERE id = ?", row.id)


def digest(text: str) -> str:
    return fingerprint(text.split())[:32]


async def mark_private(tx: Tx, part: Text) -> None:
    await tx.run("INSERT OR IGNORE INTO private_texts VALUES (?)", digest(plain(part)))


async def was_private(db: Reader, digest: str) -> bool:
    return await db.one("SELECT 1 FROM private_texts WHERE digest = ?", digest) is not None


async def mark_plain(tx: Tx, row: OutboxRow) -> None:
    await tx.run("UPDATE outbox SET plain = 1 WHERE id = ?", row.id)


async def close(tx: Tx, row: OutboxRow, *, parked: bool = False) -> None:
    state = "parked" if parked else "sent"
    sql = "UPDATE outbox SET state = ?, body = iif(private, NULL, body), file = NULL WHERE id = ?"
    await tx.run(sql, state, row.id)


async def parked(db: Reader, since: datetime) -> int:
    return int(await db.value("SELECT count(*) FROM outbox WHERE state = 'parked' AND at > ?", since))


async def newest(db: Reader) -> int | None:
    """The message at the bottom of the chat."""
    coming = await db.value("SELECT max(id) FROM outbox WHERE state = 'waiting' AND operation = 'send' AND NOT unasked")
    bottom: int | None = coming or await db.value("SELECT message FROM shown ORDER BY id DESC LIMIT 1")
    return bottom


async def _row_at(db: Reader, ref: str) -> Row | None:
    return await db.one("SELECT * FROM shown JOIN outbox ON outbox.id = outbox_id WHERE ref = ?", ref)


async def shown_at(db: Reader, ref: str) -> SentMessage | None:
    row = await _row_at(db, ref)
    if row is None:
        return None
    return SentMessage(row["message"], json.loads(row["items"]), _body(row).takes_files)


async def quote_at(db: Reader, ref: str, withheld: Withheld) -> Quote | None:
    row = await _row_at(db, ref)
    if row is None:
        return None
    items = json.loads(row["items"])
    made_from = list(items)
    if row["source"]:
        made_from += await provenance.of(db, row["source"])
    if row["private"] or await withheld.any_of(db, made_from):
        return Quote(items)
    body = _body(row)
    return Quote(items, plain(body.text), body.outside, made_from)


async def shown_items(db: Reader) -> list[str]:
    """The ids that kept messages show. Their buttons still need those items, so retention must spare them."""
    return [item for (item,) in await db.all("SELECT DISTINCT value FROM outbox, json_each(items)")]


async def prune(tx: Tx, before: datetime, *, sparing: Sequence[int]) -> None:
    sql = (
        "DELETE FROM outbox WHERE at <= ? AND state != 'waiting'"
        " AND coalesce(target, id) NOT IN (SELECT value FROM json_each(?))"
    )
    await tx.run(sql, before, sparing)


async def erase_model_text(tx: Tx) -> None:
    """Erase our copy of all that a model has said in the chat."""
    await tx.run("UPDATE outbox SET body = NULL, private = 1 WHERE state = 'sent' AND source IS NOT NULL")


async def button(db: Reader, button_id: str) -> TappedButton | None:
    row = await db.one(
        "SELECT buttons.*, coalesce(target, id) AS message FROM buttons JOIN outbox ON id = outbox_id WHERE token = ?",
        button_id,
    )
    if row is None:
        return None
    return TappedButton(row["action"], json.loads(row["data"]), row["message"], row["outbox_id"], bool(row["once"]))


async def spend(tx: Tx, pressed: TappedButton) -> bool:
    """Claim a tap. False when an earlier tap has spent this button."""
    sql = "UPDATE buttons SET spent = 1 WHERE outbox_id = ? AND once AND NOT spent RETURNING 1"
    return not pressed.once or bool(await tx.all(sql, pressed.outbox_id))
