"""Carrying out steps of tidying in one mailbox, and bringing its mirror into line."""

import json
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from tools.core.actions.bulk import MOST_LISTED
from tools.core.errors import Code, Failure
from tools.core.outbox.message import Message
from tools.core.storage.db import Database, Tx
from tools.core.text.i18n import tr
from tools.core.tool import Outcome, Planned
from tools.mail import store
from tools.mail.mirror import sync
from tools.mail.mirror.mirrors import Mirror, Mirrors
from tools.mail.provider import MIRRORED, Tidied, TidyAction, Tidying
from tools.mail.tidy.change import Tidy
from tools.mail.write import access
from tools.mail.write.access import MailAccess

# Given the senders whose mail the owner has just archived, any question that follows from it.
Offer = Callable[[Tx, Sequence[str]], Awaitable[Message | None]]

# By its step: the tidying as it was sent, and what came of it.
_Done = dict[Tidy, tuple[Tidying, Tidied]]


class Writer:
    def __init__(self, db: Database, mirrors: Mirrors, planned: Callable[[Tidy], Planned], offer: Offer) -> None:
        self._db = db
        self._mirrors = mirrors
        self._planned = planned
        self._offer = offer

    async def apply(self, changes: Sequence[Tidy]) -> list[Outcome | Failure]:
        """They are for different mails of one mailbox."""
        mirror = await access.require_for_write(self._db.read, self._mirrors, changes[0].account, MailAccess.DRAFTS)
        results: dict[Tidy, Outcome | Failure] = {}
        for change in await self._overtaken(changes):
            results[change] = Failure(Code.NOT_FOUND, tr("That mail has moved or changed meanwhile."))
        tidyings = {
            change: await self._at_its_current_ref(mirror, change) for change in changes if change not in results
        }
        done: _Done = {}
        for change, result in zip(
            tidyings, await mirror.account.mailbox.tidy_all(list(tidyings.values())), strict=True
        ):
            if isinstance(result, Failure):
                results[change] = result
            else:
                done[change] = tidyings[change], result
        results |= await self._settle(mirror, done)
        return [results[change] for change in changes]

    async def look_up(self, changes: Sequence[Tidy]) -> list[Outcome | Failure | None]:
        mirror = await access.require_for_write(self._db.read, self._mirrors, changes[0].account, MailAccess.NONE)
        as_planned = {change: change.tidying for change in changes}
        as_now = {change: await self._at_its_current_ref(mirror, change) for change in changes}
        moved = {change: tidying for change, tidying in as_now.items() if tidying != change.tidying}
        results: dict[Tidy, Outcome | Failure] = {}
        done: _Done = {}
        for tidyings in (as_planned, moved):
            asked = [change for change in tidyings if change not in done and change not in results]
            answers = await mirror.account.mailbox.find_all_tidied([tidyings[change] for change in asked])
            for change, answer in zip(asked, answers, strict=True):
                if isinstance(answer, Failure):
                    results[change] = answer
                elif answer:
                    done[change] = tidyings[change], answer
        results |= await self._settle(mirror, done)
        return [results.get(change) for change in changes]

    async def _overtaken(self, changes: Sequence[Tidy]) -> list[Tidy]:
        """Those that code found, and whose mail has since been sealed, snoozed, or moved to Trash or spam."""
        found = {change.mail: change for change in changes if change.is_found and not change.undoes}
        if not found:
            return []
        # Each +: go by the ids.
        sql = """SELECT id FROM mail WHERE id IN (SELECT value FROM json_each(?)) AND +folder != 'spam'
            AND (+asleep_until IS NULL OR +folder != 'inbox')"""
        present = {mail_id for (mail_id,) in await self._db.read.all(sql, json.dumps(list(found)))}
        untouched = present - await store.withheld_among(self._db.read, found)
        return [change for change in found.values() if change.mail not in untouched]

    async def _at_its_current_ref(self, mirror: Mirror, change: Tidy) -> Tidying:
        """On IMAP every move gives a mail another ref, and the step before this one may have been a move."""
        db = self._db.read
        places = mirror.account.places
        if await places.mail_at(db, [change.tidying.ref]):
            return change.tidying
        ref = await places.ref_of(db, await db.value("SELECT key FROM mail WHERE id = ?", change.mail))
        return replace(change.tidying, ref=ref or change.tidying.ref)

    async def _settle(self, mirror: Mirror, done: _Done) -> dict[Tidy, Outcome]:
        """Bring the mirror into line at once, since the next step or search may come before the next sync."""
        if not done:
            return {}
        outcomes = {change: self._outcome(change, tidied) for change, (_, tidied) in done.items()}
        archived = [change for change in done if change.tidying.action == TidyAction.ARCHIVE and not change.is_found]
        async with self._db.write() as tx:
            for change, (tidying, tidied) in done.items():
                await mirror.account.places.moved(tx, change.mail, tidying.ref, tidied.place)
            await mirror.account.schedule(tx, sync.JOB)
            # A card that counts its mail has had a button for rules.
            if 0 < len(archived) <= MOST_LISTED:
                offer = await self._offer(tx, [change.sender for change in archived])
                outcomes[archived[0]] = outcomes[archived[0]].model_copy(update={"offer": offer})
        refs = [tidied.place.ref for _, tidied in done.values() if tidied.place.folder in MIRRORED]
        with suppress(Failure):
            # The sync fetches any more, within its share of the quota.
            unknown = await mirror.account.places.unknown(self._db.read, refs)
            await mirror.fetcher.take(unknown[:MOST_LISTED])
        return outcomes

    def _outcome(self, change: Tidy, tidied: Tidied) -> Outcome:
        item = {} if change.is_unchecked else {"id": change.mail}
        if tidied.undo is None:
            return Outcome(receipt=change.line(change.wording.was_so), item=item, unchanged=True)
        back = {"tidying": tidied.undo, "undoes": change.tidying, "files": False, "left_out": ()}
        undo = self._planned(change.model_copy(update=back))
        return Outcome(receipt=change.line(change.wording.done), item=item, undo=undo)
