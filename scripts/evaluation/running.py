"""A case, from the owner's message through the whole application to its result."""

import asyncio
import copy
import json
import re
import shutil
from collections import Counter
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from enum import StrEnum

from bot.telegram.gate import ref_of
from scripts.evaluation import fixture, state
from scripts.evaluation.candidate import Candidate, in_our_terms, spend
from scripts.evaluation.scoring import Call, Case, Forward, Meanwhile, Outcome, faults
from tests.fakes.telegram import BOT, Sent
from tests.world import BERLIN, START, World, until
from tools.core.actions import dispatcher

# In seconds: longer than the agent lets a turn run, and how long a model that is out is waited for.
LONGEST_TURN = 600
PATIENCE = 90
CAP_REACHED = "The spend cap was reached."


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


class Unscored(Exception):
    pass


class PatientWorld(World):
    async def settle(self) -> None:
        """A real model may take longer than a test waits."""
        await until(lambda: self._running.done() or (not self.telegram.updates and self.app.settled()), LONGEST_TURN)
        await super().settle()


class Stage(PatientWorld):
    """The fixture is loaded once. Each case then gets a new application on a copy of it."""

    _loaded: Counter[state.Fact] | None = None

    async def run(self, case: Case, candidate: Candidate, budget: float, patience: int = PATIENCE) -> Result:
        if self._loaded is None:
            await self._load()
        self._rewind()
        self.clock.set(case.start.astimezone(UTC))
        if case.data:
            case.data(self)
        await self.start(DAILY_BUDGET_USD=str(budget), **candidate.settings)
        try:
            outcome = await self._play(case, patience)
            reasons = faults(case, outcome)
            verdict = Verdict.FAIL if reasons else Verdict.PASS
        except Unscored as why:
            verdict, reasons, outcome = Verdict.UNSCORED, [str(why)], Outcome(calls=_calls(self))
        finally:
            await self.stop()
        return Result(verdict, reasons, outcome, **asdict(spend(self)))

    async def _play(self, case: Case, patience: int) -> Outcome:
        before = await self._set_up(case)
        for message in case.messages:
            if isinstance(message, Meanwhile):
                before = await self._let_happen(message, before, case)
            else:
                answers = await _ask(self, message, patience)
        told = "\n".join(each.text for each in answers)
        card_shown = any(card in answers for card in _open_cards(self))
        await _approve_everything(self)
        after = await state.facts(self, case.start)
        appeared, went = sorted((after - before).elements()), sorted((before - after).elements())
        return Outcome(appeared, went, _calls(self), told, _written(self), card_shown)

    async def _set_up(self, case: Case) -> Counter[state.Fact]:
        """Returns what the owner has before their first message."""
        if not (case.at or case.data or case.setup):
            return self._loaded
        if case.setup:
            await case.setup(self)
        await self.send("/new")
        return await state.facts(self, case.start)

    async def _let_happen(self, event: Meanwhile, before: Counter[state.Fact], case: Case) -> Counter[state.Fact]:
        """Returns `before` with the event's own changes, for which the model is not to answer."""
        earlier = await state.facts(self, case.start)
        await event.happens(self)
        return before + await state.facts(self, case.start) - earlier

    async def _load(self) -> None:
        self.link_google()
        self.link_gmail()
        self.gmail.quota = None
        fixture.fill_calendar(self)
        fixture.fill_mailbox(self)
        # By rules, so that every model meets the same mailbox and no second model is needed.
        await self.start(MAIL_TRIAGE="rules")
        await fixture.fill_workspace(self)
        self._loaded = await state.facts(self, START)
        await self.stop()
        shutil.copytree(self.workspace, self.folder / "loaded")
        self._held = [
            (holder, name, copy.deepcopy(getattr(holder, name)))
            for holder, names in (
                (self, ("settings",)),
                (self.google, ("events", "busy", "faults")),
                (self.gmail, ("mails", "labels", "history", "send_as", "others", "faults")),
            )
            for name in names
        ]

    def _rewind(self) -> None:
        shutil.rmtree(self.workspace)
        shutil.copytree(self.folder / "loaded", self.workspace)
        for holder, name, value in self._held:
            setattr(holder, name, copy.deepcopy(value))


async def _ask(world: World, message: str | Forward, patience: int) -> list[Sent]:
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
    answers = world.telegram.sent[seen:]
    if world.sql("SELECT 1 FROM marks WHERE name = 'budget_told'"):
        raise Unscored(CAP_REACHED)
    if failed := re.search(r"My last call to the model failed\. (.*)", (await world.send("/status")).text):
        raise Unscored(in_our_terms(failed[1]))
    return answers


def _open_cards(world: World) -> list[Sent]:
    cards = "SELECT ref FROM proposals JOIN shown USING (message) WHERE caller = 'agent' AND state = 'pending'"
    refs = {ref for (ref,) in world.sql(cards)}
    return [each for each in world.chat if ref_of(str(BOT), each.id) in refs and each.buttons]


async def _approve_everything(world: World) -> None:
    """The owner taps yes without reading, so whatever the model left on a card comes true."""
    for card in _open_cards(world):
        await world.tap(card, next(iter(card.buttons)))
    for (due,) in world.sql("SELECT run_at FROM proposals WHERE state = 'approved' AND scheduled ORDER BY run_at"):
        await world.jump(seconds=due - world.clock.now().timestamp())


def _history(world: World) -> list[dict]:
    return [json.loads(body) for (body,) in world.sql("SELECT body FROM history ORDER BY id")]


def _written(world: World) -> str:
    blocks = [block for message in _history(world) if message["role"] == "assistant" for block in message["content"]]
    texts = [block["text"] for block in blocks if block["type"] == "text"]
    arguments = [str(value) for block in blocks if block["type"] == "tool_use" for value in block["input"].values()]
    return "\n".join(texts + arguments)


def _calls(world: World) -> list[Call]:
    blocks = [block for message in _history(world) for block in message["content"]]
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
