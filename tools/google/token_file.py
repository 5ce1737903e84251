"""The file that holds one Google connection's refresh token."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from tools.core.storage.files import write_private


@dataclass(frozen=True)
class RefreshTokenFile:
    path: Path

    def load(self) -> str | None:
        """The refresh token. Read on every use, so a file that is put in place works without a restart."""
        return self._read("refresh_token").strip() or None

    def scopes(self) -> list[str]:
        """Those that the owner granted. A file from elsewhere may name none."""
        return self._read("scope").split()

    def _read(self, name: str) -> str:
        try:
            value = json.loads(self.path.read_bytes())[name]
        except (OSError, ValueError, KeyError, TypeError):
            return ""
        return value if isinstance(value, str) else ""

    def is_damaged(self) -> bool:
        return self.path.exists() and self.load() is None

    def save(self, refresh_token: str, scope: str | None = None) -> None:
        stored = {"refresh_token": refresh_token} | ({"scope": scope} if scope else {})
        write_private(self.path, json.dumps(stored).encode())

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


def numbered(first: Path, number: int) -> Path:
    """The token file of a service's account with that number, beside that of its first."""
    if number == 1:
        return first
    return first.with_stem(f"{first.stem}-{number}")


def numbers_beside(first: Path) -> list[int]:
    """Of the token files that are there, and always 1."""
    names = (path.stem.removeprefix(f"{first.stem}-") for path in first.parent.glob(f"{first.stem}-*{first.suffix}"))
    return sorted({1, *(int(name) for name in names if re.fullmatch(r"[1-9][0-9]{0,3}", name))})
