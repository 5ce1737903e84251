"""Cards as open items: never tapped, not done, or of unknown outcome."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from tools.core.actions import cards, proposals, tallies
from tools.core.actions.approvals import Approvals
from tools.core.actions.bulk import MOST_LISTED, Bulk
from tools.core.actions.proposals import Proposal, State
from tools.core.actions.toolbox import Toolbox
from tools.core.caller import FROM_MAIL, door_token_name
from tools.core.open_items.item import ItemKind, ItemSource, Look, OpenItem, Standing
from tools.core.privacy.provenance import Withheld
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.clean import one_line
from tools.core.text.i18n import deferred, tr

# As long as its message is kept.
LISTED_FOR = timedelta(days=90)


class ShowCard(cards.CardAction):
    action = "card.show"


async def waiting(db: Reader, toolbox: Toolbox, now: datetime, zone: ZoneInfo) -> list[Proposal]:
    """All cards that are not closed, scheduled ones too."""
    found = []
    for proposal in await proposals.unfinished(db, now - LISTED_FOR):
        if proposal.state == State.EXPIRED and _is_past(toolbox, proposal, now, zone):
            continue
        if proposal.state == State.FAILED and not await _is_still_owed(db, toolbox, proposal, zone):
            continue
        found.append(proposal)
    return found


def _times(toolbox: Toolbox, proposal: Proposal, zone: ZoneInfo) -> list[datetime | None]:
    return [tool.time_of(change, zone) for tool, change in map(toolbox.load, proposal.plan)]


def _is_past(toolbox: Toolbox, proposal: Proposal, now: datetime, zone: ZoneInfo) -> bool:
    """A card for what was past already when it was made, such as a record of yesterday, has no time."""
    return all(time and proposal.created_at < time <= now for time in _times(toolbox, proposal, zone))


async def _is_still_owed(db: Reader, toolbox: Toolbox, failed: Proposal, zone: ZoneInfo) -> bool:
    if not any(tool.must_arrive for tool, _ in map(toolbox.load, failed.plan)):
        return False
    summary = cards.summary(toolbox, failed, zone)
    return all(
        cards.summary(toolbox, done, zone) != summary for done in await proposals.done_since(db, failed.created_at)
    )


class CardItems:
    def __init__(self, db: Database, toolbox: Toolbox, approvals: Approvals, withheld: Withheld) -> None:
        self._db = db
        self._toolbox = toolbox
        self._approvals = approvals
        self._withheld = withheld
        # Translators: it follows “I could not look at:”. A card is a message that asks for approval.
        self.source = ItemSource("cards", deferred("cards"), self._list, self._set_dropped)

    async def _list(self, look: Look) -> list[OpenItem]:
        items = []
        for proposal in await waiting(self._db.read, self._toolbox, look.now, look.zone):
            is_under_way = proposal.state in (State.APPROVED, State.RUNNING)
            is_past = proposal.state == State.PENDING and _is_past(self._toolbox, proposal, look.now, look.zone)
            if is_under_way or is_past or (look.for_model and await self._is_hidden(proposal)):
                continue
            with look.in_its_language():
                items.append(self._item(proposal, look))
        return items

    async def _is_hidden(self, proposal: Proposal) -> bool:
        db = self._db.read
        allowed = [await tool.may_tell_model(db) for tool, _ in map(self._toolbox.load, proposal.plan)]
        return not all(allowed) or await self._withheld.any_of(db, cards.sources(self._toolbox, proposal))

    def _item(self, proposal: Proposal, look: Look) -> OpenItem:
        tool, change = self._toolbox.load(proposal.plan[0])
        first, *others = tallies.sections(tallies.singles(self._toolbox, proposal))
        summary = one_line(first.summary(look.zone), 110)
        if others:
            # Translators: {first} is a card's first step, and {number} counts its other steps.
            summary = tr("{first}, and {number} more", first=summary, number=len(others))
        name = tool.name_of(change, look.zone)
        if isinstance(tool, Bulk) and len(proposal.plan) > MOST_LISTED:
            name = summary
        kind = ItemKind.CARD
        line = tr("Not tapped: {what}", what=summary)
        if proposal.state == State.UNKNOWN:
            kind = ItemKind.UNKNOWN_OUTCOME
            line = tr("Outcome unknown: {what}", what=summary)
        elif proposal.state == State.FAILED:
            kind = ItemKind.UNDELIVERED
            line = tr("Not done: {what}", what=summary)

        # The owner asked for none of these.
        is_unasked = kind == ItemKind.CARD and (proposal.caller == FROM_MAIL or door_token_name(proposal.caller))
        sources = cards.sources(self._toolbox, proposal)
        groups = []
        if is_unasked:
            groups = sources or [proposal.caller]
        return OpenItem(
            id=proposal.id,
            kind=kind,
            name=one_line(name, 20),
            line=line,
            since=proposal.created_at,
            due=min(filter(None, _times(self._toolbox, proposal, look.zone)), default=None),
            standing=Standing.STRANGER if is_unasked else Standing.TRUSTED,
            groups=frozenset(groups),
            people=summary,
            buttons=[ShowCard(id=proposal.id).button(tr("Show card"))],
            sources=sources,
        )

    async def _set_dropped(self, tx: Tx, proposal_id: str, dropped: bool) -> None:
        """A card that has not run is cancelled, and comes back as expired. Any other only loses its message."""
        if not dropped:
            await proposals.move(tx, proposal_id, [State.CANCELLED], State.EXPIRED)
            await self._approvals.post(tx, proposal_id)
        elif (await proposals.load(tx, proposal_id)).state in (State.UNKNOWN, State.FAILED):
            await proposals.set_message(tx, proposal_id, None)
        else:
            await self._approvals.close(tx, proposal_id, [State.PENDING, State.EXPIRED], State.CANCELLED, "owner")
