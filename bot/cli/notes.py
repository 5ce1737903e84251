"""`secretary notes import` and `export`. They take no lock, so they work beside a running bot."""

import sqlite3
import sys
from collections import Counter
from pathlib import Path

from bot.redaction import Redactor
from bot.settings import load_settings
from bot.workspace import Workspace, prepare
from tools.core.errors import StartError
from tools.core.storage.db import open_database
from tools.core.time.clock import Clock
from tools.notes.api import Report, export_folder, import_folder


async def transfer(root: Path, clock: Clock, direction: str, folder: Path, *, overwrite: bool) -> bool:
    """Return whether every file made it."""
    importing = direction == "import"
    folder = folder.expanduser()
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
        print(_left_out(report.attachments))
    sys.stdout.flush()
    for name, reason in sorted(report.faults):
        print(f"{_printable(name)}: Not {direction}ed. {reason}", file=sys.stderr)
    counts = _counted(report.counts)
    if report.faults:
        counts.append(f"{len(report.faults):,} not {direction}ed")
    if counts:
        print(f"Notes: {', '.join(counts)}.")
    else:
        print(f"There are no notes to {direction}.")
    if report.kept_files:
        print(f"Their files: {', '.join(_counted(report.kept_files))}.")


def _counted(outcomes: Counter[str]) -> list[str]:
    return [f"{number:,} {outcome}" for outcome, number in sorted(outcomes.items())]


def _left_out(attachments: Counter[str]) -> str:
    kinds = [f"{number} {_printable(ending)}" for ending, number in attachments.most_common(8)]
    if len(attachments) > 8:
        kinds.append("…")
    files = "file" if attachments.total() == 1 else "files"
    return f"Not Markdown, so left out: {attachments.total()} {files} ({', '.join(kinds)})."


def _printable(name: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in name)
