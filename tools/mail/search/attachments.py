"""Reading attachments through the sealing rules: one for a model that asks, and all documents for the search index."""

import asyncio
from collections.abc import Collection
from functools import partial

from tools.core.errors import Code, Failure
from tools.core.jobs import scheduler
from tools.core.jobs.background import Tasks
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.privacy.sealing.assessment import Assessment
from tools.core.privacy.sealing.blanks import blanked
from tools.core.reader.process import Reading
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage.db import Database, Tx
from tools.core.text.documents import format_of
from tools.core.time.times import DAY
from tools.mail import store
from tools.mail.letter import File
from tools.mail.mirror.mirrors import Mirror, Mirrors
from tools.mail.search import index, reindex
from tools.mail.store import INDEX_JOB, Audience, Mail
from tools.mail.triage import files
from tools.mail.triage.files import CheckedText
from tools.mail.triage.model_check import CHECKABLE, Checker

AT_ONCE = 5
# For a document that comes unasked: its characters, the bytes of its mail's files, and the seconds to wait for those.
SHORT = 3000
LARGEST_FETCHED = 50_000
FETCHING_PATIENCE = 2.0

# `files_due` counts down, so that a mail which the provider cannot serve goes to the back and is given up in the end.
_DUE = "files_due AND key >= ? ORDER BY files_due DESC, key DESC LIMIT ?"


class Attachments:
    def __init__(self, db: Database, mirrors: Mirrors, checker: Checker, reader: SafeReader, tasks: Tasks) -> None:
        self._db = db
        self._mirrors = mirrors
        self._checker = checker
        self._reader = reader
        self._tasks = tasks
        self._running: dict[int, asyncio.Task[Failure | None]] = {}
        self.job = JobKind(INDEX_JOB, self._on_job, longest_backoff=3600)

    async def start(self, tx: Tx) -> None:
        if await tx.one("SELECT 1 FROM mail_to_reindex UNION ALL SELECT 1 FROM readable_mail WHERE files_due"):
            await scheduler.put(tx, INDEX_JOB, "", tx.now)

    async def text_for_a_model(self, mail: Mail, file: File) -> str:
        """If the file seals its mail, the mail is gone like any other that is hidden."""
        checked = await self._reader.read(partial(files.checked_text, file), file.content)
        mail = await self.after_reading(mail, checked.found)
        return blanked(checked.text, mail.blanks)

    async def short_text(self, mail: Mail) -> str:
        """Of the mail's one document, if that is short and quick to get. It is an extra, so it never fails or seals."""
        documents = [(n, file) for n, file in enumerate(mail.head.attachments) if format_of(file.name, file.media_type)]
        if len(documents) != 1:
            return ""
        [(position, file)] = documents
        if files.searchable(mail.head):
            text = (await index.file_texts(self._db.read, [mail])).get(mail.key, "")
        elif file.name.lower().endswith(".ics") or sum(each.size for each in mail.head.attachments) > LARGEST_FETCHED:
            return ""
        else:
            text = await self._harmless_text(mail, position)
        return text if len(text) <= SHORT else ""

    async def _harmless_text(self, mail: Mail, position: int) -> str:
        """Nothing if the sealing rules find anything in it, or it cannot be had. Whoever asks for it is told why."""
        try:
            async with asyncio.timeout(FETCHING_PATIENCE):
                raw = await self._mirrors.raw(mail)
            checked = await self._reader.read(partial(files.searchable_text, raw, [position]), raw)
        except (Failure, TimeoutError):
            return ""
        return blanked(checked.text, mail.blanks) if checked.found == Assessment() else ""

    async def after_reading(self, mail: Mail, found: Assessment) -> Mail:
        """The mail with the blanks that one of its files has brought. If that seals it, it is gone."""
        if found != Assessment():
            async with self._db.write() as tx:
                await self._act_on(tx, mail, found)
                await index.renew_thread(tx, mail.thread)
        return await store.load(self._db.read, Audience.MODEL, mail.id)

    async def catch_up(self, mailboxes: Collection[str], patience: float) -> None:
        """Before a search, read the documents that have only just come there. What outlasts `patience` goes on."""
        db = self._db.read
        since = store.key_at(self._db.clock.now() - DAY)
        if not await db.one("SELECT 1 FROM mail INDEXED BY mail_files_due WHERE files_due AND key >= ?", since):
            return
        if self._checker.problem is None:
            unchecked = await db.all(f"SELECT key FROM mail AS m WHERE {CHECKABLE} AND {_DUE}", since, AT_ONCE)
            await self._checker.check([key for (key,) in unchecked], patience / 2)
        due = f"account IN (SELECT value FROM json_each(?)) AND {_DUE}"
        if mails := await store.select_heads(db, Audience.MODEL, due, mailboxes, since, AT_ONCE):
            await asyncio.wait([self._begin(mail, background=False) for mail in mails], timeout=patience / 2)

    async def _on_job(self, job: Job) -> None:
        await reindex.catch_up(self._db, self._reader)
        for failure in await asyncio.gather(*map(self._index_all, self._mirrors)):
            if failure:
                raise failure

    async def _index_all(self, mirror: Mirror) -> Failure | None:
        db = self._db.read
        account = mirror.account
        # Mail that came as a file while there was no mailbox is in none.
        due = f"account IN (?, '') AND {_DUE}"
        # The mail itself comes first. Each batch of it puts this job again.
        while account.mailbox.connection_id() and not await account.places.is_loading(db):
            mails = await store.select_heads(db, Audience.MODEL, due, await account.address(db), 0, 1)
            if not mails:
                break
            if failure := await asyncio.shield(self._begin(mails[0], background=True)):
                return failure
        return None

    def _begin(self, mail: Mail, *, background: bool) -> asyncio.Task[Failure | None]:
        if mail.key not in self._running:
            self._running[mail.key] = self._tasks.spawn(self._index(mail, background))
            self._running[mail.key].add_done_callback(lambda _: self._running.pop(mail.key))
        return self._running[mail.key]

    async def _index(self, mail: Mail, background: bool) -> Failure | None:
        """Returns why the mail could not be fetched."""
        try:
            checked = await self._read(mail, background)
        except Failure as failure:
            if failure.code not in (Code.RATE_LIMITED, Code.NOT_CONNECTED):
                async with self._db.write() as tx:
                    await tx.run("UPDATE mail SET files_due = max(files_due - 1, 0) WHERE key = ?", mail.key)
            return failure
        async with self._db.write() as tx:
            # It may have been sealed or erased meanwhile.
            if not await store.select_heads(tx, Audience.MODEL, "key = ?", mail.key):
                return None
            await self._act_on(tx, mail, checked.found)
            if await store.is_withheld(tx, mail.id):
                return None
            await tx.run("UPDATE mail SET files_due = 0 WHERE key = ?", mail.key)
            if checked.text:
                await tx.run("INSERT OR REPLACE INTO mail_file_texts VALUES (?, ?)", mail.key, checked.text)
                await index.renew(tx, [mail.key])
                await index.renew_around(tx, [mail.key])
        return None

    async def _read(self, mail: Mail, background: bool) -> CheckedText:
        nothing = CheckedText("", Assessment())
        if not (indexes := files.searchable(mail.head)):
            return nothing
        try:
            raw = await self._mirrors.raw(mail, background=background)
        except Failure as failure:
            if failure.code != Code.NOT_FOUND:
                raise
            # It has moved, or is our own copy of a sent mail. Its files fall due again when it is taken in anew.
            return nothing
        # Under a key of its own, so that a file which is too much for the reader does not get its mail set aside.
        reading = Reading(partial(files.searchable_text, raw, indexes), f"files of {mail.id}".encode())
        [checked] = await self._reader.read_each([reading], bulk=True)
        return nothing if isinstance(checked, Failure) else checked

    async def _act_on(self, tx: Tx, mail: Mail, found: Assessment) -> None:
        await store.add_blanks(tx, {mail.key: found.suspects})
        if found.seals(has_checker=self._checker.has_model):
            await store.seal(tx, mail.id)
