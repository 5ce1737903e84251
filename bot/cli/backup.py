"""`secretary backup` and `restore`. A backup is a zip of the workspace, under the names that its files have there."""

import os
import re
import shutil
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from bot import upkeep
from bot.door.tokens import revoke_all_in
from bot.workspace import Workspace, claim
from tools.core.errors import StartError
from tools.core.storage.db import open_database
from tools.core.time.clock import Clock

_DATABASE = ".secretary/secretary.db"
_NAMES = re.compile(
    r"\.secretary/(?:secretary\.db|(?:google|gmail)-token\.json)|INSTRUCTIONS\.md|calendar/[^/\0]+\.(?i:ics)"
)
_SQLITE = b"SQLite format 3\0"


@contextmanager
def _failing_as(sentence: str) -> Iterator[None]:
    try:
        yield
    # The last two are how zipfile meets a password, an unknown method or a damaged name.
    except (OSError, EOFError, sqlite3.Error, zipfile.BadZipFile, zlib.error, RuntimeError, UnicodeError) as error:
        raise StartError(f"{sentence}: {getattr(error, 'strerror', None) or error}.") from None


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


def _verify(database: Path) -> None:
    with read_only(database) as db:
        if damage := damage_in(db):
            raise sqlite3.DatabaseError(f"the database is damaged ({damage})")


def _is_backup(file: Path) -> bool:
    if not zipfile.is_zipfile(file):
        return False
    with zipfile.ZipFile(file) as archive:
        return _DATABASE in archive.namelist() and all(map(_NAMES.fullmatch, archive.namelist()))


def _require_replaceable(file: Path, identity: bytes) -> None:
    """With backup typed for restore, or in the wrong folder, an empty workspace would replace the only good copy."""
    if not file.exists() or (file.is_file() and file.stat().st_size == 0):
        return
    if not (file.is_file() and _is_backup(file)):
        raise StartError(f"{file} exists and is no backup, so I will not replace it. Name a new file.")
    with zipfile.ZipFile(file) as archive:
        if archive.comment not in (b"", identity):
            raise StartError(f"{file} is another workspace's backup, so I will not replace it. Name a new file.")


def _own_files(workspace: Workspace, *, tokens: bool) -> Iterator[tuple[Path, str]]:
    secrets = (workspace.calendar_token, workspace.mail_token) if tokens else ()
    for path in (workspace.instructions, *sorted(workspace.calendar.glob("*")), *secrets):
        if path.is_file() and _NAMES.fullmatch(name := path.relative_to(workspace.root).as_posix()):
            yield path, name


def backup(root: Path, file: Path, *, tokens: bool) -> str:
    """It takes no lock: SQLite's own backup gives one consistent state while the bot writes on."""
    workspace = Workspace(root)
    with _failing_as(f"No backup was made at {file}"):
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
            _verify(copy)
            draft.touch(mode=0o600)
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
                archive.comment = identity
                for path, name in ((copy, _DATABASE), *_own_files(workspace, tokens=tokens)):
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


async def restore(root: Path, file: Path, clock: Clock, *, overwrite: bool) -> str:
    """Nothing in the workspace is touched until all of the backup is unpacked and verified beside it."""
    with (
        claim(root) as workspace,
        _failing_as(f"Nothing was restored from {file}"),
        TemporaryDirectory(dir=workspace.private) as folder,
    ):
        staged = Path(folder)
        names = _unpack(file, staged)
        _verify(staged / _DATABASE)
        async with open_database(staged / _DATABASE, clock) as db, db.write() as tx:
            await upkeep.note_restore(tx)
        # A log that was left beside the old database would be replayed into the new one.
        live = [workspace.root / name for name in (*names, f"{_DATABASE}-wal", f"{_DATABASE}-shm")]
        in_use = [path for path in live if path.exists() and path.stat().st_size]
        if in_use and not overwrite:
            raise StartError(f"WORKSPACE_DIR ({root}) has data. With --overwrite I set that aside and restore.")
        aside = _set_aside(workspace, in_use, clock.now())
        for name in names:
            shutil.move(staged / name, workspace.root / name)
    kept = f" What was there is in {aside}." if in_use else ""
    return f"Restored {root} from {file}. Unfinished actions need a new tap, and the next start shows them.{kept}"


def _unpack(file: Path, staged: Path) -> list[str]:
    with file.open("rb") as opened:
        is_database = opened.read(len(_SQLITE)) == _SQLITE
    if is_database:
        (staged / _DATABASE).parent.mkdir()
        shutil.copyfile(file, staged / _DATABASE)
        # After a crash, the newest changes are only in the log beside it.
        if (log := file.with_name(f"{file.name}-wal")).exists():
            shutil.copyfile(log, staged / f"{_DATABASE}-wal")
        names = [_DATABASE]
    elif _is_backup(file):
        with zipfile.ZipFile(file) as archive:
            archive.extractall(staged)
            names = list(dict.fromkeys(archive.namelist()))
    else:
        raise StartError(f"{file} is not a whole backup of a secretary.")
    for name in names:
        (staged / name).chmod(0o600)
    with closing(sqlite3.connect(staged / _DATABASE)) as db:
        if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'proposals'").fetchone():
            raise StartError(f"{file} holds another program's database.")
        if is_database:
            revoke_all_in(db)
    return names


def _set_aside(workspace: Workspace, paths: list[Path], now: datetime) -> Path:
    aside = workspace.private / f"before-restore-{now:%Y%m%d-%H%M%S-%f}"
    for path in paths:
        aside.mkdir(mode=0o700, exist_ok=True)
        shutil.move(path, aside / path.name)
    return aside
