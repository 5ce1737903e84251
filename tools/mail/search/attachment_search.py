"""Finding the attachments of readable mail. One's id is that of its mail, a dot, and its number from 1."""

import re

from tools.core.caller import Caller
from tools.core.files.protocol import FoundFile, FoundFiles
from tools.core.storage.db import Database
from tools.core.text import fts
from tools.core.text.clean import clip
from tools.mail.mirror.mirrors import Mirrors
from tools.mail.search.finder import Finder
from tools.mail.search.query import SearchFilter
from tools.mail.store import Audience, Mail

MAILS = 15
FILES_A_MAIL = 20

_ID = re.compile(r"(m_[0-9a-f]+)\.([1-9][0-9]{0,3})")


def mail_and_index(file_id: str) -> tuple[str, int] | None:
    """The mail's id and the attachment's index, if it is an attachment's id."""
    found = _ID.fullmatch(file_id)
    if found is None:
        return None
    return found[1], int(found[2]) - 1


class AttachmentSearch:
    def __init__(self, db: Database, mirrors: Mirrors, finder: Finder) -> None:
        self._db = db
        self._mirrors = mirrors
        self._finder = finder

    async def find(self, words: str, cursor: str | None, caller: Caller) -> FoundFiles:
        """Those of the mail that has the words anywhere. With no mailbox there are none."""
        if not await self._mirrors.expected(self._db.read):
            return FoundFiles([])
        found = await self._finder.find(Audience.MODEL, SearchFilter(words, has_attachment=True), MAILS, cursor, caller)
        files = []
        warnings = list(found.warnings)
        for mail in found.mails:
            files += _files_of(mail, words)[:FILES_A_MAIL]
            if (count := len(mail.head.attachments)) > FILES_A_MAIL:
                warnings.append(f"Only {FILES_A_MAIL} of the files {mail.id}.1 to {mail.id}.{count} are listed.")
        return FoundFiles(files, found.cursor, warnings, [mail.id for mail in found.mails])


def _files_of(mail: Mail, words: str) -> list[FoundFile]:
    """Those with the most of the words in their name come first."""
    sender = "the owner" if mail.own else mail.head.sender.label
    origin = f"Mail from {sender}: {clip(mail.head.subject, 100)}"
    files = [
        FoundFile(f"{mail.id}.{number}", file.name, file.size, mail.received_at, origin)
        for number, file in enumerate(mail.head.attachments, 1)
    ]
    wanted = fts.words(words)
    return sorted(files, key=lambda file: -sum(word in fts.folded(file.name) for word in wanted))
