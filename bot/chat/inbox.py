"""The inbox: what the owner sends is committed before anything is done about it."""

import asyncio
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from bot.chat.incoming import Incoming, Upload
from bot.redaction import Redactor
from tools.core.feature import Feature, FileKind, PastedSecret, Retention
from tools.core.jobs import scheduler
from tools.core.outbox import links, outbox, quiet_hours
from tools.core.registry import Registry
from tools.core.storage.db import Database, Reader, Row, Tx, instant
from tools.core.text.clean import clean
from tools.core.text.i18n import deferred, tr
from tools.core.text.language import guess_language

ROUTER_SIGNAL = "router"
AGENT_SIGNAL = "agent"
MOST_CRASHES = 3
# What is offered in the first chat must not come between a request and its answer.
INTO_THE_CHAT = timedelta(minutes=2)
# A location that is shared later than this after a command is no answer to it.
LOCATION_AWAITED = timedelta(minutes=15)
SET_ASIDE = deferred("That keeps failing on my side, so I have set it aside; the log says why.")
_UNSEEN = "(One of the secretary's own messages, which you cannot see.)"

COMMAND = re.compile(r"\s*/(?P<name>[A-Za-z]\w*)(?:@\w+)?(?:\s+(?P<text>.*))?", re.DOTALL)


class InputKind(StrEnum):
    MESSAGE = "message"
    COMMAND = "command"
    TAP = "tap"
    PASTED_SECRET = "caught"
    FILE = "file"
    # A file in reply to a message that takes files.
    ENCLOSURE = "enclosure"
    UNSUPPORTED = "unsupported"


@dataclass(frozen=True)
class Input:
    id: int
    kind: InputKind
    incoming: Incoming
    received_at: datetime


class Inbox:
    def __init__(self, db: Database, registry: Registry, redact: Redactor) -> None:
        self._db = db
        self._registry = registry
        self._redact = redact
        # The text of pasted secrets, by the key of their message. It is never stored.
        self.pasted: dict[str, str] = {}
        # The channel has handed over all that waited for the start.
        self.drained = False
        self._heard = False
        self.feature = Feature(retention=[Retention(90, _prune)], after_restore=_drop_waiting_taps)

    async def receive(self, batch: Sequence[Incoming]) -> None:
        async with self._db.write() as tx:
            await quiet_hours.note_owner(tx)
            for incoming in batch:
                await guess_language(tx, incoming.language)
                await self._store(tx, incoming)
            if not self._heard:
                await scheduler.put(tx, quiet_hours.FIRST_CHAT, "", tx.now + INTO_THE_CHAT)
            tx.wake(ROUTER_SIGNAL)
        self._heard = True

    def mark_drained(self) -> None:
        if not self.drained:
            self.drained = True
            self._db.signal(ROUTER_SIGNAL).set()

    def file_kind(self, file: Upload | None) -> FileKind | None:
        """The feature's route for this file, if code handles it without a model."""
        if file is None:
            return None
        return next((kind for kind in self._registry.files if file.is_a(kind.suffix, kind.media_type)), None)

    async def _store(self, tx: Tx, incoming: Incoming) -> None:
        """Nothing is stored that must stay private: not a secret, and not the text of one of our own messages."""
        incoming = incoming.model_copy(update={"text": clean(incoming.text), "sent_at": min(incoming.sent_at, tx.now)})
        if await _is_our_own_message(tx, incoming):
            incoming = self._blanked(incoming)
        if secret := self._pasted_secret(incoming):
            await self._store_secret(tx, incoming, secret)
        else:
            await self._store_ordinary(tx, incoming)

    def _blanked(self, incoming: Incoming) -> Incoming:
        """Its file stays only if it has a route of its own, on which no model sees it."""
        file = incoming.file if self.file_kind(incoming.file) else None
        return incoming.model_copy(update={"text": _UNSEEN, "forwarded": "this chat", "file": file, "shared": ""})

    def _pasted_secret(self, incoming: Incoming) -> PastedSecret | None:
        if incoming.tap:
            return None
        return next((each for each in self._registry.pasted_secrets.values() if each.shape.search(incoming.text)), None)

    def _redacted(self, incoming: Incoming) -> Incoming:
        safe = {"text": self._redact(incoming.text), "shared": self._redact(clean(incoming.shared))}
        return incoming.model_copy(update=safe)

    async def _store_secret(self, tx: Tx, incoming: Incoming, secret: PastedSecret) -> None:
        """The row only names the kind of secret. The text stays in memory, and the message is deleted."""
        stored = self._redacted(incoming).model_copy(update={"text": secret.name})
        if await _insert(tx, InputKind.PASTED_SECRET, stored):
            self.pasted[incoming.key] = incoming.text
            if incoming.ref:
                await outbox.delete_owners_message(tx, incoming.ref)

    async def _store_ordinary(self, tx: Tx, incoming: Incoming) -> None:
        kind = await self._kind_of(tx, incoming)
        stored = self._redacted(incoming)
        if stored.edited:
            changed = await _as_edit(tx, stored)
            if changed is None:
                return
            stored = changed
            caption_was_removed = stored.file_done and not stored.text.strip()
            if kind == InputKind.MESSAGE and caption_was_removed:
                kind = InputKind.UNSUPPORTED
        elif stored.position and (command := await self._awaits_location(tx, stored)):
            kind = InputKind.COMMAND
            stored = stored.model_copy(update={"text": f"/{command}"})
        elif kind == InputKind.MESSAGE and stored.reply_to and not stored.attachment:
            stored = await _with_replied_file(tx, stored, stored.reply_to)
        if await _insert(tx, kind, stored) and kind != InputKind.TAP:
            await links.learn(tx, [stored.text, stored.shared])

    async def _awaits_location(self, db: Reader, location: Incoming) -> str | None:
        """The name of the command that it answers, if any."""
        names: Sequence[str] = ()
        if location.reply_to:
            replied = await outbox.shown_at(db, location.reply_to)
            names = replied.items if replied else ()
        elif row := await db.one("SELECT * FROM inbox ORDER BY id DESC LIMIT 1"):
            last = _input(row)
            typed = COMMAND.fullmatch(last.incoming.text)
            is_open = location.sent_at - last.incoming.sent_at <= LOCATION_AWAITED and not last.incoming.position
            if typed and last.kind == InputKind.COMMAND and is_open:
                names = [typed["name"].lower()]
        takers = (command.name for command in self._registry.commands.values() if command.takes_location)
        return next((name for name in takers if name in names), None)

    async def _kind_of(self, db: Reader, incoming: Incoming) -> InputKind:
        if incoming.tap:
            return InputKind.TAP
        if await _is_enclosure(db, incoming):
            return InputKind.ENCLOSURE
        if self.file_kind(incoming.file):
            return InputKind.FILE
        if not (incoming.text.strip() or incoming.file or incoming.shared):
            return InputKind.UNSUPPORTED
        typed_now = not (incoming.edited or incoming.forwarded or incoming.attachment)
        if typed_now and COMMAND.fullmatch(incoming.text):
            return InputKind.COMMAND
        return InputKind.MESSAGE


class Handover:
    """How far the router has got. The agent takes no message ahead of a command that was sent before it."""

    def __init__(self, db: Database) -> None:
        self._agent = db.signal(AGENT_SIGNAL)
        self.up_to = 0
        # Set once what waited for the start has been served.
        self.caught_up = asyncio.Event()
        self.forward_came = asyncio.Event()

    def pass_on(self, message: Input) -> None:
        self.up_to = message.id
        self._agent.set()
        if message.incoming.forwarded:
            self.forward_came.set()


async def ask(tx: Tx, key: str, text: str, sent_at: datetime, about: str | None = None) -> None:
    """Hand the agent a request that the owner made with a button or a command."""
    await _insert(tx, InputKind.MESSAGE, Incoming(key=key, sent_at=sent_at, text=text, about=about))
    tx.wake(ROUTER_SIGNAL)


async def _insert(tx: Tx, kind: InputKind, incoming: Incoming) -> bool:
    """False if it is there already: a channel may hand over the same input twice."""
    sql = "INSERT OR IGNORE INTO inbox (key, kind, ref, body, received_at) VALUES (?, ?, ?, ?, ?) RETURNING 1"
    body = incoming.model_dump_json(exclude_defaults=True)
    return await tx.one(sql, incoming.key, kind, incoming.ref, body, tx.now) is not None


async def _is_our_own_message(db: Reader, incoming: Incoming) -> bool:
    """Telegram does not say which of our messages was forwarded, and any may hold or come from sealed mail."""
    if incoming.ours:
        return True
    # A forward can hide its origin, but a private message is known by its digest.
    return bool(incoming.text) and await outbox.was_private(db, incoming.digest)


async def _is_enclosure(db: Reader, incoming: Incoming) -> bool:
    if incoming.file is None or incoming.reply_to is None:
        return False
    replied = await outbox.shown_at(db, incoming.reply_to)
    return bool(replied and replied.takes_files)


async def _as_edit(db: Reader, edit: Incoming) -> Incoming | None:
    """None if nothing has changed: Telegram also reports edits that leave a message as it was."""
    body = await db.value("SELECT body FROM inbox WHERE ref = ? ORDER BY id DESC LIMIT 1", edit.ref)
    if body is None:
        return edit
    before = Incoming.model_validate_json(body)
    # The ids of one file can differ.
    if edit.file and not (before.file and before.file.size == edit.file.size):
        return edit
    if before.text == edit.text:
        return None
    return edit.model_copy(update={"file_done": edit.file is not None})


async def _with_replied_file(db: Reader, reply: Incoming, ref: str) -> Incoming:
    """A reply to a picture or a document brings it before the model again."""
    earlier = await message_at(db, ref)
    if earlier is None or earlier.file is None or earlier.file_done or earlier.attachment not in ("photo", "document"):
        return reply
    return reply.model_copy(update={"file": earlier.file, "attachment": earlier.attachment})


def _input(row: Row) -> Input:
    return Input(
        row["id"], InputKind(row["kind"]), Incoming.model_validate_json(row["body"]), instant(row["received_at"])
    )


async def waiting_after(db: Reader, input_id: int) -> list[Input]:
    rows = await db.all("SELECT * FROM inbox WHERE state = 'waiting' AND id > ? ORDER BY id", input_id)
    return list(map(_input, rows))


async def waiting_messages(db: Reader, up_to: int) -> list[Input]:
    sql = "SELECT * FROM inbox WHERE state = 'waiting' AND kind = 'message' AND id <= ? ORDER BY id"
    return list(map(_input, await db.all(sql, up_to)))


async def message_at(db: Reader, ref: str) -> Incoming | None:
    """The owner's message with this ref, as it was first sent."""
    row = await db.one("SELECT * FROM inbox WHERE ref = ? AND kind IN ('message', 'command') ORDER BY id LIMIT 1", ref)
    return _input(row).incoming if row else None


async def owner_typed(db: Reader, text: str) -> bool:
    """Whether the owner wrote `text` themselves, in one of their last messages."""
    sql = "SELECT body FROM inbox WHERE kind = 'message' ORDER BY id DESC LIMIT 200"
    recent = (Incoming.model_validate_json(body) for (body,) in await db.all(sql))
    return any(text in each.own_words for each in recent)


async def previous_message(db: Reader, before: int) -> Input | None:
    row = await db.one("SELECT * FROM inbox WHERE id < ? AND turn IS NOT NULL ORDER BY id DESC LIMIT 1", before)
    return _input(row) if row else None


async def mark_done(tx: Tx, inputs: Sequence[Input], turn: int | None = None) -> None:
    sql = "UPDATE inbox SET state = 'done', turn = ? WHERE id IN (SELECT value FROM json_each(?))"
    await tx.run(sql, turn, json.dumps([each.id for each in inputs]))


async def requeue(tx: Tx, turn: int) -> None:
    await tx.run("UPDATE inbox SET state = 'waiting', crashes = 0 WHERE turn = ?", turn)
    tx.wake(AGENT_SIGNAL)


async def requeue_one(tx: Tx, input_id: int) -> None:
    await tx.run("UPDATE inbox SET state = 'waiting', crashes = 0 WHERE id = ?", input_id)
    tx.wake(AGENT_SIGNAL)


async def amend(tx: Tx, message: Input, **fields: object) -> None:
    """Store what has been learnt of a message since it came."""
    body = message.incoming.model_copy(update=fields).model_dump_json(exclude_defaults=True)
    await tx.run("UPDATE inbox SET body = ? WHERE id = ?", body, message.id)


async def count_crash(tx: Tx, crashed: Input) -> bool:
    """Note that an input crashed its handler. At the third time, park it, tell the owner and return True."""
    crashes = await tx.value("UPDATE inbox SET crashes = crashes + 1 WHERE id = ? RETURNING crashes", crashed.id)
    if crashes >= MOST_CRASHES:
        await tx.run("UPDATE inbox SET state = 'parked' WHERE id = ?", crashed.id)
        await outbox.send(tx, tr(SET_ASIDE))
    return bool(crashes >= MOST_CRASHES)


async def parked(db: Reader, since: datetime) -> int:
    return int(await db.value("SELECT count(*) FROM inbox WHERE state = 'parked' AND received_at > ?", since))


async def is_waiting(db: Reader, asked: Input) -> bool:
    return await db.one("SELECT 1 FROM inbox WHERE id = ? AND state = 'waiting'", asked.id) is not None


async def any_tap_waits(db: Reader) -> bool:
    return await db.one("SELECT 1 FROM inbox WHERE state = 'waiting' AND kind = 'tap' LIMIT 1") is not None


async def _prune(tx: Tx, before: datetime) -> None:
    await tx.run("DELETE FROM inbox WHERE received_at <= ? AND state != 'waiting'", before)


async def _drop_waiting_taps(tx: Tx) -> None:
    await tx.run("UPDATE inbox SET state = 'done' WHERE state = 'waiting' AND kind = 'tap'")
