"""Live checks of one connection each, for set-up and the doctor. Each says what works, or raises what does not."""

from bot.connections import google_client, imap_of
from bot.settings import Settings
from bot.telegram import pairing
from bot.telegram.client import get_updates, open_bot
from tools.core.errors import Code, Failure
from tools.core.net.http import Http
from tools.core.text.i18n import tr
from tools.google.oauth import OAuth

LISTENING = 4


def bot_token(settings: Settings) -> str:
    assert settings.telegram_bot_token is not None
    return settings.telegram_bot_token.get_secret_value()


async def bot(settings: Settings) -> str:
    return f"That is @{await pairing.bot_username(bot_token(settings), settings.telegram_base_url)}."


async def no_other_poller(settings: Settings) -> None:
    """Telegram ends a poll with a conflict when another begins. With no offset, this one confirms no update."""
    async with open_bot(bot_token(settings), settings.telegram_base_url) as telegram:
        await get_updates(telegram, None, LISTENING)


async def google(settings: Settings) -> str:
    client = google_client(settings)
    http = Http()
    assert client is not None
    try:
        if not await OAuth(client, http).knows_client():
            raise Failure(Code.DENIED, "Google does not know that id and secret.")
    finally:
        await http.close()
    return "Google knows that client."


async def imap(settings: Settings, number: int = 1) -> str:
    mailbox = imap_of(settings, number)
    try:
        await mailbox.check()
        warning = await mailbox.warning()
    finally:
        await mailbox.close()
    if warning:
        return tr("The mailbox lets me in. {warning}", warning=warning)
    return "The mailbox lets me in."
