"""Running it as a service, and the commands that look after one."""

import asyncio
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fakes.anthropic import say

UNIT = Path(__file__).parents[2] / "scripts" / "deploy" / "secretary.service"


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd-analyze is not installed")
def test_systemd_finds_nothing_wrong_with_the_unit(tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/opt/secretary/bin/secretary", sys.executable))
    checked = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True, check=False)
    # A setting that it does not know is only a warning.
    assert checked.returncode == 0 and unit.name not in checked.stderr


async def test_backup_beside_a_busy_bot_is_whole_and_restores_elsewhere(real):
    real.model.otherwise = say("Hi")
    await real.start()
    assert (await real.finish("token", "create", "laptop", "--scope", "mail:read"))[0] == 0
    copying, typed = asyncio.create_task(real.finish("backup", "copy.zip")), 0
    while not copying.done():
        real.telegram.message(f"/todo errand {(typed := typed + 1)}.")
        await real.hear(f"errand {typed}.")
    assert copying.result()[0] == 0 and "verified" in copying.result()[1]
    code, output, _ = await real.finish("doctor")
    assert code == 0 and "is running" in output
    assert "already running" in (await real.finish("restore", "copy.zip", "--overwrite"))[2]
    real.workspace = real.folder / "elsewhere"
    real.settings["WORKSPACE_DIR"] = str(real.workspace)
    assert (await real.finish("restore", "copy.zip"))[0] == 0
    tasks = [text for (text,) in real.sql("SELECT text FROM reminders")]
    assert tasks and tasks == [f"errand {n + 1}." for n in range(len(tasks))]
    assert real.sql("SELECT count(*) FROM outbox WHERE body LIKE '%Task added%'") == [(len(tasks),)]
    assert real.sql("SELECT revoked FROM door_tokens") == [(1,)]
