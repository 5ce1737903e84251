"""`secretary service`: runs the secretary of this folder in the background, as a service of the present user."""

import shutil
import sys
import time
from pathlib import Path

from bot.cli.service_managers import Manager, system_manager
from bot.settings import child_environment, env_file, load_settings, save, settings_in_environment
from bot.workspace import Workspace, is_claimed
from tools.core.errors import StartError
from tools.core.storage.files import write_private
from tools.core.text.i18n import tr

# In seconds.
TIME_TO_START = 30.0
TIME_TO_STOP = 10.0
# A start that fails, as on a refused token, holds the lock for a moment too.
TIME_TO_FAIL = 3.0


def command_line(*arguments: str) -> str:
    """As the owner has to type it. In a clone, `secretary` is usually not on the PATH."""
    program = "secretary"
    if not shutil.which(program) and Path("scripts/run").exists():
        program = "scripts/run"
    return " ".join([program, *arguments])


def is_installed() -> bool:
    """For this folder."""
    manager = system_manager()
    return manager is not None and manager.file.exists() and manager.runs_in(Path.cwd())


def install() -> None:
    """A service that is there already is written anew and restarted."""
    manager = _manager()
    settings = load_settings()
    workspace = Workspace(settings.workspace_dir)
    if not (settings.telegram_bot_token and settings.telegram_owner_id):
        raise StartError(
            tr("No bot is set up in this folder. Run this first: {command}", command=command_line("setup"))
        )
    if manager.file.exists() and not is_installed():
        raise StartError(
            tr(
                "{file} runs the secretary of another folder. To remove it, run: {command}",
                file=manager.file,
                command=command_line("service", "remove"),
            )
        )
    if not str(Path.cwd()).isprintable():
        raise StartError(tr("A service cannot run in a folder with a line break or the like in its name."))
    _copy_settings_to_env_file()
    if manager.file.exists():
        manager.stop()
        _wait_for(workspace, claimed=False, seconds=TIME_TO_STOP)
    if is_claimed(workspace):
        raise StartError(
            tr("I am running already, perhaps in another window. Stop me there with Ctrl-C, and try again.")
        )
    print(tr("Starting the service ..."), flush=True)
    _start(manager, workspace)
    print(tr("I am running in the background, so you can close this window."), manager.outlast_logout())
    print(tr("To read my log: {command}", command=manager.log_command))
    print(tr("To stop me: {command}", command=command_line("service", "remove")))


def remove() -> None:
    manager = _manager()
    if not manager.file.exists():
        print(tr("No service is installed."))
        return
    was_here = is_installed()
    manager.stop()
    manager.file.unlink()
    print(tr("The service is removed. Your settings and data stay."))
    if was_here and not _wait_for(Workspace(load_settings().workspace_dir), claimed=False, seconds=TIME_TO_STOP):
        raise StartError(tr("A secretary is still running in this folder, perhaps in another window."))


def _manager() -> Manager:
    manager = system_manager()
    if manager is None:
        raise StartError(tr("This system has neither systemd nor launchd. For other ways, see docs/operations.md."))
    return manager


def _copy_settings_to_env_file() -> None:
    """A service does not get this terminal's environment, and must not run on other settings than were checked."""
    saved = {name.upper(): value for name, value in env_file().items()}
    given = {name.upper(): value for name, value in settings_in_environment().items()}
    if differing := [name for name, value in given.items() if saved.get(name, value) != value]:
        raise StartError(
            tr(
                "A service reads only .env, and this terminal has other values for: {names}. Make them agree.",
                names=", ".join(differing),
            )
        )
    if missing := {name: value for name, value in given.items() if name not in saved}:
        save(missing)
        print(tr("A service reads only .env, so I copied these into it: {names}.", names=", ".join(missing)))


def _start(manager: Manager, workspace: Workspace) -> None:
    """A service that does not come up is taken away again, or it would retry unseen and fight the next start."""
    # With -P, a folder here that is called bot or tools is not taken for ours.
    command = [sys.executable, "-P", "-m", "bot", "run"]
    environment = {name: value for name, value in child_environment().items() if name != "TMPDIR"}
    try:
        manager.file.parent.mkdir(parents=True, exist_ok=True)
        # A proxy's address can hold a password.
        write_private(manager.file, manager.definition(Path.cwd(), command, environment))
    except OSError as error:
        raise StartError(tr("{file} cannot be written: {error}.", file=manager.file, error=error.strerror)) from None
    try:
        manager.start()
        has_started = _wait_for(workspace, claimed=True, seconds=TIME_TO_START)
        if not has_started or _wait_for(workspace, claimed=False, seconds=TIME_TO_FAIL):
            raise StartError(
                tr(
                    "The service did not start, so I removed it. To see why, run: {command}",
                    command=manager.log_command,
                )
            )
    except StartError:
        manager.stop()
        manager.file.unlink()
        raise


def _wait_for(workspace: Workspace, *, claimed: bool, seconds: float) -> bool:
    """A running secretary holds the workspace's lock."""
    end = time.monotonic() + seconds
    while is_claimed(workspace) != claimed:
        if time.monotonic() > end:
            return False
        time.sleep(0.25)
    return True
