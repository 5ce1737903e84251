"""Set-up's step for the owner's own Google client, which it takes as the file that Google hands out."""

import re
from urllib.parse import unquote

from pydantic import BaseModel, ValidationError

from bot.cli import checks
from bot.cli.setup.questions import Question, ask, save_if_it_works, say_failed, section
from bot.settings import expanded, load_settings
from tools.core.errors import Failure, invalid
from tools.core.outbox.help_pages import HelpPage
from tools.core.text.i18n import deferred, tr
from tools.google.oauth import REDIRECT

CONSOLE = "https://console.cloud.google.com"
PAGES = (
    (deferred("Make a project, with any name:"), f"{CONSOLE}/projectcreate"),
    (deferred("Enable the Calendar API:"), HelpPage.CALENDAR_API),
    (deferred("For Gmail without an app password, enable its API too:"), HelpPage.GMAIL_API),
    (deferred("For the contacts of that Gmail account, enable the People API:"), HelpPage.PEOPLE_API),
    (deferred("Click “Get started”, and choose External as the audience:"), f"{CONSOLE}/auth/overview"),
    (deferred("Click “Publish app”, or Google signs me out every 7 days:"), HelpPage.GOOGLE_PUBLISHING),
    (
        deferred("Make a client of the type “Desktop app”, and click “Download JSON”:"),
        f"{HelpPage.GOOGLE_CLIENTS}/create",
    ),
)
# In bytes. A real one has about 400.
LARGEST_FILE = 100_000


class _Client(BaseModel):
    client_id: str
    client_secret: str
    redirect_uris: list[str] = []


class _ClientFile(BaseModel):
    installed: _Client | None = None
    web: _Client | None = None


def ask_client() -> None:
    if load_settings().google_client_id:
        return
    section(tr("To let me change your Google Calendar, make a Google client of your own. It is free."))
    for number, (step, page) in enumerate(PAGES, 1):
        print(f"  {number}. {tr(step)}\n     {page}")
    print(tr("Then drag the file into this window, or paste its path or its text."))
    question = Question("GOOGLE_CLIENT_ID", tr("That file, or the Google client id"), goes_on=_is_open_json)
    while typed := ask(question):
        try:
            client = _client_from(typed)
        except Failure as failure:
            say_failed(failure.message)
            continue
        if not client.client_secret:
            return
        answers = {"GOOGLE_CLIENT_ID": client.client_id, "GOOGLE_CLIENT_SECRET": client.client_secret}
        if save_if_it_works(checks.google, answers):
            print(tr("Later, send /connect_calendar in the chat to sign in, and /connect_mail for Gmail."))
            return


def _is_open_json(typed: str) -> bool:
    return typed.lstrip().startswith("{") and typed.count("{") > typed.count("}")


def _client_from(typed: str) -> _Client:
    if typed.startswith("{"):
        return _parsed(typed.encode(errors="replace"))
    if "/" in typed or typed.lower().endswith(".json"):
        return _parsed(_file_at(typed))
    secret = ask(Question("GOOGLE_CLIENT_SECRET", tr("Google client secret"), hidden=True))
    return _Client(client_id=typed, client_secret=secret)


def _file_at(typed: str) -> bytes:
    """A terminal writes a dragged file's path as it is, with backslashes, in quotes, or as a file:// address."""
    unescaped = re.sub(r"\\(.)", r"\1", typed)
    with_apostrophes = typed.replace("'\\''", "'").replace("'\"'\"'", "'")
    for path in (typed, unescaped, with_apostrophes, unquote(typed.removeprefix("file://"))):
        try:
            with expanded(path).open("rb") as file:
                return file.read(LARGEST_FILE)
        except (FileNotFoundError, ValueError):
            continue
        except OSError as error:
            raise invalid(tr("I cannot read that file ({error}). Paste its text.", error=error.strerror)) from None
    raise invalid(tr("There is no such file on this machine. Open the file, and paste its text."))


def _parsed(content: bytes) -> _Client:
    try:
        file = _ClientFile.model_validate_json(content.decode("utf-8-sig", errors="replace"))
    except ValidationError:
        file = _ClientFile()
    client = file.installed or file.web
    if client is None:
        raise invalid(tr("That is not a client's whole file, with its secret. Its name starts with client_secret."))
    if file.web and REDIRECT not in client.redirect_uris:
        print(
            tr(
                "That is a web client. Before you sign in, add {address} to its “Authorized redirect URIs” at {link}",
                address=REDIRECT,
                link=HelpPage.GOOGLE_CLIENTS,
            )
        )
    return client
