"""The owner's folder, and the lock that keeps a second instance out of it."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tools.core.errors import StartError
from tools.google import token_file


@dataclass(frozen=True)
class Workspace:
    root: Path

    @property
    def private(self) -> Path:
        return self.root / ".secretary"

    @property
    def database(self) -> Path:
        return self.private / "secretary.db"

    @property
    def calendar_token(self) -> Path:
        return self.private / "google-token.json"

    @property
    def mail_token(self) -> Path:
        return self.private / "gmail-token.json"

    def token_files(self, first: Path) -> list[Path]:
        """Of all accounts of the service whose first is one of those two. That one need not exist."""
        return [token_file.numbered(first, number) for number in token_file.numbers_beside(first)]

    @property
    def downloads(self) -> Path:
        return self.root / "downloads"

    @property
    def backups(self) -> Path:
        return self.private / "backups"

    @property
    def lock(self) -> Path:
        return self.private / "lock"

    @property
    def calendar(self) -> Path:
        return self.root / "calendar"

    @property
    def contacts(self) -> Path:
        return self.root / "contacts"

    @property
    def instructions(self) -> Path:
        return self.root / "INSTRUCTIONS.md"


def prepare(root: Path) -> Workspace:
    """Make the workspace if need be."""
    workspace = Workspace(root)
    try:
        workspace.private.mkdir(mode=0o700, parents=True, exist_ok=True)
        workspace.private.chmod(0o700)
        workspace.calendar.mkdir(mode=0o700, exist_ok=True)
        workspace.contacts.mkdir(mode=0o700, exist_ok=True)
        if not workspace.instructions.exists():
            workspace.instructions.touch(mode=0o600)
        if workspace.database.exists():
            workspace.database.chmod(0o600)  # This fails if it is another user's, as after a restore with sudo.
    except OSError as error:
        raise _unusable(root, error) from None
    return workspace


def _unusable(root: Path, error: OSError) -> StartError:
    return StartError(f"WORKSPACE_DIR ({root}) cannot be used: {error.strerror} at {error.filename}.")


@contextmanager
def claim(root: Path) -> Iterator[Workspace]:
    """Prepare the workspace and hold its lock. The system frees the lock however the process ends."""
    workspace = prepare(root)
    try:
        lock = workspace.lock.open("w")
    except OSError as error:
        raise _unusable(root, error) from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StartError(
                f"Another secretary is already running on WORKSPACE_DIR ({root}). Stop it first."
            ) from None
        yield workspace


def is_claimed(workspace: Workspace) -> bool:
    try:
        with workspace.lock.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
