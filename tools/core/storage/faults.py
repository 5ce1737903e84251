"""What can be wrong with the database file itself, as against one query."""

import asyncio
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from pathlib import Path

from tools.core.errors import StartError


class StorageFault(Enum):
    DAMAGED = auto()
    # Most often the disk is full.
    UNWRITABLE = auto()


class StorageUnusable(StartError):
    def __init__(self, fault: StorageFault, reason: object) -> None:
        super().__init__(f"The database in WORKSPACE_DIR cannot be used: {reason}.")
        self.fault = fault


def fault_of(error: BaseException | None) -> StorageFault | None:
    if not isinstance(error, sqlite3.DatabaseError):
        return None
    code = getattr(error, "sqlite_errorcode", 0)
    if code == sqlite3.SQLITE_IOERR_SHORT_READ or code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return StorageFault.DAMAGED
    if code & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return StorageFault.UNWRITABLE
    return None


def unusable(error: sqlite3.DatabaseError) -> StartError:
    fault = fault_of(error)
    if str(error).startswith("no such table"):
        fault = StorageFault.DAMAGED
    if fault:
        return StorageUnusable(fault, error)
    return StartError(f"The database in WORKSPACE_DIR cannot be used: {error}.")


def is_emptied(database: Path) -> bool:
    """SQLite would take an empty file for a new database, and delete the log beside it."""
    return database.exists() and database.stat().st_size == 0


class FaultLog:
    """The faults that queries have met, whoever caught the error."""

    def __init__(self) -> None:
        self.seen: set[StorageFault] = set()
        self.changed = asyncio.Event()

    def note(self, fault: StorageFault) -> None:
        self.seen.add(fault)
        self.changed.set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if fault := fault_of(error):
                self.note(fault)
            raise
