"""/codes and /spam: the owner reads what no model does."""

import asyncio
from datetime import datetime
from functools import partial
from typing import Any

from tools.core.errors import Failure
from tools.core.feature import Command, OnTap, Request
from tools.core.outbox.message import Action, Message, copy_button, in_rows, lines
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage.db import Database
from tools.core.text.i18n import deferred, tr
from tools.core.time.times import DAY
from tools.mail import store
from tools.mail.mirror.mirrors import Mirror, Mirrors, as_one
from tools.mail.provider import Folder, Query
from tools.mail.read import buttons, viewer, views
from tools.mail.store import Audience, Mail

PAGE = 8
CODES = 3
BLANKED = 2
CODES_SINCE = 7 * DAY


class SpamPage(Action):
    action = "mail.spam"
    start: int = 0


class MailCommands:
    def __init__(self, db: Database, mirrors: Mirrors, reader: SafeReader) -> None:
        self._reader = reader
        self._db = db
        self._mirrors = mirrors
        self.commands = [
            Command("codes", deferred("Recent login codes, shown for a few minutes"), self._codes),
            Command("spam", deferred("Look into the spam folder"), self._spam),
        ]
        self.actions: list[OnTap[Any]] = [OnTap(SpamPage, self._spam_page)]

    async def _spam(self, request: Request) -> None:
        await self._spam_page(request, SpamPage())

    async def _spam_page(self, request: Request, page: SpamPage) -> None:
        mirrors = list(await self._mirrors.refresh())
        end = page.start + PAGE
        results = await asyncio.gather(*(self._spam_in(mirror, end + 1) for mirror in mirrors))
        problems = [each for each in results if isinstance(each, Failure)]
        if len(problems) == len(mirrors):
            raise as_one(problems)
        keys = sorted((key for each in results if not isinstance(each, Failure) for key in each), reverse=True)
        paging = []
        if page.start:
            paging.append(SpamPage(start=page.start - PAGE).button(tr("‹ Back")))
        if len(keys) > end:
            paging.append(SpamPage(start=end).button(tr("More ›")))
        mails = await store.load_all(self._db.read, Audience.OWNER, keys[page.start : end])
        title = tr("Spam") if mails or problems else tr("No spam.")
        notes = [problem.message for problem in problems]
        await request.reply(views.listing(title, mails, request.zone, notes, paging, request.sent_at))

    async def _spam_in(self, mirror: Mirror, most: int) -> list[int] | Failure:
        """The keys of its newest."""
        account = mirror.account
        try:
            refs = await account.mailbox.search(Query(folder=Folder.SPAM), most)
            await mirror.fetcher.take(await account.places.unknown(self._db.read, refs), [Folder.SPAM])
        except Failure as failure:
            return failure.about(await account.name(self._db.read))
        async with self._db.write() as tx:
            await account.places.drop_spam(tx, refs)
            return await account.places.mail_at(tx, refs)

    async def _codes(self, request: Request) -> None:
        problems = (await self._mirrors.refresh()).values()
        problem = as_one(problems) if any(problems) else None
        mails = await self._with_codes(request.sent_at - CODES_SINCE)
        if not mails:
            if problem:
                raise problem
            await request.reply(tr("No sealed mail came in the last week. Look in /inbox or /spam too."))
            return
        shown = []
        likeliest = []
        for number, mail in enumerate(mails, 1):
            entry, codes = await self._reader.read(partial(views.sealed, number, mail, request.zone), mail.id.encode())
            shown.append(entry)
            likeliest += codes[:1]
        copies = [button for each in dict.fromkeys(likeliest) for button in copy_button(each)]
        keyboard = [*in_rows(copies, 2), *buttons.numbered(mails)]
        stale = tr("⚠️ Newer mail may be missing. {reason}", reason=problem.message) if problem else None
        footer = f"{tr('No model sees this.')} {viewer.vanishing_note()}"
        text = lines(*shown, stale, footer, between="\n\n")
        async with request.write() as tx:
            await viewer.send(tx, Message(text, keyboard, private=True), vanishes=True)

    async def _with_codes(self, since: datetime) -> list[Mail]:
        """The newest sealed mail, and apart from it the newest with a blank, which is often harmless."""
        # +folder: use the small index of sealed mail.
        recent = "+folder != 'spam' AND copy_of IS NULL AND key >= ? ORDER BY key DESC LIMIT ?"
        blanked = "key IN (SELECT key FROM mail_blanks) AND +verdict != 'sealed' AND NOT by_owner"
        mails = []
        for which, most in (("verdict = 'sealed'", CODES), (blanked, BLANKED)):
            mails += await store.select(
                self._db.read, Audience.OWNER, f"{which} AND {recent}", store.key_at(since), most
            )
        return sorted(mails, key=lambda mail: mail.key, reverse=True)
