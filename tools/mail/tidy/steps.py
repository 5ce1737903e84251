"""From mails to the steps that tidy them: one for each mailbox that has a mail, with its own outcome and way back."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from tools.core.errors import Code, Failure, invalid
from tools.core.storage.db import Database, Reader
from tools.core.text.i18n import all_of, tr
from tools.mail import store
from tools.mail.mirror.mirrors import Mirror, Mirrors, as_one
from tools.mail.provider import TidyAction, Tidying
from tools.mail.read import views
from tools.mail.store import Mail
from tools.mail.tidy.change import Caution, Tidy
from tools.mail.triage import unanswered
from tools.mail.triage.rules import MailKind, is_machine
from tools.mail.write import access
from tools.mail.write.access import MailAccess


@dataclass
class Plan:
    steps: list[Tidy] = field(default_factory=list)
    # Why, for each mail that gets no step.
    refusals: list[Failure] = field(default_factory=list)


async def step_for(db: Reader, mirror: Mirror, mail: Mail, action: TidyAction, label: str | None) -> Tidy:
    """For this one copy, whatever the access level is now."""
    ref = await mirror.account.places.ref_of(db, mail.key)
    if ref is None:
        raise _not_in_the_mailbox()
    if mail.own and action == TidyAction.SPAM:
        raise invalid(tr("A mail that you sent cannot be moved to spam."))
    return Tidy(
        account=mail.account,
        mail=mail.id,
        title=views.title(mail),
        tidying=Tidying(ref, action, label, mail.head.message_id),
        files=bool(label) and mirror.account.mailbox.labels_are_folders,
        sender=mail.head.sender.address,
        sender_name=views.short(mail.blanked().head.sender),
    )


class Planner:
    def __init__(self, db: Database, mirrors: Mirrors) -> None:
        self._db = db
        self._mirrors = mirrors

    async def plan(
        self, mails: Sequence[Mail], action: TidyAction, label: str | None, mailboxes: Collection[str] | None
    ) -> Plan:
        """`mailboxes` confines it to some addresses. Each mailbox's steps are in a row, to be written together."""
        writable = await self._writable()
        owed = set()
        if any(mail.kind == MailKind.NEEDS_REPLY for mail in mails):
            owed = {mail.id for mail in await unanswered.owed(self._db.read, self._db.clock.now())}
        plan = Plan()
        for mail in mails:
            copies = await store.with_copies(self._db.read, mail) if mail.among_several else [mail]
            copies = [copy for copy in copies if mailboxes is None or copy.account in mailboxes]
            try:
                steps = await self._steps(mail, copies, action, label, writable)
            except Failure as failure:
                plan.refusals.append(failure)
            else:
                plan.steps += [step.model_copy(update={"caution": _caution(mail, owed)}) for step in steps]
        accounts = list(dict.fromkeys(step.account for step in plan.steps))
        plan.steps.sort(key=lambda step: accounts.index(step.account))
        return plan

    async def _writable(self) -> dict[str, Mirror | Failure]:
        """By address, each mailbox or why it cannot be tidied."""
        db = self._db.read
        found: dict[str, Mirror | Failure] = {}
        for mirror in self._mirrors:
            if address := await mirror.account.address(db):
                try:
                    await access.require(db, mirror.account, MailAccess.DRAFTS)
                    found[address] = mirror
                except Failure as failure:
                    found[address] = failure
        return found

    async def _steps(
        self,
        mail: Mail,
        copies: Sequence[Mail],
        action: TidyAction,
        label: str | None,
        writable: dict[str, Mirror | Failure],
    ) -> list[Tidy]:
        """They name any mailbox in which it must stay as it is."""
        steps = []
        refused = {}
        for copy in copies:
            mirror = writable.get(copy.account) or _not_in_the_mailbox()
            if isinstance(mirror, Failure):
                refused[copy.account] = mirror
                continue
            try:
                step = await step_for(self._db.read, mirror, copy, action, label)
            except Failure as failure:
                refused[copy.account] = failure
                continue
            title = views.title(mail)
            if copy.among_several:
                title += f" · {copy.account}"
            steps.append(step.model_copy(update={"title": title, "copy_of": mail.id if copy is not mail else None}))
        if not steps:
            raise as_one(refused.values())
        if refused:
            title = tr("{title} (not its copy in {mailboxes})", title=steps[0].title, mailboxes=all_of(list(refused)))
            note = tr("Copies in {mailboxes} stay as they are.", mailboxes=all_of(list(refused)))
            steps[0] = steps[0].model_copy(update={"title": title, "left_out": (note,)})
        return steps


async def hidden_among(db: Reader, mails: Sequence[Mail]) -> set[str]:
    """The ids of those that no model may read."""
    sql = "SELECT id FROM readable_mail WHERE key IN (SELECT value FROM json_each(?))"
    readable = {mail_id for (mail_id,) in await db.all(sql, json.dumps([mail.key for mail in mails]))}
    return {mail.id for mail in mails} - readable


def _not_in_the_mailbox() -> Failure:
    return Failure(Code.NOT_FOUND, tr("That mail is not in the mailbox, so it cannot be tidied."))


def _caution(mail: Mail, owed: Collection[str]) -> Caution | None:
    head = mail.head
    if mail.own:
        return Caution.OWN
    if mail.id in owed:
        return Caution.UNANSWERED
    if head.bounce:
        return Caution.BOUNCE
    if mail.deadline:
        return Caution.DEADLINE
    if mail.kind == MailKind.IMPORTANT or mail.invites:
        return Caution.IMPORTANT
    if head.bulk and mail.kind == MailKind.BULK:
        return None
    is_by_a_program = head.bulk or head.automatic or is_machine(head.sender.address) or mail.kind == MailKind.BULK
    if mail.known or not is_by_a_program:
        return Caution.PERSON
    return None
