"""A card's life until it runs: shown, merged, replaced, cancelled, expired or approved."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from datetime import datetime

from tools.core.actions import caps, cards, model_updates, proposals
from tools.core.actions.proposals import Proposal, State
from tools.core.actions.toolbox import Toolbox
from tools.core.caller import BY_RULE, door_token_name
from tools.core.errors import Code, Failure
from tools.core.feature import Feature
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox import outbox, quiet_hours
from tools.core.storage import audit
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.i18n import deferred, ntr, tr
from tools.core.time.zones import OwnerZone
from tools.core.tool import Planned

RUN_JOB = "proposal.run"
EXPIRE_JOB = "proposal.expire"
# Its key is a caller whose door token was revoked.
REVOKE_JOB = "proposal.bar"
OPEN = (State.PENDING, State.APPROVED)
# These have not run, and still could.
NOT_RUN = (*OPEN, State.EXPIRED)
REVOKED = deferred("Its token is revoked or has expired.")
_RETIRED = deferred("This version can no longer do that.")

# Whether a caller's door token is revoked, or had expired by that time.
IsRevoked = Callable[[Reader, str, datetime], Awaitable[bool]]
# Called in the transaction of a tap, with the approved proposal and the mail that its card tells of.
OnApproved = Callable[[Tx, Proposal, Sequence[str]], Awaitable[None]]


class Approvals:
    def __init__(self, db: Database, toolbox: Toolbox, zone: OwnerZone, is_revoked: IsRevoked) -> None:
        self._db = db
        self._toolbox = toolbox
        self._zone = zone
        self.is_revoked = is_revoked
        self._listeners: list[OnApproved] = []

    def on_approved(self, listener: OnApproved) -> None:
        self._listeners.append(listener)

    def feature(self) -> Feature:
        jobs = [JobKind(EXPIRE_JOB, self._on_expiry), JobKind(REVOKE_JOB, self._on_revoked)]
        return Feature(jobs=jobs, start=self._start)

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
        callers_own = [each for each in await proposals.in_states(tx, *OPEN, State.RUNNING) if each.caller == caller]
        proposal = self._identical(callers_own, plan, tx.now)
        replaced = {await self.replace(tx, caller, old, sparing=proposal) for old in replaces}
        is_repeat = proposal is not None
        if proposal is None:
            if capped:
                await caps.check(tx, caller, _open_beside(callers_own, replaced))
            proposal = await proposals.insert(tx, caller, plan)
            await scheduler.put(tx, EXPIRE_JOB, proposal.id, proposal.expires_at)
            await audit.record(tx, caller, proposal.tools, "proposed", proposal.id)
        for old in replaced - {proposal.id}:
            await proposals.set_successor(tx, old, proposal.id)
        # A door token that repeats itself must not fill the chat.
        if not (capped and is_repeat and door_token_name(caller)):
            await self.post(tx, proposal.id, note, silent=silent)
        return proposal.id

    async def revise(self, tx: Tx, old: Proposal, variant: str | None = None, note: str | None = None) -> str:
        """Replace a card by one for the same request, as things stand now."""
        plan = []
        for tool, change in map(self._toolbox.load, old.plan):
            plan.append(tool.planned(await tool.revise(tx, change, variant)))
        return await self.propose(tx, old.caller, plan, [old.id], note=note, capped=False)

    async def approve(
        self, tx: Tx, proposal: Proposal, choice: str, later: datetime | None, *, actor: str = "owner"
    ) -> None:
        """Only for the owner's tap, on this card or on a rule."""
        if await proposals.approve(tx, proposal.id, choice, later):
            await audit.record(tx, actor, proposal.tools, "approved", proposal.id)
            await scheduler.put(tx, RUN_JOB, proposal.id, later or tx.now)
            for listener in self._listeners:
                await listener(tx, proposal, cards.sources(self._toolbox, proposal))

    async def run_at_once(self, tx: Tx, plan: Sequence[Planned], choice: str, card: int | None = None) -> None:
        """For a button that says all that it does, so that its tap is the approval."""
        proposal = await proposals.insert(tx, "owner", plan)
        await proposals.set_message(tx, proposal.id, card)
        await self.approve(tx, proposal, choice, None)

    async def run_by_rule(self, tx: Tx, plan: Sequence[Planned]) -> str:
        """For what a rule of the owner's says in full. Returns the proposal's id, by which its outcome is read."""
        proposal = await proposals.insert(tx, BY_RULE, plan)
        await self.approve(tx, proposal, BY_RULE, None, actor=BY_RULE)
        return proposal.id

    async def replace(self, tx: Tx, caller: str, proposal_id: str, sparing: Proposal | None = None) -> str:
        """Close the card that now stands for `proposal_id`, and return its id."""
        old = await proposals.latest(tx, proposal_id)
        if old is None or old.caller != caller:
            raise Failure(Code.NOT_FOUND, tr("There is no such card to replace."))
        if sparing and old.id == sparing.id:
            return old.id
        # A correction must not quietly become a second write beside one that the owner has approved.
        if old.state not in (State.PENDING, State.EXPIRED, State.CANCELLED, State.REPLACED, State.FAILED):
            sentence = tr("You have approved that card already, so it cannot be replaced.")
            hint = f"That card is already {old.state}, so it cannot be replaced."
            raise Failure(Code.VERSION_CONFLICT, sentence, hint=hint)
        await self.close(tx, old.id, [State.PENDING, State.EXPIRED], State.REPLACED, caller)
        return old.id

    async def post(self, tx: Tx, proposal_id: str, note: str | None = None, *, silent: bool = False) -> None:
        """Show the card at the bottom of the chat, and delete its earlier copy."""
        proposal = await proposals.load(tx, proposal_id)
        zone = await self._zone.get(tx)
        # The owner may be sitting at the agent that asks, so at night its card is silent and is not held.
        awaited = proposal.state == State.PENDING and door_token_name(proposal.caller) is not None
        if awaited and await quiet_hours.quiet_until(tx, tx.now, zone):
            silent = True
        card = cards.draw(self._toolbox, proposal, zone, note)
        message = await outbox.send(tx, replace(card, silent=silent, awaited=awaited))
        await proposals.set_message(tx, proposal.id, message)
        if proposal.message is not None:
            await outbox.delete(tx, proposal.message)

    async def redraw(self, tx: Tx, proposal_id: str, note: str | None = None) -> None:
        """Edit the card where it stands, which makes no sound."""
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
        proposal = await proposals.load(tx, proposal_id)
        await audit.record(tx, actor, proposal.tools, target, proposal_id)
        await model_updates.add(tx, f"Card {proposal_id}: {target}. Nothing was done.")
        await self.redraw(tx, proposal_id, note)
        return True

    async def cancel_where(self, tx: Tx, affected: Callable[[Planned], bool], reason: str) -> int:
        """Cancel every card that could still run and has an `affected` step. Returns how many those were."""
        cancelled = 0
        for proposal in await proposals.in_states(tx, *NOT_RUN):
            if any(map(affected, proposal.plan)):
                cancelled += await self.close(tx, proposal.id, NOT_RUN, State.CANCELLED, "secretary", reason)
        return cancelled

    async def cancel_if_revoked(self, tx: Tx, proposal: Proposal, at: datetime) -> bool:
        if not await self.is_revoked(tx, proposal.caller, at):
            return False
        return await self.close(tx, proposal.id, NOT_RUN, State.CANCELLED, "secretary", tr(REVOKED))

    async def cancel_retired(self, tx: Tx) -> None:
        """Cancel the cards that name a tool which this version lacks, with one notice for all of them."""
        cancelled = await self.cancel_where(tx, lambda step: not self._toolbox.can_run([step]), tr(_RETIRED))
        if cancelled:
            notice = ntr(
                "I cancelled {n} card that this version can no longer carry out. Ask me again if you still want it.",
                "I cancelled {n} cards that this version can no longer carry out. Ask me again if you still want them.",
                cancelled,
            )
            await outbox.send(tx, notice)

    def _identical(self, candidates: Sequence[Proposal], plan: Sequence[Planned], now: datetime) -> Proposal | None:
        """Plans are compared as loaded, since an earlier release may have stored the same change in other words."""
        wanted = self._loaded(plan)
        for proposal in candidates:
            has_expired = proposal.state == State.PENDING and proposal.expires_at <= now
            if not has_expired and self._loaded(proposal.plan) == wanted:
                return proposal
        return None

    def _loaded(self, plan: Sequence[Planned]) -> list[tuple[str, str]]:
        return [(step.tool, self._toolbox.load(step)[1].for_comparing()) for step in plan]

    async def _start(self) -> None:
        async with self._db.write() as tx:
            await self.cancel_retired(tx)

    async def _on_expiry(self, job: Job) -> None:
        async with self._db.write() as tx:
            await self.close(tx, job.key, [State.PENDING], State.EXPIRED, "secretary")

    async def _on_revoked(self, job: Job) -> None:
        async with self._db.write() as tx:
            for proposal in await proposals.in_states(tx, *NOT_RUN):
                if proposal.caller == job.key:
                    await self.cancel_if_revoked(tx, proposal, tx.now)


def _open_beside(cards: Sequence[Proposal], replaced: set[str]) -> int:
    return len([each for each in cards if not each.is_scheduled and each.id not in replaced])
