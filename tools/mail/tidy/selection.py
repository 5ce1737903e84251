"""From ids or a search to the exact mails that are meant, and a sentence for all that it leaves out.

Whether a card comes, and whether it repeats an open one, is something that the model learns. So with words to match,
neither depends on hidden mail in any way.
"""

import asyncio
import json
from dataclasses import dataclass

from tools.core.caller import Caller
from tools.core.errors import Code, Failure, bad_call
from tools.core.storage.db import AMONG, Database
from tools.core.text.i18n import joined, ntr, tr
from tools.core.tool import Context
from tools.mail import store
from tools.mail.mirror.mirrors import Mirror, Mirrors
from tools.mail.provider import Folder, Query, TidyAction
from tools.mail.search import query
from tools.mail.search.arguments import search_filter
from tools.mail.search.finder import CHECKING_PATIENCE, Finder
from tools.mail.search.provider_search import ProviderSearch
from tools.mail.search.query import ResultRange, SearchFilter
from tools.mail.store import Audience, Mail
from tools.mail.tidy.arguments import SNOOZE, OrganizeArguments
from tools.mail.triage.model_check import CHECKABLE, Checker

MOST = 1000
# How many batches of older mail one search fetches. At Gmail that is under half of a minute's quota.
_OLDER_BATCHES = 5
_MOST_CHECKED = 50
_NO_LIMIT = 2**31

# SQL for the mail that an action would change. +folder: go by the keys.
_CHANGED_BY: dict[str, str] = {
    TidyAction.ARCHIVE: "+folder = 'inbox'",
    SNOOZE: "+folder = 'inbox'",
    TidyAction.READ: "unread",
    TidyAction.UNREAD: "NOT unread",
    TidyAction.STAR: "NOT starred",
    TidyAction.SPAM: "NOT own",
}
# Mail that a search never takes in: sealed, in a sealed thread, or unreadable.
_BARRED = "(+verdict = 'skipped' OR EXISTS (SELECT 1 FROM withheld WHERE item = m.id))"


@dataclass(frozen=True)
class Selection:
    # Newest first. After a search without words, some may be unchecked.
    mails: list[Mail]
    # For the owner alone.
    left_out: list[str]


class Selector:
    def __init__(self, db: Database, mirrors: Mirrors, finder: Finder, checker: Checker) -> None:
        self._db = db
        self._mirrors = mirrors
        self._finder = finder
        self._checker = checker

    async def select(self, arguments: OrganizeArguments, context: Context) -> Selection:
        if bool(arguments.ids) == (arguments.search is not None):
            raise bad_call("Give either ids or search.")
        if arguments.search is None:
            return await self._named(arguments.ids, context.caller)
        if arguments.search.cursor:
            raise bad_call("search takes no cursor: it covers all pages.")
        wanted = await search_filter(self._db.read, arguments.search, context)
        return await self._found(wanted, arguments.action, context.caller)

    async def _named(self, ids: list[str], caller: Caller) -> Selection:
        mails = []
        total = len(ids)
        for number, mail_id in enumerate(dict.fromkeys(ids), 1):
            try:
                mails.append(await self._finder.readable(mail_id, caller))
            except Failure as failure:
                sentence = tr("Mail {number} of {total}: {why}", number=number, total=total, why=failure.message)
                raise Failure(failure.code, sentence, hint=f"Mail {number} of {total}: {failure.hint}") from None
        return Selection(mails, [])

    async def _found(self, wanted: SearchFilter, action: str, caller: Caller) -> Selection:
        """Without the mail that `action` would leave as it is."""
        # Or the cards of a door token that may only write would tell it what is in the mail.
        caller.require("mail:read")
        if wanted == SearchFilter():
            raise bad_call("search needs at least one filter, such as folder.")
        wanted = wanted.within(caller)
        problems = await self._mirrors.refresh(wanted.mailboxes)
        left_out = [
            tr("Newer mail may be missing. {reason}", reason=each.message) for each in problems.values() if each
        ]
        for mirror in problems:
            left_out += await mirror.account.shortfalls(self._db.read)
        older = await self._fetch_older(wanted, action, [mirror for mirror in problems if problems[mirror] is None])

        # The model reads a snooze's receipt, so that counts no hidden mail either.
        if wanted.words or wanted.recipient or caller.rights.is_outsider or action == SNOOZE:
            keys = await self._readable(wanted, action)
            left_out.append(tr("Sealed or unchecked mail is left out, and mail older than 30 days may be."))
        else:
            keys, barred = await self._unsealed(wanted, action)
            left_out += older
            if barred:
                left_out.append(
                    ntr(
                        "{n} sealed or unreadable mail is left out.",
                        "{n} sealed or unreadable mails are left out.",
                        barred,
                    )
                )
        # Out of the inbox it would never come back.
        if action != SNOOZE and (asleep := await self._asleep_among(keys)):
            keys = [key for key in keys if key not in asleep]
            left_out.append(ntr("{n} snoozed mail is left out.", "{n} snoozed mails are left out.", len(asleep)))
        if not keys:
            raise _nothing_fits([each.message for each in problems.values() if each])
        if len(keys) > MOST:
            sentence = ntr(
                "These are the newest {most}. {n} more fits, so ask again afterwards.",
                "These are the newest {most}. {n} more fit, so ask again afterwards.",
                len(keys) - MOST,
                most=MOST,
            )
            left_out.insert(0, sentence)
        newest = f"key {AMONG} ORDER BY key DESC"
        return Selection(
            await store.select_heads(self._db.read, Audience.OWNER, newest, json.dumps(keys[:MOST])), left_out
        )

    async def _asleep_among(self, keys: list[int]) -> set[int]:
        sql = f"SELECT key FROM mail WHERE key {AMONG} AND +asleep_until IS NOT NULL AND +folder = 'inbox'"
        return {key for (key,) in await self._db.read.all(sql, json.dumps(keys))}

    async def _readable(self, wanted: SearchFilter, action: str) -> list[int]:
        unchecked = await query.unchecked(self._db.read, self._range(wanted), CHECKABLE, _MOST_CHECKED)
        await self._checker.check([key for _, key in unchecked], CHECKING_PATIENCE)
        return [key for key, _ in await self._matches(Audience.MODEL, wanted, action)]

    async def _unsealed(self, wanted: SearchFilter, action: str) -> tuple[list[int], int]:
        """Their keys, and how many more are barred."""
        matches = await self._matches(Audience.OWNER, wanted, action)
        keys = [key for key, is_barred in matches if not is_barred]
        return keys, len(matches) - len(keys)

    async def _matches(self, audience: Audience, wanted: SearchFilter, action: str) -> list[tuple[int, bool]]:
        """Newest first, each key and whether its mail is barred."""
        db = self._db.read
        keys = [key for _, key in await query.matches(db, audience, self._range(wanted), _NO_LIMIT)]
        changed = _CHANGED_BY.get(action, "true")
        sql = f"SELECT key, {_BARRED} FROM mail AS m WHERE key {AMONG} AND {changed} ORDER BY key DESC"
        return [(key, is_barred) for key, is_barred in await db.all(sql, json.dumps(keys))]

    def _range(self, wanted: SearchFilter) -> ResultRange:
        return ResultRange(wanted, self._db.clock.now() - store.WINDOW)

    async def _fetch_older(self, wanted: SearchFilter, action: str, mirrors: list[Mirror]) -> list[str]:
        """Take in some of what lies beyond the mirror, and return what to say of the rest."""
        horizon = self._range(wanted).horizon
        if wanted.after and wanted.after >= horizon:
            return []
        folder = wanted.folder
        if action in (TidyAction.ARCHIVE, SNOOZE):
            folder = Folder.INBOX
        before = min(horizon, wanted.before or horizon)
        asked = Query(
            wanted.words.split(), wanted.sender or None, wanted.recipient or None, wanted.after, before, folder
        )
        searches = [ProviderSearch(self._db, mirror, asked) for mirror in mirrors]
        await asyncio.gather(*(each.begin(is_alone=len(searches) == 1) for each in searches))
        # No provider knows our kinds, so it would hand over any old mail.
        if wanted.kind is None:
            for _ in range(_OLDER_BATCHES):
                await asyncio.gather(*(each.take_batch() for each in searches if each.waiting))

        sentences = [
            tr("Older mail may be missing. {reason}", reason=each.problem.message) for each in searches if each.problem
        ]
        if any(each.has_more for each in searches):
            sentences.append(tr("Some mail older than 30 days is left out."))
        return sentences


def _nothing_fits(problems: list[str]) -> Failure:
    """The same whether or not hidden mail would have fitted."""
    sentence = tr(
        "No mail that fits needs that. I leave out sealed and snoozed mail, and may miss what is unchecked or older"
        " than 30 days."
    )
    return Failure(Code.NOT_FOUND, joined(" ", [sentence, *problems]))
