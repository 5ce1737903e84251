"""Set-up's last step: how the secretary starts, and keeps running."""

from bot.cli import service
from bot.cli.service_managers import system_manager
from bot.cli.setup.questions import agrees, is_terminal, say_failed
from bot.settings import load_settings
from bot.workspace import Workspace, is_claimed
from tools.core.errors import StartError
from tools.core.text.i18n import tr


def see_to_running(*, has_changed: bool, then_runs: bool) -> bool:
    """Returns whether a service runs the secretary."""
    settings = load_settings()
    if settings.telegram_bot_token is None:
        if not then_runs:
            print(tr("To chat in this terminal, run: {command}", command=service.command_line("chat")))
        return False
    if is_claimed(Workspace(settings.workspace_dir)):
        if has_changed:
            print(tr("I am running already, and read new answers only when I start again."))
            offer_restart()
        return service.is_installed()
    if not then_runs:
        print(tr("To start me, run this in the same folder: {command}", command=service.command_line("run")))
    print(tr("Closing the window stops me. No reminder rings while I am stopped, or while this computer sleeps."))
    if system_manager() is None:
        return False
    if is_terminal() and agrees(tr("Keep me running in the background, also after a restart?")) and _install():
        return True
    print(tr("To keep me running in the background: {command}", command=service.command_line("service", "install")))
    print()
    return False


def offer_restart() -> None:
    if is_terminal() and service.is_installed() and agrees(tr("Restart me now?")):
        _install()


def _install() -> bool:
    try:
        service.install()
    except StartError as error:
        say_failed(str(error))
        return False
    return True
