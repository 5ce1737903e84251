"""Mail, as the rest of the program sees it."""

from tools.core import jobs
from tools.core.approvals import Approvals
from tools.core.db import Database, Tx
from tools.core.feature import Feature
from tools.core.guarded_fetch import GuardedFetcher
from tools.core.jobs import JobKind
from tools.core.secret_guard import SecretGuard
from tools.core.small_model import SmallModel
from tools.core.tasks import Tasks
from tools.core.text import count
from tools.core.worker import Foreground
from tools.core.zones import OwnerZone
from tools.mail import checking, store
from tools.mail.browsing import Browsing
from tools.mail.checking import Checker
from tools.mail.finding import Finder
from tools.mail.mirror import places, sync
from tools.mail.mirror.backfill import Backfill
from tools.mail.mirror.intake import Intake
from tools.mail.provider import Mailbox
from tools.mail.reading import MailRead, MailSearch, MailShow, PeopleFind
from tools.mail.showing import Showing

__all__ = ["Mailbox", "Mailroom"]

_PROMPT = """## Mail

- Login codes, sign-in links and spam are kept from you. If the owner wants one, point them to /codes or /spam.
- To answer what needs a reply, search by `kind`; snippets are often enough. Say who wrote and what they want.
- A mail with a `sender_check` may not be from whom it names. Say so if that matters."""


class Mailroom:
    def __init__(
        self,
        db: Database,
        mailbox: Mailbox,
        model: SmallModel | None,
        zone: OwnerZone,
        foreground: Foreground,
        approvals: Approvals,
        guard: SecretGuard,
        fetcher: GuardedFetcher,
    ) -> None:
        """With no `model`, the rules alone check and sort mail."""
        self._db = db
        self._mailbox = mailbox
        self._tasks = Tasks()
        intake = Intake(db, mailbox, zone, foreground, rules_suffice=model is None)
        self._sync = sync.Sync(db, mailbox, intake, self._tasks, self._on_account_change)
        self._checker = Checker(db, model, zone, self._tasks)
        self._backfill = Backfill(db, mailbox, intake)
        finder = Finder(db, mailbox, self._sync, intake, self._checker)
        showing, browsing = Showing(db, mailbox, intake), Browsing(db, mailbox, self._sync, intake, finder)
        self.on_link_change = self._sync.on_link_change
        self.feature = Feature(
            tools=[
                MailSearch(finder),
                MailRead(db, finder, showing),
                MailShow(db, finder, showing),
                PeopleFind(db, self._sync),
            ],
            commands=browsing.commands,
            actions={**showing.actions, **browsing.actions},
            jobs=[
                JobKind(sync.JOB, self._sync.on_job),
                JobKind(checking.JOB, self._checker.on_job),
                *self._backfill.jobs,
                showing.job,
            ],
            status=self._status,
            prompt=self._prompt,
            start=self._start,
            listen=self._sync.listen,
        )

    async def close(self) -> None:
        await self._tasks.close()
        await self._mailbox.close()

    async def _start(self) -> None:
        async with self._db.write() as tx:
            await self._checker.start(tx)
            await self._backfill.start(tx)
            await jobs.put(tx, sync.JOB, "", tx.now)

    async def _on_account_change(self, tx: Tx) -> None:
        pass

    async def _prompt(self) -> str:
        return _PROMPT

    async def _status(self) -> list[str]:
        if self._mailbox.link() is None:
            return ["Mail: not connected, see /connect_mail"]
        db, problem = self._db.read, self._sync.problem
        loaded, waiting, failed = await places.progress(db)
        skipped = await db.value("SELECT count(*) FROM mail WHERE verdict = 'skipped' AND +folder != 'spam'")
        facts = [await store.account(db) or self._mailbox.label, count(loaded, "message")]
        facts += [
            f"{number:,} {what}"
            for number, what in ((waiting, "still to load"), (failed + skipped, "unreadable"))
            if number
        ]
        rows = [f"Mail: {', '.join(facts)}", *([f"⚠️ {self._mailbox.label}: {problem.message}"] if problem else [])]
        if self._checker.problem:
            rows.append(f"⚠️ New mail is not being checked, so the model cannot see it. {self._checker.problem.message}")
        return rows
