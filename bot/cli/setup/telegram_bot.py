"""Set-up's steps for Telegram: the bot's token, and who its owner is."""

import asyncio
import re
import secrets

from bot.cli import checks
from bot.cli.setup.questions import Question, ask_checked, section
from bot.settings import Settings, load_settings, save
from bot.telegram import pairing
from tools.core.errors import Failure, StartError
from tools.core.text.catalogues import ENGLISH, Language, language_for
from tools.core.text.clean import one_line
from tools.core.text.i18n import tr

PAIRING_MINUTES = 10
# Some programs copy a message without its line breaks, so the next sentence can touch the token.
_TOKEN = re.compile(r"\d{5,}:[\w-]{30,}?(?=Keep your|[^\w-]|$)", re.ASCII)


def ask_token() -> None:
    section(tr("Open {link} in Telegram, send /newbot, and choose a name.", link="https://t.me/BotFather"))
    print(tr("Paste the token, or the whole message that holds it. It does not show here, so just press Enter then."))
    print(tr("Without a bot, you can chat in this terminal."))
    question = Question("TELEGRAM_BOT_TOKEN", tr("Bot token"), hidden=True, cleaned=_token_in, goes_on=_goes_on)
    ask_checked([question], checks.bot)


def _token_in(pasted: str) -> str:
    if found := _TOKEN.search(pasted):
        return found[0]
    return pasted


def _goes_on(pasted: str) -> bool:
    """BotFather's whole message ends with a link to the manual."""
    if pasted.startswith("Done! "):
        return "/bots/api" not in pasted
    return pasted.rstrip().endswith("HTTP API:")


def pair() -> None:
    settings = load_settings()
    if settings.telegram_bot_token and settings.telegram_owner_id is None:
        owner, language = asyncio.run(_wait_for_owner(settings))
        save({"TELEGRAM_OWNER_ID": str(owner)})
        if language is not ENGLISH:
            save({"TELEGRAM_LANGUAGE": language.code})


async def _wait_for_owner(settings: Settings) -> tuple[int, Language]:
    code = secrets.token_urlsafe(16)
    token = checks.bot_token(settings)
    try:
        username = await pairing.bot_username(token, settings.telegram_base_url)
        section(tr("Open this link and tap Start. Whoever does so becomes the owner:"))
        print(f"https://t.me/{username}?start={code}", flush=True)
        async with asyncio.timeout(PAIRING_MINUTES * 60):
            owner, name, tag = await pairing.wait_for_owner(token, settings.telegram_base_url, code)
    except Failure as failure:
        raise StartError(failure.message) from None
    except TimeoutError:
        raise StartError(
            tr("TELEGRAM_OWNER_ID is not set, since the link was not opened: run “secretary setup” again.")
        ) from None
    print(tr("The owner is {name} ({id}).", name=one_line(name, 60), id=owner))
    return owner, language_for(tag)
