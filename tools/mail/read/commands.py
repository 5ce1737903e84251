"""/inbox, /codes and /spam: the owner reads everything, with no model."""

from datetime import datetime
from functools import partial
from typing import Any

from tools.core.feature import Command, OnTap, Request
from tools.core.outbox.message import Action, Message, lines
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage.db import Database
from tools.core.text.clean import clip
from tools.core.text.i18n import tr
from tools.core.time.times import DAY
from tools.mail import store
from tools.mail.accounts import MailAccount
from tools.mail.mirror.fetcher import Fetcher
from tools.mail.mirror.sync import MailSync
from tools.mail.provider import Folder, Query
from tools.mail.read import viewer, views
from tools.mail.search.finder import Finder
from tools.mail.search.query import SearchFilter
from tools.mail.store import Audience, Mail

PAGE = 8
CODES = 3
BLANKED = 2
CODES_SINCE = 7 * DAY


class InboxPage(Action):
    action = "mail.inbox"
    words: str = ""
    # Of each page after the first, up to this one.
    cursors: tuple[str, ...] = ()


class SpamPage(Action):
    action = "mail.spam"
    start: int = 0


class MailCommands:
    def __init__(
        self, db: Database, account: MailAccount, sync: MailSync, fetcher: Fetcher, finder: Finder, reader: SafeReader
    ) -> None:
        self._reader = reader
        self._db = db
        self._account = account
        self._sync = sync
        self._fetcher = fetcher
        self._finder = finder
        self.commands = [
            Command("inbox", "Read your mail, or search it: /inbox lisbon", self._inbox),
            Command("codes", "Recent login codes, shown for a few minutes", self._codes),
            Command("spam", "Look into the spam folder", self._spam),
        ]
        self.actions: list[OnTap[Any]] = [OnTap(InboxPage, self._inbox_page), OnTap(SpamPage, self._spam_page)]

    async def _inbox(self, request: Request) -> None:
        await self._inbox_page(request, InboxPage(words=request.text))

    async def _inbox_page(self, request: Request, page: InboxPage) -> None:
        wanted = SearchFilter(page.words) if page.words else SearchFilter(folder=Folder.INBOX)
        cursor = page.cursors[-1] if page.cursors else None
        found = await self._finder.find(Audience.OWNER, wanted, PAGE, cursor, request.caller)
        buttons = []
        if page.cursors:
            buttons.append(InboxPage(words=page.words, cursors=page.cursors[:-1]).button(tr("‹ Back")))
        if found.cursor:
            buttons.append(InboxPage(words=page.words, cursors=(*page.cursors, found.cursor)).button(tr("More ›")))
        title = _inbox_title(page, is_empty=not found.mails)
        await request.reply(views.listing(title, found.mails, request.zone, found.warnings, buttons, request.sent_at))

    async def _spam(self, request: Request) -> None:
        await self._spam_page(request, SpamPage())

    async def _spam_page(self, request: Request, page: SpamPage) -> None:
        await self._sync.refresh()
        places = self._account.places
        end = page.start + PAGE
        refs = await self._account.mailbox.search(Query(folder=Folder.SPAM), end + 1)
        shown = refs[page.start : end]
        await self._fetcher.take(await places.unknown(self._db.read, shown), [Folder.SPAM])
        buttons = []
        if page.start:
            buttons.append(SpamPage(start=page.start - PAGE).button(tr("‹ Back")))
        if len(refs) > end:
            buttons.append(SpamPage(start=end).button(tr("More ›")))
        async with request.write() as tx:
            await places.drop_spam(tx, refs)
            mails = await store.load_all(tx, Audience.OWNER, sorted(await places.mail_at(tx, shown), reverse=True))
            title = tr("Spam") if mails else tr("No spam.")
            await request.show(tx, views.listing(title, mails, request.zone, [], buttons, tx.now))

    async def _codes(self, request: Request) -> None:
        problem = await self._sync.refresh()
        mails = await self._with_codes(request.sent_at - CODES_SINCE)
        if not mails:
            if problem:
                raise problem
            return await request.reply("No sealed mail came in the last week. Look in /inbox or /spam too.")
        shown = []
        for number, mail in enumerate(mails, 1):
            shown.append(await self._reader.read(partial(views.sealed, number, mail, request.zone), mail.id.encode()))
        stale = f"⚠️ Newer mail may be missing. {problem.message}" if problem else None
        text = lines(
            *shown, stale, f"No model sees this. I delete it in {viewer.SHOWN_MINUTES} minutes.", between="\n\n"
        )
        async with request.write() as tx:
            await viewer.send(tx, Message(text, views.read_buttons(mails), private=True), vanishes=True)
        return None

    async def _with_codes(self, since: datetime) -> list[Mail]:
        """The newest sealed mail, and apart from it the newest with a blank, which is often harmless."""
        # +folder: use the small index of sealed mail.
        recent = "+folder != 'spam' AND key >= ? ORDER BY key DESC LIMIT ?"
        blanked = "key IN (SELECT key FROM mail_blanks) AND +verdict != 'sealed' AND NOT by_owner"
        mails = []
        for which, most in (("verdict = 'sealed'", CODES), (blanked, BLANKED)):
            mails += await store.select(
                self._db.read, Audience.OWNER, f"{which} AND {recent}", store.key_at(since), most
            )
        return sorted(mails, key=lambda mail: mail.key, reverse=True)


def _inbox_title(page: InboxPage, *, is_empty: bool) -> str:
    if is_empty and page.cursors:
        return tr("No more mail.")
    if is_empty and page.words:
        return tr("No mail has those words.")
    if is_empty:
        return tr("Nothing from the last 30 days is in the inbox.")
    if page.words:
        return tr("Mail with “{words}”", words=clip(page.words, 60))
    return tr("Inbox")
