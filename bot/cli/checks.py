"""Live checks of one connection each, for set-up and the doctor. Each says what works, or raises what does not."""

from pathlib import Path
from tempfile import TemporaryDirectory

from bot.agent.models.messages import user_text
from bot.agent.models.protocol import KeyRefused, ModelNotFound, Prompt, Usage
from bot.app import open_app
from bot.connections import google_client, imap_of, model_of
from bot.settings import Settings
from bot.telegram import pairing
from bot.telegram.client import get_updates, open_bot
from tools.core.errors import Code, Failure
from tools.core.net.http import Http
from tools.core.small_model import RequestRefused
from tools.core.text.i18n import tr
from tools.core.time.clock import SystemClock
from tools.google.oauth import OAuth
from tools.mail.api import model_check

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


async def model(settings: Settings, *, small: bool = False) -> str:
    """The request that the running program sends, with a short answer: a provider can refuse any part of it."""
    setting = "SMALL_MODEL" if small else "MODEL"
    name = getattr(settings, setting.lower())
    if small:
        prompt = Prompt(model=name, system=model_check.instructions(), answer_schema=model_check.SCHEMA)
    else:
        prompt = await _chat_prompt(settings)
    client = model_of(settings)
    assert client is not None
    try:
        await client.reply(prompt, [user_text("Hi")], Usage(), most_tokens=16)
    except KeyRefused:
        raise Failure(Code.DENIED, tr("The model key was refused, so check ANTHROPIC_API_KEY.")) from None
    except ModelNotFound:
        sentence = tr("The model was not found, so check {setting} and ANTHROPIC_BASE_URL.", setting=setting)
        raise Failure(Code.NOT_FOUND, sentence) from None
    except RequestRefused as refused:
        raise Failure(refused.code, tr("The provider refuses my request."), advice=refused.advice) from None
    finally:
        await client.close()
    return tr("The key works with {model}.", model=name)


async def _chat_prompt(settings: Settings) -> Prompt:
    """As a new workspace has it. The application is wired and never run, so it reaches no service."""
    with TemporaryDirectory() as scratch:
        apart = {"workspace_dir": Path(scratch), "door_port": None, "google_refresh_token": None}
        async with open_app(settings.model_copy(update=apart), SystemClock(), in_terminal=True) as app:
            return await app.prompts.current()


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
