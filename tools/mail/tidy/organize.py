"""The tool that tidies mail, by ids or by a search, and the owner's own buttons that do the same."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from tools.core.actions import model_updates, proposals
from tools.core.actions.approvals import Approvals
from tools.core.actions.bulk import Bulk, Stage
from tools.core.actions.proposals import Proposal, State
from tools.core.errors import Failure, invalid
from tools.core.feature import OnTap, Request
from tools.core.outbox.message import Button, Text, lines, plain
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.i18n import deferred, ntr, tr
from tools.core.tool import Change, Choice, Context, Outcome, Planned, WriteTool
from tools.mail import store
from tools.mail.mirror.mirrors import Mirrors
from tools.mail.provider import TidyAction
from tools.mail.read.buttons import NotSpam
from tools.mail.store import Audience, Mail, Verdict
from tools.mail.tidy import views
from tools.mail.tidy.arguments import SNOOZE, OrganizeArguments
from tools.mail.tidy.change import Tidy
from tools.mail.tidy.selection import Selection, Selector
from tools.mail.tidy.steps import Planner, hidden_among
from tools.mail.tidy.writer import Offer, Writer
from tools.mail.write import access, addresses
from tools.mail.write.access import MailAccess


class MailOrganize(Bulk[OrganizeArguments, Tidy]):
    name = "mail_organize"
    description = (
        "Tidy ids, or all that search (mail_search's filters) finds: do not search first. Newsletters are kind bulk."
        " snooze needs until."
    )
    arguments = OrganizeArguments
    change = Tidy
    scope = "mail:write"
    not_done = deferred("I did not tidy the mail.")
    group = "tidying"

    def __init__(
        self,
        db: Database,
        mirrors: Mirrors,
        selector: Selector,
        snoozing: WriteTool[OrganizeArguments, Any],
        approvals: Approvals,
        offer: Offer,
    ) -> None:
        self._db = db
        self._mirrors = mirrors
        self._snoozing = snoozing
        self._selector = selector
        self._approvals = approvals
        self._planner = Planner(db, mirrors)
        self._writer = Writer(db, mirrors, self.planned, offer)
        self.actions: list[OnTap[Any]] = [
            OnTap(NotSpam, self._on_not_spam),
            OnTap(views.SpareExceptions, self._on_spare),
        ]

    def served_by(self, arguments: OrganizeArguments) -> WriteTool[OrganizeArguments, Any]:
        if arguments.action == SNOOZE:
            return self._snoozing
        return self

    async def plan(self, arguments: OrganizeArguments, context: Context) -> Tidy:
        await access.require_any(self._db.read, self._mirrors, context.caller)
        action = TidyAction(arguments.action)
        label = label_for(arguments.label, is_needed=action == TidyAction.LABEL)
        selection = await self._selector.select(arguments, context)
        plan = await self._planner.plan(selection.mails, action, label or None, context.caller.mailboxes)
        if plan.refusals and (arguments.ids or not plan.steps):
            raise plan.refusals[0]
        steps = list({step.mail: step for step in plan.steps}.values())
        if arguments.search is not None:
            steps = _as_found(steps, selection, plan.refusals)
        return steps[0].model_copy(update={"others": tuple(steps[1:])})

    async def plan_for_owner(self, mails: Sequence[Mail], action: TidyAction) -> list[Planned]:
        """For the owner's own button. It takes any mail, and names no hidden one: a receipt can reach a model."""
        plan = await self._planner.plan(mails, action, None, None)
        if plan.refusals:
            raise plan.refusals[0]
        hidden = await hidden_among(self._db.read, mails)
        unnamed = {"title": tr("the mail that you opened"), "sender_name": "", "caution": None}
        return [
            self.planned(step.model_copy(update=unnamed) if step.original in hidden else step) for step in plan.steps
        ]

    async def open_card(self, tx: Tx, card: str) -> tuple[Proposal, list[Tidy]]:
        """A card of tidying alone that still waits for its tap, and its steps."""
        proposal = await proposals.load(tx, card)
        if proposal.state != State.PENDING:
            raise invalid(tr("That card is closed."))
        return proposal, [Tidy.model_validate(step.change) for step in proposal.plan]

    async def vary(self, tx: Tx, old: Proposal, plan: Sequence[Planned]) -> None:
        new = await self._approvals.propose(tx, old.caller, plan, [old.id], capped=False)
        await model_updates.add(tx, f"The owner changed card {old.id}, now {new}.")

    async def _on_spare(self, request: Request, tapped: views.SpareExceptions) -> None:
        async with request.write() as tx:
            proposal, changes = await self.open_card(tx, tapped.id)
            *kept, last = [change for change in changes if change.caution is None]
            left_out = dict.fromkeys(sentence for change in changes for sentence in change.left_out)
            kept.append(last.model_copy(update={"left_out": tuple(left_out)}))
            await self.vary(tx, proposal, [self.planned(change) for change in kept])

    async def _on_not_spam(self, request: Request, tapped: NotSpam) -> None:
        plan = await self.plan_for_owner([await store.load(self._db.read, Audience.OWNER, tapped.id)], TidyAction.INBOX)
        async with request.write() as tx:
            await self._approvals.run_at_once(tx, plan, "not_spam")

    def steps(self, change: Tidy) -> list[Planned]:
        return [self.planned(each) for each in (change.model_copy(update={"others": ()}), *change.others)]

    def summary(self, change: Tidy, zone: ZoneInfo) -> str:
        if change.is_unchecked:
            change = change.model_copy(update={"title": tr("a mail that is not checked yet")})
        return plain(change.line(change.wording.planned))

    def card(self, change: Tidy, zone: ZoneInfo) -> Text:
        return lines(change.line(change.wording.planned), *change.left_out)

    def headline(self, changes: Sequence[Tidy], stage: Stage) -> str:
        return views.headline(changes, stage)

    def breakdown(self, changes: Sequence[Tidy]) -> Text:
        return views.breakdown(changes)

    def other_ways(self, card: str, changes: Sequence[Tidy]) -> list[Button]:
        return views.other_ways(card, changes)

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        steps = [each for each in changes if isinstance(each, Tidy)]
        verbs = {each.words(each.wording.planned) for each in steps}
        if len(steps) < len(changes):
            return [Choice("tidy", tr("Do it now and always"))]
        if len(verbs) > 1:
            return [Choice("tidy", tr("Do all ({number})", number=len(steps)))]
        number = len(views.distinct(steps))
        return [Choice("tidy", f"{verbs.pop()} ({number})" if number > 1 else verbs.pop())]

    def is_destructive(self, change: Tidy) -> bool:
        return change.tidying.action in (TidyAction.TRASH, TidyAction.SPAM)

    def is_private(self, change: Tidy) -> bool:
        return change.is_found

    def shows_outside_text(self, change: Tidy) -> bool:
        return True

    def sources(self, change: Tidy) -> Sequence[str]:
        return [change.mail]

    async def accept(self, db: Reader, change: Tidy, choice: str) -> datetime | None:
        await access.require_at(db, self._mirrors, change.account, MailAccess.DRAFTS)
        return None

    def batch_size(self, changes: Sequence[Tidy]) -> int:
        mails = set()
        for change in changes:
            if change.account != changes[0].account or change.mail in mails:
                break
            mails.add(change.mail)
        return len(mails)

    async def apply_all(self, changes: Sequence[Tidy]) -> Sequence[Outcome | Failure]:
        return await self._writer.apply(changes)

    async def look_up_all(self, changes: Sequence[Tidy]) -> Sequence[Outcome | Failure | None]:
        return await self._writer.look_up(changes)


def label_for(given: str, *, is_needed: bool) -> str:
    label = addresses.header_text(given, "label")
    if not is_needed:
        return ""
    if not label:
        raise invalid(tr("I need to know which label."), hint="Give the label.")
    return label


def _as_found(steps: Sequence[Tidy], selection: Selection, refusals: Sequence[Failure]) -> list[Tidy]:
    """The last says what the search left out."""
    left_out = list(selection.left_out)
    for reason, number in Counter(refusal.message for refusal in refusals).items():
        left_out.append(
            ntr("{n} mail is left out. {reason}", "{n} mails are left out. {reason}", number, reason=reason)
        )
    unchecked = {mail.id for mail in selection.mails if mail.verdict == Verdict.UNCHECKED}
    found = [step.model_copy(update={"is_found": True, "is_unchecked": step.original in unchecked}) for step in steps]
    found[-1] = found[-1].model_copy(update={"left_out": (*found[-1].left_out, *left_out)})
    return found
