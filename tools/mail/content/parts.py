"""A mail's bytes as a tree of MIME parts.

The stdlib's parser walks every line in Python, has no limits, ends the headers at the first broken one and cannot give
an attached mail back byte for byte. So the cutting is done here, and `email` reads each piece.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from email.message import Message
from functools import cached_property
from typing import cast

from tools.core.errors import Failure, invalid
from tools.mail.content import charsets
from tools.mail.content.syntax import decoded

MAX_PARTS = 1000
MAX_NESTING = 30
MAX_HEADERS = 20_000
MAX_HEADER_BYTES = 64_000
# The stdlib's parameter parser is quadratic.
MAX_PARAMETERS = 40
MAX_PARAMETER_CHARACTERS = 4000

Headers = dict[str, list[str]]

_HEADER = re.compile(rb"^([!-9;-~]{1,100}+)[ \t]*+:(.*+(?:\n[ \t].*+)*+)\n?", re.MULTILINE)
_BLANK_LINE = re.compile(rb"\n\r?\n")
_META_CHARSET = re.compile(rb"<meta[^<>]{0,200}charset=[\"']?([\w-]+)", re.IGNORECASE)


@contextmanager
def reading(sentence: str = "This mail is broken and cannot be read.") -> Iterator[None]:
    """The boundary of every reading of a stranger's bytes. Other errors may quote the mail, so none gets past."""
    try:
        yield
    except Failure:
        raise
    except Exception:
        raise invalid(sentence) from None


class Part:
    def __init__(self, headers: Headers, body: bytes, default_type: str = "text/plain") -> None:
        self.headers = headers
        self.body = body
        self.children: list[Part] = []
        self._mime = Message()
        self._mime.set_default_type(default_type)
        for name in ("content-type", "content-disposition", "content-transfer-encoding"):
            if name in headers:
                self._mime[name] = ";".join(headers[name][0][:MAX_PARAMETER_CHARACTERS].split(";")[:MAX_PARAMETERS])
        named = re.match(r"[\w.+-]{1,60}/[\w.+-]{1,100}", self._mime.get_content_type(), re.ASCII)
        self.media_type = named[0] if named else "text/plain"
        self.attached = self._mime.get_content_disposition() == "attachment"
        self.content_id = headers.get("content-id", [""])[0].strip("<> ")

    def parameter(self, name: str, header: str = "content-type") -> str:
        if name not in self._mime.get(header, "").lower():
            return ""
        try:
            value = self._mime.get_param(name, "", header)
        except (TypeError, ValueError):
            # RFC 2231 pieces that are numbered wrongly.
            return ""
        if isinstance(value, tuple):
            return charsets.decode(value[2].encode("latin-1", "replace"), value[0] or "")
        return value

    @cached_property
    def filename(self) -> str:
        return decoded(self.parameter("filename", "content-disposition") or self.parameter("name"))

    @cached_property
    def content(self) -> bytes:
        encoding = self._mime.get("content-transfer-encoding", "8bit").lower()
        if encoding in ("7bit", "8bit", "binary"):
            return self.body
        # The stdlib would make an object of each line.
        body = self.body.translate(None, b"\r\n") if encoding == "base64" else self.body
        self._mime.set_payload(body.decode("ascii", "surrogateescape"))
        return cast(bytes, self._mime.get_payload(decode=True))

    @cached_property
    def text(self) -> str:
        label = self.parameter("charset") or (meta_charset(self.content) if self.media_type == "text/html" else "")
        return charsets.decode(self.content, label)


def meta_charset(html: bytes) -> str:
    declared = _META_CHARSET.search(html, 0, 4096)
    return declared[1].decode() if declared else ""


@dataclass
class Cutter:
    """Counts across a mail and the mails attached to it."""

    parts: int = 0
    headers: int = 0

    def head(self, raw: bytes) -> tuple[Headers, bytes]:
        """The headers of a whole mail, by their lower-case names, and its body."""
        headers, body = self._split(raw.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n"))
        if not headers:
            raise invalid("This is not a mail: it has no headers.")
        return headers, body

    def tree(self, raw: bytes) -> Part:
        return self._grow(Part(*self.head(raw)), 0)

    def _split(self, raw: bytes) -> tuple[Headers, bytes]:
        headers: Headers = {}
        end = 0
        if not raw.startswith((b"\n", b"\r\n")):
            blank = _BLANK_LINE.search(raw)
            for match in _HEADER.finditer(raw, 0, blank.start() + 1 if blank else len(raw)):
                self.headers += 1
                if self.headers > MAX_HEADERS:
                    raise invalid("This mail has too many headers to read.")
                value = match[2][:MAX_HEADER_BYTES].decode(errors="replace").replace("\r", "").replace("\n", "")
                headers.setdefault(match[1].decode().lower(), []).append(value.strip())
                end = match.end()
        return headers, raw[end + (2 if raw.startswith(b"\r\n", end) else raw.startswith(b"\n", end)) :]

    def _grow(self, part: Part, depth: int) -> Part:
        self.parts += 1
        if self.parts > MAX_PARTS or depth > MAX_NESTING:
            raise invalid("This mail has too many parts to read.")
        if part.media_type.startswith("multipart/"):
            default = "message/rfc822" if part.media_type == "multipart/digest" else "text/plain"
            for piece in _pieces(part.body, part.parameter("boundary").rstrip().encode()):
                part.children.append(self._grow(Part(*self._split(piece), default), depth + 1))
            if part.children:
                part.body = b""
            else:
                part.media_type = "text/plain"
        return part


def _pieces(body: bytes, boundary: bytes) -> Iterator[bytes]:
    if not boundary:
        return
    body, delimiter = b"\n" + body, b"\n--" + boundary
    start, position, near_misses = None, 0, 0
    while (found := body.find(delimiter, position)) >= 0:
        position = body.find(b"\n", found + 1)
        position = len(body) if position < 0 else position
        rest = body[found + len(delimiter) : position].rstrip()
        if rest not in (b"", b"--"):
            near_misses += 1
            if near_misses > 2 * MAX_PARTS:
                raise invalid("This mail has too many parts to read.")
            continue
        if start is not None:
            yield body[start:found].removesuffix(b"\r")
        if rest:
            return
        start = position + 1
    if start is not None:
        yield body[start:]
