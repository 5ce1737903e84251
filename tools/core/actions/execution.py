"""Running an approved proposal: each step once, and a lost answer looked up, never repeated on a guess."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

from tools.core.actions import model_updates, proposals
from tools.core.actions.approvals import RUN_JOB, Approvals
from tools.core.actions.proposals import Proposal, State, Step, StepState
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
# The write may still be on its way when the first look-up misses it.
LOOK_UPS = 2


@dataclass(frozen=True)
class _OutwardStep:
    proposal: Proposal
    step: Step
    tool: OutwardWrite[Any, Any]
    change: Change
    attempt: Attempt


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
            if proposal.state == State.APPROVED and self._since_tap(proposal) > LATEST:
                await self._ask_again(tx, proposal)
            if not await proposals.move(tx, proposal.id, [State.APPROVED, State.RUNNING], State.RUNNING):
                return
        try:
            for step in proposal.steps:
                if step.state in (StepState.WAITING, StepState.RUNNING, StepState.AGAIN):
                    await self._run_step(proposal, step, job)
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

    async def _run_step(self, proposal: Proposal, step: Step, job: Job) -> None:
        """Bring a step to its end, or raise a Failure for the job to come back later."""
        if proposals.fingerprint_of(proposal.plan) != proposal.fingerprint:
            await self._fail(step, Code.BLOCKED, tr("It no longer matches the card. Ask me again."))
            return
        tool, change = self._toolbox.load(step.planned)
        zone = await self._zone.get(self._db.read)
        if isinstance(tool, LocalWrite):
            await self._apply_locally(tool, change, step, zone)
            return
        assert isinstance(tool, OutwardWrite)
        if tool.needs_step_before(change):
            stored = await proposals.load(self._db.read, proposal.id)
            before = stored.steps[proposal.steps.index(step) - 1]
            if before.state == StepState.UNKNOWN:
                return  # It waits, in case the owner finds that step done after all.
            if before.state != StepState.DONE:
                await self._fail(step, Code.BLOCKED, tr("The step before it was not done."))
                return
        since = proposal.first_run_at or proposal.created_at
        attempt = Attempt(step.key, proposal.choice or "", zone, since, proposal.scheduled)
        await self._run_outward(_OutwardStep(proposal, step, tool, change, attempt), job)

    async def _apply_locally(self, tool: LocalWrite[Any, Any], change: Change, step: Step, zone: ZoneInfo) -> None:
        try:
            async with self._db.write() as tx:
                await _record(tx, step, StepState.DONE, await tool.apply(tx, change, zone))
        except Failure as failure:
            await self._end(step, StepState.FAILED, failure=failure)

    async def _run_outward(self, outward: _OutwardStep, job: Job) -> None:
        state = outward.step.state
        late = self._since_tap(outward.proposal) > LATEST
        if state == StepState.WAITING and late:
            await self._fail(outward.step, Code.TIMEOUT, tr("Over an hour has passed. Ask me again."))
        elif state == StepState.WAITING:
            await self._write(outward)
        elif state == StepState.AGAIN and not late:
            await self._write_again(outward)
        else:
            await self._look_up(outward, patient=not late, misses=job.failures)

    async def _write_again(self, outward: _OutwardStep) -> None:
        """Another try only goes out after a look-up that worked and found nothing."""
        try:
            found = await outward.tool.look_up(outward.change, outward.attempt)
        except Failure:
            await self._end(outward.step, StepState.UNKNOWN)
            return
        if found:
            await self._end(outward.step, StepState.DONE, found)
        else:
            await self._write(outward)

    async def _write(self, outward: _OutwardStep) -> None:
        step = outward.step
        async with self._db.write() as tx:
            await proposals.set_step(tx, step, StepState.RUNNING)
        try:
            outcome = await outward.tool.apply(outward.change, outward.attempt)
        except Superseded as stale:
            await self._propose_anew(outward, stale)
        except Failure as failure:
            if failure.code == Code.UNCERTAIN:
                await self._look_up(outward, patient=True, misses=0)
            elif failure.retryable:
                async with self._db.write() as tx:
                    await proposals.set_step(tx, step, step.state)
                raise
            elif step.state == StepState.AGAIN:
                # A refused second try says nothing about the first.
                await self._end(step, StepState.UNKNOWN, failure=failure)
            else:
                await self._end(step, StepState.FAILED, failure=failure)
        else:
            await self._end(step, StepState.DONE, outcome)

    async def _propose_anew(self, outward: _OutwardStep, stale: Superseded) -> None:
        proposal = outward.proposal
        async with self._db.write() as tx:
            await _record(tx, outward.step, StepState.FAILED, failure=stale)
            fresh = await self._approvals.propose(tx, proposal.caller, stale.fresh, note=stale.question, capped=False)
            if len(proposal.steps) == 1:
                await proposals.set_successor(tx, proposal.id, fresh)
            await model_updates.add(tx, f"A write met a newer version, and is shown again as card {fresh}.")

    async def _look_up(self, outward: _OutwardStep, *, patient: bool, misses: int) -> None:
        """Find out whether the write happened. While `patient`, a miss or an outage is raised, to be tried again."""
        try:
            found = await outward.tool.look_up(outward.change, outward.attempt)
        except Failure as failure:
            if failure.retryable and patient:
                raise
            await self._end(outward.step, StepState.UNKNOWN)
            return
        if found:
            await self._end(outward.step, StepState.DONE, found)
        elif patient and misses < LOOK_UPS:
            raise Failure(Code.UNCERTAIN, tr("The answer was lost, so I am checking what happened."))
        else:
            await self._end(outward.step, StepState.UNKNOWN)

    async def _fail(self, step: Step, code: Code, sentence: str) -> None:
        await self._end(step, StepState.FAILED, failure=Failure(code, sentence))

    async def _end(
        self, step: Step, state: StepState, outcome: Outcome | None = None, failure: Failure | None = None
    ) -> None:
        async with self._db.write() as tx:
            await _record(tx, step, state, outcome, failure)

    async def _pause(self, job: Job, failure: Failure) -> None:
        async with self._db.write() as tx:
            proposal = await proposals.load(tx, job.key)
            if all(step.state == StepState.WAITING for step in proposal.steps):
                # Nothing has left, so the owner may still cancel.
                await proposals.move(tx, proposal.id, [State.RUNNING], State.APPROVED)
            if job.failures > 0:
                return  # The card says so already.
            if proposal.scheduled:
                await self._approvals.post(tx, proposal.id, failure.message)
            else:
                await self._approvals.redraw(tx, proposal.id, failure.message)

    async def _finish(self, proposal_id: str) -> None:
        async with self._db.write() as tx:
            proposal = await proposals.load(tx, proposal_id)
            state = _overall(proposal.steps)
            await proposals.move(tx, proposal.id, [State.RUNNING], state)
            await model_updates.add(
                tx, f"Card {proposal.id}: {state}. {json.dumps([report(s) for s in proposal.steps])}"
            )
            if proposal.scheduled or self._since_tap(proposal) > UNWATCHED:
                await self._approvals.post(tx, proposal.id)
            else:
                await self._approvals.redraw(tx, proposal.id)
            for step in proposal.steps:
                if step.outcome and step.outcome.offer:
                    await outbox.send(tx, step.outcome.offer)


def report(step: Step) -> dict[str, str]:
    """A step's outcome for a model: ids and reasons, with nobody's text."""
    item = step.outcome.item if step.outcome else {}
    facts = {"id": item.get("id"), "version": item.get("version"), "reason": step.reason}
    return {"tool": step.planned.tool, "status": step.state} | {name: fact for name, fact in facts.items() if fact}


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
    reason = None
    ended = str(state)
    subject = ""
    if failure:
        reason = failure.message
        ended = f"{state}: {failure.code}"
    elif outcome:
        reason = outcome.shortfall
        subject = outcome.item.get("id", "")
    await proposals.set_step(tx, step, state, outcome, reason)
    await audit.record(tx, "secretary", step.planned.tool, ended, subject)
