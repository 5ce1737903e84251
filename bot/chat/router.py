"""Routing the inbox: commands and taps are served at once, and messages go on to the agent."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial

from pydantic import ValidationError

from bot.chat import inbox
from bot.chat.channel import Channel
from bot.chat.files import LARGEST_DOWNLOAD
from bot.chat.inbox import Handover, Inbox, Input, InputKind
from bot.chat.incoming import Incoming, Upload
from tools.core.actions import proposals
from tools.core.actions.approvals import Approvals
from tools.core.actions.proposals import Proposal, State
from tools.core.errors import Failure, invalid
from tools.core.feature import Request
from tools.core.jobs.backoff import patiently
from tools.core.jobs.worker import Worker
from tools.core.outbox import outbox
from tools.core.outbox.message import File
from tools.core.outbox.outbox import TappedButton
from tools.core.registry import Registry
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.clean import fold
from tools.core.text.i18n import deferred, tr
from tools.core.time.zones import OwnerZone

log = logging.getLogger(__name__)

# Inputs are served in order, but one that waits on the network holds up the next only this long.
HEAD_START = 0.5

LONGEST_CATCHING_UP = 120.0

_DEAD_BUTTON = deferred("That button no longer works.")
_NOT_ENCLOSED = deferred(
    "That file is not attached: Telegram hands me none over 20 MB. Cancel the card, or send it without."
)
_YES = re.compile(
    r"(?:(?:yes|yep|yeah|y|ok|okay|sure|confirm|approve|approved|go ahead|do it|add it|send it|please"
    r"|ja|oui|si|sim|tak|да|是|好|好的|はい|👍)[\s,.!]*){1,3}"
)


class _AlreadyTapped(Exception):
    pass


class Router(Worker):
    def __init__(
        self,
        db: Database,
        channel: Channel,
        box: Inbox,
        handover: Handover,
        registry: Registry,
        approvals: Approvals,
        zone: OwnerZone,
    ) -> None:
        super().__init__(db.clock, db.signal(inbox.ROUTER_SIGNAL))
        self._db = db
        self._channel = channel
        self._inbox = box
        self._handover = handover
        self._registry = registry
        self._approvals = approvals
        self._zone = zone

    async def work(self) -> None:
        drained = self._inbox.drained
        for each in await inbox.waiting_after(self._db.read, self._handover.up_to):
            if each.kind == InputKind.MESSAGE:
                await self._answer_typed_yes(each)
                self._handover.pass_on(each)
            else:
                self._handover.up_to = each.id
                await asyncio.wait([self.spawn(self._serve(each))], timeout=HEAD_START)
        if drained:
            self._handover.caught_up.set()

    async def catch_up(self) -> None:
        """Take in and serve the taps that wait. If the chat stays out of reach, what was approved goes ahead."""
        await self._handover.caught_up.wait()
        with suppress(TimeoutError):
            async with asyncio.timeout(LONGEST_CATCHING_UP):
                was_behind = await self._channel.catch_up()
                while was_behind and await inbox.any_tap_waits(self._db.read):
                    await asyncio.sleep(0.01)

    async def _answer_typed_yes(self, message: Input) -> None:
        """A typed yes approves nothing: the card that it seems to answer is shown again."""
        incoming = message.incoming
        if incoming.forwarded or incoming.attachment or not _YES.fullmatch(fold(incoming.text).strip()):
            return
        async with self._db.write() as tx:
            waiting = await proposals.in_states(tx, State.PENDING)
            replied = await outbox.shown_at(tx, incoming.reply_to) if incoming.reply_to else None
            meant = replied.message if replied else await outbox.newest(tx)
            cards = [proposal for proposal in waiting if proposal.message == meant]
            if cards:
                await inbox.mark_done(tx, [message])
            elif not replied:
                # With words of the model's after the card, the yes may answer those, so the model hears it too.
                cards = await _since_last_turn(tx, waiting, message)
            for proposal in cards:
                await self._approvals.post(tx, proposal.id, tr("Only a tap approves this:"))

    async def _serve(self, served: Input) -> None:
        notice = None
        while True:
            try:
                notice = await self._settle(served)
                break
            except Exception:
                log.exception("Input %d crashed its handler", served.id)
                if await self.insist("an input's crash", partial(self._count_crash, served)):
                    break
        self._inbox.pasted.pop(served.incoming.key, None)
        if served.incoming.tap:
            self.spawn(self._answer_tap(served.incoming.tap, notice))

    async def _count_crash(self, served: Input) -> bool:
        async with self._db.write() as tx:
            return await inbox.count_crash(tx, served)

    async def _answer_tap(self, tap: str, notice: str | None) -> None:
        with suppress(Failure):  # Telegram refuses to answer an old tap, whose effect stands all the same.
            await self._channel.answer_tap(tap, notice)

    async def _settle(self, served: Input) -> str | None:
        """Serve an input so that it ends done, and return the notice for its tap."""
        notice = None
        complaint = None
        try:
            notice = await self._handle(served)
        except _AlreadyTapped:
            notice = tr("Already done.")
        except Failure as failure:
            complaint = failure.message
        if complaint or await inbox.is_waiting(self._db.read, served):
            async with self._finishing(served, None) as tx:
                if complaint:
                    await outbox.send(tx, complaint)
        return notice

    async def _handle(self, served: Input) -> str | None:
        incoming = served.incoming
        zone = await self._zone.get(self._db.read)
        request = Request(f"input:{incoming.key}", incoming.sent_at, zone, partial(self._finishing, served, None))
        if served.kind == InputKind.TAP:
            return await self._handle_tap(served, request)
        if served.kind == InputKind.PASTED_SECRET:
            secret = self._registry.pasted_secrets[incoming.text]
            await secret.run(replace(request, text=self._inbox.pasted.get(incoming.key, "")))
        elif incoming.edited:
            pass  # Only the model takes up an edit.
        elif served.kind == InputKind.ENCLOSURE:
            await self._handle_enclosure(incoming, request)
        elif incoming.file and (kind := self._inbox.file_kind(incoming.file)):
            file = await self._download(incoming.file, kind.largest, tr(kind.too_large))
            await kind.run(replace(request, file=file))
        elif typed := inbox.COMMAND.fullmatch(incoming.text):
            request = replace(request, text=(typed["text"] or "").strip(), position=incoming.position)
            await self._handle_command(typed["name"].lower(), request)
        else:
            await request.reply(tr("I cannot read that kind of message, so tell me in words or send a screenshot."))
        return None

    async def _handle_tap(self, served: Input, request: Request) -> str | None:
        button = await outbox.button(self._db.read, served.incoming.text)
        handler = self._registry.actions.get(button.action) if button else None
        if button is None or handler is None:
            return tr(_DEAD_BUTTON)
        try:
            tapped = handler.payload.model_validate(button.data)
        except ValidationError:
            return tr(_DEAD_BUTTON)
        write = partial(self._finishing, served, button)
        return await handler.run(replace(request, write=write, message=button.message), tapped)

    async def _handle_enclosure(self, incoming: Incoming, request: Request) -> None:
        assert incoming.file is not None and incoming.reply_to is not None
        replied = await outbox.shown_at(self._db.read, incoming.reply_to)
        if replied is None or replied.takes_files is None:
            return
        handler = self._registry.actions.get(replied.takes_files)
        if handler is None:
            raise invalid(tr("That message no longer takes files, so the file is not attached."))
        file = await self._download(incoming.file, LARGEST_DOWNLOAD, tr(_NOT_ENCLOSED))
        await handler.run(replace(request, text=incoming.text, file=file), handler.payload(id=replied.items[0]))

    async def _handle_command(self, name: str, request: Request) -> None:
        if command := self._registry.commands.get(name):
            await command.run(request)
        else:
            await request.reply(tr("I don't know that command. /help lists them all."))

    async def _download(self, upload: Upload, largest: int, too_large: str) -> File:
        if upload.size > largest:
            raise invalid(too_large)
        return File(upload.name, upload.media_type, await patiently(partial(self._channel.download, upload)))

    @asynccontextmanager
    async def _finishing(self, served: Input, pressed: TappedButton | None) -> AsyncIterator[Tx]:
        async with self._db.write() as tx:
            if pressed and not await outbox.spend(tx, pressed):
                raise _AlreadyTapped
            await inbox.mark_done(tx, [served])
            yield tx


async def _since_last_turn(db: Reader, cards: Sequence[Proposal], message: Input) -> list[Proposal]:
    previous = await inbox.previous_message(db, message.id)
    if previous is None:
        return []
    return [card for card in cards if card.created_at >= previous.received_at]
