"""Delivering the outbox, part by part and in order."""

import logging
from datetime import datetime
from functools import partial

from bot.chat.channel import Channel
from tools.core.actions import proposals
from tools.core.errors import Code, Failure
from tools.core.feature import Feature, Retention
from tools.core.files import private
from tools.core.jobs.backoff import backoff, still_holds
from tools.core.jobs.worker import Worker
from tools.core.outbox import links, outbox, quiet_hours
from tools.core.outbox.message import Message, Span, Style, Text, join
from tools.core.outbox.outbox import Key, Keyboard, OutboxOperation, OutboxRow
from tools.core.storage.db import Database, Tx
from tools.core.text.i18n import tr
from tools.core.time.zones import OwnerZone

log = logging.getLogger(__name__)

# The topic of the notice about a refused message. If that notice is refused too, no other follows it.
_REFUSED = "refused"


class Delivery(Worker):
    def __init__(self, db: Database, channel: Channel, zone: OwnerZone) -> None:
        super().__init__(db.clock, db.signal(outbox.SIGNAL))
        self._db = db
        self._channel = channel
        self._zone = zone
        self._failures = 0
        self._held_until: datetime | None = None
        self.feature = Feature(retention=[Retention(90, _prune), Retention(90, links.prune)])

    async def work(self) -> datetime | None:
        if self._held_until and still_holds(self._held_until, self._clock.now()):
            return self._held_until
        # One part a round, so that a reminder can pass a long reply.
        while True:
            row, quiet_until = await self._next()
            if row is None:
                return quiet_until
            try:
                if row.operation == OutboxOperation.DELETE:
                    await self._delete(row)
                else:
                    await self._show_next_part(row)
                self._failures = 0
            except Failure as failure:
                if not failure.retryable:
                    await self._fall_back(row, failure)
                    continue
                self._failures += 1
                log.warning("Holding messages: %s", failure)
                wait = backoff(self._failures, longest=10, retry_after=failure.retry_after)
                self._held_until = self._clock.now() + wait
                return self._held_until

    async def _next(self) -> tuple[OutboxRow | None, datetime | None]:
        """The row to deliver, and until when others are held for quiet hours."""
        db = self._db.read
        row = await outbox.first_waiting(db)
        if row is None or not row.unasked:
            return row, None
        quiet_until = await quiet_hours.quiet_until(db, self._clock.now(), await self._zone.get(db))
        if quiet_until is None:
            return row, None
        return await outbox.first_waiting(db, unasked_too=False), quiet_until

    async def _show_next_part(self, row: OutboxRow) -> None:
        if row.body.expires and row.body.expires < self._clock.now() and not row.parts_sent:
            async with self._db.write() as tx:
                await outbox.withdraw(tx, row.message)
            return
        text = row.body.text
        late = row.body.late
        if late and self._clock.now() > late.after:
            text = join(text, "\n", Span(late.note, (Style.ITALIC,)))
        parts = self._channel.split(text)[row.parts_sent :]
        ref = None
        if parts:
            part = _unformatted(parts[0]) if row.plain else parts[0]
            if row.private:
                async with self._db.write() as tx:
                    await outbox.mark_private(tx, part)
            keyboard = _plain_keys(row.body.keyboard) if row.plain else row.body.keyboard
            ref = await self._show(row, part, keyboard if len(parts) == 1 else ())
        elif row.file:
            if row.private:
                async with self._db.write() as tx:
                    await private.mark(tx, row.file.content)
            as_picture = row.body.picture and not row.plain
            ref = await self._channel.send_file(row.file, as_picture=as_picture, silent=row.body.silent)
        is_last = len(parts) + bool(row.file) <= 1
        await self.insist("a message as sent", partial(self._record, row, ref, is_last))

    async def _record(self, row: OutboxRow, ref: str | None, is_last: bool) -> None:
        async with self._db.write() as tx:
            if ref:
                await outbox.mark_part_sent(tx, row, ref)
            if is_last:
                await outbox.close(tx, row)

    async def _show(self, row: OutboxRow, part: Text, keyboard: Keyboard) -> str:
        if row.refs and row.parts_sent == 0:
            try:
                await self._channel.edit(row.refs[-1], part, keyboard)
                return row.refs[-1]
            except Failure as failure:
                if failure.code != Code.NOT_FOUND:
                    raise
        return await self._channel.send(part, keyboard, silent=row.body.silent)

    async def _delete(self, row: OutboxRow) -> None:
        for ref in row.refs:
            try:
                await self._channel.delete(ref)
            except Failure as failure:
                if failure.retryable:
                    raise
        async with self._db.write() as tx:
            await outbox.close(tx, row)

    async def _fall_back(self, row: OutboxRow, failure: Failure) -> None:
        log.warning("Message %d was refused: %s", row.id, failure)
        async with self._db.write() as tx:
            if not row.plain:
                await outbox.mark_plain(tx, row)
                return
            await outbox.close(tx, row, parked=True)
            if row.topic != _REFUSED:
                notice = tr(
                    "One of my messages was refused by the chat and could not be delivered."
                    " Check /reminders and /pending."
                )
                await outbox.send(tx, Message(notice, topic=_REFUSED))


def _unformatted(part: Text) -> Text:
    """The same words with no styles. An address that was shown as code must not become a link by that."""
    inert = {Style.CODE, Style.BLOCK}
    return join("".join(links.defused(span.text) if inert & set(span.styles) else span.text for span in part))


def _plain_keys(keyboard: Keyboard) -> Keyboard:
    """With no colours, and without the buttons that copy."""
    rows = (tuple(Key(key.label, key.id) for key in row if key.id) for row in keyboard)
    return tuple(filter(None, rows))


async def _prune(tx: Tx, before: datetime) -> None:
    await outbox.prune(tx, before, sparing=await proposals.unsettled_messages(tx))
