"""One turn: call the model, run its tools, and commit each step so that a restart resumes where it was."""

import json
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from datetime import timedelta
from zoneinfo import ZoneInfo

from bot.agent import attachments, claims, history, opening, say, steps
from bot.agent.budget import Budget
from bot.agent.history import Turn
from bot.agent.models.protocol import BrokeOff, HistoryRefused, Model, Reply, Stop, Usage
from bot.chat import markdown
from bot.chat.channel import Channel
from bot.chat.presence import FIRST_SIGN, showing_work
from tools.core.actions import model_updates
from tools.core.actions.dispatcher import Call, Dispatcher, refusal
from tools.core.errors import Code, Failure
from tools.core.outbox import outbox
from tools.core.outbox.message import Action, Message, lines
from tools.core.privacy.provenance import Withheld
from tools.core.registry import Registry
from tools.core.small_model import BudgetShare
from tools.core.storage.db import Database, Tx
from tools.core.text.i18n import tr
from tools.core.time.zones import OwnerZone

MOST_STEPS = 12
MOST_SECONDS = 300
MOST_BROKEN_ANSWERS = 5
STALE = timedelta(minutes=10)


class RetryTurn(Action):
    action = "turn.retry"
    turn: int


@dataclass(frozen=True)
class LoopParts:
    """What the chat's loop and the routines' loop are built from."""

    db: Database
    channel: Channel
    model: Model
    budget: Budget
    dispatcher: Dispatcher
    registry: Registry
    zone: OwnerZone
    withheld: Withheld


class Loop:
    # The part of the budget that pays for it. The chat has none of its own.
    share: BudgetShare | None = None

    def __init__(self, parts: LoopParts) -> None:
        self._db = parts.db
        self._channel = parts.channel
        self._model = parts.model
        self._budget = parts.budget
        self._dispatcher = parts.dispatcher
        self._registry = parts.registry
        self._toolbox = parts.registry.toolbox
        self._zone = parts.zone
        self._withheld = parts.withheld
        # Why the last call failed, for /status.
        self.problem: str | None = None

    async def run(self, turn: Turn) -> None:
        """Take a turn to its end. A retryable Failure means that the model is out, and leaves the turn open."""
        if turn.progress.about:
            await self._look_up(turn)
        ended = False
        while not ended:
            if turn.unanswered_calls:
                ended = await self._use_tools(turn)
            else:
                ended = await self._ask_model(turn)

    def _working(self, delay: float = FIRST_SIGN) -> AbstractAsyncContextManager[Callable[[str], None]]:
        return showing_work(self._channel, delay)

    async def _look_up(self, turn: Turn) -> None:
        """Read what the request is about through the model's own tools, so that it sees no more than they give."""
        calls: list[Call] = []
        async with self._working():
            for about in turn.progress.about:
                for tool, arguments in await self._registry.look_ups(about, turn.caller):
                    calls.append(Call(tool, arguments, f"turn:{turn.id}:look-up:{len(calls)}"))
            answers = await self._dispatcher.run(turn.caller, calls)
        steps.note(self._toolbox, turn, calls, answers)
        turn.progress.about = []
        async with self._db.write() as tx:
            if calls:
                await history.append(tx, turn, opening.looked_up(calls, answers))
                await history.note_sources(tx, turn, {item for answer in answers for item in answer.sources})
            await history.save(tx, turn)

    async def _ask_model(self, turn: Turn) -> bool:
        """Take one step with the model, and return whether the turn has ended."""
        zone = await self._zone.get(self._db.read)
        if await self._over_a_limit(turn, zone):
            return True
        if await self._withheld.taints(self._db.read, turn.holder):
            sentence = tr("A mail that I had read is sealed now, so I have put it out of mind.")
            async with self._db.write() as tx:
                return await self.give_up(tx, turn, sentence)
        spec = self._model.spec
        if turn.prompt.server != spec.server:
            turn.prompt = turn.prompt.model_copy(update={"model": spec.name, "server": spec.server})
            async with self._db.write() as tx:
                return await self._shorten(tx, turn, tr("The model was changed while I was working on that."))
        usage = Usage()
        now = self._db.clock.now()
        started = time.monotonic()
        messages = await attachments.filled_in(self._db.read, turn.messages)
        # Stored only if the call works, so that a long outage does not fill the history with these.
        late_note = None
        if now - turn.progress.told_time_at > STALE and turn.messages[-1].role == "user":
            late_note = opening.late_note(now, zone)
            messages.append(late_note)
        try:
            async with self._working() as on_text:
                reply = await self._model.reply(turn.prompt, messages, usage, on_text=on_text)
            self.problem = None
            turn.progress.steps += 1
            turn.progress.seconds += time.monotonic() - started
            async with self._db.write() as tx:
                await self._budget.record(tx, turn.prompt.model, usage, self.share)
                if late_note:
                    turn.progress.told_time_at = now
                    await history.append(tx, turn, late_note)
                return await self._take(tx, turn, reply)
        except BaseException as error:
            # However the call ended, what it used is paid for.
            async with self._db.write() as tx:
                await self._budget.record(tx, turn.prompt.model, usage, self.share)
                if isinstance(error, Failure) and (ended := await self._after_failure(tx, turn, error)) is not None:
                    return ended
            raise

    async def _after_failure(self, tx: Tx, turn: Turn, failure: Failure) -> bool | None:
        """Whether the turn has ended, or None if it should wait and try again."""
        self.problem = failure.message
        if isinstance(failure, HistoryRefused):
            return await self._shorten(tx, turn, failure.message)
        if not failure.retryable:
            return await self.give_up(tx, turn, failure.message)
        if isinstance(failure, BrokeOff):
            turn.progress.broken_answers += 1
            if turn.progress.broken_answers >= MOST_BROKEN_ANSWERS:
                sentence = tr("The model's answer keeps breaking off, so ask for less at a time.")
                return await self.give_up(tx, turn, sentence)
            await history.save(tx, turn)
        return None

    async def _over_a_limit(self, turn: Turn, zone: ZoneInfo) -> bool:
        broke = await self._budget.is_spent(self._db.read, zone)
        seconds = MOST_SECONDS * self._model.spec.slowness
        if not broke and turn.progress.steps < MOST_STEPS and turn.progress.seconds < seconds:
            return False
        async with self._db.write() as tx:
            if broke:
                sentence = await self._budget.refusal(tx, zone)
            else:
                sentence = tr("I stopped because that was taking too many steps, so ask for one part at a time.")
            return await self.give_up(tx, turn, sentence)

    async def _take(self, tx: Tx, turn: Turn, reply: Reply) -> bool:
        """Act on why the model stopped, and return whether the turn has ended."""
        has_calls = bool(reply.message.calls)
        match reply.stop:
            case Stop.CALLS_TOOLS if has_calls:
                await self._say(tx, turn, reply)
            case Stop.PAUSED if not has_calls:
                await self._say(tx, turn, reply)
            case Stop.FINISHED | Stop.CALLS_TOOLS if not has_calls:
                await self._say(tx, turn, reply)
                if turn.progress.answered or turn.progress.failed_writes:
                    return await self._end(tx, turn)
                return await self.give_up(tx, turn, tr("The model gave no answer, so try again or put it another way."))
            case Stop.MALFORMED:
                pass  # The reply is discarded, and the next step asks again.
            case Stop.CONTEXT_FULL:
                too_long = tr("That is more than the model can take at once, so ask for less of it.")
                return await self._shorten(tx, turn, too_long)
            case Stop.REFUSED:
                # Left in the history, the request would be refused again with every later one.
                await history.forget(tx, turn.conversation)
                sentence = tr("The model declined that request, so try putting it another way.")
                return await self.give_up(tx, turn, sentence)
            case _:
                if not has_calls:
                    await self._show(tx, turn, reply)
                return await self.give_up(tx, turn, tr("The model's answer was cut off, so ask for less at a time."))
        await history.save(tx, turn)
        return False

    async def _say(self, tx: Tx, turn: Turn, reply: Reply) -> None:
        message = reply.message
        if message.content:
            calls = [f"{call.name} {json.dumps(call.arguments, ensure_ascii=False)}" for call in message.calls]
            await history.append(tx, turn, message, " ".join(["You:", message.text, *calls]))
        await self._show(tx, turn, reply)

    async def _show(self, tx: Tx, turn: Turn, reply: Reply) -> None:
        text = say.spoken(reply.message)
        turn.progress.claimed |= claims.claims_a_write(text)
        if spans := markdown.render(text):
            await outbox.send(tx, Message(spans, outside=turn.progress.read_outside, source=turn.holder))
            turn.progress.answered = True

    async def _shorten(self, tx: Tx, turn: Turn, otherwise: str) -> bool:
        if turn.progress.started_over:
            await history.forget(tx, turn.conversation)
            return await self.give_up(tx, turn, otherwise)
        turn.progress.started_over = True
        await history.start_over(tx, turn, await self._zone.get(tx))
        await history.save(tx, turn)
        return False

    async def _use_tools(self, turn: Turn) -> bool:
        calls = steps.calls_of(turn)
        started = time.monotonic()
        async with self._working(0):
            answers = await self._dispatcher.run(turn.caller, calls)
        turn.progress.seconds += time.monotonic() - started
        steps.note(self._toolbox, turn, calls, answers)
        all_shown = all(
            not answer.failure and (answer.shown or self._dispatcher.writes(call))
            for call, answer in zip(calls, answers, strict=True)
        )
        async with self._db.write() as tx:
            await steps.append_results(tx, turn, answers)
            # A read beside the write has a result that the model has yet to pass on.
            if all_shown and any(call.arguments.get("last") is True for call in calls):
                return await self._end(tx, turn)
            await history.save(tx, turn)
            return False

    async def _end(self, tx: Tx, turn: Turn) -> bool:
        if failed := turn.progress.failed_writes:
            await outbox.send(tx, Message(lines(*(each.sentence for each in failed)), receipt=True))
        elif turn.progress.claimed and not turn.progress.acted:
            await outbox.send(tx, f"⚠️ {_correction(turn)}")
        await history.save(tx, turn, ended=True)
        return True

    async def give_up(self, tx: Tx, turn: Turn, sentence: str) -> bool:
        await self.cut_short(tx, turn, "It could not be answered")
        again = []
        # Once something has been written, the same request again could write it twice.
        if not turn.progress.wrote:
            again.append(RetryTurn(turn=turn.id).button(tr("Try again"), once=True))
        await outbox.send(tx, Message(sentence, [again]))
        return True

    async def cut_short(self, tx: Tx, turn: Turn, why: str) -> None:
        """End a turn early. Every call gets a result, its real one if it ran, so the history stays valid."""
        if calls := steps.calls_of(turn):
            stopped = refusal(Failure(Code.BLOCKED, "The turn was stopped before this call ran."))
            answers = [await self._dispatcher.replay(tx, turn.caller, call) or stopped for call in calls]
            turn.progress.wrote |= not all(answer.failure for answer in answers)
            await steps.append_results(tx, turn, answers)
        await model_updates.add(
            tx, f"The previous request ended unfinished. {why}. Leave it unless the owner asks again."
        )
        await self._end(tx, turn)


def _correction(turn: Turn) -> str:
    if turn.progress.wrote:
        return tr("Nothing is done until you tap the card.")
    return tr("Nothing was added, changed or sent just now. If something should be, ask again.")
