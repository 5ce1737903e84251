"""The tool that finds files: those that the owner sent, those that notes keep, and the attachments of readable mail."""

import re

from pydantic import Field

from tools.assist.services import Services
from tools.core import cursors
from tools.core.errors import Failure
from tools.core.files import store as sent_files
from tools.core.files.protocol import FoundFile, FoundFiles, show_size
from tools.core.text.clean import clip, one_line, outside
from tools.core.text.i18n import tr
from tools.core.time.times import iso
from tools.core.tool import Arguments, Context, Json, ReadTool, Result
from tools.notes import api as notes

PAGE = 30
# Of the notes that match, so many are looked at for their files.
_MOST_NOTES = 200
# The owner asks for "receipts", and each file is one "receipt". What is left still finds the words that it begins.
_PLURAL_ENDING = re.compile(r"(?<=[a-zA-Z]{4})s(?=\s|$)")


class SearchArguments(Arguments):
    query: str = Field("", max_length=1000)
    cursor: str | None = None


class FileSearch(ReadTool[SearchArguments]):
    name = "file_search"
    description = "Find sent-in files and attachments by a few words, or list the newest."
    arguments = SearchArguments
    # No door token can hold it.
    scope = "files:read"

    def __init__(self, services: Services) -> None:
        self._db = services.db
        self._attachments = services.mail.attachment_search

    async def read(self, arguments: SearchArguments, context: Context) -> Result:
        """Each page holds some of both, until one of them is at its end."""
        asked = [self.name, arguments.query]
        query = _PLURAL_ENDING.sub("", arguments.query)
        sent = FoundFiles([])
        mailed = FoundFiles([])
        if arguments.cursor:
            sent_cursor, mail_cursor = map(str, cursors.decode(arguments.cursor, asked))
        else:
            sent_cursor, mail_cursor = "0", ""
        if sent_cursor:
            sent = await self._sent(query, int(sent_cursor), context)
        if mail_cursor or not arguments.cursor:
            mailed = await self._mailed(query, mail_cursor or None, context)
        onward = (sent.cursor or "", mailed.cursor or "")
        return Result(
            [_item(file, context) for file in (*sent.files, *mailed.files)],
            cursors.encode(onward, asked) if any(onward) else None,
            {"status": "partial", "warnings": mailed.warnings} if mailed.warnings else {},
            sources=mailed.sources,
        )

    async def _sent(self, query: str, start: int, context: Context) -> FoundFiles:
        db = self._db.read
        by_note = []
        if query:
            page = await notes.listing(db, _MOST_NOTES, query=query)
            by_note = [file.id for note in page.notes for file in note.files]
        found = await sent_files.search(db, query, by_note, context.now, start, PAGE + 1)
        files = []
        for file in found[:PAGE]:
            origin = "The owner sent it"
            if file.caption:
                origin += f": {one_line(file.caption, 100)}"
            for keeper in await sent_files.keepers(db, file.id):
                origin += f". Kept with the note {(await notes.get(db, keeper)).path}"
            files.append(FoundFile(file.id, file.name, file.size, file.sent_at, origin))
        return FoundFiles(files, str(start + PAGE) if len(found) > PAGE else None)

    async def _mailed(self, query: str, cursor: str | None, context: Context) -> FoundFiles:
        try:
            return await self._attachments.find(query, cursor, context.caller)
        except Failure as failure:
            return FoundFiles([], warnings=[tr("Mail could not be searched. {reason}", reason=failure.message)])


def _item(file: FoundFile, context: Context) -> Json:
    return {
        "id": file.id,
        "name": outside(clip(file.name, 100)),
        "size": show_size(file.size),
        "date": iso(file.at, context.zone),
        "origin": outside(file.origin),
    }
