"""The file that holds one Google connection's refresh token."""

import json
from dataclasses import dataclass
from pathlib import Path

from tools.core.storage.files import write_private


@dataclass(frozen=True)
class RefreshTokenFile:
    path: Path

    def load(self) -> str | None:
        """The refresh token. Read on every use, so a file that is put in place works without a restart."""
        try:
            token = json.loads(self.path.read_bytes())["refresh_token"]
        except (OSError, ValueError, KeyError, TypeError):
            return None
        if not isinstance(token, str):
            return None
        return token.strip() or None

    def is_damaged(self) -> bool:
        return self.path.exists() and self.load() is None

    def save(self, refresh_token: str, scope: str | None = None) -> None:
        stored = {"refresh_token": refresh_token} | ({"scope": scope} if scope else {})
        write_private(self.path, json.dumps(stored).encode())

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
