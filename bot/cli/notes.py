"""`secretary notes import` and `export`. They take no lock, so they work beside a running bot."""

import sqlite3
import sys
from pathlib import Path

from bot.redaction import Redactor
from bot.settings import load_settings
from bot.workspace import Workspace, prepare
from tools.core.errors import StartError
from tools.core.storage.db import open_database
from tools.core.text.clean import count
from tools.core.time.clock import Clock
from tools.notes.api import Report, export_folder, import_folder


async def transfer(root: Path, clock: Clock, direction: str, folder: Path, *, overwrite: bool) -> bool:
    """Return whether every file made it."""
    importing, folder = direction == "import", folder.expanduser()
    try:
        if not folder.is_dir() and (importing or folder.exists()):
            raise StartError(f"{folder} is not a folder.")
        if not importing:
            if not Workspace(root).database.exists():
                raise StartError(f"WORKSPACE_DIR ({root}) holds no database, so there is nothing to export.")
            folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StartError(f"{folder} cannot be used: {error.strerror}.") from None
    try:
        async with open_database(prepare(root).database, clock) as db:
            if importing:
                report = await import_folder(db, folder, overwrite=overwrite, redact=Redactor(load_settings().secrets))
            else:
                report = await export_folder(db, folder, overwrite=overwrite)
    except sqlite3.OperationalError as error:
        raise StartError(f"The {direction} stopped: {error}. Run it again, and it takes up the rest.") from None
    _print(report, direction)
    return not report.faults


def _print(report: Report, direction: str) -> None:
    for name, reason in sorted(report.remarks):
        print(f"{_printable(name)}: {reason}")
    if report.attachments:
        kinds = ", ".join(f"{number} {_printable(ending)}" for ending, number in report.attachments.most_common(8))
        more = ", …" if len(report.attachments) > 8 else ""
        print(f"Not Markdown, so left out: {count(report.attachments.total(), 'file')} ({kinds}{more}).")
    sys.stdout.flush()
    for name, reason in sorted(report.faults):
        print(f"{_printable(name)}: Not {direction}ed. {reason}", file=sys.stderr)
    counts = [f"{number:,} {outcome}" for outcome, number in sorted(report.counts.items())]
    counts += [f"{len(report.faults):,} not {direction}ed"] if report.faults else []
    print(f"Notes: {', '.join(counts)}." if counts else f"There are no notes to {direction}.")


def _printable(name: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in name)
