"""A note's one canonical path: rooted, NFC and bounded. A path that could mean something else is refused."""

import re
import unicodedata
from urllib.parse import unquote

from tools.core.errors import Failure, invalid
from tools.core.text.clean import clean, one_line, quoted, without_controls
from tools.core.text.i18n import tr

ROOT = "/"
# In bytes of UTF-8, as file systems count.
LONGEST_PATH = 1000
LONGEST_NAME = 255
SUFFIXES = (".md", ".markdown")

_BREAKS = re.compile("[\t\n\u2028\u2029]")
# Overlong UTF-8 and %uXXXX, which lenient decoders take for dots and slashes.
_ODD_ESCAPE = re.compile(r"%c[01]%|%[ef]0%80|%u[0-9a-f]{4}", re.IGNORECASE)


def canonical(typed: str) -> str:
    if len(typed) > 3 * LONGEST_PATH:
        raise _too_long()
    path = ROOT + unicodedata.normalize("NFC", typed).removeprefix(ROOT)
    _refuse_disguises(path)
    names = path.split("/")[1:]
    if not all(name.strip() for name in names) or path != path.rstrip():
        raise invalid(tr("A path cannot have an empty name in it, or end in a slash or a space."))
    if any(name.startswith(".") for name in names):
        raise invalid(tr("No name in a path can begin with a dot."))
    # A model is given paths bare, so that it can pass them back.
    if clean(path) not in quoted(path):
        # Translators: the three tags stay as they are.
        raise invalid(tr("A path cannot hold the tags “outside”, “quoted” or “context”."))
    file = file_of(path).encode()
    if len(file) > LONGEST_PATH or max(map(len, file.split(b"/"))) > LONGEST_NAME:
        raise _too_long()
    return path


def _too_long() -> Failure:
    return invalid(
        tr("A path has at most {whole:,} bytes, and each name in it {each}.", whole=LONGEST_PATH, each=LONGEST_NAME)
    )


def _refuse_disguises(path: str) -> None:
    """Check the path, and all that repeated decoding would make of it."""
    before = None
    while path != before:
        if without_controls(path) != path or _BREAKS.search(path):
            raise invalid(tr("A path cannot hold control or invisible characters."))
        if "\\" in path:
            raise invalid(tr("A path cannot hold a backslash: put / between folders."))
        if _ODD_ESCAPE.search(path) or any(name.strip() in (".", "..") for name in path.split("/")):
            raise invalid(tr("A path cannot step through “.” or “..”, however they are encoded."))
        before = path
        path = unicodedata.normalize("NFKC", unquote(path))


def folder(prefix: str | None) -> str:
    """A prefix in its canonical form. That ends in a slash, so only whole names match. None is the root."""
    if prefix and prefix != ROOT:
        return canonical(prefix.removesuffix("/")) + "/"
    return ROOT


def overlap(one: str | None, other: str | None) -> str | None:
    """The folder that lies within both, if there is one."""
    wider, narrower = sorted(map(folder, (one, other)), key=len)
    return narrower if narrower.startswith(wider) else None


def within(path: str, prefix: str | None) -> bool:
    return path.startswith(folder(prefix))


def prefixes(path: str) -> list[str]:
    """Every folder that `path` is within."""
    return [path[: slash.end()] for slash in re.finditer("/", path)]


def is_markdown(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def file_of(path: str) -> str:
    """The path of the note's file in an export. No two notes have the same."""
    return path if is_markdown(path) else f"{path}.md"


def title(path: str) -> str:
    return file_of(path).rpartition("/")[2].rpartition(".")[0]


def name_for(text: str) -> str:
    """A name that every file system takes, from the first words of `text`."""
    first = clean(text).strip().partition("\n")[0]
    words = re.sub(r"https?://(?:www\.)?", "", unicodedata.normalize("NFKC", first[:200]))
    words = re.sub(r"""[\\/:*?"<>|%#^\[\]]""", " ", re.sub(r"(?<=\d)[/:](?=\d)", "-", words))
    return first_words(one_line(words), 50).strip("., ") or "Note"


def first_words(line: str, most: int) -> str:
    """At most so many characters, and whole words unless that loses more than half of them."""
    whole = line[: most + 1].rpartition(" ")[0]
    if len(line) > most and len(whole) >= most // 2:
        return whole
    return line[:most]
