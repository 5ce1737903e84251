"""What a tap on a card or a receipt does."""

from dataclasses import replace
from datetime import datetime

from tools.core.actions import cards, model_updates, proposals, tallies
from tools.core.actions.approvals import OPEN, REVOKED, RUN_JOB, Approvals
from tools.core.actions.proposals import Proposal, State, StepState
from tools.core.actions.tallies import Single
from tools.core.actions.toolbox import Toolbox
from tools.core.errors import Code, Failure
from tools.core.feature import Feature, OnTap, Request
from tools.core.jobs import scheduler
from tools.core.outbox import outbox
from tools.core.storage import audit
from tools.core.storage.db import Database, Tx
from tools.core.text.i18n import deferred, ntr, tr
from tools.core.time.zones import OwnerZone
from tools.core.tool import Context, Planned, Undo

MOST_SCHEDULED = 30
_TOO_LATE = {
    State.APPROVED: deferred("Already approved."),
    State.RUNNING: deferred("Already under way."),
    State.DONE: deferred("Already done."),
    State.CANCELLED: deferred("That card was cancelled."),
    State.EXPIRED: deferred("That card expired, so nothing was done. Tap Renew to see it again."),
    State.REPLACED: deferred("That card was replaced by a newer one."),
}


class CardButtons:
    def __init__(self, db: Database, toolbox: Toolbox, approvals: Approvals, zone: OwnerZone) -> None:
        self._db = db
        self._zone = zone
        self._toolbox = toolbox
        self._approvals = approvals

    def feature(self) -> Feature:
        return Feature(
            actions=[
                OnTap(cards.Approve, self._on_approve),
                OnTap(cards.Vary, self._on_vary),
                OnTap(cards.PickSteps, self._on_pick),
                OnTap(cards.LeaveOut, self._on_leave_out),
                OnTap(cards.Cancel, self._on_cancel),
                OnTap(cards.Renew, self._on_renew),
                OnTap(cards.CheckAgain, self._on_check_again),
                OnTap(cards.TryAgain, self._on_try_again),
                OnTap(cards.Dismiss, self._on_dismiss),
                OnTap(cards.ShowAll, self._on_show_all),
                OnTap(Undo, self._on_undo),
            ]
        )

    async def _load(self, tx: Tx, tapped: cards.CardAction) -> Proposal:
        """The tapped card's proposal, cancelled by now if its tool is gone."""
        proposal = await proposals.load(tx, tapped.id)
        if self._toolbox.can_run(proposal.plan):
            return proposal
        await self._approvals.cancel_retired(tx)
        return await proposals.load(tx, tapped.id)

    async def _on_approve(self, request: Request, tapped: cards.Approve) -> str | None:
        async with request.write() as tx:
            proposal = await self._load(tx, tapped)
            if proposal.state == State.PENDING and await self._approvals.cancel_if_revoked(tx, proposal, tx.now):
                return tr(REVOKED)
            if proposal.state != State.PENDING or proposal.expires_at <= tx.now:
                await self._approvals.close(tx, proposal.id, [State.PENDING], State.EXPIRED, "secretary")
                return await _too_late(tx, tapped)
            try:
                later = await self._accept(tx, proposal, tapped.choice)
            except Failure as failure:
                await audit.record(tx, "owner", proposal.tools, f"refused: {failure.code}", proposal.id)
                note = tr("⚠️ Nothing was done. {reason}", reason=failure.message)
                await self._approvals.revise(tx, proposal, note=note)
                return None
            await self._approvals.approve(tx, proposal, tapped.choice, later)
            if later and later > tx.now:
                await model_updates.add(tx, f"Card {proposal.id}: approved, and waits for its time.")
                await self._approvals.post(tx, proposal.id)
                return tr("Scheduled.")
            # Translators: flashed after a tap, and means “I am doing it”.
            return tr("On it.")

    async def _accept(self, tx: Tx, proposal: Proposal, choice: str) -> datetime | None:
        """Raise if the choice is not allowed any more, and return its time if it is for later."""
        times = [await tool.accept(tx, change, choice) for tool, change in map(self._toolbox.load, proposal.plan)]
        later = max(filter(None, times), default=None)
        if later is None:
            return None
        scheduled = [each for each in await proposals.in_states(tx, State.APPROVED) if each.scheduled]
        if len(scheduled) >= MOST_SCHEDULED:
            # Translators: it counts mails that wait to be sent.
            sentence = ntr(
                "{n} is scheduled already. Cancel it in /pending first.",
                "{n} are scheduled already. Cancel one in /pending first.",
                MOST_SCHEDULED,
            )
            raise Failure(Code.BLOCKED, sentence)
        return later

    async def _on_vary(self, request: Request, tapped: cards.Vary) -> str | None:
        async with request.write() as tx:
            old = await self._load(tx, tapped)
            if old.state != State.PENDING:
                return await _too_late(tx, tapped)
            new = await self._approvals.revise(tx, old, tapped.variant)
            await model_updates.add(tx, f"The owner chose {tapped.variant} on card {old.id}, now {new}.")
            return None

    async def _on_pick(self, request: Request, tapped: cards.PickSteps) -> str | None:
        async with request.write() as tx:
            proposal = await self._load(tx, tapped)
            if proposal.state != State.PENDING or proposal.message is None:
                return await _too_late(tx, tapped)
            await outbox.edit(tx, proposal.message, cards.picker(self._toolbox, proposal, request.zone, tapped))
            return None

    async def _on_leave_out(self, request: Request, tapped: cards.LeaveOut) -> str | None:
        """What is kept becomes a card of its own, with its own fingerprint, and needs its own tap."""
        chains = tallies.chains(tallies.singles(self._toolbox, await proposals.load(self._db.read, tapped.id)))
        kept = [chain for position, chain in enumerate(chains) if position not in tapped.out]
        plan = await self._plan_of(kept, request) if tapped.out else []
        async with request.write() as tx:
            old = await self._load(tx, tapped)
            if old.state != State.PENDING:
                return await _too_late(tx, tapped)
            if not plan:
                await self._approvals.post(tx, old.id, silent=True)
                return None
            note = ntr("You left out {n} step.", "You left out {n} steps.", len(tapped.out))
            new = await self._approvals.propose(tx, old.caller, plan, [old.id], note=note, capped=False, silent=True)
            await proposals.mark_left_out(tx, [each.step for position in tapped.out for each in chains[position]])
            if old.message is not None:
                await outbox.delete(tx, old.message)
            numbers = [position + 1 for position in sorted(tapped.out)]
            await model_updates.add(tx, f"The owner left writes {numbers} out of card {old.id}. The rest is {new}.")
            return None

    async def _plan_of(self, chains: list[list[Single]], request: Request) -> list[Planned]:
        """What a step warns of can depend on the others: without a deletion, a new event may clash after all."""
        context = Context(request.caller, self._db.clock.now(), await self._zone.whereabouts(self._db.read))
        changes = await chains[0][0].tool.together([chain[0].change for chain in chains], context)
        plan = []
        for (first, *followers), change in zip(chains, changes, strict=True):
            plan += [first.tool.planned(change), *(each.step.planned for each in followers)]
        return plan

    async def _on_cancel(self, request: Request, tapped: cards.Cancel) -> str | None:
        async with request.write() as tx:
            if await self._approvals.close(tx, tapped.id, OPEN, State.CANCELLED, "owner"):
                return None
            return await _too_late(tx, tapped)

    async def _on_renew(self, request: Request, tapped: cards.Renew) -> str | None:
        async with request.write() as tx:
            old = await self._load(tx, tapped)
            if old.state != State.EXPIRED:
                return await _too_late(tx, tapped)
            if await self._approvals.cancel_if_revoked(tx, old, tx.now):
                return tr(REVOKED)
            renewed = await self._approvals.revise(tx, old)
            await model_updates.add(tx, f"The owner renewed card {old.id} as {renewed}.")
            return None

    async def _on_check_again(self, request: Request, tapped: cards.CheckAgain) -> str | None:
        async with request.write() as tx:
            return await self._reopen(tx, tapped, StepState.RUNNING)

    async def _on_try_again(self, request: Request, tapped: cards.TryAgain) -> str | None:
        async with request.write() as tx:
            proposal = await proposals.load(tx, tapped.id)
            if await self._approvals.is_revoked(tx, proposal.caller, proposal.created_at):
                return tr(REVOKED)
            return await self._reopen(tx, tapped, StepState.AGAIN)

    async def _reopen(self, tx: Tx, tapped: cards.CardAction, step_state: StepState) -> str | None:
        if not await proposals.reopen(tx, tapped.id, step_state):
            return await _too_late(tx, tapped)
        await self._approvals.redraw(tx, tapped.id)
        await audit.record(tx, "owner", "card", "reopened", tapped.id)
        await scheduler.put(tx, RUN_JOB, tapped.id, tx.now)
        return None

    async def _on_dismiss(self, request: Request, tapped: cards.Dismiss) -> str | None:
        async with request.write() as tx:
            proposal = await proposals.load(tx, tapped.id)
            if proposal.state != State.UNKNOWN or proposal.message is None:
                return await _too_late(tx, tapped)
            card = cards.draw(self._toolbox, proposal, request.zone)
            await outbox.edit(tx, proposal.message, replace(card, buttons=()))
            await proposals.set_message(tx, proposal.id, None)
            return None

    async def _on_show_all(self, request: Request, tapped: cards.ShowAll) -> None:
        async with request.write() as tx:
            proposal = await proposals.load(tx, tapped.id)
            await outbox.send(tx, cards.all_steps(self._toolbox, proposal, request.zone, tapped.start))

    async def _on_undo(self, request: Request, tapped: Undo) -> None:
        plan = [Planned(tool, change) for tool, change in tapped.steps]
        async with request.write() as tx:
            if self._toolbox.can_run(plan):
                await self._approvals.run_at_once(tx, plan, Undo.action, request.message)
            else:
                await outbox.send(tx, tr("This version can no longer undo that, so it stays as it is."))


async def _too_late(tx: Tx, tapped: cards.CardAction) -> str:
    proposal = await proposals.load(tx, tapped.id)
    if proposal.state in _TOO_LATE:
        return tr(_TOO_LATE[proposal.state])
    return tr("That card is closed.")
