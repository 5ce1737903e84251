"""Original's remote pictures: offering them under the file, and loading them on that tap."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from tools.core.errors import Code, Failure
from tools.core.feature import Request
from tools.core.net.guarded_fetch import GuardedFetcher
from tools.core.outbox import outbox
from tools.core.outbox.message import Action, File, Message
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage import audit
from tools.core.storage.db import Database, Reader
from tools.core.text.i18n import ntr, tr
from tools.mail import store
from tools.mail.content.html import remote_pictures
from tools.mail.content.html.original import MAX_IMAGE_BYTES, with_pictures
from tools.mail.content.html.remote_pictures import RemotePictures
from tools.mail.letter import Authentication
from tools.mail.mirror.mirrors import Mirrors
from tools.mail.provider import Folder
from tools.mail.store import Audience, Mail, Verdict
from tools.people.known import Doubt

MOST_PICTURES = 60
LARGEST_PICTURE = 3_000_000
AT_ONCE = 6
# For all of a mail's pictures together.
MOST_SECONDS = 40.0


class LoadPictures(Action):
    action = "mail.pictures"
    id: str


def as_file(mail: Mail, page: bytes) -> File:
    return File(f"mail-{mail.received_at:%Y-%m-%d}.html", "text/html", page)


async def offer(db: Reader, mail: Mail, found: RemotePictures, file: File) -> Message:
    """The file, with a word on the pictures that it lacks."""
    sentences = []
    buttons = []
    if count := len(found.addresses):
        sentences.append(ntr("This mail has {n} picture on the web.", "This mail has {n} pictures on the web.", count))
        if refusal := await _refusal(db, mail.id):
            sentences.append(refusal)
        else:
            sentences.append(tr("If I load pictures, the sender may see that you opened the mail."))
            buttons.append([LoadPictures(id=mail.id).button(tr("Load pictures"), once=True)])
    return Message(" ".join([*sentences, *_never_fetched(found)]), buttons, [mail.id], private=True, file=file)


class PictureLoader:
    def __init__(self, db: Database, mirrors: Mirrors, reader: SafeReader, web: GuardedFetcher) -> None:
        self._db = db
        self._mirrors = mirrors
        self._reader = reader
        self._web = web

    async def on_load(self, request: Request, tapped: LoadPictures) -> None:
        await _require_allowed(self._db.read, tapped.id)
        mail = await store.load(self._db.read, Audience.OWNER, tapped.id)
        raw = await self._mirrors.raw(mail)
        found = await self._reader.read(partial(remote_pictures.find, raw), raw)
        fetched = await self._fetch_all(mail, found.addresses[:MOST_PICTURES])
        page, shown = await self._reader.read(partial(with_pictures, raw, fetched), b"".join([raw, *fetched.values()]))
        async with request.write() as tx:
            await _require_allowed(tx, mail.id)
            await audit.record(tx, "owner", "mail", "pictures loaded", mail.id)
            file = as_file(mail, page) if shown else None
            await outbox.send(tx, Message(_report(found, shown), items=[mail.id], private=True, file=file))

    async def _fetch_all(self, mail: Mail, addresses: Sequence[str]) -> dict[str, bytes]:
        """Those that came whole and in time."""
        fetched: dict[str, bytes] = {}
        waiting = iter(addresses)

        async def work() -> None:
            for url in waiting:
                if sum(map(len, fetched.values())) >= MAX_IMAGE_BYTES:
                    return
                with suppress(Failure):
                    # The mail may be sealed, or marked as spam, while its pictures load.
                    await _require_allowed(self._db.read, mail.id)
                    page = await self._web.get(url, LARGEST_PICTURE, avoid=remote_pictures.is_tracker)
                    if page.status == 200 and not page.is_cut:
                        fetched[url] = page.content

        with suppress(TimeoutError):
            async with asyncio.timeout(MOST_SECONDS), asyncio.TaskGroup() as workers:
                for _ in range(AT_ONCE):
                    workers.create_task(work())
        return fetched


async def _require_allowed(db: Reader, mail_id: str) -> None:
    if refusal := await _refusal(db, mail_id):
        raise Failure(Code.BLOCKED, refusal)


async def _refusal(db: Reader, mail_id: str) -> str | None:
    found = await store.select_heads(db, Audience.OWNER, "id = ?", mail_id)
    if not found:
        raise store.gone()
    [mail] = found
    if mail.folder == Folder.SPAM:
        return tr("I load no pictures for spam.")
    if mail.verdict == Verdict.SEALED or await store.is_withheld(db, mail.id):
        return tr("I load no pictures for mail that is hidden from the assistant.")
    if mail.verdict != Verdict.OPEN:
        return tr("I load no pictures for mail that has not been checked.")
    is_doubted = mail.suspicion is not None and mail.suspicion.doubt == Doubt.FAILED_CHECK
    if is_doubted or mail.head.authentication == Authentication.FAIL:
        return tr("I load no pictures for mail that failed its sender check.")
    return None


def _report(found: RemotePictures, shown: int) -> str:
    count = len(found.addresses)
    sentences = [ntr("I loaded {shown} of {n} picture.", "I loaded {shown} of {n} pictures.", count, shown=shown)]
    if failed := min(count, MOST_PICTURES) - shown:
        sentences.append(
            ntr(
                "{n} was out of reach, too large or no plain picture.",
                "{n} were out of reach, too large or no plain pictures.",
                failed,
            )
        )
    if count > MOST_PICTURES:
        # Translators: {n} counts pictures.
        sentences.append(ntr("I fetch only a mail's first {n}.", "I fetch only a mail's first {n}.", MOST_PICTURES))
    return " ".join([*sentences, *_never_fetched(found), tr("The sender may see that you opened the mail.")])


def _never_fetched(found: RemotePictures) -> list[str]:
    sentences = []
    if found.trackers:
        sentences.append(
            ntr(
                "{n} tiny, hidden or tracking picture is left out.",
                "{n} tiny, hidden or tracking pictures are left out.",
                found.trackers,
            )
        )
    if found.backgrounds:
        sentences.append(ntr("{n} background is left out.", "{n} backgrounds are left out.", found.backgrounds))
    return sentences
