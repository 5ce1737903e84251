"""The tools that read mail. Each gets its mail through `Audience.MODEL`, and from nowhere else."""

import re
from dataclasses import replace
from typing import NamedTuple

from pydantic import ConfigDict

from tools.core import cursors
from tools.core.caller import Caller
from tools.core.errors import Code, Failure, bad_call
from tools.core.meaning.index import MARK, MeaningIndex
from tools.core.storage.db import Database
from tools.core.text import fts
from tools.core.text.clean import outside, retold
from tools.core.tool import Arguments, Context, Json, ReadTool, Result
from tools.mail import store
from tools.mail.content.flat import shorten_links
from tools.mail.content.mime import no_such_attachment
from tools.mail.read import items
from tools.mail.read.buttons import ReadMail
from tools.mail.read.snippets import snippet
from tools.mail.read.viewer import MailViewer, load, show
from tools.mail.search import index, meaning
from tools.mail.search.arguments import SearchArguments, search_filter
from tools.mail.search.attachments import Attachments
from tools.mail.search.finder import Finder
from tools.mail.search.query import SearchFilter, candidates
from tools.mail.store import Audience, Mail
from tools.mail.triage.rules import MailKind

LISTED = 15
# Of the text of a search's only hit.
BROUGHT = 4000
# Among so many hits, the only one with a file brings that file's text.
FEW = 3
PAGE = 12_000
MOST_IN_A_PAGE = 10
QUOTED = "quoted"
_FOLDED = f'\n[Quoted earlier mail is folded. To read it, give attachment "{QUOTED}".]'
_CUT = "\n[Cut here. next_cursor reads on.]"
_CUT_IN_A_SEARCH = "\n[Cut here. mail_read has all of it.]"


class _Position(NamedTuple):
    """A mail, and how many characters of its text have been given."""

    key: int
    offset: int


# The items, and where the next page starts.
_Page = tuple[list[Json], _Position | None]


class ShowArguments(Arguments):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    attachment: str | None = None


class ReadArguments(ShowArguments):
    cursor: str | None = None


class MailSearch(ReadTool[SearchArguments]):
    name = "mail_search"
    description = (
        "Search mail and its documents by a few words, or list the newest. folder is inbox, sent or archive. kind"
        " waiting: the owner's unanswered questions. before is exclusive."
    )
    arguments = SearchArguments
    scope = "mail:read"

    def __init__(self, db: Database, finder: Finder, attachments: Attachments, vectors: MeaningIndex) -> None:
        self._db = db
        self._vectors = vectors
        self._finder = finder
        self._attachments = attachments

    async def read(self, arguments: SearchArguments, context: Context) -> Result:
        db = self._db.read
        wanted = await search_filter(db, arguments, context)
        result = await self._by_words(wanted, arguments, context)
        if arguments.cursor or not self._vectors.covers(wanted.words):
            return result
        allowed = wanted.within(context.caller)
        blanks = await meaning.blanks_of_readable(db, result.sources)
        related = await self._vectors.related(
            meaning.MailCorpus(), wanted.words, candidates(allowed), has_others=bool(result.items)
        )
        # The embedder may have taken long enough for a seal, a blank or a move to spam.
        if blanks.keys() != set(result.sources) or blanks != await meaning.blanks_of_readable(db, result.sources):
            result = await self._by_words(wanted, arguments, context)
        more = related.added_to(result.more)
        if not result.items:
            more = more | meaning.HINT
            if not related.keys and await meaning.any_unchecked(db, allowed.mailboxes):
                await self._finder.tell_owner(context.caller)
        mails = await store.load_all(db, Audience.MODEL, related.keys)
        hits = [_hit(mail, context) | snippet(mail.letter, wanted.words, "", LISTED) | MARK for mail in mails]
        sources = [*result.sources, *(mail.id for mail in mails)]
        return replace(result, items=[*result.items, *hits], more=more, sources=sources)

    async def _by_words(self, wanted: SearchFilter, arguments: SearchArguments, context: Context) -> Result:
        found = await self._finder.find(Audience.MODEL, wanted, LISTED, arguments.cursor, context.caller)
        partial: Json = {"status": "partial", "warnings": found.warnings} if found.warnings else {}
        is_listing = not (arguments.query or arguments.sender or arguments.to)
        if len(found.mails) == 1 and not (is_listing or arguments.cursor or found.cursor):
            return await self._only_hit(found.mails[0].id, arguments.query, partial, context)
        listed = [
            _hit(mail, context)
            | snippet(mail.letter, arguments.query, found.file_texts.get(mail.key, ""), len(found.mails))
            for mail in found.mails
        ]
        with_files = [n for n, mail in enumerate(found.mails) if mail.head.attachments]
        if arguments.query and len(listed) <= FEW and len(with_files) == 1:
            listed[with_files[0]] |= await self._document(found.mails[with_files[0]])
        return Result(listed, found.cursor, partial, sources=[mail.id for mail in found.mails])

    async def _document(self, mail: Mail) -> Json:
        text = await self._attachments.short_text(mail)
        return {"attachment_text": outside(shorten_links(text))} if text else {}

    async def _only_hit(self, mail_id: str, query: str, partial: Json, context: Context) -> Result:
        """With what `mail_read` would add, and after the same check of its thread."""
        db = self._db.read
        try:
            mail = await self._finder.readable(mail_id, context.caller)
        except Failure as failure:
            if failure.code != Code.NOT_FOUND:
                raise
            return Result([], more=partial)  # That check has hidden it.
        file_text = (await index.file_texts(db, [mail])).get(mail.key, "")
        item = _hit(mail, context) | snippet(mail.letter, query, file_text, LISTED)
        text = shorten_links(mail.letter.text)
        if len(text) > BROUGHT:
            text = text[:BROUGHT] + _CUT_IN_A_SEARCH
        elif mail.letter.history:
            text += _FOLDED
        else:
            item["whole"] = True
        item |= _with_text(mail, text, context) | await self._document(mail)
        if others := await store.thread_keys(db, Audience.MODEL, mail, context.caller.mailboxes):
            later = sum(key > mail.key for key in others)
            item["thread"] = f"mail_read adds the rest of its thread: {len(others) - later} earlier, {later} later."
        samples = await items.samples_for_a_reply(db, mail, context.caller)
        return Result([item], more=partial | items.tone(samples), sources=[each.id for each in (mail, *samples)])


def _hit(mail: Mail, context: Context) -> Json:
    item = items.item(mail, context)
    if mail.own and context.caller.rights.sees_recipients:
        item |= items.recipients(mail)
    if mail.kind in (MailKind.NEEDS_REPLY, MailKind.IMPORTANT):
        item["reason"] = retold(mail.reason)
    return item


class MailRead(ReadTool[ReadArguments]):
    name = "mail_read"
    description = "Read a mail with its thread, or its attachment (name or number)."
    arguments = ReadArguments
    scope = "mail:read"

    def __init__(self, db: Database, finder: Finder, viewer: MailViewer, attachments: Attachments) -> None:
        self._db = db
        self._finder = finder
        self._viewer = viewer
        self._attachments = attachments

    async def read(self, arguments: ReadArguments, context: Context) -> Result:
        mail = await self._finder.readable(arguments.id, context.caller)
        asked = [arguments.id, arguments.attachment]
        start = _Position(mail.key, 0)
        if arguments.cursor:
            start = _Position(*map(int, cursors.decode(arguments.cursor, asked)))
        samples = []
        if arguments.attachment:
            listed, onward = await self._attachment_page(mail, arguments.attachment, start, context)
        else:
            listed, onward = await self._thread_page(mail, start, context)
            if not arguments.cursor:
                samples = await items.samples_for_a_reply(self._db.read, mail, context.caller)
        sources = [*(item["id"] for item in listed), *(sample.id for sample in samples)]
        return Result(listed, cursors.encode(onward, asked) if onward else None, items.tone(samples), sources=sources)

    async def _attachment_page(self, mail: Mail, named: str, start: _Position, context: Context) -> _Page:
        text = shorten_links(await self._attached(mail, named))
        end = start.offset + PAGE
        page = text[start.offset : end]
        onward = None
        if len(text) > end:
            page += _CUT
            onward = _Position(start.key, end)
        return [items.item(mail, context) | {"text": outside(page)}], onward

    async def _thread_from(self, mail: Mail, start: _Position, caller: Caller) -> list[Mail]:
        """The mail itself and then the rest of its thread, newest first, from `start` on."""
        keys = await store.thread_keys(self._db.read, Audience.MODEL, mail, caller.mailboxes)
        if start.key == mail.key:
            keys.insert(0, mail.key)
        else:
            keys = [key for key in keys if key <= start.key]
        return await store.load_all(self._db.read, Audience.MODEL, keys[: MOST_IN_A_PAGE + 1])

    async def _thread_page(self, first: Mail, start: _Position, context: Context) -> _Page:
        listed: list[Json] = []
        room = PAGE
        for mail in await self._thread_from(first, start, context.caller):
            offset = start.offset if mail.key == start.key else 0
            text = shorten_links(mail.letter.text)[offset:]
            if listed and (len(text) > room or len(listed) == MOST_IN_A_PAGE):
                return listed, _Position(mail.key, 0)
            if len(text) > room:
                return [_with_text(mail, text[:room] + _CUT, context)], _Position(mail.key, offset + room)
            room -= len(text)
            if mail.letter.history:
                text += _FOLDED
            listed.append(_with_text(mail, text, context))
        return listed, None

    async def _attached(self, mail: Mail, named: str) -> str:
        if named.lower() == QUOTED and mail.letter.history:
            return mail.letter.history
        file = await self._viewer.file(mail, _index(mail, named))
        return await self._attachments.text_for_a_model(mail, file)


def _with_text(mail: Mail, text: str, context: Context) -> Json:
    item = items.item(mail, context)
    if context.caller.rights.sees_recipients:
        item |= items.recipients(mail)
    return item | {"text": outside(text)}


class MailShow(ReadTool[ShowArguments]):
    name = "mail_show"
    description = "Hand the owner a mail, or its attachment (name or number), unseen by you."
    arguments = ShowArguments
    # No door token can hold it: it writes to the chat with no card.
    scope = "chat:write"

    def __init__(self, db: Database, finder: Finder, viewer: MailViewer) -> None:
        self._db = db
        self._finder = finder
        self._viewer = viewer

    async def read(self, arguments: ShowArguments, context: Context) -> Result:
        mail = await self._finder.readable(arguments.id, context.caller)
        file = await self._viewer.file(mail, _index(mail, arguments.attachment)) if arguments.attachment else None
        async with self._db.write() as tx:
            if file:
                await self._viewer.hand_over(tx, mail, file)
            else:
                await show(tx, await load(tx, ReadMail(id=mail.id)), context.zone)
        return Result([{"id": mail.id, "status": "shown"}], shown=True)


def _index(mail: Mail, named: str) -> int:
    """Which attachment is meant: by its name, its number from 1, or a part of its name that no other has."""
    named = fts.folded(re.sub(r"</?outside>", "", named)).removesuffix("…")
    names = [fts.folded(each.name) for each in mail.head.attachments]
    numbers = [str(number) for number in range(1, len(names) + 1)]
    for fitting in (
        [n for n, name in enumerate(names) if name == named],
        [n for n, number in enumerate(numbers) if number == named],
        [n for n, name in enumerate(names) if named in name],
    ):
        if len(fitting) > 1:
            raise bad_call("Several attachments fit that name, so give its number, counting from 1.")
        if fitting:
            return fitting[0]
    raise no_such_attachment()
