"""The bytes of an approved mail's files. The mail that each came from is checked once more."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tools.core.errors import Code, Failure
from tools.core.outbox.message import File
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage.db import Database
from tools.core.text.i18n import tr
from tools.mail import store, uploads
from tools.mail.content import mime
from tools.mail.mirror.mirrors import Mirrors
from tools.mail.store import Audience
from tools.mail.triage import blank_files
from tools.mail.triage.files import is_mail
from tools.mail.write.draft import Draft, Enclosed


class FileLoader:
    def __init__(self, db: Database, mirrors: Mirrors, reader: SafeReader) -> None:
        self._db = db
        self._mirrors = mirrors
        self._reader = reader

    async def files(self, draft: Draft) -> list[File]:
        """All that the card lists, or the mail does not go."""
        original = b""
        blanks: tuple[str, ...] = ()
        files = []
        try:
            if draft.forward and draft.parent:
                # Also with no attachments: it may have been sealed since the card was made.
                mail = await store.load(self._db.read, Audience.MODEL, draft.parent.id)
                blanks = mail.blanks
                original = await self._mirrors.raw(mail) if any(not each.upload for each in draft.files) else b""
            for each in draft.files:
                if each.upload:
                    file = await self._frozen(each, each.upload)
                elif each.index is None:
                    whole = File(each.name, each.media_type, original)
                    file = await self._reader.read(partial(as_it_may_leave, whole, blanks), original)
                else:
                    file = await self._reader.read(partial(_attachment, original, each.index, blanks), original)
                files.append(File(each.name, file.media_type, file.content))
        except Failure as failure:
            if failure.code != Code.NOT_FOUND:
                raise
            raise Failure(failure.code, tr("An attachment or the forwarded mail is no longer available.")) from None
        return files

    async def _frozen(self, enclosed: Enclosed, upload: str) -> File:
        db = self._db.read
        file = File(enclosed.name, enclosed.media_type, await uploads.load(db, upload))
        if not (enclosed.origin and enclosed.origin.mail):
            return file
        found = await store.select_heads(db, Audience.MODEL, "id = ?", enclosed.origin.mail)
        if not found:
            # A model is told this too, so it names nothing.
            raise Failure(Code.BLOCKED, tr("A file comes from a mail that is sealed or gone by now."))
        if not found[0].blanks:
            return file
        return await self._reader.read(partial(as_it_may_leave, file, found[0].blanks), file.content)


def as_it_may_leave(file: File, blanks: Sequence[str]) -> File:
    """Without its mail's suspect values, and if it is a mail itself, without its Bcc. For the reader process."""
    if is_mail(file) and not blanks:
        return replace(file, content=mime.without_bcc(file.content))
    return blank_files.blanked_file(file, blanks)


def _attachment(raw: bytes, index: int, blanks: Sequence[str]) -> File:
    return blank_files.blanked_file(mime.file_at(raw, index), blanks)
