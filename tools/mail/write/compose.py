"""The tool that proposes a mail, and the files that the owner adds to its card."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

from tools.core.actions import model_updates, proposals
from tools.core.actions.approvals import Approvals
from tools.core.actions.proposals import State
from tools.core.errors import Code, Failure, bad_call, invalid
from tools.core.feature import Request
from tools.core.files import store as sent_files
from tools.core.outbox.message import Action, Button, Text
from tools.core.privacy.secret_guard import SecretGuard
from tools.core.storage import audit
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.i18n import deferred, tr
from tools.core.tool import Attempt, Change, Choice, Context, Outcome, OutwardWrite, Superseded
from tools.mail import identities, store, uploads
from tools.mail.accounts import MailAccount
from tools.mail.mirror.mirrors import PATIENCE_AMONG_SEVERAL, Mirror, Mirrors
from tools.mail.search.finder import Finder
from tools.mail.triage.files import is_mail
from tools.mail.write import access, addresses, card, from_line, names, planner
from tools.mail.write.access import MailAccess
from tools.mail.write.draft import SEND, Draft, Enclosed
from tools.mail.write.files import views as file_views
from tools.mail.write.files.chooser import FileChooser
from tools.mail.write.planner import ComposeArguments
from tools.mail.write.review import review
from tools.mail.write.send import Sender


class AttachFile(Action):
    """Not a button: the owner replies to the card with a file."""

    action = "mail.attach"
    id: str


class MailCompose(OutwardWrite[ComposeArguments, Draft]):
    name = "mail_compose"
    description = (
        "In plain text. With reply_to or forward (a mail id), code sets subject, quote and a reply's recipient."
    )
    chat_only = " to takes a known name too."
    arguments = ComposeArguments
    change = Draft
    scope = "mail:write"
    not_done = deferred("I did not write the mail.")
    again = deferred("Send again")
    takes_files = AttachFile.action
    must_arrive = True

    def __init__(
        self,
        db: Database,
        mirrors: Mirrors,
        finder: Finder,
        chooser: FileChooser,
        sender: Sender,
        guard: SecretGuard,
        approvals: Approvals,
    ) -> None:
        self._db = db
        self._mirrors = mirrors
        self._finder = finder
        self._chooser = chooser
        self._sender = sender
        self._guard = guard
        self._approvals = approvals

    async def plan(self, arguments: ComposeArguments, context: Context) -> Draft:
        db = self._db.read
        about_id = arguments.reply_to or arguments.forward
        if arguments.reply_to and arguments.forward:
            raise bad_call("Give reply_to or forward, not both.")
        if arguments.attach:
            context.caller.require_files()
        await access.require_any(db, self._mirrors, context.caller)
        problems = await self._mirrors.refresh(context.caller.mailboxes)
        sound = [mirror.account for mirror, problem in problems.items() if problem is None]
        # The last list will do, since an alias is checked again when the mail leaves.
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_AMONG_SEVERAL):
                await asyncio.gather(*(identities.refresh(self._db, account) for account in sound))
        about = await self._finder.readable(about_id, context.caller) if about_id else None
        arguments = await names.with_addresses(db, arguments, context.caller)
        to = [addresses.parse(each, "to").address for each in arguments.to]
        to += [addresses.parse(each, "bcc").address for each in arguments.bcc]
        sender = await from_line.choose(db, context.caller, arguments.sender, about, to)
        await access.require_at(db, self._mirrors, sender.account, MailAccess.DRAFTS)
        draft = await planner.compose(db, sender, arguments, about, context)
        corrected = await proposals.latest(db, arguments.replaces) if arguments.replaces else None
        if corrected and corrected.caller == context.caller.name and corrected.plan[0].tool == self.name:
            attached = (file for file in Draft.model_validate(corrected.plan[0].change).files if file.is_by_hand)
            draft = draft.model_copy(update={"files": (*draft.files, *attached)})
        if arguments.attach:
            draft = await self._chooser.attach(draft, arguments.attach, context)
        draft = await self.reviewed(draft)
        if about and draft.forward and (holder := await self._mirrors.find(db, about.account)):
            async with self._db.write() as tx:
                await holder.account.places.hold(tx, [about.id])
        if draft.leak:
            async with self._db.write() as tx:
                await audit.record(tx, context.caller.name, self.name, f"sending blocked: {draft.leak}")
        return draft

    async def reviewed(self, draft: Draft) -> Draft:
        return await review(self._db.read, self._mirrors, self._guard, draft.within_limits(), self._db.clock.now())

    def summary(self, change: Draft, zone: ZoneInfo) -> str:
        return card.summary(change)

    def name_of(self, change: Draft, zone: ZoneInfo) -> str:
        # Translators: a button that opens the card of a mail to that person.
        return tr("To {person}", person=change.people[0].name or change.people[0].address)

    def card(self, change: Draft, zone: ZoneInfo) -> Text:
        return card.card(change, zone)

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        [draft] = changes
        assert isinstance(draft, Draft)
        return card.choices(draft)

    def variants(self, change: Draft) -> Sequence[Choice]:
        return card.variants(change)

    def buttons(self, change: Draft) -> Sequence[Button]:
        return file_views.buttons(change)

    def shows_outside_text(self, change: Draft) -> bool:
        return change.parent is not None or any(file.origin for file in change.files)

    def sources(self, change: Draft) -> Sequence[str]:
        if change.parent:
            return [change.parent.id, *change.mail_of_files]
        return change.mail_of_files

    async def revise(self, tx: Tx, change: Draft, variant: str | None) -> Draft:
        match variant:
            case card.REPLY_ALL:
                change = planner.to_all(change)
            case card.REPLY_TO:
                change = planner.to_reply_to(change)
            case card.TO_LIST:
                change = planner.to_list(change)
            case str() if variant.startswith(card.FROM):
                sender = from_line.the_one(await identities.senders(tx), variant.removeprefix(card.FROM))
                change = await from_line.leaving_from(tx, change, sender)
            case card.NO_FILES:
                change = change.model_copy(
                    update={"files": tuple(file for file in change.files if not file.is_by_hand)}
                )
            case card.NO_QUOTE:
                change = change.model_copy(update={"quote": None})
        change = change.model_copy(update={"lists_senders": variant == card.LIST_SENDERS})
        return await review(tx, self._mirrors, self._guard, change.within_limits(), tx.now)

    async def accept(self, db: Reader, change: Draft, choice: str) -> datetime | None:
        needed = MailAccess.SEND if choice == SEND else MailAccess.DRAFTS
        await access.require_at(db, self._mirrors, change.account, needed)
        return change.send_at if choice == SEND else None

    async def apply(self, change: Draft, attempt: Attempt) -> Outcome:
        if change.leak and attempt.choice == SEND:
            raise Failure(Code.BLOCKED, card.why_not_sent(change.leak))
        mirror = await self._mirrors.at(self._db.read, change.account)
        if attempt.scheduled:
            await self._ask_if_overtaken(mirror, change)
        if change.mailbox:
            await self._require_identity(mirror.account, change.sender.address)
        return await self._sender.apply(change, attempt)

    async def look_up(self, change: Draft, attempt: Attempt) -> Outcome | None:
        return await self._sender.look_up(change, attempt)

    async def _require_identity(self, account: MailAccount, address: str) -> None:
        """Gmail would send from the main address in its place, which is not what the card showed."""
        if failure := await identities.refresh(self._db, account):
            raise failure
        listed = await identities.listed(self._db.read, account.id)
        if listed and all(each.address != address for each in listed):
            raise invalid(tr("This mailbox can no longer send from {address}.", address=address))

    async def _ask_if_overtaken(self, mirror: Mirror, draft: Draft) -> None:
        if (parent := draft.answered) is None:
            if draft.mail_of_files:
                # After a downtime, mail that seals one of their threads may wait.
                await self._mirrors.try_refresh()
            return
        # Another mailbox's outage does not hold it up.
        if problem := (await self._mirrors.try_refresh()).get(mirror):
            if mirror.sync.connection_id() is None:
                raise problem
            raise Failure(Code.UNAVAILABLE, tr("I am first checking for a reply. {reason}", reason=problem.message))
        # The parent may have left the mirror by now, but a reply still names it.
        named = "".join(parent.references[-1:])
        # +key: go by the thread.
        sql = (
            f"SELECT 1 FROM mail WHERE thread IN ({store.THREAD_OF}) AND +key > ? AND NOT automatic AND copy_of IS NULL"
        )
        if await self._db.read.one(sql, parent.id, named, parent.newest):
            fresh = await self.reviewed(draft.model_copy(update={"send_at": None}))
            question = tr("A reply came in this thread since you scheduled this. Do you still want to send it?")
            raise Superseded(tr("I am asking first."), [self.planned(fresh)], question)

    async def on_file(self, request: Request, replied_to: AttachFile) -> None:
        assert request.file is not None
        async with request.write() as tx:
            old = await proposals.latest(tx, replied_to.id)
            if old is None or old.state not in (State.PENDING, State.EXPIRED):
                raise invalid(tr("That mail is no longer open to changes, so the file is not attached."))
            draft = Draft.model_validate(old.plan[0].change)
            file = request.file
            upload = await uploads.keep(tx, file.content)
            # A mail may be sealed, and its name is its subject.
            if not is_mail(file):
                await sent_files.add(tx, file, request.text)
            name = planner.file_name(file.name)
            added = Enclosed(name=name, size=len(file.content), media_type=file.media_type, upload=upload)
            draft = draft.model_copy(update={"files": tuple(dict.fromkeys((*draft.files, added)))})
            plan = [self.planned(await self.revise(tx, draft, None))]
            card_id = await self._approvals.propose(tx, old.caller, plan, [old.id], capped=False)
            await model_updates.add(tx, f"The owner attached a file to card {old.id}, now {card_id}.")
