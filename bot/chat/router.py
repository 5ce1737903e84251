"""Routing the inbox: commands and taps are served at once, and messages go on to the agent."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial

from bot.chat import inbox
from bot.chat.channel import Channel
from bot.chat.files import LARGEST_DOWNLOAD
from bot.chat.inbox import Handover, Inbox, Input, InputKind
from bot.chat.incoming import Upload
from tools.core.actions import proposals
from tools.core.actions.approvals import Approvals
from tools.core.actions.proposals import State
from tools.core.errors import Failure, invalid
from tools.core.feature import Feature, Request
from tools.core.jobs.backoff import patiently
from tools.core.jobs.worker import Worker
from tools.core.outbox import outbox
from tools.core.outbox.message import File
from tools.core.outbox.outbox import TappedButton
from tools.core.storage.db import Database, Tx
from tools.core.text.clean import fold
from tools.core.time.zones import OwnerZone

log = logging.getLogger(__name__)

# Inputs are served in order, but one that waits on the network holds up the next only this long.
HEAD_START = 0.5
_NOT_ENCLOSED = "That file is not attached: Telegram hands me none over 20 MB. Cancel the card, or send it without."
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
        features: Sequence[Feature],
        approvals: Approvals,
        zone: OwnerZone,
    ) -> None:
        super().__init__(db.clock, db.signal(inbox.ROUTER_SIGNAL))
        self._db = db
        self._channel = channel
        self._inbox = box
        self._handover = handover
        self._commands = {command.name: command.run for feature in features for command in feature.commands}
        self._actions = {name: run for feature in features for name, run in feature.actions.items()}
        self._catches = {catch.name: catch.run for feature in features for catch in feature.catches}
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

    async def _answer_typed_yes(self, message: Input) -> None:
        """A typed yes approves nothing: it brings the card down."""
        incoming = message.incoming
        if incoming.forwarded or incoming.attachment or not _YES.fullmatch(fold(incoming.text).strip()):
            return
        async with self._db.write() as tx:
            waiting = await proposals.in_states(tx, State.PENDING)
            replied = await outbox.shown_at(tx, incoming.reply_to) if incoming.reply_to else None
            meant = replied.message if replied else await outbox.newest(tx)
            answered = [proposal for proposal in waiting if proposal.message == meant]
            # With words of the model's after the card, the yes may answer those, so the model hears it too.
            previous = None if replied else await inbox.previous_message(tx, message.id)
            recent = [proposal for proposal in waiting if previous and proposal.created_at >= previous.received_at]
            for proposal in answered or recent:
                await self._approvals.post(tx, proposal.id, "Only a tap approves this:")
            if answered:
                await inbox.mark_done(tx, [message])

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
        self._inbox.caught.pop(served.incoming.key, None)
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
        notice, complaint = None, None
        try:
            notice = await self._handle(served)
        except _AlreadyTapped:
            notice = "Already done."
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
            pressed = await outbox.button(self._db.read, incoming.text)
            if pressed is None or pressed.action not in self._actions:
                return "That button no longer works."
            write = partial(self._finishing, served, pressed)
            tap = replace(request, write=write, data=pressed.data, message=pressed.message)
            return await self._actions[pressed.action](tap)
        if served.kind == InputKind.CAUGHT:
            await self._catches[incoming.text](replace(request, text=self._inbox.caught.get(incoming.key, "")))
        elif served.kind == InputKind.ENCLOSURE and incoming.file and incoming.reply_to:
            replied = await outbox.shown_at(self._db.read, incoming.reply_to)
            if replied and replied.takes_files and not incoming.edited:
                file = await self._download(incoming.file, LARGEST_DOWNLOAD, _NOT_ENCLOSED)
                enclosure = replace(request, text=incoming.text, data={"id": replied.items[0]}, file=file)
                await self._actions[replied.takes_files](enclosure)
        elif incoming.file and (kind := self._inbox.kind_of(incoming.file)):
            if not incoming.edited:
                await kind.run(replace(request, file=await self._download(incoming.file, kind.largest, kind.too_large)))
        elif typed := inbox.COMMAND.fullmatch(incoming.text):
            if run := self._commands.get(typed["name"].lower()):
                await run(replace(request, text=(typed["text"] or "").strip()))
            else:
                await request.reply("I don't know that command. /help lists them all.")
        elif not incoming.edited:
            await request.reply("I cannot read that kind of message, so tell me in words or send a screenshot.")
        return None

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
