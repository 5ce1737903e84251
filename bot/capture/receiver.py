"""Fetching and reading the file of one message. Its outcome is one commit, so a crash only repeats the reading."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from bot.capture import content, store
from bot.capture.content import Content, Takes
from bot.capture.speech import Speech
from bot.chat import files, inbox
from bot.chat.channel import Channel
from bot.chat.inbox import Input
from bot.chat.incoming import Upload
from bot.chat.presence import showing_work
from bot.redaction import Redactor
from tools.core.actions import model_updates
from tools.core.errors import Failure, invalid
from tools.core.feature import Feature, FileReader, OnTap, Request
from tools.core.files import private
from tools.core.files import store as sent_files
from tools.core.outbox import links, outbox
from tools.core.outbox.message import Action, File, Message, Span, Style, bold, join, lines
from tools.core.reader.safe_reader import SafeReader
from tools.core.registry import Registry
from tools.core.storage import app_state
from tools.core.storage.db import Database, Tx
from tools.core.text import documents
from tools.core.text.clean import clean, clip, outside
from tools.core.text.i18n import english, joined, tr

# About a quarter of a minute, with the waits between them.
MOST_TRIES = 6
# How far into a file a credential is looked for before it is stored.
_SEARCHED_BYTES = 1_000_000


class RetryFile(Action):
    action = "capture.retry"
    input: int


class _NotFetched(Failure):
    pass


class FileReceiver:
    def __init__(
        self,
        db: Database,
        channel: Channel,
        registry: Registry,
        reader: SafeReader,
        speech: Speech,
        redact: Redactor,
        takes: Takes,
    ) -> None:
        self._takes = takes
        self._reader = reader
        self._db = db
        self._channel = channel
        self._registry = registry
        self._speech = speech
        self._redact = redact
        self.feature = Feature(actions=[OnTap(RetryFile, self._on_retry)], retention=[sent_files.RETENTION])

    async def read(self, message: Input, failures: int) -> None:
        """Make the file ready, or tell the owner why not. A `Failure` means that the download is worth another try."""
        upload = message.incoming.file
        assert upload is not None
        reader = next((each for each in self._registry.readers if upload.is_a(each.suffix, each.media_type)), None)
        # The name of a file that a feature reads is part of it: that of a mail is its subject.
        name = upload.name if message.incoming.attachment == "document" and not reader else None
        file = None
        try:
            async with showing_work(self._channel):
                # Also one that cannot be read, since it can still be attached. A mail may be sealed, so it is not.
                if not reader and message.incoming.attachment not in ("voice", "sticker"):
                    file = await self._fetch(upload)
                    message = await self._store(message, file)
                await self._read(message, upload, file, reader, name)
        except Failure as failure:
            unfetched = isinstance(failure, _NotFetched)
            # While the whole chat is out of reach, nothing behind this file could be answered either.
            if unfetched and failure.retryable and (failures + 1 < MOST_TRIES or self._channel.problem):
                raise
            async with self._db.write() as tx:
                if failure.retryable:
                    await inbox.mark_done(tx, [message])
                    again = RetryFile(input=message.id).button(tr("Try again"), once=True)
                    await outbox.send(tx, replace(_about(name, failure.message), buttons=[[again]]))
                else:
                    await _refuse(tx, message, name, failure.message)

    async def _store(self, message: Input, file: File) -> Input:
        """Make the file findable, and return its message with the file's id."""
        text = ""
        if documents.format_of(file.name, file.media_type):
            # One with no text is found by its name and caption. The key is its own, so that it may still be read.
            with suppress(Failure):
                text = await self._reader.read(partial(content.opening_of, file), b"opening " + file.content)
        incoming = message.incoming
        named = replace(file, name=self._redact(file.name))
        has_credential = await asyncio.to_thread(self._has_credential, file, text)
        async with self._db.write() as tx:
            file_id = await sent_files.add(
                tx, named, incoming.text, self._redact(text), incoming.album, has_credential=has_credential
            )
            file_id = file_id or ""
            await inbox.amend(tx, message, file_id=file_id)
        return replace(message, incoming=incoming.model_copy(update={"file_id": file_id}))

    def _has_credential(self, file: File, text: str) -> bool:
        """In its text, or in its bytes as they are, which is how a `.env` file has one."""
        if not file.media_type.startswith(("image/", "video/", "audio/")):
            text += file.content[:_SEARCHED_BYTES].decode("latin-1")
        return self._redact(text) != text

    async def _read(
        self, message: Input, upload: Upload, file: File | None, reader: FileReader | None, name: str | None
    ) -> None:
        """`file` is None unless it is fetched already."""
        attachment = message.incoming.attachment
        if reader:
            reading = await reader.read(await self._fetch(upload))
            await self._keep(message, Content(self._redact(reading.text)), reading.sources, None)
        elif attachment in ("voice", "audio") or upload.media_type.startswith("audio/"):
            self._speech.check(upload.seconds)
            file = file or await self._fetch(upload)
            await self._hear(message, await self._speech.transcribe(file.content, upload.seconds))
        else:
            convert = _converter(attachment, upload, self._takes)
            file = file or await self._fetch(upload)
            read = await self._reader.read(partial(convert, file), file.content)
            await self._keep(message, await asyncio.to_thread(self._fenced, read, name), (), name)

    async def _fetch(self, upload: Upload) -> File:
        if upload.size > files.LARGEST_DOWNLOAD:
            raise invalid(tr(files.TOO_LARGE))
        try:
            fetched = await self._channel.download(upload)
        except Failure as failure:
            sentence = tr("I could not fetch that from Telegram.") if failure.retryable else failure.message
            raise _NotFetched(failure.code, sentence, retry_after=failure.retry_after) from None
        # A forward can hide its origin.
        if await private.is_marked(self._db.read, fetched):
            raise invalid(tr("That file came from me and may belong to sealed mail, so ask me about the mail itself."))
        return File(upload.name, upload.media_type, fetched)

    def _fenced(self, read: Content, name: str | None) -> Content:
        text = "\n\n".join(filter(None, [name and f"File: {name}", read.text]))
        return replace(read, text=outside(self._redact(text)) if text else "")

    async def _keep(self, message: Input, read: Content, sources: Sequence[str], name: str | None) -> None:
        async with self._db.write() as tx:
            await store.put(tx, message, read, sources)
            await links.learn(tx, [read.text])
            if name:
                await inbox.amend(tx, message, file_name=name)
            if read.shortfall:
                await outbox.send(tx, _about(name, read.shortfall))

    async def _hear(self, message: Input, transcript: str) -> None:
        words = self._redact(clean(transcript))
        # A sound file may be anyone's. Only a voice note is recorded by the owner.
        own = message.incoming.attachment == "voice" and not message.incoming.forwarded
        async with self._db.write() as tx:
            await inbox.amend(tx, message, file_done=True, **{"spoken" if own else "shared": words})
            await links.learn(tx, [words])
            await outbox.send(tx, Message(join("🎤 ", Span(words, (Style.ITALIC,))), outside=not own))

    async def _on_retry(self, request: Request, tapped: RetryFile) -> str:
        async with request.write() as tx:
            await inbox.requeue_one(tx, tapped.input)
            await request.show(tx, tr("Trying that file again."))
        return tr("Trying again.")


def _converter(attachment: str | None, upload: Upload, takes: Takes) -> Callable[[File], Content]:
    if attachment == "sticker":
        raise invalid(tr("I cannot read stickers, so tell me in words."))
    if upload.media_type.startswith("video/"):
        raise invalid(tr("I cannot watch videos, so send a screenshot or tell me in words."))
    if not takes.pictures and (attachment == "photo" or upload.media_type.startswith("image/")):
        raise invalid(tr("This model is not set to see pictures (MODEL_TAKES), so tell me in words."))
    if attachment == "photo":
        return content.of_photo
    if upload.media_type.startswith("image/"):
        return content.of_picture
    if documents.format_of(upload.name, upload.media_type):
        return partial(content.of_document, takes=takes)
    raise invalid(tr("I cannot read this kind of file, so send it as a PDF, .docx, .xlsx, text or a picture."))


async def _refuse(tx: Tx, message: Input, name: str | None, sentence: str) -> None:
    """The words that came with the file still go on to the model."""
    incoming = message.incoming
    await inbox.amend(tx, message, file_done=True)
    if not incoming.text.strip():
        await inbox.mark_done(tx, [message])
    if incoming.file_id:
        sentence = joined(" ", [sentence, tr("I can still attach it to a mail, or keep it with a note.")])
    refusal = f"{incoming.album} {name} {english(sentence)}"
    if incoming.album is None or await app_state.put(tx, "refused_album", refusal):
        await outbox.send(tx, _about(name, sentence))
        await model_updates.add(tx, "The owner sent a file that could not be read, and has been told why.")
    if incoming.file_id and not incoming.text.strip():
        await model_updates.add(tx, f"A file of the owner's that you cannot see has the id {incoming.file_id}.")


def _about(name: str | None, sentence: str) -> Message:
    return Message(lines(bold(clip(name, 80)) if name else None, sentence), outside=bool(name))
