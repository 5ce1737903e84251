"""/inbox: its overview, its search, and the lists of what it folds away."""

from typing import Any

from tools.core.actions.dispatcher import Call, Dispatcher
from tools.core.feature import Command, OnTap, Request
from tools.core.outbox.message import Action, Button
from tools.core.storage.db import Database
from tools.core.text.clean import clip
from tools.core.text.i18n import deferred, tr
from tools.mail.freshness import Freshness
from tools.mail.inbox import overview, snooze, walk
from tools.mail.inbox.overview import Overview, ShowBulk, ShowSnoozed
from tools.mail.mirror.sync import not_connected
from tools.mail.provider import Folder
from tools.mail.read import viewer, views
from tools.mail.read.buttons import ShowInbox
from tools.mail.read.commands import PAGE
from tools.mail.search.finder import Finder, Found
from tools.mail.search.query import SearchFilter
from tools.mail.store import Audience
from tools.mail.triage.rules import MailKind


class InboxPage(Action):
    """A page of a search. With no words it is the inbox by date."""

    action = "mail.inbox"
    words: str = ""
    # Of each page after the first, up to this one.
    cursors: tuple[str, ...] = ()


class ArchiveBulk(Action):
    action = "mail.archive_bulk"


class InboxCommand:
    def __init__(self, db: Database, finder: Finder, freshness: Freshness, dispatcher: Dispatcher) -> None:
        self._db = db
        self._finder = finder
        self._freshness = freshness
        self._dispatcher = dispatcher
        self.command = Command("inbox", deferred("Read your mail, or search it: /inbox lisbon"), self._on_command)
        self.actions: list[OnTap[Any]] = [
            OnTap(ShowInbox, self._on_overview),
            OnTap(InboxPage, self._on_page),
            OnTap(ShowBulk, self._on_bulk),
            OnTap(ArchiveBulk, self._on_archive_bulk),
            OnTap(ShowSnoozed, self._on_snoozed),
        ]

    async def _on_command(self, request: Request) -> None:
        if request.text:
            await self._on_page(request, InboxPage(words=request.text))
        else:
            await self._on_overview(request, ShowInbox())

    async def _on_overview(self, request: Request, tapped: ShowInbox) -> None:
        if not await self._freshness.is_expected():
            raise not_connected()
        gaps = await self._freshness.gaps(sync=request.message is None)
        now = self._db.clock.now()
        message = overview.draw(await Overview.read(self._db.read, now), tapped.start, gaps, now, request.zone)
        async with request.write() as tx:
            await walk.end(tx)
            await viewer.put(tx, message, request.message)

    async def _on_page(self, request: Request, page: InboxPage) -> None:
        wanted = SearchFilter(page.words) if page.words else SearchFilter(folder=Folder.INBOX)
        found = await self._find(request, wanted, page.cursors)
        title = _title(page, is_empty=not found.mails)
        paging = _paging(page, found)
        await request.reply(views.listing(title, found.mails, request.zone, found.warnings, paging, request.sent_at))

    async def _on_bulk(self, request: Request, page: ShowBulk) -> None:
        found = await self._find(request, SearchFilter(folder=Folder.INBOX, kind=MailKind.BULK), page.cursors)
        more = _paging(page, found)
        if not page.cursors:
            more.insert(0, ShowInbox().button(tr("‹ Inbox")))
        title = tr("No more bulk mail.")
        if found.mails:
            title = tr("📰 Bulk")
            more.append(ArchiveBulk().button(tr("Archive all…")))
        await request.reply(views.listing(title, found.mails, request.zone, found.warnings, more, request.sent_at))

    async def _on_archive_bulk(self, request: Request, tapped: ArchiveBulk) -> None:
        arguments = {"search": {"folder": Folder.INBOX, "kind": MailKind.BULK}, "action": "archive"}
        await self._dispatcher.call(request.caller, Call("mail_organize", arguments, request.key))

    async def _on_snoozed(self, request: Request, page: ShowSnoozed) -> None:
        mails = await snooze.page(self._db.read, page.start, PAGE + 1)
        more = [ShowInbox().button(tr("‹ Inbox"))]
        if len(mails) > PAGE:
            more.append(ShowSnoozed(start=page.start + PAGE).button(tr("More ›")))
        title = tr("💤 Snoozed") if mails else tr("No more snoozed mail.")
        await request.reply(views.listing(title, mails[:PAGE], request.zone, [], more, request.sent_at))

    async def _find(self, request: Request, wanted: SearchFilter, cursors: tuple[str, ...]) -> Found:
        cursor = cursors[-1] if cursors else None
        return await self._finder.find(Audience.OWNER, wanted, PAGE, cursor, request.caller)


def _paging(page: InboxPage | ShowBulk, found: Found) -> list[Button]:
    paging = []
    if page.cursors:
        paging.append(page.model_copy(update={"cursors": page.cursors[:-1]}).button(tr("‹ Back")))
    if found.cursor:
        paging.append(page.model_copy(update={"cursors": (*page.cursors, found.cursor)}).button(tr("More ›")))
    return paging


def _title(page: InboxPage, *, is_empty: bool) -> str:
    if is_empty and page.cursors:
        return tr("No more mail.")
    if is_empty and page.words:
        return tr("No mail has those words.")
    if is_empty:
        return tr("Nothing from the last 30 days is in the inbox.")
    if page.words:
        return tr("Mail with “{words}”", words=clip(page.words, 60))
    return tr("Inbox")
