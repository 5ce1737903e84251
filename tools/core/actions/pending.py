"""Looking at cards: /pending for the owner, and the `pending` tool for their callers."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal
from zoneinfo import ZoneInfo

from tools.core.actions import card_items, cards, proposals
from tools.core.actions.approvals import NOT_RUN, Approvals
from tools.core.actions.card_items import CardItems, ShowCard
from tools.core.actions.execution import report, reports
from tools.core.actions.proposals import Proposal, State
from tools.core.actions.toolbox import Toolbox
from tools.core.caller import Caller
from tools.core.errors import Code, Failure, bad_call
from tools.core.feature import Command, Feature, OnTap, Request
from tools.core.outbox import outbox
from tools.core.outbox.message import Message, bold, in_rows, lines
from tools.core.privacy.provenance import Withheld
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.clean import clip, quoted, retold
from tools.core.text.i18n import deferred, in_english, tr
from tools.core.time.times import iso, show_brief
from tools.core.time.zones import OwnerZone
from tools.core.tool import Context, FinalArguments, Json, ReadTool, Result

LISTED = 40
# Telegram takes 100 buttons on a message.
MOST_SHOWN = 96
_ADDRESS = re.compile(r"[^\s,]+@[^\s,]*[^\s,.]")
_WAITING_FOR = {
    # Translators: this and the next five are a card's state, shown in brackets after its summary.
    State.PENDING: deferred("waits for your tap"),
    State.APPROVED: deferred("approved, still trying"),
    State.RUNNING: deferred("under way"),
    State.UNKNOWN: deferred("outcome unknown"),
    State.EXPIRED: deferred("expired without a tap"),
    State.FAILED: deferred("not done"),
}


class PendingArguments(FinalArguments):
    action: Literal["list", "show", "cancel"] = "list"
    id: str | None = None


class Pending(ReadTool[PendingArguments]):
    """Showing or cancelling a card can only ever prevent a write, so neither needs a key."""

    name = "pending"
    description = "List, show again or cancel your cards and scheduled mail."
    arguments = PendingArguments
    scope = None

    def __init__(
        self, db: Database, toolbox: Toolbox, approvals: Approvals, withheld: Withheld, zone: OwnerZone
    ) -> None:
        self._zone = zone
        self._db = db
        self._toolbox = toolbox
        self._approvals = approvals
        self._withheld = withheld

    def feature(self) -> Feature:
        command = Command("pending", deferred("Cards that wait for you, and scheduled mail"), self._on_command)
        return Feature(
            tools=[self],
            commands=[command],
            actions=[OnTap(ShowCard, self._on_show)],
            open_items=CardItems(self._db, self._toolbox, self._approvals, self._withheld).source,
            status=self._status,
        )

    async def read(self, arguments: PendingArguments, context: Context) -> Result:
        if arguments.action == "list":
            found = await proposals.newest_of(self._db.read, context.caller.name, LISTED + 1)
            cut = {"truncated": "Older closed cards are left out."} if len(found) > LISTED else {}
            return replace(await self._result(self._db.read, found[:LISTED], context), more=cut)
        if arguments.id is None:
            raise bad_call("id is needed to show or cancel a card.")
        async with self._db.write() as tx:
            proposal = await proposals.latest(tx, arguments.id)
            if proposal is None or proposal.caller != context.caller.name:
                raise Failure(Code.NOT_FOUND, "There is no such card.")
            if arguments.action == "cancel" and proposal.state == State.APPROVED and context.caller.may_be_swayed:
                await self._approvals.post(tx, proposal.id, tr("Shall I cancel this? It stands unless you tap Cancel."))
                return Result([], more={"status": "awaiting_owner", "proposal_id": proposal.id}, shown=True)
            if arguments.action == "cancel":
                await self._cancel(tx, proposal, context.caller)
            elif proposal.state in _WAITING_FOR and context.caller.rights.posts_to_chat:
                await self._approvals.post(tx, proposal.id)
            result = await self._result(tx, [await proposals.load(tx, proposal.id)], context)
            return replace(result, shown=arguments.action == "cancel" or proposal.state in _WAITING_FOR)

    async def _cancel(self, tx: Tx, proposal: Proposal, caller: Caller) -> None:
        closed = await self._approvals.close(tx, proposal.id, NOT_RUN, State.CANCELLED, caller.name)
        if not closed and proposal.state != State.CANCELLED:
            raise Failure(Code.VERSION_CONFLICT, f"That card is already {proposal.state}.")
        if proposal.state == State.APPROVED:
            # Its card may be far up the chat, and an edit makes no sound.
            summary = cards.summary(self._toolbox, proposal, await self._zone.get(tx))
            text = lines(bold(tr("Cancelled, though you had approved it")), summary)
            items = [proposal.id, *cards.sources(self._toolbox, proposal)]
            await outbox.send(tx, Message(text, items=items, receipt=True, outside=True))

    async def _result(self, db: Reader, listed: Sequence[Proposal], context: Context) -> Result:
        items = []
        told_of = []
        for proposal in listed:
            if context.caller.rights.sees_cards:
                steps = reports(proposal.steps)
            else:
                steps = [report(step) for step in proposal.steps]
            item: Json = {"id": proposal.id, "status": proposal.state, "steps": steps}
            if proposal.is_scheduled and proposal.run_at:
                item["scheduled_for"] = iso(proposal.run_at, context.zone)
            made_from = cards.sources(self._toolbox, proposal)
            if not context.caller.rights.sees_cards:
                _hide_addresses(steps)
            elif not await self._withheld.any_of(db, made_from):
                item["summary"] = self._fenced_summary(proposal, context.zone)
                told_of += made_from
            items.append(item)
        return Result(items, sources=told_of)

    def _fenced_summary(self, proposal: Proposal, zone: ZoneInfo) -> str:
        with in_english():
            summary = clip(cards.summary(self._toolbox, proposal, zone), 300)
        if cards.draw(self._toolbox, proposal, zone).outside:
            return retold(summary)
        return quoted(summary)

    async def _waiting(self, db: Reader) -> list[Proposal]:
        return await card_items.waiting(db, self._toolbox, self._db.clock.now(), await self._zone.get(db))

    async def _on_command(self, request: Request) -> None:
        async with request.write() as tx:
            await self._approvals.cancel_retired(tx)
            waiting = await self._waiting(tx)
            if not waiting:
                await request.show(tx, tr("Nothing is waiting for a tap. /open shows all else."))
            elif len(waiting) == 1:
                await self._approvals.post(tx, waiting[0].id)
            else:
                await request.show(tx, self._listing(waiting[-MOST_SHOWN:], request))

    def _listing(self, waiting: list[Proposal], request: Request) -> Message:
        rows = [
            f"{n}. {clip(cards.summary(self._toolbox, p, request.zone), 200)} ({_waiting_for(p, request.zone)})"
            for n, p in enumerate(waiting, 1)
        ]
        buttons = [ShowCard(id=p.id).button(tr("Show {number}", number=n)) for n, p in enumerate(waiting, 1)]
        items = [item for p in waiting for item in (p.id, *cards.sources(self._toolbox, p))]
        return Message(lines(bold(tr("Pending")), *rows), in_rows(buttons, 4), items, outside=True)

    async def _on_show(self, request: Request, tapped: ShowCard) -> str | None:
        async with request.write() as tx:
            proposal = await proposals.load(tx, tapped.id)
            if proposal.state not in _WAITING_FOR:
                return tr("That card is closed.")
            await self._approvals.post(tx, proposal.id)
            return None

    async def _status(self) -> list[str]:
        waiting = await self._waiting(self._db.read)
        if not waiting:
            return []
        return [tr("Cards waiting: {number}, see /pending", number=len(waiting))]


def _hide_addresses(steps: Sequence[dict[str, str]]) -> None:
    for step in steps:
        if "reason" in step:
            step["reason"] = _ADDRESS.sub("an address", step["reason"])


def _waiting_for(proposal: Proposal, zone: ZoneInfo) -> str:
    if proposal.is_scheduled and proposal.run_at:
        return tr("scheduled for {time}", time=show_brief(proposal.run_at, zone))
    return tr(_WAITING_FOR[proposal.state])
