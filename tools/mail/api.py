"""Mail, as the rest of the program sees it."""

from functools import partial

from tools.core.actions.approvals import Approvals
from tools.core.actions.dispatcher import Dispatcher
from tools.core.feature import Feature, OnTap, Retention
from tools.core.files.protocol import NoteAsFile
from tools.core.jobs import scheduler
from tools.core.jobs.background import Tasks
from tools.core.jobs.scheduler import JobKind
from tools.core.jobs.worker import Foreground
from tools.core.meaning.index import MeaningIndex
from tools.core.net.guarded_fetch import GuardedFetcher
from tools.core.privacy.secret_guard import SecretGuard
from tools.core.reader.safe_reader import SafeReader
from tools.core.small_model import SmallModel
from tools.core.storage.db import Database
from tools.core.time.zones import OwnerZone
from tools.mail import bookings, uploads
from tools.mail.accounts import addresses as mailbox_addresses
from tools.mail.authority import suggest_authority
from tools.mail.bookings import is_calendar_notice
from tools.mail.content.structured import Structured
from tools.mail.correspondents import counts as correspondent_counts
from tools.mail.correspondents import lookup as correspondents
from tools.mail.correspondents.saved import on_contacts_change
from tools.mail.freshness import Freshness
from tools.mail.inbox import snooze
from tools.mail.inbox.acts import Acts
from tools.mail.inbox.command import InboxCommand
from tools.mail.inbox.snooze_tool import MailSnooze
from tools.mail.inbox.walk import Walk
from tools.mail.mirror.depth import MAIL_DAYS
from tools.mail.mirror.fetcher import Fetcher
from tools.mail.mirror.linking import Linking
from tools.mail.mirror.mirrors import Mirrors
from tools.mail.mirror.sync import not_connected
from tools.mail.open_items import MailItems
from tools.mail.people import everyone as known_people
from tools.mail.promises import api as promises
from tools.mail.promises import store as promise_store
from tools.mail.promises import views as promise_views
from tools.mail.promises.closing import still_open as open_promise
from tools.mail.promises.intake import PROMISES
from tools.mail.promises.promise import Promise
from tools.mail.prompt import MailPrompt
from tools.mail.provider import Mailbox
from tools.mail.read import buttons, views
from tools.mail.read.account_list import AccountList
from tools.mail.read.commands import MailCommands
from tools.mail.read.eml_import import EmlImport
from tools.mail.read.pictures import LoadPictures, PictureLoader
from tools.mail.read.tools import MailRead, MailSearch, MailShow
from tools.mail.read.translation import Translator
from tools.mail.read.viewer import MailViewer
from tools.mail.rules import departures
from tools.mail.rules import report as rule_report
from tools.mail.rules.commands import RuleCommands
from tools.mail.rules.offers import Offers
from tools.mail.rules.runner import Runner
from tools.mail.rules.tool import MailRule
from tools.mail.search.attachment_search import AttachmentSearch
from tools.mail.search.attachments import Attachments
from tools.mail.search.finder import Finder
from tools.mail.search.meaning import MailCorpus
from tools.mail.sources import MailSource, MailSources
from tools.mail.store import READABLE, Mail, secret_among, withheld_among
from tools.mail.tidy.organize import MailOrganize
from tools.mail.tidy.selection import Selector
from tools.mail.triage import checker_trial, doubts, invitations, model_check, unanswered
from tools.mail.triage.invitations import InvitationState
from tools.mail.triage.model_check import Checker, presented
from tools.mail.triage.rules import MailKind
from tools.mail.write import access
from tools.mail.write.compose import AttachFile, MailCompose
from tools.mail.write.files import opener
from tools.mail.write.files.chooser import FileChooser
from tools.mail.write.files.loader import FileLoader
from tools.mail.write.files.views import OpenFiles
from tools.mail.write.planner import SIGNATURE
from tools.mail.write.saved_drafts import SavedDrafts, SendSaved
from tools.mail.write.send import Sender
from tools.mail.write.unsubscribe.tool import MailUnsubscribe
from tools.people.owner import ADDRESSES, NAME

__all__ = [
    "PROMISES",
    "READABLE",
    "InvitationState",
    "Mail",
    "MailCorpus",
    "MailKind",
    "MailService",
    "MailSource",
    "MailSources",
    "Mailbox",
    "Promise",
    "Structured",
    "buttons",
    "checker_trial",
    "correspondent_counts",
    "correspondents",
    "invitations",
    "is_calendar_notice",
    "known_people",
    "mailbox_addresses",
    "model_check",
    "not_connected",
    "on_contacts_change",
    "open_promise",
    "presented",
    "promise_store",
    "promise_views",
    "rule_report",
    "secret_among",
    "suggest_authority",
    "unanswered",
    "views",
    "withheld_among",
]


class MailService:
    def __init__(
        self,
        db: Database,
        sources: MailSources,
        model: SmallModel | None,
        zone: OwnerZone,
        foreground: Foreground,
        dispatcher: Dispatcher,
        approvals: Approvals,
        guard: SecretGuard,
        reader: SafeReader,
        web: GuardedFetcher,
        note_as_file: NoteAsFile,
        meaning: MeaningIndex,
    ) -> None:
        """With no `model`, the rules alone check and sort mail."""
        self._db = db
        self._tasks = Tasks()
        self._mirrors = mirrors = Mirrors(db)
        levels = access.AccessCommand(mirrors, approvals)
        fetcher_for = partial(Fetcher, db, zone=zone, foreground=foreground, reader=reader, rules_suffice=model is None)
        self._linking = Linking(
            db, sources, mirrors, fetcher_for, reader, self._tasks, levels.on_linked, levels.on_unlinked
        )
        account_list = AccountList(db, mirrors, self._linking)
        self._checker = Checker(db, model, zone, self._tasks)
        self._attachments = Attachments(db, mirrors, self._checker, reader, self._tasks)
        finder = Finder(db, mirrors, self._checker, self._attachments)
        viewer = MailViewer(db, mirrors, reader)
        commands = MailCommands(db, mirrors, reader)
        sender = Sender(db, mirrors, FileLoader(db, mirrors, reader))
        saved_drafts = SavedDrafts(db, mirrors, approvals)
        chooser = FileChooser(db, mirrors, finder, self._attachments, reader, guard, note_as_file)
        read = MailRead(db, finder, viewer, self._attachments)
        compose = MailCompose(db, mirrors, finder, chooser, sender, guard, approvals)
        self.attachment_search = AttachmentSearch(db, mirrors, finder)
        self.offers = Offers(mirrors)
        selector = Selector(db, mirrors, finder, self._checker)
        snoozing = MailSnooze(db, mirrors, selector)
        organize = MailOrganize(db, mirrors, selector, snoozing, approvals, self.offers.next)
        unsubscribe = MailUnsubscribe(db, mirrors, finder, compose, web, reader)
        rule = MailRule(db, mirrors, finder)
        rules = RuleCommands(db, approvals, zone, rule, organize, unsubscribe)
        self.bookings = bookings.Bookings(db, mirrors, reader)
        self.freshness = Freshness(db, mirrors, finder, self._checker)
        self.readable = finder.readable
        self.promises = promises.feature(db)
        self.google_numbers = self._linking.numbers
        inbox = InboxCommand(db, finder, self.freshness, dispatcher)
        walk = Walk(db, self.freshness, zone)
        approvals.on_approved(walk.on_approved)
        acts = Acts(db, dispatcher, approvals, organize, snoozing, walk)
        self.feature = Feature(
            tools=[
                MailSearch(db, finder, self._attachments, meaning),
                read,
                MailShow(db, finder, viewer),
                compose,
                organize,
                snoozing,
                rule,
                unsubscribe,
            ],
            commands=[inbox.command, *commands.commands, rules.command, levels.command],
            actions=[
                *viewer.actions,
                Translator(db, finder, model).action,
                *inbox.actions,
                *walk.actions,
                *acts.actions,
                *commands.actions,
                *levels.actions,
                *account_list.actions,
                OnTap(LoadPictures, PictureLoader(db, mirrors, reader, web).on_load),
                OnTap(AttachFile, compose.on_file),
                OnTap(OpenFiles, partial(opener.on_open, viewer)),
                OnTap(SendSaved, saved_drafts.on_send),
                *organize.actions,
                *rules.actions,
            ],
            readers=[EmlImport(db, mirrors, read, zone, reader).reader],
            jobs=[
                *mirrors.jobs,
                JobKind(model_check.JOB, self._checker.on_job, polls=True),
                JobKind(model_check.RETRY_JOB, self._checker.on_retry),
                JobKind(doubts.JOB, partial(doubts.on_job, db)),
                JobKind(doubts.AGAIN_JOB, partial(doubts.on_again_job, db)),
                self._attachments.job,
                viewer.job,
                walk.job,
                JobKind(snooze.JOB, partial(snooze.on_job, db, zone)),
                sender.job,
                saved_drafts.job,
                Runner(db, mirrors, approvals, zone, organize.planned).job,
                JobKind(uploads.JOB, partial(uploads.erase_unless_needed, db)),
            ],
            preferences=[NAME, ADDRESSES, SIGNATURE, MAIL_DAYS],
            retention=[Retention(90, rule_report.prune), Retention(90, departures.prune)],
            open_items=MailItems(db, self.freshness).source,
            accounts=account_list.linked,
            status=partial(self._status, account_list),
            prompt=MailPrompt(db.read, mirrors).section,
            start=self._start,
            listen=self._linking.listen,
        )

    async def _status(self, account_list: AccountList) -> list[str]:
        return [*await account_list.status(), *await self._checker.status()]

    async def close(self) -> None:
        await self._tasks.close()
        await self._linking.close()

    async def _start(self) -> None:
        async with self._db.write() as tx:
            await self._checker.start(tx)
            await self._linking.start(tx)
            await self._attachments.start(tx)
            await scheduler.put(tx, doubts.JOB, "", tx.now)
