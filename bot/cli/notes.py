"""`secretary notes import` and `export`. They take no lock, so they work beside a running bot."""

import sqlite3
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from bot.redaction import Redactor
from bot.settings import load_settings
from bot.workspace import Workspace, prepare
from tools.core.errors import StartError
from tools.core.storage.db import open_database
from tools.core.text.i18n import deferred, ntr, tr
from tools.core.time.clock import Clock
from tools.notes.api import Report, export_folder, import_folder


@dataclass(frozen=True)
class _Wording:
    failed: str
    failures: str
    nothing: str
    stopped: str


_IMPORT = _Wording(
    failed=deferred("{name}: Not imported. {reason}"),
    failures=deferred("{n:,} not imported"),
    nothing=deferred("There are no notes to import."),
    stopped=deferred("The import stopped: {error}. Run it again, and it takes up the rest."),
)
_EXPORT = _Wording(
    failed=deferred("{name}: Not exported. {reason}"),
    failures=deferred("{n:,} not exported"),
    nothing=deferred("There are no notes to export."),
    stopped=deferred("The export stopped: {error}. Run it again, and it takes up the rest."),
)
_OUTCOMES = {
    "added": deferred("{n:,} added"),
    "kept": deferred("{n:,} kept"),
    "replaced": deferred("{n:,} replaced"),
    "unchanged": deferred("{n:,} unchanged"),
    "updated": deferred("{n:,} updated"),
    "written": deferred("{n:,} written"),
}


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
        wording = _IMPORT if importing else _EXPORT
        raise StartError(tr(wording.stopped, error=error)) from None
    _print(report, direction)
    return not report.faults


def _print(report: Report, direction: str) -> None:
    for name, reason in sorted(report.remarks):
        print(f"{_printable(name)}: {reason}")
    if report.attachments:
        print(_left_out(report.attachments))
    sys.stdout.flush()
    wording = _IMPORT if direction == "import" else _EXPORT
    for name, reason in sorted(report.faults):
        print(tr(wording.failed, name=_printable(name), reason=reason), file=sys.stderr)
    counts = _counted(report.counts)
    if report.faults:
        counts.append(tr(wording.failures, n=len(report.faults)))
    if counts:
        print(tr("Notes: {counts}.", counts=", ".join(counts)))
    else:
        print(tr(wording.nothing))
    if report.kept_files:
        print(tr("Their files: {counts}.", counts=", ".join(_counted(report.kept_files))))


def _counted(outcomes: Counter[str]) -> list[str]:
    return [tr(_OUTCOMES[outcome], n=number) for outcome, number in sorted(outcomes.items())]


def _left_out(attachments: Counter[str]) -> str:
    kinds = [f"{number} {_printable(ending)}" for ending, number in attachments.most_common(8)]
    if len(attachments) > 8:
        kinds.append("…")
    return ntr(
        "Not Markdown, so left out: {n} file ({kinds}).",
        "Not Markdown, so left out: {n} files ({kinds}).",
        attachments.total(),
        kinds=", ".join(kinds),
    )


def _printable(name: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in name)
