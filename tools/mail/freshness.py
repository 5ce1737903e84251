"""For those who speak of mail unasked: how complete the mirror is, and whether an answer has come."""

import asyncio
import json
from contextlib import suppress
from datetime import datetime

from pydantic import BaseModel

from tools.core.errors import Code, Failure
from tools.core.storage.db import Database
from tools.core.text.clean import count, one_line
from tools.core.tool import Caller
from tools.mail import store
from tools.mail.mirror import places
from tools.mail.mirror.sync import MailSync
from tools.mail.provider import Mailbox
from tools.mail.search.finder import LOADING, NOT_FETCHED, Finder
from tools.mail.triage.model_check import UNSURE, Checker

# A reminder waits this long for the mailbox, and a list for the check of what has just come.
LAST_CHECK = 3.0


class _Watch(BaseModel, frozen=True, defer_build=True):
    # A mail leaves the mirror after a month, but its Message-ID is still named by a reply.
    mail: str
    thread_name: str
    people: list[str]
    since: datetime


class Freshness:
    def __init__(self, db: Database, mailbox: Mailbox, sync: MailSync, finder: Finder, checker: Checker) -> None:
        self._checker = checker
        self._db = db
        self._mailbox = mailbox
        self._sync = sync
        self._finder = finder

    @property
    def connected(self) -> bool:
        return self._mailbox.connection_id() is not None

    async def gap(self) -> str | None:
        """Sync, and say why mail may be missing all the same."""
        try:
            problem = await self._sync.refresh()
        except Failure as failure:
            problem = failure
        if problem:
            return f"Mail could not be read. {problem.message}"
        if await places.any_set_aside(self._db.read):
            return NOT_FETCHED
        return LOADING if await places.wanted(self._db.read, 1, eager=False) else None

    async def gaps(self) -> list[str]:
        gap, since = await self.gap(), store.key_at(self._db.clock.now() - store.RECENT)
        await self._checker.finish(LAST_CHECK)
        sql = f"SELECT count(*) FROM mail AS m WHERE {UNSURE} AND +verdict = 'unchecked' AND key >= ?"
        unchecked = await self._db.read.value(sql, since)
        return [*filter(None, [gap]), *[f"Not checked yet: {count(unchecked, 'mail')}. See /inbox."] * bool(unchecked)]

    async def watch(self, mail_id: str, caller: Caller) -> tuple[str, str]:
        """What `has_come` needs, and whose answer that is."""
        if caller.scopes is not None and "mail:read" not in caller.scopes:
            raise Failure(Code.DENIED, "This needs the scope mail:read.")
        mail = await self._finder.readable(mail_id, caller)
        people = [person.address for person in (mail.head.to if mail.own else [mail.head.sender])]
        name = f"{mail.account} {mail.head.message_id}"
        watch = _Watch(mail=mail.id, thread_name=name, people=people, since=caller.written_at)
        return watch.model_dump_json(), one_line(" or ".join(people), 200) or "anyone"

    async def has_come(self, watched: str) -> bool | None:
        """Whether someone has answered in that thread since. None if the mailbox cannot say."""
        watch, known = _Watch.model_validate_json(watched), False
        with suppress(TimeoutError):
            known = await asyncio.wait_for(self.gap(), LAST_CHECK) is None
        threads = "SELECT thread FROM mail WHERE id = ? UNION SELECT thread FROM mail_threads WHERE name = ?"
        sql = (
            f"SELECT 1 FROM mail WHERE thread IN ({threads}) AND NOT own AND NOT automatic AND +key >= ?"
            " AND +sender IN (SELECT value FROM json_each(?))"
        )
        values = watch.mail, watch.thread_name, store.key_at(watch.since), json.dumps(watch.people)
        return True if await self._db.read.one(sql, *values) else False if known else None
