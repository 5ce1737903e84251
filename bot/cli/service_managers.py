"""systemd and launchd, each as far as one service of the present user needs it."""

import getpass
import os
import plistlib
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from tools.core.errors import StartError
from tools.core.text.clean import one_line
from tools.core.text.i18n import tr

PATIENCE = 30


class Manager(Protocol):
    file: Path
    log_command: str

    def definition(self, folder: Path, command: Sequence[str], environment: Mapping[str, str]) -> bytes: ...

    def runs_in(self, folder: Path) -> bool:
        """Whether the file, which exists, is for that folder."""

    def start(self) -> None:
        """Now, and whenever the user's services start."""

    def stop(self) -> None:
        """Also for later logins. A service that is not there counts as stopped."""

    def outlast_logout(self) -> str:
        """Arranges that if it can, and says how long the service runs."""


def system_manager() -> Manager | None:
    if shutil.which("launchctl"):
        return Launchd()
    if shutil.which("systemctl"):
        return Systemd()
    return None


def _fault_of(*command: str) -> str | None:
    try:
        done = subprocess.run(command, capture_output=True, errors="replace", timeout=PATIENCE, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if done.returncode:
        return one_line(done.stderr, 300) or str(done.returncode)
    return None


def _require(*command: str) -> None:
    if fault := _fault_of(*command):
        raise StartError(tr("“{command}” failed: {error}", command=shlex.join(command), error=fault))


class Systemd:
    UNIT = "secretary.service"
    log_command = "journalctl --user -u secretary"

    def __init__(self) -> None:
        self.file = Path.home() / ".config/systemd/user" / self.UNIT

    def definition(self, folder: Path, command: Sequence[str], environment: Mapping[str, str]) -> bytes:
        # systemd allows no quote in the program's own path, but does in an argument.
        arguments = " ".join(_quoted(each.replace("$", "$$")) for each in command)
        lines = [
            "[Unit]",
            "Description=secretary, a personal secretary in Telegram",
            "StartLimitIntervalSec=0",
            "",
            "[Service]",
            _working_directory(folder),
            f"ExecStart=/usr/bin/env {arguments}",
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in environment.items()),
            "Restart=always",
            "RestartSec=10",
            "TimeoutStopSec=10",
            "",
            "[Install]",
            "WantedBy=default.target",
            "",
        ]
        return os.fsencode("\n".join(lines))

    def runs_in(self, folder: Path) -> bool:
        return os.fsencode(_working_directory(folder)) in self.file.read_bytes().splitlines()

    def start(self) -> None:
        _require("systemctl", "--user", "daemon-reload")
        _require("systemctl", "--user", "enable", "--now", self.UNIT)

    def stop(self) -> None:
        _fault_of("systemctl", "--user", "disable", "--now", self.UNIT)

    def outlast_logout(self) -> str:
        if _fault_of("loginctl", "--no-ask-password", "enable-linger") is None:
            return tr("I start with this computer, and keep running when you log out.")
        command = shlex.join(["sudo", "loginctl", "enable-linger", getpass.getuser()])
        return tr("I run only while you are logged in. To change that, run: {command}", command=command)


def _working_directory(folder: Path) -> str:
    """It takes no quotes. The last slash keeps a space or a backslash from ending the line."""
    return f"WorkingDirectory={folder}/".replace("%", "%%")


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("%", "%%")
    return f'"{escaped}"'


class Launchd:
    LABEL = "local.secretary"
    log_command = "tail ~/Library/Logs/secretary.log"

    def __init__(self) -> None:
        self.file = Path.home() / "Library/LaunchAgents" / f"{self.LABEL}.plist"
        self._domain = f"gui/{os.getuid()}"

    def definition(self, folder: Path, command: Sequence[str], environment: Mapping[str, str]) -> bytes:
        return plistlib.dumps(
            {
                "Label": self.LABEL,
                "ProgramArguments": list(command),
                "WorkingDirectory": str(folder),
                "EnvironmentVariables": dict(environment),
                "KeepAlive": True,
                "StandardErrorPath": str(Path.home() / "Library/Logs/secretary.log"),
            }
        )

    def runs_in(self, folder: Path) -> bool:
        return bool(plistlib.loads(self.file.read_bytes()).get("WorkingDirectory") == str(folder))

    def start(self) -> None:
        _require("launchctl", "bootstrap", self._domain, str(self.file))

    def stop(self) -> None:
        _fault_of("launchctl", "bootout", f"{self._domain}/{self.LABEL}")

    def outlast_logout(self) -> str:
        return tr("I start whenever you log in, and stop when you log out.")
