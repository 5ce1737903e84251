"""Flat text: making it from a plain part, and readying it for a model or for the owner."""

import re

from tools.core.outbox.links import host
from tools.core.text.clean import clean
from tools.core.text.documents import CUT
from tools.core.text.i18n import tr

LONGEST_LINK = 80

_LINK = re.compile(r"(?:https?://|\bwww\.)[^\s<>\"]+", re.IGNORECASE)
# Browsers end the host at a backslash too.
_ORIGIN = re.compile(r"(?:https?://)?+[^/\\?#]{1,300}+(?![^/\\?#])", re.IGNORECASE)
_GAP = re.compile(r"\n\n\n+")


def for_the_owner(text: str) -> str:
    """A stored text has our note in English, since models read it too."""
    return text.replace(CUT, tr("[The rest is cut: it is too long to read.]"))


def shorten_links(text: str) -> str:
    return _LINK.sub(_shortened, text)


def _shortened(match: re.Match[str]) -> str:
    address = match[0].rstrip(".,;:!?'*")
    for opening, closing in ("()", "[]"):
        surplus = address.count(closing) - address.count(opening)
        if surplus > 0:
            address = address[: max(len(address.rstrip(closing)), len(address) - surplus)]
    if len(address) <= LONGEST_LINK:
        return match[0]
    origin = _ORIGIN.match(address)
    site = host(origin[0]) if origin else None
    return f"[link to {site or 'an unclear address'}]{match[0][len(address) :]}"


def tidy(text: str) -> str:
    """Cleaned, with one kind of line end, no trailing spaces and no run of blank lines."""
    lines = [(line if line.isprintable() else clean(line)).rstrip() for line in text.splitlines()]
    return _GAP.sub("\n\n", "\n".join(lines)).strip("\n")


def unflow(text: str, *, delete_space: bool) -> str:
    """Join the lines that RFC 3676's `format=flowed` wrapped."""
    pieces: list[str] = []
    open_depth = None
    for line in text.splitlines():
        content = line.lstrip(">")
        depth = len(line) - len(content)
        content = content.removeprefix(" ")
        if depth != open_depth or content == "-- ":
            pieces.append(f"\n{'>' * depth} " if depth else "\n")
        flows = content.endswith(" ") and content != "-- "
        pieces.append(content[:-1] if flows and delete_space else content)
        open_depth = depth if flows else None
    return "".join(pieces)
