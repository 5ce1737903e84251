"""`secretary setup`: asks for what is missing, checks each answer live, and writes `.env`."""

import asyncio
import getpass
import importlib
import re
import secrets
import subprocess
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any

from dotenv import set_key

from bot.capture import speech
from bot.cli import checks, model_checks
from bot.cli.local_servers import LocalModel, local_models
from bot.mail_settings import MAIL_PRESETS, mail_provider
from bot.model_choice import chat_spec, small_spec
from bot.settings import ENV_FILE, Settings, child_environment, host_zone, load_settings
from bot.telegram import pairing
from bot.workspace import Workspace
from tools.assist.places import find_zone
from tools.core.errors import Failure, StartError
from tools.core.mailbox_settings import setting_name
from tools.core.meaning import embedder
from tools.core.text.clean import is_address, one_line

PAIRING_MINUTES = 10
VOICE_EXTRA = "faster-whisper>=1.2,<2"
MEANING_EXTRA = ("huggingface-hub", "numpy>=2", "safetensors", "tokenizers>=0.21,<1")

Check = Callable[[Settings], Coroutine[Any, Any, str]]


def run_setup() -> None:
    """Each answer is saved as soon as it has passed, so a set-up that is cut short goes on where it was."""
    settings = load_settings()
    print("Setting up your secretary. Press Enter to skip a question.")
    if settings.telegram_bot_token is None:
        print("\nIn Telegram, send /newbot to @BotFather. Without a bot, you can chat in this terminal.")
        _ask_checked({"TELEGRAM_BOT_TOKEN": "Bot token"}, checks.bot)
    if not (settings.model_url or settings.small_model_url):
        _offer_local_model(settings)
    if chat_spec(load_settings()) is None:
        print("\nMake a key in the Claude Console. Without one, commands and reminders still work.")
        print("For another provider, skip this and see docs/models.md.")
        _ask_checked({"ANTHROPIC_API_KEY": "Anthropic API key"}, model_checks.chat)
    if settings.google_client_id is None:
        print("\nFor Google Calendar, make an OAuth client as docs/setup.md says. Without one, the calendar is local.")
        print("With one, send /connect_calendar in the chat afterwards.")
        _ask_checked(
            {"GOOGLE_CLIENT_ID": "Google client id", "GOOGLE_CLIENT_SECRET": "Google client secret"}, checks.google
        )
    workspace = Workspace(settings.workspace_dir)
    if not settings.mailboxes and not any(path.exists() for path in workspace.token_files(workspace.mail_token)):
        print("\nAny mailbox works with an app password. For Gmail with your own Google client, skip this.")
        _ask_mailbox(1, settings.mail_address)
    if settings.timezone is None:
        _ask_zone()
    settings = load_settings()
    if settings.telegram_bot_token and chat_spec(settings) and not speech.is_installed():
        _offer_voice(settings.whisper_model)
    if chat_spec(settings) and not (settings.embedding_model and embedder.is_installed()):
        _offer_meaning(settings.embedding_model or embedder.DEFAULT_MODEL)
    if settings.telegram_bot_token and settings.telegram_owner_id is None:
        _save({"TELEGRAM_OWNER_ID": str(asyncio.run(_pair(settings)))})
    print(f"\nAll set. Your answers are in {ENV_FILE.resolve()}.\n")


def add_mailbox() -> None:
    settings = load_settings()
    # MAIL_ADDRESS alone says who the owner is, and stays.
    taken = {*settings.mailboxes, 1} if settings.mail_address else set(settings.mailboxes)
    print("Adding a mailbox by its app password. Press Enter to stop.")
    _ask_mailbox(next(number for number in count(1) if number not in taken), None)
    if load_settings().mailboxes != settings.mailboxes:
        print(f"\nIt is in {ENV_FILE.resolve()}. Restart the secretary, and /accounts shows it.\n")


def _ask(question: str, name: str) -> str:
    try:
        hidden = sys.stdin.isatty() and name.endswith(("TOKEN", "KEY", "SECRET", "PASSWORD"))
        return (getpass.getpass(f"{question} (hidden): ") if hidden else input(f"{question}: ")).strip().strip("'\"")
    except EOFError:
        raise StartError(f"{name} was not answered: run “secretary setup” in a terminal, or put it in .env.") from None


def _agrees(question: str) -> bool:
    """Nothing is missing after a no, so a set-up with nobody to answer goes on."""
    with suppress(EOFError):
        return input(f"{question} [y/N]: ").strip().lower() in ("y", "yes")
    return False


def _offer_local_model(settings: Settings) -> None:
    models = asyncio.run(local_models(settings.local_model_urls.split()))
    if not models:
        return
    print("\nA model server is running on this machine. I count its models as free.")
    for number, model in enumerate(models, 1):
        print(f"  {number}. {model.name} at {model.url}")
    if _agrees("Chat with a local model, in place of Claude?"):
        _try_local_model("MODEL", _pick(models), model_checks.chat)
    if settings.mail_triage == "model" and _agrees("Have a local model check your mail for login codes?"):
        _try_local_model("SMALL_MODEL", _pick(models), model_checks.small)
    settings = load_settings()
    if settings.model_url and not settings.small_model_url and settings.mail_triage == "model":
        checker = small_spec(settings)
        assert checker is not None
        print(f"Mail is checked by {checker.name} at {checker.url or 'Anthropic'}, unless you set MAIL_TRIAGE=rules.")


def _pick(models: list[LocalModel]) -> LocalModel:
    while len(models) > 1:
        typed = _ask("Its number or name [1]", "MODEL").rstrip(".") or "1"
        for number, model in enumerate(models, 1):
            if typed in (str(number), model.name):
                return model
        print("That is not in the list.")
    return models[0]


def _try_local_model(setting: str, model: LocalModel, check: Check) -> None:
    answers = {setting: model.name, f"{setting}_URL": model.url, f"{setting}_PRICE": "0"}
    if model.context:
        answers[f"{setting}_CONTEXT"] = str(model.context)
    print(f"Trying {model.name}, which can take minutes ...", flush=True)
    failure = _tried(check, answers)
    if failure is None or (isinstance(failure, model_checks.Unfit) and _agrees("Use it all the same?")):
        _save(answers)


def _tried(check: Check, answers: dict[str, str]) -> Failure | StartError | None:
    """Says how the check went with these answers, and returns what was wrong."""
    try:
        print(asyncio.run(check(load_settings(**{name.lower(): value for name, value in answers.items()}))))
    except Failure as failure:
        print(f"That did not work. {failure.with_advice}")
        return failure
    except StartError as error:
        print(f"That did not work. {error}")
        return error
    return None


def _ask_mailbox(number: int, known: str | None) -> None:
    name = partial(setting_name, number)
    while True:
        address = _ask(f"Mail address{f' (in .env: {known})' if known else ''}", name("address"))
        if not address or is_address(address):
            break
        print("That is not a mail address.")
    if not address:
        return
    named = mail_provider(address) or _ask(f"Its provider ({', '.join(MAIL_PRESETS)} or other)", name("imap_url"))
    provider = next((each for each in MAIL_PRESETS if each.lower() == named.lower()), None)
    given = {name("address"): address}
    questions = {}
    if provider:
        given[name("imap_url")], given[name("smtp_url")] = MAIL_PRESETS[provider][0]
    else:
        questions[name("imap_url")] = "IMAP server, like imaps://host:993"
        questions[name("smtp_url")] = "SMTP server, like smtps://host:465"
    if provider == "iCloud" and not mail_provider(address):
        questions[name("username")] = "Your iCloud address, with which a custom domain logs in, like you@icloud.com"
    if provider == "Proton":
        print("Start Proton Mail Bridge on this machine, and give the password that it shows.")
    elif provider:
        print(f"Make an app password in your {provider} account's security settings.")
    _ask_checked(questions | {name("password"): "App password"}, partial(checks.imap, number=number), given)


def _ask_checked(questions: dict[str, str], check: Check, given: dict[str, str] | None = None) -> None:
    while True:
        answers = dict(given or {})
        for name, question in questions.items():
            answers[name] = _ask(question, name)
            if not answers[name]:
                return
        if _tried(check, answers) is None:
            _save(answers)
            return


def _ask_zone() -> None:
    guess = host_zone().key
    while True:
        try:
            zone = find_zone(_ask(f"\nYour city or time zone [{guess}]", "TIMEZONE") or guess)
        except Failure as failure:
            print(failure.message)
        else:
            print(f"Time zone: {zone.key}")
            _save({"TIMEZONE": zone.key})
            return


def _offer_voice(model: str) -> None:
    print("\nVoice notes are transcribed on this machine, with a library and a model that take about 1 GB.")
    if not _agrees("Install them?"):
        return
    print("Installing faster-whisper ...", flush=True)
    if not _install("voice", VOICE_EXTRA):
        return
    print(f"Fetching the speech model “{model}” ...", flush=True)
    try:
        asyncio.run(speech.Speech(model, child_environment()).load())
    except Failure as failure:
        print(f"{failure.message} I will try again at the first voice note.")
    else:
        print("Voice notes are ready.")


def _offer_meaning(model: str) -> None:
    print("\nSearch by meaning finds “Boiler repair” for “broken heating”, in other languages too.")
    print("It runs on this machine, with libraries and a model that take about 600 MB.")
    if not _agrees("Add it?"):
        return
    if not (embedder.is_installed() or _install("meaning", *MEANING_EXTRA)):
        return
    print(f"Fetching the model “{model}” ...", flush=True)
    try:
        asyncio.run(embedder.Embedder(model, child_environment()).load())
    except Failure as failure:
        print(f"{failure.message} Run “secretary setup” to try again.")
    else:
        _save({"EMBEDDING_MODEL": model})
        print("Search by meaning is ready.")


def _install(extra: str, *requirements: str) -> bool:
    if subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *requirements], check=False).returncode:
        example = f"uv tool install '.[{extra}]'"
        print(f"That did not work. Install the secretary again with its {extra} extra, as in: {example}")
        return False
    importlib.invalidate_caches()
    return True


def _save(answers: dict[str, str]) -> None:
    try:
        ENV_FILE.touch(mode=0o600)
        ENV_FILE.chmod(0o600)
        for name, value in answers.items():
            set_key(ENV_FILE, name, value, quote_mode="never" if re.fullmatch(r"[\w:/.+-]+", value) else "always")
    except OSError as error:
        raise StartError(f"{ENV_FILE} cannot be written: {error.strerror}.") from None


async def _pair(settings: Settings) -> int:
    code = secrets.token_urlsafe(16)
    token = checks.bot_token(settings)
    try:
        username = await pairing.bot_username(token, settings.telegram_base_url)
        print(
            f"\nOpen this link and tap Start. Whoever does so becomes the owner:\nhttps://t.me/{username}?start={code}",
            flush=True,
        )
        async with asyncio.timeout(PAIRING_MINUTES * 60):
            owner, name = await pairing.wait_for_owner(token, settings.telegram_base_url, code)
    except Failure as failure:
        raise StartError(failure.message) from None
    except TimeoutError:
        raise StartError(
            "TELEGRAM_OWNER_ID is not set, since the link was not opened: run “secretary setup” again."
        ) from None
    print(f"The owner is {one_line(name, 60)} ({owner}).")
    return owner
