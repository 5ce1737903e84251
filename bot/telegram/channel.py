"""The owner's Telegram chat: polling in, messages out."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from telegram import (
    Bot,
    CopyTextButton,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    InputFile,
    LinkPreviewOptions,
    MessageEntity,
)

from bot.chat.inbox import Inbox
from bot.chat.incoming import Upload
from bot.telegram import entities, gate
from bot.telegram.client import BATCH, TokenRejected, TooLarge, Unchanged, call, get_updates, post
from bot.telegram.downtime import Heartbeat
from bot.telegram.pace import Pace
from tools.core.errors import Code, Failure, StartError
from tools.core.feature import Command
from tools.core.ids import new_id
from tools.core.jobs.backoff import backoff
from tools.core.outbox.message import Colour, File, Text, join, plain
from tools.core.outbox.outbox import Key, Keyboard
from tools.core.storage.db import Database
from tools.core.text.clean import clip
from tools.core.text.i18n import deferred, english, tr
from tools.core.tool import Json

log = logging.getLogger(__name__)

LONG_POLL = 50

# The last poll that worked and the one that is open each last a long poll at most.
OUT_OF_TOUCH = timedelta(seconds=2 * LONG_POLL + 10)

UPLOAD = 120
_STYLES = {None: None, Colour.GREEN: "success", Colour.RED: "danger", Colour.BLUE: "primary"}
_NOT_STORED = deferred("Updates could not be stored, and stay with Telegram until they can.")


class TelegramChannel:
    name = "Telegram"

    def __init__(self, bot: Bot, owner: int, db: Database) -> None:
        self._bot = bot
        self._bot_id = bot.token.partition(":")[0]
        self._owner = owner
        self._clock = db.clock
        self._heartbeat = Heartbeat(db)
        self._pace = Pace()
        # Kept in memory only: after a quiet week Telegram's ids start anywhere, and the inbox drops repeats.
        self._offset: int | None = None
        # When the last poll that worked was sent, and those who wait for the next.
        self._polled_at = self._clock.now()
        self._waiting: list[asyncio.Event] = []
        self._hurry = asyncio.Event()
        self.problem: str | None = None

    async def listen(self, inbox: Inbox, commands: Sequence[Command], settled: Callable[[], bool]) -> None:
        failures = 0
        prepared = False
        while True:
            try:
                if failures or not prepared:
                    await call(self._bot.delete_webhook(drop_pending_updates=False))
                await self._poll(inbox)
                if not prepared:
                    prepared = await self._publish(commands)
                failures = 0
                self.problem = None
                continue
            except Failure as failure:
                if isinstance(failure, TokenRejected) and not inbox.drained:
                    raise StartError(failure.message) from None
                if english(failure.message) != english(self.problem):
                    log.warning("Polling: %s", failure)
                self.problem = failure.message
                retry_after = failure.retry_after
            except Exception:
                if english(self.problem) != _NOT_STORED:
                    log.exception(_NOT_STORED)
                self.problem = tr(_NOT_STORED)
                retry_after = None
            failures += 1
            wait = backoff(failures, longest=15, retry_after=retry_after)
            await self._clock.wait(asyncio.Event(), self._clock.now() + wait)

    async def catch_up(self) -> bool:
        if abs(self._clock.now() - self._polled_at) <= OUT_OF_TOUCH:
            return False
        polled = asyncio.Event()
        self._waiting.append(polled)
        self._hurry.set()
        await polled.wait()
        return True

    async def _poll(self, inbox: Inbox) -> None:
        self._hurry.clear()
        waiting = list(self._waiting)
        began = self._clock.now()
        if inbox.drained and not waiting:
            updates = await self._long_poll()
        else:
            updates = await get_updates(self._bot, self._offset, 0)
        if updates is None:
            return

        now = self._clock.now()
        if admitted := [each for update in updates if (each := gate.admit(update, self._owner, self._bot_id, now))]:
            await inbox.receive(admitted)
        # Only now, with the batch committed, may the next poll tell Telegram to forget it.
        self._offset = updates[-1]["update_id"] + 1 if updates else None
        await self._heartbeat.beat()
        if len(updates) < BATCH:
            inbox.mark_drained()
            self._polled_at = began
            for polled in waiting:
                self._waiting.remove(polled)
                polled.set()

    async def _long_poll(self) -> list[Json] | None:
        """None if it was given up, since its connection may have died while the machine slept."""
        poll = asyncio.create_task(get_updates(self._bot, self._offset, LONG_POLL))
        hurry = asyncio.create_task(self._hurry.wait())
        try:
            await asyncio.wait([poll, hurry], return_when=asyncio.FIRST_COMPLETED)
            return poll.result() if poll.done() else None
        finally:
            poll.cancel()
            hurry.cancel()
            await asyncio.gather(poll, hurry, return_exceptions=True)

    async def _publish(self, commands: Sequence[Command]) -> bool:
        """Fill the command menu, and return False if that is worth another try."""
        try:
            await self.publish_menu(commands)
        except Failure as failure:
            log.warning("The command menu was not set: %s", failure)
            return not failure.retryable
        log.info("Listening on Telegram")
        return True

    async def publish_menu(self, commands: Sequence[Command]) -> None:
        await call(self._bot.set_my_commands([(command.name, tr(command.summary)) for command in commands]))

    def split(self, text: Text) -> list[Text]:
        return entities.split(text)

    async def send(self, part: Text, keyboard: Keyboard, *, silent: bool) -> str:
        arguments = {"chat_id": self._owner, "disable_notification": silent or None, **_content(part, keyboard)}
        return self._ref(await post(self._bot, "sendMessage", arguments))

    async def send_file(self, file: File, *, as_picture: bool, silent: bool) -> str:
        method, field = ("sendPhoto", "photo") if as_picture else ("sendDocument", "document")
        # Telegram refuses an empty file.
        upload = InputFile(file.content or b"\n", file.name)
        arguments = {"chat_id": self._owner, "disable_notification": silent or None, field: upload}
        return self._ref(await post(self._bot, method, arguments, timeout=UPLOAD))

    def _ref(self, message_id: int | None) -> str:
        """A message whose id is unknown cannot be edited, so a change to it comes as a new one."""
        if message_id is None:
            return new_id("unknown")
        return gate.ref_of(self._bot_id, message_id)

    async def edit(self, ref: str, part: Text, keyboard: Keyboard) -> None:
        where: dict[str, Any] = {"chat_id": self._owner, "message_id": self._message_id(ref)}
        with suppress(Unchanged):
            await post(self._bot, "editMessageText", where | _content(part, keyboard))

    async def delete(self, ref: str) -> None:
        await call(self._bot.delete_message(self._owner, self._message_id(ref)))

    async def download(self, file: Upload) -> bytes:
        try:
            found = await call(self._bot.get_file(file.id))
            return bytes(await call(found.download_as_bytearray()))
        except Failure as failure:
            unfetched = tr("I could not fetch that file from Telegram, so please send it again.")
            sentence = failure.message if isinstance(failure, TooLarge) else unfetched
            raise Failure(failure.code, sentence, retry_after=failure.retry_after) from None

    async def answer_tap(self, tap: str, notice: str | None) -> None:
        await call(self._bot.answer_callback_query(tap, clip(notice, 200) if notice else None))

    async def typing(self) -> None:
        if self._pace.allows(time.monotonic()):
            await call(self._bot.send_chat_action(self._owner, "typing"))

    async def draft(self, draft_id: int, text: str) -> None:
        tail = text if entities.units(text) <= entities.LONGEST else text[-entities.LONGEST // 2 :]
        if self._pace.allows(time.monotonic()):
            await call(self._bot.send_message_draft(self._owner, draft_id, tail, api_kwargs={"can_stop": True}))

    def _message_id(self, ref: str) -> int:
        bot_id, _, message_id = ref.partition(":")
        if bot_id != self._bot_id:
            raise Failure(Code.NOT_FOUND, "The message is in another chat.")
        return int(message_id)


async def send_plain(bot: Bot, owner: int, text: str) -> None:
    """For when there is no database to build a channel on."""
    await post(bot, "sendMessage", {"chat_id": owner, **_content(join(text), ())})


def _content(part: Text, keyboard: Keyboard) -> dict[str, Any]:
    rows = [list(map(_button, row)) for row in keyboard]
    return {
        "text": plain(part),
        "entities": [MessageEntity(**entity) for entity in entities.entities(part)] or None,
        "reply_markup": InlineKeyboardMarkup(rows) if rows else None,
        # For a preview Telegram fetches the address unasked. An edit without this turns previews back on.
        "link_preview_options": LinkPreviewOptions(is_disabled=True),
    }


def _button(key: Key) -> InlineKeyboardButton:
    if key.copies:
        return InlineKeyboardButton(key.label, copy_text=CopyTextButton(key.copies))
    return InlineKeyboardButton(key.label, callback_data=key.id, style=_STYLES[key.colour])
