"""`secretary restore`."""

import shutil
import sqlite3
import zipfile
from contextlib import closing
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from bot import upkeep
from bot.backup import DATABASE, failing_as, is_backup, verify
from bot.door.tokens import revoke_all_in
from bot.workspace import Workspace, claim
from tools.core.errors import StartError
from tools.core.storage.db import open_database
from tools.core.time.clock import Clock

_SQLITE = b"SQLite format 3\0"


async def restore(root: Path, file: Path, clock: Clock, *, overwrite: bool) -> str:
    """Nothing in the workspace is touched until all of the backup is unpacked and verified beside it."""
    with (
        claim(root) as workspace,
        failing_as("Nothing was restored from {file}: {error}.", file),
        TemporaryDirectory(dir=workspace.private) as folder,
    ):
        staged = Path(folder)
        names = _unpack(file, staged)
        verify(staged / DATABASE)
        async with open_database(staged / DATABASE, clock) as db, db.write() as tx:
            await upkeep.note_restore(tx)
        # A log that was left beside the old database would be replayed into the new one.
        live = [workspace.root / name for name in (*names, f"{DATABASE}-wal", f"{DATABASE}-shm")]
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
        (staged / DATABASE).parent.mkdir()
        shutil.copyfile(file, staged / DATABASE)
        # After a crash, the newest changes are only in the log beside it.
        if (log := file.with_name(f"{file.name}-wal")).exists():
            shutil.copyfile(log, staged / f"{DATABASE}-wal")
        names = [DATABASE]
    elif is_backup(file):
        with zipfile.ZipFile(file) as archive:
            archive.extractall(staged)
            names = list(dict.fromkeys(archive.namelist()))
    else:
        raise StartError(f"{file} is not a whole backup of a secretary.")
    for name in names:
        (staged / name).chmod(0o600)
    with closing(sqlite3.connect(staged / DATABASE)) as db:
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
