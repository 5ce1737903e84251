"""Set-up's steps, with answers as people give them. `tests/e2e` runs the whole of it."""

import asyncio
import io
import json
import shlex
from contextvars import copy_context
from pathlib import Path

import pytest

from bot import settings
from bot.cli import checks, main, setup
from bot.cli.setup import calendars, google_client, mailbox, models, questions, telegram_bot
from bot.providers import PROVIDERS
from bot.settings import env_file, load_settings, save
from tests.fakes import google, telegram
from tests.fakes.dovecot import PASSWORD
from tests.fakes.smtp import running_smtp
from tests.wording.accented import Accented, dotted
from tools.core.text import catalogues
from tools.core.text.i18n import begin_speaking

CLIENT = {"client_id": google.CLIENT_ID, "client_secret": google.CLIENT_SECRET}
DOCS = Path(__file__).parents[3] / "docs"


@pytest.fixture
def answer(tmp_path, monkeypatch, capsys):
    """Runs a step, which must ask for exactly these lines, and returns what it said."""
    monkeypatch.chdir(tmp_path)

    async def run(step, *lines):
        typed = io.StringIO("".join(f"{line}\n" for line in lines))
        monkeypatch.setattr("sys.stdin", typed)
        await asyncio.to_thread(step)
        assert typed.read() == ""
        return capsys.readouterr().out

    return run


@pytest.fixture
def hosted(monkeypatch):
    """Stands in for the hosted providers, which let everybody in."""

    async def lets_in(settings, **_):
        return "It works."

    for name in ("imap", "caldav", "carddav", "feeds"):
        monkeypatch.setattr(checks, name, lets_in)


@pytest.mark.parametrize(
    ("answers", "server", "username"),
    [
        (["me@example.com", "icloud", "me@icloud.com"], "imaps://imap.mail.me.com:993", "me@icloud.com"),
        (["me@icloud.com"], "imaps://imap.mail.me.com:993", None),
        (["me@pm.me"], "imap://127.0.0.1:1143", None),
        (["Ann Lee <Ann@GMail.com>"], "imaps://imap.gmail.com:993", None),
        (["me@example.com", "Google Workspace"], "imaps://imap.gmail.com:993", None),
        (["me@example.com", "", "imap.example.com", "smtp.example.com"], "imaps://imap.example.com", None),
        (["me@example.com", "other", "example.com:143", "example.com:587"], "imap://example.com:143", None),
    ],
)
async def test_mailbox_is_asked_only_for_what_is_not_known(answer, hosted, answers, server, username):
    await answer(mailbox.ask_first, *answers, "dummy")
    saved = env_file()
    assert (saved["IMAP_URL"], saved.get("MAIL_USERNAME"), saved["MAIL_PASSWORD"]) == (server, username, "dummy")


@pytest.mark.parametrize(
    "answers",
    [["me@outlook.com"], ["me@Hotmail.co.uk"], ["me@live.de"], ["me@tuta.com"], ["me@a.example", "Office 365"]],
)
async def test_mailbox_that_cannot_work_is_said_at_once(answer, answers):
    said = await answer(mailbox.ask_first, *answers, "")
    assert "cannot work" in said and "IMAP server" not in said and env_file() == {}


async def test_one_more_mailbox_is_checked_and_gets_the_next_number(answer, dovecot):
    save({"MAIL_ADDRESS": "me@icloud.com", "MAIL_PASSWORD": "dummy"})
    with running_smtp("me@club.example", PASSWORD) as smtp:
        servers = [f"imap://127.0.0.1:{dovecot.port}", f"smtp://127.0.0.1:{smtp.port}"]
        said = await answer(setup.add_mailbox, "me@club.example", "other", *servers, "wrong", *servers, PASSWORD)
    assert "Check MAIL_2_PASSWORD" in said
    assert [each.address for each in load_settings().mailboxes.values()] == ["me@icloud.com", "me@club.example"]


async def test_one_password_serves_mail_calendars_and_contacts(answer, hosted):
    assert "https://account.apple.com" in await answer(mailbox.ask_first, "me@icloud.com", "dummy")
    await answer(calendars.ask_calendars, "y", "yes", "")
    saved = env_file()
    assert [saved[name] for name in ("CALDAV_URL", "CALDAV_USERNAME", "CALDAV_PASSWORD", "CARDDAV_URL")] == [
        "https://caldav.icloud.com",
        "me@icloud.com",
        "dummy",
        "https://contacts.icloud.com",
    ]


async def test_contacts_keep_their_login_when_a_calendar_is_added(answer, hosted):
    save({"CARDDAV_URL": "https://a.example", "CALDAV_USERNAME": "old", "CALDAV_PASSWORD": "dummy-old"})
    await answer(calendars.ask_calendars, "Fastmail", "new", "dummy-new", "")
    assert (env_file()["CARDDAV_USERNAME"], env_file()["CALDAV_USERNAME"]) == ("old", "new")


async def test_address_that_ends_in_a_providers_domain_keeps_its_server(answer, hosted):
    await answer(calendars.ask_calendars, "cloud.example/dav/me@gmx.de", "me", "dummy", "n", "")
    assert env_file()["CALDAV_URL"] == "https://cloud.example/dav/me@gmx.de"


async def test_later_set_up_adds_a_feed_to_those_that_are_there(answer, hosted):
    await answer(calendars.ask_calendars, "webcal://a.example/1.ics", "")
    said = await answer(calendars.ask_calendars, "Google", "webcal://a.example/1.ics", "<b.example/2?key=3>", "")
    assert load_settings().feeds == ["https://a.example/1.ics", "https://b.example/2?key=3"] and "already" in said


@pytest.mark.parametrize(
    "pasted",
    [
        "Use this token to access the HTTP API: {}",
        "Use this token to access the HTTP API:\r\n{}",
        "access the HTTP API:{}Keep your token secure",
        "https://api.telegram.org/bot{}/getMe",
        "TELEGRAM_BOT_TOKEN=“{}”.",
    ],
)
async def test_token_is_found_in_what_was_pasted(answer, unstarted, pasted):
    save({"TELEGRAM_BASE_URL": unstarted.telegram.url})
    await answer(telegram_bot.ask_token, pasted.format(telegram.TOKEN))
    assert env_file()["TELEGRAM_BOT_TOKEN"] == telegram.TOKEN


async def test_key_question_gives_the_address_the_cost_and_the_cap(answer):
    save({"LOCAL_MODEL_URLS": "none", "DAILY_BUDGET_USD": "1.5"})
    said = await answer(models.ask_models, "")
    assert models.KEY_PAGE in said and "$0.20" in said and "$1.50 a day" in said


@pytest.mark.parametrize(
    "dragged",
    [
        str,
        lambda path: f'"{path}" ',
        lambda path: shlex.quote(str(path)),
        lambda path: "".join(f"\\{each}" if each in " ()'" else each for each in str(path)),
        lambda path: "'" + str(path).replace("'", r"'\''") + "'",
        Path.as_uri,
        lambda path: f"~/{path.name}",
        lambda path: path.name,
        Path.read_text,
    ],
)
async def test_google_client_is_taken_as_it_was_downloaded(answer, unstarted, tmp_path, monkeypatch, dragged):
    monkeypatch.setenv("HOME", str(tmp_path))
    save({"GOOGLE_OAUTH_URL": unstarted.google.url})
    file = tmp_path / "Ann's client_secret (1).json"
    file.write_text(json.dumps({"installed": CLIENT}, indent=1))
    await answer(google_client.ask_client, dragged(file))
    assert env_file()["GOOGLE_CLIENT_SECRET"] == google.CLIENT_SECRET


async def test_wrong_google_file_is_named_and_a_web_client_is_told_its_redirect(answer, unstarted, tmp_path):
    save({"GOOGLE_OAUTH_URL": unstarted.google.url})
    wrong = ["~/gone.json", tmp_path, '{"type": "service_account"}', "{oops}"]
    said = await answer(google_client.ask_client, *wrong, json.dumps({"web": CLIENT}))
    assert said.count("did not work") == 4 and "no such file" in said and "add http://127.0.0.1:8765" in said
    assert env_file()["GOOGLE_CLIENT_ID"] == google.CLIENT_ID


def test_manual_has_every_address_that_set_up_gives():
    manual = (DOCS / "setup.md").read_text() + (DOCS / "providers.md").read_text()
    addresses = [page for _, page in google_client.PAGES]
    addresses += [models.KEY_PAGE, calendars.GOOGLE_SETTINGS, calendars.OUTLOOK_SETTINGS]
    addresses += [text for each in PROVIDERS for text in (each.name, each.password_page, each.caldav, each.carddav)]
    assert [each for each in filter(None, addresses) if each not in manual] == []


@pytest.fixture
def system_speaks(monkeypatch):
    """With a made-up language under the code xx."""
    monkeypatch.setattr(catalogues, "languages", lambda: {"xx": Accented()})

    def choose(**variables):
        for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
            monkeypatch.setenv(name, variables.get(name, ""))

    return choose


@pytest.mark.parametrize(
    ("variables", "is_english"),
    [
        ({}, True),
        ({"LANG": "xx_YY.UTF-8"}, False),
        ({"LANG": "xx_YY.UTF-8", "LC_ALL": "C"}, True),
        ({"LANG": "en_GB", "LC_MESSAGES": "xx"}, False),
        ({"LANGUAGE": "fr:xx:en", "LC_ALL": "en_GB"}, False),
        ({"LANGUAGE": "en_GB:xx"}, True),
    ],
)
def test_system_language_follows_gettext(system_speaks, variables, is_english):
    system_speaks(**variables)
    assert (settings.system_language() is catalogues.ENGLISH) == is_english


@pytest.mark.parametrize(
    ("command", "is_terminal", "spoken"),
    [("setup", True, dotted), ("doctor", True, dotted), ("doctor", False, str), ("run", True, str)],
)
def test_only_set_up_and_the_doctor_speak_it(
    system_speaks, tmp_path, monkeypatch, capsys, command, is_terminal, spoken
):
    system_speaks(LANG="xx")
    monkeypatch.setattr("sys.stdout.isatty", lambda: is_terminal)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TIMEZONE", "Nowhere")
    monkeypatch.setattr("sys.argv", ["secretary", command])
    monkeypatch.setattr("os.umask", lambda mask: None)
    assert copy_context().run(main) == 1
    assert f"TIMEZONE {spoken('must be an IANA name')}" in capsys.readouterr().err


@pytest.mark.parametrize(("typed", "agreed"), [("Sí", True), ("si.", True), ("S", True), ("yes", True), ("no", False)])
def test_yes_is_understood_in_that_language_and_in_english(tmp_path, monkeypatch, typed, agreed):
    header = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\n"\n\n'
    (tmp_path / "es.po").write_text(f'{header}msgctxt "typed answer"\nmsgid "y, yes"\nmsgstr "s, sí"\n')
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    context = copy_context()
    context.run(begin_speaking, catalogues.Language("es", tmp_path))
    assert context.run(questions.agrees, "?") == agreed


async def test_pairing_keeps_the_language_of_the_owners_telegram(answer, unstarted, monkeypatch):
    save({"TELEGRAM_BASE_URL": unstarted.telegram.url, "TELEGRAM_BOT_TOKEN": telegram.TOKEN})
    monkeypatch.setattr(telegram_bot.secrets, "token_urlsafe", lambda length: "dummy")
    sender = {"id": telegram.OWNER, "is_bot": False, "first_name": "Owner", "language_code": "es-419"}
    unstarted.telegram.message("/start dummy", **{"from": sender})
    await answer(telegram_bot.pair)
    assert load_settings().telegram_language == "es"
