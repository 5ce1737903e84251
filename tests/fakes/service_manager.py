"""systemctl, loginctl and launchctl in a home of their own. They really start what a service's file says."""

import os
import plistlib
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path


class FakeSystem:
    def __init__(self, folder, *programs):
        self.home = folder / "home"
        self._programs = folder / "programs"
        self.environment = {"HOME": str(self.home), "PATH": str(self._programs)}
        self.home.mkdir()
        self._programs.mkdir()
        for name in programs:
            self._write(name, f'exec {shlex.join([sys.executable, "-I", __file__, name])} "$@"')

    def _write(self, name, script):
        (self._programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (self._programs / name).chmod(0o700)

    def answer(self, name, code, error=""):
        """From now on that program does nothing else."""
        self._write(name, f"echo {shlex.quote(error)} >&2; exit {code}")

    @property
    def files(self):
        return [*self.home.glob(".config/systemd/user/*"), *self.home.glob("Library/LaunchAgents/*")]

    def end(self):
        _stop(self.home)


def _stop(home):
    with suppress(FileNotFoundError, ProcessLookupError):
        pid = int((home / "pid").read_text())
        (home / "pid").unlink()
        os.kill(pid, signal.SIGTERM)


def _start(home, command, folder, environment):
    with (home / "log").open("ab") as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        process = subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True, **streams)
    (home / "pid").write_text(str(process.pid))


def _start_unit(home, name):
    text = (home / ".config/systemd/user" / name).read_text().replace("%%", "%")
    lines = [line.split("=", 1) for line in text.splitlines() if "=" in line]
    environment = dict(shlex.split(value)[0].split("=", 1) for key, value in lines if key == "Environment")
    unit = dict(lines)
    _start(home, shlex.split(unit["ExecStart"].replace("$$", "$")), unit["WorkingDirectory"], environment)


def _main(home):
    match sys.argv[1:]:
        case ["systemctl", "--user", "enable", "--now", name]:
            _start_unit(home, name)
        case ["launchctl", "bootstrap", _, file]:
            job = plistlib.loads(Path(file).read_bytes())
            _start(home, job["ProgramArguments"], job["WorkingDirectory"], job["EnvironmentVariables"])
        case ["systemctl", "--user", "disable", "--now", _] | ["launchctl", "bootout", _]:
            _stop(home)
        case ["systemctl", "--user", "daemon-reload"] | ["loginctl", "--no-ask-password", "enable-linger"]:
            pass
        case _:
            sys.exit("unknown command")


if __name__ == "__main__":
    _main(Path.home())
