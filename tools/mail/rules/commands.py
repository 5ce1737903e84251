"""/rules, and every button that makes, deletes or undoes a rule."""

from typing import Any

from tools.core.actions.approvals import Approvals
from tools.core.feature import Command, OnTap, Request
from tools.core.outbox import outbox
from tools.core.outbox.message import Action, Message, bold, in_rows, lines
from tools.core.storage import audit
from tools.core.storage.db import Database, Tx
from tools.core.text.clean import clip
from tools.core.text.i18n import deferred, ntr, tr
from tools.core.time.zones import OwnerZone
from tools.core.tool import Context, Undo
from tools.mail.rules import offers, report
from tools.mail.rules import store as rule_store
from tools.mail.rules.rule import Rule, RuleAction
from tools.mail.rules.tool import MailRule
from tools.mail.tidy import views
from tools.mail.tidy.organize import MailOrganize
from tools.mail.write.unsubscribe.tool import MailUnsubscribe, UnsubscribeArguments

PAGE = 6


class RulesPage(Action):
    action = "mail.rules"
    start: int = 0


class DeleteRule(RulesPage):
    action = "mail.rule_delete"
    rule: Rule


class RestoreRule(DeleteRule):
    action = "mail.rule_restore"


class RuleCommands:
    def __init__(
        self,
        db: Database,
        approvals: Approvals,
        zone: OwnerZone,
        tool: MailRule,
        organize: MailOrganize,
        unsubscribe: MailUnsubscribe,
    ) -> None:
        self._db = db
        self._approvals = approvals
        self._zone = zone
        self._tool = tool
        self._organize = organize
        self._unsubscribe = unsubscribe
        self.command = Command("rules", deferred("Your mail rules, VIPs and muted senders"), self._on_command)
        self.actions: list[OnTap[Any]] = [
            OnTap(RulesPage, self._on_page),
            OnTap(DeleteRule, self._on_delete),
            OnTap(RestoreRule, self._on_restore),
            OnTap(report.UndoRules, self._on_undo),
            OnTap(views.Always, self._on_always),
            OnTap(offers.AlwaysArchive, self._on_always_archive),
            OnTap(offers.LeaveList, self._on_leave_list),
            OnTap(offers.Decline, self._on_decline),
        ]

    async def _on_command(self, request: Request) -> None:
        await self._on_page(request, RulesPage())

    async def _on_page(self, request: Request, tapped: RulesPage) -> None:
        async with request.write() as tx:
            await request.show(tx, await _listing(tx, tapped.start))

    async def _on_delete(self, request: Request, tapped: DeleteRule) -> None:
        async with request.write() as tx:
            await rule_store.remove(tx, tapped.rule)
            await audit.record(tx, "owner", self._tool.name, "deleted")
            await request.show(tx, await _listing(tx, tapped.start, deleted=tapped.rule))

    async def _on_restore(self, request: Request, tapped: RestoreRule) -> None:
        async with request.write() as tx:
            await rule_store.add(tx, tapped.rule)
            await audit.record(tx, "owner", self._tool.name, "restored")
            await request.show(tx, await _listing(tx, tapped.start))

    async def _on_undo(self, request: Request, tapped: report.UndoRules) -> str | None:
        async with request.write() as tx:
            plan, muted = await report.take_back(tx, tapped.acts)
            if muted:
                await rule_store.unmute(tx, muted)
                await outbox.send(tx, Message(ntr("Unmuted {n} mail.", "Unmuted {n} mails.", len(muted)), receipt=True))
            if plan:
                await self._approvals.run_at_once(tx, plan, Undo.action)
        if plan or muted:
            return tr("The rules themselves stay. /rules deletes one.")
        return tr("Already done.")

    async def _on_always(self, request: Request, tapped: views.Always) -> str | None:
        async with request.write() as tx:
            proposal, changes = await self._organize.open_card(tx, tapped.id)
            tidying = changes[0].tidying
            rules = []
            for sender in views.usual_senders(changes):
                rule = Rule(action=RuleAction(tidying.action), sender=sender, label=tidying.label or "")
                if not await rule_store.has(tx, rule):
                    rules.append(rule)
            if not rules:
                return tr("Those rules are in /rules already.")
            await rule_store.require_room(tx, len(rules))
            await self._organize.vary(
                tx, proposal, [*proposal.plan, self._tool.planned(await self._tool.adding(tx, rules))]
            )
        return None

    async def _on_always_archive(self, request: Request, tapped: offers.AlwaysArchive) -> None:
        change = await self._tool.adding(self._db.read, [Rule(action=RuleAction.ARCHIVE, sender=tapped.sender)])
        async with request.write() as tx:
            await self._approvals.run_at_once(tx, [self._tool.planned(change)], "rule", request.message)

    async def _on_leave_list(self, request: Request, tapped: offers.LeaveList) -> None:
        """Its card says how, and to which host."""
        context = Context(request.caller, self._db.clock.now(), await self._zone.whereabouts(self._db.read))
        change = await self._unsubscribe.plan(UnsubscribeArguments(id=tapped.id), context)
        async with request.write() as tx:
            await self._approvals.propose(tx, request.caller.name, self._unsubscribe.steps(change))

    async def _on_decline(self, request: Request, tapped: offers.Decline) -> None:
        await request.reply(tr("I will not ask about that sender again."))


async def _listing(tx: Tx, start: int, deleted: Rule | None = None) -> Message:
    rules = [*await rule_store.standing(tx), *await rule_store.marks(tx)]
    if start >= len(rules):
        start = 0
    rows = []
    buttons = []
    for number, rule in enumerate(rules[start : start + PAGE], start + 1):
        rows.append(f"{number}. {await _row(tx, rule)}")
        name = clip(rule.sender or rule.subject or tr("thread"), 18)
        # Translators: {number} is the rule's place in a list.
        label = tr("Delete {number}: {name}", number=number, name=name)
        buttons.append(DeleteRule(start=start, rule=rule).button(label))

    last_row = []
    if start:
        last_row.append(RulesPage(start=start - PAGE).button(tr("‹ Back")))
    if (more := len(rules) - start - PAGE) > 0:
        last_row.append(RulesPage(start=start + PAGE).button(tr("{number} more ›", number=more)))
    text = lines(bold(tr("Mail rules")), *rows)
    if not rules:
        text = lines(tr("You have no mail rules. Ask for one in words, like “always archive the shop's mail”."))
    # One Undo at a time: for the rule just deleted, or else for what no digest has told of yet.
    if deleted:
        text = lines(text, tr("Deleted: {rule}", rule=await _row(tx, deleted)), between="\n\n")
        last_row.append(RestoreRule(start=start, rule=deleted).button(tr("Undo"), once=True))
    elif line := await report.line(tx, await report.untold(tx)):
        text = lines(text, line.text, between="\n\n")
        last_row += line.buttons
    return Message(text, [*in_rows(buttons, 2), last_row], private=True)


async def _row(tx: Tx, rule: Rule) -> str:
    if not rule.is_mark:
        return await rule_store.sentence(tx, rule)
    if rule.action == RuleAction.VIP:
        return tr("⭐ VIP: {address}", address=rule.sender)
    return tr("🔇 Muted: {address}", address=rule.sender)
