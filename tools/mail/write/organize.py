"""Tidying mail: one step a message, each with its own outcome and its way back. Nothing is deleted for good."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field

from tools.core.actions.approvals import Approvals
from tools.core.errors import Code, Failure, invalid
from tools.core.feature import Request
from tools.core.jobs import scheduler
from tools.core.outbox.message import Text, bold, join
from tools.core.storage.db import Database, Reader
from tools.core.tool import Attempt, Change, Choice, Context, Outcome, OutwardWrite, Planned, WriteArguments
from tools.mail import store
from tools.mail.mirror import places, sync
from tools.mail.mirror.fetcher import Fetcher
from tools.mail.provider import MIRRORED, Mailbox, Tidied, TidyAction, Tidying
from tools.mail.read import views
from tools.mail.search.finder import Finder
from tools.mail.store import Audience, Mail
from tools.mail.write import access, addresses
from tools.mail.write.access import MailAccess

MOST = 50
# What will happen, and what has.
_WORDS = {
    TidyAction.ARCHIVE: ("Archive", "Archived"),
    TidyAction.READ: ("Mark read", "Marked read"),
    TidyAction.UNREAD: ("Mark unread", "Marked unread"),
    TidyAction.STAR: ("Star", "Starred"),
    TidyAction.UNSTAR: ("Unstar", "Unstarred"),
    TidyAction.TRASH: ("Move to Trash", "Moved to Trash"),
    TidyAction.LABEL: ("Label", "Labelled"),
    TidyAction.UNLABEL: ("Remove label", "Removed label"),
    TidyAction.INBOX: ("Not spam", "Moved from spam to the inbox"),
    TidyAction.RESTORE: ("Restore", "Restored"),
}
_FILING = ("Move to", "Moved to")
_UNDONE = {TidyAction.ARCHIVE: "from the archive", TidyAction.TRASH: "from Trash", TidyAction.INBOX: "to spam"}


class OrganizeArguments(WriteArguments):
    ids: list[str] = Field(min_length=1, max_length=MOST)
    action: Literal["archive", "read", "unread", "star", "trash", "label"]
    label: str = Field("", max_length=200)


class Tidy(Change):
    account: str
    mail: str
    # Who sent it, and its subject.
    title: str
    tidying: Tidying
    # What follows the verb: a label, or where it is restored from.
    detail: str = ""
    # Its label is a folder.
    files: bool = False
    # The other messages of the call, until each is made a step.
    others: tuple["Tidy", ...] = ()

    def words(self, *, done: bool) -> str:
        return f"{(_FILING if self.files else _WORDS[self.tidying.action])[done]} {self.detail}".strip()


class MailOrganize(OutwardWrite[OrganizeArguments, Tidy]):
    name = "mail_organize"
    description = "Propose tidying mail. Calls made in one step share a card. The action label needs a label."
    arguments = OrganizeArguments
    change = Tidy
    scope = "mail:write"
    deed = "tidy the mail"
    group = "tidying"

    def __init__(self, db: Database, mailbox: Mailbox, fetcher: Fetcher, finder: Finder, approvals: Approvals) -> None:
        self._db = db
        self._mailbox = mailbox
        self._fetcher = fetcher
        self._finder = finder
        self._approvals = approvals

    async def plan(self, arguments: OrganizeArguments, context: Context) -> Tidy:
        await access.require(self._db.read, MailAccess.DRAFTS)
        action, label = TidyAction(arguments.action), addresses.header_text(arguments.label, "label")
        if action == TidyAction.LABEL and not label:
            raise invalid("Give the label.")
        steps = []
        for number, mail_id in enumerate(dict.fromkeys(arguments.ids), 1):
            try:
                mail = await self._finder.readable(mail_id, context.caller)
            except Failure as failure:
                raise Failure(failure.code, f"Mail {number} of {len(arguments.ids)}: {failure.message}") from None
            steps.append(
                await self._step(mail, views.title(mail), action, label if action == TidyAction.LABEL else None)
            )
        return steps[0].model_copy(update={"others": tuple(steps[1:])})

    async def on_not_spam(self, request: Request) -> None:
        mail = await store.load(self._db.read, Audience.OWNER, request.data["id"])
        # A receipt can reach the model, and spam must not.
        step = await self._step(mail, "the mail that you opened", TidyAction.INBOX, None)
        async with request.write() as tx:
            await access.require(tx, MailAccess.DRAFTS)
            await self._approvals.run_at_once(tx, [self.planned(step)], "not_spam")

    async def _step(self, mail: Mail, title: str, action: TidyAction, label: str | None) -> Tidy:
        if (ref := await places.ref_of(self._db.read, mail.key)) is None:
            raise Failure(Code.NOT_FOUND, "That mail is not in the mailbox, so it cannot be tidied.")
        tidying, detail = Tidying(ref, action, label, mail.head.message_id), f"“{label}”" if label else ""
        files = bool(label) and self._mailbox.labels_are_folders
        return Tidy(account=mail.account, mail=mail.id, title=title, tidying=tidying, detail=detail, files=files)

    def steps(self, change: Tidy) -> list[Planned]:
        return [self.planned(each) for each in (change.model_copy(update={"others": ()}), *change.others)]

    def summary(self, change: Tidy, zone: ZoneInfo) -> str:
        return f"{change.words(done=False)}: {change.title}"

    def card(self, change: Tidy, zone: ZoneInfo) -> Text:
        return join(bold(change.words(done=False)), f": {change.title}")

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        verbs = {each.words(done=False) for each in changes if isinstance(each, Tidy)}
        label = verbs.pop() if len(verbs) == 1 else "Do all"
        return [Choice("tidy", f"{label} ({len(changes)})" if len(changes) > 1 else label)]

    def shows_outside_text(self, change: Tidy) -> bool:
        return True

    def sources(self, change: Tidy) -> Sequence[str]:
        return [change.mail]

    async def accept(self, db: Reader, change: Tidy, choice: str) -> datetime | None:
        await access.require(db, MailAccess.DRAFTS)
        return None

    async def apply(self, change: Tidy, attempt: Attempt) -> Outcome:
        await access.require_for(self._db.read, MailAccess.DRAFTS, self._mailbox, change.account)
        tidying = await self._as_it_lies(change)
        return await self._settle(change, tidying, await self._mailbox.tidy(tidying))

    async def look_up(self, change: Tidy, attempt: Attempt) -> Outcome | None:
        await access.require_for(self._db.read, MailAccess.NONE, self._mailbox, change.account)
        for tidying in dict.fromkeys((change.tidying, await self._as_it_lies(change))):
            if tidied := await self._mailbox.find_tidied(tidying):
                return await self._settle(change, tidying, tidied)
        return None

    async def _as_it_lies(self, change: Tidy) -> Tidying:
        """On IMAP every move gives a mail another ref, and the step before this one may have been a move."""
        db = self._db.read
        if await places.mail_at(db, [change.tidying.ref]):
            return change.tidying
        ref = await places.ref_of(db, await db.value("SELECT key FROM mail WHERE id = ?", change.mail))
        return replace(change.tidying, ref=ref or change.tidying.ref)

    async def _settle(self, change: Tidy, tidying: Tidying, tidied: Tidied) -> Outcome:
        """Bring the mirror into line at once, since the next step or search may come before the next sync."""
        place = tidied.place
        async with self._db.write() as tx:
            await places.moved(tx, change.mail, tidying.ref, place)
            await scheduler.put(tx, sync.JOB, "", tx.now)
        if place.folder in MIRRORED:
            with suppress(Failure):
                await self._fetcher.take(await places.unknown(self._db.read, [place.ref]))
        item = {"id": change.mail}
        if tidied.undo is None:
            receipt = join(bold(f"{change.words(done=True)} already"), f": {change.title}")
            return Outcome(receipt=receipt, item=item, unchanged=True)
        detail = f"from {change.detail}" if change.files else _UNDONE.get(change.tidying.action, change.detail)
        back = change.model_copy(update={"tidying": tidied.undo, "detail": detail, "files": False})
        receipt = join(bold(change.words(done=True)), f": {change.title}")
        return Outcome(receipt=receipt, item=item, undo=self.planned(back))
