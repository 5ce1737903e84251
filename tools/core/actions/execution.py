"""Running an approved proposal: each step once, and a lost answer looked up, never repeated on a guess."""

import json
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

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
from tools.core.time.zones import OwnerZone
from tools.core.tool import Attempt, Change, LocalWrite, Outcome, OutwardWrite, Superseded

# A tap approves a write for now, not for whenever a provider comes back.
LATEST = timedelta(hours=1)
# An edit makes no sound, so an outcome this long after the tap comes as a new message.
UNWATCHED = timedelta(seconds=30)
# The write may still be on its way when the first look-up misses it.
LOOK_UPS = 2

_ALTERED = Failure(Code.BLOCKED, "It no longer matches the card. Ask me again.")
_UNPREPARED = Failure(Code.BLOCKED, "The step before it was not done.")
_LATE = Failure(Code.TIMEOUT, "Over an hour has passed. Ask me again.")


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
            # As of its making: a token that has only expired since the tap takes nothing back.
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
        since = "its time" if proposal.scheduled else "your tap"
        note = f"I could not do this within an hour of {since}. Do you still want it?"
        again = await self._approvals.revise(tx, proposal, note=note)
        await model_updates.add(tx, f"Card {proposal.id} could not run in time and is shown again as {again}.")

    async def _run_step(self, proposal: Proposal, step: Step, job: Job) -> None:
        """Bring a step to its end, or raise a Failure for the job to come back later."""
        if proposals.fingerprint_of(proposal.plan) != proposal.fingerprint:
            return await self._end(step, StepState.FAILED, failure=_ALTERED)
        tool, change = self._toolbox.load(step.planned)
        zone = await self._zone.get(self._db.read)
        attempt = Attempt(
            step.key, proposal.choice or "", zone, proposal.first_run_at or proposal.created_at, proposal.scheduled
        )
        if isinstance(tool, LocalWrite):
            try:
                async with self._db.write() as tx:
                    await _record(tx, step, StepState.DONE, await tool.apply(tx, change, attempt.zone))
            except Failure as failure:
                await self._end(step, StepState.FAILED, failure=failure)
            return None
        assert isinstance(tool, OutwardWrite)
        if tool.needs_step_before(change):
            before = (await proposals.load(self._db.read, proposal.id)).steps[proposal.steps.index(step) - 1]
            if before.state == StepState.UNKNOWN:
                return None  # It waits, in case the owner finds that step done after all.
            if before.state != StepState.DONE:
                return await self._end(step, StepState.FAILED, failure=_UNPREPARED)
        late = self._since_tap(proposal) > LATEST
        if step.state == StepState.AGAIN and not late:
            # Another try only goes out after a look-up that worked and found nothing.
            try:
                found = await tool.look_up(change, attempt)
            except Failure:
                return await self._end(step, StepState.UNKNOWN)
            if found:
                return await self._end(step, StepState.DONE, found)
        elif step.state != StepState.WAITING:
            return await self._look_up(tool, change, step, attempt, patient=not late, misses=job.failures)
        elif late:
            return await self._end(step, StepState.FAILED, failure=_LATE)
        return await self._write(tool, change, step, attempt, proposal)

    async def _write(
        self, tool: OutwardWrite[Any, Any], change: Change, step: Step, attempt: Attempt, proposal: Proposal
    ) -> None:
        async with self._db.write() as tx:
            await proposals.set_step(tx, step, StepState.RUNNING)
        try:
            outcome = await tool.apply(change, attempt)
        except Superseded as stale:
            async with self._db.write() as tx:
                await _record(tx, step, StepState.FAILED, failure=stale)
                fresh = await self._approvals.propose(
                    tx, proposal.caller, stale.fresh, note=stale.question, capped=False
                )
                if len(proposal.steps) == 1:
                    await proposals.set_successor(tx, proposal.id, fresh)
                await model_updates.add(tx, f"A write met a newer version, and is shown again as card {fresh}.")
            return None
        except Failure as failure:
            if failure.code == Code.UNCERTAIN:
                return await self._look_up(tool, change, step, attempt, patient=True, misses=0)
            if not failure.retryable:
                # A refused second try says nothing about the first.
                state = StepState.UNKNOWN if step.state == StepState.AGAIN else StepState.FAILED
                return await self._end(step, state, failure=failure)
            async with self._db.write() as tx:
                await proposals.set_step(tx, step, step.state)
            raise
        return await self._end(step, StepState.DONE, outcome)

    async def _look_up(
        self, tool: OutwardWrite[Any, Any], change: Change, step: Step, attempt: Attempt, *, patient: bool, misses: int
    ) -> None:
        try:
            found = await tool.look_up(change, attempt)
        except Failure as failure:
            if failure.retryable and patient:
                raise
            return await self._end(step, StepState.UNKNOWN)
        if found is None and patient and misses < LOOK_UPS:
            raise Failure(Code.UNCERTAIN, "The answer was lost, so I am checking what happened.")
        return await self._end(step, StepState.DONE if found else StepState.UNKNOWN, found)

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
            if job.failures == 0:
                show = self._approvals.post if proposal.scheduled else self._approvals.redraw
                await show(tx, proposal.id, failure.message)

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
    return State.PARTIAL if any(step.reason for step in steps) else State.DONE


async def _record(
    tx: Tx, step: Step, state: StepState, outcome: Outcome | None = None, failure: Failure | None = None
) -> None:
    reason = failure.message if failure else outcome.shortfall if outcome else None
    await proposals.set_step(tx, step, state, outcome, reason)
    ended = f"{state}: {failure.code}" if failure else state
    await audit.record(tx, "secretary", step.planned.tool, ended, outcome.item.get("id", "") if outcome else "")
