"""Tidying mail: one step a message, each with its own outcome and its way back. Nothing is deleted for good."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from pydantic import Field

from tools.core.actions.approvals import Approvals
from tools.core.caller import Caller
from tools.core.errors import Code, Failure, invalid
from tools.core.feature import Request
from tools.core.outbox.message import Text, bold, join, plain
from tools.core.storage.db import Database, Reader
from tools.core.text.i18n import all_of, deferred, tr
from tools.core.tool import Attempt, Change, Choice, Context, Outcome, OutwardWrite, Planned, WriteArguments
from tools.mail import store
from tools.mail.mirror import sync
from tools.mail.mirror.mirrors import Mirror, Mirrors, as_one
from tools.mail.provider import MIRRORED, Tidied, TidyAction, Tidying
from tools.mail.read import views
from tools.mail.search.finder import Finder
from tools.mail.store import Audience, Mail
from tools.mail.write import access, addresses
from tools.mail.write.access import MailAccess

MOST = 50


# What will happen, and what has.
class _Wording(NamedTuple):
    """Deferred messages, which may name a {label}."""

    planned: str
    done: str
    was_so: str


_BY_ACTION = {
    TidyAction.ARCHIVE: _Wording(deferred("Archive"), deferred("Archived"), deferred("Archived already")),
    TidyAction.READ: _Wording(deferred("Mark read"), deferred("Marked read"), deferred("Marked read already")),
    TidyAction.UNREAD: _Wording(deferred("Mark unread"), deferred("Marked unread"), deferred("Marked unread already")),
    TidyAction.STAR: _Wording(deferred("Star"), deferred("Starred"), deferred("Starred already")),
    TidyAction.UNSTAR: _Wording(deferred("Unstar"), deferred("Unstarred"), deferred("Unstarred already")),
    TidyAction.TRASH: _Wording(
        deferred("Move to Trash"), deferred("Moved to Trash"), deferred("Moved to Trash already")
    ),
    TidyAction.LABEL: _Wording(
        deferred("Label “{label}”"), deferred("Labelled “{label}”"), deferred("Labelled “{label}” already")
    ),
    TidyAction.UNLABEL: _Wording(
        deferred("Remove label “{label}”"),
        deferred("Removed label “{label}”"),
        deferred("Removed label “{label}” already"),
    ),
    TidyAction.INBOX: _Wording(
        deferred("Not spam"), deferred("Moved from spam to the inbox"), deferred("Moved from spam to the inbox already")
    ),
    TidyAction.RESTORE: _Wording(deferred("Restore"), deferred("Restored"), deferred("Restored already")),
}
_FILING = _Wording(
    deferred("Move to “{label}”"), deferred("Moved to “{label}”"), deferred("Moved to “{label}” already")
)
_RESTORE = _BY_ACTION[TidyAction.RESTORE]
# By the action that a restore takes back.
_RESTORED = {
    TidyAction.ARCHIVE: _RESTORE._replace(done=deferred("Restored from the archive")),
    TidyAction.TRASH: _RESTORE._replace(done=deferred("Restored from Trash")),
    TidyAction.INBOX: _RESTORE._replace(done=deferred("Restored to spam")),
    TidyAction.LABEL: _RESTORE._replace(done=deferred("Restored from “{label}”")),
}


class OrganizeArguments(WriteArguments):
    ids: list[str] = Field(min_length=1, max_length=MOST)
    action: Literal["archive", "read", "unread", "star", "trash", "label"]
    label: str = Field("", max_length=200)


class Tidy(Change):
    # The mailbox's address.
    account: str
    mail: str
    # Who sent it, and its subject.
    title: str
    tidying: Tidying
    # Its label is a folder.
    files: bool = False
    # For an Undo: what it takes back.
    undoes: Tidying | None = None
    # The other messages of the call, until each is made a step.
    others: tuple["Tidy", ...] = ()

    @property
    def wording(self) -> _Wording:
        if self.files:
            return _FILING
        if self.undoes and self.tidying.action == TidyAction.RESTORE:
            return _RESTORED.get(self.undoes.action, _RESTORE)
        return _BY_ACTION[self.tidying.action]

    def words(self, message: str) -> str:
        return tr(message, label=(self.undoes or self.tidying).label)

    def line(self, message: str) -> Text:
        return join(bold(self.words(message)), f": {self.title}")


class MailOrganize(OutwardWrite[OrganizeArguments, Tidy]):
    name = "mail_organize"
    description = "Propose tidying mail. Calls made in one step share a card. The action label needs a label."
    arguments = OrganizeArguments
    change = Tidy
    scope = "mail:write"
    not_done = deferred("I did not tidy the mail.")
    group = "tidying"

    def __init__(self, db: Database, mirrors: Mirrors, finder: Finder, approvals: Approvals) -> None:
        self._db = db
        self._mirrors = mirrors
        self._finder = finder
        self._approvals = approvals

    async def plan(self, arguments: OrganizeArguments, context: Context) -> Tidy:
        await access.require_any(self._db.read, self._mirrors, context.caller)
        action = TidyAction(arguments.action)
        label = addresses.header_text(arguments.label, "label")
        if action == TidyAction.LABEL and not label:
            raise invalid(tr("I need to know which label."), hint="Give the label.")
        steps = []
        total = len(arguments.ids)
        for number, mail_id in enumerate(dict.fromkeys(arguments.ids), 1):
            try:
                mail = await self._finder.readable(mail_id, context.caller)
            except Failure as failure:
                sentence = tr("Mail {number} of {total}: {why}", number=number, total=total, why=failure.message)
                raise Failure(failure.code, sentence, hint=f"Mail {number} of {total}: {failure.hint}") from None
            steps += await self._steps(mail, action, label if action == TidyAction.LABEL else None, context.caller)
        steps = list(dict.fromkeys(steps))
        return steps[0].model_copy(update={"others": tuple(steps[1:])})

    async def on_not_spam(self, request: Request, tapped: views.NotSpam) -> None:
        mail = await store.load(self._db.read, Audience.OWNER, tapped.id)
        # A receipt can reach the model, and spam must not.
        step = await self._step(mail, tr("the mail that you opened"), TidyAction.INBOX, None)
        async with request.write() as tx:
            await self._approvals.run_at_once(tx, [self.planned(step)], "not_spam")

    async def _steps(self, mail: Mail, action: TidyAction, label: str | None, caller: Caller) -> list[Tidy]:
        """One for each mailbox that has it. They name any in which it must stay as it is."""
        steps = []
        refused = {}
        for copy in await store.with_copies(self._db.read, mail):
            title = views.title(mail)
            if copy.among_several:
                title += f" · {copy.account}"
            try:
                if caller.may_use(copy.account):
                    steps.append(await self._step(copy, title, action, label))
            except Failure as failure:
                refused[copy.account] = failure
        if not steps:
            raise as_one(refused.values())
        if refused:
            title = tr("{title} (not its copy in {mailboxes})", title=steps[0].title, mailboxes=all_of(list(refused)))
            steps[0] = steps[0].model_copy(update={"title": title})
        return steps

    async def _step(self, mail: Mail, title: str, action: TidyAction, label: str | None) -> Tidy:
        db = self._db.read
        mirror = await self._mirrors.find(db, mail.account)
        if mirror is None or (ref := await mirror.account.places.ref_of(db, mail.key)) is None:
            raise Failure(Code.NOT_FOUND, "That mail is not in the mailbox, so it cannot be tidied.")
        await access.require(db, mirror.account, MailAccess.DRAFTS)
        tidying = Tidying(ref, action, label, mail.head.message_id)
        files = bool(label) and mirror.account.mailbox.labels_are_folders
        return Tidy(account=mail.account, mail=mail.id, title=title, tidying=tidying, files=files)

    def steps(self, change: Tidy) -> list[Planned]:
        return [self.planned(each) for each in (change.model_copy(update={"others": ()}), *change.others)]

    def summary(self, change: Tidy, zone: ZoneInfo) -> str:
        return plain(change.line(change.wording.planned))

    def card(self, change: Tidy, zone: ZoneInfo) -> Text:
        return change.line(change.wording.planned)

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        verbs = {each.words(each.wording.planned) for each in changes if isinstance(each, Tidy)}
        label = verbs.pop() if len(verbs) == 1 else "Do all"
        return [Choice("tidy", f"{label} ({len(changes)})" if len(changes) > 1 else label)]

    def shows_outside_text(self, change: Tidy) -> bool:
        return True

    def sources(self, change: Tidy) -> Sequence[str]:
        return [change.mail]

    async def accept(self, db: Reader, change: Tidy, choice: str) -> datetime | None:
        await access.require_at(db, self._mirrors, change.account, MailAccess.DRAFTS)
        return None

    async def apply(self, change: Tidy, attempt: Attempt) -> Outcome:
        mirror = await access.require_for_write(self._db.read, self._mirrors, change.account, MailAccess.DRAFTS)
        tidying = await self._at_its_current_ref(mirror, change)
        return await self._settle(mirror, change, tidying, await mirror.account.mailbox.tidy(tidying))

    async def look_up(self, change: Tidy, attempt: Attempt) -> Outcome | None:
        mirror = await access.require_for_write(self._db.read, self._mirrors, change.account, MailAccess.NONE)
        for tidying in dict.fromkeys((change.tidying, await self._at_its_current_ref(mirror, change))):
            if tidied := await mirror.account.mailbox.find_tidied(tidying):
                return await self._settle(mirror, change, tidying, tidied)
        return None

    async def _at_its_current_ref(self, mirror: Mirror, change: Tidy) -> Tidying:
        """On IMAP every move gives a mail another ref, and the step before this one may have been a move."""
        db = self._db.read
        places = mirror.account.places
        if await places.mail_at(db, [change.tidying.ref]):
            return change.tidying
        ref = await places.ref_of(db, await db.value("SELECT key FROM mail WHERE id = ?", change.mail))
        return replace(change.tidying, ref=ref or change.tidying.ref)

    async def _settle(self, mirror: Mirror, change: Tidy, tidying: Tidying, tidied: Tidied) -> Outcome:
        """Bring the mirror into line at once, since the next step or search may come before the next sync."""
        place = tidied.place
        async with self._db.write() as tx:
            await mirror.account.places.moved(tx, change.mail, tidying.ref, place)
            await mirror.account.schedule(tx, sync.JOB)
        if place.folder in MIRRORED:
            with suppress(Failure):
                await mirror.fetcher.take(await mirror.account.places.unknown(self._db.read, [place.ref]))
        item = {"id": change.mail}
        if tidied.undo is None:
            return Outcome(receipt=change.line(change.wording.was_so), item=item, unchanged=True)
        back = change.model_copy(update={"tidying": tidied.undo, "undoes": change.tidying, "files": False})
        return Outcome(receipt=change.line(change.wording.done), item=item, undo=self.planned(back))
