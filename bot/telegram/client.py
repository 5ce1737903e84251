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


@asynccontextmanager
async def open_bot(token: str, base_url: str) -> AsyncIterator[Bot]:
    # The library warns of two things that are meant: raw updates, and reading `retry_after` in either of its types.
    warnings.filterwarnings("ignore", "Please use 'Bot.getUpdates'|.*attribute `retry_after`")
    request = HTTPXRequest(read_timeout=15, write_timeout=15, connect_timeout=10)
    try:
        yield Bot(token, f"{base_url}/bot", f"{base_url}/file/bot", request=request, get_updates_request=request)
    finally:
        await request.shutdown()


async def get_updates(bot: Bot, offset: int | None, wait: int) -> list[Json]:
    """As plain JSON: with typed objects, one stranger's update of a newer shape could fail the whole batch."""
    asked = {"offset": offset, "timeout": wait, "limit": BATCH, "allowed_updates": ALLOWED_UPDATES}
    return list(await call(bot.do_api_request("getUpdates", asked, read_timeout=wait + 10)))


async def call(request: Awaitable[T]) -> T:
    try:
        return await request
    except error.TelegramError as raised:
        # Not chained: the library's messages can hold the token.
        raise _translate(raised) from None


def _translate(raised: error.TelegramError) -> Failure:
    said = raised.message.lower()
    match raised:
        case error.RetryAfter():
            wait = raised.retry_after
            seconds = wait.total_seconds() if isinstance(wait, timedelta) else wait
            return Failure(Code.RATE_LIMITED, "Telegram asks us to slow down.", retry_after=seconds)
        case error.InvalidToken():
            return TokenRejected(Code.UNAVAILABLE, "Telegram rejects TELEGRAM_BOT_TOKEN: get it again from @BotFather.")
        case error.Conflict():
            return Failure(Code.UNAVAILABLE, "Another program is polling this bot, or a webhook is set. Stop it.")
        # Blocked or never started: the messages are good, and wait until the owner opens the chat.
        case error.Forbidden() | error.BadRequest() if isinstance(raised, error.Forbidden) or "chat not found" in said:
            return Failure(Code.UNAVAILABLE, "The owner's chat is closed to the bot: open it and tap Start.")
        case error.BadRequest() if "not modified" in said:
            return Unchanged(Code.INVALID, "The message is unchanged.")
        case error.BadRequest() if any(phrase in said for phrase in _GONE):
            return Failure(Code.NOT_FOUND, "The message is gone.")
        case error.BadRequest() if "file is too big" in said:
            return TooLarge(Code.INVALID, TOO_LARGE)
        case error.BadRequest():
            return Failure(Code.INVALID, "Telegram refused the request as malformed.")
        case error.TimedOut():
            return Failure(Code.TIMEOUT, "Telegram did not answer in time.")
    return Failure(Code.UNAVAILABLE, "Telegram cannot be reached.")
