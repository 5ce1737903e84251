"""How complete the mirror is, and whether an answer has come: for the brief, nudges and waiting reminders."""

import asyncio
import json
from contextlib import suppress
from datetime import datetime

from pydantic import BaseModel

from tools.core.caller import Caller
from tools.core.errors import Failure
from tools.core.outbox.message import Button
from tools.core.storage.db import Database
from tools.core.text.clean import one_line
from tools.core.text.i18n import one_of, tr
from tools.mail import store
from tools.mail.accounts import MailAccount
from tools.mail.mirror.sync import MailSync
from tools.mail.read import views
from tools.mail.search.finder import LOADING, NOT_FETCHED, Finder
from tools.mail.triage import unanswered
from tools.mail.triage.model_check import UNSURE, Checker, not_checking

# A reminder waits this long for the mailbox, and a list for the check of what has just come.
LAST_CHECK = 3.0


class _Watch(BaseModel, frozen=True, defer_build=True):
    # A mail leaves the mirror after a month, but its Message-ID is still named by a reply.
    mail: str
    thread_name: str
    people: list[str]
    since: datetime


class Freshness:
    def __init__(self, db: Database, account: MailAccount, sync: MailSync, finder: Finder, checker: Checker) -> None:
        self._checker = checker
        self._db = db
        self._account = account
        self._sync = sync
        self._finder = finder

    @property
    def connected(self) -> bool:
        return self._account.mailbox.connection_id() is not None

    async def is_expected(self) -> bool:
        """Whether there is a mailbox, or was one that the owner has not disconnected."""
        return self.connected or await self._sync.was_connected()

    async def gap(self, *, sync: bool = True) -> str | None:
        """Say why mail may be missing, by default even after a sync."""
        problem = self._sync.problem
        try:
            if sync:
                problem = await self._sync.refresh()
        except Failure as failure:
            problem = failure
        if problem:
            return tr("Mail could not be read. {reason}", reason=problem.message)
        if await self._account.places.any_set_aside(self._db.read):
            return tr(NOT_FETCHED)
        if await self._account.places.is_loading(self._db.read):
            return tr(LOADING)
        return None

    async def gaps(self, *, sync: bool = True) -> list[str]:
        """As `gap`, and also what keeps new mail from being checked."""
        gaps = []
        if gap := await self.gap(sync=sync):
            gaps.append(gap)
        if sync:
            await self._checker.finish(LAST_CHECK)
        if problem := self._checker.problem:
            gaps.append(not_checking(problem))
        return gaps

    async def unchecked(self) -> tuple[int, int | None]:
        """How much recent mail is not checked, and the key of the newest."""
        # +verdict: use the small index that `UNSURE` is written for.
        sql = f"SELECT count(*), max(key) FROM mail AS m WHERE {UNSURE} AND +verdict = 'unchecked' AND key >= ?"
        [(number, newest)] = await self._db.read.all(sql, store.key_at(self._db.clock.now() - store.RECENT))
        return number, newest

    async def watch(self, mail_id: str, caller: Caller) -> tuple[str, str]:
        """What `has_come` needs, and whose answer that is."""
        caller.require("mail:read")
        mail = await self._finder.readable(mail_id, caller)
        people = [person.address for person in (mail.head.to if mail.own else [mail.head.sender])]
        name = f"{mail.account} {mail.head.message_id}"
        watch = _Watch(mail=mail.id, thread_name=name, people=people, since=caller.written_at)
        return watch.model_dump_json(), one_line(one_of(people), 200) or tr("anyone")

    def read_button(self, mail_id: str) -> Button:
        return views.ReadMail(id=mail_id).button(tr("Read"))

    async def has_come(self, watched: str) -> bool | None:
        """Whether someone has answered in that thread since. None if the mailbox cannot say."""
        watch = _Watch.model_validate_json(watched)
        is_complete = False
        with suppress(TimeoutError):
            is_complete = await asyncio.wait_for(self.gap(), LAST_CHECK) is None
        # +key, +sender: go by the thread.
        sql = (
            f"SELECT 1 FROM mail AS later WHERE thread IN ({store.THREAD_OF}) AND {unanswered.GENUINE} AND +key >= ?"
            " AND +sender IN (SELECT value FROM json_each(?))"
        )
        since = store.key_at(watch.since)
        if await self._db.read.one(sql, watch.mail, watch.thread_name, since, json.dumps(watch.people)):
            return True
        if is_complete:
            return False
        return None
