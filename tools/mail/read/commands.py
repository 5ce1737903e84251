"""/inbox, /codes and /spam: the owner reads everything, with no model."""

import asyncio

from tools.core.feature import Command, Request
from tools.core.outbox.message import Button, Message, lines
from tools.core.storage.db import Database
from tools.core.text.clean import clip
from tools.core.time.times import DAY
from tools.mail import store
from tools.mail.mirror import places
from tools.mail.mirror.fetcher import Fetcher
from tools.mail.mirror.sync import MailSync
from tools.mail.provider import Folder, Mailbox, Query
from tools.mail.read import viewer, views
from tools.mail.search.finder import Finder
from tools.mail.search.query import SearchFilter
from tools.mail.store import Audience

PAGE = 8
CODES = 3
CODES_SINCE = 7 * DAY
_INBOX, _SPAM = "mail.inbox", "mail.spam"


class MailCommands:
    def __init__(self, db: Database, mailbox: Mailbox, sync: MailSync, fetcher: Fetcher, finder: Finder) -> None:
        self._db = db
        self._mailbox = mailbox
        self._sync = sync
        self._fetcher = fetcher
        self._finder = finder
        self.commands = [
            Command("inbox", "Read your mail, or search it: /inbox lisbon", self._inbox),
            Command("codes", "Recent login codes, shown for a few minutes", self._codes),
            Command("spam", "Look into the spam folder", self._spam),
        ]
        self.actions = {_INBOX: self._inbox, _SPAM: self._spam}

    async def _inbox(self, request: Request) -> None:
        words, cursors = request.data.get("words", request.text), request.data.get("cursors", [])
        wanted = SearchFilter(words) if words else SearchFilter(folder=Folder.INBOX)
        found = await self._finder.find(Audience.OWNER, wanted, PAGE, cursors[-1] if cursors else None, request.caller)
        turns = [("‹ Back", cursors[:-1])] * bool(cursors) + [("More ›", [*cursors, found.cursor])] * bool(found.cursor)
        buttons = [Button(label, _INBOX, {"words": words, "cursors": to}) for label, to in turns]
        if found.mails:
            title = f"Mail with “{clip(words, 60)}”" if words else "Inbox"
        else:
            title = (
                "No more mail."
                if cursors
                else "No mail has those words."
                if words
                else "Nothing from the last 30 days is in the inbox."
            )
        await request.reply(views.listing(title, found.mails, request.zone, found.warnings, buttons, request.sent_at))

    async def _codes(self, request: Request) -> None:
        problem = await self._sync.refresh()
        recent = "verdict = 'sealed' AND +folder != 'spam' AND key >= ? ORDER BY key DESC LIMIT ?"
        mails = await store.select(
            self._db.read, Audience.OWNER, recent, store.key_at(request.sent_at - CODES_SINCE), CODES
        )
        if not mails:
            if problem:
                raise problem
            return await request.reply("No sealed mail came in the last week. Look in /inbox or /spam too.")
        shown = [await asyncio.to_thread(views.sealed, n, mail, request.zone) for n, mail in enumerate(mails, 1)]
        stale = f"⚠️ Newer mail may be missing. {problem.message}" if problem else None
        text = lines(
            *shown, stale, f"No model sees this. I delete it in {viewer.SHOWN_MINUTES} minutes.", between="\n\n"
        )
        async with request.write() as tx:
            await viewer.send(tx, Message(text, views.read_buttons(mails), private=True), vanishes=True)
        return None

    async def _spam(self, request: Request) -> None:
        await self._sync.refresh()
        start = request.data.get("start", 0)
        refs = await self._mailbox.search(Query(folder=Folder.SPAM), start + PAGE + 1)
        page = refs[start : start + PAGE]
        await self._fetcher.take(await places.unknown(self._db.read, page), [Folder.SPAM])
        async with request.write() as tx:
            await places.drop_spam(tx, refs)
            mails = await store.load_all(tx, Audience.OWNER, sorted(await places.mail_at(tx, page), reverse=True))
            turns = [("‹ Back", start - PAGE)] * bool(start) + [("More ›", start + PAGE)] * (len(refs) > start + PAGE)
            buttons = [Button(label, _SPAM, {"start": to}) for label, to in turns]
            title = "Spam" if mails else "No spam."
            await request.show(tx, views.listing(title, mails, request.zone, [], buttons, tx.now))
