"""`secretary service`, with fake service managers in a temporary home."""

import asyncio
import shutil
import subprocess
from pathlib import Path

import pytest

from bot.cli import service
from bot.cli.service_managers import Systemd
from bot.settings import env_file, save
from bot.workspace import Workspace, claim, is_claimed
from tests.fakes.service_manager import FakeSystem
from tools.core.errors import StartError

ODD_NAME = "Ann O'Neil's \"100%\" $HOME ü"
ANALYZE = shutil.which("systemd-analyze")


@pytest.fixture
def system(request, real, monkeypatch):
    fake = FakeSystem(real.folder, getattr(request, "param", "systemctl"), "loginctl")
    for name, value in (fake.environment | {"PYTHONPATH": str(Path(__file__).parents[3])}).items():
        monkeypatch.setenv(name, value)
    (real.folder / ODD_NAME / "tools").mkdir(parents=True)
    (real.folder / ODD_NAME / "tools/__init__.py").touch()
    monkeypatch.chdir(real.folder / ODD_NAME)
    save(real.settings)
    yield fake
    fake.end()


@pytest.mark.parametrize("system", ["systemctl", "launchctl"], indirect=True)
async def test_service_runs_the_bot_of_this_folder_and_is_restarted_and_removed(real, system, monkeypatch, capsys):
    monkeypatch.setattr(service, "TIME_TO_FAIL", 0)
    await asyncio.to_thread(service.install)
    real.telegram.message("/todo milk")
    await real.hear("milk")

    monkeypatch.setenv("DAILY_BUDGET_USD", "7")
    system.answer("loginctl", 1)
    await asyncio.to_thread(service.install)
    real.telegram.message("/settings")
    await real.hear("$7")
    assert env_file()["DAILY_BUDGET_USD"] == "7"
    [file] = system.files
    assert "dummy" not in file.read_text() and file.stat().st_mode & 0o777 == 0o600
    assert ("sudo loginctl enable-linger" in capsys.readouterr().out) == (file.suffix == ".service")

    await asyncio.to_thread(service.remove)
    assert not system.files and not is_claimed(Workspace(real.workspace))


async def test_no_service_is_made_beside_a_running_secretary(real, system):
    with claim(real.workspace), pytest.raises(StartError, match="running already"):
        service.install()
    assert not system.files


@pytest.mark.parametrize(("code", "said"), [(1, "Failed to connect to bus"), (0, "did not start.*journalctl")])
async def test_service_that_does_not_come_up_is_said_and_taken_away(system, monkeypatch, code, said):
    monkeypatch.setattr(service, "TIME_TO_START", 0)
    system.answer("systemctl", code, "Failed to connect to bus")
    with pytest.raises(StartError, match=said):
        service.install()
    assert not system.files


async def test_service_that_stops_again_at_once_is_not_called_running(system, monkeypatch):
    monkeypatch.setattr(service, "TIME_TO_FAIL", 60)
    save({"TELEGRAM_BOT_TOKEN": "1:revoked"})
    with pytest.raises(StartError, match="did not start"):
        await asyncio.to_thread(service.install)


async def test_service_of_another_folder_is_left_alone(system):
    unit = Systemd()
    unit.file.parent.mkdir(parents=True)
    unit.file.write_bytes(theirs := unit.definition(Path.cwd() / "other", ["secretary"], {}))
    with pytest.raises(StartError, match="another folder"):
        service.install()
    assert unit.file.read_bytes() == theirs


async def test_service_never_runs_on_other_settings_than_the_terminal_has(system, monkeypatch):
    monkeypatch.setenv("WORKSPACE_DIR", "elsewhere")
    with pytest.raises(StartError, match="other values for: WORKSPACE_DIR"):
        service.install()


@pytest.mark.skipif(not ANALYZE, reason="systemd-analyze is not installed")
def test_systemd_finds_nothing_wrong_with_the_user_unit(tmp_path):
    unit = tmp_path / Systemd.UNIT
    folder = tmp_path / ODD_NAME
    unit.write_bytes(Systemd().definition(folder, [f"{folder}/python", "-m", "bot"], {"PATH": f"{folder}\\"}))
    checked = subprocess.run([ANALYZE, "verify", unit], capture_output=True, text=True, check=False)
    assert checked.returncode == 0 and unit.name not in checked.stderr
