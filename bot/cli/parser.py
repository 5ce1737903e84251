"""The command line. Set-up and the doctor speak the system's language; programs may read the rest, so it is English."""

import argparse
import asyncio
import io
import logging
import os
import sqlite3
import sys
from importlib.util import find_spec

from bot.redaction import Redactor, log_to_stderr
from bot.settings import ENV_FILE, Settings, expanded, load_door_client, load_settings, system_language
from tools.core.errors import StartError
from tools.core.storage.faults import unusable
from tools.core.text.catalogues import ENGLISH
from tools.core.text.i18n import begin_speaking
from tools.core.time.clock import SystemClock


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="secretary",
        description="A personal secretary in Telegram. With no command: run, after setup on a first start.",
    )
    parser.set_defaults(run=_serve)
    commands = parser.add_subparsers(dest="command")
    for name, does, run, add_arguments in (
        ("run", "run the Telegram bot until SIGTERM or Ctrl-C", _serve, None),
        ("setup", "ask for what is missing, check it, and write .env", _setup, _add_setup),
        ("service", "keep the bot running in the background, with systemd or launchd", _service, _add_service),
        ("chat", "talk to the secretary in this terminal", _serve, None),
        ("doctor", "check the settings, the workspace and every connection", _doctor, None),
        ("backup", "write a verified backup, also beside a running bot", _backup, _add_backup),
        ("restore", "bring a backup back", _restore, _add_restore),
        ("notes", "bring Markdown files in, or write them out", _notes, _add_notes),
        ("token", "make, list and revoke tokens for your other agents", _token, _add_token),
        ("mcp", "an MCP server on stdio that calls the door at DOOR_URL with DOOR_TOKEN", _mcp, None),
    ):
        command = commands.add_parser(name, help=does)
        command.set_defaults(run=run)
        if add_arguments:
            add_arguments(command)
    arguments = parser.parse_args()
    os.umask(0o077)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal that lacks a character still gets the message.
    try:
        return arguments.run(arguments) or 0
    except StartError as error:
        print(f"secretary: {error}", file=sys.stderr)
        return 1
    except sqlite3.DatabaseError as error:
        print(f"secretary: {unusable(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _doctor(_: argparse.Namespace) -> int:
    from bot.cli.doctor import examine

    # A script may look for "FAULT".
    if sys.stdout.isatty():
        begin_speaking(system_language())
    settings = load_settings()
    log_to_stderr(Redactor(settings.secrets), logging.ERROR)
    if asyncio.run(examine(settings, SystemClock())):
        return 0
    return 1


def _add_backup(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=expanded)
    parser.add_argument("--tokens", action="store_true", help="also the Google and door tokens")


def _backup(arguments: argparse.Namespace) -> None:
    from bot.backup import backup

    print(backup(load_settings().workspace_dir, arguments.file, tokens=arguments.tokens))


def _add_restore(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=expanded)
    parser.add_argument("--overwrite", action="store_true", help="set the workspace's present data aside")


def _restore(arguments: argparse.Namespace) -> None:
    from bot.cli.restore import restore

    root = load_settings().workspace_dir
    print(asyncio.run(restore(root, arguments.file, SystemClock(), overwrite=arguments.overwrite)))


def _add_notes(parser: argparse.ArgumentParser) -> None:
    directions = parser.add_subparsers(dest="direction", required=True)
    for name, does, overwrites in (
        ("import", "take in a folder of Markdown files; safe to repeat", "notes that were changed here"),
        ("export", "write every note into a folder as a Markdown file", "files that differ from their notes"),
    ):
        direction = directions.add_parser(name, help=does)
        direction.add_argument("folder", metavar="DIR", type=expanded)
        direction.add_argument("--overwrite", action="store_true", help=f"also replace {overwrites}")


def _notes(arguments: argparse.Namespace) -> int:
    from bot.cli.notes import transfer

    root = load_settings().workspace_dir
    work = transfer(root, SystemClock(), arguments.direction, arguments.folder, overwrite=arguments.overwrite)
    return 0 if asyncio.run(work) else 1


def _add_token(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    create = actions.add_parser("create", help="make a token and print it, once")
    create.add_argument("name", metavar="NAME", help="its cards show this")
    scopes = "documents, calendar, reminders or mail, with :read or :write, or notify; repeatable"
    create.add_argument("--scope", action="append", required=True, help=scopes)
    create.add_argument("--calendar", action="append", default=[], help="only this one; repeatable (default: today's)")
    create.add_argument(
        "--mailbox", action="append", default=[], help="only this address; repeatable (default: today's)"
    )
    create.add_argument("--event-details", action="store_true", help="also places, descriptions, guests and links")
    create.add_argument("--prefix", metavar="FOLDER", help="only the notes in this folder")
    create.add_argument("--days", type=int, default=90, help="until it expires (default: 90)")
    actions.add_parser("list", help="show what each token may do")
    actions.add_parser("revoke", help="end a token and its open cards").add_argument("name", metavar="NAME")


def _token(arguments: argparse.Namespace) -> None:
    from bot.cli.tokens import manage

    asyncio.run(manage(load_settings(), SystemClock(), arguments))


def _mcp(_: argparse.Namespace) -> None:
    url, token = load_door_client()
    if find_spec("mcp") is None:
        raise StartError("Install the secretary again with its mcp extra, as in: uv tool install '.[mcp]'")
    from bot.door.bridge import serve

    log_to_stderr(Redactor([token]), logging.WARNING)
    asyncio.run(serve(url, token))


def _add_setup(command: argparse.ArgumentParser) -> None:
    command.add_argument("--mailbox", action="store_true", help="add one more mailbox, by its app password")


def _setup(arguments: argparse.Namespace) -> None:
    from bot.cli.setup import add_mailbox, run_setup

    begin_speaking(system_language())
    log_to_stderr(Redactor(load_settings().secrets), logging.ERROR)
    if arguments.mailbox:
        add_mailbox()
    else:
        run_setup()


def _add_service(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("install", help="start it now and from now on, for this folder; also restarts it")
    actions.add_parser("remove", help="stop it, and keep all settings and data")


def _service(arguments: argparse.Namespace) -> None:
    from bot.cli import service

    if arguments.action == "install":
        service.install()
    else:
        service.remove()


def _serve(arguments: argparse.Namespace) -> None:
    command = arguments.command
    settings = load_settings()
    guided = command is None and sys.stdin is not None and sys.stdin.isatty()
    if guided and _is_first_start(settings):
        from bot.cli.setup import run_setup

        log_to_stderr(Redactor(settings.secrets), logging.ERROR)
        begin_speaking(system_language())
        if run_setup(then_runs=True):
            return
        begin_speaking(ENGLISH)
        settings = load_settings()
    from bot.app import serve

    in_terminal = command == "chat" or (guided and settings.telegram_bot_token is None)
    log_to_stderr(Redactor(settings.secrets), logging.ERROR if in_terminal else logging.INFO)
    asyncio.run(serve(settings, SystemClock(), in_terminal=in_terminal))


def _is_first_start(settings: Settings) -> bool:
    """Set-up always writes TIMEZONE, so an owner who skipped the bot token is not asked at every start."""
    if settings.telegram_bot_token:
        return settings.telegram_owner_id is None
    return not (ENV_FILE.exists() and settings.timezone)
