"""Giving the owner's messages their turns, one at a time, through outages, crashes and /stop."""

import asyncio
import logging
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from bot.agent import history, opening
from bot.agent.budget import Budget
from bot.agent.history import Progress, Turn
from bot.agent.loop import Loop, RetryTurn
from bot.agent.prompt import PromptBuilder
from bot.capture import store as captures
from bot.capture.receiver import FileReceiver
from bot.chat import inbox
from bot.chat.inbox import Handover, Input
from tools.core.actions import model_updates
from tools.core.errors import Code, Failure
from tools.core.feature import Command, Feature, OnTap, Request, Retention
from tools.core.jobs.backoff import backoff, still_holds
from tools.core.jobs.worker import Worker
from tools.core.open_items.item import ItemSource, Look, OpenItem, fault
from tools.core.outbox import outbox
from tools.core.privacy.provenance import Withheld
from tools.core.storage.db import Database
from tools.core.text.i18n import deferred, tr
from tools.core.time.zones import OwnerZone

log = logging.getLogger(__name__)

# A blip that the next tries ride out is not worth a message.
QUIET_FAILURES = 2
_NO_KEY = deferred(
    "I have no model key, so only commands work (/help): run “secretary setup” or set ANTHROPIC_API_KEY."
)


@dataclass(frozen=True)
class _Idle:
    """There is nothing to do before this time, or with None before the next signal."""

    until: datetime | None


class Turns(Worker):
    def __init__(
        self,
        db: Database,
        handover: Handover,
        receiver: FileReceiver,
        loop: Loop | None,
        prompts: PromptBuilder,
        budget: Budget,
        zone: OwnerZone,
        withheld: Withheld,
    ) -> None:
        """`loop` is None when there is no model key."""
        super().__init__(db.clock, db.signal(inbox.AGENT_SIGNAL))
        self._db = db
        self._handover = handover
        self._receiver = receiver
        self._loop = loop
        self._prompts = prompts
        self._withheld = withheld
        self._budget = budget
        self._zone = zone
        # Held while a turn is picked or stopped, but not while it runs.
        self._picking = asyncio.Lock()
        self._running: asyncio.Task[None] | None = None
        self._failures = 0
        self._retry_at: datetime | None = None

    def feature(self) -> Feature:
        return Feature(
            commands=[
                Command("new", deferred("Start a fresh conversation"), self._on_new),
                Command("stop", deferred("Stop what I am working on"), self._on_stop),
            ],
            actions=[OnTap(RetryTurn, self._on_retry)],
            retention=[Retention(730, self._budget.prune)],
            preferences=[self._budget.cap, self._budget.monthly_cap],
            open_items=ItemSource("model", deferred("the model"), self._faults),
            status=self._status,
        )

    async def work(self) -> datetime | None:
        await self._handover.caught_up.wait()
        while True:
            async with self._picking:
                picked = await self._pick()
                if isinstance(picked, _Idle):
                    return picked.until
                if picked is None:
                    continue
                running = self._running = self.spawn(self._take_up(picked))
            if isinstance(picked, Turn):
                await self._await_forward(picked, running)
            await asyncio.wait([running])
            if not running.cancelled():
                running.result()

    async def _pick(self) -> Turn | Input | _Idle | None:
        """The turn to run, or a message whose file must be read first. None if a turn could not begin."""
        if self._retry_at and still_holds(self._retry_at, self._clock.now()):
            return _Idle(self._retry_at)
        self._handover.forward_came.clear()
        if self._loop and (turn := await history.open_turn(self._db.read)):
            return turn
        waiting = await inbox.waiting_messages(self._db.read, self._handover.up_to)
        if not waiting:
            return _Idle(await history.erase_spent_files(self._db))
        batch, settles_at = opening.next_batch(waiting)
        if self._loop:
            batch, unread = await captures.plan(self._db.read, batch)
            if unread:
                return unread
        if settles_at and still_holds(settles_at, self._clock.now()):
            return _Idle(settles_at)
        return await self._begin(batch)

    async def _take_up(self, picked: Turn | Input) -> None:
        if isinstance(picked, Input):
            await self._read_file(picked)
        else:
            assert self._loop is not None
            await self._run(self._loop, picked)

    async def _await_forward(self, turn: Turn, running: asyncio.Task[None]) -> None:
        """Telegram sends a comment just ahead of its forward. A turn that has done nothing yet is put back for both."""
        forward = asyncio.create_task(self._handover.forward_came.wait())
        try:
            await asyncio.wait([running, forward], return_when=asyncio.FIRST_COMPLETED)
        finally:
            forward.cancel()
        async with self._picking:
            if turn.progress.steps or self._clock.now() - turn.progress.told_time_at > 2 * opening.SETTLE:
                return
            if running.cancel():
                await asyncio.wait([running])
                async with self._db.write() as tx:
                    if (stored := await history.open_turn(tx)) and not stored.progress.steps:
                        await history.save(tx, stored, ended=True)
                        await inbox.requeue(tx, stored.id)

    async def _read_file(self, message: Input) -> None:
        """In the place of a turn: later messages wait for it, commands and taps do not, and /stop ends it."""
        try:
            await self._receiver.read(message, self._failures)
            self._failures = 0
        except Failure as outage:
            log.warning("A download will be tried again: %s", outage.code)
            self._failures += 1
            self._retry_at = self._clock.now() + backoff(self._failures, longest=30, retry_after=outage.retry_after)
        except Exception:
            log.exception("The file of input %d could not be read", message.id)
            await self.insist("a file's crash", partial(self._count_input_crash, message))

    async def _count_input_crash(self, message: Input) -> None:
        async with self._db.write() as tx:
            await inbox.count_crash(tx, message)

    async def _begin(self, batch: list[Input]) -> Turn | None:
        try:
            if self._loop is None:
                raise Failure(Code.NOT_CONNECTED, tr(_NO_KEY))
            prompt = await self._prompts.current()
            async with self._db.write() as tx:
                where = await self._zone.whereabouts(tx)
                zone = where.at(tx.now)
                first = await opening.compose(tx, batch, where, self._withheld)
                first = replace(first, standing=await self._prompts.standing_facts(tx, tx.now, zone))
                progress = Progress(
                    written_at=batch[0].incoming.sent_at,
                    told_time_at=tx.now,
                    about=list(first.about),
                    read_outside=first.read_outside,
                )
                turn = await history.begin(tx, prompt, progress, first, self._withheld, zone)
                await inbox.mark_done(tx, batch, turn.id)
                return turn
        except Failure as failure:
            async with self._db.write() as tx:
                await inbox.mark_done(tx, batch)
                await outbox.send(tx, failure.message)
        except Exception:
            log.exception("A turn could not be started")
            await self.insist("a message's crash", partial(self._count_input_crash, batch[0]))
        return None

    async def _run(self, loop: Loop, turn: Turn) -> None:
        try:
            await loop.run(turn)
            self._failures = 0
        except Failure as outage:
            log.warning("The turn will be tried again: %s", outage)
            self._failures += 1
            wait = backoff(self._failures, longest=30, retry_after=outage.retry_after)
            if (self._failures > QUIET_FAILURES or wait.total_seconds() > 5) and not turn.progress.told_of_outage:
                turn.progress.told_of_outage = True
                async with self._db.write() as tx:
                    await history.save(tx, turn)
                    notice = tr("The model is not answering, so I will reply when it is back, unless you send /stop.")
                    await outbox.send(tx, notice)
            self._retry_at = self._clock.now() + wait
        except Exception:
            log.exception("Turn %d crashed", turn.id)
            await self.insist("a turn's crash", partial(self._count_crash, loop))

    async def _count_crash(self, loop: Loop) -> None:
        async with self._db.write() as tx:
            # Read again: the copy in memory may be ahead of what was committed.
            if turn := await history.open_turn(tx):
                turn.progress.crashes += 1
                await history.save(tx, turn)
                if turn.progress.crashes >= inbox.MOST_CRASHES:
                    await loop.give_up(tx, turn, tr(inbox.SET_ASIDE))

    async def _on_stop(self, request: Request) -> None:
        up_to = self._handover.up_to
        async with self._picking:
            if self._running and self._running.cancel():
                await asyncio.wait([self._running])
            async with request.write() as tx:
                turn = await history.open_turn(tx)
                if turn and self._loop:
                    why = "The owner stopped it"
                    await self._loop.cut_short(tx, turn, why)
                waiting = await inbox.waiting_messages(tx, up_to)
                await inbox.mark_done(tx, waiting)
                if turn and waiting:
                    await request.show(tx, tr("Stopped. I will also skip what you wrote meanwhile."))
                elif turn or waiting:
                    await request.show(tx, tr("Stopped."))
                else:
                    await request.show(tx, tr("I am not working on anything."))
            self._failures = 0
            self._retry_at = None
            self._signal.set()

    async def _on_new(self, request: Request) -> None:
        async with request.write() as tx:
            await history.forget(tx)
            await model_updates.take(tx)
            tx.wake(inbox.AGENT_SIGNAL)
            await request.show(tx, tr("New conversation. Your reminders and cards are unchanged."))

    async def _on_retry(self, request: Request, tapped: RetryTurn) -> str:
        async with request.write() as tx:
            await inbox.requeue(tx, tapped.turn)
        return tr("Trying again.")

    async def _faults(self, look: Look) -> list[OpenItem]:
        if self._loop is None or self._loop.problem is None or look.for_model:
            return []
        return [fault(tr("My last call to the model failed. {reason}", reason=self._loop.problem), look.now)]

    async def _status(self) -> list[str]:
        if self._loop is None:
            model = tr("Model: no key, so commands only")
        elif self._loop.problem:
            model = tr("Model: {name}", name=self._prompts.model)
        else:
            model = tr("Model: {name}, ready", name=self._prompts.model)
        db = self._db.read
        return [model, *await self._budget.status(db, await self._zone.get(db))]
