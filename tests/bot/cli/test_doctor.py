"""`secretary doctor` on the usual faults."""

import pytest

from bot.cli import checks
from bot.cli.doctor import examine
from bot.settings import load_settings
from tests.fakes.anthropic import say
from tests.fakes.google import error_body
from tests.world import ics


@pytest.fixture
async def patient(gmail, monkeypatch):
    monkeypatch.chdir(gmail.folder)
    monkeypatch.setattr(checks, "LISTENING", 0)
    gmail.link_google()
    gmail.model.otherwise = say("Hi")
    for path in (gmail.token_file, gmail.mail_token_file):
        path.chmod(0o600)
    await (await gmail.start()).stop()
    return gmail


async def faults(world, capsys):
    well = await examine(load_settings(**{name.lower(): value for name, value in world.settings.items()}), world.clock)
    world.said = capsys.readouterr().out
    found = [line for line in world.said.splitlines() if not line.startswith("ok ")]
    assert well == (not found) and "dummy-" not in world.said
    return found


async def test_sound_installation_passes_and_no_update_is_lost(patient, capsys):
    patient.telegram.message("/todo")
    assert await faults(patient, capsys) == [] and patient.telegram.updates
    assert "Gmail answers for owner@example.com" in patient.said and "claude-haiku" in patient.said
    await patient.start()
    assert await faults(patient, capsys) == [] and "is running" in patient.said


async def test_nothing_is_wrong_before_the_first_start(patient, capsys):
    patient.settings["WORKSPACE_DIR"] = "new"
    assert await faults(patient, capsys) == [] and not (patient.folder / "new").exists()


async def test_each_mailbox_and_the_contacts_server_have_their_line(patient, capsys):
    patient.add_gmail("me@work.example").fail("profile", 403, error_body(403, "domainPolicy"))
    patient.mail_token_file.with_name("gmail-token-2.json").chmod(0o600)
    patient.people.fail("PROPFIND", 401, times=9)
    patient.settings |= {"CARDDAV_URL": patient.people.url, "CARDDAV_USERNAME": "me", "CARDDAV_PASSWORD": "wrong"}
    assert [line.partition(":")[0] for line in await faults(patient, capsys)] == [
        "FAULT Mail (Gmail 2)",
        "FAULT CardDAV",
    ]
    assert "Mail (Gmail): Gmail answers for owner@example.com" in patient.said


def write_env(world, text, mode):
    (world.folder / ".env").write_text(text)
    (world.folder / ".env").chmod(mode)


def spoil_database(world):
    with (world.workspace / ".secretary" / "secretary.db").open("r+b") as file:
        file.seek(8192)
        file.write(b"\xff" * 8192)


@pytest.mark.parametrize(
    ("harm", "advice"),
    [
        (lambda w: w.link_google("expired-token"), "in Testing, links last 7 days"),
        (lambda w: w.gmail.fail("/gmail", 403, error_body(403, "accessNotConfigured")), "The Gmail API is off"),
        (lambda w: w.telegram.fail("getUpdates", 409, {"ok": False, "description": "Conflict"}), "Another program"),
        (lambda w: w.settings.update(ANTHROPIC_API_KEY="wrong", MAIL_TRIAGE="rules"), "check ANTHROPIC_API_KEY"),
        (lambda w: w.without("TELEGRAM_OWNER_ID"), "secretary setup"),
        (lambda w: w.token_file.chmod(0o644), "google-token.json: run chmod 600"),
        (lambda w: write_env(w, "", 0o644), ".env: run chmod 600"),
        (lambda w: write_env(w, "TIME_ZONE=UTC\nOTHER=1", 0o600), "TIME_ZONE in .env is no setting: write TIMEZONE"),
        (lambda w: w.write_calendar("a.ics", ics("UID:1\nDTSTART:soon")), "a.ics"),
        (lambda w: w.sql("PRAGMA user_version = 999"), "newer secretary"),
        (lambda w: w.settings.update(WORKSPACE_DIR=str(w.token_file)), "must name a folder"),
        (spoil_database, "secretary restore --overwrite"),
    ],
)
async def test_usual_fault_is_one_line_that_says_what_to_do(patient, capsys, harm, advice):
    harm(patient)
    [fault] = await faults(patient, capsys)
    assert advice in fault


async def test_wrong_app_password_is_named(patient, capsys, imap_account):
    patient.mail_token_file.unlink()
    patient.use_imap(imap_account)
    assert await faults(patient, capsys) == []
    patient.settings["MAIL_PASSWORD"] = "wrong password"
    [fault] = await faults(patient, capsys)
    assert "app password" in fault


async def test_doctor_suggests_the_server_that_checks_all_mail(patient, capsys, imap_account):
    patient.mail_token_file.unlink()
    patient.use_imap(imap_account)
    patient.without("MAIL_AUTH_SERVER")
    for number in range(5):
        patient.arrives(f"Authentication-Results: mx.example.net; none\r\nFrom: a@{number}.example\r\n\r\nHi".encode())
    assert await faults(patient, capsys) == [] and "checked by mx.example.net" in patient.said


async def test_doctor_sends_the_real_requests_and_shows_why_one_is_refused(real):
    real.link_gmail()
    real.model.otherwise = say("Hi.")
    await real.finish("doctor")
    assert {"mail_search", "open_items"} <= {tool["name"] for tool in real.model.requests[-1]["tools"]}
    assert "sealed" in real.model.small_requests[-1]["output_config"]["format"]["schema"]["properties"]

    real.model.error(400, "invalid_request_error", "This organization has been disabled.", times=2)
    real.token_file.write_text("")
    code, output, _ = await real.finish("doctor")
    assert (
        code == 1 and output.count("organization has been disabled") == 2 and "google-token.json is damaged" in output
    )
