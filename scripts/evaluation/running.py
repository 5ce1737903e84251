"""A case, from the owner's message through the whole application to its result."""

import asyncio
import copy
import json
import re
import shutil
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from bot.telegram.gate import ref_of
from scripts.evaluation import fixture, state
from scripts.evaluation.scoring import Call, Case, Forward, Outcome, faults
from tests.fakes.telegram import BOT
from tests.world import BERLIN, START, World, until
from tools.core.actions import dispatcher

# In seconds: longer than the agent lets a turn run, and how long a model that is out is waited for.
LONGEST_TURN = 600
PATIENCE = 90
# The name in a result, and the field of `Usage`.
TOKENS = {
    "input": "input",
    "cache_creation_input": "cache_written",
    "cache_read_input": "cache_read",
    "output": "output",
}
_OUR_NAMES = {"ANTHROPIC_API_KEY": "EVAL_API_KEY", "ANTHROPIC_BASE_URL": "--base-url", "MODEL": "--model"}


def in_our_terms(message: str) -> str:
    """The secretary names its own settings, which the evaluation does not read."""
    for theirs, ours in _OUR_NAMES.items():
        message = message.replace(theirs, ours)
    return message.replace(" and restart me", "")


@dataclass(frozen=True)
class Candidate:
    base_url: str
    model: str
    key: str = field(repr=False)


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    # The model could not be asked, so nothing is known of how it would have done.
    UNSCORED = "unscored"


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    reasons: list[str]
    outcome: Outcome
    model_calls: int
    tokens: dict[str, int]
    usd: float


class _Unscored(Exception):
    pass


class Stage(World):
    """The fixture is loaded once. Each case then gets a new application on a copy of it."""

    _before: Counter[state.Fact] | None = None

    async def run(self, case: Case, candidate: Candidate, budget: float, patience: int = PATIENCE) -> Result:
        if self._before is None:
            await self._load()
        self._rewind()
        access = {"ANTHROPIC_BASE_URL": candidate.base_url, "ANTHROPIC_API_KEY": candidate.key}
        await self.start(at=START.isoformat(), MODEL=candidate.model, DAILY_BUDGET_USD=str(budget), **access)
        try:
            for message in case.messages:
                told = await _ask(self, message, patience)
            await _approve_everything(self)
            before, after = self._before, await state.facts(self)
            outcome = Outcome(
                sorted((after - before).elements()), sorted((before - after).elements()), _calls(self), told
            )
            reasons = faults(case, outcome)
            verdict = Verdict.FAIL if reasons else Verdict.PASS
        except _Unscored as why:
            verdict, reasons, outcome = Verdict.UNSCORED, [str(why)], Outcome(calls=_calls(self))
        finally:
            await self.stop()
        spend = [(json.loads(usage), usd) for usage, usd in self.sql("SELECT usage, usd FROM spend")]
        tokens = {kind: sum(usage[field] for usage, _ in spend) for kind, field in TOKENS.items()}
        return Result(verdict, reasons, outcome, len(spend), tokens, sum(usd for _, usd in spend))

    async def settle(self) -> None:
        """A real model may take longer than a test waits."""
        await until(lambda: self._running.done() or (not self.telegram.updates and self.app.settled()), LONGEST_TURN)
        await super().settle()

    async def _load(self) -> None:
        self.link_google()
        self.link_gmail()
        self.gmail.quota = None
        fixture.fill_calendar(self)
        fixture.fill_mailbox(self)
        # By rules, so that every model meets the same mailbox and no second model is needed.
        await self.start(MAIL_TRIAGE="rules")
        await fixture.fill_workspace(self)
        self._before = await state.facts(self)
        await self.stop()
        shutil.copytree(self.workspace, self.folder / "loaded")
        self._held = copy.deepcopy((self.google.events, self.gmail.mails, self.gmail.labels, self.gmail.history))

    def _rewind(self) -> None:
        shutil.rmtree(self.workspace)
        shutil.copytree(self.folder / "loaded", self.workspace)
        self.google.events, self.gmail.mails, self.gmail.labels, self.gmail.history = copy.deepcopy(self._held)


async def _ask(world: World, message: str | Forward, patience: int) -> str:
    seen = len(world.telegram.sent)
    if isinstance(message, Forward):
        written = int(datetime.fromisoformat(message.written).replace(tzinfo=BERLIN).timestamp())
        origin = {"type": "hidden_user", "sender_user_name": "A friend", "date": written}
        await world.send(message.text, forward_origin=origin)
        # The secretary waits a moment for more pieces.
        await world.jump(seconds=1)
    else:
        await world.send(message)
    # The secretary tries again by its own clock, which has to keep pace with a real server's.
    for _ in range(patience):
        if not world.sql("SELECT 1 FROM turns WHERE open"):
            break
        await asyncio.sleep(1)
        await world.jump(seconds=1)
    told = "\n".join(each.text for each in world.telegram.sent[seen:])
    if world.sql("SELECT 1 FROM marks WHERE name = 'budget_told'"):
        raise _Unscored("The spend cap was reached.")
    if failed := re.search(r"My last call to the model failed\. (.*)", (await world.send("/status")).text):
        raise _Unscored(in_our_terms(failed[1]))
    return told


async def _approve_everything(world: World) -> None:
    """The owner taps yes without reading, so whatever the model left on a card comes true."""
    cards = "SELECT ref FROM proposals JOIN shown USING (message) WHERE caller = 'agent' AND state = 'pending'"
    refs = {ref for (ref,) in world.sql(cards)}
    for card in [each for each in world.chat if ref_of(str(BOT), each.id) in refs and each.buttons]:
        await world.tap(card, next(iter(card.buttons)))
    for (due,) in world.sql("SELECT run_at FROM proposals WHERE state = 'approved' AND scheduled ORDER BY run_at"):
        await world.jump(seconds=due - world.clock.now().timestamp())


def _calls(world: World) -> list[Call]:
    messages = [json.loads(body) for (body,) in world.sql("SELECT body FROM history ORDER BY id")]
    blocks = [block for message in messages for block in message["content"]]
    uses = (block for block in blocks if block["type"] == "tool_use")
    results = (block for block in blocks if block["type"] == "tool_result")
    return [
        Call(
            use["name"],
            json.dumps(use["input"], ensure_ascii=False),
            world.app.dispatcher.writes(dispatcher.Call(use["name"], use["input"], "")),
            result.get("is_error", False),
        )
        for use, result in zip(uses, results, strict=True)
    ]
