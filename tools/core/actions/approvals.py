"""A card's life until it runs: shown, merged, replaced, cancelled, expired or approved by a tap."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime

from tools.core.actions import caps, cards, model_updates, proposals
from tools.core.actions.proposals import Proposal, State, StepState
from tools.core.actions.toolbox import Toolbox
from tools.core.errors import Code, Failure
from tools.core.feature import Feature, Request
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox import outbox, quiet_hours
from tools.core.storage import audit
from tools.core.storage.db import Database, Tx
from tools.core.time.zones import OwnerZone
from tools.core.tool import UNDO, Planned

RUN_JOB = "proposal.run"
EXPIRE_JOB = "proposal.expire"
# Its key is a caller whose token was revoked.
REVOKE_JOB = "proposal.bar"
MOST_OPEN = 30
MOST_SCHEDULED = 30
REVOKED = "Its token is revoked or has expired."

OPEN = (State.PENDING, State.APPROVED)
_UNRUN = (*OPEN, State.EXPIRED)
_TOO_LATE = {
    State.APPROVED: "Already approved.",
    State.RUNNING: "Already under way.",
    State.DONE: "Already done.",
    State.CANCELLED: "That card was cancelled.",
    State.EXPIRED: "That card expired, so nothing was done. Tap Renew to see it again.",
    State.REPLACED: "That card was replaced by a newer one.",
}


class Approvals:
    def __init__(self, db: Database, toolbox: Toolbox, zone: OwnerZone) -> None:
        self._db = db
        self._toolbox = toolbox
        self._zone = zone

    def feature(self) -> Feature:
        return Feature(
            actions={
                cards.APPROVE: self._on_approve,
                cards.CANCEL: self._on_cancel,
                cards.VARY: self._on_vary,
                cards.RENEW: self._on_renew,
                cards.CHECK: lambda request: self._on_unknown(request, StepState.RUNNING),
                cards.REPEAT: lambda request: self._on_unknown(request, StepState.AGAIN),
                cards.DISMISS: self._on_dismiss,
                UNDO: self._on_undo,
            },
            jobs=[JobKind(EXPIRE_JOB, self._on_expiry), JobKind(REVOKE_JOB, self._on_revoked)],
        )

    async def propose(
        self,
        tx: Tx,
        caller: str,
        plan: Sequence[Planned],
        replaces: Sequence[str] = (),
        *,
        note: str | None = None,
        capped: bool = True,
        silent: bool = False,
    ) -> str:
        """Show a card for `plan`, or the identical open one again, and return the proposal's id."""
        mine = [p for p in await proposals.in_states(tx, *OPEN, State.RUNNING) if p.caller == caller]
        wanted = proposals.fingerprint_of(plan)
        same = (p for p in mine if p.fingerprint == wanted)
        twin = next((p for p in same if p.state != State.PENDING or p.expires_at > tx.now), None)
        replaced = {await self.replace(tx, caller, old, sparing=twin) for old in replaces}
        if capped and twin is None:
            open_now = sum(not (p.is_scheduled or p.id in replaced) for p in mine)
            if proposals.door_token_name(caller):
                await caps.check(tx, caller, open_now)
            elif open_now >= MOST_OPEN:
                raise Failure(Code.BLOCKED, f"{MOST_OPEN} cards are open already. Answer some in /pending first.")
        proposal = twin or await proposals.insert(tx, caller, plan)
        if twin is None:
            await scheduler.put(tx, EXPIRE_JOB, proposal.id, proposal.expires_at)
            await audit.record(tx, caller, _tools_of(proposal), "proposed", proposal.id)
        for old in replaced - {proposal.id}:
            await proposals.set_successor(tx, old, proposal.id)
        # A token that repeats itself must not fill the chat.
        if not (capped and twin and proposals.door_token_name(caller)):
            await self.post(tx, proposal.id, note, silent=silent)
        return proposal.id

    async def revise(self, tx: Tx, old: Proposal, variant: str | None = None, note: str | None = None) -> str:
        """Replace a card by the same intent as things stand now."""
        loaded = map(self._toolbox.load, old.plan)
        plan = [tool.planned(await tool.revise(tx, change, variant)) for tool, change in loaded]
        return await self.propose(tx, old.caller, plan, [old.id], note=note, capped=False)

    async def run_at_once(self, tx: Tx, plan: Sequence[Planned], choice: str, card: int | None = None) -> None:
        """For a button that says all that it does, so that its tap is the approval."""
        proposal = await proposals.insert(tx, "owner", plan)
        await proposals.set_message(tx, proposal.id, card)
        await self._start(tx, proposal, choice, None)

    async def replace(self, tx: Tx, caller: str, proposal_id: str, sparing: Proposal | None = None) -> str:
        """Close the card that now stands for `proposal_id`, and return its id."""
        old = await proposals.latest(tx, proposal_id)
        if old is None or old.caller != caller:
            raise Failure(Code.NOT_FOUND, "There is no such card to replace.")
        if sparing and old.id == sparing.id:
            return old.id
        # A correction must not quietly become a second write beside one that the owner has approved.
        if old.state not in (State.PENDING, State.EXPIRED, State.CANCELLED, State.REPLACED, State.FAILED):
            raise Failure(Code.VERSION_CONFLICT, f"That card is already {old.state}, so it cannot be replaced.")
        await self.close(tx, old.id, [State.PENDING, State.EXPIRED], State.REPLACED, caller)
        return old.id

    async def post(self, tx: Tx, proposal_id: str, note: str | None = None, *, silent: bool = False) -> None:
        """Show the card at the bottom of the chat, in place of its earlier copy."""
        proposal, zone = await proposals.load(tx, proposal_id), await self._zone.get(tx)
        # The owner may be sitting at the agent that asks, so at night its card is silent and is not held.
        awaited = proposal.state == State.PENDING and proposals.door_token_name(proposal.caller) is not None
        silent |= awaited and await quiet_hours.quiet_until(tx, tx.now, zone) is not None
        card = cards.draw(self._toolbox, proposal, zone, note)
        message = await outbox.send(tx, replace(card, silent=silent, awaited=awaited))
        await proposals.set_message(tx, proposal.id, message)
        if proposal.message is not None:
            await outbox.delete(tx, proposal.message)

    async def redraw(self, tx: Tx, proposal_id: str, note: str | None = None) -> None:
        proposal = await proposals.load(tx, proposal_id)
        if proposal.message is None:
            await self.post(tx, proposal_id, note)
        else:
            await outbox.edit(tx, proposal.message, cards.draw(self._toolbox, proposal, await self._zone.get(tx), note))

    async def close(
        self, tx: Tx, proposal_id: str, sources: Sequence[State], target: State, actor: str, note: str | None = None
    ) -> bool:
        """End a proposal that has not run, and return whether this call did."""
        if not await proposals.move(tx, proposal_id, sources, target):
            return False
        await audit.record(tx, actor, _tools_of(await proposals.load(tx, proposal_id)), target, proposal_id)
        await model_updates.add(tx, f"Card {proposal_id}: {target}. Nothing was done.")
        await self.redraw(tx, proposal_id, note)
        return True

    async def void(self, tx: Tx, affected: Callable[[Planned], bool], reason: str) -> None:
        """Cancel every card that could still run and has an `affected` step."""
        for proposal in await proposals.in_states(tx, *_UNRUN):
            if any(map(affected, proposal.plan)):
                await self.close(tx, proposal.id, _UNRUN, State.CANCELLED, "secretary", reason)

    async def cancel_if_revoked(self, tx: Tx, proposal: Proposal, at: datetime) -> bool:
        revoked = await proposals.is_revoked(tx, proposal.caller, at)
        return revoked and await self.close(tx, proposal.id, _UNRUN, State.CANCELLED, "secretary", REVOKED)

    async def _on_approve(self, request: Request) -> str | None:
        async with request.write() as tx:
            proposal, choice = await proposals.load(tx, request.data["id"]), request.data["choice"]
            if proposal.state == State.PENDING and await self.cancel_if_revoked(tx, proposal, tx.now):
                return REVOKED
            if proposal.state != State.PENDING or proposal.expires_at <= tx.now:
                await self.close(tx, proposal.id, [State.PENDING], State.EXPIRED, "secretary")
                return await _too_late(tx, request)
            try:
                later = await self._accept(tx, proposal, choice)
            except Failure as failure:
                await audit.record(tx, "owner", _tools_of(proposal), f"refused: {failure.code}", proposal.id)
                await self.revise(tx, proposal, note=f"⚠️ Nothing was done. {failure.message}")
                return None
            await self._start(tx, proposal, choice, later)
            if later and later > tx.now:
                await model_updates.add(tx, f"Card {proposal.id}: approved, and waits for its time.")
                await self.post(tx, proposal.id)
                return "Scheduled."
            return "On it."

    async def _accept(self, tx: Tx, proposal: Proposal, choice: str) -> datetime | None:
        times = [await tool.accept(tx, change, choice) for tool, change in map(self._toolbox.load, proposal.plan)]
        later = max(filter(None, times), default=None)
        if later and sum(each.scheduled for each in await proposals.in_states(tx, State.APPROVED)) >= MOST_SCHEDULED:
            raise Failure(Code.BLOCKED, f"{MOST_SCHEDULED} are scheduled already. Cancel one in /pending first.")
        return later

    async def _start(self, tx: Tx, proposal: Proposal, choice: str, later: datetime | None) -> None:
        if await proposals.approve(tx, proposal.id, choice, later):
            await audit.record(tx, "owner", _tools_of(proposal), "approved", proposal.id)
            await scheduler.put(tx, RUN_JOB, proposal.id, later or tx.now)

    async def _on_vary(self, request: Request) -> str | None:
        async with request.write() as tx:
            old, variant = await proposals.load(tx, request.data["id"]), request.data["variant"]
            if old.state != State.PENDING:
                return await _too_late(tx, request)
            await model_updates.add(
                tx, f"The owner chose {variant} on card {old.id}, now {await self.revise(tx, old, variant)}."
            )
            return None

    async def _on_cancel(self, request: Request) -> str | None:
        async with request.write() as tx:
            cancelled = await self.close(tx, request.data["id"], OPEN, State.CANCELLED, "owner")
            return None if cancelled else await _too_late(tx, request)

    async def _on_renew(self, request: Request) -> str | None:
        async with request.write() as tx:
            old = await proposals.load(tx, request.data["id"])
            if old.state != State.EXPIRED:
                return await _too_late(tx, request)
            if await self.cancel_if_revoked(tx, old, tx.now):
                return REVOKED
            renewed = await self.revise(tx, old)
            await model_updates.add(tx, f"The owner renewed card {old.id} as {renewed}.")
            return None

    async def _on_unknown(self, request: Request, step_state: StepState) -> str | None:
        async with request.write() as tx:
            old = await proposals.load(tx, request.data["id"])
            if step_state == StepState.AGAIN and await proposals.is_revoked(tx, old.caller, old.created_at):
                return REVOKED
            if not await proposals.reopen(tx, request.data["id"], step_state):
                return await _too_late(tx, request)
            await self.redraw(tx, request.data["id"])
            await audit.record(tx, "owner", "card", "reopened", request.data["id"])
            await scheduler.put(tx, RUN_JOB, request.data["id"], tx.now)
            return None

    async def _on_dismiss(self, request: Request) -> str | None:
        async with request.write() as tx:
            proposal = await proposals.load(tx, request.data["id"])
            if proposal.state != State.UNKNOWN or proposal.message is None:
                return await _too_late(tx, request)
            card = cards.draw(self._toolbox, proposal, request.zone)
            await outbox.edit(tx, proposal.message, replace(card, buttons=()))
            await proposals.set_message(tx, proposal.id, None)
            return None

    async def _on_undo(self, request: Request) -> None:
        async with request.write() as tx:
            await self.run_at_once(tx, [Planned(*step) for step in request.data["steps"]], UNDO, request.message)

    async def _on_expiry(self, job: Job) -> None:
        async with self._db.write() as tx:
            await self.close(tx, job.key, [State.PENDING], State.EXPIRED, "secretary")

    async def _on_revoked(self, job: Job) -> None:
        async with self._db.write() as tx:
            for proposal in await proposals.in_states(tx, *_UNRUN):
                if proposal.caller == job.key:
                    await self.cancel_if_revoked(tx, proposal, tx.now)


def _tools_of(proposal: Proposal) -> str:
    return ", ".join(dict.fromkeys(planned.tool for planned in proposal.plan))


async def _too_late(tx: Tx, request: Request) -> str:
    return _TOO_LATE.get((await proposals.load(tx, request.data["id"])).state, "That card is closed.")
