"""Looking at cards: /pending for the owner, and the `pending` tool for their callers."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal
from zoneinfo import ZoneInfo

from tools.core.actions import cards, proposals
from tools.core.actions.approvals import OPEN, Approvals
from tools.core.actions.execution import report
from tools.core.actions.proposals import Proposal, State
from tools.core.actions.toolbox import Toolbox
from tools.core.errors import Code, Failure, bad_call
from tools.core.feature import Command, Feature, OnTap, Request
from tools.core.outbox.message import Message, bold, in_rows, lines
from tools.core.privacy.provenance import Withheld
from tools.core.storage.db import Database, Reader
from tools.core.text.clean import clip, outside, quoted
from tools.core.text.i18n import deferred, tr
from tools.core.time.times import iso, show_brief
from tools.core.tool import Arguments, Context, Json, ReadTool, Result

LISTED = 40
# Telegram takes 100 buttons on a message.
MOST_SHOWN = 96
_ADDRESS = re.compile(r"[^\s,]+@[^\s,]*[^\s,.]")
_WAITING_FOR = {
    State.PENDING: deferred("waits for your tap"),
    State.APPROVED: deferred("approved, still trying"),
    State.RUNNING: deferred("under way"),
    State.UNKNOWN: deferred("outcome unknown"),
}


class ShowCard(cards.CardAction):
    action = "card.show"


class PendingArguments(Arguments):
    action: Literal["list", "show", "cancel"] = "list"
    id: str | None = None


class Pending(ReadTool[PendingArguments]):
    """Showing or cancelling a card can only ever prevent a write, so neither needs a tap or a key."""

    name = "pending"
    description = (
        "Your cards and scheduled mail: list them with their outcomes, show one to the owner again, or cancel one."
    )
    arguments = PendingArguments
    scope = None

    def __init__(self, db: Database, toolbox: Toolbox, approvals: Approvals, withheld: Withheld) -> None:
        self._db = db
        self._toolbox = toolbox
        self._approvals = approvals
        self._withheld = withheld

    def feature(self) -> Feature:
        command = Command("pending", "Cards that wait for you, and scheduled mail", self._on_command)
        return Feature(tools=[self], commands=[command], actions=[OnTap(ShowCard, self._on_show)], status=self._status)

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
            if arguments.action == "cancel":
                closed = await self._approvals.close(tx, proposal.id, OPEN, State.CANCELLED, context.caller.name)
                if not closed and proposal.state != State.CANCELLED:
                    raise Failure(Code.VERSION_CONFLICT, f"That card is already {proposal.state}.")
            elif proposal.state in _WAITING_FOR and context.caller.rights.posts_to_chat:
                await self._approvals.post(tx, proposal.id)
            result = await self._result(tx, [await proposals.load(tx, proposal.id)], context)
            return replace(result, shown=arguments.action == "cancel" or proposal.state in _WAITING_FOR)

    async def _result(self, db: Reader, listed: Sequence[Proposal], context: Context) -> Result:
        items = []
        told_of = []
        for proposal in listed:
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
        summary = clip(cards.summary(self._toolbox, proposal, zone), 300)
        if cards.draw(self._toolbox, proposal, zone).outside:
            return outside(summary)
        return quoted(summary)

    async def _waiting(self, db: Reader) -> list[Proposal]:
        return [each for each in await proposals.in_states(db, *_WAITING_FOR) if each.message is not None]

    async def _on_command(self, request: Request) -> None:
        async with request.write() as tx:
            await self._approvals.cancel_retired(tx)
            waiting = await self._waiting(tx)
            if not waiting:
                await request.show(tx, "Nothing is waiting for you.")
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
        return Message(lines(bold("Pending"), *rows), in_rows(buttons, 4), items, outside=True)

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
