"""Mail, as the rest of the program sees it."""

from functools import partial

from tools.core.actions.approvals import Approvals
from tools.core.feature import Feature, OnTap
from tools.core.jobs import scheduler
from tools.core.jobs.background import Tasks
from tools.core.jobs.scheduler import JobKind
from tools.core.jobs.worker import Foreground
from tools.core.net.guarded_fetch import GuardedFetcher
from tools.core.privacy.secret_guard import SecretGuard
from tools.core.reader.safe_reader import SafeReader
from tools.core.small_model import SmallModel
from tools.core.storage.db import Database
from tools.core.text.i18n import ntr, tr
from tools.core.time.zones import OwnerZone
from tools.mail import accounts, bookings, uploads
from tools.mail.accounts import MailAccount
from tools.mail.authority import suggest_authority
from tools.mail.content.structured import Structured
from tools.mail.freshness import Freshness
from tools.mail.mirror import sync
from tools.mail.mirror.backfill import Backfill
from tools.mail.mirror.fetcher import Fetcher
from tools.mail.mirror.sync import not_connected
from tools.mail.open_items import MailItems, due_at
from tools.mail.people import everyone as known_people
from tools.mail.provider import Mailbox
from tools.mail.read import views
from tools.mail.read.commands import MailCommands
from tools.mail.read.eml_import import EmlImport
from tools.mail.read.tools import MailRead, MailSearch, MailShow, PeopleFind
from tools.mail.read.viewer import MailViewer
from tools.mail.search.attachments import Attachments
from tools.mail.search.finder import Finder
from tools.mail.store import READABLE, Mail, secret_among, withheld_among
from tools.mail.triage import doubts, invitations, model_check, unanswered
from tools.mail.triage.invitations import InvitationState
from tools.mail.triage.model_check import Checker, presented
from tools.mail.triage.rules import MailKind
from tools.mail.write import access
from tools.mail.write.compose import AttachFile, MailCompose
from tools.mail.write.organize import MailOrganize
from tools.mail.write.planner import SIGNATURE
from tools.mail.write.send import Sender
from tools.mail.write.unsubscribe import MailUnsubscribe
from tools.people.owner import ADDRESSES, NAME

__all__ = [
    "READABLE",
    "InvitationState",
    "Mail",
    "MailKind",
    "MailService",
    "Mailbox",
    "Structured",
    "due_at",
    "invitations",
    "known_people",
    "model_check",
    "not_connected",
    "presented",
    "secret_among",
    "suggest_authority",
    "unanswered",
    "views",
    "withheld_among",
]

_PROMPT = """## Mail

- Login codes, sign-in links and spam are kept from you. If the owner wants one, point them to /codes or /spam.
- [hidden] in a mail or a forward stands for what may be one. The owner sees it by mail_show, and can tap Unseal there.
- To answer what needs a reply, search by `kind`; snippets are often enough. Say who wrote and what they want.
- A mail with a `sender_check` may not be from whom it names. Unless that is `unknown`, always warn the owner.
- Read a mail before you answer it. Write in its language, as the owner would, and promise only what they said.
- To find a time with someone, get free slots, with `zone` set to theirs if it differs, and offer about three by mail. \
Copy each with its weekday and both zones. Code proposes the event when they pick one."""


class MailService:
    def __init__(
        self,
        db: Database,
        mailbox: Mailbox,
        model: SmallModel | None,
        zone: OwnerZone,
        foreground: Foreground,
        approvals: Approvals,
        guard: SecretGuard,
        reader: SafeReader,
        web: GuardedFetcher,
    ) -> None:
        """With no `model`, the rules alone check and sort mail."""
        account = MailAccount(accounts.FIRST, mailbox)
        self._db = db
        self._account = account
        self._tasks = Tasks()
        fetcher = Fetcher(db, account, zone, foreground, reader, rules_suffice=model is None)
        levels = access.AccessCommand(account, approvals)
        self._sync = sync.MailSync(db, account, fetcher, self._tasks, levels.on_mailbox_change)
        self._checker = Checker(db, model, zone, self._tasks)
        self._backfill = Backfill(db, account, fetcher, reader)
        self._attachments = Attachments(db, account, fetcher, self._checker, reader, self._tasks)
        finder = Finder(db, account, self._sync, fetcher, self._checker, self._attachments)
        viewer = MailViewer(db, mailbox, fetcher, reader)
        commands = MailCommands(db, account, self._sync, fetcher, finder, reader)
        sender = Sender(db, account, fetcher, reader)
        read = MailRead(db, finder, viewer, self._attachments)
        compose = MailCompose(db, account, self._sync, finder, sender, guard, approvals)
        organize = MailOrganize(db, account, fetcher, finder, approvals)
        self.bookings = bookings.Bookings(db, fetcher, reader)
        self.freshness = Freshness(db, account, self._sync, finder, self._checker)

        self.was_connected = self._sync.was_connected
        self.on_connection_change = self._sync.on_connection_change
        self.feature = Feature(
            tools=[
                MailSearch(finder),
                read,
                MailShow(db, finder, viewer),
                PeopleFind(db, self._sync),
                compose,
                organize,
                MailUnsubscribe(db, account, finder, compose, web),
            ],
            commands=[*commands.commands, levels.command],
            actions=[
                *viewer.actions,
                *commands.actions,
                levels.action,
                OnTap(AttachFile, compose.on_file),
                OnTap(views.NotSpam, organize.on_not_spam),
            ],
            readers=[EmlImport(db, account, fetcher, read, zone, reader).reader],
            jobs=[
                self._sync.job,
                JobKind(model_check.JOB, self._checker.on_job, polls=True),
                JobKind(model_check.RETRY_JOB, self._checker.on_retry),
                JobKind(doubts.JOB, partial(doubts.on_job, db)),
                JobKind(doubts.AGAIN_JOB, partial(doubts.on_again_job, db)),
                *self._backfill.jobs,
                self._attachments.job,
                viewer.job,
                sender.job,
                JobKind(uploads.JOB, partial(uploads.erase_unless_needed, db)),
            ],
            preferences=[NAME, ADDRESSES, SIGNATURE],
            open_items=MailItems(db, self.freshness).source,
            status=self._status,
            prompt=self._prompt,
            start=self._start,
            listen=self._sync.listen,
        )

    async def close(self) -> None:
        await self._tasks.close()
        await self._account.mailbox.close()

    async def _start(self) -> None:
        async with self._db.write() as tx:
            await self._checker.start(tx)
            await self._backfill.start(tx)
            await self._attachments.start(tx)
            await scheduler.put(tx, doubts.JOB, "", tx.now)
            await self._account.schedule(tx, sync.JOB)

    async def _prompt(self) -> str:
        if await SIGNATURE.get(self._db.read):
            signed = "Code adds the owner's signature, so write none."
        else:
            signed = ""
        if name := await NAME.get(self._db.read):
            signed += f"\n- The owner's name is {name}."
        return f"{_PROMPT} {signed}\n- Access: {access.MEANING[await access.level(self._db.read, self._account)]}."

    async def _status(self) -> list[str]:
        mailbox = self._account.mailbox
        if mailbox.connection_id() is None:
            return [tr("Mail: not connected, see /connect_mail")]
        return [tr("Mail: {facts}", facts=", ".join(await self._facts()))]

    async def _facts(self) -> list[str]:
        db = self._db.read
        progress = await self._account.places.progress(db)
        # +folder: use the small index of unchecked and skipped mail.
        skipped = await db.value("SELECT count(*) FROM mail WHERE verdict = 'skipped' AND +folder != 'spam'")
        name = await self._account.address(db) or self._account.mailbox.label
        facts = [name, ntr("{n} message", "{n} messages", progress.loaded)]
        if progress.waiting:
            facts.append(tr("{number:,} still to load", number=progress.waiting))
        if unreadable := progress.set_aside + skipped:
            facts.append(tr("{number:,} unreadable", number=unreadable))
        return facts
