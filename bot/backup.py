"""A backup: a zip of the workspace, under the names that its files have there."""

import os
import re
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bot import upkeep
from bot.door.tokens import revoke_all_in
from bot.workspace import Workspace
from tools.core.errors import StartError
from tools.core.text.i18n import deferred, tr

DATABASE = ".secretary/secretary.db"
_NAMES = re.compile(
    r"\.secretary/(?:secretary\.db|(?:google|gmail)-token(?:-[0-9]+)?\.json)|INSTRUCTIONS\.md|calendar/[^/\0]+\.(?i:ics)"
    r"|contacts/[^/\0]+\.(?i:vcf)"
)


@contextmanager
def failing_as(message: str, file: Path) -> Iterator[None]:
    """The message has a place for the file and one for the error."""
    try:
        yield
    # The last two are how zipfile meets a password, an unknown method or a damaged name.
    except (OSError, EOFError, sqlite3.Error, zipfile.BadZipFile, zlib.error, RuntimeError, UnicodeError) as error:
        raise StartError(tr(message, file=file, error=getattr(error, "strerror", None) or error)) from None


def read_only(database: Path) -> AbstractContextManager[sqlite3.Connection]:
    """The database may be in use."""
    return closing(sqlite3.connect(f"{database.resolve().as_uri()}?mode=ro", uri=True))


def damage_in(db: sqlite3.Connection) -> str | None:
    [(verdict,)] = db.execute("PRAGMA integrity_check(1)")
    if verdict != "ok":
        return " ".join(verdict.split())
    if db.execute("PRAGMA foreign_key_check").fetchone():
        return "rows refer to others that are missing"
    return None


def verify(database: Path) -> None:
    with read_only(database) as db:
        if damage := damage_in(db):
            raise sqlite3.DatabaseError(f"the database is damaged ({damage})")


def is_backup(file: Path) -> bool:
    if not zipfile.is_zipfile(file):
        return False
    with zipfile.ZipFile(file) as archive:
        return DATABASE in archive.namelist() and all(map(_NAMES.fullmatch, archive.namelist()))


def _require_replaceable(file: Path, identity: bytes) -> None:
    """With backup typed for restore, or in the wrong folder, an empty workspace would replace the only good copy."""
    if not file.exists() or (file.is_file() and file.stat().st_size == 0):
        return
    if not (file.is_file() and is_backup(file)):
        raise StartError(f"{file} exists and is no backup, so I will not replace it. Name a new file.")
    with zipfile.ZipFile(file) as archive:
        if archive.comment not in (b"", identity):
            raise StartError(f"{file} is another workspace's backup, so I will not replace it. Name a new file.")


def _own_files(workspace: Workspace, *, tokens: bool) -> Iterator[tuple[Path, str]]:
    secrets = []
    if tokens:
        secrets = [*workspace.token_files(workspace.calendar_token), *workspace.token_files(workspace.mail_token)]
    kept = sorted([*workspace.calendar.glob("*"), *workspace.contacts.glob("*")])
    for path in (workspace.instructions, *kept, *secrets):
        if path.is_file() and _NAMES.fullmatch(name := path.relative_to(workspace.root).as_posix()):
            yield path, name


def backup(root: Path, file: Path, *, tokens: bool) -> str:
    """It takes no lock: SQLite's own backup gives one consistent state while the bot writes on."""
    workspace = Workspace(root)
    with failing_as(deferred("No backup was made at {file}: {error}."), file):
        if not workspace.database.exists():
            raise StartError(f"WORKSPACE_DIR ({root}) holds no database, so there is nothing to back up.")
        with TemporaryDirectory(dir=file.parent, prefix=".backup-") as folder:
            copy = Path(folder) / "copy.db"
            draft = Path(folder) / "backup.zip"
            with closing(sqlite3.connect(workspace.database)) as live, closing(sqlite3.connect(copy)) as db:
                marked = live.execute("SELECT value FROM marks WHERE name = ?", [upkeep.IDENTITY]).fetchone()
                _require_replaceable(file, identity := marked[0].encode() if marked else b"")
                live.backup(db)
                db.execute("PRAGMA journal_mode=DELETE")
                if not tokens:
                    revoke_all_in(db)
            verify(copy)
            draft.touch(mode=0o600)
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
                archive.comment = identity
                for path, name in ((copy, DATABASE), *_own_files(workspace, tokens=tokens)):
                    archive.write(path, name)
            with draft.open("rb") as written, zipfile.ZipFile(written) as archive:
                os.fsync(written.fileno())
                if archive.testzip():
                    raise zipfile.BadZipFile("it does not read back as it was written")
            draft.replace(file)
        size = file.stat().st_size // 1000
    if tokens:
        held = "It holds your Google and door tokens."
    else:
        held = "It holds no tokens; --tokens adds them."
    return f"Backed up {root} to {file} ({size:,} kB), and verified. {held}"
