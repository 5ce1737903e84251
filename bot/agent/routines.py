"""A routine's run: one turn in a conversation of its own, with nobody watching."""

import logging
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.agent import history, opening, say
from bot.agent.history import Progress, Turn
from bot.agent.loop import MOST_SECONDS, Loop, LoopParts
from bot.agent.models.messages import TextPart
from bot.agent.models.protocol import Reply, Stop
from bot.agent.prompt import PromptBuilder
from bot.chat import markdown
from tools.core.errors import Failure
from tools.core.outbox import outbox
from tools.core.outbox.message import Message, Span, Style, lines
from tools.core.small_model import BudgetShare
from tools.core.storage.db import Tx
from tools.core.text.clean import one_line
from tools.core.text.i18n import tr

log = logging.getLogger(__name__)

MOST_STEPS = 8
NOTHING = "NOTHING"
_RULES = (
    "The owner approved the words below earlier and is not here now, so ask nothing. Each write becomes a card."
    f" Only your last message is shown. If there is nothing worth saying, answer just {NOTHING}."
)


class RoutineLoop(Loop):
    share = BudgetShare("routines", 0.5)

    def __init__(self, parts: LoopParts, prompts: PromptBuilder) -> None:
        super().__init__(parts)
        self._prompts = prompts

    async def perform(self, routine: str, due: datetime, words: str) -> str | None:
        """Begin, resume or recall the run of that time, and return why it failed. A `Failure` leaves it open."""
        run = f"{routine}@{due.isoformat()}"
        try:
            turn = await history.turn_of(self._db.read, run) or await self._begin(run, routine, due, words)
            if await history.is_open(self._db.read, turn):
                await self.run(turn)
            return turn.progress.fault
        except Failure as failure:
            if failure.retryable:
                raise
            return failure.message
        except Exception:
            log.exception("Routine %s crashed", routine)
            return tr("It failed on my side; the log says why.")

    async def _begin(self, run: str, routine: str, due: datetime, words: str) -> Turn:
        prompt = await self._prompts.current()
        async with self._db.write() as tx:
            # It has no earlier history to shed, so it cannot start over.
            progress = Progress(written_at=tx.now, told_time_at=tx.now, started_over=True, routine=routine)
            zone = await self._zone.get(tx)
            first = opening.of_run(words, due, tx.now, zone, _RULES)
            first = replace(first, standing=await self._prompts.standing_facts(tx, tx.now, zone))
            return await history.begin_run(tx, run, prompt, progress, first)

    def _working(self, delay: float = 0) -> AbstractAsyncContextManager[Callable[[str], None]]:
        return nullcontext(lambda _: None)

    async def _over_a_limit(self, turn: Turn, zone: ZoneInfo) -> bool:
        if turn.progress.steps >= MOST_STEPS or turn.progress.seconds >= MOST_SECONDS * self._model.spec.slowness:
            sentence = tr("It took too many steps.")
        elif not await self._budget.has_room(self._db.read, zone, self.share):
            sentence = tr("The routines' share of today's model budget is spent, or the month's budget is.")
        else:
            return False
        async with self._db.write() as tx:
            return await self.give_up(tx, turn, sentence)

    async def _take(self, tx: Tx, turn: Turn, reply: Reply) -> bool:
        # Silence is an answer here.
        turn.progress.answered = True
        return await super()._take(tx, turn, reply)

    async def _show(self, tx: Tx, turn: Turn, reply: Reply) -> None:
        text = "\n\n".join(say.said_in_calls(reply.message))
        if reply.stop == Stop.FINISHED:
            text = reply.message.text
        if text.strip(" \n.*").upper() == NOTHING:
            return
        if spans := markdown.render(text):
            words = turn.messages[0].content[-1]
            assert isinstance(words, TextPart)
            heading = Span(f"🔁 {one_line(words.text, 60)}", (Style.ITALIC,))
            message = Message(
                lines(heading, spans),
                items=[turn.progress.routine or ""],
                outside=turn.progress.read_outside,
                source=turn.holder,
            )
            await outbox.send(tx, message)

    async def give_up(self, tx: Tx, turn: Turn, sentence: str) -> bool:
        turn.progress.fault = sentence
        await history.save(tx, turn, ended=True)
        return True


async def without_a_model(routine: str, due: datetime, words: str) -> str:
    """Stands in for `RoutineLoop.perform`: every run fails."""
    return tr("I have no model key.")
