"""Keeping credentials out of the log, the database and the model."""

import logging
import re
from collections.abc import Iterable

from tools.core.storage.faults import fault_of

# Bot and door tokens, Anthropic keys, and Google's client secrets, access tokens and refresh tokens.
_SHAPES = r"(?<!\d)\d{6,12}(?::|%3A)[\w-]{30,}|\b(?:secretary_door_|sk-ant-|GOCSPX-|ya29\.|1//0)[\w.-]{16,}"
# A shorter value is a placeholder, and hiding it would eat ordinary words.
_SHORTEST = 8


def _as_typed(secret: str) -> str:
    """An app password is shown, and so pasted, in groups of four."""
    if re.fullmatch("[a-z]{16}", secret):
        return " ?".join(re.findall("....", secret))
    return re.escape(secret)


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        known = sorted((secret for secret in secrets if len(secret) >= _SHORTEST), key=len, reverse=True)
        self._pattern = re.compile("|".join([*map(_as_typed, known), _SHAPES]), re.ASCII)

    def __call__(self, text: str) -> str:
        return self._pattern.sub("[secret]", text)


class _Formatter(logging.Formatter):
    def __init__(self, redact: Redactor) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._redact = redact

    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        if fault_of(error):
            # The place in our code says nothing about a damaged file or a full disk.
            record.exc_info = None
            return self._redact(f"{super().format(record)}: {error}")
        return self._redact(super().format(record))


def log_to_stderr(redact: Redactor, level: int) -> None:
    """Libraries log warnings only: at INFO, httpx names every URL, and Telegram's hold the token."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(redact))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in ("bot", "tools"):
        logging.getLogger(package).setLevel(level)
