"""Running the rules on new mail, once it is checked."""

import json
from collections.abc import Callable, Collection, Sequence

from tools.core.actions.approvals import Approvals
from tools.core.actions.bulk import LARGEST_BATCH
from tools.core.errors import Failure
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.storage.db import Database, Reader, Tx
from tools.core.time.zones import OwnerZone
from tools.core.tool import Planned
from tools.mail import identities, notices, store
from tools.mail.content.history import above_quotation
from tools.mail.mirror.mirrors import Mirrors
from tools.mail.provider import Folder, TidyAction
from tools.mail.rules import report
from tools.mail.rules import store as rule_store
from tools.mail.rules.rule import Rule, RuleAction, names_any
from tools.mail.store import Audience, Mail
from tools.mail.tidy.change import Tidy
from tools.mail.tidy.steps import hidden_among, step_for
from tools.mail.triage.rules import MailKind
from tools.people.owner import NAME, OwnAddresses

# It repeats the condition of the index `mail_rules_due`.
_DUE = "rules_due AND may_notify AND +verdict != 'unchecked'"


class Runner:
    def __init__(
        self, db: Database, mirrors: Mirrors, approvals: Approvals, zone: OwnerZone, planned: Callable[[Tidy], Planned]
    ) -> None:
        self._db = db
        self._mirrors = mirrors
        self._approvals = approvals
        self._zone = zone
        self._planned = planned
        self.job = JobKind(store.RULES_JOB, self._on_job)

    async def _on_job(self, job: Job) -> None:
        """A mail is noted as seen in the transaction that approves its steps, so no rule acts on it twice."""
        async with self._db.write() as tx:
            due = await store.select_heads(tx, Audience.OWNER, f"{_DUE} ORDER BY key LIMIT ?", LARGEST_BATCH)
            if not due:
                return
            seen = json.dumps([mail.key for mail in due])
            await tx.run("UPDATE mail SET rules_due = 0 WHERE key IN (SELECT value FROM json_each(?))", seen)
            mails = [mail.blanked() for mail in due if mail.folder == Folder.INBOX and not mail.own]
            await self._run(tx, await rule_store.standing(tx), mails)
            if len(due) == LARGEST_BATCH:
                await scheduler.put(tx, store.RULES_JOB, "", tx.now)

    async def _run(self, tx: Tx, rules: Sequence[Rule], mails: Sequence[Mail]) -> None:
        for rule in rules:
            if rule.action == RuleAction.VIP:
                await self._raise(tx, await rule_store.matches(tx, rule, mails))

        hidden = await hidden_among(tx, mails)
        readable = [mail for mail in mails if mail.id not in hidden]
        protected = await rule_store.protected_among(tx, [mail.key for mail in readable])
        steps = []
        for rule in sorted(rules, key=lambda rule: list(RuleAction).index(rule.action)):
            if rule.action == RuleAction.MUTE:
                matches = await rule_store.matches(tx, rule, readable)
                await _mute(tx, rule, [mail for mail in matches if mail.key not in protected])
            elif rule.writes:
                steps += await self._steps(tx, rule, await rule_store.matches(tx, rule, readable), protected)
        if steps:
            plan = [self._planned(step) for step in sorted(dict.fromkeys(steps), key=lambda step: step.account)]
            await report.note_proposal(tx, await self._approvals.run_by_rule(tx, plan))

    async def _raise(self, tx: Tx, mails: Sequence[Mail]) -> None:
        if keys := [mail.key for mail in mails]:
            await rule_store.note_ruled(tx, keys, RuleAction.VIP)
            await notices.push(tx, keys, [], await self._zone.get(tx), raised=keys)

    async def _steps(self, tx: Tx, rule: Rule, mails: Sequence[Mail], protected: Collection[int]) -> list[Tidy]:
        """The access level is checked when they run, so that the digest tells of a refusal."""
        steps = []
        for mail in mails:
            try:
                mirror = await self._mirrors.at(tx, mail.account)
                step = await step_for(tx, mirror, mail, TidyAction(rule.action), rule.label or None)
            except Failure:
                continue  # It has left the mailbox.
            hides = rule.action != RuleAction.LABEL or step.files
            if hides and mail.key in protected:
                continue
            if hides:
                await rule_store.note_ruled(tx, [mail.key], rule.action)
            steps.append(step.model_copy(update={"is_found": True}))
        return steps


async def _mute(tx: Tx, rule: Rule, mails: Sequence[Mail]) -> None:
    for mail in mails:
        if mail.kind != MailKind.BULK and not (rule.thread and await _names_the_owner(tx, mail)):
            await rule_store.note_ruled(tx, [mail.key], RuleAction.MUTE)
            await report.note_muted(tx, mail.id)


async def _names_the_owner(db: Reader, mail: Mail) -> bool:
    letter = (await store.load(db, Audience.MODEL, mail.id)).letter
    return names_any(above_quotation(letter.text, mail.head.subject), await owners_names(db, mail))


async def owners_names(db: Reader, mail: Mail) -> list[str]:
    """Each word of the owner's name: as set, as their mailboxes have it, and as this mail is addressed."""
    own = OwnAddresses(await identities.own_addresses(db))
    names = [await NAME.get(db), *(each.identity.name for each in await identities.senders(db))]
    names += [person.safe_name for person in (mail.head.sender, *mail.head.to, *mail.head.cc) if person.address in own]
    words = (word.strip(",.") for name in names for word in name.split() if not word.endswith("."))
    return list(dict.fromkeys(word for word in words if len(word) > 1))
