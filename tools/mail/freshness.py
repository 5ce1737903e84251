"""How complete the mirror is, and whether an answer has come: for the brief, nudges and waiting reminders."""

import asyncio
import json
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime

from pydantic import BaseModel

from tools.core.caller import Caller
from tools.core.errors import Failure
from tools.core.outbox.message import Button
from tools.core.storage.db import Database, Reader
from tools.core.text.clean import one_line
from tools.core.text.i18n import one_of, tr
from tools.mail import store
from tools.mail.mirror.mirrors import Mirror, Mirrors
from tools.mail.read import buttons
from tools.mail.search.finder import Finder
from tools.mail.triage import unanswered
from tools.mail.triage.model_check import UNSURE, Checker, not_checking

# A reminder waits this long for the mailbox, and a list for the check of what has just come.
LAST_CHECK = 3.0


class _Watch(BaseModel, frozen=True, defer_build=True):
    # A mail leaves the mirror after a month, but its Message-ID is still named by a reply.
    mail: str
    # Its mailbox's address, a space, and that id.
    thread_name: str
    people: list[str]
    since: datetime


class Freshness:
    def __init__(self, db: Database, mirrors: Mirrors, finder: Finder, checker: Checker) -> None:
        self._checker = checker
        self._db = db
        self._mirrors = mirrors
        self._finder = finder

    async def is_expected(self) -> bool:
        """Whether there is a mailbox, or was one that the owner has not disconnected."""
        return bool(await self._mirrors.expected(self._db.read))

    async def complete(self, among: Collection[str]) -> set[str]:
        """Those of these mailboxes that lack no mail, after a sync."""
        db = self._db.read
        problems = await self._mirrors.try_refresh(among)
        return {
            await mirror.account.address(db)
            for mirror, problem in problems.items()
            if not await _gap(db, mirror, problem)
        }

    async def mirror_gaps(self, *, sync: bool = True) -> list[str]:
        """Why mail may be missing, by default even after a sync."""
        db = self._db.read
        if sync:
            problems = await self._mirrors.try_refresh()
        else:
            problems = {mirror: mirror.sync.problem for mirror in await self._mirrors.expected(db)}
        return [gap for mirror, problem in problems.items() if (gap := await _gap(db, mirror, problem))]

    async def gaps(self, *, sync: bool = True) -> list[str]:
        """As `mirror_gaps`, and also what keeps new mail from being checked."""
        gaps = await self.mirror_gaps(sync=sync)
        if sync:
            await self._checker.finish(LAST_CHECK)
        if problem := self._checker.problem:
            gaps.append(not_checking(problem))
        return gaps

    async def unchecked(self) -> tuple[int, int | None]:
        """How much recent mail is not checked, and the key of the newest."""
        # +verdict: use the small index that `UNSURE` is written for.
        unchecked = f"{UNSURE} AND +verdict = 'unchecked' AND copy_of IS NULL"
        sql = f"SELECT count(*), max(key) FROM mail AS m WHERE {unchecked} AND key >= ?"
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

    async def readable_id(self, mail_id: str, caller: Caller) -> str:
        caller.require("mail:read")
        return (await self._finder.readable(mail_id, caller)).id

    def read_button(self, mail_id: str) -> Button:
        return buttons.read(mail_id)

    async def has_come(self, watched: str) -> bool | None:
        """Whether someone has answered in that thread since. None if the mailbox cannot say."""
        watch = _Watch.model_validate_json(watched)
        mailbox, _, message_id = watch.thread_name.partition(" ")
        is_complete = False
        with suppress(TimeoutError):
            is_complete = bool(await asyncio.wait_for(self.complete([mailbox]), LAST_CHECK))
        # +key, +sender: go by the thread.
        sql = (
            f"SELECT 1 FROM mail AS later WHERE thread IN ({store.THREAD_OF}) AND {unanswered.GENUINE} AND +key >= ?"
            " AND +sender IN (SELECT value FROM json_each(?))"
        )
        since = store.key_at(watch.since)
        if await self._db.read.one(sql, watch.mail, message_id, since, json.dumps(watch.people)):
            return True
        if is_complete:
            return False
        return None


async def _gap(db: Reader, mirror: Mirror, problem: Failure | None) -> str | None:
    if problem:
        return tr("Mail could not be read. {reason}", reason=problem.message)
    return next(reversed(await mirror.account.shortfalls(db)), None)
