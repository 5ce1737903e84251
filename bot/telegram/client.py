"""The Bot API through python-telegram-bot, with its errors turned into ours."""

import warnings
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import TypeVar

from telegram import Bot, error
from telegram.request import HTTPXRequest

from bot.chat.files import TOO_LARGE
from bot.telegram.gate import ALLOWED_UPDATES
from tools.core.errors import Code, Failure
from tools.core.text.i18n import tr
from tools.core.tool import Json

T = TypeVar("T")

BATCH = 100
_GONE = ("message to edit not found", "message can't be edited", "message to delete not found", "message_id_invalid")


class TokenRejected(Failure):
    """Retryable, so that what waits to be sent is kept for the right token."""


class TooLarge(Failure):
    """A file that did not state its size is over the limit."""


class Unchanged(Failure):
    """An edit to what the message already shows."""


class Garbled(Failure):
    """Telegram said that all went well, in an answer that cannot be read."""


@asynccontextmanager
async def open_bot(token: str, base_url: str) -> AsyncIterator[Bot]:
    # The library warns of two things that are meant: raw answers, and reading `retry_after` in either of its types.
    warnings.filterwarnings("ignore", "Please use 'Bot\\.|.*attribute `retry_after`")
    request = HTTPXRequest(read_timeout=15, write_timeout=15, connect_timeout=10)
    try:
        yield Bot(token, f"{base_url}/bot", f"{base_url}/file/bot", request=request, get_updates_request=request)
    finally:
        await request.shutdown()


async def get_updates(bot: Bot, offset: int | None, wait: int) -> list[Json]:
    """As plain JSON: with typed objects, one stranger's update of a newer shape could fail the whole batch."""
    asked = {"offset": offset, "timeout": wait, "limit": BATCH, "allowed_updates": ALLOWED_UPDATES}
    return list(await call(bot.do_api_request("getUpdates", asked, read_timeout=wait + 10)))


async def post(bot: Bot, method: str, arguments: Json, *, timeout: float = 15) -> int | None:
    """Send or edit a message, and return its id if that can be read.

    As plain JSON: if a newer shape failed the library's typed objects, a message that has left would be sent again.
    """
    try:
        sent = await call(bot.do_api_request(method, arguments, read_timeout=timeout, write_timeout=timeout))
    except Garbled:
        return None
    message_id = sent.get("message_id") if isinstance(sent, dict) else None
    return message_id if isinstance(message_id, int) else None


async def call(request: Awaitable[T]) -> T:
    try:
        return await request
    except error.TelegramError as raised:
        # Not chained: the library's messages can hold the token.
        raise _translate(raised) from None


def _translate(raised: error.TelegramError) -> Failure:
    match raised:
        case error.RetryAfter():
            wait = raised.retry_after
            seconds = wait.total_seconds() if isinstance(wait, timedelta) else wait
            return Failure(Code.RATE_LIMITED, tr("Telegram asks us to slow down."), retry_after=seconds)
        case error.InvalidToken():
            sentence = tr("Telegram rejects TELEGRAM_BOT_TOKEN: get it again from @BotFather.")
            return TokenRejected(Code.UNAVAILABLE, sentence)
        case error.Conflict():
            return Failure(Code.UNAVAILABLE, tr("Another program is polling this bot, or a webhook is set. Stop it."))
        case error.Forbidden():
            return _chat_closed()
        case error.BadRequest():
            return _bad_request(raised.message.lower())
        case error.TimedOut():
            return Failure(Code.TIMEOUT, tr("Telegram did not answer in time."))
    # With any other status than 2xx, the library raises a NetworkError.
    if not isinstance(raised, error.NetworkError) and raised.message == "Invalid server response":
        return Garbled(Code.UNAVAILABLE, tr("Telegram's answer cannot be read."))
    return Failure(Code.UNAVAILABLE, tr("Telegram cannot be reached."))


def _chat_closed() -> Failure:
    """Blocked or never started. It is retryable: the messages are good, and wait until the owner opens the chat."""
    return Failure(Code.UNAVAILABLE, tr("The owner's chat is closed to the bot: open it and tap Start."))


def _bad_request(description: str) -> Failure:
    """Telegram tells these apart by its description alone."""
    if "chat not found" in description:
        return _chat_closed()
    if "not modified" in description:
        return Unchanged(Code.INVALID, tr("The message is unchanged."))
    if any(phrase in description for phrase in _GONE):
        return Failure(Code.NOT_FOUND, tr("The message is gone."))
    if "file is too big" in description:
        return TooLarge(Code.INVALID, tr(TOO_LARGE))
    return Failure(Code.INVALID, tr("Telegram refused the request as malformed."))
