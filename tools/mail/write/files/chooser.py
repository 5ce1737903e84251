"""From the ids that a model gives to the files of a card. Each is checked, and frozen as it will leave."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from tools.core.errors import Code, Failure, bad_call
from tools.core.files import store as sent_files
from tools.core.files.protocol import NoteAsFile, no_such_file
from tools.core.outbox import outbox
from tools.core.outbox.message import File, Message
from tools.core.privacy.leaks import UUID, LeakKind
from tools.core.privacy.sealing.blanks import blanked, holds_any
from tools.core.privacy.secret_guard import SecretGuard
from tools.core.reader.safe_reader import SafeReader, SetAside
from tools.core.storage import audit
from tools.core.storage.db import Database
from tools.core.text.clean import one_line
from tools.core.text.i18n import deferred, in_quotes, tr
from tools.core.tool import Context
from tools.mail import uploads
from tools.mail.content import mime
from tools.mail.mirror.mirrors import Mirrors
from tools.mail.search import attachment_search
from tools.mail.search.attachments import Attachments
from tools.mail.search.finder import Finder
from tools.mail.store import Mail
from tools.mail.triage import blank_files
from tools.mail.write import planner
from tools.mail.write.draft import Draft, Enclosed, Origin, OriginKind
from tools.mail.write.files import inspection
from tools.mail.write.files.inspection import Inspection
from tools.mail.write.files.loader import as_it_may_leave

_REFUSED = {
    LeakKind.OWN: deferred("{file} holds one of your configured secrets, so I will not attach it."),
    LeakKind.PRIVATE_KEY: deferred("{file} holds a private key, so I will not attach it."),
    LeakKind.API_KEY: deferred("{file} holds an API key, so I will not attach it."),
    LeakKind.CODE: deferred("{file} holds a login code or link, so I will not attach it."),
    LeakKind.ENCODED: deferred("{file} holds a long encoded string that may be a key, so I will not attach it."),
}
# The guard gets a long text in pieces, so that it never holds up the chat.
_PIECE = 50_000
_OVERLAP = 2000


@dataclass(frozen=True)
class _Picked:
    file: File
    inspection: Inspection
    origin: Origin


class FileChooser:
    def __init__(
        self,
        db: Database,
        mirrors: Mirrors,
        finder: Finder,
        attachments: Attachments,
        reader: SafeReader,
        guard: SecretGuard,
        note_as_file: NoteAsFile,
    ) -> None:
        self._db = db
        self._mirrors = mirrors
        self._finder = finder
        self._attachments = attachments
        self._reader = reader
        self._guard = guard
        self._note_as_file = note_as_file

    async def attach(self, draft: Draft, ids: Sequence[str], context: Context) -> Draft:
        """With all of these files. If one is refused, so is the mail."""
        contents = {}
        fetched: dict[str, bytes] = {}
        for file_id in dict.fromkeys(ids):
            picked = await self._pick(file_id, fetched, context)
            await self._require_no_secret(file_id, picked, context)
            file = picked.file
            upload = uploads.name_for(file.content, picked.origin.mail)
            enclosed = Enclosed(
                name=planner.file_name(file.name),
                size=len(file.content),
                media_type=file.media_type,
                upload=upload,
                origin=picked.origin.model_copy(update={"checked": picked.inspection.extent}),
            )
            if not _is_carried(draft, file_id, enclosed):
                draft = draft.model_copy(update={"files": (*draft.files, enclosed)}).within_limits()
                contents[upload] = file.content
        async with self._db.write() as tx:
            for upload, content in contents.items():
                await uploads.keep(tx, content, upload)
            for mirror in self._mirrors:
                await mirror.account.places.hold(tx, draft.mail_of_files)
        return draft

    async def _pick(self, file_id: str, fetched: dict[str, bytes], context: Context) -> _Picked:
        db = self._db.read
        if attached := attachment_search.mail_and_index(file_id):
            return await self._attachment(file_id, *attached, fetched, context)
        if file_id.startswith("m_"):
            raise bad_call("attach takes a file's id, not a mail's. Add .1 for its first attachment, and so on.")
        if file_id.startswith(sent_files.PREFIX):
            sent = await sent_files.get(db, file_id, context.now)
            file = await sent_files.load(db, file_id)
            origin = Origin(kind=OriginKind.OWNER, at=sent.sent_at, title=sent.caption)
        else:
            try:
                file = await self._note_as_file(db, file_id)
            except Failure:
                raise no_such_file(file_id) from None
            origin = Origin(kind=OriginKind.NOTE)
        return _Picked(file, await self._inspect(file), origin)

    async def _attachment(
        self, file_id: str, mail_id: str, index: int, fetched: dict[str, bytes], context: Context
    ) -> _Picked:
        """`fetched` holds the last mail's bytes, for its next attachment."""
        try:
            mail = await self._finder.readable(mail_id, context.caller)
        except Failure:
            raise no_such_file(file_id) from None
        if index >= len(mail.head.attachments):
            raise no_such_file(file_id)
        if mail.id not in fetched:
            fetched.clear()
            fetched[mail.id] = await self._mirrors.raw(mail)
        raw = fetched[mail.id]
        file = await self._reader.read(partial(mime.file_at, raw, index), raw)
        seen = await self._inspect(file)
        mail = await self._unless_sealed(file_id, mail, seen)
        leaving = await self._reader.read(partial(as_it_may_leave, file, mail.blanks), file.content)
        has_blanks = holds_any(seen.text, mail.blanks)
        if has_blanks and leaving.content == file.content:
            raise blank_files.cannot_blank()
        return _Picked(
            File(mail.head.attachments[index].name, leaving.media_type, leaving.content),
            Inspection(blanked(seen.text, mail.blanks), seen.found, seen.extent),
            _origin_in(mail, has_blanks),
        )

    async def _unless_sealed(self, file_id: str, mail: Mail, seen: Inspection) -> Mail:
        """If the file seals its mail, only the owner learns why it is gone."""
        try:
            return await self._attachments.after_reading(mail, seen.found)
        except Failure:
            why = tr("A file that I was to attach holds a login code or link, so its mail is sealed now. See /codes.")
            async with self._db.write() as tx:
                await outbox.send(tx, Message(why, private=True))
            raise no_such_file(file_id) from None

    async def _inspect(self, file: File) -> Inspection:
        try:
            return await self._reader.read(partial(inspection.inspect, file), file.content)
        except SetAside:
            return inspection.UNREAD

    async def _require_no_secret(self, file_id: str, picked: _Picked, context: Context) -> None:
        text = f"{picked.file.name}\n\n{picked.inspection.text}"
        leak = await self._leak_in(text)
        # A receipt's number is often a UUID. Only a note can be a model's own work, with a secret put into that form.
        if leak == LeakKind.ENCODED and picked.origin.kind != OriginKind.NOTE:
            leak = await self._leak_in(re.sub(UUID, " ", text))
        if picked.inspection.found.sure and leak in (None, LeakKind.ENCODED):
            leak = LeakKind.CODE
        if leak is None:
            return
        async with self._db.write() as tx:
            await audit.record(tx, context.caller.name, "mail_compose", f"file refused: {leak}", file_id)
        # Its name is other people's text, so a model gets its id.
        named = in_quotes(one_line(picked.file.name, 80))
        raise Failure(Code.BLOCKED, tr(_REFUSED[leak], file=named), hint=_REFUSED[leak].format(file=file_id))

    async def _leak_in(self, text: str) -> LeakKind | None:
        """The most telling."""
        found = [await self._guard.find(text[at : at + _PIECE + _OVERLAP]) for at in range(0, len(text), _PIECE)]
        return next((kind for kind in LeakKind if kind in found), None)


def _origin_in(mail: Mail, has_blanks: bool) -> Origin:
    head = mail.head
    return Origin(
        kind=OriginKind.MAIL,
        at=mail.received_at,
        title=head.subject,
        mail=mail.id,
        sender="" if mail.own else head.sender.label,
        had_by=tuple(person.address for person in (head.sender, head.author, *head.to, *head.cc)),
        has_blanks=has_blanks,
    )


def _is_carried(draft: Draft, file_id: str, file: Enclosed) -> bool:
    """Whether the mail has that file already: from its card, or as an attachment of the mail that it forwards."""
    if any((each.name, each.upload) == (file.name, file.upload) for each in draft.files):
        return True
    if not (draft.forward and draft.parent):
        return False
    return attachment_search.mail_and_index(file_id) in [(draft.parent.id, each.index) for each in draft.files]
