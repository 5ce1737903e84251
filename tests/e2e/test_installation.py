"""A first start, as a new owner meets it."""

import asyncio
import json
import os
import re
import site
import subprocess
import sys
import tomllib
import zipfile
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

import pytest

from bot.capture import speech
from bot.cli.setup.extras import MEANING_EXTRA
from tests.bot.capture.speaking import SpeechModel
from tests.contract.mailboxes import mail
from tests.fakes import google, telegram
from tests.fakes.anthropic import KEY, call, say
from tests.fakes.embedding_model import tiny_model
from tests.fakes.service_manager import FakeSystem
from tests.world import until
from tools.core.meaning.embedder import DEFAULT_MODEL

ASKED = (
    "TELEGRAM_BOT_TOKEN",
    "TELEGRAM_OWNER_ID",
    "ANTHROPIC_API_KEY",
    "GOOGLE_CLIENT_ID",
    "GOOGLE_CLIENT_SECRET",
    "TIMEZONE",
)


FROM_BOTFATHER = f"""Done! Congratulations on your new bot. You will find it at t.me/dummy_bot.

Use this token to access the HTTP API:
{telegram.TOKEN}
Keep your token secure and store it safely.

For a description of the Bot API, see this page: https://core.telegram.org/bots/api"""
CLIENT_FILE = json.dumps(
    {"installed": {"client_id": google.CLIENT_ID, "client_secret": google.CLIENT_SECRET}}, indent=2
)


class Terminal:
    def __init__(self, descriptor):
        self._descriptor, self.screen, self._read_to = descriptor, "", 0

    def _more(self):
        try:
            self.screen += os.read(self._descriptor, 4096).decode(errors="replace")
        except OSError:
            return

    async def expect(self, pattern):
        found = await until(lambda: self._more() or re.compile(pattern).search(self.screen, self._read_to))
        self._read_to = found.end()
        return found

    async def answer(self, prompt, line):
        await self.expect(prompt)
        os.write(self._descriptor, f"{line}\n".encode())

    async def skip(self, *prompts):
        for prompt in prompts:
            await self.answer(f"{prompt}.*: ", "")

    async def decline_extras(self):
        if not speech.is_installed():
            await self.skip("Install them")
        await self.skip("Add it")


@asynccontextmanager
async def in_terminal(real, *arguments):
    # With nothing on the PATH, this machine's service manager is out of reach.
    real.settings.setdefault("PATH", str(real.folder / "programs"))
    ours, theirs = os.openpty()
    os.set_blocking(ours, False)
    real.process = await real.spawn(*arguments, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True)
    try:
        yield Terminal(ours)
    finally:
        await real.stop()
        os.close(ours)
        os.close(theirs)


async def test_first_start_checks_each_answer_learns_the_owner_and_runs(real):
    real.without(*ASKED)
    real.model.will(say("Hi"))
    async with in_terminal(real) as terminal:
        await terminal.answer(r"Bot token.*: ", "1:wrong")
        await terminal.answer(r"(?s)did not work.*Bot token.*: ", FROM_BOTFATHER)
        await terminal.answer(r"API key.*: ", "wrong-key")
        await terminal.answer(r"(?s)did not work.*API key.*: ", f" {KEY} ")
        await terminal.skip("Mail address", "\nCalDAV server", "Feed address")
        await terminal.answer("client id: ", google.CLIENT_ID)
        await terminal.answer("client secret.*: ", "wrong")
        await terminal.answer("(?s)did not work.*client id: ", CLIENT_FILE)
        await terminal.answer(r"time zone \[UTC\]: ", "Munich")
        await terminal.decline_extras()
        code = (await terminal.expect(r"https://t\.me/dummy_bot\?start=(\S+)\s"))[1]
        real.telegram.message("/start guessed", sender=666)
        real.telegram.message(f"/start {code}")
        await terminal.expect("Closing the window stops me")
        await real.hear("Europe/Berlin")
    env = real.folder / ".env"
    assert env.stat().st_mode & 0o777 == 0o600 and telegram.TOKEN not in terminal.screen
    values = (telegram.TOKEN, telegram.OWNER, KEY, google.CLIENT_ID, google.CLIENT_SECRET, "Europe/Berlin")
    assert set(env.read_text().splitlines()) == {f"{name}={value}" for name, value in zip(ASKED, values, strict=True)}


async def test_first_start_with_everything_skipped_opens_the_chat(real):
    real.without(*ASKED)
    async with in_terminal(real) as terminal:
        await terminal.skip(
            "Bot token", "API key", "Mail address", "\nCalDAV server", "Feed address", "client id", "UTC"
        )
        await terminal.answer("Ctrl-D", "/todo milk")
        await terminal.answer(r"\[1\] Undo", "\x04")
        assert await asyncio.wait_for(real.process.wait(), 20) == 0


async def test_piped_answers_keep_their_order_and_may_have_several_lines(real):
    real.without("TELEGRAM_BOT_TOKEN", *ASKED[2:])
    real.model.will(say("Hi"))
    code, output, _ = await real.finish("setup", typed=f"{FROM_BOTFATHER}\n{KEY}\n{CLIENT_FILE}\n\nMunich\n")
    assert code == 0 and "did not work" not in output and "secretary run" in output
    saved = (real.folder / ".env").read_text()
    assert all(each in saved for each in (telegram.TOKEN, KEY, google.CLIENT_SECRET, "Europe/Berlin"))


async def test_first_start_hands_over_to_a_service_and_runs_no_second_copy(real):
    system = FakeSystem(real.folder, "systemctl", "loginctl")
    real.settings |= system.environment | {"PYTHONPATH": str(Path(__file__).parents[2])}
    real.without("TELEGRAM_OWNER_ID", "ANTHROPIC_API_KEY")
    try:
        async with in_terminal(real) as terminal:
            await terminal.skip("API key", "Mail address", "\nCalDAV server", "Feed address")
            code = (await terminal.expect(r"\?start=(\S+)\s"))[1]
            real.telegram.message(f"/start {code}")
            await terminal.answer("in the background.*: ", "perhaps")
            await terminal.answer("(?s)yes or no.*in the background.*: ", "Yes")
            await terminal.expect("you can close this window")
            assert await asyncio.wait_for(real.process.wait(), 20) == 0
        await real.hear("Europe/Berlin")
    finally:
        system.end()


async def test_setup_checks_an_imap_mailbox_and_the_next_start_reads_it(real, imap_account):
    login = imap_account.login
    imap_account.put(mail("Lisbon"), at=datetime.now(UTC))
    real.settings["MAIL_USERNAME"] = login.username
    async with in_terminal(real, "setup") as terminal:
        await terminal.answer("Mail address: ", "owner")
        await terminal.answer(r"(?s)not a mail address.*Mail address: ", login.address)
        await terminal.answer(r"Its provider.*: ", "other")
        for password, verdict in (("wrong-password", "refused the password"), (login.password, "lets me in")):
            await terminal.answer("IMAP server, like.*: ", login.imap_url)
            await terminal.answer("SMTP server, like.*: ", login.smtp_url)
            await terminal.answer("App password.*: ", password)
            await terminal.expect(verdict)
        await terminal.skip("\nCalDAV server", "Feed address")
        await terminal.decline_extras()
        assert await asyncio.wait_for(real.process.wait(), 20) == 0
    assert login.password not in terminal.screen
    await real.start()
    await real.hear("Mail is ready: 1 message")


@pytest.mark.skipif(speech.is_installed(), reason="set-up offers the voice extra only where it is missing")
async def test_setup_installs_the_voice_extra_only_on_a_yes_and_loads_its_model(real):
    model, packages = SpeechModel(real.folder), real.folder / "packages"
    packages.mkdir()
    real.settings |= {"PYTHONPATH": str(packages), "WHISPER_MODEL": str(model.folder)}
    (packages / "pip.py").write_text("raise SystemExit(1)")
    for typed, failed in (("\n", False), ("\nno\n", False), ("\ny\n", True)):
        code, output, _ = await real.finish("setup", typed=typed)
        assert code == 0 and "Install them?" in output and ("did not work" in output) == failed
    install = f"shutil.copy({str(model.folder / 'faster_whisper.py')!r}, {str(packages)!r})"
    (packages / "pip.py").write_text(f"import shutil, sys; print(*sys.argv); {install}")
    code, output, _ = await real.finish("setup", typed="\n Yes\r\n")
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert code == 0 and "Voice notes are ready" in output and await model.child()
    assert f"install --quiet {' '.join(project['optional-dependencies']['voice'])}\n" in output
    assert "Install them?" not in (await real.finish("setup", typed="\n"))[1]


async def test_setup_offers_search_by_meaning_and_saves_it_once_the_model_has_loaded(real):
    # The hub is switched off, so the model is found only once it is in the cache.
    real.settings |= {"HF_HOME": str(real.folder / "hub"), "HF_HUB_OFFLINE": "1"}
    real.without("TELEGRAM_BOT_TOKEN")
    code, output, _ = await real.finish("setup", typed="\n\ny\n")
    assert code == 0 and "could not load the model" in output
    cached = real.folder / "hub/hub" / f"models--{DEFAULT_MODEL.replace('/', '--')}"
    tiny_model(cached / "snapshots/first")
    (cached / "refs").mkdir(exist_ok=True)
    (cached / "refs/main").write_text("first")
    assert "Search by meaning is ready" in (await real.finish("setup", typed="\n\ny\n"))[1]
    assert "Add it?" not in (await real.finish("setup", typed="\n\n"))[1]
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert project["optional-dependencies"]["meaning"] == list(MEANING_EXTRA)


async def test_wheel_runs_outside_the_checkout(real):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", real.folder]
    await asyncio.to_thread(subprocess.run, build, cwd=Path(__file__).parents[2], check=True, capture_output=True)
    with zipfile.ZipFile(next(real.folder.glob("*.whl"))) as wheel:
        wheel.extractall(real.folder / "installed")
    assert "secretary = bot.cli:main" in next(real.folder.glob("installed/*/entry_points.txt")).read_text()
    # -S leaves out the hook by which the checkout is importable.
    real.command = (sys.executable, "-S", "-m", "bot")
    real.settings["PYTHONPATH"] = os.pathsep.join([str(real.folder / "installed"), *site.getsitepackages()])
    real.model.will(call("reminder_create", text="tea", in_minutes=5, last=True))
    code, output, errors = await real.finish("chat", typed="/timezone Osaka\ntea in five\n/settings language ru\n")
    assert (code, errors) == (0, "") and "Asia/Tokyo" in output and "Reminder set" in output
    assert "Язык: Русский" in output
    assert {path.name for path in real.folder.glob("installed/**/*.po")} == {"de.po", "es.po", "ru.po"}
