"""The tool that proposes a rule, with its exact condition and what it would have matched."""

from collections.abc import Sequence
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field

from tools.core.errors import bad_call, invalid
from tools.core.mailbox_settings import setting_name
from tools.core.outbox.message import Text, bold, lines
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.clean import one_line
from tools.core.text.i18n import all_of, deferred, ntr, tr
from tools.core.tool import Change, Choice, Context, LocalWrite, Outcome, OwnerText, WriteArguments
from tools.mail import people, store
from tools.mail.mirror.mirrors import Mirrors
from tools.mail.read import views
from tools.mail.rules import store as rule_store
from tools.mail.rules.rule import Rule, RuleAction, read_sender
from tools.mail.rules.runner import owners_names
from tools.mail.search.finder import Finder
from tools.mail.store import Audience, Mail
from tools.mail.tidy.organize import label_for
from tools.mail.write import access, addresses
from tools.people import likeness


class RuleArguments(WriteArguments):
    sender: str = Field("", alias="from", max_length=300)
    subject: str = Field("", max_length=200)
    thread: str = ""
    action: Literal["archive", "label", "read", "mute", "vip"]
    label: str = Field("", max_length=200)


class ShownRule(BaseModel, frozen=True, defer_build=True):
    rule: Rule
    # The subject of its thread.
    topic: OwnerText = ""
    # How many recent mails it would have matched, and how many of those it would have left alone.
    matched: int = 0
    spared: int = 0

    @property
    def sentence(self) -> str:
        return self.rule.sentence(self.topic)


class RuleChange(Change):
    adds: tuple[ShownRule, ...] = ()
    # Only an Undo has any.
    removes: tuple[ShownRule, ...] = ()
    notes: tuple[OwnerText, ...] = ()


class MailRule(LocalWrite[RuleArguments, RuleChange]):
    name = "mail_rule"
    description = (
        "For future mail that fits from (address or domain), subject and thread (a mail id). vip tells at once; mute"
        " keeps it out of digests."
    )
    arguments = RuleArguments
    change = RuleChange
    # No door token can hold it.
    scope = "rules:write"
    not_done = deferred("I did not make the rule.")
    group = "tidying"

    def __init__(self, db: Database, mirrors: Mirrors, finder: Finder) -> None:
        self._db = db
        self._mirrors = mirrors
        self._finder = finder

    async def plan(self, arguments: RuleArguments, context: Context) -> RuleChange:
        db = self._db.read
        await self._mirrors.refresh()
        mail = await self._mail_in(arguments.thread, context) if arguments.thread else None
        rule = _rule(arguments, mail)
        if rule.writes:
            await access.require_any(db, self._mirrors, context.caller)
        if await rule_store.has(db, rule):
            raise invalid(tr("That rule is in /rules already."))
        if not rule.is_mark:
            await rule_store.require_room(db, 1)
        change = await self.adding(db, [rule], views.subject_of(mail, 60) if mail else "")
        notes = await self._notes(rule, mail)
        return change.model_copy(update={"notes": tuple(notes), "made_from": mail.id if mail else None})

    async def adding(self, db: Reader, rules: Sequence[Rule], topic: str = "") -> RuleChange:
        shown = []
        for rule in rules:
            matches = await rule_store.matches(db, rule, await self._recent(db, rule))
            spared = set()
            if rule.action not in (RuleAction.VIP, RuleAction.LABEL):
                spared = await rule_store.protected_among(db, [mail.key for mail in matches])
            shown.append(ShownRule(rule=rule, topic=topic, matched=len(matches), spared=len(spared)))
        return RuleChange(adds=tuple(shown))

    async def _recent(self, db: Reader, rule: Rule) -> list[Mail]:
        """What it could have matched. The model can come to see the count, so no hidden subject has a part in it."""
        conditions = ["key >= ? AND NOT own AND copy_of IS NULL AND +folder != 'spam'"]
        values: list[object] = [store.key_at(self._db.clock.now() - store.WINDOW)]
        if "@" in rule.sender:
            conditions.append("sender = ?")
            values.append(rule.sender)
        if rule.subject:
            return await store.select_heads(db, Audience.MODEL, " AND ".join(conditions), *values)
        conditions.append("NOT EXISTS (SELECT 1 FROM withheld WHERE item = m.id)")
        return await store.select_heads(db, Audience.OWNER, " AND ".join(conditions), *values)

    async def _mail_in(self, thread: str, context: Context) -> Mail:
        """By a mail's id or its thread's."""
        newest = await self._db.read.value("SELECT id FROM readable_mail WHERE thread = ? ORDER BY key DESC", thread)
        return await self._finder.readable(newest or thread, context.caller)

    async def _notes(self, rule: Rule, mail: Mail | None) -> list[str]:
        db = self._db.read
        accounts = [mirror.account for mirror in await self._mirrors.expected(db)]
        unset = [setting_name(each.source.number, "auth_server") for each in accounts if each.mailbox.authority is None]
        notes = []
        if rule.action == RuleAction.VIP and unset:
            notes.append(
                tr("That needs a verified sender, so it takes effect once {setting} is set.", setting=all_of(unset))
            )
        if rule.is_mark and (suspicion := (await people.everyone(db)).of_sender(rule.sender, "")):
            notes.append(f"⚠️ {suspicion.sentence(rule.sender)}")
        if rule.action == RuleAction.MUTE:
            notes.append(tr("Muted mail stays in the inbox, counts as bulk, and is named in no digest."))
        if rule.action == RuleAction.MUTE and mail and not await owners_names(db, mail):
            notes.append(tr("⚠️ I do not know your name yet. Set it with /settings name."))
        return notes

    def summary(self, change: RuleChange, zone: ZoneInfo) -> str:
        return tr("Rule: {rule}", rule="; ".join(each.sentence for each in (*change.adds, *change.removes)))

    def card(self, change: RuleChange, zone: ZoneInfo) -> Text:
        rows = [bold(ntr("📏 New rule", "📏 New rules", len(change.adds)))]
        if len(change.adds) == 1:
            texts = [change.adds[0].sentence, _would_have(change.adds[0])]
        else:
            texts = [f"{each.sentence} ({each.matched})" for each in change.adds]
            texts.append(tr("In brackets: how many mails each would have matched in the last 30 days."))
        if any(each.rule.action != RuleAction.VIP for each in change.adds):
            texts.append(tr("No rule hides mail that needs a reply, is urgent, sealed or a bounce, or is from a VIP."))
        return lines(*rows, *texts, *change.notes)

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        if all(isinstance(change, RuleChange) for change in changes):
            return [Choice("rule", ntr("Make the rule", "Make the rules", len(changes)))]
        return [Choice("tidy", tr("Do it now and always"))]

    async def apply(self, tx: Tx, change: RuleChange, zone: ZoneInfo) -> Outcome:
        removed = []
        added = []
        for shown in change.removes:
            await rule_store.remove(tx, shown.rule)
        for shown in change.adds:
            if not await rule_store.has(tx, shown.rule):
                added.append(shown)
                if displaced := await rule_store.add(tx, shown.rule):
                    removed.append(ShownRule(rule=displaced))
        if change.removes:
            heading = ntr("Rule deleted", "Rules deleted", len(change.removes))
            return Outcome(receipt=lines(bold(heading), *(each.sentence for each in change.removes)), item={})
        heading = ntr("Rule made", "Rules made", len(change.adds))
        receipt = lines(bold(heading), *(each.sentence for each in change.adds), tr("/rules lists all."))
        if not added:
            return Outcome(receipt=receipt, item={}, unchanged=True)
        undo = RuleChange(adds=tuple(removed), removes=tuple(added), made_from=change.made_from)
        return Outcome(receipt=receipt, item={}, undo=self.planned(undo))


def _rule(arguments: RuleArguments, mail: Mail | None) -> Rule:
    action = RuleAction(arguments.action)
    sender = read_sender(addresses.header_text(arguments.sender, "from")) if arguments.sender else ""
    subject = one_line(addresses.header_text(arguments.subject, "subject"))
    thread = ""
    if mail:
        # Every reply names the first mail, even when ours of it is long gone.
        thread = next(iter(mail.head.references), mail.head.message_id or mail.id)
    if not (sender or subject or thread):
        raise bad_call("Give at least one of from, subject and thread.")
    if action == RuleAction.VIP and not thread and (not sender or likeness.is_public(sender)):
        raise invalid(
            tr("Anyone could send mail that fits that, so name the sender."),
            hint="vip needs from: an address, or a domain that is no public mail provider's.",
        )
    return Rule(
        action=action,
        sender=sender,
        subject=subject,
        thread=thread,
        label=label_for(arguments.label, is_needed=action == RuleAction.LABEL),
        is_mark=action == RuleAction.VIP and "@" in sender and not (subject or thread),
    )


def _would_have(shown: ShownRule) -> str:
    matched = ntr(
        "It would have matched {n} mail in the last 30 days.",
        "It would have matched {n} mails in the last 30 days.",
        shown.matched,
    )
    if not shown.spared:
        return matched
    spared = ntr("It would have left {n} of them alone.", "It would have left {n} of them alone.", shown.spared)
    return f"{matched} {spared}"
