"""Running an approved proposal: each step once, and a lost answer looked up, never repeated on a guess."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import takewhile
from typing import Any
from zoneinfo import ZoneInfo

from tools.core.actions import model_updates, proposals, tallies
from tools.core.actions.approvals import RUN_JOB, Approvals
from tools.core.actions.bulk import LARGEST_BATCH, Bulk
from tools.core.actions.proposals import Proposal, State, Step, StepState
from tools.core.actions.tallies import Single
from tools.core.actions.toolbox import Toolbox
from tools.core.errors import Code, Failure
from tools.core.feature import Feature
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox import outbox
from tools.core.storage import audit
from tools.core.storage.db import Database, Tx
from tools.core.text.i18n import tr
from tools.core.time.zones import OwnerZone
from tools.core.tool import Attempt, Change, LocalWrite, Outcome, OutwardWrite, Superseded

# A tap approves a write for now, not for whenever a provider comes back.
LATEST = timedelta(hours=1)
# An edit makes no sound, so an outcome this long after the tap comes as a new message.
UNWATCHED = timedelta(seconds=30)
# How long after its time a scheduled write still counts as punctual.
ON_TIME = timedelta(minutes=5)
# The write may still be on its way when the first look-up misses it.
LOOK_UPS = 2
# A model is told of this many steps one by one, and of more in counts.
MOST_REPORTED = 50

_DUE = (StepState.WAITING, StepState.RUNNING, StepState.AGAIN)


@dataclass(frozen=True)
class _Batch:
    """Outward steps that are written together: one, or several of a `Bulk` tool that are in the same state."""

    proposal: Proposal
    tool: OutwardWrite[Any, Any]
    members: Sequence[Single]
    # That of its first step.
    attempt: Attempt

    @property
    def steps(self) -> list[Step]:
        return [member.step for member in self.members]

    @property
    def changes(self) -> list[Change]:
        return [member.change for member in self.members]

    async def apply(self) -> Sequence[Outcome | Failure]:
        try:
            if isinstance(self.tool, Bulk) and len(self.members) > 1:
                return await self.tool.apply_all(self.changes)
            return [await self.tool.apply(self.changes[0], self.attempt)]
        except Failure as failure:
            return [failure] * len(self.members)

    async def look_up(self) -> Sequence[Outcome | Failure | None]:
        try:
            if isinstance(self.tool, Bulk) and len(self.members) > 1:
                return await self.tool.look_up_all(self.changes)
            return [await self.tool.look_up(self.changes[0], self.attempt)]
        except Failure as failure:
            return [failure] * len(self.members)


class Execution:
    def __init__(self, db: Database, toolbox: Toolbox, approvals: Approvals, zone: OwnerZone) -> None:
        self._db = db
        self._toolbox = toolbox
        self._approvals = approvals
        self._zone = zone

    def feature(self) -> Feature:
        return Feature(jobs=[JobKind(RUN_JOB, self._run, writes_outward=True, longest_backoff=30)])

    async def _run(self, job: Job) -> None:
        async with self._db.write() as tx:
            proposal = await proposals.load(tx, job.key)
            # Judged at the card's making: a door token that has merely expired since the tap cancels nothing.
            if await self._approvals.cancel_if_revoked(tx, proposal, proposal.created_at):
                return
            if proposal.state == State.APPROVED and self._since_tap(proposal) > LATEST and not proposal.is_by_rule:
                await self._ask_again(tx, proposal)
            if not await proposals.move(tx, proposal.id, [State.APPROVED, State.RUNNING], State.RUNNING):
                return
        try:
            await self._run_steps(proposal, job)
        except Failure as failure:
            await self._pause(job, failure)
            raise
        await self._finish(proposal.id)

    def _since_tap(self, proposal: Proposal) -> timedelta:
        assert proposal.run_at is not None
        return self._db.clock.now() - proposal.run_at

    async def _ask_again(self, tx: Tx, proposal: Proposal) -> None:
        await self._approvals.close(tx, proposal.id, [State.APPROVED], State.REPLACED, "secretary")
        if proposal.scheduled:
            note = tr("I could not do this within an hour of its time. Do you still want it?")
        else:
            note = tr("I could not do this within an hour of your tap. Do you still want it?")
        again = await self._approvals.revise(tx, proposal, note=note)
        await model_updates.add(tx, f"Card {proposal.id} could not run in time and is shown again as {again}.")

    async def _run_steps(self, proposal: Proposal, job: Job) -> None:
        """Bring each step to its end, or raise a Failure for the job to come back later."""
        steps = tallies.singles(self._toolbox, proposal)
        due = [each for each in steps if each.step.state in _DUE]
        if proposals.fingerprint_of(proposal.plan) != proposal.fingerprint:
            sentence = tr("It no longer matches the card. Ask me again.")
            await self._fail([each.step for each in due], Code.BLOCKED, sentence)
            return
        shows_progress = tallies.any_among(tallies.sections(steps)) and not proposal.is_by_rule
        position = 0
        # After a failure the card says why it waits, until there is news.
        next_progress = 1 if job.failures else 0
        while position < len(due):
            if shows_progress and position >= next_progress:
                next_progress = position + LARGEST_BATCH
                async with self._db.write() as tx:
                    await self._approvals.redraw(tx, proposal.id)
            members = _first_batch(due[position : position + LARGEST_BATCH])
            await self._run_batch(proposal, members, job)
            position += len(members)

    async def _run_batch(self, proposal: Proposal, members: Sequence[Single], job: Job) -> None:
        first = members[0]
        zone = await self._zone.get(self._db.read)
        if isinstance(first.tool, LocalWrite):
            await self._apply_locally(first.tool, first.change, first.step, zone)
            return
        assert isinstance(first.tool, OutwardWrite)
        if first.tool.needs_step_before(first.change):
            stored = await proposals.load(self._db.read, proposal.id)
            before = stored.steps[proposal.steps.index(first.step) - 1]
            if before.state == StepState.UNKNOWN:
                return  # It waits, in case the owner finds that step done after all.
            if before.state != StepState.DONE:
                await self._fail([first.step], Code.BLOCKED, tr("The step before it was not done."))
                return
        since = proposal.first_run_at or proposal.created_at
        attempt = Attempt(first.step.key, proposal.choice or "", zone, since, proposal.scheduled)
        await self._run_outward(_Batch(proposal, first.tool, members, attempt), job)

    async def _apply_locally(self, tool: LocalWrite[Any, Any], change: Change, step: Step, zone: ZoneInfo) -> None:
        try:
            async with self._db.write() as tx:
                await _record(tx, step, StepState.DONE, await tool.apply(tx, change, zone))
        except Failure as failure:
            await self._end([step], StepState.FAILED, failure)

    async def _run_outward(self, batch: _Batch, job: Job) -> None:
        state = batch.steps[0].state
        late = self._since_tap(batch.proposal) > LATEST
        if state == StepState.WAITING and late:
            await self._fail(batch.steps, Code.TIMEOUT, tr("Over an hour has passed. Ask me again."))
        elif state == StepState.WAITING:
            await self._write(batch)
        elif not late and (state == StepState.AGAIN or isinstance(batch.tool, Bulk)):
            # Another try only goes out after a look-up that worked and found nothing.
            if missing := await self._find(batch, patient=state == StepState.RUNNING):
                await self._write(missing)
        else:
            await self._look_up(batch, patient=not late, misses=job.failures)

    async def _write(self, batch: _Batch) -> None:
        async with self._db.write() as tx:
            for step in batch.steps:
                await proposals.set_step(tx, step, StepState.RUNNING)
        results = await batch.apply()
        lost = []
        passing = None
        async with self._db.write() as tx:
            for member, result in zip(batch.members, results, strict=True):
                step = member.step
                if isinstance(result, Outcome):
                    await _record(tx, step, StepState.DONE, result)
                elif isinstance(result, Superseded):
                    await self._propose_anew(tx, batch.proposal, step, result)
                elif result.code == Code.UNCERTAIN:
                    lost.append(member)
                elif result.retryable:
                    await proposals.set_step(tx, step, step.state)
                    passing = result
                elif step.state == StepState.WAITING:
                    await _record(tx, step, StepState.FAILED, failure=result)
                else:
                    # A refused second try says nothing about the first.
                    await _record(tx, step, StepState.UNKNOWN, failure=result)
        if lost:
            await self._look_up(replace(batch, members=lost), patient=True, misses=0)
        if passing:
            raise passing

    async def _propose_anew(self, tx: Tx, proposal: Proposal, step: Step, stale: Superseded) -> None:
        await _record(tx, step, StepState.FAILED, failure=stale)
        fresh = await self._approvals.propose(tx, proposal.caller, stale.fresh, note=stale.question, capped=False)
        if len(proposal.steps) == 1:
            await proposals.set_successor(tx, proposal.id, fresh)
        await model_updates.add(tx, f"A write met a newer version, and is shown again as card {fresh}.")

    async def _look_up(self, batch: _Batch, *, patient: bool, misses: int) -> None:
        """Find out whether the writes happened. While `patient`, a miss or an outage is raised, to be tried again."""
        missing = await self._find(batch, patient=patient)
        if missing is None:
            return
        if patient and misses < LOOK_UPS:
            raise Failure(Code.UNCERTAIN, tr("The answer was lost, so I am checking what happened."))
        await self._end(missing.steps, StepState.UNKNOWN)

    async def _find(self, batch: _Batch, *, patient: bool) -> _Batch | None:
        """End the steps that are found or cannot be looked up, and return any others."""
        results = await batch.look_up()
        missing = []
        passing = None
        async with self._db.write() as tx:
            for member, result in zip(batch.members, results, strict=True):
                if result is None:
                    missing.append(member)
                elif isinstance(result, Outcome):
                    await _record(tx, member.step, StepState.DONE, result)
                elif result.retryable and patient:
                    passing = result
                else:
                    await _record(tx, member.step, StepState.UNKNOWN)
        if passing:
            raise passing
        if not missing:
            return None
        return replace(batch, members=missing)

    async def _fail(self, steps: Sequence[Step], code: Code, sentence: str) -> None:
        await self._end(steps, StepState.FAILED, Failure(code, sentence))

    async def _end(self, steps: Sequence[Step], state: StepState, failure: Failure | None = None) -> None:
        async with self._db.write() as tx:
            for step in steps:
                await _record(tx, step, state, failure=failure)

    async def _pause(self, job: Job, failure: Failure) -> None:
        async with self._db.write() as tx:
            proposal = await proposals.load(tx, job.key)
            if all(step.state == StepState.WAITING for step in proposal.steps):
                # Nothing has left, so the owner may still cancel.
                await proposals.move(tx, proposal.id, [State.RUNNING], State.APPROVED)
            if job.failures > 0 or proposal.is_by_rule:
                return  # The card says so already, or there is none.
            if proposal.scheduled:
                await self._approvals.post(tx, proposal.id, failure.message)
            else:
                await self._approvals.redraw(tx, proposal.id, failure.message)

    async def _finish(self, proposal_id: str) -> None:
        async with self._db.write() as tx:
            proposal = await proposals.load(tx, proposal_id)
            state = _overall(proposal.steps)
            await proposals.move(tx, proposal.id, [State.RUNNING], state)
            if proposal.is_by_rule:
                return
            await model_updates.add(tx, f"Card {proposal.id}: {state}. {json.dumps(reports(proposal.steps))}")
            if proposal.scheduled or self._since_tap(proposal) > UNWATCHED:
                # That a scheduled mail has left as planned is not worth a sound.
                as_planned = proposal.scheduled and state == State.DONE and self._since_tap(proposal) <= ON_TIME
                await self._approvals.post(tx, proposal.id, silent=as_planned)
            else:
                await self._approvals.redraw(tx, proposal.id)
            for step in proposal.steps:
                if step.outcome and step.outcome.offer:
                    await outbox.send(tx, step.outcome.offer)


def report(step: Step) -> dict[str, str]:
    """A step's outcome for a model: ids and reasons, with nobody's text."""
    item = step.outcome.item if step.outcome else {}
    facts = {"id": item.get("id"), "version": item.get("version"), "reason": step.english_reason}
    return {"tool": step.planned.tool, "status": step.state} | {name: fact for name, fact in facts.items() if fact}


def reports(steps: Sequence[Step]) -> list[dict[str, str]]:
    if len(steps) <= MOST_REPORTED:
        return [report(step) for step in steps]
    counts = Counter(tuple(report(replace(step, outcome=None)).items()) for step in steps)
    return [dict(facts) | {"count": str(count)} for facts, count in counts.items()]


def _first_batch(steps: Sequence[Single]) -> list[Single]:
    first = steps[0]
    if not isinstance(first.tool, Bulk):
        return [first]
    alike = list(takewhile(lambda each: each.tool is first.tool and each.step.state == first.step.state, steps))
    return alike[: first.tool.batch_size([each.change for each in alike])]


def _overall(steps: Sequence[Step]) -> State:
    states = {step.state for step in steps}
    if StepState.UNKNOWN in states:
        return State.UNKNOWN
    if StepState.DONE not in states:
        return State.FAILED
    if not any(step.reason for step in steps):
        return State.DONE
    return State.PARTIAL


async def _record(
    tx: Tx, step: Step, state: StepState, outcome: Outcome | None = None, failure: Failure | None = None
) -> None:
    ended = str(state)
    subject = ""
    if failure:
        ended = f"{state}: {failure.code}"
    elif outcome:
        subject = outcome.item.get("id", "")
    await proposals.set_step(tx, step, state, outcome, failure)
    await audit.record(tx, "secretary", step.planned.tool, ended, subject)
